// Ops on bf16 compute in f32, and round once.
// RUN: rock-run %s --verify
// RUN: rock-run %s --verify --arch gfx942

func.func @main(%x: tensor<2x6x6x8xbf16>, %filters: tensor<4x3x3x8xbf16>, %bias: tensor<4xbf16>)
    -> (tensor<2x6x6x4xbf16>, tensor<2x6x6x4xbf16>, tensor<2x6x6x8xbf16>, tensor<2x1x6x8xbf16>,
        tensor<2x6x6x8xi8>) {
  %zero = arith.constant dense<0.0> : tensor<1xbf16>
  %conv = tosa.conv2d %x, %filters, %bias, %zero, %zero
      {pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>, acc_type = f32}
      : (tensor<2x6x6x8xbf16>, tensor<4x3x3x8xbf16>, tensor<4xbf16>, tensor<1xbf16>, tensor<1xbf16>) -> tensor<2x6x6x4xbf16>
  %gate = tosa.sigmoid %conv : (tensor<2x6x6x4xbf16>) -> tensor<2x6x6x4xbf16>
  %relu = tosa.clamp %x {min_val = 0.0 : bf16, max_val = 1.5 : bf16}
      : (tensor<2x6x6x8xbf16>) -> tensor<2x6x6x8xbf16>
  %sum = tosa.reduce_sum %relu {axis = 1 : i32} : (tensor<2x6x6x8xbf16>) -> tensor<2x1x6x8xbf16>
  %whole = tosa.cast %x : (tensor<2x6x6x8xbf16>) -> tensor<2x6x6x8xi8>
  return %conv, %gate, %relu, %sum, %whole
      : tensor<2x6x6x4xbf16>, tensor<2x6x6x4xbf16>, tensor<2x6x6x8xbf16>, tensor<2x1x6x8xbf16>,
        tensor<2x6x6x8xi8>
}
