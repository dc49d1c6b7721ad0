// Merges maps that do not depend on each other into one kernel, and so into one launch.
#include "transforms/fusion/fusion.h"

#include "scalar/packed.h"
#include "support/numbers.h"
#include "transforms/gridwise/rows.h"

enum {
  MAX_SMALL_LEAF = 256,
  MAX_SHARED_WRITES = 16,
  MAX_SHARED_READS = 128,
  MAX_LAUNCHES_PASSED = 16,
  WIDEST_RUN = 8
};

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
