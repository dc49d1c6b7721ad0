// Weights that are also a result must be rounded to 16 bits. The product that reads them is still an attention.
// RUN: rock-opt %s --tosa-to-rock | FileCheck %s
// RUN: rock-run %s --verify

!x = tensor<1x32x32xf16>
!wide = tensor<1x32x32xf32>
!row = tensor<1x32x1xf32>

// CHECK: rock.attention
func.func @main(%q: !x, %k: !x, %v: !x) -> (!x, !x, !wide) {
  %zero = arith.constant dense<0.0> : tensor<1xf16>
  %shift = arith.constant dense<0> : tensor<1xi8>
  %scores = tosa.matmul %q, %k, %zero, %zero : (!x, !x, tensor<1xf16>, tensor<1xf16>) -> !wide
  %max = tosa.reduce_max %scores {axis = 2 : i32} : (!wide) -> !row
  %shifted = tosa.sub %scores, %max : (!wide, !row) -> !wide
  %powers = tosa.exp %shifted : (!wide) -> !wide
  %sum = tosa.reduce_sum %powers {axis = 2 : i32} : (!wide) -> !row
  %scale = tosa.reciprocal %sum : (!row) -> !row
  %shares = tosa.mul %powers, %scale, %shift : (!wide, !row, tensor<1xi8>) -> !wide
  %weights = tosa.cast %shares : (!wide) -> !x
  %y = tosa.matmul %weights, %v, %zero, %zero : (!x, !x, tensor<1xf16>, tensor<1xf16>) -> !x
  return %y, %weights, %shares : !x, !x, !wide
}
