// Orders a loop's instructions by hand, where the back end would put each read just before its use.
//
// Take a trip with eight matrix instructions M, each of which needs a read r of LDS, and with two loads g for
// a later trip. A read takes longer than a matrix instruction, so in the plain order the matrix unit mostly
// waits (w):
//
//   barrier  g g  r w M  r w M  r w M  r w M  r w M  r w M  r w M  r w M
//
// stretch.c cuts the instructions into phases, here of four, and puts each read a phase ahead:
//
//   barrier  r r r r  w  M r M r M r g M r g  w  M M M M
//
// defer.c then runs the last phase after the next barrier, where it covers the first reads:
//
//   barrier  r M r M r M r M  w  M r M r M r g M r g
//
// Each step keeps more values in registers. pressure.c counts those, and interleave.c takes the boldest order
// that fits.
#pragma once

#include "dialect/blockwise.h"

typedef enum { WORK_OTHER, WORK_MATRIX, WORK_READ, WORK_LOAD, WORK_STORE, WORK_HANDOFF, WORK_BORDER } Work;

// Reads and stores are of LDS, and loads of global memory. A handoff is the barrier after which a wave
// multiplies; its slot is full by then, so reads may pass it. Nothing crosses a border by itself.
Work work_of(MlirOperation op);
Operations ops_of(Arena *arena, MlirBlock block);
Operations with_work(Arena *arena, Operations ops, Work work);
Operations some_of(Operations ops, int first, int count);
// A fence, across which the back end moves nothing. The second may also wait there for the reads before it.
MlirOperation build_order(Builder *b);
MlirOperation build_waiting_order(Builder *b, bool after_reads);

// Replaces a loop by one that also carries `next`, as its last arguments. With no `initial`, they start as
// zeros.
void carry_too(Arena *arena, MlirOperation *loop, Values initial, Values next);

enum { CYCLES_PER_LOAD = 64 }; // of the matrix unit, that it takes to hide one

typedef struct {
  int phase, cycles; // matrix instructions in a phase, and the cycles of each
  bool shares_simd;  // with another wave, which passes the same barriers at the same time
  bool has_softmax;
  bool has_no_gaps; // since the vector unit does the multiplying
} Pace;

bool is_exponential(MlirOperation op);
bool takes_no_instruction(MlirOperation op); // it only names registers

// What computes the operands of `products` from LDS, in the order of need.
typedef struct {
  Operations reads, arithmetic;
} WideningWork;

WideningWork widening_for(Arena *arena, Operations ops, Operations products);

// For each product, the ops that make the loop's next values once it is done.
Operations *scaling_after(Arena *arena, Operations ops, Operations products, MlirOperation border);

// Ways to order the ops that lie between two borders: by phases; in batches, each of which waits for its own
// reads; or so that all loads start at once and the products run while they are on their way.
typedef void StretchOrder(Arena *arena, Operations ops, MlirOperation border, const Pace *pace);
StretchOrder order_by_phases, order_in_batches, put_loads_first;

// Starts each load whose value goes into LDS a trip early, in a new loop, if they all can.
void advance_loads(Arena *arena, MlirOperation loop);

// Does the same for the loads that are marked so, such as those of scales.
void load_ahead_where_marked(Arena *arena, MlirOperation loop);

int64_t peak_registers(Arena *arena, MlirOperation loop);

// Passes each value that needs unpacking through a rock.threadwise_hold. False if none does.
bool hold_loaded_values(Arena *arena, Operations loads);

// Runs `tail`, the last matrix instructions of a loop's body, at the start of the next trip, and once more
// after the loop. Returns the new loop, or the old one if something else in the body needs their sums.
MlirOperation defer_to_next_trip(Arena *arena, MlirOperation loop, Operations tail);
