// Substitution in expressions, and searches through them.
#pragma once

#include "scalar/expr.h"

enum { MAX_KERNEL_ARGUMENTS = 4 };

typedef struct Rewrite Rewrite;
struct Rewrite {
  const Index *variables[VARIABLE_COUNT];      // null leaves a variable, or an argument, as it is
  const Expr *arguments[MAX_KERNEL_ARGUMENTS]; // a region with more has them seeded in `done`

  // Where this is false, the result is not used and the variables may be out of range. Each read that could
  // then stray gets the part of it that speaks of the read's own variables, so a broadcast stays one.
  const Expr *guard;
  bool guards_every_read; // also those that stay within their buffer, since others may be writing there

  const Expr *(*visit)(Rewrite *rewrite, const Expr *x); // sees each node, after its operands; may be null
  void *context;
  Table done; // may be seeded with whole expressions to replace
};

const Expr *rewrite_expr(Rewrite *rewrite, const Expr *x);
const Index *rewrite_index(Rewrite *rewrite, const Index *index);

const Expr *expr_substitute(const Expr *x, int variable, const Index *value);
const Index *index_with(const Index *index, int variable, const Index *value);

// x with one more digit, which comes to lie at `weight`.
const Index *with_digit(const Index *x, int64_t weight, const Index *digit, int64_t extent);

Rewrite replacing(const Expr *x, const Expr *by);
Rewrite assuming(const Expr *condition); // it replaces each of its conjuncts by true

// A bound of an integer expression while `variable` runs from ends[0] to ends[1]: from below for
// EXPR_MINIMUM, from above for EXPR_MAXIMUM. Null if it loads something through the variable.
const Expr *expr_bound(const Expr *x, int variable, const Index *const ends[2], Opcode side);

// ---- Searches (nodes.c)

// Every distinct node, operands first, those inside indices included.
typedef struct {
  Exprs nodes;
  Table seen; // both live in the pool, unless this is given an arena first
} Nodes;

void nodes_add(Nodes *nodes, const Expr *x);
void nodes_add_index(Nodes *nodes, const Index *index);
Exprs nodes_with(const Nodes *nodes, Opcode opcode);
Exprs nodes_of_rows(const Nodes *nodes); // those that need whole rows
Exprs expr_find_all(const Expr *x, Opcode opcode);
bool expr_reads(const Expr *x, MlirValue source);
bool expr_has_sizes(const Expr *x);
// What it takes to compute x: its distinct nodes, but for conversions between floats, and what its indices
// have beyond the terms of an ordinary one.
int expr_size(const Expr *x);

// ---- Reductions (reductions.c)

// What must hold, as far as its form shows, for x to be anything but the constant `idle`.
const Expr *condition_for(const Expr *x, const Expr *idle);

// A term of a sum along an axis, without the condition on sizes under which it counts.
typedef struct {
  const Expr *condition, *term;
} LiveTerms;

LiveTerms live_terms(const Expr *reduction);
LiveTerms live_operand(const Expr *x, Axis axis, const Expr *idle);

// One step of a reduction. If it adds a product, it is an fma.
const Expr *expr_combined(Opcode combiner, const Expr *total, const Expr *term);
MlirType in_whole_words(const ExprPool *pool, MlirType type); // in which lanes trade a reduction's terms
// For each of some reductions, operands first, the length of the longest chain of others that it needs.
int *reduction_depths(Arena *arena, Exprs reductions);
// Whether x holds its row's maximum, or a NaN if that is one.
const Expr *expr_is_maximum(const Expr *x, const Expr *maximum);

// ---- Products of floats (products.c)

// x as an fma, if it adds or subtracts one product. Of two neither is taken, so that equal ones cancel.
const Expr *expr_contracted(const Expr *x);
// Contracts only where that cannot show, whoever else reads the product: an f32 holds that of two f16
// exactly.
const Expr *expr_contracted_if_exact(const Expr *x);
// Strips finite constant factors from a float, and multiplies `scale` by them.
const Expr *without_factors(const Expr *x, double *scale);
// Whether an operand's factor is moderate enough to be applied to the sum instead, which could else overflow
// or vanish.
bool may_follow_product(double scale);
