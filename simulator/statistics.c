// Sums what the workgroups counted, and writes it as JSON.
#include "simulator/crew.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

void tally_instructions(Worker *worker, int64_t times) {
  const InstructionCount *counts = worker->group->counts.instructions;
  for (int i = 0; i < worker->group->dispatch->program.count; i++) {
    worker->totals.instructions[i].executions += times * counts[i].executions;
    worker->totals.instructions[i].lds_conflict_cycles += times * counts[i].lds_conflict_cycles;
  }
}

void tally_bytes(Worker *worker) {
  worker->totals.global_bytes_read += worker->group->counts.global_bytes_read;
  worker->totals.global_bytes_written += worker->group->counts.global_bytes_written;
}

static MnemonicCount *count_of(Arena *arena, LaunchStatistics *launch, const char *mnemonic) {
  for (int i = 0; i < launch->instructions.count; i++)
    if (strcmp(launch->instructions.at[i].mnemonic, mnemonic) == 0)
      return &launch->instructions.at[i];
  PUSH(arena, launch->instructions, (MnemonicCount){arena_printf(arena, "%s", mnemonic)});
  return &launch->instructions.at[launch->instructions.count - 1];
}

static int by_mnemonic(const void *a, const void *b) {
  return strcmp(((const MnemonicCount *)a)->mnemonic, ((const MnemonicCount *)b)->mnemonic);
}

LaunchStatistics crew_statistics(Arena *arena, const Crew *crew) {
  Program program = crew->dispatch->program;
  LaunchStatistics launch = {.kernel = crew->dispatch->launch->kernel};
  if (crew->durations)
    launch.model = crew_cycles(arena, crew);
  for (const Worker *worker = crew->workers.at; worker < crew->workers.at + crew->workers.count; worker++) {
    launch.global_bytes_read += worker->totals.global_bytes_read;
    launch.global_bytes_written += worker->totals.global_bytes_written;
    for (int i = 0; i < program.count; i++) {
      InstructionCount total = worker->totals.instructions[i];
      if (total.executions == 0)
        continue;
      MnemonicCount *count = count_of(arena, &launch, program.at[i].mnemonic);
      count->executions += total.executions;
      count->lds_conflict_cycles += total.lds_conflict_cycles;
      launch.lds_conflict_cycles += total.lds_conflict_cycles;
    }
  }
  qsort(launch.instructions.at, (size_t)launch.instructions.count, sizeof(MnemonicCount), by_mnemonic);
  return launch;
}

static json_t *model_json(const CycleModel *model) {
  json_t *busy = json_object(), *spent = json_object();
  for (Unit i = 0; i < UNIT_COUNT; i++)
    json_object_set_new(busy, unit_name(i), json_real(model->busy[i]));
  for (Spent i = 0; i < SPENT_COUNT; i++)
    json_object_set_new(spent, spent_name(i), json_real(model->spent[i]));
  return json_pack("{s:s, s:o, s:o}", "bound", model_bound(model), "busy", busy, "waves", spent);
}

static json_t *launch_json(const LaunchStatistics *launch) {
  json_t *executions = json_object(), *conflicts = json_object();
  for (int i = 0; i < launch->instructions.count; i++) {
    MnemonicCount count = launch->instructions.at[i];
    json_object_set_new(executions, count.mnemonic, json_integer(count.executions));
    if (count.lds_conflict_cycles)
      json_object_set_new(conflicts, count.mnemonic, json_integer(count.lds_conflict_cycles));
  }
  return json_pack("{s:s, s:o, s:I, s:o, s:I, s:I, s:I, s:o}", "kernel", launch->kernel, "instructions",
                   executions, "lds_conflict_cycles", (json_int_t)launch->lds_conflict_cycles,
                   "lds_conflict_cycles_by_instruction", conflicts, "global_bytes_read",
                   (json_int_t)launch->global_bytes_read, "global_bytes_written",
                   (json_int_t)launch->global_bytes_written, "modelled_cycles",
                   (json_int_t)launch->model.cycles, "model", model_json(&launch->model));
}

bool simulation_write_statistics(const Simulation *simulation, FileBatch *batch, const char *path,
                                 Error *error) {
  FILE *stream = batch_open(batch, path, error);
  if (!stream)
    return false;
  json_t *launches = json_array(), *json = json_pack("{s:o}", "launches", launches);
  for (int i = 0; i < simulation->launches.count; i++)
    json_array_append_new(launches, launch_json(&simulation->launches.at[i]));
  json_dumpf(json, stream, JSON_INDENT(1) | JSON_REAL_PRECISION(3));
  fputc('\n', stream);
  json_decref(json);
  return true;
}
