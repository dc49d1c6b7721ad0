// A concat of a few pieces is a choice between reads, so it fuses like any view. But each element pays for
// every piece. A wide one is therefore filled in by several kernels, each of which takes a few of its
// tensors:
//
//   concat(x, y, x, z)     with two tensors to a kernel     x x y -> places 0, 2, 1     then z -> place 3
//
// A tensor that comes several times is one input, whose starts are looked up.
#include "conversion/tosa-to-rock/patterns.h"

#include "scalar/constants.h"
#include "transforms/graph.h"

enum { MAX_FUSED_PIECES = 16, MAX_DYNAMIC_PIECES = 128, INPUTS_PER_KERNEL = 8 };

// One tensor, and where along the axis it goes.
typedef struct {
  MlirValue tensor;
  const Index *extent;
  LIST(const Index *) starts; // constants, if there are several
} Input;

typedef LIST(Input *) Inputs;

static Inputs inputs_of(Site *site, int64_t axis, bool gathers_repeats) {
  Arena *arena = site->pool->arena;
  Table by_tensor = {.arena = arena};
  Inputs inputs = {};
  const Index *start = index_constant(&site->pool->indices, 0);
  for (int i = 0; i < mlirOperationGetNumOperands(site->op); i++) {
    MlirValue tensor = op_operand(site->op, i);
    Input *input = gathers_repeats ? table_get(&by_tensor, tensor.ptr) : nullptr;
    if (!input) {
      input = NEW(arena, Input, 1);
      *input = (Input){.tensor = tensor, .extent = operand_extent(site, i, (int)axis)};
      table_put(&by_tensor, tensor.ptr, input);
      PUSH(arena, inputs, input);
    }
    PUSH(arena, input->starts, start);
    start = index_add(start, input->extent);
  }
  return inputs;
}

static const Index *length_of(const Input *input) { return index_scale(input->extent, input->starts.count); }

// Where in the result the input's element at `position` belongs.
static const Expr *place_of(Site *site, const Input *input, const Index *position) {
  ExprPool *pool = site->pool;
  if (input->starts.count == 1)
    return expr_index(index_add(position, input->starts.at[0]), pool->i64);
  Builder b = builder_before(pool->arena, site->op);
  int64_t count = input->starts.count, extent = input->extent->constant,
          *numbers = NEW(pool->arena, int64_t, count);
  for (int i = 0; i < count; i++)
    numbers[i] = input->starts.at[i]->constant;
  MlirType type = mlirRankedTensorTypeGet(1, &count, pool->i64, (MlirAttribute){});
  MlirValue starts = build_tensor_constant(&b, mlirDenseElementsAttrInt64Get(type, count, numbers));
  const Expr *start = expr_element(starts, index_digit(position, extent, count), expr_bool(pool, true));
  return expr_binary(EXPR_ADD, start, expr_index(index_mod(position, extent), pool->i64));
}

// Makes the site a map over the inputs, laid end to end, and returns their element.
static const Expr *copy_inputs(Site *site, int64_t axis, Inputs inputs) {
  ExprPool *pool = site->pool;
  int rank = site->shape.rank;
  int64_t *extents = arena_copy(pool->arena, site->shape.extents, rank * sizeof *extents);
  const Index *end = index_constant(&pool->indices, 0);
  for (int i = 0; i < inputs.count; i++)
    end = index_add(end, length_of(inputs.at[i]));
  int64_t room = end->count ? extents[axis] : end->constant;
  site->kernel.extents.of[AXIS_M] = element_count(type_of(site->write.buffer)) / extents[axis] * room;
  extents[axis] = room;
  Coordinates at = coordinates_of((Shape){rank, extents}, kernel_axis(&site->kernel, AXIS_M));
  const Index *along = at[axis];
  const Expr *element = nullptr, *place = nullptr;
  for (int i = inputs.count - 1; i >= 0; i--) {
    const Input *input = inputs.at[i];
    const Index *position = index_add(along, index_subtract(length_of(input), end));
    const Expr *inside = expr_bool(pool, true), *is_before_end = expr_below_size(along, end);
    at[axis] = index_mod(wrapped_into(position, length_of(input), &inside), input->extent->range.high);
    const Expr *own = expr_element(
        input->tensor, flat_index(&pool->indices, shape_of(pool->arena, input->tensor), at), inside);
    element = element ? expr_select(is_before_end, own, element) : own;
    place = place ? expr_select(is_before_end, place_of(site, input, position), place)
                  : place_of(site, input, position);
    end = index_subtract(end, length_of(input));
  }
  at[axis] = index_clamped(place, (Range){0, site->shape.extents[axis] - 1});
  site->write.index = flat_index(&pool->indices, site->shape, at);
  return element;
}

const Expr *concat(Site *site) {
  int64_t axis = op_integer(site->op, op_is(site->op, "tosa.concat") ? "axis" : "dim");
  bool is_wide =
      mlirOperationGetNumOperands(site->op) > MAX_FUSED_PIECES && !result_extent(site, (int)axis)->count;
  if (!is_wide && mlirOperationGetNumOperands(site->op) > MAX_DYNAMIC_PIECES)
    return refuse(site, "joins too many tensors along a dynamic axis; join them in steps");
  Inputs inputs = inputs_of(site, axis, is_wide);
  while (is_wide && inputs.count > INPUTS_PER_KERNEL) {
    site->write.buffer = build_site(site, copy_inputs(site, axis, (Inputs){inputs.at, INPUTS_PER_KERNEL}));
    inputs = (Inputs){inputs.at + INPUTS_PER_KERNEL, inputs.count - INPUTS_PER_KERNEL};
  }
  return copy_inputs(site, axis, inputs);
}
