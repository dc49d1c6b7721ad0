// Scans, sorts and what is made of them, for rows of any length. A row kernel can scan or sort only a row
// that one workgroup holds, so these are a few kernels in a row. None has atomics, so each run gives the same
// bytes.
#pragma once

#include "transforms/graph.h"

enum { LONGEST_SORT = 4096, LONGEST_SCAN = 16384 }; // in one workgroup

// Where the kernels go.
typedef struct {
  ExprPool *pool;
  Builder builder;
  const char *source; // the op that they stand for
  Graph *graph;       // that gains them, if the function is lifted already
} Maker;

Kernel begin_rows(const Maker *maker, int64_t count, int64_t length);
Values make_kernel(Maker *maker, Kernel kernel); // gives its results

// A new tensor of so many elements for each row, and the kernel that writes `element` at `index` of it.
MlirValue make_rows(Maker *maker, Kernel kernel, Spans rows, int64_t length, const Index *index,
                    const Expr *guard, const Expr *element);

// An element for each row m and position k.
typedef struct {
  Spans rows;
  int64_t length;
  const Expr *element;
} Lines;

Lines lines_over(Spans rows, int64_t length); // with no element yet
const Index *line_row(ExprPool *pool, Lines lines);
const Index *line_position(ExprPool *pool, Lines lines);
Lines stored_lines(ExprPool *pool, Spans rows, MlirValue tensor);

// `position` may lie outside the line only where `is_inside` is false, and the result is then anything.
const Expr *line_at(Lines lines, const Index *row, const Index *position, const Expr *is_inside);

// `lie_across` says that neighbours in memory are in neighbouring rows.
Lines scan_lines(Maker *maker, Lines terms, Opcode combiner, bool lie_across);

// A key is an integer that holds a rank, and below that the position that it came from. So no two are equal,
// and sorting them is stable. One more bit, the lowest, may carry a flag.
typedef struct {
  MlirType type;
  int flag_bits, low_bits; // the second are all those below the rank
  Range ranks;
} KeyFormat;

KeyFormat key_format(ExprPool *pool, Range ranks, int64_t length, bool has_flag); // the ranks must fit an i32
const Expr *rank_in(KeyFormat format, const Expr *key);                           // an i32
const Index *position_in_key(KeyFormat format, const Expr *key, int64_t length);

// At least the `wanted` smallest keys of each line, in order. `keys` must also have distinct elements, larger
// than all others, past its end and up to a power of two: see padded_keys.
Lines smallest_keys(Maker *maker, Lines keys, KeyFormat format, int64_t wanted);

// The keys of ranks that are live up to `live`, a size.
Lines padded_keys(Lines ranks, const Index *live, KeyFormat format, const Expr *flag);

// How many of a line's `count` elements from `first` on are below `bound`. They must be in order.
const Expr *count_below(Lines sorted, const Index *row, const Index *first, int64_t count, const Expr *bound);

// Each line's positions in order of their bins, which are numbers below `bins`. Other numbers count as
// `bins`.
typedef struct {
  Lines keys;
  KeyFormat format;
} Binned;

Binned sort_into_bins(Maker *maker, Lines numbers, const Expr *is_live, int64_t bins);
const Expr *start_of_bin(Binned binned, const Index *row, const Index *bin);
