// Short ways to read MLIR through its C API, and to report on it.
#pragma once

#include "support/arena.h"
#include "support/bridge.h"

#include "mlir-c/BuiltinAttributes.h"
#include "mlir-c/BuiltinTypes.h"

typedef LIST(MlirValue) Values;
typedef LIST(MlirType) Types;
typedef LIST(MlirOperation) Operations;

MlirStringRef string_ref(const char *string);
bool string_is(MlirStringRef string, const char *other);
const char *string_copy(Arena *arena, MlirStringRef string);

void digest_bytes(MlirStringRef bytes, uint8_t *out_digest, size_t digest_size);

// The next op is fetched first, so the body may erase `op`.
#define FOR_EACH_OP(op, block)                                                                               \
  for (MlirOperation op = mlirBlockGetFirstOperation(block), op##_next;                                      \
       op.ptr && (op##_next = mlirOperationGetNextInBlock(op), true); op = op##_next)

Operations ops_within(Arena *arena, MlirOperation root); // every nested op, parents first, in program order

MlirStringRef op_name(MlirOperation op);
bool op_is(MlirOperation op, const char *name); // false for a null op
bool op_is_row(MlirOperation op, const OpDef *def);
MlirValue op_operand(MlirOperation op, int position);
MlirValue op_result(MlirOperation op, int position);
MlirBlock op_block(MlirOperation op, int region);
bool op_is_unused(MlirOperation op);

// By the groups of the op's row. An absent optional operand is null.
MlirValue op_field(MlirOperation op, int group);
Values op_fields(Arena *arena, MlirOperation op, int group);

MlirAttribute op_attribute(MlirOperation op, const char *name); // null if absent
int64_t op_integer(MlirOperation op, const char *name);
int64_t op_integer_or(MlirOperation op, const char *name, int64_t absent);
int64_t listed(MlirOperation op, const char *name, int position); // of an array of i64; 1 if it is absent
void op_set_attribute(MlirOperation op, const char *name, MlirAttribute value);

MlirStringRef symbol_name(MlirOperation op);                          // empty if it is no symbol
MlirOperation symbol_named(MlirOperation module, MlirStringRef name); // or null
bool takes_or_returns(MlirOperation function, bool (*is_wanted)(MlirType));
MlirAttribute argument_attribute(MlirOperation function, int position, const char *name); // or null
// A null value removes it.
void set_argument_attribute(Arena *arena, MlirOperation function, int position, const char *name,
                            MlirAttribute value);

MlirOperation defining_op(MlirValue value); // null for a block argument
MlirType type_of(MlirValue value);
// Signless, as arith wants it, and a byte for an f8E8M0FNU. A scalar is its own element.
MlirType element_type(MlirType type);
int64_t element_count(MlirType type);
int type_bits(MlirType type); // of one element
int type_bytes(MlirType type);
bool type_is_float(MlirType type);
bool is_sized_memref(MlirType type); // it has room for the largest sizes, and holds less; see dialect/sized.h
bool same_type(MlirType a, MlirType b);
const char *type_text(Arena *arena, MlirType type);

// Both return false, so that a check reads `return op_error(op, ...)`.
[[gnu::format(printf, 2, 3)]] bool error_at(MlirLocation location, const char *format, ...);
[[gnu::format(printf, 2, 3)]] bool op_error(MlirOperation op, const char *format, ...); // names the op
