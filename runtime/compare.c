#include "runtime/compare.h"

#include "support/numbers.h"

#include <inttypes.h>
#include <math.h>

enum { MIN_ROW_ELEMENTS = 32 };

static double largest_finite(const Tensor *tensor, int64_t first, int64_t end) {
  double largest = 0;
  for (int64_t i = first; i < end; i++) {
    double value = tensor_get(tensor, i);
    largest = isfinite(value) ? fmax(largest, fabs(value)) : largest;
  }
  return largest;
}

static double error_of(const Tensor *got, const Tensor *expected, int64_t i, double row_scale) {
  if (element_info(expected->type.element)->kind != NUMBER_FLOAT)
    return tensor_bits(got, i) == tensor_bits(expected, i) ? 0 : INFINITY;
  double have = tensor_get(got, i), want = tensor_get(expected, i);
  if (have == want || (isnan(have) && isnan(want)))
    return 0;
  return isfinite(have) && isfinite(want) ? fabs(have - want) / row_scale : INFINITY;
}

Comparison compare_tensors(const Tensor *got, const Tensor *expected, double bound) {
  const TensorType *type = &expected->type;
  int64_t count = tensor_elements(type), last_axis = type->rank ? type->shape[type->rank - 1] : 1;
  int64_t row = round_up(MIN_ROW_ELEMENTS, larger(last_axis, 1));
  Comparison comparison = {};
  for (int64_t first = 0, end; first < count; first = end) {
    end = count - first < row + MIN_ROW_ELEMENTS ? count : first + row; // a short rest joins the last row
    double row_scale = largest_finite(expected, first, end);
    for (int64_t i = first; i < end; i++) {
      double error = error_of(got, expected, i, row_scale);
      comparison.wrong += error > bound;
      comparison.finite += isfinite(tensor_get(expected, i)) != 0;
      if (error > comparison.error) {
        comparison.error = error;
        comparison.worst = i;
      }
    }
  }
  return comparison;
}

static void report(const Tensor *got, const Tensor *expected, Comparison comparison, double bound,
                   Text *text) {
  if (comparison.wrong)
    text_printf(text, "%" PRId64 " of %" PRId64 " elements are wrong; %s is %.9g, not %.9g", comparison.wrong,
                tensor_elements(&got->type), tensor_index_label(&got->type, comparison.worst).chars,
                tensor_get(got, comparison.worst), tensor_get(expected, comparison.worst));
  else if (!comparison.finite)
    text_printf(text,
                "holds only NaN and infinities, as upstream MLIR's does, so nothing finite was compared");
  else
    text_printf(text, comparison.error > 0 ? "matches upstream MLIR" : "matches upstream MLIR exactly");
  if (comparison.error > 0 && isfinite(comparison.error))
    text_printf(text, ", off by %s%.1e of a row's largest value where %.1e is allowed",
                comparison.wrong ? "" : "at most ", comparison.error, bound);
}

int64_t count_wrong(const Tensor *got, const Tensor *expected, double bound, Text *out_report) {
  Comparison comparison = compare_tensors(got, expected, bound);
  report(got, expected, comparison, bound, out_report);
  return comparison.wrong;
}

void allow_other_answer(const Tensor *got, const Tensor *other, Tensor *expected) {
  bool is_float = element_info(expected->type.element)->kind == NUMBER_FLOAT;
  for (int64_t i = 0, count = tensor_elements(&expected->type); i < count; i++) {
    double have = tensor_get(got, i), first = tensor_get(expected, i), second = tensor_get(other, i);
    bool only_second_is_finite = isfinite(have) && !isfinite(first) && isfinite(second);
    if (error_of(got, other, i, 1) == 0 || only_second_is_finite)
      tensor_set_bits(expected, i, tensor_bits(other, i));
    else if (is_float && isfinite(have) && isfinite(first) && isfinite(second))
      tensor_set(expected, i, fmin(fmax(have, fmin(first, second)), fmax(first, second)));
  }
}
