// Each source op becomes one kernel op. A pattern only says what one element of the result is. For a
// transpose of a 2 x 3 tensor x, the site starts as a map over the 6 elements m of the result, with
//
//   site->at                         (m div 2, m mod 2)
//   operand_at(site, 0, swapped)     x[3 (m mod 2) + m div 2]
//
// and the pattern returns that read. A reduction or a product first gives the site more axes.
#pragma once

#include "dialect/kernel.h"
#include "dialect/sized.h"
#include "transforms/ordering/ordering.h"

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
  Write write;             // all but its value
  const Table *shapes;     // see inference.h
  Spans terms;             // of a sum along k, if only some of its places are live
  MlirValue second_result; // of an op that has one, which its pattern builds
  Table *shared;           // what the ops of a function may make once, by what it is made from
} Site;

Site site_for_result(MlirOperation op, int position, ExprPool *pool, const Table *shapes);

typedef struct {
  const char *name;
  const Expr *(*element)(Site *site); // null once it has reported an error
  Opcode opcode;
} Pattern;

// Each ends with a null name.
extern const Pattern view_patterns[], elementwise_patterns[], summing_patterns[], window_patterns[],
    quantized_patterns[], block_scaled_patterns[], ordering_patterns[], routing_patterns[];

bool is_among(MlirOperation op, const Pattern *patterns);

// Builds the site's kernel, which writes `element`, and gives its result. A pattern may do so itself, to go
// on with a further kernel that updates that result.
MlirValue build_site(Site *site, const Expr *element);

Maker maker_for(const Site *site); // for kernels that come before the site's own

// Whether each line of an operand of [N, W] is what a sort of integers gave, in rising order.
bool holds_rising_lines(Site *site, int operand);

const Expr *concat(Site *site);

Shape shape_of(Arena *arena, MlirValue tensor);
const int64_t *shape_numbers(Arena *arena, MlirValue shape); // of a constant !tosa.shape, or null
Coordinates coordinates_of(Shape shape, const Index *flat);
const Index *flat_index(IndexPool *pool, Shape shape, Coordinates at); // a dimension of 1 is broadcast

const Expr *operand_at(Site *site, int operand, Coordinates at);
const Expr *operand_at_flat(Site *site, int operand, const Index *flat);
const Expr *scalar_operand(Site *site, int operand); // of a tensor with one element
const int64_t *shape_operand(Site *site, int operand);
const Index *shape_entry(Site *site, int operand, int position); // null if the operand is not known

// A Shape has the largest extents. These tell the true ones.
Spans operand_spans(Site *site, int operand, int axis);
const Index *operand_extent(Site *site, int operand, int axis);
const Index *result_extent(Site *site, int axis);
const Index *clamped_below(const Expr *position, const Index *extent);

const Expr *operand_value(Site *site, int operand, const Expr *element); // in the type that it is computed in
const Expr *operand_as(Site *site, int operand, const Expr *element, MlirType type);
bool holds_unsigned(MlirValue tensor);  // expressions see only its bits
bool holds_exponents(MlirValue tensor); // of f8E8M0FNU; likewise
bool has_mode(const Site *site, const char *name, const char *mode);
const Expr *refuse(Site *site, const char *reason);

// A coordinate that may lie outside [0, extent), which narrows `inside`. It wraps around, which keeps the
// index in range and so free to simplify; the guard only saves the load.
const Index *wrapped_into(const Index *position, const Index *extent, const Expr **inside);

// For each group, a sum over k of a(m, k) * b(k, n).
typedef struct {
  int64_t groups, rows, columns, depth;
  bool groups_inside_rows; // in the result, as channels are
  bool has_thin_groups;    // of one or two channels
} ProductShape;

typedef struct {
  const Index *g, *m, *n, *k;
} ProductAxes;

// Make the site a product of its first two operands: a GEMM where that pays, else a reduction. Then give
// finish_product their elements as they are stored. It subtracts their zero points, which are the operands
// `first_zero_point` and the next, and returns the sum.
ProductAxes begin_product(Site *site, ProductShape shape);
ProductAxes begin_gemm(Site *site, ProductShape shape); // whether or not it pays
const Expr *finish_product(Site *site, const Expr *a, const Expr *b, int first_zero_point);

// An operand's element less its zero point, in the type that the result is summed in.
const Expr *centred(Site *site, int operand, const Expr *element, int zero_point);

// Make the site a reduction, and return its k; then reduce a term over it.
const Index *begin_reduction(Site *site, int64_t extent);
const Expr *along_row(Site *site, Opcode combiner, const Expr *x);

const Expr *saturated(const Expr *x, MlirType narrow, bool is_unsigned);
const Expr *scaled(const Expr *x, const Expr *multiplier, const Expr *shift, bool rounds_twice); // as an i64

// MAXIMUM or MINIMUM, as the op's nan_mode has it.
Opcode with_nan_mode(const Site *site, Opcode opcode, MlirType type);

bool inline_calls(MlirOperation function);

// Puts this attribute on each cast that may not skip its rounding.
#define MUST_ROUND "rock.must_round"
void mark_casts(MlirOperation function);

// Reports what no pattern could handle: a dynamic shape, an unknown type, a wrong alias.
bool check_graph(ExprPool *pool, MlirOperation function);

// Reports operands, results and attributes of an op that do not fit each other.
bool check_shapes(Arena *arena, MlirOperation op);
