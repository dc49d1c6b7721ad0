// What a test needs to make expressions: a pool, and tensors to read.
#pragma once

#include "scalar/expr.h"

typedef struct {
  Arena arena;
  ExprPool *pool;
  MlirBlock block; // owns the tensors
} Workbench;

static inline int workbench_open(void **state) {
  Arena arena = {};
  Workbench *bench = *state = NEW(&arena, Workbench, 1);
  bench->arena = arena;
  bench->pool = expr_pool_create(&bench->arena, mlirContextCreateWithThreading(false));
  bench->block = mlirBlockCreate(0, nullptr, nullptr);
  return 0;
}

static inline int workbench_close(void **state) {
  Workbench bench = *(Workbench *)*state;
  mlirBlockDestroy(bench.block);
  mlirContextDestroy(bench.pool->context);
  arena_free(&bench.arena);
  return 0;
}

static inline MlirValue workbench_tensor(Workbench *bench, const char *element, int64_t count) {
  MlirContext context = bench->pool->context;
  MlirType type = mlirTypeParseGet(context, string_ref(element));
  return mlirBlockAddArgument(bench->block, mlirRankedTensorTypeGet(1, &count, type, (MlirAttribute){}),
                              mlirLocationUnknownGet(context));
}
