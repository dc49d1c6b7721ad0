// Measures the trials here: by timing on a GPU, or else by the simulator's model.
#include "tools/rock-tune/tuner.h"

#include "rock-c/Verify.h"
#include "runtime/api.h"
#include "runtime/gpu_run.h"
#include "runtime/host_memory.h"
#include "runtime/sizes.h"
#include "simulator/simulator.h"
#include "tools/status_line.h"

#include <math.h>

bool choose_device(Tuner *tuner, Error *error) {
  tuner->on_gpu = tuner->device != DEVICE_SIMULATOR && gpu_open(tuner->arch, -1, &tuner->gpu, error);
  if (tuner->on_gpu || (tuner->device != DEVICE_GPU && simulator_knows(tuner->arch)))
    return true;
  return tuner->device == DEVICE_SIMULATOR ? fail(error, "the simulator does not run %s", tuner->arch)
                                           : false;
}

static bool time_launches(Tuner *tuner, const Bundle *bundle, const Tensor *inputs, Bill *bill,
                          Error *error) {
  GpuTiming timing = {.launch_seconds = NEW(&tuner->arena, double, bundle->main.launches.count)};
  if (!gpu_run(&tuner->gpu, bundle, &bundle->main, inputs, &(GpuRunOptions){.timing = &timing}, nullptr,
               error))
    return false;
  for (int i = 0; i < bundle->main.launches.count; i++)
    charge_launch(bill, bundle->main.launches.at[i].kernel, timing.launch_seconds[i] * 1e6);
  return true;
}

static bool model_launches(Tuner *, const Bundle *bundle, const Tensor *inputs, Bill *bill, Error *error) {
  Simulation simulation;
  bool ok =
      simulate(bundle, &bundle->main, inputs, &(SimulatorOptions){.estimate = true}, &simulation, error);
  for (int i = 0; ok && i < simulation.launches.count; i++)
    charge_launch(bill, simulation.launches.at[i].kernel, (double)simulation.launches.at[i].model.cycles);
  simulation_free(&simulation);
  return ok;
}

// Each plan of a dynamic bundle has kernels of its own, and runs at the sizes that it is for.
static bool measure_plans(Tuner *tuner, const Bundle *bundle, Measurements trial, Error *error) {
  bool ok = true;
  for (int plan = 0; ok && plan < tuner->workloads.count; plan++) {
    Bundle fixed;
    ok = bundle_at_sizes(bundle, &bundle->main, entry_plan(&bundle->main, plan).usual, &fixed, error);
    if (ok && tuner->on_gpu)
      ok = time_launches(tuner, &fixed, tuner->workloads.at[plan].inputs.at, &(Bill){.trial = trial}, error);
    else if (ok)
      ok = model_launches(tuner, &fixed, tuner->workloads.at[plan].inputs.at, &(Bill){.trial = trial}, error);
    bundle_free(&fixed);
  }
  return ok;
}

// A candidate that fails is passed over, but a fault on a GPU may spoil all later runs, and ends the search.
static bool try(Tuner *tuner, Measurements trial, Error *error) {
  RockBundle handle;
  bool ran = succeeded(rockCompile(tuner->source, options_of(tuner, trial), nullptr, &handle), error);
  const Bundle *bundle = bundle_of(handle);
  if (bundle && !draw_inputs(tuner, bundle, error)) {
    rockBundleDestroy(handle);
    return false;
  }
  ran = ran && measure_plans(tuner, bundle, trial, error);
  bool fatal = !ran && bundle && tuner->on_gpu;
  rockBundleDestroy(handle);
  if (!ran)
    fail(error, "%s=%s%s failed: %s", trial.at[0].kernel, trial.at[0].perf_config,
         trial.count > 1 ? ", with others," : "", error->message);
  if (!ran && !fatal) {
    status_clear();
    fprintf(stderr, "rock-tune: warning: %s\n", error->message);
  }
  record_trial(tuner, trial);
  return tuning_file_write(tuner->measurements, tuner->output, error) && !fatal;
}

bool search(Tuner *tuner, Error *error) {
  int tried = 0;
  bool ok = true;
  for (int number = 0; ok && number < tuner->trials; number++) {
    Measurements trial = trial_numbered(tuner, number, tuner->on_gpu ? COST_MICROSECONDS : COST_CYCLES);
    if (!is_our_trial(tuner, number) || !trial.count)
      continue;
    status_show("trial %d of %d", number + 1, tuner->trials);
    ok = try(tuner, trial, error);
    tried++;
  }
  status_clear();
  if (ok && tuner->on_gpu)
    fprintf(stderr, "rock-tune: timed %d trials on %s\n", tried, tuner->gpu.name);
  else if (ok)
    fprintf(stderr, "rock-tune: modelled %d trials on the %s simulator\n", tried, tuner->arch);
  return ok;
}

static RockError run_on_gpu(RockBundle handle, void *const *inputs, void *const *outputs, RockLaunchHook hook,
                            void *context) {
  Tuner *tuner = context;
  const Bundle *bundle = bundle_of(handle);
  Tensor *results = NEW(&tuner->arena, Tensor, bundle->main.outputs.count);
  HostRun host;
  Error error;
  bool ok = host_run_begin(bundle, &bundle->main, inputs, outputs, hook, &host, &error) &&
            gpu_run(&tuner->gpu, bundle, &bundle->main, host.inputs,
                    &(GpuRunOptions){.after_launch = host.after_launch}, results, &error);
  host_run_end(&host, ok ? results : nullptr);
  for (int i = 0; i < bundle->main.outputs.count; i++)
    tensor_free(&results[i]);
  return rock_result(ok, &error);
}

static void print_report(const char *text, void *) {
  status_clear();
  fputs(text, stderr);
}

bool verify_winners(Tuner *tuner, Measurements winners, Error *error) {
  RockVerification how = {
      .seed = 1, .run = tuner->on_gpu ? run_on_gpu : nullptr, .report = print_report, .userData = tuner};
  bool right;
  status_show("verifying the winners");
  if (!succeeded_or_print(rockVerify(tuner->source, options_of(tuner, winners), nullptr, &how, &right)))
    return fail(error, "the winners in %s could not be verified", tuner->output);
  for (int i = 0; !right && i < winners.count; i++)
    find_measurement(tuner->measurements, &winners.at[i])->cost = INFINITY;
  return right ||
         (tuning_file_write(tuner->measurements, tuner->output, error) &&
          fail(error, "the winners give a wrong result, and are now marked as failed in %s", tuner->output));
}
