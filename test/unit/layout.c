// The laws of layouts, at every point, and the chips' layouts against the formulas in AMD's guides.
#include "layout/layout.h"

#include "test/unit/dice.h"
#include "transforms/blockwise/mma_layouts.h"

#include <string.h>

enum { ROUNDS = 2000, LANES = 64 };

static bool same_point(Point a, Point b) { return memcmp(&a, &b, sizeof a) == 0; }

// Digits that count each element of a tile once, in a random order.
static Digits random_digits(Dice *dice) {
  static const int extents[] = {2, 2, 3, 4, 5, 6};
  static const Axis axes[] = {AXIS_M, AXIS_M, AXIS_N, AXIS_K};
  Digit sorted[4];
  int covered[] = {[AXIS_M] = 1, [AXIS_N] = 1, [AXIS_K] = 1}, order[COUNT(sorted)];
  for (int i = 0; i < COUNT(sorted); i++) {
    Axis axis = PICK(dice, axes);
    sorted[i] = (Digit){PICK(dice, extents), axis, covered[axis]};
    covered[axis] *= sorted[i].extent;
  }
  shuffle_order(dice, order, COUNT(order));
  Digits digits = {};
  for (int i = 0; i < COUNT(order); i++)
    digits_push(&digits, sorted[order[i]].extent, sorted[order[i]].axis, sorted[order[i]].stride);
  return digits;
}

static void a_number_and_its_point_determine_each_other(void **) {
  for (int seed = 0; seed < ROUNDS; seed++) {
    Digits digits = random_digits(&(Dice){seed});
    assert_true(layout_is_exact(&(Layout){.lanes = digits}));
    for (int number = 0; number < digits_size(&digits); number++)
      assert_int_equal(digits_number(&digits, digits_point(&digits, number)), number);
  }
}

static void a_slice_counts_the_points_that_it_steps_over(void **) {
  int sliced = 0;
  for (int seed = 0; seed < 10 * ROUNDS; seed++) {
    Dice dice = {seed};
    Digits digits = random_digits(&dice), slice;
    int step = roll(&dice, 1, 12), extent = roll(&dice, 2, 12);
    if (!digits_slice(&digits, step, extent, &slice))
      continue;
    sliced++;
    assert_int_equal(digits_size(&slice), extent);
    assert_int_equal(digits_size(&digits) % (step * extent), 0);
    for (int i = 0; i < extent; i++)
      assert_true(same_point(digits_point(&slice, i), digits_point(&digits, i * step)));
  }
  assert_true(sliced > ROUNDS / 2);
}

static void text_reads_back(void **) {
  Arena arena = {};
  for (int seed = 0; seed < ROUNDS; seed++) {
    Digits digits = random_digits(&(Dice){seed}), read;
    digits_push(&digits, 1 + (seed % 3), AXIS_COPY, 0);
    assert_true(digits_parse(digits_text(&arena, &digits), &read));
    assert_true(digits_equal(&read, &digits));
  }
  arena_free(&arena);
}

static void malformed_text_is_refused(void **) {
  static const char *const texts[] = {"4",
                                      "m*1",
                                      "4 m",
                                      "4 m*0",
                                      "0 m*1",
                                      "-4 m*1",
                                      "4 x*1",
                                      "4 lane*1",
                                      "2 copy*1",
                                      "2 copy*0",
                                      "4 m*1,",
                                      "4 m*1 4 k*1",
                                      "512 m*512",
                                      "99999999999999999999 m*1",
                                      "65536 m*1, 65536 n*1",
                                      "65536 copy, 2 copy"};
  for (int i = 0; i < COUNT(texts); i++)
    if (digits_parse(texts[i], &(Digits){}))
      fail_msg("accepted '%s'", texts[i]);
}

static Layout parse_layout(const char *registers, const char *lanes, const char *waves) {
  Layout layout;
  assert_true(digits_parse(registers, &layout.registers) && digits_parse(lanes, &layout.lanes) &&
              digits_parse(waves, &layout.waves));
  return layout;
}

// Counts the holders of each element, without asking the algebra.
static bool holds_each_element_once(const Layout *layout) {
  Digits all = layout->registers;
  digits_append(&all, &layout->lanes);
  digits_append(&all, &layout->waves);
  all = digits_without(&all, AXIS_COPY);
  int elements = 1;
  for (Axis axis = 0; axis < AXIS_COUNT; axis++)
    elements *= layout_extent(layout, axis);
  Arena arena = {};
  bool once = elements == digits_size(&all), *held = NEW(&arena, bool, once ? elements : 0);
  for (int number = 0; once && number < elements; number++) {
    int element = 0;
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
      element = (element * layout_extent(layout, axis)) + digits_point(&all, number).at[axis];
    once = !held[element];
    held[element] = true;
  }
  arena_free(&arena);
  return once;
}

static void exact_means_that_each_element_is_held_once(void **) {
  for (int seed = 0; seed < ROUNDS; seed++) {
    Dice dice = {seed};
    Layout layout = {.registers = random_digits(&dice)};
    layout.registers.at[0].stride *= roll(&dice, 1, 2);
    digits_push(&layout.waves, roll(&dice, 1, 2), AXIS_N, roll(&dice, 1, 4));
    assert_int_equal(layout_is_exact(&layout), holds_each_element_once(&layout));
  }
}

static void reducing_leaves_parts_or_copies(void **) {
  Layout layout = parse_layout("4 k*1, 2 m*16", "16 m*1, 4 k*4", "2 k*16");
  Layout reduced = layout_reduced(&layout, AXIS_K, AXIS_COPY, AXIS_PART),
         expected = parse_layout("2 m*16", "16 m*1, 4 copy", "2 part*1");
  assert_memory_equal(&reduced, &expected, sizeof expected);
}

static void waves_share_out_what_they_summed(void **) {
  Layout parts = parse_layout("4 n*1, 4 n*16", "16 m*1, 4 n*4", "8 part*1"), shared,
         expected = parse_layout("4 n*1", "16 m*1, 4 n*4", "4 n*16, 2 copy");
  Digit share = layout_shared_out(&parts, AXIS_N, &shared);
  assert_int_equal(share.extent, 4);
  assert_int_equal(share.stride, 16);
  assert_memory_equal(&shared, &expected, sizeof expected);

  parts = parse_layout("4 n*1, 3 n*16", "16 m*1, 4 n*4", "4 part*1");
  expected = parse_layout("4 n*1, 3 n*16", "16 m*1, 4 n*4", "4 copy");
  assert_int_equal(layout_shared_out(&parts, AXIS_N, &shared).extent, 1);
  assert_memory_equal(&shared, &expected, sizeof expected);
}

#define FOR_EACH_MMA(chip, mma, is_wanted)                                                                   \
  for (int position = 0; (chip = chip_at(position)); position++)                                             \
    for (const Mma *mma = chip->mmas; (is_wanted) && mma->size; mma++)

static void moving_a_bit_only_renumbers_its_axis(void **) {
  Layout layout = {};
  assert_true(digits_parse("4 j*1, 6 j*16", &layout.registers) &&
              digits_parse("16 m*1, 4 j*4", &layout.lanes) && digits_parse("2 j*96", &layout.waves));
  for (int to = 1; to <= 16; to *= 2) {
    Layout moved = layout_with_bit_moved(&layout, AXIS_J, 16, to);
    assert_true(layout_is_exact(&moved));
    for (int i = 0; i < 24 * LANES * 2; i++) {
      Point point = layout_point(&layout, i % 24, i / 24 % LANES, i / 24 / LANES);
      int j = point.at[AXIS_J];
      point.at[AXIS_J] = (j % to) + (j / 16 % 2 * to) + (j % 16 / to * 2 * to) + (j / 32 * 32);
      assert_true(same_point(layout_point(&moved, i % 24, i / 24 % LANES, i / 24 / LANES), point));
    }
  }
}

static void matrix_instructions_follow_the_guide(void **) {
  const Chip *chip;
  FOR_EACH_MMA(chip, mma, chip->wave_size == LANES) {
    Layout a = mma_operand_layout(mma), d = mma->form->result;
    int size = mma->size, share = size * mma->depth / LANES;
    assert_int_equal(digits_size(&a.registers), share);
    assert_int_equal(digits_size(&d.registers), size * size / LANES);
    for (int l = 0; l < LANES; l++) {
      for (int e = 0; e < share; e++)
        assert_true(same_point(layout_point(&a, e, l, 0),
                               (Point){{[AXIS_M] = l % size, [AXIS_K] = (share * (l / size)) + e}}));
      for (int r = 0; r < size * size / LANES; r++) {
        int row = size == 16 ? (4 * (l / 16)) + r : (8 * (r / 4)) + (4 * (l / 32)) + (r % 4);
        assert_true(same_point(layout_point(&d, r, l, 0), (Point){{[AXIS_M] = row, [AXIS_N] = l % size}}));
      }
    }
  }
}

// Sum r of lane l is that of the rows in two lanes of the operands: l % 16 of B, and of A either 8 (l / 16) +
// r, or 2 r + l / 16 where both half-waves hold all of them. Which rows those lanes are given is free.
static void wmma_follows_the_guide(void **) {
  const Chip *chip;
  FOR_EACH_MMA(chip, mma, chip->vendor == VENDOR_AMD && chip->wave_size == 32) {
    Layout a = mma_operand_layout(mma), d = mma->form->result;
    bool is_gfx11 = strncmp(chip->name, "gfx11", strlen("gfx11")) == 0,
         repeats = is_gfx11 || mma->form->is_emulated;
    int share = repeats ? mma->depth : mma->depth / 2;
    assert_true(layout_is_exact(&a) && layout_is_exact(&d));
    assert_int_equal(digits_size(&a.registers), share);
    for (int l = 0; l < 32; l++) {
      int half = l / 16, own_row = layout_point(&a, 0, l % 16, 0).at[AXIS_M];
      for (int e = 0; e < share; e++)
        assert_true(same_point(layout_point(&a, e, l, 0),
                               (Point){{[AXIS_M] = own_row, [AXIS_K] = repeats ? e : (share * half) + e}}));
      for (int r = 0; r < 8; r++) {
        int row = layout_point(&a, 0, is_gfx11 ? (2 * r) + half : (8 * half) + r, 0).at[AXIS_M];
        assert_true(same_point(layout_point(&d, r, l, 0), (Point){{[AXIS_M] = row, [AXIS_N] = own_row}}));
      }
    }
  }
}

static void pooling_gives_two_lanes_the_runs_of_both(void **) {
  Layout layout = {}, pooled;
  assert_true(digits_parse("8 j*1, 3 j*16", &layout.registers) &&
              digits_parse("16 m*1, 2 j*8", &layout.lanes));
  assert_int_equal(layout_pooled(&layout, &pooled), 16);
  for (int l = 0; l < 32; l++)
    for (int r = 0; r < 48; r++)
      assert_true(same_point(layout_point(&pooled, r, l, 0),
                             layout_point(&layout, (r % 8) + (r / 16 * 8), (l % 16) + (r / 8 % 2 * 16), 0)));
  assert_int_equal(layout_pooled(&pooled, &layout), 0);
}

// In PTX, sum r of lane l of warp w lies in row 16 w + l / 4 + 8 (r / 2 % 2) and column
// 8 (r / 4) + 2 (l % 4) + r % 2, however long the instruction.
static void hopper_sums_follow_the_guide(void **) {
  const Chip *chip;
  FOR_EACH_MMA(chip, mma, chip->vendor == VENDOR_NVIDIA) {
    Layout d = result_layout(mma, (Side){.axis = AXIS_N, .tile = 96, .waves = 1},
                             (Side){.axis = AXIS_M, .tile = 128, .waves = 8});
    for (int thread = 0; thread < 8 * 32; thread++)
      for (int r = 0, w = thread / 32, l = thread % 32; r < digits_size(&d.registers); r++)
        assert_true(same_point(layout_point(&d, r, l, w),
                               (Point){{[AXIS_M] = (16 * w) + (l / 4) + (8 * (r / 2 % 2)),
                                        [AXIS_N] = (8 * (r / 4)) + (2 * (l % 4)) + (r % 2)}}));
  }
}

// A transposed read of n elements gives out[l][e] = in[g + (16 / n) e + i / n][i % n], where i = l % 16 and
// g = l - i. Returns whether the algebra found what to fetch.
static bool check_transposed_read(const Layout *wanted, int element_bits) {
  Layout fetch;
  if (!layout_before_shuffle(wanted, &chip_transposed_read(chip_default(), element_bits)->source, &fetch))
    return false;
  int n = 64 / element_bits, last_wave = digits_size(&wanted->waves) - 1;
  for (int reg = 0; reg < digits_size(&wanted->registers); reg++)
    for (int l = 0; l < LANES; l++) {
      int e = reg % n, i = l % 16, g = l - i;
      assert_true(same_point(layout_point(wanted, reg, l, last_wave),
                             layout_point(&fetch, reg - e + (i % n), g + (16 / n * e) + (i / n), last_wave)));
    }
  return true;
}

static void check_product(const Mma *mma, Side m, Side n, int steps) {
  Layout sums = result_layout(mma, m, n);
  assert_true(holds_each_element_once(&sums));
  assert_int_equal(layout_extent(&sums, AXIS_M), m.tile);
  assert_int_equal(layout_extent(&sums, AXIS_N), n.tile);
  for (int bytes = 1; bytes <= 2; bytes++) {
    Layout a = operand_layout(mma, m, widest_order(mma, AXIS_K, steps * mma->depth, bytes), &sums.waves);
    assert_true(holds_each_element_once(&a));
    assert_int_equal(layout_extent(&a, AXIS_M), m.tile);
    assert_int_equal(layout_extent(&a, AXIS_K), steps * mma->depth);
    Digits terms = digits_along(&a.registers, AXIS_K);
    if (!check_transposed_read(&a, 8 * bytes))
      assert_int_not_equal(digits_size(&terms) % (8 / bytes), 0);
  }
  if (mma->scale_block) {
    Layout nibbles = operand_layout(mma, m, scaled_order(mma, AXIS_K, steps * mma->depth, 4), &sums.waves);
    assert_true(check_transposed_read(&nibbles, 4));
  }
  // Attention's V, in the order in which the first product leaves its keys.
  Layout v = operand_layout(mma, (Side){.axis = AXIS_K, .tile = n.tile, .waves = 1},
                            order_of_result(&sums, AXIS_M), &sums.waves);
  assert_true(holds_each_element_once(&v));
  assert_true(check_transposed_read(&v, 16));
}

static void products_are_exact_and_transposed_reads_deliver_their_operands(void **) {
  static const struct {
    int m_repeats, m_waves, n_repeats, n_waves, steps;
  } shapes[] = {{1, 1, 1, 1, 1}, {2, 2, 2, 2, 2}, {3, 2, 1, 4, 3}, {1, 16, 5, 1, 4}, {1, 1, 1, 8, 2}};
  const Chip *chip;
  FOR_EACH_MMA(chip, mma, chip->wave_size == LANES)
  for (auto s = shapes; s < shapes + COUNT(shapes); s++)
    check_product(
        mma, (Side){.axis = AXIS_M, .tile = mma->size * s->m_repeats * s->m_waves, .waves = s->m_waves},
        (Side){.axis = AXIS_N, .tile = mma->size * s->n_repeats * s->n_waves, .waves = s->n_waves}, s->steps);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_number_and_its_point_determine_each_other),
      cmocka_unit_test(a_slice_counts_the_points_that_it_steps_over),
      cmocka_unit_test(text_reads_back),
      cmocka_unit_test(malformed_text_is_refused),
      cmocka_unit_test(exact_means_that_each_element_is_held_once),
      cmocka_unit_test(reducing_leaves_parts_or_copies),
      cmocka_unit_test(waves_share_out_what_they_summed),
      cmocka_unit_test(moving_a_bit_only_renumbers_its_axis),
      cmocka_unit_test(matrix_instructions_follow_the_guide),
      cmocka_unit_test(wmma_follows_the_guide),
      cmocka_unit_test(pooling_gives_two_lanes_the_runs_of_both),
      cmocka_unit_test(hopper_sums_follow_the_guide),
      cmocka_unit_test(products_are_exact_and_transposed_reads_deliver_their_operands),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
