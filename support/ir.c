#include "support/ir.h"

#include "support/text.h"

#include "mlir-c/Diagnostics.h"
#include "llvm-c/blake3.h"

#include <string.h>

MlirStringRef string_ref(const char *string) { return mlirStringRefCreate(string, strlen(string)); }

bool string_is(MlirStringRef string, const char *other) {
  return string.length == strlen(other) && memcmp(string.data, other, string.length) == 0;
}

const char *string_copy(Arena *arena, MlirStringRef string) {
  return arena_printf(arena, "%.*s", (int)string.length, string.data);
}

void digest_bytes(MlirStringRef bytes, uint8_t *out_digest, size_t digest_size) {
  llvm_blake3_hasher hasher;
  llvm_blake3_hasher_init(&hasher);
  llvm_blake3_hasher_update(&hasher, bytes.data, bytes.length);
  llvm_blake3_hasher_finalize(&hasher, out_digest, digest_size);
}

static void collect_ops(Arena *arena, MlirOperation parent, Operations *found) {
  for (int i = 0; i < mlirOperationGetNumRegions(parent); i++)
    for (MlirBlock block = op_block(parent, i); block.ptr; block = mlirBlockGetNextInRegion(block))
      FOR_EACH_OP(op, block) {
        PUSH(arena, *found, op);
        collect_ops(arena, op, found);
      }
}

Operations ops_within(Arena *arena, MlirOperation root) {
  Operations found = {};
  collect_ops(arena, root, &found);
  return found;
}

MlirStringRef op_name(MlirOperation op) { return mlirIdentifierStr(mlirOperationGetName(op)); }
bool op_is(MlirOperation op, const char *name) { return op.ptr && string_is(op_name(op), name); }
bool op_is_row(MlirOperation op, const OpDef *def) { return op.ptr && bridge_op_def(op) == def; }
MlirValue op_operand(MlirOperation op, int position) { return mlirOperationGetOperand(op, position); }
MlirValue op_result(MlirOperation op, int position) { return mlirOperationGetResult(op, position); }

MlirBlock op_block(MlirOperation op, int region) {
  return mlirRegionGetFirstBlock(mlirOperationGetRegion(op, region));
}

bool op_is_unused(MlirOperation op) {
  for (int i = 0; i < mlirOperationGetNumResults(op); i++)
    if (!mlirOpOperandIsNull(mlirValueGetFirstUse(op_result(op, i))))
      return false;
  return true;
}

MlirValue op_field(MlirOperation op, int group) {
  int first;
  return bridge_operand_group(op, group, &first) ? op_operand(op, first) : (MlirValue){};
}

Values op_fields(Arena *arena, MlirOperation op, int group) {
  Values values = {};
  int first, count = bridge_operand_group(op, group, &first);
  for (int i = 0; i < count; i++)
    PUSH(arena, values, op_operand(op, first + i));
  return values;
}

MlirAttribute op_attribute(MlirOperation op, const char *name) {
  return mlirOperationGetAttributeByName(op, string_ref(name));
}

int64_t op_integer(MlirOperation op, const char *name) {
  return mlirIntegerAttrGetValueInt(op_attribute(op, name));
}

int64_t listed(MlirOperation op, const char *name, int position) {
  MlirAttribute list = op_attribute(op, name);
  return list.ptr ? mlirDenseI64ArrayGetElement(list, position) : 1;
}

int64_t op_integer_or(MlirOperation op, const char *name, int64_t absent) {
  return op_attribute(op, name).ptr ? op_integer(op, name) : absent;
}

void op_set_attribute(MlirOperation op, const char *name, MlirAttribute value) {
  mlirOperationSetAttributeByName(op, string_ref(name), value);
}

MlirStringRef symbol_name(MlirOperation op) {
  MlirAttribute name = op_attribute(op, "sym_name");
  return name.ptr && mlirAttributeIsAString(name) ? mlirStringAttrGetValue(name) : (MlirStringRef){};
}

MlirOperation symbol_named(MlirOperation module, MlirStringRef name) {
  FOR_EACH_OP(op, op_block(module, 0))
    if (mlirStringRefEqual(symbol_name(op), name))
      return op;
  return (MlirOperation){};
}

bool takes_or_returns(MlirOperation function, bool (*is_wanted)(MlirType)) {
  MlirType signature = mlirTypeAttrGetValue(op_attribute(function, "function_type"));
  bool found = false;
  for (int i = 0; i < mlirFunctionTypeGetNumInputs(signature); i++)
    found |= is_wanted(mlirFunctionTypeGetInput(signature, i));
  for (int i = 0; i < mlirFunctionTypeGetNumResults(signature); i++)
    found |= is_wanted(mlirFunctionTypeGetResult(signature, i));
  return found;
}

MlirAttribute argument_attribute(MlirOperation function, int position, const char *name) {
  MlirAttribute all = op_attribute(function, "arg_attrs");
  return all.ptr
             ? mlirDictionaryAttrGetElementByName(mlirArrayAttrGetElement(all, position), string_ref(name))
             : all;
}

void set_argument_attribute(Arena *arena, MlirOperation function, int position, const char *name,
                            MlirAttribute value) {
  MlirContext context = mlirOperationGetContext(function);
  MlirAttribute old = op_attribute(function, "arg_attrs");
  if (!old.ptr && !value.ptr)
    return;
  int count = (int)mlirBlockGetNumArguments(op_block(function, 0));
  MlirAttribute *all = NEW(arena, MlirAttribute, count);
  for (int i = 0; i < count; i++)
    all[i] = old.ptr ? mlirArrayAttrGetElement(old, i) : mlirDictionaryAttrGet(context, 0, nullptr);
  LIST(MlirNamedAttribute) fields = {};
  for (int i = 0; i < mlirDictionaryAttrGetNumElements(all[position]); i++) {
    MlirNamedAttribute field = mlirDictionaryAttrGetElement(all[position], i);
    if (!string_is(mlirIdentifierStr(field.name), name))
      PUSH(arena, fields, field);
  }
  if (value.ptr)
    PUSH(arena, fields, mlirNamedAttributeGet(mlirIdentifierGet(context, string_ref(name)), value));
  all[position] = mlirDictionaryAttrGet(context, fields.count, fields.at);
  op_set_attribute(function, "arg_attrs", mlirArrayAttrGet(context, count, all));
}

MlirOperation defining_op(MlirValue value) {
  return mlirValueIsAOpResult(value) ? mlirOpResultGetOwner(value) : (MlirOperation){};
}

MlirType type_of(MlirValue value) { return mlirValueGetType(value); }
MlirType element_type(MlirType type) {
  type = mlirTypeIsAShaped(type) ? mlirShapedTypeGetElementType(type) : type;
  if (mlirTypeIsAFloat8E8M0FNU(type))
    return mlirIntegerTypeGet(mlirTypeGetContext(type), 8);
  bool has_sign = mlirTypeIsAInteger(type) && !mlirIntegerTypeIsSignless(type);
  return has_sign ? mlirIntegerTypeGet(mlirTypeGetContext(type), mlirIntegerTypeGetWidth(type)) : type;
}

int64_t element_count(MlirType type) {
  int64_t count = 1;
  for (int i = 0; mlirTypeIsAShaped(type) && i < mlirShapedTypeGetRank(type); i++)
    if (__builtin_mul_overflow(count, mlirShapedTypeGetDimSize(type, i), &count))
      return INT64_MAX; // a verifier may ask before the type is refused as too large
  return count;
}

bool is_sized_memref(MlirType type) {
  MlirAttribute space = mlirTypeIsAMemRef(type) ? mlirMemRefTypeGetMemorySpace(type) : (MlirAttribute){};
  return space.ptr && mlirAttributeIsADictionary(space);
}

int type_bits(MlirType type) {
  type = element_type(type);
  if (mlirTypeIsAFloat(type))
    return (int)mlirFloatTypeGetWidth(type);
  return mlirTypeIsAInteger(type) ? (int)mlirIntegerTypeGetWidth(type) : 64;
}

int type_bytes(MlirType type) { return (type_bits(type) + 7) / 8; }
bool type_is_float(MlirType type) { return mlirTypeIsAFloat(element_type(type)); }
bool same_type(MlirType a, MlirType b) { return a.ptr == b.ptr; }

static void append_chunk(MlirStringRef chunk, void *text) { text_append(text, chunk.data, chunk.length); }

const char *type_text(Arena *arena, MlirType type) {
  Text text = {.arena = arena};
  mlirTypePrint(type, append_chunk, &text);
  return text_string(&text);
}

[[gnu::format(printf, 3, 0)]] static void report(MlirLocation location, MlirOperation named,
                                                 const char *format, va_list arguments) {
  Arena arena = {};
  Text text = {.arena = &arena};
  if (named.ptr)
    text_printf(&text, "'%s' op ", string_copy(&arena, op_name(named)));
  text_vprintf(&text, format, arguments);
  mlirEmitError(location, text_string(&text));
  arena_free(&arena);
}

bool error_at(MlirLocation location, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  report(location, (MlirOperation){}, format, arguments);
  va_end(arguments);
  return false;
}

bool op_error(MlirOperation op, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  report(mlirOperationGetLocation(op), op, format, arguments);
  va_end(arguments);
  return false;
}
