// A product for each head, and a projection of all heads. The temporary between them has a token's heads side by side,
// so the projection reads a plain matrix, at any count of tokens.
// RUN: rock-opt %s --rock-pipeline=until=kernel | FileCheck %s
// RUN: rock-run %s --verify
// RUN: rock-compile %s --arch sm_90a -o %t --explain | FileCheck %s --check-prefix=HOPPER

// CHECK: rock.gemm
// CHECK: rock.gemm
// CHECK: rock.read %{{.+}}[%m * 256 + %k]
// HOPPER: launch 2 of 2
// HOPPER: a producer loads 2 of the operands
!zero = tensor<1xf16>
func.func @main(%p: tensor<12x197x32xf16>, %v: tensor<12x32x64xf16>, %w: tensor<1x256x512xf16>) -> tensor<1x591x512xf32> {
  %zero = "tosa.const"() {values = dense<0.0> : !zero} : () -> !zero
  %split = tosa.const_shape {values = dense<[3, 4, 197, 64]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %flat = tosa.const_shape {values = dense<[1, 591, 256]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %mixed = tosa.matmul %p, %v, %zero, %zero : (tensor<12x197x32xf16>, tensor<12x32x64xf16>, !zero, !zero) -> tensor<12x197x64xf16>
  %heads = tosa.reshape %mixed, %split : (tensor<12x197x64xf16>, !tosa.shape<4>) -> tensor<3x4x197x64xf16>
  %tokens = tosa.transpose %heads {perms = array<i32: 0, 2, 1, 3>} : (tensor<3x4x197x64xf16>) -> tensor<3x197x4x64xf16>
  %rows = tosa.reshape %tokens, %flat : (tensor<3x197x4x64xf16>, !tosa.shape<3>) -> tensor<1x591x256xf16>
  %y = tosa.matmul %rows, %w, %zero, %zero : (tensor<1x591x256xf16>, tensor<1x256x512xf16>, !zero, !zero) -> tensor<1x591x512xf32>
  return %y : tensor<1x591x512xf32>
}
