// Reads and builds the ops of the blockwise level that several passes handle.
#pragma once

#include "dialect/emit.h"
#include "target/chips.h"

// A rock.lds_ring: a few slots in LDS, which successive trips of a loop use in turn.
typedef struct {
  MlirValue value;
  LdsLayout lds; // of one tile; a slot holds one for each sibling
  MlirType element;
  int slots, siblings, offset_bytes;
  bool streamed;
  bool is_early; // its first fills start where it is declared
  bool is_held;  // one store fills all its slots, which continue its contiguous axis, and its rows repeat
  bool has_mbarriers; // one for each slot that says it is full, and then one for each that says it is free
  int mbarriers_offset_bytes;
} Ring;

enum { MBARRIER_BYTES = 8, MBARRIERS_PER_SLOT = 2 };

Ring ring_of(MlirValue ring_or_slot);
int64_t ring_end_bytes(const Ring *ring);  // of its slots
LdsLayout filled_layout(const Ring *ring); // of what one fill covers

// The region of a rock.blockwise_map, _widen or _load_tile, over the axes of its tile.
Uses tile_op_axes(MlirOperation op);
Region lift_tile_region(Lifter *lifter, MlirOperation op);

// The layout in which a rock.blockwise_gemm takes operand GEMM_A or GEMM_B, and how it reads it from LDS.
Layout gemm_operand_layout(MlirOperation gemm, int operand);
bool gemm_reads_transposed(MlirOperation gemm, int operand);
int gemm_across_operand(MlirOperation gemm); // the one that lies along the lanes of the result
const Mma *gemm_instruction(Arena *arena, MlirOperation gemm);

// What the waves of a rock.blockwise_reduce share out, as layout_shared_out gives it.
Digit reduce_share(MlirOperation reduce);

MlirOperation build_tile_map(Emitter *emitter, const Layout *layout, Values tiles, Region region);
MlirValue build_widened_tile(Emitter *emitter, const Layout *layout, const Expr *element, bool transposed);

// A rock.blockwise_load_tile. With neither direct bytes nor a staging layout, it is a TMA copy.
typedef struct {
  Ring ring;
  int sibling;
  const Index *trip;
  const Expr *element;
  int direct_bytes;
  Layout staged;
} TileLoad;

TileLoad lift_load_tile(Lifter *lifter, MlirOperation op);
void build_load_tile(Emitter *emitter, const TileLoad *load);
void build_store_tile(Emitter *emitter, MlirValue tile, MlirValue ring, const Index *trip, int sibling);

MlirOperation build_barrier(Builder *b, int64_t copies_in_flight); // a negative count waits for no copy
void make_global(MlirOperation barrier); // so that it also hands over stores to memory
MlirValue build_grid_id(Builder *b, const char *name, int64_t count); // gpu.block_id or gpu.thread_id

// The kernels, of known size, that hold any of `defs`, a list that ends with null.
Operations functions_with(Arena *arena, MlirOperation module, const OpDef *const *defs);
int workgroup_threads(MlirOperation function); // that hold tiles, so without a producer's
MlirValue declare_lds(Builder *b, MlirOperation function, int64_t bytes); // as its last argument
void erase_unused_scalars(MlirOperation function);

// An element of `tile`, over the axes of a larger one. It may have any value outside, but reads nothing there
// that it must not.
const Expr *element_overhanging(const Expr *element, const Layout *tile, const Layout *larger_tile);
