#include "support/build.h"

Builder builder_before(Arena *arena, MlirOperation op) {
  return (Builder){.arena = arena,
                   .context = mlirOperationGetContext(op),
                   .location = mlirOperationGetLocation(op),
                   .block = mlirOperationGetBlock(op),
                   .before = op};
}

Builder builder_at_end(const Builder *outer, MlirBlock block) {
  return (Builder){.arena = outer->arena,
                   .context = outer->context,
                   .location = outer->location,
                   .block = block,
                   .before = {}};
}

MlirOperation build_op(Builder *b, const char *name, const OpParts *parts) {
  MlirOperationState state = mlirOperationStateGet(string_ref(name), b->location);
  Types results = parts->type.ptr ? TYPES(parts->type) : parts->types;
  if (parts->operands.count)
    mlirOperationStateAddOperands(&state, parts->operands.count, parts->operands.at);
  if (results.count)
    mlirOperationStateAddResults(&state, results.count, results.at);
  for (int i = 0; i < MAX_BUILT_ATTRIBUTES; i++)
    if (parts->attributes[i].value.ptr) {
      MlirNamedAttribute attribute = named_attribute(parts->attributes[i].name, parts->attributes[i].value);
      mlirOperationStateAddAttributes(&state, 1, &attribute);
    }
  for (int i = 0; i < parts->regions; i++)
    mlirOperationStateAddOwnedRegions(&state, 1, (MlirRegion[]){mlirRegionCreate()});
  MlirOperation op = mlirOperationCreate(&state);
  mlirBlockInsertOwnedOperationBefore(b->block, b->before, op);
  return op;
}

MlirOperation build_row_op(Builder *b, const OpDef *def, const OpParts *parts) {
  OpParts flat = *parts;
  int32_t sizes[MAX_FIELDS] = {}, groups = 0;
  for (; def->operands[groups].name; groups++)
    for (int i = 0; i < parts->groups[groups].count; i++)
      if (parts->groups[groups].at[i].ptr) {
        PUSH(b->arena, flat.operands, parts->groups[groups].at[i]);
        sizes[groups]++;
      }
  while (def->regions[flat.regions])
    flat.regions++;
  if (def->result.name && def->result.type->implied)
    flat.type = def->result.type->implied(b->context);
  MlirOperation op = build_op(b, def->name, &flat);
  if (bridge_group_sizes(def))
    op_set_attribute(op, bridge_group_sizes(def), mlirDenseI32ArrayGet(b->context, groups, sizes));
  return op;
}

Builder build_block(const Builder *b, MlirOperation op, int region, Types arguments) {
  MlirBlock block = mlirBlockCreate(0, nullptr, nullptr);
  for (int i = 0; i < arguments.count; i++)
    mlirBlockAddArgument(block, arguments.at[i], b->location);
  mlirRegionAppendOwnedBlock(mlirOperationGetRegion(op, region), block);
  return builder_at_end(b, block);
}

MlirValue block_argument(const Builder *b, int position) { return mlirBlockGetArgument(b->block, position); }

static MlirValue build_constant(Builder *b, MlirType type, MlirAttribute element) {
  MlirAttribute value = mlirTypeIsAShaped(type) ? mlirDenseElementsAttrSplatGet(type, element) : element;
  return BUILD(b, "arith.constant", .type = type, .attributes = {{"value", value}});
}

MlirValue build_integer(Builder *b, MlirType type, int64_t value) {
  return build_constant(b, type, mlirIntegerAttrGet(element_type(type), value));
}

MlirValue build_real(Builder *b, MlirType type, double value) {
  return build_constant(b, type, mlirFloatAttrDoubleGet(b->context, element_type(type), value));
}

MlirValue build_binary(Builder *b, const char *name, MlirValue x, MlirValue y) {
  return BUILD(b, name, .operands = VALUES(x, y), .type = type_of(x));
}

MlirValue build_cast(Builder *b, const char *name, MlirValue x, MlirType type) {
  return same_type(type_of(x), type) ? x : BUILD(b, name, .operands = VALUES(x), .type = type);
}

static MlirValue extract_element(Builder *b, MlirValue vector, int64_t position) {
  return BUILD(b, "vector.extract", .operands = VALUES(vector), .type = element_type(type_of(vector)),
               .attributes = {{"static_position", mlirDenseI64ArrayGet(b->context, 1, &position)}});
}

static MlirType as_vector(MlirType type) {
  return mlirTypeIsAVector(type) ? type : mlirVectorTypeGet(1, (int64_t[]){1}, type);
}

MlirValue build_bitcast(Builder *b, MlirValue x, MlirType type) {
  if (element_count(type_of(x)) == element_count(type))
    return build_cast(b, "arith.bitcast", x, type);
  x = build_cast(b, "vector.broadcast", x, as_vector(type_of(x)));
  x = build_cast(b, "vector.bitcast", x, as_vector(type));
  return mlirTypeIsAVector(type) ? x : extract_element(b, x, 0);
}

static MlirValue shuffle_range(Builder *b, MlirValue low, MlirValue high, int first, int count) {
  int64_t *mask = NEW(b->arena, int64_t, count);
  for (int i = 0; i < count; i++)
    mask[i] = first + i;
  return BUILD(b, "vector.shuffle", .operands = VALUES(low, high),
               .type = vector_type(element_type(type_of(low)), count),
               .attributes = {{"mask", mlirDenseI64ArrayGet(b->context, count, mask)}});
}

MlirValue build_extract(Builder *b, MlirValue x, int first, int count) {
  if (count == element_count(type_of(x)))
    return x;
  return count == 1 ? extract_element(b, x, first) : shuffle_range(b, x, x, first, count);
}

MlirValue build_concat(Builder *b, Values pieces) {
  if (pieces.count == 1)
    return pieces.at[0];
  MlirType piece = type_of(pieces.at[0]);
  if (!mlirTypeIsAVector(piece))
    return BUILD(b, "vector.from_elements", .operands = pieces, .type = vector_type(piece, pieces.count));
  int half = pieces.count / 2;
  return shuffle_range(b, build_concat(b, (Values){pieces.at, half}),
                       build_concat(b, (Values){pieces.at + half, pieces.count - half}), 0,
                       (int)element_count(piece) * pieces.count);
}

MlirValue build_splat(Builder *b, MlirValue scalar, int width) {
  return build_cast(b, "vector.broadcast", scalar, vector_type(type_of(scalar), width));
}

MlirOperation build_for(Builder *b, MlirValue first, MlirValue end, Values carried, Builder *out_body) {
  Values operands = {}, arguments = {};
  PUSH(b->arena, operands, first);
  PUSH(b->arena, operands, end);
  PUSH(b->arena, operands, build_integer(b, type_of(first), 1));
  PUSH(b->arena, arguments, first);
  for (int i = 0; i < carried.count; i++) {
    PUSH(b->arena, operands, carried.at[i]);
    PUSH(b->arena, arguments, carried.at[i]);
  }
  MlirOperation loop =
      BUILD_OP(b, "scf.for", .operands = operands, .types = types_of(b->arena, carried), .regions = 1);
  *out_body = build_block(b, loop, 0, types_of(b->arena, arguments));
  return loop;
}

MlirOperation build_if(Builder *b, MlirValue condition, Types results, Builder *out_then, Builder *out_else) {
  MlirOperation branch = BUILD_OP(b, "scf.if", .operands = VALUES(condition), .types = results, .regions = 2);
  *out_then = build_block(b, branch, 0, (Types){});
  if (out_else)
    *out_else = build_block(b, branch, 1, (Types){});
  return branch;
}

void build_yield(Builder *b, Values values) { BUILD_OP(b, "scf.yield", .operands = values); }

Types types_of(Arena *arena, Values values) {
  Types types = {};
  for (int i = 0; i < values.count; i++)
    PUSH(arena, types, type_of(values.at[i]));
  return types;
}

Values operands_of(Arena *arena, MlirOperation op) {
  Values operands = {};
  for (int i = 0; i < mlirOperationGetNumOperands(op); i++)
    PUSH(arena, operands, op_operand(op, i));
  return operands;
}

Values results_of(Arena *arena, MlirOperation op) {
  Values results = {};
  for (int i = 0; i < mlirOperationGetNumResults(op); i++)
    PUSH(arena, results, op_result(op, i));
  return results;
}

MlirType integer_type(MlirContext context, int bits) { return mlirIntegerTypeGet(context, (unsigned)bits); }

MlirType vector_type(MlirType element, int width) {
  return width == 1 ? element : mlirVectorTypeGet(1, (int64_t[]){width}, element);
}

MlirType as_words(MlirType type) {
  int bits = (int)element_count(type) * type_bits(type);
  MlirContext context = mlirTypeGetContext(type);
  return bits < 32 ? integer_type(context, bits) : vector_type(integer_type(context, 32), bits / 32);
}

MlirAttribute integer_attribute(MlirContext context, int bits, int64_t value) {
  return mlirIntegerAttrGet(integer_type(context, bits), value);
}

MlirAttribute string_attribute(MlirContext context, const char *string) {
  return mlirStringAttrGet(context, string_ref(string));
}

MlirAttribute flag_attribute(MlirContext context, bool present) {
  return present ? mlirUnitAttrGet(context) : (MlirAttribute){};
}

MlirAttribute parse_attribute(MlirContext context, const char *text) {
  return mlirAttributeParseGet(context, string_ref(text));
}

MlirNamedAttribute named_attribute(const char *name, MlirAttribute value) {
  return mlirNamedAttributeGet(mlirIdentifierGet(mlirAttributeGetContext(value), string_ref(name)), value);
}
