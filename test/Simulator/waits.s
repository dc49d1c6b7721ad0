// A register or LDS byte that a load has yet to fill is out of bounds until s_waitcnt covers the load.
// RUN: %kernels | FileCheck %s

//--- vector_load
// CHECK: vector_load: rock-run: error: kernel test, workgroup (0, 0, 0), wave 0, lane 0, at +0x{{[0-9a-f]+}} `v_mov_b32_e32 v4, v2`:
// CHECK-SAME: missing wait: it reads v2 before the wait for +0x{{[0-9a-f]+}} `global_load_dword v2, v1, s[4:5]`, which needs s_waitcnt vmcnt(1)
global_load_dword v2, v1, s[4:5]
global_load_dword v3, v1, s[4:5]
s_waitcnt vmcnt(1 + BAD)
v_mov_b32 v4, v2

//--- stores_count_too
// CHECK: stores_count_too: {{.*}} it reads a2 {{.*}} vmcnt(20)
global_load_dword a2, v1, s[4:5]
.rept 20
global_store_dword v1, v0, s[6:7]
.endr
s_waitcnt vmcnt(20 + BAD)
v_accvgpr_read_b32 v4, a2

//--- overwritten
// CHECK: overwritten: {{.*}} missing wait: it overwrites v3
buffer_load_dwordx2 v[2:3], v1, s[8:11], 0 offen
buffer_load_dwordx2 v[2:3], v1, s[8:11], 0 offen // lands after the first, so it needs no wait
s_waitcnt vmcnt(BAD)
v_mov_b32 v3, 0

//--- wrong_counter
// CHECK: wrong_counter: {{.*}} it reads v2 {{.*}} `ds_read_b32 v2, v1`, which needs s_waitcnt lgkmcnt(0)
ds_read_b32 v2, v1
s_waitcnt vmcnt(0) lgkmcnt(15 * BAD)
v_mov_b32 v4, v2

//--- scalar_loads_keep_no_order
// CHECK: scalar_loads_keep_no_order: {{.*}} it reads s16 {{.*}} lgkmcnt(0)
s_load_dword s16, s[4:5], 0
s_load_dword s17, s[4:5], 4
s_waitcnt lgkmcnt(BAD)
s_mov_b32 s18, s16

//--- flat_loads_keep_no_order
// CHECK: flat_loads_keep_no_order: {{.*}} it reads v4 {{.*}} vmcnt(0)
v_mov_b64 v[2:3], s[4:5]
flat_load_dword v4, v[2:3]
flat_load_dword v5, v[2:3]
s_waitcnt vmcnt(BAD) lgkmcnt(0)
v_mov_b32 v6, v4

//--- load_into_lds
// CHECK: load_into_lds: {{.*}} missing wait: it reads LDS byte 0 before the wait for {{.*}} lds`, which writes it
s_mov_b32 m0, 0
s_nop 0
buffer_load_dword v1, s[8:11], 0 offen lds
buffer_load_dword v1, s[8:11], 0 offen offset:256 lds
s_waitcnt vmcnt(1 + BAD)
ds_read_b32 v2, v1

//--- refill_under_a_read chip=gfx90a
// CHECK: refill_under_a_read: {{.*}} missing wait: it writes LDS byte 0 before the wait for {{.*}} `ds_read_b32 v2, v1`, which reads it
s_mov_b32 m0, 0
ds_read_b32 v2, v1
s_waitcnt lgkmcnt(BAD)
buffer_load_dword v1, s[8:11], 0 offen lds
