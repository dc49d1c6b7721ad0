// What lanes and waves do together becomes the instruction that the chip has for it.
// RUN: rock-opt %s --rock-to-amdgpu=arch=gfx950 | FileCheck %s --check-prefixes=CHECK,GFX950
// RUN: rock-opt %s --rock-to-amdgpu=arch=gfx942 | FileCheck %s --check-prefixes=CHECK,GFX942

// CHECK-LABEL: func.func @product
// CHECK-NEXT: amdgpu.mfma 32x32x8 %arg0 * %arg1 + %arg2
func.func @product(%a: vector<4xf16>, %b: vector<4xf16>, %c: vector<16xf32>) -> vector<16xf32> {
  %0 = rock.threadwise_mma %a, %b into %c by 32, 8 : vector<4xf16>, vector<4xf16>, vector<16xf32> -> vector<16xf32>
  return %0 : vector<16xf32>
}

// A barrier waits for LDS, and for only as many copies as it is told to. The counter ends at 63.
// CHECK-LABEL: func.func @barriers
// CHECK: amdgpu.memory_counter_wait ds(0)
// CHECK: rocdl.s.barrier
// CHECK: amdgpu.memory_counter_wait load(5) ds(0)
// CHECK: rocdl.s.barrier
// CHECK: amdgpu.memory_counter_wait load(63) ds(0)
func.func @barriers() {
  rock.barrier
  rock.barrier copies_in_flight 5
  rock.barrier copies_in_flight 100
  return
}

// CHECK-LABEL: func.func @pairs
// CHECK: rocdl.ds_swizzle
// GFX950: llvm.amdgcn.permlane16.swap
// GFX950: llvm.amdgcn.permlane32.swap
// GFX942: rocdl.ds_swizzle
// GFX942: rocdl.ds_bpermute
func.func @pairs(%x: f32) {
  %0:2 = rock.threadwise_pair %x across 8 : f32 -> f32, f32
  %1:2 = rock.threadwise_pair %x across 16 : f32 -> f32, f32
  %2:2 = rock.threadwise_pair %x across 32 : f32 -> f32, f32
  return
}

// CHECK-LABEL: func.func @votes
// CHECK: rocdl.ballot %arg0 : i64
// CHECK: rocdl.readfirstlane %arg1
func.func @votes(%condition: i1, %x: i32) {
  %any = rock.threadwise_any %condition
  %shared = rock.threadwise_uniform %x : i32 -> i32
  return
}
