// What a tuner has measured. A file lists every trial, so that a search can go on and files can merge; the
// reader picks the best. It needs no MLIR.
#pragma once

#include "support/arena.h"
#include "support/error.h"

enum { TUNING_FORMAT = 1 };

typedef enum { COST_CYCLES, COST_MICROSECONDS, COST_UNIT_COUNT } CostUnit; // the less trusted first

typedef struct {
  const char *arch, *kernel, *perf_config;
  CostUnit unit;
  double cost; // of all the kernel's launches; infinite if it did not compile, run or verify
} Measurement;

typedef LIST(Measurement) Measurements;

bool tuning_file_read(Arena *arena, const char *path, Measurements *all, Error *error); // adds to them
bool tuning_file_write(Measurements all, const char *path, Error *error);               // all or nothing

// Of the same trial, in the same unit. Null if there is none.
Measurement *find_measurement(Measurements all, const Measurement *like);
// A trial that is there already keeps its lower cost, unless either failed.
void add_measurement(Arena *arena, Measurements *all, Measurement measurement);

// The best of each kernel on each chip. A time beats any modelled count, and the earlier wins a tie.
Measurements best_measurements(Arena *arena, Measurements all);
