// If any function is marked as a kernel, the others are left alone.
// RUN: rock-opt %s --tosa-to-rock | FileCheck %s

// CHECK-LABEL: func.func @marked
// CHECK: rock.map
func.func @marked(%x: tensor<8xf32>) -> tensor<8xf32> attributes {rock.kernel} {
  %y = tosa.exp %x : (tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// CHECK-LABEL: func.func @host
// CHECK-NEXT: tosa.exp
func.func @host(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = tosa.exp %x : (tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}
