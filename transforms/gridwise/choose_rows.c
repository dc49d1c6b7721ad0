// Lays the threads of a map or a reduction along the axis that is contiguous in memory.
#include "transforms/gridwise/tiling.h"

#include "scalar/runs.h"
#include "support/numbers.h"

enum { WAVES = 4, MAX_RUN = 8, COALESCED_LANES = 16, MIN_STEPS = 8, MAX_HELD = 32 };

Layout choose_rows_layout(const Chip *chip, const Kernel *rows) {
  const int64_t *size = rows->extents.of;
  const Expr *read = main_read(kernel_nodes(rows, EXPR_READ), USES(AXIS_M) | USES(AXIS_K));
  Axis inner = size[AXIS_K] == 1 || (read && runs_along(read->index, AXIS_M, AXIS_K)) ? AXIS_M : AXIS_K;
  Axis outer = inner == AXIS_M ? AXIS_K : AXIS_M;
  int run = (int)gcd(size[inner], read ? smaller(MAX_RUN, GRANULE_BYTES / type_bytes(read->type)) : MAX_RUN);
  int64_t threads = (int64_t)WAVES * chip->wave_size, runs = round_up_to_power_of_two(size[inner] / run);

  int64_t along = smaller(runs, threads),
          across = smaller(round_up_to_power_of_two(size[outer]), threads / along);
  if (inner == AXIS_M) {
    // Threads share a row only if there are too few rows to fill the chip, and the row is long enough.
    int64_t wanted = round_up_to_power_of_two(ceil_div(chip->compute_units * threads, runs));
    across = smaller(smaller(wanted, round_up_to_power_of_two(ceil_div(size[AXIS_K], MIN_STEPS))),
                     threads / smaller(runs, COALESCED_LANES));
    along = smaller(runs, threads / across);
  }
  // A small launch is spread over more compute units, as far as whole rows and whole waves allow.
  int64_t *rows_at_once = inner == AXIS_M ? &along : &across, row_run = inner == AXIS_M ? run : 1;
  while (along * across > chip->wave_size && *rows_at_once > (inner == AXIS_M ? COALESCED_LANES : 1) &&
         size[AXIS_M] < *rows_at_once * row_run * chip->compute_units / 2)
    *rows_at_once /= 2;
  if (along * across < chip->wave_size) // spare lanes take further rows, which are past the end
    *rows_at_once *= chip->wave_size / (along * across);

  Digits registers = {}, all = {};
  digits_push(&registers, run, inner, 1);
  digits_push(&all, (int)along, inner, run);
  digits_push(&all, (int)across, outer, 1);
  Layout layout = layout_of_threads(&registers, &all, chip->wave_size);

  // A short row is held whole. All its loads are then in flight together, and serve every sweep.
  int step = layout_extent(&layout, AXIS_K);
  int64_t steps = ceil_div(size[AXIS_K], step);
  if (steps * run <= MAX_HELD)
    digits_push(&layout.registers, (int)steps, AXIS_K, step);
  return layout;
}
