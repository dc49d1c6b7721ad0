// Reading a slot: as the fragments of a product, or as the words that hold codes.
#include "transforms/threadwise/lds.h"

#include "dialect/rock.h"
#include "support/numbers.h"
#include "transforms/blockwise/operand.h"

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
  reader->addresses = (Addresses){.l = l, .swizzle = lds->swizzle, .element_bytes = lds->element_bytes};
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
  reader->addresses = (Addresses){.l = l, .swizzle = lds->swizzle, .element_bytes = lds->element_bytes};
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
