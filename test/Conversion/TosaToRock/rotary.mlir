// A rotary embedding, and whatever nearly is one, becomes the prologue of the attention's Q, with no copy.
// RUN: rock-opt %s --tosa-to-rock | FileCheck %s --implicit-check-not=rock.map
// DEFINE: %{verify} = rock-run %s --verify --entry
// RUN: %{verify} halves
// RUN: %{verify} reversed
// RUN: %{verify} selected
// RUN: %{verify} unequal_halves
// RUN: %{verify} two_sources
// RUN: %{verify} other_rows

// Interleaved and partial ones.
// DEFINE: %{attention} = rock-gen -operation attention -seq_len_q 1 -seq_len_k 64 -head_dim_qk 32 -head_dim_v 32
// DEFINE: %{fuses} = rock-opt --tosa-to-rock | FileCheck %s --check-prefix=FUSED --implicit-check-not=rock.map
// RUN: %{attention} -rotary pairs | %{fuses}
// RUN: %{attention} -rotary halves -rotary_dim 16 | %{fuses}
// FUSED: rock.attention
// FUSED: arith.negf
// FUSED: } keys {

!q = tensor<2x1x16xf32>
!half = tensor<2x1x8xf32>
!pair = tensor<2x2x8xf32>
!kv = tensor<2x16x16xf32>
!row = tensor<2x1x1xf32>
!zero = tensor<1xf32>
!shift = tensor<1xi8>

// Attention for the query x * cos + turned * sin.
func.func private @attend(%x: !q, %turned: !q, %cos: !q, %sin: !q, %k: !kv, %v: !kv) -> !q {
  %zero = arith.constant dense<0.0> : !zero
  %shift = arith.constant dense<0> : !shift
  %along = tosa.mul %x, %cos, %shift : (!q, !q, !shift) -> !q
  %across = tosa.mul %turned, %sin, %shift : (!q, !q, !shift) -> !q
  %q = tosa.add %along, %across : (!q, !q) -> !q
  %scores = tosa.matmul %q, %k, %zero, %zero : (!q, !kv, !zero, !zero) -> !q
  %max = tosa.reduce_max %scores {axis = 2 : i32} : (!q) -> !row
  %shifted = tosa.sub %scores, %max : (!q, !row) -> !q
  %weights = tosa.exp %shifted : (!q) -> !q
  %sum = tosa.reduce_sum %weights {axis = 2 : i32} : (!q) -> !row
  %scale = tosa.reciprocal %sum : (!row) -> !row
  %p = tosa.mul %weights, %scale, %shift : (!q, !row, !shift) -> !q
  %o = tosa.matmul %p, %v, %zero, %zero : (!q, !kv, !zero, !zero) -> !q
  return %o : !q
}

// concat(-y[8:], x[:8])
func.func private @turn(%x: !q, %y: !q) -> !q {
  %zero = arith.constant dense<0.0> : !zero
  %low = tensor.extract_slice %x[0, 0, 0] [2, 1, 8] [1, 1, 1] : !q to !half
  %high = tensor.extract_slice %y[0, 0, 8] [2, 1, 8] [1, 1, 1] : !q to !half
  %minus = tosa.negate %high, %zero, %zero : (!half, !zero, !zero) -> !half
  %turned = tosa.concat %minus, %low {axis = 2 : i32} : (!half, !half) -> !q
  return %turned : !q
}

// CHECK-LABEL: func.func @halves
// CHECK: rock.attention {{.+}}"tosa.concat"
// CHECK: arith.negf
// CHECK: } keys {
func.func @halves(%x: !q, %cos: !q, %sin: !q, %k: !kv, %v: !kv) -> !q {
  %turned = call @turn(%x, %x) : (!q, !q) -> !q
  %o = call @attend(%x, %turned, %cos, %sin, %k, %v) : (!q, !q, !q, !q, !kv, !kv) -> !q
  return %o : !q
}

// CHECK-LABEL: func.func @reversed
// CHECK: rock.attention {{.+}}"tosa.reverse"
func.func @reversed(%x: !q, %cos: !q, %sin: !q, %k: !kv, %v: !kv) -> !q {
  %cut = tosa.const_shape {values = dense<[2, 2, 8]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %whole = tosa.const_shape {values = dense<[2, 1, 16]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %halves = tosa.reshape %x, %cut : (!q, !tosa.shape<3>) -> !pair
  %swapped = tosa.reverse %halves {axis = 1 : i32} : (!pair) -> !pair
  %turned = tosa.reshape %swapped, %whole : (!pair, !tosa.shape<3>) -> !q
  %o = call @attend(%x, %turned, %cos, %sin, %k, %v) : (!q, !q, !q, !q, !kv, !kv) -> !q
  return %o : !q
}

// CHECK-LABEL: func.func @selected
// CHECK: rock.attention {{.+}}"tosa.select"
func.func @selected(%x: !q, %cos: !q, %sin: !q, %k: !kv, %v: !kv) -> !q {
  %whole = tosa.const_shape {values = dense<[2, 1, 16]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %first = arith.constant dense<[[[true], [false]]]> : tensor<1x2x1xi1>
  %low = tensor.extract_slice %x[0, 0, 0] [2, 1, 8] [1, 1, 1] : !q to !half
  %high = tensor.extract_slice %x[0, 0, 8] [2, 1, 8] [1, 1, 1] : !q to !half
  %swapped = tosa.select %first, %high, %low : (tensor<1x2x1xi1>, !half, !half) -> !pair
  %turned = tosa.reshape %swapped, %whole : (!pair, !tosa.shape<3>) -> !q
  %o = call @attend(%x, %turned, %cos, %sin, %k, %v) : (!q, !q, !q, !q, !kv, !kv) -> !q
  return %o : !q
}

// CHECK-LABEL: func.func @unequal_halves
// CHECK: rock.attention {{.+}}"tosa.concat"
func.func @unequal_halves(%x: !q, %cos: !q, %sin: !q, %k: !kv, %v: !kv) -> !q {
  %low = tensor.extract_slice %x[0, 0, 0] [2, 1, 5] [1, 1, 1] : !q to tensor<2x1x5xf32>
  %high = tensor.extract_slice %x[0, 0, 5] [2, 1, 11] [1, 1, 1] : !q to tensor<2x1x11xf32>
  %turned = tosa.concat %high, %low {axis = 2 : i32} : (tensor<2x1x11xf32>, tensor<2x1x5xf32>) -> !q
  %o = call @attend(%x, %turned, %cos, %sin, %k, %v) : (!q, !q, !q, !q, !kv, !kv) -> !q
  return %o : !q
}

// CHECK-LABEL: func.func @two_sources
// CHECK: rock.attention
// CHECK: rock.read %arg1
// CHECK: } keys {
func.func @two_sources(%x: !q, %y: !q, %cos: !q, %sin: !q, %k: !kv, %v: !kv) -> !q {
  %turned = call @turn(%x, %y) : (!q, !q) -> !q
  %o = call @attend(%x, %turned, %cos, %sin, %k, %v) : (!q, !q, !q, !q, !kv, !kv) -> !q
  return %o : !q
}

// The halves come from rows 0 and 3 of one tensor.
// CHECK-LABEL: func.func @other_rows
// CHECK: rock.attention
// CHECK: rock.read %arg0[{{.+}} + 56]
// CHECK: } keys {
func.func @other_rows(%rows: !kv, %cos: !q, %sin: !q, %k: !kv, %v: !kv) -> !q {
  %x = tensor.extract_slice %rows[0, 0, 0] [2, 1, 16] [1, 1, 1] : !kv to !q
  %y = tensor.extract_slice %rows[0, 3, 0] [2, 1, 16] [1, 1, 1] : !kv to !q
  %turned = call @turn(%x, %y) : (!q, !q) -> !q
  %o = call @attend(%x, %turned, %cos, %sin, %k, %v) : (!q, !q, !q, !q, !kv, !kv) -> !q
  return %o : !q
}
