// Views that choose between sources become guarded reads, and a run-time row becomes a clamped index.
// RUN: rock-opt %s --tosa-to-rock | FileCheck %s
// RUN: rock-run %s --verify
// RUN: rock-run %s --verify --entry joined
// RUN: rock-run %s --verify --entry gathered
// RUN: rock-run %s --verify --entry scattered
// RUN: rock-run %s --verify --entry gathered --input random --input=-5,3,99
// RUN: rock-run %s --verify --entry scattered --input random --input=-1,3,10 --input random

// CHECK-LABEL: func.func @padded
// CHECK: rock.read %arg0[{{.+}}] if
// CHECK: arith.select
// CHECK-NOT: rock.map
func.func @padded(%x: tensor<5x7xf32>) -> tensor<8x10xf32> {
  %fill = arith.constant dense<-3.0> : tensor<1xf32>
  %padding = tosa.const_shape {values = dense<[1, 2, 3, 0]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %y = tosa.pad %x, %padding, %fill : (tensor<5x7xf32>, !tosa.shape<4>, tensor<1xf32>) -> tensor<8x10xf32>
  return %y : tensor<8x10xf32>
}

// CHECK-LABEL: func.func @joined
// CHECK: rock.map
// CHECK-NOT: rock.map
func.func @joined(%x: tensor<4x3xf32>, %y: tensor<4x6xf32>, %z: tensor<2x9xf32>) -> tensor<6x9xf32> {
  %wide = tosa.concat %x, %y {axis = 1 : i32} : (tensor<4x3xf32>, tensor<4x6xf32>) -> tensor<4x9xf32>
  %tall = tensor.concat dim(0) %z, %wide : (tensor<2x9xf32>, tensor<4x9xf32>) -> tensor<6x9xf32>
  return %tall : tensor<6x9xf32>
}

// CHECK-LABEL: func.func @gathered
// CHECK: %[[ROW:.+]] = rock.as_index %{{.+}} from 0 to 9
// CHECK: rock.read %arg0[%[[ROW]] * 16 + %m mod 16]
func.func @gathered(%table: tensor<1x10x16xf32>, %rows: tensor<1x3xi32>) -> tensor<1x3x16xf32> {
  %y = tosa.gather %table, %rows : (tensor<1x10x16xf32>, tensor<1x3xi32>) -> tensor<1x3x16xf32>
  return %y : tensor<1x3x16xf32>
}

// CHECK-LABEL: func.func @scattered
// CHECK: rock.map #rock.axes<m = 48>
// CHECK: rock.write %{{.+}} to %arg0[{{.+}}] if
func.func @scattered(%table: tensor<1x10x16xf32>, %rows: tensor<1x3xi32>, %new: tensor<1x3x16xf32>)
    -> tensor<1x10x16xf32> {
  %y = tosa.scatter %table, %rows, %new
      : (tensor<1x10x16xf32>, tensor<1x3xi32>, tensor<1x3x16xf32>) -> tensor<1x10x16xf32>
  return %y : tensor<1x10x16xf32>
}
