#include "dialect/sized.h"

#include "dialect/rock.h"
#include "dialect/rules.h"

static MlirAttribute field_of(MlirAttribute dictionary, const char *name) {
  return mlirDictionaryAttrGetElementByName(dictionary, string_ref(name));
}

static int64_t number_in(MlirAttribute dictionary, const char *name) {
  return mlirIntegerAttrGetValueInt(field_of(dictionary, name));
}

static const char *size_fault(MlirAttribute fields) {
  int64_t least = number_in(fields, "least"), most = number_in(fields, "most"),
          usual = number_in(fields, "usual");
  bool is_moderate = least >= INT64_MIN / 4 && most <= INT64_MAX / 4;
  return is_moderate && least <= usual && usual <= most ? nullptr
                                                        : "a size must usually lie within its range";
}

const RecordDef size_record = {
    .name = "size",
    .fields = {{"formula", &string_rule, EXACTLY_ONE},
               {"least", &integer_rule, EXACTLY_ONE},
               {"most", &integer_rule, EXACTLY_ONE},
               {"usual", &integer_rule, EXACTLY_ONE}},
    .aliased = true,
    .fault = size_fault,
    .summary =
        "A number that the host computes from the sizes of a run: its range, and the value to tune for.",
};

MlirAttribute size_attribute(const Index *size) {
  MlirContext context = pool_of(size)->context;
  if (!size->count)
    return integer_attribute(context, 64, size->constant);
  const MlirNamedAttribute fields[] = {
      named_attribute("formula", string_attribute(context, formula_of(size))),
      named_attribute("least", integer_attribute(context, 64, size->range.low)),
      named_attribute("most", integer_attribute(context, 64, size->range.high)),
      named_attribute("usual", integer_attribute(context, 64, usual_value(size)))};
  return bridge_record_get(&size_record, &rock_dialect,
                           mlirDictionaryAttrGet(context, COUNT(fields), fields));
}

bool is_size_attribute(MlirAttribute attribute) {
  return attribute.ptr && bridge_record_fields(&size_record, attribute).ptr;
}

const char *formula_of_attribute(Arena *arena, MlirAttribute attribute) {
  if (!is_size_attribute(attribute))
    return nullptr;
  return string_copy(
      arena, mlirStringAttrGetValue(field_of(bridge_record_fields(&size_record, attribute), "formula")));
}

const Index *size_of_attribute(ExprPool *pool, MlirAttribute attribute) {
  if (!is_size_attribute(attribute))
    return index_constant(&pool->indices, mlirIntegerAttrGetValueInt(attribute));
  MlirAttribute fields = bridge_record_fields(&size_record, attribute);
  return index_size(&pool->indices, formula_of_attribute(pool->arena, attribute),
                    (Range){number_in(fields, "least"), number_in(fields, "most")},
                    number_in(fields, "usual"));
}

MlirValue build_size(Builder *b, const Index *size, MlirType type) {
  if (!size->count)
    return build_integer(b, type, size->constant);
  return BUILD(b, &rock_size_op, .type = type, .attributes = {{"size", size_attribute(size)}});
}

MlirType sized_tensor_type(ExprPool *pool, int rank, const Spans *dimensions, MlirType element) {
  int64_t *shape = NEW(pool->arena, int64_t, rank);
  MlirAttribute *lists = NEW(pool->arena, MlirAttribute, rank);
  bool is_sized = false;
  for (int i = 0; i < rank; i++) {
    MlirAttribute *sizes = NEW(pool->arena, MlirAttribute, dimensions[i].count);
    for (int j = 0; j < dimensions[i].count; j++)
      sizes[j] = size_attribute(dimensions[i].at[j].size);
    lists[i] = mlirArrayAttrGet(pool->context, dimensions[i].count, sizes);
    shape[i] = room_of(dimensions[i]);
    is_sized |= are_sized(dimensions[i]);
  }
  return mlirRankedTensorTypeGet(rank, shape, element,
                                 is_sized ? mlirArrayAttrGet(pool->context, rank, lists) : (MlirAttribute){});
}

static bool is_list_of_sizes(MlirAttribute list) {
  bool fits = mlirAttributeIsAArray(list);
  for (int i = 0; fits && i < mlirArrayAttrGetNumElements(list); i++) {
    MlirAttribute size = mlirArrayAttrGetElement(list, i);
    fits = is_size_attribute(size) ? number_in(bridge_record_fields(&size_record, size), "least") > 0
                                   : positive_rule.accepts(size);
  }
  return fits;
}

bool is_sized_tensor(MlirType type) {
  MlirAttribute lists =
      mlirTypeIsARankedTensor(type) ? mlirRankedTensorTypeGetEncoding(type) : (MlirAttribute){};
  bool fits = lists.ptr && mlirAttributeIsAArray(lists) &&
              mlirArrayAttrGetNumElements(lists) == mlirShapedTypeGetRank(type);
  for (int i = 0; fits && i < mlirArrayAttrGetNumElements(lists); i++)
    fits = is_list_of_sizes(mlirArrayAttrGetElement(lists, i));
  return fits;
}

Spans spans_along(ExprPool *pool, MlirType tensor, int dimension) {
  Spans spans = {};
  if (!is_sized_tensor(tensor)) {
    spans_push(pool->arena, &spans,
               span_of(index_constant(&pool->indices, mlirShapedTypeGetDimSize(tensor, dimension))));
    return spans;
  }
  MlirAttribute sizes = mlirArrayAttrGetElement(mlirRankedTensorTypeGetEncoding(tensor), dimension);
  for (int i = 0; i < mlirArrayAttrGetNumElements(sizes); i++)
    spans_push(pool->arena, &spans, span_of(size_of_attribute(pool, mlirArrayAttrGetElement(sizes, i))));
  return spans;
}

Spans spans_of(ExprPool *pool, MlirType tensor) {
  Spans all = {};
  for (int i = 0; i < mlirShapedTypeGetRank(tensor); i++)
    all = spans_joined(pool->arena, all, spans_along(pool, tensor, i));
  return all;
}

bool have_same_places(ExprPool *pool, MlirType a, MlirType b) {
  if (!is_sized_tensor(a) && !is_sized_tensor(b))
    return element_count(a) == element_count(b);
  return spans_equal(spans_of(pool, a), spans_of(pool, b));
}

MlirType memref_of_count(const Index *count, MlirType element) {
  MlirContext context = mlirTypeGetContext(element);
  if (!count->count)
    return mlirMemRefTypeContiguousGet(element, 1, &count->constant, (MlirAttribute){});
  int64_t unit = index_alignment(count);
  const MlirNamedAttribute fields[] = {named_attribute("count", size_attribute(index_div(count, unit))),
                                       named_attribute("unit", integer_attribute(context, 64, unit))};
  return mlirMemRefTypeContiguousGet(element, 1, &count->range.high,
                                     mlirDictionaryAttrGet(context, COUNT(fields), fields));
}

int64_t count_unit(MlirType buffer) {
  if (!is_sized_memref(buffer))
    return element_count(buffer);
  MlirAttribute unit = field_of(mlirMemRefTypeGetMemorySpace(buffer), "unit");
  return unit.ptr && positive_rule.accepts(unit) ? mlirIntegerAttrGetValueInt(unit) : 1;
}

const char *formula_of_memref(Arena *arena, MlirType memref) {
  MlirAttribute count =
      is_sized_memref(memref) ? field_of(mlirMemRefTypeGetMemorySpace(memref), "count") : (MlirAttribute){};
  const char *units = formula_of_attribute(arena, count);
  return units ? arena_printf(arena, "%ld*(%s)", (long)count_unit(memref), units) : nullptr;
}
