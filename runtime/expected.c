#include "runtime/expected.h"

#include "runtime/compare.h"
#include "runtime/npy.h"

static const TensorType bound_type = {.element = ELEMENT_F64};

const char *expected_input_path(Arena *arena, const char *folder, int input) {
  return arena_printf(arena, "%s/input%d.npy", folder, input);
}

static const char *result_path(Arena *arena, const char *folder, int result) {
  return arena_printf(arena, "%s/expected%d.npy", folder, result);
}

static const char *bound_path(Arena *arena, const char *folder) {
  return arena_printf(arena, "%s/bound.npy", folder);
}

bool expected_save(const Bundle *bundle, const Tensor *inputs, const Tensor *results, double bound,
                   const char *folder, Error *error) {
  FileBatch batch = {};
  bool ok = bundle_save(bundle, folder, error);
  for (int i = 0; ok && i < bundle->main.inputs.count; i++)
    ok = npy_write(&batch, expected_input_path(&batch.arena, folder, i), &inputs[i], error);
  for (int i = 0; ok && i < bundle->main.outputs.count; i++)
    ok = npy_write(&batch, result_path(&batch.arena, folder, i), &results[i], error);
  Tensor scalar = {.type = bound_type, .data = (uint8_t *)&bound};
  ok = ok && npy_write(&batch, bound_path(&batch.arena, folder), &scalar, error);
  return batch_finish(&batch, ok, error);
}

bool expected_judge(const char *folder, const Tensor *results, int count, Text *out_report, bool *out_right,
                    Error *error) {
  Tensor file = {};
  bool ok = npy_read(bound_path(out_report->arena, folder), &bound_type, &file, error);
  double bound = ok ? tensor_get(&file, 0) : 0;
  *out_right = ok;
  for (int i = 0; ok && i < count; i++) {
    TensorType wide = results[i].type;
    wide.element = element_info(wide.element)->kind == NUMBER_FLOAT ? ELEMENT_F64 : wide.element;
    tensor_free(&file);
    if (!(ok = npy_read(result_path(out_report->arena, folder, i), &wide, &file, error)))
      break;
    text_printf(out_report, "result %d, %s: ", i, tensor_label(&results[i].type).chars);
    *out_right &= !count_wrong(&results[i], &file, bound, out_report);
    text_printf(out_report, "\n");
  }
  tensor_free(&file);
  return ok;
}
