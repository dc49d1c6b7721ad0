// The ops of the threadwise level read back from their custom form, their generic form and bytecode.
// RUN: rock-opt %s -o %t.custom
// RUN: FileCheck %s < %t.custom
// RUN: rock-opt %t.custom --mlir-print-op-generic | rock-opt | diff %t.custom -
// RUN: rock-opt %t.custom --emit-bytecode | rock-opt | diff %t.custom -

!lds = memref<512xf16, #gpu.address_space<workgroup>>

// CHECK-LABEL: func.func @memory
// CHECK-NEXT: %[[X:.+]] = rock.threadwise_load %arg0[%arg1, %arg2] : memref<4096xf16>, i32 -> vector<8xf16>
// CHECK-NEXT: rock.threadwise_load %arg0[%arg1, %arg1] step %arg2 if %arg3 where %arg4 : memref<4096xf16>, i64 -> f16
// CHECK-NEXT: rock.threadwise_store %[[X]] to %arg0[%arg1, %arg2] where %arg4 : vector<8xf16> -> memref<4096xf16>, i32
// CHECK-NEXT: rock.threadwise_load_to_lds 16 from %arg0[%arg1, %arg2] if %arg3 to %arg5[%arg6] : memref<4096xf16>, i32 -> memref<512xf16, #gpu.address_space<workgroup>>
// CHECK-NEXT: rock.lds_transpose_load %arg5[%arg6] : memref<512xf16, #gpu.address_space<workgroup>> -> vector<4xf16>
func.func @memory(%buffer: memref<4096xf16>, %base: i64, %offset: i32, %valid: i1, %live: i1, %lds: !lds, %i: index) {
  %x = rock.threadwise_load %buffer[%base, %offset] : memref<4096xf16>, i32 -> vector<8xf16>
  %y = rock.threadwise_load %buffer[%base, %base] step %offset if %valid where %live : memref<4096xf16>, i64 -> f16
  rock.threadwise_store %x to %buffer[%base, %offset] where %live : vector<8xf16> -> memref<4096xf16>, i32
  rock.threadwise_load_to_lds 16 from %buffer[%base, %offset] if %valid to %lds[%i] : memref<4096xf16>, i32 -> !lds
  %z = rock.lds_transpose_load %lds[%i] : !lds -> vector<4xf16>
  return
}

// CHECK-LABEL: func.func @wave
// CHECK-NEXT: rock.threadwise_mma %arg0, %arg0 into %arg1 by 16, 32 : vector<8xf16>, vector<8xf16>, vector<4xf32> -> vector<4xf32>
// CHECK-NEXT: %{{.+}}:2 = rock.threadwise_pair %arg2 across 16 : f32 -> f32, f32
// CHECK-NEXT: rock.threadwise_any %arg3{{$}}
// CHECK-NEXT: rock.threadwise_uniform %arg2 attributes {remark = "kept"} : f32 -> f32
func.func @wave(%a: vector<8xf16>, %c: vector<4xf32>, %x: f32, %condition: i1) {
  %sum = rock.threadwise_mma %a, %a into %c by 16, 32 : vector<8xf16>, vector<8xf16>, vector<4xf32> -> vector<4xf32>
  %both:2 = rock.threadwise_pair %x across 16 : f32 -> f32, f32
  %any = rock.threadwise_any %condition
  %shared = rock.threadwise_uniform %x attributes {remark = "kept"} : f32 -> f32
  return
}

// CHECK-LABEL: func.func @codes
// CHECK-NEXT: rock.threadwise_pick_bytes 1284 of %arg0, %arg0
// CHECK-NEXT: rock.threadwise_mask_and_set %arg0, %arg0, %0
// CHECK-NEXT: rock.threadwise_widen 3 of %arg0 as f4E2M1FN times %arg1 times f32 -> vector<2xbf16>
// CHECK-NEXT: rock.threadwise_mma %arg2, %arg2 into %arg3 scaled %arg4, %arg4 by 16, 128
func.func @codes(%word: i32, %scale: f32, %a: vector<32xf4E2M1FN>, %c: vector<4xf32>, %e: i8) attributes {rock.arch = "gfx950"} {
  %picked = rock.threadwise_pick_bytes 0x0504 of %word, %word
  %merged = rock.threadwise_mask_and_set %word, %word, %picked
  %pair = rock.threadwise_widen 3 of %word as f4E2M1FN times %scale times f32 -> vector<2xbf16>
  %sum = rock.threadwise_mma %a, %a into %c scaled %e, %e by 16, 128 : vector<32xf4E2M1FN>, vector<32xf4E2M1FN>, vector<4xf32> scaled i8, i8 -> vector<4xf32>
  return
}
