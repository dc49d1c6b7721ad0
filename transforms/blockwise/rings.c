// The rings in LDS through which a workgroup's operands pass.
#include "transforms/blockwise/workgroup.h"

#include "dialect/blockwise.h"
#include "dialect/rock.h"
#include "dialect/rules.h"
#include "support/numbers.h"
#include "transforms/gridwise/tiling.h"

static MlirType lds_type(const Workgroup *w, const OperandPlan *plan, MlirType element, int64_t slots) {
  Layout tile = {.registers = plan->lds.offsets};
  int64_t columns = layout_extent(&tile, tile.registers.at[0].axis);
  int64_t rows = layout_extent(&plan->wanted, AXIS_S) * digits_size(&tile.registers) / columns;
  int64_t shape[] = {slots, rows, columns};
  return mlirMemRefTypeContiguousGet(element, slots ? 3 : 2, slots ? shape : shape + 1,
                                     lds_memory_space(w->pool->context));
}

static MlirValue declare_ring(Workgroup *w, const Operand *operand, const OperandPlan *plan, int64_t slots) {
  Builder *b = here(&w->emitter);
  int siblings = operand->elements.count;
  MlirValue ring =
      BUILD(b, &rock_lds_ring_op, .type = lds_type(w, plan, operand->elements.at[0]->type, slots),
            .attributes = {
                {"lds", lds_attribute(b->context, &plan->lds)},
                {"offset", integer_attribute(b->context, 64, w->lds_bytes)},
                {"siblings", siblings > 1 ? integer_attribute(b->context, 64, siblings) : (MlirAttribute){}},
                {"streamed", flag_attribute(b->context, operand->streamed)},
                {"early", flag_attribute(b->context, operand->is_early && plan->direct_bytes)},
                {"held", flag_attribute(b->context, operand->held_rows)}});
  w->lds_bytes += (int)round_up(slots * siblings * lds_bytes(&plan->lds), w->chip->ring_alignment);
  return ring;
}

OperandRing ring_for(Workgroup *w, Operand operand, int64_t slots) {
  Tiling tiling = tiling_of(w->kernel.tiling);
  int64_t tiles = slots * operand.elements.count;
  operand.spare_bytes =
      (int)((tiling_spare_lds_bytes(w->chip, &w->kernel, &tiling, operand.mma) - w->padding_bytes) / tiles);
  OperandRing ring = {.plan = plan_operand(w->chip, &tiling, &operand)};
  kernel_note(&w->kernel, "%s", ring.plan.loading);
  kernel_note(&w->kernel, "%s", ring.plan.reading);
  ring.value = declare_ring(w, &operand, &ring.plan, slots);
  if (operand.held_rows)
    return ring;
  Layout slot = {.registers = ring.plan.lds.offsets};
  int rows = layout_extent(&slot, operand.side);
  w->padding_bytes +=
      (int)tiles * lds_bytes(&ring.plan.lds) / rows * (rows - layout_extent(&operand.wanted, operand.side));
  Layout one = operand.wanted;
  one.registers = digits_without(&one.registers, AXIS_S);
  for (int i = 0; i < operand.elements.count; i++)
    PUSH(w->pool->arena, ring.elements, element_overhanging(operand.elements.at[i], &one, &slot));
  return ring;
}

void fill(Workgroup *w, const OperandRing *ring, const Index *trip) {
  for (int i = 0; i < ring->elements.count; i++)
    build_load_tile(&w->emitter, &(TileLoad){.ring = ring_of(ring->value),
                                             .sibling = i,
                                             .trip = trip,
                                             .element = ring->elements.at[i],
                                             .direct_bytes = ring->plan.direct_bytes,
                                             .staged = ring->plan.staged});
}

Factor acquire(Workgroup *w, const OperandRing *ring, const Index *trip) {
  MlirValue number = emit_index(&w->emitter, trip, w->pool->index);
  MlirValue slot = BUILD(here(&w->emitter), &rock_acquire_op, .groups = {VALUES(ring->value), VALUES(number)},
                         .type = lds_type(w, &ring->plan, element_type(type_of(ring->value)), 0));
  return (Factor){.value = slot, .plan = &ring->plan, .slot = slot};
}

void release(Workgroup *w, Factor factor) {
  if (factor.slot.ptr)
    BUILD_OP(here(&w->emitter), &rock_release_op, .groups = {VALUES(factor.slot)});
}
