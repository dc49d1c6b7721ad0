// However an attention is spelled, it becomes one rock.attention, and a mask that is a band becomes its bounds.
// RUN: rock-opt %s --tosa-to-rock \
// RUN:   | FileCheck %s --implicit-check-not=rock.map --implicit-check-not=rock.gemm --implicit-check-not=rock.reduce
// DEFINE: %{verify} = rock-run %s --verify --entry
// RUN: %{verify} late_division
// RUN: %{verify} pytorch
// RUN: %{verify} dense_window
// RUN: %{verify} cut_window
// RUN: %{verify} cache
// RUN: %{verify} prefix
// RUN: %{verify} almost_causal
// RUN: %{verify} sink
// RUN: %{verify} softmax_over_queries

!q = tensor<2x3x16xf32>
!k = tensor<2x16x5xf32>
!v = tensor<2x5x16xf32>
!scores = tensor<2x3x5xf32>
!row = tensor<2x3x1xf32>
!one = tensor<1x1x1xf32>
!zero = tensor<1xf32>
!shift = tensor<1xi8>

func.func private @scores(%q: !q, %k: !k) -> !scores {
  %zero = arith.constant dense<0.0> : !zero
  %scores = tosa.matmul %q, %k, %zero, %zero : (!q, !k, !zero, !zero) -> !scores
  return %scores : !scores
}

func.func private @weights(%scores: !scores) -> (!scores, !row, !row) {
  %max = tosa.reduce_max %scores {axis = 2 : i32} : (!scores) -> !row
  %shifted = tosa.sub %scores, %max : (!scores, !row) -> !scores
  %weights = tosa.exp %shifted : (!scores) -> !scores
  %sum = tosa.reduce_sum %weights {axis = 2 : i32} : (!scores) -> !row
  return %weights, %max, %sum : !scores, !row, !row
}

func.func private @softmax(%scores: !scores) -> !scores {
  %shift = arith.constant dense<0> : !shift
  %weights, %max, %sum = call @weights(%scores) : (!scores) -> (!scores, !row, !row)
  %scale = tosa.reciprocal %sum : (!row) -> !row
  %p = tosa.mul %scale, %weights, %shift : (!row, !scores, !shift) -> !scores
  return %p : !scores
}

func.func private @blend(%p: !scores, %v: !v) -> !q {
  %zero = arith.constant dense<0.0> : !zero
  %o = tosa.matmul %p, %v, %zero, %zero : (!scores, !v, !zero, !zero) -> !q
  return %o : !q
}

// Query i sees the keys up to last[i].
func.func private @up_to(%q: !q, %k: !k, %v: !v, %last: tensor<2x3x1xi32>) -> !q {
  %never = arith.constant dense<0xFF800000> : !one
  %keys = arith.constant dense<[[[0, 1, 2, 3, 4]]]> : tensor<1x1x5xi32>
  %seen = tosa.greater_equal %last, %keys : (tensor<2x3x1xi32>, tensor<1x1x5xi32>) -> tensor<2x3x5xi1>
  %all = call @scores(%q, %k) : (!q, !k) -> !scores
  %scores = tosa.select %seen, %all, %never : (tensor<2x3x5xi1>, !scores, !one) -> !scores
  %p = call @softmax(%scores) : (!scores) -> !scores
  %o = call @blend(%p, %v) : (!scores, !v) -> !q
  return %o : !q
}

func.func private @with_bias(%q: !q, %k: !k, %v: !v, %bias: tensor<1x3x5xf32>) -> !q {
  %all = call @scores(%q, %k) : (!q, !k) -> !scores
  %scores = tosa.add %all, %bias : (!scores, tensor<1x3x5xf32>) -> !scores
  %p = call @softmax(%scores) : (!scores) -> !scores
  %o = call @blend(%p, %v) : (!scores, !v) -> !q
  return %o : !q
}

// The division follows the second product, and the log-sum-exp is a result too.
// CHECK-LABEL: func.func @late_division
// CHECK: rock.attention #rock.axes<g = 2, m = 3, n = 16, k = 16, j = 5>
// CHECK: } epilogue {
// CHECK-DAG: arith.divf %{{.+}}, %sum
// CHECK-DAG: math.log %sum
func.func @late_division(%q: !q, %k: !k, %v: !v) -> (!q, !row) {
  %shift = arith.constant dense<0> : !shift
  %scores = call @scores(%q, %k) : (!q, !k) -> !scores
  %weights, %max, %sum = call @weights(%scores) : (!scores) -> (!scores, !row, !row)
  %weighted = call @blend(%weights, %v) : (!scores, !v) -> !q
  %scale = tosa.reciprocal %sum : (!row) -> !row
  %o = tosa.mul %weighted, %scale, %shift : (!q, !row, !shift) -> !q
  %log = tosa.log %sum : (!row) -> !row
  %lse = tosa.add %log, %max : (!row, !row) -> !row
  return %o, %lse : !q, !row
}

// The scale is shared between Q and K, and a guard gives zeros for a row of -inf. Neither operand keeps a prologue.
// CHECK-LABEL: func.func @pytorch
// CHECK: rock.attention
// CHECK-NOT: arith.mulf
// CHECK: } scores {
// CHECK: arith.mulf %product
// CHECK: } epilogue {
// CHECK: arith.cmpf oeq, %max
func.func @pytorch(%q: !q, %k: !k, %v: !v, %bias: !scores) -> !q {
  %shift = arith.constant dense<0> : !shift
  %root = arith.constant dense<0.5> : !one
  %never = arith.constant dense<0xFF800000> : !one
  %nothing = arith.constant dense<0.0> : !one
  %scaled_q = tosa.mul %q, %root, %shift : (!q, !one, !shift) -> !q
  %scaled_k = tosa.mul %k, %root, %shift : (!k, !one, !shift) -> !k
  %all = call @scores(%scaled_q, %scaled_k) : (!q, !k) -> !scores
  %scores = tosa.add %all, %bias : (!scores, !scores) -> !scores
  %unsafe = call @softmax(%scores) : (!scores) -> !scores
  %masked = tosa.equal %scores, %never : (!scores, !one) -> tensor<2x3x5xi1>
  %empty = tosa.reduce_all %masked {axis = 2 : i32} : (tensor<2x3x5xi1>) -> tensor<2x3x1xi1>
  %p = tosa.select %empty, %nothing, %unsafe : (tensor<2x3x1xi1>, !one, !scores) -> !scores
  %o = call @blend(%p, %v) : (!scores, !v) -> !q
  return %o : !q
}

// A dense constant that holds a bottom-right window of two keys is dropped.
// CHECK-LABEL: func.func @dense_window
// CHECK: } scores {
// CHECK-NEXT: ^bb0
// CHECK-NEXT: rock.yield %product
// CHECK: } first_key {
// CHECK: rock.index[%m + 1]
// CHECK: } last_key {
// CHECK: rock.index[%m + 2]
func.func @dense_window(%q: !q, %k: !k, %v: !v) -> !q {
  %mask = arith.constant dense<[[[0xFF800000, 0.0, 0.0, 0xFF800000, 0xFF800000],
                                 [0xFF800000, 0xFF800000, 0.0, 0.0, 0xFF800000],
                                 [0xFF800000, 0xFF800000, 0xFF800000, 0.0, 0.0]]]> : tensor<1x3x5xf32>
  %o = call @with_bias(%q, %k, %v, %mask) : (!q, !k, !v, tensor<1x3x5xf32>) -> !q
  return %o : !q
}

// The first key cuts this window short, and it is still a diagonal, with no table of bounds.
// CHECK-LABEL: func.func @cut_window
// CHECK: } first_key {
// CHECK-NOT: rock.read
// CHECK: } last_key {
func.func @cut_window(%q: !q, %k: !k, %v: !v) -> !q {
  %mask = arith.constant dense<[[[0.0, 0xFF800000, 0xFF800000, 0xFF800000, 0xFF800000],
                                 [0.0, 0.0, 0xFF800000, 0xFF800000, 0xFF800000],
                                 [0xFF800000, 0.0, 0.0, 0xFF800000, 0xFF800000]]]> : tensor<1x3x5xf32>
  %o = call @with_bias(%q, %k, %v, %mask) : (!q, !k, !v, tensor<1x3x5xf32>) -> !q
  return %o : !q
}

// CHECK-LABEL: func.func @cache
// CHECK: } scores {
// CHECK-NEXT: ^bb0
// CHECK-NEXT: rock.yield %product
// CHECK: } last_key {
// CHECK: rock.read %arg3[%g]
// CHECK: rock.index[%{{[0-9]+}}]
func.func @cache(%q: !q, %k: !k, %v: !v, %position: tensor<2x1x1xi32>) -> !q {
  %same = arith.constant dense<0> : tensor<1x3x1xi32>
  %last = tosa.add %position, %same : (tensor<2x1x1xi32>, tensor<1x3x1xi32>) -> tensor<2x3x1xi32>
  %o = call @up_to(%q, %k, %v, %last) : (!q, !k, !v, tensor<2x3x1xi32>) -> !q
  return %o : !q
}

// CHECK-LABEL: func.func @prefix
// CHECK: } last_key {
// CHECK: rock.read %arg3[%g]
// CHECK: rock.index[%m + %{{[0-9]+}}]
func.func @prefix(%q: !q, %k: !k, %v: !v, %offset: tensor<2x1x1xi32>) -> !q {
  %queries = arith.constant dense<[[[0], [1], [2]]]> : tensor<1x3x1xi32>
  %last = tosa.add %offset, %queries : (tensor<2x1x1xi32>, tensor<1x3x1xi32>) -> tensor<2x3x1xi32>
  %o = call @up_to(%q, %k, %v, %last) : (!q, !k, !v, tensor<2x3x1xi32>) -> !q
  return %o : !q
}

// One hole under the diagonal makes the mask no band, so the scores go on reading it.
// CHECK-LABEL: func.func @almost_causal
// CHECK: } scores {
// CHECK: rock.read %{{.+}}[%m * 5 + %j]
// CHECK: } first_key {
func.func @almost_causal(%q: !q, %k: !k, %v: !v) -> !q {
  %mask = arith.constant dense<[[[0.0, 0.0, 0.0, 0xFF800000, 0xFF800000],
                                 [0.0, 0xFF800000, 0.0, 0.0, 0xFF800000],
                                 [0.0, 0.0, 0.0, 0.0, 0.0]]]> : tensor<1x3x5xf32>
  %o = call @with_bias(%q, %k, %v, %mask) : (!q, !k, !v, tensor<1x3x5xf32>) -> !q
  return %o : !q
}

// A sink is ordinary code in the epilogue.
// CHECK-LABEL: func.func @sink
// CHECK: } epilogue {
// CHECK: rock.read %arg3[%g]
// CHECK: math.exp
func.func @sink(%q: !q, %k: !k, %v: !v, %sink: tensor<2x1x1xf32>) -> !q {
  %shift = arith.constant dense<0> : !shift
  %scores = call @scores(%q, %k) : (!q, !k) -> !scores
  %weights, %max, %sum = call @weights(%scores) : (!scores) -> (!scores, !row, !row)
  %shifted = tosa.sub %sink, %max : (tensor<2x1x1xf32>, !row) -> !row
  %lost = tosa.exp %shifted : (!row) -> !row
  %total = tosa.add %sum, %lost : (!row, !row) -> !row
  %scale = tosa.reciprocal %total : (!row) -> !row
  %p = tosa.mul %weights, %scale, %shift : (!scores, !row, !shift) -> !scores
  %o = call @blend(%p, %v) : (!scores, !v) -> !q
  return %o : !q
}

// A softmax along the other axis is no attention.
// CHECK-LABEL: func.func @softmax_over_queries
// CHECK-NOT: rock.attention
// CHECK: rock.gemm
// CHECK: rock.reduce
// CHECK: rock.gemm
!column = tensor<2x1x5xf32>
func.func @softmax_over_queries(%q: !q, %k: !k, %v: !v) -> !q {
  %shift = arith.constant dense<0> : !shift
  %scores = call @scores(%q, %k) : (!q, !k) -> !scores
  %max = tosa.reduce_max %scores {axis = 1 : i32} : (!scores) -> !column
  %shifted = tosa.sub %scores, %max : (!scores, !column) -> !scores
  %weights = tosa.exp %shifted : (!scores) -> !scores
  %sum = tosa.reduce_sum %weights {axis = 1 : i32} : (!scores) -> !column
  %scale = tosa.reciprocal %sum : (!column) -> !column
  %p = tosa.mul %weights, %scale, %shift : (!scores, !column, !shift) -> !scores
  %o = call @blend(%p, %v) : (!scores, !v) -> !q
  return %o : !q
}
