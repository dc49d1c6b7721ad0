// rock-c/Verify.h
#include "rock-c/Verify.h"

#include "conversion/tosa-to-rock/dynamic.h"
#include "dialect/rock.h"
#include "driver/diagnostics.h"
#include "driver/host.h"
#include "runtime/api.h"
#include "runtime/expected.h"
#include "runtime/sizes.h"
#include "verify/blame.h"
#include "verify/runs.h"
#include "verify/test_data.h"

typedef struct {
  Source source;
  RockVerification asked;
  Compiled compiled;
  Text report;

  // At the sizes of one run.
  MlirOperation function;
  Bundle *bundle;
  Tensors inputs, outputs;
} Trial;

static bool is_lowered(Arena *arena, MlirOperation function) {
  Operations ops = ops_within(arena, function);
  for (int i = 0; i < ops.count; i++)
    if (bridge_op_def(ops.at[i]) && !is_source_op(ops.at[i]))
      return true;
  return mlirBlockGetNumArguments(op_block(function, 0)) && argument_attribute(function, 0, "rock.type").ptr;
}

static bool find_graph(Source *source, MlirOperation *out_function) {
  *out_function = main_function(&source->arena, source->module);
  if (!out_function->ptr)
    return false;
  return !is_lowered(&source->arena, *out_function) ||
         error_at(mlirOperationGetLocation(*out_function), "--verify needs TOSA, but this has been lowered");
}

static bool callback_succeeded(Trial *t, RockError failure) {
  if (rockErrorIsNull(failure))
    return true;
  text_printf(&t->source.diagnostics, "error: %s\n", rockErrorGetMessage(failure));
  rockErrorDestroy(failure);
  return false;
}

static bool create_tensors(Trial *t, BufferIndices buffers, Tensors *tensors) {
  Error error;
  for (int i = 0; i < buffers.count; i++) {
    PUSH(&t->source.arena, *tensors, (Tensor){});
    if (!tensor_create(&t->bundle->buffers.at[buffers.at[i]].type, &tensors->at[i], &error))
      return source_error(&t->source, &error);
  }
  return true;
}

static void **pointers_to(Trial *t, Tensors tensors) {
  void **pointers = NEW(&t->source.arena, void *, tensors.count);
  for (int i = 0; i < tensors.count; i++)
    pointers[i] = tensors.at[i].data;
  return pointers;
}

static bool gather_inputs(Trial *t) {
  BufferIndices buffers = t->bundle->main.inputs;
  if (t->asked.fillInputs)
    return create_tensors(t, buffers, &t->inputs) &&
           callback_succeeded(
               t, t->asked.fillInputs((RockBundle){t->bundle}, pointers_to(t, t->inputs), t->asked.userData));
  for (int i = 0; i < buffers.count; i++) {
    PUSH(&t->source.arena, t->inputs, (Tensor){});
    if (!draw_argument(t->function, i, t->asked.seed, &t->inputs.at[i]))
      return false;
  }
  return true;
}

// An in-place result works on a copy of its input, which a second run needs as it was.
static bool run(Trial *t, RockLaunchHook hook) {
  const BundleEntry *entry = &t->bundle->main;
  void **inputs = pointers_to(t, t->inputs), **outputs = pointers_to(t, t->outputs);
  for (int i = 0; i < entry->outputs.count; i++) {
    int input = position_in(entry->inputs, entry->outputs.at[i]);
    if (input >= 0)
      inputs[input] = memcpy(outputs[i], t->inputs.at[input].data, tensor_bytes(&t->outputs.at[i].type));
  }
  RockBundle bundle = {t->bundle};
  return callback_succeeded(t, t->asked.run ? t->asked.run(bundle, inputs, outputs, hook, t->asked.userData)
                                            : rockSimulate(bundle, 0, inputs, outputs,
                                                           &(RockSimulatorOptions){.afterLaunch = hook}));
}

// The verdict stands even if this fails.
static void blame_a_launch(Trial *t) {
  Blame blame;
  if (blame_prepare(&t->source, &t->compiled, t->inputs.at, &blame) &&
      run(t, (RockLaunchHook){blame_after_launch, &blame}))
    text_printf(&t->report, "%s",
                blame.finding.length ? blame.finding.chars
                                     : "no one launch differs in a tensor of the graph; try --no-fuse\n");
  oracle_free(&blame.oracle);
}

static bool judge(Trial *t, bool *out_right) {
  Oracle oracle = {};
  bool judged = gather_inputs(t) && create_tensors(t, t->bundle->main.outputs, &t->outputs) &&
                oracle_compute(t->function, t->inputs.at, &oracle) && run(t, (RockLaunchHook){});
  *out_right = judged && oracle_judge(&oracle, t->outputs.at, &t->report);
  oracle_free(&oracle);
  if (judged && !*out_right && !t->compiled.bundle.sizes.count)
    blame_a_launch(t);
  return judged;
}

// Where a fused attention is kinder than the graph, its answer is the one expected.
static bool export_test(Trial *t, bool *out_right) {
  Oracle oracle = {};
  Error error;
  *out_right = gather_inputs(t) && oracle_compute(t->function, t->inputs.at, &oracle) &&
               (expected_save(&t->compiled.bundle, t->inputs.at, oracle_expected(&oracle),
                              t->asked.exportFolder, &error) ||
                source_error(&t->source, &error));
  oracle_free(&oracle);
  return *out_right;
}

static bool try_once(Trial *t, bool *out_right) {
  bool ok = t->asked.exportFolder ? export_test(t, out_right) : judge(t, out_right);
  free_tensors(t->inputs);
  free_tensors(t->outputs);
  t->inputs = t->outputs = (Tensors){};
  return ok;
}

static bool try_at_sizes(Trial *t, MlirOperation function, const int64_t *sizes, bool *out_right) {
  const Bundle *dynamic = &t->compiled.bundle;
  Bundle fixed;
  Error error;
  bool ok =
      bundle_at_sizes(dynamic, &dynamic->main, sizes, &fixed, &error) || source_error(&t->source, &error);
  t->bundle = &fixed;
  t->function = ok ? function_at_sizes(function, sizes) : (MlirOperation){};
  text_printf(&t->report, "at %s:\n", sizes_label(&t->source.arena, dynamic, sizes));
  ok = t->function.ptr && try_once(t, out_right);
  if (t->function.ptr)
    mlirOperationDestroy(mlirOperationGetParentOperation(t->function));
  if (!ok)
    text_printf(&t->source.diagnostics, "note: at %s\n", sizes_label(&t->source.arena, dynamic, sizes));
  t->bundle = nullptr;
  bundle_free(&fixed);
  return ok;
}

// It stops at the first that is wrong. Only the last is exported.
static bool try_all(Trial *t, bool *out_right) {
  MlirOperation function = t->function;
  t->bundle = &t->compiled.bundle;
  if (!t->bundle->sizes.count)
    return try_once(t, out_right);
  Runs runs = {};
  bool ok = *out_right = runs_of(&t->source, t->bundle, &runs);
  for (int i = t->asked.exportFolder ? runs.count - 1 : 0; ok && *out_right && i < runs.count; i++)
    ok = try_at_sizes(t, function, runs.at[i], out_right);
  *out_right &= ok;
  return ok;
}

RockError rockVerify(RockSource source, RockOptions options, const RockObserver *observer,
                     const RockVerification *verification, bool *outRight) {
  *outRight = false;
  Trial t = {.asked = verification ? *verification : (RockVerification){}, .report.arena = &t.source.arena};
  bool ok = source_open(source, options, &t.source) && source_parse(&t.source) &&
            find_graph(&t.source, &t.function);
  if (ok && !has_open_sizes(t.function))
    name_ops(&t.source.arena, t.function);
  ok = ok && compile(&t.source, observer, &t.compiled) && try_all(&t, outRight);
  if (ok && t.asked.report && !t.asked.exportFolder)
    t.asked.report(text_string(&t.report), t.asked.userData);
  compiled_free(&t.compiled);
  return source_finish(&t.source, ok, observer);
}

RockError rockDrawInputs(RockSource given, RockOptions options, uint64_t seed, void *const *inputs) {
  Source source;
  MlirOperation function = {};
  bool ok = source_open(given, options, &source) && source_parse(&source) && find_graph(&source, &function);
  function = ok ? function_at_given_sizes(&source, function) : (MlirOperation){};
  ok = function.ptr;
  for (int i = 0; ok && i < mlirBlockGetNumArguments(op_block(function, 0)); i++) {
    Tensor drawn = {};
    if (inputs[i] && (ok = draw_argument(function, i, seed, &drawn)))
      memcpy(inputs[i], drawn.data, tensor_bytes(&drawn.type));
    tensor_free(&drawn);
  }
  if (function.ptr)
    mlirOperationDestroy(mlirOperationGetParentOperation(function));
  return source_finish(&source, ok, nullptr);
}
