// Writes the program of one workgroup. A call emits one op of the blockwise level, so callers read like
// kernels.
#pragma once

#include "dialect/kernel.h"
#include "transforms/blockwise/operand.h"

// The part of a kernel's axes that a tile covers. Along an axis that is left out, it has one element, the
// first.
typedef struct {
  const Index *tile_number[AXIS_COUNT];
  int64_t tile[AXIS_COUNT];
} Window;

// What a kernel may assume of the launch before its own, on a chip where they overlap.
typedef struct {
  bool is_known;
  Values written; // the buffers of its operands that that launch writes
} Precedence;

typedef struct {
  Emitter emitter;
  ExprPool *pool;
  const Chip *chip;
  Kernel kernel;                 // its buffers are the function's arguments
  int64_t first, grid, all;      // this launch takes `grid` of all the kernel's workgroups, from the first
  const Index *workgroups;       // at the sizes of a run, where `grid` is their most
  const Index *live[AXIS_COUNT]; // its tiles cover so much of each axis
  int waves, lds_bytes, padding_bytes; // the last are among the LDS bytes
  Precedence precedence;
  bool has_awaited;
} Workgroup;

// These return the workgroup's tile of the results.
Window lower_rows(Workgroup *w);
Window lower_products(Workgroup *w);
Window walk_products(Workgroup *w); // whose epilogue reduces; the tile has only the other axes

// Computes a tile of a kernel with products, and makes those writes. Returns the epilogue's arguments.
Values multiply_tile(Workgroup *w, const Window *tile, Writes writes);
Layout layout_of_sums(Workgroup *w);

// Lets the last workgroup of each cell run the followers' rows of that cell. See gridwise/followers.h.
void lower_followers(Workgroup *w, const Window *tile, const Kernel *followers, int count,
                     MlirValue counters);

// Sets the launch's size, and returns the workgroup's number, changed so that each die gets runs of numbers.
// HIP counts a launch's lanes in 32 bits, so a kernel that has more is cut into several launches.
const Index *begin_grid(Workgroup *w, const Index *workgroups, int waves);
Window place_tile(Workgroup *w, const Tiling *tiling); // begins the grid of a kernel with products

const Index *tiles_along(const Workgroup *w, Axis axis, int64_t tile);

// The digits of a workgroup's number, from the fastest. Each call takes one, of so many values.
typedef struct {
  const Index *number, *weight, *all;
} Counting;

const Index *next_digit(Counting *counting, const Index *values);

// Before the first wait, a kernel may read only what is settled.
bool is_settled(const Workgroup *w, Exprs elements);
void await_launches(Workgroup *w);

// Gives an index a line of its own in the IR.
const Index *named(const Expr *x, Range range);

Window window_along(Window window, Axis axis, const Index *tile_number, int64_t tile);
Window window_only(const Window *window, Uses axes);
const Index *window_coordinate(const Window *window, Axis axis); // in the kernel, of the tile's element

// An expression of the kernel, over the tile's axes. Past the kernel's end it is `padding` along `padded`,
// and any value along other axes.
const Expr *in_window(Workgroup *w, const Window *window, const Expr *x, Axis padded, const Expr *padding);
Writes writes_in_window(Workgroup *w, const Window *window, Writes writes);

// Whether an operand that does not vary along `shared` is read by one workgroup alone, and is too large to be
// worth keeping in a cache for the next launch.
bool is_streamed(const Workgroup *w, const Window *window, Uses shared, const Expr *operand);

// Tiles come in as EXPR_ARGUMENTs, by position.
const Expr *tile_element(Workgroup *w, int position, MlirValue tile);
MlirValue map_tiles(Workgroup *w, const Layout *layout, Values tiles, const Expr *element);
void write_tiles(Workgroup *w, const Layout *layout, Values tiles, Writes writes);

// How often lanes must trade their runs for an access to be as wide as it can be.
int trades_for(const Workgroup *w, Layout layout, const Expr *access);
MlirValue trade_runs(Workgroup *w, MlirValue tile);

// An epilogue makes its loads before the loop, as far as it has the registers.
typedef struct {
  Layout layout; // after the trades
  int trades;    // of the sums
  Writes writes;
  Exprs reads;
  Values loaded;
} Epilogue;

Epilogue begin_epilogue(Workgroup *w, const Layout *layout, Writes writes);
void end_epilogue(Workgroup *w, const Epilogue *epilogue, Values results);

MlirValue reduce_tile(Workgroup *w, MlirValue tile, Opcode combiner, const Layout *result);

MlirValue pick_sibling(Workgroup *w, MlirValue tile, int sibling);
MlirValue any_in_wave(Workgroup *w, MlirValue conditions);
const Expr *scalar_of_tile(Workgroup *w, MlirValue tile); // which has one element

typedef struct {
  OperandPlan plan;
  Exprs elements; // for each sibling; none if the ring is held
  MlirValue value;
} OperandRing;

// One operand of a product: a slot of a ring, or a register tile with no plan.
typedef struct {
  MlirValue value;
  const OperandPlan *plan;
  MlirValue slot;      // to release afterwards, or null
  MlirValue exponents; // a tile, or null
} Factor;

OperandRing ring_for(Workgroup *w, Operand operand, int64_t slots);
// All of a GEMM's A for one tile, computed once, in a ring that has a slot for each trip.
OperandRing hold_rows(Workgroup *w, const Window *tile, const Layout *wanted, const Mma *mma);
void fill(Workgroup *w, const OperandRing *ring, const Index *trip);
Factor acquire(Workgroup *w, const OperandRing *ring, const Index *trip);
void release(Workgroup *w, Factor factor);
MlirValue multiply_tiles(Workgroup *w, const Mma *mma, Axis depth, Factor a, Factor b, MlirValue accumulator);

typedef struct {
  MlirOperation op;
  Values carried;
} Loop;

const Index *trip_variable(const Index *first, const Index *end);
Loop loop_begin(Workgroup *w, const Index *first, const Index *end, Values carried);
Loop repeat_begin(Workgroup *w, const Index *trips, Values carried); // from 0; a single trip needs no loop
Loop walk_begin(Workgroup *w, const Index *tiles, Values carried);   // likewise, by VARIABLE_TILE
Values loop_end(Workgroup *w, Loop loop, Values carried);

// Between these, tiles are updated only if `condition` holds, in which all lanes of a wave must agree.
MlirOperation update_begin(Workgroup *w, MlirValue condition, Values tiles);
Values update_end(Workgroup *w, MlirOperation update, Values tiles);
