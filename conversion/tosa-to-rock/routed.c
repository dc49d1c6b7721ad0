// rock's own source ops in which a tensor says where each row goes.
#include "conversion/tosa-to-rock/patterns.h"

#include "scalar/constants.h"
#include "support/numbers.h"
#include "transforms/ordering/groups.h"

// The operand of [N, W], and which of its places are live.
static Lines numbers_in(Site *site, int operand, const Expr **out_is_live) {
  Lines numbers = lines_over(operand_spans(site, operand, 0), room_of(operand_spans(site, operand, 1)));
  const Index *position = line_position(site->pool, numbers);
  numbers.element = operand_at(site, operand, (const Index *[]){line_row(site->pool, numbers), position});
  *out_is_live = expr_is_live(operand_spans(site, operand, 1), position);
  return numbers;
}

// Without a sort, each result looks through all the writes for its own.
static bool pays_to_sort(const Site *site, int64_t writes) {
  enum { MANY_ROWS = 64, MANY_COMPARISONS = 1 << 25 };
  return site->shape.extents[1] > MANY_ROWS &&
         (double)element_count(type_of(site->write.buffer)) * (double)writes > MANY_COMPARISONS;
}

// The sum of `term` over those writes k that go to the site's row, as the operand says.
static const Expr *sum_of_own_writes(Site *site, int operand, const Expr *term) {
  const Expr *row =
      operand_at(site, operand, (const Index *[]){site->at[0], kernel_axis(&site->kernel, AXIS_K)});
  site->terms = operand_spans(site, operand, 1);
  return along_row(site, EXPR_ADD,
                   expr_select(expr_binary(EXPR_EQUAL, row, expr_index(site->at[1], row->type)), term,
                               expr_like(term, 0)));
}

// Two searches find where a number's run begins and ends.
static const Expr *length_of_run(const Site *site, Lines rising) {
  const Index *zero = index_constant(&site->pool->indices, 0);
  const Expr *bin = expr_index(site->at[1], rising.element->type);
  const Expr *end = count_below(rising, site->at[0], zero, rising.length, expr_with(EXPR_ADD, bin, 1));
  return expr_binary(EXPR_SUBTRACT, end, count_below(rising, site->at[0], zero, rising.length, bin));
}

static const Expr *histogram(Site *site) {
  const Expr *is_live;
  Lines numbers = numbers_in(site, 0, &is_live);
  bool holds_every_bin = type_bits(numbers.element->type) >= 32;
  if (holds_every_bin && holds_rising_lines(site, 0))
    return length_of_run(site, numbers);
  if (!pays_to_sort(site, numbers.length)) {
    begin_reduction(site, numbers.length);
    return sum_of_own_writes(site, 0, expr_integer(site->pool, site->pool->i32, 1));
  }
  Maker maker = maker_for(site);
  Binned binned = sort_into_bins(&maker, numbers, is_live, site->shape.extents[1]);
  return expr_binary(EXPR_SUBTRACT, start_of_bin(binned, site->at[0], index_plus(site->at[1], 1)),
                     start_of_bin(binned, site->at[0], site->at[1]));
}

// Once the writes are in order of their rows, each adds up the next 16 that have its row, then the next 16 of
// those sums, and so on. The first of a row ends up with them all, and updates it.
static const Expr *add_in_order(Site *site, Binned binned) {
  enum { RADIX = 16 };
  ExprPool *pool = site->pool;
  Maker maker = maker_for(site);
  int64_t writes = binned.keys.length, rows = site->shape.extents[1], columns = site->shape.extents[2];
  site->kernel.extents.of[AXIS_M] = room_of(binned.keys.rows) * writes * columns;
  const Index *m = kernel_axis(&site->kernel, AXIS_M), *k = begin_reduction(site, smaller(RADIX, writes));
  const Index *batch = index_div(m, writes * columns), *own = index_digit(m, columns, writes),
              *column = index_mod(m, columns);
  const Expr *always = expr_bool(pool, true),
             *row = rank_in(binned.format, line_at(binned.keys, batch, own, always)), *sum = nullptr;
  for (int64_t step = 1; !sum || step < writes; step *= RADIX) {
    const Index *other = index_add_scaled(own, k, step);
    const Expr *exists = expr_below(other, writes), *key = line_at(binned.keys, batch, other, exists);
    const Expr *counts = expr_and(exists, expr_binary(EXPR_EQUAL, rank_in(binned.format, key), row));
    MlirValue terms =
        sum ? make_rows(&maker, site->kernel, binned.keys.rows, writes * columns, m, always, sum)
            : op_operand(site->op, 2);
    const Index *write = sum ? other : position_in_key(binned.format, key, writes);
    const Expr *term = expr_element(
        terms, index_add_scaled(column, index_add_scaled(write, batch, writes), columns), counts);
    sum = expr_reduction(EXPR_ADD, expr_convert(term, in_whole_words(pool, term->type)));
  }
  const Index *before = index_plus(own, -1);
  const Expr *has_before = expr_nonnegative(before);
  const Expr *repeats = expr_and(
      has_before,
      expr_binary(EXPR_EQUAL, rank_in(binned.format, line_at(binned.keys, batch, before, has_before)), row));
  const Index *target = index_clamped(row, (Range){0, rows - 1});
  site->write.buffer = op_operand(site->op, 0);
  site->write.index = index_add_scaled(column, index_add_scaled(target, batch, rows), columns);
  site->write.guard =
      expr_and(expr_is_live(binned.keys.rows, batch),
               expr_and(expr_not(repeats), expr_not(expr_with(EXPR_GREATER_EQUAL, row, (double)rows))));
  return expr_binary(
      EXPR_ADD,
      expr_convert(expr_element(site->write.buffer, site->write.index, site->write.guard), sum->type), sum);
}

static const Expr *scatter_add(Site *site) {
  const Expr *is_live;
  Lines rows = numbers_in(site, 1, &is_live);
  if (rows.length > 1 && pays_to_sort(site, rows.length)) {
    Maker maker = maker_for(site);
    return add_in_order(site, sort_into_bins(&maker, rows, is_live, site->shape.extents[1]));
  }
  const Expr *term =
      operand_at(site, 2, (const Index *[]){site->at[0], begin_reduction(site, rows.length), site->at[2]});
  MlirType wide = in_whole_words(site->pool, term->type);
  return expr_binary(EXPR_ADD, expr_convert(operand_at(site, 0, site->at), wide),
                     sum_of_own_writes(site, 1, expr_convert(term, wide)));
}

// The products of one layer have the same groups, and share their slots.
static const Slots *slots_for(Site *site) {
  ExprPool *pool = site->pool;
  Lines ends = lines_over((Spans){}, element_count(type_of(op_operand(site->op, 2))));
  ends.element = operand_at_flat(site, 2, line_position(pool, ends));
  const Index *rows = operand_extent(site, 0, 0);
  struct {
    const Expr *ends;
    const Index *rows;
    int64_t groups;
  } parts = {.ends = ends.element, .rows = rows, .groups = ends.length};
  const void *name = table_intern(&pool->indices.interned, &parts, sizeof parts);
  if (!table_get(site->shared, name)) {
    Maker maker = maker_for(site);
    Slots slots = make_slots(&maker, ends, rows, 1);
    table_put(site->shared, name, arena_copy(pool->arena, &slots, sizeof slots));
  }
  return table_get(site->shared, name);
}

static const Expr *grouped_matmul(Site *site) {
  const Slots *slots = slots_for(site);
  Shape b = shape_of(site->pool->arena, op_operand(site->op, 1));
  ProductAxes at = begin_gemm(site, (ProductShape){.groups = slots->count->range.high,
                                                   .rows = slots->height,
                                                   .columns = b.extents[2],
                                                   .depth = b.extents[1]});
  SlotRow own = slot_row(slots, at.g, at.m);
  site->kernel.regions[REGION_A] =
      expr_element(op_operand(site->op, 0), index_add_scaled(at.k, own.row, b.extents[1]), own.exists);
  site->kernel.regions[REGION_B] = operand_at(site, 1, (const Index *[]){own.group, at.k, at.n});
  site->write.index = index_add_scaled(at.n, own.row, b.extents[2]);
  site->write.guard = own.exists;
  const Expr *product = expr_argument(site->pool, ARGUMENT_PRODUCT, product_type(&site->kernel));
  return expr_select(own.has_group, product, expr_like(product, 0));
}

const Pattern routing_patterns[] = {
    {"rock.histogram", .element = histogram},
    {"rock.scatter_add", .element = scatter_add},
    {"rock.grouped_matmul", .element = grouped_matmul},
    {},
};
