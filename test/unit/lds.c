// Swizzles, the model of the banks, and the plans that are made from the two.
#include "layout/lds.h"

#include "test/unit/dice.h"
#include "test/unit/workbench.h"
#include "transforms/blockwise/mma_layouts.h"
#include "transforms/blockwise/operand.h"

#include <string.h>

enum { LANES = 64, ROW_ELEMENTS = 4096 };

static const Chip *chip_named(const char *name) { return chip_find(name, strlen(name)); }

static void a_swizzle_moves_whole_granules_and_its_inverse_moves_them_back(void **) {
  enum { BITS = 11 };
  for (int seed = 0; seed < 500; seed++) {
    Dice dice = {seed};
    Swizzle swizzle = {.count = roll(&dice, 1, MAX_FLIPS)};
    for (int i = 0; i < swizzle.count; i++) {
      swizzle.flips[i].to = roll(&dice, GRANULE_BITS, BITS - 2);
      swizzle.flips[i].from = roll(&dice, swizzle.flips[i].to + 1, BITS - 1);
    }
    Swizzle inverse = swizzle_inverse(&swizzle);
    for (int offset = 0; offset < 1 << BITS; offset++) {
      int moved = swizzle_apply(&swizzle, offset), within = offset % GRANULE_BYTES;
      assert_int_equal(moved, swizzle_apply(&swizzle, offset - within) + within);
      assert_int_equal(moved >> BITS, 0);
      assert_int_equal(swizzle_apply(&inverse, moved), offset);
    }
  }
}

static void a_run_must_be_adjacent_in_lds_too(void **) {
  LdsLayout lds = {.element_bytes = 2};
  Layout layout = {.registers = {{{8, AXIS_K, 1}}}};
  assert_true(digits_parse("4 k*1, 16 m*1, 2 k*4", &lds.offsets));
  assert_int_equal(lds_run(&lds, &layout), 4);
  assert_true(digits_parse("4 k*2, 2 k*1, 16 m*1", &lds.offsets));
  assert_int_equal(lds_run(&lds, &layout), 1);
}

static void phases_take_each_lane_once(void **) {
  for (int position = 0; chip_at(position); position++)
    for (int i = 0; i < 6; i++) {
      const BankRule *rule = &(i % 2 ? chip_at(position)->read_banks : chip_at(position)->write_banks)[i / 2];
      int served[LANES] = {};
      for (int phase = 0; phase == 0 || rule->phase_offsets[phase - 1]; phase++)
        for (int lane = 0; lane < LANES; lane++)
          served[lane ^ (phase ? rule->phase_offsets[phase - 1] : 0)] += (int)(rule->first_phase >> lane & 1);
      for (int lane = 0; lane < LANES; lane++)
        assert_int_equal(served[lane], lane < chip_at(position)->wave_size);
    }
}

static void strided_reads_conflict_as_the_banks_say(void **) {
  static const struct {
    const char *chip;
    int bytes, stride, cycles;
  } cases[] = {
      {"gfx950", 4, 4, 0},    {"gfx950", 4, 0, 0},     {"gfx950", 4, 8, 1},   {"gfx950", 4, 256, 63},
      {"gfx950", 8, 256, 62}, {"gfx950", 16, 256, 60}, {"gfx950", 16, 16, 0}, {"gfx942", 4, 128, 62},
      {"gfx942", 8, 128, 60}, {"gfx942", 16, 128, 56}, {"gfx942", 16, 16, 0},
  };
  for (int i = 0; i < COUNT(cases); i++) {
    int addresses[LANES];
    for (int lane = 0; lane < LANES; lane++)
      addresses[lane] = lane * cases[i].stride;
    assert_int_equal(bank_conflicts(chip_named(cases[i].chip)->read_banks, cases[i].bytes, addresses),
                     cases[i].cycles);
  }
}

static void assert_tile_fills_its_slot(Arena *arena, const LdsLayout *lds) {
  bool *taken = NEW(arena, bool, lds_bytes(lds));
  for (int number = 0; number < digits_size(&lds->offsets); number++) {
    int address = lds_address(lds, digits_point(&lds->offsets, number));
    assert_true(address < lds_bytes(lds) && !taken[address]);
    taken[address] = true;
  }
}

// Tries every read of every wave, where the search only samples. Each must fetch aligned, adjacent elements.
static int read_conflicts(const Chip *chip, const OperandPlan *plan) {
  Layout fetch;
  int run = plan_fetch(chip, &plan->lds, &plan->wanted, plan->transposed, &fetch), cycles = 0;
  int bytes = plan->lds.element_bytes, addresses[LANES];
  assert_int_not_equal(run, 0);
  for (int wave = 0; wave < digits_size(&fetch.waves); wave++)
    for (int reg = 0; reg < digits_size(&fetch.registers); reg += run) {
      for (int lane = 0; lane < chip->wave_size; lane++) {
        addresses[lane] = lds_address(&plan->lds, layout_point(&fetch, reg, lane, wave));
        assert_int_equal(addresses[lane] % (run * bytes), 0);
        for (int i = 1; i < run; i++)
          assert_int_equal(lds_address(&plan->lds, layout_point(&fetch, reg + i, lane, wave)),
                           addresses[lane] + (i * bytes));
      }
      cycles += bank_conflicts(chip->read_banks, run * bytes, addresses);
    }
  return cycles;
}

// Operand A of a GEMM on 2 x 2 waves, with the chip's default way to LDS.
static OperandPlan plan_tile(Workbench *bench, const Chip *chip, const Mma *mma, int rows, int row_bytes,
                             Axis contiguous) {
  MlirValue tensor = workbench_tensor(bench, mma->inputs[0], (int64_t)ROW_ELEMENTS * ROW_ELEMENTS);
  int bytes = type_bytes(type_of(tensor)), depth = row_bytes / bytes;
  const Index *m = index_variable(&bench->pool->indices, AXIS_M, (Range){0, rows - 1}),
              *k = index_variable(&bench->pool->indices, AXIS_K, (Range){0, depth - 1});
  const Index *index =
      contiguous == AXIS_K ? index_add_scaled(k, m, ROW_ELEMENTS) : index_add_scaled(m, k, ROW_ELEMENTS);
  Side side = {.axis = AXIS_M, .tile = rows, .waves = 2};
  Layout sums = result_layout(mma, side, (Side){.axis = AXIS_N, .tile = 128, .waves = 2});
  const Expr *element = expr_read(tensor, index, expr_bool(bench->pool, true));
  Operand operand = {.name = "A",
                     .elements = {&element, 1},
                     .side = AXIS_M,
                     .depth = AXIS_K,
                     .wanted =
                         operand_layout(mma, side, widest_order(mma, AXIS_K, depth, bytes), &sums.waves),
                     .mma = mma};
  return plan_operand(chip, &(Tiling){.direct = GRANULE_BYTES, .transposed_reads = true}, &operand);
}

static void usual_tiles_are_read_without_conflicts(void **state) {
  static const struct {
    int rows, row_bytes;
  } tiles[] = {{64, 128}, {128, 64}, {128, 128}, {128, 256}, {192, 128}, {256, 128}};
  Workbench *bench = *state;
  int faults = 0;
  const Chip *chip;
  for (int position = 0; (chip = chip_at(position)); position++)
    for (const Mma *mma = chip->mmas; mma->size; mma++)
      for (int i = 0; i < 2 * COUNT(tiles); i++) {
        auto tile = tiles[i / 2];
        bool takes_words = type_bits(mlirTypeParseGet(bench->pool->context, string_ref(mma->inputs[0]))) < 8;
        if (tile.row_bytes < mma->depth || mma_reads_lds(mma) || takes_words)
          continue;
        OperandPlan plan = plan_tile(bench, chip, mma, tile.rows, tile.row_bytes, i % 2 ? AXIS_M : AXIS_K);
        assert_tile_fills_its_slot(&bench->arena, &plan.lds);
        assert_int_equal(plan.transposed, i % 2 && chip_transposed_read(chip, 8 * plan.lds.element_bytes));
        int cycles = read_conflicts(chip, &plan);
        if (cycles)
          print_message("%s, %s %dx%d, %d rows of %d bytes: %d cycles; %s; %s\n", chip->name, mma->inputs[0],
                        mma->size, mma->depth, tile.rows, tile.row_bytes, cycles, plan.reading, plan.loading);
        faults += cycles > 0;
      }
  assert_int_equal(faults, 0);
}

static void without_its_swizzle_a_tile_conflicts(void **state) {
  const Chip *chip = chip_named("gfx950");
  OperandPlan plan = plan_tile(*state, chip, chip->mmas, 128, 128, AXIS_M);
  plan.lds.swizzle.count = 0;
  assert_int_not_equal(read_conflicts(chip, &plan), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_swizzle_moves_whole_granules_and_its_inverse_moves_them_back),
      cmocka_unit_test(a_run_must_be_adjacent_in_lds_too),
      cmocka_unit_test(phases_take_each_lane_once),
      cmocka_unit_test(strided_reads_conflict_as_the_banks_say),
      cmocka_unit_test(usual_tiles_are_read_without_conflicts),
      cmocka_unit_test(without_its_swizzle_a_tile_conflicts),
  };
  return cmocka_run_group_tests(tests, workbench_open, workbench_close);
}
