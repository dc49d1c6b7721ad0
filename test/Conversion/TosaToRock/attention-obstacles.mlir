// What --explain says of a softmax before a product, where the two do not make an attention.
// RUN: rock-opt %s --tosa-to-rock | FileCheck %s

!x = tensor<1x4x4xf32>
!row = tensor<1x4x1xf32>
!zero = tensor<1xf32>
!shift = tensor<1xi8>

func.func private @product(%a: !x, %b: !x) -> !x {
  %zero = arith.constant dense<0.0> : !zero
  %c = tosa.matmul %a, %b, %zero, %zero : (!x, !x, !zero, !zero) -> !x
  return %c : !x
}

func.func private @softmax(%scores: !x) -> !x {
  %shift = arith.constant dense<0> : !shift
  %max = tosa.reduce_max %scores {axis = 2 : i32} : (!x) -> !row
  %shifted = tosa.sub %scores, %max : (!x, !row) -> !x
  %weights = tosa.exp %shifted : (!x) -> !x
  %sum = tosa.reduce_sum %weights {axis = 2 : i32} : (!x) -> !row
  %scale = tosa.reciprocal %sum : (!row) -> !row
  %p = tosa.mul %weights, %scale, %shift : (!x, !row, !shift) -> !x
  return %p : !x
}

func.func private @attend(%scores: !x, %v: !x) -> !x {
  %p = call @softmax(%scores) : (!x) -> !x
  %o = call @product(%p, %v) : (!x, !x) -> !x
  return %o : !x
}

// CHECK-LABEL: func.func @given_scores
// CHECK: not an attention: its scores do not come from a matmul by way of elementwise ops and views
func.func @given_scores(%scores: !x, %v: !x) -> !x {
  %o = call @attend(%scores, %v) : (!x, !x) -> !x
  return %o : !x
}

// A sum that the attention cannot keep for itself is no obstacle: it gets a kernel of its own.
// CHECK-LABEL: func.func @sum_of_other_scores
// CHECK: rock.reduce
// CHECK: rock.attention
func.func @sum_of_other_scores(%q: !x, %k: !x, %v: !x, %other: !x) -> !x {
  %shift = arith.constant dense<0> : !shift
  %scores = call @product(%q, %k) : (!x, !x) -> !x
  %weights = tosa.exp %scores : (!x) -> !x
  %others = tosa.exp %other : (!x) -> !x
  %sum = tosa.reduce_sum %others {axis = 2 : i32} : (!x) -> !row
  %scale = tosa.reciprocal %sum : (!row) -> !row
  %p = tosa.mul %weights, %scale, %shift : (!x, !row, !shift) -> !x
  %o = call @product(%p, %v) : (!x, !x) -> !x
  return %o : !x
}

// CHECK-LABEL: func.func @rounded_weights
// CHECK: not an attention: its weights are rounded to 8 bits
func.func @rounded_weights(%q: !x, %k: !x, %v: !x) -> !x {
  %scores = call @product(%q, %k) : (!x, !x) -> !x
  %p = call @softmax(%scores) : (!x) -> !x
  %narrow = tosa.cast %p : (!x) -> tensor<1x4x4xf8E4M3FN>
  %wide = tosa.cast %narrow : (tensor<1x4x4xf8E4M3FN>) -> !x
  %o = call @product(%wide, %v) : (!x, !x) -> !x
  return %o : !x
}

// CHECK-LABEL: func.func @shifted_weights
// CHECK: not an attention: after the exponential, a 'add' changes its weights from key to key
func.func @shifted_weights(%q: !x, %k: !x, %v: !x, %bias: !x) -> !x {
  %scores = call @product(%q, %k) : (!x, !x) -> !x
  %p = call @softmax(%scores) : (!x) -> !x
  %shifted = tosa.add %p, %bias : (!x, !x) -> !x
  %o = call @product(%shifted, %v) : (!x, !x) -> !x
  return %o : !x
}

// CHECK-LABEL: func.func @longest_heads
// CHECK: rock.attention
func.func @longest_heads(%q: tensor<1x4x512xf32>, %k: tensor<1x512x4xf32>, %v: !x) -> !x {
  %zero = arith.constant dense<0.0> : !zero
  %scores = tosa.matmul %q, %k, %zero, %zero : (tensor<1x4x512xf32>, tensor<1x512x4xf32>, !zero, !zero) -> !x
  %o = call @attend(%scores, %v) : (!x, !x) -> !x
  return %o : !x
}

// CHECK-LABEL: func.func @too_long_heads
// CHECK: not an attention: its heads are too long to be held in LDS
func.func @too_long_heads(%q: tensor<1x4x513xf32>, %k: tensor<1x513x4xf32>, %v: !x) -> !x {
  %zero = arith.constant dense<0.0> : !zero
  %scores = tosa.matmul %q, %k, %zero, %zero : (tensor<1x4x513xf32>, tensor<1x513x4xf32>, !zero, !zero) -> !x
  %o = call @attend(%scores, %v) : (!x, !x) -> !x
  return %o : !x
}

// CHECK-LABEL: func.func @zero_points
// CHECK: not an attention: the product of its scores has an epilogue, such as a bias or zero points
func.func @zero_points(%q: tensor<1x4x4xi8>, %k: tensor<1x4x4xi8>, %v: !x) -> !x {
  %zero = arith.constant dense<3> : !shift
  %sums = tosa.matmul %q, %k, %zero, %zero : (tensor<1x4x4xi8>, tensor<1x4x4xi8>, !shift, !shift) -> tensor<1x4x4xi32>
  %scores = tosa.cast %sums : (tensor<1x4x4xi32>) -> !x
  %o = call @attend(%scores, %v) : (!x, !x) -> !x
  return %o : !x
}

// CHECK-LABEL: func.func @reshaped_scores
// CHECK: not an attention: a view between its products mixes queries with keys
func.func @reshaped_scores(%q: tensor<1x2x4xf32>, %k: tensor<1x4x8xf32>, %v: !x) -> !x {
  %zero = arith.constant dense<0.0> : !zero
  %shape = tosa.const_shape {values = dense<[1, 4, 4]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %wide = tosa.matmul %q, %k, %zero, %zero : (tensor<1x2x4xf32>, tensor<1x4x8xf32>, !zero, !zero) -> tensor<1x2x8xf32>
  %scores = tosa.reshape %wide, %shape : (tensor<1x2x8xf32>, !tosa.shape<3>) -> !x
  %o = call @attend(%scores, %v) : (!x, !x) -> !x
  return %o : !x
}

// A sum of other numbers is only a factor, and no obstacle.
// CHECK-LABEL: func.func @no_product
// CHECK: not an attention: its scores do not come from a matmul
func.func @no_product(%scores: !x, %other: !x, %v: !x) -> !x {
  %shift = arith.constant dense<0> : !shift
  %weights = tosa.exp %scores : (!x) -> !x
  %others = tosa.exp %other : (!x) -> !x
  %sum = tosa.reduce_sum %others {axis = 2 : i32} : (!x) -> !row
  %scale = tosa.reciprocal %sum : (!row) -> !row
  %p = tosa.mul %weights, %scale, %shift : (!x, !row, !shift) -> !x
  %o = call @product(%p, %v) : (!x, !x) -> !x
  return %o : !x
}
