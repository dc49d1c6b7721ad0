// Which tile a workgroup takes.
#include "transforms/blockwise/workgroup.h"

#include "dialect/blockwise.h"
#include "support/numbers.h"

const Index *named(const Expr *x, Range range) { return index_of_expr(x, range); }

// Workgroups go to the dies in turn. Runs of neighbouring tiles on one die share their operands in its cache.
const Index *begin_grid(Workgroup *w, int64_t workgroups, int waves) {
  Builder *b = here(&w->emitter);
  int64_t grid = smaller(workgroups - w->first, UINT32_MAX / (waves * w->chip->wave_size));
  w->all = workgroups;
  w->grid = grid;
  w->waves = waves;
  const Index *id = index_variable(&w->pool->indices, VARIABLE_WORKGROUP, (Range){0, grid - 1});
  scope_bind(&w->emitter, VARIABLE_WORKGROUP, build_grid_id(b, "gpu.block_id", grid));
  int64_t dies = w->chip->dies, run = smaller(MAX_RUN_PER_DIE, grid / dies), round = run * dies;
  if (run < 2)
    return index_plus(id, w->first);
  const Index *regrouped = index_add_scaled(
      index_add_scaled(index_digit(id, dies, run), index_mod(id, dies), run), index_div(id, round), round);
  const Expr *number = expr_select(expr_below(id, grid / round * round), expr_index(regrouped, w->pool->i32),
                                   expr_index(id, w->pool->i32));
  return index_plus(named(number, id->range), w->first);
}
