// What the simulator cannot run stops it, with or without the checks.
// RUN: %kernels --max-steps 1000 | FileCheck %s
// RUN: %kernels --max-steps 1000 --no-check | FileCheck %s

//--- unknown
// CHECK: unknown: {{.*}} unknown instruction v_cubeid_f32
s_cmp_eq_u32 BAD, 0
s_cbranch_scc1 done
v_cubeid_f32 v2, v0, v0, v0
done:

//--- unknown_form
// CHECK: unknown_form: {{.*}} blgp:1`: unknown form of the instruction v_mfma_f32_16x16x16_f16
v_mfma_f32_16x16x16_f16 v[4:7], v[2:3], v[2:3], 0 blgp:BAD

//--- no_instruction
// CHECK: no_instruction: {{.*}} `.long 0xffffffff`: unknown instruction: LLVM cannot disassemble it
.fill BAD, 4, 0xffffffff

//--- stray_address
// CHECK: stray_address: {{.*}} out of bounds
s_and_b32 s5, s5, BAD - 1
global_load_dword v2, v1, s[4:5]

//--- wild_jump
// CHECK: wild_jump: {{.*}} it jumps to no instruction of this kernel
s_branch 1000 * BAD

//--- off_the_end
// CHECK: off_the_end: {{.*}} the wave runs past the kernel's last instruction
s_branch BAD

//--- endless
// CHECK: endless: {{.*}} the workgroup has not ended after 1000 instructions
s_mov_b32 s16, 100
loop:
s_sub_u32 s16, s16, 1 - BAD
s_cbranch_scc0 loop

//--- trap
// CHECK: trap: {{.*}} the kernel traps
.if BAD
s_trap 2
.endif

//--- rounding_mode
// CHECK: rounding_mode: {{.*}} only the denormal mode is simulated
s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4 - 4 * BAD, 2), 3
