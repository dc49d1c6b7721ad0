#include "layout/lds.h"

#include "support/numbers.h"

#include <string.h>

enum { BANK_ROW_BYTES = 256 }; // no chip's banks span more, so flipping higher bits changes nothing

LdsLayout lds_panels(TileSide inner, TileSide outer, int widest, int element_bytes) {
  int panel = (int)power_of_two_factor(gcd(inner.extent, widest));
  LdsLayout lds = {.element_bytes = element_bytes};
  digits_push(&lds.offsets, panel, inner.axis, 1);
  digits_push(&lds.offsets, outer.extent, outer.axis, 1);
  digits_push(&lds.offsets, inner.extent / panel, inner.axis, panel);
  return lds;
}

int lds_row_bytes(const LdsLayout *lds) { return lds->offsets.at[0].extent * lds->element_bytes; }

Swizzle line_swizzle(int row_bytes) {
  Swizzle swizzle = {};
  for (; GRANULE_BYTES << swizzle.count < row_bytes; swizzle.count++) {
    swizzle.flips[swizzle.count].from = LINE_BITS + swizzle.count;
    swizzle.flips[swizzle.count].to = GRANULE_BITS + swizzle.count;
  }
  return swizzle;
}

bool lds_is_line_swizzled(const LdsLayout *lds) {
  const Digit *digits = lds->offsets.at;
  int row_bytes = lds_row_bytes(lds);
  Digit columns = digits[0], rows = digits[1], panels = digits[2];
  bool is_of_panels = columns.stride == 1 && rows.stride == 1 &&
                      (!panels.extent || panels.axis == columns.axis) && !digits[3].extent;
  bool rows_fill_lines = row_bytes > GRANULE_BYTES && LINE_BYTES % row_bytes == 0;
  bool has_whole_periods = rows.extent % (LINE_BYTES / GRANULE_BYTES) == 0;
  if (!is_of_panels || !rows_fill_lines || !has_whole_periods)
    return false;
  Swizzle built_in = line_swizzle(row_bytes);
  return memcmp(&built_in, &lds->swizzle, sizeof built_in) == 0;
}

int swizzle_apply(const Swizzle *swizzle, int byte_offset) {
  for (int i = 0; i < swizzle->count; i++)
    byte_offset ^= (byte_offset >> swizzle->flips[i].from & 1) << swizzle->flips[i].to;
  return byte_offset;
}

Swizzle swizzle_inverse(const Swizzle *swizzle) {
  Swizzle inverse = {.count = swizzle->count};
  for (int i = 0; i < swizzle->count; i++)
    inverse.flips[i] = swizzle->flips[swizzle->count - 1 - i];
  return inverse;
}

int lds_bytes(const LdsLayout *lds) { return digits_size(&lds->offsets) * lds->element_bytes; }

int lds_address(const LdsLayout *lds, Point point) {
  return swizzle_apply(&lds->swizzle, digits_number(&lds->offsets, point) * lds->element_bytes);
}

int lds_run(const LdsLayout *lds, const Layout *layout) {
  Digit stored = lds->offsets.at[0], held = layout->registers.at[0];
  if (!held.extent || held.axis != stored.axis || held.stride != 1 || stored.stride != 1)
    return 1;
  return (int)gcd(gcd(held.extent, stored.extent), GRANULE_BYTES / lds->element_bytes);
}

void lds_search_swizzle(LdsLayout *lds, int (*cost)(const LdsLayout *, const void *), const void *context) {
  // A flip must keep every offset inside the tile.
  int64_t window = gcd(lds_bytes(lds), BANK_ROW_BYTES);
  for (int least = cost(lds, context); least > 0 && lds->swizzle.count < MAX_FLIPS;) {
    LdsLayout best = *lds, tried = *lds;
    int added = tried.swizzle.count++;
    for (int to = GRANULE_BITS; 2 << to <= window; to++)
      for (int from = to + 1; 1 << from < lds_bytes(lds); from++) {
        tried.swizzle.flips[added].from = from;
        tried.swizzle.flips[added].to = to;
        int cycles = cost(&tried, context);
        if (cycles < least) {
          least = cycles;
          best = tried;
        }
      }
    if (best.swizzle.count == added)
      return;
    *lds = best;
  }
}
