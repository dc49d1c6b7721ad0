#include "generator/operations.h"

#include "target/chips.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct {
  const char *flag;    // rocmlir-gen's name; MLIR's own is taken too
  const char *element; // in MLIR
  const char *result;  // of a product, unless a flag says otherwise
  bool if_native;      // the row holds only on a chip that multiplies this type
} TypeName;

static const TypeName type_names[] = {
    {"f32", "f32", "f32", false},        {"f16", "f16", "f16", false},
    {"bf16", "bf16", "bf16", false},     {"i8", "i8", "i32", false},
    {"i32", "i32", nullptr, false},      {"fp8", "f8E4M3FN", "f32", true},
    {"bf8", "f8E5M2", "f32", true},      {"fp8", "f8E4M3FNUZ", "f32", false},
    {"bf8", "f8E5M2FNUZ", "f32", false}, {"i4", "i4", "i32", false},
    {"fp4", "f4E2M1FN", "f32", false},   {"fp6", "f6E2M3FN", "f32", false},
    {"bf6", "f6E3M2FN", "f32", false},
};

static bool multiplies(const Chip *chip, const char *element) {
  for (const Mma *mma = chip->mmas; mma->size; mma++)
    if (mma_takes(mma, element, element))
      return true;
  return false;
}

static const TypeName *find_type(const Chip *chip, const char *name) {
  for (const TypeName *row = type_names; row < type_names + COUNT(type_names); row++)
    if (!strcmp(name, row->element) ||
        (!strcmp(name, row->flag) && (!row->if_native || multiplies(chip, row->element))))
      return row;
  return nullptr;
}

static const ElementInfo *info_of(const TypeName *type) {
  ElementType element = {};
  element_named(type->element, &element);
  return element_info(element);
}

// Two small floats, or any float with weights of under 8 bits. With scales, the weights may have 8 bits too.
static bool can_pair(const ElementInfo *a, const ElementInfo *b, bool is_scaled) {
  if (a == b)
    return true;
  bool are_small_floats = a->bits <= 8 && b->bits <= 8 && b->kind == NUMBER_FLOAT;
  return a->kind == NUMBER_FLOAT && (are_small_floats || b->bits < 8 || (is_scaled && b->bits == 8));
}

static bool resolve_types(const Problem *problem, const Chip *chip, Common *common, Error *error) {
  size_t first = strcspn(problem->type, "_");
  char first_name[16];
  snprintf(first_name, sizeof first_name, "%.*s", (int)first, problem->type);
  const TypeName *a = find_type(chip, first_name);
  const TypeName *b = problem->type[first] ? find_type(chip, problem->type + first + 1) : a;
  if (!a || !b || !a->result || !can_pair(info_of(a), info_of(b), problem->gemm.is_scaled))
    return fail(error,
                "-t is '%s', but takes f32, f16, bf16, i8, i4, fp8, bf8, fp6, bf6, fp4, or a pair such as "
                "fp8_bf8, fp8_fp4 or bf16_i4",
                problem->type);
  *common = (Common){
      .batch = problem->batch, .a = info_of(a), .b = info_of(b), .result = a->result, .tuning = nullptr};
  if (problem->gemm.is_scaled && common->a->kind != NUMBER_FLOAT)
    common->result = "f32";
  if (problem->operation == OPERATION_ATTENTION && !strcmp(a->element, "i8"))
    common->result = "f16";
  if (!problem->result_type)
    return true;
  const TypeName *result = find_type(chip, problem->result_type);
  if (!result)
    return fail(error, "-out_datatype is '%s', but takes i32, or one type that -t takes",
                problem->result_type);
  common->result = result->element;
  return true;
}

static bool resolve_tuning(Graph *g, const Problem *problem, Common *common, Error *error) {
  bool configured = problem->perf_config && *problem->perf_config;
  if (configured && problem->schedule_version)
    return fail(error, "-perf_config already holds a schedule, so it does not go with -schedule_version");
  if (problem->schedule_version > 4)
    return fail(error, "-schedule_version must be 1, 2, 3 or 4");
  if (configured)
    common->tuning = arena_printf(g->arena, "perf_config = %s", graph_quote(g, problem->perf_config));
  if (problem->schedule_version)
    common->tuning =
        arena_printf(g->arena, "schedule_version = %" PRId64 " : i64", problem->schedule_version);
  return true;
}

static bool write_problem(Graph *g, const Problem *problem, Error *error) {
  const Chip *chip = chip_find(problem->arch, strlen(problem->arch));
  if (!chip)
    return fail(error, "-arch is '%s', which names no chip that rock knows", problem->arch);
  Common common;
  if (!resolve_types(problem, chip, &common, error) || !resolve_tuning(g, problem, &common, error))
    return false;
  switch (problem->operation) {
  case OPERATION_GEMM: return write_gemm(g, &common, &problem->gemm, error);
  case OPERATION_ATTENTION: return write_attention(g, &common, &problem->attention, error);
  case OPERATION_CONV: return write_convolution(g, &common, &problem->convolution, ROLE_OUTPUT, error);
  case OPERATION_CONV_BWD_DATA:
    return write_convolution(g, &common, &problem->convolution, ROLE_INPUT, error);
  case OPERATION_CONV_BWD_WEIGHT:
    return write_convolution(g, &common, &problem->convolution, ROLE_FILTER, error);
  case OPERATION_GEMM_GEMM:
  case OPERATION_CONV_GEMM: return write_pair(g, &common, problem, error);
  default: return fail(error, "choose an -operation, such as gemm, conv or attention");
  }
}

const char *problem_text(Arena *arena, const Problem *problem, Error *error) {
  Graph g = graph_start(arena);
  static const char *const functions[] = {[OPERATION_GEMM] = "rock_gemm",
                                          [OPERATION_ATTENTION] = "rock_attention",
                                          [OPERATION_CONV] = "rock_conv",
                                          [OPERATION_CONV_BWD_DATA] = "rock_conv_bwd_data",
                                          [OPERATION_CONV_BWD_WEIGHT] = "rock_conv_bwd_weight",
                                          [OPERATION_GEMM_GEMM] = "rock_gemm_gemm",
                                          [OPERATION_CONV_GEMM] = "rock_conv_gemm"};
  const char *function = functions[problem->operation];
  return write_problem(&g, problem, error) ? graph_text(&g, function, problem->arch) : nullptr;
}
