// Writes one TOSA function as text. Each call appends an op and returns its result:
//
//   Tensor x = graph_argument(g, "x", SHAPE(4, 8), "f32", nullptr);
//   graph_result(g, tosa_binary(g, "sub", x, tosa_reduce(g, "max", x, 1)), nullptr);
//
// Text, unlike IR, keeps the names of the arguments, and needs no MLIR context to be set up.
#pragma once

#include "support/text.h"

#include <stdint.h>

typedef struct {
  int rank;
  int64_t at[6];
} Dims;
#define SHAPE(...) ((Dims){COUNT(((int64_t[]){__VA_ARGS__})), {__VA_ARGS__}})

typedef struct {
  const char *name; // null for an optional tensor that is absent
  Dims shape;
  const char *element; // as MLIR spells it
} Tensor;

typedef struct {
  Arena *arena;
  Text arguments, body;
  LIST(Tensor) results;
  LIST(const char *) result_attributes;
  LIST(const char *) ops; // op N defines %N; an op that is asked for twice is written once
  int argument_count;
} Graph;

enum { MAX_SIDES = 3 };

typedef struct {
  int64_t before[MAX_SIDES], after[MAX_SIDES], strides[MAX_SIDES], dilations[MAX_SIDES];
  bool is_transposed; // then the padding is the result's, and may be negative
} Window;

Graph graph_start(Arena *arena);
// `attributes` is what goes between the braces, or null.
Tensor graph_argument(Graph *g, const char *name, Dims shape, const char *element, const char *attributes);
void graph_result(Graph *g, Tensor x, const char *attributes);
// The whole module.
const char *graph_text(Graph *g, const char *function, const char *arch);
// Any text as an MLIR string literal.
const char *graph_quote(Graph *g, const char *text);

// A constant with the rank of `like`, and its element type, that broadcasts against it.
Tensor tosa_scalar(Graph *g, Tensor like, double value);
// The i32 constant 0, 1, 2, ... in row-major order.
Tensor tosa_ramp(Graph *g, Dims shape);

// Views. One that would change nothing writes nothing.
Tensor tosa_reshape(Graph *g, Tensor x, Dims shape);
Tensor tosa_permute(Graph *g, Tensor x, Dims order);
Tensor tosa_swap(Graph *g, Tensor x, int axis, int other_axis);
Tensor tosa_tile(Graph *g, Tensor x, int axis, int64_t copies);
Tensor tosa_slice(Graph *g, Tensor x, int axis, int64_t start, int64_t size);
Tensor tosa_pad(Graph *g, Tensor x, int axis, int64_t size); // with zeros, at the end, up to `size`
Tensor tosa_concat(Graph *g, Tensor x, Tensor y, int axis);
Tensor tosa_cast(Graph *g, Tensor x, const char *element);

// `op` is a TOSA name without its prefix: "exp", "greater", or "sum" for tosa.reduce_sum.
Tensor tosa_unary(Graph *g, const char *op, Tensor x);
Tensor tosa_binary(Graph *g, const char *op, Tensor x, Tensor y);
Tensor tosa_reduce(Graph *g, const char *op, Tensor x, int axis);
Tensor tosa_select(Graph *g, Tensor condition, Tensor x, Tensor y);
// Accumulates in f32 or i32, and gives that type.
Tensor tosa_matmul(Graph *g, Tensor a, Tensor b, const char *attributes);
// Channels come last. Integers give i32, and floats their own type.
Tensor tosa_convolution(Graph *g, Tensor image, Tensor filters, const Window *window, int64_t groups,
                        const char *attributes);
// In blocks of 32 along the last axis, which is K for both operands. The product is f32.
Tensor tosa_block_matmul(Graph *g, Tensor a, Tensor a_scales, Tensor b, Tensor b_scales,
                         const char *attributes);
Tensor tosa_cast_from_blocks(Graph *g, Tensor x, Tensor scales, const char *element);
Tensor tosa_gather(Graph *g, Tensor values, Tensor indices);
Tensor tosa_scatter(Graph *g, Tensor values, Tensor indices, Tensor updates);
