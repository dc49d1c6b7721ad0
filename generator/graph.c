#include "generator/graph.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

// The element "type" of a !tosa.shape, whose length is kept as its rank.
static const char shape_element[] = "shape";

static bool is_integer(const char *element) { return element[0] == 'i'; }

static const char *join(Graph *g, const int64_t *numbers, int count) {
  Text text = {.arena = g->arena};
  for (int i = 0; i < count; i++)
    text_printf(&text, "%s%" PRId64, i ? ", " : "", numbers[i]);
  return text_string(&text);
}

static const char *type_spelling(Graph *g, Tensor x) {
  if (x.element == shape_element)
    return arena_printf(g->arena, "!tosa.shape<%d>", x.shape.rank);
  Text text = {.arena = g->arena};
  for (int i = 0; i < x.shape.rank; i++)
    text_printf(&text, "%" PRId64 "x", x.shape.at[i]);
  return arena_printf(g->arena, "tensor<%s%s>", text_string(&text), x.element);
}

static const char *braced(Graph *g, const char *attributes) {
  return attributes ? arena_printf(g->arena, " {%s}", attributes) : "";
}

// Names `result` after the op that is spelled `text`.
static Tensor define(Graph *g, Tensor result, const char *text) {
  int number = 0;
  while (number < g->ops.count && strcmp(g->ops.at[number], text) != 0)
    number++;
  if (number == g->ops.count) {
    PUSH(g->arena, g->ops, text);
    text_printf(&g->body, "    %%%d = %s\n", number, text);
  }
  result.name = arena_printf(g->arena, "%%%d", number);
  return result;
}

// The operands end with one that has no name. An op is TOSA's, unless it names its dialect.
static Tensor write_op(Graph *g, const char *op, Tensor result, const char *attributes,
                       const Tensor *operands) {
  Text names = {.arena = g->arena}, types = {.arena = g->arena};
  for (int i = 0; operands[i].name; i++) {
    text_printf(&names, "%s %s", i ? "," : "", operands[i].name);
    text_printf(&types, "%s%s", i ? ", " : "", type_spelling(g, operands[i]));
  }
  return define(g, result,
                arena_printf(g->arena, "%s%s%s%s : (%s) -> %s", strchr(op, '.') ? "" : "tosa.", op,
                             text_string(&names), braced(g, attributes), text_string(&types),
                             type_spelling(g, result)));
}
#define OP(g, op, result, attributes, ...) write_op(g, op, result, attributes, (Tensor[]){__VA_ARGS__, {}})

Graph graph_start(Arena *arena) {
  return (Graph){.arena = arena, .arguments.arena = arena, .body.arena = arena};
}

Tensor graph_argument(Graph *g, const char *name, Dims shape, const char *element, const char *attributes) {
  Tensor x = {.name = arena_printf(g->arena, "%%%s", name), .shape = shape, .element = element};
  text_printf(&g->arguments, "%s\n      %s: %s%s", g->argument_count++ ? "," : "", x.name,
              type_spelling(g, x), braced(g, attributes));
  return x;
}

void graph_result(Graph *g, Tensor x, const char *attributes) {
  PUSH(g->arena, g->results, x);
  PUSH(g->arena, g->result_attributes, attributes);
}

const char *graph_quote(Graph *g, const char *text) {
  Text quoted = {.arena = g->arena};
  for (const unsigned char *c = (const unsigned char *)text; *c; c++)
    text_printf(&quoted, isprint(*c) && *c != '"' && *c != '\\' ? "%c" : "\\%02X", *c);
  return arena_printf(g->arena, "\"%s\"", text_string(&quoted));
}

const char *graph_text(Graph *g, const char *function, const char *arch) {
  Text declared = {.arena = g->arena}, names = declared, types = declared;
  for (int i = 0; i < g->results.count; i++) {
    const char *comma = i ? ", " : "", *type = type_spelling(g, g->results.at[i]);
    text_printf(&declared, "%s%s%s", comma, type, braced(g, g->result_attributes.at[i]));
    text_printf(&names, "%s%s", comma, g->results.at[i].name);
    text_printf(&types, "%s%s", comma, type);
  }
  return arena_printf(g->arena,
                      "module attributes {rock.arch = %s} {\n"
                      "  func.func @%s(%s)\n      -> (%s) {\n%s    return %s : %s\n  }\n}\n",
                      graph_quote(g, arch), function, text_string(&g->arguments), text_string(&declared),
                      text_string(&g->body), text_string(&names), text_string(&types));
}

static Tensor constant(Graph *g, Dims shape, const char *element, const char *values) {
  Tensor result = {.shape = shape, .element = element};
  const char *type = type_spelling(g, result);
  return define(
      g, result,
      arena_printf(g->arena, "\"tosa.const\"() <{values = dense<%s> : %s}> : () -> %s", values, type, type));
}

static Tensor shape_constant(Graph *g, const int64_t *numbers, int count) {
  Tensor result = {.shape.rank = count, .element = shape_element};
  return define(g, result,
                arena_printf(g->arena,
                             "tosa.const_shape {values = dense<[%s]> : tensor<%dxindex>} : () -> %s",
                             join(g, numbers, count), count, type_spelling(g, result)));
}

static Tensor dims_constant(Graph *g, Dims dims) { return shape_constant(g, dims.at, dims.rank); }

static Dims filled(int rank, int64_t value) {
  Dims dims = {.rank = rank};
  for (int i = 0; i < rank; i++)
    dims.at[i] = value;
  return dims;
}

static const char *literal(Graph *g, const char *element, double value) {
  if (is_integer(element))
    return arena_printf(g->arena, "%.0f", value);
  if (value != -INFINITY)
    return arena_printf(g->arena, value == rint(value) ? "%.1f" : "%.8e", value);
  // MLIR spells an infinity only as its bits.
  if (!strcmp(element, "f16"))
    return "0xFC00";
  return !strcmp(element, "bf16") ? "0xFF80" : "0xFF800000";
}

Tensor tosa_scalar(Graph *g, Tensor like, double value) {
  return constant(g, filled(like.shape.rank, 1), like.element, literal(g, like.element, value));
}

// A zero point, a shift or a padding value.
static Tensor zero(Graph *g, const char *element) {
  return constant(g, SHAPE(1), element, literal(g, element, 0));
}

Tensor tosa_ramp(Graph *g, Dims shape) {
  int64_t count = 1;
  for (int i = 0; i < shape.rank; i++)
    count *= shape.at[i];
  Text values = {.arena = g->arena};
  for (int64_t i = 0; i < count; i++)
    text_printf(&values, "%s%" PRId64, i ? ", " : "[", i);
  text_printf(&values, "]");
  return tosa_reshape(g, constant(g, SHAPE(count), "i32", values.chars), shape);
}

static Tensor with_extent(Tensor x, int axis, int64_t extent) {
  x.shape.at[axis] = extent;
  return x;
}

static const char *axis_attribute(Graph *g, int axis) {
  return arena_printf(g->arena, "axis = %d : i32", axis);
}

Tensor tosa_reshape(Graph *g, Tensor x, Dims shape) {
  if (shape.rank == x.shape.rank && !memcmp(shape.at, x.shape.at, sizeof(int64_t) * (size_t)shape.rank))
    return x;
  Tensor result = {.shape = shape, .element = x.element};
  return OP(g, "reshape", result, nullptr, x, dims_constant(g, shape));
}

Tensor tosa_permute(Graph *g, Tensor x, Dims order) {
  Tensor result = x;
  bool moves = false;
  for (int i = 0; i < order.rank; i++) {
    result.shape.at[i] = x.shape.at[order.at[i]];
    moves |= order.at[i] != i;
  }
  const char *perms = arena_printf(g->arena, "perms = array<i32: %s>", join(g, order.at, order.rank));
  return moves ? OP(g, "transpose", result, perms, x) : x;
}

Tensor tosa_swap(Graph *g, Tensor x, int axis, int other_axis) {
  Dims order = {.rank = x.shape.rank};
  for (int i = 0; i < order.rank; i++)
    order.at[i] = i;
  order.at[axis] = other_axis;
  order.at[other_axis] = axis;
  return tosa_permute(g, x, order);
}

Tensor tosa_tile(Graph *g, Tensor x, int axis, int64_t copies) {
  if (copies == 1)
    return x;
  Dims multiples = filled(x.shape.rank, 1);
  multiples.at[axis] = copies;
  return OP(g, "tile", with_extent(x, axis, x.shape.at[axis] * copies), nullptr, x,
            dims_constant(g, multiples));
}

Tensor tosa_slice(Graph *g, Tensor x, int axis, int64_t start, int64_t size) {
  if (size == x.shape.at[axis])
    return x;
  Dims starts = filled(x.shape.rank, 0);
  starts.at[axis] = start;
  Tensor result = with_extent(x, axis, size), origin = dims_constant(g, starts);
  return OP(g, "slice", result, nullptr, x, origin, dims_constant(g, result.shape));
}

Tensor tosa_pad(Graph *g, Tensor x, int axis, int64_t size) {
  if (size == x.shape.at[axis])
    return x;
  int64_t before_and_after[2 * COUNT(x.shape.at)] = {};
  before_and_after[2 * axis + 1] = size - x.shape.at[axis];
  Tensor padding = shape_constant(g, before_and_after, 2 * x.shape.rank);
  return OP(g, "pad", with_extent(x, axis, size), nullptr, x, padding, zero(g, x.element));
}

Tensor tosa_concat(Graph *g, Tensor x, Tensor y, int axis) {
  return OP(g, "concat", with_extent(x, axis, x.shape.at[axis] + y.shape.at[axis]), axis_attribute(g, axis),
            x, y);
}

Tensor tosa_cast(Graph *g, Tensor x, const char *element) {
  Tensor result = {.shape = x.shape, .element = element};
  return strcmp(element, x.element) != 0 ? OP(g, "cast", result, nullptr, x) : x;
}

Tensor tosa_unary(Graph *g, const char *op, Tensor x) {
  if (strcmp(op, "negate") != 0)
    return OP(g, op, x, nullptr, x);
  Tensor zero_point = zero(g, x.element);
  return OP(g, op, x, nullptr, x, zero_point, zero_point);
}

static Tensor broadcast(Tensor x, Tensor against) {
  for (int i = 0; i < x.shape.rank; i++)
    if (x.shape.at[i] == 1)
      x.shape.at[i] = against.shape.at[i];
  return x;
}

Tensor tosa_binary(Graph *g, const char *op, Tensor x, Tensor y) {
  Tensor result = broadcast(x, y);
  if (strstr(op, "greater") || strstr(op, "equal"))
    result.element = "i1";
  Tensor shift = strcmp(op, "mul") != 0 ? (Tensor){} : zero(g, "i8");
  return OP(g, op, result, nullptr, x, y, shift);
}

Tensor tosa_reduce(Graph *g, const char *op, Tensor x, int axis) {
  return OP(g, arena_printf(g->arena, "reduce_%s", op), with_extent(x, axis, 1), axis_attribute(g, axis), x);
}

Tensor tosa_select(Graph *g, Tensor condition, Tensor x, Tensor y) {
  return OP(g, "select", broadcast(broadcast(x, y), condition), nullptr, condition, x, y);
}

Tensor tosa_matmul(Graph *g, Tensor a, Tensor b, const char *attributes) {
  Tensor result = with_extent(a, 2, b.shape.at[2]), a_zero = zero(g, a.element);
  result.element = is_integer(a.element) ? "i32" : "f32";
  return OP(g, "matmul", result, attributes, a, b, a_zero, zero(g, b.element));
}

Tensor tosa_convolution(Graph *g, Tensor image, Tensor filters, const Window *window, int64_t groups,
                        const char *attributes) {
  int sides = image.shape.rank - 2;
  Tensor result = with_extent(image, sides + 1, filters.shape.at[0]);
  result.element = is_integer(image.element) ? "i32" : image.element;
  int64_t pads[MAX_SIDES][2];
  for (int i = 0; i < sides; i++) {
    pads[i][0] = window->before[i];
    pads[i][1] = window->after[i];
    int64_t steps = image.shape.at[1 + i] - 1, padding = pads[i][0] + pads[i][1],
            reach = (filters.shape.at[1 + i] - 1) * window->dilations[i];
    result.shape.at[1 + i] = window->is_transposed ? (steps * window->strides[i]) + reach + padding + 1
                                                   : ((steps + padding - reach) / window->strides[i]) + 1;
  }
  Text all = {.arena = g->arena};
  text_printf(&all, "acc_type = %s, %s = array<i64: %s>, stride = array<i64: %s>, dilation = array<i64: %s>",
              is_integer(image.element) ? "i32" : "f32", window->is_transposed ? "out_pad" : "pad",
              join(g, (const int64_t *)pads, 2 * sides), join(g, window->strides, sides),
              join(g, window->dilations, sides));
  if (groups > 1)
    text_printf(&all, ", group = %" PRId64 " : i64", groups);
  if (attributes)
    text_printf(&all, ", %s", attributes);
  Tensor bias = zero(g, result.element), zero_point = zero(g, image.element);
  const char *forward = sides == 2 ? "conv2d" : "conv3d";
  return OP(g, window->is_transposed ? "rock.transposed_convolution" : forward, result, text_string(&all),
            image, filters, bias, zero_point, zero_point);
}

static const char block_size[] = "block_size = BLOCK_SIZE_32";

Tensor tosa_block_matmul(Graph *g, Tensor a, Tensor a_scales, Tensor b, Tensor b_scales,
                         const char *attributes) {
  Tensor result = with_extent(a, 2, b.shape.at[1]);
  result.element = "f32";
  attributes = attributes ? arena_printf(g->arena, "%s, %s", block_size, attributes) : block_size;
  return OP(g, "matmul_t_block_scaled", result, attributes, a, a_scales, b, b_scales);
}

Tensor tosa_cast_from_blocks(Graph *g, Tensor x, Tensor scales, const char *element) {
  Tensor result = {.shape = x.shape, .element = element};
  return OP(g, "cast_from_block_scaled", result, block_size, x, scales);
}

Tensor tosa_gather(Graph *g, Tensor values, Tensor indices) {
  return OP(g, "gather", with_extent(values, 1, indices.shape.at[1]), nullptr, values, indices);
}

Tensor tosa_scatter(Graph *g, Tensor values, Tensor indices, Tensor updates) {
  return OP(g, "scatter", values, nullptr, values, indices, updates);
}
