// Widens two codes at a time, with few instructions: at the pace of memory there are only three or four for
// each weight.
//
// An integer needs no conversion. Under the exponent of 1024, the low bits of an f16 count ones, so two
// nibbles become two weights in four steps:
//
//   pick their bytes     . . x q1 . . x q0
//   mask, and set bits   6 4 0 q1 6 4 0 q0      the f16 pair (1024 + q0, 1024 + q1)
//   add -(1024 + zero)   exactly (q0 - zero, q1 - zero)
//   multiply by the scale
//
// Where the chip has no such arithmetic for the type, each code goes into an f32 in the same way.
#include "transforms/threadwise/lane.h"

#include "dialect/rock.h"
#include "scalar/constants.h"
#include "scalar/dequantised.h"
#include "scalar/exact.h"
#include "scalar/small_floats.h"

#include <math.h>

enum { BOTH_HALVES = 0x10001, ALL_BYTES = 0x01010101, NIBBLE_BITS = 4 };

typedef struct {
  Lane *l;
  Rewrite *spelling;
  MlirType type; // of the results
  Dequantised of[2];
} Pair;

static MlirValue emit(const Pair *p, const Expr *x) {
  p->l->width = 1;
  return emit_expr(&p->l->emitter, rewrite_expr(p->spelling, x));
}

// The expressions below are vectors of two, or scalars that stand for both.
static const Expr *both(const Pair *p, const Expr *first, const Expr *second) {
  if (first == second)
    return first;
  return lane_value(p->l, build_concat(here(&p->l->emitter), VALUES(emit(p, first), emit(p, second))));
}

static const Expr *both_as(const Pair *p, const Expr *first, const Expr *second, MlirType type) {
  return both(p, expr_convert(first, type), expr_convert(second, type));
}

static const Expr *as_halves(const Pair *p, const Expr *word, MlirType type) {
  return lane_value(p->l, build_bitcast(here(&p->l->emitter), emit(p, word), vector_type(type, 2)));
}

static const Expr *pick_bytes(const Pair *p, const Expr *low, const Expr *high, const int from[4]) {
  MlirValue words[] = {emit(p, low), emit(p, high)};
  return lane_value(p->l, build_picked_bytes(here(&p->l->emitter), words[0], words[1], from));
}

static const char *name_of(const Pair *p, MlirType type) { return type_text(p->l->pool->arena, type); }
static bool is_paired(const Pair *p) { return is_listed(p->l->chip->paired_types, name_of(p, p->type)); }
static int mask_of(Field code) { return (1 << code.width) - 1; }
static int byte_of(Field code) { return code.offset / 8; }

static bool is_lone_byte(const Expr *word) {
  Range range = expr_range(word);
  return range.low >= 0 && range.high <= UINT8_MAX;
}

// The word in which a code starts a byte. Its neighbours ask for the same, so that is computed once.
static const Expr *byte_aligned(Field code) {
  const Expr *shifted = expr_with(EXPR_SHIFT_RIGHT_UNSIGNED, code.word, code.offset % 8);
  return expr_with(EXPR_XOR, shifted, (uint32_t)code.flips * ALL_BYTES);
}

// The two codes at the low ends of a word's halves, with anything above them. The nibbles of a lone byte get
// there by one multiplication: 0x00ba * 0x1001 is 0xba0ba.
static const Expr *codes_in_halves(const Pair *p) {
  Field first = p->of[0].code, second = p->of[1].code;
  bool share_a_byte = first.word == second.word && is_lone_byte(first.word);
  if (share_a_byte && !first.offset && !first.flips && !second.flips)
    return expr_with(EXPR_MULTIPLY, first.word, 1 + (1 << (16 - second.offset)));
  int low = byte_of(first), high = HIGH_WORD + byte_of(second);
  return pick_bytes(p, byte_aligned(first), byte_aligned(second), (int[]){low, low, high, high});
}

static int masks_of(const Pair *p) { return mask_of(p->of->code) * BOTH_HALVES; }

// The same with zeros above them.
static const Expr *spread_codes(const Pair *p) {
  return expr_with(EXPR_AND, codes_in_halves(p), masks_of(p));
}

static const Expr *scale_and_add(const Pair *p, const Expr *x) {
  const Dequantised *d = p->of;
  if (!d->scale)
    return x;
  const Expr *scale = both_as(p, d[0].scale, d[1].scale, x->type);
  if (!d->addend)
    return expr_binary(EXPR_MULTIPLY, x, scale);
  return expr_fma(x, scale, both_as(p, d[0].addend, d[1].addend, x->type));
}

static bool has_exact_factors(const Pair *p, MlirType type) {
  bool exact = true;
  for (const Dequantised *d = p->of; d < p->of + 2; d++)
    exact &= (!d->scale || is_exact_in(d->scale, type)) && (!d->addend || is_exact_in(d->addend, type));
  return exact;
}

// Whether `type` holds every number from the offset plus `low` to the offset plus `high`.
static bool holds_offsets(const Pair *p, MlirType type, int low, int high) {
  int64_t most = exact_integers_of(type);
  Range range;
  for (const Dequantised *d = p->of; d < p->of + 2; d++)
    if (!whole_range(d->offset, &range) || range.low + low < -most || range.high + high > most)
      return false;
  return true;
}

static const Expr *offsets_plus(const Pair *p, double constant, MlirType type) {
  return both_as(p, expr_with(EXPR_ADD, p->of[0].offset, constant),
                 expr_with(EXPR_ADD, p->of[1].offset, constant), type);
}

// One instruction can mask and set bits, but LLVM makes two of it if both words are constants.
static const Expr *in_register(const Pair *p, int64_t word) {
  Lane *l = p->l;
  const Expr *constant = expr_integer(l->pool, l->pool->i32, word);
  if (l->chip->is_reassembled)
    return constant;
  const void *key = &constant->integer; // which no expression has as its address
  MlirValue held = emitted_value(&l->emitter, key);
  Scope *outermost = l->emitter.scope;
  while (outermost->outer)
    outermost = outermost->outer;
  if (!held.ptr) {
    MlirValue plain = emit(p, constant);
    held = remember_value(outermost, key,
                          BUILD(&outermost->builder, &rock_threadwise_hold_op, .groups = {VALUES(plain)},
                                .type = constant->type));
  }
  return lane_value(l, held);
}

static const Expr *mask_and_set(const Pair *p, const Expr *word, uint32_t mask, const Expr *bits) {
  MlirValue words[] = {emit(p, word), emit(p, expr_like(word, mask)), emit(p, bits)};
  return lane_value(p->l, BUILD(here(&p->l->emitter), &rock_threadwise_mask_and_set_op,
                                .groups = {VALUES(words[0]), VALUES(words[1]), VALUES(words[2])}));
}

static const Expr *integers_in_halves(const Pair *p) {
  ElementType element;
  element_type_of(p->type, &element);
  int base = (int)exact_integers_of(p->type) / 2, top = mask_of(p->of->code);
  if (!is_paired(p) || top >= base || !holds_offsets(p, p->type, 0, top) || !has_exact_factors(p, p->type))
    return nullptr;
  const Expr *exponents = in_register(p, (int64_t)element_from_double(element, base) * BOTH_HALVES);
  const Expr *x = as_halves(p, mask_and_set(p, codes_in_halves(p), masks_of(p), exponents), p->type);
  if (holds_offsets(p, p->type, -base, -base))
    return scale_and_add(p, expr_binary(EXPR_ADD, x, offsets_plus(p, -base, p->type)));
  return scale_and_add(p, expr_binary(EXPR_ADD, expr_with(EXPR_ADD, x, -base), offsets_plus(p, 0, p->type)));
}

// An exact bf16 is the high half of its f32.
static const Expr *rounded(const Pair *p, const Expr *x, bool is_exact) {
  if (!is_exact || !mlirTypeIsABF16(p->type))
    return expr_convert(x, p->type);
  ExprPool *pool = p->l->pool;
  Builder *b = here(&p->l->emitter);
  MlirValue words = build_bitcast(b, emit(p, x), vector_type(pool->i32, 2));
  const Expr *low = lane_value(p->l, build_extract(b, words, 0, 1)),
             *high = lane_value(p->l, build_extract(b, words, 1, 1));
  return as_halves(p, pick_bytes(p, low, high, (int[]){2, 3, HIGH_WORD + 2, HIGH_WORD + 3}), p->type);
}

// The byte of a code lands where it counts ones: under 128 as the third byte, or under 32768 as the second.
static const Expr *integer_in_word(const Pair *p, Field code, bool is_short) {
  ExprPool *pool = p->l->pool;
  const Expr *codes = expr_with(EXPR_AND, byte_aligned(code), (uint32_t)mask_of(code) * ALL_BYTES);
  const Expr *exponent = expr_integer(pool, pool->i32, is_short ? 0x43000000 : 0x47000000);
  int from[] = {HIGH_WORD, HIGH_WORD, HIGH_WORD, HIGH_WORD + 3}; // zeros, under the exponent
  from[is_short ? 2 : 1] = byte_of(code);
  return expr_cast(EXPR_BITCAST, pick_bytes(p, codes, exponent, from), pool->f32);
}

// With a scale of 16 bits, (128 + q) s and (128 + zero) s are exact, so one fma does it all.
static const Expr *integers_in_words(const Pair *p) {
  ExprPool *pool = p->l->pool;
  const Dequantised *d = p->of;
  bool is_short = d->code.width < MAX_FIELD_BITS;
  double base = is_short ? 128 : 32768;
  const Expr *x = both(p, integer_in_word(p, d[0].code, is_short), integer_in_word(p, d[1].code, is_short));
  if (is_short && d->scale && type_bits(p->type) == 16 && has_exact_factors(p, p->type)) {
    const Expr *addends[2];
    for (int i = 0; i < 2; i++)
      addends[i] = expr_fma(expr_with(EXPR_ADD, d[i].offset, -base), d[i].scale,
                            d[i].addend ? d[i].addend : expr_like(x, 0));
    return rounded(p, expr_fma(x, both(p, d[0].scale, d[1].scale), both(p, addends[0], addends[1])), false);
  }
  if (holds_offsets(p, pool->f32, 0, 0))
    x = expr_binary(EXPR_ADD, x, offsets_plus(p, -base, pool->f32));
  else
    x = expr_binary(EXPR_ADD, expr_with(EXPR_ADD, x, -base), offsets_plus(p, 0, pool->f32));
  return rounded(p, scale_and_add(p, x), !d->scale && holds_offsets(p, p->type, 0, mask_of(d->code)));
}

// Two small floats that are no pair of one word are first made one.
static const Expr *widened_by_chip(const Pair *p, MlirType type, const Expr *power) {
  Field first = p->of[0].code, second = p->of[1].code;
  int bits = first.width, pair = 0;
  const Expr *word = first.word;
  bool are_a_pair =
      second.word == word && first.offset % (2 * bits) == 0 && second.offset == first.offset + bits;
  if (are_a_pair && !first.flips && !second.flips) {
    pair = first.offset / (2 * bits);
  } else if (bits == 8) {
    word = pick_bytes(p, byte_aligned(first), byte_aligned(second),
                      (int[]){byte_of(first), HIGH_WORD + byte_of(second), 0, 0});
  } else {
    word = spread_codes(p);
    word = expr_binary(EXPR_OR, word, expr_with(EXPR_SHIFT_RIGHT_UNSIGNED, word, 16 - bits));
  }
  MlirValue codes = emit(p, word), scale = power ? emit(p, power) : (MlirValue){};
  Builder *b = here(&p->l->emitter);
  return lane_value(p->l, BUILD(b, &rock_threadwise_widen_op, .groups = {VALUES(codes), VALUES(scale)},
                                .type = vector_type(type, 2),
                                .attributes = {{"pair", integer_attribute(b->context, 64, pair)},
                                               {"from", mlirTypeAttrGet(p->of->format)}}));
}

// Moves each code's sign and its magnitude left. Where two copies of a code do not overlap, one
// multiplication makes both.
static const Expr *codes_in_fields(const Pair *p, int magnitude_shift, int sign_shift) {
  const Expr *codes = spread_codes(p);
  int width = p->of->code.width;
  uint32_t sign = 1U << (width - 1), signs = (sign << sign_shift) * BOTH_HALVES,
           magnitudes = ((sign - 1) << magnitude_shift) * BOTH_HALVES;
  if (magnitude_shift + width <= sign_shift)
    return expr_with(EXPR_AND, expr_with(EXPR_MULTIPLY, codes, (1 << magnitude_shift) + (1 << sign_shift)),
                     signs | magnitudes);
  return expr_binary(EXPR_OR,
                     expr_with(EXPR_AND, expr_with(EXPR_SHIFT_LEFT, codes, magnitude_shift), magnitudes),
                     expr_with(EXPR_AND, expr_with(EXPR_SHIFT_LEFT, codes, sign_shift), signs));
}

// Placed in the fields of a 16-bit float, the bits are the right number but for the bias.
static const Expr *widened_by_shifts(const Pair *p, MlirType type) {
  ElementType element;
  element_type_of(type, &element);
  const ElementInfo *from = small_float_format(p->of->format), *to = element_info(element);
  const Expr *word = codes_in_fields(p, to->fraction_bits - from->fraction_bits, to->bits - from->bits);
  return expr_with(EXPR_MULTIPLY, as_halves(p, word, type), ldexp(1, to->bias - from->bias));
}

// Null if there is no quick way to that type.
static const Expr *floats_as(const Pair *p, MlirType type) {
  const Chip *chip = p->l->chip;
  if (chip_widens(chip, name_of(p, p->of->format), name_of(p, type)))
    return widened_by_chip(p, type, nullptr);
  bool has_only_numbers = small_float_format(p->of->format)->specials == SPECIALS_NONE;
  return has_only_numbers && is_listed(chip->paired_types, name_of(p, type)) ? widened_by_shifts(p, type)
                                                                             : nullptr;
}

static const Expr *small_floats(const Pair *p) {
  const Dequantised *d = p->of;
  const Chip *chip = p->l->chip;
  ExprPool *pool = p->l->pool;
  if (!expr_is(d[0].offset, 0) || !expr_is(d[1].offset, 0))
    return nullptr;
  bool has_one_scale = d[0].scale && d[0].scale == d[1].scale && !d->addend;
  bool takes_scale =
      chip->widening.takes_scale && chip_widens(chip, name_of(p, d->format), name_of(p, p->type));
  if (takes_scale && has_one_scale && exponent_of_power(d->scale))
    return widened_by_chip(p, p->type, d->scale);
  bool stays_narrow = !d->scale || (is_paired(p) && has_exact_factors(p, p->type));
  const Expr *x = stays_narrow ? floats_as(p, p->type) : nullptr;
  if (x)
    return scale_and_add(p, x);
  x = floats_as(p, pool->f32);
  if (!x)
    x = floats_as(p, mlirF16TypeGet(pool->context));
  return x ? rounded(p, scale_and_add(p, expr_convert(x, pool->f32)), !d->scale) : nullptr;
}

// What is left of x without its last rounding, and without the conditions under which it is not just zero.
static const Expr *peeled(const Expr *x, MlirType type, const Expr **condition) {
  if (x->opcode == EXPR_SELECT && expr_is(x->operands[2], 0)) {
    *condition = expr_and(*condition, x->operands[0]);
    return peeled(x->operands[1], type, condition);
  }
  bool rounds = x->opcode == EXPR_CONVERT || (x->opcode == EXPR_NARROW && same_type(x->type, type));
  if (!rounds)
    return x;
  const Expr *source = x->operands[0];
  if (!type_is_float(source->type))
    return expr_cast(x->opcode, source, x->pool->f32);
  return peeled(source, type, condition);
}

static bool are_alike(const Dequantised *a, const Dequantised *b) {
  return same_type(a->format, b->format) && a->code.width == b->code.width && !a->scale == !b->scale &&
         !a->addend == !b->addend;
}

// What a table gives, times a scale. The product of two such numbers is rounded once either way.
static const Expr *scaled_entries(const Pair *p, const Expr *const products[2]) {
  if (!is_paired(p) || products[0]->opcode != EXPR_MULTIPLY || products[1]->opcode != EXPR_MULTIPLY)
    return nullptr;
  for (int side = 0; side < 2; side++)
    if (!is_exact_in(products[0]->operands[side], p->type) ||
        !is_exact_in(products[1]->operands[side], p->type))
      return nullptr;
  const Expr *left = both_as(p, products[0]->operands[0], products[1]->operands[0], p->type);
  return expr_binary(EXPR_MULTIPLY, left,
                     both_as(p, products[0]->operands[1], products[1]->operands[1], p->type));
}

static const Expr *dequantised(Pair *p, const Expr *const weights[2]) {
  bool has_codes = find_dequantised(weights[0], &p->of[0]) && find_dequantised(weights[1], &p->of[1]);
  if (!has_codes || !are_alike(&p->of[0], &p->of[1]))
    return scaled_entries(p, weights);
  if (p->of->format.ptr)
    return small_floats(p);
  const Expr *x = integers_in_halves(p);
  return x ? x : integers_in_words(p);
}

static const Expr *widened_quickly(Pair *p, const Expr *const elements[2]) {
  const Expr *conditions[2], *weights[2];
  for (int i = 0; i < 2; i++) {
    conditions[i] = expr_bool(p->l->pool, true);
    weights[i] = peeled(elements[i], p->type, &conditions[i]);
  }
  const Expr *x = type_bits(p->type) <= 32 ? dequantised(p, weights) : nullptr;
  return x ? expr_select(both(p, conditions[0], conditions[1]), x, expr_like(x, 0)) : nullptr;
}

MlirValue emit_pair(Lane *l, Rewrite *spelling, const Expr *const elements[2]) {
  Pair p = {.l = l, .spelling = spelling, .type = elements[0]->type};
  const Expr *x = widened_quickly(&p, elements);
  MlirValue pair = emit(&p, x ? x : both(&p, elements[0], elements[1]));
  return element_count(type_of(pair)) == 2 ? pair : build_splat(here(&l->emitter), pair, 2);
}

// One shift and one mask turn four nibbles of a word into the offsets of their entries, each in a byte. An
// address is then that byte, and the back end drops the halving and doubling on the way to it.
const Index *place_in_table(Lane *l, Rewrite *spelling, const Expr *read) {
  const Index *place = read->index;
  const Term *term = place->count == 1 ? place->summands[0].term : nullptr;
  Field code;
  if (!l->chip->extracts_only_bytes || !term || !term->symbol || !find_field(term->symbol, false, &code))
    return place;
  if (is_lone_byte(code.word) || code.width != NIBBLE_BITS || code.offset % NIBBLE_BITS)
    return place;
  int shift = __builtin_ctz((unsigned)type_bytes(read->type));
  const Expr *offsets = expr_with(EXPR_AND, expr_with(EXPR_SHIFT_LEFT, byte_aligned(code), shift),
                                  ((uint32_t)mask_of(code) << shift) * ALL_BYTES);
  const Expr *offset = pick_bytes(&(Pair){.l = l, .spelling = spelling}, offsets, expr_like(offsets, 0),
                                  (int[]){byte_of(code), HIGH_WORD, HIGH_WORD, HIGH_WORD});
  const Index *entry = index_of_expr(expr_with(EXPR_SHIFT_RIGHT_UNSIGNED, offset, shift), term->range);
  return index_plus(index_scale(entry, place->summands[0].stride), place->constant);
}
