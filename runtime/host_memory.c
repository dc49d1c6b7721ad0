#include "runtime/host_memory.h"

#include <string.h>

static void show_pointers(int launch, const Tensor *buffers, void *context) {
  HostRun *run = context;
  for (int i = 0; i < run->bundle->buffers.count; i++)
    run->shown[i] = buffers[i].data;
  run->callers_hook.call(launch, run->shown, run->callers_hook.userData);
}

bool host_run_begin(const Bundle *bundle, const BundleEntry *entry, void *const *inputs, void *const *outputs,
                    RockLaunchHook after_launch, HostRun *out_run, Error *error) {
  HostRun *run = out_run;
  *run = (HostRun){.after_launch = {after_launch.call ? show_pointers : nullptr, run},
                   .bundle = bundle,
                   .entry = entry,
                   .outputs = outputs,
                   .callers_hook = after_launch};
  run->inputs = NEW(&run->arena, Tensor, entry->inputs.count);
  run->shown = NEW(&run->arena, void *, bundle->buffers.count);
  for (int i = 0; i < entry->inputs.count; i++) {
    if (!inputs || !inputs[i])
      return fail(error, "input %d is null", i);
    run->inputs[i] = (Tensor){.type = bundle->buffers.at[entry->inputs.at[i]].type, .data = inputs[i]};
  }
  for (int i = 0; i < entry->outputs.count; i++)
    if (!outputs || (!outputs[i] && position_in(entry->inputs, entry->outputs.at[i]) < 0))
      return fail(error, "output %d is null", i);
  return true;
}

void host_run_end(HostRun *run, const Tensor *results) {
  for (int i = 0; results && i < run->entry->outputs.count; i++) {
    int input = position_in(run->entry->inputs, run->entry->outputs.at[i]);
    void *wanted = run->outputs[i] ? run->outputs[i] : run->inputs[input].data;
    if (wanted != results[i].data)
      memcpy(wanted, results[i].data, tensor_bytes(&results[i].type));
  }
  arena_free(&run->arena);
}
