// Work on register tiles: regions and products.
#include "transforms/threadwise/lane.h"

#include "dialect/rock.h"
#include "scalar/float8.h"
#include "support/numbers.h"

// A batch's loads are all issued before its stores, which they could not pass.
enum { MAX_RUN = 16, RUNS_PER_BATCH = 8 };

static const Expr *spell_out(Rewrite *, const Expr *x) { return expand_float8(x); }

static const Expr *lane_value(Lane *l, MlirValue value) {
  return expr_value(l->pool, value,
                    USES(VARIABLE_LOCAL) | (element_count(type_of(value)) > 1 ? USES(VARIABLE_ELEMENT) : 0));
}

// Puts the region at the `width` registers from `first`.
static Rewrite at_registers(Lane *l, MlirOperation map, const Layout *layout, int first, int width) {
  Rewrite rewrite = {.visit = spell_out};
  Point point = digits_point(&layout->registers, first);
  for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
    rewrite.variables[axis] = index_plus(lane_coordinate(l, layout, axis), point.at[axis]);
    if (axis == layout->registers.at[0].axis)
      rewrite.variables[axis] = index_add(rewrite.variables[axis], element_variable(l->pool, width));
  }
  for (int i = 0; i < mlirOperationGetNumOperands(map); i++)
    rewrite.arguments[i] = lane_value(l, matching_registers(l, op_operand(map, i), layout, first, width));
  return rewrite;
}

bool lower_tile_map(Lane *l, MlirOperation op) {
  Arena *arena = l->pool->arena;
  Layout layout = layout_of(op_attribute(op, "layout"));
  Region region = lift_tile_region(&l->lifter, op);
  Digit fastest = layout.registers.at[0];
  int width = fastest.stride == 1 ? (int)gcd(fastest.extent, MAX_RUN) : 1,
      count = digits_size(&layout.registers);
  const Expr *is_first_copy = expr_below(lane_coordinate(l, &layout, AXIS_COPY), 1);
  Registers *results = NEW(arena, Registers, region.yields.count);
  Writes pending = {};
  for (int first = 0; first < count; first += width) {
    Rewrite rewrite = at_registers(l, op, &layout, first, width);
    for (int i = 0; i < region.yields.count; i++)
      PUSH(arena, results[i].pieces, emit_vector(l, rewrite_expr(&rewrite, region.yields.at[i]), width));
    for (int i = 0; i < region.writes.count; i++) {
      Write write = rewrite_write(&rewrite, region.writes.at[i]);
      write.guard = expr_and(write.guard, is_first_copy);
      if (expr_is(write.guard, 0))
        continue;
      write.value = lane_value(l, emit_vector(l, write.value, width));
      PUSH(arena, pending, write);
    }
    if (first + width == count || (first / width + 1) % RUNS_PER_BATCH == 0) {
      for (int i = 0; i < pending.count; i++)
        emit_write(l, pending.at[i], width);
      pending = (Writes){};
    }
  }
  for (int i = 0; i < region.yields.count; i++)
    set_registers(l, op_result(op, i), (Registers){results[i].pieces, width});
  return true;
}

typedef struct {
  SlotReader *reader; // or null for registers
  Registers registers;
  int depth, fragments; // registers along the sum, and groups of them
} Fragments;

static bool fragments_of(Lane *l, MlirOperation gemm, int operand, Fragments *out) {
  Layout layout = gemm_operand_layout(gemm, operand);
  Digits order = digits_along(&layout.registers, axis_of(op_attribute(gemm, "axis")));
  *out = (Fragments){.depth = digits_size(&order),
                     .fragments = digits_size(&layout.registers) / digits_size(&order)};
  MlirValue value = op_operand(gemm, operand);
  if (is_tile(type_of(value))) {
    out->registers = registers_of(l, value);
    return true;
  }
  out->reader = slot_reader(l, value, &layout, gemm_reads_transposed(gemm, operand));
  return out->reader || op_error(gemm, "cannot get its layout from that slot by transposed reads");
}

static MlirValue fragment(Lane *l, const Fragments *operand, int number, int first, int count) {
  first += number * operand->depth;
  return operand->reader ? read_slot(operand->reader, first, count)
                         : take_registers(l, operand->registers, first, count);
}

// The instruction's first operand lies along the result's registers, and its second along the lanes.
bool lower_tile_gemm(Lane *l, MlirOperation op) {
  Layout result = tile_layout(op_result(op, 0));
  bool a_is_across = gemm_operand_layout(op, GEMM_A).lanes.at[0].axis == result.lanes.at[0].axis;
  Fragments down, across;
  if (!fragments_of(l, op, a_is_across ? GEMM_B : GEMM_A, &down) ||
      !fragments_of(l, op, a_is_across ? GEMM_A : GEMM_B, &across))
    return false;
  int size = (int)op_integer(op, "size"), share = size * (int)op_integer(op, "depth") / l->chip->wave_size;
  int width = size * size / l->chip->wave_size;
  if (share < 1 || down.depth % share ||
      down.fragments * across.fragments * width != digits_size(&result.registers))
    return op_error(op, "has layouts that are not made of whole instructions");

  Registers sums = regrouped(l, registers_of(l, op_operand(op, GEMM_ACCUMULATOR)), width);
  MlirValue *rows = NEW(l->pool->arena, MlirValue, down.fragments);
  for (int first = 0; first < down.depth; first += share)
    for (int j = 0; j < across.fragments; j++) {
      MlirValue column = fragment(l, &across, j, first, share);
      for (int i = 0; i < down.fragments; i++) {
        if (j == 0)
          rows[i] = fragment(l, &down, i, first, share);
        MlirValue *sum = &sums.pieces.at[(j * down.fragments) + i];
        *sum =
            BUILD(here(&l->emitter), &rock_threadwise_mma_op,
                  .groups = {VALUES(rows[i]), VALUES(column), VALUES(*sum)}, .type = type_of(*sum),
                  .attributes = {{"size", op_attribute(op, "size")}, {"depth", op_attribute(op, "depth")}});
      }
    }
  set_registers(l, op_result(op, 0), sums);
  return true;
}

bool lower_tile_any(Lane *l, MlirOperation op) {
  Registers conditions = regrouped(l, registers_of(l, op_operand(op, 0)), 1);
  Builder *b = here(&l->emitter);
  MlirValue any = conditions.pieces.at[0];
  for (int i = 1; i < conditions.pieces.count; i++)
    any = build_binary(b, "arith.ori", any, conditions.pieces.at[i]);
  lift_bind(&l->lifter, op_result(op, 0),
            lane_value(l, BUILD(b, &rock_threadwise_any_op, .groups = {VALUES(any)})));
  return true;
}

bool lower_tile_scalar(Lane *l, MlirOperation op) {
  MlirValue element = take_registers(l, registers_of(l, op_operand(op, 0)), 0, 1);
  MlirValue shared = BUILD(here(&l->emitter), &rock_threadwise_uniform_op, .groups = {VALUES(element)},
                           .type = type_of(element));
  lift_bind(&l->lifter, op_result(op, 0), expr_value(l->pool, shared, USES(VARIABLE_WORKGROUP)));
  return true;
}
