// Graphs whose shapes are chosen at launch.
//
//   module attributes {rock.sizes = ["B=1..64", "S=16..4096/16"]} {
//     func.func @main(%x: tensor<?x?x64xf16> {rock.shape = "BxSx64"})
//
// One token wants other tiles than 4,096 do, and other fusions. So a function is compiled a few times, as
// plans: each plan is a copy with narrower ranges, which says when it applies. The function itself serves the
// rest.
#pragma once

#include "dialect/sized.h"
#include "runtime/formula.h"
#include "scalar/expr.h"

#define ROCK_SIZES "rock.sizes"

// These are put on the functions.
#define ROCK_REQUIRES "rock.requires" // conditions: a formula, one that it must not exceed, and why
#define ROCK_WHEN "rock.when"         // of a plan: such conditions, with no why
#define ROCK_PLAN_OF "rock.plan_of"   // of a plan: its function's name

bool has_named_shapes(MlirOperation function);
bool has_open_sizes(MlirOperation function); // besides, some size has more than one value

// All of these report a failure.
bool declared_sizes(Arena *arena, MlirOperation module, Sizes *out_sizes);

// Makes a function static, at one value for each size, or at the only ones that they have.
bool fix_shapes(MlirOperation function, const int64_t *values);

// Infers its types, and adds its plans to the module. `shapes` gets what inference.h says.
bool plan_function(ExprPool *pool, MlirOperation function, Table *shapes, Operations *out_plans);
