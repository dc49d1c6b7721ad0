#include "runtime/expected.h"

#include "runtime/compare.h"
#include "runtime/npy.h"

#include <unistd.h>

const char *expected_input_path(Arena *arena, const char *folder, int input) {
  return arena_printf(arena, "%s/input%d.npy", folder, input);
}

static const char *result_path(Arena *arena, const char *folder, int result) {
  return arena_printf(arena, "%s/expected%d.npy", folder, result);
}

static const char *other_path(Arena *arena, const char *folder, int result, int other) {
  return arena_printf(arena, "%s/expected%d-other%d.npy", folder, result, other);
}

static const char *bound_path(Arena *arena, const char *folder) {
  return arena_printf(arena, "%s/bound.npy", folder);
}

static TensorType bounds_type(int results) {
  return (TensorType){.element = ELEMENT_F64, .rank = 1, .shape = {results}};
}

static bool save_result(FileBatch *batch, const char *folder, int position, const ExpectedResult *result,
                        Error *error) {
  for (int i = 0; i < OTHER_ANSWERS; i++) {
    const char *path = other_path(&batch->arena, folder, position, i);
    if (!result->others[i])
      unlink(path); // of an earlier test in this folder
    else if (!npy_write(batch, path, result->others[i], error))
      return false;
  }
  return npy_write(batch, result_path(&batch->arena, folder, position), result->tensor, error);
}

bool expected_save(const Bundle *bundle, const Tensor *inputs, const ExpectedResult *results,
                   const char *folder, Error *error) {
  FileBatch batch = {};
  int count = bundle->main.outputs.count;
  Tensor bounds = {.type = bounds_type(count), .data = (uint8_t *)NEW(&batch.arena, double, count)};
  bool ok = bundle_save(bundle, folder, error);
  for (int i = 0; ok && i < bundle->main.inputs.count; i++)
    ok = npy_write(&batch, expected_input_path(&batch.arena, folder, i), &inputs[i], error);
  for (int i = 0; ok && i < count; i++) {
    ok = save_result(&batch, folder, i, &results[i], error);
    tensor_set(&bounds, i, results[i].bound);
  }
  ok = ok && npy_write(&batch, bound_path(&batch.arena, folder), &bounds, error);
  return batch_finish(&batch, ok, error);
}

// Release 0.1 wrote one bound for all results.
static bool read_bounds(const char *path, int count, Tensor *out_bounds, Error *error) {
  TensorType each = bounds_type(count), all = {.element = ELEMENT_F64};
  return npy_read(path, &all, out_bounds, error) || npy_read(path, &each, out_bounds, error);
}

// Of the right answers, the one that is nearest to `got`.
static bool read_result(Arena *arena, const char *folder, int position, const Tensor *got,
                        Tensor *out_expected, Error *error) {
  TensorType wide = got->type;
  wide.element = element_info(wide.element)->kind == NUMBER_FLOAT ? ELEMENT_F64 : wide.element;
  bool ok = npy_read(result_path(arena, folder, position), &wide, out_expected, error);
  for (int i = 0; ok && i < OTHER_ANSWERS; i++) {
    const char *path = other_path(arena, folder, position, i);
    Tensor other = {};
    if (access(path, F_OK) != 0)
      continue;
    ok = npy_read(path, &wide, &other, error);
    if (ok)
      allow_other_answer(got, &other, out_expected);
    tensor_free(&other);
  }
  return ok;
}

bool expected_judge(const char *folder, const Tensor *results, int count, Text *out_report, bool *out_right,
                    Error *error) {
  Tensor bounds = {};
  bool ok = read_bounds(bound_path(out_report->arena, folder), count, &bounds, error);
  *out_right = ok;
  for (int i = 0; ok && i < count; i++) {
    Tensor expected = {};
    ok = read_result(out_report->arena, folder, i, &results[i], &expected, error);
    if (ok) {
      text_printf(out_report, "result %d, %s: ", i, tensor_label(&results[i].type).chars);
      *out_right &=
          !count_wrong(&results[i], &expected, tensor_get(&bounds, bounds.type.rank ? i : 0), out_report);
      text_printf(out_report, "\n");
    }
    tensor_free(&expected);
  }
  tensor_free(&bounds);
  return ok;
}
