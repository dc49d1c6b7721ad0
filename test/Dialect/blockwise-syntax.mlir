// The ops of the blockwise level read back from their custom form, their generic form and bytecode.
// RUN: rock-opt %s -o %t.custom
// RUN: FileCheck %s < %t.custom
// RUN: rock-opt %t.custom --mlir-print-op-generic | rock-opt | diff %t.custom -
// RUN: rock-opt %t.custom --emit-bytecode | rock-opt | diff %t.custom -

// CHECK-DAG: #[[$LDS:.+]] = #rock.lds<offsets = "16 m*1, 32 k*1", flips = array<i32: 8, 5, 9, 6>>
// CHECK-DAG: #[[$A:.+]] = #rock.layout<registers = "8 k*1", lanes = "16 m*1, 4 k*8">
// CHECK-DAG: #[[$C:.+]] = #rock.layout<registers = "4 m*1", lanes = "16 n*1, 4 m*4">
#lds = #rock.lds<offsets = "16 m*1, 32 k*1", flips = array<i32: 8, 5, 9, 6>>
#a = #rock.layout<registers = "8 k*1", lanes = "16 m*1, 4 k*8">
#b = #rock.layout<registers = "8 k*1", lanes = "16 n*1, 4 k*8">
#c = #rock.layout<registers = "4 m*1", lanes = "16 n*1, 4 m*4">
#columns = #rock.layout<lanes = "16 n*1, 4 copy">
#one = #rock.layout<lanes = "64 copy">
!ring = memref<2x32x16xf16, #gpu.address_space<workgroup>>
!slot = memref<32x16xf16, #gpu.address_space<workgroup>>

// CHECK-LABEL: func.func @product
// CHECK-NEXT: %[[RING:.+]] = rock.lds_ring #[[$LDS]] at 1024 : memref<2x32x16xf16, #gpu.address_space<workgroup>>
// CHECK-NEXT: rock.blockwise_load_tile %[[RING]][%arg0] direct 16 {
// CHECK-NEXT: ^bb0(%m: index, %k: index):
// CHECK: rock.blockwise_load_tile %[[RING]][%arg0] through #[[$A]] {
// CHECK: rock.blockwise_store_tile %arg2 to %[[RING]][%arg0] : tensor<16x32xf16, #[[$A]]> -> memref<
// CHECK-NEXT: rock.barrier{{$}}
// CHECK-NEXT: rock.barrier copies_in_flight 3
// CHECK-NEXT: %[[SLOT:.+]] = rock.acquire %[[RING]][%arg0] : memref<2x32x16xf16, {{.+}}> -> memref<32x16xf16,
// CHECK-NEXT: rock.blockwise_gemm %[[SLOT]] as #[[$A]] a_transposed, %arg3 into %arg4 over "k" by 16, 32 : {{.+}} -> tensor<16x16xf32, #[[$C]]>
// CHECK-NEXT: rock.release %[[SLOT]] : memref<32x16xf16,
func.func @product(%trip: index, %x: f16, %a: tensor<16x32xf16, #a>, %b: tensor<16x32xf16, #b>,
                   %c: tensor<16x16xf32, #c>) {
  %ring = rock.lds_ring #lds at 1024 : !ring
  rock.blockwise_load_tile %ring[%trip] direct 16 { ^bb0(%0: index, %1: index): rock.yield %x : f16 } : !ring
  rock.blockwise_load_tile %ring[%trip] through #a { ^bb0(%0: index, %1: index): rock.yield %x : f16 } : !ring
  rock.blockwise_store_tile %a to %ring[%trip] : tensor<16x32xf16, #a> -> !ring
  rock.barrier
  rock.barrier copies_in_flight 3
  %slot = rock.acquire %ring[%trip] : !ring -> !slot
  %sum = rock.blockwise_gemm %slot as #a a_transposed, %b into %c over "k" by 16, 32
      : !slot, tensor<16x32xf16, #b>, tensor<16x16xf32, #c> -> tensor<16x16xf32, #c>
  rock.release %slot : !slot
  return
}

// CHECK-LABEL: func.func @registers
// CHECK-NEXT: %[[MAX:.+]] = rock.blockwise_reduce "maximum" of %arg0 : tensor<16x16xf32, #[[$C]]> -> tensor<16xf32,
// CHECK-NEXT: %[[LOW:.+]] = rock.blockwise_map %arg0, %[[MAX]] in #[[$C]] {
// CHECK-NEXT: ^bb0(%m: index, %n: index, %{{.+}}: f32, %{{.+}}: f32):
// CHECK: } : tensor<16x16xf32, #[[$C]]>, tensor<16xf32, {{.+}}> -> tensor<16x16xi1, #[[$C]]>
// CHECK-NEXT: rock.blockwise_any %[[LOW]] : tensor<16x16xi1, #[[$C]]>
// CHECK-NEXT: rock.blockwise_scalar %arg1 : tensor<i32, {{.+}}> -> i32
func.func @registers(%c: tensor<16x16xf32, #c>, %length: tensor<i32, #one>) -> (i1, i32) {
  %max = rock.blockwise_reduce "maximum" of %c : tensor<16x16xf32, #c> -> tensor<16xf32, #columns>
  %low = rock.blockwise_map %c, %max in #c {
  ^bb0(%m: index, %n: index, %x: f32, %y: f32):
    %0 = arith.cmpf ogt, %y, %x : f32
    rock.yield %0 : i1
  } : tensor<16x16xf32, #c>, tensor<16xf32, #columns> -> tensor<16x16xi1, #c>
  %any = rock.blockwise_any %low : tensor<16x16xi1, #c>
  %scalar = rock.blockwise_scalar %length : tensor<i32, #one> -> i32
  return %any, %scalar : i1, i32
}
