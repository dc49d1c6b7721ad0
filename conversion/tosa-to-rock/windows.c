// Ops that slide a window over an image. A convolution is a GEMM whose first operand is read through the
// window. In one dimension, with 3 taps, 8 channels, a stride of 2 and a padding of 1, output m and filter n
// sum over k < 24:
//
//   A(m, k) = image[2 m + k div 8 - 1][k mod 8], or 0 outside the image       B(k, n) = weights[n][k]
#include "conversion/tosa-to-rock/patterns.h"

#include "scalar/constants.h"
#include "support/numbers.h"

#include <string.h>

enum { INPUT, WEIGHT, BIAS, INPUT_ZERO, WEIGHT_ZERO };

static bool is_transposed(const Site *site) { return op_attribute(site->op, "out_pad").ptr; }

typedef struct {
  const Expr *inside, *element; // zero outside the image
} Tap;

// Along one side. In a transposed convolution, each input spreads over the outputs.
static const Index *input_position(const Site *site, int side, const Index *output, const Index *tap) {
  int64_t stride = listed(site->op, "stride", side), dilation = listed(site->op, "dilation", side);
  int64_t padding = listed(site->op, is_transposed(site) ? "out_pad" : "pad", 2 * side);
  if (is_transposed(site))
    return index_div(index_plus(index_add_scaled(output, tap, -dilation), -padding), stride);
  return index_plus(index_add_scaled(index_scale(output, stride), tap, dilation), -padding);
}

// The input under position `tap` of the window at output `at`. Both have the batch first and the channel
// last.
static Tap tap_of(Site *site, Coordinates at, Coordinates tap, const Index *channel) {
  Shape image = shape_of(site->pool->arena, op_operand(site->op, INPUT));
  Coordinates from = NEW(site->pool->arena, const Index *, image.rank);
  const Expr *inside = expr_bool(site->pool, true);
  from[0] = at[0];
  from[image.rank - 1] = channel;
  for (int i = 1; i < image.rank - 1; i++) {
    const Index *position = input_position(site, i - 1, at[i], tap[i - 1]);
    from[i] = wrapped_into(position, operand_extent(site, INPUT, i), &inside);
  }
  return (Tap){inside, expr_element(op_operand(site->op, INPUT),
                                    flat_index(&site->pool->indices, image, from), inside)};
}

static const Expr *plus_bias(Site *site, const Expr *sum, const Index *channel) {
  return expr_binary(EXPR_ADD, sum, operand_as(site, BIAS, operand_at(site, BIAS, &channel), sum->type));
}

// A transposed convolution with a stride of 2 gives its even outputs only the even taps, and its odd outputs
// the odd ones. Each such phase is a batch of the product, with every second output and half the taps. Any
// other convolution has one phase.
typedef struct {
  Shape phases;
  Shape outputs; // of one phase, with the batch first
  Shape taps;    // of one phase, with the channel last
} Phases;

static int64_t count_of(Shape shape) {
  int64_t count = 1;
  for (int i = 0; i < shape.rank; i++)
    count *= shape.extents[i];
  return count;
}

static int64_t output_step(const Site *site, int side) {
  return is_transposed(site) ? listed(site->op, "stride", side) : 1;
}

// Between the taps of one phase.
static int64_t tap_step(const Site *site, int side) {
  return output_step(site, side) / gcd(output_step(site, side), listed(site->op, "dilation", side));
}

// The least t for which t * dilation + padding is the phase, modulo the stride. With a stride of 4 and a
// dilation of 6, every other phase has none, and those between start at taps 0 and 1.
static const Index *first_tap(const Site *site, int side, const Index *phase, const Expr **has_tap) {
  int64_t period = tap_step(site, side), common = output_step(site, side) / period, inverse = 1;
  while (inverse < period && inverse * (listed(site->op, "dilation", side) / common) % period != 1)
    inverse++;
  const Index *distance = index_plus(phase, -listed(site->op, "out_pad", 2 * side));
  *has_tap = expr_and(*has_tap, expr_below(index_mod(distance, common), 1));
  return index_mod(index_scale(index_div(distance, common), inverse), period);
}

static Phases phases_of(const Site *site, Shape window) {
  Arena *arena = site->pool->arena;
  int sides = window.rank - 1;
  int64_t *phases = NEW(arena, int64_t, sides);
  int64_t *outputs = arena_copy(arena, site->shape.extents, sizeof *outputs * (sides + 1));
  int64_t *taps = arena_copy(arena, window.extents, sizeof *taps * (sides + 1));
  for (int i = 0; i < sides; i++) {
    phases[i] = smaller(output_step(site, i), outputs[i + 1]);
    outputs[i + 1] = ceil_div(outputs[i + 1], output_step(site, i));
    taps[i] = ceil_div(taps[i], tap_step(site, i));
  }
  return (Phases){.phases = {sides, phases}, .outputs = {sides + 1, outputs}, .taps = {sides + 1, taps}};
}

// Each group of filters sees its own run of the input's channels.
static const Expr *convolution(Site *site) {
  Shape weights = shape_of(site->pool->arena, op_operand(site->op, WEIGHT)),
        window = {weights.rank - 1, weights.extents + 1};
  int64_t filters = weights.extents[0], groups = op_integer_or(site->op, "group", 1);
  Phases cut = phases_of(site, window);
  int sides = cut.phases.rank;
  ProductShape shape = {.groups = groups * count_of(cut.phases),
                        .rows = count_of(cut.outputs),
                        .columns = filters / groups,
                        .depth = count_of(cut.taps),
                        .groups_inside_rows = true,
                        .has_thin_groups = groups > 1 && filters / groups <= 2};
  ProductAxes at = begin_product(site, shape);
  const Index *group = index_mod(at.g, groups), *filter = index_add_scaled(at.n, group, shape.columns);
  Coordinates phase = coordinates_of(cut.phases, index_div(at.g, groups));
  Coordinates output = NEW(site->pool->arena, const Index *, sides + 2);
  memcpy(output, coordinates_of(cut.outputs, at.m), sizeof *output * (sides + 1));
  output[sides + 1] = filter;
  Coordinates tap = coordinates_of(cut.taps, at.k);
  const Expr *has_tap = expr_bool(site->pool, true);
  for (int i = 0; i < sides; i++) {
    output[i + 1] = index_add_scaled(phase[i], output[i + 1], output_step(site, i));
    tap[i] = index_add_scaled(first_tap(site, i, phase[i], &has_tap), tap[i], tap_step(site, i));
    site->write.guard = expr_and(site->write.guard, expr_below(output[i + 1], site->shape.extents[i + 1]));
    has_tap = expr_and(has_tap, expr_below(tap[i], window.extents[i]));
  }
  site->write.index = flat_index(&site->pool->indices, site->shape, output);

  Tap input = tap_of(site, output, tap, index_add_scaled(tap[sides], group, window.extents[sides]));
  const Expr *padding =
      type_is_float(input.element->type) ? expr_like(input.element, 0) : scalar_operand(site, INPUT_ZERO);
  const Expr *pixel = expr_select(expr_and(input.inside, has_tap), input.element, padding);
  const Index *place =
      index_add_scaled(flat_index(&site->pool->indices, window, tap), filter, count_of(window));
  const Expr *weight = expr_element(op_operand(site->op, WEIGHT), place, has_tap);
  return plus_bias(site, finish_product(site, pixel, weight, INPUT_ZERO), filter);
}

// Makes the site a reduction over a window of two dimensions, and returns the window's coordinates.
static Coordinates begin_window(Site *site, int64_t height, int64_t width) {
  return coordinates_of((Shape){2, (int64_t[]){height, width}}, begin_reduction(site, height * width));
}

static const Expr *centred_tap(Site *site, Tap tap, int zero_point) {
  const Expr *x = centred(site, INPUT, tap.element, zero_point);
  return expr_select(tap.inside, x, expr_like(x, 0));
}

// Channels do not mix, so a matrix instruction would have one useful column. Lanes take channels instead.
static const Expr *depthwise(Site *site) {
  Shape weights = shape_of(site->pool->arena, op_operand(site->op, WEIGHT));
  Coordinates tap = begin_window(site, weights.extents[0], weights.extents[1]);
  const Index *channel = index_div(site->at[3], weights.extents[3]),
              *copy = index_mod(site->at[3], weights.extents[3]);
  const Expr *weight = centred(
      site, WEIGHT, operand_at(site, WEIGHT, (const Index *[]){tap[0], tap[1], channel, copy}), WEIGHT_ZERO);
  const Expr *input = centred_tap(site, tap_of(site, site->at, tap, channel), INPUT_ZERO);
  return plus_bias(site, along_row(site, EXPR_ADD, expr_binary(EXPR_MULTIPLY, input, weight)), site->at[3]);
}

static Tap pooled_tap(Site *site) {
  return tap_of(site, site->at,
                begin_window(site, listed(site->op, "kernel", 0), listed(site->op, "kernel", 1)),
                site->at[3]);
}

static const Expr *max_pool(Site *site) {
  Tap tap = pooled_tap(site);
  const Expr *x = operand_value(site, INPUT, tap.element);
  const Expr *padding = reduction_identity(site->pool, with_nan_mode(site, EXPR_MAXIMUM, x->type), x->type);
  return along_row(site, EXPR_MAXIMUM, expr_select(tap.inside, x, padding));
}

// Padding does not count.
static const Expr *taps_inside(Site *site) {
  const Expr *count = expr_integer(site->pool, site->pool->i32, 1);
  for (int i = 0; i < 2; i++) {
    const Expr *start = expr_index(index_plus(index_scale(site->at[i + 1], listed(site->op, "stride", i)),
                                              -listed(site->op, "pad", 2 * i)),
                                   count->type);
    const Expr *end =
        expr_binary(EXPR_MINIMUM, expr_with(EXPR_ADD, start, (double)listed(site->op, "kernel", i)),
                    expr_index(operand_extent(site, INPUT, i + 1), count->type));
    count =
        expr_binary(EXPR_MULTIPLY, count, expr_binary(EXPR_SUBTRACT, end, expr_with(EXPR_MAXIMUM, start, 0)));
  }
  return count;
}

static const Expr *average_pool(Site *site) {
  enum { POOL_INPUT_ZERO = 1, POOL_OUTPUT_ZERO, SCALE_BITS = 30 };
  const Expr *sum = along_row(site, EXPR_ADD, centred_tap(site, pooled_tap(site), POOL_INPUT_ZERO)),
             *count = taps_inside(site);
  if (type_is_float(sum->type))
    return expr_binary(EXPR_DIVIDE, sum, expr_convert(count, sum->type));
  // TOSA divides integers by a multiplier and a shift.
  MlirType i64 = site->pool->i64;
  const Expr *bits =
      expr_convert(expr_binary(EXPR_SUBTRACT, expr_like(count, 32),
                               expr_unary(EXPR_LEADING_ZEROS, expr_with(EXPR_SUBTRACT, count, 1))),
                   i64);
  const Expr *multiplier =
      expr_binary(EXPR_DIVIDE, expr_binary(EXPR_SHIFT_LEFT, expr_like(bits, (1 << SCALE_BITS) + 1), bits),
                  expr_convert(count, i64));
  const Expr *average = scaled(sum, multiplier, expr_with(EXPR_ADD, bits, SCALE_BITS), false);
  const Expr *zero = operand_as(site, INPUT, scalar_operand(site, POOL_OUTPUT_ZERO), i64);
  return saturated(expr_binary(EXPR_ADD, average, zero), element_type(type_of(site->write.buffer)),
                   holds_unsigned(site->write.buffer));
}

// Interpolates along `axis`, and recursively along the one after it. Integers are left scaled up.
static const Expr *resized(Site *site, Coordinates from, int axis, bool nearest, MlirType type) {
  if (axis == 3)
    return operand_as(site, INPUT, operand_at(site, INPUT, from), type);
  const int64_t *scale = shape_operand(site, 1) + (2 * (axis - 1));
  const Index *fine = index_plus(index_scale(site->at[axis], scale[1]), shape_operand(site, 2)[axis - 1]);
  const Expr *neighbours[2];
  for (int i = 0; i < 2; i++) {
    const Index *position = nearest ? index_div(index_plus(index_scale(fine, 2), scale[0]), 2 * scale[0])
                                    : index_plus(index_div(fine, scale[0]), i);
    from[axis] = clamped_below(expr_index(position, site->pool->i32), operand_extent(site, INPUT, axis));
    neighbours[i] = resized(site, from, axis + 1, nearest, type);
  }
  if (nearest)
    return neighbours[0];
  const Expr *share = expr_convert(expr_index(index_mod(fine, scale[0]), site->pool->i32), type),
             *whole = expr_like(share, (double)scale[0]);
  if (type_is_float(type)) {
    share = expr_with(EXPR_MULTIPLY, share, 1 / (double)scale[0]);
    whole = expr_like(share, 1);
  }
  return expr_binary(EXPR_ADD,
                     expr_binary(EXPR_MULTIPLY, neighbours[0], expr_binary(EXPR_SUBTRACT, whole, share)),
                     expr_binary(EXPR_MULTIPLY, neighbours[1], share));
}

static const Expr *resize(Site *site) {
  const int64_t *scale = shape_operand(site, 1);
  if (!scale || !shape_operand(site, 2) || scale[0] <= 0 || scale[2] <= 0)
    return refuse(site, "needs a constant, positive scale and a constant offset");
  MlirType type = element_type(type_of(site->write.buffer));
  Coordinates from = arena_copy(site->pool->arena, site->at, 4 * sizeof *from);
  return resized(site, from, 1, has_mode(site, "mode", "#tosa.resize_mode<NEAREST_NEIGHBOR>"),
                 is_narrow_float(type) ? site->pool->f32 : type);
}

const Pattern window_patterns[] = {
    {"tosa.conv2d", .element = convolution},
    {"tosa.conv3d", .element = convolution},
    {"tosa.transpose_conv2d", .element = convolution},
    {"rock.transposed_convolution", .element = convolution},
    {"tosa.depthwise_conv2d", .element = depthwise},
    {"tosa.max_pool2d", .element = max_pool},
    {"tosa.avg_pool2d", .element = average_pool},
    {"tosa.resize", .element = resize},
    {},
};
