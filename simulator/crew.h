// The host threads that run one launch. Each has the state of one workgroup, and takes tasks in order.
#pragma once

#include "simulator/simulator.h"
#include "simulator/workgroup.h"

typedef struct {
  Workgroup *group;
  Counts totals;
} Worker;

typedef struct {
  const Dispatch *dispatch;
  const SimulatorOptions *options;
  SimulatorProgress progress;
  LIST(Worker) workers;
} Crew;

// Sets the error of the worker's group if it fails.
typedef bool Task(Worker *worker, int64_t number, void *context);

bool crew_hire(Arena *arena, Crew *crew, Error *error);
// Reports the failed task with the lowest number, whatever the order of the threads.
bool crew_run(Crew *crew, int64_t tasks, Task *task, void *context, Error *error);

// Each adds part of the latest workgroup's counts to the worker's totals.
void tally_instructions(Worker *worker, int64_t times);
void tally_bytes(Worker *worker);
LaunchStatistics crew_statistics(Arena *arena, const Crew *crew);

// Fills the totals as if every workgroup had run.
bool estimate_launch(Arena *arena, Crew *crew, Error *error);
