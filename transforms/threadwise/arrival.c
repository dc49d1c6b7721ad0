// How a workgroup learns that it is the last of its cell.
//
//   every wave    waits for its stores, and meets the others
//   one lane      counts the arrival, which releases those stores and acquires the other workgroups'
//   every wave    meets the others again, and reads the count from LDS
#include "transforms/threadwise/lane.h"

#include "dialect/rock.h"

static const Expr *count_arrival(Lane *l, MlirOperation op) {
  MlirType i32 = l->pool->i32;
  const Index *place = index_constant(&l->pool->indices, 0);
  MlirValue news = build_lds_view(l, i32, scratch_start(l, op), 1);
  const Expr *is_first_lane = expr_below(l->thread, 1);
  MlirValue cell =
      emit_index(&l->emitter, lift_index(&l->lifter, op_field(op, ARRIVAL_CELL)), l->pool->index);
  open_guard(l, is_first_lane);
  store_lds(l, news, place,
            BUILD(here(&l->emitter), &rock_threadwise_arrive_op,
                  .groups = {VALUES(op_field(op, ARRIVAL_COUNTERS)), VALUES(cell)},
                  .attributes = {{"arrivals", op_attribute(op, "arrivals")}}));
  close_guard(l, is_first_lane);
  make_global(meet_waves(l, ANY_COPIES));
  MlirValue earlier = load_lds(l, news, place, 1);
  earlier = BUILD(here(&l->emitter), &rock_threadwise_uniform_op, .groups = {VALUES(earlier)}, .type = i32);
  return expr_with(EXPR_EQUAL, expr_value(l->pool, earlier, USES(VARIABLE_LOCAL)),
                   (double)op_integer(op, "arrivals") - 1);
}

bool lower_follow(Lane *l, MlirOperation op) {
  make_global(meet_waves(l, 0));
  bool is_alone = op_integer(op, "arrivals") == 1;
  MlirValue is_last = emit_expr(&l->emitter, is_alone ? expr_bool(l->pool, true) : count_arrival(l, op));
  l->scratch_end = 0;
  Builder then;
  build_if(here(&l->emitter), is_last, (Types){}, &then, nullptr);
  scope_open(&l->emitter, then, 0);
  l->emitter.scope->is_sealed = true;
  if (!lower_block(l, op_block(op, 0), mlirBlockGetTerminator(op_block(op, 0))))
    return false;
  build_yield(here(&l->emitter), (Values){});
  scope_close(&l->emitter);
  return true;
}
