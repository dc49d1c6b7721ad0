#include "tools/rock-run/verify.h"

#include "driver/host.h"
#include "verify/oracle.h"
#include "verify/test_data.h"

#include <string.h>

typedef struct {
  const RunOptions *options;
  uint64_t seed;
  Source source;
  Compiled compiled;
  Text report;
} Verification;

static bool gather_inputs(Verification *v, const BundleEntry *entry, MlirOperation function, Tensor *inputs) {
  Error error;
  if (v->options->inputs.count)
    return make_inputs(v->options, &v->compiled.bundle, entry->inputs, inputs, &error) ||
           source_error(&v->source, &error);
  for (int i = 0; i < entry->inputs.count; i++)
    if (!draw_argument(function, i, v->seed, &inputs[i]))
      return false;
  return true;
}

static bool verify_function(Verification *v, const BundleEntry *entry, MlirOperation function) {
  Tensor *inputs = NEW(&v->source.arena, Tensor, entry->inputs.count);
  Oracle oracle = {};
  Tensor *outputs = NEW(&v->source.arena, Tensor, entry->outputs.count);
  Error error;
  bool right = gather_inputs(v, entry, function, inputs) && oracle_compute(function, inputs, &oracle) &&
               (run_entry(v->options, &v->compiled.bundle, entry, inputs, outputs, &error) ||
                source_error(&v->source, &error)) &&
               oracle_judge(&oracle, outputs, &v->report);
  for (int i = 0; i < entry->outputs.count; i++)
    tensor_free(&outputs[i]);
  oracle_free(&oracle);
  for (int i = 0; i < entry->inputs.count; i++)
    tensor_free(&inputs[i]);
  return right;
}

static bool is_lowered(Arena *arena, MlirOperation function) {
  Operations ops = ops_within(arena, function);
  for (int i = 0; i < ops.count; i++)
    if (bridge_op_def(ops.at[i]))
      return true;
  return mlirBlockGetNumArguments(op_block(function, 0)) && argument_attribute(function, 0, "rock.type").ptr;
}

static bool verify_entry(Verification *v) {
  Error error;
  const BundleEntry *entry = find_entry(v->options, &v->compiled.bundle, &error);
  if (!entry)
    return source_error(&v->source, &error);
  const char *name = entry->name ? entry->name : v->compiled.main_function;
  MlirOperation function = symbol_named(mlirModuleGetOperation(v->source.module), string_ref(name));
  if (is_lowered(&v->source.arena, function))
    return error_at(mlirOperationGetLocation(function), "--verify needs TOSA, but this has been lowered");
  return verify_function(v, entry, function);
}

bool verify_graph(const RunOptions *options, const CompileOptions *compile_options, uint64_t seed) {
  Verification v = {options, seed, .report.arena = &v.source.arena};
  CompileOptions of_entry = *compile_options;
  of_entry.entries = (OptionValues){(const char *[]){options->entry}, options->entry != nullptr};
  bool right =
      source_open(options->path, &v.source) && compile(&v.source, &of_entry, &v.compiled) && verify_entry(&v);
  fputs(text_string(&v.source.diagnostics), stderr);
  // With `--stats -`, standard output holds JSON and nothing else.
  bool to_stdout = right && !(options->stats && !strcmp(options->stats, "-"));
  fputs(text_string(&v.report), to_stdout ? stdout : stderr);
  bundle_free(&v.compiled.bundle);
  source_close(&v.source);
  return right;
}
