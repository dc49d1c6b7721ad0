// Splats and ramps are never stored, and a broadcast that is spelled as arithmetic leaves none behind.
// RUN: rock-opt %s --tosa-to-rock | FileCheck %s
// RUN: rock-run %s --verify
// RUN: rock-run %s --verify --entry multiplying_by_ones
// RUN: rock-run %s --verify --entry ramp
// RUN: rock-run %s --verify --entry data

// CHECK-LABEL: func.func @adding_zeros
// CHECK: %[[X:.+]] = rock.read %arg0[%m mod 8]
// CHECK-NEXT: rock.write %[[X]]
func.func @adding_zeros(%row: tensor<1x8xf16>) -> tensor<4x8xf16> {
  %zeros = "tosa.const"() {values = dense<0.0> : tensor<4x8xf16>} : () -> tensor<4x8xf16>
  %y = tosa.add %zeros, %row : (tensor<4x8xf16>, tensor<1x8xf16>) -> tensor<4x8xf16>
  return %y : tensor<4x8xf16>
}

// CHECK-LABEL: func.func @multiplying_by_ones
// CHECK: %[[X:.+]] = rock.read %arg0[%m floordiv 8]
// CHECK-NEXT: rock.write %[[X]]
func.func @multiplying_by_ones(%column: tensor<4x1xi32>) -> tensor<4x8xi32> {
  %one = arith.constant 1 : i32
  %ones = tensor.splat %one : tensor<4x8xi32>
  %shift = arith.constant dense<0> : tensor<1xi8>
  %y = tosa.mul %column, %ones, %shift : (tensor<4x1xi32>, tensor<4x8xi32>, tensor<1xi8>) -> tensor<4x8xi32>
  return %y : tensor<4x8xi32>
}

// CHECK-LABEL: func.func @ramp
// CHECK-NOT: dense<
// CHECK: rock.index[%m * 3 + 5]
func.func @ramp(%x: tensor<2x4xi32>) -> tensor<2x4xi32> {
  %ramp = arith.constant dense<[[5, 8, 11, 14], [17, 20, 23, 26]]> : tensor<2x4xi32>
  %y = tosa.add %x, %ramp : (tensor<2x4xi32>, tensor<2x4xi32>) -> tensor<2x4xi32>
  return %y : tensor<2x4xi32>
}

// CHECK-LABEL: func.func @data
// CHECK: %[[DATA:.+]] = arith.constant dense<
// CHECK: rock.read %[[DATA]][%m]
func.func @data(%x: tensor<2x4xi32>) -> tensor<2x4xi32> {
  %almost_a_ramp = "tosa.const"() {values = dense<[[5, 8, 11, 14], [17, 20, 23, 27]]> : tensor<2x4xi32>}
      : () -> tensor<2x4xi32>
  %y = tosa.add %x, %almost_a_ramp : (tensor<2x4xi32>, tensor<2x4xi32>) -> tensor<2x4xi32>
  return %y : tensor<2x4xi32>
}
