#include "transforms/callers.h"

#include "dialect/sized.h"
#include "support/build.h"
#include "support/table.h"

static MlirType with_shape_of(Builder *b, MlirType shaped, MlirType element, bool as_memref) {
  LIST(int64_t) shape = {};
  for (int axis = 0; axis < mlirShapedTypeGetRank(shaped); axis++)
    PUSH(b->arena, shape, mlirShapedTypeGetDimSize(shaped, axis));
  return as_memref ? mlirMemRefTypeContiguousGet(element, shape.count, shape.at, (MlirAttribute){})
                   : mlirRankedTensorTypeGet(shape.count, shape.at, element, (MlirAttribute){});
}

// A buffer is signless, and holds an i1 as an i8.
static MlirValue with_elements(Builder *b, MlirValue tensor, MlirType element) {
  int from = type_bits(type_of(tensor)), to = type_bits(element);
  const char *name = from < to ? "arith.extui" : "arith.trunci";
  if (from == to)
    name = "tensor.bitcast";
  return build_cast(b, name, tensor, with_shape_of(b, type_of(tensor), element, false));
}

static MlirValue as_buffer(Builder *b, MlirValue tensor, MlirType element) {
  return BUILD(b, "bufferization.to_buffer", .operands = VALUES(with_elements(b, tensor, element)),
               .type = with_shape_of(b, type_of(tensor), element, true),
               .attributes = {{"read_only", flag_attribute(b->context, true)}});
}

static MlirValue as_tensor(Builder *b, MlirValue buffer, MlirType type) {
  MlirAttribute yes = flag_attribute(b->context, true);
  MlirValue stored = BUILD(b, "bufferization.to_tensor", .operands = VALUES(buffer),
                           .type = with_shape_of(b, type, element_type(type_of(buffer)), false),
                           .attributes = {{"restrict", yes}, {"writable", yes}});
  return with_elements(b, stored, mlirShapedTypeGetElementType(type));
}

static MlirValue flattened(Builder *b, MlirValue buffer, MlirType flat) {
  return BUILD(
      b, "memref.reinterpret_cast", .operands = VALUES(buffer), .type = flat,
      .attributes = {{"static_offsets", mlirDenseI64ArrayGet(b->context, 1, (int64_t[]){0})},
                     {"static_sizes", mlirDenseI64ArrayGet(b->context, 1, (int64_t[]){element_count(flat)})},
                     {"static_strides", mlirDenseI64ArrayGet(b->context, 1, (int64_t[]){1})},
                     {"operandSegmentSizes", mlirDenseI32ArrayGet(b->context, 4, (int32_t[]){1, 0, 0, 0})}});
}

static MlirValue allocate(Builder *b, MlirType tensor, MlirType element) {
  enum { BUFFER_ALIGNMENT = 16 };
  return BUILD(
      b, "memref.alloc", .type = with_shape_of(b, tensor, element, true),
      .attributes = {{"alignment", integer_attribute(b->context, 64, BUFFER_ALIGNMENT)},
                     {"operandSegmentSizes", mlirDenseI32ArrayGet(b->context, 2, (int32_t[]){0, 0})}});
}

// A tensor never changes, so an argument that the callee updates in place is copied first.
static void update_call(Arena *arena, MlirOperation call, MlirOperation callee) {
  Builder b = builder_before(arena, call);
  MlirBlock body = op_block(callee, 0);
  Values arguments = {};
  MlirValue *results = NEW(arena, MlirValue, mlirOperationGetNumResults(call));
  for (int i = 0; i < mlirBlockGetNumArguments(body); i++) {
    MlirType flat = type_of(mlirBlockGetArgument(body, i));
    MlirValue buffer = i < mlirOperationGetNumOperands(call)
                           ? as_buffer(&b, op_operand(call, i), element_type(flat))
                           : (MlirValue){};
    MlirAttribute result = argument_attribute(callee, i, "rock.result");
    if (result.ptr) {
      int position = (int)mlirIntegerAttrGetValueInt(result);
      results[position] = allocate(&b, type_of(op_result(call, position)), element_type(flat));
      if (buffer.ptr)
        BUILD_OP(&b, "memref.copy", .operands = VALUES(buffer, results[position]));
      buffer = results[position];
    }
    PUSH(arena, arguments, flattened(&b, buffer, flat));
  }
  BUILD_OP(&b, "func.call", .operands = arguments, .attributes = {{"callee", op_attribute(call, "callee")}});
  for (int i = 0; i < mlirOperationGetNumResults(call); i++)
    mlirValueReplaceAllUsesOfWith(op_result(call, i), as_tensor(&b, results[i], type_of(op_result(call, i))));
  mlirOperationDestroy(call);
}

bool update_callers(Arena *arena, MlirOperation module, Operations compiled) {
  Table by_name = {.arena = arena};
  for (int i = 0; i < compiled.count; i++)
    table_put(&by_name,
              mlirFlatSymbolRefAttrGet(mlirOperationGetContext(module), symbol_name(compiled.at[i])).ptr,
              compiled.at[i].ptr);
  FOR_EACH_OP(function, op_block(module, 0)) {
    Operations ops = op_is(function, "func.func") ? ops_within(arena, function) : (Operations){};
    for (int i = 0; i < ops.count; i++) {
      MlirOperation callee = {op_is(ops.at[i], "func.call")
                                  ? table_get(&by_name, op_attribute(ops.at[i], "callee").ptr)
                                  : nullptr};
      if (callee.ptr && op_attribute(callee, ROCK_USUAL).ptr)
        return op_error(ops.at[i], "calls a graph with dynamic shapes, which only rock's runtime can launch");
      if (callee.ptr)
        update_call(arena, ops.at[i], callee);
    }
  }
  return true;
}
