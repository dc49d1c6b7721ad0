// Shares a long row among workgroups. Each reduces its part and stores the result, and a combine merges these
// in a fixed order. A reduction that needs the result of another must wait for a further launch, or stage,
// and so must the writes along the row.
//
// Three kinds need not wait, because a part can use a stand-in that the combine corrects. With c for what
// comes of earlier reductions, and a part's own maximum m, sum s and length n:
//
//   sum of exp(x - c)          = sum over the parts of   (sum of exp(x - m)) * exp(m - c)
//   sum of (x - c)^2           = sum over the parts of   (sum of (x - s / n)^2) + n * (s / n - c)^2
//   first k where x is its max = first over the parts whose m is that maximum, of their own first k
//
// So a softmax or a norm reads its input twice, and an argmax once.
#include "transforms/gridwise/rows.h"

#include "support/numbers.h"

#include <math.h>

typedef enum { MERGE_PLAINLY, MERGE_EXPONENTIALS, MERGE_SQUARES, MERGE_POSITIONS } MergeKind;

typedef struct {
  const Expr *whole;
  MergeKind kind;
  const Expr *x, *c; // as above; for positions, c is the maximum
  int stage;
} Reduction;

typedef LIST(Reduction) Reductions;

// The last stage among the reductions in an expression, or -1.
static int stage_within(Reductions known, const Expr *x) {
  Nodes nodes = {};
  nodes_add(&nodes, x);
  int stage = -1;
  for (int i = 0; i < known.count; i++)
    if (table_get(&nodes.seen, known.at[i].whole))
      stage = (int)larger(stage, known.at[i].stage);
  return stage;
}

static bool is_centred(const Expr *difference, Reduction *out) {
  if (difference->opcode != EXPR_SUBTRACT || difference->operands[1]->uses & USES(AXIS_K))
    return false;
  out->x = difference->operands[0];
  out->c = difference->operands[1];
  return true;
}

static Reduction recognised(const Expr *whole) {
  Reduction r = {.whole = whole};
  const Expr *term = whole->operands[0];
  bool is_wide_sum = whole->integer == EXPR_ADD && type_is_float(term->type) && type_bits(term->type) >= 32;
  if (is_wide_sum && term->opcode == EXPR_EXP && is_centred(term->operands[0], &r))
    r.kind = MERGE_EXPONENTIALS;
  bool is_square = term->opcode == EXPR_MULTIPLY && term->operands[0] == term->operands[1];
  if (is_wide_sum && is_square && is_centred(term->operands[0], &r))
    r.kind = MERGE_SQUARES;
  bool picks = whole->integer == EXPR_MINIMUM && term->opcode == EXPR_SELECT &&
               term->operands[1]->opcode == EXPR_INDEX && term->operands[2]->opcode == EXPR_CONSTANT;
  Exprs inner = picks ? expr_find_all(term, EXPR_REDUCTION) : (Exprs){};
  const Expr *top = inner.count ? inner.at[inner.count - 1] : nullptr;
  bool is_maximum = top && (top->integer == EXPR_MAXIMUM || top->integer == EXPR_MAXIMUM_NUMBER);
  if (is_maximum && term->operands[0] == expr_is_maximum(top->operands[0], top) &&
      term->operands[1]->index->range.high <= term->operands[2]->integer)
    r = (Reduction){.whole = whole, .kind = MERGE_POSITIONS, .x = top->operands[0], .c = top, .stage = 0};
  return r;
}

static Reductions list_reductions(const Kernel *rows) {
  Reductions all = {};
  Exprs nodes = kernel_nodes(rows, EXPR_REDUCTION);
  for (int i = 0; i < nodes.count; i++) {
    Reduction r = recognised(nodes.at[i]);
    int waiting = stage_within(all, r.whole->operands[0]) + 1;
    r.stage =
        r.kind == MERGE_PLAINLY ? waiting : (int)larger(stage_within(all, r.x) + 1, stage_within(all, r.c));
    if (r.stage == waiting)
      r.kind = MERGE_PLAINLY;
    PUSH(rows->pool->arena, all, r);
  }
  return all;
}

static int reducing_stages(Reductions all) {
  int stages = 0;
  for (int i = 0; i < all.count; i++)
    stages = (int)larger(stages, all.at[i].stage + 1);
  return stages;
}

static bool is_along_row(const Write *write) { return write_uses(write) & USES(AXIS_K); }

int count_stages(const Kernel *rows) {
  if (orders_rows(rows))
    return 0;
  Exprs reads = kernel_nodes(rows, EXPR_READ);
  bool sweeps = false, updates_per_row = false;
  for (const Write *write = rows->writes.at; write < rows->writes.at + rows->writes.count; write++) {
    sweeps |= is_along_row(write);
    for (int i = 0; !is_along_row(write) && i < reads.count; i++)
      updates_per_row |= mlirValueEqual(reads.at[i]->value, write->buffer);
  }
  if (sweeps && updates_per_row)
    return 0;
  int reducing = reducing_stages(list_reductions(rows));
  return sweeps ? reducing + 1 : reducing;
}

typedef struct {
  Builder *b;
  const Kernel *whole;
  int64_t length, count; // of a part, and of parts
  bool lies_across;
  const Index *rows;
  const Expr *is_live_row;
  Table totals; // by reduction of an earlier stage, the read of its result

  // Of the stage that is being built.
  RowStage stage;
  Rewrite in_part, in_combine;
  Table stored; // by a part's result, the combine's read of it
} Splitter;

static Table copy_of_totals(const Splitter *s, Reductions all) {
  Table copy = {.arena = s->b->arena};
  for (int i = 0; i < all.count; i++)
    table_put(&copy, all.at[i].whole, table_get(&s->totals, all.at[i].whole));
  return copy;
}

static void begin_stage(Splitter *s, Reductions all) {
  Kernel *parts = &s->stage.parts, *combine = &s->stage.combine;
  *parts = *s->whole;
  parts->writes = (Writes){};
  parts->extents.of[AXIS_G] = s->count;
  parts->extents.of[AXIS_K] = s->length;
  *combine = kernel_create(parts->pool, KERNEL_REDUCE, parts->origin.location);
  combine->extents.of[AXIS_M] = parts->extents.of[AXIS_M];
  combine->extents.of[AXIS_K] = s->count;
  combine->origin.combines = true;
  kernel_note(combine, "merges the %ld parts of each row", (long)s->count);
  const Index *k = index_add_scaled(kernel_axis(parts, AXIS_K), kernel_axis(parts, AXIS_G), s->length);
  s->in_part = (Rewrite){.variables = {[AXIS_K] = k},
                         .guard = expr_below(k, s->whole->extents.of[AXIS_K]),
                         .done = copy_of_totals(s, all)};
  s->in_combine = (Rewrite){.done = copy_of_totals(s, all)};
  s->stored = (Table){.arena = s->b->arena};
}

static const Expr *over_part(const Splitter *s, Opcode combiner, const Expr *term) {
  term = expr_convert(term, in_whole_words(term->pool, term->type));
  return expr_reduction(
      combiner, expr_select(s->in_part.guard, term, reduction_identity(term->pool, combiner, term->type)));
}

// The combine's lanes lie as the parts' do.
static const Index *partial_index(const Splitter *s, const Index *part) {
  const Index *m = kernel_axis(s->whole, AXIS_M);
  return s->lies_across ? index_add(m, index_times(part, s->rows)) : index_add_scaled(part, m, s->count);
}

static const Expr *handed_over(Splitter *s, const Expr *result) {
  if (!table_get(&s->stored, result)) {
    MlirValue buffer = build_temporary(s->b, result->type, index_scale(s->rows, s->count));
    PUSH(s->b->arena, s->stage.parts.writes,
         (Write){.buffer = buffer,
                 .index = partial_index(s, kernel_axis(&s->stage.parts, AXIS_G)),
                 .guard = s->is_live_row,
                 .value = result});
    table_put(&s->stored, result,
              expr_read(buffer, partial_index(s, kernel_axis(&s->stage.combine, AXIS_K)), s->is_live_row));
  }
  return table_get(&s->stored, result);
}

static const Expr *minus(const Expr *x, const Expr *y) { return expr_binary(EXPR_SUBTRACT, x, y); }
static const Expr *times(const Expr *x, const Expr *y) { return expr_binary(EXPR_MULTIPLY, x, y); }
static const Expr *squared(const Expr *x) { return times(x, x); }

static const Expr *exponentials_of_part(Splitter *s, const Expr *x, const Expr *c) {
  const Expr *top = over_part(s, EXPR_MAXIMUM, x);
  const Expr *is_infinite = expr_with(EXPR_EQUAL, expr_unary(EXPR_ABS, top), INFINITY);
  const Expr *shift = expr_select(is_infinite, expr_like(top, 0), top);
  const Expr *sum = over_part(s, EXPR_ADD, expr_unary(EXPR_EXP, minus(x, shift)));
  return times(handed_over(s, sum), expr_unary(EXPR_EXP, minus(handed_over(s, top), c)));
}

// The last part may be shorter.
static const Expr *length_of_part(const Splitter *s, const Index *part, MlirType type) {
  const Index *left = index_plus(index_scale(part, -s->length), s->whole->extents.of[AXIS_K]);
  return expr_convert(expr_with(EXPR_MINIMUM, expr_index(left, s->whole->pool->i64), (double)s->length),
                      type);
}

// A part without a finite mean has no stand-in. Its extremes say whether its sum is infinite or NaN.
static const Expr *squares_of_extremes(Splitter *s, const Expr *x, const Expr *c) {
  const Expr *top = handed_over(s, over_part(s, EXPR_MAXIMUM, x));
  const Expr *bottom = handed_over(s, over_part(s, EXPR_MINIMUM, x));
  return expr_binary(EXPR_ADD, squared(minus(top, c)), squared(minus(bottom, c)));
}

// s / n is rounded, so the deviations from it need not cancel. Their sum corrects for that.
static const Expr *squares_of_part(Splitter *s, const Expr *x, const Expr *c) {
  const Expr *mean = expr_binary(EXPR_DIVIDE, over_part(s, EXPR_ADD, x),
                                 length_of_part(s, kernel_axis(&s->stage.parts, AXIS_G), x->type));
  const Expr *squares = handed_over(s, over_part(s, EXPR_ADD, squared(minus(x, mean))));
  const Expr *deviations = handed_over(s, over_part(s, EXPR_ADD, minus(x, mean)));
  const Expr *shift = minus(handed_over(s, mean), c);
  const Expr *length = length_of_part(s, kernel_axis(&s->stage.combine, AXIS_K), x->type);
  const Expr *corrected =
      expr_fma(shift, expr_fma(length, shift, expr_with(EXPR_MULTIPLY, deviations, 2)), squares);
  const Expr *size = expr_unary(EXPR_ABS, handed_over(s, mean));
  const Expr *has_finite_mean = expr_binary(EXPR_GREATER, expr_like(size, INFINITY), size);
  return expr_select(has_finite_mean, corrected, squares_of_extremes(s, x, c));
}

static const Expr *position_of_part(Splitter *s, const Reduction *r, const Expr *x, const Expr *maximum) {
  const Expr *term = r->whole->operands[0], *none = term->operands[2];
  const Expr *top = over_part(s, (Opcode)r->c->integer, x);
  const Expr *found = expr_is_maximum(expr_convert(x, top->type), top);
  const Expr *first =
      over_part(s, EXPR_MINIMUM, expr_select(found, rewrite_expr(&s->in_part, term->operands[1]), none));
  const Expr *position = handed_over(s, first);
  return expr_select(expr_is_maximum(handed_over(s, top), expr_convert(maximum, top->type)), position,
                     expr_convert(none, position->type));
}

// What one part adds to a reduction, as the combine sees it.
static const Expr *share_of_part(Splitter *s, const Reduction *r) {
  if (r->kind == MERGE_PLAINLY)
    return handed_over(
        s, over_part(s, (Opcode)r->whole->integer, rewrite_expr(&s->in_part, r->whole->operands[0])));
  const Expr *x = rewrite_expr(&s->in_part, r->x), *c = rewrite_expr(&s->in_combine, r->c);
  if (r->kind == MERGE_POSITIONS)
    return position_of_part(s, r, x, c);
  return r->kind == MERGE_SQUARES ? squares_of_part(s, x, c) : exponentials_of_part(s, x, c);
}

static void merge(Splitter *s, const Reduction *r, bool is_needed_later) {
  const Expr *total = expr_reduction((Opcode)r->whole->integer, share_of_part(s, r));
  table_put(&s->in_combine.done, r->whole, expr_convert(total, r->whole->type));
  if (!is_needed_later)
    return;
  const Index *m = kernel_axis(s->whole, AXIS_M);
  MlirValue buffer = build_temporary(s->b, total->type, s->rows);
  PUSH(s->b->arena, s->stage.combine.writes,
       (Write){.buffer = buffer, .index = m, .guard = s->is_live_row, .value = total});
  table_put(&s->totals, r->whole, expr_convert(expr_read(buffer, m, s->is_live_row), r->whole->type));
}

RowStages split_rows(Builder *b, const Kernel *rows, int64_t part_length) {
  Splitter s = {.b = b,
                .whole = rows,
                .length = part_length,
                .count = ceil_div(rows->extents.of[AXIS_K], part_length),
                .lies_across = lies_across_rows(rows),
                .rows = live_extent(rows, AXIS_M),
                .is_live_row = expr_below_size(kernel_axis(rows, AXIS_M), live_extent(rows, AXIS_M)),
                .totals = {.arena = b->arena}};
  Reductions all = list_reductions(rows);
  int count = count_stages(rows), reducing = reducing_stages(all);
  RowStages stages = {};
  for (int stage = 0; stage < count; stage++) {
    begin_stage(&s, all);
    for (int i = 0; i < all.count; i++)
      if (all.at[i].stage == stage)
        merge(&s, &all.at[i], stage + 1 < count);
    for (const Write *write = rows->writes.at; write < rows->writes.at + rows->writes.count; write++) {
      if (!is_along_row(write) && stage + 1 == reducing)
        PUSH(b->arena, s.stage.combine.writes, rewrite_write(&s.in_combine, *write));
      else if (stage == reducing && (is_along_row(write) || !reducing))
        PUSH(b->arena, s.stage.parts.writes, rewrite_write(&s.in_part, *write));
    }
    PUSH(b->arena, stages, s.stage);
  }
  return stages;
}
