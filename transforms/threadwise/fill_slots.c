// Filling a slot: by copies straight from memory, or from registers.
#include "transforms/threadwise/lds.h"

#include "dialect/rock.h"
#include "dialect/rules.h"
#include "support/numbers.h"

enum { MAX_ADJACENT_COPIES = 4 };

// Lanes land in LDS in order, so each works out which element belongs at its place, and fetches that.
static bool copy_run(Addresses *sources, const Slot *slot, const Expr *element, int width,
                     const Index *wave_start, int displacement) {
  Lane *l = sources->l;
  const Index *offset = index_add(swizzled(sources, index_add_scaled(wave_start, l->lane, width)),
                                  element_variable(l->pool, width));
  Rewrite placed = {};
  for (Axis axis = 0; axis < AXIS_COUNT; axis++)
    placed.variables[axis] = digits_coordinate(&slot->ring.lds.offsets, offset, axis);
  // Not folded as a whole, since a read by dead lanes must still store its zeros.
  Expr read = *element;
  read.index = rewrite_index(&placed, element->index);
  read.operands[0] = rewrite_expr(&placed, element->operands[0]);
  return emit_direct_copy(l, &read, width, slot, wave_start, displacement);
}

// For a tile that lies wholly in padding, which has no buffer to copy from.
static bool clear_run(Lane *l, const Slot *slot, int width, const Index *wave_start) {
  MlirValue zeros = emit_vector(l, expr_like(expr_argument(l->pool, 0, slot->ring.element), 0), width);
  store_lds(l, slot->view, index_add(slot->start, index_add_scaled(wave_start, l->lane, width)), zeros);
  return true;
}

// Copies `elements` of a slot, from `first` on. A wave's copies lie side by side, so that they can share the
// register that holds their destination.
static bool copy_span(Lane *l, const Slot *slot, const Expr *element, int first, int elements, int bytes) {
  const LdsLayout *lds = &slot->ring.lds;
  int width = (int)larger(bytes / lds->element_bytes, 1), per_wave = width * l->chip->wave_size;
  Addresses sources = {
      .l = l, .swizzle = swizzle_inverse(&lds->swizzle), .element_bytes = lds->element_bytes};
  int copies = (int)ceil_div(elements, per_wave * l->waves),
      adjacent = elements % (per_wave * l->waves) ? 1 : (int)gcd(copies, MAX_ADJACENT_COPIES);
  bool copied = elements % per_wave == 0;
  for (int copy = 0; copied && copy < copies; copy++) {
    int displacement = copy % adjacent * per_wave;
    const Index *wave_start =
        index_plus(index_scale(index_plus(l->wave, copy / adjacent * l->waves), per_wave * adjacent),
                   first + displacement);
    const Expr *in_tile = expr_below(wave_start, first + elements);
    open_guard(l, in_tile);
    copied = element->opcode == EXPR_READ ? copy_run(&sources, slot, element, width, wave_start, displacement)
                                          : clear_run(l, slot, width, wave_start);
    close_guard(l, in_tile);
  }
  return copied;
}

// What is left after the last whole round goes in narrower copies if all waves can share those. Else some
// waves would have to branch.
static int bytes_for_rest(const Lane *l, const LdsLayout *lds, int rest, int bytes) {
  for (const int *narrower = l->chip->direct_copy_bytes; *narrower >= lds->element_bytes; narrower++)
    if (*narrower < bytes && rest * lds->element_bytes % (*narrower * l->chip->wave_size * l->waves) == 0)
      return *narrower;
  return bytes;
}

bool lower_load_tile(Lane *l, MlirOperation op) {
  if (ring_of(op_operand(op, SLOT_RING)).has_mbarriers)
    return lower_tma_copy(l, op);
  if (!op_attribute(op, "bytes").ptr)
    return op_error(op, "is not scheduled; run --rock-schedule-loops first");
  Slot slot = slot_of(l, op);
  const Expr *element = lift_tile_region(&l->lifter, op).yields.at[0];
  if (element->opcode != EXPR_READ && !expr_is(element, 0))
    return op_error(op, "cannot be direct, since it does more than read");
  const LdsLayout *lds = &slot.ring.lds;
  int bytes = (int)op_integer(op, "bytes"), elements = digits_size(&lds->offsets);
  int rest = elements % ((int)larger(bytes / lds->element_bytes, 1) * l->chip->wave_size * l->waves);
  int whole = elements - rest;
  bool copied = copy_span(l, &slot, element, 0, whole, bytes) &&
                copy_span(l, &slot, element, whole, rest, bytes_for_rest(l, lds, rest, bytes));
  if (!copied)
    return op_error(op, "cannot be direct: that needs whole waves to read aligned runs");
  return true;
}

// A tile of a held ring goes on from slot to slot along the contiguous axis.
static const Index *start_for(Lane *l, const Slot *slot, const Layout *layout, int reg) {
  if (!slot->ring.is_held)
    return slot->start;
  Layout one = {.registers = slot->ring.lds.offsets};
  Axis inner = one.registers.at[0].axis;
  const Index *along = register_coordinate(l, layout, reg, inner);
  return index_scale(index_div(along, layout_extent(&one, inner)), digits_size(&one.registers));
}

// A run whose 16-bit elements each come from another word. Where registers have halves, LLVM would move them
// one by one.
static MlirValue picked_halves(Lane *l, MlirValue tile, const Layout *anchor, int first, int count) {
  Builder *b = here(&l->emitter);
  Layout held = tile_layout(tile);
  Values picked = {};
  for (int reg = first; reg < first + count; reg += 2) {
    MlirValue words[2];
    int bytes[2]; // where each half starts
    for (int i = 0; i < 2; i++) {
      int number = digits_number(&held.registers, digits_point(&anchor->registers, reg + i));
      words[i] = build_bitcast(b, take_registers(l, registers_of(l, tile), number / 2 * 2, 2), l->pool->i32);
      bytes[i] = (i * HIGH_WORD) + (number % 2 * 2);
    }
    const int from[] = {bytes[0], bytes[0] + 1, bytes[1], bytes[1] + 1};
    PUSH(b->arena, picked, build_picked_bytes(b, words[0], words[1], from));
  }
  return build_bitcast(b, build_concat(b, picked), vector_type(element_type(type_of(tile)), count));
}

bool lower_store_tile(Lane *l, MlirOperation op) {
  Slot slot = slot_of(l, op);
  const LdsLayout *lds = &slot.ring.lds;
  MlirValue tile = op_operand(op, STORE_TILE_SOURCE);
  Layout held = tile_layout(tile), layout = layout_led_by(&held, lds->offsets.at[0].axis),
         extents = {.registers = filled_layout(&slot.ring).offsets};
  Addresses addresses = {.l = l, .swizzle = lds->swizzle, .element_bytes = lds->element_bytes};
  int run = lds_run(lds, &layout);
  bool transposes_pairs = held.registers.at[0].axis != layout.registers.at[0].axis && run % 2 == 0 &&
                          registers_of(l, tile).width % 2 == 0;
  bool picks = l->chip->has_half_registers && lds->element_bytes == 2 && transposes_pairs;
  for (int reg = 0; reg < digits_size(&layout.registers); reg += run) {
    const Expr *in_tile = expr_bool(l->pool, true);
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
      in_tile = expr_and(
          in_tile, expr_below(register_coordinate(l, &layout, reg, axis), layout_extent(&extents, axis)));
    if (expr_is(in_tile, 0))
      continue;
    const Index *offset = slot_offset(&addresses, lds, &layout, reg);
    MlirValue data =
        picks ? picked_halves(l, tile, &layout, reg, run) : matching_registers(l, tile, &layout, reg, run);
    open_guard(l, in_tile);
    store_lds(l, slot.view, index_add(start_for(l, &slot, &layout, reg), offset), data);
    close_guard(l, in_tile);
  }
  return true;
}
