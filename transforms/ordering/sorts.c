// Workgroups sort blocks of a line. To merge such runs, each key counts those below it in the other runs, and
// so knows its place:
//
//   runs      2 5 9 | 3 4 7
//   place     0+0  1+2  2+3 | 0+1  1+1  2+2
//
// A few smallest keys need less. They lie in the chunks that have the smallest minima, so only those minima
// are sorted, and then the keys of those chunks.
#include "transforms/ordering/ordering.h"

#include "support/numbers.h"

enum { WAYS = 4, FEW_KEYS = 1 << 17, SHORT_BLOCK = 256, MIN_CHUNK = 8 };

static int bits_for(int64_t count) { return __builtin_ctzll((uint64_t)round_up_to_power_of_two(count)); }

KeyFormat key_format(ExprPool *pool, Range ranks, int64_t length, bool has_flag) {
  int flag_bits = has_flag ? 1 : 0, low_bits = bits_for(length) + flag_bits;
  int rank_bits = 1 + bits_for(larger(-ranks.low, ranks.high + 1));
  return (KeyFormat){.type = rank_bits + low_bits <= 32 ? pool->i32 : pool->i64,
                     .flag_bits = flag_bits,
                     .low_bits = low_bits,
                     .ranks = ranks};
}

// `flag` may be null.
static const Expr *key_of(KeyFormat format, const Expr *rank, const Index *position, const Expr *flag) {
  const Expr *low = expr_index(index_scale(position, 1 << format.flag_bits), rank->pool->i32);
  if (flag)
    low = expr_binary(EXPR_OR, low, expr_convert(flag, low->type));
  return expr_binary(EXPR_OR, expr_with(EXPR_SHIFT_LEFT, expr_convert(rank, format.type), format.low_bits),
                     expr_cast(EXPR_CONVERT_UNSIGNED, low, format.type));
}

const Expr *rank_in(KeyFormat format, const Expr *key) {
  return expr_convert(expr_with(EXPR_SHIFT_RIGHT, key, format.low_bits), key->pool->i32);
}

// Whatever the key, as at a place that is not live, the position is in range.
const Index *position_in_key(KeyFormat format, const Expr *key, int64_t length) {
  int64_t room = 1LL << (format.low_bits - format.flag_bits);
  const Expr *low = expr_with(EXPR_SHIFT_RIGHT_UNSIGNED, expr_convert(key, key->pool->i32), format.flag_bits);
  const Expr *position = expr_with(EXPR_AND, low, (double)(room - 1));
  if (length < room)
    position = expr_with(EXPR_MINIMUM, position, (double)(length - 1));
  return index_of_expr(position, (Range){0, length - 1});
}

Lines padded_keys(Lines ranks, const Index *live, KeyFormat format, const Expr *flag) {
  ExprPool *pool = ranks.element->pool;
  const Index *position = axis_variable(pool, AXIS_K, round_up_to_power_of_two(ranks.length));
  const Expr *is_live = expr_and(expr_below(position, ranks.length), expr_below_size(position, live));
  Rewrite padding = {.variables = {[AXIS_K] = position}, .guard = is_live};
  const Expr *rank = expr_select(is_live, rewrite_expr(&padding, ranks.element),
                                 expr_like(ranks.element, (double)format.ranks.high));
  ranks.element = key_of(format, rank, position, flag ? rewrite_expr(&padding, flag) : nullptr);
  return ranks;
}

const Expr *count_below(Lines sorted, const Index *row, const Index *first, int64_t count,
                        const Expr *bound) {
  ExprPool *pool = bound->pool;
  const Expr *found = expr_integer(pool, pool->i32, 0);
  int64_t most = 0; // that it may be so far
  for (int64_t left = count; left > 0; left /= 2) {
    int64_t step = ceil_div(left, 2);
    const Index *probe = index_plus(index_add(first, index_of_expr(found, (Range){0, most})), step - 1);
    const Expr *exists = expr_below(probe, sorted.length);
    const Expr *is_below =
        expr_and(exists, expr_binary(EXPR_GREATER, bound, line_at(sorted, row, probe, exists)));
    found = expr_select(is_below, expr_with(EXPR_ADD, found, (double)step), found);
    most += step;
  }
  return found;
}

// Of each block, so many of the first keys are kept.
static Lines sort_blocks(Maker *maker, Lines keys, int64_t length, int64_t kept) {
  ExprPool *pool = maker->pool;
  int64_t blocks = ceil_div(keys.length, length), last = keys.length - ((blocks - 1) * length);
  int64_t all_kept = ((blocks - 1) * kept) + smaller(kept, last);
  Kernel kernel = begin_rows(maker, room_of(keys.rows) * blocks, length);
  const Index *m = kernel_axis(&kernel, AXIS_M), *k = kernel_axis(&kernel, AXIS_K),
              *row = index_div(m, blocks);
  const Index *position = index_add_scaled(k, index_mod(m, blocks), length),
              *place = index_add_scaled(k, index_mod(m, blocks), kept);
  const Expr *is_inside = expr_below(position, keys.length);
  const Expr *key = expr_select(is_inside, line_at(keys, row, position, is_inside),
                                reduction_identity(pool, EXPR_MINIMUM, keys.element->type));
  MlirValue runs = make_rows(maker, kernel, keys.rows, all_kept, index_add_scaled(place, row, all_kept),
                             expr_and(is_inside, expr_below(k, kept)), length > 1 ? expr_sorted(key) : key);
  return stored_lines(pool, keys.rows, runs);
}

static Lines merge_runs(Maker *maker, Lines runs, int64_t length, int64_t ways) {
  ExprPool *pool = maker->pool;
  Kernel kernel = begin_rows(maker, room_of(runs.rows) * runs.length, 1);
  const Index *m = kernel_axis(&kernel, AXIS_M), *row = index_div(m, runs.length),
              *position = index_mod(m, runs.length);
  const Index *start = index_scale(index_div(position, ways * length), ways * length),
              *own = index_digit(position, length, ways);
  const Expr *key = line_at(runs, row, position, expr_bool(pool, true));
  const Expr *place = expr_index(index_add(start, index_mod(position, length)), pool->i32);
  for (int64_t other = 1; other < ways; other++) {
    const Index *first = index_add_scaled(start, index_mod(index_plus(own, other), ways), length);
    place = expr_binary(EXPR_ADD, place, count_below(runs, row, first, length, key));
  }
  const Index *index = index_add_scaled(index_clamped(place, (Range){0, runs.length - 1}), row, runs.length);
  return stored_lines(pool, runs.rows,
                      make_rows(maker, kernel, runs.rows, runs.length, index, expr_bool(pool, true), key));
}

static Lines sort_keys(Maker *maker, Lines keys) {
  int64_t block = smaller(keys.length, LONGEST_SORT);
  Lines runs = sort_blocks(maker, keys, block, block);
  int64_t most_ways = room_of(keys.rows) * keys.length <= FEW_KEYS
                          ? 2 * WAYS
                          : WAYS; // for so few, a launch costs more than searches
  for (int64_t length = block, ways; length < keys.length; length *= ways) {
    ways = ceil_div(keys.length, length) > most_ways ? WAYS : ceil_div(keys.length, length);
    runs = merge_runs(maker, runs, length, ways);
  }
  return runs;
}

// Short blocks are quick to sort, and only their first keys go on.
static Lines sort_first_keys(Maker *maker, Lines keys, int64_t wanted) {
  int64_t block = larger(SHORT_BLOCK, round_up_to_power_of_two(4 * wanted));
  while (block <= LONGEST_SORT && keys.length > 4 * block)
    keys = sort_blocks(maker, keys, block, wanted);
  return sort_keys(maker, keys);
}

static Lines minima_of_chunks(Maker *maker, Lines keys, int64_t length) {
  int64_t chunks = ceil_div(keys.length, length);
  Kernel kernel = begin_rows(maker, room_of(keys.rows) * chunks, length);
  const Index *m = kernel_axis(&kernel, AXIS_M);
  const Index *position = index_add_scaled(kernel_axis(&kernel, AXIS_K), index_mod(m, chunks), length);
  const Expr *always = expr_bool(maker->pool, true);
  const Expr *minimum = expr_reduction(EXPR_MINIMUM, line_at(keys, index_div(m, chunks), position, always));
  return stored_lines(maker->pool, keys.rows,
                      make_rows(maker, kernel, keys.rows, chunks, m, always, minimum));
}

Lines smallest_keys(Maker *maker, Lines keys, KeyFormat format, int64_t wanted) {
  ExprPool *pool = maker->pool;
  int64_t length = 2; // of a chunk, such that both sorts are about as long
  while (2 * wanted * length < ceil_div(keys.length, length))
    length *= 2;
  if (keys.length <= LONGEST_SORT || length < MIN_CHUNK)
    return sort_first_keys(maker, keys, wanted);
  Lines best = sort_first_keys(maker, minima_of_chunks(maker, keys, length), wanted);
  Lines candidates = lines_over(keys.rows, wanted * length);
  const Index *row = line_row(pool, candidates), *number = line_position(pool, candidates);
  const Expr *always = expr_bool(pool, true);
  const Index *minimum =
      position_in_key(format, line_at(best, row, index_div(number, length), always), keys.length);
  candidates.element = line_at(
      keys, row, index_add_scaled(index_mod(number, length), index_div(minimum, length), length), always);
  return sort_first_keys(maker, candidates, wanted);
}

static const Expr *bin_among(const Expr *number, int64_t bins) {
  const Expr *is_among = expr_and(expr_with(EXPR_GREATER_EQUAL, number, 0),
                                  expr_not(expr_with(EXPR_GREATER_EQUAL, number, (double)bins)));
  return expr_select(is_among, expr_convert(number, number->pool->i32),
                     expr_integer(number->pool, number->pool->i32, bins));
}

Binned sort_into_bins(Maker *maker, Lines numbers, const Expr *is_live, int64_t bins) {
  KeyFormat format = key_format(maker->pool, (Range){0, bins}, numbers.length, false);
  const Expr *bin = bin_among(numbers.element, bins);
  numbers.element = key_of(format, expr_select(is_live, bin, expr_like(bin, (double)bins)),
                           line_position(maker->pool, numbers), nullptr);
  return (Binned){sort_keys(maker, numbers), format};
}

const Expr *start_of_bin(Binned binned, const Index *row, const Index *bin) {
  const Index *zero = index_constant(row->pool, 0);
  const Expr *lowest = key_of(binned.format, expr_index(bin, pool_of(row)->i32), zero, nullptr);
  return count_below(binned.keys, row, zero, binned.keys.length, lowest);
}
