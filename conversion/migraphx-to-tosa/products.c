// Products and convolutions. Floats are widened to f32, and the compiler narrows those again that it can.
#include "conversion/migraphx-to-tosa/migraphx.h"

#include "support/numbers.h"

enum { FIRST_SIDE = 2, MAX_SIDES = 3 };

static MlirValue zero_of(Builder *b, MlirType element) {
  return filled(b, tensor_like(NUMBERS(1), element), 0);
}

static MlirType sum_type(Builder *b, MlirValue x) {
  return type_bits(type_of(x)) >= 32 ? stated_element(x) : integer_type(b->context, 32);
}

// TOSA wants both of one type.
static bool settle_types(Spelling *s) {
  MlirValue *x = s->operands.at;
  if (holds_floats(x[0]) != holds_floats(x[1]))
    return op_error(s->op, "cannot mix floats and integers");
  for (int i = 0; i < 2; i++)
    x[i] = widened(s->b, x[i]);
  MlirType wide = holds_floats(x[0]) ? mlirF64TypeGet(s->b->context) : integer_type(s->b->context, 32);
  bool differ = !same_type(stated_element(x[0]), stated_element(x[1]));
  for (int i = 0; differ && i < 2; i++)
    x[i] = converted(s->b, x[i], wide);
  return true;
}

// As [batch, rows, columns], with the result's batch. Null if it has another.
static MlirValue as_matrices(Spelling *s, MlirValue x) {
  int rank = s->result.rank, missing = rank - rank_of(x);
  Numbers placed = {}, times = {}, whole = {};
  bool fits = rank_of(x) >= 2 && missing >= 0;
  for (int axis = 0; fits && axis < rank; axis++) {
    int64_t own = axis < missing ? 1 : extent_of(x, axis - missing),
            wanted = axis < rank - 2 ? s->result.lengths[axis] : own;
    fits = own == 1 || own == wanted;
    PUSH(s->b->arena, placed, own);
    PUSH(s->b->arena, times, wanted / own);
    PUSH(s->b->arena, whole, wanted);
  }
  if (!fits)
    return refuse_op(s, "needs matrices with the batch of its result");
  MlirType type = tensor_like(whole, stated_element(x));
  if (element_count(type) > element_count(type_of(x)))
    x = BUILD(s->b, "tosa.tile",
              .operands = VALUES(reshaped_to(s->b, x, placed), shape_constant(s->b, rank, times.at)),
              .type = type);
  int64_t rows = whole.at[rank - 2], columns = whole.at[rank - 1];
  return reshaped_to(s->b, x, NUMBERS(element_count(type) / rows / columns, rows, columns));
}

static bool apply_scales(Spelling *s) {
  enum { FIRST_SCALE = 2 };
  for (int i = 0; i < 2; i++) {
    if (!op_field(s->op, FIRST_SCALE + i).ptr)
      continue;
    MlirValue scale = s->operands.at[i == 0 ? FIRST_SCALE : s->operands.count - 1]; // either may be absent
    MlirType f32 = mlirF32TypeGet(s->b->context);
    MlirValue x = converted(s->b, s->operands.at[i], f32);
    if (!same_type(with_element(s->b, type_of(scale), f32), type_of(x)))
      return op_error(s->op, "needs one scale for each element");
    s->operands.at[i] = combined(s->b, "tosa.mul", x, converted(s->b, scale, f32));
  }
  return true;
}

static MlirValue dot(Spelling *s) {
  Builder *b = s->b;
  if ((s->operands.count > 2 && !apply_scales(s)) || !settle_types(s))
    return (MlirValue){};
  MlirValue x = as_matrices(s, s->operands.at[0]), y = x.ptr ? as_matrices(s, s->operands.at[1]) : x;
  if (!y.ptr)
    return y;
  if (extent_of(x, 2) != extent_of(y, 1))
    return refuse_op(s, "needs operands that agree on K, but they have %ld and %ld", (long)extent_of(x, 2),
                     (long)extent_of(y, 1));
  MlirValue zero = zero_of(b, stated_element(x));
  MlirValue product =
      BUILD(b, "tosa.matmul", .operands = VALUES(x, y, zero, zero),
            .type = tensor_like(NUMBERS(extent_of(x, 0), extent_of(x, 1), extent_of(y, 2)), sum_type(b, x)));
  Numbers extents = {};
  for (int axis = 0; axis < s->result.rank; axis++)
    PUSH(b->arena, extents,
         axis < s->result.rank - 2 ? s->result.lengths[axis] : extent_of(product, axis + 3 - s->result.rank));
  return reshaped_to(b, product, extents);
}

// Of the sides of an image. One side becomes two, of which the first has a length of 1.
typedef struct {
  int count;
  int64_t groups, before[MAX_SIDES], after[MAX_SIDES], strides[MAX_SIDES], dilations[MAX_SIDES];
} Geometry;

static MlirValue with_two_sides(Builder *b, MlirValue x) {
  return rank_of(x) > FIRST_SIDE + 1
             ? x
             : reshaped_to(b, x, NUMBERS(extent_of(x, 0), extent_of(x, 1), 1, extent_of(x, 2)));
}

static bool read_geometry(Spelling *s, Geometry *out) {
  enum { LARGEST = 1 << 20 };
  Numbers pads = listed_numbers(s, "padding"), strides = listed_numbers(s, "stride"),
          dilations = listed_numbers(s, "dilation");
  int sides = s->result.rank - FIRST_SIDE, added = sides == 1 ? 1 : 0;
  bool fits = sides >= 1 && sides <= MAX_SIDES && rank_of(s->operands.at[0]) == s->result.rank &&
              rank_of(s->operands.at[1]) == s->result.rank && strides.count == sides &&
              dilations.count == sides && (pads.count == sides || pads.count == 2 * sides);
  *out = (Geometry){
      .count = sides + added, .groups = op_integer(s->op, "group"), .strides = {1}, .dilations = {1}};
  for (int i = 0; fits && i < sides; i++) {
    int64_t before = pads.at[i], after = pads.at[pads.count - sides + i];
    int64_t stride = strides.at[i], dilation = dilations.at[i];
    out->before[i + added] = before;
    out->after[i + added] = after;
    out->strides[i + added] = stride;
    out->dilations[i + added] = dilation;
    fits = smaller(before, after) >= 0 && smaller(stride, dilation) >= 1 &&
           larger(larger(before, after), larger(stride, dilation)) <= LARGEST;
  }
  if (!fits)
    return op_error(
        s->op,
        "needs images of 1 to 3 sides, with a padding, a positive stride and a positive dilation for each");
  for (int i = 0; i < 2; i++)
    s->operands.at[i] = with_two_sides(s->b, s->operands.at[i]);
  return settle_types(s);
}

static int64_t reach_of(MlirValue filters, const Geometry *g, int side) {
  return (extent_of(filters, FIRST_SIDE + side) - 1) * g->dilations[side];
}

// What the two directions differ in.
typedef struct {
  const char *op, *padding;
  Numbers pads, extents; // the result's, with the channels last
} Sliding;

// The image and the result have their channels second, and the filters last.
static MlirValue slide(Spelling *s, const Sliding *sliding, const Geometry *g, MlirValue image,
                       MlirValue filters) {
  Builder *b = s->b;
  int last = g->count + 1;
  MlirType sum = sum_type(b, image);
  MlirValue zero = zero_of(b, stated_element(image));
  MlirValue result = BUILD(
      b, sliding->op, .operands = VALUES(axis_moved(b, image, 1, last), filters, zero_of(b, sum), zero, zero),
      .type = tensor_like(sliding->extents, sum),
      .attributes = {
          {"acc_type", mlirTypeAttrGet(sum)},
          {sliding->padding, mlirDenseI64ArrayGet(b->context, sliding->pads.count, sliding->pads.at)},
          {"stride", mlirDenseI64ArrayGet(b->context, g->count, g->strides)},
          {"dilation", mlirDenseI64ArrayGet(b->context, g->count, g->dilations)},
          {"group", g->groups > 1 ? integer_attribute(b->context, 64, g->groups) : (MlirAttribute){}}});
  result = axis_moved(b, result, last, 1);
  return s->result.rank > FIRST_SIDE + 1
             ? result
             : reshaped_to(b, result,
                           NUMBERS(extent_of(result, 0), extent_of(result, 1), extent_of(result, 3)));
}

// TOSA's padding must leave no rest that a stride passes over.
static MlirValue convolution(Spelling *s) {
  Builder *b = s->b;
  Geometry g;
  if (!read_geometry(s, &g))
    return (MlirValue){};
  MlirValue image = s->operands.at[0], filters = s->operands.at[1];
  if (extent_of(image, 1) / g.groups != extent_of(filters, 1) || extent_of(image, 1) % g.groups ||
      extent_of(filters, 0) % g.groups)
    return refuse_op(s, "needs channels and filters that its %ld groups share evenly", (long)g.groups);
  Numbers pads = {}, extents = {};
  PUSH(b->arena, extents, extent_of(image, 0));
  for (int side = 0; side < g.count; side++) {
    int64_t length = extent_of(image, FIRST_SIDE + side),
            room = g.before[side] + length + g.after[side] - reach_of(filters, &g, side) - 1;
    int64_t after = g.after[side] - (room % g.strides[side]), kept = length + smaller(after, 0);
    if (room < 0 || kept < 1)
      return refuse_op(s, "has no window that meets its image");
    image = cut_along(b, image, FIRST_SIDE + side, 0, kept);
    PUSH(b->arena, pads, g.before[side]);
    PUSH(b->arena, pads, larger(after, 0));
    PUSH(b->arena, extents, (room / g.strides[side]) + 1);
  }
  PUSH(b->arena, extents, extent_of(filters, 0));
  Sliding sliding = {.op = g.count == MAX_SIDES ? "tosa.conv3d" : "tosa.conv2d",
                     .padding = "pad",
                     .pads = pads,
                     .extents = extents};
  return slide(s, &sliding, &g, image, axis_moved(b, filters, 1, g.count + 1));
}

MlirValue filters_by_result(Builder *b, MlirValue filters, int64_t groups) {
  Numbers extents = extents_of(b->arena, filters);
  int64_t *inputs = &extents.at[0], *outputs = &extents.at[extents.count - 1];
  int64_t taken = *inputs / groups, given = *outputs,
          taps = element_count(type_of(filters)) / *inputs / given;
  *inputs = groups * given;
  *outputs = taken;
  return reshaped_to(
      b, permuted(b, reshaped_to(b, filters, NUMBERS(groups, taken, taps, given)), NUMBERS(0, 3, 2, 1)),
      extents);
}

// The result's length decides the padding after it.
static MlirValue backwards_convolution(Spelling *s) {
  Builder *b = s->b;
  Geometry g;
  if (!read_geometry(s, &g))
    return (MlirValue){};
  MlirValue image = s->operands.at[0], filters = s->operands.at[1];
  if (extent_of(filters, 0) % g.groups || extent_of(image, 1) != extent_of(filters, 0))
    return refuse_op(s, "needs channels that its %ld groups share evenly", (long)g.groups);
  Numbers pads = {}, extents = {};
  PUSH(b->arena, extents, extent_of(image, 0));
  for (int side = 0; side < g.count; side++) {
    int axis = FIRST_SIDE + side, stated = axis - (g.count + FIRST_SIDE - s->result.rank);
    int64_t length = stated < FIRST_SIDE ? 1 : s->result.lengths[stated];
    int64_t reached = ((extent_of(image, axis) - 1) * g.strides[side]) + reach_of(filters, &g, side) + 1;
    PUSH(b->arena, pads, -g.before[side]);
    PUSH(b->arena, pads, length + g.before[side] - reached);
    PUSH(b->arena, extents, length);
  }
  PUSH(b->arena, extents, g.groups * extent_of(filters, 1));
  int last = g.count + 1;
  Sliding sliding = {
      .op = "rock.transposed_convolution", .padding = "out_pad", .pads = pads, .extents = extents};
  return slide(s, &sliding, &g, image, filters_by_result(b, axis_moved(b, filters, 1, last), g.groups));
}

const SpellingRow product_spellings[] = {
    {"dot", .spell = dot},
    {"quant_dot", .spell = dot},
    {"convolution", .spell = convolution},
    {"quant_convolution", .spell = convolution},
    {"backwards_data_convolution", .spell = backwards_convolution},
    {},
};
