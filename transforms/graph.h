// A function at the kernel level: its kernels as plain data, joined by the tensors that they write and read.
#pragma once

#include "dialect/kernel.h"
#include "transforms/functions.h"

typedef LIST(Kernel *) Kernels;

typedef struct {
  ExprPool *pool;
  MlirOperation function;
  Kernels kernels; // each comes after those that it reads
  Values results;
  Table producers;
} Graph;

Graph graph_lift(ExprPool *pool, MlirOperation function);
void graph_add(Graph *graph, Kernel kernel); // it becomes the producer of its results

// Orders the kernels again, and drops the writes and kernels that no result needs.
void graph_tidy(Graph *graph);

// Replaces the function's kernel ops. Tensors keep their old SSA values as names until then.
void graph_rebuild(Graph *graph);

Kernel *graph_producer(const Graph *graph, MlirValue tensor); // null for an argument or a constant
Write *write_of(const Kernel *kernel, MlirValue tensor);
Values kernel_inputs(const Kernel *kernel);            // the tensors that it reads or updates
void graph_add_reader(Table *readers, Kernel *kernel); // to the Kernels that are kept for each of its inputs
Table graph_readers(const Graph *graph);               // the same, of all kernels
// The one kernel that needs a tensor, by those lists. Null if there are others, or if it is a result.
Kernel *sole_reader(const Graph *graph, const Table *readers, MlirValue tensor);
bool reads_kernel(const Graph *graph, const Kernel *reader, const Kernel *producer);
bool is_dynamic(const Kernel *kernel); // what it computes, or how much, depends on a size
bool is_update(const Write *write);    // of an existing tensor, rather than of an empty one

MlirValue first_version(const Graph *graph, MlirValue tensor); // what a run of updates began with
MlirValue aliased_argument(const Graph *graph, int result);    // or null
RegionName other_operand(RegionName operand);                  // of a GEMM
bool holds_value(Values values, MlirValue value);

MlirValue graph_constant(const Graph *graph, MlirAttribute elements);

// A name for a tensor that no op has made yet.
MlirValue graph_new_tensor(const Graph *graph, MlirType type);

// Whether a kernel has one result, of which it writes element m for each m.
bool writes_each_row(const Kernel *kernel);

// A plain map says what each element of its one result is, so it can be computed wherever it is read.
bool is_plain_map(const Kernel *kernel);
const Expr *inline_read(const Kernel *plain_map, const Expr *read);
Kernel plain_map(const Graph *graph, MlirLocation location, const Expr *element, MlirValue result);
