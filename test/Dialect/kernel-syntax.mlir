// The ops of the kernel and gridwise levels read back from their custom form, their generic form and bytecode.
// RUN: rock-opt %s -o %t.custom
// RUN: FileCheck %s < %t.custom
// RUN: rock-opt %t.custom --mlir-print-op-generic | rock-opt | diff %t.custom -
// RUN: rock-opt %t.custom --emit-bytecode | rock-opt | diff %t.custom -

// CHECK-DAG: #[[$ROWS:.+]] = #rock.layout<registers = "4 k*1", lanes = "16 k*4, 4 m*1">
// CHECK-DAG: #[[$TILING:.+]] = #rock.tiling<m = 32, n = 32, k = 64, j = 1, m_waves = 1, n_waves = 2, j_waves = 1, mma_size = 16, mma_depth = 32, slots = 2, direct = 16, band = 8>
#rows = #rock.layout<registers = "4 k*1", lanes = "16 k*4, 4 m*1">
#tiling = #rock.tiling<m = 32, n = 32, k = 64, j = 1, m_waves = 1, n_waves = 2, j_waves = 1, mma_size = 16,
                       mma_depth = 32, slots = 2, direct = 16, band = 8>
#keys = #rock.tiling<m = 16, n = 32, k = 32, j = 32, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16,
                     mma_depth = 32, slots = 1, band = 1>

// CHECK-LABEL: func.func @map
// CHECK: rock.map #rock.axes<m = 64> attributes {fused = ["tosa.gather"]} {
// CHECK-NEXT: ^bb0(%m: index):
// CHECK-NEXT: %[[ROW:.+]] = rock.read %arg1[%m floordiv 8] : tensor<8xi32> -> i32
// CHECK-NEXT: %[[INDEX:.+]] = rock.as_index %[[ROW]] from -1 to 9 : i32
// CHECK-NEXT: %[[LIVE:.+]] = rock.nonnegative[%[[INDEX]]]
// CHECK-NEXT: %[[X:.+]] = rock.read %arg0[%[[INDEX]] * 8 + %m mod 8] if %[[LIVE]] : tensor<10x8xf16> -> f16
// CHECK-NEXT: %[[POSITION:.+]] = rock.index[-%m + 63] : i32
// CHECK-NEXT: rock.write %[[X]] to %arg2[%m] : f16 -> tensor<8x8xf16>
// CHECK-NEXT: rock.write %[[POSITION]] to %arg1[0] if %[[LIVE]] : i32 -> tensor<8xi32>
// CHECK-NEXT: rock.yield
// CHECK-NEXT: } : tensor<8x8xf16>, tensor<8xi32>
// CHECK-NEXT: rock.reshape %{{.+}}#0 : tensor<8x8xf16> -> tensor<64xf16>
func.func @map(%table: tensor<10x8xf16>, %rows: tensor<8xi32>, %out: tensor<8x8xf16>) -> tensor<64xf16> {
  %0:2 = rock.map #rock.axes<m = 64> attributes {fused = ["tosa.gather"]} {
  ^bb0(%i: index):
    %row = rock.read %rows[%i floordiv 8] : tensor<8xi32> -> i32
    %index = rock.as_index %row from -1 to 9 : i32
    %live = rock.nonnegative[%index]
    %x = rock.read %table[%index * 8 + %i mod 8] if %live : tensor<10x8xf16> -> f16
    %position = rock.index[63 - %i] : i32
    rock.write %x to %out[%i] : f16 -> tensor<8x8xf16>
    rock.write %position to %rows[0] if %live : i32 -> tensor<8xi32>
    rock.yield
  } : tensor<8x8xf16>, tensor<8xi32>
  %1 = rock.reshape %0#0 : tensor<8x8xf16> -> tensor<64xf16>
  return %1 : tensor<64xf16>
}

// CHECK-LABEL: func.func @rows
// CHECK: rock.reduce #rock.axes<m = 4, k = 64> {
// CHECK-NEXT: ^bb0(%m: index, %k: index):
// CHECK: rock.reduction "maximum" of %{{.+}} : f32 -> f32
// CHECK: rock.gridwise_rows #rock.axes<m = 4, k = 64> by #[[$ROWS]] {
func.func @rows(%in: memref<256xf32>, %out: memref<4xf32>) {
  rock.reduce #rock.axes<m = 4, k = 64> {
  ^bb0(%m: index, %k: index):
    %x = rock.read %in[%m * 64 + %k] : memref<256xf32> -> f32
    %max = rock.reduction "maximum" of %x : f32 -> f32
    rock.write %max to %out[%m] : f32 -> memref<4xf32>
    rock.yield
  }
  rock.gridwise_rows #rock.axes<m = 4, k = 64> by #rows {
  ^bb0(%m: index, %k: index):
    rock.yield
  }
  return
}

// CHECK-LABEL: func.func @gemm
// CHECK: rock.gemm #rock.axes<g = 2, m = 3, n = 4, k = 5> a {
// CHECK-NEXT: ^bb0(%g: index, %m: index, %k: index):
// CHECK: } b {
// CHECK-NEXT: ^bb0(%g: index, %n: index, %k: index):
// CHECK: } epilogue {
// CHECK-NEXT: ^bb0(%g: index, %m: index, %n: index, %product: i32, %a_sum: i32, %b_sum: i32):
// CHECK: rock.gridwise_gemm #rock.axes<m = 64> by #[[$TILING]] a {
func.func @gemm(%x: i8) {
  rock.gemm #rock.axes<g = 2, m = 3, n = 4, k = 5>
    a { ^bb0(%g: index, %m: index, %k: index): rock.yield %x : i8 }
    b { ^bb0(%g: index, %n: index, %k: index): rock.yield %x : i8 }
    epilogue { ^bb0(%g: index, %m: index, %n: index, %0: i32, %1: i32, %2: i32): rock.yield }
  rock.gridwise_gemm #rock.axes<m = 64> by #tiling
    a { ^bb0(%g: index, %m: index, %k: index): rock.yield %x : i8 }
    b { ^bb0(%g: index, %n: index, %k: index): rock.yield %x : i8 }
    epilogue { ^bb0(%g: index, %m: index, %n: index): rock.yield }
  return
}

// CHECK-LABEL: func.func @softmax_between_products
// CHECK: rock.attention #rock.axes<m = 16, n = 32, k = 32, j = 16> queries {
// CHECK: } keys {
// CHECK-NEXT: ^bb0(%g: index, %k: index, %j: index):
// CHECK: } values {
// CHECK: } scores {
// CHECK-NEXT: ^bb0(%g: index, %m: index, %j: index, %product: f32):
// CHECK: } first_key {
// CHECK: } last_key {
// CHECK: } epilogue {
// CHECK-NEXT: ^bb0(%g: index, %m: index, %n: index, %part: index, %weighted: f32, %max: f32, %sum: f32):
// CHECK: rock.gridwise_attention #rock.axes<j = 16> by #{{.+}} queries {
func.func @softmax_between_products(%x: f16, %key: i32) {
  rock.attention #rock.axes<m = 16, n = 32, k = 32, j = 16>
    queries { ^bb0(%g: index, %m: index, %k: index): rock.yield %x : f16 }
    keys { ^bb0(%g: index, %k: index, %j: index): rock.yield %x : f16 }
    values { ^bb0(%g: index, %n: index, %j: index): rock.yield %x : f16 }
    scores { ^bb0(%g: index, %m: index, %j: index, %s: f32): rock.yield %s : f32 }
    first_key { ^bb0(%g: index, %m: index): rock.yield %key : i32 }
    last_key { ^bb0(%g: index, %m: index): rock.yield %key : i32 }
    epilogue { ^bb0(%g: index, %m: index, %n: index, %part: index, %0: f32, %1: f32, %2: f32): rock.yield }
  rock.gridwise_attention #rock.axes<j = 16> by #keys
    queries { ^bb0(%g: index, %m: index, %k: index): rock.yield %x : f16 }
    keys { ^bb0(%g: index, %k: index, %j: index): rock.yield %x : f16 }
    values { ^bb0(%g: index, %n: index, %j: index): rock.yield %x : f16 }
    scores { ^bb0(%g: index, %m: index, %j: index, %s: f32): rock.yield %s : f32 }
    first_key { ^bb0(%g: index, %m: index): rock.yield %key : i32 }
    last_key { ^bb0(%g: index, %m: index): rock.yield %key : i32 }
    epilogue { ^bb0(%g: index, %m: index, %n: index, %part: index): rock.yield }
  return
}
