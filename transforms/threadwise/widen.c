// A factor of a product, computed in the registers that the matrix instruction takes. Each element is
// spelled out on its own, where its shifts are constants, so what it takes from a word is plain to see.
#include "transforms/threadwise/lane.h"

#include "scalar/fields.h"
#include "scalar/packed.h"
#include "scalar/serial.h"

enum { PACKED_RUN = 32 }; // elements, which fill whole words

typedef struct {
  Lane *l;
  Table readers; // by slot
  Table loaded;  // by read
  Rewrite spelling;
  bool failed;
} Loads;

static WordReader *reader_of(Loads *loads, MlirValue slot) {
  if (!table_get(&loads->readers, slot.ptr))
    table_put(&loads->readers, slot.ptr, word_reader(loads->l, slot));
  return table_get(&loads->readers, slot.ptr);
}

static const Expr *read_from_slot(Loads *loads, const Expr *read) {
  const Index *place = place_in_table(loads->l, &loads->spelling, read);
  const Index *position = rewrite_index(&loads->spelling, place);
  const Expr *element = read_element(reader_of(loads, read->value), position);
  loads->failed |= !element;
  return element ? expr_select(read->operands[0], element, expr_like(read, 0)) : expr_like(read, 0);
}

static const Expr *load(Rewrite *rewrite, const Expr *x) {
  Loads *loads = rewrite->context;
  if (x->opcode != EXPR_READ || is_serial_term(x))
    return x;
  if (is_slot(x->value))
    return read_from_slot(loads, x);
  if (!table_get(&loads->loaded, x))
    table_put(&loads->loaded, x,
              lane_value(loads->l, load_with_neighbours(loads->l, rewrite_expr(&loads->spelling, x))));
  return table_get(&loads->loaded, x);
}

static const Expr *at_register(Loads *loads, const Expr *element, const Layout *layout, int reg) {
  Rewrite rewrite = {.visit = load, .context = loads};
  for (Axis axis = 0; axis < AXIS_COUNT; axis++)
    rewrite.variables[axis] = register_coordinate(loads->l, layout, reg, axis);
  return rewrite_expr(&rewrite, element);
}

static MlirValue emit_scalar(Loads *loads, const Expr *x) {
  return emit_vector(loads->l, rewrite_expr(&loads->spelling, x), 1);
}

// If the elements lie in their words as the instruction wants them, this is those words.
static MlirValue emit_packed(Loads *loads, Exprs elements) {
  Builder *b = here(&loads->l->emitter);
  MlirType type = elements.at[0]->type;
  Values words = {};
  for (int first = 0; first < elements.count * type_bits(type); first += 32)
    PUSH(b->arena, words, emit_scalar(loads, word_of_elements(elements, first)));
  return build_bitcast(b, build_concat(b, words), vector_type(type, elements.count));
}

static int width_for(MlirType type, int count) {
  if (is_packed(type))
    return PACKED_RUN;
  return type_is_float(type) && type_bits(type) >= 16 && count % 2 == 0 ? 2 : 1;
}

static MlirValue emit_piece(Loads *loads, Exprs elements) {
  if (elements.count == 1)
    return emit_scalar(loads, elements.at[0]);
  return elements.count == 2 ? emit_pair(loads->l, &loads->spelling, elements.at)
                             : emit_packed(loads, elements);
}

// Each lane fetches neighbours along the side, and is handed neighbours along the depth.
static bool read_transposed(Loads *loads, MlirOperation op, const Expr *element, const Layout *layout) {
  Lane *l = loads->l;
  const TransposedRead *read = chip_transposed_read(l->chip, type_bits(element->type));
  Layout fetch;
  if (!read || !layout_before_shuffle(layout, &read->source, &fetch))
    return op_error(op, "has a layout or a type that no transposed read gives");
  Axis side = fetch.registers.at[0].axis;
  Registers result = {.width = digits_size(&read->source.registers)};
  for (int first = 0; first < digits_size(&fetch.registers); first += result.width) {
    Rewrite rewrite = {};
    for (Axis axis = 0; axis < AXIS_COUNT; axis++)
      rewrite.variables[axis] = register_coordinate(l, &fetch, first, axis);
    const Index *start = rewrite.variables[side];
    rewrite.variables[side] = nullptr;
    const Expr *byte = byte_of_nibbles(rewrite_expr(&rewrite, element), side, start);
    if (!byte || !is_slot(byte->value))
      return op_error(op, "can be transposed only if it gives the nibbles of a slot as they are");
    PUSH(l->pool->arena, result.pieces,
         read_words_transposed(reader_of(loads, byte->value), rewrite_index(&loads->spelling, byte->index),
                               vector_type(element->type, result.width)));
  }
  set_registers(l, op_result(op, 0), result);
  return true;
}

bool lower_tile_widen(Lane *l, MlirOperation op) {
  Arena *arena = l->pool->arena;
  Layout layout = layout_of(op_attribute(op, "layout"));
  const Expr *element = lift_tile_region(&l->lifter, op).yields.at[0];
  int count = digits_size(&layout.registers);
  Registers result = {.width = width_for(element->type, count)};
  if (count % result.width)
    return op_error(op, "must give each lane a multiple of %d such elements", result.width);
  Loads loads = {.l = l,
                 .readers = {.arena = arena},
                 .loaded = {.arena = arena},

                 .spelling = {.visit = spell_out}};
  if (op_attribute(op, "transposed").ptr)
    return read_transposed(&loads, op, element, &layout);
  l->loads_ahead = true;
  for (int first = 0; first < count; first += result.width) {
    Exprs elements = {};
    for (int i = 0; i < result.width; i++)
      PUSH(arena, elements, at_register(&loads, element, &layout, first + i));
    PUSH(arena, result.pieces, emit_piece(&loads, elements));
  }
  l->loads_ahead = false;
  set_registers(l, op_result(op, 0), result);
  if (loads.failed)
    return op_error(op, "reads a swizzled slot at a place that depends on more than the lane");
  return true;
}
