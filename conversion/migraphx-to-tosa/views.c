// Constants, and ops that move elements. Where an attribute repeats the result's lengths, the type wins.
#include "conversion/migraphx-to-tosa/migraphx.h"

#include "dialect/rock.h"

static Numbers lengths_of(Strided type) { return (Numbers){(int64_t *)type.lengths, type.rank}; }

static int64_t count_of(Strided type) { return element_count(tensor_like(lengths_of(type), type.element)); }

int64_t storage_length(Strided type) {
  int64_t length = 1;
  for (int axis = 0; axis < type.rank; axis++)
    length += (type.lengths[axis] - 1) * type.strides[axis];
  return length;
}

static bool is_row_major(Strided type) {
  int64_t inner = 1;
  for (int axis = type.rank - 1; axis >= 0; inner *= type.lengths[axis--])
    if (type.lengths[axis] > 1 && type.strides[axis] != inner)
      return false;
  return true;
}

static MlirValue with_strides(Builder *b, const OpDef *op, MlirValue x, Strided type, Numbers extents) {
  if (is_row_major(type))
    return reshaped_to(b, x, extents);
  return BUILD(b, op, .groups = {VALUES(x)}, .type = tensor_like(extents, stated_element(x)),
               .attributes = {{"strides", mlirDenseI64ArrayGet(b->context, type.rank, type.strides)}});
}

MlirValue from_storage(Builder *b, MlirValue storage, Strided type) {
  return with_strides(b, &rock_strided_view_op, storage, type, lengths_of(type));
}

MlirValue to_storage(Builder *b, MlirValue x, Strided type) {
  return with_strides(b, &rock_strided_store_op, x, type, (Numbers){(int64_t[]){storage_length(type)}, 1});
}

// The bits stay, and lose their sign.
static MlirValue literal(Spelling *s) {
  MlirAttribute value = op_attribute(s->op, "value");
  MlirType stated = mlirAttributeGetType(value), type = tensor_like(lengths_of(s->result), s->result.element);
  MlirStringRef bytes;
  bool fills = mlirDenseElementsAttrIsSplat(value) || element_count(stated) == element_count(type);
  if (!fills || !same_type(element_type(stated), element_type(type)) || !bridge_constant_bytes(value, &bytes))
    return refuse_op(s, "needs a value with the elements of its result");
  return BUILD(s->b, "tosa.const", .type = type,
               .attributes = {{"values", mlirDenseElementsAttrRawBufferGet(type, bytes.length, bytes.data)}});
}

static MlirValue reshape(Spelling *s) {
  if (element_count(type_of(s->operands.at[0])) != count_of(s->result))
    return refuse_op(s, "must keep the number of its elements");
  return reshaped_to(s->b, s->operands.at[0], lengths_of(s->result));
}

static MlirValue transpose(Spelling *s) {
  Numbers order = listed_numbers(s, "permutation");
  int rank = rank_of(s->operands.at[0]);
  uint32_t seen = 0;
  for (int i = 0; i < order.count; i++)
    seen |= order.at[i] >= 0 && order.at[i] < rank ? 1U << order.at[i] : 0;
  if (order.count != rank || seen + 1 != 1U << rank)
    return refuse_op(s, "needs a permutation of its %d axes", rank);
  return permuted(s->b, s->operands.at[0], order);
}

static MlirValue slice(Spelling *s) {
  Numbers axes = listed_numbers(s, "axes"), starts = listed_numbers(s, "starts"),
          ends = listed_numbers(s, "ends");
  MlirValue x = s->operands.at[0];
  if (starts.count != axes.count || ends.count != axes.count)
    return refuse_op(s, "needs a start and an end for each of its axes");
  for (int i = 0; i < axes.count; i++) {
    int axis = axis_among(axes.at[i], rank_of(x));
    if (axis < 0 || starts.at[i] < 0 || starts.at[i] >= ends.at[i] || ends.at[i] > extent_of(x, axis))
      return refuse_op(s, "reaches outside its input");
    x = cut_along(s->b, x, axis, starts.at[i], ends.at[i] - starts.at[i]);
  }
  return x;
}

// The input's axes land from `first` on.
static MlirValue repeated_from(Spelling *s, MlirValue x, int64_t first) {
  Numbers placed = {}, times = {};
  bool fits = first >= 0 && first + rank_of(x) <= s->result.rank, repeats = false;
  for (int axis = 0; fits && axis < s->result.rank; axis++) {
    int64_t own = axis >= first && axis < first + rank_of(x) ? extent_of(x, axis - (int)first) : 1;
    fits = own == 1 || own == s->result.lengths[axis];
    repeats |= own != s->result.lengths[axis];
    PUSH(s->b->arena, placed, own);
    PUSH(s->b->arena, times, s->result.lengths[axis] / own);
  }
  if (!fits)
    return refuse_op(s, "cannot repeat its input to fill its result");
  x = reshaped_to(s->b, x, placed);
  if (!repeats)
    return x;
  return BUILD(s->b, "tosa.tile", .operands = VALUES(x, shape_constant(s->b, times.count, times.at)),
               .type = tensor_like(lengths_of(s->result), stated_element(x)));
}

static MlirValue broadcast(Spelling *s) {
  return repeated_from(s, s->operands.at[0], op_integer(s->op, "axis"));
}

// New axes go where the result's strides are 0, if that leaves the right number of elements, and else in
// front.
static MlirValue multibroadcast(Spelling *s) {
  MlirValue x = s->operands.at[0];
  Numbers kept = {};
  for (int axis = 0; axis < s->result.rank; axis++)
    PUSH(s->b->arena, kept, s->result.strides[axis] ? s->result.lengths[axis] : 1);
  if (rank_of(x) < kept.count &&
      element_count(type_of(x)) == element_count(tensor_like(kept, s->result.element)))
    x = reshaped_to(s->b, x, kept);
  return repeated_from(s, x, s->result.rank - rank_of(x));
}

// The low nibble comes first. Each goes to the top of a word and back, which extends its sign if it has one.
static MlirValue unpack(Spelling *s) {
  Builder *b = s->b;
  MlirValue x = s->operands.at[0];
  int axis = axis_among(op_integer(s->op, "axis"), rank_of(x));
  if (axis < 0 || holds_floats(x) || type_bits(type_of(x)) != 8)
    return refuse_op(s, "needs bytes, and one of their axes");
  // A new axis after that one counts the two nibbles.
  Numbers own = extents_of(b->arena, x), apart = {}, pair = {};
  for (int i = 0; i < own.count; i++) {
    PUSH(b->arena, apart, own.at[i]);
    PUSH(b->arena, pair, 1);
    if (i == axis) {
      PUSH(b->arena, apart, 1);
      PUSH(b->arena, pair, 2);
    }
  }
  MlirType i32 = integer_type(b->context, 32);
  MlirValue amounts = BUILD(b, "tosa.const", .type = tensor_like(pair, i32),
                            .attributes = {{"values", mlirDenseElementsAttrInt32Get(tensor_like(pair, i32), 2,
                                                                                    (int32_t[]){28, 24})}});
  MlirValue top = combined(b, "tosa.logical_left_shift", reshaped_to(b, cast_to(b, x, i32), apart), amounts);
  own.at[axis] *= 2;
  return reshaped_to(b,
                     combined(b, is_unsigned(x) ? "tosa.logical_right_shift" : "tosa.arithmetic_right_shift",
                              top, number_like(b, top, 28)),
                     own);
}

const SpellingRow view_spellings[] = {
    {"literal", .spell = literal},     {"reshape", .spell = reshape},
    {"transpose", .spell = transpose}, {"slice", .spell = slice},
    {"broadcast", .spell = broadcast}, {"multibroadcast", .spell = multibroadcast},
    {"unpack", .spell = unpack},       {},
};
