// A layout says which element of a tile each (register, lane, wave) holds.
//
// Write the register, lane or wave number in mixed radix, fastest digit first. Each digit adds its value
// times a stride to one axis. Operand A of the 16x16x32 MFMA, where register e of lane l holds
// A[l % 16][l / 16 * 8 + e], is
//
//   registers "8 k*1"    lanes "16 m*1, 4 k*8"
//
// An extent can be any number, so a tile of 80 or 96 costs one more digit.
#pragma once

#include "layout/axes.h"
#include "support/arena.h"

#include <stdint.h>

enum { MAX_DIGITS = 12 }; // each at least doubles a count, and a lane has at most 2^12 registers

typedef struct {
  int extent; // 0 ends a list
  Axis axis;
  int stride;
} Digit;

typedef struct {
  Digit at[MAX_DIGITS + 1];
} Digits;

typedef struct {
  Digits registers, lanes, waves;
} Layout;

typedef struct {
  int at[LAYOUT_AXIS_COUNT];
} Point;

#define FOR_EACH_DIGIT(digit, digits) for (const Digit *digit = (digits)->at; digit->extent; digit++)

// Adds the slowest digit. One of extent 1 is dropped, and one that continues the last is merged with it.
void digits_push(Digits *digits, int extent, Axis axis, int stride);
void digits_append(Digits *digits, const Digits *slower);
int digits_size(const Digits *digits);
bool digits_equal(const Digits *a, const Digits *b);
Point digits_point(const Digits *digits, int number);
int digits_number(const Digits *digits, Point point); // the inverse; it ignores axes that no digit names

// The digits that count `extent` numbers, `step` apart. False if that would cut a digit unevenly.
bool digits_slice(const Digits *digits, int step, int extent, Digits *out);

Digits digits_along(const Digits *digits, Axis axis);
Digits digits_without(const Digits *digits, Axis axis);

const char *digits_text(Arena *arena, const Digits *digits);
bool digits_parse(const char *text, Digits *out);

// Cuts the digits of a thread's number into those of its lane and of its wave. They must allow that.
Layout layout_of_threads(const Digits *registers, const Digits *threads, int wave_size);

typedef struct {
  Axis axis;
  int extent;
} TileSide;

// Neighbouring threads take neighbouring runs along `inner`. False unless they can share the tile evenly.
bool layout_of_tile(TileSide inner, TileSide outer, int run, int threads, int wave_size, Layout *out);

// The same elements, with the registers that are adjacent along `axis` first.
Layout layout_led_by(const Layout *layout, Axis axis);

// The same elements in runs along the first register digit that are twice as long: a lane and its neighbour
// along that axis trade half their registers. Returns the distance between those lanes, or 0 if there are
// none.
int layout_with_longer_runs(const Layout *layout, Layout *out);

// The same elements in runs that are twice as long, and held twice: a lane and its neighbour along the axis
// of the first register digit both get all that either has. Returns their distance, or 0 if there are none.
int layout_pooled(const Layout *layout, Layout *out);

// Renumbers `axis` so that bit `from` of a coordinate becomes the lower bit `to`, and those between move up.
// Both are given as strides. Digits that have such a bit must have extents that allow it.
Layout layout_with_bit_moved(const Layout *layout, Axis axis, int from, int to);

// Counts `axis` in units of which `units` stand for each `elements`, a power of two. Those who held parts of
// one such group then all hold its units.
Layout layout_regrouped(const Layout *layout, Axis axis, int elements, int units);

int layout_extent(const Layout *layout, Axis axis);
Point layout_point(const Layout *layout, int reg, int lane, int wave);
Layout layout_renamed(const Layout *layout, Axis from, Axis to);
bool layout_is_exact(const Layout *layout); // each element is held once, copies aside

// What is left when `axis` is reduced away. Its lanes and waves become `leftover`: AXIS_COPY if they
// took part in the reduction, or AXIS_PART if each keeps a partial result.
Layout layout_reduced(const Layout *layout, Axis axis, Axis lanes_leftover, Axis waves_leftover);

// Waves that each hold a part of the same sums can share out the finished ones, by taking over the slowest
// register digit along `axis`, or some of it. Returns what they take. Its extent is 1 if that is nothing.
Digit layout_shared_out(const Layout *parts, Axis axis, Layout *out);

// What each lane must fetch so that `shuffle`, which acts on a few registers at a time, delivers `wanted`.
// The law: wanted(r, l) = fetch(shuffle(r, l)). False if no layout says it.
bool layout_before_shuffle(const Layout *wanted, const Layout *shuffle, Layout *out_fetch);
