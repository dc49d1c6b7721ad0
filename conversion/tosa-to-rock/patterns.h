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

extern const Pattern view_patterns[], elementwise_patterns[], summing_patterns[], window_patterns[],
    quantized_patterns[]; // each ends with a null name

Shape shape_of(Arena *arena, MlirValue tensor);
Coordinates coordinates_of(Shape shape, const Index *flat);
const Index *flat_index(IndexPool *pool, Shape shape, Coordinates at); // a dimension of 1 is broadcast

const Expr *operand_at(Site *site, int operand, Coordinates at);
const Expr *operand_at_flat(Site *site, int operand, const Index *flat);
const Expr *scalar_operand(Site *site, int operand);   // of a tensor with one element
const int64_t *shape_operand(Site *site, int operand); // the numbers of a constant !tosa.shape, or null
const Expr *in_f32_if_narrow(const Expr *x);
const Expr *operand_value(Site *site, int operand, const Expr *element); // in the type that it is computed in
bool holds_unsigned(MlirValue tensor);                                   // expressions see only its bits
bool has_mode(const Site *site, const char *name, const char *mode);
const Expr *refuse(Site *site, const char *reason);

// A coordinate that may lie outside [0, extent), which narrows `inside`. It wraps around, which keeps the
// index in range and so free to simplify; the guard only saves the load.
const Index *wrapped_into(const Index *position, int64_t extent, const Expr **inside);

// Make the site a GEMM, whose parts the caller sets, and give the sum less its zero points, which are this
// operand and the next.
Kernel *begin_gemm(Site *site, int64_t batches, int64_t rows, int64_t columns, int64_t depth);
const Expr *finish_gemm(Site *site, int first_zero_point);

// Make the site a reduction, and return its k; then reduce a term over it.
const Index *begin_reduction(Site *site, int64_t extent);
const Expr *along_row(Site *site, Opcode combiner, const Expr *x);

const Expr *saturated(const Expr *x, MlirType narrow, bool is_unsigned);
const Expr *scaled(const Expr *x, const Expr *multiplier, const Expr *shift, bool rounds_twice); // as an i64

// MAXIMUM or MINIMUM, as the op's nan_mode has it.
Opcode with_nan_mode(const Site *site, Opcode opcode, MlirType type);

bool inline_calls(MlirOperation function);

// Reports what no pattern could handle: a dynamic shape, an unknown type, a wrong alias.
bool check_graph(MlirOperation function);
