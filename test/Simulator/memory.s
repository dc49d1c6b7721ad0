// Where the bytes of each kind of access go. Word n of the input holds n.
// RUN: %kernels | FileCheck %s --match-full-lines

//--- range_check show=6
// The check takes each dword on its own. Loads give 0, and stores are dropped.
// CHECK: range_check: 5 6 0 0 0 0
s_movk_i32 s10, 28
s_movk_i32 s14, 16
buffer_load_dwordx4 v[4:7], off, s[8:11], 0 offset:20
s_waitcnt vmcnt(0)
buffer_store_dwordx4 v[4:7], off, s[12:15], 0
buffer_store_dwordx2 v[4:5], off, s[12:15], 0 offset:16

//--- narrow_buffer_accesses show=5
// CHECK: narrow_buffer_accesses: 81 ffffff81 8100 ffff8100 ff008181
buffer_load_ubyte v4, off, s[8:11], 0 offset:4 * 0x81
buffer_load_sbyte v5, off, s[8:11], 0 offset:4 * 0x81
buffer_load_ushort v6, off, s[8:11], 0 offset:4 * 0x81 - 1
buffer_load_sshort v7, off, s[8:11], 0 offset:4 * 0x81 - 1
s_waitcnt vmcnt(0)
buffer_store_dwordx4 v[4:7], off, s[12:15], 0
buffer_store_short v7, off, s[12:15], 0 offset:16
buffer_store_byte v4, off, s[12:15], 0 offset:16
buffer_store_byte_d16_hi v7, off, s[12:15], 0 offset:19

//--- half_registers show=3
// CHECK: half_registers: 1230123 ff810081 ff81
v_mov_b32 v2, 0
global_load_short_d16 v4, v2, s[4:5] offset:4 * 0x123
s_waitcnt vmcnt(0)
global_load_short_d16_hi v4, v2, s[4:5] offset:4 * 0x123
v_mov_b32 v3, 0x81
ds_write_b8 v2, v3
ds_read_u8_d16 v5, v2
ds_read_i8_d16_hi v5, v2
s_waitcnt lgkmcnt(0)
ds_write_b16_d16_hi v2, v5
ds_read_u16 v6, v2
s_waitcnt vmcnt(0) lgkmcnt(0)
global_store_dwordx3 v2, v[4:6], s[6:7]

//--- two_offsets show=4
// CHECK: two_offsets: 2 1 1 2
v_mov_b32 v2, 0
v_mov_b32 v4, 1
v_mov_b32 v5, 2
ds_write2st64_b32 v2, v4, v5 offset0:1 offset1:2
ds_read2_b32 v[4:5], v2 offset0:128 offset1:64
ds_read2st64_b32 v[6:7], v2 offset0:1 offset1:2
s_waitcnt lgkmcnt(0)
global_store_dwordx4 v2, v[4:7], s[6:7]

//--- into_lds show=16
// The immediate moves both ends. Twelve bytes take the room of sixteen. A lane out of range writes zeros,
// and one that is off writes nothing.
// CHECK: into_lds: ffffffff ffffffff 1 2 3 ffffffff 3 0 0 ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff
s_mov_b32 m0, 4
s_movk_i32 s10, 16
v_lshlrev_b32 v2, 3, v0
s_mov_b64 exec, 3
buffer_load_dwordx3 v2, s[8:11], 0 offen offset:4 lds
s_mov_b64 exec, -1
s_waitcnt vmcnt(0)
ds_read_b32 v2, v1
s_waitcnt lgkmcnt(0)
global_store_dword v1, v2, s[6:7]

//--- bytes_into_lds chip=gfx942 show=6
// CHECK: bytes_into_lds: 0 0 0 0 1 0
s_mov_b32 m0, 0
s_nop 0
global_load_lds_ubyte v0, s[4:5]
s_waitcnt vmcnt(0)
ds_read_b32 v2, v1
s_waitcnt lgkmcnt(0)
global_store_dword v1, v2, s[6:7]

//--- scalar_loads show=4
// CHECK: scalar_loads: 3 4 7 0
s_movk_i32 s10, 32
s_mov_b32 s20, 16
s_load_dwordx2 s[16:17], s[4:5], s20 offset:-4
s_buffer_load_dwordx2 s[18:19], s[8:11], 28
s_waitcnt lgkmcnt(0)
v_mov_b64 v[4:5], s[16:17]
v_mov_b64 v[6:7], s[18:19]
buffer_store_dwordx4 v[4:7], off, s[12:15], 0
