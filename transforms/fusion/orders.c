// rock owns its temporaries, so their dimensions may lie in any order. An exporter's network is NCHW from end
// to end, but a convolution's k and its n both count channels. Each such tensor therefore becomes NHWC, at no
// cost: its writer and its readers only take another index. Likewise an attention's [batch, heads, tokens,
// head] becomes [batch, tokens, heads, head], which is a plain matrix to the projection that reads it.
#include "transforms/fusion/orders.h"

#include "dialect/codes.h"
#include "dialect/sized.h"
#include "scalar/runs.h"
#include "support/numbers.h"
#include "transforms/fusion/fusion.h"
#include "transforms/gridwise/accesses.h"

enum { MIN_ELEMENTS = 4096, MAX_CANDIDATES = 4 };

Dimension dimension_with_stride(ExprPool *pool, MlirValue tensor, int64_t stride) {
  MlirType type = type_of(tensor);
  int64_t inner = 1;
  for (intptr_t i = mlirShapedTypeGetRank(type) - 1; i >= 0; i--) {
    int64_t extent = mlirShapedTypeGetDimSize(type, i);
    if (inner == stride && extent > 1 && !are_sized(spans_along(pool, type, (int)i)))
      return (Dimension){.stride = stride, .extent = extent, .position = (int)i};
    inner *= extent;
  }
  return (Dimension){};
}

const Index *without_dimension(const Index *index, Dimension dimension) {
  return index_add_scaled(index_mod(index, dimension.stride),
                          index_div(index, dimension.stride * dimension.extent), dimension.stride);
}

MlirType type_with_innermost(ExprPool *pool, MlirType tensor, Dimension dimension, int64_t width) {
  int rank = (int)mlirShapedTypeGetRank(tensor);
  Spans *moved = NEW(pool->arena, Spans, rank);
  int target = rank - 1;
  for (int64_t inside = 1; inside < dimension.inside; target--)
    inside *= mlirShapedTypeGetDimSize(tensor, target);
  for (int i = 0; i < rank; i++)
    if (i != target) {
      bool closes_the_gap = dimension.position <= i && i < target;
      moved[i] = spans_along(pool, tensor, closes_the_gap ? i + 1 : i);
    }
  spans_push(pool->arena, &moved[target], span_of(index_constant(&pool->indices, width)));
  return sized_tensor_type(pool, rank, moved, element_type(tensor));
}

static const Index *with_innermost(const Index *index, Dimension dimension) {
  int64_t inside = larger(dimension.inside, 1);
  const Index *others = without_dimension(index, dimension),
              *own = index_digit(index, dimension.stride, dimension.extent);
  const Index *outside = index_add_scaled(own, index_div(others, inside), dimension.extent);
  return index_add_scaled(index_mod(others, inside), outside, inside);
}

const Expr *operand_read(const Kernel *gemm, RegionName region) {
  const Expr *x = region == REGION_B ? sibling_operand(gemm, 0) : gemm->regions[region];
  const Codes *codes = codes_of(gemm, region);
  return codes->word_count ? codes->words[0]
                           : main_read(expr_find_all(x, EXPR_READ), USES(side_of(region)) | USES(AXIS_K));
}

int operand_run(const Kernel *gemm, RegionName region, const Expr *read) {
  int widest = GRANULE_BYTES / type_bytes(read->type), run = 1;
  const Axis axes[] = {AXIS_K, side_of(region)};
  for (int i = 0; i < COUNT(axes) && run < widest; i++)
    run = (int)larger(run, longest_run(read, axes[i], gemm->extents.of[axes[i]], widest));
  return run;
}

// The dimension along which a misfit runs.
typedef struct {
  int64_t stride;
  int64_t inside, extent; // if it first runs along the last dimension: that one's extent, and its own; else 0
} Wish;

// How well an order suits the kernels that touch a tensor.
typedef struct {
  Values results; // of the graph
  MlirValue tensor;
  Dimension innermost; // its extent is 0 for the order as it is
  double misfit;
  Wish wanted[MAX_CANDIDATES];
  int wishes;
} Poll;

static const Expr *as_polled(const Poll *poll, const Expr *read) {
  if (!poll->innermost.extent)
    return read;
  Expr moved = *read;
  moved.index = with_innermost(read->index, poll->innermost);
  return arena_copy(read->pool->arena, &moved, sizeof moved);
}

static void object(Poll *poll, double weight, Wish wish) {
  poll->misfit += weight;
  for (int i = 0; i < poll->wishes; i++)
    if (poll->wanted[i].stride == wish.stride && poll->wanted[i].inside == wish.inside)
      return;
  if (wish.stride > 1 && poll->wishes < MAX_CANDIDATES)
    poll->wanted[poll->wishes++] = wish;
}

static bool is_polled(const Poll *poll, const Kernel *kernel, const Access *access) {
  if (!access->is_write)
    return mlirValueEqual(access->read->value, poll->tensor);
  for (const Write *write = kernel->writes.at; write < kernel->writes.at + kernel->writes.count; write++)
    if (mlirValueEqual(write->result, poll->tensor))
      return write->index == access->read->index;
  return false;
}

// An operand is loaded for each tile, so its word counts for more. One whose K lies in two pieces still has
// wide loads, but takes more arithmetic, and is no box for a TMA copy.
static void ask_operand(Poll *poll, const Kernel *gemm, RegionName region, const Expr *read) {
  const Expr *polled = as_polled(poll, read);
  if (operand_run(gemm, region, polled) * type_bytes(read->type) < GRANULE_BYTES) {
    object(poll, 4, (Wish){.stride = step_along_axis(gemm, read->index, AXIS_K)});
    return;
  }
  AxisDigits digits = digits_of_axis(gemm, AXIS_K);
  bool is_whole = index_part(polled->index, USES(AXIS_K)) == kernel_axis(gemm, AXIS_K);
  if (digits.count == 2 && !is_whole && step_along(gemm, read->index, digits.at[0]) == 1)
    object(poll, 0.25,
           (Wish){.stride = step_along(gemm, read->index, digits.at[1]),
                  .inside = digits.at[0].extent,
                  .extent = digits.at[1].extent});
}

// An epilogue's lanes run along n.
static void ask_gemm(Poll *poll, const Kernel *gemm) {
  for (RegionName region = REGION_A; region <= (is_chain(gemm) ? REGION_A : REGION_B); region++) {
    const Expr *read = operand_read(gemm, region);
    if (read && mlirValueEqual(read->value, poll->tensor))
      ask_operand(poll, gemm, region, read);
  }
  Accesses accesses = accesses_of(gemm);
  for (const Access *access = accesses.at; access < accesses.at + accesses.count; access++)
    if (is_polled(poll, gemm, access) &&
        step_along_axis(gemm, as_polled(poll, access->read)->index, AXIS_N) > 1)
      object(poll, 1, (Wish){.stride = step_along_axis(gemm, access->read->index, AXIS_N)});
}

// A result lies as the caller wants it.
static bool is_settled(const Poll *poll, const Kernel *kernel, const Access *access) {
  for (const Write *write = kernel->writes.at; write < kernel->writes.at + kernel->writes.count; write++)
    if (mlirValueEqual(write->buffer, access->read->value))
      return holds_value(poll->results, write->result);
  return false;
}

// A row kernel can run along anything, but best if its heavy accesses agree. Those of a later kernel may yet
// change.
static void ask_rows(Poll *poll, const Kernel *rows) {
  Accesses accesses = accesses_of(rows);
  const Access *own = nullptr, *other = nullptr;
  for (const Access *access = accesses.at; access < accesses.at + accesses.count; access++) {
    const Access **first = is_polled(poll, rows, access) ? &own : &other;
    *first = *first ? *first : access;
  }
  if (!own || !other || 8 * other->bytes < own->bytes)
    return;
  AxisDigits digits = digits_of_axis(rows, AXIS_M);
  AxisDigit theirs = nearest_digit(rows, digits, other->read->index);
  bool is_window = own->visited > 2 * own->bytes && rows->extents.of[AXIS_K] > 1; // it cannot go through LDS
  double weight = own->is_write ? 0.75 : 0.5;
  if (theirs.extent && step_along(rows, as_polled(poll, own->read)->index, theirs) > 2)
    object(poll, is_window && is_settled(poll, rows, other) ? 1.5 : weight,
           (Wish){.stride = step_along(rows, own->read->index, theirs)});
}

static Poll poll_of(const Graph *graph, MlirValue tensor, Dimension innermost, Kernels users) {
  Poll poll = {.results = graph->results, .tensor = tensor, .innermost = innermost};
  for (int i = 0; i < users.count; i++) {
    if (has_products(users.at[i]))
      ask_gemm(&poll, users.at[i]);
    else
      ask_rows(&poll, users.at[i]);
  }
  return poll;
}

static const Expr *move_read(Rewrite *rewrite, const Expr *x) {
  const Poll *poll = rewrite->context;
  bool moves = x->opcode == EXPR_READ && mlirValueEqual(x->value, poll->tensor);
  return moves ? expr_read(x->value, with_innermost(x->index, poll->innermost), x->operands[0]) : x;
}

// Its extent is 0 if the tensor has no such dimensions.
static Dimension dimension_for(ExprPool *pool, MlirValue tensor, Wish wish) {
  Dimension dimension = dimension_with_stride(pool, tensor, wish.stride);
  if (!wish.inside)
    return dimension;
  // Batches and heads may be one dimension. A type with sizes must say where each lies, so it cannot part
  // them.
  bool is_parted = dimension.extent != wish.extent;
  bool can_part =
      dimension.extent && dimension.extent % wish.extent == 0 && !is_sized_tensor(type_of(tensor));
  if ((is_parted && !can_part) || dimension_with_stride(pool, tensor, 1).extent != wish.inside)
    return (Dimension){};
  dimension.inside = wish.inside;
  dimension.extent = wish.extent;
  return dimension;
}

// The writer is the first of the users.
static void choose_order(const Graph *graph, MlirValue tensor, Kernels users) {
  Poll now = poll_of(graph, tensor, (Dimension){}, users), best = now;
  for (int i = 0; i < now.wishes; i++) {
    Dimension candidate = dimension_for(graph->pool, tensor, now.wanted[i]);
    Poll poll = candidate.extent ? poll_of(graph, tensor, candidate, users) : now;
    best = poll.misfit < best.misfit ? poll : best;
  }
  if (!best.innermost.extent)
    return;
  Write *write = write_of(users.at[0], tensor);
  write->index = with_innermost(write->index, best.innermost);
  if (is_sized_tensor(type_of(tensor))) { // its type says which places are live
    mlirValueSetType(
        tensor, type_with_innermost(graph->pool, type_of(tensor), best.innermost, best.innermost.extent));
    mlirValueSetType(write->buffer, type_of(tensor));
  }
  for (int i = 1; i < users.count; i++)
    *users.at[i] = kernel_rewritten(users.at[i], &(Rewrite){.visit = move_read, .context = &best});
}

// A tensor keeps its order for an attention that reads it, and for an update.
static bool may_reorder(const Kernel *user, MlirValue tensor) {
  bool may = user->kind != KERNEL_ATTENTION;
  for (int i = 0; i < user->writes.count; i++)
    may &= !mlirValueEqual(user->writes.at[i].buffer, tensor);
  return may;
}

void choose_orders(Graph *graph) {
  Arena *arena = graph->pool->arena;
  Table readers = graph_readers(graph);
  for (int i = 0; i < graph->kernels.count; i++)
    for (int j = 0; j < graph->kernels.at[i]->writes.count; j++) {
      const Write *write = &graph->kernels.at[i]->writes.at[j];
      const Kernels *others = table_get(&readers, write->result.ptr);
      bool is_free = others && !is_update(write) && !holds_value(graph->results, write->result) &&
                     element_count(type_of(write->result)) >= MIN_ELEMENTS;
      Kernels users = {};
      PUSH(arena, users, graph->kernels.at[i]);
      for (int k = 0; is_free && k < others->count; k++) {
        is_free = may_reorder(others->at[k], write->result);
        PUSH(arena, users, others->at[k]);
      }
      if (is_free)
        choose_order(graph, write->result, users);
    }
}
