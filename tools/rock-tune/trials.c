#include "tools/rock-tune/tuner.h"

#include "rock-c/Tuning.h"
#include "rock-c/Verify.h"
#include "runtime/inputs.h"
#include "runtime/sizes.h"
#include "support/numbers.h"

#include <math.h>
#include <string.h>

static void keep_kernel(const RockTunableKernel *kernel, void *context) {
  Tuner *tuner = context;
  Arena *arena = &tuner->arena;
  TunedKernel kept = {.name = arena_printf(arena, "%s", kernel->name)};
  for (int i = 0; i < kernel->numCandidates; i++)
    PUSH(arena, kept.candidates, arena_printf(arena, "%s", kernel->candidates[i]));
  PUSH(arena, tuner->kernels, kept);
  tuner->arch = arena_printf(arena, "%s", kernel->arch);
  tuner->trials = (int)larger(tuner->trials, kernel->numCandidates);
}

bool list_kernels(Tuner *tuner, Error *error) {
  if (!succeeded_or_print(rockListSearchSpace(tuner->source, options_from(tuner->flags), tuner->most_trials,
                                              keep_kernel, tuner)))
    return fail(error, "%s does not compile", tuner->source.name);
  return tuner->trials || fail(error, "%s has no GEMM or attention to tune", tuner->source.name);
}

bool is_our_trial(const Tuner *tuner, int number) {
  return number % tuner->shards == tuner->shard % tuner->shards;
}

Measurements trial_numbered(Tuner *tuner, int number, CostUnit unit) {
  Measurements trial = {};
  for (const TunedKernel *kernel = tuner->kernels.at; kernel < tuner->kernels.at + tuner->kernels.count;
       kernel++) {
    if (number >= kernel->candidates.count)
      continue;
    Measurement measurement = {.arch = tuner->arch,
                               .kernel = kernel->name,
                               .perf_config = kernel->candidates.at[number],
                               .unit = unit,
                               .cost = 0};
    if (!find_measurement(tuner->measurements, &measurement))
      PUSH(&tuner->arena, trial, measurement);
  }
  return trial;
}

RockOptions options_of(Tuner *tuner, Measurements trial) {
  CompileFlags flags = {};
  for (int i = 0; i < tuner->flags.count; i++)
    PUSH(&tuner->arena, flags, tuner->flags.at[i]);
  for (const Measurement *m = trial.at; m < trial.at + trial.count; m++)
    PUSH(&tuner->arena, flags,
         (RockOption){"perf-config", arena_printf(&tuner->arena, "%s=%s", m->kernel, m->perf_config)});
  return options_from(flags);
}

// Only integers, which may be lengths, change what a kernel does. Random floats cost no memory.
static bool draw_workload(Tuner *tuner, const Bundle *fixed, Workload *workload, Error *error) {
  BufferIndices buffers = fixed->main.inputs;
  void **integers = NEW(&tuner->arena, void *, buffers.count);
  for (int i = 0; i < buffers.count; i++) {
    const TensorType *type = &fixed->buffers.at[buffers.at[i]].type;
    bool is_float = element_info(type->element)->kind == NUMBER_FLOAT;
    PUSH(&tuner->arena, workload->inputs, (Tensor){});
    if (!(is_float ? tensor_random(type, (uint64_t)i, 0, 0, &workload->inputs.at[i], error)
                   : tensor_create(type, &workload->inputs.at[i], error)))
      return false;
    integers[i] = is_float ? nullptr : workload->inputs.at[i].data;
  }
  CompileFlags flags = {};
  for (int i = 0; i < tuner->flags.count + workload->sizes.count; i++)
    PUSH(&tuner->arena, flags,
         i < tuner->flags.count ? tuner->flags.at[i] : workload->sizes.at[i - tuner->flags.count]);
  return succeeded(rockDrawInputs(tuner->source, options_from(flags), 1, integers), error);
}

bool draw_inputs(Tuner *tuner, const Bundle *bundle, Error *error) {
  bool ok = true;
  for (int plan = tuner->workloads.count; ok && plan <= bundle->main.plans.count; plan++) {
    const int64_t *usual = entry_plan(&bundle->main, plan).usual;
    PUSH(&tuner->arena, tuner->workloads, (Workload){});
    Workload *workload = &tuner->workloads.at[plan];
    for (int i = 0; i < bundle->sizes.count; i++)
      PUSH(&tuner->arena, workload->sizes,
           (RockOption){"size",
                        arena_printf(&tuner->arena, "%s=%ld", bundle->sizes.at[i].name, (long)usual[i])});
    Bundle fixed;
    ok = bundle_at_sizes(bundle, &bundle->main, usual, &fixed, error) &&
         draw_workload(tuner, &fixed, workload, error);
    bundle_free(&fixed);
  }
  return ok;
}

void charge_launch(Bill *bill, const char *launch, double cost) {
  if (strncmp(launch, "combine_", strlen("combine_")) != 0) {
    const char *digest = strrchr(launch, '_');
    bill->last = nullptr;
    for (Measurement *m = bill->trial.at; digest && m < bill->trial.at + bill->trial.count; m++)
      if (strlen(m->kernel) == (size_t)(digest - launch) && !strncmp(m->kernel, launch, strlen(m->kernel)))
        bill->last = m;
  }
  if (bill->last)
    bill->last->cost += cost;
}

void record_trial(Tuner *tuner, Measurements trial) {
  for (Measurement *m = trial.at; m < trial.at + trial.count; m++) {
    m->cost = m->cost > 0 ? m->cost : INFINITY;
    add_measurement(&tuner->arena, &tuner->measurements, *m);
  }
}
