// Global accesses become buffer instructions, whose range check stands in for the guards.
// RUN: rock-opt %s --rock-to-amdgpu --cse | FileCheck %s

// CHECK-LABEL: func.func @guarded
// CHECK-DAG: %[[PAST:.+]] = arith.constant -2147483648 : i32
// CHECK-DAG: arith.select %arg4, %[[PAST]], %c0_i32
// CHECK-DAG: %[[DESCRIPTOR:.+]] = rocdl.make.buffer.rsrc
// CHECK-DAG: %[[OFFSET:.+]] = arith.select %arg5, %arg2, %[[PAST]]
// CHECK: rocdl.raw.ptr.buffer.load %[[DESCRIPTOR]], %[[OFFSET]], %arg3, {{.+}} : vector<4xi32>
// CHECK-NOT: rocdl.make.buffer.rsrc
// CHECK: rocdl.raw.ptr.buffer.store %{{.+}}, %[[DESCRIPTOR]], %arg2, %c0_i32
func.func @guarded(%t: memref<4096xf16>, %base: i64, %offset: i32, %step: i32, %valid: i1, %live: i1) {
  %x = rock.threadwise_load %t[%base, %offset] step %step if %valid where %live
      : memref<4096xf16>, i32 -> vector<8xf16>
  rock.threadwise_store %x to %t[%base, %offset] if %valid : vector<8xf16> -> memref<4096xf16>, i32
  return
}

// No descriptor reaches a 64-bit offset, so the guard is a branch.
// CHECK-LABEL: func.func @far
// CHECK: arith.addi %arg1, %arg2 : i64
// CHECK: scf.if
// CHECK: llvm.load {{.+}} !llvm.ptr<1> -> i16
// CHECK: } else {
// CHECK-NEXT: arith.constant 0 : i16
func.func @far(%t: memref<8589934592xf16>, %base: i64, %offset: i64, %live: i1) -> f16 {
  %x = rock.threadwise_load %t[%base, %offset] where %live : memref<8589934592xf16>, i64 -> f16
  return %x : f16
}

// CHECK-LABEL: func.func @straight_to_lds
// CHECK: %[[PLACE:.+]] = llvm.getelementptr {{.+}} -> !llvm.ptr<3>, i16
// CHECK: rocdl.raw.ptr.buffer.load.lds %{{.+}}, %[[PLACE]], %c16_i32, %arg2,
!lds = memref<512xf16, #gpu.address_space<workgroup>>
func.func @straight_to_lds(%t: memref<4096xf16>, %base: i64, %offset: i32, %lds: !lds, %i: index) {
  rock.threadwise_load_to_lds 16 from %t[%base, %offset] to %lds[%i] : memref<4096xf16>, i32 -> !lds
  return
}
