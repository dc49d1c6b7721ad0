#include "dialect/rock.h"

#include "dialect/records.h"

static const OpDef *const ops[] = {
    &rock_index_op,
    &rock_nonnegative_op,
    &rock_as_index_op,
    &rock_read_op,
    &rock_write_op,
    &rock_reduction_op,
    &rock_yield_op,
    &rock_map_op,
    &rock_reduce_op,
    &rock_gemm_op,
    &rock_attention_op,
    &rock_reshape_op,
    &rock_gridwise_rows_op,
    &rock_gridwise_gemm_op,
    &rock_gridwise_attention_op,
    &rock_lds_ring_op,
    &rock_blockwise_load_tile_op,
    &rock_blockwise_store_tile_op,
    &rock_acquire_op,
    &rock_release_op,
    &rock_blockwise_gemm_op,
    &rock_blockwise_map_op,
    &rock_blockwise_reduce_op,
    &rock_blockwise_trade_op,
    &rock_blockwise_any_op,
    &rock_blockwise_scalar_op,
    &rock_barrier_op,
    &rock_blockwise_roles_op,
    &rock_threadwise_load_op,
    &rock_threadwise_store_op,
    &rock_threadwise_load_to_lds_op,
    &rock_lds_transpose_load_op,
    &rock_threadwise_mma_op,
    &rock_threadwise_pair_op,
    &rock_threadwise_trade_op,
    &rock_threadwise_any_op,
    &rock_threadwise_uniform_op,
    &rock_threadwise_order_op,
    &rock_threadwise_hold_op,
    &rock_threadwise_signal_init_op,
    &rock_threadwise_signal_op,
    &rock_threadwise_wait_op,
    &rock_threadwise_bulk_load_op,
    &rock_threadwise_describe_op,
    &rock_threadwise_group_mma_op,
    &rock_threadwise_registers_op,
    nullptr,
};

static const RecordDef *const records[] = {&axes_record, &tiling_record,     &layout_record,
                                           &lds_record,  &tensor_map_record, nullptr};

static const char *const dependencies[] = {"amdgpu", "arith",  "bufferization", "func", "gpu",
                                           "llvm",   "math",   "memref",        "nvvm", "rocdl",
                                           "scf",    "tensor", "vector",        nullptr};

const DialectDef rock_dialect = {"rock", ops, records, dependencies};
