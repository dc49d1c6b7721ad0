// Whether the read that fills a tile is a box of some strided view, and of which. Take a tile of 128 x 64:
//
//   a[25600 workgroup + 200 m + 64 trip + k]        where 64 trip + k < 200
//
// k gives the columns, and m the rows, which are 200 apart. The guard says that there are 200 columns, and
// that the box starts at column 64 trip. All that is left of the index picks a plane, here `workgroup`.
// Planes may overlap.
#include "transforms/schedule/schedule.h"

#include "dialect/sized.h"

enum { MAX_BOX_SIDE = 256 };

// The stride of an axis, if the index is linear in it. Else 0.
static int64_t stride_along(const Index *index, Axis axis) {
  const Index *part = index_part(index, USES(axis));
  return part->count == 1 && part->summands[0].term->kind == TERM_VARIABLE ? part->summands[0].stride : 0;
}

static bool place_by_guard(const Expr *guard, const Axis axes[2], TmaCopy *copy) {
  int64_t *extents[] = {&copy->view.columns, &copy->view.rows};
  Uses bounded = 0;
  Exprs conjuncts = expr_is_true(guard) ? (Exprs){} : expr_conjuncts(guard);
  for (int i = 0; i < conjuncts.count; i++) {
    const Expr *x = conjuncts.at[i];
    int side = x->uses & USES(axes[1]) ? 1 : 0;
    if (x->opcode != EXPR_NONNEGATIVE || x->uses & (bounded | USES(axes[1 - side])) ||
        stride_along(x->index, axes[side]) != -1)
      return false;
    bounded |= USES(axes[side]);
    const Index *room = index_subtract(x->index, index_part(x->index, USES(axes[side])));
    const Index *sizes = sizes_within(room), *moving = index_subtract(room, sizes);
    const Index *extent = index_plus(sizes, moving->range.high + 1);
    if (extent->range.low < 1)
      return false;
    *extents[side] = extent->range.high;
    copy->view.live[side] = extent->count ? size_attribute(extent) : (MlirAttribute){};
    copy->origin[side] = index_plus(index_scale(moving, -1), moving->range.high);
  }
  return true;
}

bool plan_tma_copy(const LdsLayout *lds, const Expr *element, TmaCopy *out) {
  if (element->opcode != EXPR_READ || !lds_is_line_swizzled(lds))
    return false;
  Layout tile = {.registers = lds->offsets};
  const Axis axes[] = {lds->offsets.at[0].axis, lds->offsets.at[1].axis};
  const Index *index = element->index, *zero = index_constant(index->pool, 0);
  *out = (TmaCopy){.view = {.columns = layout_extent(&tile, axes[0]),
                            .rows = layout_extent(&tile, axes[1]),
                            .row_stride = stride_along(index, axes[1]),
                            .box_columns = lds->offsets.at[0].extent,
                            .box_rows = lds->offsets.at[1].extent},
                   .origin = {zero, zero}};
  TmaView *view = &out->view;
  if (stride_along(index, axes[0]) != 1 || view->row_stride <= 0 || view->box_rows > MAX_BOX_SIDE ||
      !place_by_guard(element->operands[0], axes, out))
    return false;

  const Index *rest = index_subtract(index, index_part(index, USES(axes[0]) | USES(axes[1])));
  rest = index_add_scaled(index_subtract(rest, out->origin[0]), out->origin[1], -view->row_stride);
  view->offset = rest->range.low;
  rest = index_plus(rest, -view->offset);
  view->plane_stride = rest->count ? index_alignment(rest) : view->row_stride;
  out->origin[2] = index_div(rest, view->plane_stride);
  view->planes = out->origin[2]->range.high + 1;

  int64_t last = view->offset + rest->range.high + ((view->rows - 1) * view->row_stride) + view->columns - 1;
  const int64_t aligned[] = {view->offset, view->row_stride, view->plane_stride,
                             index_alignment(out->origin[0])};
  MlirType buffer = type_of(element->value);
  bool fits = view->offset >= 0 && (is_sized_memref(buffer) || last < element_count(buffer));
  for (int i = 0; i < COUNT(aligned); i++)
    fits &= aligned[i] * lds->element_bytes % GRANULE_BYTES == 0;
  for (int i = 0; i < COUNT(out->origin); i++)
    fits &= index_fits(out->origin[i], 0, INT32_MAX / 2);
  return fits;
}
