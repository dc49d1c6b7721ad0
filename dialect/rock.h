// The rock dialect. docs/dialect.md describes each op; the enums name operand groups.
#pragma once

#include "support/bridge.h"

extern const DialectDef rock_dialect;

// Among the ops of a TOSA graph.
extern const OpDef rock_scan_op, rock_sort_op, rock_top_k_op, rock_histogram_op, rock_scatter_add_op,
    rock_grouped_matmul_op, rock_transposed_convolution_op, rock_strided_view_op, rock_strided_store_op;
bool is_source_op(MlirOperation op);

// Of a function's result: some of its elements belong to others, and are never written.
#define ROCK_HAS_GAPS "rock.has_gaps"

// In regions, at every level down to blockwise.
extern const OpDef rock_index_op, rock_nonnegative_op, rock_as_index_op, rock_size_op, rock_read_op,
    rock_write_op, rock_serial_op, rock_reduction_op, rock_prefix_op, rock_sorted_op, rock_yield_op;
enum { ACCESS_INDICES, ACCESS_BUFFER, ACCESS_GUARD, WRITE_VALUE }; // the first is in every op with a map

// Kernel and gridwise levels.
extern const OpDef rock_map_op, rock_reduce_op, rock_gemm_op, rock_gemm_gemm_op, rock_attention_op,
    rock_reshape_op, rock_gridwise_rows_op, rock_gridwise_gemm_op, rock_gridwise_gemm_gemm_op,
    rock_gridwise_attention_op;

// Blockwise level.
extern const OpDef rock_lds_ring_op, rock_blockwise_load_tile_op, rock_blockwise_store_tile_op,
    rock_acquire_op, rock_release_op, rock_blockwise_gemm_op, rock_blockwise_map_op, rock_blockwise_reduce_op,
    rock_blockwise_scan_op, rock_blockwise_sort_op, rock_blockwise_trade_op, rock_blockwise_pool_op,
    rock_blockwise_convert_op, rock_blockwise_any_op, rock_blockwise_scalar_op, rock_barrier_op,
    rock_blockwise_roles_op, rock_blockwise_pick_op, rock_blockwise_widen_op;
enum { ROLE_PRODUCER, ROLE_CONSUMER };
enum { SLOT_RING, SLOT_TRIP, STORE_TILE_SOURCE };
enum { GEMM_A, GEMM_B, GEMM_ACCUMULATOR, GEMM_SCALES };

// Between workgroups, and between launches.
extern const OpDef rock_blockwise_follow_op, rock_threadwise_arrive_op, rock_await_launches_op;
enum { ARRIVAL_COUNTERS, ARRIVAL_CELL };

// Threadwise level.
extern const OpDef rock_threadwise_load_op, rock_threadwise_store_op, rock_threadwise_load_to_lds_op,
    rock_lds_transpose_load_op, rock_threadwise_mma_op, rock_threadwise_pair_op, rock_threadwise_trade_op,
    rock_threadwise_any_op, rock_threadwise_order_op, rock_threadwise_hold_op, rock_threadwise_uniform_op,
    rock_threadwise_pick_bytes_op, rock_threadwise_mask_and_set_op, rock_threadwise_widen_op;
enum { WIDEN_WORD, WIDEN_SCALE };
enum {
  GLOBAL_BUFFER,
  GLOBAL_BASE,
  GLOBAL_STEP,
  GLOBAL_OFFSET,
  GLOBAL_VALID,
  GLOBAL_LIVE,
  GLOBAL_DATA,
  GLOBAL_LDS_INDEX
};
enum { TRANSPOSE_LOAD_SOURCE, TRANSPOSE_LOAD_INDICES };

// Threadwise ops that work while the wave goes on.
extern const OpDef rock_threadwise_signal_init_op, rock_threadwise_signal_op, rock_threadwise_wait_op,
    rock_threadwise_bulk_load_op, rock_threadwise_describe_op, rock_threadwise_group_mma_op,
    rock_threadwise_registers_op;
enum { SIGNAL_MEMORY, SIGNAL_INDEX, WAIT_PARITY };
enum { BULK_BUFFER = WAIT_PARITY, BULK_COORDINATES, BULK_LDS, BULK_LDS_INDEX };
enum { GROUP_DOWN, GROUP_ACROSS, GROUP_ACCUMULATOR };
