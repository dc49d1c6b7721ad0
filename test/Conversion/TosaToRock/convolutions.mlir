// Each convolution, with uneven padding, strides and dilations, computes what TOSA defines.
// RUN: rock-run %s --verify
// RUN: rock-run %s --verify --arch gfx90a

func.func @main(%image: tensor<2x9x8x3xf32>, %filters: tensor<5x3x2x3xf32>, %bias: tensor<5xf32>,
                %one_bias: tensor<1xf32>, %volume: tensor<1x4x5x6x2xf32>, %cubes: tensor<5x2x3x2x2xf32>,
                %planes: tensor<3x2x3x2xf32>, %plane_bias: tensor<6xf32>)
    -> (tensor<2x9x8x5xf32>, tensor<2x4x3x5xf32>, tensor<1x4x3x4x5xf32>, tensor<2x5x7x6xf32>) {
  %input_zero = arith.constant dense<0.0> : tensor<1xf32>
  %weight_zero = arith.constant dense<0.0> : tensor<1xf32>
  %plain = tosa.conv2d %image, %filters, %bias, %input_zero, %weight_zero
      {pad = array<i64: 1, 1, 0, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>, acc_type = f32}
      : (tensor<2x9x8x3xf32>, tensor<5x3x2x3xf32>, tensor<5xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x9x8x5xf32>
  %sparse = tosa.conv2d %image, %filters, %one_bias, %input_zero, %weight_zero
      {pad = array<i64: 2, 0, 1, 1>, stride = array<i64: 2, 3>, dilation = array<i64: 2, 3>, acc_type = f32}
      : (tensor<2x9x8x3xf32>, tensor<5x3x2x3xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x4x3x5xf32>
  %deep = tosa.conv3d %volume, %cubes, %bias, %input_zero, %weight_zero
      {pad = array<i64: 1, 0, 1, 1, 0, 0>, stride = array<i64: 1, 2, 1>, dilation = array<i64: 1, 1, 2>, acc_type = f32}
      : (tensor<1x4x5x6x2xf32>, tensor<5x2x3x2x2xf32>, tensor<5xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x3x4x5xf32>
  %depthwise = tosa.depthwise_conv2d %image, %planes, %plane_bias, %input_zero, %weight_zero
      {pad = array<i64: 1, 1, 1, 0>, stride = array<i64: 2, 1>, dilation = array<i64: 1, 2>, acc_type = f32}
      : (tensor<2x9x8x3xf32>, tensor<3x2x3x2xf32>, tensor<6xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x5x7x6xf32>
  return %plain, %sparse, %deep, %depthwise
      : tensor<2x9x8x5xf32>, tensor<2x4x3x5xf32>, tensor<1x4x3x4x5xf32>, tensor<2x5x7x6xf32>
}
