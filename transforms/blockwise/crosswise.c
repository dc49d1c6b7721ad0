// A transposition reads along one axis and writes along the other. Each access then gets a layout of its own,
// in which neighbouring lanes are neighbours in memory, and the tile changes between them in LDS.
#include "transforms/blockwise/rows.h"

#include "dialect/blockwise.h"
#include "dialect/rock.h"
#include "scalar/runs.h"
#include "support/numbers.h"

enum { SECTOR_BYTES = 32, WORD_BYTES = 4, MAX_NEAR_STEP = 2 };

static Axis leading_axis(const Layout *layout) {
  Digit run = layout->registers.at[0];
  return run.extent && run.stride == 1 ? run.axis : layout->lanes.at[0].axis;
}

static Axis other_axis(const Workgroup *w, Axis axis) {
  if (axis != AXIS_M)
    return AXIS_M;
  return has_products(&w->kernel) ? AXIS_N : AXIS_K;
}

static bool layout_along(const Workgroup *w, const Layout *layout, const Expr *access, Axis axis,
                         Layout *out) {
  Axis across = other_axis(w, axis);
  TileSide inner = {axis, layout_extent(layout, axis)}, outer = {across, layout_extent(layout, across)};
  int run = longest_run(access, axis, inner.extent, GRANULE_BYTES / type_bytes(access->type));
  while (run && !layout_of_tile(inner, outer, run, w->waves * w->chip->wave_size, w->chip->wave_size, out))
    run /= 2;
  return run;
}

static int tile_bytes(const Layout *layout, const Expr *access) {
  int bytes = type_bytes(access->type);
  for (Axis axis = AXIS_M; axis <= AXIS_K; axis++)
    bytes *= layout_extent(layout, axis);
  return bytes;
}

static bool is_plain_access(const Expr *read) {
  return read->opcode == EXPR_READ && !(read->uses & USES(VARIABLE_LOCAL));
}

bool find_crosswise_layout(const Workgroup *w, const Layout *layout, const Expr *read, Layout *out) {
  Axis own = leading_axis(layout), other = other_axis(w, own);
  bool is_alone = !has_products(&w->kernel) && !w->kernel.origin.follows.ptr; // so that all of LDS is free
  if (!is_alone || !is_plain_access(read) || first_step(read->index, own) <= MAX_NEAR_STEP ||
      first_step(read->index, other) != 1)
    return false;
  int width = layout_extent(layout, other);
  bool gains = width * type_bytes(read->type) >= SECTOR_BYTES || width >= w->kernel.extents.of[other];
  return gains && 2 * tile_bytes(layout, read) <= w->chip->lds_bytes &&
         layout_along(w, layout, read, other, out);
}

// Where rows of odd length keep a product's runs from being stored whole, each store would fill a part of
// many sectors. A producer may already be filling the rings for the next tile.
static bool find_gapless_layout(const Workgroup *w, const Layout *layout, const Expr *place, Layout *out) {
  Digit run = layout->registers.at[0];
  bool is_tile = layout_axes(layout) == (USES(AXIS_M) | USES(AXIS_N)) && layout_is_exact(layout);
  if (!is_tile || !is_plain_access(place) || run.stride != 1 || first_step(place->index, run.axis) != 1)
    return false;
  int width = layout_extent(layout, run.axis), bytes = type_bytes(place->type);
  bool has_gaps = longest_run(place, run.axis, width, run.extent) < run.extent && bytes < WORD_BYTES;
  int in_use = w->chip->producer_waves ? w->lds_bytes + w->chip->ring_alignment : 0;
  return has_gaps && width * bytes >= LINE_BYTES &&
         in_use + tile_bytes(layout, place) <= w->chip->lds_bytes &&
         layout_along(w, layout, place, run.axis, out);
}

MlirValue convert_tile(Workgroup *w, MlirValue tile, const Layout *to) {
  Layout from = tile_layout(tile);
  MlirType element = element_type(type_of(tile));
  Axis inner = leading_axis(&from), outer = other_axis(w, inner);
  int bytes = type_bytes(element), width = layout_extent(&from, inner);
  LdsLayout lds = lds_panels((TileSide){inner, width}, (TileSide){outer, layout_extent(&from, outer)},
                             (int)gcd(width, LINE_BYTES / bytes), bytes);
  lds.swizzle = swizzle_between(w->chip, lds, &from, to, lds_run(&lds, to));
  return BUILD(here(&w->emitter), &rock_blockwise_convert_op, .groups = {VALUES(tile)},
               .type = tile_type_get(to, element),
               .attributes = {{"lds", lds_attribute(w->pool->context, &lds)}});
}

// All values are computed before any is stored, since a kernel may work in place.
void write_either_way(Workgroup *w, const Layout *layout, Values tiles, Writes writes) {
  Writes others = {}, crosswise = {};
  Values converted = {};
  for (const Write *write = writes.at; write < writes.at + writes.count; write++) {
    Layout across;
    const Expr *place = expr_read(write->buffer, write->index, write->guard);
    if (!find_crosswise_layout(w, layout, place, &across) &&
        !find_gapless_layout(w, layout, place, &across)) {
      PUSH(w->pool->arena, others, *write);
      continue;
    }
    PUSH(w->pool->arena, crosswise, *write);
    PUSH(w->pool->arena, converted, convert_tile(w, map_tiles(w, layout, tiles, write->value), &across));
  }
  write_tiles(w, layout, tiles, others);
  for (int i = 0; i < crosswise.count; i++) {
    Layout across = tile_layout(converted.at[i]);
    crosswise.at[i].value = tile_element(w, 0, converted.at[i]);
    write_tiles(w, &across, VALUES(converted.at[i]), (Writes){&crosswise.at[i], 1});
  }
}
