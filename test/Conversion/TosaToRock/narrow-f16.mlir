// Ops on f16 compute in f32, and round once.
// RUN: rock-run %s --verify
// RUN: rock-run %s --verify --arch gfx942

func.func @main(%x: tensor<2x6x6x8xf16>, %filters: tensor<4x3x3x8xf16>, %bias: tensor<4xf16>)
    -> (tensor<2x6x6x4xf16>, tensor<2x6x6x4xf16>, tensor<2x6x6x8xf16>, tensor<2x1x6x8xf16>,
        tensor<2x6x6x8xi8>) {
  %zero = arith.constant dense<0.0> : tensor<1xf16>
  %conv = tosa.conv2d %x, %filters, %bias, %zero, %zero
      {pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>, acc_type = f32}
      : (tensor<2x6x6x8xf16>, tensor<4x3x3x8xf16>, tensor<4xf16>, tensor<1xf16>, tensor<1xf16>) -> tensor<2x6x6x4xf16>
  %gate = tosa.sigmoid %conv : (tensor<2x6x6x4xf16>) -> tensor<2x6x6x4xf16>
  %relu = tosa.clamp %x {min_val = 0.0 : f16, max_val = 1.5 : f16}
      : (tensor<2x6x6x8xf16>) -> tensor<2x6x6x8xf16>
  %sum = tosa.reduce_sum %relu {axis = 1 : i32} : (tensor<2x6x6x8xf16>) -> tensor<2x1x6x8xf16>
  %whole = tosa.cast %x : (tensor<2x6x6x8xf16>) -> tensor<2x6x6x8xi8>
  return %conv, %gate, %relu, %sum, %whole
      : tensor<2x6x6x4xf16>, tensor<2x6x6x4xf16>, tensor<2x6x6x8xf16>, tensor<2x1x6x8xf16>,
        tensor<2x6x6x8xi8>
}
