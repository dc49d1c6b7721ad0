// Lays the threads of a map or a reduction along the axis that is contiguous in memory. For a matrix of f16
// whose rows are contiguous, and waves of 64:
//
//   the sum of each row       a lane takes 8 neighbours along k, and 64 lanes take 512
//   the sum of each column    a lane takes 8 neighbours along m, and keeps 8 sums
//
// Either way a wave loads whole lines. If there are too few sums to fill the chip, more lanes and waves share
// each.
#include "transforms/gridwise/rows.h"

#include "scalar/runs.h"
#include "support/numbers.h"
#include "transforms/gridwise/cycles.h"

#include <math.h>

enum {
  WAVES = 4,
  MAX_RUN = 8,
  COALESCED_LANES = 16,
  MIN_STEPS = 8,
  UNROLLED_STEPS = 8,
  MAX_HELD = 32, // elements in a lane, where more lanes can be had
  MAX_HELD_ROW = 128,
  MAX_RESULTS = 16,    // of the writes of a lane that takes several rows
  CROSSWISE_SIDE = 64, // of a tile that is accessed along both its axes
  CROSSWISE_THREADS = 256,
  LANE_BYTES = 48,
  MAX_REPEATS = 4,
  MAX_PARTS = 1024,
  MIN_PART = 64 // or its partial results would weigh as much as it does
};

// The neighbouring elements that a lane loads at once.
typedef struct {
  Axis axis;
  int length;
} Run;

// Each element looks up many others, as in a search. Neighbouring lanes then share lines only if they take
// neighbouring elements.
static bool searches(const Kernel *rows) {
  enum { MANY = 8 };
  Exprs reads = kernel_nodes(rows, EXPR_READ);
  int chained = 0;
  for (int i = 0; i < reads.count && chained < MANY; i++)
    chained += expr_find_all(reads.at[i], EXPR_READ).count > MANY;
  return chained == MANY && rows->extents.of[AXIS_K] == 1;
}

// Along m it ends with the first digit, unless the heaviest access goes on from there.
static Run run_of(const Kernel *rows, int64_t count) {
  Axis axis = lies_across_rows(rows) ? AXIS_M : AXIS_K;
  const Expr *read = main_read(kernel_nodes(rows, EXPR_READ), USES(AXIS_M) | USES(AXIS_K));
  int64_t widest = read ? smaller(MAX_RUN, GRANULE_BYTES / type_bytes(read->type)) : MAX_RUN;
  int64_t extent = axis == AXIS_M ? count : rows->extents.of[AXIS_K];
  int length = searches(rows) ? 1 : (int)gcd(extent, widest);
  if (axis == AXIS_K || !read || length == 1)
    return (Run){axis, length};
  int within_digit = (int)gcd(digits_of_axis(rows, AXIS_M).at[0].extent, length);
  return (Run){axis, (int)larger(within_digit, longest_run(read, axis, rows->extents.of[AXIS_M], length))};
}

// Lanes share a row as far as the rows alone would leave them idle, or as it takes to hold it.
static int64_t lanes_along_row(const Chip *chip, Run run, int64_t count, int64_t length, int64_t waves) {
  if (run.axis == AXIS_K)
    return smaller(chip->wave_size, round_up_to_power_of_two(length / run.length));
  int64_t lanes = 1;
  while (lanes < smaller(chip->wave_size, length) &&
         (waves * chip->wave_size * run.length >= 2 * lanes * count ||
          length * run.length > lanes * 2 * MAX_HELD))
    lanes *= 2;
  return lanes;
}

Layout choose_workgroup_rows(const Chip *chip, const Kernel *rows, int64_t count, int64_t waves) {
  if (orders_rows(rows))
    return choose_ordered_layout(chip, rows, count, waves);
  int64_t length = rows->extents.of[AXIS_K];
  Run run = run_of(rows, count);
  while (run.axis == AXIS_M && run.length > 1 && count * length < waves * chip->wave_size * run.length)
    run.length /= 2;
  int along = (int)lanes_along_row(chip, run, count, length, waves), across = chip->wave_size / along;
  int row_run = run.axis == AXIS_M ? run.length : 1, depth_run = run.length / row_run;
  Layout layout = {};
  digits_push(&layout.registers, run.length, run.axis, 1);
  digits_push(&layout.lanes, run.axis == AXIS_K ? along : 1, AXIS_K, depth_run);
  digits_push(&layout.lanes, across, AXIS_M, row_run);
  digits_push(&layout.lanes, run.axis == AXIS_M ? along : 1, AXIS_K, depth_run);
  digits_push(&layout.waves, (int)waves, AXIS_M, across * row_run);

  int step = along * depth_run, tile = layout_extent(&layout, AXIS_M);
  int64_t steps = ceil_div(length, step), held = steps * run.length;
  if (held > MAX_HELD_ROW)
    return layout;
  digits_push(&layout.registers, (int)steps, AXIS_K, step);
  digits_push(&layout.registers, (int)smaller(ceil_div(count, tile), MAX_HELD / held), AXIS_M, tile);
  return layout;
}

// The registers that one element of a row takes while it is held. Weights and the like are not counted.
static int64_t loads_per_element(const Kernel *rows) {
  Exprs reads = kernel_nodes(rows, EXPR_READ);
  int64_t loads = 0;
  for (int i = 0; i < reads.count; i++)
    loads += reads.at[i]->uses & USES(AXIS_K) &&
             (reads.at[i]->uses & USES(AXIS_M) || rows->extents.of[AXIS_M] == 1);
  return larger(loads, 1);
}

static int64_t most_held(const Kernel *rows) {
  return smaller(MAX_HELD, 2 * MAX_HELD / loads_per_element(rows));
}

typedef struct {
  int64_t along, across; // the axis of the run, and the other
} Threads;

static Layout layout_from(const Chip *chip, Run run, Threads threads) {
  Digits registers = {}, all = {};
  digits_push(&registers, run.length, run.axis, 1);
  digits_push(&all, (int)threads.along, run.axis, run.length);
  digits_push(&all, (int)threads.across, run.axis == AXIS_M ? AXIS_K : AXIS_M, 1);
  return layout_of_threads(&registers, &all, chip->wave_size);
}

// A row that fits is held whole. All its loads are then in flight together, and serve every sweep. A longer
// one is swept a few steps at a time.
static Layout with_steps(const Kernel *rows, Layout layout, int64_t most) {
  int step = layout_extent(&layout, AXIS_K), run = digits_size(&layout.registers);
  int64_t steps = ceil_div(rows->extents.of[AXIS_K], step);
  if (steps * run > most)
    steps = larger(1, smaller(UNROLLED_STEPS, most_held(rows) / run));
  digits_push(&layout.registers, (int)steps, AXIS_K, step);
  return layout;
}

static int64_t rows_in_all(const Kernel *rows) { return rows->extents.of[AXIS_G] * rows->extents.of[AXIS_M]; }

// A small launch is spread over more compute units, as far as whole rows and whole waves allow.
static Threads spread_out(const Chip *chip, const Kernel *rows, Run run, Threads threads) {
  bool is_across = run.axis == AXIS_M;
  int64_t *rows_at_once = is_across ? &threads.along : &threads.across, row_run = is_across ? run.length : 1;
  while (threads.along * threads.across > chip->wave_size &&
         *rows_at_once > (is_across ? COALESCED_LANES : 1) &&
         rows_in_all(rows) < *rows_at_once * row_run * chip->compute_units / 2)
    *rows_at_once /= 2;
  if (threads.along * threads.across <
      chip->wave_size) // spare lanes take further rows, which are past the end
    *rows_at_once *= chip->wave_size / (threads.along * threads.across);
  return threads;
}

// As many lanes share a row as it takes to hold it. Where rows are plenty, no more do.
static Layout layout_along_rows(const Chip *chip, const Kernel *rows, Run run) {
  enum { LANES_OF_A_LINE = LINE_BYTES / GRANULE_BYTES, PLENTY = 4 };
  int64_t usual = (int64_t)WAVES * chip->wave_size, most = (int64_t)chip->max_waves * chip->wave_size;
  int64_t runs = rows->extents.of[AXIS_K] / run.length, held_runs = larger(most_held(rows) / run.length, 1);
  int64_t along = smaller(round_up_to_power_of_two(runs), usual);
  int64_t needed = round_up_to_power_of_two(ceil_div(runs, held_runs + (held_runs / 4)));
  bool fits = needed <= most;
  if (fits)
    along = larger(along, needed);
  while (along / 2 >= larger(needed, LANES_OF_A_LINE * MAX_RUN / run.length) &&
         rows_in_all(rows) * along / 2 >= PLENTY * usual * chip->compute_units)
    along /= 2;
  Threads threads = {along,
                     smaller(round_up_to_power_of_two(rows->extents.of[AXIS_M]), ceil_div(usual, along))};
  return with_steps(rows, layout_from(chip, run, spread_out(chip, rows, run, threads)), fits ? INT32_MAX : 0);
}

// Threads share a row only if there are too few rows to fill the chip, or so as to hold one that is swept
// twice.
static Layout layout_across_rows(const Chip *chip, const Kernel *rows, Run run) {
  const int64_t *size = rows->extents.of;
  while (run.length > 1 && run.length * rows->writes.count > MAX_RESULTS && loads_per_element(rows) > 1)
    run.length /= 2;
  int64_t usual = (int64_t)WAVES * chip->wave_size,
          runs = round_up_to_power_of_two(size[AXIS_M] / run.length);
  int64_t wanted = round_up_to_power_of_two(ceil_div(chip->compute_units * usual, runs * size[AXIS_G]));
  wanted = smaller(wanted, round_up_to_power_of_two(ceil_div(size[AXIS_K], MIN_STEPS)));
  int64_t least_along = smaller(runs, COALESCED_LANES), across = smaller(wanted, usual / least_along);
  int64_t needed =
      round_up_to_power_of_two(ceil_div(size[AXIS_K] * run.length, larger(most_held(rows), run.length)));
  int64_t most_threads = (int64_t)chip->max_waves * chip->wave_size;
  bool holds = sweeps_of(rows) > 1 && needed * ceil_div(least_along, 2) <= most_threads;
  if (holds && needed > across) {
    across = needed;
    least_along = smaller(least_along, most_threads / across);
  }
  Threads threads = {smaller(runs, larger(usual / across, least_along)), across};
  Layout layout = layout_from(chip, run, spread_out(chip, rows, run, threads));
  if (size[AXIS_K] > 1)
    return with_steps(rows, layout, most_held(rows));

  // A lane takes several runs if they have few bytes, so that enough are in flight.
  int tile = layout_extent(&layout, AXIS_M);
  int64_t accesses = kernel_nodes(rows, EXPR_READ).count + rows->writes.count;
  int64_t for_bytes = (int64_t)(LANE_BYTES / fmax(row_work(rows).bytes * run.length, 1));
  int64_t repeats = smaller(smaller(smaller(for_bytes, MAX_REPEATS), 2 * MAX_HELD / accesses / run.length),
                            size[AXIS_M] / tile / (MANY_WORKGROUPS * chip->compute_units));
  digits_push(&layout.registers, (int)larger(repeats, 1), AXIS_M, tile);
  return layout;
}

static int64_t crosswise_side(const Kernel *rows) {
  int bytes = type_bytes(accesses_of(rows).at[0].read->type);
  return bytes == 1 ? 2 * CROSSWISE_SIDE : CROSSWISE_SIDE;
}

// A tile with whole lines along both axes, and whole rows. False if those are too long.
static bool layout_crosswise(const Chip *chip, const Kernel *rows, Run run, Layout *out) {
  enum { MIN_ROWS = 16, LINE_ELEMENTS = 64 };
  int64_t side = crosswise_side(rows), length = rows->extents.of[AXIS_K], threads = CROSSWISE_THREADS;
  int64_t columns = length <= side ? round_up_to_power_of_two(length) : round_up(length, LINE_ELEMENTS);
  int64_t count = length <= side ? side * CROSSWISE_SIDE / columns : CROSSWISE_SIDE;
  while (count * columns > threads * most_held(rows) && count > MIN_ROWS)
    count /= 2;
  while (count * columns > threads * most_held(rows) && threads < chip->max_waves * chip->wave_size)
    threads *= 2;
  const int64_t tile[] = {[AXIS_M] = count, [AXIS_K] = columns};
  Axis outer = run.axis == AXIS_M ? AXIS_K : AXIS_M;
  return count * columns <= threads * most_held(rows) &&
         layout_of_tile((TileSide){run.axis, (int)tile[run.axis]}, (TileSide){outer, (int)tile[outer]},
                        run.length, (int)threads, chip->wave_size, out);
}

Layout choose_rows_layout(const Chip *chip, const Kernel *kernel) {
  const Kernel usual = at_usual_sizes(kernel), *rows = &usual;
  if (orders_rows(kernel))
    return choose_ordered_layout(chip, kernel, rows->extents.of[AXIS_M], 0);
  Run run = run_of(rows, rows->extents.of[AXIS_M]);
  Layout layout;
  if (has_crosswise_access(rows) && layout_crosswise(chip, rows, run, &layout))
    return layout;
  return run.axis == AXIS_K ? layout_along_rows(chip, rows, run) : layout_across_rows(chip, rows, run);
}

static double cycles_unsplit(const Chip *chip, const Kernel *rows, const Layout *layout) {
  int64_t count = rows->extents.of[AXIS_M], tiles = ceil_div(count, layout_extent(layout, AXIS_M));
  int64_t steps = ceil_div(rows->extents.of[AXIS_K], layout_extent(layout, AXIS_K));
  double sweeps = steps > 1 ? sweeps_of(rows) : 1, active = (double)smaller(tiles, chip->compute_units);
  RowWork work = row_work(rows);
  double pace = fmin(active * chip->streamed_bytes_per_cycle, chip->memory_bytes_per_cycle);
  double waiting = (double)(steps * ceil_div(tiles, MANY_WORKGROUPS * chip->compute_units)) * LOAD_LATENCY;
  return fmax(sweeps * fmax((double)count * work.bytes / pace, waiting),
              (double)count * work.operations / (active * vector_lanes(chip)));
}

// A part is held whole if it is swept twice. Otherwise there are just enough to fill the chip.
static int64_t part_length(const Chip *chip, const Kernel *rows) {
  int64_t length = rows->extents.of[AXIS_K], count = rows->extents.of[AXIS_M];
  if (length <= MIN_STEPS)
    return length;
  int stages = count_stages(rows);
  bool reduces = kernel_nodes(rows, EXPR_REDUCTION).count;
  if (!reduces && stages)
    return smaller(length, crosswise_side(rows));
  Run run = run_of(rows, count);
  int64_t threads = (int64_t)WAVES * chip->wave_size;
  int64_t along =
      run.axis == AXIS_M ? smaller(round_up_to_power_of_two(count / run.length), COALESCED_LANES) : 1;
  int64_t tiles = run.axis == AXIS_M ? ceil_div(count, along * run.length) : count;
  int64_t step = run.axis == AXIS_M ? threads / along : threads * run.length;
  int64_t held = step * larger(most_held(rows) / run.length, 1);
  int64_t part = round_up(ceil_div(length * tiles, (int64_t)MANY_WORKGROUPS * chip->compute_units), step);
  if (sweeps_of(rows) > 1)
    part = smaller(part, held);
  part = larger(larger(part, MIN_PART), ceil_div(length, MAX_PARTS));
  part = round_up(part, part > held ? held : step);
  if (!stages || part >= length)
    return length;
  Layout whole = choose_rows_layout(chip, rows);
  double streaming = (double)count * row_work(rows).bytes / chip->memory_bytes_per_cycle;
  double split =
      (stages * (streaming + chip->arrival_cycles + LOAD_LATENCY)) + ((stages - 1) * chip->launch_cycles);
  return split < cycles_unsplit(chip, rows, &whole) ? part : length;
}

int64_t choose_part_length(const Chip *chip, const Kernel *rows) {
  Kernel usual = at_usual_sizes(rows);
  int64_t part = part_length(chip, &usual), most = rows->extents.of[AXIS_K];
  if (part == usual.extents.of[AXIS_K])
    return most;
  return kernel_nodes(rows, EXPR_REDUCTION).count ? part * ceil_div(ceil_div(most, part), MAX_PARTS) : part;
}
