// A mask that keeps one run of keys for each query is a band. Tiles outside it are never loaded. For a causal
// window of 128 keys, the scores are
//
//   select(m - j >= 0 and j - m + 127 >= 0, s, -inf)
//
// Each condition is solved for j. The first lowers the last key to m, and the second raises the first key to
// m - 127. Nothing is left of the select, so the scores become s. A condition that cannot be solved stays.
#include "transforms/attention/attention.h"

#include "scalar/linear.h"
#include "transforms/attention/dense_mask.h"

#include <math.h>

typedef struct {
  const Graph *graph;
  const Kernel *attention;
  double masking; // a score at or below this counts as masked
  const Expr *first, *last;
  int unions;     // that this band is a choice of
  Table unmasked; // by part of the scores, what take_masks left of it
} Band;

static void narrow_band(Band *band, Opcode side, const Expr *bound) {
  const Expr **end = side == EXPR_MAXIMUM ? &band->first : &band->last;
  *end = expr_binary(side, *end, bound);
}

// Solves kept >= 0 for the key, if it holds the key once: by itself, or as the number of its block.
static bool solve_for_key(Band *band, const Index *kept) {
  const Index *keyed = index_part(kept, USES(AXIS_J)), *key = kernel_axis(band->attention, AXIS_J);
  if (keyed->count != 1)
    return false;
  const Term *term = keyed->summands[0].term;
  int64_t stride = keyed->summands[0].stride, block = term->kind == TERM_QUOTIENT ? term->number : 1;
  const Index *shift = index_subtract(block > 1 ? term->operand : index_of_term(key->pool, term), key);
  const Index *steps = index_div(index_subtract(kept, keyed), stride > 0 ? stride : -stride);
  const Index *bound = index_subtract(
      stride > 0 ? index_scale(steps, -block) : index_plus(index_scale(steps, block), block - 1), shift);
  if (shift->uses & USES(AXIS_J) || !index_fits(bound, INT32_MIN / 2, INT32_MAX / 2))
    return false;
  narrow_band(band, stride > 0 ? EXPR_MAXIMUM : EXPR_MINIMUM, expr_index(bound, band->last->type));
  return true;
}

static bool take_dense(Band *band, const Expr *mask) {
  const Expr *first, *last;
  if (!dense_mask_band(band->graph, band->attention, mask, band->masking, &first, &last))
    return false;
  narrow_band(band, EXPR_MAXIMUM, first);
  narrow_band(band, EXPR_MINIMUM, last);
  return true;
}

static bool take_union(Band *band, const Expr *kept);

static bool take_term(Band *band, const Expr *kept) {
  if (kept->uses & USES(VARIABLE_LOCAL)) // it looks at the scores
    return false;
  if (!(kept->uses & USES(AXIS_J))) {
    band->last = expr_select(kept, band->last, expr_like(band->last, -1));
    return true;
  }
  const Index *holds = condition_as_index(kept);
  const Expr *zero = expr_real(kept->pool, kept->pool->f32, 0);
  return (holds && solve_for_key(band, holds)) || take_union(band, kept) ||
         take_dense(band, expr_select(kept, zero, expr_like(zero, -INFINITY)));
}

// Takes what it can of the condition under which a key is kept, and returns the rest.
static const Expr *take_condition(Band *band, const Expr *kept) {
  const Expr *rest = expr_bool(kept->pool, true);
  Exprs terms = conditions_of(kept);
  for (int i = 0; i < terms.count; i++)
    if (!take_term(band, terms.at[i]))
      rest = expr_and(rest, terms.at[i]);
  return rest;
}

static Band whole_band(const Graph *graph, const Kernel *attention, double masking) {
  ExprPool *pool = attention->pool;
  return (Band){.graph = graph,
                .attention = attention,
                .masking = masking,
                .first = expr_integer(pool, pool->i32, 0),
                .last = expr_integer(pool, pool->i32, attention->extents.of[AXIS_J] - 1),
                .unmasked = {.arena = pool->arena}};
}

// A choice of bands that all start at the first key is a band too: a prefix with a causal rest.
static bool take_union(Band *band, const Expr *kept) {
  enum { MAX_NESTED_UNIONS = 3 };
  bool chooses =
      band->unions < MAX_NESTED_UNIONS && (kept->opcode == EXPR_OR || expr_not(kept)->opcode == EXPR_AND);
  Exprs dropped = chooses ? conditions_of(expr_not(kept)) : (Exprs){};
  const Expr *last = expr_like(band->last, -1);
  for (int i = 0; i < dropped.count; i++) {
    Band choice = whole_band(band->graph, band->attention, band->masking);
    choice.unions = band->unions + 1;
    if (!expr_is_true(take_condition(&choice, expr_not(dropped.at[i]))) || !expr_is(choice.first, 0))
      return false;
    last = i ? expr_binary(EXPR_MAXIMUM, last, choice.last) : choice.last;
  }
  if (chooses)
    narrow_band(band, EXPR_MINIMUM, last);
  return chooses;
}

static bool masks(const Band *band, const Expr *x) {
  return x->opcode == EXPR_CONSTANT && x->real <= band->masking;
}

static const Expr *take_masks(Band *band, const Expr *x);

static const Expr *without_band(Band *band, const Expr *kept, const Expr *scores, const Expr *masked) {
  const Expr *rest = take_condition(band, kept);
  return expr_select(rest, take_masks(band, scores), masked);
}

static const Expr *without_masks(Band *band, const Expr *x) {
  if (x->opcode == EXPR_SELECT) {
    const Expr *condition = x->operands[0], *if_true = x->operands[1], *if_false = x->operands[2];
    if (masks(band, if_true))
      return without_band(band, expr_not(condition), if_false, if_true);
    if (masks(band, if_false))
      return without_band(band, condition, if_true, if_false);
  }
  if (!(x->uses & USES(VARIABLE_LOCAL)) && x->uses & USES(AXIS_J) && take_dense(band, x))
    return expr_like(x, 0);
  const Expr *left = x->operands[0], *right = x->operands[1];
  bool scales = x->opcode == EXPR_MULTIPLY && right->opcode == EXPR_CONSTANT && right->real >= 1e-6;
  if (x->opcode != EXPR_ADD && x->opcode != EXPR_SUBTRACT && !scales)
    return x;
  left = take_masks(band, left);
  return expr_binary(x->opcode, left, x->opcode == EXPR_ADD ? take_masks(band, right) : right);
}

// Goes down through whatever leaves a masked score masked, and returns the scores without the band.
static const Expr *take_masks(Band *band, const Expr *x) {
  if (!table_get(&band->unmasked, x))
    table_put(&band->unmasked, x, without_masks(band, x));
  return table_get(&band->unmasked, x);
}

// Whether a >= b everywhere, as far as ranges show.
static bool never_less(const Expr *a, const Expr *b) {
  if (a->opcode == EXPR_MINIMUM)
    return never_less(a->operands[0], b) && never_less(a->operands[1], b);
  if (a->opcode == EXPR_MAXIMUM)
    return never_less(a->operands[0], b) || never_less(a->operands[1], b);
  if (b->opcode == EXPR_MINIMUM)
    return never_less(a, b->operands[0]) || never_less(a, b->operands[1]);
  if (b->opcode == EXPR_MAXIMUM)
    return never_less(a, b->operands[0]) && never_less(a, b->operands[1]);
  return expr_is_true(expr_binary(EXPR_GREATER_EQUAL, a, b));
}

// A huge finite number masks as -inf does only while some other key of the row has an ordinary score.
static bool every_row_keeps_a_key(const Band *band, const Expr *scores) {
  return never_less(band->last, band->first) && !expr_find_all(scores, EXPR_READ).count &&
         !expr_find_all(scores, EXPR_SELECT).count;
}

void extract_band(const Graph *graph, Kernel *attention) {
  Band band = whole_band(graph, attention, -1e30);
  const Expr *scores = take_masks(&band, attention->regions[REGION_SCORE]);
  if (!every_row_keeps_a_key(&band, scores)) {
    band = whole_band(graph, attention, -INFINITY);
    scores = take_masks(&band, attention->regions[REGION_SCORE]);
  }
  if (band.first != attention->regions[REGION_FIRST_KEY] || band.last != attention->regions[REGION_LAST_KEY])
    kernel_note(attention,
                "mask: a band of keys, so tiles outside it are skipped and only edge tiles compare");
  if (expr_find_all(scores, EXPR_SELECT).count)
    kernel_note(attention, "mask: not all of it is a band, so the rest is evaluated for each score");
  attention->regions[REGION_SCORE] = scores;
  attention->regions[REGION_FIRST_KEY] = band.first;
  attention->regions[REGION_LAST_KEY] = band.last;
}
