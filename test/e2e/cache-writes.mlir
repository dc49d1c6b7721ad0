// Near misses of a rotary embedding and of a direct cache write. Fused or not, each must be right.
// RUN: rock-opt %s --tosa-to-rock | FileCheck %s --implicit-check-not=rock.map
// DEFINE: %{verify} = rock-run %s --verify --entry
// RUN: rock-run %s --verify
// RUN: %{verify} old_cache_is_read
// RUN: %{verify} position_comes_late
// RUN: %{verify} broadcast_on_the_way
// RUN: %{verify} halves_cut_on_two_axes
// RUN: %{verify} four_pieces

// A position out of range drops its store, and the simulator sees no stray access.
// RUN: rock-run %s --verify --input random --input random --input random --input=-1,16
// RUN: rock-run %s --verify --input random --input random --input random --input=2147483647,3

!row = tensor<2x1x32xf16>
!half = tensor<2x1x16xf16>
!quarter = tensor<2x1x8xf16>
!cache = tensor<2x16x32xf16>
!at = tensor<2x1xi32>
!s = !tosa.shape<3>

// The rotated key has another user besides the cache.
// CHECK-LABEL: func.func @main
// CHECK: rock.map #rock.axes<m = 64>
// CHECK: %[[SLOT:.+]] = rock.as_index %{{.+}} from 0 to 15
// CHECK: rock.write %{{.+}} to %arg2[{{.+}} + %[[SLOT]] * 32 + {{.+}}] if
func.func @main(%k: !row, %sin: !row, %cache: !cache, %at: !at) -> (!cache {rock.alias_arg = 2}, !row) {
  %shift = arith.constant dense<0> : tensor<1xi8>
  %front = tosa.const_shape {values = dense<[0, 0, 0]> : tensor<3xindex>} : () -> !s
  %back = tosa.const_shape {values = dense<[0, 0, 16]> : tensor<3xindex>} : () -> !s
  %size = tosa.const_shape {values = dense<[2, 1, 16]> : tensor<3xindex>} : () -> !s
  %x = tosa.slice %k, %front, %size : (!row, !s, !s) -> !half
  %y = tosa.slice %k, %back, %size : (!row, !s, !s) -> !half
  %swapped = tosa.concat %y, %x {axis = 2 : i32} : (!half, !half) -> !row
  %rotated = tosa.mul %swapped, %sin, %shift : (!row, !row, tensor<1xi8>) -> !row
  %written = tosa.scatter %cache, %at, %rotated : (!cache, !at, !row) -> !cache
  %other = tosa.tanh %rotated : (!row) -> !row
  return %written, %other : !cache, !row
}

// CHECK-LABEL: func.func @old_cache_is_read
// CHECK: rock.map #rock.axes<m = 64>
func.func @old_cache_is_read(%k: !row, %cache: !cache, %at: !at) -> (!cache {rock.alias_arg = 1}, !row) {
  %written = tosa.scatter %cache, %at, %k : (!cache, !at, !row) -> !cache
  %old_sum = tosa.reduce_sum %cache {axis = 1 : i32} : (!cache) -> !row
  return %written, %old_sum : !cache, !row
}

// The position is computed by a reduction that follows the matmul whose result it places.
// CHECK-LABEL: func.func @position_comes_late
// CHECK: rock.gemm
// CHECK: rock.map #rock.axes<m = 64>
// CHECK: rock.write %{{.+}} to %arg2
func.func @position_comes_late(%x: !row, %w: tensor<2x32x32xf16>, %cache: !cache, %slots: tensor<2x5xi32>)
    -> (!cache {rock.alias_arg = 2}) {
  %zero = arith.constant dense<0.0> : tensor<1xf16>
  %k = tosa.matmul %x, %w, %zero, %zero : (!row, tensor<2x32x32xf16>, tensor<1xf16>, tensor<1xf16>) -> !row
  %at = tosa.reduce_max %slots {axis = 1 : i32} : (tensor<2x5xi32>) -> !at
  %written = tosa.scatter %cache, %at, %k : (!cache, !at, !row) -> !cache
  return %written : !cache
}

// One row goes to both batches, so the views between the matmul and the cache have no inverse.
// CHECK-LABEL: func.func @broadcast_on_the_way
// CHECK: rock.gemm
// CHECK: rock.map #rock.axes<m = 64>
// CHECK: rock.write %{{.+}} to %arg2
func.func @broadcast_on_the_way(%x: tensor<1x1x32xf16>, %w: tensor<1x32x32xf16>, %cache: !cache, %at: !at)
    -> (!cache {rock.alias_arg = 2}) {
  %zero = arith.constant dense<0.0> : tensor<1xf16>
  %twice = tosa.const_shape {values = dense<[2, 1, 1]> : tensor<3xindex>} : () -> !s
  %k = tosa.matmul %x, %w, %zero, %zero
      : (tensor<1x1x32xf16>, tensor<1x32x32xf16>, tensor<1xf16>, tensor<1xf16>) -> tensor<1x1x32xf16>
  %both = tosa.tile %k, %twice : (tensor<1x1x32xf16>, !s) -> !row
  %written = tosa.scatter %cache, %at, %both : (!cache, !at, !row) -> !cache
  return %written : !cache
}

// The halves also come from different rows.
// CHECK-LABEL: func.func @halves_cut_on_two_axes
// CHECK: rock.map #rock.axes<m = 64>
func.func @halves_cut_on_two_axes(%k: !cache) -> !row {
  %front = tosa.const_shape {values = dense<[0, 3, 0]> : tensor<3xindex>} : () -> !s
  %back = tosa.const_shape {values = dense<[0, 9, 16]> : tensor<3xindex>} : () -> !s
  %size = tosa.const_shape {values = dense<[2, 1, 16]> : tensor<3xindex>} : () -> !s
  %x = tosa.slice %k, %front, %size : (!cache, !s, !s) -> !half
  %y = tosa.slice %k, %back, %size : (!cache, !s, !s) -> !half
  %swapped = tosa.concat %y, %x {axis = 2 : i32} : (!half, !half) -> !row
  return %swapped : !row
}

// CHECK-LABEL: func.func @four_pieces
// CHECK: rock.map #rock.axes<m = 64>
func.func @four_pieces(%k: !row) -> !row {
  %zero = arith.constant dense<0.0> : tensor<1xf16>
  %at0 = tosa.const_shape {values = dense<[0, 0, 0]> : tensor<3xindex>} : () -> !s
  %at8 = tosa.const_shape {values = dense<[0, 0, 8]> : tensor<3xindex>} : () -> !s
  %at16 = tosa.const_shape {values = dense<[0, 0, 16]> : tensor<3xindex>} : () -> !s
  %at24 = tosa.const_shape {values = dense<[0, 0, 24]> : tensor<3xindex>} : () -> !s
  %size = tosa.const_shape {values = dense<[2, 1, 8]> : tensor<3xindex>} : () -> !s
  %a = tosa.slice %k, %at0, %size : (!row, !s, !s) -> !quarter
  %b = tosa.slice %k, %at8, %size : (!row, !s, !s) -> !quarter
  %c = tosa.slice %k, %at16, %size : (!row, !s, !s) -> !quarter
  %d = tosa.slice %k, %at24, %size : (!row, !s, !s) -> !quarter
  %minus_b = tosa.negate %b, %zero, %zero : (!quarter, tensor<1xf16>, tensor<1xf16>) -> !quarter
  %mixed = tosa.concat %minus_b, %d, %a, %c {axis = 2 : i32} : (!quarter, !quarter, !quarter, !quarter) -> !row
  return %mixed : !row
}
