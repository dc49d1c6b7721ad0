#include "tools/rock-run/examine.h"

#include "rock-c/Verify.h"
#include "runtime/api.h"
#include "runtime/gpu_run.h"
#include "runtime/host_memory.h"
#include "simulator/simulator.h"
#include "tools/compile_flags.h"

enum { SEED = 1 };

typedef struct {
  Arena arena;
  const Gpu *gpu; // null for the simulator
  CompileFlags flags;
  Finding *finding;
} Examination;

static bool source_of(Examination *e, const Probe *probe, Scale scale, const char *arch,
                      RockSource *out_source, Error *error) {
  const char *text = probe_text(&e->arena, probe, scale, arch, error);
  if (text)
    *out_source = rockSourceFromMemory(probe->name, text, strlen(text));
  return text;
}

static void keep_perf_config(const char *explanation, void *examination) {
  static const char label[] = "perf_config: ";
  Finding *finding = ((Examination *)examination)->finding;
  const char *found = strstr(explanation, label);
  if (!found)
    return;
  found += strlen(label);
  snprintf(finding->perf_config, sizeof finding->perf_config, "%.*s", (int)strcspn(found, " \n"), found);
}

static void keep_report(const char *report, void *examination) {
  fail(&((Examination *)examination)->finding->details, "%s", report);
}

static RockError run_on_own_gpu(RockBundle handle, void *const *inputs, void *const *outputs,
                                RockLaunchHook hook, void *examination) {
  Examination *e = examination;
  const Bundle *bundle = bundle_of(handle);
  Tensor *results = NEW(&e->arena, Tensor, bundle->main.outputs.count);
  HostRun host;
  Error error;
  bool ok = host_run_begin(bundle, &bundle->main, inputs, outputs, hook, &host, &error) &&
            gpu_run(e->gpu, bundle, &bundle->main, host.inputs,
                    &(GpuRunOptions){.after_launch = host.after_launch}, results, &error);
  host_run_end(&host, ok ? results : nullptr);
  for (int i = 0; i < bundle->main.outputs.count; i++)
    tensor_free(&results[i]);
  return rock_result(ok, &error);
}

// The small problem takes the tiles of the large one, so that what is checked is what is timed.
static bool check(Examination *e, RockSource small, bool *out_right, Error *error) {
  CompileFlags flags = e->flags;
  if (*e->finding->perf_config)
    PUSH(&e->arena, flags, (RockOption){"perf-config", e->finding->perf_config});
  RockVerification verification = {
      .seed = SEED, .run = e->gpu ? run_on_own_gpu : nullptr, .report = keep_report, .userData = e};
  return succeeded(rockVerify(small, options_from(flags), nullptr, &verification, out_right), error);
}

static bool model(const Bundle *bundle, const Tensor *inputs, Finding *finding, Error *error) {
  Simulation simulation;
  bool ok =
      simulate(bundle, &bundle->main, inputs, &(SimulatorOptions){.estimate = true}, &simulation, error);
  for (int i = 0; ok && i < simulation.launches.count; i++) {
    const CycleModel *launch = &simulation.launches.at[i].model;
    finding->modelled_seconds += (double)launch->cycles / (launch->megahertz * 1e6);
  }
  simulation_free(&simulation);
  return ok;
}

static bool measure(Examination *e, RockSource large, const Bundle *bundle, Error *error) {
  const BundleEntry *entry = &bundle->main;
  Tensor *inputs = NEW(&e->arena, Tensor, entry->inputs.count);
  void **pointers = NEW(&e->arena, void *, entry->inputs.count);
  bool ok = true;
  for (int i = 0; ok && i < entry->inputs.count; i++) {
    ok = tensor_create(&bundle->buffers.at[entry->inputs.at[i]].type, &inputs[i], error);
    pointers[i] = inputs[i].data;
  }
  for (int i = 0; i < entry->launches.count; i++) {
    e->finding->flops += (double)entry->launches.at[i].flops;
    e->finding->bytes += (double)entry->launches.at[i].bytes;
  }
  ok = ok && succeeded(rockDrawInputs(large, options_from(e->flags), SEED, pointers), error);
  if (ok && simulator_knows(bundle->arch))
    ok = model(bundle, inputs, e->finding, error);
  GpuTiming timing = {};
  if (ok && e->gpu)
    ok = gpu_run(e->gpu, bundle, entry, inputs, &(GpuRunOptions){.timing = &timing}, nullptr, error);
  e->finding->seconds = timing.seconds;
  for (int i = 0; i < entry->inputs.count; i++)
    tensor_free(&inputs[i]);
  return ok;
}

void examine(const Probe *probe, const char *arch, bool on_gpu, Finding *out_finding) {
  *out_finding = (Finding){.verdict = VERDICT_FAILED};
  Gpu gpu = {};
  Examination e = {.gpu = on_gpu ? &gpu : nullptr, .finding = out_finding};
  PUSH(&e.arena, e.flags, (RockOption){"arch", arch});
  RockObserver observer = {.explanation = keep_perf_config, .userData = &e};
  RockSource small, large;
  RockBundle bundle = {};
  Error *error = &out_finding->details;
  bool right = false;
  bool checked = (!on_gpu || gpu_open(arch, -1, &gpu, error)) &&
                 source_of(&e, probe, SCALE_SMALL, arch, &small, error) &&
                 source_of(&e, probe, SCALE_LARGE, arch, &large, error) &&
                 succeeded(rockCompile(large, options_from(e.flags), &observer, &bundle), error) &&
                 check(&e, small, &right, error);
  if (checked && right)
    *error = (Error){};
  if (checked && !right)
    out_finding->verdict = VERDICT_WRONG;
  else if (checked && measure(&e, large, bundle_of(bundle), error))
    out_finding->verdict = VERDICT_RIGHT;
  rockBundleDestroy(bundle);
  gpu_close(&gpu);
  arena_free(&e.arena);
}
