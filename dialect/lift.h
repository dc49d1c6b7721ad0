// Reads SSA values back into expressions and indices.
#pragma once

#include "dialect/records.h"
#include "scalar/rewrite.h"

typedef struct {
  ExprPool *pool;
  Table lifted;
} Lifter;

// One rock.write.
typedef struct {
  MlirValue buffer; // a memref, or the tensor whose other elements the result keeps
  const Index *index;
  const Expr *guard, *value;
  MlirValue result; // of the kernel op, for a tensor
} Write;

typedef LIST(Write) Writes;

// A region takes an index for each of its axes, and then its other arguments.
typedef struct {
  Exprs yields;
  Writes writes;
} Region;

Lifter lifter_create(ExprPool *pool);
bool can_lift(MlirOperation op);

// Marks an scf.for that takes a workgroup from tile to tile. It alone may hold other loops.
#define ROCK_WALK "rock.walk"
bool is_walk(MlirOperation op);
Variable variable_of_loop(MlirOperation loop);

int serial_depth_within(MlirOperation serial); // of the deepest nest of rock.serial in its body

// A workgroup id and a loop counter become variables. What cannot be lifted becomes an EXPR_VALUE.
const Expr *lift_expr(Lifter *lifter, MlirValue value);
const Index *lift_index(Lifter *lifter, MlirValue value);
void lift_bind(Lifter *lifter, MlirValue value, const Expr *meaning);

Region lift_region(Lifter *lifter, MlirBlock block, Uses axes, const Extents *extents);
const Index *axis_variable(ExprPool *pool, Axis axis, int64_t extent);

Write rewrite_write(Rewrite *rewrite, Write write); // the rewrite's guard guards the write too
Uses write_uses(const Write *write);
void nodes_add_write(Nodes *nodes, const Write *write);
