// Decides which kernels share a launch, and gives each its tiling.
#include "transforms/gridwise/agenda.h"

#include "dialect/arch.h"
#include "transforms/gridwise/cycles.h"
#include "transforms/gridwise/requests.h"
#include "transforms/gridwise/rows.h"

typedef struct {
  Builder builder;
  const Chip *chip;
  Requests requests;
  const Options *options;
  bool is_one_launch; // with no workspace
  Items agenda;       // from the first that is not yet taken

  // Of the launch that is being built.
  Items launch;
  int64_t waves;
  LIST(Kernel) combines; // that need a launch after it
} Planner;

static Kernel with_layout(Kernel rows, Layout layout) {
  rows.kind = KERNEL_REDUCE; // a map is a row kernel with no reductions
  rows.tiling = layout_attribute(rows.pool->context, &layout);
  return rows;
}

// `waves` is 0 if any number will do.
static bool tile_product(Planner *p, Kernel *kernel, const Kernel *whole, int64_t waves, Config *out) {
  if (!configure(p->chip, kernel, whole, p->requests, p->options, !p->is_one_launch, out))
    return false;
  if (waves && !fit_to_waves(p->chip, kernel, waves, &out->tiling))
    return error_at(kernel->origin.location, "no tiling of this kernel has the %ld waves of its launch",
                    (long)waves);
  out->tiling.transposed_reads = p->options->transposed_reads;
  kernel->tiling = tiling_attribute(p->builder.context, &out->tiling);
  kernel->origin.perf_config = kernel->origin.schedule_version = (MlirAttribute){};
  kernel->origin.replaces = (Strings){};
  kernel_note(kernel, "perf_config: %s", perf_config_text(p->chip, kernel, out));
  kernel_note(kernel, "in full: %s", named_config_text(kernel, *out));
  return true;
}

// Those that are worth it join the launch, after the `given` ones.
static Followers take_followers(Planner *p, const Item *host, int64_t split, Followers given) {
  Arena *arena = p->builder.arena;
  Followers followers = given;
  Items items = {};
  Followers found =
      p->options->fuse ? find_followers(p->chip, p->agenda, host, p->launch, &items) : (Followers){};
  for (int i = 0; i < found.count; i++)
    PUSH(arena, followers, found.at[i]);
  followers.count = count_worth_following(p->chip, &host->kernel, split, followers);
  for (int i = 0; i < followers.count - given.count; i++) {
    items.at[i]->is_taken = true;
    PUSH(arena, p->launch, items.at[i]);
  }
  return followers;
}

static void build_followers(Planner *p, const Kernel *host, int64_t split, Followers followers) {
  const Kernel *cut = cut_into_cells(p->chip, host, split, followers);
  for (int i = 0; i < followers.count; i++)
    kernel_build(&p->builder, &cut[i]);
}

// Builds a product and its followers, of which the combine of a split must be the first.
static void build_product(Planner *p, const Item *host, const Config *config) {
  Arena *arena = p->builder.arena;
  const Kernel *kernel = &host->kernel;
  bool is_split = config->split > 1;
  SplitKernel split = is_split ? split_kernel(&p->builder, kernel, config) : (SplitKernel){.parts = *kernel};
  Followers followers = {};
  if (is_split)
    PUSH(arena, followers, one_for_one(kernel, &split.combine));
  followers = take_followers(p, host, config->split, followers);
  if (is_split && !followers.count)
    PUSH(arena, p->combines, split.combine);
  kernel_build(&p->builder, &split.parts);
  build_followers(p, kernel, config->split, followers);
}

static double sorting_after(Planner *p, const Item *host) {
  double operations = 0;
  Followers found =
      p->options->fuse ? find_followers(p->chip, p->agenda, host, p->launch, &(Items){}) : (Followers){};
  for (const Follower *follower = found.at; follower < found.at + found.count; follower++)
    if (orders_rows(&follower->rows))
      operations +=
          (double)at_usual_sizes(&follower->rows).extents.of[AXIS_M] * row_work(&follower->rows).operations;
  return operations;
}

// `waves` is 0, unless they lie beside what already has so many.
static bool build_siblings(Planner *p, Items siblings, int64_t waves) {
  Kernel whole = whole_of(siblings);
  whole.sorting = sorting_after(p, siblings.at[0]);
  for (int i = 0; i < siblings.count; i++) {
    Kernel *kernel = &siblings.at[i]->kernel;
    Config config;
    kernel->origin.is_beside = i > 0 || waves;
    if (!tile_product(p, kernel, &whole, waves, &config))
      return false;
    build_product(p, siblings.at[i], &config);
  }
  p->waves = kernel_waves(&siblings.at[0]->kernel);
  return true;
}

static void build_rows(Planner *p, const Kernel *rows, bool is_beside) {
  Kernel tiled = with_layout(*rows, choose_rows_layout(p->chip, rows));
  tiled.origin.is_beside = is_beside;
  kernel_build(&p->builder, &tiled);
  p->waves = kernel_waves(&tiled);
}

static void build_stage(Planner *p, const RowStage *stage, bool is_beside) {
  build_rows(p, &stage->parts, is_beside);
  if (!stage->combine.writes.count)
    return;
  Kernel host = with_layout(stage->parts, choose_rows_layout(p->chip, &stage->parts));
  int64_t split = host.extents.of[AXIS_G];
  host.extents.of[AXIS_G] = 1;
  Follower combine = one_for_one(&host, &stage->combine);
  Followers followers = {&combine, 1};
  if (count_worth_following(p->chip, &host, split, followers))
    kernel_build(&p->builder, cut_into_cells(p->chip, &host, split, followers));
  else
    build_rows(p, &stage->combine, false);
}

// Shorter rows can follow, such as the blocks in which a norm's result is quantised.
static void lead_shorter_rows(Planner *p, const Kernel *rows) {
  Item *host = p->launch.at[0];
  host->kernel = as_host(with_layout(*rows, choose_rows_layout(p->chip, rows)));
  build_followers(p, &host->kernel, 1, take_followers(p, host, 1, (Followers){}));
}

// Returns whether it took one launch.
static bool build_row_kernel(Planner *p, const Kernel *kernel, bool is_beside) {
  Kernel rows = *kernel;
  rows.origin.stem = string_attribute(p->builder.context, usual_stem(kernel));
  rows = without_wrapping(&rows);
  rows = renumber_rows(&rows);
  rows = write_out_window(p->chip, &rows);
  rows = without_holes(&rows);
  int64_t part_length = p->is_one_launch ? rows.extents.of[AXIS_K] : choose_part_length(p->chip, &rows);
  if (part_length == rows.extents.of[AXIS_K]) {
    build_rows(p, &rows, is_beside);
    bool opens_launch = kernel == &p->launch.at[0]->kernel;
    if (opens_launch)
      lead_shorter_rows(p, &rows);
    return true;
  }
  RowStages stages = split_rows(&p->builder, &rows, part_length);
  for (int i = 0; i < stages.count; i++)
    build_stage(p, &stages.at[i], is_beside && i == 0);
  return stages.count == 1 && !stages.at[0].combine.writes.count;
}

// Row kernels that have nothing to do with each other lie side by side, whatever their size.
static void build_row_kernels(Planner *p) {
  bool goes_on = build_row_kernel(p, &p->launch.at[0]->kernel, false) && !p->is_one_launch;
  for (Item *item; goes_on && p->options->fuse && (item = take_large_map(p->chip, p->agenda, p->launch));) {
    goes_on = build_row_kernel(p, &item->kernel, true);
    PUSH(p->builder.arena, p->launch, item);
  }
}

static void add_rows_beside(Planner *p, Item *item) {
  Kernel rows = without_holes(&item->kernel);
  int64_t count = at_usual_sizes(&rows).extents.of[AXIS_M];
  Kernel tiled = with_layout(rows, choose_workgroup_rows(p->chip, &rows, count, p->waves));
  tiled.origin.is_beside = true;
  kernel_build(&p->builder, &tiled);
  PUSH(p->builder.arena, p->launch, item);
}

static void add_small_work(Planner *p) {
  for (Item *item; p->options->fuse && (item = take_small_work(p->chip, p->agenda, p->launch));)
    add_rows_beside(p, item);
}

// Whatever its size, if there is to be no other launch.
static bool add_all_other_work(Planner *p) {
  for (Item *item; (item = take_stranger(p->agenda, p->launch));) {
    if (!has_products(&item->kernel)) {
      add_rows_beside(p, item);
      continue;
    }
    PUSH(p->builder.arena, p->launch, item);
    if (!build_siblings(p, (Items){&item, 1}, p->waves))
      return false;
  }
  return true;
}

// If the results lie in another order than the parts, the sum is written out, so that it can go through LDS.
static void build_combine(Planner *p, const Kernel *combine, bool is_beside) {
  Kernel spelled = write_out_window(p->chip, combine), closed = without_holes(combine);
  if (has_crosswise_access(&spelled))
    build_row_kernel(p, combine, is_beside);
  else
    build_rows(p, &closed, is_beside);
}

static bool build_launch(Planner *p) {
  p->launch = take_siblings(p->options->fuse ? p->agenda : (Items){p->agenda.at, 1});
  p->combines.count = 0;
  if (!has_products(&p->launch.at[0]->kernel))
    build_row_kernels(p);
  else if (!build_siblings(p, p->launch, 0))
    return false;
  add_small_work(p);
  if (p->is_one_launch && !add_all_other_work(p))
    return false;
  for (int i = 0; i < p->combines.count; i++)
    build_combine(p, &p->combines.at[i], i > 0);
  return true;
}

// The new kernels go where the last one was, which is after all their buffers.
static bool plan_run(ExprPool *pool, Operations run, Requests requests, const Options *options) {
  MlirOperation last = run.at[run.count - 1];
  Planner p = {.builder = builder_before(pool->arena, last),
               .chip = require_chip(last),
               .requests = requests,
               .options = options,
               .is_one_launch = wants_one_kernel(last)};
  if (!p.chip || !list_items(pool, p.chip, run, &p.agenda))
    return false;
  for (; p.agenda.count; p.agenda.at++, p.agenda.count--)
    if (!p.agenda.at[0]->is_taken && !build_launch(&p))
      return false;
  for (int i = 0; i < run.count; i++)
    mlirOperationDestroy(run.at[i]);
  return true;
}

bool gemm_to_gridwise(ExprPool *pool, MlirOperation module, const Options *options) {
  Requests requests = parse_requests(pool->arena, options->perf_config);
  KernelRuns runs = kernel_runs(pool->arena, module);
  for (const Operations *run = runs.at; run < runs.at + runs.count; run++) {
    for (int i = 0; i < run->count; i++)
      if (mlirOperationGetNumResults(run->at[i]))
        return op_error(run->at[i], "still writes tensors; run --rock-assign-buffers first");
    if (!plan_run(pool, *run, requests, options))
      return false;
  }
  return !runs.count || check_all_applied(mlirOperationGetLocation(module), requests);
}
