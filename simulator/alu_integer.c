// Integer operations, and the scalar and vector instructions that use them.
#include "simulator/alu.h"

INLINED int64_t least(int64_t p, int64_t q) { return p < q ? p : q; }
INLINED int64_t most(int64_t p, int64_t q) { return p > q ? p : q; }
INLINED int64_t magnitude(int64_t p) { return p < 0 ? -p : p; }
INLINED uint64_t ones(uint64_t count) { return count < 64 ? (1ULL << count) - 1 : UINT64_MAX; }

// A signed field that runs past the top of its source reads copies of the sign there.
INLINED uint64_t signed_field(int64_t source, uint64_t offset, uint64_t width) {
  uint64_t sign = ones(width) ^ ones(width) >> 1;
  return (((uint64_t)(source >> offset) & ones(width)) ^ sign) - sign;
}

INLINED int leading_zeros(uint64_t value, unsigned bits) {
  return value ? __builtin_clzll(value) - (64 - (int)bits) : -1;
}

INLINED uint64_t by_truth_table(unsigned table, uint64_t p, uint64_t q, uint64_t r) {
  uint64_t result = 0;
  for (unsigned row = 0; row < 8; row++)
    result |= -(uint64_t)(table >> row & 1) & (row & 4 ? p : ~p) & (row & 2 ? q : ~q) & (row & 1 ? r : ~r);
  return result;
}

// Past the eight bytes come the signs of four halves, then zeros, and then ones.
INLINED uint64_t picked_byte(uint64_t bytes, uint64_t pick) {
  if (pick < 8)
    return bytes >> 8 * pick;
  if (pick < 12)
    return -(bytes >> (16 * (pick - 8) + 15) & 1);
  return pick == 12 ? 0 : UINT64_MAX;
}

// A selector of 0 to 7 copies a byte, 8 to 11 spreads the sign of a word, 12 gives zeros and the rest ones.
INLINED uint64_t permute_bytes(uint64_t bytes, uint64_t selectors) {
  uint64_t result = 0;
  for (int at = 0; at < 32; at += 8) {
    uint64_t pick = selectors >> at & 255;
    uint64_t byte = picked_byte(bytes, pick);
    result |= (byte & 255) << at;
  }
  return result;
}

INLINED int64_t piece(uint64_t packed, unsigned at, unsigned width, bool is_signed) {
  return (int64_t)(is_signed ? signed_field((int64_t)packed, at, width) : packed >> at & ones(width));
}

INLINED int64_t dot_product(uint64_t p, uint64_t q, unsigned parameter) {
  int64_t sum = 0;
  for (unsigned at = 0, width = parameter % FIRST_IS_SIGNED; at < 32; at += width)
    sum +=
        piece(p, at, width, parameter & FIRST_IS_SIGNED) * piece(q, at, width, parameter & SECOND_IS_SIGNED);
  return sum;
}

INLINED int64_t distance(uint64_t p, uint64_t q, unsigned width) {
  int64_t sum = 0;
  for (unsigned at = 0; at < 32; at += width)
    sum += magnitude(piece(p, at, width, false) - piece(q, at, width, false));
  return sum;
}

INLINED void keep_65_bits(AluWork *work, int lane, __int128 sum) {
  work->result.u[lane] = (uint64_t)sum;
  work->flag.u[lane] = (uint64_t)(sum >> 64 & 1);
}

GIVES_INTEGER(copy, a)
GIVES_INTEGER(choose, c ? a : b)
GIVES_INTEGER(add, a + b)
GIVES_INTEGER(add3, a + b + c)
GIVES_INTEGER(subtract, a - b)
GIVES_INTEGER(subtract3, a - b - c)
GIVES_INTEGER(multiply, (a * b))
GIVES_INTEGER(multiply_high, (a * b) >> 32)
GIVES_INTEGER(multiply_add, (a * b) + c)
ALU_OPERATION(multiply_add_u64, keep_65_bits(work, l, (__int128)(a * b) + c))
ALU_OPERATION(multiply_add_i64, keep_65_bits(work, l, (__int128)(sa * sb) + sc))
GIVES_INTEGER(absolute, magnitude(sa))
GIVES_INTEGER(absolute_difference, magnitude((int32_t)(a - b)))
GIVES_INTEGER(minimum, least(sa, sb))
GIVES_INTEGER(maximum, most(sa, sb))
GIVES_INTEGER(minimum3, least(least(sa, sb), sc))
GIVES_INTEGER(maximum3, most(most(sa, sb), sc))
GIVES_INTEGER(minimum_then_maximum, most(least(sa, sb), sc))
GIVES_INTEGER(maximum_then_minimum, least(most(sa, sb), sc))
GIVES_INTEGER(median3, most(least(sa, sb), least(most(sa, sb), sc)))
GIVES_INTEGER(signed_dot, dot_product(a, b, parameter | FIRST_IS_SIGNED | SECOND_IS_SIGNED) + sc)
GIVES_INTEGER(dot, dot_product(a, b, parameter) + sc)
GIVES_INTEGER(sum_of_distances, distance(a, b, parameter) + sc)

GIVES_INTEGER(bit_not, ~a)
GIVES_INTEGER(bit_and, (a & b))
GIVES_INTEGER(bit_or, a | b)
GIVES_INTEGER(bit_xor, a ^ b)
GIVES_INTEGER(bit_nand, ~(a &b))
GIVES_INTEGER(bit_nor, ~(a | b))
GIVES_INTEGER(bit_xnor, ~(a ^ b))
GIVES_INTEGER(and_not, (a & ~b))
GIVES_INTEGER(not_and, (~a & b))
GIVES_INTEGER(not_or, ~a | b)
GIVES_INTEGER(or_not, a | ~b)
GIVES_INTEGER(xor3, a ^ b ^ c)
GIVES_INTEGER(or3, a | b | c)
GIVES_INTEGER(and_or, (a & b) | c)
GIVES_INTEGER(xor_add, (a ^ b) + c)
GIVES_INTEGER(bit_insert, (a & b) | (~a & c))
GIVES_INTEGER(truth_table, by_truth_table(parameter, a, b, c))

GIVES_INTEGER(shift_left, a << (b & (bits - 1)))
GIVES_INTEGER(shift_right, a >> (b & (bits - 1)))
GIVES_INTEGER(shift_right_signed, sa >> (b & (bits - 1)))
GIVES_INTEGER(shift_by_third, sa >> (c & 31))
GIVES_INTEGER(shift_add, (a << (b & (bits == 64 ? 7 : 31))) + c)
GIVES_INTEGER(fixed_shift_add, (a << parameter) + b)
GIVES_INTEGER(shift_or, a << (b & 31) | c)
GIVES_INTEGER(add_shift, (a + b) << (c & 31))
GIVES_INTEGER(align_bits, (a << 32 | b) >> (c & 31))
GIVES_INTEGER(align_bytes, (a << 32 | b) >> 8 * (c & 3))
GIVES_INTEGER(permute, permute_bytes(a << 32 | b, c))
GIVES_INTEGER(pack_low_low, (a & 0xffff) | b << 16)
GIVES_INTEGER(pack_low_high, (a & 0xffff) | (b & 0xffff0000))
GIVES_INTEGER(pack_high_low, a >> 16 | b << 16)
GIVES_INTEGER(pack_high_high, a >> 16 | (b & 0xffff0000))

GIVES_INTEGER(field, a >> (b & 31) & ones(c & 31))
GIVES_INTEGER(field_signed, signed_field(sa, b & 31, c & 31))
GIVES_INTEGER(scalar_field, a >> (b & (bits - 1)) & ones(b >> 16 & 127))
GIVES_INTEGER(scalar_field_signed, signed_field(sa, b &(bits - 1), b >> 16 & 127))
GIVES_INTEGER(field_mask, ones(a &(bits - 1)) << (b & (bits - 1)))
GIVES_INTEGER(test_bit, (a >> (b & (bits - 1)) & 1) == parameter)
GIVES_INTEGER(clear_bit, (a & ~(1ULL << (b & (bits - 1)))))
GIVES_INTEGER(set_bit, a | 1ULL << (b & (bits - 1)))
GIVES_INTEGER(reverse_bits, __builtin_bitreverse64(a) >> (64 - bits))
GIVES_INTEGER(count_ones, __builtin_popcountll(a))
GIVES_INTEGER(count_zeros, bits - (unsigned)__builtin_popcountll(a))
GIVES_INTEGER(count_ones_add, b + (unsigned)__builtin_popcountll(a))
GIVES_INTEGER(count_lanes_below, b + (unsigned)__builtin_popcountll(a << parameter & ones((uint64_t)l)))
GIVES_INTEGER(first_one, __builtin_ffsll(sa) - 1)
GIVES_INTEGER(first_zero, __builtin_ffsll((int64_t)(~a & ones(bits))) - 1)
GIVES_INTEGER(first_one_from_top, leading_zeros(a, bits))
GIVES_INTEGER(first_change_from_top, leading_zeros(sa < 0 ? ~a : a, bits))

void alu_copy(AluWork *work) { copy(work); }

#define SETS_NONZERO .flag = FLAG_NONZERO
#define SETS_OVERFLOW .flag = FLAG_OVERFLOW

const AluRow scalar_integer_rows[] = {
    {"s_mov_b32 s_mov_b64 s_sext_i32_i8 s_sext_i32_i16", copy},
    {"s_movk_i32", copy, ALU_SHORT_CONSTANT},
    {"s_cselect_b32 s_cselect_b64", choose, ALU_CONDITION},
    {"s_cmov_b32 s_cmov_b64", choose, ALU_RESULT_IS_LAST | ALU_CONDITION},
    {"s_cmovk_i32", choose, ALU_RESULT_IS_LAST | ALU_CONDITION | ALU_SHORT_CONSTANT},
    {"s_add_u32 s_add_i32 s_add_co_u32 s_add_co_i32", add, SETS_OVERFLOW},
    {"s_sub_u32 s_sub_i32 s_sub_co_u32 s_sub_co_i32", subtract, SETS_OVERFLOW},
    {"s_add_nc_u64", add},
    {"s_sub_nc_u64", subtract},
    {"s_addc_u32 s_add_co_ci_u32", add3, ALU_CONDITION, SETS_OVERFLOW},
    {"s_subb_u32 s_sub_co_ci_u32", subtract3, ALU_CONDITION, SETS_OVERFLOW},
    {"s_addk_i32 s_addk_co_i32", add, ALU_RESULT_IS_FIRST | ALU_SHORT_CONSTANT, SETS_OVERFLOW},
    {"s_mulk_i32", multiply, ALU_RESULT_IS_FIRST | ALU_SHORT_CONSTANT},
    {"s_mul_i32 s_mul_u64", multiply},
    {"s_mul_hi_u32 s_mul_hi_i32", multiply_high},
    {"s_lshl1_add_u32", fixed_shift_add, SETS_OVERFLOW, .parameter = 1},
    {"s_lshl2_add_u32", fixed_shift_add, SETS_OVERFLOW, .parameter = 2},
    {"s_lshl3_add_u32", fixed_shift_add, SETS_OVERFLOW, .parameter = 3},
    {"s_lshl4_add_u32", fixed_shift_add, SETS_OVERFLOW, .parameter = 4},
    {"s_abs_i32", absolute, SETS_NONZERO},
    {"s_absdiff_i32", absolute_difference, SETS_NONZERO},
    {"s_min_i32 s_min_u32", minimum, .flag = FLAG_NOT_SECOND_SOURCE},
    {"s_max_i32 s_max_u32", maximum, .flag = FLAG_NOT_SECOND_SOURCE},

    {"s_not_b32 s_not_b64", bit_not, SETS_NONZERO},
    {"s_and_b32 s_and_b64", bit_and, SETS_NONZERO},
    {"s_or_b32 s_or_b64", bit_or, SETS_NONZERO},
    {"s_xor_b32 s_xor_b64", bit_xor, SETS_NONZERO},
    {"s_nand_b32 s_nand_b64", bit_nand, SETS_NONZERO},
    {"s_nor_b32 s_nor_b64", bit_nor, SETS_NONZERO},
    {"s_xnor_b32 s_xnor_b64", bit_xnor, SETS_NONZERO},
    {"s_andn2_b32 s_andn2_b64 s_and_not1_b32 s_and_not1_b64", and_not, SETS_NONZERO},
    {"s_orn2_b32 s_orn2_b64 s_or_not1_b32 s_or_not1_b64", or_not, SETS_NONZERO},
    {"s_and_saveexec_b64 s_and_saveexec_b32", bit_and, ALU_SAVES_EXEC, SETS_NONZERO},
    {"s_or_saveexec_b64 s_or_saveexec_b32", bit_or, ALU_SAVES_EXEC, SETS_NONZERO},
    {"s_xor_saveexec_b64 s_xor_saveexec_b32", bit_xor, ALU_SAVES_EXEC, SETS_NONZERO},
    {"s_nand_saveexec_b64 s_nand_saveexec_b32", bit_nand, ALU_SAVES_EXEC, SETS_NONZERO},
    {"s_nor_saveexec_b64 s_nor_saveexec_b32", bit_nor, ALU_SAVES_EXEC, SETS_NONZERO},
    {"s_xnor_saveexec_b64 s_xnor_saveexec_b32", bit_xnor, ALU_SAVES_EXEC, SETS_NONZERO},
    {"s_andn2_saveexec_b64 s_and_not1_saveexec_b32", and_not, ALU_SAVES_EXEC, SETS_NONZERO},
    {"s_orn2_saveexec_b64 s_or_not1_saveexec_b32", or_not, ALU_SAVES_EXEC, SETS_NONZERO},
    {"s_and_not0_saveexec_b32", not_and, ALU_SAVES_EXEC, SETS_NONZERO},
    {"s_or_not0_saveexec_b32", not_or, ALU_SAVES_EXEC, SETS_NONZERO},

    {"s_lshl_b32 s_lshl_b64", shift_left, SETS_NONZERO},
    {"s_lshr_b32 s_lshr_b64", shift_right, SETS_NONZERO},
    {"s_ashr_i32 s_ashr_i64", shift_right_signed, SETS_NONZERO},
    {"s_pack_ll_b32_b16", pack_low_low, .types = "b32"},
    {"s_pack_lh_b32_b16", pack_low_high, .types = "b32"},
    {"s_pack_hl_b32_b16", pack_high_low, .types = "b32"},
    {"s_pack_hh_b32_b16", pack_high_high, .types = "b32"},
    {"s_bfe_u32 s_bfe_u64", scalar_field, SETS_NONZERO},
    {"s_bfe_i32 s_bfe_i64", scalar_field_signed, SETS_NONZERO},
    {"s_bfm_b32 s_bfm_b64", field_mask},
    {"s_bitcmp0_b32 s_bitcmp0_b64", test_bit, ALU_TO_SCC, .parameter = 0},
    {"s_bitcmp1_b32 s_bitcmp1_b64", test_bit, ALU_TO_SCC, .parameter = 1},
    {"s_bitset0_b32 s_bitset0_b64", clear_bit, ALU_RESULT_IS_FIRST},
    {"s_bitset1_b32 s_bitset1_b64", set_bit, ALU_RESULT_IS_FIRST},
    {"s_brev_b32 s_brev_b64", reverse_bits},
    {"s_bcnt1_i32_b32 s_bcnt1_i32_b64", count_ones, SETS_NONZERO},
    {"s_bcnt0_i32_b32 s_bcnt0_i32_b64", count_zeros, SETS_NONZERO},
    {"s_ff1_i32_b32 s_ff1_i32_b64 s_ctz_i32_b32 s_ctz_i32_b64", first_one},
    {"s_ff0_i32_b32 s_ff0_i32_b64", first_zero},
    {"s_flbit_i32_b32 s_flbit_i32_b64 s_clz_i32_u32 s_clz_i32_u64", first_one_from_top},
    {"s_flbit_i32 s_flbit_i32_i64 s_cls_i32 s_cls_i32_i64", first_change_from_top},
    {},
};

const AluRow vector_integer_rows[] = {
    {"v_mov_b32 v_mov_b64 v_accvgpr_read_b32 v_accvgpr_write_b32 v_accvgpr_mov_b32", copy},
    {"v_mov_b16 v_cvt_i32_i16 v_cvt_u32_u16", copy},
    {"v_pk_mov_b32", copy, ALU_PACKS},
    {"v_swap_b32 v_swap_b16", copy, ALU_SWAPS},
    {"v_cndmask_b32 v_cndmask_b16", choose, ALU_REVERSED | ALU_CONDITION},
    {"v_cvt_pk_u16_u32 v_cvt_pk_i16_i32", copy, ALU_PACKS | ALU_SATURATES},
    {"v_sat_pk_u8_i16", copy, ALU_UNPACKS | ALU_SATURATES},
    {"v_ashr_pk_i8_i32 v_ashr_pk_u8_i32", shift_by_third, ALU_PACKS | ALU_SATURATES | ALU_KEEPS_OTHER_HALF},

    {"v_add_u32 v_add_i32 v_add_u16 v_add_nc_u32 v_add_nc_i32 v_add_nc_u16 v_add_nc_i16", add},
    {"v_add_i16", add, ALU_KEEPS_OTHER_HALF},
    {"v_pk_add_u16 v_pk_add_i16", add, ALU_PACKED},
    {"v_add3_u32", add3},
    {"v_add_co_u32", add, SETS_OVERFLOW},
    {"v_addc_co_u32 v_add_co_ci_u32", add3, ALU_CONDITION, SETS_OVERFLOW},
    {"v_sub_u32 v_sub_i32 v_sub_u16 v_sub_nc_u32 v_sub_nc_i32 v_sub_nc_u16 v_sub_nc_i16", subtract},
    {"v_sub_i16", subtract, ALU_KEEPS_OTHER_HALF},
    {"v_pk_sub_u16 v_pk_sub_i16", subtract, ALU_PACKED},
    {"v_subrev_u32 v_subrev_u16 v_subrev_nc_u32", subtract, ALU_REVERSED},
    {"v_sub_co_u32", subtract, SETS_OVERFLOW},
    {"v_subrev_co_u32", subtract, ALU_REVERSED, SETS_OVERFLOW},
    {"v_subb_co_u32 v_sub_co_ci_u32", subtract3, ALU_CONDITION, SETS_OVERFLOW},
    {"v_subbrev_co_u32 v_subrev_co_ci_u32", subtract3, ALU_REVERSED | ALU_CONDITION, SETS_OVERFLOW},
    {"v_mul_lo_u32 v_mul_lo_u16 v_mul_u32_u24 v_mul_i32_i24", multiply},
    {"v_pk_mul_lo_u16", multiply, ALU_PACKED},
    {"v_mul_hi_u32 v_mul_hi_i32 v_mul_hi_u32_u24 v_mul_hi_i32_i24", multiply_high},
    {"v_mad_u32_u24 v_mad_i32_i24 v_mad_u32_u16 v_mad_i32_i16 v_mad_legacy_u16 v_mad_legacy_i16",
     multiply_add},
    {"v_mad_u16 v_mad_i16", multiply_add, ALU_KEEPS_OTHER_HALF},
    {"v_pk_mad_u16 v_pk_mad_i16", multiply_add, ALU_PACKED},
    {"v_mad_u64_u32 v_mad_co_u64_u32", multiply_add_u64, .flag = FLAG_COMPUTED},
    {"v_mad_i64_i32 v_mad_co_i64_i32", multiply_add_i64, .flag = FLAG_COMPUTED},
    {"v_dot2_i32_i16", signed_dot, .types = "i32", .parameter = 16},
    {"v_dot4_i32_i8", signed_dot, .types = "i32", .parameter = 8},
    {"v_dot8_i32_i4", signed_dot, .types = "i32", .parameter = 4},
    {"v_dot2c_i32_i16", signed_dot, ALU_RESULT_IS_LAST, .types = "i32", .parameter = 16},
    {"v_dot4c_i32_i8", signed_dot, ALU_RESULT_IS_LAST, .types = "i32", .parameter = 8},
    {"v_dot8c_i32_i4", signed_dot, ALU_RESULT_IS_LAST, .types = "i32", .parameter = 4},
    {"v_dot2_u32_u16", dot, .types = "u32", .parameter = 16},
    {"v_dot4_u32_u8", dot, .types = "u32", .parameter = 8},
    {"v_dot8_u32_u4", dot, .types = "u32", .parameter = 4},
    {"v_dot4_i32_iu8", dot, ALU_SIGNS, .types = "i32", .parameter = 8},
    {"v_dot8_i32_iu4", dot, ALU_SIGNS, .types = "i32", .parameter = 4},
    {"v_sad_u32", sum_of_distances, .types = "u32", .parameter = 32},
    {"v_sad_u16", sum_of_distances, .types = "u32", .parameter = 16},
    {"v_sad_u8", sum_of_distances, .types = "u32", .parameter = 8},

    {"v_min_i32 v_min_u32 v_min_i16 v_min_u16", minimum},
    {"v_max_i32 v_max_u32 v_max_i16 v_max_u16", maximum},
    {"v_pk_min_i16 v_pk_min_u16", minimum, ALU_PACKED},
    {"v_pk_max_i16 v_pk_max_u16", maximum, ALU_PACKED},
    {"v_min3_i32 v_min3_u32", minimum3},
    {"v_max3_i32 v_max3_u32", maximum3},
    {"v_minmax_i32 v_minmax_u32", minimum_then_maximum},
    {"v_maxmin_i32 v_maxmin_u32", maximum_then_minimum},
    {"v_med3_i32 v_med3_u32", median3},
    {"v_min3_i16 v_min3_u16", minimum3, ALU_KEEPS_OTHER_HALF},
    {"v_max3_i16 v_max3_u16", maximum3, ALU_KEEPS_OTHER_HALF},
    {"v_med3_i16 v_med3_u16", median3, ALU_KEEPS_OTHER_HALF},

    {"v_not_b32 v_not_b16", bit_not},
    {"v_and_b32 v_and_b16", bit_and},
    {"v_or_b32 v_or_b16", bit_or},
    {"v_xor_b32 v_xor_b16", bit_xor},
    {"v_xnor_b32", bit_xnor},
    {"v_xor3_b32", xor3},
    {"v_or3_b32", or3},
    {"v_and_or_b32", and_or},
    {"v_xad_u32", xor_add},
    {"v_bfi_b32", bit_insert},
    {"v_bitop3_b32", truth_table},
    {"v_bitop3_b16", truth_table, ALU_KEEPS_OTHER_HALF},

    {"v_lshlrev_b16 v_lshlrev_b32 v_lshlrev_b64", shift_left, ALU_REVERSED},
    {"v_lshrrev_b16 v_lshrrev_b32 v_lshrrev_b64", shift_right, ALU_REVERSED},
    {"v_ashrrev_i16 v_ashrrev_i32 v_ashrrev_i64", shift_right_signed, ALU_REVERSED},
    {"v_pk_lshlrev_b16", shift_left, ALU_REVERSED | ALU_PACKED},
    {"v_pk_lshrrev_b16", shift_right, ALU_REVERSED | ALU_PACKED},
    {"v_pk_ashrrev_i16", shift_right_signed, ALU_REVERSED | ALU_PACKED},
    {"v_lshl_add_u32 v_lshl_add_u64", shift_add},
    {"v_lshl_or_b32", shift_or},
    {"v_add_lshl_u32", add_shift},
    {"v_alignbit_b32", align_bits},
    {"v_alignbyte_b32", align_bytes},
    {"v_perm_b32", permute},
    {"v_pack_b32_f16", copy, ALU_PACKS, .types = "f16_bits"},
    {"v_bfe_u32", field},
    {"v_bfe_i32", field_signed},
    {"v_bfm_b32", field_mask},
    {"v_bfrev_b32", reverse_bits},
    {"v_bcnt_u32_b32", count_ones_add},
    {"v_mbcnt_lo_u32_b32", count_lanes_below, .parameter = 0},
    {"v_mbcnt_hi_u32_b32", count_lanes_below, .parameter = 32},
    {"v_ffbl_b32 v_ctz_i32_b32", first_one},
    {"v_ffbh_u32 v_clz_i32_u32", first_one_from_top},
    {"v_ffbh_i32 v_cls_i32", first_change_from_top},
    {},
};
