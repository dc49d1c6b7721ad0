// What --stats counts. An estimate must say the same.
// RUN: %kernels > %t.full
// RUN: FileCheck %s < %t.full
// RUN: %kernels --estimate | diff %t.full -

//--- executions waves=2 grid=3
// CHECK: executions: {"kernel": "test", "instructions": {"s_endpgm": 6, {{.*}} "v_add_u32": 12,
v_add_u32_e32 v2, v0, v0
v_add_u32_e64 v2, v0, v0

//--- bytes
// Only active lanes count, and only their dwords in range: 6 * 8 + 4 read, and 2 * 2 written.
// CHECK: bytes: {{.*}} "global_bytes_read": 52, "global_bytes_written": 4,
s_movk_i32 s10, 28
buffer_load_dwordx2 v[2:3], v1, s[8:11], 0 offen
s_mov_b64 exec, 3
global_store_short v1, v0, s[6:7]
scratch_store_dword off, v0, off

//--- no_conflicts
// CHECK: no_conflicts: {{.*}} "lds_conflict_cycles": 0,
v_lshlrev_b32 v2, 4, v0
v_mov_b32 v3, 0
ds_write_b128 v2, v[4:7]
ds_read_b128 v[4:7], v2
ds_read_b32 v8, v1
ds_read_b32 v9, v3 // one dword for all lanes

//--- stride_of_32_banks lds=8192
// A read serves all 64 lanes at once, from 2 of 64 banks. A write serves 32 at a time, from 1 of 32.
// CHECK: stride_of_32_banks: {{.*}} "lds_conflict_cycles": 93, "lds_conflict_cycles_by_instruction": {"ds_read_b32": 31, "ds_write_b32": 62},
v_lshlrev_b32 v2, 7, v0
ds_write_b32 v2, v0
ds_read_b32 v3, v2

//--- wide_reads
// With rows of 32 bytes, each phase of 16 lanes covers 64 banks twice.
// CHECK: wide_reads: {{.*}} "lds_conflict_cycles": 4,
v_lshlrev_b32 v2, 5, v0
ds_read_b128 v[4:7], v2

//--- wide_reads_gfx942 chip=gfx942
// Here each phase of 8 lanes covers 32 banks twice.
// CHECK: wide_reads_gfx942: {{.*}} "lds_conflict_cycles": 8,
v_lshlrev_b32 v2, 5, v0
ds_read_b128 v[4:7], v2

//--- trips_by_workgroup grid=40 waves=2
// Workgroup n loops input[n] / 4 + 1 times: 2 * 4 * (1 + ... + 10) in all. It reads n * 4 bytes each time.
// CHECK: trips_by_workgroup: {{.*}}"buffer_load_dword": 440, {{.*}} "global_bytes_read": 22440,
s_lshl_b32 s10, s2, 2
s_load_dword s16, s[4:5], s10
s_waitcnt lgkmcnt(0)
s_lshr_b32 s16, s16, 2
loop:
buffer_load_dword v2, v1, s[8:11], 0 offen
s_sub_u32 s16, s16, 1
s_cbranch_scc0 loop

//--- trips_through_lds grid=6
// The count reaches the branch through a vector load, LDS, and a write that only some lanes make.
// CHECK: trips_through_lds: {{.*}} "global_bytes_read": 6912,
s_lshl_b32 s16, s2, 2
v_mov_b32 v2, s16
global_load_dword v2, v2, s[4:5]
s_waitcnt vmcnt(0)
ds_write_b32 v1, v2
ds_read_b32 v3, v1
s_waitcnt lgkmcnt(0)
s_mov_b64 exec, 2
v_mov_b32 v3, 100
s_mov_b64 exec, -1
v_readfirstlane_b32 s16, v3
loop:
global_load_dword v4, v1, s[4:5]
s_sub_u32 s16, s16, 1
s_cbranch_scc0 loop
