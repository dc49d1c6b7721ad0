// What the rows of the dialect may ask of a type or an attribute.
#pragma once

#include "layout/index.h"
#include "support/ir.h"
#include "target/chips.h"

extern const TypeRule scalar_type, index_type, i1_type, i32_type, i64_type, lane_offset_type, tensor_type,
    buffer_type, readable_type, global_memref_type, lds_memref_type, dense_lds_memref_type, tile_type,
    matrix_operand_type, registers_type;

extern const AttributeRule unit_rule, count_rule, positive_rule, integer_rule, string_rule, pairs_rule,
    index_map_rule, combiner_rule, axis_rule, axes_rule, tiling_rule, layout_rule, lds_rule, tensor_map_rule,
    size_rule, type_rule;

MlirAttribute lds_memory_space(MlirContext context);
bool is_lds_memref(MlirType type);

// These report on `op`.
bool verify_same_element_type(MlirOperation op, MlirValue a, MlirValue b);
bool verify_scalar_region(MlirOperation op, int region, Uses axes); // in the form that lift_region reads
bool verify_combines(MlirOperation op, MlirType type);              // its combiner exists for that type
bool verify_combiner(MlirOperation op);    // of a reduction from operand 0 to result 0
bool verify_ordering(MlirOperation op);    // the same of a scan, or of a sort, which has no combiner
bool verify_direct_copy(MlirOperation op); // of `bytes` for each lane
bool verify_chip_has_tma(MlirOperation op);
const Mma *verify_matrix_instruction(MlirOperation op); // of `size` and `depth`; null on failure

// The axis, or else the entry of `names`, that an argument of such a region stands for.
const char *region_argument_name(MlirValue argument, Uses axes, const char *const *names, int name_count);
