// Orders a loop's instructions by hand, where the back end would put each read just before its use.
#pragma once

#include "dialect/blockwise.h"

typedef enum { WORK_OTHER, WORK_MATRIX, WORK_READ, WORK_LOAD, WORK_STORE, WORK_TURN, WORK_BORDER } Work;

// Reads and stores are of LDS, and loads of global memory. A turn is the barrier after which a wave
// multiplies; its slot is full by then, so reads may pass it. Nothing crosses a border by itself.
Work work_of(MlirOperation op);
Operations ops_of(Arena *arena, MlirBlock block);

int64_t peak_registers(Arena *arena, MlirOperation loop);

// Passes each value that needs unpacking through a rock.threadwise_hold. False if none does.
bool hold_loaded_values(Arena *arena, Operations loads);

// Runs `tail`, the last matrix instructions of a loop's body, at the start of the next trip, and once more
// after the loop. Returns the new loop, or the old one if something else in the body needs their sums.
MlirOperation defer_to_next_trip(Arena *arena, MlirOperation loop, Operations tail);
