// The slice reads element (i + 2) mod 5 of a row. If LLVM moves the 2 into the instruction, the last lane's offset
// is negative, and so out of range.
// RUN: rock-run %s --verify --entry main
// RUN: rock-run %s --verify --entry follower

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

// The product follows the scatter in a loop of two trips, and reads its factors at 3 (m div 48) + m mod 3.
func.func @follower(%factors: tensor<64x1x3xf32>, %x: tensor<64x16x3xf32>, %updates: tensor<64x8x3xf32>,
                    %at: tensor<64x8xi32> {rock.values = array<i32: 8, 9, 15, 3, 7, 11, 0, 5>}) -> tensor<64x16x3xf32> {
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y = tosa.scatter %x, %at, %updates : (tensor<64x16x3xf32>, tensor<64x8xi32>, tensor<64x8x3xf32>) -> tensor<64x16x3xf32>
  %z = tosa.mul %factors, %y, %shift : (tensor<64x1x3xf32>, tensor<64x16x3xf32>, tensor<1xi8>) -> tensor<64x16x3xf32>
  return %z : tensor<64x16x3xf32>
}
