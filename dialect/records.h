// The dialect's attributes, and the plain structs that they stand for.
#pragma once

#include "layout/lds.h"
#include "scalar/expr.h"

extern const RecordDef axes_record, tiling_record, layout_record, lds_record, tensor_map_record;

// An axis that a kernel lacks has extent 1.
typedef struct {
  int64_t of[AXIS_COUNT];
} Extents;

// How a product is cut among workgroups and waves. Every field is an int64_t, in the order of the record's.
typedef struct {
  int64_t m, n, k, j; // a workgroup's tile, and the step of its loop
  int64_t m_waves, n_waves, j_waves;
  int64_t mma_size, mma_depth;
  int64_t slots;            // tiles of each operand in LDS
  int64_t direct;           // operands go straight to LDS if a lane can move this many bytes; 0 for never
  int64_t transposed_reads; // whether operands that call for them may use them
  int64_t queries_in_lds;   // rather than in registers
  int64_t raster;           // rows of tiles that are walked together
  int64_t k_waves;          // of a GEMM, that share out each step along K
  int64_t holds_a;          // a GEMM keeps all of its rows of A in LDS, and computes them once
} Tiling;

// A buffer seen as planes of rows, from which a TMA copy takes one box. What lies outside reads as zeros.
// Its numbers count elements, and all is in the order of the record's fields.
typedef struct {
  int64_t offset;
  int64_t columns, rows, planes;
  int64_t row_stride, plane_stride;
  int64_t box_columns, box_rows;
  MlirAttribute live[2]; // the columns and the rows at the sizes of a run, where they depend on those
} TmaView;

Extents unit_extents(void);
MlirAttribute axes_attribute(MlirContext context, const Extents *extents);
Extents axes_of(MlirAttribute attribute);

MlirAttribute tiling_attribute(MlirContext context, const Tiling *tiling);
Tiling tiling_of(MlirAttribute attribute);

MlirAttribute tma_view_attribute(MlirContext context, const TmaView *view);
TmaView tma_view_of(MlirAttribute attribute);

MlirAttribute layout_attribute(MlirContext context, const Layout *layout);
Layout layout_of(MlirAttribute attribute);

MlirAttribute lds_attribute(MlirContext context, const LdsLayout *lds);
LdsLayout lds_of(MlirAttribute attribute, MlirType element);

// Strings that name these. Anything else gives OPCODE_COUNT or AXIS_COUNT.
Opcode combiner_of(MlirAttribute attribute);
Axis axis_of(MlirAttribute attribute);

// A register tile is a tensor whose encoding is its layout. It has a dimension for each axis that varies.
MlirType tile_type_get(const Layout *layout, MlirType element);
bool is_tile(MlirType type);
Layout tile_layout(MlirValue tile);
Uses layout_axes(const Layout *layout);
Uses lds_axes(const LdsLayout *lds);
