// Every reduction, along an inner and an outer axis, becomes rock.reduce.
// RUN: rock-opt %s --tosa-to-rock | FileCheck %s --implicit-check-not='= tosa.'
// RUN: rock-run %s --verify
// RUN: rock-run %s --verify --arch gfx942

!f32 = tensor<5x3x70xf32>
!i32 = tensor<5x3x70xi32>
!i1 = tensor<5x3x70xi1>

// CHECK-LABEL: func.func @main
func.func @main(%x: !f32, %i: !i32, %p: !i1)
    -> (tensor<5x3x1xf32>, tensor<1x3x70xi32>, tensor<5x1x70xf32>, tensor<5x3x1xi32>,
        tensor<1x3x70xf32>, tensor<5x1x70xi1>, tensor<5x1x70xi1>, tensor<5x3xi32>, tensor<3x70xi32>) {
  // CHECK-DAG: rock.reduction "add"
  %sum = tosa.reduce_sum %x {axis = 2 : i32} : (!f32) -> tensor<5x3x1xf32>
  %columns = tosa.reduce_sum %i {axis = 0 : i32} : (!i32) -> tensor<1x3x70xi32>
  // CHECK-DAG: rock.reduction "maximum"
  %max = tosa.reduce_max %x {axis = 1 : i32} : (!f32) -> tensor<5x1x70xf32>
  // CHECK-DAG: rock.reduction "minimum"
  %min = tosa.reduce_min %i {axis = 2 : i32} : (!i32) -> tensor<5x3x1xi32>
  // CHECK-DAG: rock.reduction "multiply"
  %product = tosa.reduce_product %x {axis = 0 : i32} : (!f32) -> tensor<1x3x70xf32>
  // CHECK-DAG: rock.reduction "and"
  %all = tosa.reduce_all %p {axis = 1 : i32} : (!i1) -> tensor<5x1x70xi1>
  // CHECK-DAG: rock.reduction "or"
  %any = tosa.reduce_any %p {axis = 1 : i32} : (!i1) -> tensor<5x1x70xi1>
  %first_largest = tosa.argmax %i {axis = 2 : i32} : (!i32) -> tensor<5x3xi32>
  %largest = tosa.argmax %x {axis = 0 : i32} : (!f32) -> tensor<3x70xi32>
  return %sum, %columns, %max, %min, %product, %all, %any, %first_largest, %largest
      : tensor<5x3x1xf32>, tensor<1x3x70xi32>, tensor<5x1x70xf32>, tensor<5x3x1xi32>,
        tensor<1x3x70xf32>, tensor<5x1x70xi1>, tensor<5x1x70xi1>, tensor<5x3xi32>, tensor<3x70xi32>
}
