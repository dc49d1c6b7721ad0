// Attributes that a row does not name are kept, and ignored.
#include "dialect/migraphx.h"

#include "dialect/rules.h"

enum { LENGTHS, ELEMENT, STRIDES };

static const char *shaped_fault(const MlirAttribute *parameters) {
  MlirType element = mlirTypeAttrGetValue(parameters[ELEMENT]);
  if (!mlirTypeIsAInteger(element) && !mlirTypeIsAFloat(element))
    return "its elements must be integers or floats";
  bool agree =
      mlirDenseArrayGetNumElements(parameters[LENGTHS]) == mlirDenseArrayGetNumElements(parameters[STRIDES]);
  return agree ? nullptr : "it must have one stride for each length";
}

static const TypeDef shaped_def = {
    .name = "shaped", .parts = {TYPE_EXTENTS, TYPE_ELEMENT, TYPE_NUMBERS}, .fault = shaped_fault};

bool is_strided(MlirType type) { return bridge_type_parameter(&shaped_def, type, LENGTHS).ptr; }

static const int64_t *numbers_of(Arena *arena, MlirAttribute array) {
  int64_t count = mlirDenseArrayGetNumElements(array), *numbers = NEW(arena, int64_t, count + 1);
  for (int i = 0; i < count; i++)
    numbers[i] = mlirDenseI64ArrayGetElement(array, i);
  return numbers;
}

Strided strided_of(Arena *arena, MlirType type) {
  MlirAttribute lengths = bridge_type_parameter(&shaped_def, type, LENGTHS);
  return (Strided){.rank = (int)mlirDenseArrayGetNumElements(lengths),
                   .lengths = numbers_of(arena, lengths),
                   .strides = numbers_of(arena, bridge_type_parameter(&shaped_def, type, STRIDES)),
                   .element = mlirTypeAttrGetValue(bridge_type_parameter(&shaped_def, type, ELEMENT))};
}

MlirType strided_type(Strided type) {
  MlirContext context = mlirTypeGetContext(type.element);
  return bridge_type_get(
      &migraphx_dialect,
      (MlirAttribute[]){[LENGTHS] = mlirDenseI64ArrayGet(context, type.rank, type.lengths),
                        [ELEMENT] = mlirTypeAttrGet(type.element),
                        [STRIDES] = mlirDenseI64ArrayGet(context, type.rank, type.strides)});
}

static bool is_list(MlirAttribute attribute) {
  bool fine = mlirAttributeIsAArray(attribute);
  for (int i = 0; fine && i < mlirArrayAttrGetNumElements(attribute); i++)
    fine = integer_rule.accepts(mlirArrayAttrGetElement(attribute, i));
  return fine;
}

static const TypeRule shaped = {.description = "a !migraphx.shaped", .accepts = is_strided};
static const AttributeRule list = {"a list of integers", is_list},
                           elements = {"dense elements", mlirAttributeIsADenseElements};

#define OP(op_name, op_syntax, ...)                                                                          \
  &(const OpDef){"migraphx." op_name, op_syntax, .result = {"result", .type = &shaped}, .traits = OP_PURE,   \
                 __VA_ARGS__}
#define GIVEN(name) {name, .type = &shaped}
#define LIST_OF(name) {name, .rule = &list}
#define UNARY(name, ...)                                                                                     \
  OP(name, "$x {attr-dict} : bare($x) -> bare($result)", .operands = {GIVEN("x")},                           \
     .attributes = {__VA_ARGS__})
#define BINARY(name, ...)                                                                                    \
  OP(name, "$x , $y {attr-dict} : bare($x) , bare($y) -> bare($result)",                                     \
     .operands = {GIVEN("x"), GIVEN("y")}, .attributes = {__VA_ARGS__})
#define TERNARY(name)                                                                                        \
  OP(name, "$x , $y , $z {attr-dict} : bare($x) , bare($y) , bare($z) -> bare($result)",                     \
     .operands = {GIVEN("x"), GIVEN("y"), GIVEN("z")})
#define CONVOLUTION(name)                                                                                    \
  BINARY(name, LIST_OF("padding"), LIST_OF("stride"), LIST_OF("dilation"), {"group", .rule = &positive_rule})
#define LINEAR(name)                                                                                         \
  OP(name, "$x , $scale ,?$zero {attr-dict} : bare($x) , bare($scale) ,?type($zero) -> bare($result)",       \
     .operands = {GIVEN("x"), GIVEN("scale"), {"zero", &shaped, OPTIONAL}})

static const OpDef *const ops[] = {
    OP("literal", "( $value ) {attr-dict} : bare($result)", .attributes = {{"value", .rule = &elements}}),
    OP("convert", "$x {attr-dict} : bare($x) to bare($result)", .operands = {GIVEN("x")}),
    OP("quant_dot",
       "$a scaled+by?$a_scale , $b scaled+by?$b_scale {attr-dict} : bare($a) scaled+by?type($a_scale) , "
       "bare($b) scaled+by?type($b_scale) -> bare($result)",
       .operands = {GIVEN("a"), GIVEN("b"), {"a_scale", &shaped, OPTIONAL}, {"b_scale", &shaped, OPTIONAL}},
       .group_sizes = "operandSegmentSizes"),
    UNARY("reshape"),
    UNARY("transpose", LIST_OF("permutation")),
    UNARY("slice", LIST_OF("axes"), LIST_OF("starts"), LIST_OF("ends")),
    UNARY("broadcast", {"axis", .rule = &count_rule}),
    UNARY("multibroadcast"),
    UNARY("unpack", {"axis", .rule = &integer_rule}),
    UNARY("softmax", {"axis", .rule = &integer_rule}),
    UNARY("reduce_sum", LIST_OF("axes")),
    UNARY("reduce_mean", LIST_OF("axes")),
    UNARY("reduce_max", LIST_OF("axes")),
    UNARY("abs"),
    UNARY("neg"),
    UNARY("relu"),
    UNARY("ceil"),
    UNARY("floor"),
    UNARY("erf"),
    UNARY("exp"),
    UNARY("log"),
    UNARY("recip"),
    UNARY("sqrt"),
    UNARY("rsqrt"),
    UNARY("sigmoid"),
    UNARY("tanh"),
    BINARY("add"),
    BINARY("sub"),
    BINARY("mul"),
    BINARY("div"),
    BINARY("pow"),
    BINARY("greater"),
    BINARY("equal"),
    BINARY("dot"),
    TERNARY("where"),
    TERNARY("clip"),
    CONVOLUTION("convolution"),
    CONVOLUTION("quant_convolution"),
    CONVOLUTION("backwards_data_convolution"),
    LINEAR("quantizelinear"),
    LINEAR("dequantizelinear"),
    nullptr,
};

const DialectDef migraphx_dialect = {.name = "migraphx",
                                     .ops = ops,
                                     .records = (const RecordDef *const[]){nullptr},
                                     .dependencies = (const char *const[]){"func", nullptr},
                                     .type = &shaped_def,
                                     .number = 1};
