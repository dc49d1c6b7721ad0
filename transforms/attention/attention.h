// The rewrites that make and shape rock.attention.
#pragma once

#include "transforms/graph.h"

// In an unfused graph, turns each product of softmax weights into one kernel that never stores the scores.
void recognize_attention(Graph *graph);

// Moves the masks that keep a run of keys for each query out of the scores, and into the first and last key.
void extract_band(const Graph *graph, Kernel *attention);

// Moves constant factors of Q and K into the scores, so that both can be loaded as they are.
void hoist_scales(Kernel *attention);

// Where the graph itself splits the keys, makes each part a batch of its own.
void spread_parts(Kernel *attention);

// The factor, if the scores are only a positive constant times the product. Else 0.
double plain_score_scale(const Kernel *attention);
