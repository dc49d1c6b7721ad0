// The slice reads element (i + 2) mod 5 of a row. If LLVM moves the 2 into the instruction, the last lane's offset
// is negative, and so out of range.
// RUN: rock-run %s --verify

func.func @main(%x: tensor<7x127xf32>, %y: tensor<6x4x4xf32>) -> tensor<6x4x4xf32> {
  %column = tosa.const_shape {values = dense<[1, 4, 1]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %turned = tosa.transpose %x {perms = array<i32: 1, 0>} : (tensor<7x127xf32>) -> tensor<127x7xf32>
  %rows = tensor.extract_slice %turned[46, 0] [2, 5] [1, 1] : tensor<127x7xf32> to tensor<2x5xf32>
  %flat = tensor.collapse_shape %rows [[0, 1]] : tensor<2x5xf32> into tensor<10xf32>
  %four = tensor.extract_slice %flat[2] [4] [1] : tensor<10xf32> to tensor<4xf32>
  %bias = tosa.reshape %four, %column : (tensor<4xf32>, !tosa.shape<3>) -> tensor<1x4x1xf32>
  %sum = tosa.add %bias, %y : (tensor<1x4x1xf32>, tensor<6x4x4xf32>) -> tensor<6x4x4xf32>
  return %sum : tensor<6x4x4xf32>
}
