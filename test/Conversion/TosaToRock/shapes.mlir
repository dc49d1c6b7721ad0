// Operands that do not fit each other are refused, although upstream's verifiers let them pass.
// RUN: rock-opt %s --tosa-to-rock --split-input-file --verify-diagnostics

func.func @main(%a0: tensor<2x5x6x4xf32>, %a1: tensor<8x3x3x12xf32>, %a2: tensor<8xf32>, %a3: tensor<1xf32>, %a4: tensor<1xf32>) -> tensor<2x5x6x8xf32> {
  // expected-error @+1 {{has 12 channels in each filter, but 4 in its input}}
  %y = "tosa.conv2d"(%a0, %a1, %a2, %a3, %a4) {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}
      : (tensor<2x5x6x4xf32>, tensor<8x3x3x12xf32>, tensor<8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x5x6x8xf32>
  return %y : tensor<2x5x6x8xf32>
}

// -----

func.func @main(%a0: tensor<2x5x6x4xf32>, %a1: tensor<8x3x3x4xf32>, %a2: tensor<8xf32>, %a3: tensor<1xf32>, %a4: tensor<1xf32>) -> tensor<2x5x6x8xf32> {
  // expected-error @+1 {{has 4 channels in each filter, but 2 in each group of its input}}
  %y = "tosa.conv2d"(%a0, %a1, %a2, %a3, %a4) {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, group = 2}
      : (tensor<2x5x6x4xf32>, tensor<8x3x3x4xf32>, tensor<8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x5x6x8xf32>
  return %y : tensor<2x5x6x8xf32>
}

// -----

func.func @main(%a0: tensor<2x5x6x4xf32>, %a1: tensor<8x3x3x4xf32>, %a2: tensor<8xf32>, %a3: tensor<1xf32>, %a4: tensor<1xf32>) -> tensor<2x5x6x8xf32> {
  // expected-error @+1 {{divides its 4 input channels and its 8 filters}}
  %y = "tosa.conv2d"(%a0, %a1, %a2, %a3, %a4) {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, group = 3}
      : (tensor<2x5x6x4xf32>, tensor<8x3x3x4xf32>, tensor<8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x5x6x8xf32>
  return %y : tensor<2x5x6x8xf32>
}

// -----

func.func @main(%a0: tensor<2x5x6x4xf32>, %a1: tensor<6x3x3x4xf32>, %a2: tensor<8xf32>, %a3: tensor<1xf32>, %a4: tensor<1xf32>) -> tensor<2x5x6x8xf32> {
  // expected-error @+1 {{has 8 channels in its result, but 6 filters}}
  %y = "tosa.conv2d"(%a0, %a1, %a2, %a3, %a4) {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}
      : (tensor<2x5x6x4xf32>, tensor<6x3x3x4xf32>, tensor<8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x5x6x8xf32>
  return %y : tensor<2x5x6x8xf32>
}

// -----

func.func @main(%a0: tensor<2x5x6x4xf32>, %a1: tensor<8x3x3x4xf32>, %a2: tensor<8xf32>, %a3: tensor<1xf32>, %a4: tensor<1xf32>) -> tensor<3x5x6x8xf32> {
  // expected-error @+1 {{has 3 images in its result, but 2 in its input}}
  %y = "tosa.conv2d"(%a0, %a1, %a2, %a3, %a4) {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}
      : (tensor<2x5x6x4xf32>, tensor<8x3x3x4xf32>, tensor<8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<3x5x6x8xf32>
  return %y : tensor<3x5x6x8xf32>
}

// -----

func.func @main(%a0: tensor<2x5x6x4xf32>, %a1: tensor<8x3x3x4xf32>, %a2: tensor<8xf32>, %a3: tensor<1xf32>, %a4: tensor<1xf32>) -> tensor<2x5x6x8xf32> {
  // expected-error @+1 {{needs input_layout = "nhwc"}}
  %y = "tosa.conv2d"(%a0, %a1, %a2, %a3, %a4) {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, input_layout = "nchw"}
      : (tensor<2x5x6x4xf32>, tensor<8x3x3x4xf32>, tensor<8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x5x6x8xf32>
  return %y : tensor<2x5x6x8xf32>
}

// -----

func.func @main(%a0: tensor<2x5x6x4xf32>, %a1: tensor<3x3x8x1xf32>, %a2: tensor<8xf32>, %a3: tensor<1xf32>, %a4: tensor<1xf32>) -> tensor<2x5x6x8xf32> {
  // expected-error @+1 {{has 8 channels in its filter, but 4 in its input}}
  %y = "tosa.depthwise_conv2d"(%a0, %a1, %a2, %a3, %a4) {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}
      : (tensor<2x5x6x4xf32>, tensor<3x3x8x1xf32>, tensor<8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x5x6x8xf32>
  return %y : tensor<2x5x6x8xf32>
}

// -----

func.func @main(%a0: tensor<2x6x8x4xf32>) -> tensor<2x3x4x9xf32> {
  // expected-error @+1 {{has 9 channels in its result, but 4 in its input}}
  %y = "tosa.max_pool2d"(%a0) {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
      : (tensor<2x6x8x4xf32>) -> tensor<2x3x4x9xf32>
  return %y : tensor<2x3x4x9xf32>
}

// -----

func.func @main(%a0: tensor<2x3xf32>, %a1: tensor<2x3xf32>, %a2: tensor<1xi8>) -> tensor<2x7xf32> {
  // expected-error @+1 {{has 7 elements along axis 1 of its result, but 3 in an operand}}
  %y = "tosa.mul"(%a0, %a1, %a2)
      : (tensor<2x3xf32>, tensor<2x3xf32>, tensor<1xi8>) -> tensor<2x7xf32>
  return %y : tensor<2x7xf32>
}

// -----

func.func @main(%a0: tensor<2x3xf32>) -> tensor<5x3xf32> {
  // expected-error @+1 {{has 5 elements along axis 0 of its result, but 2 in an operand}}
  %y = "tosa.reverse"(%a0) {axis = 1 : i32}
      : (tensor<2x3xf32>) -> tensor<5x3xf32>
  return %y : tensor<5x3xf32>
}

// -----

func.func @main(%a0: tensor<2x3xf32>) -> tensor<2x3xf16> {
  // expected-error @+1 {{must give the element type that it takes}}
  %y = "tosa.identity"(%a0)
      : (tensor<2x3xf32>) -> tensor<2x3xf16>
  return %y : tensor<2x3xf16>
}

// -----

func.func @main(%a0: tensor<2x3xf32>) -> tensor<2x3xf32> {
  // expected-error @+1 {{takes only integers}}
  %y = "tosa.bitwise_not"(%a0)
      : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

func.func @main(%a0: tensor<2x3xi32>) -> tensor<2x3xi32> {
  // expected-error @+1 {{takes only floats}}
  %y = "tosa.floor"(%a0)
      : (tensor<2x3xi32>) -> tensor<2x3xi32>
  return %y : tensor<2x3xi32>
}

// -----

func.func @main(%a0: tensor<2x3x4xf32>, %a1: tensor<2x4x5xf32>, %a2: tensor<1xf32>, %a3: tensor<1xf32>) -> tensor<2x3x5xi32> {
  // expected-error @+1 {{cannot mix floats and integers}}
  %y = "tosa.matmul"(%a0, %a1, %a2, %a3)
      : (tensor<2x3x4xf32>, tensor<2x4x5xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x3x5xi32>
  return %y : tensor<2x3x5xi32>
}
