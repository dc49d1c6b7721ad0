#include "transforms/blockwise/supply.h"

#include "dialect/blockwise.h"
#include "scalar/runs.h"
#include "transforms/gridwise/tiling.h"

static const Expr *padded(Workgroup *w, const Window *step, const Expr *x, Axis depth) {
  return in_window(w, step, x, depth, expr_like(x, 0));
}

// The ring pads its words with zeros, so their guard matters here only where it tells a word's elements
// apart.
static const Expr *over_words(const Expr *x, const Codes *codes) {
  ExprPool *pool = x->pool;
  Rewrite rewrite = {.done = {.arena = pool->arena}};
  const Expr *guard = codes->words[0]->operands[0];
  if (longest_repeat(guard, codes->along, codes->elements) == codes->elements)
    guard = expr_bool(pool, true);
  for (int i = 0; i < codes->word_count; i++) {
    const Expr *word = expr_argument(pool, i, codes->words[i]->type);
    table_put(&rewrite.done, codes->words[i], expr_select(guard, word, expr_like(word, 0)));
  }
  return rewrite_expr(&rewrite, x);
}

Supply plan_supply(Workgroup *w, const Window *step, Operand operand, Exprs each, const Codes *late) {
  Arena *arena = w->pool->arena;
  Supply supply = {.operand = operand, .layout = operand.wanted};
  for (int i = 0; !late && i < each.count; i++)
    PUSH(arena, supply.operand.elements, padded(w, step, each.at[i], operand.depth));
  if (!late)
    return supply;
  supply.codes = *late;
  supply.operand.is_raw = true;
  Layout fetched = operand.wanted;
  supply.operand.is_transposed =
      operand.is_transposed &&
      layout_before_shuffle(&operand.wanted, &chip_transposed_read(w->chip, 4)->source, &fetched);
  supply.operand.wanted = layout_regrouped(&fetched, late->along, late->elements, late->word_count);
  bool ends_with_group =
      late->along != operand.depth || index_alignment(w->live[operand.depth]) % late->elements == 0;
  const Index *place =
      axis_variable(w->pool, late->along, layout_extent(&supply.operand.wanted, late->along));
  for (int i = 0; i < each.count; i++) {
    const Expr *word = padded(w, step, late[i].words[0], operand.depth);
    PUSH(arena, supply.operand.elements, word_at(&late[i], word, place));
    const Expr *x = over_words(each.at[i], &late[i]);
    bool pads_itself = ends_with_group && is_zero_with_words(each.at[i], &late[i]);
    PUSH(arena, supply.computed,
         in_window(w, step, x, operand.depth, pads_itself ? nullptr : expr_like(x, 0)));
  }
  return supply;
}

// Rows that nothing reads are added until each lane copies a word, so that no wave must branch.
static Operand in_whole_rounds(const Workgroup *w, Operand exponents) {
  Tiling t = tiling_of(w->kernel.tiling);
  Layout own = exponents.wanted;
  own.registers = digits_without(&own.registers, AXIS_S);
  int rows = layout_extent(&own, exponents.side);
  digits_push(&exponents.wanted.registers, (int)(exponent_rows(w->chip, &t, rows) / rows), exponents.side,
              rows);
  Layout grown = exponents.wanted;
  grown.registers = digits_without(&grown.registers, AXIS_S);
  Exprs elements = exponents.elements;
  exponents.elements = (Exprs){};
  for (int i = 0; i < elements.count; i++)
    PUSH(w->pool->arena, exponents.elements, element_overhanging(elements.at[i], &own, &grown));
  return exponents;
}

// The first k that a register of a tile of scales stands for.
static const Index *start_of_block(const Workgroup *w, const Layout *layout, const Mma *mma) {
  Tiling t = tiling_of(w->kernel.tiling);
  if (has_exponents(&w->kernel))
    return index_scale(axis_variable(w->pool, AXIS_K, layout_extent(layout, AXIS_K)), mma->scale_block);
  return index_scale(axis_variable(w->pool, AXIS_PART, t.k_waves), t.k / t.k_waves);
}

Supply plan_scales(Workgroup *w, const Window *step, RegionName region, const Layout *layout,
                   const Mma *mma) {
  Arena *arena = w->pool->arena;
  Window window = window_only(step, USES(AXIS_G) | USES(side_of(region)) | USES(AXIS_K));
  Supply supply = {.layout = *layout};
  for (int i = 0; i < layout_extent(layout, AXIS_S); i++) {
    const Expr *scale = padded(w, &window, of_sibling(w->kernel.scales[region], i), AXIS_K);
    PUSH(arena, supply.computed, expr_substitute(scale, AXIS_K, start_of_block(w, layout, mma)));
  }
  Operand exponents = {.name = region == REGION_A ? "A's scales" : "B's scales",
                       .elements = supply.computed,
                       .side = side_of(region),
                       .depth = AXIS_K,
                       .wanted = *layout,
                       .mma = mma,
                       .is_raw = true,
                       .is_small = true};
  if (!has_exponents(&w->kernel))
    return supply;
  exponents = in_whole_rounds(w, exponents);
  Tiling tiling = tiling_of(w->kernel.tiling);
  if (!plan_operand(w->chip, &tiling, &exponents).direct_bytes)
    return supply;
  supply.operand = exponents;
  supply.codes = (Codes){.word_count = 1, .elements = 1, .along = AXIS_K};
  supply.computed = (Exprs){};
  for (int i = 0; i < exponents.elements.count; i++)
    PUSH(arena, supply.computed, expr_argument(w->pool, 0, exponents.elements.at[i]->type));
  return supply;
}

void declare_supply(Workgroup *w, Supply *supply, int64_t slots) {
  if (supply->operand.elements.count)
    supply->ring = ring_for(w, supply->operand, slots);
}

// Every lane may want any entry.
void load_table(Workgroup *w, Supply *supply) {
  const Expr *read = supply->codes.table;
  if (!read)
    return;
  const Index *entry = axis_variable(w->pool, AXIS_K, table_entries(&supply->codes));
  const Expr *element = expr_read(read->value, entry, expr_below(entry, read->index->range.high + 1));
  Operand table = {.name = "the table",
                   .elements = {&element, 1},
                   .side = AXIS_M,
                   .depth = AXIS_K,
                   .mma = supply->operand.mma,
                   .is_raw = true,
                   .is_table = true};
  digits_push(&table.wanted.registers, table_entries(&supply->codes), AXIS_K, 1);
  digits_push(&table.wanted.lanes, w->chip->wave_size, AXIS_COPY, 0);
  digits_push(&table.wanted.waves, w->waves, AXIS_COPY, 0);
  OperandRing *ring = NEW(w->pool->arena, OperandRing, 1);
  *ring = ring_for(w, table, 1);
  const Index *once = index_constant(&w->pool->indices, 0);
  fill(w, ring, once);
  supply->table = acquire(w, ring, once);
}

static const Expr *read_table(Rewrite *rewrite, const Expr *x) {
  const Supply *supply = rewrite->context;
  const Expr *table = supply->codes.table;
  bool is_entry = table && x->opcode == EXPR_READ && mlirValueEqual(x->value, table->value) &&
                  index_fits(x->index, 0, table->index->range.high);
  return is_entry ? expr_read(supply->table.slot, x->index, x->operands[0]) : x;
}

// A slot has the rows of each sibling in turn.
static const Index *position_in(const Supply *supply, MlirValue slot, int sibling, int word) {
  ExprPool *pool = supply->computed.at[0]->pool;
  const Codes *codes = &supply->codes;
  const LdsLayout *lds = &supply->ring.plan.lds;
  const Index *position = index_constant(&pool->indices, (int64_t)sibling * digits_size(&lds->offsets));
  const Axis axes[] = {supply->operand.side, supply->operand.depth};
  for (int i = 0; i < COUNT(axes); i++) {
    const Index *at = axis_variable(pool, axes[i], layout_extent(&supply->layout, axes[i]));
    if (axes[i] == codes->along)
      at = index_plus(index_scale(index_div(at, codes->elements), codes->word_count), word);
    position = index_add_scaled(
        position, at, axes[i] == lds->offsets.at[0].axis ? 1 : mlirShapedTypeGetDimSize(type_of(slot), 1));
  }
  return position;
}

Factor take(Workgroup *w, const Supply *supply, const Index *trip) {
  Factor factor = supply->ring.value.ptr ? acquire(w, &supply->ring, trip) : (Factor){};
  if (!supply->computed.count)
    return factor;
  Exprs each = {};
  for (int i = 0; i < supply->computed.count; i++) {
    Rewrite from_slots = {.visit = read_table, .context = (void *)supply};
    for (int word = 0; word < supply->codes.word_count; word++)
      from_slots.arguments[word] =
          expr_read(factor.slot, position_in(supply, factor.slot, i, word), expr_bool(w->pool, true));
    PUSH(w->pool->arena, each, rewrite_expr(&from_slots, supply->computed.at[i]));
  }
  return (Factor){.value = build_widened_tile(&w->emitter, &supply->layout, by_sibling(each),
                                              supply->operand.is_transposed),
                  .slot = factor.slot};
}
