// Upstream turns these into calls to a vendor's device library. The hardware has an instruction for each.
#include "conversion/instructions/replace.h"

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

Values replace_by_intrinsic(Target *target, MlirOperation op, const Replacement *row) {
  return one_result(target, on_each(&target->b, row->intrinsic, op_operand(op, 0)));
}

Values replace_exponential(Target *target, MlirOperation op, const Replacement *row) {
  return one_result(target,
                    on_each(&target->b, row->intrinsic, times(&target->b, op_operand(op, 0), M_LOG2E)));
}

// Whole turns come off first, with 2 pi in two parts, to keep the low bits.
static MlirValue within_a_period(Builder *b, MlirValue x) {
  MlirValue turns = on_each(b, "llvm.roundeven", times(b, x, 0.5 / M_PI));
  const double parts[] = {(float)(2 * M_PI), (2 * M_PI) - (float)(2 * M_PI)};
  for (int i = 0; i < COUNT(parts); i++)
    x = BUILD(b, "math.fma", .operands = VALUES(turns, build_real(b, type_of(x), -parts[i]), x),
              .type = type_of(x));
  return x;
}

Values replace_in_periods(Target *target, MlirOperation op, const Replacement *row) {
  Builder *b = &target->b;
  return one_result(target,
                    on_each(b, row->intrinsic, times(b, within_a_period(b, op_operand(op, 0)), 0.5 / M_PI)));
}

Values replace_in_radians(Target *target, MlirOperation op, const Replacement *row) {
  return one_result(target,
                    on_each(&target->b, row->intrinsic, within_a_period(&target->b, op_operand(op, 0))));
}
