#include "scalar/evaluate.h"

#include "scalar/constants.h"
#include "support/numbers.h"

#include <math.h>

// Asking MLIR about a type for each element would take longer than the arithmetic.
typedef struct {
  bool real;
  int bits;
} Kind;

static Kind kind_of(MlirType type) { return (Kind){type_is_float(type), type_bits(type)}; }
static uint64_t zero_extended(int64_t x, int bits) { return (uint64_t)x & (UINT64_MAX >> (64 - bits)); }

static double apply_to_reals(Opcode opcode, double a, double b) {
  static double (*const functions[OPCODE_COUNT])(double) = {
      [EXPR_ABS] = fabs, [EXPR_FLOOR] = floor, [EXPR_CEIL] = ceil, [EXPR_ROUND] = rint,
      [EXPR_EXP] = exp,  [EXPR_EXP2] = exp2,   [EXPR_LOG] = log,   [EXPR_TANH] = tanh,
      [EXPR_ERF] = erf,  [EXPR_SIN] = sin,     [EXPR_COS] = cos,
  };
  switch (opcode) {
  case EXPR_EQUAL: return a == b;
  case EXPR_GREATER: return a > b;
  case EXPR_GREATER_EQUAL: return a >= b;
  case EXPR_ADD: return a + b;
  case EXPR_SUBTRACT: return a - b;
  case EXPR_MULTIPLY: return a * b;
  case EXPR_DIVIDE: return a / b;
  case EXPR_MAXIMUM: return isunordered(a, b) ? NAN : fmax(a, b);
  case EXPR_MINIMUM: return isunordered(a, b) ? NAN : fmin(a, b);
  case EXPR_MAXIMUM_NUMBER: return fmax(a, b);
  case EXPR_MINIMUM_NUMBER: return fmin(a, b);
  case EXPR_NEGATE: return -a;
  case EXPR_RSQRT: return 1 / sqrt(a);
  default: return functions[opcode] ? functions[opcode](a) : a;
  }
}

static uint64_t apply_to_integers(Opcode opcode, int64_t a, int64_t b, int bits) {
  uint64_t x = (uint64_t)a, y = (uint64_t)b;
  switch (opcode) {
  case EXPR_EQUAL: return a == b;
  case EXPR_GREATER: return a > b;
  case EXPR_GREATER_EQUAL: return a >= b;
  case EXPR_ADD: return x + y;
  case EXPR_SUBTRACT: return x - y;
  case EXPR_MULTIPLY: return x * y;
  case EXPR_DIVIDE:
    if (b == -1)
      return -x; // which may wrap around
    return b ? (uint64_t)(a / b) : 0;
  case EXPR_MAXIMUM: return (uint64_t)larger(a, b);
  case EXPR_MINIMUM: return (uint64_t)smaller(a, b);
  case EXPR_AND: return x & y;
  case EXPR_OR: return x | y;
  case EXPR_XOR: return x ^ y;
  case EXPR_SHIFT_LEFT: return y < (uint64_t)bits ? x << y : 0;
  case EXPR_SHIFT_RIGHT: return y < (uint64_t)bits ? (uint64_t)(a >> y) : 0;
  case EXPR_SHIFT_RIGHT_UNSIGNED: return y < (uint64_t)bits ? zero_extended(a, bits) >> y : 0;
  case EXPR_ABS: return a < 0 ? -x : x;
  case EXPR_LEADING_ZEROS:
    return (uint64_t)(a ? __builtin_clzll(zero_extended(a, bits)) - (64 - bits) : bits);
  case EXPR_CONVERT_UNSIGNED: return zero_extended(a, bits);
  default: return x;
  }
}

static double in_precision(Kind kind, double x) { return kind.bits < 64 ? (float)x : x; }

static Number reinterpreted(Number x, Kind to) {
  union {
    float real;
    int32_t integer;
  } word = {.real = (float)x.real};
  if (!to.real)
    return (Number){.integer = word.integer};
  word.integer = (int32_t)x.integer;
  return (Number){.real = word.real};
}

static int64_t whole_part(double x) {
  if (fabs(x) < 0x1p63)
    return (int64_t)x;
  return x < 0 ? INT64_MIN : 0;
}

static Number apply(Opcode opcode, Kind from, Kind to, const Number operands[3]) {
  if (opcode == EXPR_SELECT)
    return operands[operands[0].integer ? 1 : 2];
  if (opcode == EXPR_FMA)
    return (Number){.real = in_precision(to, fma(operands[0].real, operands[1].real, operands[2].real))};
  if (opcode == EXPR_BITCAST && to.bits == 32 && from.real != to.real)
    return reinterpreted(operands[0], to);
  double real = from.real ? apply_to_reals(opcode, operands[0].real, operands[1].real) : 0;
  uint64_t integer = from.real
                         ? (uint64_t)whole_part(real)
                         : apply_to_integers(opcode, operands[0].integer, operands[1].integer, from.bits);
  if (!to.real)
    return (Number){.integer = (int64_t)(integer << (64 - to.bits)) >> (64 - to.bits)};
  real = from.real ? real : (double)(int64_t)integer;
  return (Number){.real = in_precision(to, real)};
}

Number apply_opcode(Opcode opcode, MlirType operand_type, MlirType result_type, const Number operands[3]) {
  return apply(opcode, kind_of(operand_type), kind_of(result_type), operands);
}

typedef struct Node Node;
struct Node {
  const Expr *x;
  Node *operands[3];
  Kind from, to;
  Constant constant;  // of a read
  ElementType narrow; // of a narrowing
  Number value;
  uint64_t known_in; // the round in which `value` was computed
};

struct Evaluator {
  Table nodes;
  Node *root;
  int64_t reduced_extent, *variables;
  uint64_t round;
};

static Node *node_for(Evaluator *evaluator, const Expr *x) {
  Node *node = table_get(&evaluator->nodes, x);
  if (node)
    return node;
  node = NEW(x->pool->arena, Node, 1);
  *node = (Node){.x = x,
                 .from = kind_of(opcodes[x->opcode].arity ? x->operands[0]->type : x->type),
                 .to = kind_of(x->type)};
  for (int i = 0; i < opcodes[x->opcode].arity; i++)
    node->operands[i] = node_for(evaluator, x->operands[i]);
  if (x->opcode == EXPR_READ)
    constant_of_tensor(x->value, &node->constant);
  if (x->opcode == EXPR_NARROW)
    element_type_of(x->type, &node->narrow);
  table_put(&evaluator->nodes, x, node);
  return node;
}

static Number value_of(Evaluator *evaluator, Node *node);

static int64_t index_value(Evaluator *evaluator, const Index *index);

static int64_t term_value(Evaluator *evaluator, const Term *term) {
  if (term->kind == TERM_QUOTIENT)
    return index_value(evaluator, term->operand) / term->number;
  if (term->kind == TERM_REMAINDER)
    return index_value(evaluator, term->operand) % term->number;
  if (term->symbol)
    return value_of(evaluator, node_for(evaluator, term->symbol)).integer;
  return evaluator->variables[term->number];
}

static int64_t index_value(Evaluator *evaluator, const Index *index) {
  int64_t sum = index->constant;
  for (int i = 0; i < index->count; i++) {
    sum += index->summands[i].stride * term_value(evaluator, index->summands[i].term);
  }
  return sum;
}

static Number reduce(Evaluator *evaluator, const Node *node) {
  int64_t outer = evaluator->variables[AXIS_K];
  Number both[3] = {};
  for (int64_t k = 0; k < evaluator->reduced_extent; k++) {
    evaluator->variables[AXIS_K] = k;
    evaluator->round++;
    both[1] = value_of(evaluator, node->operands[0]);
    both[0] = k ? apply((Opcode)node->x->integer, node->to, node->to, both) : both[1];
  }
  evaluator->variables[AXIS_K] = outer;
  evaluator->round++;
  return both[0];
}

static Number compute(Evaluator *evaluator, const Node *node) {
  const Expr *x = node->x;
  Number operands[3] = {};
  if (x->opcode == EXPR_REDUCTION)
    return reduce(evaluator, node);
  for (int i = 0; i < COUNT(operands) && node->operands[i]; i++)
    operands[i] = value_of(evaluator, node->operands[i]);
  switch (x->opcode) {
  case EXPR_CONSTANT: return (Number){x->integer, x->real};
  case EXPR_INDEX: return (Number){.integer = index_value(evaluator, x->index)};
  case EXPR_NONNEGATIVE: return (Number){.integer = -(index_value(evaluator, x->index) >= 0)};
  case EXPR_NARROW:
    return (Number){.real =
                        element_to_double(node->narrow, element_from_double(node->narrow, operands[0].real))};
  case EXPR_READ:
    return operands[0].integer ? constant_number(&node->constant, index_value(evaluator, x->index))
                               : (Number){};
  default: return apply(x->opcode, node->from, node->to, operands);
  }
}

static Number value_of(Evaluator *evaluator, Node *node) {
  if (node->known_in != evaluator->round) {
    node->value = compute(evaluator, node);
    node->known_in = evaluator->round;
  }
  return node->value;
}

Evaluator *evaluator_create(const Expr *x, int64_t reduced_extent) {
  Evaluator *evaluator = NEW(x->pool->arena, Evaluator, 1);
  *evaluator = (Evaluator){.nodes = {.arena = x->pool->arena}, .reduced_extent = reduced_extent};
  evaluator->root = node_for(evaluator, x);
  return evaluator;
}

Number evaluate(Evaluator *evaluator, int64_t variables[VARIABLE_COUNT]) {
  evaluator->variables = variables;
  evaluator->round++;
  return value_of(evaluator, evaluator->root);
}
