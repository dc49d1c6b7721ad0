// From the function's arguments to the Q, K and V that attention multiplies.
#include "generator/attention.h"

Dims stored_shape(HeadLayout layout, int64_t batch, int64_t heads, int64_t sequence, int64_t elements) {
  switch (layout) {
  case LAYOUT_ROWS: return SHAPE(batch * heads, sequence, elements);
  case LAYOUT_COLUMNS: return SHAPE(batch * heads, elements, sequence);
  default: return SHAPE(batch, sequence, heads, elements);
  }
}

static Tensor load_heads(const Attention *a, Tensor stored, HeadLayout layout) {
  if (layout == LAYOUT_ROWS)
    return stored;
  Tensor swapped = tosa_swap(a->g, stored, 1, 2);
  const int64_t *size = swapped.shape.at;
  return layout == LAYOUT_COLUMNS ? swapped
                                  : tosa_reshape(a->g, swapped, SHAPE(size[0] * size[1], size[2], size[3]));
}

Tensor store_heads(const Attention *a, Tensor rows, HeadLayout layout) {
  const int64_t *size = rows.shape.at;
  if (layout == LAYOUT_SEQUENCE_MAJOR)
    rows = tosa_reshape(a->g, rows, SHAPE(a->batch, size[0] / a->batch, size[1], size[2]));
  return layout == LAYOUT_ROWS ? rows : tosa_swap(a->g, rows, 1, 2);
}

// A pool is [page, slot, head, element], and the table names the pages of each batch in order.
static Tensor load_pages(const Attention *a, Tensor pool) {
  Graph *g = a->g;
  const int64_t *size = pool.shape.at;
  Tensor pages = tosa_reshape(g, pool, SHAPE(1, size[0], size[1] * size[2] * size[3]));
  Tensor table = tosa_reshape(g, a->page_table, SHAPE(1, a->batch * a->page_table.shape.at[1]));
  Tensor cache = tosa_reshape(g, tosa_gather(g, pages, table), SHAPE(a->batch, a->p->keys, size[2], size[3]));
  return load_heads(a, cache, LAYOUT_SEQUENCE_MAJOR);
}

// (x, y) becomes (-y, x), where x and y are the two halves of the last axis.
static Tensor quarter_turn(Graph *g, Tensor xy) {
  int axis = xy.shape.rank - 1;
  int64_t half = xy.shape.at[axis] / 2;
  Tensor x = tosa_slice(g, xy, axis, 0, half), y = tosa_slice(g, xy, axis, half, half);
  return tosa_concat(g, tosa_unary(g, "negate", y), x, axis);
}

static Tensor rotate(const Attention *a, Tensor rows) {
  if (a->p->rotary == ROTARY_NONE)
    return rows;
  Graph *g = a->g;
  const int64_t *size = rows.shape.at;
  int64_t rotated = a->cos.shape.at[2];
  Tensor x = tosa_slice(g, rows, 2, 0, rotated);
  Dims planes = a->p->rotary == ROTARY_PAIRS ? SHAPE(size[0], size[1], rotated / 2, 2) : x.shape;
  Tensor turned = tosa_reshape(g, quarter_turn(g, tosa_reshape(g, x, planes)), x.shape);
  Tensor along = tosa_binary(g, "mul", x, a->cos), across = tosa_binary(g, "mul", turned, a->sin);
  x = tosa_binary(g, "add", along, across);
  return rotated == size[2] ? x : tosa_concat(g, x, tosa_slice(g, rows, 2, rotated, size[2] - rotated), 2);
}

// The new rows are the last ones of the live cache: they end at each batch's last key.
static Tensor write_cache(const Attention *a, Tensor cache, Tensor rows) {
  Graph *g = a->g;
  const AttentionProblem *p = a->p;
  Tensor last = tosa_tile(g, tosa_reshape(g, a->last_key, SHAPE(a->batch, 1)), 1, p->kv_heads);
  if (p->cache_write == CACHE_WRITE_SELECT) {
    last = tosa_reshape(g, last, SHAPE(a->batch * p->kv_heads, 1, 1));
    return tosa_select(g, tosa_binary(g, "equal", tosa_ramp(g, SHAPE(1, p->keys, 1)), last), rows, cache);
  }
  Tensor slots = tosa_reshape(g, last, SHAPE(a->batch * p->kv_heads, 1));
  if (p->queries > 1) {
    Tensor first = tosa_binary(g, "sub", slots, tosa_scalar(g, slots, (double)p->queries - 1));
    slots = tosa_binary(g, "add", first, tosa_ramp(g, SHAPE(1, p->queries)));
  }
  return tosa_scatter(g, cache, slots, rows);
}

Operands read_operands(const Attention *a) {
  Operands x = {.q = rotate(a, load_heads(a, a->q, a->q_layout))};
  x.k = a->page_table.name ? load_pages(a, a->k) : load_heads(a, a->k, a->k_layout);
  x.v = a->page_table.name ? load_pages(a, a->v) : load_heads(a, a->v, a->v_layout);
  if (a->p->cache_write != CACHE_WRITE_NONE) {
    x.k = write_cache(a, x.k, rotate(a, load_heads(a, a->new_k, a->q_layout)));
    x.v = write_cache(a, x.v, load_heads(a, a->new_v, a->q_layout));
  }
  return x;
}
