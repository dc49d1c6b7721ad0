// Workgroups that stay are dealt their tiles in rounds, forwards and then backwards. Under a causal mask a
// tile's work grows with its row, so the order of the tiles decides how evenly that goes. With two
// workgroups, and two heads whose three tiles take 3, 2 and 1 steps:
//
//   head by head     3 2 | 1 3 | 2 1     one workgroup gets 3 + 3 + 2 = 8, and the other 4
//   both together    3 3 | 2 2 | 1 1     each gets 6
//
// No count of heads is good for all sizes, so the deal is played through for each.
#pragma once

#include "layout/index.h"

// How many heads should go together. It divides `heads`. Each has `rows` x `columns` tiles.
int64_t heads_for_even_deal(int workgroups, const Index *heads, const Index *rows, int64_t columns);
