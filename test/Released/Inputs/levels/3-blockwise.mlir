#layout = #rock.layout<registers = "4 n*1", lanes = "16 m*1, 4 n*4">
#layout1 = #rock.layout<registers = "8 k*1", lanes = "16 m*1, 4 k*8">
#layout2 = #rock.layout<registers = "8 k*1", lanes = "16 n*1, 4 k*8">
#layout3 = #rock.layout<registers = "8 k*1", lanes = "16 m*1, 4 k*8", waves = "2 m*16">
#layout4 = #rock.layout<registers = "4 n*1, 2 n*16", lanes = "16 m*1, 4 n*4", waves = "2 m*16">
#layout5 = #rock.layout<lanes = "16 m*1, 4 part*1", waves = "2 m*16">
#layout6 = #rock.layout<lanes = "16 m*1, 4 copy", waves = "2 m*16">
#layout7 = #rock.layout<registers = "4 j*1, 2 j*16", lanes = "16 m*1, 4 j*4", waves = "2 m*16">
#layout8 = #rock.layout<registers = "8 k*1, 2 j*16", lanes = "16 j*1, 4 k*8", waves = "2 copy">
#layout9 = #rock.layout<registers = "4 j*1, 2 j*16, 2 n*16", lanes = "16 n*1, 4 j*4", waves = "2 copy">
#layout10 = #rock.layout<registers = "8 n*1", lanes = "16 m*1, 2 n*16, 2 n*8", waves = "2 m*16">
#layout11 = #rock.layout<registers = "8 k*1", lanes = "4 k*8, 16 m*1">
#layout12 = #rock.layout<lanes = "4 copy, 16 m*1">
#layout13 = #rock.layout<registers = "4 m*1", lanes = "64 m*4">
#lds = #rock.lds<offsets = "32 k*1, 16 m*1", flips = array<i32: 8, 5>>
#lds1 = #rock.lds<offsets = "16 n*1, 32 k*1", flips = array<i32: 8, 7>>
#lds2 = #rock.lds<offsets = "32 j*1, 32 k*1", flips = array<i32: 9, 5>>
#lds3 = #rock.lds<offsets = "32 n*1, 32 j*1", flips = array<i32: 8, 5>>
module attributes {gpu.container_module, rock.arch = "gfx950"} {
  gpu.module @kernels attributes {rock.generated} {
    gpu.func @gemm_f16_m32_n32_k32_8fc37377c3(%arg0: memref<1024xf16>, %arg1: memref<1024xf16>, %arg2: memref<8xf16>, %arg3: memref<1024xf16>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
      %block_id_x = gpu.block_id  x upper_bound 4
      %0 = rock.lds_ring #lds at 0 : memref<1x16x32xf16, #gpu.address_space<workgroup>>
      %1 = rock.lds_ring #lds1 at 1024 : memref<1x32x16xf16, #gpu.address_space<workgroup>>
      %cst = arith.constant 0.000000e+00 : f32
      %2 = rock.blockwise_map in #layout {
      ^bb0(%m: index, %n: index):
        rock.yield %cst : f32
      } -> tensor<16x16xf32, #layout>
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c1_0 = arith.constant 1 : index
      %3 = rock.index[%block_id_x mod 2] : i32
      %4 = rock.as_index %3 from 0 to 1 : i32
      %5 = rock.index[%block_id_x floordiv 2] : i32
      %6 = rock.as_index %5 from 0 to 1 : i32
      %7 = scf.for %arg4 = %c0 to %c1 step %c1_0 iter_args(%arg5 = %2) -> (tensor<16x16xf32, #layout>) {
        rock.blockwise_load_tile %0[%c0] direct 16 {
        ^bb0(%m: index, %k: index):
          %11 = rock.read %arg0[%4 * 512 + %m * 32 + %k] : memref<1024xf16> -> f16
          rock.yield %11 : f16
        } : memref<1x16x32xf16, #gpu.address_space<workgroup>>
        rock.blockwise_load_tile %1[%c0] direct 16 {
        ^bb0(%n: index, %k: index):
          %11 = rock.read %arg1[%k * 32 + %6 * 16 + %n] : memref<1024xf16> -> f16
          rock.yield %11 : f16
        } : memref<1x32x16xf16, #gpu.address_space<workgroup>>
        %8 = rock.acquire %0[%c0] : memref<1x16x32xf16, #gpu.address_space<workgroup>> -> memref<16x32xf16, #gpu.address_space<workgroup>>
        %9 = rock.acquire %1[%c0] : memref<1x32x16xf16, #gpu.address_space<workgroup>> -> memref<32x16xf16, #gpu.address_space<workgroup>>
        %10 = rock.blockwise_gemm %8 as #layout1, %9 as #layout2 b_transposed into %arg5 over "k" by 16, 32 : memref<16x32xf16, #gpu.address_space<workgroup>>, memref<32x16xf16, #gpu.address_space<workgroup>>, tensor<16x16xf32, #layout> -> tensor<16x16xf32, #layout>
        rock.release %8 : memref<16x32xf16, #gpu.address_space<workgroup>>
        rock.release %9 : memref<32x16xf16, #gpu.address_space<workgroup>>
        scf.yield %10 : tensor<16x16xf32, #layout>
      }
      rock.blockwise_map %7 in #layout {
      ^bb0(%m: index, %n: index, %arg4: f32):
        %8 = rock.read %arg2[%n mod 8] : memref<8xf16> -> f16
        %9 = arith.extf %8 : f16 to f32
        %10 = arith.addf %arg4, %9 : f32
        %11 = arith.truncf %10 : f32 to f16
        rock.write %11 to %arg3[%4 * 512 + %m * 32 + %6 * 16 + %n] : f16 -> memref<1024xf16>
        rock.yield
      } : tensor<16x16xf32, #layout>
      gpu.return
    }
    gpu.func @attention_f16_m32_n32_k32_j32_53f4b94351(%arg0: memref<1024xf16>, %arg1: memref<1024xf16>, %arg2: memref<1024xf16>, %arg3: memref<1024xf16>) kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
      %block_id_x = gpu.block_id  x upper_bound 1
      %c1 = arith.constant 1 : index
      %0 = rock.blockwise_map in #layout3 {
      ^bb0(%m: index, %k: index):
        %18 = rock.read %arg0[%m * 32 + %k] : memref<1024xf16> -> f16
        rock.yield %18 : f16
      } -> tensor<32x32xf16, #layout3>
      %1 = rock.lds_ring #lds2 at 0 : memref<1x32x32xf16, #gpu.address_space<workgroup>>
      %2 = rock.lds_ring #lds3 at 2048 : memref<1x32x32xf16, #gpu.address_space<workgroup>>
      %cst = arith.constant 0.000000e+00 : f32
      %3 = rock.blockwise_map in #layout4 {
      ^bb0(%m: index, %n: index):
        rock.yield %cst : f32
      } -> tensor<32x32xf32, #layout4>
      %4 = rock.blockwise_map in #layout5 {
      ^bb0(%m: index, %part: index):
        rock.yield %cst : f32
      } -> tensor<32x4xf32, #layout5>
      %cst_0 = arith.constant 0xFF800000 : f32
      %5 = rock.blockwise_map in #layout5 {
      ^bb0(%m: index, %part: index):
        rock.yield %cst_0 : f32
      } -> tensor<32x4xf32, #layout5>
      %cst_1 = arith.constant -3.40282347E+38 : f32
      %6 = rock.blockwise_map in #layout6 {
      ^bb0(%m: index):
        rock.yield %cst_1 : f32
      } -> tensor<32xf32, #layout6>
      %c0 = arith.constant 0 : index
      %c1_2 = arith.constant 1 : index
      %cst_3 = arith.constant 1.44269502 : f32
      %cst_4 = arith.constant 8.000000e+00 : f32
      %7:4 = scf.for %arg4 = %c0 to %c1 step %c1_2 iter_args(%arg5 = %3, %arg6 = %4, %arg7 = %5, %arg8 = %6) -> (tensor<32x32xf32, #layout4>, tensor<32x4xf32, #layout5>, tensor<32x4xf32, #layout5>, tensor<32xf32, #layout6>) {
        rock.blockwise_load_tile %1[%c0] direct 16 {
        ^bb0(%k: index, %j: index):
          %32 = rock.read %arg1[%k * 32 + %j] : memref<1024xf16> -> f16
          rock.yield %32 : f16
        } : memref<1x32x32xf16, #gpu.address_space<workgroup>>
        rock.blockwise_load_tile %2[%c0] direct 16 {
        ^bb0(%n: index, %j: index):
          %32 = rock.read %arg2[%j * 32 + %n] : memref<1024xf16> -> f16
          rock.yield %32 : f16
        } : memref<1x32x32xf16, #gpu.address_space<workgroup>>
        %18 = rock.acquire %1[%c0] : memref<1x32x32xf16, #gpu.address_space<workgroup>> -> memref<32x32xf16, #gpu.address_space<workgroup>>
        %19 = rock.blockwise_map in #layout7 {
        ^bb0(%m: index, %j: index):
          rock.yield %cst : f32
        } -> tensor<32x32xf32, #layout7>
        %20 = rock.blockwise_gemm %18 as #layout8 a_transposed, %0 into %19 over "k" by 16, 32 : memref<32x32xf16, #gpu.address_space<workgroup>>, tensor<32x32xf16, #layout3>, tensor<32x32xf32, #layout7> -> tensor<32x32xf32, #layout7>
        rock.release %18 : memref<32x32xf16, #gpu.address_space<workgroup>>
        %21 = rock.blockwise_reduce "maximum_number" of %20 : tensor<32x32xf32, #layout7> -> tensor<32x4xf32, #layout5>
        %22 = rock.blockwise_map %arg7, %21 in #layout5 {
        ^bb0(%m: index, %part: index, %arg9: f32, %arg10: f32):
          %32 = arith.maxnumf %arg9, %arg10 : f32
          rock.yield %32 : f32
        } : tensor<32x4xf32, #layout5>, tensor<32x4xf32, #layout5> -> tensor<32x4xf32, #layout5>
        %23 = rock.blockwise_map %22, %arg8 in #layout5 {
        ^bb0(%m: index, %part: index, %arg9: f32, %arg10: f32):
          %32 = arith.mulf %arg9, %cst_3 : f32
          %33 = arith.subf %32, %arg10 : f32
          %34 = arith.cmpf ogt, %33, %cst_4 : f32
          rock.yield %34 : i1
        } : tensor<32x4xf32, #layout5>, tensor<32xf32, #layout6> -> tensor<32x4xi1, #layout5>
        %24 = rock.blockwise_any %23 : tensor<32x4xi1, #layout5>
        %25:3 = scf.if %24 -> (tensor<32x32xf32, #layout4>, tensor<32x4xf32, #layout5>, tensor<32xf32, #layout6>) {
          %32 = rock.blockwise_reduce "maximum_number" of %22 : tensor<32x4xf32, #layout5> -> tensor<32xf32, #layout6>
          %33 = rock.blockwise_map %32 in #layout6 {
          ^bb0(%m: index, %arg9: f32):
            %37 = arith.mulf %arg9, %cst_3 : f32
            %38 = arith.maxnumf %37, %cst_1 : f32
            rock.yield %38 : f32
          } : tensor<32xf32, #layout6> -> tensor<32xf32, #layout6>
          %34 = rock.blockwise_map %arg8, %33 in #layout6 {
          ^bb0(%m: index, %arg9: f32, %arg10: f32):
            %37 = arith.subf %arg9, %arg10 : f32
            %38 = math.exp2 %37 : f32
            rock.yield %38 : f32
          } : tensor<32xf32, #layout6>, tensor<32xf32, #layout6> -> tensor<32xf32, #layout6>
          %35 = rock.blockwise_map %arg5, %34 in #layout4 {
          ^bb0(%m: index, %n: index, %arg9: f32, %arg10: f32):
            %37 = arith.mulf %arg9, %arg10 : f32
            rock.yield %37 : f32
          } : tensor<32x32xf32, #layout4>, tensor<32xf32, #layout6> -> tensor<32x32xf32, #layout4>
          %36 = rock.blockwise_map %arg6, %34 in #layout5 {
          ^bb0(%m: index, %part: index, %arg9: f32, %arg10: f32):
            %37 = arith.mulf %arg9, %arg10 : f32
            rock.yield %37 : f32
          } : tensor<32x4xf32, #layout5>, tensor<32xf32, #layout6> -> tensor<32x4xf32, #layout5>
          scf.yield %35, %36, %33 : tensor<32x32xf32, #layout4>, tensor<32x4xf32, #layout5>, tensor<32xf32, #layout6>
        } else {
          scf.yield %arg5, %arg6, %arg8 : tensor<32x32xf32, #layout4>, tensor<32x4xf32, #layout5>, tensor<32xf32, #layout6>
        }
        %26 = rock.blockwise_map %20, %25#2 in #layout7 {
        ^bb0(%m: index, %j: index, %arg9: f32, %arg10: f32):
          %32 = arith.mulf %arg9, %cst_3 : f32
          %33 = arith.subf %32, %arg10 : f32
          %34 = math.exp2 %33 : f32
          rock.yield %34 : f32
        } : tensor<32x32xf32, #layout7>, tensor<32xf32, #layout6> -> tensor<32x32xf32, #layout7>
        %27 = rock.blockwise_reduce "add" of %26 : tensor<32x32xf32, #layout7> -> tensor<32x4xf32, #layout5>
        %28 = rock.blockwise_map %25#1, %27 in #layout5 {
        ^bb0(%m: index, %part: index, %arg9: f32, %arg10: f32):
          %32 = arith.addf %arg9, %arg10 : f32
          rock.yield %32 : f32
        } : tensor<32x4xf32, #layout5>, tensor<32x4xf32, #layout5> -> tensor<32x4xf32, #layout5>
        %29 = rock.blockwise_map %26 in #layout7 {
        ^bb0(%m: index, %j: index, %arg9: f32):
          %32 = arith.truncf %arg9 : f32 to f16
          rock.yield %32 : f16
        } : tensor<32x32xf32, #layout7> -> tensor<32x32xf16, #layout7>
        %30 = rock.acquire %2[%c0] : memref<1x32x32xf16, #gpu.address_space<workgroup>> -> memref<32x32xf16, #gpu.address_space<workgroup>>
        %31 = rock.blockwise_gemm %30 as #layout9 a_transposed, %29 into %25#0 over "j" by 16, 32 : memref<32x32xf16, #gpu.address_space<workgroup>>, tensor<32x32xf16, #layout7>, tensor<32x32xf32, #layout4> -> tensor<32x32xf32, #layout4>
        rock.release %30 : memref<32x32xf16, #gpu.address_space<workgroup>>
        scf.yield %31, %28, %22, %25#2 : tensor<32x32xf32, #layout4>, tensor<32x4xf32, #layout5>, tensor<32x4xf32, #layout5>, tensor<32xf32, #layout6>
      }
      %8 = rock.blockwise_reduce "maximum_number" of %7#2 : tensor<32x4xf32, #layout5> -> tensor<32xf32, #layout6>
      %9 = rock.blockwise_map %8 in #layout6 {
      ^bb0(%m: index, %arg4: f32):
        %18 = arith.mulf %arg4, %cst_3 : f32
        %19 = arith.maxnumf %18, %cst_1 : f32
        rock.yield %19 : f32
      } : tensor<32xf32, #layout6> -> tensor<32xf32, #layout6>
      %10 = rock.blockwise_map %7#3, %9 in #layout6 {
      ^bb0(%m: index, %arg4: f32, %arg5: f32):
        %18 = arith.subf %arg4, %arg5 : f32
        %19 = math.exp2 %18 : f32
        rock.yield %19 : f32
      } : tensor<32xf32, #layout6>, tensor<32xf32, #layout6> -> tensor<32xf32, #layout6>
      %11 = rock.blockwise_map %7#0, %10 in #layout4 {
      ^bb0(%m: index, %n: index, %arg4: f32, %arg5: f32):
        %18 = arith.mulf %arg4, %arg5 : f32
        rock.yield %18 : f32
      } : tensor<32x32xf32, #layout4>, tensor<32xf32, #layout6> -> tensor<32x32xf32, #layout4>
      %12 = rock.blockwise_map %7#1, %10 in #layout5 {
      ^bb0(%m: index, %part: index, %arg4: f32, %arg5: f32):
        %18 = arith.mulf %arg4, %arg5 : f32
        rock.yield %18 : f32
      } : tensor<32x4xf32, #layout5>, tensor<32xf32, #layout6> -> tensor<32x4xf32, #layout5>
      %13 = rock.blockwise_reduce "add" of %12 : tensor<32x4xf32, #layout5> -> tensor<32xf32, #layout6>
      %14 = rock.blockwise_map %8 in #layout6 {
      ^bb0(%m: index, %arg4: f32):
        rock.yield %arg4 : f32
      } : tensor<32xf32, #layout6> -> tensor<32xf32, #layout6>
      %cst_5 = arith.constant 1.000000e+00 : f32
      %15 = rock.blockwise_map %13 in #layout6 {
      ^bb0(%m: index, %arg4: f32):
        %18 = arith.cmpf oeq, %arg4, %cst : f32
        %19 = arith.select %18, %cst_5, %arg4 : f32
        rock.yield %19 : f32
      } : tensor<32xf32, #layout6> -> tensor<32xf32, #layout6>
      %16 = rock.blockwise_map %11, %14, %15 in #layout4 {
      ^bb0(%m: index, %n: index, %arg4: f32, %arg5: f32, %arg6: f32):
        %18 = arith.divf %cst_5, %arg6 : f32
        %19 = arith.mulf %arg4, %18 : f32
        %20 = arith.truncf %19 : f32 to f16
        rock.yield %20 : f16
      } : tensor<32x32xf32, #layout4>, tensor<32xf32, #layout6>, tensor<32xf32, #layout6> -> tensor<32x32xf16, #layout4>
      %17 = rock.blockwise_trade %16 : tensor<32x32xf16, #layout4> -> tensor<32x32xf16, #layout10>
      rock.blockwise_map %17 in #layout10 {
      ^bb0(%m: index, %n: index, %arg4: f16):
        rock.write %arg4 to %arg3[%m * 32 + %n] : f16 -> memref<1024xf16>
        rock.yield
      } : tensor<32x32xf16, #layout10>
      gpu.return
    }
    gpu.func @reduce_m32_k32_bcbd9d418e(%arg0: memref<32xf32>, %arg1: memref<1024xf16>, %arg2: memref<32xf32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
      %block_id_x = gpu.block_id  x upper_bound 2
      %cst = arith.constant 0.000000e+00 : f32
      %0 = rock.blockwise_map in #layout11 {
      ^bb0(%m: index, %k: index):
        rock.yield %cst : f32
      } -> tensor<16x32xf32, #layout11>
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c1_0 = arith.constant 1 : index
      %1 = scf.for %arg3 = %c0 to %c1 step %c1_0 iter_args(%arg4 = %0) -> (tensor<16x32xf32, #layout11>) {
        %3 = rock.blockwise_map %arg4 in #layout11 {
        ^bb0(%m: index, %k: index, %arg5: f32):
          %4 = rock.read %arg1[%block_id_x * 512 + %m * 32 + %k] : memref<1024xf16> -> f16
          %5 = arith.extf %4 : f16 to f32
          %6 = arith.addf %arg5, %5 : f32
          rock.yield %6 : f32
        } : tensor<16x32xf32, #layout11> -> tensor<16x32xf32, #layout11>
        scf.yield %3 : tensor<16x32xf32, #layout11>
      }
      %2 = rock.blockwise_reduce "add" of %1 : tensor<16x32xf32, #layout11> -> tensor<16xf32, #layout12>
      rock.blockwise_map %2 in #layout12 {
      ^bb0(%m: index, %arg3: f32):
        %3 = rock.read %arg0[%block_id_x * 16 + %m] : memref<32xf32> -> f32
        %4 = arith.addf %3, %arg3 : f32
        rock.write %4 to %arg2[%block_id_x * 16 + %m] : f32 -> memref<32xf32>
        rock.yield
      } : tensor<16xf32, #layout12>
      gpu.return
    }
    gpu.func @map_m32_bb57c3eaec(%arg0: memref<32xf32>, %arg1: memref<32xf32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
      %block_id_x = gpu.block_id  x upper_bound 1
      rock.blockwise_map in #layout13 {
      ^bb0(%m: index):
        %0 = rock.nonnegative[-%m + 31]
        %1 = rock.read %arg0[%m] if %0 : memref<32xf32> -> f32
        rock.write %1 to %arg1[%m] if %0 : f32 -> memref<32xf32>
        rock.yield
      }
      gpu.return
    }
  }
  memref.global "private" constant @constant_0 : memref<8xf16> = dense<[5.000000e-01, -1.000000e+00, 2.500000e-01, 2.000000e+00, 0.000000e+00, 1.500000e+00, -7.500000e-01, 1.000000e+00]>
  func.func @main(%arg0: memref<1024xf16> {rock.type = tensor<1x32x32xf16>}, %arg1: memref<1024xf16> {rock.type = tensor<1x32x32xf16>}, %arg2: memref<1024xf16> {rock.type = tensor<1x32x32xf16>}, %arg3: memref<1024xf16> {rock.type = tensor<1x32x32xf16>}, %arg4: memref<32xf32> {rock.in_place, rock.result = 1 : i64, rock.type = tensor<1x32x1xf32>}, %arg5: memref<1024xf16> {rock.result = 0 : i64, rock.type = tensor<1x32x32xf16>}) attributes {rock.kernel} {
    %0 = memref.get_global @constant_0 : memref<8xf16>
    %alloc = memref.alloc() : memref<1024xf16>
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %c64 = arith.constant 64 : index
    gpu.launch_func  @kernels::@gemm_f16_m32_n32_k32_8fc37377c3 blocks in (%c4, %c1, %c1) threads in (%c64, %c1, %c1)  args(%arg0 : memref<1024xf16>, %arg1 : memref<1024xf16>, %0 : memref<8xf16>, %alloc : memref<1024xf16>) {rock.explain = ["fused: tosa.matmul, tosa.add", "perf_config: v4:16,16,4,16,16,16,8,1,6,2,0,0,1,1", "A: loaded straight into LDS, 16 bytes a lane", "A: read plainly, because K is contiguous", "B: loaded straight into LDS, 16 bytes a lane", "B: read transposed from LDS"], rock.writes = array<i32: 3>}
    %c1_0 = arith.constant 1 : index
    %c128 = arith.constant 128 : index
    gpu.launch_func  @kernels::@attention_f16_m32_n32_k32_j32_53f4b94351 blocks in (%c1_0, %c1_0, %c1_0) threads in (%c128, %c1_0, %c1_0)  args(%alloc : memref<1024xf16>, %arg2 : memref<1024xf16>, %arg3 : memref<1024xf16>, %arg5 : memref<1024xf16>) {rock.explain = ["fused: tosa.matmul, tosa.cast, tosa.mul, tosa.exp, tosa.sub, tosa.reciprocal, tosa.reduce_max, tosa.reduce_sum", "perf_config: attn:v3:32,32,32,4,32,16,16,8,1,4,2,0,1", "Q: read plainly, because it is held in registers", "K: loaded straight into LDS, 16 bytes a lane", "K: read transposed from LDS", "V: loaded straight into LDS, 16 bytes a lane", "V: read transposed from LDS"], rock.writes = array<i32: 3>}
    %alloc_1 = memref.alloc() : memref<32xf32>
    %c1_2 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c64_3 = arith.constant 64 : index
    gpu.launch_func  @kernels::@reduce_m32_k32_bcbd9d418e blocks in (%c2, %c1_2, %c1_2) threads in (%c64_3, %c1_2, %c1_2)  args(%arg4 : memref<32xf32>, %arg0 : memref<1024xf16>, %alloc_1 : memref<32xf32>) {rock.explain = ["fused: tosa.reduce_sum, tosa.cast, tosa.add"], rock.writes = array<i32: 2>}
    %c1_4 = arith.constant 1 : index
    %c64_5 = arith.constant 64 : index
    gpu.launch_func  @kernels::@map_m32_bb57c3eaec blocks in (%c1_4, %c1_4, %c1_4) threads in (%c64_5, %c1_4, %c1_4)  args(%alloc_1 : memref<32xf32>, %arg4 : memref<32xf32>) {rock.explain = ["copies a tensor, since one buffer cannot serve all its uses"], rock.writes = array<i32: 1>}
    return
  }
}
