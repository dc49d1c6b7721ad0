#include "transforms/blockwise/mma_layouts.h"

#include "layout/lds.h"
#include "support/numbers.h"

static int repeats_of(const Mma *mma, Side side) { return side.tile / side.waves / mma->form->side; }

// How far apart the rows of one instruction are.
static int row_step(const Mma *mma, Side side) { return side.is_interleaved ? repeats_of(mma, side) : 1; }

// `together` waves lie side by side within one instruction.
static void repeat_instruction(Digits *registers, const Mma *mma, Side side, int together) {
  digits_push(registers, repeats_of(mma, side), side.axis,
              side.is_interleaved ? 1 : mma->form->side * together);
  digits_push(registers, side.siblings, AXIS_S, 1);
}

static Digits digits_on(const Digits *own, const Mma *mma, Side down, Side across) {
  Digits digits = {};
  FOR_EACH_DIGIT(digit, own) {
    Side side = digit->axis == AXIS_M ? down : across;
    digits_push(&digits, digit->extent, side.axis, digit->stride * row_step(mma, side));
  }
  return digits;
}

Layout result_layout(const Mma *mma, Side down, Side across) {
  int together = mma->form->waves, groups = across.waves / together;
  Layout layout = {.registers = digits_on(&mma->form->result.registers, mma, down, across),
                   .lanes = digits_on(&mma->form->result.lanes, mma, down, across)};
  repeat_instruction(&layout.registers, mma, down, 1);
  repeat_instruction(&layout.registers, mma, across, together);
  digits_push(&layout.waves, together, across.axis, mma->form->side);
  digits_push(&layout.waves, down.waves, down.axis, down.tile / down.waves);
  digits_push(&layout.waves, groups, across.axis, across.tile / groups);
  return layout;
}

DepthOrder order_of_result(const Layout *result, Axis axis) {
  return (DepthOrder){.axis = axis,
                      .registers = digits_along(&result->registers, axis),
                      .lanes = digits_along(&result->lanes, axis)};
}

static int lane_groups(const Mma *mma) {
  Digits along_depth = digits_along(&mma->form->operand_lanes, AXIS_K);
  return digits_size(&along_depth);
}

static DepthOrder in_runs(const Mma *mma, Axis axis, int depth, int run) {
  int groups = lane_groups(mma);
  if (mma_reads_lds(mma))
    run = mma->depth / (groups * mma->form->runs);
  DepthOrder order = {.axis = axis};
  digits_push(&order.registers, run, axis, 1);
  digits_push(&order.registers, depth / (run * groups), axis, run * groups);
  digits_push(&order.lanes, groups, axis, run);
  return order;
}

DepthOrder widest_order(const Mma *mma, Axis axis, int depth, int element_bytes) {
  int share = mma->depth / lane_groups(mma);
  return in_runs(mma, axis, depth,
                 share * (int)gcd(depth / mma->depth, larger(1, GRANULE_BYTES / (share * element_bytes))));
}

DepthOrder joined_order(const Mma *mma, Axis axis, int depth) {
  return in_runs(mma, axis, depth, (int)power_of_two_factor(depth / lane_groups(mma)));
}

// A lane that holds more than a granule of one instruction's bytes has half a block, twice.
DepthOrder scaled_order(const Mma *mma, Axis axis, int depth, int element_bits) {
  int block = mma->scale_block, steps = depth / mma->depth, halves = element_bits == 8 ? 2 : 1;
  int groups = lane_groups(mma) / halves;
  DepthOrder order = {.axis = axis};
  digits_push(&order.registers, block / halves, axis, 1);
  digits_push(&order.registers, halves, axis, block * steps * groups);
  digits_push(&order.registers, steps, axis, block);
  digits_push(&order.lanes, halves, axis, block / halves);
  digits_push(&order.lanes, groups, axis, block * steps);
  return order;
}

DepthOrder order_of_exponents(const Mma *mma, Axis axis, int depth) {
  int steps = depth / mma->depth;
  DepthOrder order = {.axis = axis};
  digits_push(&order.registers, steps, axis, 1);
  digits_push(&order.lanes, lane_groups(mma), axis, steps);
  return order;
}

int waves_together(const Mma *mma, Axis side, const Digits *waves) {
  return waves->at[0].axis == side ? mma->form->waves : 1;
}

Layout operand_layout(const Mma *mma, Side side, DepthOrder order, const Digits *waves) {
  Layout one = mma_operand_layout(mma), layout = {.registers = order.registers};
  FOR_EACH_DIGIT(digit, &one.registers)
    if (digit->axis == AXIS_M)
      digits_push(&layout.registers, digit->extent, side.axis, digit->stride * row_step(mma, side));
  repeat_instruction(&layout.registers, mma, side, waves_together(mma, side.axis, waves));
  FOR_EACH_DIGIT(digit, &one.lanes)
    if (digit->axis == AXIS_M)
      digits_push(&layout.lanes, digit->extent, side.axis, digit->stride * row_step(mma, side));
    else if (digit->axis == AXIS_COPY)
      digits_push(&layout.lanes, digit->extent, AXIS_COPY, 0);
    else
      digits_append(&layout.lanes, &order.lanes);
  FOR_EACH_DIGIT(digit, waves)
    digits_push(&layout.waves, digit->extent,
                digit->axis == side.axis || digit->axis == order.axis ? digit->axis : AXIS_COPY,
                digit->stride);
  return layout;
}
