// Why a kernel cannot follow the one before it. Each case breaks one rule of @follows.
// RUN: rock-opt %s --rock-gridwise-to-blockwise --split-input-file --verify-diagnostics

#tiling = #rock.tiling<m = 16, n = 16, k = 64, j = 1, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 64, slots = 1, band = 1>
#layout = #rock.layout<lanes = "64 k*1">
!in = memref<16384xi8>
!out = memref<4096xi32>
func.func @follows(%in: !in, %out: !out) {
  rock.gridwise_gemm #rock.axes<m = 64, n = 64, k = 128> by #tiling a {
  ^bb0(%g: index, %m: index, %k: index):
    %x = rock.read %in[%m * 128 + %k] : !in -> i8
    rock.yield %x : i8
  } b {
  ^bb0(%g: index, %n: index, %k: index):
    %x = rock.read %in[%n * 128 + %k] : !in -> i8
    rock.yield %x : i8
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: i32):
    rock.write %product to %out[%m * 64 + %n] : i32 -> !out
    rock.yield
  }
  rock.gridwise_rows #rock.axes<m = 64, k = 64> by #layout attributes {follows = #rock.axes<n = 4>} {
  ^bb0(%m: index, %k: index):
    %x = rock.read %out[%m * 64 + %k] : !out -> i32
    %y = rock.reduction "add" of %x : i32 -> i32
    rock.write %y to %out[%m * 64] : i32 -> !out
    rock.yield
  }
  return
}

// -----

#tiling = #rock.tiling<m = 16, n = 16, k = 64, j = 1, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 64, slots = 1, band = 1>
#layout = #rock.layout<lanes = "64 k*1">
!in = memref<16384xi8>
!out = memref<4096xi32>
func.func @product_follows(%in: !in, %out: !out) {
  rock.gridwise_gemm #rock.axes<m = 64, n = 64, k = 128> by #tiling a {
  ^bb0(%g: index, %m: index, %k: index):
    %x = rock.read %in[%m * 128 + %k] : !in -> i8
    rock.yield %x : i8
  } b {
  ^bb0(%g: index, %n: index, %k: index):
    %x = rock.read %in[%n * 128 + %k] : !in -> i8
    rock.yield %x : i8
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: i32):
    rock.write %product to %out[%m * 64 + %n] : i32 -> !out
    rock.yield
  }
  rock.gridwise_rows #rock.axes<m = 64, k = 64> by #layout attributes {follows = #rock.axes<n = 4>} {
  ^bb0(%m: index, %k: index):
    %x = rock.read %out[%m * 64 + %k] : !out -> i32
    %y = rock.reduction "add" of %x : i32 -> i32
    rock.write %y to %out[%m * 64] : i32 -> !out
    rock.yield
  }
  // expected-error @+1 {{has a tiling that cannot work: only row kernels can follow, and all in the same cells}}
  rock.gridwise_gemm #rock.axes<m = 64, n = 64, k = 128> by #tiling attributes {follows = #rock.axes<n = 4>} a {
  ^bb0(%g: index, %m: index, %k: index):
    %x = rock.read %in[%m * 128 + %k] : !in -> i8
    rock.yield %x : i8
  } b {
  ^bb0(%g: index, %n: index, %k: index):
    %x = rock.read %in[%n * 128 + %k] : !in -> i8
    rock.yield %x : i8
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: i32):
    rock.write %product to %out[%m * 64 + %n] : i32 -> !out
    rock.yield
  }
  return
}

// -----

#tiling = #rock.tiling<m = 16, n = 16, k = 64, j = 1, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 64, slots = 1, band = 1>
#layout = #rock.layout<lanes = "64 k*1">
!in = memref<16384xi8>
!out = memref<4096xi32>
func.func @other_cells(%in: !in, %out: !out) {
  rock.gridwise_gemm #rock.axes<m = 64, n = 64, k = 128> by #tiling a {
  ^bb0(%g: index, %m: index, %k: index):
    %x = rock.read %in[%m * 128 + %k] : !in -> i8
    rock.yield %x : i8
  } b {
  ^bb0(%g: index, %n: index, %k: index):
    %x = rock.read %in[%n * 128 + %k] : !in -> i8
    rock.yield %x : i8
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: i32):
    rock.write %product to %out[%m * 64 + %n] : i32 -> !out
    rock.yield
  }
  rock.gridwise_rows #rock.axes<m = 64, k = 64> by #layout attributes {follows = #rock.axes<n = 4>} {
  ^bb0(%m: index, %k: index):
    %x = rock.read %out[%m * 64 + %k] : !out -> i32
    %y = rock.reduction "add" of %x : i32 -> i32
    rock.write %y to %out[%m * 64] : i32 -> !out
    rock.yield
  }
  // expected-error @+1 {{has a tiling that cannot work: only row kernels can follow, and all in the same cells}}
  rock.gridwise_rows #rock.axes<m = 64, k = 64> by #layout attributes {follows = #rock.axes<m = 2, n = 4>} {
  ^bb0(%m: index, %k: index):
    %x = rock.read %out[%m * 64 + %k] : !out -> i32
    %y = rock.reduction "add" of %x : i32 -> i32
    rock.write %y to %out[%m * 64] : i32 -> !out
    rock.yield
  }
  return
}

// -----

#tiling = #rock.tiling<m = 16, n = 16, k = 64, j = 1, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 64, slots = 1, band = 1>
#layout = #rock.layout<lanes = "64 k*1">
!in = memref<16384xi8>
!out = memref<4096xi32>
func.func @after_a_reduction(%in: !in, %out: !out) {
  rock.gridwise_gemm #rock.axes<m = 64, n = 64, k = 128> by #tiling attributes {reduces = #rock.axes<n = 64>} a {
  ^bb0(%g: index, %m: index, %k: index):
    %x = rock.read %in[%m * 128 + %k] : !in -> i8
    rock.yield %x : i8
  } b {
  ^bb0(%g: index, %n: index, %k: index):
    %x = rock.read %in[%n * 128 + %k] : !in -> i8
    rock.yield %x : i8
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: i32):
    rock.write %product to %out[%m * 64 + %n] : i32 -> !out
    rock.yield
  }
  // expected-error @+1 {{has a tiling that cannot work: nothing can follow a product whose epilogue reduces}}
  rock.gridwise_rows #rock.axes<m = 64, k = 64> by #layout attributes {follows = #rock.axes<n = 4>} {
  ^bb0(%m: index, %k: index):
    %x = rock.read %out[%m * 64 + %k] : !out -> i32
    %y = rock.reduction "add" of %x : i32 -> i32
    rock.write %y to %out[%m * 64] : i32 -> !out
    rock.yield
  }
  return
}

// -----

#tiling = #rock.tiling<m = 16, n = 16, k = 64, j = 1, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 64, slots = 1, band = 1>
#layout = #rock.layout<lanes = "64 k*1">
!in = memref<16384xi8>
!out = memref<4096xi32>
func.func @uneven_batches(%in: !in, %out: !out) {
  rock.gridwise_gemm #rock.axes<m = 64, n = 64, k = 128> by #tiling a {
  ^bb0(%g: index, %m: index, %k: index):
    %x = rock.read %in[%m * 128 + %k] : !in -> i8
    rock.yield %x : i8
  } b {
  ^bb0(%g: index, %n: index, %k: index):
    %x = rock.read %in[%n * 128 + %k] : !in -> i8
    rock.yield %x : i8
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: i32):
    rock.write %product to %out[%m * 64 + %n] : i32 -> !out
    rock.yield
  }
  // expected-error @+1 {{has a tiling that cannot work: its cells must divide the tiles of the kernel that it follows}}
  rock.gridwise_rows #rock.axes<m = 64, k = 64> by #layout attributes {follows = #rock.axes<g = 2, n = 4>} {
  ^bb0(%m: index, %k: index):
    %x = rock.read %out[%m * 64 + %k] : !out -> i32
    %y = rock.reduction "add" of %x : i32 -> i32
    rock.write %y to %out[%m * 64] : i32 -> !out
    rock.yield
  }
  return
}

// -----

#tiling = #rock.tiling<m = 16, n = 16, k = 64, j = 1, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 64, slots = 1, band = 1>
#layout = #rock.layout<lanes = "64 k*1">
!in = memref<16384xi8>
!out = memref<4096xi32>
func.func @uneven_rows(%in: !in, %out: !out) {
  rock.gridwise_gemm #rock.axes<m = 64, n = 64, k = 128> by #tiling a {
  ^bb0(%g: index, %m: index, %k: index):
    %x = rock.read %in[%m * 128 + %k] : !in -> i8
    rock.yield %x : i8
  } b {
  ^bb0(%g: index, %n: index, %k: index):
    %x = rock.read %in[%n * 128 + %k] : !in -> i8
    rock.yield %x : i8
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: i32):
    rock.write %product to %out[%m * 64 + %n] : i32 -> !out
    rock.yield
  }
  // expected-error @+1 {{has a tiling that cannot work: its cells must divide the tiles of the kernel that it follows}}
  rock.gridwise_rows #rock.axes<m = 64, k = 64> by #layout attributes {follows = #rock.axes<m = 3, n = 4>} {
  ^bb0(%m: index, %k: index):
    %x = rock.read %out[%m * 64 + %k] : !out -> i32
    %y = rock.reduction "add" of %x : i32 -> i32
    rock.write %y to %out[%m * 64] : i32 -> !out
    rock.yield
  }
  return
}

// -----

#tiling = #rock.tiling<m = 16, n = 16, k = 64, j = 1, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 64, slots = 1, band = 1>
#layout = #rock.layout<lanes = "64 k*1">
!in = memref<16384xi8>
!out = memref<4096xi32>
func.func @uneven_columns(%in: !in, %out: !out) {
  rock.gridwise_gemm #rock.axes<m = 64, n = 64, k = 128> by #tiling a {
  ^bb0(%g: index, %m: index, %k: index):
    %x = rock.read %in[%m * 128 + %k] : !in -> i8
    rock.yield %x : i8
  } b {
  ^bb0(%g: index, %n: index, %k: index):
    %x = rock.read %in[%n * 128 + %k] : !in -> i8
    rock.yield %x : i8
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: i32):
    rock.write %product to %out[%m * 64 + %n] : i32 -> !out
    rock.yield
  }
  // expected-error @+1 {{has a tiling that cannot work: its cells must divide the tiles of the kernel that it follows}}
  rock.gridwise_rows #rock.axes<m = 64, k = 64> by #layout attributes {follows = #rock.axes<n = 3>} {
  ^bb0(%m: index, %k: index):
    %x = rock.read %out[%m * 64 + %k] : !out -> i32
    %y = rock.reduction "add" of %x : i32 -> i32
    rock.write %y to %out[%m * 64] : i32 -> !out
    rock.yield
  }
  return
}

// -----

#tiling = #rock.tiling<m = 16, n = 16, k = 64, j = 1, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 64, slots = 1, band = 1>
#layout = #rock.layout<lanes = "64 k*1">
!in = memref<16384xi8>
!out = memref<4096xi32>
func.func @most_cells(%in: !in, %out: !out) {
  rock.gridwise_gemm #rock.axes<m = 16384, n = 64, k = 128> by #tiling a {
  ^bb0(%g: index, %m: index, %k: index):
    %x = rock.read %in[(%m mod 64) * 128 + %k] : !in -> i8
    rock.yield %x : i8
  } b {
  ^bb0(%g: index, %n: index, %k: index):
    %x = rock.read %in[%n * 128 + %k] : !in -> i8
    rock.yield %x : i8
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: i32):
    rock.write %product to %out[(%m mod 64) * 64 + %n] : i32 -> !out
    rock.yield
  }
  rock.gridwise_rows #rock.axes<m = 16384, k = 64> by #layout attributes {follows = #rock.axes<n = 4>} {
  ^bb0(%m: index, %k: index):
    %x = rock.read %out[(%m mod 64) * 64 + %k] : !out -> i32
    %y = rock.reduction "add" of %x : i32 -> i32
    rock.write %y to %out[(%m mod 64) * 64] : i32 -> !out
    rock.yield
  }
  return
}

// -----

#tiling = #rock.tiling<m = 16, n = 16, k = 64, j = 1, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 64, slots = 1, band = 1>
#layout = #rock.layout<lanes = "64 k*1">
!in = memref<16384xi8>
!out = memref<4096xi32>
func.func @too_many_cells(%in: !in, %out: !out) {
  rock.gridwise_gemm #rock.axes<m = 16400, n = 64, k = 128> by #tiling a {
  ^bb0(%g: index, %m: index, %k: index):
    %x = rock.read %in[(%m mod 64) * 128 + %k] : !in -> i8
    rock.yield %x : i8
  } b {
  ^bb0(%g: index, %n: index, %k: index):
    %x = rock.read %in[%n * 128 + %k] : !in -> i8
    rock.yield %x : i8
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: i32):
    rock.write %product to %out[(%m mod 64) * 64 + %n] : i32 -> !out
    rock.yield
  }
  // expected-error @+1 {{has a tiling that cannot work: it has more cells than a launch has counters}}
  rock.gridwise_rows #rock.axes<m = 16400, k = 64> by #layout attributes {follows = #rock.axes<n = 4>} {
  ^bb0(%m: index, %k: index):
    %x = rock.read %out[(%m mod 64) * 64 + %k] : !out -> i32
    %y = rock.reduction "add" of %x : i32 -> i32
    rock.write %y to %out[(%m mod 64) * 64] : i32 -> !out
    rock.yield
  }
  return
}

// -----

#tiling = #rock.tiling<m = 16, n = 16, k = 64, j = 1, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 64, slots = 1, band = 1>
#layout = #rock.layout<lanes = "64 k*1">
!in = memref<16384xi8>
!out = memref<4096xi32>
func.func @cells_of_one_tile_need_no_counters(%in: !in, %out: !out) {
  rock.gridwise_gemm #rock.axes<m = 16400, n = 16, k = 128> by #tiling a {
  ^bb0(%g: index, %m: index, %k: index):
    %x = rock.read %in[(%m mod 64) * 128 + %k] : !in -> i8
    rock.yield %x : i8
  } b {
  ^bb0(%g: index, %n: index, %k: index):
    %x = rock.read %in[%n * 128 + %k] : !in -> i8
    rock.yield %x : i8
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: i32):
    rock.write %product to %out[(%m mod 64) * 64 + %n] : i32 -> !out
    rock.yield
  }
  rock.gridwise_rows #rock.axes<m = 16400, k = 64> by #layout attributes {follows = #rock.axes<n = 1>} {
  ^bb0(%m: index, %k: index):
    %x = rock.read %out[(%m mod 64) * 64 + %k] : !out -> i32
    %y = rock.reduction "add" of %x : i32 -> i32
    rock.write %y to %out[(%m mod 64) * 64] : i32 -> !out
    rock.yield
  }
  return
}

// -----

#tiling = #rock.tiling<m = 16, n = 16, k = 64, j = 1, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 64, slots = 1, band = 1>
#layout = #rock.layout<lanes = "64 k*1", waves = "2 m*1">
!in = memref<16384xi8>
!out = memref<4096xi32>
func.func @other_waves(%in: !in, %out: !out) {
  rock.gridwise_gemm #rock.axes<m = 64, n = 64, k = 128> by #tiling a {
  ^bb0(%g: index, %m: index, %k: index):
    %x = rock.read %in[%m * 128 + %k] : !in -> i8
    rock.yield %x : i8
  } b {
  ^bb0(%g: index, %n: index, %k: index):
    %x = rock.read %in[%n * 128 + %k] : !in -> i8
    rock.yield %x : i8
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: i32):
    rock.write %product to %out[%m * 64 + %n] : i32 -> !out
    rock.yield
  }
  // expected-error @+1 {{has a tiling that cannot work: a follower must hold whole rows in the same waves, and have whole tiles for each cell}}
  rock.gridwise_rows #rock.axes<m = 64, k = 64> by #layout attributes {follows = #rock.axes<n = 4>} {
  ^bb0(%m: index, %k: index):
    %x = rock.read %out[%m * 64 + %k] : !out -> i32
    %y = rock.reduction "add" of %x : i32 -> i32
    rock.write %y to %out[%m * 64] : i32 -> !out
    rock.yield
  }
  return
}

// -----

#tiling = #rock.tiling<m = 16, n = 16, k = 64, j = 1, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 64, slots = 1, band = 1>
#layout = #rock.layout<lanes = "32 k*1, 2 m*1">
!in = memref<16384xi8>
!out = memref<4096xi32>
func.func @layout_shorter_than_its_rows(%in: !in, %out: !out) {
  rock.gridwise_gemm #rock.axes<m = 64, n = 64, k = 128> by #tiling a {
  ^bb0(%g: index, %m: index, %k: index):
    %x = rock.read %in[%m * 128 + %k] : !in -> i8
    rock.yield %x : i8
  } b {
  ^bb0(%g: index, %n: index, %k: index):
    %x = rock.read %in[%n * 128 + %k] : !in -> i8
    rock.yield %x : i8
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: i32):
    rock.write %product to %out[%m * 64 + %n] : i32 -> !out
    rock.yield
  }
  // expected-error @+1 {{has a tiling that cannot work: a follower must hold whole rows in the same waves, and have whole tiles for each cell}}
  rock.gridwise_rows #rock.axes<m = 64, k = 64> by #layout attributes {follows = #rock.axes<n = 4>} {
  ^bb0(%m: index, %k: index):
    %x = rock.read %out[%m * 64 + %k] : !out -> i32
    %y = rock.reduction "add" of %x : i32 -> i32
    rock.write %y to %out[%m * 64] : i32 -> !out
    rock.yield
  }
  return
}

// -----

#tiling = #rock.tiling<m = 16, n = 16, k = 64, j = 1, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 64, slots = 1, band = 1>
#layout = #rock.layout<lanes = "64 k*1">
!in = memref<16384xi8>
!out = memref<4096xi32>
func.func @one_element_short(%in: !in, %out: !out) {
  rock.gridwise_gemm #rock.axes<m = 64, n = 64, k = 128> by #tiling a {
  ^bb0(%g: index, %m: index, %k: index):
    %x = rock.read %in[%m * 128 + %k] : !in -> i8
    rock.yield %x : i8
  } b {
  ^bb0(%g: index, %n: index, %k: index):
    %x = rock.read %in[%n * 128 + %k] : !in -> i8
    rock.yield %x : i8
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: i32):
    rock.write %product to %out[%m * 64 + %n] : i32 -> !out
    rock.yield
  }
  // expected-error @+1 {{has a tiling that cannot work: a follower must hold whole rows in the same waves, and have whole tiles for each cell}}
  rock.gridwise_rows #rock.axes<m = 4, k = 65> by #layout attributes {follows = #rock.axes<n = 4>} {
  ^bb0(%m: index, %k: index):
    %x = rock.read %out[%m * 64 + %k] : !out -> i32
    %y = rock.reduction "add" of %x : i32 -> i32
    rock.write %y to %out[%m * 64] : i32 -> !out
    rock.yield
  }
  return
}

// -----

#tiling = #rock.tiling<m = 16, n = 16, k = 64, j = 1, m_waves = 1, n_waves = 1, j_waves = 1, mma_size = 16, mma_depth = 64, slots = 1, band = 1>
#layout = #rock.layout<registers = "32 m*1", lanes = "64 k*1">
!in = memref<16384xi8>
!out = memref<4096xi32>
func.func @part_of_a_tile(%in: !in, %out: !out) {
  rock.gridwise_gemm #rock.axes<m = 64, n = 64, k = 128> by #tiling a {
  ^bb0(%g: index, %m: index, %k: index):
    %x = rock.read %in[%m * 128 + %k] : !in -> i8
    rock.yield %x : i8
  } b {
  ^bb0(%g: index, %n: index, %k: index):
    %x = rock.read %in[%n * 128 + %k] : !in -> i8
    rock.yield %x : i8
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: i32):
    rock.write %product to %out[%m * 64 + %n] : i32 -> !out
    rock.yield
  }
  // expected-error @+1 {{has a tiling that cannot work: a follower must hold whole rows in the same waves, and have whole tiles for each cell}}
  rock.gridwise_rows #rock.axes<m = 64, k = 64> by #layout attributes {follows = #rock.axes<n = 4>} {
  ^bb0(%m: index, %k: index):
    %x = rock.read %out[%m * 64 + %k] : !out -> i32
    %y = rock.reduction "add" of %x : i32 -> i32
    rock.write %y to %out[%m * 64] : i32 -> !out
    rock.yield
  }
  return
}
