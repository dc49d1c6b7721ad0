// Instructions that take a word apart.
#include "conversion/rock-to-amdgpu/amdgpu.h"

#include "dialect/rock.h"
#include "scalar/small_floats.h"

// Its selector has a byte for each digit.
static Values pick_bytes(Target *target, MlirOperation op, const Replacement *) {
  Builder *b = &target->b;
  int32_t selector = 0;
  for (int i = 0; i < 4; i++)
    selector |= (int32_t)((op_integer(op, "selector") >> (4 * i)) & 7) << (8 * i);
  return one_result(target,
                    call_intrinsic(b, "llvm.amdgcn.perm",
                                   VALUES(op_operand(op, 1), op_operand(op, 0), constant_i32(b, selector)),
                                   type_of(op_result(op, 0))));
}

static Values mask_and_set(Target *target, MlirOperation op, const Replacement *) {
  MlirValue masked = build_binary(&target->b, "arith.andi", op_operand(op, 0), op_operand(op, 1));
  return one_result(target, build_binary(&target->b, "arith.ori", masked, op_operand(op, 2)));
}

static const char *amd_name(MlirType small_float) {
  const ElementInfo *format = small_float_format(small_float);
  if (format->bits == 4)
    return "fp4";
  return format->exponent_bits == 4 ? "fp8" : "bf8";
}

static Values widen(Target *target, MlirOperation op, const Replacement *) {
  Builder *b = &target->b;
  MlirType from = mlirTypeAttrGetValue(op_attribute(op, "from")), pair = type_of(op_result(op, 0));
  MlirValue word = op_field(op, WIDEN_WORD), scale = op_field(op, WIDEN_SCALE);
  MlirValue which =
      build_integer(b, integer_type(b->context, type_bits(from) == 8 ? 1 : 32), op_integer(op, "pair"));
  bool takes_scale = target->chip->widening.takes_scale;
  if (takes_scale && !scale.ptr)
    scale = build_real(b, mlirF32TypeGet(b->context), 1);
  const char *name = arena_printf(b->arena, "llvm.amdgcn.cvt.%spk.%s.%s", takes_scale ? "scalef32." : "",
                                  type_text(b->arena, element_type(pair)), amd_name(from));
  return one_result(
      target, call_intrinsic(b, name, takes_scale ? VALUES(word, scale, which) : VALUES(word, which), pair));
}

const Replacement amdgpu_byte_rows[] = {
    {"rock.threadwise_pick_bytes", .build = pick_bytes},
    {"rock.threadwise_mask_and_set", .build = mask_and_set},
    {"rock.threadwise_widen", .build = widen},
    {},
};
