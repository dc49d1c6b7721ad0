// An op of the kernel or gridwise level as plain data: what one launch computes.
//
//   map        for each m, the writes
//   reduce     for each m, and for each k where a write uses it; an EXPR_REDUCTION sums over k. At the
//              gridwise level, the parts of a split row are batches g.
//   gemm       for each (g, m, n), the writes, given the sum over k of A(g, m, k) * B(g, n, k, s) for each s.
//              A may hold reductions over k, as a norm does.
//   gemm_gemm  for each (g, m, n), the writes, given the sum over the keys j from FIRST_KEY to LAST_KEY of a
//              score times V(g, n, j). A score is SCORE of the sum over k of A(g, m, k) * B(g, j, k).
//   attention  the same with a softmax of the scores, of which the writes get the three running values. With
//              several parts, each of that many equal runs of the keys has a softmax and writes of its own.
//
// At the gridwise level, a GEMM's A and B may each yield a scale too, which multiplies it and is the same for
// a block of neighbours along k. Scales are both f32, or both the bytes of an f8E8M0FNU.
//
// A reduction in the epilogue of a product is along the kernel's `reduced` axes.
//
// The last two are chains: an inner product, a middle, and an outer product.
#pragma once

#include "dialect/emit.h"

typedef enum {
  KERNEL_MAP,
  KERNEL_REDUCE,
  KERNEL_GEMM,
  KERNEL_GEMM_GEMM,
  KERNEL_ATTENTION,
  KERNEL_KIND_COUNT
} KernelKind;

typedef enum {
  REGION_A,
  REGION_B,
  REGION_V,
  REGION_SCORE,
  REGION_FIRST_KEY,
  REGION_LAST_KEY,
  REGION_COUNT
} RegionName;

// The arguments of the last region. A GEMM's second and third are the sums of A and of B alone, but with
// siblings it has one for each product instead.
enum { MAX_SIBLINGS = MAX_KERNEL_ARGUMENTS };
enum { ARGUMENT_PRODUCT, ARGUMENT_A_SUM, ARGUMENT_B_SUM };
enum {
  ARGUMENT_WEIGHTED, // of a chain: the sum of exp(score - max) * V, or with no softmax of score * V
  ARGUMENT_MAX,      // of the scores
  ARGUMENT_SUM,      // of exp(score - max)
};

typedef struct {
  Uses axes; // s, and the g of a row kernel, are among them only where they have several elements
  const char *arguments[MAX_KERNEL_ARGUMENTS]; // a region may leave out the last ones
} RegionForm;

typedef struct {
  const char *name;
  const OpDef *op, *gridwise_op;
  int yielding; // the first regions, which each yield a value; the one after them writes
  RegionForm regions[REGION_COUNT + 1];
} KernelForm;

extern const KernelForm kernel_forms[KERNEL_KIND_COUNT];

typedef LIST(const char *) Strings;

// What travels with a kernel besides its meaning.
typedef struct {
  MlirLocation location;
  Strings fused; // the names of the source ops
  Strings notes; // for --explain
  MlirAttribute perf_config, schedule_version;
  MlirAttribute stem;   // of its name, if rewrites have changed its shape since
  Strings replaces;     // the stems of the products that were merged into it
  MlirType stated_type; // of its operands, while a tiling is chosen for narrower ones
  bool combines;        // it only merges a split that rock chose

  // At the gridwise level, these promise that it can share the launch of the kernel before. Without them it
  // means the same.
  bool is_beside;        // neither touches what the other writes
  MlirAttribute follows; // a #rock.axes: how many of that kernel's tiles make a cell; see followers.h
} Origin;

typedef struct {
  KernelKind kind;
  ExprPool *pool;
  Extents extents;
  const Expr *regions[REGION_COUNT];
  const Expr *scales[REGION_B + 1]; // both, or neither
  Writes writes;
  Uses reduced; // m, n or both, if its epilogue has reductions
  Origin origin;
  MlirAttribute tiling; // set at the gridwise level: a #rock.tiling, or for rows a #rock.layout

  // These are set only on a stand-in, for which a tiling is chosen.
  LIST(Extents) pieces; // if it stands for several kernels, their extents
  Extents most;         // if it stands for a kernel at its usual sizes, that kernel's extents; else zeros
  double sorting;       // of a GEMM, the operations with which followers will order its results
} Kernel;

const KernelForm *kernel_form_of(MlirOperation op); // null for other ops
bool is_gridwise(MlirOperation op);
Uses region_axes(const KernelForm *form, int position, const Extents *extents);

bool has_products(const Kernel *kernel);
bool is_chain(const Kernel *kernel);
bool has_norm(const Kernel *kernel);      // a GEMM whose A holds reductions
bool orders_rows(const Kernel *kernel);   // it scans or sorts, so the order along k matters
bool is_plain_gemm(const Kernel *kernel); // one product, with no norm

Kernel kernel_create(ExprPool *pool, KernelKind kind, MlirLocation location);
Kernel kernel_lift(ExprPool *pool, MlirOperation op);
MlirOperation kernel_build(Builder *b, const Kernel *kernel);

const Index *kernel_axis(const Kernel *kernel, Axis axis);
MlirType product_type(const Kernel *kernel);

// Puts g, m and n at an element of their row-major product.
Rewrite at_output_position(const Kernel *kernel, const Index *position);

Kernel kernel_rewritten(const Kernel *kernel, Rewrite *rewrite);
Exprs kernel_nodes(const Kernel *kernel, Opcode opcode);

// Offers `rewrite` each digit of g, by its weight and extent and the longest first, until it takes one.
bool try_batch_digits(Kernel *kernel, bool (*rewrite)(Kernel *, int64_t weight, int64_t extent));

const Expr *common_guard(const Kernel *kernel); // what all of its writes need

const Expr *epilogue_argument(const Kernel *kernel, int position);
bool epilogue_uses(const Kernel *kernel, int argument);
bool sums_an_operand(const Kernel *gemm);                     // for a zero point
Axis side_of(RegionName operand);                             // of a GEMM: m for A, and n for B
const Expr *sibling_operand(const Kernel *gemm, int sibling); // its B
const Expr *of_sibling(const Expr *x, int sibling);
const Expr *by_sibling(Exprs each); // the choice among them, along s

enum { EXPONENT_BLOCK = 32 };
bool has_exponents(const Kernel *kernel); // as its scales, which the matrix instruction applies
bool scales_sums(const Kernel *kernel);   // by f32 scales, block by block

// A write that ignores one of `axes`, such as one for each row, happens only where that axis is 0.
enum { KERNEL_OUTPUT_AXES = USES(AXIS_G) | USES(AXIS_M) | USES(AXIS_N) };
Write written_once(const Kernel *kernel, Write write, Uses axes);

MlirValue build_temporary(Builder *b, MlirType element, const Index *count); // a flat memref

const char *kernel_stem(const Kernel *kernel); // its kind and shape, such as gemm_f16_m64_n64_k128

[[gnu::format(printf, 2, 3)]] void kernel_note(Kernel *kernel, const char *format, ...);
void kernel_replaces(Kernel *merged, const Kernel *product); // so that it answers to that one's name
void origin_merge(Arena *arena, Origin *into, const Origin *from);
MlirAttribute strings_attribute(Builder *b, Strings strings); // null if there are none
Strings strings_of(Arena *arena, MlirAttribute array);        // which may be null
