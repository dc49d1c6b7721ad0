#include "conversion/instructions/replace.h"

#include "conversion/instructions/sizes.h"
#include "dialect/arch.h"
#include "dialect/rock.h"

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

MlirValue constant_i32(Builder *b, int32_t value) {
  return build_integer(b, integer_type(b->context, 32), value);
}

MlirValue select_between(Builder *b, MlirValue condition, MlirValue x, MlirValue y) {
  return BUILD(b, "arith.select", .operands = VALUES(condition, x, y), .type = type_of(x));
}

MlirValue struct_field(Builder *b, MlirValue aggregate, int64_t position, MlirType type) {
  return BUILD(b, "llvm.extractvalue", .operands = VALUES(aggregate), .type = type,
               .attributes = {{"position", mlirDenseI64ArrayGet(b->context, 1, &position)}});
}

MlirValue memref_address(Builder *b, MlirValue memref, MlirType integer) {
  MlirValue start = BUILD(b, "memref.extract_aligned_pointer_as_index", .operands = VALUES(memref),
                          .type = mlirIndexTypeGet(b->context));
  return build_cast(b, "arith.index_cast", start, integer);
}

static const Replacement *find_replacement(MlirOperation op, const Replacement *const *lists) {
  MlirStringRef name = op_name(op);
  for (; *lists; lists++)
    for (const Replacement *row = *lists; row->name; row++)
      if (string_is(name, row->name))
        return row;
  return nullptr;
}

// Math outside a kernel is the host's.
static bool convert_function(Arena *arena, MlirOperation function, const Conversion *conversion) {
  Target target = {.chip = require_chip(function), .state = arena_alloc(arena, conversion->state_bytes)};
  bool is_kernel = op_is(function, "gpu.func");
  if (!target.chip)
    return false;
  if (is_kernel) {
    pass_sizes(arena, function);
    bridge_approximate_math(function, conversion->polynomials);
  }
  Operations ops = ops_within(arena, function);
  for (int i = 0; i < ops.count; i++) {
    MlirOperation op = ops.at[i];
    bool is_rocks = bridge_op_def(op);
    const Replacement *row = is_kernel || is_rocks ? find_replacement(op, conversion->rows) : nullptr;
    bool may_stay = !is_rocks || op_is_row(op, &rock_size_op);
    if (!row && may_stay)
      continue;
    if (target.chip->vendor != conversion->vendor)
      return op_error(op, "is for %s, which takes another vendor's instructions", target.chip->name);
    if (!row)
      return op_error(op, "is above the threadwise level");
    target.b = builder_before(arena, op);
    Values results = row->build(&target, op, row);
    for (int j = 0; j < results.count; j++)
      mlirValueReplaceAllUsesOfWith(op_result(op, j), results.at[j]);
    mlirOperationDestroy(op);
  }
  if (target.b.arena) // else it was converted before
    conversion->finish(&target, function);
  return true;
}

bool convert_to_instructions(Arena *arena, MlirOperation module, const Conversion *conversion) {
  Operations holders = kernel_modules(arena, module);
  PUSH(arena, holders, module);
  for (int i = 0; i < holders.count; i++)
    FOR_EACH_OP(op, op_block(holders.at[i], 0))
      if (!op_is(op, "gpu.module") && !convert_function(arena, op, conversion))
        return false;
  return true;
}
