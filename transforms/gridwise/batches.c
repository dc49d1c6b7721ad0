// Batches that share their second operand become rows of one batch: the heads of a group, or the sequences
// that meet one matrix of weights. They then fill tiles together, and read that operand once.
#include "transforms/gridwise/tiling.h"

// With this many rows, a batch fills its own tiles well enough, and the cache serves the sharing.
enum { MAX_GROUPED_ROWS = 128 };

static bool move_into_rows(Kernel *kernel, int64_t weight, int64_t group) {
  Kernel grouped = *kernel;
  int64_t rows = kernel->extents.of[AXIS_M];
  grouped.extents.of[AXIS_G] /= group;
  grouped.extents.of[AXIS_M] *= group;
  // Heads go below the query, so that a band still rises with m. Sequences go above, as they lie in memory.
  bool attends = is_chain(kernel);
  const Index *m = kernel_axis(&grouped, AXIS_M),
              *member = attends ? index_mod(m, group) : index_div(m, rows);
  Rewrite regroup = {
      .variables = {[AXIS_G] = with_digit(kernel_axis(&grouped, AXIS_G), weight, member, group),
                    [AXIS_M] = attends ? index_div(m, group) : index_mod(m, rows)}};
  for (RegionName region = REGION_B; region <= (attends ? REGION_V : REGION_B); region++)
    if (rewrite_expr(&regroup, kernel->regions[region])->uses & USES(AXIS_M))
      return false;
  *kernel = kernel_rewritten(&grouped, &regroup);
  kernel_note(kernel,
              attends ? "%ld query heads share each pass over K and V" : "%ld batches share each pass over B",
              (long)group);
  return true;
}

void group_batches(Kernel *kernel) {
  if (kernel->reduced & USES(AXIS_M))
    return;
  bool may_be_short = live_extent(kernel, AXIS_M)->count && kernel->kind == KERNEL_GEMM;
  if (at_usual_sizes(kernel).extents.of[AXIS_M] < MAX_GROUPED_ROWS || may_be_short)
    try_batch_digits(kernel, move_into_rows);
}
