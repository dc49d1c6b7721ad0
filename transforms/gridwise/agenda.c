#include "transforms/gridwise/agenda.h"

#include "dialect/launch.h"
#include "support/numbers.h"
#include "transforms/graph.h"
#include "transforms/gridwise/cycles.h"
#include "transforms/gridwise/late.h"
#include "transforms/gridwise/rows.h"

enum {
  MAX_PASSED = 16, // kernels that one may move ahead of
  MAX_BESIDE = 4,  // each brings its own code
  MAX_FOLLOWERS = 8,
  MAX_BUFFERS = 128 // of a launch, whose arguments must fit into 4 KiB
};

KernelRuns kernel_runs(Arena *arena, MlirOperation root) {
  Operations ops = ops_within(arena, root);
  KernelRuns runs = {};
  MlirOperation expected = {};
  for (const MlirOperation *op = ops.at; op < ops.at + ops.count; op++) {
    if (!kernel_form_of(*op) || is_gridwise(*op))
      continue;
    if (op->ptr != expected.ptr)
      PUSH(arena, runs, (Operations){});
    PUSH(arena, runs.at[runs.count - 1], *op);
    expected = next_launching_op(*op);
  }
  return runs;
}

static void add_buffer(Arena *arena, Values *buffers, MlirValue buffer) {
  if (!holds_value(*buffers, buffer))
    PUSH(arena, *buffers, buffer);
}

bool list_items(ExprPool *pool, const Chip *chip, Operations ops, Items *out) {
  *out = (Items){};
  for (int i = 0; i < ops.count; i++) {
    Item *item = NEW(pool->arena, Item, 1);
    Kernel *kernel = &item->kernel;
    *kernel = kernel_lift(pool, ops.at[i]);
    kernel->origin.is_beside = false;
    if (has_products(kernel) && !prepare_for_tiling(chip, kernel))
      return false;
    Exprs reads = kernel_nodes(kernel, EXPR_READ);
    for (int j = 0; j < reads.count; j++)
      add_buffer(pool->arena, &item->reads, reads.at[j]->value);
    for (int j = 0; j < kernel->writes.count; j++)
      add_buffer(pool->arena, &item->writes, kernel->writes.at[j].buffer);
    PUSH(pool->arena, *out, item);
  }
  return true;
}

static bool overlap(Values a, Values b) {
  for (int i = 0; i < a.count; i++)
    if (holds_value(b, a.at[i]))
      return true;
  return false;
}

static bool overwrites(const Item *later, const Item *earlier) {
  return overlap(later->writes, earlier->reads) || overlap(later->writes, earlier->writes);
}

static bool are_independent(const Item *later, const Item *earlier) {
  return !overwrites(later, earlier) && !overlap(later->reads, earlier->writes);
}

static bool is_among(Items items, const Item *item) {
  for (int i = 0; i < items.count; i++)
    if (items.at[i] == item)
      return true;
  return false;
}

// Whether an item may join a launch: it is independent of all in it, and of all that it would pass. It may
// read what its `leaders` write.
static bool may_join(Items agenda, int position, Items launch, Items leaders) {
  const Item *item = agenda.at[position];
  if (item->is_taken)
    return false;
  int buffers = item->reads.count + item->writes.count;
  for (int i = 0; i < leaders.count; i++) {
    const Item *leader = leaders.at[i];
    bool updates_in_place = overlap(leader->reads, leader->writes);
    if (overwrites(item, leader) || (updates_in_place && !are_independent(item, leader)))
      return false;
    buffers += leader->reads.count + leader->writes.count;
  }
  for (int i = 0; i < launch.count; i++) {
    if (!is_among(leaders, launch.at[i]) && !are_independent(item, launch.at[i]))
      return false;
    buffers += launch.at[i]->reads.count + launch.at[i]->writes.count;
  }
  for (int i = 0; i < position; i++)
    if (!agenda.at[i]->is_taken && !is_among(leaders, agenda.at[i]) && !are_independent(item, agenda.at[i]))
      return false;
  return buffers <= MAX_BUFFERS;
}

static int window_of(Items agenda) { return (int)smaller(agenda.count, MAX_PASSED); }

// Whether one tiling serves both.
static bool are_alike(const Kernel *a, const Kernel *b) {
  if (a->kind != KERNEL_GEMM || b->kind != KERNEL_GEMM)
    return false;
  bool alike = sums_an_operand(a) == sums_an_operand(b) && has_norm(a) == has_norm(b) &&
               a->origin.schedule_version.ptr == b->origin.schedule_version.ptr;
  for (RegionName region = REGION_A; region <= REGION_B; region++)
    alike &= same_type(a->regions[region]->type, b->regions[region]->type) &&
             codes_are_alike(codes_of(a, region), codes_of(b, region));
  alike &= has_exponents(a) == has_exponents(b) && scales_sums(a) == scales_sums(b);
  alike &= !scales_sums(a) || !scales_sums(b) || scale_block(a) == scale_block(b);
  const Axis same[] = {AXIS_G, AXIS_K, AXIS_S};
  for (int i = 0; i < COUNT(same); i++)
    alike &= a->extents.of[same[i]] == b->extents.of[same[i]];
  return alike;
}

// The axis along which two GEMMs continue each other, since they share the operand that ignores it. Else
// AXIS_COUNT.
static Axis continued_axis(const Kernel *a, const Kernel *b) {
  if (!are_alike(a, b))
    return AXIS_COUNT;
  if (a->regions[REGION_A] == b->regions[REGION_A] && a->extents.of[AXIS_M] == b->extents.of[AXIS_M])
    return AXIS_N;
  bool shares_b =
      a->regions[REGION_B] == b->regions[REGION_B] && a->extents.of[AXIS_N] == b->extents.of[AXIS_N];
  return shares_b && !has_norm(a) ? AXIS_M : AXIS_COUNT;
}

static void name_together(Items siblings) {
  Kernel whole = whole_of(siblings);
  whole.origin.stem = (MlirAttribute){};
  Arena *arena = whole.pool->arena;
  MlirAttribute stem = string_attribute(whole.pool->context,
                                        arena_printf(arena, "%s_in%d", usual_stem(&whole), siblings.count));
  for (int i = 0; i < siblings.count; i++) {
    Kernel *kernel = &siblings.at[i]->kernel;
    kernel_replaces(kernel, kernel);
    kernel->origin.stem = stem;
  }
}

Items take_siblings(Items agenda) {
  Item *first = agenda.at[0];
  Items siblings = {};
  Arena *arena = first->kernel.pool->arena;
  first->is_taken = true;
  PUSH(arena, siblings, first);
  for (int i = 1; i < window_of(agenda) && siblings.count < MAX_BESIDE; i++) {
    Axis axis = continued_axis(&first->kernel, &agenda.at[i]->kernel);
    bool goes_on = siblings.count == 1 || axis == continued_axis(&first->kernel, &siblings.at[1]->kernel);
    if (axis == AXIS_COUNT || !goes_on || !may_join(agenda, i, siblings, (Items){}))
      continue;
    agenda.at[i]->is_taken = true;
    PUSH(arena, siblings, agenda.at[i]);
  }
  if (siblings.count > 1)
    name_together(siblings);
  return siblings;
}

Kernel whole_of(Items siblings) {
  Kernel whole = siblings.at[0]->kernel;
  for (int i = 0; i < siblings.count; i++)
    PUSH(whole.pool->arena, whole.pieces, siblings.at[i]->kernel.extents);
  for (int i = 1; i < siblings.count; i++) {
    const Kernel *sibling = &siblings.at[i]->kernel;
    Axis axis = continued_axis(&siblings.at[0]->kernel, sibling);
    whole.extents.of[axis] += sibling->extents.of[axis];
    // The widest result decides whether a coarse instruction will do.
    for (int j = 0; j < sibling->writes.count; j++)
      if (type_bits(sibling->writes.at[j].value->type) > 16 && !sums_an_operand(&whole))
        whole.writes = sibling->writes;
  }
  return whole;
}

Followers find_followers(const Chip *chip, Items agenda, const Item *host, Items launch, Items *out_items) {
  Arena *arena = host->kernel.pool->arena;
  Followers followers = {};
  Items leaders = {};
  PUSH(arena, leaders, (Item *)host);
  int most = host->kernel.reduced ? 0 : MAX_FOLLOWERS; // its workgroups have no one tile each
  for (int i = 1; i < window_of(agenda) && followers.count < most; i++) {
    Item *item = agenda.at[i];
    Follower follower;
    if (has_products(&item->kernel) || !may_join(agenda, i, launch, leaders) ||
        !find_reach(chip, &host->kernel, followers, &item->kernel, &follower))
      continue;
    PUSH(arena, followers, follower);
    PUSH(arena, leaders, item);
  }
  *out_items = (Items){leaders.at + 1, followers.count};
  return followers;
}

// A few workgroups are done with it in less time than a launch takes.
static bool is_small(const Chip *chip, const Kernel *rows) {
  enum { MAX_ROW = 1024 };
  double bytes = (double)at_usual_sizes(rows).extents.of[AXIS_M] * row_work(rows).bytes;
  return rows->extents.of[AXIS_K] <= MAX_ROW &&
         bytes <= (double)chip->launch_cycles * chip->bytes_per_cycle && !needs_renumbering(rows);
}

// The next item, if it has nothing to do with `launch`.
static Item *next_stranger(Items agenda, Items launch) {
  int next = 0;
  while (next < agenda.count && agenda.at[next]->is_taken)
    next++;
  return next < agenda.count && may_join(agenda, next, launch, (Items){}) ? agenda.at[next] : nullptr;
}

Item *take_stranger(Items agenda, Items launch) {
  Item *item = next_stranger(agenda, launch);
  if (item)
    item->is_taken = true;
  return item;
}

static Item *next_strange_rows(Items agenda, Items launch) {
  Item *item = launch.count < MAX_BESIDE + MAX_FOLLOWERS ? next_stranger(agenda, launch) : nullptr;
  return item && !has_products(&item->kernel) ? item : nullptr;
}

Item *take_small_work(const Chip *chip, Items agenda, Items launch) {
  Item *item = next_strange_rows(agenda, launch);
  if (!item || !is_small(chip, &item->kernel))
    return nullptr;
  item->is_taken = true;
  return item;
}

Item *take_large_map(const Chip *chip, Items agenda, Items launch) {
  Item *item = next_strange_rows(agenda, launch);
  if (!item || item->kernel.kind != KERNEL_MAP || is_small(chip, &item->kernel))
    return nullptr;
  item->is_taken = true;
  return item;
}
