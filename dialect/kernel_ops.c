// The ops of the kernel and gridwise levels. They differ in their regions, which kernel_forms describes.
#include "dialect/kernel.h"
#include "dialect/rock.h"
#include "dialect/rules.h"

static int region_position(MlirOperation op, MlirBlock block) {
  int position = 0;
  while (!mlirBlockEqual(op_block(op, position), block))
    position++;
  return position;
}

// Null past the last that a region may have.
static const char *value_name(MlirOperation op, int position, int argument) {
  const KernelForm *form = kernel_form_of(op);
  int64_t siblings = axes_of(op_attribute(op, "axes")).of[AXIS_S];
  if (argument >= MAX_KERNEL_ARGUMENTS)
    return nullptr;
  if (siblings > 1 && position == form->yielding)
    return argument < siblings ? form->regions[position].arguments[ARGUMENT_PRODUCT] : nullptr;
  return form->regions[position].arguments[argument];
}

static Uses axes_of_region(MlirOperation op, int position) {
  Extents extents = axes_of(op_attribute(op, "axes"));
  return region_axes(kernel_form_of(op), position, &extents);
}

static const char *kernel_argument_name(MlirValue argument) {
  MlirBlock block = mlirBlockArgumentGetOwner(argument);
  MlirOperation op = mlirBlockGetParentOperation(block);
  int position = region_position(op, block);
  const char *names[MAX_KERNEL_ARGUMENTS];
  for (int i = 0; i < COUNT(names); i++)
    names[i] = value_name(op, position, i);
  return region_argument_name(argument, axes_of_region(op, position), names, COUNT(names));
}

static MlirType yielded_type(MlirOperation op, int region) {
  return type_of(op_operand(mlirBlockGetTerminator(op_block(op, region)), 0));
}

static MlirValue yielded_scale(MlirOperation op, int region) {
  MlirOperation yield = mlirBlockGetTerminator(op_block(op, region));
  bool has_one =
      op_is_row(op, &rock_gridwise_gemm_op) && region <= REGION_B && mlirOperationGetNumOperands(yield) == 2;
  return has_one ? op_operand(yield, 1) : (MlirValue){};
}

static bool verify_scales(MlirOperation op) {
  MlirValue a = yielded_scale(op, REGION_A), b = yielded_scale(op, REGION_B);
  if (!a.ptr && !b.ptr)
    return true;
  bool are_alike = a.ptr && b.ptr && same_type(type_of(a), type_of(b));
  return (are_alike && type_bits(type_of(a)) == (type_is_float(type_of(a)) ? 32 : 8)) ||
         op_error(op, "needs scales for both operands or for neither, both f32 or both i8");
}

static bool verify_region(MlirOperation op, const KernelForm *form, int position) {
  const char *name = bridge_op_def(op)->regions[position];
  MlirBlock block = op_block(op, position);
  if (!verify_scalar_region(op, position, axes_of_region(op, position)))
    return false;
  int yields = position < form->yielding ? 1 : 0;
  if (yielded_scale(op, position).ptr)
    yields = 2;
  if (mlirOperationGetNumOperands(mlirBlockGetTerminator(block)) != yields)
    return op_error(op, "must yield %s from its '%s' region",
                    position < form->yielding ? "one value" : "nothing", name);
  int indices = __builtin_popcount(axes_of_region(op, position));
  for (int i = 0; indices + i < mlirBlockGetNumArguments(block); i++) {
    MlirType type = type_of(mlirBlockGetArgument(block, indices + i));
    if (!value_name(op, position, i))
      return op_error(op, "gives its '%s' region too many arguments", name);
    bool is_epilogue_of_chain = position == REGION_COUNT;
    bool real =
        is_epilogue_of_chain || type_is_float(yielded_type(op, REGION_A)) || yielded_scale(op, REGION_A).ptr;
    if (type_bits(type) != 32 || type_is_float(type) != real)
      return op_error(op, "must take '%s' as an %s", value_name(op, position, i), real ? "f32" : "i32");
  }
  return true;
}

// The i-th write to a tensor makes the i-th result.
static bool verify_writes(MlirOperation op, const KernelForm *form) {
  int results = 0, writes = 0;
  for (int position = 0; position <= form->yielding; position++)
    FOR_EACH_OP(write, op_block(op, position)) {
      if (!op_is_row(write, &rock_write_op))
        continue;
      if (position < form->yielding)
        return op_error(write, "must be in the kernel's last region");
      MlirType buffer = type_of(op_field(write, ACCESS_BUFFER));
      writes++;
      if (!mlirTypeIsATensor(buffer))
        continue;
      if (results == mlirOperationGetNumResults(op) || !same_type(buffer, type_of(op_result(op, results))))
        return op_error(write, "has no result of its type in the kernel");
      results++;
    }
  if (results != mlirOperationGetNumResults(op) || (results && results != writes))
    return op_error(op, "must have one result for each write, or write only to memrefs");
  return true;
}

static bool is_i32(MlirType type) { return mlirTypeIsAInteger(type) && type_bits(type) == 32; }

static bool verify_reduced_axes(MlirOperation op, const Extents *extents) {
  MlirAttribute reduces = op_attribute(op, "reduces");
  if (!reduces.ptr)
    return true;
  bool any = false, are_whole = axes_rule.accepts(reduces);
  for (Axis axis = 0; are_whole && axis < AXIS_COUNT; axis++) {
    int64_t extent = axes_of(reduces).of[axis];
    any |= extent > 1;
    are_whole = extent == 1 || ((axis == AXIS_M || axis == AXIS_N) && extent == extents->of[axis]);
  }
  return (any && are_whole) || op_error(op, "can reduce only all of m, all of n, or both");
}

static bool has_types_of_chain(MlirOperation op) {
  return mlirTypeIsAF32(yielded_type(op, REGION_SCORE)) && type_is_float(yielded_type(op, REGION_V)) &&
         is_i32(yielded_type(op, REGION_FIRST_KEY)) && is_i32(yielded_type(op, REGION_LAST_KEY));
}

static bool verify_product(MlirOperation op, const KernelForm *form, const Extents *extents) {
  if (type_is_float(yielded_type(op, REGION_A)) != type_is_float(yielded_type(op, REGION_B)))
    return op_error(op, "cannot multiply a float by an integer");
  if (form->yielding > REGION_SCORE && !has_types_of_chain(op))
    return op_error(op, "needs float values, f32 scores, and i32s for its first and last key");
  return verify_scales(op) && verify_reduced_axes(op, extents);
}

static bool verify_kernel(MlirOperation op) {
  const KernelForm *form = kernel_form_of(op);
  Extents extents = axes_of(op_attribute(op, "axes"));
  Uses axes = 0;
  for (int position = 0; position <= form->yielding; position++) {
    if (!verify_region(op, form, position))
      return false;
    axes |= form->regions[position].axes;
  }
  for (Axis axis = 0; axis < AXIS_COUNT; axis++)
    if (extents.of[axis] > 1 && !(axes & USES(axis)))
      return op_error(op, "has no axis '%s'", axis_name(axis));
  if (!form->yielding && extents.of[AXIS_G] > 1 && !is_gridwise(op))
    return op_error(op, "has no axis 'g'");
  if (extents.of[AXIS_S] > MAX_SIBLINGS)
    return op_error(op, "may have at most %d sibling products", MAX_SIBLINGS);
  if (form->yielding && !verify_product(op, form, &extents))
    return false;
  return verify_writes(op, form);
}

#define KERNEL_FIELDS .verify = verify_kernel, .argument_name = kernel_argument_name
#define ON_TENSORS                                                                                           \
  KERNEL_FIELDS, .attributes = {{"axes", .rule = &axes_rule}}, .result = {"results", &tensor_type, VARIADIC}
#define ON_A_GRID(cut)                                                                                       \
  KERNEL_FIELDS, .attributes = {{"axes", .rule = &axes_rule},                                                \
                                {"tiling", .rule = &(cut)},                                                  \
                                {"beside", &unit_rule, OPTIONAL},                                            \
                                {"follows", &axes_rule, OPTIONAL}}

#define GEMM_SYNTAX "attr-dict a $a b $b epilogue $epilogue"
#define CHAIN_SYNTAX                                                                                         \
  "attr-dict queries $q keys $k values $v scores $score first_key $first last_key $last epilogue $epilogue"
#define CHAIN_REGIONS {"q", "k", "v", "score", "first", "last", "epilogue"}

const OpDef rock_map_op = {
    .name = "rock.map",
    .syntax = "$axes attr-dict $body :?type($results)",
    ON_TENSORS,
    .regions = {"body"},
    .summary = "A kernel that runs its body, which writes the results, for each m.",
};

const OpDef rock_reduce_op = {
    .name = "rock.reduce",
    .syntax = "$axes attr-dict $body :?type($results)",
    ON_TENSORS,
    .regions = {"body"},
    .summary =
        "A kernel over rows m, with any number of reductions over k, each free to use the earlier ones.",
};

const OpDef rock_gemm_op = {
    .name = "rock.gemm",
    .syntax = "$axes " GEMM_SYNTAX " :?type($results)",
    ON_TENSORS,
    .regions = {"a", "b", "epilogue"},
    .summary = "A kernel that sums a times b over k, and runs the epilogue on each sum (g, m, n). With "
               "siblings, b also takes s, and the epilogue gets a sum for each. Reductions in a are over k. "
               "Those in the "
               "epilogue of any product are over the axes of its attribute `reduces`.",
};

const OpDef rock_gemm_gemm_op = {
    .name = "rock.gemm_gemm",
    .syntax = "$axes " CHAIN_SYNTAX " :?type($results)",
    ON_TENSORS,
    .regions = CHAIN_REGIONS,
    .summary = "Two products in a row: a kernel that sums the scores times the values over the keys j from "
               "first_key to last_key, with no softmax.",
};

const OpDef rock_attention_op = {
    .name = "rock.attention",
    .syntax = "$axes " CHAIN_SYNTAX " :?type($results)",
    ON_TENSORS,
    .regions = CHAIN_REGIONS,
    .summary = "A kernel that takes a softmax of the scores over the keys j from first_key to last_key. The "
               "epilogue gets the weighted sum of the values, the maximum and the sum of the weights, for "
               "each part of the keys.",
};

const OpDef rock_gridwise_rows_op = {
    .name = "rock.gridwise_rows",
    .syntax = "$axes by $tiling attr-dict $body",
    ON_A_GRID(layout_rule),
    .regions = {"body"},
    .summary =
        "A map or a reduction on buffers, with the layout of a workgroup's tile. It may have batches g.",
};

const OpDef rock_gridwise_gemm_op = {
    .name = "rock.gridwise_gemm",
    .syntax = "$axes by $tiling " GEMM_SYNTAX,
    ON_A_GRID(tiling_rule),
    .regions = {"a", "b", "epilogue"},
    .summary = "A GEMM on buffers, with its tiling.",
};

const OpDef rock_gridwise_gemm_gemm_op = {
    .name = "rock.gridwise_gemm_gemm",
    .syntax = "$axes by $tiling " CHAIN_SYNTAX,
    ON_A_GRID(tiling_rule),
    .regions = CHAIN_REGIONS,
    .summary = "Two products in a row on buffers, with their tiling.",
};

const OpDef rock_gridwise_attention_op = {
    .name = "rock.gridwise_attention",
    .syntax = "$axes by $tiling " CHAIN_SYNTAX,
    ON_A_GRID(tiling_rule),
    .regions = CHAIN_REGIONS,
    .summary = "An attention on buffers, with its tiling.",
};

static bool verify_reshape(MlirOperation op) {
  if (element_count(type_of(op_operand(op, 0))) != element_count(type_of(op_result(op, 0))))
    return op_error(op, "must keep the number of elements");
  return verify_same_element_type(op, op_operand(op, 0), op_result(op, 0));
}

const OpDef rock_reshape_op = {
    .name = "rock.reshape",
    .syntax = "$source attr-dict : type($source) -> type($result)",
    .operands = {{"source", .type = &tensor_type}},
    .result = {.name = "result", .type = &tensor_type},
    .traits = OP_PURE,
    .verify = verify_reshape,
    .summary = "The same elements in another shape, at no cost.",
};
