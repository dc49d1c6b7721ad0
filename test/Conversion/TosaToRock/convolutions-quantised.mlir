// Each convolution of i8 takes its zero points off the image, and off nothing in the padding.
// RUN: rock-run %s --verify
// RUN: rock-run %s --verify --arch gfx90a

func.func @main(%image: tensor<2x9x8x3xi8>, %filters: tensor<5x3x2x3xi8>, %bias: tensor<5xi32>,
                %one_bias: tensor<1xi32>, %volume: tensor<1x4x5x6x2xi8>, %cubes: tensor<5x2x3x2x2xi8>,
                %planes: tensor<3x2x3x2xi8>, %plane_bias: tensor<6xi32>)
    -> (tensor<2x9x8x5xi32>, tensor<2x4x3x5xi32>, tensor<1x4x3x4x5xi32>, tensor<2x5x7x6xi32>) {
  %input_zero = arith.constant dense<-9> : tensor<1xi8>
  %weight_zero = arith.constant dense<5> : tensor<1xi8>
  %plain = tosa.conv2d %image, %filters, %bias, %input_zero, %weight_zero
      {pad = array<i64: 1, 1, 0, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>, acc_type = i32}
      : (tensor<2x9x8x3xi8>, tensor<5x3x2x3xi8>, tensor<5xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<2x9x8x5xi32>
  %sparse = tosa.conv2d %image, %filters, %one_bias, %input_zero, %weight_zero
      {pad = array<i64: 2, 0, 1, 1>, stride = array<i64: 2, 3>, dilation = array<i64: 2, 3>, acc_type = i32}
      : (tensor<2x9x8x3xi8>, tensor<5x3x2x3xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<2x4x3x5xi32>
  %deep = tosa.conv3d %volume, %cubes, %bias, %input_zero, %weight_zero
      {pad = array<i64: 1, 0, 1, 1, 0, 0>, stride = array<i64: 1, 2, 1>, dilation = array<i64: 1, 1, 2>, acc_type = i32}
      : (tensor<1x4x5x6x2xi8>, tensor<5x2x3x2x2xi8>, tensor<5xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x3x4x5xi32>
  %depthwise = tosa.depthwise_conv2d %image, %planes, %plane_bias, %input_zero, %weight_zero
      {pad = array<i64: 1, 1, 1, 0>, stride = array<i64: 2, 1>, dilation = array<i64: 1, 2>, acc_type = i32}
      : (tensor<2x9x8x3xi8>, tensor<3x2x3x2xi8>, tensor<6xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<2x5x7x6xi32>
  return %plain, %sparse, %deep, %depthwise
      : tensor<2x9x8x5xi32>, tensor<2x4x3x5xi32>, tensor<1x4x3x4x5xi32>, tensor<2x5x7x6xi32>
}
