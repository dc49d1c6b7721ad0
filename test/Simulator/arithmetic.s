// Instructions that the random kernels seldom reach, on operands small enough to check in one's head.
// RUN: %kernels | FileCheck %s --match-full-lines

//--- scalar_bits show=6
// CHECK: scalar_bits: 53 f0 1e 2 3b 180
s_lshl4_add_u32 s16, 5, 3
s_bfm_b32 s17, 4, 4
s_bcnt0_i32_b32 s18, 5
s_ff0_i32_b32 s19, 3
s_flbit_i32_i64 s20, 16
s_mov_b32 s22, 0
s_mov_b32 s23, 3
s_bfe_u64 s[22:23], s[22:23], 0x100019
show s16, s17, s18, s19, s20, s22

//--- scalar_conditions show=6
// CHECK: scalar_conditions: 1 0 1 ffff8000 1 0
s_bitcmp1_b32 4, 2
s_cselect_b32 s16, 1, 0
s_bitcmp0_b64 4, 2
s_cselect_b32 s17, 1, 0
s_add_i32 s18, 0x7fffffff, 1
s_cselect_b32 s18, 1, 0
s_cmovk_i32 s19, 0x8000
s_cmpk_lt_i32 s19, 0x8001
s_cselect_b32 s20, 1, 0
s_cmpk_lt_u32 s19, 0x8001
s_cselect_b32 s21, 1, 0
show s16, s17, s18, s19, s20, s21

//--- exec_masks show=4
// CHECK: exec_masks: 7 7 fffffff8 5
v_cmpx_gt_u32 vcc, 3, v0
s_mov_b32 s16, exec_lo
s_xor_saveexec_b64 s[18:19], -1
s_mov_b32 s17, exec_lo
s_mov_b64 exec, -1
s_mov_b32 s20, 1
s_bitset1_b32 s20, 2
show s16, s18, s17, s20

//--- sdwa show=3
// CHECK: sdwa: 11802244 ffff8300 800000
v_mov_b32 v2, 0x11802244
v_mov_b32 v4, 0x11ff2244
v_mov_b32_sdwa v4, v2 dst_sel:BYTE_2 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_2
v_add_u32_sdwa v5, sext(v2), 3 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:BYTE_2 src1_sel:DWORD
v_mov_b32_sdwa v6, v2 dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:BYTE_2
show v4, v5, v6

//--- halves show=5
// v2 holds 2.0 above 1.0, in f16.
// CHECK: halves: 42003c00 45001234 c0003c00 3c00 40a00000
v_mov_b32 v2, 0x40003c00
v_mov_b32 v4, v2
v_mov_b32 v5, 0x1234
v_fma_f16 v4, v2, v2, v2 op_sel:[1,0,0,1]
v_fma_mixhi_f16 v5, v2, 2.0, v2 op_sel:[1,0,0] op_sel_hi:[1,0,1]
v_pk_mul_f16 v6, v2, 1.0 op_sel_hi:[1,0] neg_hi:[1,0]
v_add_f16 v7, v2, v2 clamp
v_dot2_f32_f16 v8, v2, v2, 0
show v4, v5, v6, v7, v8

//--- packing show=6
// CHECK: packing: 80007fff 2ffff 7f80 ff00 3c003bff 40400000
v_mov_b32 v2, 100000
v_mov_b32 v3, -100000
v_cvt_pk_i16_i32 v4, v2, v3
v_cvt_pk_u16_u32 v5, v2, 2
v_mov_b32 v6, 0
v_ashr_pk_i8_i32 v6, v3, v2, 4
v_mov_b32 v7, 0x0100ffff
v_sat_pk_u8_i16 v7, v7
v_mov_b32 v8, 0x3f7fffff
v_cvt_pkrtz_f16_f32 v8, v8, 1.0
v_mov_b32 v9, 0x4040
v_cvt_f32_bf16 v9, v9
show v4, v5, v6, v7, v8, v9

//--- three_operands show=8
// CHECK: three_operands: fffffffe 3f800000 fffffffb ffffffff 10 20e 7 ff020304
v_mov_b32 v2, 0x020304ff
v_med3_i32 v4, -2, 5, -7
v_med3_f32 v5, 4.0, 0, 1.0
v_mad_i64_i32 v[6:7], vcc, -2, 3, 1
v_dot4_i32_i8 v8, v2, -1, 24
v_mov_b32 v3, 0x01010102
v_dot4_u32_u8 v9, v2, v3, 7
v_sad_u32 v10, 3, 9, 1
v_alignbyte_b32 v11, v2, v2, 1
show v4, v5, v6, v7, v8, v9, v10, v11

//--- denormals show=4
// This kernel's descriptor flushes f32 denormals. v_rcp_f32 does in any mode.
// CHECK: denormals: 0 2 7f800000 41000000
v_add_f32 v4, 1, 1
s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 3
v_add_f32 v5, 1, 1
v_rcp_f32 v6, 0x7fffff
v_add_f32 v7, 2.0, |-2.0| mul:2
show v4, v5, v6, v7

//--- swap show=2
// CHECK: swap: 2 1
v_mov_b32 v4, 1
v_mov_b32 v5, 2
v_swap_b32 v4, v5
show v4, v5
