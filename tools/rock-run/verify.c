#include "tools/rock-run/verify.h"

#include "rock-c/Verify.h"
#include "runtime/api.h"
#include "runtime/host_memory.h"
#include "runtime/inputs.h"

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
  RunOptions again = {.path = asked->path,
                      .device = asked->device,
                      .gpu = asked->gpu,
                      .simulator = asked->simulator,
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

// Files say what the sizes are, but only a bundle knows how. So this costs a compile.
static bool add_sizes_of_files(RunOptions *options, CompileFlags *flags) {
  RunOptions numbers = {.inputs = options->inputs};
  bool has_files = false, has_ranges = false;
  for (int i = 0; i < options->inputs.count; i++)
    has_files |= source_is_file(options->inputs.at[i]);
  for (int i = 0; i < options->sizes.count; i++)
    if (strpbrk(options->sizes.at[i], "./"))
      has_ranges = true;
    else
      PUSH(&options->arena, numbers.sizes, options->sizes.at[i]);
  RockBundle handle;
  if (!has_files || !has_ranges || strcmp(options->path, "-") == 0)
    return true;
  if (!succeeded_or_print(
          rockCompile(rockSourceFromFile(options->path), options_from(*flags), nullptr, &handle)))
    return false;
  const Bundle *bundle = bundle_of(handle);
  int64_t sizes[MAX_SIZES] = {};
  Error error;
  bool ok = find_sizes(&numbers, bundle, &bundle->main, sizes, &error);
  for (int i = 0; ok && i < bundle->sizes.count; i++)
    PUSH(&options->arena, *flags,
         (RockOption){"size",
                      arena_printf(&options->arena, "%s=%ld", bundle->sizes.at[i].name, (long)sizes[i])});
  if (!ok)
    fprintf(stderr, "rock-run: error: %s\n", error.message);
  arena_free(&numbers.arena);
  rockBundleDestroy(handle);
  return ok;
}

bool verify_graph(RunOptions *options, CompileFlags flags, uint64_t seed) {
  if (options->entry)
    PUSH(&options->arena, flags, (RockOption){"entry", options->entry});
  if (!add_sizes_of_files(options, &flags))
    return false;
  Verifier verifier = {options, ""};
  RockVerification verification = {.seed = seed,
                                   .fillInputs = options->inputs.count ? fill_inputs : nullptr,
                                   .run = run,
                                   .report = keep_report,
                                   .userData = &verifier,
                                   .exportFolder = options->export};
  RockObserver observer = terminal_observer();
  bool right;
  succeeded_or_print(
      rockVerify(rockSourceFromFile(options->path), options_from(flags), &observer, &verification, &right));
  // With `--stats -`, standard output holds JSON and nothing else.
  bool to_stdout = right && !(options->stats && !strcmp(options->stats, "-"));
  fputs(verifier.report, to_stdout ? stdout : stderr);
  return right;
}
