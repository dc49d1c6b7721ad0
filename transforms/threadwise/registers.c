// Finds a lane's registers, by number or by the element that they hold.
#include "transforms/threadwise/lane.h"

#include "dialect/rock.h"
#include "support/numbers.h"

Registers registers_of(const Lane *l, MlirValue tile) { return *(Registers *)table_get(&l->tiles, tile.ptr); }

void set_registers(Lane *l, MlirValue tile, Registers registers) {
  table_put(&l->tiles, tile.ptr, arena_copy(l->pool->arena, &registers, sizeof registers));
}

MlirValue take_registers(Lane *l, Registers from, int first, int count) {
  Builder *b = here(&l->emitter);
  int step = (int)gcd(gcd(from.width, count), first);
  Values parts = {};
  for (int at = first; at < first + count; at += step)
    PUSH(b->arena, parts, build_extract(b, from.pieces.at[at / from.width], at % from.width, step));
  return build_concat(b, parts);
}

Registers regrouped(Lane *l, Registers from, int width) {
  Registers to = {.width = width};
  for (int first = 0; first < from.pieces.count * from.width; first += width)
    PUSH(l->pool->arena, to.pieces, take_registers(l, from, first, width));
  return to;
}

const Index *digits_coordinate(const Digits *digits, const Index *number, Axis axis) {
  const Index *sum = index_constant(number->pool, 0);
  int weight = 1;
  FOR_EACH_DIGIT(digit, digits) {
    if (digit->axis == axis) // copies are counted, so that the first can be told from the others
      sum = index_add_scaled(sum, index_digit(number, weight, digit->extent),
                             axis == AXIS_COPY ? weight : digit->stride);
    weight *= digit->extent;
  }
  return sum;
}

const Index *lane_coordinate(const Lane *l, const Layout *layout, Axis axis) {
  return index_add(digits_coordinate(&layout->lanes, l->lane, axis),
                   digits_coordinate(&layout->waves, l->wave, axis));
}

const Index *register_coordinate(const Lane *l, const Layout *layout, int reg, Axis axis) {
  return index_plus(lane_coordinate(l, layout, axis), digits_point(&layout->registers, reg).at[axis]);
}

MlirValue matching_registers(Lane *l, MlirValue tile, const Layout *anchor, int first, int count) {
  Layout layout = tile_layout(tile);
  Registers registers = registers_of(l, tile);
  int *numbers = NEW(l->pool->arena, int, count);
  bool adjacent = true, equal = true;
  for (int i = 0; i < count; i++) {
    numbers[i] = digits_number(&layout.registers, digits_point(&anchor->registers, first + i));
    adjacent &= numbers[i] == numbers[0] + i;
    equal &= numbers[i] == numbers[0];
  }
  if (adjacent || equal)
    return take_registers(l, registers, numbers[0], equal ? 1 : count);
  Values elements = {};
  for (int i = 0; i < count; i++)
    PUSH(l->pool->arena, elements, take_registers(l, registers, numbers[i], 1));
  return build_concat(here(&l->emitter), elements);
}

MlirValue build_picked_bytes(Builder *b, MlirValue low, MlirValue high, const int from[4]) {
  int selector = from[0] | (from[1] << 4) | (from[2] << 8) | (from[3] << 12);
  return BUILD(b, &rock_threadwise_pick_bytes_op, .groups = {VALUES(low), VALUES(high)},
               .attributes = {{"selector", integer_attribute(b->context, 64, selector)}});
}
