// LLVM 22 negates only the last element of a vector that a select put together. The slice makes a lane's
// elements come from both pieces.
// RUN: rock-run %s --verify

func.func @main(%x: tensor<5x7x24xf32>, %y: tensor<5x1x24xf32>) -> tensor<6x50xf32> {
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %shape = tosa.const_shape {values = dense<[6, 160]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %joined = tosa.concat %x, %y {axis = 1 : i32} : (tensor<5x7x24xf32>, tensor<5x1x24xf32>) -> tensor<5x8x24xf32>
  %rows = tosa.reshape %joined, %shape : (tensor<5x8x24xf32>, !tosa.shape<2>) -> tensor<6x160xf32>
  %ends = tensor.extract_slice %rows[0, 110] [6, 50] [1, 1] : tensor<6x160xf32> to tensor<6x50xf32>
  %negated = tosa.negate %ends, %zero, %zero : (tensor<6x50xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<6x50xf32>
  return %negated : tensor<6x50xf32>
}
