// A few long rows are shared among workgroups, along whichever axes they lie.
// RUN: rock-compile %s -o %t --explain | FileCheck %s
// RUN: rock-compile %s -o %t --explain --arch sm_90a | FileCheck %s
// DEFINE: %{verify} = rock-run %s --verify --entry
// RUN: %{verify} two_axes
// RUN: %{verify} columns
// RUN: %{verify} position --arch gfx942
// RUN: %{verify} softmax
// RUN: %{verify} squares
// RUN: %{verify} squares --arch gfx1100

// CHECK-LABEL: @two_axes
// CHECK: launch 1 of 1: reduce_m2_k262144_
// CHECK: merges the {{[0-9]+}} parts of each row
// CHECK: needs: 209{{....}} bytes, and 0 FLOPs
func.func @two_axes(%x: tensor<2x512x512xi32>) -> tensor<2x1x1xi32> {
  %rows = tosa.reduce_max %x {axis = 2 : i32} : (tensor<2x512x512xi32>) -> tensor<2x512x1xi32>
  %y = tosa.reduce_max %rows {axis = 1 : i32} : (tensor<2x512x1xi32>) -> tensor<2x1x1xi32>
  return %y : tensor<2x1x1xi32>
}

// CHECK-LABEL: @columns
// CHECK: merges the {{[0-9]+}} parts of each row
func.func @columns(%x: tensor<10001x24xf32>) -> tensor<1x24xf32> {
  %y = tosa.reduce_sum %x {axis = 0 : i32} : (tensor<10001x24xf32>) -> tensor<1x24xf32>
  return %y : tensor<1x24xf32>
}

// Bytes have many ties, of which the first must win.
// CHECK-LABEL: @position
// CHECK: launch 1 of 1
// CHECK: merges the {{[0-9]+}} parts of each row
func.func @position(%x: tensor<1x500009xi8>) -> tensor<1xi32> {
  %y = tosa.argmax %x {axis = 1 : i32} : (tensor<1x500009xi8>) -> tensor<1xi32>
  return %y : tensor<1xi32>
}

// The maximum and the sum take one sweep, and the division another.
// CHECK-LABEL: @softmax
// CHECK: launch 1 of 2
// CHECK: merges the {{[0-9]+}} parts of each row
!row = tensor<1x400000xf32>
func.func @softmax(%x: !row) -> !row {
  %shift = arith.constant dense<0> : tensor<1xi8>
  %top = tosa.reduce_max %x {axis = 1 : i32} : (!row) -> tensor<1x1xf32>
  %centred = tosa.sub %x, %top : (!row, tensor<1x1xf32>) -> !row
  %weights = tosa.exp %centred : (!row) -> !row
  %sum = tosa.reduce_sum %weights {axis = 1 : i32} : (!row) -> tensor<1x1xf32>
  %share = tosa.reciprocal %sum : (tensor<1x1xf32>) -> tensor<1x1xf32>
  %y = tosa.mul %weights, %share, %shift : (!row, tensor<1x1xf32>, tensor<1xi8>) -> !row
  return %y : !row
}

// A sum of squares is infinite, not NaN, unless a value is NaN or the same infinity as the centre.
// The columns hold: numbers; +inf; -inf; both; NaN; +inf about +inf; +inf about -inf; and numbers about +inf.
// CHECK-LABEL: @squares
// CHECK: launch 1 of 1
// CHECK: merges the {{[0-9]+}} parts of each row
!columns = tensor<8750x8xf32>
func.func @squares(
    %x: !columns {rock.values = array<f32:
        1.0, 0x7F800000, 0xFF800000, 0x7F800000, 0x7FC00000, 0x7F800000, 0x7F800000, 1.0,
        3.0, 3.0,        3.0,        0xFF800000, 3.0,        3.0,        3.0,        3.0>},
    %centres: !columns {rock.values = array<f32:
        0.5, 0.5,        0.5,        0.5,        0.5,        0x7F800000, 0xFF800000, 0x7F800000>}
) -> tensor<1x8xf32> {
  %shift = arith.constant dense<0> : tensor<1xi8>
  %centre = tosa.reduce_min %centres {axis = 0 : i32} : (!columns) -> tensor<1x8xf32>
  %centred = tosa.sub %x, %centre : (!columns, tensor<1x8xf32>) -> !columns
  %squares = tosa.mul %centred, %centred, %shift : (!columns, !columns, tensor<1xi8>) -> !columns
  %y = tosa.reduce_sum %squares {axis = 0 : i32} : (!columns) -> tensor<1x8xf32>
  return %y : tensor<1x8xf32>
}
