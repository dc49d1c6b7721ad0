// Computes expressions at compile time.
#pragma once

#include "scalar/expr.h"

// Whichever field the expression's type calls for; the other is 0.
typedef struct {
  int64_t integer;
  double real;
} Number;

// Applies an opcode from EXPR_SELECT on. What the device leaves undefined, such as a division by 0, gives 0.
Number apply_opcode(Opcode opcode, MlirType operand_type, MlirType result_type, const Number operands[3]);

// For an expression that reads only constant tensors, and has neither arguments nor sizes.
typedef struct Evaluator Evaluator;
Evaluator *evaluator_create(const Expr *x, int64_t reduced_extent);
Number evaluate(Evaluator *evaluator, int64_t variables[VARIABLE_COUNT]);
