#include "runtime/formula.h"

#include "support/numbers.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NODES = 2048 }; // which bounds the depth of each walk

static size_t name_length(const char *text) {
  size_t length = 0;
  while (isalpha((unsigned char)text[length]) || text[length] == '_' ||
         (length && isdigit((unsigned char)text[length])))
    length++;
  return length;
}

static bool take_number(const char **text, int64_t *out_number) {
  if (!isdigit((unsigned char)**text))
    return false;
  errno = 0;
  *out_number = strtoll(*text, (char **)text, 10);
  return errno == 0;
}

static bool take(const char **text, const char *word) {
  bool found = strncmp(*text, word, strlen(word)) == 0;
  *text += found ? strlen(word) : 0;
  return found;
}

bool size_is_valid(const Size *size, Error *error) {
  if (!*size->name || size->name[name_length(size->name)])
    return fail(error, "'%s' cannot name a size", size->name);
  if (strchr(size->name, 'x'))
    return fail(error, "'%s' cannot name a size, since an x parts the extents of a shape", size->name);
  if (size->least < 1 || size->least > size->most || size->most > INT32_MAX || size->multiple < 1)
    return fail(error, "the size %s must have a range that rises, from 1 at least to %d at most", size->name,
                INT32_MAX);
  return round_up(size->least, smaller(size->multiple, size->most + 1)) <= size->most ||
         fail(error, "the size %s has no multiple of %" PRId64 " from %" PRId64 " to %" PRId64, size->name,
              size->multiple, size->least, size->most);
}

bool size_parse(Arena *arena, const char *text, Size *out_size, Error *error) {
  const char *rest = text + name_length(text);
  *out_size = (Size){.name = arena_printf(arena, "%.*s", (int)(rest - text), text), .multiple = 1};
  bool is_read = take(&rest, "=") && take_number(&rest, &out_size->least);
  out_size->most = out_size->least;
  is_read = is_read && (!take(&rest, "..") || take_number(&rest, &out_size->most));
  is_read = is_read && (!take(&rest, "/") || take_number(&rest, &out_size->multiple));
  if (!is_read || *rest)
    return fail(error, "'%s' is no size, such as B=1..64 or S=16..4096/16", text);
  return size_is_valid(out_size, error);
}

bool size_values_parse(Arena *arena, const char *text, SizeValues *out_values, Error *error) {
  const char *rest = text + name_length(text);
  *out_values = (SizeValues){.name = arena_printf(arena, "%.*s", (int)(rest - text), text)};
  bool is_read = *out_values->name && take(&rest, "=");
  for (bool goes_on = is_read; goes_on; goes_on = is_read && take(&rest, ",")) {
    int64_t value = 0;
    is_read = take_number(&rest, &value) && value > 0;
    PUSH(arena, out_values->values, value);
  }
  return (is_read && !*rest) || fail(error, "'%s' gives no size a positive number, as B=7 does", text);
}

int size_number(Sizes sizes, const char *name, size_t length) {
  for (int i = 0; i < sizes.count; i++)
    if (strlen(sizes.at[i].name) == length && strncmp(sizes.at[i].name, name, length) == 0)
      return i;
  return -1;
}

typedef struct {
  Arena *arena;
  Sizes sizes;
  const char *rest;
  int nodes;
  const char *unknown; // a name
} Parser;

static bool take_word(Parser *p, const char *word) {
  p->rest += strspn(p->rest, " ");
  return take(&p->rest, word);
}

static Formula *node(Parser *p, Formula formula) {
  bool has_operands = formula.kind <= FORMULA_SIZE || (formula.left && formula.right);
  return has_operands && ++p->nodes <= MAX_NODES ? arena_copy(p->arena, &formula, sizeof formula) : nullptr;
}

static Formula *parse_sum(Parser *p);

static Formula *parse_call(Parser *p, FormulaKind kind) {
  const Formula *left = parse_sum(p), *right = left;
  if (left && kind <= FORMULA_MAXIMUM)
    right = take_word(p, ",") ? parse_sum(p) : nullptr;
  return take_word(p, ")") ? node(p, (Formula){.kind = kind, .left = left, .right = right}) : nullptr;
}

static Formula *parse_factor(Parser *p) {
  static const char *const calls[] = {[FORMULA_MINIMUM] = "min(",
                                      [FORMULA_MAXIMUM] = "max(",
                                      [FORMULA_LOG2] = "log2(",
                                      [FORMULA_EXP2] = "exp2("};
  if (++p->nodes > MAX_NODES)
    return nullptr;
  for (FormulaKind kind = FORMULA_MINIMUM; kind <= FORMULA_EXP2; kind++)
    if (take_word(p, calls[kind]))
      return parse_call(p, kind);
  if (take_word(p, "(")) {
    Formula *inner = parse_sum(p);
    return take_word(p, ")") ? inner : nullptr;
  }
  Formula leaf = {.kind = FORMULA_NUMBER};
  size_t length = name_length(p->rest);
  if (!length)
    return take_number(&p->rest, &leaf.number) ? node(p, leaf) : nullptr;
  leaf = (Formula){.kind = FORMULA_SIZE, .number = size_number(p->sizes, p->rest, length)};
  p->unknown = leaf.number < 0 ? p->rest : nullptr;
  p->rest += length;
  return leaf.number < 0 ? nullptr : node(p, leaf);
}

// FORMULA_NUMBER if none of the operators from `first` to `last` comes next.
static FormulaKind take_operator(Parser *p, FormulaKind first, FormulaKind last) {
  static const char *const signs[] = {[FORMULA_ADD] = "+",
                                      [FORMULA_SUBTRACT] = "-",
                                      [FORMULA_MULTIPLY] = "*",
                                      [FORMULA_DIVIDE] = "/",
                                      [FORMULA_REMAINDER] = "%"};
  for (FormulaKind kind = first; kind <= last; kind++)
    if (take_word(p, signs[kind]))
      return kind;
  return FORMULA_NUMBER;
}

static Formula *parse_product(Parser *p) {
  Formula *product = parse_factor(p);
  for (FormulaKind kind; product && (kind = take_operator(p, FORMULA_MULTIPLY, FORMULA_REMAINDER));)
    product = node(p, (Formula){.kind = kind, .left = product, .right = parse_factor(p)});
  return product;
}

static Formula *parse_sum(Parser *p) {
  p->rest += strspn(p->rest, " ");
  Formula *sum = *p->rest == '-' ? node(p, (Formula){}) : parse_product(p);
  for (FormulaKind kind; sum && (kind = take_operator(p, FORMULA_ADD, FORMULA_SUBTRACT));)
    sum = node(p, (Formula){.kind = kind, .left = sum, .right = parse_product(p)});
  return sum;
}

const Formula *formula_parse(Arena *arena, Sizes sizes, const char *text, Error *error) {
  Parser p = {.arena = arena, .sizes = sizes, .rest = text};
  Formula *formula = parse_sum(&p);
  if (formula && !*p.rest) {
    formula->text = arena_printf(arena, "%s", text);
    return formula;
  }
  if (p.unknown)
    fail(error, "the size %.*s has no range", (int)name_length(p.unknown), p.unknown);
  else
    fail(error, "'%.200s' is no formula, or is too long", text);
  return nullptr;
}

bool shape_parse(Arena *arena, Sizes sizes, const char *text, Formulas *out_extents, Error *error) {
  *out_extents = (Formulas){};
  int depth = 0;
  for (const char *start = text, *end = text; *text; end++) {
    depth += (*end == '(') - (*end == ')');
    if (*end && (*end != 'x' || depth))
      continue;
    const Formula *extent =
        formula_parse(arena, sizes, arena_printf(arena, "%.*s", (int)(end - start), start), error);
    if (!extent)
      return false;
    PUSH(arena, *out_extents, extent);
    if (!*end)
      break;
    start = end + 1;
  }
  return true;
}

int64_t formula_value(const Formula *formula, const int64_t *sizes) {
  if (formula->kind <= FORMULA_SIZE)
    return formula->kind == FORMULA_SIZE ? sizes[formula->number] : formula->number;
  int64_t left = formula_value(formula->left, sizes), result;
  int64_t right = formula->right == formula->left ? left : formula_value(formula->right, sizes);
  if (left == FORMULA_UNDEFINED || right == FORMULA_UNDEFINED)
    return FORMULA_UNDEFINED;
  switch (formula->kind) {
  case FORMULA_ADD: return ckd_add(&result, left, right) ? FORMULA_UNDEFINED : result;
  case FORMULA_SUBTRACT: return ckd_sub(&result, left, right) ? FORMULA_UNDEFINED : result;
  case FORMULA_MULTIPLY: return ckd_mul(&result, left, right) ? FORMULA_UNDEFINED : result;
  case FORMULA_DIVIDE: return right > 0 ? floor_div(left, right) : FORMULA_UNDEFINED;
  case FORMULA_REMAINDER: return right > 0 ? floor_mod(left, right) : FORMULA_UNDEFINED;
  case FORMULA_MINIMUM: return smaller(left, right);
  case FORMULA_MAXIMUM: return larger(left, right);
  case FORMULA_LOG2: return left > 1 ? 64 - __builtin_clzll((uint64_t)left - 1) : 0;
  default: return left >= 0 && left < 63 ? (int64_t)1 << left : FORMULA_UNDEFINED;
  }
}
