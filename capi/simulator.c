// rock-c/Simulator.h
#include "rock-c/Simulator.h"

#include "runtime/api.h"
#include "runtime/host_memory.h"
#include "runtime/sizes.h"
#include "simulator/simulator.h"

static RockError simulate_main(const Bundle *bundle, void *const *inputs, void *const *outputs,
                               const RockSimulatorOptions *given) {
  const BundleEntry *entry = &bundle->main;
  RockSimulatorOptions chosen = given ? *given : (RockSimulatorOptions){};
  HostRun run;
  Simulation simulation = {};
  Error error;
  bool ok = host_run_begin(bundle, entry, inputs, outputs, chosen.afterLaunch, &run, &error);
  SimulatorOptions options = {
      .no_checks = chosen.noChecks, .threads = chosen.threads, .after_launch = run.after_launch};
  ok = ok && simulate(bundle, entry, run.inputs, &options, &simulation, &error);
  host_run_end(&run, ok ? simulation.outputs.at : nullptr);
  simulation_free(&simulation);
  return rock_result(ok, &error);
}

RockError rockSimulateAt(RockBundle handle, int index, const int64_t *sizes, void *const *inputs,
                         void *const *outputs, const RockSimulatorOptions *options) {
  const Bundle *bundle = bundle_of(handle);
  const BundleEntry *entry = bundle ? bundle_entry(bundle, index) : nullptr;
  if (!entry)
    return rock_error("the bundle has no such entry");
  Bundle fixed;
  Error error;
  RockError failure = bundle_at_sizes(bundle, entry, sizes, &fixed, &error)
                          ? simulate_main(&fixed, inputs, outputs, options)
                          : rock_error(error.message);
  bundle_free(&fixed);
  return failure;
}

RockError rockSimulate(RockBundle bundle, int entry, void *const *inputs, void *const *outputs,
                       const RockSimulatorOptions *options) {
  return rockSimulateAt(bundle, entry, nullptr, inputs, outputs, options);
}
