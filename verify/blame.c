#include "verify/blame.h"

#include "driver/diagnostics.h"
#include "driver/tensor_type.h"
#include "support/build.h"
#include "support/table.h"

#include <stdlib.h>
#include <string.h>

static const char name_prefix[] = "rock op ";

void name_ops(Arena *arena, MlirOperation function) {
  int position = 0;
  FOR_EACH_OP(op, op_block(function, 0))
    mlirOperationSetLocation(
        op, mlirLocationNameGet(mlirOperationGetContext(op),
                                string_ref(arena_printf(arena, "%s%d", name_prefix, position++)),
                                mlirOperationGetLocation(op)));
}

typedef LIST(int) Positions;

static void collect_named(Arena *arena, MlirLocation location, Positions *positions) {
  if (mlirLocationIsAName(location)) {
    const char *name = string_copy(arena, mlirIdentifierStr(mlirLocationNameGetName(location)));
    if (!strncmp(name, name_prefix, strlen(name_prefix)))
      PUSH(arena, *positions, (int)strtol(name + strlen(name_prefix), nullptr, 10));
  } else if (mlirLocationIsAFused(location)) {
    int count = (int)mlirLocationFusedGetNumLocations(location);
    MlirLocation *parts = NEW(arena, MlirLocation, count);
    mlirLocationFusedGetLocations(location, parts);
    for (int i = 0; i < count; i++)
      collect_named(arena, parts[i], positions);
  }
}

static bool is_used_outside(MlirValue value, const Table *inside) {
  for (MlirOpOperand use = mlirValueGetFirstUse(value); use.ptr; use = mlirOpOperandGetNextUse(use))
    if (!table_get(inside, mlirOpOperandGetOwner(use).ptr))
      return true;
  return false;
}

static SuspectLaunch suspect(Arena *arena, MlirOperation launch, Operations ops, Values *results) {
  Positions fused = {};
  collect_named(arena, mlirOperationGetLocation(launch), &fused);
  Table inside = {.arena = arena};
  for (int i = 0; i < fused.count; i++)
    table_put(&inside, ops.at[fused.at[i]].ptr, &inside);
  SuspectLaunch found = {.op = launch};
  for (int i = 0; i < fused.count; i++) {
    MlirOperation op = ops.at[fused.at[i]];
    if (mlirOperationGetNumResults(op) != 1 || !is_used_outside(op_result(op, 0), &inside))
      continue;
    PUSH(arena, found.candidates, (Candidate){fused.at[i], results->count});
    PUSH(arena, *results, op_result(op, 0));
  }
  return found;
}

static void return_instead(Arena *arena, MlirOperation function, Values results) {
  MlirBlock body = op_block(function, 0);
  Types inputs = {}, outputs = types_of(arena, results);
  for (int i = 0; i < mlirBlockGetNumArguments(body); i++)
    PUSH(arena, inputs, type_of(mlirBlockGetArgument(body, i)));
  mlirOperationSetOperands(mlirBlockGetTerminator(body), results.count, results.at);
  mlirOperationRemoveAttributeByName(function, string_ref("res_attrs"));
  op_set_attribute(function, "function_type",
                   mlirTypeAttrGet(mlirFunctionTypeGet(mlirOperationGetContext(function), inputs.count,
                                                       inputs.at, outputs.count, outputs.at)));
}

static Operations ops_of(Arena *arena, MlirOperation function) {
  Operations ops = {};
  FOR_EACH_OP(op, op_block(function, 0))
    PUSH(arena, ops, op);
  return ops;
}

bool blame_prepare(Source *source, const Compiled *compiled, const Tensor *inputs, Blame *out_blame) {
  Arena *arena = &source->arena;
  MlirStringRef name = string_ref(compiled->main_function);
  *out_blame = (Blame){.source = source,
                       .bundle = &compiled->bundle,
                       .ops = ops_of(arena, symbol_named(source->module, name)),
                       .finding.arena = arena};
  MlirOperation module = mlirOperationClone(source->module), function = symbol_named(module, name);
  Operations ops = ops_of(arena, function);
  Values results = {};
  FOR_EACH_OP(op, op_block(symbol_named(compiled->module, name), 0))
    if (op_is(op, "gpu.launch_func"))
      PUSH(arena, out_blame->launches, suspect(arena, op, ops, &results));
  return_instead(arena, function, results);
  bool computed = oracle_compute(function, inputs, &out_blame->oracle);
  mlirOperationDestroy(module);
  return computed;
}

// A temporary is flat and signless, and holds an i1 as an i8.
static bool can_hold(const TensorType *buffer, const TensorType *tensor) {
  bool floats = element_info(buffer->element)->kind == NUMBER_FLOAT ||
                element_info(tensor->element)->kind == NUMBER_FLOAT;
  return tensor_elements(buffer) == tensor_elements(tensor) && tensor_bytes(buffer) == tensor_bytes(tensor) &&
         (!floats || buffer->element == tensor->element);
}

// What is wrong with a buffer, against the candidate that it is nearest to. Null if it matches one, or if it
// can hold none.
static const char *fault_of(Blame *blame, const SuspectLaunch *launch, const TensorType *type, void *data) {
  Arena *arena = &blame->source->arena;
  const char *fault = nullptr;
  int64_t fewest = INT64_MAX;
  for (int i = 0; i < launch->candidates.count; i++) {
    Candidate candidate = launch->candidates.at[i];
    MlirOperation op = blame->ops.at[candidate.op];
    Tensor got = {.data = data};
    if (!tensor_type_of(type_of(op_result(op, 0)), mlirOperationGetLocation(op), &got.type) ||
        !can_hold(type, &got.type))
      continue;
    Text text = {.arena = arena};
    text_printf(&text, "the result of %s at %s, %s: ", string_copy(arena, op_name(op)),
                source_lines(blame->source, mlirOperationGetLocation(op)), tensor_label(&got.type).chars);
    int64_t wrong = oracle_count_wrong(&blame->oracle, candidate.result, &got, &text);
    if (wrong < fewest) {
      fewest = wrong;
      fault = wrong ? text_string(&text) : nullptr;
    }
  }
  return fault;
}

void blame_after_launch(int index, void *const *buffers, void *context) {
  Blame *blame = context;
  const BundleEntry *entry = &blame->bundle->main;
  const Launch *launch = &entry->launches.at[index];
  const SuspectLaunch *suspected = &blame->launches.at[index];
  // The parts of a split that rock chose are no tensors of the graph, so their launch is judged with the
  // next.
  if (index + 1 < entry->launches.count && launch[1].combine)
    return;
  MlirAttribute written = op_attribute(suspected->op, "rock.writes");
  for (int i = 0; !blame->finding.length && i < mlirDenseArrayGetNumElements(written); i++) {
    int buffer = argument_buffer(&launch->arguments.at[mlirDenseI32ArrayGetElement(written, i)]);
    const char *fault = fault_of(blame, suspected, &blame->bundle->buffers.at[buffer].type, buffers[buffer]);
    if (fault)
      text_printf(&blame->finding, "launch %d of %d is the first that differs%s: %s\n  from %s\n  %s\n",
                  index + 1, entry->launches.count,
                  launch->combine ? ", or the one whose parts it merges" : "", launch->kernel,
                  source_lines(blame->source, mlirOperationGetLocation(suspected->op)), fault);
  }
}
