// What graphs need and TOSA lacks. These stand among TOSA's ops, and tosa-to-rock takes them in the same way.
#include "dialect/rock.h"
#include "dialect/rules.h"
#include "support/tosa.h"

static bool holds_plain_numbers(MlirType tensor) {
  MlirType element = mlirShapedTypeGetElementType(tensor);
  return type_is_float(tensor)
             ? type_bits(tensor) >= 16
             : mlirIntegerTypeIsSignless(element) && type_bits(tensor) >= 8 && type_bits(tensor) != 48;
}

static bool is_tensor_of_numbers(MlirType type) {
  if (!mlirTypeIsARankedTensor(type))
    return false;
  MlirType element = mlirShapedTypeGetElementType(type);
  return (mlirTypeIsAFloat(element) || mlirTypeIsAInteger(element)) && holds_plain_numbers(type);
}

static bool is_tensor_of_positions(MlirType type) {
  return is_tensor_of_numbers(type) && !type_is_float(type) && type_bits(type) >= 32;
}

static const TypeRule numbers_type = {
    .description = "a ranked tensor of i8, i16, i32, i64, or floats of 16 bits or more",
    .accepts = is_tensor_of_numbers};
static const TypeRule positions_type = {.description = "a ranked tensor of i32 or i64",
                                        .accepts = is_tensor_of_positions};

// Extents are checked once they are known.
static bool verify_ranks(MlirOperation op, const int *of_operands, int of_results) {
  for (int i = 0; i < mlirOperationGetNumOperands(op); i++)
    if (rank_of(op_operand(op, i)) != of_operands[i])
      return op_error(op, "needs %d dimensions in operand %d", of_operands[i], i);
  for (int i = 0; i < mlirOperationGetNumResults(op); i++)
    if (rank_of(op_result(op, i)) != of_results)
      return op_error(op, "needs %d dimensions in result %d", of_results, i);
  return true;
}

static bool verify_along_axis(MlirOperation op) {
  int rank = rank_of(op_operand(op, 0));
  if (op_integer(op, "axis") >= rank)
    return op_error(op, "has no axis %ld", (long)op_integer(op, "axis"));
  return verify_ranks(op, &rank, rank) && verify_same_element_type(op, op_operand(op, 0), op_result(op, 0));
}

static bool verify_scan(MlirOperation op) {
  static const char *const combiners[] = {"add", "multiply", "maximum", "minimum"};
  bool is_known = false;
  for (int i = 0; i < COUNT(combiners); i++)
    is_known |= string_is(mlirStringAttrGetValue(op_attribute(op, "combiner")), combiners[i]);
  return is_known ? verify_along_axis(op)
                  : op_error(op, "must combine by \"add\", \"multiply\", \"maximum\" or \"minimum\"");
}

static bool verify_sort(MlirOperation op) {
  if (mlirOperationGetNumResults(op) != 2 || !is_tensor_of_positions(type_of(op_result(op, 1))))
    return op_error(op, "must give the values, and their positions as i32 or i64");
  return verify_along_axis(op);
}

static bool verify_histogram(MlirOperation op) { return verify_ranks(op, (int[]){2}, 2); }

static bool verify_scatter_add(MlirOperation op) {
  return verify_ranks(op, (int[]){3, 2, 3}, 3) &&
         verify_same_element_type(op, op_operand(op, 0), op_operand(op, 2)) &&
         verify_same_element_type(op, op_operand(op, 0), op_result(op, 0));
}

static bool verify_grouped_matmul(MlirOperation op) {
  if (!verify_ranks(op, (int[]){2, 3, 1}, 2) ||
      !verify_same_element_type(op, op_operand(op, 0), op_operand(op, 1)))
    return false;
  MlirType operand = type_of(op_operand(op, 0)), result = type_of(op_result(op, 0));
  bool fits = type_is_float(operand)
                  ? type_bits(operand) <= 32 && type_is_float(result) && type_bits(result) <= 32
                  : type_bits(operand) == 8 && !type_is_float(result) && type_bits(result) == 32;
  return fits || op_error(op, "must multiply floats of up to 32 bits, or i8 into i32");
}

const OpDef rock_scan_op = {
    .name = "rock.scan",
    .syntax = "$combiner of $input along $axis attr-dict : type($input) -> type($result)",
    .operands = {{"input", .type = &numbers_type}},
    .result = {.name = "result", .type = &numbers_type},
    .attributes = {{"combiner", .rule = &string_rule}, {"axis", .rule = &count_rule}},
    .traits = OP_PURE,
    .verify = verify_scan,
    .summary = "Combines each element with all before it along an axis, by \"add\", \"multiply\", "
               "\"maximum\" or \"minimum\".",
};

const OpDef rock_sort_op = {
    .name = "rock.sort",
    .syntax = "$input along $axis ?$descending attr-dict : type($input) -> type($results)",
    .operands = {{"input", .type = &numbers_type}},
    .result = {.name = "results", .type = &numbers_type, .arity = VARIADIC},
    .attributes = {{"axis", .rule = &count_rule}, {"descending", &unit_rule, OPTIONAL}},
    .traits = OP_PURE,
    .verify = verify_sort,
    .summary = "The elements in order along an axis, and where each came from. Equal ones keep their order, "
               "both zeros are equal, and NaN is the largest.",
};

const OpDef rock_top_k_op = {
    .name = "rock.top_k",
    .syntax = "$count ?$smallest of $input along $axis attr-dict : type($input) -> type($results)",
    .operands = {{"input", .type = &numbers_type}},
    .result = {.name = "results", .type = &numbers_type, .arity = VARIADIC},
    .attributes = {{"count", .rule = &positive_rule},
                   {"axis", .rule = &count_rule},
                   {"smallest", &unit_rule, OPTIONAL}},
    .traits = OP_PURE,
    .verify = verify_sort,
    .summary = "The first elements of a descending rock.sort, or of an ascending one, and their positions.",
};

const OpDef rock_histogram_op = {
    .name = "rock.histogram",
    .syntax = "$bins attr-dict : type($bins) -> type($counts)",
    .operands = {{"bins", .type = &positions_type}},
    .result = {.name = "counts", .type = &positions_type},
    .traits = OP_PURE,
    .verify = verify_histogram,
    .summary =
        "How often each row of [N, W] holds each number below B, as [N, B]. Other numbers count nowhere.",
};

const OpDef rock_scatter_add_op = {
    .name = "rock.scatter_add",
    .syntax = "$base , $rows , $terms attr-dict : type($base) , type($rows) , type($terms) -> type($result)",
    .operands = {{"base", .type = &numbers_type},
                 {"rows", .type = &positions_type},
                 {"terms", .type = &numbers_type}},
    .result = {.name = "result", .type = &numbers_type},
    .traits = OP_PURE,
    .verify = verify_scatter_add,
    .summary = "As tosa.scatter, on [N, K, C], [N, W] and [N, W, C], but it adds, and a row may come several "
               "times. One out of range is dropped.",
};

const OpDef rock_grouped_matmul_op = {
    .name = "rock.grouped_matmul",
    .syntax = "$a , $b , $ends attr-dict : type($a) , type($b) , type($ends) -> type($result)",
    .operands = {{"a", .type = &numbers_type},
                 {"b", .type = &numbers_type},
                 {"ends", .type = &positions_type}},
    .result = {.name = "result", .type = &numbers_type},
    .traits = OP_PURE,
    .verify = verify_grouped_matmul,
    .summary = "Multiplies each group of the rows of [R, K] by its own matrix of [E, K, N]. A group starts "
               "where the furthest before it ends, and ends at its entry of `ends`, within R. Rows past the "
               "last are zeros.",
};

static bool is_static_tensor(MlirType type) {
  return mlirTypeIsARankedTensor(type) && mlirShapedTypeHasStaticShape(type);
}

static const TypeRule static_tensor_type = {.description = "a tensor of constant extents",
                                            .accepts = is_static_tensor};
static const AttributeRule strides_rule = {"an array of i64", mlirAttributeIsADenseI64Array};

static int64_t stride_of(MlirOperation op, int axis) {
  return mlirDenseI64ArrayGetElement(op_attribute(op, "strides"), axis);
}

static int64_t steps_along(MlirValue box, int axis) {
  return mlirShapedTypeGetDimSize(type_of(box), axis) - 1;
}

static bool verify_strides(MlirOperation op, MlirValue storage, MlirValue box) {
  if (rank_of(storage) != 1 || mlirDenseArrayGetNumElements(op_attribute(op, "strides")) != rank_of(box))
    return op_error(op, "needs a storage of one dimension, and a stride for each axis");
  int64_t room = steps_along(storage, 0);
  for (int axis = 0; axis < rank_of(box); axis++) {
    int64_t steps = steps_along(box, axis), stride = stride_of(op, axis);
    if (stride < 0 || (steps > 0 && stride > room / steps))
      return op_error(op, "reaches outside its storage");
    room -= steps > 0 ? steps * stride : 0;
  }
  return verify_same_element_type(op, storage, box);
}

static bool verify_strided_view(MlirOperation op) {
  return verify_strides(op, op_operand(op, 0), op_result(op, 0));
}

// Each stride must pass all that the smaller ones reach.
static bool verify_strided_store(MlirOperation op) {
  MlirValue box = op_operand(op, 0);
  if (!verify_strides(op, op_result(op, 0), box))
    return false;
  for (int axis = 0; axis < rank_of(box); axis++) {
    int64_t reach = 0;
    for (int other = 0; other < rank_of(box); other++)
      if (other != axis && stride_of(op, other) <= stride_of(op, axis))
        reach += steps_along(box, other) * stride_of(op, other);
    if (steps_along(box, axis) > 0 && stride_of(op, axis) <= reach)
      return op_error(op, "has strides under which its elements overlap or interleave");
  }
  return true;
}

const OpDef rock_strided_view_op = {
    .name = "rock.strided_view",
    .syntax = "$storage by $strides attr-dict : type($storage) -> type($result)",
    .operands = {{"storage", .type = &static_tensor_type}},
    .result = {.name = "result", .type = &static_tensor_type},
    .attributes = {{"strides", .rule = &strides_rule}},
    .traits = OP_PURE,
    .verify = verify_strided_view,
    .summary = "Reads each element from a flat tensor, at the sum of its coordinates times the strides.",
};

const OpDef rock_strided_store_op = {
    .name = "rock.strided_store",
    .syntax = "$input by $strides attr-dict : type($input) -> type($storage)",
    .operands = {{"input", .type = &static_tensor_type}},
    .result = {.name = "storage", .type = &static_tensor_type},
    .attributes = {{"strides", .rule = &strides_rule}},
    .traits = OP_PURE,
    .verify = verify_strided_store,
    .summary = "The reverse of rock.strided_view. If it leaves gaps, it must be a result of its function and "
               "nothing else, and the gaps are never written.",
};

enum { CONVOLVED_IMAGE, CONVOLVED_FILTERS, CONVOLVED_BIAS, IMAGE_ZERO, FILTER_ZERO };
enum { LONGEST_STEP = 1 << 20 };

static bool verify_steps(MlirOperation op, const char *name, int count, int least) {
  MlirAttribute list = op_attribute(op, name);
  bool fits = mlirDenseArrayGetNumElements(list) == count;
  for (int i = 0; fits && i < count; i++)
    fits = listed(op, name, i) >= least && listed(op, name, i) <= LONGEST_STEP;
  return fits || op_error(op, "needs %d numbers from %d to %d as its %s", count, least, LONGEST_STEP, name);
}

static bool verify_transposed_convolution(MlirOperation op) {
  MlirValue image = op_operand(op, CONVOLVED_IMAGE), filters = op_operand(op, CONVOLVED_FILTERS),
            bias = op_operand(op, CONVOLVED_BIAS), result = op_result(op, 0);
  int rank = rank_of(image), sides = rank - 2;
  if (sides < 2 || sides > 3 || rank_of(filters) != rank || rank_of(result) != rank)
    return op_error(op, "needs an image, filters and a result that all have 2 sides, or all 3");
  if (rank_of(bias) != 1 || (extent_of(bias, 0) != 1 && extent_of(bias, 0) != extent_of(filters, 0)))
    return op_error(op, "needs one bias, or one for each filter");
  for (int i = IMAGE_ZERO; i <= FILTER_ZERO; i++)
    if (rank_of(op_operand(op, i)) != 1 || extent_of(op_operand(op, i), 0) != 1)
      return op_error(op, "needs zero points of one element");
  if (!verify_steps(op, "stride", sides, 1) || !verify_steps(op, "dilation", sides, 1) ||
      !verify_steps(op, "out_pad", 2 * sides, -LONGEST_STEP))
    return false;
  for (int side = 0; side < sides; side++) {
    double length = 1 + ((double)steps_along(image, 1 + side) * (double)listed(op, "stride", side)) +
                    ((double)steps_along(filters, 1 + side) * (double)listed(op, "dilation", side)) +
                    (double)(listed(op, "out_pad", 2 * side) + listed(op, "out_pad", (2 * side) + 1));
    if (length != (double)extent_of(result, 1 + side))
      return op_error(op, "gives %.0f elements along axis %d, but its type says %ld", length, 1 + side,
                      (long)extent_of(result, 1 + side));
  }
  return verify_same_element_type(op, image, filters) && verify_same_element_type(op, bias, result) &&
         verify_same_element_type(op, image, op_operand(op, IMAGE_ZERO)) &&
         verify_same_element_type(op, filters, op_operand(op, FILTER_ZERO));
}

const OpDef rock_transposed_convolution_op = {
    .name = "rock.transposed_convolution",
    .syntax = "$image , $filters , $bias , $image_zero , $filter_zero {attr-dict} : ( type($image) , "
              "type($filters) , type($bias) , type($image_zero) , type($filter_zero) ) -> type($result)",
    .operands = {{"image", .type = &static_tensor_type},
                 {"filters", .type = &static_tensor_type},
                 {"bias", .type = &static_tensor_type},
                 {"image_zero", .type = &static_tensor_type},
                 {"filter_zero", .type = &static_tensor_type}},
    .result = {.name = "result", .type = &static_tensor_type},
    .attributes = {{"stride", .rule = &strides_rule},
                   {"dilation", .rule = &strides_rule},
                   {"out_pad", .rule = &strides_rule},
                   {"acc_type", .rule = &type_rule},
                   {"group", &positive_rule, OPTIONAL}},
    .traits = OP_PURE,
    .verify = verify_transposed_convolution,
    .summary =
        "A tosa.transpose_conv2d that may have a dilation, three sides, and any negative padding. Along "
        "a side, element i and tap t add to i * stride + t * dilation + the out_pad before.",
};

bool is_source_op(MlirOperation op) {
  const OpDef *const all[] = {&rock_scan_op,         &rock_sort_op,          &rock_top_k_op,
                              &rock_histogram_op,    &rock_scatter_add_op,   &rock_grouped_matmul_op,
                              &rock_strided_view_op, &rock_strided_store_op, &rock_transposed_convolution_op};
  bool found = false;
  for (int i = 0; i < COUNT(all); i++)
    found |= op_is_row(op, all[i]);
  return found;
}
