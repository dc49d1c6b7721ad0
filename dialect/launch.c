#include "dialect/launch.h"

#include "dialect/rules.h"
#include "dialect/sized.h"
#include "support/text.h"

// The groups of gpu.launch_func's operands.
enum {
  WAITS,
  GRID,
  BLOCK = GRID + 3,
  CLUSTER = BLOCK + 3,
  DYNAMIC_LDS = CLUSTER + 3,
  ARGUMENTS,
  STREAM,
  GROUP_COUNT
};

static Values operand_group(Arena *arena, MlirOperation launch, int group) {
  MlirAttribute sizes = op_attribute(launch, "operandSegmentSizes");
  int first = 0;
  for (int i = 0; i < group; i++)
    first += mlirDenseI32ArrayGetElement(sizes, i);
  Values values = {};
  for (int i = 0; i < mlirDenseI32ArrayGetElement(sizes, group); i++)
    PUSH(arena, values, op_operand(launch, first + i));
  return values;
}

// 0 if the group is empty or no constant.
static int64_t constant_operand(Arena *arena, MlirOperation launch, int group) {
  Values values = operand_group(arena, launch, group);
  MlirOperation constant = values.count ? defining_op(values.at[0]) : (MlirOperation){};
  return op_is(constant, "arith.constant") ? op_integer(constant, "value") : 0;
}

LaunchShape launch_shape(Arena *arena, MlirOperation launch) {
  LaunchShape shape = {.dynamic_lds_bytes = constant_operand(arena, launch, DYNAMIC_LDS),
                       .arguments = operand_group(arena, launch, ARGUMENTS)};
  if (is_size_attribute(op_attribute(launch, ROCK_WORKGROUPS)))
    shape.workgroups = op_attribute(launch, ROCK_WORKGROUPS);
  for (int axis = 0; axis < COUNT(shape.grid); axis++) {
    shape.grid[axis] = constant_operand(arena, launch, GRID + axis);
    shape.block[axis] = constant_operand(arena, launch, BLOCK + axis);
  }
  return shape;
}

static void erase_unused_constants(Arena *arena, Values old) {
  Operations spent = {};
  for (int i = 0; i < old.count; i++) {
    MlirOperation op = defining_op(old.at[i]);
    if (op_is(op, "arith.constant") && op_is_unused(op) && mlirOperationGetBlock(op).ptr) {
      PUSH(arena, spent, op);
      mlirOperationRemoveFromParent(op); // so that it is listed once
    }
  }
  for (int i = 0; i < spent.count; i++)
    mlirOperationDestroy(spent.at[i]);
}

void set_launch_shape(Arena *arena, MlirOperation launch, LaunchShape shape) {
  Builder b = builder_before(arena, launch);
  MlirType index = mlirIndexTypeGet(b.context);
  Values old = operands_of(arena, launch), operands = {};
  int32_t sizes[GROUP_COUNT] = {[DYNAMIC_LDS] = shape.dynamic_lds_bytes > 0 ? 1 : 0,
                                [ARGUMENTS] = shape.arguments.count};
  MlirValue one = build_integer(&b, index, 1);
  for (int group = GRID; group < CLUSTER; group++) {
    sizes[group] = 1;
    int64_t extent = group < BLOCK ? shape.grid[group - GRID] : shape.block[group - BLOCK];
    PUSH(arena, operands, extent > 1 ? build_integer(&b, index, extent) : one);
  }
  if (shape.dynamic_lds_bytes)
    PUSH(arena, operands, build_integer(&b, integer_type(b.context, 32), shape.dynamic_lds_bytes));
  for (int i = 0; i < shape.arguments.count; i++)
    PUSH(arena, operands, shape.arguments.at[i]);
  mlirOperationSetOperands(launch, operands.count, operands.at);
  op_set_attribute(launch, "operandSegmentSizes", mlirDenseI32ArrayGet(b.context, GROUP_COUNT, sizes));
  mlirOperationRemoveAttributeByName(launch, string_ref(ROCK_WORKGROUPS));
  if (is_size_attribute(shape.workgroups))
    op_set_attribute(launch, ROCK_WORKGROUPS, shape.workgroups);
  erase_unused_constants(arena, old);
}

void erase_launch(Arena *arena, MlirOperation launch) {
  Values old = operands_of(arena, launch);
  mlirOperationDestroy(launch);
  erase_unused_constants(arena, old);
}

const char *name_with_digest(Arena *arena, const char *stem, MlirStringRef code) {
  enum { DIGEST_BYTES = 5 };
  uint8_t digest[DIGEST_BYTES];
  digest_bytes(code, digest, sizeof digest);
  Text name = {.arena = arena};
  text_printf(&name, "%s_", stem);
  for (int i = 0; i < DIGEST_BYTES; i++)
    text_printf(&name, "%02x", digest[i]);
  return text_string(&name);
}

void launch_note(Arena *arena, MlirOperation launch, const char *note) {
  MlirContext context = mlirOperationGetContext(launch);
  MlirAttribute old = op_attribute(launch, "rock.explain");
  LIST(MlirAttribute) lines = {};
  for (int i = 0; old.ptr && mlirAttributeIsAArray(old) && i < mlirArrayAttrGetNumElements(old); i++)
    PUSH(arena, lines, mlirArrayAttrGetElement(old, i));
  PUSH(arena, lines, string_attribute(context, note));
  op_set_attribute(launch, "rock.explain", mlirArrayAttrGet(context, lines.count, lines.at));
}

MlirValue build_view_placeholder(Builder *b, MlirType type, int argument, MlirAttribute view) {
  return BUILD(
      b, "llvm.mlir.poison", .type = type,
      .attributes = {{"rock.view", view}, {"rock.of_argument", integer_attribute(b->context, 64, argument)}});
}

bool launch_view(Values arguments, int position, MlirValue *out_buffer, TmaView *out_view) {
  MlirOperation op = defining_op(arguments.at[position]);
  if (!op_is(op, "llvm.mlir.poison"))
    return false;
  MlirAttribute view = op_attribute(op, "rock.view"), argument = op_attribute(op, "rock.of_argument");
  bool has_view = view.ptr && tensor_map_rule.accepts(view);
  bool has_argument = argument.ptr && count_rule.accepts(argument);
  if (!has_view || !has_argument || mlirIntegerAttrGetValueInt(argument) >= position)
    return false;
  *out_buffer = arguments.at[mlirIntegerAttrGetValueInt(argument)];
  *out_view = tma_view_of(view);
  return true;
}

MlirOperation next_launching_op(MlirOperation op) {
  do
    op = mlirOperationGetNextInBlock(op);
  while (op_is(op, "memref.alloc") || op_is(op, "memref.get_global") || op_is(op, "arith.constant"));
  return op;
}

static bool has_name(MlirOperation op, MlirStringRef name) {
  return mlirStringRefEqual(symbol_name(op), name);
}

Operations launches_of(Arena *arena, MlirOperation kernel) {
  MlirOperation kernels = mlirOperationGetParentOperation(kernel);
  Operations launches = {};
  FOR_EACH_OP(function, mlirOperationGetBlock(kernels)) {
    if (!op_is(function, "func.func") || !op_block(function, 0).ptr)
      continue;
    FOR_EACH_OP(op, op_block(function, 0)) {
      MlirAttribute callee = op_is(op, "gpu.launch_func") ? op_attribute(op, "kernel") : (MlirAttribute){};
      if (callee.ptr && has_name(kernel, mlirSymbolRefAttrGetLeafReference(callee)) &&
          has_name(kernels, mlirSymbolRefAttrGetRootReference(callee)))
        PUSH(arena, launches, op);
    }
  }
  return launches;
}

Needs launch_needs(MlirOperation launch) {
  MlirAttribute needs = op_attribute(launch, "rock.needs");
  if (!needs.ptr || !mlirAttributeIsADenseI64Array(needs) || mlirDenseArrayGetNumElements(needs) != 3)
    return (Needs){};
  return (Needs){.bytes = mlirDenseI64ArrayGetElement(needs, 0),
                 .flops = mlirDenseI64ArrayGetElement(needs, 1),
                 .product_cycles = mlirDenseI64ArrayGetElement(needs, 2)};
}

static int64_t capped_sum(int64_t a, int64_t b) {
  int64_t sum;
  return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

void add_launch_needs(MlirOperation launch, Needs more) {
  Needs own = launch_needs(launch);
  const int64_t sums[] = {capped_sum(own.bytes, more.bytes), capped_sum(own.flops, more.flops),
                          capped_sum(own.product_cycles, more.product_cycles)};
  op_set_attribute(launch, "rock.needs",
                   mlirDenseI64ArrayGet(mlirOperationGetContext(launch), COUNT(sums), sums));
}
