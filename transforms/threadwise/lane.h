// Writes the program of one lane. A tile becomes the short vectors that the lane holds of it, and every
// coordinate becomes an index over the lane's and the wave's numbers.
#pragma once

#include "dialect/blockwise.h"
#include "scalar/runs.h"
#include "target/chips.h"
#include "transforms/schedule/schedule.h"

// A lane's share of a tile: its registers in order, in pieces of one width.
typedef struct {
  Values pieces;
  int width;
} Registers;

typedef struct {
  Emitter emitter; // first, so that its hook can find the rest
  Lifter lifter;
  ExprPool *pool;
  const Chip *chip;
  int waves;
  const Index *lane, *wave, *thread;
  int width;          // of VARIABLE_ELEMENT, in what is being emitted
  bool loads_ahead;   // in what is being emitted
  MlirValue lds;      // all of it, as bytes
  int rings_end;      // in bytes, with their mbarriers
  int scratch_end;    // if not 0, all of LDS past this byte is free
  Table beside_rings; // the ops that need scratch while slots are in use; others take it over the rings
  Table tiles;        // Registers, by tile
  Table views;        // flat memrefs, by ring
  Table mbarriers;    // likewise
  Table written;      // the buffers that the kernel writes

  // A ring with mbarriers keeps its place from one tile to the next. In a role, these count the workgroup's
  // earlier tiles, their trips, and the trips that this tile has had. `fill` is that of the current trip.
  const Index *round, *earlier_trips, *trips, *fill;
} Lane;

enum { PER_LANE = USES(VARIABLE_LANE) | USES(VARIABLE_WAVE) | USES(VARIABLE_LOCAL) };

// Indices.
MlirValue emit_integer(Lane *l, Builder *b, const Index *index, MlirType type);
MlirValue emit_nonnegative(Lane *l, Builder *b, const Index *index);

// Global memory. Where `width` elements start, if one instruction can move them; else null.
const Index *access_start(const Lane *l, MlirValue buffer, const Index *index, const Expr *guard, int width);
MlirValue emit_load(Lane *l, Builder *b, const Expr *read, const Index *start, int width);
void emit_store(Lane *l, Write write, const Index *start, int width);

// Expressions, for several elements at once.
MlirValue emit_lane_leaf(Emitter *emitter, Builder *b, const Expr *x);
MlirValue emit_serial(Lane *l, const Expr *serial);
MlirValue emit_vector(Lane *l, const Expr *x, int width);  // splat, if x is the same for every element
void load_ahead(Lane *l, const Expr *read, int width);     // starts its loads, and unpacks nothing
MlirValue load_with_neighbours(Lane *l, const Expr *read); // one element, from a run that others may share
void emit_write(Lane *l, Write write, int width);

const Expr *lane_value(Lane *l, MlirValue value);
const Expr *spell_out(Rewrite *rewrite, const Expr *x); // what the chips have no instruction for

// Two neighbouring elements of an operand, as a vector. See pairs.c.
MlirValue emit_pair(Lane *l, Rewrite *spelling, const Expr *const elements[2]);
// The index of a read, in a form that is quicker to compute if it is a code.
const Index *place_in_table(Lane *l, Rewrite *spelling, const Expr *read);

// The same guard, with the bounds that a window's taps must keep merged into one test.
Exprs with_taps_as_bits(Exprs conjuncts);

// What is emitted between these runs only where the guard holds.
void open_guard(Lane *l, const Expr *guard);
void close_guard(Lane *l, const Expr *guard);

// Registers.
Registers registers_of(const Lane *l, MlirValue tile);
void set_registers(Lane *l, MlirValue tile, Registers registers);
MlirValue take_registers(Lane *l, Registers from, int first, int count);
Registers regrouped(Lane *l, Registers from, int width);
const Index *lane_coordinate(const Lane *l, const Layout *layout, Axis axis); // of register 0
const Index *register_coordinate(const Lane *l, const Layout *layout, int reg, Axis axis);
const Index *digits_coordinate(const Digits *digits, const Index *number, Axis axis);

// The registers of `tile` that hold `count` elements of `anchor`, from its register `first`. One, if they are
// equal.
MlirValue matching_registers(Lane *l, MlirValue tile, const Layout *anchor, int first, int count);

// The values of this lane and of the one a distance away, in either order.
Values values_across(Lane *l, MlirValue x, int distance);

// A word whose byte i, from the lowest, is byte `from[i]` of two words. Those of the second count from 4.
enum { HIGH_WORD = 4 };
MlirValue build_picked_bytes(Builder *b, MlirValue low, MlirValue high, const int from[4]);

// LDS.

MlirValue build_lds_view(Lane *l, MlirType element, int offset_bytes, int64_t count);
MlirValue load_lds(Lane *l, MlirValue view, const Index *offset, int count); // an aligned run
void store_lds(Lane *l, MlirValue view, const Index *offset, MlirValue run);

// The slot that an op names by its ring and trip. Its fill counts the times that any slot has been filled.
typedef struct {
  Ring ring;
  MlirValue view;
  const Index *fill, *start;
} Slot;

Slot slot_of(Lane *l, MlirOperation op);
const Index *sibling_start(const Slot *slot, int sibling);
bool emit_direct_copy(Lane *l, const Expr *read, int width, const Slot *slot, const Index *offset,
                      int displacement);
const Index *unswizzled_offset(const LdsLayout *lds, const Index *const at[AXIS_COUNT]);

// Reads an operand from a slot, each run the first time that it is asked for.
typedef struct SlotReader SlotReader;
SlotReader *slot_reader(Lane *l, MlirValue slot, const Layout *wanted, bool transposed); // null if it cannot
MlirValue read_slot(SlotReader *reader, int first, int count);

// Reads single elements of a slot, as parts of the words of aligned runs, each of which is loaded once. Null
// if a swizzled place depends on more than the lane.
typedef struct WordReader WordReader;
WordReader *word_reader(Lane *l, MlirValue slot);
const Expr *read_element(WordReader *reader, const Index *position);
MlirValue read_words_transposed(WordReader *reader, const Index *position, MlirType run);

// One for each op. False once an error is reported.
typedef bool Lowering(Lane *l, MlirOperation op);
Lowering lower_ring, lower_load_tile, lower_store_tile, lower_tile_map, lower_tile_gemm, lower_tile_reduce,
    lower_tile_trade, lower_tile_pool, lower_tile_any, lower_tile_scalar, lower_roles, lower_tma_copy,
    lower_acquire, lower_release, lower_tile_pick, lower_tile_convert, lower_follow, lower_tile_widen,
    lower_tile_scan, lower_tile_sort;

bool lower_block(Lane *l, MlirBlock block, MlirOperation last);

int64_t reduce_scratch_bytes(const Lane *l, MlirOperation reduce);
int64_t order_scratch_bytes(const Lane *l, MlirOperation op); // of a scan or a sort
LdsLayout scratch_of_convert(MlirOperation op);
int scratch_start(const Lane *l, MlirOperation op);
void wait_for_scratch(Lane *l); // until nobody uses it any more
bool allocate_lds(Lane *l, MlirOperation function, Operations ops);

// In a role, only its own waves meet.
MlirOperation meet_waves(Lane *l, int64_t copies_in_flight);
