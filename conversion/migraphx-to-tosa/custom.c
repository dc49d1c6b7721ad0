// rocMLIR spells as tosa.custom what MIGraphX has and TOSA lacks. Its integers have no sign in their types.
#include "conversion/migraphx-to-tosa/migraphx.h"

typedef struct {
  const char *name;
  int operands;
  Spell *spell;
  const char *tosa;
} CustomRow;

enum { WIDEST_UNSIGNED = 32 };

static MlirType unsigned_like(Builder *b, MlirValue x) {
  return mlirIntegerTypeUnsignedGet(b->context, (unsigned)type_bits(type_of(x)));
}

static bool is_plain_integer(MlirValue x) {
  return mlirTypeIsAInteger(stated_element(x)) && type_bits(type_of(x)) <= WIDEST_UNSIGNED;
}

// A cast between integers of one width keeps the bits.
static MlirValue as_unsigned(Builder *b, MlirValue x) {
  return type_bits(type_of(x)) > 1 ? converted(b, x, unsigned_like(b, x)) : x;
}

// A float is cut towards zero, and saturates.
static MlirValue unsigned_cast(Spelling *s) {
  MlirValue x = s->operands.at[0], result = op_result(s->op, 0);
  if (!is_plain_integer(holds_floats(x) ? result : x))
    return refuse_op(s, "needs an unsigned side of at most %d bits", WIDEST_UNSIGNED);
  if (!holds_floats(x))
    return as_unsigned(s->b, x);
  return cast_to(s->b, unary(s->b, "tosa.floor", widened(s->b, x)), unsigned_like(s->b, result));
}

static MlirValue unsigned_binary(Spelling *s) {
  MlirValue *x = s->operands.at;
  if (!is_plain_integer(x[0]) || !same_type(type_of(x[0]), type_of(x[1])))
    return refuse_op(s, "needs two operands of one type, with integers of at most %d bits", WIDEST_UNSIGNED);
  MlirType wide = integer_type(s->b->context, type_bits(type_of(x[0])) < WIDEST_UNSIGNED ? 32 : 64);
  for (int i = 0; i < 2; i++)
    x[i] = cast_to(s->b, as_unsigned(s->b, x[i]), wide);
  return build_binary(s->b, s->tosa, x[0], x[1]);
}

static bool lists(MlirOperation op, const char *name, int count) {
  MlirAttribute list = op_attribute(op, name);
  return list.ptr && mlirAttributeIsADenseI64Array(list) && mlirDenseArrayGetNumElements(list) == count;
}

// Its `pad` is the forward convolution's, and so cuts the result.
static MlirValue backward_data(Spelling *s) {
  Builder *b = s->b;
  MlirValue *filters = &s->operands.at[1];
  int ends = 2 * (rank_of(*filters) - 2);
  MlirAttribute group = op_attribute(s->op, "group");
  int64_t groups = !group.ptr || mlirAttributeIsAInteger(group) ? op_integer_or(s->op, "group", 1) : 0;
  if (ends < 1 || !lists(s->op, "pad", ends) || !lists(s->op, "out_pad", ends))
    return refuse_op(s, "needs a pad and an out_pad for both ends of each side");
  if (!mlirShapedTypeHasStaticShape(type_of(*filters)) || !element_count(type_of(*filters)) || groups < 1 ||
      extent_of(*filters, 0) % groups)
    return refuse_op(s, "needs filters of constant extents, whose first its groups share evenly");
  Numbers pads = {};
  for (int i = 0; i < ends; i++) {
    int64_t pad;
    if (__builtin_sub_overflow(listed(s->op, "out_pad", i), listed(s->op, "pad", i), &pad))
      return refuse_op(s, "has a padding that is too large");
    PUSH(b->arena, pads, pad);
  }
  *filters = filters_by_result(b, *filters, groups);
  return BUILD(b, "rock.transposed_convolution", .operands = s->operands,
               .type = type_of(op_result(s->op, 0)),
               .attributes = {{"out_pad", mlirDenseI64ArrayGet(b->context, pads.count, pads.at)},
                              {"stride", op_attribute(s->op, "stride")},
                              {"dilation", op_attribute(s->op, "dilation")},
                              {"acc_type", op_attribute(s->op, "acc_type")},
                              {"group", group},
                              {"perf_config", op_attribute(s->op, "perf_config")}});
}

static const CustomRow custom_ops[] = {
    {"unsigned_cast", 1, .spell = unsigned_cast},
    {"unsigned_div", 2, unsigned_binary, "tosa.intdiv"},
    {"unsigned_max", 2, unsigned_binary, "tosa.maximum"},
    {"conv_bwd_data", 5, .spell = backward_data},
};

static bool says(MlirOperation op, const char *attribute, const char *text) {
  return string_is(mlirStringAttrGetValue(op_attribute(op, attribute)), text);
}

static const CustomRow *row_of(MlirOperation op) {
  if (!op_is(op, "tosa.custom") || !says(op, "domain_name", "rocmlir"))
    return nullptr;
  for (const CustomRow *row = custom_ops; row < custom_ops + COUNT(custom_ops); row++)
    if (says(op, "operator_name", row->name))
      return row;
  return nullptr;
}

static bool translate_custom_op(Arena *arena, MlirOperation op, const CustomRow *row) {
  Builder b = builder_before(arena, op);
  Spelling s = {.b = &b, .op = op, .operands = operands_of(arena, op), .tosa = row->tosa};
  bool fits = s.operands.count == row->operands && mlirOperationGetNumResults(op) == 1 &&
              mlirTypeIsARankedTensor(type_of(op_result(op, 0)));
  for (int i = 0; fits && i < s.operands.count; i++)
    fits = mlirTypeIsARankedTensor(type_of(s.operands.at[i]));
  if (!fits)
    return op_error(op, "needs %d operands and one result for '%s', all with a rank", row->operands,
                    row->name);
  MlirValue tensor = row->spell(&s), result = op_result(op, 0);
  if (!tensor.ptr)
    return false;
  tensor = converted(&b, tensor, stated_element(result));
  if (!same_type(type_of(tensor), type_of(result)))
    return op_error(op, "must keep the shape of its operands");
  replace(op, tensor);
  return true;
}

// Any other is left for the conversion from TOSA, which refuses it by name.
bool translate_custom_ops(Arena *arena, MlirOperation module) {
  Operations ops = ops_within(arena, module);
  bool has_changed = false;
  for (int i = 0; i < ops.count; i++) {
    const CustomRow *row = row_of(ops.at[i]);
    if (!row)
      continue;
    mlirContextGetOrLoadDialect(mlirOperationGetContext(module), string_ref("rock"));
    if (!translate_custom_op(arena, ops.at[i], row))
      return false;
    has_changed = true;
  }
  return !has_changed || mlirOperationVerify(module);
}
