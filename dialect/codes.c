#include "dialect/codes.h"

#include "scalar/packed.h"
#include "scalar/runs.h"
#include "support/numbers.h"

enum { MAX_CODE_BITS = 8, MAX_GROUP_ELEMENTS = 16, MIN_SHARING = 8 };

OperandAxes operand_axes(const Kernel *kernel, RegionName region) {
  if (region == REGION_V)
    return (OperandAxes){.side = AXIS_N, .depth = AXIS_J};
  return (OperandAxes){.side = region == REGION_B && is_chain(kernel) ? AXIS_J : side_of(region),
                       .depth = AXIS_K};
}

int code_bits(const Codes *codes) {
  return (int)ceil_div((int64_t)type_bits(codes->words[0]->type) * codes->word_count, codes->elements);
}

int table_entries(const Codes *codes) {
  return (int)round_up_to_power_of_two(larger(codes->table->index->range.high + 1, GRANULE_BYTES));
}

static int table_bytes(const Codes *codes) {
  return codes->table ? table_entries(codes) * type_bytes(codes->table->type) : 0;
}

bool codes_are_alike(const Codes *a, const Codes *b) {
  if (!a->word_count || !b->word_count)
    return a->word_count == b->word_count;
  return a->word_count == b->word_count && a->elements == b->elements && a->along == b->along &&
         same_type(a->words[0]->type, b->words[0]->type) && table_bytes(a) == table_bytes(b);
}

// Whether its index has one of the axes itself. That of a table's entry has them only within a loaded value.
static bool walks_along(const Expr *read, Uses axes) {
  for (int i = 0; i < read->index->count; i++) {
    const Term *term = read->index->summands[i].term;
    if (!term->symbol && term->uses & axes)
      return true;
  }
  return false;
}

static double bits_spanned(const Expr *read) {
  return ((double)read->index->range.high - (double)read->index->range.low + 1) * type_bits(read->type);
}

// The read that spans the most bits. Of several, the first in memory.
static const Expr *heaviest(Exprs reads, OperandAxes axes) {
  const Expr *best = nullptr;
  for (const Expr *const *read = reads.at; read < reads.at + reads.count; read++) {
    if (!walks_along(*read, USES(axes.side) | USES(axes.depth)))
      continue;
    double lead = best ? bits_spanned(*read) - bits_spanned(best) : 1;
    if (lead > 0 || (lead == 0 && (*read)->index->constant < best->index->constant))
      best = *read;
  }
  return best;
}

// Guards do not count, since those on sizes may be assumed away while a tiling is chosen.
static int sharing_along(const Expr *read, Axis axis, int limit) {
  const Expr *place = expr_index(read->index, read->pool->i64);
  return longest_repeat(place, axis, limit);
}

static bool is_next_word(const Codes *codes, const Expr *read) {
  const Expr *first = codes->words[0];
  return codes->word_count < MAX_GROUP_WORDS && mlirValueEqual(read->value, first->value) &&
         read->index == index_plus(first->index, codes->word_count) &&
         read->operands[0] == first->operands[0];
}

static bool is_table(const Expr *read, OperandAxes axes) {
  return index_fits(read->index, 0, MAX_TABLE_ENTRIES - 1) && !is_sized_memref(type_of(read->value)) &&
         !walks_along(read, USES(axes.side) | USES(axes.depth));
}

// A lane needs few of these in a trip, such as a scale for each group, or one for each key.
static bool is_shared(const Expr *read, OperandAxes axes) {
  return !(read->index->uses & USES(axes.side)) ||
         sharing_along(read, axes.depth, MIN_SHARING) == MIN_SHARING;
}

static bool uses_words(const Expr *read, const Codes *codes) {
  Nodes within = {};
  nodes_add(&within, read);
  return table_get(&within.seen, codes->words[0]);
}

static bool sort_reads(Codes *codes, Exprs reads, OperandAxes axes) {
  for (const Expr *const *read = reads.at; read < reads.at + reads.count; read++) {
    if (*read == codes->words[0])
      continue;
    if (is_next_word(codes, *read)) {
      codes->words[codes->word_count++] = *read;
    } else if (uses_words(*read, codes)) {
      if (!is_table(*read, axes) || (codes->table && !mlirValueEqual(codes->table->value, (*read)->value)))
        return false;
      if (!codes->table || (*read)->index->range.high > codes->table->index->range.high)
        codes->table = *read;
    } else if (!is_shared(*read, axes)) {
      return false;
    }
  }
  return true;
}

Codes codes_in(const Expr *operand, OperandAxes axes) {
  Exprs reads = operand->opcode == EXPR_READ ? (Exprs){} : expr_find_all(operand, EXPR_READ);
  const Expr *word = heaviest(reads, axes);
  if (!word || (type_is_float(word->type) && type_bits(word->type) > MAX_CODE_BITS) ||
      expr_find_all(operand, EXPR_REDUCTION).count || expr_find_all(operand, EXPR_SERIAL).count)
    return (Codes){};
  Codes codes = {.words = {word}, .word_count = 1, .elements = 1, .along = axes.depth};
  const Axis candidates[] = {axes.depth, axes.side};
  for (int i = 0; i < COUNT(candidates) && codes.elements == 1; i++)
    if (word->index->uses & USES(candidates[i])) {
      codes.along = candidates[i];
      codes.elements = sharing_along(word, codes.along, MAX_GROUP_ELEMENTS);
    }
  if (!sort_reads(&codes, reads, axes))
    return (Codes){};
  int bits = code_bits(&codes);
  bool is_narrower = bits < type_bits(operand->type) || is_packed(operand->type);
  return bits <= MAX_CODE_BITS && is_narrower ? codes : (Codes){};
}

static Codes codes_of_siblings(const Kernel *kernel, RegionName region) {
  OperandAxes axes = operand_axes(kernel, region);
  if (region != REGION_B)
    return codes_in(kernel->regions[region], axes);
  Codes first = codes_in(sibling_operand(kernel, 0), axes);
  for (int i = 1; first.word_count && i < kernel->extents.of[AXIS_S]; i++) {
    Codes other = codes_in(sibling_operand(kernel, i), axes);
    bool shares_table =
        !first.table || (other.table && mlirValueEqual(first.table->value, other.table->value) &&
                         first.table->index->range.high == other.table->index->range.high);
    if (!codes_are_alike(&first, &other) || !shares_table)
      return (Codes){};
  }
  return first;
}

// The choice of a tiling asks thousands of times.
const Codes *codes_of(const Kernel *kernel, RegionName region) {
  ExprPool *pool = kernel->pool;
  const Expr *operand = kernel->regions[region];
  Codes *known = table_get(&pool->codes, operand);
  if (!known) {
    known = NEW(pool->arena, Codes, REGION_V + 1);
    table_put(&pool->codes, operand, known);
  }
  if (!known[region].elements) {
    known[region] = codes_of_siblings(kernel, region);
    known[region].elements = (int)larger(known[region].elements, 1);
  }
  return &known[region];
}

// A word is needed if any of its elements is.
const Expr *word_at(const Codes *codes, const Expr *first_word, const Index *place) {
  if (first_word->opcode != EXPR_READ)
    return first_word;
  const Index *start = index_scale(index_div(place, codes->word_count), codes->elements);
  const Expr *guard = expr_bool(first_word->pool, false), *last = nullptr;
  for (int i = 0; i < codes->elements; i++) {
    const Expr *own = expr_substitute(first_word->operands[0], codes->along, index_plus(start, i));
    guard = own == last ? guard : expr_binary(EXPR_OR, guard, own);
    last = own;
  }
  const Index *index = index_with(first_word->index, codes->along, start);
  return expr_read(first_word->value, index_add(index, index_mod(place, codes->word_count)), guard);
}

// The bits of a zero are zeros.
static const Expr *fold_zero_bits(Rewrite *, const Expr *x) {
  return x->opcode == EXPR_BITCAST && expr_is(x->operands[0], 0) ? expr_like(x, 0) : x;
}

bool is_zero_with_words(const Expr *operand, const Codes *codes) {
  Rewrite zeroed = {.visit = fold_zero_bits, .done = {.arena = operand->pool->arena}};
  for (int i = 0; i < codes->word_count; i++)
    table_put(&zeroed.done, codes->words[i], expr_like(codes->words[i], 0));
  return expr_is(rewrite_expr(&zeroed, operand), 0);
}

int64_t scales_per_row(const Kernel *gemm, RegionName region, const Expr *read) {
  const Index *along = index_part(read->index, USES(AXIS_K));
  bool runs_along_depth = along->count == 1 && along->summands[0].stride == 1 && along->uses == USES(AXIS_K);
  if (!runs_along_depth || gemm->extents.of[side_of(region)] == 1 ||
      sharing_along(read, AXIS_K, 2 * MAX_GROUP_ELEMENTS) <= MAX_GROUP_ELEMENTS)
    return 0;
  return first_step(read->index, side_of(region));
}
