// A serial reduction is a loop that one lane runs by itself. It needs no memory and no other lane, so it can
// stand wherever an expression can. An element of a product is
//
//   serial add over i < K of A[m K + i] * B[i N + n]
//
// They nest. Each has a variable of its own, numbered by how deep the nest below it is. So putting something
// in the place of an axis never captures a variable.
#pragma once

#include "scalar/rewrite.h"

const Index *serial_variable(ExprPool *pool, int depth, int64_t extent); // with so deep a nest below it
int serial_depth(const Expr *x);                                         // of its deepest nest

// Combines x over the values of `axis`, from the lowest. Its depth must be under MAX_SERIAL_DEPTH.
const Expr *reduced_serially(Opcode combiner, Axis axis, int64_t extent, const Expr *x);

// Whether it has a value only inside a serial reduction, and so cannot be computed ahead of it.
bool is_serial_term(const Expr *x);
