// What the ways of ordering a loop share.
#include "transforms/interleave/interleave.h"

#include "dialect/rock.h"
#include "support/numbers.h"

Work work_of(MlirOperation op) {
  if (op_is_row(op, &rock_threadwise_mma_op))
    return WORK_MATRIX;
  if (op_is_row(op, &rock_lds_transpose_load_op) || op_is(op, "vector.load") || op_is(op, "memref.load"))
    return WORK_READ;
  if (op_is_row(op, &rock_threadwise_load_op) || op_is_row(op, &rock_threadwise_load_to_lds_op))
    return WORK_LOAD;
  if (op_is(op, "vector.store") || op_is(op, "memref.store"))
    return WORK_STORE;
  if (op_is_row(op, &rock_barrier_op) && op_integer_or(op, "priority", 0))
    return WORK_HANDOFF;
  bool is_border = op_is_row(op, &rock_barrier_op) || op_is_row(op, &rock_threadwise_store_op) ||
                   mlirOperationGetNumRegions(op) || op_is(op, "scf.yield");
  return is_border ? WORK_BORDER : WORK_OTHER;
}

Operations with_work(Arena *arena, Operations ops, Work work) {
  Operations found = {};
  for (int i = 0; i < ops.count; i++)
    if (work_of(ops.at[i]) == work)
      PUSH(arena, found, ops.at[i]);
  return found;
}

Operations ops_of(Arena *arena, MlirBlock block) {
  Operations ops = {};
  FOR_EACH_OP(op, block)
    PUSH(arena, ops, op);
  return ops;
}

Operations some_of(Operations ops, int first, int count) {
  return (Operations){ops.at + first, (int)smaller(count, ops.count - first)};
}

MlirOperation build_order(Builder *b) { return build_waiting_order(b, false); }

MlirOperation build_waiting_order(Builder *b, bool after_reads) {
  return BUILD_OP(b, &rock_threadwise_order_op,
                  .attributes = {{"after_reads", flag_attribute(b->context, after_reads)}});
}

// The values travel as words, which the back end does not take apart.
void carry_too(Arena *arena, MlirOperation *loop, Values initial, Values next) {
  MlirBlock body = op_block(*loop, 0);
  MlirOperation yield = mlirBlockGetTerminator(body);
  Builder before = builder_before(arena, *loop), end = builder_before(arena, yield);
  Values operands = operands_of(arena, *loop), yielded = operands_of(arena, yield);
  for (int i = 0; i < next.count; i++) {
    MlirType words = as_words(type_of(next.at[i]));
    PUSH(arena, operands,
         initial.count ? build_bitcast(&before, initial.at[i], words) : build_integer(&before, words, 0));
    PUSH(arena, yielded, build_bitcast(&end, next.at[i], words));
    mlirBlockAddArgument(body, words, end.location);
  }
  mlirOperationSetOperands(yield, yielded.count, yielded.at);
  MlirOperation wider =
      BUILD_OP(&before, "scf.for", .operands = operands, .types = types_of(arena, yielded), .regions = 1);
  mlirRegionTakeBody(mlirOperationGetRegion(wider, 0), mlirOperationGetRegion(*loop, 0));
  for (int i = 0; i < mlirOperationGetNumResults(*loop); i++)
    mlirValueReplaceAllUsesOfWith(op_result(*loop, i), op_result(wider, i));
  mlirOperationDestroy(*loop);
  *loop = wider;
}
