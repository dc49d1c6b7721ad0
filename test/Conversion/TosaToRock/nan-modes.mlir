// A NaN propagates through maxima and minima, unless the op says to ignore it.
// RUN: rock-opt %s --tosa-to-rock | FileCheck %s --implicit-check-not='= tosa.'
// RUN: rock-run %s --verify

!f32 = tensor<40x6xf32>

// CHECK-LABEL: func.func @main
func.func @main(%x: !f32, %y: !f32)
    -> (!f32, !f32, !f32, !f32, tensor<40x1xf32>, tensor<40x1xf32>, tensor<40x1xf32>, tensor<40xi32>,
        tensor<40xi32>) {
  %holes = tosa.log %x : (!f32) -> !f32
  // CHECK-DAG: arith.maximumf
  %max = tosa.maximum %holes, %y : (!f32, !f32) -> !f32
  // CHECK-DAG: arith.maxnumf
  %max_number = tosa.maximum %holes, %y {nan_mode = IGNORE} : (!f32, !f32) -> !f32
  // CHECK-DAG: arith.minnumf
  %min_number = tosa.minimum %y, %holes {nan_mode = IGNORE} : (!f32, !f32) -> !f32
  %clamp = tosa.clamp %holes {min_val = -1.0 : f32, max_val = 0.5 : f32} : (!f32) -> !f32
  %row_max = tosa.reduce_max %holes {axis = 1 : i32} : (!f32) -> tensor<40x1xf32>
  // CHECK-DAG: rock.reduction "maximum_number"
  %row_max_number = tosa.reduce_max %holes {axis = 1 : i32, nan_mode = IGNORE} : (!f32) -> tensor<40x1xf32>
  %row_min_number = tosa.reduce_min %holes {axis = 1 : i32, nan_mode = IGNORE} : (!f32) -> tensor<40x1xf32>
  %position = tosa.argmax %holes {axis = 1 : i32} : (!f32) -> tensor<40xi32>
  %number_position = tosa.argmax %holes {axis = 1 : i32, nan_mode = IGNORE} : (!f32) -> tensor<40xi32>
  return %max, %max_number, %min_number, %clamp, %row_max, %row_max_number, %row_min_number, %position,
         %number_position
      : !f32, !f32, !f32, !f32, tensor<40x1xf32>, tensor<40x1xf32>, tensor<40x1xf32>, tensor<40xi32>,
        tensor<40xi32>
}
