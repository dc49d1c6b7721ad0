// Small graphs for the tests of the C API.
#pragma once

#include "rock-c/Compiler.h"

#include <stdio.h>

typedef struct {
  char text[1024];
  int length;
} Graph;

// Two kernels: a product of rows x 32 by 32 x 32, and `op` of a state with a constant.
static inline Graph graph_of(int rows, const char *op) {
  Graph graph;
  graph.length =
      snprintf(graph.text, sizeof graph.text,
               "!A = tensor<1x%dx32xf32> !B = tensor<1x32x32xf32> !S = tensor<4xf32> !Z = tensor<1xf32>\n"
               "func.func @main(%%a: !A, %%b: !B, %%state: !S) -> (!A, !S) {\n"
               "  %%z = \"tosa.const\"() {values = dense<0.0> : !Z} : () -> !Z\n"
               "  %%c = \"tosa.const\"() {values = dense<[3.0, 1.0, 4.0, 1.5]> : !S} : () -> !S\n"
               "  %%y = tosa.matmul %%a, %%b, %%z, %%z : (!A, !B, !Z, !Z) -> !A\n"
               "  %%next = tosa.%s %%state, %%c : (!S, !S) -> !S\n"
               "  return %%y, %%next : !A, !S\n"
               "}\n",
               rows, op);
  return graph;
}

static inline RockSource source_of(const Graph *graph) {
  return rockSourceFromMemory("graph.mlir", graph->text, (size_t)graph->length);
}

#define OPTIONS(...)                                                                                         \
  ((RockOptions){(RockOption[]){__VA_ARGS__}, sizeof((RockOption[]){__VA_ARGS__}) / sizeof(RockOption)})
