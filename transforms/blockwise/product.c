#include "transforms/blockwise/product.h"

#include "layout/lds.h"
#include "support/numbers.h"

static void repeat_instruction(Digits *registers, const Mma *mma, Side side) {
  digits_push(registers, side.tile / side.waves / mma->size, side.axis, mma->size);
}

Layout result_layout(const Mma *mma, Side down, Side across) {
  Layout layout = mma_result_layout(mma);
  layout = layout_renamed(&layout, AXIS_N, AXIS_PART); // out of the way, since `down` may be N
  layout = layout_renamed(&layout, AXIS_M, down.axis);
  layout = layout_renamed(&layout, AXIS_PART, across.axis);
  repeat_instruction(&layout.registers, mma, down);
  repeat_instruction(&layout.registers, mma, across);
  digits_push(&layout.waves, down.waves, down.axis, down.tile / down.waves);
  digits_push(&layout.waves, across.waves, across.axis, across.tile / across.waves);
  return layout;
}

DepthOrder widest_order(const Mma *mma, Axis axis, int depth, int element_bytes) {
  Layout one = mma_operand_layout(mma);
  int share = digits_size(&one.registers), groups = mma->depth / share;
  int run = share * (int)gcd(depth / mma->depth, larger(1, GRANULE_BYTES / (share * element_bytes)));
  DepthOrder order = {.axis = axis};
  digits_push(&order.registers, run, axis, 1);
  digits_push(&order.registers, depth / (run * groups), axis, run * groups);
  digits_push(&order.lanes, groups, axis, run);
  return order;
}

DepthOrder order_of_result(const Layout *result, Axis axis) {
  return (DepthOrder){axis, digits_along(&result->registers, axis), digits_along(&result->lanes, axis)};
}

Layout operand_layout(const Mma *mma, Side side, DepthOrder order, const Digits *waves) {
  Layout one = mma_operand_layout(mma), layout = {.registers = order.registers};
  repeat_instruction(&layout.registers, mma, side);
  Digits rows = digits_without(&one.lanes, AXIS_K);
  layout.lanes = digits_renamed(&rows, AXIS_M, side.axis);
  digits_append(&layout.lanes, &order.lanes);
  FOR_EACH_DIGIT(digit, waves)
    digits_push(&layout.waves, digit->extent,
                digit->axis == side.axis || digit->axis == order.axis ? digit->axis : AXIS_COPY,
                digit->stride);
  return layout;
}
