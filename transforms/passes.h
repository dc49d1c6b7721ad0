// The steps from TOSA to the target level, in order. Each leaves alone what is already past it.
#pragma once

#include "scalar/expr.h"

typedef struct {
  const char *perf_config; // strings, or KERNEL=string, joined by semicolons; else each op or rock chooses
  const char *tuned;       // CHIP:KERNEL=string, joined likewise; these replace only rock's own choices
  bool fuse, transposed_reads;
  int key_splits; // 0 lets rock choose
} Options;

// The pool is fresh for each step, so that nothing but the IR passes from one to the next.
typedef bool Step(ExprPool *pool, MlirOperation module, const Options *options);

// The step that a tool takes as soon as it has read a module, so that all else sees TOSA.
bool translate_migraphx(Arena *arena, MlirOperation module);

Step migraphx_to_tosa, tosa_to_rock, fuse_graphs, detect_flash_decoding, assign_buffers, gemm_to_gridwise,
    share_buffers, gridwise_to_blockwise, schedule_loops, blockwise_to_threadwise, interleave_loops,
    merge_launches, seal_one_kernel, rock_to_amdgpu, rock_to_nvvm;
