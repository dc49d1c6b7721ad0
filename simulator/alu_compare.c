// Comparisons. There are hundreds, but each mnemonic is just a family, a condition and a type.
#include "simulator/alu.h"

#include "simulator/narrow_floats.h"

#include <string.h>

// A condition is the set of outcomes for which it holds.
enum { LESS = 1, EQUAL = 2, GREATER = 4, UNORDERED = 8 };

static const struct {
  const char *names;
  unsigned outcomes;
} conditions[] = {
    {"f", 0},
    {"lt", LESS},
    {"eq", EQUAL},
    {"le", LESS | EQUAL},
    {"gt", GREATER},
    {"lg ne", LESS | GREATER},
    {"ge", GREATER | EQUAL},
    {"o", LESS | EQUAL | GREATER},
    {"u", UNORDERED},
    {"nge", UNORDERED | LESS},
    {"nlg", UNORDERED | EQUAL},
    {"ngt", UNORDERED | LESS | EQUAL},
    {"nle", UNORDERED | GREATER},
    {"neq", UNORDERED | LESS | GREATER},
    {"nlt", UNORDERED | GREATER | EQUAL},
    {"t tru", UNORDERED | LESS | EQUAL | GREATER},
};

static const struct {
  const char *prefix, *result_type;
  unsigned shape;
} families[] = {
    {"v_cmp_", "mask", 0},
    {"v_cmpx_", "mask", ALU_SETS_EXEC},
    {"s_cmp_", "u32", ALU_TO_SCC},
    {"s_cmpk_", "u32", ALU_TO_SCC | ALU_SHORT_CONSTANT},
};

// The bit of v_cmp_class's mask: signalling NaN, quiet NaN, then eight classes from -infinity to +infinity.
INLINED int float_class(uint64_t value, unsigned bits) {
  int fraction_bits = fraction_bits_of(bits);
  uint64_t sign = 1ULL << (bits - 1), size = value & (sign - 1), least_normal = 1ULL << fraction_bits;
  uint64_t infinity = sign - least_normal;
  if (size > infinity)
    return size >= infinity + least_normal / 2;
  int steps_from_zero = (size > 0) + (size >= least_normal) + (size == infinity);
  return value & sign ? 5 - steps_from_zero : 6 + steps_from_zero;
}

INLINED int outcome(bool is_less, bool is_equal, bool is_greater) {
  if (is_less)
    return LESS;
  if (is_equal)
    return EQUAL;
  return is_greater ? GREATER : UNORDERED;
}

#define OUTCOME(p, q) outcome((p) < (q), (p) == (q), (p) > (q))
GIVES_INTEGER(compare_unsigned, (parameter & OUTCOME(a, b)) != 0)
GIVES_INTEGER(compare_signed, (parameter & OUTCOME(sa, sb)) != 0)
GIVES_INTEGER(compare_float, (parameter & OUTCOME(x, y)) != 0)
GIVES_INTEGER(test_class, b >> float_class(a, bits) & 1)

static bool fill_row(const char *condition, const char *type, const char *result_type, Arena *arena,
                     AluRow *row) {
  if (strcmp(condition, "class") == 0) {
    row->operation = test_class;
    row->types = arena_printf(arena, "%s %s_bits u32", result_type, type);
    return true;
  }
  switch (*type) {
  case 'f': row->operation = compare_float; break;
  case 'i': row->operation = compare_signed; break;
  default: row->operation = compare_unsigned;
  }
  row->types = arena_printf(arena, "%s %s", result_type, type);
  for (int i = 0; i < COUNT(conditions); i++)
    if (name_listed(conditions[i].names, condition)) {
      row->parameter = conditions[i].outcomes;
      return true;
    }
  return false;
}

bool find_comparison(const Syntax *syntax, AluRow *out_row) {
  Arena *arena = syntax->arena;
  for (int i = 0; i < COUNT(families); i++) {
    const char *rest = after_prefix(syntax->mnemonic, families[i].prefix),
               *type = rest ? strchr(rest, '_') : nullptr;
    if (!type)
      continue;
    *out_row = (AluRow){.shape = families[i].shape};
    if (out_row->shape & ALU_SETS_EXEC && syntax->processor->family->cmpx_writes_only_exec)
      out_row->shape = ALU_TO_EXEC;
    return fill_row(arena_printf(arena, "%.*s", (int)(type - rest), rest), type + 1, families[i].result_type,
                    arena, out_row);
  }
  return false;
}
