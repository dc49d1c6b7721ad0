// Elementwise ops join the kernel that they feed, or the one that feeds them.
// RUN: rock-opt %s --tosa-to-rock | FileCheck %s --implicit-check-not=rock.map
// RUN: rock-opt %s --tosa-to-rock=fuse=off | FileCheck %s --check-prefix=APART
// RUN: rock-run %s --verify
// RUN: rock-run %s --verify --entry dequantised
// RUN: rock-run %s --verify --entry zero_points
// RUN: rock-run %s --verify --entry softmax

!a = tensor<1x20x40xf16>
!b = tensor<1x40x24xf16>
!c = tensor<1x20x24xf32>
!zero = tensor<1xf16>

// CHECK-LABEL: func.func @two_results
// CHECK: rock.gemm {{.+}} {fused = ["tosa.matmul", "tosa.add", "tosa.tanh"]}
// CHECK: epilogue
// CHECK-DAG: rock.write %product
// CHECK-DAG: rock.read %arg2[%n]
// CHECK-DAG: %[[TANH:.+]] = math.tanh
// CHECK-DAG: rock.write %[[TANH]]
// APART-LABEL: func.func @two_results
// APART: rock.gemm
// APART-COUNT-2: rock.map
// APART: return
func.func @two_results(%a: !a, %b: !b, %bias: tensor<1x1x24xf32>) -> (!c, !c) {
  %zero = arith.constant dense<0.0> : !zero
  %c = tosa.matmul %a, %b, %zero, %zero : (!a, !b, !zero, !zero) -> !c
  %biased = tosa.add %c, %bias : (!c, tensor<1x1x24xf32>) -> !c
  %y = tosa.tanh %biased : (!c) -> !c
  return %c, %y : !c, !c
}

// CHECK-LABEL: func.func @dequantised
// CHECK: } b {
// CHECK-DAG: rock.read %arg1[%k * 24 + %n] : {{.+}} -> i8
// CHECK-DAG: rock.read %arg2[%n]
// CHECK: arith.mulf
// CHECK: } epilogue {
func.func @dequantised(%a: !a, %weights: tensor<1x40x24xi8>, %scales: tensor<1x1x24xf16>) -> !c {
  %zero = arith.constant dense<0.0> : !zero
  %shift = arith.constant dense<0> : tensor<1xi8>
  %wide = tosa.cast %weights : (tensor<1x40x24xi8>) -> !b
  %b = tosa.mul %wide, %scales, %shift : (!b, tensor<1x1x24xf16>, tensor<1xi8>) -> !b
  %c = tosa.matmul %a, %b, %zero, %zero : (!a, !b, !zero, !zero) -> !c
  return %c : !c
}

// The operands stay i8, for the matrix unit. The epilogue takes the zero points off.
// CHECK-LABEL: func.func @zero_points
// CHECK-COUNT-2: rock.yield %{{.+}} : i8
// CHECK: %product: i32, %a_sum: i32, %b_sum: i32
func.func @zero_points(%a: tensor<1x20x40xi8>, %b: tensor<1x40x24xi8>) -> tensor<1x20x24xi32> {
  %a_zero = arith.constant dense<-7> : tensor<1xi8>
  %b_zero = arith.constant dense<11> : tensor<1xi8>
  %c = tosa.matmul %a, %b, %a_zero, %b_zero
      : (tensor<1x20x40xi8>, tensor<1x40x24xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x20x24xi32>
  return %c : tensor<1x20x24xi32>
}

// CHECK-LABEL: func.func @softmax
// CHECK: rock.reduce #rock.axes<m = 20, k = 24>
// CHECK-NOT: rock.reduce
// CHECK: rock.reduction "maximum"
// CHECK-NOT: rock.reduce
// CHECK: rock.reduction "add"
// CHECK-NOT: rock.reduce
!column = tensor<1x20x1xf32>
func.func @softmax(%x: !c) -> !c {
  %shift = arith.constant dense<0> : tensor<1xi8>
  %max = tosa.reduce_max %x {axis = 2 : i32} : (!c) -> !column
  %shifted = tosa.sub %x, %max : (!c, !column) -> !c
  %weights = tosa.exp %shifted : (!c) -> !c
  %sum = tosa.reduce_sum %weights {axis = 2 : i32} : (!c) -> !column
  %scale = tosa.reciprocal %sum : (!column) -> !column
  %y = tosa.mul %weights, %scale, %shift : (!c, !column, tensor<1xi8>) -> !c
  return %y : !c
}
