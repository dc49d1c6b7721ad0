// Masks, spelled as exporters spell them: comparisons of constant ramps, each feeding a select.
#include "generator/attention.h"

#include <math.h>

Dims scores_shape(const Attention *a, int64_t batch, int64_t heads, int64_t splits, int64_t queries,
                  int64_t keys) {
  return a->p->splits > 1 ? SHAPE(batch, heads, splits, queries, keys) : SHAPE(batch, heads, queries, keys);
}

static Tensor per_batch(const Attention *a, Tensor values) {
  return tosa_reshape(a->g, values, scores_shape(a, a->batch, 1, 1, 1, 1));
}

static Tensor plus(Graph *g, Tensor x, int64_t constant) {
  return constant ? tosa_binary(g, "add", x, tosa_scalar(g, x, (double)constant)) : x;
}

static Tensor drop_where_greater(Graph *g, Tensor scores, Tensor x, Tensor y) {
  Tensor dropped = tosa_binary(g, "greater", x, y);
  return tosa_select(g, dropped, tosa_scalar(g, scores, -INFINITY), scores);
}

// The last key that each query sees under a causal mask.
static Tensor diagonal(const Attention *a) {
  Graph *g = a->g;
  const AttentionProblem *p = a->p;
  Tensor query = tosa_ramp(g, scores_shape(a, 1, 1, 1, p->queries, 1));
  if (a->prefix_offset.name)
    return tosa_binary(g, "add", query, per_batch(a, a->prefix_offset));
  if (p->bottom_right && a->last_key.name)
    return tosa_binary(g, "add", query, plus(g, per_batch(a, a->last_key), 1 - p->queries));
  // An exporter adds the difference even when it is zero.
  return p->bottom_right ? tosa_binary(g, "add", query, tosa_scalar(g, query, (double)(p->keys - p->queries)))
                         : query;
}

// Keeps each token of a packed batch within its own sequence.
static Tensor mask_other_sequences(const Attention *a, Tensor scores, Tensor key) {
  Graph *g = a->g;
  Tensor starts = tosa_reshape(g, a->sequence_starts, SHAPE(1, a->sequence_starts.shape.at[0]));
  Tensor later = tosa_binary(g, "greater", starts, tosa_ramp(g, SHAPE(a->p->queries, 1)));
  Tensor first = tosa_reduce(g, "max", tosa_select(g, later, tosa_scalar(g, starts, 0), starts), 1);
  Tensor beyond = tosa_scalar(g, starts, (double)a->p->keys);
  Tensor end = tosa_reduce(g, "min", tosa_select(g, later, starts, beyond), 1);
  Dims per_query = scores_shape(a, 1, 1, 1, a->p->queries, 1);
  scores = drop_where_greater(g, scores, tosa_reshape(g, first, per_query), key);
  return drop_where_greater(g, scores, key, plus(g, tosa_reshape(g, end, per_query), -1));
}

Tensor mask_scores(const Attention *a, Tensor scores) {
  Graph *g = a->g;
  const AttentionProblem *p = a->p;
  bool padded = a->keys_per_split * p->splits > p->keys;
  if (!p->causal && !a->last_key.name && !a->sequence_starts.name && !padded)
    return scores;
  Tensor key = tosa_ramp(g, scores_shape(a, 1, 1, p->splits, 1, a->keys_per_split));
  if (padded)
    scores = drop_where_greater(g, scores, key, tosa_scalar(g, key, (double)p->keys - 1));
  if (a->last_key.name)
    scores = drop_where_greater(g, scores, key, per_batch(a, a->last_key));
  if (p->look_back >= 0)
    scores = drop_where_greater(g, scores, plus(g, per_batch(a, a->last_key), -p->look_back), key);
  if (p->causal)
    scores = drop_where_greater(g, scores, key, diagonal(a));
  if (p->window)
    scores = drop_where_greater(g, scores, plus(g, diagonal(a), 1 - p->window), key);
  return a->sequence_starts.name ? mask_other_sequences(a, scores, key) : scores;
}
