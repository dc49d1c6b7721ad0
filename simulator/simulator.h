// Runs a bundle's AMD code object on the host, one instruction at a time. It is stricter than a GPU: it stops
// at races, missing waits, hazards and stray accesses. docs/simulator.md lists them.
#pragma once

#include "runtime/bundle.h"

typedef struct {
  const char *kernel;
  int launch, launches;
  int64_t workgroups_done, workgroups;
} SimulatorProgress;

typedef struct {
  bool no_checks; // faster; an access outside all memory and an unknown instruction still stop the run
  bool estimate; // runs one workgroup of each kind, without checks: the counts are right, the results are not
  bool model_cycles; // which an estimate always does
  int threads;       // 0 for one per core
  int64_t sample;    // if not 0, only that many workgroups run at each end of a launch
  int64_t max_steps; // instructions after which a workgroup counts as stuck; 0 for 2^30
  // Called on the caller's thread between workgroups, if not null.
  void (*on_progress)(const SimulatorProgress *progress, void *context);
  void *context;
  LaunchHook after_launch;
} SimulatorOptions;

typedef struct {
  const char *mnemonic;
  int64_t executions; // summed over waves
  int64_t lds_conflict_cycles;
} MnemonicCount;

typedef enum { UNIT_MATRIX, UNIT_VECTOR, UNIT_LDS, UNIT_L1, UNIT_L2, UNIT_HBM, UNIT_COUNT } Unit;

// What a wave does with a cycle: it issues, or it waits for one of the rest.
typedef enum {
  SPENT_ISSUING,
  SPENT_ON_MATRIX_PIPE,
  SPENT_ON_VECTOR_UNIT,
  SPENT_ON_SCALAR_UNIT,
  SPENT_ON_OPERANDS,
  SPENT_ON_LDS_QUEUE,
  SPENT_ON_LDS_DATA,
  SPENT_ON_MEMORY_QUEUE,
  SPENT_ON_MEMORY_DATA,
  SPENT_AT_BARRIERS,
  SPENT_COUNT,
} Spent;

typedef struct {
  int64_t offset;
  const char *text; // of the instruction; null if fewer stall
  double share;     // of the waves' cycles
} Stall;

enum { LONGEST_STALLS = 3 };

typedef struct {
  int64_t cycles, launch_cycles; // the first includes the second
  int megahertz;                 // at which they would pass, if the chip kept its peak clock
  int64_t workgroups;
  int compute_units, residents; // that get work, and workgroups on each at once
  double busy[UNIT_COUNT];      // as a share of what the whole chip could do in those cycles
  double spent[SPENT_COUNT];    // as a share of the waves' cycles
  Stall stalls[LONGEST_STALLS];
} CycleModel;

const char *unit_name(Unit unit);
const char *spent_name(Spent spent);
// The busiest unit, if it is busy half of the time; else the launch's overhead, or latency.
const char *model_bound(const CycleModel *model);

typedef struct {
  const char *kernel;
  CycleModel model;                 // for an estimate, or if the options ask for it
  LIST(MnemonicCount) instructions; // those that ran, sorted by name
  int64_t lds_conflict_cycles;
  int64_t global_bytes_read, global_bytes_written;
} LaunchStatistics;

typedef struct {
  LIST(Tensor) outputs;
  LIST(LaunchStatistics) launches;
  Arena arena;
} Simulation;

bool simulator_knows(const char *arch);

// Runs an entry on one tensor for each of its inputs. As on a GPU, an in-place result overwrites its input,
// whose memory the output then borrows; no other input changes. The caller frees the simulation, even on
// failure, and before the bundle and the inputs.
bool simulate(const Bundle *bundle, const BundleEntry *entry, const Tensor *inputs,
              const SimulatorOptions *options, Simulation *out_simulation, Error *error);
void simulation_free(Simulation *simulation);

// Writes the statistics as the JSON of `rock-run --stats`.
bool simulation_write_statistics(const Simulation *simulation, FileBatch *batch, const char *path,
                                 Error *error);
