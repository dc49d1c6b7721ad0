#include "conversion/rock-to-amdgpu/target.h"

#include "dialect/arch.h"
#include "transforms/passes.h"

Values one_result(Target *target, MlirValue value) {
  Values results = {};
  PUSH(target->b.arena, results, value);
  return results;
}

MlirValue call_intrinsic(Builder *b, const char *name, Values arguments, MlirType result) {
  return BUILD(b, "llvm.call_intrinsic", .operands = arguments, .type = result,
               .attributes = {{"intrin", string_attribute(b->context, name)},
                              {"op_bundle_sizes", mlirDenseI32ArrayGet(b->context, 0, nullptr)},
                              {"operandSegmentSizes",
                               mlirDenseI32ArrayGet(b->context, 2, (int32_t[]){arguments.count, 0})}});
}

MlirType parse_type(const Builder *b, const char *text) {
  return mlirTypeParseGet(b->context, string_ref(text));
}

static const Replacement *find_replacement(MlirOperation op, const Replacement *rows) {
  MlirStringRef name = op_name(op);
  while (rows->name && !string_is(name, rows->name))
    rows++;
  return rows->name ? rows : nullptr;
}

static bool convert_function(Arena *arena, MlirOperation function) {
  bool is_kernel = op_is(function, "gpu.func"), converted = false;
  if (is_kernel)
    bridge_approximate_math(function, (const char *[]){"math.erf", "math.tanh", nullptr});
  Target target = {.chip = require_chip(function)};
  Operations ops = ops_within(arena, function);
  for (int i = 0; target.chip && i < ops.count; i++) {
    MlirOperation op = ops.at[i];
    const Replacement *row = nullptr;
    if (bridge_op_def(op)) {
      row = find_replacement(op, memory_replacements);
      if (!row && !(row = find_replacement(op, wave_replacements)))
        return op_error(op, "is above the threadwise level");
    } else if (!is_kernel || !(row = find_replacement(op, math_replacements))) {
      continue;
    }
    target.b = builder_before(arena, op);
    Values results = row->build(&target, op, row);
    for (int j = 0; j < results.count; j++)
      mlirValueReplaceAllUsesOfWith(op_result(op, j), results.at[j]);
    mlirOperationDestroy(op);
    converted = true;
  }
  if (converted)
    pad_branches(arena, function);
  return target.chip;
}

bool rock_to_amdgpu(ExprPool *pool, MlirOperation module, const Options *) {
  Operations holders = kernel_modules(pool->arena, module);
  PUSH(pool->arena, holders, module);
  for (int i = 0; i < holders.count; i++)
    FOR_EACH_OP(op, op_block(holders.at[i], 0))
      if (!op_is(op, "gpu.module") && !convert_function(pool->arena, op))
        return false;
  return true;
}
