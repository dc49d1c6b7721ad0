#include "conversion/rock-to-nvvm/nvvm.h"

#include "support/text.h"

#include <stdlib.h>

static char constraint(MlirType type) {
  if (mlirTypeIsAFloat(type))
    return type_bits(type) == 32 ? 'f' : 'd';
  if (!mlirTypeIsAInteger(type))
    return 'l';
  switch (type_bits(type)) {
  case 1: return 'b';
  case 16: return 'h';
  case 32: return 'r';
  default: return 'l';
  }
}

static const char *separator(const Text *list) { return list->length ? "," : ""; }

Values build_ptx(Builder *b, Ptx ptx) {
  Text constraints = {.arena = b->arena}, aggregate = constraints;
  Values operands = {}, results = {};
  for (int i = 0; i < ptx.results.count; i++) {
    text_printf(&constraints, "%s=%c", separator(&constraints), constraint(ptx.results.at[i]));
    text_printf(&aggregate, "%s%s", separator(&aggregate), type_text(b->arena, ptx.results.at[i]));
  }
  for (int i = 0; i < ptx.operands.count; i++) {
    text_printf(&constraints, "%s%c", separator(&constraints), constraint(type_of(ptx.operands.at[i])));
    PUSH(b->arena, operands, ptx.operands.at[i]);
  }
  for (int i = 0; i < ptx.initial.count; i++) {
    text_printf(&constraints, "%s%d", separator(&constraints), i);
    PUSH(b->arena, operands, ptx.initial.at[i]);
  }
  bool several = ptx.results.count > 1; // which come as one struct
  MlirType whole = several
                       ? parse_type(b, arena_printf(b->arena, "!llvm.struct<(%s)>", text_string(&aggregate)))
                       : (MlirType){};
  MlirOperation op =
      BUILD_OP(b, "llvm.inline_asm", .operands = operands, .types = several ? TYPES(whole) : ptx.results,
               .attributes = {{"asm_string", string_attribute(b->context, ptx.text)},
                              {"constraints", string_attribute(b->context, text_string(&constraints))},
                              {"has_side_effects", flag_attribute(b->context, true)}});
  for (int i = 0; i < ptx.results.count; i++)
    PUSH(b->arena, results,
         several ? struct_field(b, op_result(op, 0), i, ptx.results.at[i]) : op_result(op, 0));
  return results;
}

const char *ptx_list(Arena *arena, int first, int count) {
  Text text = {.arena = arena};
  for (int i = 0; i < count; i++)
    text_printf(&text, "%s$%d", i ? ", " : "{", first + i);
  text_printf(&text, "}");
  return text_string(&text);
}

MlirOperation enclosing_function(MlirOperation op) {
  while (!op_attribute(op, "function_type").ptr && mlirOperationGetParentOperation(op).ptr)
    op = mlirOperationGetParentOperation(op);
  return op;
}

// PTX has no register of 8 bits.
Values words_of(Builder *b, MlirValue x) {
  MlirValue all = build_bitcast(b, x, as_words(type_of(x)));
  if (type_bits(type_of(all)) == 8)
    all = build_cast(b, "arith.extui", all, integer_type(b->context, 16));
  Values words = {};
  for (int i = 0; i < element_count(type_of(all)); i++)
    PUSH(b->arena, words, build_extract(b, all, i, 1));
  return words;
}

MlirValue from_words(Builder *b, Values words, MlirType type) {
  return build_bitcast(b, build_cast(b, "arith.trunci", build_concat(b, words), as_words(type)), type);
}

static bool is_small_constant(MlirOperation op) {
  enum { LARGEST_DISPLACEMENT = 1 << 30 };
  return op_is(op, "arith.constant") && llabs(op_integer(op, "value")) <= LARGEST_DISPLACEMENT;
}

// The threadwise level adds an index's constant last, and no index overflows.
Displaced peel_constant(MlirValue x) {
  MlirOperation op = defining_op(x);
  if (op_is(op, "arith.index_cast"))
    return peel_constant(op_operand(op, 0));
  if (op_is(op, "arith.addi") && is_small_constant(defining_op(op_operand(op, 1))))
    return (Displaced){op_operand(op, 0), op_integer(defining_op(op_operand(op, 1)), "value")};
  return (Displaced){x, 0};
}

Displaced lds_address_of(Builder *b, MlirValue memref, MlirValue index) {
  MlirType i32 = integer_type(b->context, 32);
  int bytes = type_bytes(type_of(memref));
  Displaced elements = peel_constant(index);
  MlirValue count =
      build_cast(b, mlirTypeIsAIndex(type_of(elements.value)) ? "arith.index_cast" : "arith.trunci",
                 elements.value, i32);
  MlirValue offset = build_binary(b, "arith.muli", count, constant_i32(b, bytes));
  return (Displaced){build_binary(b, "arith.addi", memref_address(b, memref, i32), offset),
                     elements.constant * bytes};
}

Values interleave_rows(Builder *b, Values row_by_row) {
  Values registers = {};
  for (int i = 0; i < row_by_row.count; i++)
    PUSH(b->arena, registers, row_by_row.at[(i % 2 * row_by_row.count / 2) + (i / 2)]);
  return registers;
}

const char *ptx_type(MlirType element) {
  if (!type_is_float(element))
    return type_bits(element) == 8 ? "s8" : "s32";
  if (type_bits(element) == 8)
    return mlirTypeIsAFloat8E5M2(element) ? "e5m2" : "e4m3";
  if (type_bits(element) == 16)
    return mlirTypeIsABF16(element) ? "bf16" : "f16";
  return type_bits(element) == 32 ? "f32" : "f64";
}
