// Instructions that take a word apart.
#include "conversion/rock-to-nvvm/nvvm.h"

#include "dialect/rock.h"

static Values pick_bytes(Target *target, MlirOperation op, const Replacement *) {
  Builder *b = &target->b;
  MlirValue selector = constant_i32(b, (int32_t)op_integer(op, "selector"));
  return one_result(target, call_intrinsic(b, "llvm.nvvm.prmt",
                                           VALUES(op_operand(op, 0), op_operand(op, 1), selector),
                                           type_of(op_result(op, 0))));
}

// ptxas would make two instructions of it if both words are constants. 0xea is the truth table of a & b | c.
static Values mask_and_set(Target *target, MlirOperation op, const Replacement *) {
  return build_ptx(&target->b, (Ptx){.text = "lop3.b32 $0, $1, $2, $3, 0xea;",
                                     .results = TYPES(type_of(op_result(op, 0))),
                                     .operands = operands_of(target->b.arena, op)});
}

static Values widen(Target *target, MlirOperation op, const Replacement *) {
  Builder *b = &target->b;
  MlirValue halves = build_bitcast(b, op_field(op, WIDEN_WORD), vector_type(integer_type(b->context, 16), 2));
  const char *name = arena_printf(b->arena, "llvm.nvvm.%sx2.to.f16x2.rn",
                                  ptx_type(mlirTypeAttrGetValue(op_attribute(op, "from"))));
  return one_result(target,
                    call_intrinsic(b, name, VALUES(build_extract(b, halves, (int)op_integer(op, "pair"), 1)),
                                   type_of(op_result(op, 0))));
}

const Replacement nvvm_byte_rows[] = {
    {"rock.threadwise_pick_bytes", .build = pick_bytes},
    {"rock.threadwise_mask_and_set", .build = mask_and_set},
    {"rock.threadwise_widen", .build = widen},
    {},
};
