// Padding counts in neither a maximum nor an average.
// RUN: rock-run %s --verify

func.func @main(%x: tensor<2x9x8x5xf32>, %q: tensor<2x9x8x5xi8>, %wide: tensor<2x9x8x5xi16>)
    -> (tensor<2x5x8x5xf32>, tensor<2x5x8x5xi8>, tensor<2x5x8x5xf32>, tensor<2x1x1x5xf32>,
        tensor<2x5x8x5xi8>, tensor<2x5x8x5xi16>) {
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %input_zero = arith.constant dense<-9> : tensor<1xi8>
  %output_zero = arith.constant dense<30> : tensor<1xi8>
  %wide_zero = arith.constant dense<0> : tensor<1xi16>
  %max = tosa.max_pool2d %x
      {kernel = array<i64: 3, 2>, stride = array<i64: 2, 1>, pad = array<i64: 1, 1, 1, 0>}
      : (tensor<2x9x8x5xf32>) -> tensor<2x5x8x5xf32>
  %q_max = tosa.max_pool2d %q
      {kernel = array<i64: 3, 2>, stride = array<i64: 2, 1>, pad = array<i64: 1, 1, 1, 0>}
      : (tensor<2x9x8x5xi8>) -> tensor<2x5x8x5xi8>
  %mean = tosa.avg_pool2d %x, %zero, %zero
      {kernel = array<i64: 3, 2>, stride = array<i64: 2, 1>, pad = array<i64: 1, 1, 1, 0>, acc_type = f32}
      : (tensor<2x9x8x5xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x5x8x5xf32>
  %whole = tosa.avg_pool2d %x, %zero, %zero
      {kernel = array<i64: 9, 8>, stride = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, acc_type = f32}
      : (tensor<2x9x8x5xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x1x1x5xf32>
  %q_mean = tosa.avg_pool2d %q, %input_zero, %output_zero
      {kernel = array<i64: 3, 2>, stride = array<i64: 2, 1>, pad = array<i64: 1, 1, 1, 0>, acc_type = i32}
      : (tensor<2x9x8x5xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2x5x8x5xi8>
  %wide_mean = tosa.avg_pool2d %wide, %wide_zero, %wide_zero
      {kernel = array<i64: 3, 2>, stride = array<i64: 2, 1>, pad = array<i64: 1, 1, 1, 0>, acc_type = i32}
      : (tensor<2x9x8x5xi16>, tensor<1xi16>, tensor<1xi16>) -> tensor<2x5x8x5xi16>
  return %max, %q_max, %mean, %whole, %q_mean, %wide_mean
      : tensor<2x5x8x5xf32>, tensor<2x5x8x5xi8>, tensor<2x5x8x5xf32>, tensor<2x1x1x5xf32>,
        tensor<2x5x8x5xi8>, tensor<2x5x8x5xi16>
}
