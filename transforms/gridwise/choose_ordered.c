// A row that is scanned or sorted is held whole, in powers of two.
#include "transforms/gridwise/rows.h"

#include "support/numbers.h"

enum {
  USUAL_WAVES = 4,
  SORTED_IN_LANE = 16,
  FEW_SORTED_IN_LANE = 4,
  SCANNED_IN_LANE = 8,
  MOST_IN_LANE = 32,
  LONGEST_ACROSS = 256,
  MIN_ACROSS = 16
};

static Layout layout_across(const Chip *chip, int64_t length, int64_t count) {
  int64_t held = smaller(length, 2 * SCANNED_IN_LANE), along = length / held;
  int64_t across = smaller(round_up_to_power_of_two(count),
                           larger(chip->wave_size / 2, USUAL_WAVES * chip->wave_size / along));
  Digits registers = {}, threads = {};
  digits_push(&registers, (int)held, AXIS_K, 1);
  digits_push(&threads, (int)larger(across, chip->wave_size / along), AXIS_M, 1);
  digits_push(&threads, (int)along, AXIS_K, (int)held);
  return layout_of_threads(&registers, &threads, chip->wave_size);
}

// Steps within a lane are the cheapest, so lanes take several elements where there are enough to keep them
// all busy.
Layout choose_ordered_layout(const Chip *chip, const Kernel *rows, int64_t count, int64_t waves) {
  int64_t length = round_up_to_power_of_two(rows->extents.of[AXIS_K]), lanes = chip->wave_size;
  if (!waves && length <= LONGEST_ACROSS && count >= MIN_ACROSS && lies_across_rows(rows))
    return layout_across(chip, length, count);
  int64_t wished = kernel_nodes(rows, EXPR_SORTED).count ? SORTED_IN_LANE : SCANNED_IN_LANE;
  int64_t all_lanes = lanes * (waves ? waves : USUAL_WAVES * chip->compute_units);
  int64_t held = round_up_to_power_of_two(ceil_div(count * length, all_lanes));
  held = larger(held, length / (length > 2 * lanes ? USUAL_WAVES * lanes : lanes));
  // A sort is straight code that runs once. With compute units to spare, fetching it takes longer than
  // running it.
  bool is_fetched_cold = !waves && count <= chip->compute_units && kernel_nodes(rows, EXPR_SORTED).count;
  if (is_fetched_cold)
    wished = FEW_SORTED_IN_LANE;
  held = smaller(smaller(held, wished), length);
  int64_t along = smaller(length / held, lanes * power_of_two_factor(waves ? waves : chip->max_waves));
  held = smaller(length / along, MOST_IN_LANE);
  int64_t all = waves * lanes;
  if (!waves) // a small launch is spread over more compute units
    all = larger(along, count * along >= all_lanes ? USUAL_WAVES * lanes : lanes);
  Digits registers = {}, threads = {};
  digits_push(&registers, (int)held, AXIS_K, 1);
  digits_push(&threads, (int)along, AXIS_K, (int)held);
  digits_push(&threads, (int)(all / along), AXIS_M, 1);
  return layout_of_threads(&registers, &threads, chip->wave_size);
}
