// Numbers that a sort has put in order are counted by two searches. Some lie outside the bins, and some bins are empty.
// RUN: rock-run %s --verify --entry rising
// RUN: rock-run %s --verify --entry falling
// RUN: rock-run %s --verify --entry updated_order
// RUN: rock-opt %s --rock-pipeline=until=kernel | FileCheck %s
!ids = tensor<2x7xi32>

// CHECK-LABEL: func.func @rising
// CHECK-NOT: arith.cmpi eq
// CHECK-LABEL: func.func @falling
// CHECK: arith.cmpi eq
func.func @rising(%ids: !ids {rock.values = array<i32: 3, -2, 3, 9, 0, 5, 3, 1, 1, 1, 1, 4, 6, 1>}) -> tensor<2x6xi32> {
  %in_order, %order = rock.sort %ids along 1 : !ids -> !ids, !ids
  %counts = rock.histogram %in_order : !ids -> tensor<2x6xi32>
  return %counts : tensor<2x6xi32>
}

func.func @falling(%ids: !ids {rock.values = array<i32: 3, -2, 3, 9, 0, 5, 3, 1, 1, 1, 1, 4, 6, 1>}) -> tensor<2x6xi32> {
  %in_order, %order = rock.sort %ids along 1 descending : !ids -> !ids, !ids
  %counts = rock.histogram %in_order : !ids -> tensor<2x6xi32>
  return %counts : tensor<2x6xi32>
}

// A sort's positions are in no order, and neither is a scatter into them.
func.func @updated_order(%x: tensor<1x16x1xf32>, %rows: tensor<1x2xi32> {rock.values = array<i32: 3, 9>},
                         %new: tensor<1x2x1xi32> {rock.values = array<i32: 5, 5>}) -> tensor<1x16xi32> {
  %in_order, %order = rock.sort %x along 1 : tensor<1x16x1xf32> -> tensor<1x16x1xf32>, tensor<1x16x1xi32>
  %updated = tosa.scatter %order, %rows, %new : (tensor<1x16x1xi32>, tensor<1x2xi32>, tensor<1x2x1xi32>) -> tensor<1x16x1xi32>
  %shape = tosa.const_shape {values = dense<[1, 16]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %flat = tosa.reshape %updated, %shape : (tensor<1x16x1xi32>, !tosa.shape<2>) -> tensor<1x16xi32>
  %counts = rock.histogram %flat : tensor<1x16xi32> -> tensor<1x16xi32>
  return %counts : tensor<1x16xi32>
}
