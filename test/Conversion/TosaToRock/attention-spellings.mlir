// A maximum that is subtracted twice, or a mask that is applied twice, still makes one attention. What is no
// attention says why.
// RUN: rock-opt %s --tosa-to-rock | FileCheck %s
// RUN: rock-compile %s -o %t --explain | FileCheck %s --check-prefix=WHY
// DEFINE: %{verify} = rock-run %s --verify --entry
// RUN: %{verify} maximum_twice
// RUN: %{verify} mask_twice
// RUN: %{verify} mask_only_after
// RUN: %{verify} weights_returned
// RUN: %{verify} far_positions
// RUN: %{verify} guarded_by_any_score
// RUN: %{verify} guarded_by_a_large_score
// RUN: %{verify} band_without_scores

!q = tensor<2x3x16xf32>
!k = tensor<2x16x5xf32>
!v = tensor<2x5x16xf32>
!scores = tensor<2x3x5xf32>
!mask = tensor<2x1x5xi1>
!row = tensor<2x3x1xf32>
!one = tensor<1x1x1xf32>
!zero = tensor<1xf32>
!position = tensor<1x1x1xi32>

func.func private @scores(%q: !q, %k: !k) -> !scores {
  %zero = "tosa.const"() {values = dense<0.0> : !zero} : () -> !zero
  %s = tosa.matmul %q, %k, %zero, %zero : (!q, !k, !zero, !zero) -> !scores
  return %s : !scores
}

func.func private @shifted(%s: !scores) -> !scores {
  %max = tosa.reduce_max %s {axis = 2 : i32} : (!scores) -> !row
  %below = tosa.sub %s, %max : (!scores, !row) -> !scores
  return %below : !scores
}

func.func private @softmax(%s: !scores) -> !scores {
  %shift = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %below = call @shifted(%s) : (!scores) -> !scores
  %e = tosa.exp %below : (!scores) -> !scores
  %sum = tosa.reduce_sum %e {axis = 2 : i32} : (!scores) -> !row
  %inverse = tosa.reciprocal %sum : (!row) -> !row
  %p = tosa.mul %e, %inverse, %shift : (!scores, !row, tensor<1xi8>) -> !scores
  return %p : !scores
}

func.func private @weigh(%p: !scores, %v: !v) -> !q {
  %zero = "tosa.const"() {values = dense<0.0> : !zero} : () -> !zero
  %o = tosa.matmul %p, %v, %zero, %zero : (!scores, !v, !zero, !zero) -> !q
  return %o : !q
}

// CHECK-LABEL: func.func @maximum_twice
// CHECK-NOT: rock.{{gemm|reduce }}
// CHECK: rock.attention
// CHECK-NOT: rock.{{gemm|reduce }}
func.func @maximum_twice(%q: !q, %k: !k, %v: !v) -> !q {
  %s = call @scores(%q, %k) : (!q, !k) -> !scores
  %below = call @shifted(%s) : (!scores) -> !scores
  %p = call @softmax(%below) : (!scores) -> !scores
  %o = call @weigh(%p, %v) : (!scores, !v) -> !q
  return %o : !q
}

// The second batch keeps no key, so only the second mask makes its result zero.
// CHECK-LABEL: func.func @mask_twice
// CHECK-NOT: rock.{{gemm|reduce }}
// CHECK: rock.attention
// CHECK-NOT: rock.{{gemm|reduce }}
func.func @mask_twice(%q: !q, %k: !k, %v: !v, %kept: !mask {rock.values = array<i32: 1, 0, 1, 1, 0, 0, 0, 0, 0, 0>}) -> !q {
  %low = "tosa.const"() {values = dense<-1.0e9> : !one} : () -> !one
  %none = "tosa.const"() {values = dense<0.0> : !one} : () -> !one
  %s = call @scores(%q, %k) : (!q, !k) -> !scores
  %masked = tosa.select %kept, %s, %low : (!mask, !scores, !one) -> !scores
  %p = call @softmax(%masked) : (!scores) -> !scores
  %zeroed = tosa.select %kept, %p, %none : (!mask, !scores, !one) -> !scores
  %o = call @weigh(%zeroed, %v) : (!scores, !v) -> !q
  return %o : !q
}

// CHECK-LABEL: func.func @mask_only_after
// CHECK-NOT: rock.attention
// WHY-NOT: not an attention
// WHY-LABEL: @mask_only_after
// WHY: not an attention: a mask zeroes weights whose scores it has not masked
// WHY-NOT: not an attention
func.func @mask_only_after(%q: !q, %k: !k, %v: !v, %kept: !mask) -> !q {
  %none = "tosa.const"() {values = dense<0.0> : !one} : () -> !one
  %s = call @scores(%q, %k) : (!q, !k) -> !scores
  %p = call @softmax(%s) : (!scores) -> !scores
  %zeroed = tosa.select %kept, %p, %none : (!mask, !scores, !one) -> !scores
  %o = call @weigh(%zeroed, %v) : (!scores, !v) -> !q
  return %o : !q
}

// The weights that are returned need the maximum of the scores as they were stored.
// CHECK-LABEL: func.func @weights_returned
// CHECK-DAG: rock.reduction "maximum"
// CHECK-DAG: rock.attention
func.func @weights_returned(%q: !q, %k: !k, %v: !v) -> (!q, !scores) {
  %s = call @scores(%q, %k) : (!q, !k) -> !scores
  %p = call @softmax(%s) : (!scores) -> !scores
  %o = call @weigh(%p, %v) : (!scores, !v) -> !q
  return %o, %p : !q, !scores
}

// CHECK-LABEL: func.func @far_positions
// CHECK: mask: a band of keys
func.func @far_positions(%q: !q, %k: !k, %v: !v, %query: !position {rock.values = array<i32: 2000000001>},
                         %key: !position {rock.values = array<i32: 2000000000>}) -> !q {
  %never = "tosa.const"() {values = dense<0xFF800000> : !one} : () -> !one
  %i = "tosa.const"() {values = dense<[[[0], [1], [2]]]> : tensor<1x3x1xi32>} : () -> tensor<1x3x1xi32>
  %j = "tosa.const"() {values = dense<[[[0, 1, 2, 3, 4]]]> : tensor<1x1x5xi32>} : () -> tensor<1x1x5xi32>
  %queries = tosa.add %i, %query : (tensor<1x3x1xi32>, !position) -> tensor<1x3x1xi32>
  %keys = tosa.add %j, %key : (tensor<1x1x5xi32>, !position) -> tensor<1x1x5xi32>
  %kept = tosa.greater_equal %queries, %keys : (tensor<1x3x1xi32>, tensor<1x1x5xi32>) -> tensor<1x3x5xi1>
  %s = call @scores(%q, %k) : (!q, !k) -> !scores
  %masked = tosa.select %kept, %s, %never : (tensor<1x3x5xi1>, !scores, !one) -> !scores
  %p = call @softmax(%masked) : (!scores) -> !scores
  %o = call @weigh(%p, %v) : (!scores, !v) -> !q
  return %o : !q
}

func.func private @zero_unless_above(%s: !scores, %least: !one, %v: !v) -> !q {
  %none = "tosa.const"() {values = dense<0.0> : !one} : () -> !one
  %above = tosa.greater %s, %least : (!scores, !one) -> tensor<2x3x5xi1>
  %any = tosa.reduce_any %above {axis = 2 : i32} : (tensor<2x3x5xi1>) -> tensor<2x3x1xi1>
  %p = call @softmax(%s) : (!scores) -> !scores
  %guarded = tosa.select %any, %p, %none : (tensor<2x3x1xi1>, !scores, !one) -> !scores
  %o = call @weigh(%guarded, %v) : (!scores, !v) -> !q
  return %o : !q
}

// The row's maximum says whether any score is above -inf. The second batch has none.
// CHECK-LABEL: func.func @guarded_by_any_score
// CHECK-NOT: rock.{{gemm|reduce }}
// CHECK: rock.attention
// CHECK-NOT: rock.{{gemm|reduce }}
func.func @guarded_by_any_score(%q: !q, %k: !k, %v: !v,
                                %kept: !mask {rock.values = array<i32: 1, 0, 1, 1, 0, 0, 0, 0, 0, 0>}) -> !q {
  %never = "tosa.const"() {values = dense<0xFF800000> : !one} : () -> !one
  %s = call @scores(%q, %k) : (!q, !k) -> !scores
  %masked = tosa.select %kept, %s, %never : (!mask, !scores, !one) -> !scores
  %o = call @zero_unless_above(%masked, %never, %v) : (!scores, !one, !v) -> !q
  return %o : !q
}

// Another bound is another question. No score reaches this one.
// CHECK-LABEL: func.func @guarded_by_a_large_score
func.func @guarded_by_a_large_score(%q: !q, %k: !k, %v: !v) -> !q {
  %large = "tosa.const"() {values = dense<1000.0> : !one} : () -> !one
  %s = call @scores(%q, %k) : (!q, !k) -> !scores
  %o = call @zero_unless_above(%s, %large, %v) : (!scores, !one, !v) -> !q
  return %o : !q
}

// Every score inside the causal band becomes -inf, so all the weight goes to the finite ones outside it.
// CHECK-LABEL: func.func @band_without_scores
// CHECK-NOT: mask: a band of keys
// CHECK: rock.attention
// CHECK-NOT: mask: a band of keys
func.func @band_without_scores(%q: !q, %k: !k, %v: !v) -> !q {
  %never = "tosa.const"() {values = dense<0xFF800000> : !one} : () -> !one
  %low = "tosa.const"() {values = dense<-1.0e35> : !one} : () -> !one
  %large = "tosa.const"() {values = dense<1000.0> : !one} : () -> !one
  %i = "tosa.const"() {values = dense<[[[0], [1], [2]]]> : tensor<1x3x1xi32>} : () -> tensor<1x3x1xi32>
  %j = "tosa.const"() {values = dense<[[[0, 1, 2, 3, 4]]]> : tensor<1x1x5xi32>} : () -> tensor<1x1x5xi32>
  %causal = tosa.greater_equal %i, %j : (tensor<1x3x1xi32>, tensor<1x1x5xi32>) -> tensor<1x3x5xi1>
  %s = call @scores(%q, %k) : (!q, !k) -> !scores
  %is_large = tosa.greater %s, %large : (!scores, !one) -> tensor<2x3x5xi1>
  %cut = tosa.select %is_large, %s, %never : (tensor<2x3x5xi1>, !scores, !one) -> !scores
  %masked = tosa.select %causal, %cut, %low : (tensor<1x3x5xi1>, !scores, !one) -> !scores
  %p = call @softmax(%masked) : (!scores) -> !scores
  %o = call @weigh(%p, %v) : (!scores, !v) -> !q
  return %o : !q
}
