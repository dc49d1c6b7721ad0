// All work is on the default stream, which the copies also use.
#include "runtime/gpu_run.h"

#include "runtime/executor.h"

#include <stdlib.h>

enum {
  GARBAGE_BYTE = 0xff, // NaN in most float types, so that what no kernel wrote shows
  FLUSH_BYTES = 256 << 20,
  LEAST_RUNS = 5,
  MOST_RUNS = 101,
};
static const double timing_budget_seconds = 0.1;

typedef struct {
  const Gpu *gpu;
  const Bundle *bundle;
  const BundleEntry *entry;
  GpuModule module;
  Executor executor;
  LIST(DeviceAddress) allocations;
  LIST(DriverEvent) events;
  Arena arena;
  Error *error;
} Run;

// With a copy of the data, or garbage if there is none.
static bool allocate(Run *run, size_t bytes, const char *purpose, const void *data,
                     DeviceAddress *out_address) {
  const Gpu *gpu = run->gpu;
  if (!gpu_allocate(gpu, bytes, purpose, out_address, run->error))
    return false;
  PUSH(&run->arena, run->allocations, *out_address);
  return !bytes || gpu_check(gpu,
                             data ? gpu->upload(*out_address, data, bytes)
                                  : gpu->fill(*out_address, GARBAGE_BYTE, bytes, nullptr),
                             run->error, "cannot fill %s", purpose);
}

static bool prepare(Run *run, const Tensor *inputs) {
  const BundleEntry *entry = run->entry;
  DeviceAddress workspace, *in = NEW(&run->arena, DeviceAddress, entry->inputs.count),
                           *out = NEW(&run->arena, DeviceAddress, entry->outputs.count);
  if (!check_input_types(run->bundle, entry, inputs, run->error) ||
      !module_load(run->gpu, run->bundle, &run->module, run->error))
    return false;
  for (int i = 0; i < entry->inputs.count; i++)
    if (!allocate(run, tensor_bytes(&inputs[i].type), arena_printf(&run->arena, "input %d", i),
                  inputs[i].data, &in[i]))
      return false;
  for (int i = 0; i < entry->outputs.count; i++) {
    const BundleBuffer *buffer = &run->bundle->buffers.at[entry->outputs.at[i]];
    size_t bytes = tensor_bytes(&buffer->type);
    const void *zeros = buffer->gaps ? arena_alloc(&run->arena, bytes) : nullptr;
    if (!output_has_home(run->bundle, entry, i) &&
        !allocate(run, bytes, arena_printf(&run->arena, "output %d", i), zeros, &out[i]))
      return false;
  }
  size_t bytes;
  return workspace_bytes(run->bundle, entry, nullptr, &bytes, run->error) &&
         allocate(run, bytes, "the workspace", nullptr, &workspace) &&
         executor_create(&run->module, entry, workspace, &run->executor, run->error) &&
         executor_bind(&run->executor, in, out, run->error) && executor_record(&run->executor, run->error);
}

static bool download(Run *run, int buffer, Tensor *tensor) {
  const TensorType *type = &run->bundle->buffers.at[buffer].type;
  return (tensor->data || tensor_create(type, tensor, run->error)) &&
         (!tensor_bytes(type) ||
          gpu_check(run->gpu,
                    run->gpu->download(tensor->data, run->executor.addresses[buffer], tensor_bytes(type)),
                    run->error, "cannot download buffer %d", buffer));
}

static bool finish(Run *run) {
  return gpu_check(run->gpu, run->gpu->synchronize(nullptr), run->error, "the %s failed", run->gpu->name);
}

static bool run_step(Run *run, int index, Tensor *buffers) {
  const Launch *launch = &run->entry->launches.at[index];
  if (!executor_step(&run->executor, index, nullptr, run->error))
    return false;
  if (!finish(run))
    return fail(run->error, "launch %d of kernel %s: %s", index, launch->kernel, run->error->message);
  for (int i = 0; i < run->bundle->buffers.count; i++)
    if (launch_takes(launch, i) && !download(run, i, &buffers[i]))
      return false;
  return true;
}

static bool run_steps(Run *run, LaunchHook hook) {
  Tensor *buffers = NEW(&run->arena, Tensor, run->bundle->buffers.count);
  bool ok = true;
  for (int i = 0; ok && i < run->entry->launches.count; i++)
    if ((ok = run_step(run, i, buffers)))
      hook.call(i, buffers, hook.context);
  for (int i = 0; i < run->bundle->buffers.count; i++)
    tensor_free(&buffers[i]);
  return ok;
}

static bool mark_time(Run *run, int index) {
  const Gpu *gpu = run->gpu;
  if (index == run->events.count) {
    DriverEvent event;
    if (!gpu_check(gpu, gpu->create_event(&event, 0), run->error, "cannot create a timer"))
      return false;
    PUSH(&run->arena, run->events, event);
  }
  return gpu_check(gpu, gpu->record_event(run->events.at[index], nullptr), run->error, "cannot set a timer");
}

// Times one run, whole or by its launches. The flush also keeps the GPU busy while the host enqueues the
// rest.
static bool time_once(Run *run, DeviceAddress flush, bool by_launch, float (*milliseconds)[MOST_RUNS],
                      int sample) {
  const Gpu *gpu = run->gpu;
  int parts = by_launch ? run->entry->launches.count : 1;
  bool ok =
      gpu_check(gpu, gpu->fill(flush, 0, FLUSH_BYTES, nullptr), run->error, "cannot flush the caches") &&
      mark_time(run, 0);
  for (int i = 0; ok && i < parts; i++)
    ok = (by_launch ? executor_step(&run->executor, i, nullptr, run->error)
                    : executor_launch(&run->executor, nullptr, run->error)) &&
         mark_time(run, i + 1);
  ok = ok && finish(run);
  for (int i = 0; ok && i < parts; i++)
    ok = gpu_check(gpu,
                   gpu->get_milliseconds(&milliseconds[i][sample], run->events.at[i], run->events.at[i + 1]),
                   run->error, "cannot read a timer");
  return ok;
}

static int compare_floats(const void *a, const void *b) {
  return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static double median_seconds(float *milliseconds, int count) {
  qsort(milliseconds, (size_t)count, sizeof(float), compare_floats);
  int middle = count / 2;
  return milliseconds[middle] / 1e3;
}

static bool time_runs(Run *run, GpuTiming *timing) {
  int launches = run->entry->launches.count;
  float whole[1][MOST_RUNS], (*parts)[MOST_RUNS] = arena_alloc(&run->arena, sizeof whole * (size_t)launches);
  DeviceAddress flush;
  if (!gpu_allocate(run->gpu, FLUSH_BYTES, "flushing the caches", &flush, run->error))
    return false;
  PUSH(&run->arena, run->allocations, flush);
  timing->runs = 0;
  double spent = 0;
  while (timing->runs < LEAST_RUNS || (timing->runs < MOST_RUNS && spent < timing_budget_seconds)) {
    if (!time_once(run, flush, false, whole, timing->runs) ||
        (timing->launch_seconds && !time_once(run, flush, true, parts, timing->runs)))
      return false;
    spent += whole[0][timing->runs++] / 1e3;
  }
  timing->seconds = median_seconds(whole[0], timing->runs);
  for (int i = 0; timing->launch_seconds && i < launches; i++)
    timing->launch_seconds[i] = median_seconds(parts[i], timing->runs);
  return true;
}

bool gpu_run(const Gpu *gpu, const Bundle *bundle, const BundleEntry *entry, const Tensor *inputs,
             const GpuRunOptions *options, Tensor *out_outputs, Error *error) {
  Run run = {.gpu = gpu, .bundle = bundle, .entry = entry, .error = error};
  for (int i = 0; out_outputs && i < entry->outputs.count; i++)
    out_outputs[i] = (Tensor){};
  DriverContext earlier = gpu_enter(gpu);
  bool ok = prepare(&run, inputs) && (options->after_launch.call && entry->launches.count
                                          ? run_steps(&run, options->after_launch)
                                          : executor_launch(&run.executor, nullptr, error) && finish(&run));
  for (int i = 0; ok && out_outputs && i < entry->outputs.count; i++)
    ok = download(&run, entry->outputs.at[i], &out_outputs[i]);
  // After the results, since each run changes an in-place buffer again.
  ok = ok && (!options->timing || time_runs(&run, options->timing));

  for (int i = 0; i < run.events.count; i++)
    gpu->destroy_event(run.events.at[i]);
  executor_free(&run.executor);
  for (int i = 0; i < run.allocations.count; i++)
    gpu_deallocate(gpu, run.allocations.at[i]);
  module_free(&run.module);
  gpu_leave(gpu, earlier);
  arena_free(&run.arena);
  return ok;
}
