#include "transforms/threadwise/lds.h"

#include "dialect/rock.h"
#include "dialect/rules.h"
#include "support/numbers.h"

// Flips that span the same distance and do not feed each other become one shift and mask.
static const Expr *swizzled_granule(const Swizzle *swizzle, const Expr *granule) {
  for (int i = 0; i < swizzle->count;) {
    int distance = swizzle->flips[i].from - swizzle->flips[i].to, flipped = 0;
    for (; i < swizzle->count && swizzle->flips[i].from - swizzle->flips[i].to == distance &&
           !(flipped >> swizzle->flips[i].from & 1);
         i++)
      flipped ^= 1 << swizzle->flips[i].to;
    granule = expr_binary(EXPR_XOR, granule,
                          expr_with(EXPR_AND, expr_with(EXPR_SHIFT_RIGHT_UNSIGNED, granule, distance),
                                    flipped >> GRANULE_BITS));
  }
  return granule;
}

const Index *swizzled(Addresses *a, const Index *plain) {
  Lane *l = a->l;
  if (!a->swizzle.count)
    return plain;
  int threads = l->waves * l->chip->wave_size, *bytes = NEW(l->pool->arena, int, threads);
  Range granules = {INT32_MAX, 0};
  for (int thread = 0; thread < threads; thread++) {
    int64_t at[VARIABLE_COUNT] = {[VARIABLE_LANE] = thread % l->chip->wave_size,
                                  [VARIABLE_WAVE] = thread / l->chip->wave_size};
    bytes[thread] = swizzle_apply(&a->swizzle, (int)index_evaluate(plain, at) * a->element_bytes);
    granules = (Range){smaller(granules.low, bytes[thread] / GRANULE_BYTES),
                       larger(granules.high, bytes[thread] / GRANULE_BYTES)};
  }
  for (const Base *base = a->bases.at; base < a->bases.at + a->bases.count; base++) {
    int distance = bytes[0] - base->bytes[0], thread = 0;
    while (thread < threads && bytes[thread] - base->bytes[thread] == distance)
      thread++;
    if (thread == threads && distance >= 0)
      return index_plus(base->elements, distance / a->element_bytes);
  }
  int per_granule = GRANULE_BYTES / a->element_bytes;
  const Expr *granule =
      swizzled_granule(&a->swizzle, expr_index(index_div(plain, per_granule), l->pool->i32));
  const Index *elements =
      index_add_scaled(index_mod(plain, per_granule), index_of_expr(granule, granules), per_granule);
  PUSH(l->pool->arena, a->bases, (Base){bytes, elements});
  return elements;
}

const Index *unswizzled_offset(const LdsLayout *lds, const Index *const at[AXIS_COUNT]) {
  const Index *offset = index_constant(at[0]->pool, 0);
  int weight = 1;
  FOR_EACH_DIGIT(digit, &lds->offsets) {
    offset = index_add_scaled(offset, index_digit(at[digit->axis], digit->stride, digit->extent), weight);
    weight *= digit->extent;
  }
  return offset;
}

const Index *slot_offset(Addresses *a, const LdsLayout *lds, const Layout *layout, int reg) {
  const Index *at[AXIS_COUNT];
  for (Axis axis = 0; axis < AXIS_COUNT; axis++)
    at[axis] = register_coordinate(a->l, layout, reg, axis);
  return swizzled(a, unswizzled_offset(lds, at));
}

Slot slot_of(Lane *l, MlirOperation op) {
  Ring ring = ring_of(op_operand(op, SLOT_RING));
  const Index *fill = lift_index(&l->lifter, op_operand(op, SLOT_TRIP));
  if (ring.has_mbarriers && l->round)
    fill = op_is(mlirOperationGetParentOperation(op), "scf.for") ? l->fill : l->round;
  Slot slot = {.ring = ring,
               .view = {table_get(&l->views, ring.value.ptr)},
               .fill = fill,
               .start = index_scale(index_mod(fill, ring.slots),
                                    (int64_t)ring.siblings * digits_size(&ring.lds.offsets))};
  slot.start = sibling_start(&slot, (int)op_integer_or(op, "sibling", 0));
  return slot;
}

const Index *sibling_start(const Slot *slot, int sibling) {
  return index_plus(slot->start, (int64_t)sibling * digits_size(&slot->ring.lds.offsets));
}

MlirValue build_lds_view(Lane *l, MlirType element, int offset_bytes, int64_t count) {
  Builder *b = here(&l->emitter);
  return BUILD(b, "memref.view", .operands = VALUES(l->lds, build_integer(b, l->pool->index, offset_bytes)),
               .type = mlirMemRefTypeContiguousGet(element, 1, &count, lds_memory_space(b->context)));
}

bool lower_ring(Lane *l, MlirOperation op) {
  Ring ring = ring_of(op_result(op, 0));
  table_put(&l->views, ring.value.ptr,
            build_lds_view(l, ring.element, ring.offset_bytes, element_count(type_of(ring.value))).ptr);
  return true;
}

void open_guard(Lane *l, const Expr *guard) {
  if (expr_is_true(guard))
    return;
  MlirValue condition = emit_expr(&l->emitter, guard);
  Builder then;
  build_if(here(&l->emitter), condition, (Types){}, &then, nullptr);
  scope_open(&l->emitter, then, 0);
}

void close_guard(Lane *l, const Expr *guard) {
  if (expr_is_true(guard))
    return;
  build_yield(here(&l->emitter), (Values){});
  scope_close(&l->emitter);
}

static MlirAttribute alignment_of(MlirType run) {
  return integer_attribute(mlirTypeGetContext(run), 64, element_count(run) * type_bytes(run));
}

void store_lds(Lane *l, MlirValue view, const Index *offset, MlirValue run) {
  MlirValue index = emit_index(&l->emitter, offset, l->pool->index);
  BUILD_OP(here(&l->emitter), element_count(type_of(run)) > 1 ? "vector.store" : "memref.store",
           .operands = VALUES(run, view, index), .attributes = {{"alignment", alignment_of(type_of(run))}});
}

MlirValue load_lds(Lane *l, MlirValue view, const Index *offset, int count) {
  MlirValue index = emit_index(&l->emitter, offset, l->pool->index);
  MlirType type = vector_type(element_type(type_of(view)), count);
  return BUILD(here(&l->emitter), count > 1 ? "vector.load" : "memref.load", .operands = VALUES(view, index),
               .type = type, .attributes = {{"alignment", alignment_of(type)}});
}

LdsLayout scratch_of_convert(MlirOperation op) {
  return lds_of(op_attribute(op, "lds"), element_type(type_of(op_operand(op, 0))));
}

bool lower_tile_convert(Lane *l, MlirOperation op) {
  MlirValue tile = op_operand(op, 0);
  LdsLayout lds = scratch_of_convert(op);
  Layout held = tile_layout(tile), from = layout_led_by(&held, lds.offsets.at[0].axis);
  Layout to = tile_layout(op_result(op, 0));
  MlirValue view =
      build_lds_view(l, element_type(type_of(tile)), scratch_start(l, op), digits_size(&lds.offsets));
  Addresses addresses = {.l = l, .swizzle = lds.swizzle, .element_bytes = lds.element_bytes};
  wait_for_scratch(l);
  const Expr *is_first_copy = expr_below(lane_coordinate(l, &from, AXIS_COPY), 1);
  open_guard(l, is_first_copy);
  for (int reg = 0, run = lds_run(&lds, &from); reg < digits_size(&from.registers); reg += run)
    store_lds(l, view, slot_offset(&addresses, &lds, &from, reg),
              matching_registers(l, tile, &from, reg, run));
  close_guard(l, is_first_copy);
  meet_waves(l, ANY_COPIES);
  Registers result = {.width = lds_run(&lds, &to)};
  for (int reg = 0; reg < digits_size(&to.registers); reg += result.width)
    PUSH(l->pool->arena, result.pieces,
         load_lds(l, view, slot_offset(&addresses, &lds, &to, reg), result.width));
  if (l->rings_end)
    meet_waves(l, ANY_COPIES);
  l->scratch_end = 0;
  set_registers(l, op_result(op, 0), result);
  return true;
}
