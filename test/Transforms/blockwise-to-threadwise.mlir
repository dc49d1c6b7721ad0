// Tiles become each lane's vectors, and layouts become addresses.
// RUN: rock-opt %s --rock-blockwise-to-threadwise | FileCheck %s --implicit-check-not=rock.blockwise

#by_columns = #rock.lds<offsets = "16 m*1, 32 k*1">
#by_rows = #rock.lds<offsets = "32 k*1, 16 n*1", flips = array<i32: 8, 5>>
#a = #rock.layout<registers = "8 k*1", lanes = "16 m*1, 4 k*8">
#b = #rock.layout<registers = "8 k*1", lanes = "16 n*1, 4 k*8">
#c = #rock.layout<registers = "4 m*1", lanes = "16 n*1, 4 m*4">
#rows = #rock.layout<registers = "2 k*1", lanes = "16 m*1, 4 k*2", waves = "2 k*8">
#sums = #rock.layout<lanes = "16 m*1, 4 copy", waves = "2 copy">
!ring = memref<1x512xf16, #gpu.address_space<workgroup>>
!slot = memref<512xf16, #gpu.address_space<workgroup>>

gpu.module @kernels {
  // CHECK-LABEL: gpu.func @product
  // CHECK-SAME: workgroup(%{{.+}} : memref<2048xi8, #gpu.address_space<workgroup>>
  // CHECK: rock.threadwise_load_to_lds 16 from %arg0
  // CHECK: rock.threadwise_load %arg0[{{.+}} -> vector<8xf16>
  // CHECK: arith.xori
  // CHECK: vector.store {{.+}} vector<8xf16>
  // CHECK: rock.barrier copies_in_flight 0
  // CHECK-DAG: vector.load {{.+}} vector<8xf16>
  // CHECK-DAG: rock.lds_transpose_load {{.+}} -> vector<4xf16>
  // CHECK-DAG: rock.lds_transpose_load {{.+}} -> vector<4xf16>
  // CHECK: %[[SUM:.+]] = rock.threadwise_mma {{.+}} by 16, 32
  // CHECK: rock.threadwise_store %[[SUM]] to %arg1[{{.+}} : vector<4xf32>
  gpu.func @product(%in: memref<512xf16>, %out: memref<256xf32>) kernel
      attributes {known_block_size = array<i32: 64, 1, 1>} {
    %first = arith.constant 0 : index
    %zero = arith.constant 0.0 : f32
    %a_ring = rock.lds_ring #by_columns at 0 : !ring
    %b_ring = rock.lds_ring #by_rows at 1024 : !ring
    rock.blockwise_load_tile %a_ring[%first] direct 16 {
    ^bb0(%m: index, %k: index):
      %x = rock.read %in[%k * 16 + %m] : memref<512xf16> -> f16
      rock.yield %x : f16
    } : !ring
    %fetched = rock.blockwise_map in #b {
    ^bb0(%n: index, %k: index):
      %x = rock.read %in[%n * 32 + %k] : memref<512xf16> -> f16
      rock.yield %x : f16
    } -> tensor<16x32xf16, #b>
    rock.blockwise_store_tile %fetched to %b_ring[%first] : tensor<16x32xf16, #b> -> !ring
    rock.barrier copies_in_flight 0
    %a = rock.acquire %a_ring[%first] : !ring -> !slot
    %b = rock.acquire %b_ring[%first] : !ring -> !slot
    %zeros = rock.blockwise_map in #c { ^bb0(%m: index, %n: index): rock.yield %zero : f32 } -> tensor<16x16xf32, #c>
    %c = rock.blockwise_gemm %a as #a a_transposed, %b as #b into %zeros over "k" by 16, 32
        : !slot, !slot, tensor<16x16xf32, #c> -> tensor<16x16xf32, #c>
    rock.blockwise_map %c in #c {
    ^bb0(%m: index, %n: index, %x: f32):
      rock.write %x to %out[%n * 16 + %m] : f32 -> memref<256xf32>
      rock.yield
    } : tensor<16x16xf32, #c>
    gpu.return
  }

  // A sum goes over registers, then over the lanes that differ in k, then over waves. One copy stores it.
  // CHECK-LABEL: gpu.func @reduction
  // CHECK: arith.addf
  // CHECK-NOT: rock.threadwise_pair
  // CHECK: rock.threadwise_pair %{{.+}} across 16
  // CHECK: rock.threadwise_pair %{{.+}} across 32
  // CHECK: memref.store
  // CHECK-NEXT: rock.barrier
  // CHECK-COUNT-2: memref.load
  // CHECK: rock.threadwise_store {{.+}} where
  gpu.func @reduction(%in: memref<256xf32>, %out: memref<16xf32>) kernel
      attributes {known_block_size = array<i32: 128, 1, 1>} {
    %rows = rock.blockwise_map in #rows {
    ^bb0(%m: index, %k: index):
      %x = rock.read %in[%m * 16 + %k] : memref<256xf32> -> f32
      rock.yield %x : f32
    } -> tensor<16x16xf32, #rows>
    %sums = rock.blockwise_reduce "add" of %rows : tensor<16x16xf32, #rows> -> tensor<16xf32, #sums>
    rock.blockwise_map %sums in #sums {
    ^bb0(%m: index, %x: f32):
      rock.write %x to %out[%m] : f32 -> memref<16xf32>
      rock.yield
    } : tensor<16xf32, #sums>
    gpu.return
  }
}
