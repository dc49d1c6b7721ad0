// A split of the keys that a graph spells as a batch axis becomes the attention's `part`. The length and the
// offset then bound all the keys, and no longer depend on the part.
// RUN: rock-opt %s --tosa-to-rock | FileCheck %s --check-prefix=BATCH
// RUN: rock-opt %s --tosa-to-rock --rock-detect-flash-decoding \
// RUN:   | FileCheck %s --implicit-check-not=rock.map --implicit-check-not=rock.gemm --implicit-check-not=rock.reduce
// DEFINE: %{verify} = rock-run %s --verify --entry
// RUN: %{verify} cache_4d
// RUN: %{verify} prefix_4d
// RUN: %{verify} cache_5d
// RUN: %{verify} prefix_5d
// RUN: %{verify} queries_differ
// RUN: %{verify} keys_do_not_continue
// RUN: %{verify} mask_restarts

// BATCH-COUNT-7: rock.attention #rock.axes<g = 8, m = 2, n = 16, k = 16, j = 4>

!q = tensor<8x2x16xf16>
!kv = tensor<8x4x16xf16>
!scores = tensor<8x2x4xf32>
!hidden = tensor<8x2x4xi1>
!row = tensor<8x2x1xf32>
!o = tensor<8x2x16xf32>
!zero = tensor<1xf16>

// Eight batches of two queries and four keys.
func.func private @attend(%q: !q, %k: !kv, %v: !kv, %hidden: !hidden) -> !o {
  %zero = arith.constant dense<0.0> : !zero
  %shift = arith.constant dense<0> : tensor<1xi8>
  %never = arith.constant dense<0xFF800000> : tensor<1x1x1xf32>
  %kt = tosa.transpose %k {perms = array<i32: 0, 2, 1>} : (!kv) -> tensor<8x16x4xf16>
  %all = tosa.matmul %q, %kt, %zero, %zero : (!q, tensor<8x16x4xf16>, !zero, !zero) -> !scores
  %scores = tosa.select %hidden, %never, %all : (!hidden, tensor<1x1x1xf32>, !scores) -> !scores
  %max = tosa.reduce_max %scores {axis = 2 : i32} : (!scores) -> !row
  %shifted = tosa.sub %scores, %max : (!scores, !row) -> !scores
  %weights = tosa.exp %shifted : (!scores) -> !scores
  %sum = tosa.reduce_sum %weights {axis = 2 : i32} : (!scores) -> !row
  %scale = tosa.reciprocal %sum : (!row) -> !row
  %wide = tosa.mul %weights, %scale, %shift : (!scores, !row, tensor<1xi8>) -> !scores
  %p = tosa.cast %wide : (!scores) -> tensor<8x2x4xf16>
  %o = tosa.matmul %p, %v, %zero, %zero : (tensor<8x2x4xf16>, !kv, !zero, !zero) -> !o
  return %o : !o
}

// 4-D is [batch 2, split 4, query or key, head]. `last` is the last key that each query sees.
!q4 = tensor<2x1x2x16xf16>
!kv4 = tensor<2x4x4x16xf16>
!at4 = tensor<2x1x1x1xi32>
!last4 = tensor<2x1x2x1xi32>
!keys4 = tensor<1x4x1x4xi32>

func.func private @split_4d(%q: !q4, %k: !kv4, %v: !kv4, %keys: !keys4, %last: !last4) -> !o {
  %times = tosa.const_shape {values = dense<[1, 4, 1, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %each = tosa.tile %q, %times : (!q4, !tosa.shape<4>) -> tensor<2x4x2x16xf16>
  %past = tosa.greater %keys, %last : (!keys4, !last4) -> tensor<2x4x2x4xi1>
  %qs = tensor.collapse_shape %each [[0, 1], [2], [3]] : tensor<2x4x2x16xf16> into !q
  %ks = tensor.collapse_shape %k [[0, 1], [2], [3]] : !kv4 into !kv
  %vs = tensor.collapse_shape %v [[0, 1], [2], [3]] : !kv4 into !kv
  %hidden = tensor.collapse_shape %past [[0, 1], [2], [3]] : tensor<2x4x2x4xi1> into !hidden
  %o = call @attend(%qs, %ks, %vs, %hidden) : (!q, !kv, !kv, !hidden) -> !o
  return %o : !o
}

// CHECK-LABEL: func.func @cache_4d
// CHECK: rock.attention #rock.axes<g = 2, m = 2, n = 16, k = 16, j = 16, part = 4>
// CHECK: rock.read %arg0[%g * 32 + %m * 16 + %k]
// CHECK: rock.read %arg1[%g * 256 + %j * 16 + %k]
// CHECK: rock.read %arg2[%g * 256 + %j * 16 + %n]
// CHECK: } scores {
// CHECK-NEXT: ^bb0
// CHECK-NEXT: rock.yield %product
// CHECK: } last_key {
// CHECK: rock.read %arg3[%g]
// CHECK: rock.index[%{{[0-9]+}}]
// CHECK: } epilogue {
// CHECK: rock.write %{{.+}}[%g * 128 + %part * 32 + %m * 16 + %n]
func.func @cache_4d(%q: !q4, %k: !kv4, %v: !kv4, %position: !at4) -> !o {
  %keys = arith.constant dense<[[[[0, 1, 2, 3]], [[4, 5, 6, 7]], [[8, 9, 10, 11]], [[12, 13, 14, 15]]]]> : !keys4
  %same = arith.constant dense<0> : tensor<1x1x2x1xi32>
  %last = tosa.add %position, %same : (!at4, tensor<1x1x2x1xi32>) -> !last4
  %o = call @split_4d(%q, %k, %v, %keys, %last) : (!q4, !kv4, !kv4, !keys4, !last4) -> !o
  return %o : !o
}

// CHECK-LABEL: func.func @prefix_4d
// CHECK: rock.attention #rock.axes<g = 2, m = 2, n = 16, k = 16, j = 16, part = 4>
// CHECK: } last_key {
// CHECK: rock.read %arg3[%g]
// CHECK: rock.index[%m + %{{[0-9]+}}]
func.func @prefix_4d(%q: !q4, %k: !kv4, %v: !kv4, %offset: !at4) -> !o {
  %keys = arith.constant dense<[[[[0, 1, 2, 3]], [[4, 5, 6, 7]], [[8, 9, 10, 11]], [[12, 13, 14, 15]]]]> : !keys4
  %queries = arith.constant dense<[[[[0], [1]]]]> : tensor<1x1x2x1xi32>
  %last = tosa.add %offset, %queries : (!at4, tensor<1x1x2x1xi32>) -> !last4
  %o = call @split_4d(%q, %k, %v, %keys, %last) : (!q4, !kv4, !kv4, !keys4, !last4) -> !o
  return %o : !o
}

// 5-D is [batch 2, split 2, head 2, query or key, head], with caches that keep each head's keys together.
!q5 = tensor<2x1x2x2x16xf16>
!kv5 = tensor<2x2x2x4x16xf16>
!at5 = tensor<2x1x1x1x1xi32>
!last5 = tensor<2x1x2x2x1xi32>

func.func private @split_5d(%q: !q5, %k: !kv5, %v: !kv5, %last: !last5) -> !o {
  %shift = arith.constant dense<0> : tensor<1xi8>
  %ones = arith.constant dense<1.0> : tensor<2x2x2x2x16xf16>
  %keys = arith.constant dense<[[[[[0, 1, 2, 3]]], [[[4, 5, 6, 7]]]]]> : tensor<1x2x1x1x4xi32>
  %each = tosa.mul %q, %ones, %shift : (!q5, tensor<2x2x2x2x16xf16>, tensor<1xi8>) -> tensor<2x2x2x2x16xf16>
  %k_cut = tosa.transpose %k {perms = array<i32: 0, 2, 1, 3, 4>} : (!kv5) -> !kv5
  %v_cut = tosa.transpose %v {perms = array<i32: 0, 2, 1, 3, 4>} : (!kv5) -> !kv5
  %past = tosa.greater %keys, %last : (tensor<1x2x1x1x4xi32>, !last5) -> tensor<2x2x2x2x4xi1>
  %qs = tensor.collapse_shape %each [[0, 1, 2], [3], [4]] : tensor<2x2x2x2x16xf16> into !q
  %ks = tensor.collapse_shape %k_cut [[0, 1, 2], [3], [4]] : !kv5 into !kv
  %vs = tensor.collapse_shape %v_cut [[0, 1, 2], [3], [4]] : !kv5 into !kv
  %hidden = tensor.collapse_shape %past [[0, 1, 2], [3], [4]] : tensor<2x2x2x2x4xi1> into !hidden
  %o = call @attend(%qs, %ks, %vs, %hidden) : (!q, !kv, !kv, !hidden) -> !o
  return %o : !o
}

// CHECK-LABEL: func.func @cache_5d
// CHECK: rock.attention #rock.axes<g = 4, m = 2, n = 16, k = 16, j = 8, part = 2>
// CHECK: rock.read %arg1[%g * 128 + %j * 16 + %k]
// CHECK: } last_key {
// CHECK: rock.read %arg3[%g floordiv 2]
// CHECK: rock.index[%{{[0-9]+}}]
func.func @cache_5d(%q: !q5, %k: !kv5, %v: !kv5, %position: !at5) -> !o {
  %same = arith.constant dense<0> : tensor<1x1x2x2x1xi32>
  %last = tosa.add %position, %same : (!at5, tensor<1x1x2x2x1xi32>) -> !last5
  %o = call @split_5d(%q, %k, %v, %last) : (!q5, !kv5, !kv5, !last5) -> !o
  return %o : !o
}

// CHECK-LABEL: func.func @prefix_5d
// CHECK: rock.attention #rock.axes<g = 4, m = 2, n = 16, k = 16, j = 8, part = 2>
// CHECK: } last_key {
// CHECK: rock.read %arg3[%g floordiv 2]
// CHECK: rock.index[%m + %{{[0-9]+}}]
func.func @prefix_5d(%q: !q5, %k: !kv5, %v: !kv5, %offset: !at5) -> !o {
  %queries = arith.constant dense<[[[[[0], [1]], [[0], [1]]]]]> : tensor<1x1x2x2x1xi32>
  %last = tosa.add %offset, %queries : (!at5, tensor<1x1x2x2x1xi32>) -> !last5
  %o = call @split_5d(%q, %k, %v, %last) : (!q5, !kv5, !kv5, !last5) -> !o
  return %o : !o
}

// Batches that only look like splits stay batches.

// CHECK-LABEL: func.func @queries_differ
// CHECK: rock.attention #rock.axes<g = 8, m = 2, n = 16, k = 16, j = 4>
func.func @queries_differ(%q: !q, %k: !kv, %v: !kv) -> !o {
  %none = arith.constant dense<false> : !hidden
  %o = call @attend(%q, %k, %v, %none) : (!q, !kv, !kv, !hidden) -> !o
  return %o : !o
}

// Q is the same along the axis, but K and V jump to other sequences.
// CHECK-LABEL: func.func @keys_do_not_continue
// CHECK: rock.attention #rock.axes<g = 8, m = 2, n = 16, k = 16, j = 4>
func.func @keys_do_not_continue(%q: !q4, %k: tensor<4x2x4x16xf16>, %v: tensor<4x2x4x16xf16>) -> !o {
  %zeros = arith.constant dense<0> : !keys4
  %last = arith.constant dense<0> : !last4
  %ks = tosa.transpose %k {perms = array<i32: 1, 0, 2, 3>} : (tensor<4x2x4x16xf16>) -> !kv4
  %vs = tosa.transpose %v {perms = array<i32: 1, 0, 2, 3>} : (tensor<4x2x4x16xf16>) -> !kv4
  %o = call @split_4d(%q, %ks, %vs, %zeros, %last) : (!q4, !kv4, !kv4, !keys4, !last4) -> !o
  return %o : !o
}

// The mask counts keys from 0 in each batch, so no one bound holds for all of them.
// CHECK-LABEL: func.func @mask_restarts
// CHECK: rock.attention #rock.axes<g = 8, m = 2, n = 16, k = 16, j = 4>
func.func @mask_restarts(%q: !q4, %k: !kv4, %v: !kv4, %last: !last4) -> !o {
  %keys = arith.constant dense<[[[[0, 1, 2, 3]], [[0, 1, 2, 3]], [[0, 1, 2, 3]], [[0, 1, 2, 3]]]]> : !keys4
  %o = call @split_4d(%q, %k, %v, %keys, %last) : (!q4, !kv4, !kv4, !keys4, !last4) -> !o
  return %o : !o
}
