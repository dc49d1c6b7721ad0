// Three views, from far to near: the whole tile, the elements of the first read, and the banks that it hits.
#include "draw/figure.h"

#include "support/numbers.h"

// In pixels.
enum {
  LINE = 18,
  GUTTER = 56,
  TEXT_DROP = 12,
  CELL = 17,
  MIN_RUN_WIDTH = 48,
  BANK_WIDTH = 14,
  TILE_WIDTH = 768,
  TILE_HEIGHT = 256,
  MAX_TILE_CELL = 8,
};

enum { MAX_LANES = 64, LANES_PER_COLOUR = 16 };

// A transposed read trades elements only among the lanes of one colour.
static const struct {
  const char *strong, *pale;
} colours[] = {
    {"#8ec1ea", "#dcebf8"}, {"#f6b96b", "#fce9d1"}, {"#97d49a", "#dff2e0"}, {"#d9a8e0", "#f3e4f6"}};
static const char grey[] = "#eee";

static const char *lane_colour(int lane) { return colours[lane / LANES_PER_COLOUR].strong; }

typedef struct {
  Svg *svg;
  Arena *arena;
  const OperandRead *read;
  Axis across, down; // as in LDS, so `across` is contiguous
  Layout tile;
  int lanes, bytes; // the second for each lane's access
  const BankRule *banks;
} Figure;

static int address_of(const Figure *f, const LdsLayout *lds, int reg, int lane) {
  return lds_address(lds, layout_point(&f->read->fetch, reg, lane, 0));
}

static int bank_at(const Figure *f, int address) { return address / BANK_BYTES % f->banks->banks; }

// Starts a view below the page's end, and returns the top of what follows the caption.
static int caption(const Figure *f, const char *text) {
  int baseline = f->svg->height + LINE + TEXT_DROP;
  svg_label(f->svg, 0, baseline, LABEL_BODY, "%s", text);
  return baseline + (LINE / 2);
}

static const char *describe_run(const Figure *f, int reg, int lane) {
  Point first = layout_point(&f->read->fetch, reg, lane, 0);
  int address = address_of(f, &f->read->lds, reg, lane);
  return arena_printf(f->arena, "read %d, lane %d: %s %d, %s %d to %d; byte %d, bank %d", reg / f->read->run,
                      lane, axis_name(f->down), first.at[f->down], axis_name(f->across), first.at[f->across],
                      first.at[f->across] + f->read->run - 1, address, bank_at(f, address));
}

static void draw_tile(const Figure *f) {
  int columns = layout_extent(&f->tile, f->across), rows = layout_extent(&f->tile, f->down),
      run = f->read->run;
  int registers = digits_size(&f->read->fetch.registers);
  int cell = (int)larger(2, smaller(MAX_TILE_CELL, smaller(TILE_WIDTH / columns, TILE_HEIGHT / rows)));
  int top =
      caption(f, arena_printf(f->arena,
                              "The tile: %d rows along %s, of %d %s along %s. Wave 0 takes its share in %d "
                              "reads. The first is bright, with a colour for each 16 lanes.",
                              rows, axis_name(f->down), columns, f->read->element_type, axis_name(f->across),
                              registers / run));
  svg_box(f->svg, (Box){.x = GUTTER, .y = top, .width = columns * cell, .height = rows * cell}, grey,
          nullptr);
  for (int reg = 0; reg < registers; reg += run)
    for (int lane = 0; lane < f->lanes; lane++) {
      Point first = layout_point(&f->read->fetch, reg, lane, 0);
      svg_box(f->svg,
              (Box){.x = GUTTER + (first.at[f->across] * cell),
                    .y = top + (first.at[f->down] * cell),
                    .width = run * cell,
                    .height = cell},
              reg ? colours[lane / LANES_PER_COLOUR].pale : lane_colour(lane), describe_run(f, reg, lane));
    }
}

// The close-up leaves out the rows and columns that the first read does not touch.
typedef struct {
  int *positions; // by coordinate, or -1
  int extent, count;
} Ruler;

static Ruler ruler_along(const Figure *f, Axis axis) {
  Ruler ruler = {.extent = layout_extent(&f->tile, axis)};
  ruler.positions = NEW(f->arena, int, ruler.extent);
  for (int i = 0; i < f->lanes * f->read->run; i++)
    ruler.positions[layout_point(&f->read->fetch, i % f->read->run, i / f->read->run, 0).at[axis]] = true;
  for (int i = 0; i < ruler.extent; i++)
    ruler.positions[i] = ruler.positions[i] ? ruler.count++ : -1;
  return ruler;
}

typedef struct {
  Ruler columns, rows;
  int left, top, cell_width;
} Grid;

static void draw_rulers(const Figure *f, const Grid *grid) {
  svg_label(f->svg, grid->left - 4, grid->top - 4, LABEL_RIGHT, "%s", axis_name(f->across));
  for (int i = 0; i < grid->columns.extent; i++)
    if (grid->columns.positions[i] >= 0)
      svg_label(f->svg, grid->left + (grid->columns.positions[i] * grid->cell_width) + (grid->cell_width / 2),
                grid->top - 4, LABEL_CENTRE, "%d", i);
  for (int i = 0; i < grid->rows.extent; i++)
    if (grid->rows.positions[i] >= 0)
      svg_label(f->svg, grid->left - 4, grid->top + (grid->rows.positions[i] * CELL) + TEXT_DROP, LABEL_RIGHT,
                "%s %d", axis_name(f->down), i);
}

// The box around the first `run` registers of a lane.
static Box draw_registers(const Figure *f, const Grid *grid, const Layout *layout, int lane) {
  Point first = layout_point(layout, 0, lane, 0), last = layout_point(layout, f->read->run - 1, lane, 0);
  const int *columns = grid->columns.positions, *rows = grid->rows.positions;
  int column = columns[first.at[f->across]], row = rows[first.at[f->down]];
  Box box = {.x = grid->left + (column * grid->cell_width),
             .y = grid->top + (row * CELL),
             .width = (columns[last.at[f->across]] - column + 1) * grid->cell_width,
             .height = (rows[last.at[f->down]] - row + 1) * CELL};
  svg_box(f->svg, box, lane_colour(lane), nullptr);
  return box;
}

static void draw_first_read(const Figure *f) {
  Grid grid = {.columns = ruler_along(f, f->across),
               .rows = ruler_along(f, f->down),
               .left = GUTTER,
               .cell_width = (int)larger(CELL, MIN_RUN_WIDTH / f->read->run)};
  int top = caption(f, "The first read: lane (bold) and first bank (b).");
  grid.top = top + LINE;
  draw_rulers(f, &grid);
  for (int lane = 0; lane < f->lanes; lane++) {
    Box box = draw_registers(f, &grid, &f->read->fetch, lane);
    svg_label(f->svg, box.x + 3, box.y + TEXT_DROP, LABEL_LEFT, "%d", lane);
    svg_label(f->svg, box.x + box.width - 3, box.y + TEXT_DROP, LABEL_RIGHT, "b%d",
              bank_at(f, address_of(f, &f->read->lds, 0, lane)));
  }
  if (!f->read->transposed)
    return;
  grid.left += (grid.columns.count * grid.cell_width) + (2 * GUTTER);
  svg_label(f->svg, grid.left - GUTTER, top - (LINE / 2), LABEL_BODY, "The lane that receives each element.");
  draw_rulers(f, &grid);
  for (int lane = 0; lane < f->lanes; lane++) {
    Box box = draw_registers(f, &grid, &f->read->wanted, lane);
    svg_label(f->svg, box.x + (box.width / 2), box.y + (box.height / 2) + 4, LABEL_CENTRE, "%d", lane);
  }
}

// One row for each cycle. A lane waits for those before it that want other words of its bank.
static void draw_phase(const Figure *f, const int *addresses, int phase, int top) {
  int cycles[MAX_LANES], rows = 0, width = (int)ceil_div(f->bytes, BANK_BYTES) * BANK_WIDTH;
  for (int lane = 0; lane < f->lanes; lane++) {
    cycles[lane] = bank_phase(f->banks, lane) == phase ? 0 : -1;
    for (int other = 0; other < lane && cycles[lane] >= 0; other++)
      if (cycles[other] >= 0 && bank_at(f, addresses[other]) == bank_at(f, addresses[lane]))
        cycles[lane] = addresses[other] / BANK_BYTES == addresses[lane] / BANK_BYTES ? -1 : cycles[other] + 1;
    if (cycles[lane] < 0)
      continue;
    int x = GUTTER + (bank_at(f, addresses[lane]) * BANK_WIDTH), y = top + (cycles[lane] * CELL);
    if (cycles[lane] == rows) {
      svg_box(f->svg, (Box){.x = GUTTER, .y = y, .width = f->banks->banks * BANK_WIDTH, .height = CELL}, grey,
              nullptr);
      svg_label(f->svg, GUTTER - 4, y + TEXT_DROP, LABEL_RIGHT, "%s",
                rows++ ? "conflict" : arena_printf(f->arena, "phase %d", phase));
    }
    svg_box(f->svg, (Box){.x = x, .y = y, .width = width, .height = CELL}, lane_colour(lane), nullptr);
    svg_label(f->svg, x + (width / 2), y + TEXT_DROP, LABEL_CENTRE, "%d", lane);
  }
}

static void draw_banks(const Figure *f, const LdsLayout *lds, const char *what, bool every_phase) {
  int addresses[MAX_LANES] = {}, phases = 1;
  for (int lane = 0; lane < f->lanes; lane++) {
    addresses[lane] = address_of(f, lds, 0, lane);
    phases = (int)larger(phases, bank_phase(f->banks, lane) + 1);
  }
  int top = caption(f, arena_printf(f->arena, "%s: %d modelled cycles in all.", what,
                                    phases + bank_conflicts(f->banks, f->bytes, addresses)));
  svg_label(f->svg, GUTTER - 4, top + TEXT_DROP, LABEL_RIGHT, "bank");
  for (int bank = 0; bank < f->banks->banks; bank += GRANULE_BYTES / BANK_BYTES)
    svg_label(f->svg, GUTTER + (bank * BANK_WIDTH) + (BANK_WIDTH / 2), top + TEXT_DROP, LABEL_CENTRE, "%d",
              bank);
  for (int phase = 0; phase < (every_phase ? phases : 1); phase++)
    draw_phase(f, addresses, phase, f->svg->height + 4);
}

// A tile with one axis is drawn as one row.
static Axis axis_of_rows(const Digits *offsets) {
  Digits others = digits_without(offsets, offsets->at[0].axis);
  return others.at[0].extent ? others.at[0].axis : AXIS_PART;
}

void draw_figure(Svg *svg, const OperandRead *read) {
  int bytes = read->run * read->lds.element_bytes;
  Figure f = {.svg = svg,
              .arena = svg->body.arena,
              .read = read,
              .across = read->lds.offsets.at[0].axis,
              .down = axis_of_rows(&read->lds.offsets),
              .tile = {.registers = read->lds.offsets},
              .lanes = read->chip->wave_size,
              .bytes = bytes,
              .banks = bank_rule(read->chip->read_banks, bytes)};
  svg_label(svg, 0, svg->height + (svg->height ? 3 * LINE : TEXT_DROP), LABEL_TITLE,
            "%s: read %s, %d bytes a lane", read->title, read->transposed ? "transposed" : "plainly", bytes);
  draw_tile(&f);
  draw_first_read(&f);
  draw_banks(&f, &read->lds, arena_printf(f.arena, "The lanes at the banks of %s", read->chip->name), true);
  LdsLayout plain = read->lds;
  plain.swizzle.count = 0;
  if (read->lds.swizzle.count)
    draw_banks(&f, &plain, "Without the swizzle, shown for the first phase", false);
}
