// Fuses a graph of single ops into few kernels. Taken in order, each kernel meets one of three fates.
//
//   It joins the last kernel that it reads, if it needs no element but the one just computed: an epilogue.
//   It floats, if it is a small plain map and that is cheaper: it is computed wherever it is read.
//   It stays a launch of its own.
//
// Take y = relu(transpose(x W) + broadcast(b)). The product is a launch. The transpose and the broadcast are
// views, so they float. The sum then reads the product at a transposed index, which can be inverted, so it
// joins, and so does the relu.
//
// A joined write is stored only if something outside its kernel reads it, which graph_tidy finds out.
#include "transforms/fusion/fusion.h"

#include "dialect/sized.h"
#include "transforms/fusion/costs.h"

// The pointers to a kernel's tensors must fit into the 4 KiB of its arguments.
enum { MAX_JOINED_OPS = 256, MAX_READS = 192 };

typedef struct {
  Kernel *kernel;
  int position;
  const Index *row_source; // for a reduction: where (m, k) lies in the tensor that it reduced
  Table inputs;            // the tensors that it reads from memory
  int reductions;
} Launch;

typedef struct {
  Graph *graph;
  Table floating; // by tensor, its plain map
  Table launches; // by kernel
  Table joined;   // by tensor, the plain map that it was before it joined a launch
  Table guests;   // by tensor, the Kernels that have joined its launch to read it
  Table readers;  // by tensor, before any fusion
  Costs costs;
  Kernels kept;
} Fusion;

static Launch *launch_of(const Fusion *fusion, MlirValue tensor) {
  Kernel *producer = graph_producer(fusion->graph, tensor);
  return producer ? table_get(&fusion->launches, producer) : nullptr;
}

typedef struct {
  const Fusion *fusion;
  Origin origin;
} Inlining;

static const Expr *inline_floating(Rewrite *rewrite, const Expr *x) {
  Inlining *inlining = rewrite->context;
  const Kernel *map = x->opcode == EXPR_READ ? table_get(&inlining->fusion->floating, x->value.ptr) : nullptr;
  if (!map)
    return x;
  origin_merge(x->pool->arena, &inlining->origin, &map->origin);
  return inline_read(map, x);
}

static Kernel with_floating(const Fusion *fusion, const Kernel *kernel) {
  Inlining inlining = {fusion, kernel->origin};
  Kernel whole = kernel_rewritten(kernel, &(Rewrite){.visit = inline_floating, .context = &inlining});
  whole.origin = inlining.origin;
  return whole;
}

typedef struct {
  const Graph *graph;
  const Kernel *host;
  bool reads_elsewhere;
} Joining;

// Replaces a read of the host's result by the value that the host writes there.
static const Expr *forward_write(Rewrite *rewrite, const Expr *x) {
  Joining *joining = rewrite->context;
  if (x->opcode != EXPR_READ || graph_producer(joining->graph, x->value) != joining->host)
    return x;
  const Write *write = write_of(joining->host, x->value);
  if (is_update(write) || write->index != x->index ||
      expr_and(rewrite->guard, write->guard) != rewrite->guard) {
    joining->reads_elsewhere = true;
    return x;
  }
  return expr_select(x->operands[0], write->value, expr_like(x, 0));
}

// Moves the guest's writes into the host, with the guest's m at `rewrite`'s.
static bool join_with(Fusion *fusion, Kernel *host, const Kernel *guest, Rewrite *rewrite) {
  Joining joining = {.graph = fusion->graph, .host = host, .reads_elsewhere = false};
  rewrite->visit = forward_write;
  rewrite->context = &joining;
  Writes moved = kernel_rewritten(guest, rewrite).writes;
  if (joining.reads_elsewhere)
    return false;
  for (int i = 0; i < moved.count; i++) {
    PUSH(host->pool->arena, host->writes, moved.at[i]);
    table_put(&fusion->graph->producers, moved.at[i].result.ptr, host);
  }
  origin_merge(host->pool->arena, &host->origin, &guest->origin);
  return true;
}

// Finds the guest's element that reads what the host writes, by inverting the map of the read.
static bool join_through(Fusion *fusion, Kernel *host, const Kernel *guest, Exprs reads, const Expr *anchor) {
  const Write *write = write_of(host, anchor->value);
  Inverse inverse;
  bool stays_inside = index_fits(anchor->index, 0, element_count(type_of(anchor->value)) - 1);
  if (is_update(write) || !stays_inside ||
      !index_invert(anchor->index, guest->extents.of[AXIS_M], write->index, &inverse) ||
      inverse.index->total_terms > MAX_INLINED_SIZE)
    return false;
  Rewrite rewrite = {
      .variables = {[AXIS_M] = inverse.index}, .guard = write->guard, .done = {.arena = host->pool->arena}};
  // A guest that reads all of a tensor has an element wherever that is written. Saying so again would only
  // make its guard differ from those of the host's other writes.
  bool reads_all = guest->extents.of[AXIS_M] == element_count(type_of(anchor->value));
  for (int i = 0; !reads_all && i < inverse.condition_count; i++)
    rewrite.guard = expr_and(rewrite.guard, expr_nonnegative(inverse.conditions[i]));
  // Under a guard, a map and its inverse need not simplify to nothing, so these reads are named outright.
  for (int i = 0; i < reads.count; i++) {
    const Expr *read = reads.at[i];
    const Write *same =
        graph_producer(fusion->graph, read->value) == host ? write_of(host, read->value) : nullptr;
    if (same && !is_update(same) && read->index == anchor->index && expr_is_true(read->operands[0]) &&
        same->index == write->index && same->guard == write->guard)
      table_put(&rewrite.done, read, same->value);
  }
  return join_with(fusion, host, guest, &rewrite);
}

// A reduction may also join the newest launch without reading it, if both sweep the same input or its
// siblings.
static Launch *sweep_of_same_rows(const Fusion *fusion, const Kernel *guest, Values inputs, Launch *last) {
  const Kernel *newest = fusion->kept.count ? fusion->kept.at[fusion->kept.count - 1] : nullptr;
  Values theirs = newest && newest->kind == guest->kind ? kernel_inputs(newest) : (Values){};
  for (int i = 0; i < theirs.count; i++)
    if (holds_value(inputs, theirs.at[i]) || (last && launch_of(fusion, theirs.at[i]) == last))
      return table_get(&fusion->launches, newest);
  return last;
}

static bool join_launch(Fusion *fusion, const Launch *last, const Kernel *guest) {
  Kernel *host = last->kernel;
  const int64_t *ours = guest->extents.of, *theirs = host->extents.of;
  const Expr *always = expr_bool(host->pool, true);
  if (guest->kind == KERNEL_REDUCE)
    return host->kind == KERNEL_REDUCE && ours[AXIS_M] == theirs[AXIS_M] && ours[AXIS_K] == theirs[AXIS_K] &&
           last->reductions < MAX_REDUCTIONS && join_with(fusion, host, guest, &(Rewrite){.guard = always});
  if (guest->kind != KERNEL_MAP)
    return false;
  Exprs reads = kernel_nodes(guest, EXPR_READ);
  for (int i = 0; i < reads.count; i++)
    if (launch_of(fusion, reads.at[i]->value) == last &&
        join_through(fusion, host, guest, reads, reads.at[i]))
      return true;
  return last->row_source && ours[AXIS_M] == theirs[AXIS_M] * theirs[AXIS_K] &&
         join_with(fusion, host, guest,
                   &(Rewrite){.variables = {[AXIS_M] = last->row_source}, .guard = always});
}

static void count_in(const Fusion *fusion, Launch *launch, const Kernel *kernel, Values inputs) {
  for (int i = 0; i < inputs.count; i++)
    if (launch_of(fusion, inputs.at[i]) != launch)
      table_put(&launch->inputs, inputs.at[i].ptr, kernel);
  launch->reductions += kernel->kind == KERNEL_REDUCE;
}

// Each branch of an epilogue may end in a store of a whole tile. Beyond a few, it is better to store their
// root.
static bool is_crowded(const Fusion *fusion, const Launch *launch, Values inputs) {
  enum { MAX_BRANCHES = 8 };
  bool has_tiles = has_products(launch->kernel);
  for (int i = 0; has_tiles && i < inputs.count; i++) {
    const Kernels *guests = table_get(&fusion->guests, inputs.at[i].ptr);
    if (launch_of(fusion, inputs.at[i]) == launch && guests && guests->count >= MAX_BRANCHES)
      return true;
  }
  return launch->kernel->writes.count >= MAX_JOINED_OPS ||
         (int)launch->inputs.count + inputs.count > MAX_READS;
}

static bool join(Fusion *fusion, Kernel *guest) {
  Values inputs = kernel_inputs(guest);
  Launch *last = nullptr;
  for (int i = 0; i < inputs.count; i++) {
    Launch *launch = launch_of(fusion, inputs.at[i]);
    last = launch && (!last || launch->position > last->position) ? launch : last;
  }
  if (guest->kind == KERNEL_REDUCE)
    last = sweep_of_same_rows(fusion, guest, inputs, last);
  if (!last || is_crowded(fusion, last, inputs))
    return false;
  for (int i = 0; i < guest->writes.count; i++)
    if (launch_of(fusion, guest->writes.at[i].buffer) == last)
      return false;
  if (!join_launch(fusion, last, guest))
    return false;
  count_in(fusion, last, guest, inputs);
  graph_add_reader(&fusion->guests, guest);
  return true;
}

static void launch(Fusion *fusion, Kernel *kernel, const Index *row_source) {
  Arena *arena = kernel->pool->arena;
  Launch *added = NEW(arena, Launch, 1);
  *added = (Launch){
      .kernel = kernel, .position = fusion->kept.count, .row_source = row_source, .inputs = {.arena = arena}};
  count_in(fusion, added, kernel, kernel_inputs(kernel));
  table_put(&fusion->launches, kernel, added);
  PUSH(arena, fusion->kept, kernel);
}

// A tensor in memory with the same elements in the same order.
static MlirValue stored(Fusion *fusion, MlirValue tensor) {
  Kernel *map = table_get(&fusion->floating, tensor.ptr);
  if (!map)
    return tensor;
  const Expr *element = map->writes.at[0].value;
  if (element->opcode == EXPR_READ && element->index == map->writes.at[0].index &&
      expr_is_true(element->operands[0]) &&
      have_same_places(map->pool, type_of(element->value), type_of(tensor)))
    return element->value;
  table_put(&fusion->floating, tensor.ptr, nullptr);
  if (!join(fusion, map))
    launch(fusion, map, nullptr);
  return tensor;
}

static bool can_invert(const Kernel *map, const Expr *read) {
  return index_invert(read->index, map->extents.of[AXIS_M], kernel_axis(map, AXIS_M), &(Inverse){});
}

// A slice may cut across axes that a transpose has moved and a reshape has merged. Each of those can be
// inverted, and so join a product in its turn, but not all as one.
static bool joins_only_by_steps(const Fusion *fusion, const Kernel *step, const Kernel *whole) {
  Exprs own = is_plain_map(step) ? kernel_nodes(step, EXPR_READ) : (Exprs){};
  if (own.count != 1 || !can_invert(step, own.at[0]))
    return false;
  Exprs reads = kernel_nodes(whole, EXPR_READ);
  bool is_lost = false;
  for (int i = 0; i < reads.count; i++) {
    const Launch *launch = launch_of(fusion, reads.at[i]->value);
    is_lost |= launch && has_products(launch->kernel) && !can_invert(whole, reads.at[i]);
  }
  return is_lost;
}

static void absorb_floating(Fusion *fusion, Kernel *kernel) {
  Kernel whole = with_floating(fusion, kernel);
  bool must_join = !fusion->costs.may_store && joins_only_by_steps(fusion, kernel, &whole);
  if (must_join || kernel_inputs(&whole).count > MAX_READS) {
    Values inputs = kernel_inputs(kernel);
    for (int i = 0; i < inputs.count; i++)
      stored(fusion, inputs.at[i]);
    whole = with_floating(fusion, kernel);
  }
  *kernel = whole;
}

// Where the unfused reduction reads, if it reads all of one tensor. Maps of that shape can join it.
static const Index *row_source_of(const Kernel *kernel) {
  Exprs reads = kernel->kind == KERNEL_REDUCE ? kernel_nodes(kernel, EXPR_READ) : (Exprs){};
  int64_t elements = kernel->extents.of[AXIS_M] * kernel->extents.of[AXIS_K];
  return reads.count == 1 && element_count(type_of(reads.at[0]->value)) == elements ? reads.at[0]->index
                                                                                    : nullptr;
}

// An update of a view becomes an update of the tensor beneath, whose view then floats in its place. So a
// cache that is transposed, written and transposed back is written where it lies.
static void update_beneath(Fusion *fusion, Kernel *kernel, const Expr *view) {
  Write *write = kernel->writes.at;
  MlirValue updated = graph_new_tensor(fusion->graph, type_of(view->value));
  Kernel seen = plain_map(fusion->graph, kernel->origin.location,
                          expr_read(updated, view->index, view->operands[0]), write->result);
  Kernel *floating = arena_copy(kernel->pool->arena, &seen, sizeof seen);
  table_put(&fusion->floating, write->result.ptr, floating);
  table_put(&fusion->graph->producers, write->result.ptr, floating);
  table_put(&fusion->graph->producers, updated.ptr, kernel);
  *write = (Write){.buffer = view->value,
                   .index = index_with(view->index, AXIS_M, write->index),
                   .guard = write->guard,
                   .value = write->value,
                   .result = updated};
}

static void place_updates(Fusion *fusion, Kernel *kernel) {
  const Kernel *base =
      kernel->writes.count == 1 ? table_get(&fusion->floating, kernel->writes.at[0].buffer.ptr) : nullptr;
  const Expr *view = is_plain_map(kernel) ? select_as_update(fusion->graph, kernel) : nullptr;
  if (base && is_permutation(base->writes.at[0].value, base->extents.of[AXIS_M]))
    view = base->writes.at[0].value;
  if (view)
    update_beneath(fusion, kernel, view);
  for (int i = 0; i < kernel->writes.count; i++)
    kernel->writes.at[i].buffer = stored(fusion, kernel->writes.at[i].buffer);
}

// Widened floats count too, since they are better stored narrow.
static bool is_view(const Expr *element) {
  const Expr *source = element->opcode == EXPR_CONVERT ? element->operands[0] : element;
  bool widens = type_is_float(source->type) && type_is_float(element->type) &&
                type_bits(element->type) > type_bits(source->type);
  return source->opcode == EXPR_READ && (source == element || widens);
}

// As a product's epilogue it would be stored in more bits than the product is, only for a reduction to read
// it.
static bool widens_for_reduction(const Fusion *fusion, const Kernel *map) {
  enum { CHEAP = 16 };
  const Write *write = map->writes.at;
  const Kernel *reader = sole_reader(fusion->graph, &fusion->readers, write->result);
  if (!reader || reader->kind != KERNEL_REDUCE || expr_size(write->value) > CHEAP)
    return false;
  Values inputs = kernel_inputs(map);
  int bits = 0;
  bool reads_product = false;
  for (int i = 0; i < inputs.count; i++) {
    const Launch *launch = launch_of(fusion, inputs.at[i]);
    reads_product |= launch && has_products(launch->kernel);
    bits += element_count(type_of(inputs.at[i])) >= map->extents.of[AXIS_M] ? type_bits(type_of(inputs.at[i]))
                                                                            : 0;
  }
  return reads_product && bits && bits < type_bits(write->value->type);
}

static void fuse_kernel(Fusion *fusion, Kernel *kernel) {
  const Index *row_source = row_source_of(kernel);
  absorb_floating(fusion, kernel);
  place_updates(fusion, kernel);
  // A view waits for its reader, which may want it in another order, or not stored at all. So do codes.
  bool plain = is_plain_map(kernel);
  bool view =
      plain && (is_view(kernel->writes.at[0].value) || only_widens_for_product(&fusion->costs, kernel) ||
                widens_for_reduction(fusion, kernel));
  if (!view && join(fusion, kernel)) {
    if (plain)
      table_put(&fusion->joined, kernel->writes.at[0].result.ptr, kernel);
    return;
  }
  if (plain && expr_size(kernel->writes.at[0].value) <= MAX_INLINED_SIZE &&
      !is_cheaper_stored(&fusion->costs, kernel))
    table_put(&fusion->floating, kernel->writes.at[0].result.ptr, kernel);
  else
    launch(fusion, kernel, row_source);
}

void fuse_kernels(Graph *graph) {
  const Table empty = {.arena = graph->pool->arena};
  Fusion fusion = {.graph = graph, .floating = empty, .launches = empty, .joined = empty, .guests = empty};
  graph_tidy(graph);
  fusion.costs = costs_of(graph);
  fusion.readers = graph_readers(graph);
  for (int i = 0; i < graph->kernels.count; i++)
    fuse_kernel(&fusion, graph->kernels.at[i]);
  for (int i = 0; i < graph->results.count; i++)
    graph->results.at[i] = stored(&fusion, graph->results.at[i]);
  graph->kernels = fusion.kept;
  graph_tidy(graph);
  recompute_cheap_tensors(graph, &fusion.joined);
}
