// Numbers that a sort has put in order are counted by two searches. Some lie outside the bins, and some bins are empty.
// RUN: rock-run %s --verify --entry rising
// RUN: rock-run %s --verify --entry falling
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
