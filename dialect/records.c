#include "dialect/records.h"

#include "dialect/rock.h"
#include "dialect/rules.h"
#include "support/build.h"

#include <string.h>

enum { MAX_DIGITS_TEXT = 256, MAX_TILING_VALUE = 1 << 16, MAX_REGISTERS = 4096 };

static MlirAttribute field_of(MlirAttribute dictionary, const char *name) {
  return mlirDictionaryAttrGetElementByName(dictionary, string_ref(name));
}

// Null values are left out.
static MlirAttribute make_record(MlirContext context, const RecordDef *def, const MlirAttribute *values,
                                 int count) {
  MlirNamedAttribute fields[MAX_FIELDS];
  int present = 0;
  for (int i = 0; i < count; i++)
    if (values[i].ptr)
      fields[present++] = named_attribute(def->fields[i].name, values[i]);
  return bridge_record_get(def, &rock_dialect, mlirDictionaryAttrGet(context, present, fields));
}

// A record's numbers come before its other fields.
static int fill_numbers(MlirContext context, const RecordDef *def, const int64_t *numbers, int64_t absent,
                        MlirAttribute *out_values) {
  int count = 0;
  for (; def->fields[count].rule == &positive_rule; count++)
    if (numbers[count] != absent)
      out_values[count] = integer_attribute(context, 64, numbers[count]);
  return count;
}

static MlirAttribute make_numbers(MlirContext context, const RecordDef *def, const int64_t *numbers,
                                  int64_t absent) {
  MlirAttribute values[MAX_FIELDS] = {};
  fill_numbers(context, def, numbers, absent, values);
  return make_record(context, def, values, MAX_FIELDS);
}

static void read_numbers(const RecordDef *def, MlirAttribute fields, int64_t absent, int64_t *out) {
  for (int i = 0; def->fields[i].rule == &positive_rule; i++) {
    MlirAttribute value = field_of(fields, def->fields[i].name);
    out[i] = value.ptr ? mlirIntegerAttrGetValueInt(value) : absent;
  }
}

#define NUMBER(name) {name, &positive_rule, OPTIONAL}

// Index maps multiply extents with each other, in 64 bits.
static const char *axes_fault(MlirAttribute fields) {
  Extents extents = unit_extents();
  read_numbers(&axes_record, fields, 1, extents.of);
  double points = 1;
  for (Axis axis = 0; axis < AXIS_COUNT; axis++)
    points *= (double)extents.of[axis];
  return points > 0x1p60 ? "the axes of a kernel may not span more than 2^60 points" : nullptr;
}

const RecordDef axes_record = {
    .name = "axes",
    .fields = {NUMBER("g"), NUMBER("m"), NUMBER("n"), NUMBER("k"), NUMBER("j"), NUMBER("part"), NUMBER("s")},
    .fault = axes_fault,
    .summary = "The extents of a kernel's axes: batch g, rows m, columns n, depth k, keys j, their parts, "
               "and sibling products s. One that is left out is 1.",
};

Extents unit_extents(void) {
  Extents extents;
  for (Axis axis = 0; axis < AXIS_COUNT; axis++)
    extents.of[axis] = 1;
  return extents;
}

MlirAttribute axes_attribute(MlirContext context, const Extents *extents) {
  return make_numbers(context, &axes_record, extents->of, 1);
}

Extents axes_of(MlirAttribute attribute) {
  Extents extents = unit_extents();
  read_numbers(&axes_record, bridge_record_fields(&axes_record, attribute), 1, extents.of);
  return extents;
}

typedef union {
  Tiling tiling;
  int64_t numbers[sizeof(Tiling) / sizeof(int64_t)];
} TilingNumbers;

static const char *tiling_fault(MlirAttribute fields) {
  TilingNumbers read = {};
  read_numbers(&tiling_record, fields, 0, read.numbers);
  for (int i = 0; i < COUNT(read.numbers); i++)
    if (read.numbers[i] > MAX_TILING_VALUE)
      return "no field of a tiling may exceed 65536";
  return nullptr;
}

#define REQUIRED(name) {name, &positive_rule, EXACTLY_ONE}

const RecordDef tiling_record = {
    .name = "tiling",
    .fields = {REQUIRED("m"), REQUIRED("n"), REQUIRED("k"), REQUIRED("j"), REQUIRED("m_waves"),
               REQUIRED("n_waves"), REQUIRED("j_waves"), REQUIRED("mma_size"), REQUIRED("mma_depth"),
               REQUIRED("slots"), NUMBER("direct"), NUMBER("transposed_reads"), NUMBER("queries_in_lds"),
               REQUIRED("band"), NUMBER("k_waves"), NUMBER("holds_a")},
    .aliased = true,
    .fault = tiling_fault,
    .summary =
        "A workgroup's tile, its grid of waves, the matrix instruction, and how operands pass through LDS.",
};

MlirAttribute tiling_attribute(MlirContext context, const Tiling *tiling) {
  TilingNumbers written = {.tiling = *tiling};
  if (tiling->k_waves == 1)
    written.tiling.k_waves = 0;
  return make_numbers(context, &tiling_record, written.numbers, 0);
}

Tiling tiling_of(MlirAttribute attribute) {
  TilingNumbers read = {};
  read_numbers(&tiling_record, bridge_record_fields(&tiling_record, attribute), 0, read.numbers);
  if (!read.tiling.k_waves)
    read.tiling.k_waves = 1;
  return read.tiling;
}

const RecordDef tensor_map_record = {
    .name = "tensor_map",
    .fields = {NUMBER("offset"),
               REQUIRED("columns"),
               REQUIRED("rows"),
               REQUIRED("planes"),
               REQUIRED("row_stride"),
               REQUIRED("plane_stride"),
               REQUIRED("box_columns"),
               REQUIRED("box_rows"),
               {"live_columns", &size_rule, OPTIONAL},
               {"live_rows", &size_rule, OPTIONAL}},
    .aliased = true,
    .summary = "A buffer seen as planes of rows, and the box that a bulk copy takes from it, in elements.",
};

typedef union {
  TmaView view;
  int64_t numbers[sizeof(TmaView) / sizeof(int64_t)];
} TmaNumbers;

MlirAttribute tma_view_attribute(MlirContext context, const TmaView *view) {
  MlirAttribute values[MAX_FIELDS] = {};
  int count = fill_numbers(context, &tensor_map_record, (TmaNumbers){.view = *view}.numbers, 0, values);
  memcpy(&values[count], view->live, sizeof view->live);
  return make_record(context, &tensor_map_record, values, MAX_FIELDS);
}

TmaView tma_view_of(MlirAttribute attribute) {
  TmaNumbers read = {};
  MlirAttribute fields = bridge_record_fields(&tensor_map_record, attribute);
  read_numbers(&tensor_map_record, fields, 0, read.numbers);
  read.view.live[0] = field_of(fields, "live_columns");
  read.view.live[1] = field_of(fields, "live_rows");
  return read.view;
}

static MlirAttribute digits_attribute(MlirContext context, const Digits *digits) {
  Arena arena = {};
  MlirAttribute text =
      digits->at[0].extent ? string_attribute(context, digits_text(&arena, digits)) : (MlirAttribute){};
  arena_free(&arena);
  return text;
}

static bool read_digits(MlirAttribute fields, const char *name, Digits *out) {
  MlirAttribute field = field_of(fields, name);
  MlirStringRef value = field.ptr ? mlirStringAttrGetValue(field) : string_ref("");
  char text[MAX_DIGITS_TEXT] = {};
  if (value.length >= sizeof text)
    return false;
  memcpy(text, value.data, value.length);
  return digits_parse(text, out);
}

static bool read_layout(MlirAttribute fields, Layout *out) {
  return read_digits(fields, "registers", &out->registers) && read_digits(fields, "lanes", &out->lanes) &&
         read_digits(fields, "waves", &out->waves);
}

static const char digits_fault[] = "digits must read like \"16 m*1, 4 k*8, 2 copy\"";

static const char *layout_fault(MlirAttribute fields) {
  Layout layout;
  if (!read_layout(fields, &layout))
    return digits_fault;
  if (digits_size(&layout.registers) > MAX_REGISTERS)
    return "a layout may not have more than 4096 registers";
  return layout_is_exact(&layout) ? nullptr : "a layout must hold each element of its tile once";
}

const RecordDef layout_record = {
    .name = "layout",
    .fields = {{"registers", &string_rule, OPTIONAL},
               {"lanes", &string_rule, EXACTLY_ONE},
               {"waves", &string_rule, OPTIONAL}},
    .aliased = true,
    .fault = layout_fault,
    .summary = "Which element of a tile each register, lane and wave holds.",
};

MlirAttribute layout_attribute(MlirContext context, const Layout *layout) {
  MlirAttribute values[] = {digits_attribute(context, &layout->registers),
                            digits_attribute(context, &layout->lanes),
                            digits_attribute(context, &layout->waves)};
  return make_record(context, &layout_record, values, COUNT(values));
}

Layout layout_of(MlirAttribute attribute) {
  Layout layout = {};
  read_layout(bridge_record_fields(&layout_record, attribute), &layout);
  return layout;
}

static const char *read_lds(MlirAttribute fields, LdsLayout *out) {
  if (!read_digits(fields, "offsets", &out->offsets))
    return digits_fault;
  if (digits_along(&out->offsets, AXIS_COPY).at[0].extent ||
      !layout_is_exact(&(Layout){.registers = out->offsets}))
    return "an LDS layout must hold each element of its tile once";
  MlirAttribute flips = field_of(fields, "flips");
  for (int i = 0; flips.ptr && i < mlirDenseArrayGetNumElements(flips) / 2; i++) {
    int from = mlirDenseI32ArrayGetElement(flips, 2 * i),
        to = mlirDenseI32ArrayGetElement(flips, (2 * i) + 1);
    if (i == MAX_FLIPS || to < GRANULE_BITS || from <= to || from >= MAX_OFFSET_BITS)
      return "a swizzle has at most 8 flips, each from a higher bit to a lower one of at least 4";
    out->swizzle.flips[i].from = from;
    out->swizzle.flips[out->swizzle.count++].to = to;
  }
  return nullptr;
}

static const char *lds_fault(MlirAttribute fields) { return read_lds(fields, &(LdsLayout){}); }

const RecordDef lds_record = {
    .name = "lds",
    .fields = {{"offsets", &string_rule, EXACTLY_ONE}, {"flips", &pairs_rule, OPTIONAL}},
    .aliased = true,
    .fault = lds_fault,
    .summary =
        "Where each element of a tile lies in LDS: digits of its offset, then pairs of bits that swizzle it.",
};

MlirAttribute lds_attribute(MlirContext context, const LdsLayout *lds) {
  int32_t flips[2 * MAX_FLIPS];
  for (int i = 0; i < lds->swizzle.count; i++) {
    flips[2 * i] = lds->swizzle.flips[i].from;
    flips[(2 * i) + 1] = lds->swizzle.flips[i].to;
  }
  MlirAttribute values[] = {digits_attribute(context, &lds->offsets),
                            mlirDenseI32ArrayGet(context, 2 * lds->swizzle.count, flips)};
  return make_record(context, &lds_record, values, lds->swizzle.count ? 2 : 1);
}

LdsLayout lds_of(MlirAttribute attribute, MlirType element) {
  LdsLayout lds = {.element_bytes = type_bytes(element)};
  read_lds(bridge_record_fields(&lds_record, attribute), &lds);
  return lds;
}

static bool attribute_says(MlirAttribute attribute, const char *word) {
  return mlirAttributeIsAString(attribute) && string_is(mlirStringAttrGetValue(attribute), word);
}

Opcode combiner_of(MlirAttribute attribute) {
  Opcode opcode = EXPR_ADD;
  while (opcode < OPCODE_COUNT &&
         !(opcodes[opcode].commutes && attribute_says(attribute, opcodes[opcode].name)))
    opcode++;
  return opcode;
}

Axis axis_of(MlirAttribute attribute) {
  Axis axis = 0;
  while (axis < AXIS_COUNT && !attribute_says(attribute, axis_name(axis)))
    axis++;
  return axis;
}

Uses layout_axes(const Layout *layout) {
  Uses axes = 0;
  for (Axis axis = 0; axis < AXIS_COUNT; axis++)
    if (layout_extent(layout, axis) > 1)
      axes |= USES(axis);
  return axes;
}

Uses lds_axes(const LdsLayout *lds) { return layout_axes(&(Layout){.registers = lds->offsets}); }

MlirType tile_type_get(const Layout *layout, MlirType element) {
  int64_t shape[AXIS_COUNT];
  int rank = 0;
  for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
    int64_t extent = layout_extent(layout, axis);
    if (extent > 1)
      shape[rank++] = extent;
  }
  return mlirRankedTensorTypeGet(rank, shape, element, layout_attribute(mlirTypeGetContext(element), layout));
}

bool is_tile(MlirType type) {
  if (!mlirTypeIsARankedTensor(type) ||
      !bridge_record_fields(&layout_record, mlirRankedTensorTypeGetEncoding(type)).ptr)
    return false;
  Layout layout = layout_of(mlirRankedTensorTypeGetEncoding(type));
  return same_type(type, tile_type_get(&layout, element_type(type)));
}

Layout tile_layout(MlirValue tile) { return layout_of(mlirRankedTensorTypeGetEncoding(type_of(tile))); }
