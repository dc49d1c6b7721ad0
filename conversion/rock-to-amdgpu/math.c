// Upstream turns these into calls to AMD's device library. The hardware has an instruction for each.
#include "conversion/rock-to-amdgpu/target.h"

#include <math.h>

static MlirValue times(Builder *b, MlirValue x, double factor) {
  return build_binary(b, "arith.mulf", x, build_real(b, type_of(x), factor));
}

static MlirValue on_each(Builder *b, const char *intrinsic, MlirValue x) {
  int count = (int)element_count(type_of(x));
  Values results = {};
  for (int i = 0; i < count; i++)
    PUSH(b->arena, results,
         call_intrinsic(b, intrinsic, VALUES(build_extract(b, x, i, 1)), element_type(type_of(x))));
  return build_concat(b, results);
}

static Values instruction(Target *target, MlirOperation op, const Replacement *row) {
  return one_result(target, on_each(&target->b, row->intrinsic, op_operand(op, 0)));
}

static Values exponential(Target *target, MlirOperation op, const Replacement *row) {
  return one_result(target,
                    on_each(&target->b, row->intrinsic, times(&target->b, op_operand(op, 0), M_LOG2E)));
}

// The instructions count in turns. Whole turns come off first, with 2 pi in two parts, to keep the low bits.
static Values trigonometric(Target *target, MlirOperation op, const Replacement *row) {
  Builder *b = &target->b;
  MlirValue x = op_operand(op, 0), turns = on_each(b, "llvm.roundeven", times(b, x, 0.5 / M_PI));
  const double parts[] = {(float)(2 * M_PI), (2 * M_PI) - (float)(2 * M_PI)};
  for (int i = 0; i < COUNT(parts); i++)
    x = BUILD(b, "math.fma", .operands = VALUES(turns, build_real(b, type_of(x), -parts[i]), x),
              .type = type_of(x));
  return one_result(target, on_each(b, row->intrinsic, times(b, x, 0.5 / M_PI)));
}

const Replacement math_replacements[] = {
    {"math.exp", exponential, "llvm.amdgcn.exp2"},
    {"math.exp2", instruction, "llvm.amdgcn.exp2"},
    {"math.log", instruction, "llvm.log"},
    {"math.rsqrt", instruction, "llvm.amdgcn.rsq"},
    {"math.floor", instruction, "llvm.floor"},
    {"math.ceil", instruction, "llvm.ceil"},
    {"math.roundeven", instruction, "llvm.roundeven"},
    {"math.sin", trigonometric, "llvm.amdgcn.sin"},
    {"math.cos", trigonometric, "llvm.amdgcn.cos"},
    {},
};
