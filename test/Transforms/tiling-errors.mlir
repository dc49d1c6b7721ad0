// Why the tiling of a gridwise kernel cannot work.
// RUN: rock-opt %s --rock-gridwise-to-blockwise --split-input-file --verify-diagnostics

#tiling = #rock.tiling<m = 16, n = 16, k = 32, j = 1, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 8, slots = 1, band = 1>
!in = memref<16384xf16>
!out = memref<4096xf32>
func.func @no_instruction(%in: !in, %out: !out) {
  // expected-error @+1 {{has a tiling that cannot work: gfx950 has no 16x16x8 matrix instruction for f16 and f16}}
  rock.gridwise_gemm #rock.axes<m = 64, n = 64, k = 128> by #tiling a {
  ^bb0(%g: index, %m: index, %k: index):
    %x = rock.read %in[%m * 128 + %k] : !in -> f16
    rock.yield %x : f16
  } b {
  ^bb0(%g: index, %n: index, %k: index):
    %x = rock.read %in[%n * 128 + %k] : !in -> f16
    rock.yield %x : f16
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: f32):
    rock.write %product to %out[%m * 64 + %n] : f32 -> !out
    rock.yield
  }
  return
}

// -----

#tiling = #rock.tiling<m = 16, n = 16, k = 32, j = 1, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 32, slots = 1, band = 1>
!in = memref<16384xf8E4M3FN>
!out = memref<4096xf32>
!scales = memref<512xi8>
func.func @unused_exponents(%in: !in, %out: !out, %scales: !scales) {
  // expected-error @+1 {{has a tiling that cannot work: exponents need an instruction that takes them, and floats under 8 bits need exponents}}
  rock.gridwise_gemm #rock.axes<m = 64, n = 64, k = 128> by #tiling a {
  ^bb0(%g: index, %m: index, %k: index):
    %x = rock.read %in[%m * 128 + %k] : !in -> f8E4M3FN
    %scale = rock.read %scales[%m * 8 + %k floordiv 32] : !scales -> i8
    rock.yield %x, %scale : f8E4M3FN, i8
  } b {
  ^bb0(%g: index, %n: index, %k: index):
    %x = rock.read %in[%n * 128 + %k] : !in -> f8E4M3FN
    %scale = rock.read %scales[%n * 8 + %k floordiv 32] : !scales -> i8
    rock.yield %x, %scale : f8E4M3FN, i8
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: f32):
    rock.write %product to %out[%m * 64 + %n] : f32 -> !out
    rock.yield
  }
  return
}

// -----

#tiling = #rock.tiling<m = 16, n = 16, k = 128, j = 1, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 128, slots = 1, band = 1>
!in = memref<16384xi8>
!out = memref<4096xf32>
func.func @no_exponents(%in: !in, %out: !out) {
  // expected-error @+1 {{has a tiling that cannot work: exponents need an instruction that takes them, and floats under 8 bits need exponents}}
  rock.gridwise_gemm #rock.axes<m = 64, n = 64, k = 128> by #tiling a {
  ^bb0(%g: index, %m: index, %k: index):
    %byte = rock.read %in[%m * 128 + %k] : !in -> i8
    %wide = arith.sitofp %byte : i8 to f32
    %x = arith.truncf %wide : f32 to f4E2M1FN
    rock.yield %x : f4E2M1FN
  } b {
  ^bb0(%g: index, %n: index, %k: index):
    %byte = rock.read %in[%n * 128 + %k] : !in -> i8
    %wide = arith.sitofp %byte : i8 to f32
    %x = arith.truncf %wide : f32 to f4E2M1FN
    rock.yield %x : f4E2M1FN
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: f32):
    rock.write %product to %out[%m * 64 + %n] : f32 -> !out
    rock.yield
  }
  return
}

// -----

#tiling = #rock.tiling<m = 64, n = 64, k = 64, j = 1, m_waves = 4, n_waves = 1, j_waves = 1, mma_size = 64, mma_depth = 16, slots = 1, band = 1, holds_a = 1>
!in = memref<16384xf16>
!out = memref<4096xf32>
func.func @group_with_norm(%in: !in, %out: !out) attributes {rock.arch = "sm_90a"} {
  // expected-error @+1 {{has a tiling that cannot work: an instruction that reads LDS cannot take a held A}}
  rock.gridwise_gemm #rock.axes<m = 64, n = 64, k = 128> by #tiling a {
  ^bb0(%g: index, %m: index, %k: index):
    %x = rock.read %in[%m * 128 + %k] : !in -> f16
    %most = rock.reduction "maximum" of %x : f16 -> f16
    %y = arith.subf %x, %most : f16
    rock.yield %y : f16
  } b {
  ^bb0(%g: index, %n: index, %k: index):
    %x = rock.read %in[%n * 128 + %k] : !in -> f16
    rock.yield %x : f16
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: f32):
    rock.write %product to %out[%m * 64 + %n] : f32 -> !out
    rock.yield
  }
  return
}

// -----

#tiling = #rock.tiling<m = 64, n = 64, k = 64, j = 1, m_waves = 4, n_waves = 1, j_waves = 1, mma_size = 64, mma_depth = 32, slots = 1, band = 1>
!in = memref<16384xi8>
!out = memref<4096xi32>
func.func @group_with_zero_point(%in: !in, %out: !out) attributes {rock.arch = "sm_90a"} {
  // expected-error @+1 {{has a tiling that cannot work: an instruction that reads LDS cannot sum an operand for its zero point}}
  rock.gridwise_gemm #rock.axes<m = 64, n = 64, k = 128> by #tiling a {
  ^bb0(%g: index, %m: index, %k: index):
    %x = rock.read %in[%m * 128 + %k] : !in -> i8
    rock.yield %x : i8
  } b {
  ^bb0(%g: index, %n: index, %k: index):
    %x = rock.read %in[%n * 128 + %k] : !in -> i8
    rock.yield %x : i8
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: i32, %other: i32):
    %both = arith.subi %product, %other : i32
    rock.write %both to %out[%m * 64 + %n] : i32 -> !out
    rock.yield
  }
  return
}

// -----

#tiling = #rock.tiling<m = 64, n = 256, k = 64, j = 1, m_waves = 4, n_waves = 1, j_waves = 1, mma_size = 64, mma_depth = 16, slots = 1, band = 1>
!in = memref<16384xf16>
!out = memref<4096xf32>
module attributes {rock.arch = "sm_90a"} {
  func.func @widest_wave(%in: !in, %out: !out) {
    rock.gridwise_gemm #rock.axes<m = 64, n = 64, k = 128> by #tiling a {
    ^bb0(%g: index, %m: index, %k: index):
      %x = rock.read %in[%m * 128 + %k] : !in -> f16
      rock.yield %x : f16
    } b {
    ^bb0(%g: index, %n: index, %k: index):
      %x = rock.read %in[%n * 128 + %k] : !in -> f16
      rock.yield %x : f16
    } epilogue {
    ^bb0(%g: index, %m: index, %n: index, %product: f32):
      rock.write %product to %out[%m * 64 + %n] : f32 -> !out
      rock.yield
    }
    return
  }
}

// -----

#tiling = #rock.tiling<m = 64, n = 272, k = 64, j = 1, m_waves = 4, n_waves = 1, j_waves = 1, mma_size = 64, mma_depth = 16, slots = 1, band = 1>
!in = memref<16384xf16>
!out = memref<4096xf32>
func.func @too_wide_a_wave(%in: !in, %out: !out) attributes {rock.arch = "sm_90a"} {
  // expected-error @+1 {{has a tiling that cannot work: a wave may take at most 256 of the N tile}}
  rock.gridwise_gemm #rock.axes<m = 64, n = 64, k = 128> by #tiling a {
  ^bb0(%g: index, %m: index, %k: index):
    %x = rock.read %in[%m * 128 + %k] : !in -> f16
    rock.yield %x : f16
  } b {
  ^bb0(%g: index, %n: index, %k: index):
    %x = rock.read %in[%n * 128 + %k] : !in -> f16
    rock.yield %x : f16
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: f32):
    rock.write %product to %out[%m * 64 + %n] : f32 -> !out
    rock.yield
  }
  return
}

// -----

#tiling = #rock.tiling<m = 16, n = 16, k = 32, j = 1, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 32, slots = 1, band = 1>
!in = memref<16384xf8E4M3FN>
!out = memref<4096xf32>
!scales = memref<512xf32>
func.func @scales_and_zero_point(%in: !in, %out: !out, %scales: !scales) {
  // expected-error @+1 {{has a tiling that cannot work: scales go with neither a zero point nor a norm}}
  rock.gridwise_gemm #rock.axes<m = 64, n = 64, k = 128> by #tiling a {
  ^bb0(%g: index, %m: index, %k: index):
    %x = rock.read %in[%m * 128 + %k] : !in -> f8E4M3FN
    %scale = rock.read %scales[%m * 8 + %k floordiv 32] : !scales -> f32
    rock.yield %x, %scale : f8E4M3FN, f32
  } b {
  ^bb0(%g: index, %n: index, %k: index):
    %x = rock.read %in[%n * 128 + %k] : !in -> f8E4M3FN
    %scale = rock.read %scales[%n * 8 + %k floordiv 32] : !scales -> f32
    rock.yield %x, %scale : f8E4M3FN, f32
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: f32, %other: f32):
    %both = arith.subf %product, %other : f32
    rock.write %both to %out[%m * 64 + %n] : f32 -> !out
    rock.yield
  }
  return
}

// -----

#tiling = #rock.tiling<m = 16, n = 16, k = 32, j = 1, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 32, slots = 1, band = 1, holds_a = 1>
!in = memref<16384xf16>
!out = memref<4096xf32>
!scales = memref<512xf32>
func.func @scales_and_norm(%in: !in, %out: !out, %scales: !scales) {
  // expected-error @+1 {{has a tiling that cannot work: scales go with neither a zero point nor a norm}}
  rock.gridwise_gemm #rock.axes<m = 64, n = 64, k = 128> by #tiling a {
  ^bb0(%g: index, %m: index, %k: index):
    %x = rock.read %in[%m * 128 + %k] : !in -> f16
    %most = rock.reduction "maximum" of %x : f16 -> f16
    %y = arith.subf %x, %most : f16
    %scale = rock.read %scales[%m * 8 + %k floordiv 32] : !scales -> f32
    rock.yield %y, %scale : f16, f32
  } b {
  ^bb0(%g: index, %n: index, %k: index):
    %x = rock.read %in[%n * 128 + %k] : !in -> f16
    %scale = rock.read %scales[%n * 8 + %k floordiv 32] : !scales -> f32
    rock.yield %x, %scale : f16, f32
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: f32):
    rock.write %product to %out[%m * 64 + %n] : f32 -> !out
    rock.yield
  }
  return
}

// -----

#tiling = #rock.tiling<m = 16, n = 16, k = 32, j = 1, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 32, slots = 1, band = 1>
!in = memref<16384xf8E4M3FN>
!out = memref<4096xf32>
!scales = memref<512xf32>
func.func @step_of_one_block(%in: !in, %out: !out, %scales: !scales) {
  rock.gridwise_gemm #rock.axes<m = 64, n = 64, k = 128> by #tiling a {
  ^bb0(%g: index, %m: index, %k: index):
    %x = rock.read %in[%m * 128 + %k] : !in -> f8E4M3FN
    %scale = rock.read %scales[%m * 8 + %k floordiv 32] : !scales -> f32
    rock.yield %x, %scale : f8E4M3FN, f32
  } b {
  ^bb0(%g: index, %n: index, %k: index):
    %x = rock.read %in[%n * 128 + %k] : !in -> f8E4M3FN
    %scale = rock.read %scales[%n * 8 + %k floordiv 32] : !scales -> f32
    rock.yield %x, %scale : f8E4M3FN, f32
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: f32):
    rock.write %product to %out[%m * 64 + %n] : f32 -> !out
    rock.yield
  }
  return
}

// -----

#tiling = #rock.tiling<m = 16, n = 16, k = 64, j = 1, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 32, slots = 1, band = 1>
!in = memref<16384xf8E4M3FN>
!out = memref<4096xf32>
!scales = memref<512xf32>
func.func @step_of_two_blocks(%in: !in, %out: !out, %scales: !scales) {
  // expected-error @+1 {{has a tiling that cannot work: a wave's step along K must lie within a block of the scales}}
  rock.gridwise_gemm #rock.axes<m = 64, n = 64, k = 128> by #tiling a {
  ^bb0(%g: index, %m: index, %k: index):
    %x = rock.read %in[%m * 128 + %k] : !in -> f8E4M3FN
    %scale = rock.read %scales[%m * 8 + %k floordiv 32] : !scales -> f32
    rock.yield %x, %scale : f8E4M3FN, f32
  } b {
  ^bb0(%g: index, %n: index, %k: index):
    %x = rock.read %in[%n * 128 + %k] : !in -> f8E4M3FN
    %scale = rock.read %scales[%n * 8 + %k floordiv 32] : !scales -> f32
    rock.yield %x, %scale : f8E4M3FN, f32
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: f32):
    rock.write %product to %out[%m * 64 + %n] : f32 -> !out
    rock.yield
  }
  return
}

// -----

#tiling = #rock.tiling<m = 16, n = 16, k = 128, j = 1, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 128, slots = 1, band = 1, holds_a = 1>
!in = memref<16384xf8E4M3FN>
!out = memref<4096xf32>
!scales = memref<512xi8>
func.func @held_with_exponents(%in: !in, %out: !out, %scales: !scales) {
  // expected-error @+1 {{has a tiling that cannot work: an instruction that takes exponents needs packed codes, and no held A}}
  rock.gridwise_gemm #rock.axes<m = 64, n = 64, k = 128> by #tiling a {
  ^bb0(%g: index, %m: index, %k: index):
    %x = rock.read %in[%m * 128 + %k] : !in -> f8E4M3FN
    %scale = rock.read %scales[%m * 8 + %k floordiv 32] : !scales -> i8
    rock.yield %x, %scale : f8E4M3FN, i8
  } b {
  ^bb0(%g: index, %n: index, %k: index):
    %x = rock.read %in[%n * 128 + %k] : !in -> f8E4M3FN
    %scale = rock.read %scales[%n * 8 + %k floordiv 32] : !scales -> i8
    rock.yield %x, %scale : f8E4M3FN, i8
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: f32):
    rock.write %product to %out[%m * 64 + %n] : f32 -> !out
    rock.yield
  }
  return
}

// -----

#tiling = #rock.tiling<m = 16, n = 16, k = 128, j = 1, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 128, slots = 1, band = 1>
!in = memref<16384xi8>
!out = memref<4096xf32>
!scales = memref<512xi8>
func.func @codes_are_not_packed(%in: !in, %out: !out, %scales: !scales) {
  // expected-error @+1 {{has a tiling that cannot work: an instruction that takes exponents needs packed codes, and no held A}}
  rock.gridwise_gemm #rock.axes<m = 64, n = 64, k = 128> by #tiling a {
  ^bb0(%g: index, %m: index, %k: index):
    %x = arith.constant 1.0 : f4E2M1FN
    %scale = rock.read %scales[%m * 8 + %k floordiv 32] : !scales -> i8
    rock.yield %x, %scale : f4E2M1FN, i8
  } b {
  ^bb0(%g: index, %n: index, %k: index):
    %x = arith.constant 1.0 : f4E2M1FN
    %scale = rock.read %scales[%n * 8 + %k floordiv 32] : !scales -> i8
    rock.yield %x, %scale : f4E2M1FN, i8
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: f32):
    rock.write %product to %out[%m * 64 + %n] : f32 -> !out
    rock.yield
  }
  return
}

// -----

#tiling = #rock.tiling<m = 16, n = 16, k = 128, j = 1, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 128, slots = 1, band = 1>
!in = memref<16384xf8E4M3FN>
!out = memref<4096xf32>
!scales = memref<512xi8>
func.func @short_blocks(%in: !in, %out: !out, %scales: !scales) {
  // expected-error @+1 {{has a tiling that cannot work: its exponents change within a block}}
  rock.gridwise_gemm #rock.axes<m = 64, n = 64, k = 128> by #tiling a {
  ^bb0(%g: index, %m: index, %k: index):
    %x = rock.read %in[%m * 128 + %k] : !in -> f8E4M3FN
    %scale = rock.read %scales[%m * 8 + %k floordiv 16] : !scales -> i8
    rock.yield %x, %scale : f8E4M3FN, i8
  } b {
  ^bb0(%g: index, %n: index, %k: index):
    %x = rock.read %in[%n * 128 + %k] : !in -> f8E4M3FN
    %scale = rock.read %scales[%n * 8 + %k floordiv 16] : !scales -> i8
    rock.yield %x, %scale : f8E4M3FN, i8
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: f32):
    rock.write %product to %out[%m * 64 + %n] : f32 -> !out
    rock.yield
  }
  return
}

// -----

#tiling = #rock.tiling<m = 16, n = 16, k = 128, j = 1, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 64, slots = 1, band = 1, k_waves = 2>
!in = memref<16384xi8>
!out = memref<4096xi32>
func.func @zero_point_along_k(%in: !in, %out: !out) {
  // expected-error @+1 {{has a tiling that cannot work: waves along K cannot sum an operand for its zero point}}
  rock.gridwise_gemm #rock.axes<m = 64, n = 64, k = 128> by #tiling a {
  ^bb0(%g: index, %m: index, %k: index):
    %x = rock.read %in[%m * 128 + %k] : !in -> i8
    rock.yield %x : i8
  } b {
  ^bb0(%g: index, %n: index, %k: index):
    %x = rock.read %in[%n * 128 + %k] : !in -> i8
    rock.yield %x : i8
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: i32, %other: i32):
    %both = arith.subi %product, %other : i32
    rock.write %both to %out[%m * 64 + %n] : i32 -> !out
    rock.yield
  }
  return
}

// -----

#tiling = #rock.tiling<m = 16, n = 16, k = 32, j = 1, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 32, slots = 1, band = 1>
!in = memref<16384xf16>
!out = memref<4096xf32>
func.func @norm_is_not_held(%in: !in, %out: !out) {
  // expected-error @+1 {{has a tiling that cannot work: an A with reductions must be held}}
  rock.gridwise_gemm #rock.axes<m = 64, n = 64, k = 128> by #tiling a {
  ^bb0(%g: index, %m: index, %k: index):
    %x = rock.read %in[%m * 128 + %k] : !in -> f16
    %most = rock.reduction "maximum" of %x : f16 -> f16
    %y = arith.subf %x, %most : f16
    rock.yield %y : f16
  } b {
  ^bb0(%g: index, %n: index, %k: index):
    %x = rock.read %in[%n * 128 + %k] : !in -> f16
    rock.yield %x : f16
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: f32):
    rock.write %product to %out[%m * 64 + %n] : f32 -> !out
    rock.yield
  }
  return
}

// -----

#tiling = #rock.tiling<m = 64, n = 64, k = 64, j = 1, m_waves = 4, n_waves = 1, j_waves = 1, mma_size = 64, mma_depth = 16, slots = 1, band = 1, k_waves = 2>
!in = memref<16384xf16>
!out = memref<4096xf32>
func.func @group_along_k(%in: !in, %out: !out) attributes {rock.arch = "sm_90a"} {
  // expected-error @+1 {{has a tiling that cannot work: an instruction that reads LDS takes neither waves along K nor a held A}}
  rock.gridwise_gemm #rock.axes<m = 64, n = 64, k = 128> by #tiling a {
  ^bb0(%g: index, %m: index, %k: index):
    %x = rock.read %in[%m * 128 + %k] : !in -> f16
    rock.yield %x : f16
  } b {
  ^bb0(%g: index, %n: index, %k: index):
    %x = rock.read %in[%n * 128 + %k] : !in -> f16
    rock.yield %x : f16
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: f32):
    rock.write %product to %out[%m * 64 + %n] : f32 -> !out
    rock.yield
  }
  return
}

// -----

#tiling = #rock.tiling<m = 64, n = 64, k = 64, j = 1, m_waves = 4, n_waves = 1, j_waves = 1, mma_size = 64, mma_depth = 16, slots = 1, band = 1, holds_a = 1>
!in = memref<16384xf16>
!out = memref<4096xf32>
func.func @group_holds_a(%in: !in, %out: !out) attributes {rock.arch = "sm_90a"} {
  // expected-error @+1 {{has a tiling that cannot work: an instruction that reads LDS takes neither waves along K nor a held A}}
  rock.gridwise_gemm #rock.axes<m = 64, n = 64, k = 128> by #tiling a {
  ^bb0(%g: index, %m: index, %k: index):
    %x = rock.read %in[%m * 128 + %k] : !in -> f16
    rock.yield %x : f16
  } b {
  ^bb0(%g: index, %n: index, %k: index):
    %x = rock.read %in[%n * 128 + %k] : !in -> f16
    rock.yield %x : f16
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: f32):
    rock.write %product to %out[%m * 64 + %n] : f32 -> !out
    rock.yield
  }
  return
}

// -----

#tiling = #rock.tiling<m = 64, n = 128, k = 64, j = 1, m_waves = 4, n_waves = 1, j_waves = 1, mma_size = 64, mma_depth = 16, slots = 1, band = 1>
!in = memref<16384xf16>
!out = memref<4096xf32>
module attributes {rock.arch = "sm_90a"} {
  func.func @widest_siblings(%in: !in, %out: !out) {
    rock.gridwise_gemm #rock.axes<m = 64, n = 64, k = 128, s = 2> by #tiling a {
    ^bb0(%g: index, %m: index, %k: index):
      %x = rock.read %in[%m * 128 + %k] : !in -> f16
      rock.yield %x : f16
    } b {
    ^bb0(%g: index, %n: index, %k: index, %s: index):
      %x = rock.read %in[%n * 128 + %k + %s * 8192] : !in -> f16
      rock.yield %x : f16
    } epilogue {
    ^bb0(%g: index, %m: index, %n: index, %product: f32, %other: f32):
      %both = arith.subf %product, %other : f32
      rock.write %both to %out[%m * 64 + %n] : f32 -> !out
      rock.yield
    }
    return
  }
}

// -----

#tiling = #rock.tiling<m = 64, n = 144, k = 64, j = 1, m_waves = 4, n_waves = 1, j_waves = 1, mma_size = 64, mma_depth = 16, slots = 1, band = 1>
!in = memref<16384xf16>
!out = memref<4096xf32>
func.func @too_wide_siblings(%in: !in, %out: !out) attributes {rock.arch = "sm_90a"} {
  // expected-error @+1 {{has a tiling that cannot work: one instruction must take the tiles of all its siblings}}
  rock.gridwise_gemm #rock.axes<m = 64, n = 64, k = 128, s = 2> by #tiling a {
  ^bb0(%g: index, %m: index, %k: index):
    %x = rock.read %in[%m * 128 + %k] : !in -> f16
    rock.yield %x : f16
  } b {
  ^bb0(%g: index, %n: index, %k: index, %s: index):
    %x = rock.read %in[%n * 128 + %k + %s * 8192] : !in -> f16
    rock.yield %x : f16
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: f32, %other: f32):
    %both = arith.subf %product, %other : f32
    rock.write %both to %out[%m * 64 + %n] : f32 -> !out
    rock.yield
  }
  return
}

// -----

#tiling = #rock.tiling<m = 64, n = 64, k = 64, j = 1, m_waves = 4, n_waves = 2, j_waves = 1, mma_size = 64, mma_depth = 16, slots = 1, band = 1>
!in = memref<16384xf16>
!out = memref<4096xf32>
func.func @siblings_in_two_waves(%in: !in, %out: !out) attributes {rock.arch = "sm_90a"} {
  // expected-error @+1 {{has a tiling that cannot work: one instruction must take the tiles of all its siblings}}
  rock.gridwise_gemm #rock.axes<m = 64, n = 64, k = 128, s = 2> by #tiling a {
  ^bb0(%g: index, %m: index, %k: index):
    %x = rock.read %in[%m * 128 + %k] : !in -> f16
    rock.yield %x : f16
  } b {
  ^bb0(%g: index, %n: index, %k: index, %s: index):
    %x = rock.read %in[%n * 128 + %k + %s * 8192] : !in -> f16
    rock.yield %x : f16
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: f32, %other: f32):
    %both = arith.subf %product, %other : f32
    rock.write %both to %out[%m * 64 + %n] : f32 -> !out
    rock.yield
  }
  return
}

// -----

#tiling = #rock.tiling<m = 64, n = 64, k = 128, j = 1, m_waves = 4, n_waves = 1, j_waves = 1, mma_size = 64, mma_depth = 16, slots = 1, band = 1>
!in = memref<16384xf16>
!out = memref<4096xf32>
func.func @siblings_in_two_lines(%in: !in, %out: !out) attributes {rock.arch = "sm_90a"} {
  // expected-error @+1 {{has a tiling that cannot work: one instruction must take the tiles of all its siblings}}
  rock.gridwise_gemm #rock.axes<m = 64, n = 64, k = 128, s = 2> by #tiling a {
  ^bb0(%g: index, %m: index, %k: index):
    %x = rock.read %in[%m * 128 + %k] : !in -> f16
    rock.yield %x : f16
  } b {
  ^bb0(%g: index, %n: index, %k: index, %s: index):
    %x = rock.read %in[%n * 128 + %k + %s * 8192] : !in -> f16
    rock.yield %x : f16
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: f32, %other: f32):
    %both = arith.subf %product, %other : f32
    rock.write %both to %out[%m * 64 + %n] : f32 -> !out
    rock.yield
  }
  return
}

// -----

#tiling = #rock.tiling<m = 64, n = 64, k = 48, j = 1, m_waves = 4, n_waves = 1, j_waves = 1, mma_size = 64, mma_depth = 16, slots = 1, band = 1>
!in = memref<16384xf16>
!out = memref<4096xf32>
func.func @siblings_in_odd_steps(%in: !in, %out: !out) attributes {rock.arch = "sm_90a"} {
  // expected-error @+1 {{has a tiling that cannot work: one instruction must take the tiles of all its siblings}}
  rock.gridwise_gemm #rock.axes<m = 64, n = 64, k = 128, s = 2> by #tiling a {
  ^bb0(%g: index, %m: index, %k: index):
    %x = rock.read %in[%m * 128 + %k] : !in -> f16
    rock.yield %x : f16
  } b {
  ^bb0(%g: index, %n: index, %k: index, %s: index):
    %x = rock.read %in[%n * 128 + %k + %s * 8192] : !in -> f16
    rock.yield %x : f16
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: f32, %other: f32):
    %both = arith.subf %product, %other : f32
    rock.write %both to %out[%m * 64 + %n] : f32 -> !out
    rock.yield
  }
  return
}

// -----

#tiling = #rock.tiling<m = 16, n = 32, k = 64, j = 32, m_waves = 1, n_waves = 2, j_waves = 1, mma_size = 16, mma_depth = 32, slots = 1, band = 1>
func.func @waves_along_values(%x: f16, %v: f16, %key: i32) {
  // expected-error @+1 {{has a tiling that cannot work: attention takes all of a head in one step, with no waves along N}}
  rock.gridwise_attention #rock.axes<m = 64, n = 32, k = 64, j = 64> by #tiling
    queries { ^bb0(%g: index, %m: index, %k: index): rock.yield %x : f16 }
    keys { ^bb0(%g: index, %k: index, %j: index): rock.yield %x : f16 }
    values { ^bb0(%g: index, %n: index, %j: index): rock.yield %v : f16 }
    scores { ^bb0(%g: index, %m: index, %j: index, %s: f32): rock.yield %s : f32 }
    first_key { ^bb0(%g: index, %m: index): rock.yield %key : i32 }
    last_key { ^bb0(%g: index, %m: index): rock.yield %key : i32 }
    epilogue { ^bb0(%g: index, %m: index, %n: index, %part: index): rock.yield }
  return
}

// -----

#tiling = #rock.tiling<m = 16, n = 32, k = 64, j = 32, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 32, slots = 1, band = 1, k_waves = 2>
func.func @waves_along_head(%x: f16, %v: f16, %key: i32) {
  // expected-error @+1 {{has a tiling that cannot work: attention takes all of a head in one step, with no waves along N}}
  rock.gridwise_attention #rock.axes<m = 64, n = 32, k = 64, j = 64> by #tiling
    queries { ^bb0(%g: index, %m: index, %k: index): rock.yield %x : f16 }
    keys { ^bb0(%g: index, %k: index, %j: index): rock.yield %x : f16 }
    values { ^bb0(%g: index, %n: index, %j: index): rock.yield %v : f16 }
    scores { ^bb0(%g: index, %m: index, %j: index, %s: f32): rock.yield %s : f32 }
    first_key { ^bb0(%g: index, %m: index): rock.yield %key : i32 }
    last_key { ^bb0(%g: index, %m: index): rock.yield %key : i32 }
    epilogue { ^bb0(%g: index, %m: index, %n: index, %part: index): rock.yield }
  return
}

// -----

#tiling = #rock.tiling<m = 16, n = 32, k = 64, j = 32, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 32, slots = 1, band = 1, holds_a = 1>
func.func @holds_queries(%x: f16, %v: f16, %key: i32) {
  // expected-error @+1 {{has a tiling that cannot work: attention takes all of a head in one step, with no waves along N}}
  rock.gridwise_attention #rock.axes<m = 64, n = 32, k = 64, j = 64> by #tiling
    queries { ^bb0(%g: index, %m: index, %k: index): rock.yield %x : f16 }
    keys { ^bb0(%g: index, %k: index, %j: index): rock.yield %x : f16 }
    values { ^bb0(%g: index, %n: index, %j: index): rock.yield %v : f16 }
    scores { ^bb0(%g: index, %m: index, %j: index, %s: f32): rock.yield %s : f32 }
    first_key { ^bb0(%g: index, %m: index): rock.yield %key : i32 }
    last_key { ^bb0(%g: index, %m: index): rock.yield %key : i32 }
    epilogue { ^bb0(%g: index, %m: index, %n: index, %part: index): rock.yield }
  return
}

// -----

#tiling = #rock.tiling<m = 16, n = 32, k = 32, j = 32, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 32, slots = 1, band = 1>
func.func @half_a_head(%x: f16, %v: f16, %key: i32) {
  // expected-error @+1 {{has a tiling that cannot work: attention takes all of a head in one step, with no waves along N}}
  rock.gridwise_attention #rock.axes<m = 64, n = 32, k = 64, j = 64> by #tiling
    queries { ^bb0(%g: index, %m: index, %k: index): rock.yield %x : f16 }
    keys { ^bb0(%g: index, %k: index, %j: index): rock.yield %x : f16 }
    values { ^bb0(%g: index, %n: index, %j: index): rock.yield %v : f16 }
    scores { ^bb0(%g: index, %m: index, %j: index, %s: f32): rock.yield %s : f32 }
    first_key { ^bb0(%g: index, %m: index): rock.yield %key : i32 }
    last_key { ^bb0(%g: index, %m: index): rock.yield %key : i32 }
    epilogue { ^bb0(%g: index, %m: index, %n: index, %part: index): rock.yield }
  return
}

// -----

#tiling = #rock.tiling<m = 64, n = 64, k = 64, j = 64, m_waves = 4, n_waves = 1, j_waves = 1, mma_size = 64, mma_depth = 16, slots = 1, band = 1>
func.func @queries_in_registers(%x: f16, %v: f16, %key: i32) attributes {rock.arch = "sm_90a"} {
  // expected-error @+1 {{has a tiling that cannot work: its instruction must read the queries from LDS}}
  rock.gridwise_attention #rock.axes<m = 64, n = 32, k = 64, j = 64> by #tiling
    queries { ^bb0(%g: index, %m: index, %k: index): rock.yield %x : f16 }
    keys { ^bb0(%g: index, %k: index, %j: index): rock.yield %x : f16 }
    values { ^bb0(%g: index, %n: index, %j: index): rock.yield %v : f16 }
    scores { ^bb0(%g: index, %m: index, %j: index, %s: f32): rock.yield %s : f32 }
    first_key { ^bb0(%g: index, %m: index): rock.yield %key : i32 }
    last_key { ^bb0(%g: index, %m: index): rock.yield %key : i32 }
    epilogue { ^bb0(%g: index, %m: index, %n: index, %part: index): rock.yield }
  return
}

// -----

#tiling = #rock.tiling<m = 64, n = 64, k = 64, j = 64, m_waves = 4, n_waves = 1, j_waves = 1, mma_size = 64, mma_depth = 16, slots = 1, band = 1, queries_in_lds = 1>
func.func @group_with_8_bit_values(%x: f16, %v: f8E4M3FN, %key: i32) attributes {rock.arch = "sm_90a"} {
  // expected-error @+1 {{has a tiling that cannot work: an instruction that reads LDS takes its weights only as 16-bit floats}}
  rock.gridwise_attention #rock.axes<m = 64, n = 32, k = 64, j = 64> by #tiling
    queries { ^bb0(%g: index, %m: index, %k: index): rock.yield %x : f16 }
    keys { ^bb0(%g: index, %k: index, %j: index): rock.yield %x : f16 }
    values { ^bb0(%g: index, %n: index, %j: index): rock.yield %v : f8E4M3FN }
    scores { ^bb0(%g: index, %m: index, %j: index, %s: f32): rock.yield %s : f32 }
    first_key { ^bb0(%g: index, %m: index): rock.yield %key : i32 }
    last_key { ^bb0(%g: index, %m: index): rock.yield %key : i32 }
    epilogue { ^bb0(%g: index, %m: index, %n: index, %part: index): rock.yield }
  return
}

// -----

#tiling = #rock.tiling<m = 16, n = 32, k = 64, j = 16, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 32, slots = 1, band = 1>
func.func @too_few_keys(%x: f16, %v: f8E4M3FN, %key: i32) {
  // expected-error @+1 {{has a tiling that cannot work: no matrix instruction fits the 16 keys of a wave}}
  rock.gridwise_attention #rock.axes<m = 64, n = 32, k = 64, j = 64> by #tiling
    queries { ^bb0(%g: index, %m: index, %k: index): rock.yield %x : f16 }
    keys { ^bb0(%g: index, %k: index, %j: index): rock.yield %x : f16 }
    values { ^bb0(%g: index, %n: index, %j: index): rock.yield %v : f8E4M3FN }
    scores { ^bb0(%g: index, %m: index, %j: index, %s: f32): rock.yield %s : f32 }
    first_key { ^bb0(%g: index, %m: index): rock.yield %key : i32 }
    last_key { ^bb0(%g: index, %m: index): rock.yield %key : i32 }
    epilogue { ^bb0(%g: index, %m: index, %n: index, %part: index): rock.yield }
  return
}

// -----

#layout = #rock.layout<lanes = "64 k*1">
!rows = memref<4096xi32>
func.func @scans_a_whole_row(%rows: !rows) {
  rock.gridwise_rows #rock.axes<m = 64, k = 64> by #layout {
  ^bb0(%m: index, %k: index):
    %x = rock.read %rows[%m * 64 + %k] : !rows -> i32
    %y = rock.prefix "add" of %x : i32 -> i32
    rock.write %y to %rows[%m * 64 + %k] : i32 -> !rows
    rock.yield
  }
  return
}

// -----

#layout = #rock.layout<lanes = "32 k*1, 2 m*1">
!rows = memref<4096xi32>
func.func @scans_half_a_row(%rows: !rows) {
  // expected-error @+1 {{has a tiling that cannot work: a row that is scanned or sorted must be held whole}}
  rock.gridwise_rows #rock.axes<m = 64, k = 64> by #layout {
  ^bb0(%m: index, %k: index):
    %x = rock.read %rows[%m * 64 + %k] : !rows -> i32
    %y = rock.prefix "add" of %x : i32 -> i32
    rock.write %y to %rows[%m * 64 + %k] : i32 -> !rows
    rock.yield
  }
  return
}

// -----

#layout = #rock.layout<lanes = "32 k*1, 2 m*1">
!rows = memref<4096xi32>
func.func @sorts_half_a_row(%rows: !rows) {
  // expected-error @+1 {{has a tiling that cannot work: a row that is scanned or sorted must be held whole}}
  rock.gridwise_rows #rock.axes<m = 64, k = 64> by #layout {
  ^bb0(%m: index, %k: index):
    %x = rock.read %rows[%m * 64 + %k] : !rows -> i32
    %y = rock.sorted %x : i32 -> i32
    rock.write %y to %rows[%m * 64 + %k] : i32 -> !rows
    rock.yield
  }
  return
}

// -----

#layout = #rock.layout<lanes = "32 k*1">
!rows = memref<4096xi32>
func.func @half_a_wave(%rows: !rows) {
  // expected-error @+1 {{has a tiling that cannot work: it must lay whole waves, and no more than a workgroup has, along m and k}}
  rock.gridwise_rows #rock.axes<m = 64, k = 64> by #layout {
  ^bb0(%m: index, %k: index):
    %x = rock.read %rows[%m * 64 + %k] : !rows -> i32
    %y = rock.reduction "add" of %x : i32 -> i32
    rock.write %y to %rows[%m * 64] : i32 -> !rows
    rock.yield
  }
  return
}

// -----

#layout = #rock.layout<lanes = "64 k*1", waves = "16 m*1">
!rows = memref<4096xi32>
func.func @most_waves(%rows: !rows) {
  rock.gridwise_rows #rock.axes<m = 64, k = 64> by #layout {
  ^bb0(%m: index, %k: index):
    %x = rock.read %rows[%m * 64 + %k] : !rows -> i32
    %y = rock.reduction "add" of %x : i32 -> i32
    rock.write %y to %rows[%m * 64] : i32 -> !rows
    rock.yield
  }
  return
}

// -----

#layout = #rock.layout<lanes = "64 k*1", waves = "17 m*1">
!rows = memref<4096xi32>
func.func @too_many_waves(%rows: !rows) {
  // expected-error @+1 {{has a tiling that cannot work: it must lay whole waves, and no more than a workgroup has, along m and k}}
  rock.gridwise_rows #rock.axes<m = 64, k = 64> by #layout {
  ^bb0(%m: index, %k: index):
    %x = rock.read %rows[%m * 64 + %k] : !rows -> i32
    %y = rock.reduction "add" of %x : i32 -> i32
    rock.write %y to %rows[%m * 64] : i32 -> !rows
    rock.yield
  }
  return
}

// -----

#layout = #rock.layout<registers = "2 n*1", lanes = "64 k*1">
!rows = memref<4096xi32>
func.func @along_n(%rows: !rows) {
  // expected-error @+1 {{has a tiling that cannot work: it must lay whole waves, and no more than a workgroup has, along m and k}}
  rock.gridwise_rows #rock.axes<m = 64, k = 64> by #layout {
  ^bb0(%m: index, %k: index):
    %x = rock.read %rows[%m * 64 + %k] : !rows -> i32
    %y = rock.reduction "add" of %x : i32 -> i32
    rock.write %y to %rows[%m * 64] : i32 -> !rows
    rock.yield
  }
  return
}

// -----

#layout = #rock.layout<lanes = "64 k*1">
!rows = memref<4096xi32>
func.func @too_many_workgroups(%rows: !rows) {
  // expected-error @+1 {{this needs 2147483648 workgroups, which exceeds the limit of a kernel}}
  rock.gridwise_rows #rock.axes<m = 2147483648, k = 64> by #layout {
  ^bb0(%m: index, %k: index):
    %x = rock.read %rows[(%m mod 64) * 64 + %k] : !rows -> i32
    %y = rock.reduction "add" of %x : i32 -> i32
    rock.write %y to %rows[(%m mod 64) * 64] : i32 -> !rows
    rock.yield
  }
  return
}
