// Filling and reading the slots of a ring.
#include "transforms/threadwise/lane.h"

#include "dialect/rock.h"
#include "dialect/rules.h"
#include "support/numbers.h"
#include "transforms/blockwise/operand.h"

enum { MAX_ADJACENT_COPIES = 4 };

// Whether two swizzled accesses differ by a constant is hard to derive and easy to try: there are only so
// many threads. Those that do share one register, and the constant becomes the instruction's offset.
typedef struct {
  const int *bytes; // by thread
  const Index *elements;
} Base;

typedef struct {
  Lane *l;
  Swizzle swizzle;
  int element_bytes;
  LIST(Base) bases;
} Addresses;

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

// `plain` counts elements, and so does the result.
static const Index *swizzled(Addresses *a, const Index *plain) {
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

// Where register `reg` of `layout` lies in a slot.
static const Index *slot_offset(Addresses *a, const LdsLayout *lds, const Layout *layout, int reg) {
  Point point = digits_point(&layout->registers, reg);
  const Index *at[AXIS_COUNT];
  for (Axis axis = 0; axis < AXIS_COUNT; axis++)
    at[axis] = index_plus(lane_coordinate(a->l, layout, axis), point.at[axis]);
  return swizzled(a, unswizzled_offset(lds, at));
}

Slot slot_of(Lane *l, MlirOperation op) {
  Ring ring = ring_of(op_operand(op, SLOT_RING));
  const Index *turn = lift_index(&l->lifter, op_operand(op, SLOT_TRIP));
  if (ring.has_signals && l->round)
    turn = op_is(mlirOperationGetParentOperation(op), "scf.for") ? l->turn : l->round;
  Slot slot = {
      ring,
      {table_get(&l->views, ring.value.ptr)},
      turn,
      index_scale(index_mod(turn, ring.slots), (int64_t)ring.siblings * digits_size(&ring.lds.offsets))};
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
  Addresses sources = {l, swizzle_inverse(&lds->swizzle), .element_bytes = lds->element_bytes};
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
  if (ring_of(op_operand(op, SLOT_RING)).has_signals)
    return lower_bulk_load(l, op);
  if (!op_attribute(op, "bytes").ptr)
    return op_error(op, "is not scheduled; run --rock-schedule-loops first");
  Slot slot = slot_of(l, op);
  const Expr *element = lift_tile_region(&l->lifter, op).yields.at[0];
  if (element->opcode != EXPR_READ && !expr_is(element, 0))
    return op_error(op, "cannot be direct, since it does more than read");
  const LdsLayout *lds = &slot.ring.lds;
  int bytes = (int)op_integer(op, "bytes"), elements = digits_size(&lds->offsets);
  int rest = elements % ((int)larger(bytes / lds->element_bytes, 1) * l->chip->wave_size * l->waves);
  return (copy_span(l, &slot, element, 0, elements - rest, bytes) &&
          copy_span(l, &slot, element, elements - rest, rest, bytes_for_rest(l, lds, rest, bytes))) ||
         op_error(op, "cannot be direct: that needs whole waves to read aligned runs");
}

// A tile of a held ring goes on from slot to slot along the contiguous axis.
static const Index *start_for(Lane *l, const Slot *slot, const Layout *layout, int reg) {
  if (!slot->ring.is_held)
    return slot->start;
  Layout one = {.registers = slot->ring.lds.offsets};
  Axis inner = one.registers.at[0].axis;
  const Index *along =
      index_plus(lane_coordinate(l, layout, inner), digits_point(&layout->registers, reg).at[inner]);
  return index_scale(index_div(along, layout_extent(&one, inner)), digits_size(&one.registers));
}

// A run whose 16-bit elements each come from another word. Where registers have halves, LLVM would move them
// one by one.
static MlirValue picked_halves(Lane *l, MlirValue tile, const Layout *anchor, int first, int count) {
  enum { LOW_HALVES = 0x5410, NEXT_HALF = 0x22 };
  Builder *b = here(&l->emitter);
  Layout held = tile_layout(tile);
  Values picked = {};
  for (int reg = first; reg < first + count; reg += 2) {
    MlirValue words[2];
    int selector = LOW_HALVES;
    for (int i = 0; i < 2; i++) {
      int number = digits_number(&held.registers, digits_point(&anchor->registers, reg + i));
      words[i] = build_bitcast(b, take_registers(l, registers_of(l, tile), number / 2 * 2, 2), l->pool->i32);
      selector += number % 2 * NEXT_HALF << 8 * i;
    }
    PUSH(b->arena, picked,
         BUILD(b, &rock_threadwise_pick_bytes_op, .groups = {VALUES(words[0]), VALUES(words[1])},
               .attributes = {{"selector", integer_attribute(b->context, 64, selector)}}));
  }
  return build_bitcast(b, build_concat(b, picked), vector_type(element_type(type_of(tile)), count));
}

bool lower_store_tile(Lane *l, MlirOperation op) {
  Slot slot = slot_of(l, op);
  const LdsLayout *lds = &slot.ring.lds;
  MlirValue tile = op_operand(op, STORE_TILE_SOURCE);
  Layout held = tile_layout(tile), layout = layout_led_by(&held, lds->offsets.at[0].axis),
         extents = {.registers = filled_layout(&slot.ring).offsets};
  Addresses addresses = {l, lds->swizzle, .element_bytes = lds->element_bytes};
  int run = lds_run(lds, &layout);
  bool transposes_pairs = held.registers.at[0].axis != layout.registers.at[0].axis && run % 2 == 0 &&
                          registers_of(l, tile).width % 2 == 0;
  bool picks = l->chip->has_half_registers && lds->element_bytes == 2 && transposes_pairs;
  for (int reg = 0; reg < digits_size(&layout.registers); reg += run) {
    const Expr *in_tile = expr_bool(l->pool, true);
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
      in_tile = expr_and(in_tile, expr_below(index_plus(lane_coordinate(l, &layout, axis),
                                                        digits_point(&layout.registers, reg).at[axis]),
                                             layout_extent(&extents, axis)));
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
  Addresses addresses = {l, lds.swizzle, .element_bytes = lds.element_bytes};
  meet_waves(l, l->rings_end ? 0 : -1); // whoever still uses the scratch
  const Expr *is_first_copy = expr_below(lane_coordinate(l, &from, AXIS_COPY), 1);
  open_guard(l, is_first_copy);
  for (int reg = 0, run = lds_run(&lds, &from); reg < digits_size(&from.registers); reg += run)
    store_lds(l, view, slot_offset(&addresses, &lds, &from, reg),
              matching_registers(l, tile, &from, reg, run));
  close_guard(l, is_first_copy);
  meet_waves(l, -1);
  Registers result = {.width = lds_run(&lds, &to)};
  for (int reg = 0; reg < digits_size(&to.registers); reg += result.width)
    PUSH(l->pool->arena, result.pieces,
         load_lds(l, view, slot_offset(&addresses, &lds, &to, reg), result.width));
  if (l->rings_end)
    meet_waves(l, -1);
  l->scratch_end = 0;
  set_registers(l, op_result(op, 0), result);
  return true;
}

struct SlotReader {
  Slot slot;
  Addresses addresses;
  Layout fetch;
  bool transposed;
  Registers runs;
};

SlotReader *slot_reader(Lane *l, MlirValue slot, const Layout *wanted, bool transposed) {
  SlotReader *reader = NEW(l->pool->arena, SlotReader, 1);
  reader->slot = slot_of(l, defining_op(slot));
  const LdsLayout *lds = &reader->slot.ring.lds;
  reader->addresses = (Addresses){l, lds->swizzle, .element_bytes = lds->element_bytes};
  reader->transposed = transposed;
  reader->runs.width = plan_fetch(l->chip, lds, wanted, transposed, &reader->fetch);
  reader->runs.pieces.at = NEW(l->pool->arena, MlirValue, digits_size(&wanted->registers));
  return reader->runs.width ? reader : nullptr;
}

static MlirValue load_transposed(Lane *l, const Slot *slot, const Index *offset, MlirType run) {
  MlirValue index = emit_index(&l->emitter, offset, l->pool->index);
  return BUILD(here(&l->emitter), &rock_lds_transpose_load_op, .groups = {VALUES(slot->view), VALUES(index)},
               .type = run);
}

MlirValue read_slot(SlotReader *reader, int first, int count) {
  Lane *l = reader->addresses.l;
  const Slot *slot = &reader->slot;
  int run = reader->runs.width;
  for (int piece = first / run; piece * run < first + count; piece++) {
    MlirValue *value = &reader->runs.pieces.at[piece];
    if (value->ptr)
      continue;
    int sibling = digits_point(&reader->fetch.registers, piece * run).at[AXIS_S];
    const Index *offset =
        index_add(sibling_start(slot, sibling),
                  slot_offset(&reader->addresses, &slot->ring.lds, &reader->fetch, piece * run));
    *value = reader->transposed ? load_transposed(l, slot, offset, vector_type(slot->ring.element, run))
                                : load_lds(l, slot->view, offset, run);
  }
  return take_registers(l, reader->runs, first, count);
}

struct WordReader {
  Slot slot;
  Addresses addresses;
  Table runs; // by the position of its first element, the Exprs that are its words
};

WordReader *word_reader(Lane *l, MlirValue slot) {
  WordReader *reader = NEW(l->pool->arena, WordReader, 1);
  reader->slot = slot_of(l, defining_op(slot));
  const LdsLayout *lds = &reader->slot.ring.lds;
  reader->addresses = (Addresses){l, lds->swizzle, .element_bytes = lds->element_bytes};
  reader->runs.arena = l->pool->arena;
  return reader;
}

// A slot counts its elements row by row, whatever its panels.
static const Index *offset_of_position(WordReader *reader, const Index *position) {
  const LdsLayout *lds = &reader->slot.ring.lds;
  Axis inner = lds->offsets.at[0].axis;
  int64_t elements = digits_size(&lds->offsets),
          columns = layout_extent(&(Layout){.registers = lds->offsets}, inner);
  const Index *at[AXIS_COUNT];
  for (Axis axis = 0; axis < AXIS_COUNT; axis++)
    at[axis] =
        axis == inner ? index_mod(position, columns) : index_digit(position, columns, elements / columns);
  const Index *start = index_add_scaled(reader->slot.start, index_div(position, elements), elements);
  return index_add(start, swizzled(&reader->addresses, unswizzled_offset(lds, at)));
}

static const Exprs *words_of_run(WordReader *reader, const Index *first, int run) {
  Lane *l = reader->addresses.l;
  Exprs *words = table_get(&reader->runs, first);
  if (words)
    return words;
  MlirValue loaded = load_lds(l, reader->slot.view, offset_of_position(reader, first), run);
  loaded = build_bitcast(here(&l->emitter), loaded, as_words(type_of(loaded)));
  words = NEW(l->pool->arena, Exprs, 1);
  for (int i = 0; i < element_count(type_of(loaded)); i++)
    PUSH(l->pool->arena, *words, lane_value(l, build_extract(here(&l->emitter), loaded, i, 1)));
  table_put(&reader->runs, first, words);
  return words;
}

const Expr *read_element(WordReader *reader, const Index *position) {
  const Ring *ring = &reader->slot.ring;
  if (ring->lds.swizzle.count && position->uses & ~(USES(VARIABLE_LANE) | USES(VARIABLE_WAVE)))
    return nullptr;
  int64_t alignment = index_alignment(index_plus(position, -position->constant));
  int run = (int)gcd(gcd(alignment, ring->lds.offsets.at[0].extent), GRANULE_BYTES / ring->lds.element_bytes);
  int place = (int)floor_mod(position->constant, run), bits = type_bits(ring->element);
  const Expr *const *words =
      words_of_run(reader, index_plus(position, -place), run)->at + (place * bits / 32);
  MlirType code = integer_type(reader->addresses.l->pool->context, bits);
  const Expr *element = expr_with(EXPR_SHIFT_RIGHT_UNSIGNED, words[0], place * bits % 32);
  element = expr_cast(bits > 32 ? EXPR_CONVERT_UNSIGNED : EXPR_CONVERT, element, code);
  if (bits > 32)
    element = expr_binary(EXPR_OR, element, expr_with(EXPR_SHIFT_LEFT, expr_convert(words[1], code), 32));
  return expr_cast(EXPR_BITCAST, element, ring->element);
}

MlirValue read_words_transposed(WordReader *reader, const Index *position, MlirType run) {
  return load_transposed(reader->addresses.l, &reader->slot, offset_of_position(reader, position), run);
}
