// A convolution and its two gradients. Each is one convolution, of other tensors in other roles.
// Axes go by rocMLIR's letters: n images, g groups, c and k channels in and out, and sides 0, 1 and 2.
#include "generator/operations.h"

#include "support/numbers.h"

#include <inttypes.h>
#include <string.h>

// A tensor, and a letter for each of its axes.
typedef struct {
  Tensor tensor;
  const char *letters;
} Lettered;

typedef struct {
  Graph *g;
  const Common *common;
  const ConvolutionProblem *p;
  int sides;
  const char *layouts[ROLE_COUNT];
  int64_t lengths[ROLE_COUNT][MAX_SIDES];
  Window window;
} Convolution;

static const struct {
  const char *name, *flag, *letters; // without the sides
} roles[] = {[ROLE_FILTER] = {"filter", "-fil_layout", "gkc"},
             [ROLE_INPUT] = {"input", "-in_layout", "ngc"},
             [ROLE_OUTPUT] = {"output", "-out_layout", "ngk"}};

// "n*gc" is "n01gc" for two sides.
static const char *with_sides(const Convolution *c, const char *pattern) {
  const char *star = strchr(pattern, '*');
  return arena_printf(c->g->arena, "%.*s%.*s%s", (int)(star - pattern), pattern, c->sides, "012", star + 1);
}

static int64_t length_of(const Convolution *c, Role role, char letter) {
  switch (letter) {
  case 'n': return c->p->images;
  case 'g': return c->common->batch;
  case 'c': return c->p->in_channels / c->common->batch;
  case 'k': return c->p->out_channels / c->common->batch;
  default: return c->lengths[role][letter - '0'];
  }
}

static Dims shape_in(const Convolution *c, Role role, const char *letters) {
  Dims shape = {};
  for (; letters[shape.rank]; shape.rank++)
    shape.at[shape.rank] = length_of(c, role, letters[shape.rank]);
  return shape;
}

static Tensor arranged(const Convolution *c, Lettered x, const char *letters) {
  Dims order = {};
  for (; letters[order.rank]; order.rank++)
    order.at[order.rank] = strchr(x.letters, letters[order.rank]) - x.letters;
  return tosa_permute(c->g, x.tensor, order);
}

static Tensor merged(Graph *g, Tensor x, int axis) {
  Dims shape = x.shape;
  shape.at[axis] *= shape.at[axis + 1];
  for (int i = axis + 1; i < x.shape.rank - 1; i++)
    shape.at[i] = shape.at[i + 1];
  shape.rank--;
  return tosa_reshape(g, x, shape);
}

// In the order of `pattern`, with its groups merged into the axis that follows them.
static Tensor operand(const Convolution *c, Role role, const char *element, const char *pattern) {
  const char *layout = c->layouts[role], *letters = with_sides(c, pattern);
  Tensor x = graph_argument(c->g, roles[role].name, shape_in(c, role, layout), element, nullptr);
  x = merged(c->g, arranged(c, (Lettered){x, layout}, letters), (int)(strchr(letters, 'g') - letters));
  // TOSA's convolutions of floats give their operands' type.
  bool keeps_type =
      c->common->a->kind != NUMBER_FLOAT ||
      (c->common->a == c->common->b && c->common->a->bits >= 16 && !strcmp(element, c->common->result));
  const char *integer = c->common->a->bits < 8 ? "i8" : element;
  return tosa_cast(c->g, x, keeps_type ? integer : "f32");
}

static int64_t reach_of(int64_t taps, int64_t dilation) { return (taps - 1) * dilation; }

// The result's axes are those of `pattern`.
static Lettered convolved(const Convolution *c, Tensor image, Tensor filters, const Window *window, Role role,
                          const char *pattern) {
  const char *letters = with_sides(c, pattern);
  Tensor result = tosa_convolution(c->g, image, filters, window, c->common->batch, c->common->tuning);
  return (Lettered){tosa_reshape(c->g, result, shape_in(c, role, letters)), letters};
}

// Pads or cuts the image so that the result has the sides of `role`.
static Lettered convolve(const Convolution *c, Tensor image, Tensor filters, Window window, Role role,
                         const char *pattern) {
  for (int side = 0; side < c->sides; side++) {
    int64_t length = image.shape.at[1 + side], before = window.before[side];
    int64_t span = reach_of(c->lengths[role][side], window.strides[side]) +
                   reach_of(filters.shape.at[1 + side], window.dilations[side]) + 1;
    int64_t after = span - before - length;
    image = tosa_slice(c->g, image, 1 + side, larger(-before, 0),
                       length + smaller(before, 0) + smaller(after, 0));
    window.before[side] = larger(before, 0);
    window.after[side] = larger(after, 0);
  }
  return convolved(c, image, filters, &window, role, pattern);
}

static Lettered forward(const Convolution *c) {
  Tensor filters = operand(c, ROLE_FILTER, c->common->a->name, "gk*c");
  Tensor image = operand(c, ROLE_INPUT, c->common->b->name, "n*gc");
  return convolve(c, image, filters, c->window, ROLE_OUTPUT, "n*gk");
}

// The padding of the forward convolution cuts the result, and what no window reached stays zero.
static Lettered backward_data(const Convolution *c) {
  Tensor filters = operand(c, ROLE_FILTER, c->common->a->name, "gc*k");
  Tensor image = operand(c, ROLE_OUTPUT, c->common->b->name, "n*gk");
  Window window = c->window;
  for (int side = 0; side < c->sides; side++) {
    int64_t reached = reach_of(c->lengths[ROLE_OUTPUT][side], window.strides[side]) +
                      reach_of(c->lengths[ROLE_FILTER][side], window.dilations[side]) + 1;
    window.after[side] = c->lengths[ROLE_INPUT][side] + window.before[side] - reached;
    window.before[side] = -window.before[side];
  }
  window.is_transposed = true;
  return convolved(c, image, filters, &window, ROLE_INPUT, "n*gc");
}

// The output is the filter, and the sum runs over images. So strides and dilations change places.
static Lettered backward_weight(const Convolution *c) {
  Tensor image = operand(c, ROLE_INPUT, c->common->a->name, "c*gn");
  Tensor filters = operand(c, ROLE_OUTPUT, c->common->b->name, "gk*n");
  Window window = c->window;
  memcpy(window.strides, c->window.dilations, sizeof window.strides);
  memcpy(window.dilations, c->window.strides, sizeof window.dilations);
  return convolve(c, image, filters, window, ROLE_FILTER, "c*gk");
}

// Sides may be named h, w and d, or y, x and z. Without a g, groups come first.
static bool read_layout(Convolution *c, Role role, Error *error) {
  static const char names[] = "hwdyxz";
  const char *given = c->p->layouts[role];
  char *layout = arena_printf(c->g->arena, "%s%s", strchr(given, 'g') ? "" : "g", given);
  for (char *letter = layout; *letter; letter++)
    if (strchr(names, *letter))
      *letter = (char)('0' + ((strchr(names, *letter) - names) % MAX_SIDES));
  const char *wanted = with_sides(c, arena_printf(c->g->arena, "%s*", roles[role].letters));
  c->layouts[role] = layout;
  return (strlen(layout) == strlen(wanted) && strspn(wanted, layout) == strlen(wanted)) ||
         fail(error, "%s is '%s', but must have each of the letters %s once", roles[role].flag, given,
              wanted);
}

static bool read_side(Convolution *c, int side, Error *error) {
  const Side *given = &c->p->sides[side];
  char letter = "hwd"[side];
  if (!given->length || !given->taps)
    return fail(error, "a convolution needs -in_%c and -fil_%c", letter, letter);
  if (given->padding && (given->before || given->after) &&
      (given->before != given->padding || given->after != given->padding))
    return fail(error, "-padding_%c contradicts -padding_%c_l or -padding_%c_r", letter, letter, letter);
  Window *window = &c->window;
  window->before[side] = larger(given->before, given->padding);
  window->after[side] = larger(given->after, given->padding);
  window->strides[side] = larger(given->stride, 1);
  window->dilations[side] = larger(given->dilation, 1);
  int64_t reach = reach_of(given->taps, window->dilations[side]);
  int64_t room = window->before[side] + given->length + window->after[side] - reach - 1;
  c->lengths[ROLE_INPUT][side] = given->length;
  c->lengths[ROLE_FILTER][side] = given->taps;
  c->lengths[ROLE_OUTPUT][side] = (room / window->strides[side]) + 1;
  int64_t last = room - (room % window->strides[side]) + reach; // of the padded image, that a window reaches
  int64_t first = larger(window->before[side] - reach, 0); // of the spread output, that reaches the image
  bool meets = room >= 0 && last >= window->before[side] && first <= room;
  return meets || fail(error, "along %c, no window of the filter lies on the image", letter);
}

static bool read_convolution(Convolution *c, Error *error) {
  const ConvolutionProblem *p = c->p;
  if (!p->images || !p->in_channels || !p->out_channels)
    return fail(error, "a convolution needs -batchsize, -in_channels and -out_channels");
  if (p->in_channels % c->common->batch || p->out_channels % c->common->batch)
    return fail(error, "-groupsize is %" PRId64 ", but must divide -in_channels and -out_channels",
                c->common->batch);
  c->sides = strpbrk(p->layouts[ROLE_FILTER], "2z") ? MAX_SIDES : 2;
  for (Role role = 0; role < ROLE_COUNT; role++)
    if (!read_layout(c, role, error))
      return false;
  for (int side = 0; side < c->sides; side++)
    if (!read_side(c, side, error))
      return false;
  return true;
}

bool write_convolution(Graph *g, const Common *common, const ConvolutionProblem *p, Role result,
                       Error *error) {
  static Lettered (*const directions[])(const Convolution *) = {
      [ROLE_FILTER] = backward_weight, [ROLE_INPUT] = backward_data, [ROLE_OUTPUT] = forward};
  Convolution c = {.g = g, .common = common, .p = p};
  if (!read_convolution(&c, error))
    return false;
  graph_result(g, tosa_cast(g, arranged(&c, directions[result](&c), c.layouts[result]), common->result),
               nullptr);
  return true;
}

bool convolution_as_rows(Graph *g, const Common *common, const ConvolutionProblem *p, Tensor *out_rows,
                         Error *error) {
  Convolution c = {.g = g, .common = common, .p = p};
  if (!read_convolution(&c, error))
    return false;
  int64_t pixels = p->images;
  for (int side = 0; side < c.sides; side++)
    pixels *= c.lengths[ROLE_OUTPUT][side];
  *out_rows = tosa_reshape(g, forward(&c).tensor, SHAPE(1, pixels, p->out_channels));
  return true;
}
