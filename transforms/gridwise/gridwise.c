// Gives each kernel its tiling.
#include "transforms/gridwise/tiling.h"

#include "dialect/arch.h"
#include "transforms/attention/attention.h"
#include "transforms/passes.h"

#include <string.h>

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

// One entry of the perf-config option: a string for every kernel of its kind, or KERNEL=string.
typedef struct {
  const char *kernel, *text;
  bool applied;
} Request;

typedef LIST(Request) Requests;

static Requests parse_requests(Arena *arena, const char *option) {
  Requests requests = {};
  char *rest = arena_printf(arena, "%s", option);
  for (char *entry; (entry = strsep(&rest, ";"));) {
    char *kernel = strchr(entry, '=') ? strsep(&entry, "=") : nullptr;
    if (*entry || kernel)
      PUSH(arena, requests, (Request){kernel, .text = entry});
  }
  return requests;
}

// A kernel's digest changes with its configuration, so a name may have any, or none.
static bool names_kernel(const char *name, const char *stem) {
  enum { DIGEST_DIGITS = 10 };
  if (strncmp(name, stem, strlen(stem)) != 0)
    return false;
  const char *digest = name + strlen(stem);
  return !*digest || (*digest == '_' && strlen(digest + 1) == DIGEST_DIGITS &&
                      strspn(digest + 1, "0123456789abcdef") == DIGEST_DIGITS);
}

static const char *requested_config(Requests requests, const Kernel *kernel) {
  const Request *best = nullptr;
  for (Request *request = requests.at; request < requests.at + requests.count; request++)
    if (request->kernel ? names_kernel(request->kernel, kernel_stem(kernel))
                        : perf_config_is_for(request->text, kernel->kind)) {
      request->applied = true;
      best = best && best->kernel && !request->kernel ? best : request;
    }
  return best ? best->text : "";
}

// A tuning file serves many graphs, and a name says only a kernel's shape, so what does not fit is passed
// over.
static const char *tuned_config(const Chip *chip, Kernel *kernel, const char *tuned) {
  Arena *arena = kernel->pool->arena;
  const char *key = arena_printf(arena, ";%s:%s=", chip->name, kernel_stem(kernel));
  const char *found = strstr(arena_printf(arena, ";%s", tuned), key);
  if (!found)
    return "";
  const char *text = arena_printf(arena, "%.*s", (int)strcspn(found + strlen(key), ";"), found + strlen(key));
  const char *fault = perf_config_is_for(text, kernel->kind)
                          ? parse_perf_config(chip, kernel, text, &(Config){})
                          : "it is for another kind of kernel";
  kernel_note(kernel, "%s",
              fault ? arena_printf(arena, "the tuned %s cannot work: %s", text, fault) : "tuned");
  return fault ? "" : text;
}

static bool configure(const Chip *chip, Kernel *kernel, const char *text, const Options *options,
                      Config *out) {
  const Origin *origin = &kernel->origin;

  if (!*text && origin->perf_config.ptr) {
    if (!mlirAttributeIsAString(origin->perf_config))
      return error_at(origin->location, "perf_config must be a string");
    text = string_copy(kernel->pool->arena, mlirStringAttrGetValue(origin->perf_config));
    // An attention that is not recognised, such as one over a single key, must still compile.
    if (kernel->kind == KERNEL_GEMM && perf_config_is_for(text, KERNEL_ATTENTION)) {
      kernel_note(kernel, "ignores '%s', since this matmul is no part of an attention", text);
      text = "";
    }
  }
  if (!*text && *options->tuned && !origin->schedule_version.ptr)
    text = tuned_config(chip, kernel, options->tuned);
  if (*text) {
    const char *fault = perf_config_is_for(text, kernel->kind) ? parse_perf_config(chip, kernel, text, out)
                                                               : "it is for another kind of kernel";
    if (!fault && kernel->kind == KERNEL_ATTENTION && options->key_splits)
      out->split = options->key_splits;
    return !fault || error_at(origin->location, "perf_config '%s' cannot work: %s", text, fault);
  }
  MlirAttribute version = origin->schedule_version;
  int64_t schedule = !version.ptr                       ? SCHEDULE_FREE
                     : mlirAttributeIsAInteger(version) ? mlirIntegerAttrGetValueInt(version)
                                                        : -1;
  if (schedule < 0 || schedule > LAST_ROCMLIR_SCHEDULE)
    return error_at(origin->location, "schedule_version must be 1, 2, 3 or 4");
  *out = kernel->kind == KERNEL_GEMM
             ? choose_gemm_config(chip, kernel, (int)schedule)
             : choose_attention_config(chip, kernel, (int)schedule, options->key_splits);
  return true;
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
  if (!prepare_for_tiling(chip, &kernel) ||
      !configure(chip, &kernel, requested_config(requests, &kernel), options, &config))
    return false;
  config.tiling.transposed_reads = options->transposed_reads;
  kernel.tiling = tiling_attribute(b->context, &config.tiling);
  kernel.origin.perf_config = kernel.origin.schedule_version = (MlirAttribute){};
  kernel_note(&kernel, "perf_config: %s", perf_config_text(chip, &kernel, &config));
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
  for (const Request *request = requests.at; kernels.count && request < requests.at + requests.count;
       request++)
    if (!request->applied)
      return error_at(mlirOperationGetLocation(module), "perf_config '%s' cannot work: the graph has no %s%s",
                      request->text, request->kernel ? "GEMM or attention named " : "",
                      request->kernel                                  ? request->kernel
                      : perf_config_is_for(request->text, KERNEL_GEMM) ? "GEMM"
                                                                       : "attention");
  return true;
}
