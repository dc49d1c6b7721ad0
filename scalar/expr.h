// Scalar expressions: what a region computes for one element, as plain data.
//
// Passes lift a region into expressions, reason about them, and emit new regions. Constructors fold as they
// go, and equal expressions are the same pointer, so two spellings of one value meet without a search.
// An index may hold an expression as a symbol, and an expression may hold an index.
#pragma once

#include "layout/spans.h"
#include "support/ir.h"

typedef enum {
  // Leaves, as far as operands go.
  EXPR_CONSTANT,
  EXPR_ARGUMENT,    // of a region, such as the accumulator
  EXPR_VALUE,       // an SSA value that is taken as it is
  EXPR_INDEX,       // `index` as an integer
  EXPR_NONNEGATIVE, // `index` >= 0
  EXPR_READ,        // element `index` of `value`, or zero where the guard, operand 0, is false

  EXPR_SERIAL,    // a reduction of operand 0 by one lane, along the variable `index`: see serial.h
  EXPR_REDUCTION, // of operand 0 along AXIS_K, by the opcode in `integer`
  EXPR_PREFIX,    // the same, of the elements up to this k
  EXPR_SORTED,    // the kth smallest of operand 0, an integer, along AXIS_K
  EXPR_SELECT,
  EXPR_CONVERT,
  EXPR_CONVERT_UNSIGNED,
  EXPR_NARROW, // to a narrower float, with a rounding that is never skipped
  EXPR_BITCAST,
  EXPR_EQUAL,
  EXPR_GREATER,
  EXPR_GREATER_EQUAL,

  // The result has the operands' type.
  EXPR_ADD,
  EXPR_SUBTRACT,
  EXPR_MULTIPLY,
  EXPR_DIVIDE,
  EXPR_FMA, // rounds once; nothing else is ever contracted
  EXPR_MAXIMUM,
  EXPR_MINIMUM,
  EXPR_MAXIMUM_NUMBER, // these two ignore a NaN
  EXPR_MINIMUM_NUMBER,
  EXPR_AND,
  EXPR_OR,
  EXPR_XOR,
  EXPR_SHIFT_LEFT,
  EXPR_SHIFT_RIGHT,
  EXPR_SHIFT_RIGHT_UNSIGNED,
  EXPR_NEGATE,
  EXPR_ABS,
  EXPR_LEADING_ZEROS,
  EXPR_FLOOR,
  EXPR_CEIL,
  EXPR_ROUND,
  EXPR_RSQRT,
  EXPR_EXP,
  EXPR_EXP2,
  EXPR_LOG,
  EXPR_TANH,
  EXPR_ERF,
  EXPR_SIN,
  EXPR_COS,
  OPCODE_COUNT,
} Opcode;

typedef struct {
  const char *name;
  int arity;
  const char *float_op, *integer_op; // upstream's, where there is one
  bool commutes;
  int float_predicate, integer_predicate; // of a comparison
} OpcodeRow;

extern const OpcodeRow opcodes[OPCODE_COUNT];

typedef struct {
  IndexPool indices; // first, so that an index leads back to its pool
  Arena *arena;
  MlirContext context;
  MlirType i1, i32, i64, f32, index;
  Table widened; // by select, the same in the type that it was last widened to
  Table codes;   // by operand; see dialect/codes.h
} ExprPool;

typedef struct Expr Expr;
struct Expr {
  ExprPool *pool;
  Opcode opcode;
  Uses uses;
  MlirType type; // never a vector
  const Expr *operands[3];
  const Index *index;
  MlirValue value; // also of a narrowing, if it is that of a tensor
  int64_t integer; // sign-extended, so true is -1
  double real;
  Range range; // of a choice between integers, or of a field; see expr_range
};

typedef LIST(const Expr *) Exprs;

ExprPool *expr_pool_create(Arena *arena, MlirContext context);
ExprPool *pool_of(const Index *index);

const Expr *expr_integer(ExprPool *pool, MlirType type, int64_t value);
const Expr *expr_real(ExprPool *pool, MlirType type, double value);
const Expr *expr_bool(ExprPool *pool, bool value);
const Expr *expr_like(const Expr *x, double value); // a constant of x's type
const Expr *expr_argument(ExprPool *pool, int number, MlirType type);
const Expr *expr_value(ExprPool *pool, MlirValue value, Uses uses);
const Expr *expr_index(const Index *index, MlirType type);
const Expr *expr_nonnegative(const Index *index);
const Expr *expr_below(const Index *index, int64_t end);
const Expr *expr_below_size(const Index *index, const Index *size);
const Expr *expr_is_live(Spans spans, const Index *place);
const Expr *expr_read(MlirValue source, const Index *index, const Expr *guard);
bool is_slot(MlirValue source); // of a ring in LDS, whose contents change from trip to trip
const Expr *expr_serial(Opcode combiner, const Index *variable, const Expr *x);
const Expr *expr_reduction(Opcode combiner, const Expr *x);
const Expr *expr_prefix(Opcode combiner, const Expr *x);
const Expr *expr_sorted(const Expr *x);
// Whether it is one of the last three, whose `integer` names the combiner of its padding.
bool needs_whole_row(const Expr *x);

const Expr *expr_unary(Opcode opcode, const Expr *x);
const Expr *expr_binary(Opcode opcode, const Expr *x, const Expr *y);
const Expr *expr_with(Opcode opcode, const Expr *x, double constant);
const Expr *expr_fma(const Expr *x, const Expr *y, const Expr *addend);
const Expr *expr_and(const Expr *x, const Expr *y);
const Expr *expr_not(const Expr *x);
const Expr *expr_select(const Expr *condition, const Expr *x, const Expr *y);

// A float that is converted to 16 bits or more and widened again keeps its precision. An i1 converts to 0
// or 1.
const Expr *expr_convert(const Expr *x, MlirType type);
const Expr *expr_cast(Opcode opcode, const Expr *x, MlirType type);

// Converts to a float of 16 bits or fewer, and rounds whatever follows. `tensor` may be null.
const Expr *expr_narrow(const Expr *x, MlirType type, MlirValue tensor);
bool is_narrow_float(MlirType type);

// `original` over other operands and another index, folded again.
const Expr *expr_rebuild(const Expr *original, const Expr *const operands[3], const Index *index);

bool expr_is(const Expr *x, double constant);
bool expr_is_true(const Expr *x);
const Expr *reduction_identity(ExprPool *pool, Opcode combiner, MlirType type);

// The values that an integer expression can take.
Range expr_range(const Expr *x);

// An integer expression as an index. The caller promises the range.
const Index *index_of_expr(const Expr *x, Range range);
const Index *index_clamped(const Expr *x, Range range);

// The terms of a conjunction, each once.
Exprs expr_conjuncts(const Expr *x);
