#include "layout/layout.h"

#include "support/numbers.h"
#include "support/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PARSED_NUMBER = 1 << 16 };

const char *axis_name(Axis axis) {
  static const char *const names[] = {"g", "m", "n", "k", "j", "part", "s", "copy", "lane", "register"};
  return names[axis];
}

static int digit_count(const Digits *digits) {
  int count = 0;
  while (digits->at[count].extent)
    count++;
  return count;
}

void digits_push(Digits *digits, int extent, Axis axis, int stride) {
  int count = digit_count(digits);
  if (axis == AXIS_COPY)
    stride = 0;
  Digit *last = &digits->at[count ? count - 1 : 0];
  if (count && last->axis == axis && last->extent * last->stride == stride)
    last->extent *= extent;
  else if (extent > 1 && count < MAX_DIGITS)
    digits->at[count] = (Digit){extent, axis, stride};
}

void digits_append(Digits *digits, const Digits *slower) {
  FOR_EACH_DIGIT(digit, slower)
    digits_push(digits, digit->extent, digit->axis, digit->stride);
}

int digits_size(const Digits *digits) {
  int size = 1;
  FOR_EACH_DIGIT(digit, digits)
    size *= digit->extent;
  return size;
}

bool digits_equal(const Digits *a, const Digits *b) { return memcmp(a, b, sizeof *a) == 0; }

static void add_digits(Point *point, const Digits *digits, int number) {
  FOR_EACH_DIGIT(digit, digits) {
    point->at[digit->axis] += number % digit->extent * digit->stride;
    number /= digit->extent;
  }
}

Point digits_point(const Digits *digits, int number) {
  Point point = {};
  add_digits(&point, digits, number);
  return point;
}

int digits_number(const Digits *digits, Point point) {
  int number = 0, weight = 1;
  FOR_EACH_DIGIT(digit, digits) {
    if (digit->stride)
      number += point.at[digit->axis] / digit->stride % digit->extent * weight;
    weight *= digit->extent;
  }
  return number;
}

bool digits_slice(const Digits *digits, int step, int extent, Digits *out) {
  *out = (Digits){};
  FOR_EACH_DIGIT(digit, digits) {
    if (step % digit->extent == 0) {
      step /= digit->extent;
      continue;
    }
    if (digit->extent % step)
      return false;
    int available = digit->extent / step, taken = (int)smaller(available, extent);
    if (available % taken || extent % taken)
      return false;
    digits_push(out, taken, digit->axis, digit->stride * step);
    extent /= taken;
    step = 1;
  }
  return extent == 1;
}

static Digits filter_digits(const Digits *digits, Axis axis, bool keep) {
  Digits kept = {};
  FOR_EACH_DIGIT(digit, digits)
    if ((digit->axis == axis) == keep)
      digits_push(&kept, digit->extent, digit->axis, digit->stride);
  return kept;
}

Digits digits_along(const Digits *digits, Axis axis) { return filter_digits(digits, axis, true); }
Digits digits_without(const Digits *digits, Axis axis) { return filter_digits(digits, axis, false); }

static Digits digits_renamed(const Digits *digits, Axis from, Axis to) {
  Digits renamed = {};
  FOR_EACH_DIGIT(digit, digits)
    digits_push(&renamed, digit->extent, digit->axis == from ? to : digit->axis, digit->stride);
  return renamed;
}

const char *digits_text(Arena *arena, const Digits *digits) {
  Text text = {.arena = arena};
  FOR_EACH_DIGIT(digit, digits) {
    text_printf(&text, "%s%d %s", digit == digits->at ? "" : ", ", digit->extent, axis_name(digit->axis));
    if (digit->stride)
      text_printf(&text, "*%d", digit->stride);
  }
  return text_string(&text);
}

// Zero if there is no number in range.
static int parse_number(const char **text) {
  char *end;
  long number = strtol(*text, &end, 10);
  *text = end + strspn(end, " ");
  return number > 0 && number <= MAX_PARSED_NUMBER ? (int)number : 0;
}

static bool parse_digit(const char **text, Digit *out) {
  *out = (Digit){.extent = parse_number(text)};
  size_t length = 0;
  while (isalpha((unsigned char)(*text)[length]))
    length++;
  while (strlen(axis_name(out->axis)) != length || strncmp(axis_name(out->axis), *text, length) != 0)
    if (out->axis++ == AXIS_COPY)
      return false;
  *text += length;
  if (out->axis == AXIS_COPY)
    return out->extent;
  if (*(*text)++ != '*')
    return false;
  out->stride = parse_number(text);
  return out->extent && out->stride && (int64_t)out->extent * out->stride <= MAX_PARSED_NUMBER;
}

bool digits_parse(const char *text, Digits *out) {
  *out = (Digits){};
  for (int count = 0; *text; count++) {
    Digit digit;
    if (count && *text++ != ',')
      return false;
    if (count == MAX_DIGITS || !parse_digit(&text, &digit) ||
        (int64_t)digits_size(out) * digit.extent > (int64_t)MAX_PARSED_NUMBER * 16)
      return false;
    digits_push(out, digit.extent, digit.axis, digit.stride);
  }
  Digits copies = digits_along(out, AXIS_COPY); // they merge, and must still read back
  return digits_size(&copies) <= MAX_PARSED_NUMBER;
}

Layout layout_of_threads(const Digits *registers, const Digits *threads, int wave_size) {
  Layout layout = {.registers = *registers};
  digits_slice(threads, 1, wave_size, &layout.lanes);
  digits_slice(threads, wave_size, digits_size(threads) / wave_size, &layout.waves);
  return layout;
}

static bool is_run_along(const Digit *digit, Axis axis) { return digit->axis == axis && digit->stride == 1; }

Layout layout_led_by(const Layout *layout, Axis axis) {
  Digits run = {}, others = {};
  FOR_EACH_DIGIT(digit, &layout->registers)
    digits_push(is_run_along(digit, axis) ? &run : &others, digit->extent, digit->axis, digit->stride);
  Layout led = *layout;
  led.registers = run;
  digits_append(&led.registers, &others);
  return led;
}

int layout_with_longer_runs(const Layout *layout, Layout *out) {
  Digit run = layout->registers.at[0];
  const Digit *outer = nullptr;
  FOR_EACH_DIGIT(digit, &layout->registers)
    if (digit->axis == run.axis && digit->stride > run.extent && (!outer || digit->stride < outer->stride))
      outer = digit;
  if (run.stride != 1 || !outer || outer->extent % 2)
    return 0;
  *out = (Layout){.waves = layout->waves};
  FOR_EACH_DIGIT(digit, &layout->registers) {
    if (digit == layout->registers.at)
      digits_push(&out->registers, 2 * digit->extent, digit->axis, digit->stride);
    else if (digit == outer)
      digits_push(&out->registers, digit->extent / 2, digit->axis, 2 * digit->stride);
    else
      digits_push(&out->registers, digit->extent, digit->axis, digit->stride);
  }
  int distance = 0;
  FOR_EACH_DIGIT(digit, &layout->lanes) {
    bool continues_run = digit->axis == run.axis && digit->stride == run.extent;
    int halved = continues_run && digit->extent % 2 == 0 ? 2 : 1;
    distance = halved == 2 ? digits_size(&out->lanes) : distance;
    digits_push(&out->lanes, halved, run.axis, outer->stride);
    digits_push(&out->lanes, digit->extent / halved, digit->axis, digit->stride * halved);
  }
  return distance;
}

int layout_pooled(const Layout *layout, Layout *out) {
  Digit run = layout->registers.at[0];
  *out = (Layout){.waves = layout->waves};
  FOR_EACH_DIGIT(digit, &layout->registers)
    digits_push(&out->registers, digit->extent * (digit == layout->registers.at ? 2 : 1), digit->axis,
                digit->stride);
  int distance = 0;
  FOR_EACH_DIGIT(digit, &layout->lanes) {
    bool continues_run =
        digit->axis == run.axis && digit->stride == run.extent * run.stride && digit->extent == 2;
    if (continues_run)
      distance = digits_size(&out->lanes);
    digits_push(&out->lanes, digit->extent, continues_run ? AXIS_COPY : digit->axis, digit->stride);
  }
  return distance;
}

Point layout_point(const Layout *layout, int reg, int lane, int wave) {
  Point point = digits_point(&layout->registers, reg);
  add_digits(&point, &layout->lanes, lane);
  add_digits(&point, &layout->waves, wave);
  return point;
}

// The bits between the two places move up to make room.
static int moved_stride(int stride, int from, int to) {
  if (stride == from)
    return to;
  return stride < to ? stride : 2 * stride;
}

static Digits digits_with_bit_moved(const Digits *digits, Axis axis, int from, int to) {
  Digits moved = {};
  FOR_EACH_DIGIT(digit, digits) {
    Digit rest = *digit;
    for (; rest.axis == axis && rest.stride <= from && rest.extent % 2 == 0;
         rest.extent /= 2, rest.stride *= 2)
      digits_push(&moved, 2, axis, moved_stride(rest.stride, from, to));
    digits_push(&moved, rest.extent, rest.axis, rest.stride);
  }
  return moved;
}

Layout layout_with_bit_moved(const Layout *layout, Axis axis, int from, int to) {
  return (Layout){.registers = digits_with_bit_moved(&layout->registers, axis, from, to),
                  .lanes = digits_with_bit_moved(&layout->lanes, axis, from, to),
                  .waves = digits_with_bit_moved(&layout->waves, axis, from, to)};
}

static void push_regrouped(Digits *out, const Digits *digits, Axis axis, int elements, int units,
                           bool keeps_size) {
  FOR_EACH_DIGIT(digit, digits) {
    if (digit->axis != axis) {
      digits_push(out, digit->extent, digit->axis, digit->stride);
      continue;
    }
    int within = (int)gcd(digit->extent, larger(elements / digit->stride, 1));
    digits_push(out, keeps_size ? within : 1, AXIS_COPY, 0);
    digits_push(out, digit->extent / within, axis, digit->stride * within / elements * units);
  }
}

Layout layout_regrouped(const Layout *layout, Axis axis, int elements, int units) {
  Layout regrouped = {};
  digits_push(&regrouped.registers, units, axis, 1);
  push_regrouped(&regrouped.registers, &layout->registers, axis, elements, units, false);
  push_regrouped(&regrouped.lanes, &layout->lanes, axis, elements, units, true);
  push_regrouped(&regrouped.waves, &layout->waves, axis, elements, units, true);
  return regrouped;
}

int layout_extent(const Layout *layout, Axis axis) {
  Point last = layout_point(layout, digits_size(&layout->registers) - 1, digits_size(&layout->lanes) - 1,
                            digits_size(&layout->waves) - 1);
  return last.at[axis] + 1;
}

Layout layout_renamed(const Layout *layout, Axis from, Axis to) {
  return (Layout){.registers = digits_renamed(&layout->registers, from, to),
                  .lanes = digits_renamed(&layout->lanes, from, to),
                  .waves = digits_renamed(&layout->waves, from, to)};
}

// The digit that moves `axis` by `stride`, and where it sits. Its extent is 0 if there is none.
typedef struct {
  int extent, step;
  const Digits *owner;
} Place;

static Place find_digit(const Layout *layout, Axis axis, int stride) {
  const Digits *lists[] = {&layout->registers, &layout->lanes, &layout->waves};
  for (int i = 0; i < COUNT(lists); i++) {
    int step = 1;
    FOR_EACH_DIGIT(digit, lists[i]) {
      if (digit->axis == axis && digit->stride == stride)
        return (Place){.extent = digit->extent, .step = step, .owner = lists[i]};
      step *= digit->extent;
    }
  }
  return (Place){};
}

bool layout_is_exact(const Layout *layout) {
  for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
    int covered = 1;
    for (Place place; (place = find_digit(layout, axis, covered)).extent;)
      covered *= place.extent;
    if (covered != layout_extent(layout, axis))
      return false;
  }
  return true;
}

static Digits reduced_digits(const Digits *digits, Axis axis, Axis leftover, int *parts) {
  Digits reduced = {};
  FOR_EACH_DIGIT(digit, digits) {
    Axis becomes = digit->axis == axis ? leftover : digit->axis;
    digits_push(&reduced, digit->extent, becomes, becomes == AXIS_PART ? *parts : digit->stride);
    if (becomes == AXIS_PART)
      *parts *= digit->extent;
  }
  return reduced;
}

Layout layout_reduced(const Layout *layout, Axis axis, Axis lanes_leftover, Axis waves_leftover) {
  // Waves count their parts first, so that they keep their numbers when the lanes' parts are added up.
  int parts = 1;
  Layout reduced = {.registers = digits_without(&layout->registers, axis)};
  reduced.waves = reduced_digits(&layout->waves, axis, waves_leftover, &parts);
  reduced.lanes = reduced_digits(&layout->lanes, axis, lanes_leftover, &parts);
  return reduced;
}

Digit layout_shared_out(const Layout *parts, Axis axis, Layout *out) {
  *out = layout_renamed(parts, AXIS_PART, AXIS_COPY);
  const Digit *held = nullptr, *sharing = nullptr;
  FOR_EACH_DIGIT(digit, &parts->registers)
    held = digit->axis == axis ? digit : held;
  FOR_EACH_DIGIT(digit, &parts->waves)
    sharing = digit->axis == AXIS_PART ? digit : sharing;
  int shares = held && sharing ? (int)gcd(held->extent, sharing->extent) : 1;
  if (shares == 1)
    return (Digit){1, axis, 1};
  Digit share = {shares, axis, held->stride * (held->extent / shares)};
  Layout shared = {.lanes = parts->lanes};
  FOR_EACH_DIGIT(digit, &parts->registers)
    digits_push(&shared.registers, digit->extent / (digit == held ? shares : 1), digit->axis, digit->stride);
  FOR_EACH_DIGIT(digit, &parts->waves) {
    digits_push(&shared.waves, digit == sharing ? shares : 1, axis, share.stride);
    digits_push(&shared.waves, digit->extent / (digit == sharing ? shares : 1), digit->axis, digit->stride);
  }
  *out = layout_renamed(&shared, AXIS_PART, AXIS_COPY);
  return share;
}

// Walks the source's digits from the fastest, and takes from `wanted` those that each one lands on.
static bool undo_shuffle(const Layout *wanted, const Layout *shuffle, Axis source, Digits *out) {
  *out = (Digits){};
  for (Place place; (place = find_digit(shuffle, source, digits_size(out))).extent;) {
    Digits landed;
    if (!digits_slice(place.owner == &shuffle->lanes ? &wanted->lanes : &wanted->registers, place.step,
                      place.extent, &landed))
      return false;
    digits_append(out, &landed);
  }
  return true;
}

bool layout_before_shuffle(const Layout *wanted, const Layout *shuffle, Layout *out_fetch) {
  int at_once = digits_size(&shuffle->registers), registers = digits_size(&wanted->registers);
  Digits further;
  if (registers % at_once || !digits_slice(&wanted->registers, at_once, registers / at_once, &further) ||
      !undo_shuffle(wanted, shuffle, AXIS_SOURCE_REGISTER, &out_fetch->registers) ||
      !undo_shuffle(wanted, shuffle, AXIS_SOURCE_LANE, &out_fetch->lanes))
    return false;
  digits_append(&out_fetch->registers, &further);
  out_fetch->waves = wanted->waves;
  return true;
}

bool layout_of_tile(TileSide inner, TileSide outer, int run, int threads, int wave_size, Layout *out) {
  if (inner.extent % run)
    return false;
  int along = (int)gcd(inner.extent / run, threads), across = threads / along;
  if (outer.extent % across)
    return false;
  Digits registers = {}, all = {};
  digits_push(&registers, run, inner.axis, 1);
  digits_push(&registers, inner.extent / (run * along), inner.axis, run * along);
  digits_push(&registers, outer.extent / across, outer.axis, across);
  digits_push(&all, along, inner.axis, run);
  digits_push(&all, across, outer.axis, 1);
  *out = layout_of_threads(&registers, &all, wave_size);
  return true;
}
