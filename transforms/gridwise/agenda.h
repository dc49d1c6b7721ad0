// The kernels of a function that are still to be launched, and which of them can go together. Say that these
// wait, in this order:
//
//   Q = x Wq      rotate Q      K = x Wk      rotate K      V = x Wv      a mask      attention
//
// The first launch takes Q, and its siblings K and V, which share x. Each rotation follows its product. The
// mask is small and needs none of them, so it goes beside. The attention needs them all, and starts the next
// launch.
#pragma once

#include "transforms/gridwise/followers.h"

typedef struct {
  Kernel kernel;
  Values reads, writes;
  bool is_taken;
} Item;

typedef LIST(Item *) Items;

// The ops of the kernel level, in runs between which there is nothing but the making of buffers.
typedef LIST(Operations) KernelRuns;
KernelRuns kernel_runs(Arena *arena, MlirOperation root);

// Lifts a run of kernel ops on buffers, and prepares their products for tiling. Reports a failure.
bool list_items(ExprPool *pool, const Chip *chip, Operations ops, Items *out);

// Takes the first item, and the later products that share an operand with it. These all get one name.
Items take_siblings(Items agenda);
Kernel whole_of(Items siblings); // the first, as large as all of them together

// The later row kernels that could follow `host` in a launch that holds `launch`, in order. None is taken.
Followers find_followers(const Chip *chip, Items agenda, const Item *host, Items launch, Items *out_items);

// These take the next item if it is such a kernel, and has nothing to do with `launch`. Else null.
Item *take_small_work(const Chip *chip, Items agenda, Items launch);
Item *take_large_map(const Chip *chip, Items agenda, Items launch);
Item *take_stranger(Items agenda, Items launch); // of any kind
