#include "driver/host.h"

#include "conversion/tosa-to-rock/dynamic.h"
#include "dialect/arch.h"
#include "dialect/launch.h"
#include "dialect/rock.h"
#include "dialect/sized.h"
#include "driver/host_sizes.h"
#include "driver/tensor_type.h"
#include "support/numbers.h"
#include "support/table.h"
#include "target/back_end.h"

#include "mlir-c/Dialect/GPU.h"

#include <string.h>

typedef struct {
  Bundle *bundle;
  Arena *arena; // the bundle's
  MlirSymbolTable symbols;
  Table buffers; // from a memref, or a memref.global, to its index
} Reader;

// Null on failure.
static const int *add_buffer(Reader *r, const void *key, MlirType type, MlirAttribute stated_shape,
                             MlirLocation location) {
  BundleBuffer buffer = {};
  if (!tensor_type_of(type, location, &buffer.type) ||
      !read_extents(r->bundle, location, type, stated_shape, &buffer))
    return nullptr;
  const int *index = arena_copy(r->arena, &r->bundle->buffers.count, sizeof(int));
  PUSH(r->arena, r->bundle->buffers, buffer);
  table_put(&r->buffers, key, index);
  return index;
}

static bool read_constant_data(Reader *r, MlirOperation global, BundleBuffer *buffer) {
  MlirAttribute value = op_attribute(global, "initial_value");
  MlirStringRef bytes;
  size_t size = tensor_bytes(&buffer->type);
  bool found = value.ptr && bridge_constant_bytes(value, &bytes);
  if (found && bytes.length == size) {
    buffer->data = bytes.data;
    return true;
  }
  if (!found || !mlirAttributeIsADenseElements(value) || size % bytes.length)
    return error_at(mlirOperationGetLocation(global), "this constant needs %zu bytes, but its data has %zu",
                    size, found ? bytes.length : 0);
  char *splat = arena_alloc(r->arena, size);
  if (!splat)
    return error_at(mlirOperationGetLocation(global), "there is no memory for the %zu bytes of this constant",
                    size);
  for (size_t at = 0; at < size; at += bytes.length)
    memcpy(splat + at, bytes.data, bytes.length);
  buffer->data = splat;
  return true;
}

// Functions that use the same constant share its buffer.
static bool read_constant(Reader *r, MlirOperation get_global) {
  MlirOperation global =
      mlirSymbolTableLookup(r->symbols, mlirFlatSymbolRefAttrGetValue(op_attribute(get_global, "name")));
  MlirValue memref = op_result(get_global, 0);
  const int *index = table_get(&r->buffers, global.ptr);
  if (!index) {
    index = add_buffer(r, global.ptr, type_of(memref), (MlirAttribute){}, mlirOperationGetLocation(global));
    if (!index)
      return false;
    BundleBuffer *buffer = &r->bundle->buffers.at[*index];
    buffer->zeroed = buffer->counters = op_attribute(global, ROCK_COUNTERS).ptr;
    if (!buffer->counters && !read_constant_data(r, global, buffer))
      return false;
  }
  table_put(&r->buffers, memref.ptr, index);
  return true;
}

static bool read_code(Reader *r, MlirOperation launch) {
  MlirOperation binary =
      mlirSymbolTableLookup(r->symbols, mlirSymbolRefAttrGetRootReference(op_attribute(launch, "kernel")));
  if (!op_is(binary, "gpu.binary"))
    return op_error(launch, "launches a kernel that rock has not compiled");
  MlirStringRef code =
      mlirGPUObjectAttrGetObject(mlirArrayAttrGetElement(op_attribute(binary, "objects"), 0));
  if (r->bundle->code.name && r->bundle->code.data != code.data)
    return op_error(launch, "launches from a second binary, but a bundle has one");
  r->bundle->code =
      (BundleFile){.name = back_end_of(chip_of(launch))->file_name, .data = code.data, .size = code.length};
  return true;
}

static TensorMap tensor_map_of(const TmaView *view, int64_t bytes) {
  return (TensorMap){.offset = view->offset * bytes,
                     .element_bytes = bytes,
                     .rank = 3,
                     .extents = {view->columns, view->rows, view->planes},
                     .strides = {view->row_stride * bytes, view->plane_stride * bytes},
                     .box = {view->box_columns, view->box_rows, 1},
                     .swizzle = view->box_columns * bytes};
}

static bool read_size(Reader *r, MlirValue near, MlirAttribute size, const Formula **out_formula) {
  return read_formula(r->bundle, mlirValueGetLocation(near), formula_of_attribute(r->arena, size),
                      out_formula);
}

static bool read_argument(Reader *r, Values arguments, int position, LaunchArgument *out) {
  MlirValue value = arguments.at[position];
  if (op_is_row(defining_op(value), &rock_size_op)) {
    out->kind = type_bits(type_of(value)) > 32 ? ARGUMENT_I64 : ARGUMENT_I32;
    return read_size(r, value, op_attribute(defining_op(value), "size"), &out->formula);
  }
  TmaView view = {};
  bool is_view = launch_view(arguments, position, &value, &view);
  const int *index = table_get(&r->buffers, value.ptr);
  if (!index)
    return false;
  *out = (LaunchArgument){.kind = is_view ? ARGUMENT_TENSOR_MAP : ARGUMENT_BUFFER, .integer = *index};
  if (is_view)
    out->map = tensor_map_of(&view, type_bytes(type_of(value)));
  return read_size(r, value, view.live[0], &out->map_extents[0]) &&
         read_size(r, value, view.live[1], &out->map_extents[1]);
}

static int64_t ideal_cycles(const Chip *chip, Needs needs) {
  int64_t working = chip ? larger(needs.bytes / chip->memory_bytes_per_cycle, needs.product_cycles) : 0;
  return chip && needs.bytes > 0 ? chip->launch_cycles + smaller(working, INT64_MAX / 2) : 0;
}

static bool read_launch(Reader *r, MlirOperation op, Launches *launches) {
  LaunchShape shape = launch_shape(r->arena, op);
  Needs needs = launch_needs(op);
  Launch launch = {.kernel =
                       string_copy(r->arena, mlirSymbolRefAttrGetLeafReference(op_attribute(op, "kernel"))),
                   .dynamic_lds = shape.dynamic_lds_bytes,
                   .combine = op_attribute(op, "rock.combine").ptr,
                   .early = op_attribute(op, "rock.early").ptr,
                   .bytes = needs.bytes,
                   .flops = needs.flops,
                   .ideal_cycles = ideal_cycles(chip_of(op), needs)};
  bool fine = true;
  for (int axis = 0; axis < COUNT(shape.grid); axis++)
    fine &= (launch.grid[axis] = shape.grid[axis]) > 0 && (launch.block[axis] = shape.block[axis]) > 0;
  for (int i = 0; fine && i < shape.arguments.count; i++) {
    PUSH(r->arena, launch.arguments, (LaunchArgument){});
    fine = read_argument(r, shape.arguments, i, &launch.arguments.at[i]);
  }
  if (!read_formula(r->bundle, mlirOperationGetLocation(op), formula_of_attribute(r->arena, shape.workgroups),
                    &launch.workgroups))
    return false;
  launch.grid[0] = launch.workgroups ? 1 : launch.grid[0];
  PUSH(r->arena, *launches, launch);
  return fine || op_error(op, "must have constant sizes, and only buffers for arguments");
}

static bool read_op(Reader *r, MlirOperation op, Launches *launches) {
  if (op_is(op, "memref.alloc"))
    return add_buffer(r, op_result(op, 0).ptr, type_of(op_result(op, 0)), (MlirAttribute){},
                      mlirOperationGetLocation(op));
  if (op_is(op, "memref.get_global"))
    return read_constant(r, op);
  if (op_is(op, "gpu.launch_func"))
    return read_code(r, op) && read_launch(r, op, launches);
  return op_is(op, "arith.constant") || op_is_row(op, &rock_size_op) || op_is(op, "llvm.mlir.poison") ||
         op_is(op, "memref.dealloc") || op_is(op, "func.return") ||
         op_error(op, "has no place in a bundle, which only launches kernels");
}

static bool read_signature(Reader *r, MlirOperation function, BundleEntry *entry) {
  MlirBlock body = op_block(function, 0);
  int count = (int)mlirBlockGetNumArguments(body);
  for (int i = 0; i < count; i++)
    if (argument_attribute(function, i, "rock.result").ptr)
      PUSH(r->arena, entry->outputs, 0);
  for (int i = 0; i < count; i++) {
    MlirValue argument = mlirBlockGetArgument(body, i);
    MlirType type = mlirTypeAttrGetValue(argument_attribute(function, i, "rock.type"));
    const int *index = add_buffer(r, argument.ptr, type, argument_attribute(function, i, ROCK_SHAPE),
                                  mlirValueGetLocation(argument));
    MlirAttribute result = argument_attribute(function, i, "rock.result");
    if (!index)
      return false;
    r->bundle->buffers.at[*index].unaligned = wants_one_kernel(function);
    if (!result.ptr || argument_attribute(function, i, "rock.in_place").ptr)
      PUSH(r->arena, entry->inputs, *index);
    if (!result.ptr)
      continue;
    if (!mlirAttributeIsAInteger(result) ||
        (uint64_t)mlirIntegerAttrGetValueInt(result) >= (uint64_t)entry->outputs.count)
      return op_error(function, "must number its results from 0 in rock.result");
    entry->outputs.at[mlirIntegerAttrGetValueInt(result)] = *index;
    r->bundle->buffers.at[*index].gaps = argument_attribute(function, i, ROCK_HAS_GAPS).ptr;
  }
  return true;
}

static bool read_body(Reader *r, MlirOperation function, Launches *launches) {
  FOR_EACH_OP(op, op_block(function, 0))
    if (!read_op(r, op, launches))
      return false;
  return true;
}

// It works on the buffers of its function.
static bool read_plan(Reader *r, MlirOperation function, MlirOperation plan, Plan *out_plan) {
  MlirBlock theirs = op_block(function, 0), own = op_block(plan, 0);
  if (mlirBlockGetNumArguments(own) != mlirBlockGetNumArguments(theirs))
    return op_error(plan, "must have the arguments of the function that it is a plan of");
  for (int i = 0; i < mlirBlockGetNumArguments(own); i++)
    table_put(&r->buffers, mlirBlockGetArgument(own, i).ptr,
              table_get(&r->buffers, mlirBlockGetArgument(theirs, i).ptr));
  out_plan->usual = usual_sizes_of(r->bundle, plan);
  return read_conditions(r->bundle, plan, ROCK_WHEN, &out_plan->when) &&
         read_body(r, plan, &out_plan->launches);
}

static bool read_function(Reader *r, MlirOperation function, BundleEntry *entry) {
  entry->usual = usual_sizes_of(r->bundle, function);
  bool ok = read_signature(r, function, entry) && read_body(r, function, &entry->launches) &&
            read_conditions(r->bundle, function, ROCK_REQUIRES, &entry->requirements);
  Operations plans = plans_of(r->arena, function);
  for (int i = 0; ok && i < plans.count; i++) {
    PUSH(r->arena, entry->plans, (Plan){});
    ok = read_plan(r, function, plans.at[i], &entry->plans.at[i]);
  }
  return ok;
}

// Other functions are those that the pipeline was told to leave alone.
static bool is_host_function(MlirOperation op) {
  if (!op_is(op, "func.func") || !op_block(op, 0).ptr)
    return false;
  int count = (int)mlirBlockGetNumArguments(op_block(op, 0));
  for (int i = 0; i < count; i++) {
    MlirAttribute type = argument_attribute(op, i, "rock.type");
    if (!type.ptr || !mlirAttributeIsAType(type))
      return false;
  }
  return count > 0;
}

static MlirOperation main_among(Operations functions) {
  for (int i = 0; i < functions.count; i++)
    if (string_is(symbol_name(functions.at[i]), "main"))
      return functions.at[i];
  return functions.at[0];
}

MlirOperation main_function(Arena *arena, MlirOperation module) {
  Operations functions = {};
  FOR_EACH_OP(op, op_block(module, 0))
    if (op_is(op, "func.func") && op_block(op, 0).ptr)
      PUSH(arena, functions, op);
  if (!functions.count)
    error_at(mlirOperationGetLocation(module), "there is no function to compile");
  return functions.count ? main_among(functions) : (MlirOperation){};
}

static bool read_functions(Reader *r, Operations functions, bool by_name, const char **out_main_function) {
  for (int i = 0; i < functions.count; i++) {
    BundleEntry entry = {.name = string_copy(r->arena, symbol_name(functions.at[i]))};
    if (!read_function(r, functions.at[i], &entry))
      return false;
    if (by_name || functions.count > 1)
      PUSH(r->arena, r->bundle->entries, entry);
    if (mlirOperationEqual(functions.at[i], main_among(functions))) {
      *out_main_function = entry.name;
      r->bundle->main = entry;
      r->bundle->main.name = nullptr;
    }
  }
  return true;
}

bool read_host_code(MlirOperation module, const Chip *chip, bool by_name, Bundle *bundle,
                    const char **out_main_function) {
  Operations functions = {};
  FOR_EACH_OP(op, op_block(module, 0))
    if (is_host_function(op) && !is_plan(op))
      PUSH(&bundle->arena, functions, op);
  if (!functions.count)
    return error_at(mlirOperationGetLocation(module), "there is no function to compile");
  bundle->arch = chip->name;
  Reader r = {.bundle = bundle,
              .arena = &bundle->arena,
              .symbols = mlirSymbolTableCreate(module),
              .buffers = {.arena = &bundle->arena}};
  bool ok = read_bundle_sizes(module, bundle) && read_functions(&r, functions, by_name, out_main_function);
  mlirSymbolTableDestroy(r.symbols);
  return ok && (bundle->code.name || error_at(mlirOperationGetLocation(functions.at[0]),
                                              "this function computes nothing, so it has no kernel"));
}
