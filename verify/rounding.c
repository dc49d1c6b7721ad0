// The reference holds every narrow float as an f32, so the rounding of a cast is spelled as arithmetic.
#include "verify/rewrites.h"

#include "verify/precision.h"
#include "verify/tosa.h"

#include <math.h>

enum { F32_EXPONENT_MASK = 0x7f800000 };

static MlirValue with_number(Builder *b, const char *name, MlirValue x, double number) {
  return build_binary(b, name, x, build_real(b, type_of(x), number));
}

static MlirValue limited(Builder *b, MlirValue x, double low, double high) {
  return with_number(b, "arith.minnumf", with_number(b, "arith.maxnumf", x, low), high);
}

// The distance between the format's numbers on both sides of x.
static MlirValue step_at(Builder *b, MlirValue x, const ElementInfo *format) {
  MlirType words = with_element(b, type_of(x), integer_type(b->context, 32));
  MlirValue exponent = build_binary(b, "arith.andi", build_cast(b, "arith.bitcast", x, words),
                                    build_integer(b, words, F32_EXPONENT_MASK));
  MlirValue power = build_cast(b, "arith.bitcast", exponent, type_of(x));
  return with_number(b, "arith.mulf", limited(b, power, ldexp(1, 1 - format->bias), 0x1p127),
                     ldexp(1, -format->fraction_bits));
}

// Rounds as if x were larger by the fraction `lean`, but always to one of the two numbers beside it.
static MlirValue rounded(Builder *b, MlirValue x, ElementType element, double lean) {
  const double under_half = 0.49;
  const ElementInfo *format = element_info(element);
  MlirValue step = step_at(b, x, format), steps = build_binary(b, "arith.divf", x, step);
  if (lean != 0)
    steps = build_binary(b, "arith.addf", steps,
                         limited(b, with_number(b, "arith.mulf", steps, lean), -under_half, under_half));
  steps = BUILD(b, "math.roundeven", .operands = VALUES(steps), .type = type_of(x));
  MlirValue near = build_binary(b, "arith.mulf", steps, step);
  if (format->specials == SPECIALS_NAN_AT_NEGATIVE_ZERO)
    near = with_number(b, "arith.addf", near, 0);
  MlirValue size = BUILD(b, "tosa.abs", .operands = VALUES(near), .type = type_of(x));
  MlirValue overflows =
      BUILD(b, "tosa.greater", .operands = VALUES(size, build_real(b, type_of(x), element_largest(element))),
            .type = with_element(b, type_of(x), integer_type(b->context, 1)));
  MlirValue beyond = with_number(b, "arith.mulf", x, format->specials == SPECIALS_IEEE ? INFINITY : NAN);
  return BUILD(b, "tosa.select", .operands = VALUES(overflows, beyond, near), .type = type_of(x));
}

void round_at_casts(Arena *arena, MlirOperation function, Reading reading) {
  const double leans[READING_COUNT] = {[READ_ROUNDING_OUT] = 1, [READ_ROUNDING_IN] = -1};
  Table survey = survey_precision(arena, function);
  Operations ops = ops_within(arena, function);
  for (int i = 0; i < ops.count; i++) {
    MlirOperation op = ops.at[i];
    ElementType element;
    if (!is_narrowing_cast(op) || (may_skip_rounding(op) && leans[reading] == 0) ||
        !element_named(type_text(arena, element_type(type_of(op_result(op, 0)))), &element))
      continue;
    MlirValue x = op_operand(op, 0);
    double doubt = may_round_either_way(&survey, op) ? precision_of(&survey, x).bound : 0;
    Builder b = builder_before(arena, op);
    x = cast_to(&b, x, mlirF32TypeGet(b.context));
    mlirOperationSetOperand(op, 0, rounded(&b, x, element, leans[reading] * doubt));
  }
}
