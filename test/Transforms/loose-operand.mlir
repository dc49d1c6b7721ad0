// A reduction stores each of its 4-bit results in a byte. A product loads them many times, so they are packed first.
// RUN: rock-opt %s --tosa-to-rock --rock-assign-buffers | FileCheck %s
// RUN: rock-run %s --verify

// CHECK: %[[LOOSE:.+]] = memref.alloc() : memref<2560xi8>
// CHECK: rock.reduce
// CHECK: %[[PACKED:.+]] = memref.alloc() : memref<1280xi8>
// CHECK: rock.read %[[LOOSE]][%m * 2]
// CHECK: rock.gemm
// CHECK: rock.read %[[PACKED]][%m * 32 + %k floordiv 2]

!x = tensor<1x40x64xf32>
!codes = tensor<1x40x64xf4E2M1FN>
!w = tensor<1x64x24xf32>
!y = tensor<1x40x24xf32>
!z = tensor<1xf32>

func.func @main(%x: !x, %w: !w) -> (!y, !codes) {
  %z = arith.constant dense<0.0> : !z
  %top = tosa.reduce_max %x {axis = 2 : i32} : (!x) -> tensor<1x40x1xf32>
  %centred = tosa.sub %x, %top : (!x, tensor<1x40x1xf32>) -> !x
  %codes = tosa.cast %centred : (!x) -> !codes
  %a = tosa.cast %codes : (!codes) -> !x
  %y = tosa.matmul %a, %w, %z, %z : (!x, !w, !z, !z) -> !y
  return %y, %codes : !y, !codes
}
