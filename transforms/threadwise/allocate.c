// How much LDS a kernel needs: for its rings, and as scratch through which its waves tell each other things.
#include "transforms/threadwise/lane.h"

#include "dialect/rock.h"
#include "support/numbers.h"

static int64_t scratch_bytes(const Lane *l, MlirOperation op) {
  if (op_is_row(op, &rock_blockwise_reduce_op))
    return reduce_scratch_bytes(l, op);
  if (op_is_row(op, &rock_blockwise_scan_op) || op_is_row(op, &rock_blockwise_sort_op))
    return order_scratch_bytes(l, op);
  if (op_is_row(op, &rock_blockwise_convert_op)) {
    LdsLayout lds = scratch_of_convert(op);
    return lds_bytes(&lds);
  }
  bool counts_arrivals = op_is_row(op, &rock_blockwise_follow_op) && op_integer(op, "arrivals") > 1;
  return counts_arrivals ? sizeof(int32_t) : 0;
}

static int64_t end_of_rings(Operations ops) {
  int64_t end = 0;
  for (int i = 0; i < ops.count; i++) {
    if (!op_is_row(ops.at[i], &rock_lds_ring_op))
      continue;
    Ring ring = ring_of(op_result(ops.at[i], 0));
    end = larger(end, ring_end_bytes(&ring));
    if (ring.has_mbarriers)
      end = larger(end,
                   ring.mbarriers_offset_bytes + ((int64_t)ring.slots * MBARRIERS_PER_SLOT * MBARRIER_BYTES));
  }
  return end;
}

// Slots are in use from the first fill to the last acquire, and always if a producer runs ahead.
static void find_ops_beside_rings(Lane *l, Operations ops) {
  int first = ops.count, last = 0;
  for (int i = 0; i < ops.count; i++) {
    MlirOperation op = ops.at[i];
    if (op_is_row(op, &rock_blockwise_load_tile_op) || op_is_row(op, &rock_blockwise_store_tile_op))
      first = (int)smaller(first, i);
    if (op_is_row(op, &rock_acquire_op))
      last = (int)larger(last, i);
    if (op_is_row(op, &rock_blockwise_roles_op))
      last = ops.count;
  }
  for (int i = first; i < last; i++)
    table_put(&l->beside_rings, ops.at[i].ptr, l);
}

int scratch_start(const Lane *l, MlirOperation op) {
  return table_get(&l->beside_rings, op.ptr) ? (int)round_up(l->rings_end, GRANULE_BYTES) : 0;
}

// It may lie over the rings, where copies may yet land.
void wait_for_scratch(Lane *l) { meet_waves(l, l->rings_end ? 0 : ANY_COPIES); }

bool allocate_lds(Lane *l, MlirOperation function, Operations ops) {
  int64_t bytes = end_of_rings(ops);
  l->rings_end = (int)smaller(bytes, l->chip->lds_bytes);
  Operations walks = {};
  FOR_EACH_OP(op, op_block(function, 0))
    if (is_walk(op))
      PUSH(l->pool->arena, walks, op);
  for (int i = 0; i < walks.count; i++) // each has rings of its own
    find_ops_beside_rings(l, ops_within(l->pool->arena, walks.at[i]));
  if (!walks.count)
    find_ops_beside_rings(l, ops);
  for (int i = 0; i < ops.count; i++)
    if (scratch_bytes(l, ops.at[i]))
      bytes = larger(bytes, scratch_start(l, ops.at[i]) + scratch_bytes(l, ops.at[i]));
  if (bytes > l->chip->lds_bytes)
    return op_error(function, "needs %ld bytes of LDS, but %s has %d", (long)bytes, l->chip->name,
                    l->chip->lds_bytes);
  if (bytes)
    l->lds = declare_lds(here(&l->emitter), function, bytes);
  return true;
}
