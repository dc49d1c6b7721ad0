// Gives each kernel its tiling.
#include "transforms/gridwise/tiling.h"

#include "dialect/arch.h"
#include "transforms/attention/attention.h"
#include "transforms/gridwise/requests.h"

// 8-bit floats that the chip cannot multiply are widened on load. bf16 holds every one of them exactly.
static bool widen_operands(const Chip *chip, Kernel *kernel, Part first, Part last) {
  enum { ANY_SIZE = 16 };
  const Expr **parts = kernel->parts;
  if (best_mma(chip, parts[first], parts[last], ANY_SIZE, 0))
    return true;
  MlirType from[] = {parts[first]->type, parts[last]->type}, to = kernel->pool->f32;
  if (!type_is_float(from[0]))
    return error_at(kernel->origin.location, "%s has no matrix instruction for %s", chip->name,
                    type_text(kernel->pool->arena, from[0]));
  if (type_bits(from[0]) == 8 || type_bits(from[1]) == 8)
    to = type_bits(from[0]) > 8   ? from[0]
         : type_bits(from[1]) > 8 ? from[1]
                                  : mlirBF16TypeGet(kernel->pool->context);
  for (Part part = first; part <= last; part++)
    parts[part] = expr_convert(parts[part], to);
  kernel_note(kernel, "widens %s to %s on load, since %s has no instruction for it",
              type_text(kernel->pool->arena, from[0]), type_text(kernel->pool->arena, to), chip->name);
  return true;
}

bool prepare_for_tiling(const Chip *chip, Kernel *kernel) {
  kernel->origin.stem = string_attribute(kernel->pool->context, kernel_stem(kernel));
  if (kernel->kind == KERNEL_ATTENTION)
    spread_parts(kernel);
  group_batches(kernel);
  return widen_operands(chip, kernel, PART_A, PART_B) &&
         (kernel->kind != KERNEL_ATTENTION || widen_operands(chip, kernel, PART_V, PART_V));
}

Config choose_config(const Chip *chip, const Kernel *kernel, int schedule, int key_splits) {
  return kernel->kind == KERNEL_GEMM ? choose_gemm_config(chip, kernel, schedule)
                                     : choose_attention_config(chip, kernel, schedule, key_splits);
}

static void build_rows(Builder *b, const Chip *chip, Kernel rows) {
  Layout layout = choose_rows_layout(chip, &rows);
  rows.kind = KERNEL_REDUCE; // a map is a row kernel with no reductions
  rows.tiling = layout_attribute(b->context, &layout);
  kernel_build(b, &rows);
}

static bool tile_kernel(Builder *b, const Chip *chip, Kernel kernel, Requests requests,
                        const Options *options) {
  if (kernel.kind == KERNEL_MAP || kernel.kind == KERNEL_REDUCE) {
    build_rows(b, chip, kernel);
    return true;
  }
  Config config;
  if (!prepare_for_tiling(chip, &kernel) || !configure(chip, &kernel, requests, options, &config))
    return false;
  config.tiling.transposed_reads = options->transposed_reads;
  kernel.tiling = tiling_attribute(b->context, &config.tiling);
  kernel.origin.perf_config = kernel.origin.schedule_version = (MlirAttribute){};
  kernel_note(&kernel, "perf_config: %s", perf_config_text(chip, &kernel, &config));
  kernel_note(&kernel, "in full: %s", named_config_text(&kernel, config));
  if (config.split == 1) {
    kernel_build(b, &kernel);
    return true;
  }
  SplitKernel split = split_kernel(b, &kernel, &config);
  kernel_build(b, &split.parts);
  build_rows(b, chip, split.combine);
  return true;
}

bool gemm_to_gridwise(ExprPool *pool, MlirOperation module, const Options *options) {
  Operations ops = ops_within(pool->arena, module), kernels = {};
  Requests requests = parse_requests(pool->arena, options->perf_config);
  for (int i = 0; i < ops.count; i++)
    if (kernel_form_of(ops.at[i]) && !is_gridwise(ops.at[i]))
      PUSH(pool->arena, kernels, ops.at[i]);
  for (int i = 0; i < kernels.count; i++) {
    MlirOperation op = kernels.at[i];
    if (mlirOperationGetNumResults(op))
      return op_error(op, "still writes tensors; run --rock-assign-buffers first");
    const Chip *chip = require_chip(op);
    Builder b = builder_before(pool->arena, op);
    if (!chip || !tile_kernel(&b, chip, kernel_lift(pool, op), requests, options))
      return false;

    mlirOperationDestroy(op);
  }
  return !kernels.count || check_all_applied(mlirOperationGetLocation(module), requests);
}
