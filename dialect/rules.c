#include "dialect/rules.h"

#include "dialect/arch.h"
#include "dialect/blockwise.h"
#include "dialect/lift.h"
#include "dialect/records.h"
#include "dialect/rock.h"
#include "dialect/sized.h"
#include "scalar/packed.h"
#include "support/build.h"

#include "mlir-c/AffineMap.h"

static MlirType make_i1(MlirContext context) { return integer_type(context, 1); }
static MlirType make_i32(MlirContext context) { return integer_type(context, 32); }
static MlirType make_i64(MlirContext context) { return integer_type(context, 64); }

static bool is_scalar(MlirType type) {
  return ((mlirTypeIsAInteger(type) && mlirIntegerTypeIsSignless(type)) || mlirTypeIsAFloat(type) ||
          mlirTypeIsAIndex(type)) &&
         type_bits(type) > 0 && type_bits(type) <= 64;
}

static bool is_static(MlirType type) {
  return mlirShapedTypeHasStaticShape(type) && is_scalar(element_type(type));
}
static bool is_tensor(MlirType type) { return mlirTypeIsARankedTensor(type) && is_static(type); }
static bool is_lane_offset(MlirType type) {
  return mlirTypeIsAInteger(type) && is_scalar(type) && type_bits(type) % 32 == 0;
}

static bool is_dense_memref(MlirType type) {
  return mlirTypeIsAMemRef(type) && is_static(type) && type_bits(type) == 8 * type_bytes(type) &&
         mlirAttributeIsAAffineMap(mlirMemRefTypeGetLayout(type)) &&
         mlirAffineMapIsIdentity(mlirMemRefTypeGetAffineMap(type));
}

static bool is_global_memref(MlirType type) {
  return is_dense_memref(type) && mlirShapedTypeGetRank(type) == 1 &&
         (!mlirMemRefTypeGetMemorySpace(type).ptr || is_sized_memref(type));
}

MlirAttribute lds_memory_space(MlirContext context) {
  return parse_attribute(context, "#gpu.address_space<workgroup>");
}

bool is_lds_memref(MlirType type) {
  MlirAttribute space = mlirTypeIsAMemRef(type) ? mlirMemRefTypeGetMemorySpace(type) : (MlirAttribute){};
  return space.ptr && mlirAttributeEqual(space, lds_memory_space(mlirTypeGetContext(type)));
}

static bool is_buffer(MlirType type) { return is_tensor(type) || is_global_memref(type); }
static bool is_dense_lds_memref(MlirType type) { return is_dense_memref(type) && is_lds_memref(type); }
static bool is_readable(MlirType type) { return is_buffer(type) || is_dense_lds_memref(type); }
static bool is_scalar_tile(MlirType type) { return is_tensor(type) && is_tile(type); }
static bool is_matrix_operand(MlirType type) { return is_scalar_tile(type) || is_dense_lds_memref(type); }

static bool is_registers(MlirType type) {
  return is_scalar(type) || (mlirTypeIsAVector(type) && mlirShapedTypeGetRank(type) == 1 &&
                             !mlirVectorTypeIsScalable(type) && is_static(type));
}

const TypeRule scalar_type = {.description = "an integer or a float", .accepts = is_scalar};
const TypeRule index_type = {.description = "an index", .implied = mlirIndexTypeGet};
const TypeRule i1_type = {.description = "an i1", .implied = make_i1};
const TypeRule i32_type = {.description = "an i32", .implied = make_i32};
const TypeRule i64_type = {.description = "an i64", .implied = make_i64};
const TypeRule lane_offset_type = {.description = "an i32 or an i64", .accepts = is_lane_offset};
const TypeRule tensor_type = {.description = "a tensor of static shape", .accepts = is_tensor};
const TypeRule buffer_type = {.description = "a tensor of static shape or a flat memref",
                              .accepts = is_buffer};
const TypeRule readable_type = {.description = "a tensor of static shape or a flat memref, or a slot",
                                .accepts = is_readable};
const TypeRule global_memref_type = {.description = "a flat memref in global memory",
                                     .accepts = is_global_memref};
const TypeRule lds_memref_type = {.description = "a memref in the workgroup address space",
                                  .accepts = is_lds_memref};
const TypeRule dense_lds_memref_type = {.description =
                                            "a dense memref of static shape in the workgroup address space",
                                        .accepts = is_dense_lds_memref};
const TypeRule tile_type = {.description = "a tensor of the shape of its #rock.layout",
                            .accepts = is_scalar_tile};
const TypeRule matrix_operand_type = {.description = "a register tile or an LDS slot",
                                      .accepts = is_matrix_operand};
const TypeRule registers_type = {.description = "a scalar or a 1-D vector", .accepts = is_registers};

static bool is_integer(MlirAttribute value) {
  return mlirAttributeIsAInteger(value) &&
         same_type(mlirAttributeGetType(value), make_i64(mlirAttributeGetContext(value)));
}

static bool is_count(MlirAttribute value) {
  return is_integer(value) && mlirIntegerAttrGetValueInt(value) >= 0;
}
static bool is_positive(MlirAttribute value) {
  return is_integer(value) && mlirIntegerAttrGetValueInt(value) > 0;
}

static bool is_pairs(MlirAttribute value) {
  return mlirAttributeIsADenseI32Array(value) && mlirDenseArrayGetNumElements(value) % 2 == 0;
}

static bool is_index_expression(MlirAffineExpr expr) {
  if (!mlirAffineExprIsABinary(expr))
    return true;
  MlirAffineExpr right = mlirAffineBinaryOpExprGetRHS(expr);
  bool is_fine_divisor = !mlirAffineExprIsAConstant(right) || mlirAffineConstantExprGetValue(right) > 0;
  bool divides = !mlirAffineExprIsAAdd(expr) && !mlirAffineExprIsAMul(expr);
  return (!divides || is_fine_divisor) && is_index_expression(right) &&
         is_index_expression(mlirAffineBinaryOpExprGetLHS(expr));
}

static bool is_index_map(MlirAttribute value) {
  return mlirAttributeIsAAffineMap(value) &&
         mlirAffineMapGetNumResults(mlirAffineMapAttrGetValue(value)) == 1 &&
         is_index_expression(mlirAffineMapGetResult(mlirAffineMapAttrGetValue(value), 0));
}

static bool is_combiner(MlirAttribute value) { return combiner_of(value) != OPCODE_COUNT; }
static bool is_axis(MlirAttribute value) { return axis_of(value) != AXIS_COUNT; }
static bool is_axes(MlirAttribute value) { return bridge_record_fields(&axes_record, value).ptr; }
static bool is_tiling(MlirAttribute value) { return bridge_record_fields(&tiling_record, value).ptr; }
static bool is_layout(MlirAttribute value) { return bridge_record_fields(&layout_record, value).ptr; }
static bool is_lds(MlirAttribute value) { return bridge_record_fields(&lds_record, value).ptr; }

static bool is_tensor_map(MlirAttribute value) { return bridge_record_fields(&tensor_map_record, value).ptr; }

const AttributeRule unit_rule = {"a unit attribute", mlirAttributeIsAUnit};
const AttributeRule integer_rule = {"an integer", is_integer};
const AttributeRule count_rule = {"an integer that is not negative", is_count};
const AttributeRule positive_rule = {"a positive integer", is_positive};
const AttributeRule string_rule = {"a string", mlirAttributeIsAString};
const AttributeRule pairs_rule = {"an i32 array of pairs", is_pairs};
const AttributeRule index_map_rule = {
    "one expression that multiplies and divides only by constants and sizes", is_index_map};
const AttributeRule combiner_rule = {"the name of a commutative operation, such as \"add\"", is_combiner};
const AttributeRule axis_rule = {"the name of an axis", is_axis};
const AttributeRule axes_rule = {"a #rock.axes", is_axes};
const AttributeRule tiling_rule = {"a #rock.tiling", is_tiling};
const AttributeRule layout_rule = {"a #rock.layout", is_layout};
const AttributeRule lds_rule = {"a #rock.lds", is_lds};
const AttributeRule tensor_map_rule = {"a #rock.tensor_map", is_tensor_map};
const AttributeRule size_rule = {"a #rock.size", is_size_attribute};
const AttributeRule type_rule = {"a type", mlirAttributeIsAType};

bool verify_same_element_type(MlirOperation op, MlirValue a, MlirValue b) {
  if (same_type(element_type(type_of(a)), element_type(type_of(b))))
    return true;
  Arena arena = {};
  op_error(op, "mixes the element types %s and %s", type_text(&arena, element_type(type_of(a))),
           type_text(&arena, element_type(type_of(b))));
  arena_free(&arena);
  return false;
}

static bool is_scalar_code(MlirOperation op) {
  if (can_lift(op))
    return is_scalar(type_of(op_result(op, 0)));
  return op_is_row(op, &rock_write_op) || op_is_row(op, &rock_yield_op);
}

bool verify_scalar_region(MlirOperation op, int region, Uses axes) {
  MlirBlock block = op_block(op, region);
  int indices = __builtin_popcount(axes), arguments = (int)mlirBlockGetNumArguments(block);
  for (int i = 0; i < indices; i++)
    if (i == arguments || !mlirTypeIsAIndex(type_of(mlirBlockGetArgument(block, i))))
      return op_error(op, "must start the arguments of region %d with %d indices", region, indices);
  for (int i = indices; i < arguments; i++)
    if (!is_scalar(type_of(mlirBlockGetArgument(block, i))))
      return op_error(op, "must give its regions only scalars");
  // No other terminator can be lifted, so this also proves that the region ends in rock.yield.
  FOR_EACH_OP(inner, block)
    if (!is_scalar_code(inner))
      return op_error(inner, "cannot be part of a scalar region");
  return true;
}

bool verify_combines(MlirOperation op, MlirType type) {
  const OpcodeRow *row = &opcodes[combiner_of(op_attribute(op, "combiner"))];
  bool real = type_is_float(type);
  return (real ? row->float_op : row->integer_op) ||
         op_error(op, "cannot combine %s by \"%s\"", real ? "floats" : "integers", row->name);
}

bool verify_combiner(MlirOperation op) {
  return verify_combines(op, type_of(op_operand(op, 0))) &&
         verify_same_element_type(op, op_operand(op, 0), op_result(op, 0));
}

bool verify_ordering(MlirOperation op) {
  MlirType type = type_of(op_operand(op, 0));
  if (!same_type(type, type_of(op_result(op, 0))) || type_bits(type) % 32)
    return op_error(op, "must take and give one type, with elements of 32 or 64 bits");
  if (op_attribute(op, "combiner").ptr)
    return verify_combiner(op);
  return !type_is_float(type) || op_error(op, "must take integers");
}

bool verify_direct_copy(MlirOperation op) {
  const Chip *chip = require_chip(op);
  if (!chip)
    return false;
  for (const int *bytes = chip->direct_copy_bytes; *bytes; bytes++)
    if (*bytes == op_integer(op, "bytes"))
      return true;
  return op_error(op, "moves a number of bytes that %s cannot load straight into LDS", chip->name);
}

bool verify_chip_has_tma(MlirOperation op) {
  const Chip *chip = require_chip(op);
  return chip &&
         (chip->producer_waves || op_error(op, "needs a chip with bulk copies, which %s lacks", chip->name));
}

static MlirType operand_element(MlirOperation op, int operand) {
  return element_type(type_of(op_operand(op, operand)));
}

static bool verify_scales(MlirOperation op, const Mma *mma) {
  int scales = (int)mlirOperationGetNumOperands(op) - GEMM_SCALES;
  bool needs_scales = is_packed(operand_element(op, GEMM_A)) || is_packed(operand_element(op, GEMM_B));
  bool fit = scales ? scales == 2 && mma->scale_block : !needs_scales;
  for (int i = 0; i < scales; i++)
    fit &= same_type(operand_element(op, GEMM_SCALES + i), integer_type(mlirOperationGetContext(op), 8));
  return fit ||
         op_error(op, "may have two scales of i8 only if its instruction takes them, and must below 8 bits");
}

static bool verify_accumulator(MlirOperation op) {
  MlirType sum = type_of(op_result(op, 0));
  bool real = type_is_float(operand_element(op, GEMM_A));
  bool fits = type_bits(sum) == 32 && type_is_float(sum) == real &&
              same_type(sum, type_of(op_operand(op, GEMM_ACCUMULATOR)));
  return fits || op_error(op, "must take and give one type of accumulator, of %s", real ? "f32" : "i32");
}

const Mma *verify_matrix_instruction(MlirOperation op) {
  const Chip *chip = require_chip(op);
  if (!chip)
    return nullptr;
  Arena arena = {};
  const Mma *mma = gemm_instruction(&arena, op);
  arena_free(&arena);
  if (!mma) {
    op_error(op, "names no matrix instruction of %s", chip->name);
    return nullptr;
  }
  return verify_scales(op, mma) && verify_accumulator(op) ? mma : nullptr;
}

const char *region_argument_name(MlirValue argument, Uses axes, const char *const *names, int name_count) {
  int position = (int)mlirBlockArgumentGetArgNumber(argument);
  for (Axis axis = 0; axis < AXIS_COUNT; axis++)
    if (axes & USES(axis) && position-- == 0)
      return axis_name(axis);
  return position < name_count ? names[position] : nullptr;
}
