// The rings in LDS through which a workgroup's operands pass.
#include "transforms/blockwise/workgroup.h"

#include "dialect/blockwise.h"
#include "dialect/rock.h"
#include "dialect/rules.h"
#include "support/numbers.h"
#include "transforms/gridwise/tiling.h"

static MlirType lds_type(const OperandRing *ring, int64_t slots) {
  Layout tile = {.registers = ring->plan.lds.offsets};
  Digit inner = tile.registers.at[0];
  int64_t columns = layout_extent(&tile, inner.axis),
          shape[] = {slots, digits_size(&tile.registers) / columns, columns};
  return mlirMemRefTypeContiguousGet(ring->element->type, slots ? 3 : 2, slots ? shape : shape + 1,
                                     lds_memory_space(ring->element->pool->context));
}

OperandRing ring_for(Workgroup *w, Operand operand, int64_t slots) {
  Tiling tiling = tiling_of(w->kernel.tiling);
  operand.spare_bytes =
      (int)((tiling_spare_lds_bytes(w->chip, &w->kernel, &tiling, operand.mma) - w->padding_bytes) / slots);
  OperandRing ring = {.plan = plan_operand(w->chip, &tiling, &operand)};
  Layout slot = {.registers = ring.plan.lds.offsets};
  int rows = layout_extent(&slot, operand.side);
  w->padding_bytes +=
      (int)slots * lds_bytes(&ring.plan.lds) / rows * (rows - layout_extent(&operand.wanted, operand.side));
  ring.element = element_overhanging(operand.element, &operand.wanted, &slot);
  kernel_note(&w->kernel, "%s", ring.plan.loading);
  kernel_note(&w->kernel, "%s", ring.plan.reading);
  Builder *b = here(&w->emitter);
  ring.value = BUILD(b, &rock_lds_ring_op, .type = lds_type(&ring, slots),
                     .attributes = {{"lds", lds_attribute(b->context, &ring.plan.lds)},
                                    {"offset", integer_attribute(b->context, 64, w->lds_bytes)},
                                    {"streamed", flag_attribute(b->context, operand.streamed)}});
  w->lds_bytes += (int)round_up(slots * lds_bytes(&ring.plan.lds), w->chip->ring_alignment);
  return ring;
}

void fill(Workgroup *w, const OperandRing *ring, const Index *trip) {
  build_load_tile(&w->emitter, ring->value, trip, ring->plan.direct_bytes, &ring->plan.staged, ring->element);
}

Factor acquire(Workgroup *w, const OperandRing *ring, const Index *trip) {
  MlirValue number = emit_index(&w->emitter, trip, w->pool->index);
  return (Factor){BUILD(here(&w->emitter), &rock_acquire_op, .groups = {VALUES(ring->value), VALUES(number)},
                        .type = lds_type(ring, 0)),
                  &ring->plan};
}

void release(Workgroup *w, Factor slot) {
  BUILD_OP(here(&w->emitter), &rock_release_op, .groups = {VALUES(slot.value)});
}
