// A concat of a few pieces is a choice between reads, so it fuses like any view. But each element pays for
// every piece. A wide one is therefore filled in by several kernels, each of which takes a few of its
// tensors:
//
//   concat(x, y, x, z)     with two tensors to a kernel     x x y -> places 0, 2, 1     then z -> place 3
//
// A tensor that comes several times is one run, whose starts are looked up.
#include "conversion/tosa-to-rock/patterns.h"

#include "scalar/constants.h"
#include "transforms/graph.h"

enum { MAX_FUSED_PIECES = 16, RUNS_PER_KERNEL = 8 };

// The places, along the axis, of one tensor.
typedef struct {
  MlirValue tensor;
  int64_t extent;
  LIST(int64_t) starts;
} Run;

typedef LIST(Run *) Runs;

static Runs runs_of(Site *site, int64_t axis, bool gathers_repeats) {
  Arena *arena = site->pool->arena;
  Table by_tensor = {.arena = arena};
  Runs runs = {};
  int64_t start = 0;
  for (int i = 0; i < mlirOperationGetNumOperands(site->op); i++) {
    MlirValue tensor = op_operand(site->op, i);
    Run *run = gathers_repeats ? table_get(&by_tensor, tensor.ptr) : nullptr;
    if (!run) {
      run = NEW(arena, Run, 1);
      *run = (Run){.tensor = tensor, .extent = mlirShapedTypeGetDimSize(type_of(tensor), axis)};
      table_put(&by_tensor, tensor.ptr, run);
      PUSH(arena, runs, run);
    }
    PUSH(arena, run->starts, start);
    start += run->extent;
  }
  return runs;
}

static int64_t length_of(const Run *run) { return run->extent * run->starts.count; }

// Where in the result the run's element at `position` belongs.
static const Expr *place_of(Site *site, const Run *run, const Index *position) {
  ExprPool *pool = site->pool;
  if (run->starts.count == 1)
    return expr_index(index_plus(position, run->starts.at[0]), pool->i64);
  Builder b = builder_before(pool->arena, site->op);
  int64_t count = run->starts.count;
  MlirType type = mlirRankedTensorTypeGet(1, &count, pool->i64, (MlirAttribute){});
  MlirValue starts = build_tensor_constant(&b, mlirDenseElementsAttrInt64Get(type, count, run->starts.at));
  const Expr *start = expr_element(starts, index_digit(position, run->extent, count), expr_bool(pool, true));
  return expr_binary(EXPR_ADD, start, expr_index(index_mod(position, run->extent), pool->i64));
}

// Makes the site a map over the runs, laid end to end, and returns their element.
static const Expr *copy_runs(Site *site, int64_t axis, Runs runs) {
  ExprPool *pool = site->pool;
  int rank = site->shape.rank;
  int64_t *extents = arena_copy(pool->arena, site->shape.extents, rank * sizeof *extents), end = 0;
  for (int i = 0; i < runs.count; i++)
    end += length_of(runs.at[i]);
  site->kernel.extents.of[AXIS_M] = element_count(type_of(site->write.buffer)) / extents[axis] * end;
  extents[axis] = end;
  Coordinates at = coordinates_of((Shape){rank, extents}, kernel_axis(&site->kernel, AXIS_M));
  const Index *along = at[axis];
  const Expr *element = nullptr, *place = nullptr;
  for (int i = runs.count - 1; i >= 0; end -= length_of(runs.at[i--])) {
    const Run *run = runs.at[i];
    const Index *position = index_plus(along, length_of(run) - end);
    const Expr *inside = expr_bool(pool, true), *is_before_end = expr_below(along, end);
    at[axis] = index_mod(wrapped_into(position, length_of(run), &inside), run->extent);
    const Expr *own =
        expr_element(run->tensor, flat_index(&pool->indices, shape_of(pool->arena, run->tensor), at), inside);
    element = element ? expr_select(is_before_end, own, element) : own;
    place = place ? expr_select(is_before_end, place_of(site, run, position), place)
                  : place_of(site, run, position);
  }
  at[axis] = index_clamped(place, (Range){0, site->shape.extents[axis] - 1});
  site->write.index = flat_index(&pool->indices, site->shape, at);
  return element;
}

const Expr *concat(Site *site) {
  int64_t axis = op_integer(site->op, op_is(site->op, "tosa.concat") ? "axis" : "dim");
  bool is_wide = mlirOperationGetNumOperands(site->op) > MAX_FUSED_PIECES;
  Runs runs = runs_of(site, axis, is_wide);
  while (is_wide && runs.count > RUNS_PER_KERNEL) {
    site->write.buffer = build_site(site, copy_runs(site, axis, (Runs){runs.at, RUNS_PER_KERNEL}));
    runs = (Runs){runs.at + RUNS_PER_KERNEL, runs.count - RUNS_PER_KERNEL};
  }
  return copy_runs(site, axis, runs);
}
