#include "driver/pipeline.h"

#include "dialect/arch.h"
#include "dialect/rock.h"
#include "target/binary.h"
#include "transforms/passes.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_KEY_SPLITS = 1024 };

static bool to_instructions(ExprPool *pool, MlirOperation module, const Options *options) {
  static Step *const conversions[] = {[VENDOR_AMD] = rock_to_amdgpu, [VENDOR_NVIDIA] = rock_to_nvvm};
  return conversions[chip_of(module)->vendor](pool, module, options);
}

static bool to_binary(ExprPool *pool, MlirOperation module, const Options *) {
  return compile_to_binary(kernel_modules(pool->arena, module), chip_of(module), (Progress){});
}

static const struct {
  Step *run;
  const char *level; // that it reaches, if it is the last step to it
} steps[] = {
    {migraphx_to_tosa, nullptr},
    {tosa_to_rock, nullptr},
    {detect_flash_decoding, "kernel"},
    {assign_buffers, nullptr},
    {gemm_to_gridwise, nullptr},
    {share_buffers, "gridwise"},
    {gridwise_to_blockwise, "blockwise"},
    {schedule_loops, nullptr},
    {blockwise_to_threadwise, nullptr},
    {interleave_loops, nullptr},
    {merge_launches, nullptr},
    {seal_one_kernel, "threadwise"},
    {to_instructions, "target"},
    {to_binary, ""},
};

// Every pass takes the same options, and heeds those that concern it.
enum { ARCH, PERF_CONFIG, TUNED, LDS_TRANSPOSE, SPLIT_KV, FUSE, ONE_KERNEL, UNTIL };
#define COMMON_OPTIONS                                                                                       \
  [ARCH] = {"arch", "the chip; by default the one that the attributes name"},                                \
  [PERF_CONFIG] = {"perf-config", "a tiling, as one of rocMLIR's strings"},                                  \
  [TUNED] = {"tuned", "CHIP:KERNEL=string for each tuned kernel, joined by semicolons"},                     \
  [LDS_TRANSPOSE] = {"lds-transpose", "on or off: whether to use transposed LDS reads"},                     \
  [SPLIT_KV] = {"split-kv",                                                                                  \
                "auto, off or a number: among how many workgroups to share an attention's keys"},            \
  [FUSE] = {"fuse", "on or off: whether ops share kernels"},                                                 \
  [ONE_KERNEL] = {                                                                                           \
      "one-kernel",                                                                                          \
      "on or off: whether to mark the module as one kernel; by default only one of MIGraphX's is"}

static bool parse_switch(MlirOperation module, const char *name, const char *value, bool *out) {
  *out = strcmp(value, "off") != 0;
  return !*out || !*value || strcmp(value, "on") == 0 ||
         error_at(mlirOperationGetLocation(module), "%s must be on or off, not '%s'", name, value);
}

static bool parse_splits(MlirOperation module, const char *value, int *out) {
  char *end;
  long number = strtol(value, &end, 10);
  bool counted = !*end && number >= 1 && number <= MAX_KEY_SPLITS;
  *out = counted ? (int)number : strcmp(value, "off") == 0;
  return *out || !*value || strcmp(value, "auto") == 0 ||
         error_at(mlirOperationGetLocation(module),
                  "split-kv must be auto, off or a number from 1 to %d, not '%s'", MAX_KEY_SPLITS, value);
}

static bool run_step(Step *step, MlirOperation module, const char *const *values) {
  Options options = {.perf_config = values[PERF_CONFIG], .tuned = values[TUNED]};
  bool is_one_kernel = false;
  if ((*values[ONE_KERNEL] && !parse_switch(module, "one-kernel", values[ONE_KERNEL], &is_one_kernel)) ||
      !parse_switch(module, "lds-transpose", values[LDS_TRANSPOSE], &options.transposed_reads) ||
      !parse_switch(module, "fuse", values[FUSE], &options.fuse) ||
      !parse_splits(module, values[SPLIT_KV], &options.key_splits) ||
      (*values[ARCH] && !settle_chip(module, values[ARCH])))
    return false;
  if (!*values[ONE_KERNEL])
    is_one_kernel = options.fuse && is_migraphx_kernel(module);
  if (is_one_kernel)
    op_set_attribute(module, ROCK_ONE_KERNEL, mlirUnitAttrGet(mlirOperationGetContext(module)));
  Arena arena = {};
  bool done = step(expr_pool_create(&arena, mlirOperationGetContext(module)), module, &options);
  arena_free(&arena);
  return done;
}

static bool run_pipeline(MlirOperation module, const char *const *values) {
  int last = 0;
  while (last < COUNT(steps) && !(steps[last].level && strcmp(steps[last].level, values[UNTIL]) == 0))
    last++;
  if (last == COUNT(steps))
    return error_at(mlirOperationGetLocation(module),
                    "until must be kernel, gridwise, blockwise, threadwise or target, not '%s'",
                    values[UNTIL]);
  bool fine = settle_chip(module, values[ARCH]);
  for (int i = 0; fine && i <= last; i++)
    fine = run_step(steps[i].run, module, values);
  return fine;
}

#define STEP_PASS(step, name, summary)                                                                       \
  static bool run_##step(MlirOperation module, const char *const *values) {                                  \
    return run_step(step, module, values);                                                                   \
  }                                                                                                          \
  static const PassDef step##_pass = {name, summary, {COMMON_OPTIONS}, run_##step}

STEP_PASS(migraphx_to_tosa, "migraphx-to-tosa", "Rewrite MIGraphX's modules in TOSA, on flat storage");
STEP_PASS(tosa_to_rock, "tosa-to-rock", "Rewrite TOSA graphs as fused kernels");
STEP_PASS(fuse_graphs, "rock-fuse", "Fuse kernels, as tosa-to-rock does with those that it makes");
STEP_PASS(detect_flash_decoding, "rock-detect-flash-decoding", "Fold a split of the keys into its attention");
STEP_PASS(assign_buffers, "rock-assign-buffers", "Give each tensor a flat memref");
STEP_PASS(gemm_to_gridwise, "rock-gemm-to-gridwise", "Choose each kernel's tiling");
STEP_PASS(share_buffers, "rock-share-buffers", "Let temporaries share memory by lifetime");
STEP_PASS(gridwise_to_blockwise, "rock-gridwise-to-blockwise",
          "Write each kernel as the program of a workgroup");
STEP_PASS(schedule_loops, "rock-schedule-loops", "Pipeline the loops, and derive barriers and waits");
STEP_PASS(blockwise_to_threadwise, "rock-blockwise-to-threadwise",
          "Write each kernel as the program of a lane");
STEP_PASS(interleave_loops, "rock-interleave-loops",
          "Spread reads, loads and arithmetic among matrix instructions");
STEP_PASS(merge_launches, "rock-merge-launches", "Make one launch of those that lie beside each other");
STEP_PASS(seal_one_kernel, "rock-seal-one-kernel",
          "Give the one kernel of a marked module its name and its constants");
STEP_PASS(rock_to_amdgpu, "rock-to-amdgpu", "Select AMD instructions");
STEP_PASS(rock_to_nvvm, "rock-to-nvvm", "Select NVIDIA instructions");

static const PassDef pipeline_pass = {
    .name = "rock-pipeline",
    .summary = "Lower from any level to a linked code object",
    .options = {COMMON_OPTIONS,
                [UNTIL] = {"until", "stop at kernel, gridwise, blockwise, threadwise or target"}},
    .run = run_pipeline};

const PassDef *const rock_passes[] = {&migraphx_to_tosa_pass,
                                      &tosa_to_rock_pass,
                                      &fuse_graphs_pass,
                                      &detect_flash_decoding_pass,
                                      &assign_buffers_pass,
                                      &gemm_to_gridwise_pass,
                                      &share_buffers_pass,
                                      &gridwise_to_blockwise_pass,
                                      &schedule_loops_pass,
                                      &blockwise_to_threadwise_pass,
                                      &interleave_loops_pass,
                                      &merge_launches_pass,
                                      &seal_one_kernel_pass,
                                      &rock_to_amdgpu_pass,
                                      &rock_to_nvvm_pass,
                                      &pipeline_pass,
                                      nullptr};

void register_rock_passes(void) {
  for (const PassDef *const *pass = rock_passes; *pass; pass++)
    bridge_register_pass(*pass, &rock_dialect);
}
