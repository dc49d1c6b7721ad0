// i16, i64 and f64 go through elementwise ops, views, reductions and a matmul.
// RUN: rock-run %s --verify

func.func @main(%i: tensor<1x9x40xi64>, %d: tensor<1x9x40xf64>, %h: tensor<1x9x40xi16>,
                %rows: tensor<1x4xi64>)
    -> (tensor<1x9x40xi64>, tensor<1x9x1xi64>, tensor<1x1x40xi64>, tensor<1x9x40xi32>,
        tensor<1x9x40xf32>, tensor<1x9x40xi1>, tensor<1x9xi64>, tensor<1x4x40xf64>,
        tensor<1x9x40xf64>, tensor<1x9x40xf64>, tensor<1x9x40xf64>, tensor<1x9x1xf64>,
        tensor<1x9x40xf32>, tensor<1x9x9xi64>) {
  %shift = arith.constant dense<0> : tensor<1xi8>
  %large = arith.constant dense<1000000000039> : tensor<1x1x1xi64>
  %zero = arith.constant dense<0> : tensor<1xi16>
  %product = tosa.mul %i, %large, %shift
      : (tensor<1x9x40xi64>, tensor<1x1x1xi64>, tensor<1xi8>) -> tensor<1x9x40xi64>
  %sum = tosa.reduce_sum %product {axis = 2 : i32} : (tensor<1x9x40xi64>) -> tensor<1x9x1xi64>
  %max = tosa.reduce_max %product {axis = 1 : i32} : (tensor<1x9x40xi64>) -> tensor<1x1x40xi64>
  %low_word = tosa.cast %product : (tensor<1x9x40xi64>) -> tensor<1x9x40xi32>
  %real = tosa.cast %product : (tensor<1x9x40xi64>) -> tensor<1x9x40xf32>
  %greater = tosa.greater %product, %i : (tensor<1x9x40xi64>, tensor<1x9x40xi64>) -> tensor<1x9x40xi1>
  %position = tosa.argmax %product {axis = 2 : i32} : (tensor<1x9x40xi64>) -> tensor<1x9xi64>
  %gathered = tosa.gather %d, %rows : (tensor<1x9x40xf64>, tensor<1x4xi64>) -> tensor<1x4x40xf64>
  %doubled = tosa.add %d, %d : (tensor<1x9x40xf64>, tensor<1x9x40xf64>) -> tensor<1x9x40xf64>
  %exp = tosa.exp %d : (tensor<1x9x40xf64>) -> tensor<1x9x40xf64>
  %tanh = tosa.tanh %d : (tensor<1x9x40xf64>) -> tensor<1x9x40xf64>
  %total = tosa.reduce_sum %d {axis = 2 : i32} : (tensor<1x9x40xf64>) -> tensor<1x9x1xf64>
  %narrow = tosa.cast %d : (tensor<1x9x40xf64>) -> tensor<1x9x40xf32>
  %turned = tosa.transpose %h {perms = array<i32: 0, 2, 1>} : (tensor<1x9x40xi16>) -> tensor<1x40x9xi16>
  %gram = tosa.matmul %h, %turned, %zero, %zero
      : (tensor<1x9x40xi16>, tensor<1x40x9xi16>, tensor<1xi16>, tensor<1xi16>) -> tensor<1x9x9xi64>
  return %product, %sum, %max, %low_word, %real, %greater, %position, %gathered, %doubled, %exp,
         %tanh, %total, %narrow, %gram
      : tensor<1x9x40xi64>, tensor<1x9x1xi64>, tensor<1x1x40xi64>, tensor<1x9x40xi32>,
        tensor<1x9x40xf32>, tensor<1x9x40xi1>, tensor<1x9xi64>, tensor<1x4x40xf64>,
        tensor<1x9x40xf64>, tensor<1x9x40xf64>, tensor<1x9x40xf64>, tensor<1x9x1xf64>,
        tensor<1x9x40xf32>, tensor<1x9x9xi64>
}
