// Merges whole launches, once each has its prologues and epilogues.
#include "transforms/fusion/fusion.h"

#include "scalar/packed.h"
#include "support/numbers.h"
#include "transforms/gridwise/rows.h"

enum {
  MAX_REPEATED_ROW = 128,
  MAX_SMALL_LEAF = 256,
  MAX_SHARED_WRITES = 16,
  MAX_SHARED_READS = 128,
  MAX_LAUNCHES_PASSED = 16,
  WIDEST_RUN = 8
};

typedef struct {
  const Graph *graph;
  const Kernel *producer;
} Repetition;

// The producer's row is found from the row's first element, and must then explain all the others.
const Expr *row_recomputed(const Kernel *rows, const Expr *read) {
  const Write *write = write_of(rows, read->value);
  const Index *zero = index_constant(read->index->pool, 0);
  Inverse row;
  if (orders_rows(rows) || is_update(write) || !expr_is_true(write->guard) ||
      !expr_is_true(read->operands[0]) ||
      !index_invert(index_with(write->index, AXIS_K, zero), rows->extents.of[AXIS_M],
                    index_with(read->index, AXIS_K, zero), &row) ||
      row.condition_count || index_with(write->index, AXIS_M, row.index) != read->index)
    return nullptr;
  return expr_substitute(write->value, AXIS_M, row.index);
}

static const Expr *repeat_reduction(Rewrite *rewrite, const Expr *x) {
  const Repetition *repetition = rewrite->context;
  bool is_theirs =
      x->opcode == EXPR_READ && graph_producer(repetition->graph, x->value) == repetition->producer;
  const Expr *repeated = is_theirs ? row_recomputed(repetition->producer, x) : nullptr;
  return repeated ? repeated : x;
}

static bool depends_on_order(const Kernel *rows) {
  Exprs reductions = kernel_nodes(rows, EXPR_REDUCTION);
  for (int i = 0; i < reductions.count; i++) {
    Opcode combiner = (Opcode)reductions.at[i]->integer;
    if (type_is_float(reductions.at[i]->type) && (combiner == EXPR_ADD || combiner == EXPR_MULTIPLY))
      return true;
  }
  return false;
}

static bool has_one_reader(const Graph *graph, const Table *readers, const Kernel *producer) {
  const Kernel *only = nullptr;
  for (const Write *write = producer->writes.at; write < producer->writes.at + producer->writes.count;
       write++) {
    const Kernels *users = table_get(readers, write->result.ptr);
    bool has_the_one = users && users->count == 1 && (!only || users->at[0] == only);
    if (!has_the_one || holds_value(graph->results, write->result))
      return false;
    only = users->at[0];
  }
  return true;
}

// Another kernel adds floats in another order. So it may repeat a sum only if nobody sees the first.
static bool repeat_in(const Graph *graph, const Table *readers, const Kernel *producer, Kernel *reader) {
  if (!producer || producer->kind != KERNEL_REDUCE ||
      producer->extents.of[AXIS_K] != reader->extents.of[AXIS_K] ||
      producer->extents.of[AXIS_M] >= reader->extents.of[AXIS_M])
    return false;
  Kernel repeating = kernel_rewritten(
      reader, &(Rewrite){.visit = repeat_reduction, .context = &(Repetition){graph, producer}});
  bool replaces = has_one_reader(graph, readers, producer) && !reads_kernel(graph, &repeating, producer);
  int reductions = kernel_nodes(&repeating, EXPR_REDUCTION).count;
  bool changes =
      reductions > kernel_nodes(reader, EXPR_REDUCTION).count || !reads_kernel(graph, &repeating, producer);
  if (!changes || reductions > MAX_REDUCTIONS || (depends_on_order(producer) && !replaces))
    return false;
  origin_merge(graph->pool->arena, &repeating.origin, &producer->origin);
  *reader = repeating;
  return true;
}

void inline_short_reductions(Graph *graph) {
  Table readers = graph_readers(graph);
  for (int i = 0; i < graph->kernels.count; i++) {
    Kernel *reader = graph->kernels.at[i];
    bool is_short = reader->kind == KERNEL_REDUCE && reader->extents.of[AXIS_K] <= MAX_REPEATED_ROW;
    Values inputs = is_short ? kernel_inputs(reader) : (Values){};
    for (int j = 0; j < inputs.count; j++)
      if (repeat_in(graph, &readers, graph_producer(graph, inputs.at[j]), reader))
        graph_add_reader(&readers, reader);
  }
  graph_tidy(graph);
}

// Whether `later` must stay after `earlier`: it reads its result, or overwrites what it reads.
static bool must_follow(const Graph *graph, const Kernel *later, Values later_inputs, const Kernel *earlier) {
  for (int i = 0; i < later_inputs.count; i++)
    if (graph_producer(graph, later_inputs.at[i]) == earlier)
      return true;
  for (int i = 0; i < later->writes.count; i++)
    if (is_update(&later->writes.at[i]) && holds_value(kernel_inputs(earlier), later->writes.at[i].buffer))
      return true;
  return false;
}

// The shorter map runs in the first part of the longer one's grid.
static void merge_maps(Graph *graph, Kernel *host, const Kernel *guest) {
  const Kernel both[] = {*host, *guest};
  host->extents.of[AXIS_M] = larger(host->extents.of[AXIS_M], guest->extents.of[AXIS_M]);
  host->writes = (Writes){};
  const Index *m = kernel_axis(host, AXIS_M);
  for (int i = 0; i < COUNT(both); i++) {
    Rewrite shared = {.variables = {[AXIS_M] = m},
                      .guard = expr_below(m, both[i].extents.of[AXIS_M]),
                      .guards_every_read = both[i].extents.of[AXIS_M] == 1}; // it may be raised in place
    Writes moved = kernel_rewritten(&both[i], &shared).writes;
    for (int j = 0; j < moved.count; j++) {
      PUSH(host->pool->arena, host->writes, moved.at[j]);
      table_put(&graph->producers, moved.at[j].result.ptr, host);
    }
  }
  origin_merge(host->pool->arena, &host->origin, &guest->origin);
}

static bool is_updated(const Table *readers, MlirValue tensor, const Kernel *except) {
  const Kernels *users = table_get(readers, tensor.ptr);
  for (int i = 0; i < users->count; i++)
    for (int j = 0; users->at[i] != except && j < users->at[i]->writes.count; j++)
      if (mlirValueEqual(users->at[i]->writes.at[j].buffer, tensor))
        return true;
  return false;
}

// A step's counters are read by each layer and then raised. At the end, they can all share one launch.
static void put_small_leaves_last(Graph *graph) {
  Table readers = graph_readers(graph);
  Kernels order = {}, leaves = {};
  for (int i = 0; i < graph->kernels.count; i++) {
    Kernel *kernel = graph->kernels.at[i];
    bool is_leaf = kernel->kind == KERNEL_MAP && kernel->extents.of[AXIS_M] <= MAX_SMALL_LEAF;
    for (int j = 0; j < kernel->writes.count; j++)
      is_leaf &= !table_get(&readers, kernel->writes.at[j].result.ptr);
    Values inputs = is_leaf ? kernel_inputs(kernel) : (Values){};
    for (int j = 0; j < inputs.count; j++)
      is_leaf &= !graph_producer(graph, inputs.at[j]) && !is_updated(&readers, inputs.at[j], kernel);
    Kernels *list = is_leaf ? &leaves : &order;
    PUSH(graph->pool->arena, *list, kernel);
  }
  for (int i = 0; i < leaves.count; i++)
    PUSH(graph->pool->arena, order, leaves.at[i]);
  graph->kernels = order;
}

// Such a map must stay plain.
static bool packs(const Kernel *map) { return is_packed(map->writes.at[0].value->type); }

static bool is_simple_map(const Kernel *kernel) {
  return kernel->kind == KERNEL_MAP && !needs_renumbering(kernel) && !is_dynamic(kernel) && !packs(kernel);
}

static bool may_share_launch(const Kernel *host, const Kernel *guest) {
  bool have_equal_runs =
      gcd(host->extents.of[AXIS_M], WIDEST_RUN) == gcd(guest->extents.of[AXIS_M], WIDEST_RUN);
  if (host->kind != KERNEL_MAP || !have_equal_runs ||
      host->writes.count + guest->writes.count > MAX_SHARED_WRITES)
    return false;
  bool have_few_reads = kernel_inputs(host).count + kernel_inputs(guest).count <= MAX_SHARED_READS;
  return have_few_reads && is_simple_map(host) && is_simple_map(guest);
}

void share_map_launches(Graph *graph) {
  put_small_leaves_last(graph);
  for (int i = 0; i < graph->kernels.count; i++) {
    const Kernel *guest = graph->kernels.at[i];
    Values inputs = guest->kind == KERNEL_MAP ? kernel_inputs(guest) : (Values){};
    for (int j = i - 1; guest->kind == KERNEL_MAP && j >= larger(0, i - MAX_LAUNCHES_PASSED) &&
                        !must_follow(graph, guest, inputs, graph->kernels.at[j]);
         j--) {
      Kernel *host = graph->kernels.at[j];
      bool is_live = graph_producer(graph, host->writes.at[0].result) == host;
      if (is_live && may_share_launch(host, guest)) {
        merge_maps(graph, host, guest);
        break;
      }
    }
  }
  graph_tidy(graph);
}
