// softmax(mask(Q K^T)) V, with its signature, its grouped heads and its splits of the keys.
#include "generator/attention.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static bool all_below(Integers list, int64_t limit) {
  for (int i = 0; i < list.count; i++)
    if (list.at[i] >= limit)
      return false;
  return true;
}

static bool rises_from_zero(Integers list, int64_t end) {
  for (int i = 1; i < list.count; i++)
    if (list.at[i] < list.at[i - 1])
      return false;
  return list.at[0] == 0 && list.at[list.count - 1] == end;
}

static bool check(const Common *common, const AttentionProblem *p, Error *error) {
  bool transposed = p->transpose_q || p->transpose_k || p->transpose_v || p->transpose_o;
  bool quantised = !strcmp(common->a->name, "i8"), partials = p->splits > 1 && !p->combine_splits;
  int64_t rotated = p->rotary_size ? p->rotary_size : p->head_size;
  const struct {
    bool broken;
    const char *rule;
  } rules[] = {
      {!p->queries || !p->keys || !p->head_size || !p->value_head_size,
       "attention needs -seq_len_q, -seq_len_k, -head_dim_qk and -head_dim_v"},
      {common->a != common->b || (common->a->bits <= 8 && !quantised),
       "attention takes -t f32, f16, bf16 or i8"},
      {strcmp(p->softmax_type, "f32") != 0 && !strstr(p->softmax_type, "f16"),
       "-softmax_dtype must be f32, f16 or bf16"},
      {p->query_heads % p->kv_heads != 0, "-num_heads_q must be a multiple of -num_heads_kv"},
      {p->sequence_major && (transposed || partials),
       "-bshd goes with no -trans flag, and with -split_kv only if there is -combine_splits"},
      {p->page_size && (p->keys % p->page_size || p->transpose_k || p->transpose_v || p->cache_write),
       "-page_size must divide -seq_len_k, and goes with none of -transK, -transV and -cache_write"},
      {p->rotary_size && !p->rotary, "-rotary_dim needs -rotary"},
      {p->rotary && (rotated % 2 || rotated > p->head_size || quantised),
       "-rotary needs a float type, and an even -rotary_dim of at most -head_dim_qk"},
      {p->cache_write && (!p->last_keys.count || p->queries > p->keys),
       "-cache_write needs -current_seq_len, and no more queries than keys"},
      {p->cache_write == CACHE_WRITE_SELECT && p->queries > 1, "-cache_write=select needs -seq_len_q 1"},
      {!p->causal && (p->prefix_offsets.count || p->bottom_right || p->window),
       "-prefix_offset, -bottom_right and -window need -causal"},
      {p->prefix_offsets.count && p->bottom_right,
       "-prefix_offset and -bottom_right both place the diagonal"},
      {p->prefix_offsets.count && p->prefix_offsets.count != common->batch,
       "-prefix_offset needs one value for each of the -g batches"},
      {p->last_keys.count && (p->last_keys.count != common->batch || !all_below(p->last_keys, p->keys)),
       "-current_seq_len needs one value below -seq_len_k for each of the -g batches"},
      {p->look_back >= 0 && !p->last_keys.count, "-sliding_window_size needs -current_seq_len"},
      {p->sequence_starts.count && (p->queries != p->keys || !rises_from_zero(p->sequence_starts, p->keys)),
       "-cu_seqlens must rise from 0 to -seq_len_q, which must equal -seq_len_k"},
      {p->splits > p->keys, "-split_kv must be at most -seq_len_k"},
      {partials && !p->return_lse, "-split_kv needs -return_lse or -combine_splits"},
      {p->sinks && p->splits > 1, "-sinks does not go with -split_kv"},
  };
  for (int i = 0; i < COUNT(rules); i++)
    if (rules[i].broken)
      return fail(error, "%s", rules[i].rule);
  return true;
}

static HeadLayout layout_of(const AttentionProblem *p, bool columns) {
  if (p->sequence_major)
    return LAYOUT_SEQUENCE_MAJOR;
  return columns ? LAYOUT_COLUMNS : LAYOUT_ROWS;
}

static Tensor optional_argument(Graph *g, bool wanted, const char *name, Dims shape, const char *element) {
  return wanted ? graph_argument(g, name, shape, element, nullptr) : (Tensor){};
}

// A run-time argument that carries the values which `rock-run --verify` is to give it.
static Tensor list_argument(Graph *g, const char *name, Integers list) {
  if (!list.count)
    return (Tensor){};
  Text values = {.arena = g->arena};
  for (int i = 0; i < list.count; i++)
    text_printf(&values, "%s%" PRId64, i ? ", " : "rock.values = array<i32: ", list.at[i]);
  text_printf(&values, ">");
  return graph_argument(g, name, SHAPE(list.count), "i32", values.chars);
}

static Tensor cache_argument(const Attention *a, const char *name, HeadLayout layout, int64_t elements,
                             const char *element) {
  const AttentionProblem *p = a->p;
  Dims shape = p->page_size ? SHAPE(a->batch * p->keys / p->page_size, p->page_size, p->kv_heads, elements)
                            : stored_shape(layout, a->batch, p->kv_heads, p->keys, elements);
  return graph_argument(a->g, name, shape, element, nullptr);
}

static void declare_arguments(Attention *a, const char *qk_type, const char *type) {
  Graph *g = a->g;
  const AttentionProblem *p = a->p;
  Dims q_shape = stored_shape(a->q_layout, a->batch, p->query_heads, p->queries, p->head_size);
  a->q = graph_argument(g, "q", q_shape, qk_type, nullptr);
  a->k = cache_argument(a, "k", a->k_layout, p->head_size, qk_type);
  a->v = cache_argument(a, "v", a->v_layout, p->value_head_size, type);
  if (strcmp(qk_type, type) != 0) {
    // Random bytes have a variance of 5461. This scale gives their scores a deviation of 2.
    const char *scale =
        arena_printf(g->arena, "rock.values = array<f32: %.3e>", 2 / (5461 * sqrt((double)p->head_size)));
    a->quantisation_bias = graph_argument(g, "quantisation_bias", SHAPE(1, 1, 1), qk_type, nullptr);
    a->quantisation_scale = graph_argument(g, "quantisation_scale", SHAPE(1, 1, 1), type, scale);
  }
  Dims scores = SHAPE(a->batch * p->query_heads, p->queries, p->keys);
  a->scale = optional_argument(g, p->scale_tensor, "scale", scores, type);
  a->bias = optional_argument(g, p->bias_tensor, "bias", scores, type);
  a->last_key = list_argument(g, "last_key", p->last_keys);
  a->prefix_offset = list_argument(g, "prefix_offset", p->prefix_offsets);
  a->sequence_starts = list_argument(g, "cu_seqlens", p->sequence_starts);
  a->sinks = optional_argument(g, p->sinks, "sinks", SHAPE(p->query_heads), type);
  if (p->page_size)
    a->page_table = graph_argument(g, "page_table", SHAPE(a->batch, p->keys / p->page_size), "i32", nullptr);
  Dims angles = SHAPE(1, p->queries, p->rotary_size ? p->rotary_size : p->head_size);
  a->cos = optional_argument(g, p->rotary, "cos", angles, type);
  a->sin = optional_argument(g, p->rotary, "sin", angles, type);
  Dims new_k = stored_shape(a->q_layout, a->batch, p->kv_heads, p->queries, p->head_size);
  Dims new_v = stored_shape(a->q_layout, a->batch, p->kv_heads, p->queries, p->value_head_size);
  a->new_k = optional_argument(g, p->cache_write, "new_k", new_k, qk_type);
  a->new_v = optional_argument(g, p->cache_write, "new_v", new_v, type);
}

// [n, x, y] becomes [n x copies, x, y], with each matrix's copies side by side.
static Tensor repeat(Graph *g, Tensor x, int64_t copies) {
  if (copies == 1)
    return x;
  const int64_t *size = x.shape.at;
  Tensor copied = tosa_tile(g, tosa_reshape(g, x, SHAPE(size[0], 1, size[1], size[2])), 1, copies);
  return tosa_reshape(g, copied, SHAPE(size[0] * copies, size[1], size[2]));
}

// [n, key, x] becomes [n x split, key, x].
static Tensor split_rows(const Attention *a, Tensor x) {
  Tensor padded = tosa_pad(a->g, x, 1, a->p->splits * a->keys_per_split);
  return tosa_reshape(a->g, padded, SHAPE(x.shape.at[0] * a->p->splits, a->keys_per_split, x.shape.at[2]));
}

// Brings a tensor of [batch x head, query, key] to the shape and type of the scores.
static Tensor like_scores(const Attention *a, Tensor x, Tensor scores) {
  Graph *g = a->g;
  if (a->p->splits > 1) {
    Dims cut = SHAPE(x.shape.at[0], a->p->queries, a->p->splits, a->keys_per_split);
    x = tosa_swap(g, tosa_reshape(g, tosa_pad(g, x, 2, a->p->splits * a->keys_per_split), cut), 1, 2);
  }
  return tosa_cast(g, tosa_reshape(g, x, scores.shape), scores.element);
}

static Tensor times(Graph *g, Tensor x, double factor) {
  return tosa_binary(g, "mul", x, tosa_scalar(g, x, factor));
}

static Tensor write_scores(const Attention *a, Tensor q, Tensor k, const char *tuning) {
  Graph *g = a->g;
  const AttentionProblem *p = a->p;
  q = repeat(g, q, p->splits);
  k = tosa_swap(g, split_rows(a, repeat(g, k, p->query_heads / p->kv_heads)), 1, 2);
  Tensor s = tosa_matmul(g, q, k, tuning);
  if (a->quantisation_scale.name) {
    s = tosa_cast(g, tosa_binary(g, "sub", s, tosa_cast(g, a->quantisation_bias, "i32")), "f32");
    s = tosa_binary(g, "mul", s, tosa_cast(g, a->quantisation_scale, "f32"));
  }
  s = tosa_reshape(g, s, scores_shape(a, a->batch, p->query_heads, p->splits, p->queries, a->keys_per_split));
  if (p->softmax_scale != 0)
    s = times(g, s, p->softmax_scale);
  if (a->scale.name)
    s = tosa_binary(g, "mul", s, like_scores(a, a->scale, s));
  if (a->bias.name)
    s = tosa_binary(g, "add", s, like_scores(a, a->bias, s));
  if (p->soft_cap != 0)
    s = times(g, tosa_unary(g, "tanh", times(g, s, 1 / p->soft_cap)), p->soft_cap);
  return mask_scores(a, tosa_cast(g, s, p->softmax_type));
}

typedef struct {
  Tensor weights, shift, sum;
} Softmax;

// A sink, if there is one, joins the denominator only.
static Softmax write_softmax(Graph *g, Tensor logits, int axis, Tensor sink) {
  Tensor shift = tosa_reduce(g, "max", logits, axis);
  if (sink.name)
    shift = tosa_binary(g, "maximum", shift, sink);
  Tensor powers = tosa_unary(g, "exp", tosa_binary(g, "sub", logits, shift));
  Tensor sum = tosa_reduce(g, "sum", powers, axis);
  if (sink.name)
    sum = tosa_binary(g, "add", sum, tosa_unary(g, "exp", tosa_binary(g, "sub", sink, shift)));
  return (Softmax){
      .weights = tosa_binary(g, "mul", powers, tosa_unary(g, "reciprocal", sum)), .shift = shift, .sum = sum};
}

static Tensor log_sum_exp(Graph *g, Softmax softmax) {
  return tosa_binary(g, "add", softmax.shift, tosa_unary(g, "log", softmax.sum));
}

// Weighs each split's output by a second softmax, over the splits' log-sum-exps, which it returns.
static Softmax combine_splits(const Attention *a, Softmax partial, Tensor *output) {
  Graph *g = a->g;
  const AttentionProblem *p = a->p;
  Softmax whole = write_softmax(g, tosa_cast(g, log_sum_exp(g, partial), "f32"), 2, (Tensor){});
  Dims outputs = scores_shape(a, a->batch, p->query_heads, p->splits, p->queries, p->value_head_size);
  Tensor weighed = tosa_binary(g, "mul", tosa_reshape(g, *output, outputs), whole.weights);
  *output = tosa_reshape(g, tosa_reduce(g, "sum", weighed, 2),
                         SHAPE(a->batch * p->query_heads, p->queries, p->value_head_size));
  return whole;
}

bool write_attention(Graph *g, const Common *common, const AttentionProblem *p, Error *error) {
  if (!check(common, p, error))
    return false;
  Attention a = {.g = g,
                 .p = p,
                 .batch = common->batch,
                 .keys_per_split = (p->keys + p->splits - 1) / p->splits,
                 .q_layout = layout_of(p, p->transpose_q),
                 .k_layout = layout_of(p, !p->transpose_k), // rocmlir-gen's plain K is [element, key]
                 .v_layout = layout_of(p, p->transpose_v),
                 .o_layout = layout_of(p, p->transpose_o)};
  declare_arguments(&a, common->a->name, common->a->kind == NUMBER_FLOAT ? common->a->name : "f16");

  Operands x = read_operands(&a);
  Tensor scores = write_scores(&a, x.q, x.k, common->tuning), sink = {};
  if (p->sinks)
    sink = tosa_cast(g, tosa_reshape(g, a.sinks, SHAPE(1, p->query_heads, 1, 1)), scores.element);
  Softmax softmax = write_softmax(g, scores, scores.shape.rank - 1, sink);
  Tensor v = split_rows(&a, repeat(g, x.v, p->query_heads / p->kv_heads));
  Tensor weights = tosa_reshape(g, softmax.weights, SHAPE(v.shape.at[0], p->queries, a.keys_per_split));
  Tensor output = tosa_matmul(g, tosa_cast(g, weights, v.element), v, nullptr);
  if (p->splits > 1 && p->combine_splits)
    softmax = combine_splits(&a, softmax, &output);

  if (p->return_lse) {
    Tensor lse = tosa_reshape(g, log_sum_exp(g, softmax), SHAPE(output.shape.at[0], p->queries));
    graph_result(g, tosa_cast(g, lse, common->result), nullptr);
  }
  graph_result(g, store_heads(&a, tosa_cast(g, output, common->result), a.o_layout), nullptr);
  if (p->cache_write != CACHE_WRITE_NONE) {
    graph_result(g, store_heads(&a, x.k, a.k_layout), "rock.alias_arg = 1 : i64");
    graph_result(g, store_heads(&a, x.v, a.v_layout), "rock.alias_arg = 2 : i64");
  }
  return true;
}
