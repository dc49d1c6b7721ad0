// The state that the parts of the attention generator share.
#pragma once

#include "generator/operations.h"

// How a tensor of heads lies in memory.
typedef enum {
  LAYOUT_ROWS,           // [batch x head, sequence, element]; every layout is read as this one
  LAYOUT_COLUMNS,        // [batch x head, element, sequence]
  LAYOUT_SEQUENCE_MAJOR, // [batch, sequence, head, element]
} HeadLayout;

typedef struct {
  Graph *g;
  const AttentionProblem *p;
  int64_t batch, keys_per_split;
  HeadLayout q_layout, k_layout, v_layout, o_layout;
  // The function's arguments, in order. Those of features that are off have no name.
  Tensor q, k, v, quantisation_bias, quantisation_scale, scale, bias, last_key, prefix_offset;
  Tensor sequence_starts, sinks, page_table, cos, sin, new_k, new_v;
} Attention;

// attention_operands.c

typedef struct {
  Tensor q, k, v; // all as rows
} Operands;

Dims stored_shape(HeadLayout layout, int64_t batch, int64_t heads, int64_t sequence, int64_t elements);
// From rows to a layout.
Tensor store_heads(const Attention *a, Tensor rows, HeadLayout layout);
// Follows the page table, applies the rotary embedding and writes the cache.
Operands read_operands(const Attention *a);

// attention_masks.c

// Scores are [batch, head, split, query, key], without the split when there is only one.
Dims scores_shape(const Attention *a, int64_t batch, int64_t heads, int64_t splits, int64_t queries,
                  int64_t keys);
// Puts -inf wherever a query must not see a key.
Tensor mask_scores(const Attention *a, Tensor scores);
