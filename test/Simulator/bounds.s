// An access outside its memory stops the run, unless a buffer's range check certainly covers it.
// RUN: %kernels | FileCheck %s

//--- global_load
// CHECK: global_load: rock-run: error: kernel test, workgroup (0, 0, 0), wave 0, lane 63, at +0x{{[0-9a-f]+}} `global_load_dword v2, v1, s[4:5] offset:3841`:
// CHECK-SAME: out of bounds: it reads 4 bytes at offset 4093 of buffer 0 (an input, i32[1024]), which has 4096 bytes
global_load_dword v2, v1, s[4:5] offset:3840 + BAD

//--- before_the_start
// CHECK: before_the_start: {{.*}} lane 0, {{.*}} it writes 4 bytes at offset -4 of buffer 1
global_store_dword v1, v0, s[6:7] offset:-4 * BAD

//--- lost_carry
// CHECK: lost_carry: {{.*}} out of bounds
s_add_u32 s4, s4, 1024
.if !BAD
s_addc_u32 s5, s5, 0
.endif
global_load_dword v2, v1, s[4:5]

//--- inactive_lane
// CHECK: inactive_lane: {{.*}} lane 1, {{.*}} at offset 4096 of buffer 0
s_mov_b64 exec, 1 + 2 * BAD
global_load_dword v2, v1, s[4:5] offset:4092

//--- descriptor_too_long
// CHECK: descriptor_too_long: {{.*}} lane 1, {{.*}} at offset 4096 of buffer 0
s_addk_i32 s10, 4 * BAD
buffer_load_dword v2, v1, s[8:11], 0 offen offset:4092

//--- soffset
// CHECK: soffset: {{.*}} lane 63, {{.*}} out of bounds only if soffset (4) counts in the range check
s_movk_i32 s10, 256
buffer_load_dword v2, v1, s[8:11], 4 * BAD offen

//--- straddle
// CHECK: straddle: {{.*}} lane 1, {{.*}} the dword at offset 8 straddles the end of a buffer descriptor of 10 bytes
s_movk_i32 s10, 8 + 2 * BAD
buffer_load_dwordx2 v[2:3], v1, s[8:11], 0 offen
s_waitcnt vmcnt(0)

//--- input_written
// CHECK: input_written: {{.*}} it writes byte 0 of buffer 0 (an input, i32[1024]), which is read-only
.if BAD
s_mov_b64 s[6:7], s[4:5]
.endif
global_store_dword v1, v0, s[6:7]

//--- scalar_load
// CHECK: scalar_load: {{.*}} wave 0, at {{.*}} it reads 8 bytes at offset 4092 of buffer 0
s_load_dwordx2 s[16:17], s[4:5], 4088 + 4 * BAD

//--- scalar_alignment
// CHECK: scalar_alignment: {{.*}} misaligned: a scalar load
s_load_dword s16, s[4:5], 2 * BAD

//--- lds_write lds=256
// CHECK: lds_write: {{.*}} lane 63, {{.*}} it writes 4 bytes at offset 256 of LDS, of which the launch has 256 bytes
ds_write_b32 v1, v0 offset:4 * BAD

//--- load_into_lds lds=1024
// CHECK: load_into_lds: {{.*}} lane 63, {{.*}} it writes 16 bytes at offset 1024 of LDS
s_mov_b32 m0, 0
s_nop 0
buffer_load_dwordx4 v1, s[8:11], 0 offen offset:16 * BAD lds

//--- scratch
// CHECK: scratch: {{.*}} it writes 4 bytes at offset 16 of scratch, of which a lane has 16 bytes
scratch_store_dword off, v0, off offset:12 + 4 * BAD

//--- registers
// CHECK: registers: {{.*}} it uses a register beyond the 128 that the kernel's descriptor allocates
v_accvgpr_write_b32 a[31 + BAD], 0

//--- transposed_exec
// CHECK: transposed_exec: {{.*}} lane 5, {{.*}} a transposed read needs all of EXEC
v_lshlrev_b32 v2, 3, v0
s_andn2_b64 exec, exec, 32 * BAD
ds_read_b64_tr_b16 v[2:3], v2

//--- transposed_alignment
// CHECK: transposed_alignment: {{.*}} misaligned: a transposed read needs a multiple of 8, not LDS address 4
v_lshlrev_b32 v2, 3, v0
ds_read_b64_tr_b8 v[2:3], v2 offset:4 * BAD
