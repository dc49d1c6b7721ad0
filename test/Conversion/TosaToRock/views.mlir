// However a view is spelled, it becomes the index map of a read, and costs no kernel.
// RUN: rock-opt %s --tosa-to-rock | FileCheck %s --implicit-check-not=rock.map
// RUN: rock-run %s --verify
// RUN: rock-run %s --verify --entry sliced
// RUN: rock-run %s --verify --entry tiled
// RUN: rock-run %s --verify --entry tensor_dialect
// RUN: rock-run %s --verify --entry strided
// RUN: rock-run %s --verify --entry there_and_back
// RUN: rock-run %s --verify --entry stored_transposed

!a = tensor<1x16x32xf32>
!b = tensor<1x32x24xf32>
!c = tensor<1x16x24xf32>
!zero = tensor<1xf32>

// CHECK-LABEL: func.func @transposed
// CHECK: rock.read %arg1[%n * 32 + %k]
func.func @transposed(%a: !a, %t: tensor<1x24x32xf32>) -> !c {
  %zero = "tosa.const"() {values = dense<0.0> : !zero} : () -> !zero
  %b = tosa.transpose %t {perms = array<i32: 0, 2, 1>} : (tensor<1x24x32xf32>) -> !b
  %c = tosa.matmul %a, %b, %zero, %zero : (!a, !b, !zero, !zero) -> !c
  return %c : !c
}

// CHECK-LABEL: func.func @sliced
// CHECK: rock.read %arg0[%m * 50 + %k + 103]
func.func @sliced(%t: tensor<1x20x50xf32>, %b: !b) -> !c {
  %zero = arith.constant dense<0.0> : !zero
  %start = tosa.const_shape {values = dense<[0, 2, 3]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %size = tosa.const_shape {values = dense<[1, 16, 32]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %a = tosa.slice %t, %start, %size : (tensor<1x20x50xf32>, !tosa.shape<3>, !tosa.shape<3>) -> !a
  %c = tosa.matmul %a, %b, %zero, %zero : (!a, !b, !zero, !zero) -> !c
  return %c : !c
}

// CHECK-LABEL: func.func @tiled
// CHECK: rock.read %arg0[-%k + 31]
func.func @tiled(%row: tensor<1x1x32xf32>, %b: !b) -> !c {
  %zero = arith.constant dense<0.0> : !zero
  %times = tosa.const_shape {values = dense<[1, 16, 1]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %rows = tosa.tile %row, %times : (tensor<1x1x32xf32>, !tosa.shape<3>) -> !a
  %a = tosa.reverse %rows {axis = 2 : i32} : (!a) -> !a
  %c = tosa.matmul %a, %b, %zero, %zero : (!a, !b, !zero, !zero) -> !c
  return %c : !c
}

// CHECK-LABEL: func.func @tensor_dialect
// CHECK: rock.read %arg0[%m * 32 + %k]
// CHECK: rock.read %arg1[%k * 24 + %n]
// CHECK: rock.write %product to %{{.+}}[%m * 24 + %n]
func.func @tensor_dialect(%flat: tensor<512xf32>, %t: tensor<4x192xf32>) -> tensor<384xf32> {
  %zero = arith.constant dense<0.0> : !zero
  %shape = arith.constant dense<[1, 32, 24]> : tensor<3xi64>
  %a = tensor.expand_shape %flat [[0, 1, 2]] output_shape [1, 16, 32] : tensor<512xf32> into !a
  %reshaped = tensor.reshape %t(%shape) : (tensor<4x192xf32>, tensor<3xi64>) -> !b
  %b = tensor.cast %reshaped : !b to !b
  %c = tosa.matmul %a, %b, %zero, %zero : (!a, !b, !zero, !zero) -> !c
  %result = tensor.collapse_shape %c [[0, 1, 2]] : !c into tensor<384xf32>
  return %result : tensor<384xf32>
}

// CHECK-LABEL: func.func @strided
// CHECK: rock.read %arg0[%m * 64 + %k * 2 + 1025]
func.func @strided(%t: tensor<1x2x16x64xf32>, %b: !b) -> !c {
  %zero = arith.constant dense<0.0> : !zero
  %a = tensor.extract_slice %t[0, 1, 0, 1] [1, 1, 16, 32] [1, 1, 1, 2] : tensor<1x2x16x64xf32> to !a
  %c = tosa.matmul %a, %b, %zero, %zero : (!a, !b, !zero, !zero) -> !c
  return %c : !c
}

// CHECK-LABEL: func.func @there_and_back
// CHECK: rock.read %arg1[%k * 24 + %n]
func.func @there_and_back(%a: !a, %t: tensor<4x8x24xf32>) -> !c {
  %zero = arith.constant dense<0.0> : !zero
  %shape = tosa.const_shape {values = dense<[1, 24, 32]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %0 = tosa.transpose %t {perms = array<i32: 2, 0, 1>} : (tensor<4x8x24xf32>) -> tensor<24x4x8xf32>
  %1 = tosa.reshape %0, %shape : (tensor<24x4x8xf32>, !tosa.shape<3>) -> tensor<1x24x32xf32>
  %2 = tosa.transpose %1 {perms = array<i32: 0, 2, 1>} : (tensor<1x24x32xf32>) -> !b
  %b = tosa.identity %2 : (!b) -> !b
  %c = tosa.matmul %a, %b, %zero, %zero : (!a, !b, !zero, !zero) -> !c
  return %c : !c
}

// CHECK-LABEL: func.func @stored_transposed
// CHECK: rock.write %product to %{{.+}}[%n * 16 + %m]
func.func @stored_transposed(%a: !a, %b: !b) -> tensor<1x24x16xf32> {
  %zero = arith.constant dense<0.0> : !zero
  %c = tosa.matmul %a, %b, %zero, %zero : (!a, !b, !zero, !zero) -> !c
  %t = tosa.transpose %c {perms = array<i32: 0, 2, 1>} : (!c) -> tensor<1x24x16xf32>
  return %t : tensor<1x24x16xf32>
}
