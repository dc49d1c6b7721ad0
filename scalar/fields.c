#include "scalar/fields.h"

#include "scalar/rewrite.h"

enum { WORD_BITS = 32, MAX_DEPTH = 16 };

// Bit `place` of `source`, or 0 if that is null; and then perhaps inverted.
typedef struct {
  const Expr *source;
  int place;
  bool is_inverted;
} Bit;

static Bit untraced(const Expr *x, int place) { return (Bit){.source = x, .place = place}; }

static bool is_zero(Bit bit) { return !bit.source && !bit.is_inverted; }

static bool bits_equal(Bit a, Bit b) {
  return a.source == b.source && a.place == b.place && a.is_inverted == b.is_inverted;
}

static Bit trace(const Expr *x, int place, int depth);

// Beyond its width, as a conversion or a shift extends it.
static Bit trace_extended(const Expr *x, int place, bool is_signed, int depth) {
  int bits = type_bits(x->type);
  if (place < 0 || (place >= bits && !is_signed))
    return (Bit){};
  return trace(x, place < bits ? place : bits - 1, depth);
}

// What differs from lane to lane of an amount is shifted out first, once for all the fields of a word.
static Bit trace_shift(const Expr *x, int place, int depth) {
  const Expr *shifted = x->operands[0], *amount = x->operands[1];
  int64_t constant = amount->integer;
  if (amount->opcode == EXPR_INDEX) {
    constant = amount->index->constant;
    const Index *varying = index_plus(amount->index, -constant);
    if (constant <= 0 || varying->range.low < 0 || amount->index->range.high >= type_bits(x->type))
      return untraced(x, place);
    shifted = expr_binary(x->opcode, shifted, expr_index(varying, x->type));
  } else if (amount->opcode != EXPR_CONSTANT || constant < 0 || constant >= type_bits(x->type)) {
    return untraced(x, place);
  }
  int from = place + (int)(x->opcode == EXPR_SHIFT_LEFT ? -constant : constant);
  return trace_extended(shifted, from, x->opcode == EXPR_SHIFT_RIGHT, depth);
}

static Bit trace_logic(const Expr *x, int place, int depth) {
  Bit other = trace(x->operands[1], place, depth);
  if (x->opcode == EXPR_AND && is_zero(other))
    return other;
  Bit own = trace(x->operands[0], place, depth);
  if (own.source && other.source)
    return untraced(x, place);
  // So one of them is a constant.
  bool is_set = own.source ? other.is_inverted : own.is_inverted;
  Bit rest = own.source ? own : other;
  switch (x->opcode) {
  case EXPR_AND: return is_set ? rest : (Bit){};
  case EXPR_OR: return is_set ? (Bit){.is_inverted = true} : rest;
  default: rest.is_inverted ^= is_set; return rest;
  }
}

// Only by a power of two, and of a number that is not negative.
static Bit trace_quotient(const Expr *x, int place, int depth) {
  const Expr *dividend = x->operands[0], *divisor = x->operands[1];
  bool is_shift = divisor->opcode == EXPR_CONSTANT && divisor->integer > 0 &&
                  __builtin_popcountll((uint64_t)divisor->integer) == 1 && expr_range(dividend).low >= 0;
  if (!is_shift)
    return untraced(x, place);
  return trace_extended(dividend, place + __builtin_ctzll((uint64_t)divisor->integer), false, depth);
}

// A choice between a field and zero is a field of the same choice between words.
static Bit trace_choice(const Expr *x, int place, int depth) {
  Bit chosen = expr_is(x->operands[2], 0) ? trace(x->operands[1], place, depth) : (Bit){.is_inverted = true};
  if (chosen.is_inverted)
    return untraced(x, place);
  if (chosen.source)
    chosen.source = expr_select(x->operands[0], chosen.source, expr_like(chosen.source, 0));
  return chosen;
}

static Bit trace(const Expr *x, int place, int depth) {
  Bit itself = untraced(x, place);
  bool is_integer = !type_is_float(x->type);
  if (x->opcode == EXPR_CONSTANT && (is_integer || expr_is(x, 0)))
    return (Bit){.is_inverted = (x->integer >> place) & 1};
  if (depth-- == 0)
    return itself;
  switch (x->opcode) {
  case EXPR_BITCAST: return trace(x->operands[0], place, depth);
  case EXPR_CONVERT:
  case EXPR_CONVERT_UNSIGNED:
    if (!is_integer || type_is_float(x->operands[0]->type))
      return itself;
    return trace_extended(x->operands[0], place, x->opcode == EXPR_CONVERT, depth);
  case EXPR_SHIFT_LEFT:
  case EXPR_SHIFT_RIGHT:
  case EXPR_SHIFT_RIGHT_UNSIGNED: return trace_shift(x, place, depth);
  case EXPR_AND:
  case EXPR_OR:
  case EXPR_XOR: return trace_logic(x, place, depth);
  case EXPR_DIVIDE: return is_integer ? trace_quotient(x, place, depth) : itself;
  case EXPR_SELECT: return trace_choice(x, place, depth);
  default: return itself;
  }
}

// The same bit, as one of an i32.
static Bit bit_of(const Expr *x, int place) {
  Bit bit = trace(x, place, MAX_DEPTH);
  if (!bit.source)
    return bit;
  ExprPool *pool = x->pool;
  int bits = type_bits(bit.source->type);
  const Expr *source = expr_cast(EXPR_BITCAST, bit.source, mlirIntegerTypeGet(pool->context, bits));
  source = expr_with(EXPR_SHIFT_RIGHT_UNSIGNED, source, bit.place - (bit.place % WORD_BITS));
  bit.source = expr_cast(bits < WORD_BITS ? EXPR_CONVERT_UNSIGNED : EXPR_CONVERT, source, pool->i32);
  bit.place %= WORD_BITS;
  return bit;
}

bool find_field(const Expr *x, bool is_signed, Field *out) {
  int bits = type_bits(x->type), place = 0;
  Bit first = bit_of(x, 0), last = {};
  *out = (Field){.word = first.source, .offset = first.place};
  for (; first.source && place < bits && place <= MAX_FIELD_BITS; place++) {
    Bit bit = bit_of(x, place);
    if (bit.source != first.source || bit.place != first.place + place)
      break;
    out->flips |= bit.is_inverted << place;
    last = bit;
  }
  out->width = place;
  if (!place || place > MAX_FIELD_BITS)
    return false;
  bool has_sign = is_signed && (place == bits || !is_zero(bit_of(x, place)));
  for (; place < bits; place++)
    if (!bits_equal(bit_of(x, place), has_sign ? last : (Bit){}))
      return false;
  if (has_sign) {
    out->bias = -(1 << (out->width - 1));
    out->flips ^= -out->bias;
  }
  return true;
}

const Expr *byte_of_nibbles(const Expr *x, Axis axis, const Index *even) {
  const Expr *byte = nullptr;
  for (int place = 0; place < 8 && type_bits(x->type) == 4; place++) {
    Bit bit = trace(expr_substitute(x, axis, index_plus(even, place / 4)), place % 4, MAX_DEPTH);
    byte = place ? byte : bit.source;
    if (!bits_equal(bit, untraced(byte, place)))
      return nullptr;
  }
  return byte && byte->opcode == EXPR_READ && type_bits(byte->type) == 8 ? byte : nullptr;
}

// Bits that come from one word, by one distance, move together.
typedef struct {
  const Expr *source;
  int distance; // to the left
  uint32_t mask;
} Move;

const Expr *word_of_elements(Exprs elements, int first) {
  ExprPool *pool = elements.at[0]->pool;
  int bits = type_bits(elements.at[0]->type), count = 0;
  Move moves[WORD_BITS];
  uint32_t inverted = 0;
  for (int place = 0; place < WORD_BITS; place++) {
    Bit bit = bit_of(elements.at[(first + place) / bits], (first + place) % bits);
    inverted |= (uint32_t)bit.is_inverted << place;
    int own = 0;
    while (own < count && (moves[own].source != bit.source || moves[own].distance != place - bit.place))
      own++;
    if (bit.source && own == count)
      moves[count++] = (Move){.source = bit.source, .distance = place - bit.place};
    if (bit.source)
      moves[own].mask |= 1U << place;
  }
  const Expr *word = expr_integer(pool, pool->i32, 0);
  for (const Move *move = moves; move < moves + count; move++) {
    const Expr *moved = move->distance < 0
                            ? expr_with(EXPR_SHIFT_RIGHT_UNSIGNED, move->source, -move->distance)
                            : expr_with(EXPR_SHIFT_LEFT, move->source, move->distance);
    word = expr_binary(EXPR_OR, word, expr_with(EXPR_AND, moved, move->mask));
  }
  return expr_with(EXPR_XOR, word, inverted);
}
