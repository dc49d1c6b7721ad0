// rock-c/Simulator.h
#include "rock-c/Simulator.h"

#include "runtime/api.h"
#include "runtime/host_memory.h"
#include "simulator/simulator.h"

RockError rockSimulate(RockBundle handle, int index, void *const *inputs, void *const *outputs,
                       const RockSimulatorOptions *given) {
  const Bundle *bundle = bundle_of(handle);
  const BundleEntry *entry = bundle ? bundle_entry(bundle, index) : nullptr;
  if (!entry)
    return rock_error("the bundle has no such entry");
  RockSimulatorOptions chosen = given ? *given : (RockSimulatorOptions){};
  HostRun run;
  Simulation simulation = {};
  Error error;
  bool ok = host_run_begin(bundle, entry, inputs, outputs, chosen.afterLaunch, &run, &error);
  SimulatorOptions options = {chosen.noChecks, .threads = chosen.threads, .after_launch = run.after_launch};
  ok = ok && simulate(bundle, entry, run.inputs, &options, &simulation, &error);
  host_run_end(&run, ok ? simulation.outputs.at : nullptr);
  simulation_free(&simulation);
  return rock_result(ok, &error);
}
