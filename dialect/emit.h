// Turns expressions into ops. Each is emitted once, in the outermost open scope that knows its variables. So
// with scopes for a workgroup and for the trips of its loop, 64 * workgroup + lane is computed before the
// loop, and only the sum with 32 * trip within it. No later pass need hoist anything, or look for equal
// values.
#pragma once

#include "dialect/lift.h"
#include "support/build.h"

typedef struct Scope Scope;
struct Scope {
  Scope *outer;
  Builder builder;
  Uses binds;
  bool is_sealed; // nothing is hoisted out of it, since its reads must come after its start
  MlirValue variables[VARIABLE_COUNT];
  Table emitted;
  MlirOperation outer_resumes_before;
};

typedef struct Emitter Emitter;
struct Emitter {
  ExprPool *pool;
  Scope *scope; // the innermost

  // Emits an index, a comparison of one, a read or a reduction. By default these become rock's scalar ops.
  MlirValue (*emit_leaf)(Emitter *emitter, Builder *b, const Expr *x);
  MlirAttribute fastmath; // for float arithmetic; may be null
  MlirAttribute rounding; // tells a narrowing from a conversion, as long as it will be lifted again
};

Emitter emitter_create(ExprPool *pool, Builder outermost);
Builder *here(Emitter *emitter);

// `inner` is in a region of an op that the current scope has just built. What is hoisted goes before that op.
void scope_open(Emitter *emitter, Builder inner, Uses binds);
void scope_bind(Emitter *emitter, int variable, MlirValue value);
void scope_close(Emitter *emitter);
MlirValue variable_value(Emitter *emitter, int variable);

// For anything else that is worth emitting once. `key` is any interned pointer.
MlirValue emitted_value(Emitter *emitter, const void *key); // null if not yet
MlirValue remember_value(Scope *scope, const void *key, MlirValue value);

// Operands may be vectors of one width, and scalars beside them are splat.
MlirValue emit_expr(Emitter *emitter, const Expr *x);
MlirValue emit_index(Emitter *emitter, const Index *index, MlirType type);
MlirValue emit_guard(Emitter *emitter, const Expr *guard); // null if it always holds

// Fills a region of `op`. It takes an index for each of `axes`, then `arguments`.
void emit_region(Emitter *emitter, MlirOperation op, int position, Uses axes, Types arguments, Region region);
