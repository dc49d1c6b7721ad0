// What depends only on constants is computed at compile time, unless that would make a large tensor grow.
// RUN: rock-opt %s --tosa-to-rock | FileCheck %s
// RUN: rock-run %s --verify

// CHECK-LABEL: func.func @folded
// CHECK: %[[SUMS:.+]] = arith.constant dense<{{.}}[11], [14], [4]]>
// CHECK-NOT: {{rock.reduce|math.absi}}
// CHECK: rock.read %[[SUMS]]
func.func @folded(%x: tensor<3x40xi32>) -> tensor<3x40xi32> {
  %data = arith.constant dense<[[3, -7, 1], [-9, 0, 5], [2, -2, 0]]> : tensor<3x3xi32>
  %sizes = tosa.abs %data : (tensor<3x3xi32>) -> tensor<3x3xi32>
  %sums = tosa.reduce_sum %sizes {axis = 1 : i32} : (tensor<3x3xi32>) -> tensor<3x1xi32>
  %y = tosa.add %x, %sums : (tensor<3x40xi32>, tensor<3x1xi32>) -> tensor<3x40xi32>
  return %y : tensor<3x40xi32>
}

// CHECK-LABEL: func.func @would_grow
// CHECK: arith.constant dense<{{.+}}> : tensor<1x3xi8>
// CHECK: arith.sitofp
!large = tensor<1048576x3xf32>
func.func @would_grow(%x: !large) -> !large {
  %row = arith.constant dense<[[3, -7, 1]]> : tensor<1x3xi8>
  %times = tosa.const_shape {values = dense<[1048576, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %rows = tosa.tile %row, %times : (tensor<1x3xi8>, !tosa.shape<2>) -> tensor<1048576x3xi8>
  %weights = tosa.cast %rows : (tensor<1048576x3xi8>) -> !large
  %y = tosa.add %x, %weights : (!large, !large) -> !large
  return %y : !large
}
