#layout = #rock.layout<registers = "8 k*1", lanes = "4 k*8, 16 m*1">
#layout1 = #rock.layout<registers = "4 m*1", lanes = "64 m*4">
#tiling = #rock.tiling<m = 16, n = 16, k = 32, j = 1, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 32, slots = 4, direct = 16, transposed_reads = 1, band = 8>
#tiling1 = #rock.tiling<m = 32, n = 32, k = 32, j = 32, m_waves = 2, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 32, slots = 2, direct = 16, transposed_reads = 1, band = 8>
module attributes {rock.arch = "gfx950"} {
  memref.global "private" constant @constant_0 : memref<8xf16> = dense<[5.000000e-01, -1.000000e+00, 2.500000e-01, 2.000000e+00, 0.000000e+00, 1.500000e+00, -7.500000e-01, 1.000000e+00]>
  func.func @main(%arg0: memref<1024xf16> {rock.type = tensor<1x32x32xf16>}, %arg1: memref<1024xf16> {rock.type = tensor<1x32x32xf16>}, %arg2: memref<1024xf16> {rock.type = tensor<1x32x32xf16>}, %arg3: memref<1024xf16> {rock.type = tensor<1x32x32xf16>}, %arg4: memref<32xf32> {rock.in_place, rock.result = 1 : i64, rock.type = tensor<1x32x1xf32>}, %arg5: memref<1024xf16> {rock.result = 0 : i64, rock.type = tensor<1x32x32xf16>}) attributes {rock.kernel} {
    %0 = memref.get_global @constant_0 : memref<8xf16>
    %alloc = memref.alloc() : memref<1024xf16>
    rock.gridwise_gemm #rock.axes<m = 32, n = 32, k = 32> by #tiling attributes {fused = ["tosa.matmul", "tosa.add"], notes = ["perf_config: v4:16,16,4,16,16,16,8,1,6,2,0,0,1,1"], stem = "gemm_f16_m32_n32_k32"} a {
    ^bb0(%g: index, %m: index, %k: index):
      %1 = rock.read %arg0[%m * 32 + %k] : memref<1024xf16> -> f16
      rock.yield %1 : f16
    } b {
    ^bb0(%g: index, %n: index, %k: index):
      %1 = rock.read %arg1[%k * 32 + %n] : memref<1024xf16> -> f16
      rock.yield %1 : f16
    } epilogue {
    ^bb0(%g: index, %m: index, %n: index, %product: f32):
      %1 = rock.read %0[%n mod 8] : memref<8xf16> -> f16
      %2 = arith.extf %1 : f16 to f32
      %3 = arith.addf %product, %2 : f32
      %4 = arith.truncf %3 : f32 to f16
      rock.write %4 to %alloc[%m * 32 + %n] : f16 -> memref<1024xf16>
      rock.yield
    }
    rock.gridwise_attention #rock.axes<m = 32, n = 32, k = 32, j = 32> by #tiling1 attributes {fused = ["tosa.matmul", "tosa.cast", "tosa.mul", "tosa.exp", "tosa.sub", "tosa.reciprocal", "tosa.reduce_max", "tosa.reduce_sum"], notes = ["perf_config: attn:v3:32,32,32,4,32,16,16,8,1,4,2,0,1"], stem = "attention_f16_m32_n32_k32_j32"} queries {
    ^bb0(%g: index, %m: index, %k: index):
      %1 = rock.read %alloc[%m * 32 + %k] : memref<1024xf16> -> f16
      rock.yield %1 : f16
    } keys {
    ^bb0(%g: index, %k: index, %j: index):
      %1 = rock.read %arg2[%k * 32 + %j] : memref<1024xf16> -> f16
      rock.yield %1 : f16
    } values {
    ^bb0(%g: index, %n: index, %j: index):
      %1 = rock.read %arg3[%j * 32 + %n] : memref<1024xf16> -> f16
      rock.yield %1 : f16
    } scores {
    ^bb0(%g: index, %m: index, %j: index, %product: f32):
      rock.yield %product : f32
    } first_key {
    ^bb0(%g: index, %m: index):
      %c0_i32 = arith.constant 0 : i32
      rock.yield %c0_i32 : i32
    } last_key {
    ^bb0(%g: index, %m: index):
      %c31_i32 = arith.constant 31 : i32
      rock.yield %c31_i32 : i32
    } epilogue {
    ^bb0(%g: index, %m: index, %n: index, %part: index, %weighted: f32, %max: f32, %sum: f32):
      %cst = arith.constant 1.000000e+00 : f32
      %1 = arith.divf %cst, %sum : f32
      %2 = arith.mulf %weighted, %1 : f32
      %3 = arith.truncf %2 : f32 to f16
      rock.write %3 to %arg5[%m * 32 + %n] : f16 -> memref<1024xf16>
      rock.yield
    }
    %alloc_0 = memref.alloc() : memref<32xf32>
    rock.gridwise_rows #rock.axes<m = 32, k = 32> by #layout attributes {fused = ["tosa.reduce_sum", "tosa.cast", "tosa.add"]} {
    ^bb0(%m: index, %k: index):
      %1 = rock.read %arg4[%m] : memref<32xf32> -> f32
      %2 = rock.read %arg0[%m * 32 + %k] : memref<1024xf16> -> f16
      %3 = arith.extf %2 : f16 to f32
      %4 = rock.reduction "add" of %3 : f32 -> f32
      %5 = arith.addf %1, %4 : f32
      rock.write %5 to %alloc_0[%m] : f32 -> memref<32xf32>
      rock.yield
    }
    rock.gridwise_rows #rock.axes<m = 32> by #layout1 attributes {notes = ["copies a tensor, since one buffer cannot serve all its uses"]} {
    ^bb0(%m: index, %k: index):
      %1 = rock.read %alloc_0[%m] : memref<32xf32> -> f32
      rock.write %1 to %arg4[%m] : f32 -> memref<32xf32>
      rock.yield
    }
    return
  }
}
