// A product that looks its codes up in a table of the 16 values of f4E2M1FN converts them instead.
// RUN: rock-opt %s --rock-pipeline=until=kernel | FileCheck %s
// RUN: rock-run %s --verify
// CHECK: rock.gemm
// CHECK: i4 to f4E2M1FN
func.func @main(%x: tensor<1x16x64xf16>, %words: tensor<1x2048xi32>) -> tensor<1x16x32xf32> {
  %table = arith.constant dense<[[[0.0], [0.5], [1.0], [1.5], [2.0], [3.0], [4.0], [6.0],
                                  [-0.0], [-0.5], [-1.0], [-1.5], [-2.0], [-3.0], [-4.0], [-6.0]]]> : tensor<1x16x1xf16>
  %nibble = arith.constant dense<15> : tensor<1x1xi32>
  %zero = arith.constant dense<0.0> : tensor<1xf16>
  %shape = tosa.const_shape {values = dense<[1, 64, 32]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %codes = tosa.bitwise_and %words, %nibble : (tensor<1x2048xi32>, tensor<1x1xi32>) -> tensor<1x2048xi32>
  %flat = tosa.gather %table, %codes : (tensor<1x16x1xf16>, tensor<1x2048xi32>) -> tensor<1x2048x1xf16>
  %weights = tosa.reshape %flat, %shape : (tensor<1x2048x1xf16>, !tosa.shape<3>) -> tensor<1x64x32xf16>
  %y = tosa.matmul %x, %weights, %zero, %zero
      : (tensor<1x16x64xf16>, tensor<1x64x32xf16>, tensor<1xf16>, tensor<1xf16>) -> tensor<1x16x32xf32>
  return %y : tensor<1x16x32xf32>
}
