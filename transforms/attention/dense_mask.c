#include "transforms/attention/dense_mask.h"

#include "scalar/constants.h"
#include "support/numbers.h"

enum { MAX_CHECKED_SCORES = 1 << 30, MAX_MASK_VALUES = 4 };

typedef enum { KEPT, MASKED, NEITHER } Effect;

typedef struct {
  const Expr *mask, *read;
  Constant constant;
  double masking;
  int known;
  double values[MAX_MASK_VALUES];
  Effect effects[MAX_MASK_VALUES];
} DenseMask;

static Effect effect_of(const Expr *added, double masking) {
  if (expr_is(added, 0))
    return KEPT;
  return added->opcode == EXPR_CONSTANT && added->real <= masking ? MASKED : NEITHER;
}

// The constructors fold the mask once the element is a constant. A mask has few distinct elements.
static Effect effect_at(DenseMask *dense, int64_t position) {
  double value = constant_at(&dense->constant, position);
  for (int i = 0; i < dense->known; i++)
    if (dense->values[i] == value)
      return dense->effects[i];
  if (dense->known == MAX_MASK_VALUES)
    return NEITHER;
  Rewrite rewrite = replacing(dense->read, expr_like(dense->read, value));
  const Expr *added = rewrite_expr(&rewrite, dense->mask);
  dense->values[dense->known] = value;
  return dense->effects[dense->known++] = effect_of(added, dense->masking);
}

// An empty row runs from past the end to before the start.
static bool scan_row(DenseMask *dense, int64_t at[VARIABLE_COUNT], int64_t keys, int32_t *out_first,
                     int32_t *out_last) {
  *out_first = (int32_t)keys;
  *out_last = -1;
  for (at[AXIS_J] = 0; at[AXIS_J] < keys; at[AXIS_J]++) {
    Effect effect = effect_at(dense, index_evaluate(dense->read->index, at));
    if (effect == NEITHER || (effect == KEPT && *out_last >= 0 && *out_last != at[AXIS_J] - 1))
      return false;
    if (effect == KEPT) {
      *out_first = (int32_t)smaller(*out_first, at[AXIS_J]);
      *out_last = (int32_t)at[AXIS_J];
    }
  }
  return true;
}

typedef struct {
  const int32_t *bounds;
  int64_t batches, queries; // 1 where the mask is the same for all
} RowBounds;

// Tries clamp(m + offset, low, high), with the offset of a row that lies strictly between the two ends.
static const Expr *fit_diagonal(const Kernel *attention, RowBounds table, int64_t free_value) {
  int64_t rows = table.batches * table.queries, low = INT32_MAX, high = INT32_MIN, offset = INT32_MAX;
  for (int64_t row = 0; row < rows; row++)
    if (table.bounds[row] != free_value) {
      low = smaller(low, table.bounds[row]);
      high = larger(high, table.bounds[row]);
    }
  for (int64_t row = 0; row < rows && offset == INT32_MAX; row++)
    if (table.bounds[row] == smaller(low + 1, high))
      offset = table.bounds[row] - (row % table.queries);
  for (int64_t row = 0; row < rows; row++)
    if (table.bounds[row] != free_value &&
        table.bounds[row] != smaller(larger((row % table.queries) + offset, low), high))
      return nullptr;
  ExprPool *pool = attention->pool;
  if (low >= high)
    return expr_integer(pool, pool->i32, low > high ? 0 : low);
  const Expr *diagonal = expr_index(index_plus(kernel_axis(attention, AXIS_M), offset), pool->i32);
  return expr_with(EXPR_MINIMUM, expr_with(EXPR_MAXIMUM, diagonal, (double)low), (double)high);
}

static const Expr *bound_of(const Graph *graph, const Kernel *attention, RowBounds table,
                            int64_t free_value) {
  const Expr *diagonal = fit_diagonal(attention, table, free_value);
  if (diagonal)
    return diagonal;
  ExprPool *pool = attention->pool;
  int64_t rows = table.batches * table.queries;

  MlirType type = mlirRankedTensorTypeGet(1, &rows, pool->i32, (MlirAttribute){});
  MlirValue stored = graph_constant(graph, mlirDenseElementsAttrInt32Get(type, rows, table.bounds));
  const Index *row =
      index_add_scaled(index_mod(kernel_axis(attention, AXIS_M), table.queries),
                       index_mod(kernel_axis(attention, AXIS_G), table.batches), table.queries);
  return expr_element(stored, row, expr_bool(pool, true));
}

bool dense_mask_band(const Graph *graph, const Kernel *attention, const Expr *mask, double masking,
                     const Expr **out_first, const Expr **out_last) {
  Exprs reads = expr_find_all(mask, EXPR_READ);
  DenseMask dense = {.mask = mask, .read = reads.count == 1 ? reads.at[0] : nullptr, .masking = masking};
  if (!dense.read || !expr_is_true(dense.read->operands[0]) || expr_has_sizes(dense.read) ||
      !constant_of_tensor(dense.read->value, &dense.constant))
    return false;
  const int64_t *size = attention->extents.of;
  Uses uses = dense.read->index->uses;
  int64_t batches = uses & USES(AXIS_G) ? size[AXIS_G] : 1, queries = uses & USES(AXIS_M) ? size[AXIS_M] : 1;
  if (batches * queries * size[AXIS_J] > MAX_CHECKED_SCORES)
    return false;
  int32_t *firsts = NEW(mask->pool->arena, int32_t, batches *queries),
          *lasts = NEW(mask->pool->arena, int32_t, batches *queries);
  for (int64_t row = 0; row < batches * queries; row++)
    if (!scan_row(&dense, (int64_t[VARIABLE_COUNT]){[AXIS_G] = row / queries, [AXIS_M] = row % queries},
                  size[AXIS_J], &firsts[row], &lasts[row]))
      return false;
  // An empty row is told by its last key, so its first may be anything.
  *out_first = bound_of(graph, attention,
                        (RowBounds){.bounds = firsts, .batches = batches, .queries = queries}, size[AXIS_J]);
  *out_last = bound_of(graph, attention, (RowBounds){.bounds = lasts, .batches = batches, .queries = queries},
                       INT32_MIN);
  return true;
}
