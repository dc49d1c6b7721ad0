// The windows of neighbouring results overlap. Written out for two results, a window of three is
//
//   y[2m] = x[2m] + x[2m + 1] + x[2m + 2]        y[2m + 1] = x[2m + 1] + x[2m + 2] + x[2m + 3]
//
// and since equal reads are one expression, that makes four loads in place of six. A large window is written
// out along one of its rows, and stays a reduction over the others.
#include "transforms/gridwise/rows.h"

#include "support/numbers.h"

enum { MAX_TAPS = 16, MAX_PRIME_TAPS = 31, MAX_WINDOW = 1024, MAX_NODES = 1024, NEIGHBOURS = 4, RUN = 4 };

static int64_t taps_at_once(const Kernel *rows) {
  int64_t length = rows->extents.of[AXIS_K];
  if (length <= MAX_TAPS)
    return length;
  int64_t row = digits_of_axis(rows, AXIS_K).at[0].extent, taps = smaller(row, MAX_TAPS);
  while (row % taps)
    taps--;
  return taps == 1 && row <= MAX_PRIME_TAPS ? row : taps;
}

typedef struct {
  const Index *first; // of the taps
  int64_t taps;
} Spelling;

static const Expr *spell_reduction(Rewrite *rewrite, const Expr *x) {
  const Spelling *spelling = rewrite->context;
  if (x->opcode != EXPR_REDUCTION)
    return x;
  Opcode combiner = (Opcode)x->integer;
  const Expr *term = expr_convert(x->operands[0], in_whole_words(x->pool, x->type)), *total = nullptr;
  for (int64_t tap = 0; tap < spelling->taps; tap++) {
    const Expr *each = expr_substitute(term, AXIS_K, index_plus(spelling->first, tap));
    total = total ? expr_combined(combiner, total, each) : each;
  }
  return expr_convert(spelling->first->count ? expr_reduction(combiner, total) : total, x->type);
}

static Kernel with_taps(const Kernel *rows, int64_t taps) {
  Kernel shorter = *rows;
  shorter.extents.of[AXIS_K] /= taps;
  Spelling spelling = {index_scale(kernel_axis(&shorter, AXIS_K), taps), taps};
  return kernel_rewritten(&shorter, &(Rewrite){.visit = spell_reduction, .context = &spelling});
}

static Kernel with_neighbours(const Kernel *rows, AxisDigit digit, int64_t count) {
  Kernel wide = *rows;
  int64_t groups = ceil_div(digit.extent, count);
  wide.extents.of[AXIS_M] = rows->extents.of[AXIS_M] / digit.extent * groups;
  wide.writes = (Writes){};
  const Index *m = kernel_axis(&wide, AXIS_M), *group = index_digit(m, digit.weight, groups);
  const Index *others = index_add_scaled(index_mod(m, digit.weight), index_div(m, digit.weight * groups),
                                         digit.weight * digit.extent);
  for (int64_t i = 0; i < count; i++) {
    const Index *place = index_plus(index_scale(group, count), i);
    Rewrite rewrite = {
        .variables = {[AXIS_M] = index_add_scaled(others, index_mod(place, digit.extent), digit.weight)},
        .guard = expr_below(place, digit.extent)};
    for (int j = 0; j < rows->writes.count; j++)
      PUSH(rows->pool->arena, wide.writes, rewrite_write(&rewrite, rows->writes.at[j]));
  }
  return without_wrapping(&wide);
}

static double reads_in_all(const Kernel *rows) {
  return (double)rows->extents.of[AXIS_M] * kernel_nodes(rows, EXPR_READ).count;
}

static bool fills_chip(const Chip *chip, int64_t lanes) {
  return 2 * lanes >= (int64_t)chip->compute_units * chip->simds * chip->wave_size;
}

// Lanes stay along the first digit, if they can take whole runs of it.
static Kernel with_best_neighbours(const Chip *chip, const Kernel *rows) {
  int64_t count = NEIGHBOURS;
  while (count > 1 && !fills_chip(chip, rows->extents.of[AXIS_M] / count / RUN))
    count /= 2;
  AxisDigits digits = digits_of_axis(rows, AXIS_M);
  Kernel best = *rows;
  double least = 0.8 * reads_in_all(rows);
  int first = digits.count && digits.at[0].extent % 2 ? 0 : 1;
  for (int i = first; count > 1 && i < smaller(digits.count, 3); i++) {
    Kernel wide = with_neighbours(rows, digits.at[i], count);
    double reads = reads_in_all(&wide);
    if (reads < least) {
      least = reads;
      best = wide;
    }
  }
  return best;
}

static Kernel write_out_taps(const Chip *chip, const Kernel *rows) {
  int64_t length = rows->extents.of[AXIS_K];
  bool is_window = length > 1 && length <= MAX_WINDOW && !orders_rows(rows) && lies_across_rows(rows);
  if (!is_window || !fills_chip(chip, rows->extents.of[AXIS_M]))
    return *rows;
  int64_t taps = taps_at_once(rows), size = 0;
  for (const Write *write = rows->writes.at; write < rows->writes.at + rows->writes.count; write++) {
    if (write_uses(write) & USES(AXIS_K))
      return *rows;
    size += expr_size(write->value);
  }
  bool is_nested = kernel_nodes(rows, EXPR_REDUCTION).count > 1 && taps < length;
  Accesses accesses = accesses_of(rows);
  double touched = (double)rows->extents.of[AXIS_M] * (double)length * type_bytes(accesses.at[0].read->type);
  bool overlaps = accesses.at[0].bytes < touched;
  bool gains_nothing = taps == 1 || (taps < length && !overlaps);
  if (gains_nothing || is_nested || size * taps > MAX_NODES)
    return *rows;
  return with_taps(rows, taps);
}

// If the results lie across the taps, they had better change their order in LDS than share their loads.
Kernel write_out_window(const Chip *chip, const Kernel *rows) {
  Kernel spelled = write_out_taps(chip, rows);
  if (spelled.extents.of[AXIS_K] == rows->extents.of[AXIS_K])
    return spelled;
  return needs_renumbering(&spelled) ? renumber_rows(&spelled) : with_best_neighbours(chip, &spelled);
}
