#include "tools/rock-run/run.h"

#include "runtime/inputs.h"
#include "runtime/npy.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

static const char clear_line[] = "\r\033[K";

typedef struct {
  double next_seconds;
  bool shown;
} ProgressLine;

static double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void show_progress(const SimulatorProgress *progress, void *context) {
  ProgressLine *line = context;
  if (seconds_now() < line->next_seconds)
    return;
  *line = (ProgressLine){seconds_now() + 0.2, true};
  fprintf(stderr, "%slaunch %d of %d, %.32s: %lld of %lld workgroups", clear_line, progress->launch + 1,
          progress->launches, progress->kernel, (long long)progress->workgroups_done,
          (long long)progress->workgroups);
}

static const char *plural(int count) { return count == 1 ? "" : "s"; }

static bool write_results(const RunOptions *options, const Simulation *simulation, Error *error) {
  FileBatch batch = {};
  bool ok = !options->stats || simulation_write_statistics(simulation, &batch, options->stats, error);
  for (int i = 0; ok && !options->simulator.estimate && i < options->outputs.count; i++)
    ok = npy_write(&batch, options->outputs.at[i], &simulation->outputs.at[i], error);
  return batch_finish(&batch, ok, error);
}

static void report(const RunOptions *options, const Bundle *bundle, const Simulation *simulation) {
  bool estimate = options->simulator.estimate;
  int launches = simulation->launches.count;
  fprintf(stderr, "rock-run: %s %d launch%s on the %s simulator, with checks %s\n",
          estimate ? "estimated" : "ran", launches, launches == 1 ? "" : "es", bundle->arch,
          estimate || options->simulator.no_checks ? "off" : "on");
  if (estimate && options->outputs.count)
    fprintf(stderr, "rock-run: warning: an estimate computes no results, so --output is not written\n");
  for (int i = 0; estimate && !options->stats && i < launches; i++) {
    const LaunchStatistics *launch = &simulation->launches.at[i];
    long long instructions = 0;
    for (int j = 0; j < launch->instructions.count; j++)
      instructions += launch->instructions.at[j].executions;
    printf("%s: %lld instructions, %lld LDS conflict cycles, %lld bytes read, %lld bytes written\n",
           launch->kernel, instructions, (long long)launch->lds_conflict_cycles,
           (long long)launch->global_bytes_read, (long long)launch->global_bytes_written);
  }
}

bool run_entry(const RunOptions *options, const Bundle *bundle, const BundleEntry *entry,
               const Tensor *inputs, Simulation *out_simulation, Error *error) {
  *out_simulation = (Simulation){};
  if (options->wants_gpu)
    return fail(error, "rock-run has no driver for a %s GPU; use --device simulator", bundle->arch);
  if (options->outputs.count && options->outputs.count != entry->outputs.count)
    return fail(error, "%s has %d output%s, but --output was given %d time%s", options->path,
                entry->outputs.count, plural(entry->outputs.count), options->outputs.count,
                plural(options->outputs.count));
  SimulatorOptions simulator = options->simulator;
  ProgressLine line = {.next_seconds = seconds_now() + 0.5};
  simulator.on_progress = isatty(STDERR_FILENO) ? show_progress : nullptr;
  simulator.context = &line;
  bool ok = simulate(bundle, entry, inputs, &simulator, out_simulation, error);
  if (line.shown)
    fputs(clear_line, stderr);
  if (!ok || !write_results(options, out_simulation, error))
    return false;
  report(options, bundle, out_simulation);
  return true;
}

const BundleEntry *find_entry(const RunOptions *options, const Bundle *bundle, Error *error) {
  if (!options->entry)
    return &bundle->main;
  for (int i = 0; i < bundle->entries.count; i++)
    if (strcmp(bundle->entries.at[i].name, options->entry) == 0)
      return &bundle->entries.at[i];
  fail(error, "%s has no entry \"%s\"", options->path, options->entry);
  return nullptr;
}

bool make_inputs(const RunOptions *options, const Bundle *bundle, BufferIndices indices, Tensor *inputs,
                 Error *error) {
  bool all_random = options->simulator.estimate && options->inputs.count == 0;
  for (int i = 0; i < indices.count; i++) {
    const ElementInfo *element = element_info(bundle->buffers.at[indices.at[i]].type.element);
    all_random &= element->kind == NUMBER_FLOAT || element->bytes == 1;
  }
  if (!all_random && options->inputs.count != indices.count) {
    fail(error, "%s has %d input%s, but --input was given %d time%s", options->path, indices.count,
         plural(indices.count), options->inputs.count, plural(options->inputs.count));
    for (int i = 0; i < indices.count; i++)
      fail(error, "%s%s %s", error->message, i ? "," : "; it takes",
           tensor_label(&bundle->buffers.at[indices.at[i]].type).chars);
    return false;
  }
  for (int i = 0; i < indices.count; i++)
    if (!tensor_from_source(all_random ? "random" : options->inputs.at[i],
                            &bundle->buffers.at[indices.at[i]].type, (uint64_t)i, &inputs[i], error))
      return fail(error, "input %d: %s", i, error->message);
  return true;
}

bool run_folder(const RunOptions *options, Error *error) {
  Bundle bundle;
  const BundleEntry *entry =
      bundle_load(options->path, &bundle, error) ? find_entry(options, &bundle, error) : nullptr;
  int input_count = entry ? entry->inputs.count : 0;
  Tensor *inputs = NEW(&bundle.arena, Tensor, input_count);
  Simulation simulation = {};
  bool ok = entry && make_inputs(options, &bundle, entry->inputs, inputs, error) &&
            run_entry(options, &bundle, entry, inputs, &simulation, error);
  simulation_free(&simulation);
  for (int i = 0; i < input_count; i++)
    tensor_free(&inputs[i]);
  bundle_free(&bundle);
  return ok;
}
