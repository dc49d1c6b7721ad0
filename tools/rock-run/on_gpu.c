#include "tools/rock-run/run.h"

#include "runtime/gpu_run.h"

bool run_on_gpu(Job *job, const Gpu *gpu, Error *error) {
  int launches = job->entry->launches.count;
  GpuTiming timing = {.launch_seconds = NEW(job->figures.arena, double, launches)};
  GpuRunOptions options = {job->after_launch, job->options->time ? &timing : nullptr};
  if (!gpu_run(gpu, job->bundle, job->entry, job->inputs, &options, job->outputs, error))
    return false;
  text_printf(&job->summary, "rock-run: ran %d launch%s on the GPU, %s\n", launches,
              launches == 1 ? "" : "es", gpu->name);
  if (!options.timing)
    return true;
  for (int i = 0; i < launches; i++)
    text_printf(&job->figures, "%s: %.2f us\n", job->entry->launches.at[i].kernel,
                timing.launch_seconds[i] * 1e6);
  text_printf(&job->figures, "total: %.2f us as one graph, the median of %d runs with cold caches\n",
              timing.seconds * 1e6, timing.runs);
  return true;
}
