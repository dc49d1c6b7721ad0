// A tensor of no dimensions has one element.
// RUN: rock-run %s --verify

func.func @main(%x: tensor<f32>, %y: tensor<f32>, %row: tensor<7xf32>)
    -> (tensor<f32>, tensor<i1>, tensor<f32>, tensor<7xf32>, tensor<i32>) {
  %one = tosa.const_shape {values = dense<[1]> : tensor<1xindex>} : () -> !tosa.shape<1>
  %sum = tosa.add %x, %y : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %greater = tosa.greater %x, %y : (tensor<f32>, tensor<f32>) -> tensor<i1>
  %chosen = tosa.select %greater, %sum, %y : (tensor<i1>, tensor<f32>, tensor<f32>) -> tensor<f32>
  %boxed = tosa.reshape %sum, %one : (tensor<f32>, !tosa.shape<1>) -> tensor<1xf32>
  %shifted = tosa.sub %row, %boxed : (tensor<7xf32>, tensor<1xf32>) -> tensor<7xf32>
  %position = tosa.argmax %shifted {axis = 0 : i32} : (tensor<7xf32>) -> tensor<i32>
  return %sum, %greater, %chosen, %shifted, %position
      : tensor<f32>, tensor<i1>, tensor<f32>, tensor<7xf32>, tensor<i32>
}
