// A product of two tiles, as matrix instructions. An instruction's first operand runs down the registers of
// the result, and its second across the lanes.
#include "transforms/threadwise/lane.h"

#include "dialect/rock.h"
#include "support/numbers.h"

typedef struct {
  MlirValue value;
  Layout layout; // along the sum first, and then row by row
  bool transposed;
  MlirValue scales;    // a tile with a register for each instruction, or null
  SlotReader *reader;  // if lanes read it from a slot
  int depth, share;    // a lane's registers along the sum: all of them, and those of one instruction
  int rows, fragments; // a lane's rows in one instruction, and how many such sets it has
} Fragments;

static bool fragments_of(Lane *l, MlirOperation gemm, const Mma *mma, int operand, Fragments *out) {
  Layout layout = gemm_operand_layout(gemm, operand), one = mma_operand_layout(mma);
  Axis axis = axis_of(op_attribute(gemm, "axis"));
  Digits rows = digits_without(&layout.registers, axis), own_rows = digits_along(&one.registers, AXIS_M);
  layout.registers = digits_along(&layout.registers, axis);
  bool is_scaled = mlirOperationGetNumOperands(gemm) > GEMM_SCALES;
  *out = (Fragments){.value = op_operand(gemm, operand),
                     .layout = layout,
                     .transposed = gemm_reads_transposed(gemm, operand),
                     .scales = is_scaled ? op_operand(gemm, GEMM_SCALES + operand) : (MlirValue){},
                     .depth = digits_size(&layout.registers),
                     .share = digits_size(&one.registers) / digits_size(&own_rows),
                     .rows = digits_size(&own_rows),
                     .fragments = digits_size(&rows) / digits_size(&own_rows)};
  digits_append(&out->layout.registers, &rows);
  Layout scales = is_scaled ? tile_layout(out->scales) : (Layout){};
  if (is_scaled && digits_size(&scales.registers) * out->share != out->fragments * out->depth)
    return op_error(gemm, "needs one scale in each lane for each instruction's operand");
  if (is_tile(type_of(out->value)) || mma_reads_lds(mma))
    return true;
  out->reader = slot_reader(l, out->value, &out->layout, out->transposed);
  if (!out->reader)
    return op_error(gemm, "cannot get its layout from that slot by transposed reads");
  return true;
}

static MlirValue fragment(Lane *l, const Fragments *operand, int number, int first) {
  Values rows = {};
  for (int row = 0; row < operand->rows; row++) {
    int start = first + (((number * operand->rows) + row) * operand->depth);
    MlirValue part = operand->reader
                         ? read_slot(operand->reader, start, operand->share)
                         : matching_registers(l, operand->value, &operand->layout, start, operand->share);
    PUSH(l->pool->arena, rows,
         element_count(type_of(part)) < operand->share ? build_splat(here(&l->emitter), part, operand->share)
                                                       : part);
  }
  return build_concat(here(&l->emitter), rows);
}

typedef struct {
  MlirValue elements, scale;
} ScaledFragment;

static ScaledFragment scaled_fragment(Lane *l, const Fragments *operand, int number, int first) {
  ScaledFragment taken = {.elements = fragment(l, operand, number, first)};
  if (operand->scales.ptr)
    taken.scale = take_registers(l, registers_of(l, operand->scales),
                                 ((number * operand->depth) + first) / operand->share, 1);
  return taken;
}

static void multiply_fragments(Lane *l, MlirOperation op, ScaledFragment row, ScaledFragment column,
                               MlirValue *sum) {
  *sum = BUILD(here(&l->emitter), &rock_threadwise_mma_op,
               .groups = {VALUES(row.elements), VALUES(column.elements), VALUES(*sum),
                          VALUES(row.scale, column.scale)},
               .type = type_of(*sum),
               .attributes = {{"size", op_attribute(op, "size")}, {"depth", op_attribute(op, "depth")}});
}

// The operand with fewer fragments stays in registers, while those of the other pass by. Where one read
// serves several steps along the sum, they follow each other, so that its registers are soon free; unless
// each would then wait for the one before. Rows that lanes pass round take too many registers to stay.
static Registers multiply_in_wave(Lane *l, MlirOperation op, const Mma *mma, const Fragments *down,
                                  const Fragments *across) {
  int width = digits_size(&mma->form->result.registers);
  Registers sums = regrouped(l, registers_of(l, op_operand(op, GEMM_ACCUMULATOR)), width);
  bool rows_stay = down->fragments <= across->fragments && !mma->form->is_emulated;
  const Fragments *staying = rows_stay ? down : across, *passing = rows_stay ? across : down;
  int read = staying->fragments > 1 ? GRANULE_BYTES / type_bytes(type_of(down->value)) : 1,
      served = (int)gcd(down->depth, larger(down->share, read));
  ScaledFragment *held = NEW(l->pool->arena, ScaledFragment, staying->fragments * served);
  for (int start = 0; start < down->depth; start += served)
    for (int p = 0; p < passing->fragments; p++)
      for (int first = start; first < start + served; first += down->share) {
        ScaledFragment passer = scaled_fragment(l, passing, p, first);
        for (int s = 0; s < staying->fragments; s++) {
          ScaledFragment *stayer = &held[(s * served) + first - start];
          *stayer = p ? *stayer : scaled_fragment(l, staying, s, first);
          if (rows_stay)
            multiply_fragments(l, op, *stayer, passer, &sums.pieces.at[(p * down->fragments) + s]);
          else
            multiply_fragments(l, op, passer, *stayer, &sums.pieces.at[(s * down->fragments) + p]);
        }
      }
  return sums;
}

// Points an instruction at the element that the first lane of its first wave would hold in this fragment.
static MlirValue descriptor(Lane *l, const Mma *mma, const Fragments *operand, int number, int first) {
  Slot slot = slot_of(l, defining_op(operand->value));
  const LdsLayout *lds = &slot.ring.lds;
  Point point = digits_point(&operand->layout.registers, first + (number * operand->rows * operand->depth));
  const Index *leader = index_scale(index_div(l->wave, mma->form->waves), mma->form->waves), *at[AXIS_COUNT];
  for (Axis axis = 0; axis < AXIS_COUNT; axis++)
    at[axis] = index_plus(digits_coordinate(&operand->layout.waves, leader, axis), point.at[axis]);
  MlirValue index =
      emit_index(&l->emitter, index_add(sibling_start(&slot, point.at[AXIS_S]), unswizzled_offset(lds, at)),
                 l->pool->index);
  Builder *b = here(&l->emitter);
  return BUILD(b, &rock_threadwise_describe_op, .groups = {VALUES(slot.view), VALUES(index)},
               .attributes = {{"row_bytes", integer_attribute(b->context, 64, lds_row_bytes(lds))},
                              {"panel_bytes",
                               integer_attribute(b->context, 64,
                                                 (int64_t)lds_row_bytes(lds) * lds->offsets.at[1].extent)}});
}

static bool is_zeros(Lane *l, MlirValue tile) {
  MlirOperation map = defining_op(tile);
  return op_is_row(map, &rock_blockwise_map_op) &&
         expr_is(lift_tile_region(&l->lifter, map).yields.at[mlirOpResultGetResultNumber(tile)], 0);
}

// One op takes all that runs down, and the whole depth.
static Registers multiply_in_group(Lane *l, MlirOperation op, const Mma *mma, const Fragments *down,
                                   const Fragments *across) {
  Builder *b = here(&l->emitter);
  MlirValue accumulator = op_operand(op, GEMM_ACCUMULATOR);
  Registers sums = regrouped(l, registers_of(l, accumulator), 1);
  int count = sums.pieces.count / across->fragments;
  for (int j = 0; j < across->fragments; j++) {
    Values own = {sums.pieces.at + ((ptrdiff_t)j * count), count};
    OpParts parts = {.groups = {[GROUP_ACCUMULATOR] = is_zeros(l, accumulator) ? (Values){} : own},
                     .types = types_of(b->arena, own),
                     .attributes = {{"size", op_attribute(op, "size")},
                                    {"depth", op_attribute(op, "depth")},
                                    {"down_type", mlirTypeAttrGet(element_type(type_of(down->value)))},
                                    {"across_type", mlirTypeAttrGet(element_type(type_of(across->value)))},
                                    {"down_transposed", flag_attribute(b->context, down->transposed)},
                                    {"across_transposed", flag_attribute(b->context, across->transposed)}}};
    for (int first = 0; first < down->depth; first += down->share) {
      PUSH(b->arena, parts.groups[GROUP_DOWN], descriptor(l, mma, down, 0, first));
      PUSH(b->arena, parts.groups[GROUP_ACROSS],
           is_tile(type_of(across->value)) ? fragment(l, across, j, first)
                                           : descriptor(l, mma, across, j, first));
    }
    MlirOperation product = build_row_op(b, &rock_threadwise_group_mma_op, &parts);
    for (int i = 0; i < count; i++)
      own.at[i] = op_result(product, i);
  }
  return sums;
}

bool lower_tile_gemm(Lane *l, MlirOperation op) {
  const Mma *mma = gemm_instruction(l->pool->arena, op);
  Layout result = tile_layout(op_result(op, 0));
  int crossing = gemm_across_operand(op), width = digits_size(&mma->form->result.registers);
  Fragments down, across;
  if (!fragments_of(l, op, mma, crossing == GEMM_A ? GEMM_B : GEMM_A, &down) ||
      !fragments_of(l, op, mma, crossing, &across))
    return false;
  if (down.depth % down.share || down.fragments * across.fragments * width != digits_size(&result.registers))
    return op_error(op, "has layouts that are not made of whole instructions");
  set_registers(l, op_result(op, 0),
                mma_is_for_group(mma) ? multiply_in_group(l, op, mma, &down, &across)
                                      : multiply_in_wave(l, op, mma, &down, &across));
  return true;
}
