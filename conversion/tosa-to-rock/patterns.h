// Each source op becomes one kernel op. A pattern only says what one element of the result is.
#pragma once

#include "dialect/kernel.h"

typedef struct {
  int rank;
  const int64_t *extents;
} Shape;

typedef const Index **Coordinates;

// The op being rewritten. It starts as a map over its result, which a pattern may change.
typedef struct {
  MlirOperation op;
  ExprPool *pool;
  Opcode opcode; // from the pattern's row
  Shape shape;   // of the result
  Coordinates at;
  Kernel kernel;
  Write write; // all but its value
} Site;

typedef struct {
  const char *name;
  const Expr *(*element)(Site *site); // null once it has reported an error
  Opcode opcode;
} Pattern;

extern const Pattern view_patterns[], elementwise_patterns[],
    summing_patterns[]; // each ends with a null name

Shape shape_of(Arena *arena, MlirValue tensor);
Coordinates coordinates_of(Shape shape, const Index *flat);
const Index *flat_index(IndexPool *pool, Shape shape, Coordinates at); // a dimension of 1 is broadcast

const Expr *operand_at(Site *site, int operand, Coordinates at);
const Expr *operand_at_flat(Site *site, int operand, const Index *flat);
const Expr *scalar_operand(Site *site, int operand); // of a tensor with one element
const Expr *in_f32_if_narrow(const Expr *x);

// MAXIMUM or MINIMUM, as the op's nan_mode has it.
Opcode with_nan_mode(const Site *site, Opcode opcode, MlirType type);

bool inline_calls(MlirOperation function);

// Reports what no pattern could handle: a dynamic shape, an unknown type, a wrong alias.
bool check_graph(MlirOperation function);
