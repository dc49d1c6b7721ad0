// Operands that were only widened from 16 bits are multiplied as they were. V is too, but only if the result is
// rounded anyway, since the weights then are.
// RUN: rock-compile %s -o %t --explain | FileCheck %s
// RUN: rock-run %s --verify

!half = tensor<1x48x48xf16>
!wide = tensor<1x48x48xf32>

// CHECK-LABEL: @linear
// CHECK: launch 1 of 1: gemm_f16_
func.func @linear(%x: !half, %w: !half) -> !wide {
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %shift = arith.constant dense<0> : tensor<1xi8>
  %factor = arith.constant dense<0.3> : tensor<1x1x1xf32>
  %a = tosa.cast %x : (!half) -> !wide
  %b = tosa.cast %w : (!half) -> !wide
  %scaled = tosa.mul %a, %factor, %shift : (!wide, tensor<1x1x1xf32>, tensor<1xi8>) -> !wide
  %bt = tosa.transpose %b {perms = array<i32: 0, 2, 1>} : (!wide) -> !wide
  %c = tosa.matmul %scaled, %bt, %zero, %zero : (!wide, !wide, tensor<1xf32>, tensor<1xf32>) -> !wide
  return %c : !wide
}

// CHECK-LABEL: @one_is_wide
// CHECK: launch 1 of 1: gemm_f32_
func.func @one_is_wide(%x: !half, %b: !wide) -> !wide {
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %a = tosa.cast %x : (!half) -> !wide
  %c = tosa.matmul %a, %b, %zero, %zero : (!wide, !wide, tensor<1xf32>, tensor<1xf32>) -> !wide
  return %c : !wide
}

func.func private @attend(%q: !half, %k: !half, %v: !half) -> !wide {
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %shift = arith.constant dense<0> : tensor<1xi8>
  %q32 = tosa.cast %q : (!half) -> !wide
  %k32 = tosa.cast %k : (!half) -> !wide
  %v32 = tosa.cast %v : (!half) -> !wide
  %s = tosa.matmul %q32, %k32, %zero, %zero : (!wide, !wide, tensor<1xf32>, tensor<1xf32>) -> !wide
  %max = tosa.reduce_max %s {axis = 2 : i32} : (!wide) -> tensor<1x48x1xf32>
  %below = tosa.sub %s, %max : (!wide, tensor<1x48x1xf32>) -> !wide
  %e = tosa.exp %below : (!wide) -> !wide
  %sum = tosa.reduce_sum %e {axis = 2 : i32} : (!wide) -> tensor<1x48x1xf32>
  %share = tosa.reciprocal %sum : (tensor<1x48x1xf32>) -> tensor<1x48x1xf32>
  %p = tosa.mul %e, %share, %shift : (!wide, tensor<1x48x1xf32>, tensor<1xi8>) -> !wide
  %o = tosa.matmul %p, %v32, %zero, %zero : (!wide, !wide, tensor<1xf32>, tensor<1xf32>) -> !wide
  return %o : !wide
}

// CHECK-LABEL: @rounded_attention
// CHECK: launch 1 of 1: attention_f16_
// CHECK: V: read transposed
func.func @rounded_attention(%q: !half, %k: !half, %v: !half) -> !half {
  %o = func.call @attend(%q, %k, %v) : (!half, !half, !half) -> !wide
  %rounded = tosa.cast %o : (!wide) -> !half
  return %rounded : !half
}

// CHECK-LABEL: @wide_attention
// CHECK: launch 1 of 1: attention_f16_
// CHECK: V: read plainly, because gfx950 has no transposed read for f32
func.func @wide_attention(%q: !half, %k: !half, %v: !half) -> !wide {
  %o = func.call @attend(%q, %k, %v) : (!half, !half, !half) -> !wide
  return %o : !wide
}
