// Each pair of instructions passes with the wait states that it needs, and fails with one fewer.
// RUN: %kernels | FileCheck %s

//--- matrix_result
// CHECK: {{^}}matrix_result: {{.*}} hazard: it reads v7 {{.*}} needs 8 wait states between them, not 7
v_mfma_f32_16x16x32_f16 v[4:7], v[40:43], v[44:47], 0
gap 8
v_mov_b32 v2, v7

//--- matrix_result_gfx942 chip=gfx942
// CHECK: {{^}}matrix_result_gfx942: {{.*}} hazard: it reads a15 {{.*}} needs 11 wait states between them, not 10
v_mfma_f32_32x32x8_f16 a[0:15], v[40:41], v[44:45], 0
gap 11
global_store_dword v1, a15, s[6:7]

//--- matrix_result_gfx90a chip=gfx90a
// CHECK: {{^}}matrix_result_gfx90a: {{.*}} hazard: it overwrites v5 {{.*}} needs 11 wait states between them, not 10
v_mfma_f32_16x16x16f16 v[4:7], v[40:41], v[44:45], 0
gap 11
v_mov_b32 v5, 0

//--- matrix_result_as_input
// CHECK: {{^}}matrix_result_as_input: {{.*}} hazard: it reads v40 {{.*}} needs 8 wait states between them, not 7
v_mfma_f32_16x16x32_f16 v[40:43], v[40:43], v[44:47], 0
gap 8
v_mfma_f32_16x16x32_f16 v[4:7], v[40:43], v[44:47], 0

//--- f32_matrix_result
// CHECK: {{^}}f32_matrix_result: {{.*}} hazard: it reads v4 {{.*}} needs 10 wait states between them, not 9
v_mfma_f32_16x16x4_f32 v[4:7], v40, v41, 0
gap 10
ds_write_b32 v1, v4

//--- longest_matrix_result
// CHECK: {{^}}longest_matrix_result: {{.*}} hazard: it reads a0 {{.*}} needs 20 wait states between them, not 19
v_mfma_f32_32x32x64_f8f6f4 a[0:15], v[40:47], v[48:55], 0
gap 20
v_accvgpr_read_b32 v2, a0

//--- fp4_takes_half_as_long
// CHECK: {{^}}fp4_takes_half_as_long: {{.*}} hazard: it reads a0 {{.*}} needs 12 wait states between them, not 11
v_mfma_f32_32x32x64_f8f6f4 a[0:15], v[40:43], v[48:51], 0 cbsz:4 blgp:4
gap 12
v_accvgpr_read_b32 v2, a0

//--- overlapped_accumulator
// CHECK: {{^}}overlapped_accumulator: {{.*}} hazard: it reads v6 {{.*}} needs 6 wait states between them, not 5
v_mfma_f32_16x16x32_f16 v[4:7], v[40:43], v[44:47], v[4:7]
v_mfma_f32_16x16x32_f16 v[4:7], v[40:43], v[44:47], v[4:7] // the same registers need no wait
gap 6
v_mfma_f32_16x16x32_f16 v[12:15], v[40:43], v[44:47], v[6:9]

//--- f32_overlapped_accumulator
// CHECK: {{^}}f32_overlapped_accumulator: {{.*}} hazard: it reads v6 {{.*}} needs 8 wait states between them, not 7
v_mfma_f32_16x16x4_f32 v[4:7], v40, v41, 0
gap 8
v_mfma_f32_16x16x4_f32 v[12:15], v40, v41, v[6:9]

//--- changed_opcode
// CHECK: {{^}}changed_opcode: {{.*}} hazard: it reads v4 {{.*}} needs 5 wait states between them, not 4
v_mfma_f32_16x16x32_f16 v[4:7], v[40:43], v[44:47], v[4:7]
gap 5
v_mfma_f32_16x16x16_f16 v[4:7], v[40:41], v[44:45], v[4:7]

//--- overwritten_accumulator
// CHECK: {{^}}overwritten_accumulator: {{.*}} hazard: it overwrites v9 {{.*}} needs 3 wait states between them, not 2
v_mfma_f32_16x16x32_f16 v[4:7], v[40:43], v[44:47], v[8:11]
gap 3
v_mov_b32 v9, 0

//--- f32_overwritten_accumulator chip=gfx90a
// CHECK: {{^}}f32_overwritten_accumulator: {{.*}} hazard: it overwrites v9 {{.*}} needs 7 wait states between them, not 6
v_mfma_f32_16x16x4f32 v[4:7], v40, v41, v[8:11]
gap 7
v_mov_b32 v9, 0

//--- vgpr_to_matrix
// CHECK: {{^}}vgpr_to_matrix: {{.*}} hazard: it reads v45 {{.*}} needs 2 wait states between them, not 1
v_mov_b32 v45, 0
gap 2
v_mfma_f32_16x16x32_f16 v[4:7], v[40:43], v[44:47], 0

//--- vgpr_to_dpp
// CHECK: {{^}}vgpr_to_dpp: {{.*}} hazard: it reads v2 {{.*}} needs 2 wait states between them, not 1
v_mov_b32 v2, 0
gap 2
v_mov_b32_dpp v3, v2 row_shr:1

//--- vgpr_to_permlane
// CHECK: {{^}}vgpr_to_permlane: {{.*}} hazard: it reads v2 {{.*}} needs 2 wait states between them, not 1
v_mov_b32 v2, 0
gap 2
v_permlane32_swap_b32 v2, v3

//--- vgpr_to_readlane
// CHECK: {{^}}vgpr_to_readlane: {{.*}} hazard: it reads v2 {{.*}} needs 1 wait state between them, not 0
v_mov_b32 v2, 0
gap 1
v_readfirstlane_b32 s16, v2

//--- sgpr_to_valu chip=gfx942
// CHECK: {{^}}sgpr_to_valu: {{.*}} hazard: it reads vcc {{.*}} needs 2 wait states between them, not 1
v_cmp_eq_u32 vcc, 0, v0
gap 2
v_cndmask_b32 v2, v0, v1, vcc

//--- vcc_to_div_fmas chip=gfx90a
// CHECK: {{^}}vcc_to_div_fmas: {{.*}} hazard: it reads vcc {{.*}} needs 4 wait states between them, not 3
v_div_scale_f32 v2, vcc, v0, v0, v1
gap 4
v_div_fmas_f32 v3, v0, v0, v1

//--- sgpr_to_memory
// CHECK: {{^}}sgpr_to_memory: {{.*}} hazard: it reads s16 {{.*}} needs 5 wait states between them, not 4
v_readfirstlane_b32 s16, v0
gap 5
buffer_load_dword v2, v1, s[8:11], s16 offen

//--- transcendental
// CHECK: {{^}}transcendental: {{.*}} hazard: it reads v2 {{.*}} needs 1 wait state between them, not 0
v_exp_f32 v2, v0
v_rcp_f32 v2, v2 // another of its kind needs no wait
gap 1
v_add_f32 v3, v2, v2

//--- m0
// CHECK: {{^}}m0: {{.*}} hazard: it reads m0 {{.*}} needs 1 wait state between them, not 0
s_mov_b32 m0, 0
gap 1
buffer_load_dword v1, s[8:11], 0 offen lds

//--- wide_store
// CHECK: {{^}}wide_store: {{.*}} hazard: it overwrites v6 {{.*}} needs 2 wait states between them, not 1
global_store_dwordx3 v1, v[4:6], s[6:7]
gap 2
v_mov_b32 v6, 0

//--- wide_store_with_soffset
// CHECK: {{^}}wide_store_with_soffset: {{.*}} hazard: it overwrites v4 {{.*}} needs 1 wait state between them, not 0
s_mov_b32 s16, 0
buffer_store_dwordx4 v[4:7], v1, s[12:15], s16 offen
gap 1
v_mov_b32 v4, 0
