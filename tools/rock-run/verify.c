#include "tools/rock-run/verify.h"

#include "rock-c/Verify.h"
#include "runtime/api.h"
#include "runtime/host_memory.h"

#include <string.h>

typedef struct {
  RunOptions *options;
  const char *report;
} Verifier;

static RockError fill_inputs(RockBundle handle, void *const *pointers, void *verifier) {
  RunOptions *options = ((Verifier *)verifier)->options;
  const Bundle *bundle = bundle_of(handle);
  Tensor *inputs = NEW(&options->arena, Tensor, bundle->main.inputs.count);
  Error error;
  bool ok = make_inputs(options, bundle, bundle->main.inputs, inputs, &error);
  for (int i = 0; i < bundle->main.inputs.count; i++) {
    if (ok)
      memcpy(pointers[i], inputs[i].data, tensor_bytes(&inputs[i].type));
    tensor_free(&inputs[i]);
  }
  return rock_result(ok, &error);
}

static RockError run(RockBundle handle, void *const *inputs, void *const *outputs, RockLaunchHook hook,
                     void *verifier) {
  RunOptions *asked = ((Verifier *)verifier)->options;
  const Bundle *bundle = bundle_of(handle);
  Tensor *results = NEW(&asked->arena, Tensor, bundle->main.outputs.count);
  HostRun host;
  Error error;
  bool ok = host_run_begin(bundle, &bundle->main, inputs, outputs, hook, &host, &error);
  // The run that looks for a wrong launch writes no file a second time.
  RunOptions again = {asked->path, .device = asked->device, .simulator = asked->simulator,
                      .after_launch = host.after_launch};
  ok = ok && run_entry(hook.call ? &again : asked, bundle, &bundle->main, host.inputs, results, &error);
  host_run_end(&host, ok ? results : nullptr);
  for (int i = 0; i < bundle->main.outputs.count; i++)
    tensor_free(&results[i]);
  return rock_result(ok, &error);
}

static void keep_report(const char *text, void *context) {
  Verifier *verifier = context;
  verifier->report = arena_printf(&verifier->options->arena, "%s", text);
}

bool verify_graph(RunOptions *options, CompileFlags flags, uint64_t seed) {
  if (options->entry)
    PUSH(&options->arena, flags, (RockOption){"entry", options->entry});
  Verifier verifier = {options, ""};
  RockVerification verification = {
      seed, options->inputs.count ? fill_inputs : nullptr, run, keep_report, &verifier, options->export};
  RockObserver observer = terminal_observer();
  bool right;
  succeeded_or_print(
      rockVerify(rockSourceFromFile(options->path), options_from(flags), &observer, &verification, &right));
  // With `--stats -`, standard output holds JSON and nothing else.
  bool to_stdout = right && !(options->stats && !strcmp(options->stats, "-"));
  fputs(verifier.report, to_stdout ? stdout : stderr);
  return right;
}
