// Blockwise IR that verifies, but that has no program for a lane.
// RUN: rock-opt %s --rock-blockwise-to-threadwise --split-input-file --verify-diagnostics

#lds = #rock.lds<offsets = "32 k*1, 16 m*1">
!ring = memref<1x512xf16, #gpu.address_space<workgroup>>
#a = #rock.layout<registers = "8 k*1", lanes = "16 m*1, 4 k*8">
gpu.module @kernels {
  gpu.func @staged(%in: memref<4096xf16>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %first = arith.constant 0 : index
    %ring = rock.lds_ring #lds at 0 : !ring
    // expected-error @+1 {{is not scheduled; run --rock-schedule-loops first}}
    rock.blockwise_load_tile %ring[%first] through #a {
    ^bb0(%m: index, %k: index):
      %x = rock.read %in[%m * 32 + %k] : memref<4096xf16> -> f16
      rock.yield %x : f16
    } : !ring
    gpu.return
  }
}

// -----

#lds = #rock.lds<offsets = "32 k*1, 16 m*1">
!ring = memref<1x512xf16, #gpu.address_space<workgroup>>
gpu.module @kernels {
  gpu.func @direct_with_arithmetic(%in: memref<4096xf16>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %first = arith.constant 0 : index
    %ring = rock.lds_ring #lds at 0 : !ring
    // expected-error @+1 {{cannot be direct, since it does more than read}}
    rock.blockwise_load_tile %ring[%first] direct 16 {
    ^bb0(%m: index, %k: index):
      %x = rock.read %in[%m * 32 + %k] : memref<4096xf16> -> f16
      %y = arith.negf %x : f16
      rock.yield %y : f16
    } : !ring
    gpu.return
  }
}

// -----

#lds = #rock.lds<offsets = "32 k*1, 16 m*1">
!ring = memref<1x512xf16, #gpu.address_space<workgroup>>
gpu.module @kernels {
  gpu.func @direct_with_gaps(%in: memref<4096xf16>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %first = arith.constant 0 : index
    %ring = rock.lds_ring #lds at 0 : !ring
    // expected-error @+1 {{cannot be direct: that needs whole waves to read aligned runs}}
    rock.blockwise_load_tile %ring[%first] direct 16 {
    ^bb0(%m: index, %k: index):
      %x = rock.read %in[%m * 64 + %k * 2] : memref<4096xf16> -> f16
      rock.yield %x : f16
    } : !ring
    gpu.return
  }
}

// -----

#lds = #rock.lds<offsets = "32 k*1, 16 m*1">
!ring = memref<1x512xf16, #gpu.address_space<workgroup>>
!slot = memref<512xf16, #gpu.address_space<workgroup>>
gpu.module @kernels {
  gpu.func @release(%in: memref<4096xf16>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %first = arith.constant 0 : index
    %ring = rock.lds_ring #lds at 0 : !ring
    %slot = rock.acquire %ring[%first] : !ring -> !slot
    // expected-error @+1 {{has no threadwise form; is the loop scheduled?}}
    rock.release %slot : !slot
    gpu.return
  }
}

// -----

#lanes = #rock.layout<lanes = "64 m*1">
gpu.module @kernels {
  gpu.func @foreign_op(%out: memref<64xi32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    rock.blockwise_map in #lanes {
    ^bb0(%m: index):
      %number = rock.index[%m] : i32
      rock.write %number to %out[%m] : i32 -> memref<64xi32>
      rock.yield
    }
    // expected-error @+1 {{has no threadwise form; is the loop scheduled?}}
    gpu.barrier
    gpu.return
  }
}

// -----

#lds = #rock.lds<offsets = "64 k*1, 64 m*1", flips = array<i32: 7, 4, 8, 5, 9, 6>>
!ring = memref<1x4096xf16, #gpu.address_space<workgroup>>
!slot = memref<4096xf16, #gpu.address_space<workgroup>>
gpu.module @kernels attributes {rock.arch = "sm_90a"} {
  gpu.func @acquires_without_roles(%in: memref<4096xf16>) kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %first = arith.constant 0 : index
    %ring = rock.lds_ring #lds at 0 signals_at 8192 : !ring
    // expected-error @+1 {{uses a ring with signals outside a rock.blockwise_roles}}
    %slot = rock.acquire %ring[%first] : !ring -> !slot
    gpu.return
  }
}

// -----

#lds = #rock.lds<offsets = "64 k*1, 64 m*1", flips = array<i32: 7, 4, 8, 5, 9, 6>>
!ring = memref<1x4096xf16, #gpu.address_space<workgroup>>
gpu.module @kernels attributes {rock.arch = "sm_90a"} {
  gpu.func @fills_without_roles(%in: memref<4096xf16>) kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %first = arith.constant 0 : index
    %ring = rock.lds_ring #lds at 0 signals_at 8192 : !ring
    // expected-error @+1 {{uses a ring with signals outside a rock.blockwise_roles}}
    rock.blockwise_load_tile %ring[%first] {
    ^bb0(%m: index, %k: index):
      %x = rock.read %in[%m * 64 + %k] : memref<4096xf16> -> f16
      rock.yield %x : f16
    } : !ring
    gpu.return
  }
}

// -----

#lds = #rock.lds<offsets = "64 k*1, 64 m*1", flips = array<i32: 7, 4, 8, 5, 9, 6>>
!ring = memref<1x4096xf16, #gpu.address_space<workgroup>>
gpu.module @kernels attributes {rock.arch = "sm_90a"} {
  gpu.func @no_box(%in: memref<4096xf16>) kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %first = arith.constant 0 : index
    %ring = rock.lds_ring #lds at 0 signals_at 8192 : !ring
    // expected-error @+1 {{cannot be a bulk copy: that needs a box of an aligned, strided view}}
    rock.blockwise_load_tile %ring[%first] {
    ^bb0(%m: index, %k: index):
      %x = rock.read %in[%m * 64 + 63 - %k] : memref<4096xf16> -> f16
      rock.yield %x : f16
    } : !ring
    gpu.return
  }
}

// -----

#lanes = #rock.layout<lanes = "64 m*1">
gpu.module @kernels {
  gpu.func @loop_carries_a_scalar(%out: memref<64xi32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %first = arith.constant 0 : index
    rock.blockwise_map in #lanes {
    ^bb0(%m: index):
      %number = rock.index[%m] : i32
      rock.write %number to %out[%m] : i32 -> memref<64xi32>
      rock.yield
    }
    %one = arith.constant 1 : index
    %end = arith.constant 4 : index
    // expected-error @+1 {{may carry only register tiles at the blockwise level}}
    %0 = scf.for %i = %first to %end step %one iter_args(%x = %one) -> index {
      rock.barrier
      scf.yield %x : index
    }
    gpu.return
  }
}

// -----

#lanes = #rock.layout<lanes = "64 m*1">
gpu.module @kernels {
  gpu.func @branch_gives_a_scalar(%out: memref<64xi32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %first = arith.constant 0 : index
    rock.blockwise_map in #lanes {
    ^bb0(%m: index):
      %number = rock.index[%m] : i32
      rock.write %number to %out[%m] : i32 -> memref<64xi32>
      rock.yield
    }
    %true = arith.constant true
    // expected-error @+1 {{may carry only register tiles at the blockwise level}}
    %0 = scf.if %true -> index {
      rock.barrier
      scf.yield %first : index
    } else {
      scf.yield %first : index
    }
    gpu.return
  }
}

// -----

#lanes = #rock.layout<lanes = "64 m*1">
gpu.module @kernels {
  gpu.func @steps_of_two(%out: memref<64xi32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %first = arith.constant 0 : index
    rock.blockwise_map in #lanes {
    ^bb0(%m: index):
      %number = rock.index[%m] : i32
      rock.write %number to %out[%m] : i32 -> memref<64xi32>
      rock.yield
    }
    %two = arith.constant 2 : index
    %end = arith.constant 4 : index
    // expected-error @+1 {{must be outermost and go in steps of one at the blockwise level}}
    scf.for %i = %first to %end step %two {
      rock.barrier
    }
    gpu.return
  }
}

// -----

#lanes = #rock.layout<lanes = "64 m*1">
gpu.module @kernels {
  gpu.func @loop_in_a_loop(%out: memref<64xi32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %first = arith.constant 0 : index
    rock.blockwise_map in #lanes {
    ^bb0(%m: index):
      %number = rock.index[%m] : i32
      rock.write %number to %out[%m] : i32 -> memref<64xi32>
      rock.yield
    }
    %one = arith.constant 1 : index
    %end = arith.constant 4 : index
    scf.for %i = %first to %end step %one {
      // expected-error @+1 {{must be outermost and go in steps of one at the blockwise level}}
      scf.for %j = %first to %end step %one {
        rock.barrier
      }
    }
    gpu.return
  }
}

// -----

#lanes = #rock.layout<lanes = "64 m*1">
gpu.module @kernels {
  gpu.func @loop_in_a_branch(%out: memref<64xi32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %first = arith.constant 0 : index
    rock.blockwise_map in #lanes {
    ^bb0(%m: index):
      %number = rock.index[%m] : i32
      rock.write %number to %out[%m] : i32 -> memref<64xi32>
      rock.yield
    }
    %one = arith.constant 1 : index
    %end = arith.constant 4 : index
    %true = arith.constant true
    scf.if %true {
      // expected-error @+1 {{must be outermost and go in steps of one at the blockwise level}}
      scf.for %i = %first to %end step %one {
        rock.barrier
      }
    } else {
    }
    gpu.return
  }
}

// -----

#lanes = #rock.layout<lanes = "64 m*1">
gpu.module @kernels {
  gpu.func @no_else(%out: memref<64xi32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    rock.blockwise_map in #lanes {
    ^bb0(%m: index):
      %number = rock.index[%m] : i32
      rock.write %number to %out[%m] : i32 -> memref<64xi32>
      rock.yield
    }
    %true = arith.constant true
    // expected-error @+1 {{must have an else that only yields at the blockwise level}}
    scf.if %true {
      rock.barrier
    }
    gpu.return
  }
}

// -----

#lanes = #rock.layout<lanes = "64 m*1">
gpu.module @kernels {
  gpu.func @busy_else(%out: memref<64xi32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    rock.blockwise_map in #lanes {
    ^bb0(%m: index):
      %number = rock.index[%m] : i32
      rock.write %number to %out[%m] : i32 -> memref<64xi32>
      rock.yield
    }
    %true = arith.constant true
    // expected-error @+1 {{must have an else that only yields at the blockwise level}}
    scf.if %true {
      rock.barrier
    } else {
      rock.barrier
    }
    gpu.return
  }
}

// -----

#a = #rock.layout<registers = "8 k*1", lanes = "16 m*1, 4 k*8">
#sums = #rock.layout<lanes = "16 m*1, 4 copy">
!a = tensor<16x32xf16, #a>
gpu.module @kernels {
  gpu.func @reduces_halves(%in: memref<4096xf16>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %zero = arith.constant 0.0 : f16
    %x = rock.blockwise_map in #a { ^bb0(%i: index, %j: index): rock.yield %zero : f16 } -> !a
    // expected-error @+1 {{needs elements of 32 or 64 bits}}
    %0 = rock.blockwise_reduce "add" of %x : !a -> tensor<16xf16, #sums>
    gpu.return
  }
}

// -----

#a = #rock.layout<registers = "4 k*1", lanes = "16 m*1, 4 k*4">
#b = #rock.layout<registers = "4 k*1", lanes = "16 n*1, 4 k*4">
#c = #rock.layout<registers = "4 m*1", lanes = "16 n*1, 4 m*4">
!a = tensor<16x16xf16, #a>
!b = tensor<16x16xf16, #b>
!c = tensor<16x16xf32, #c>
gpu.module @kernels {
  gpu.func @half_an_instruction(%in: memref<4096xf16>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %zero = arith.constant 0.0 : f16
    %start = arith.constant 0.0 : f32
    %a = rock.blockwise_map in #a { ^bb0(%i: index, %j: index): rock.yield %zero : f16 } -> !a
    %b = rock.blockwise_map in #b { ^bb0(%i: index, %j: index): rock.yield %zero : f16 } -> !b
    %c = rock.blockwise_map in #c { ^bb0(%i: index, %j: index): rock.yield %start : f32 } -> !c
    // expected-error @+1 {{has layouts that are not made of whole instructions}}
    %0 = rock.blockwise_gemm %a, %b into %c over "k" by 16, 32 : !a, !b, !c -> !c
    gpu.return
  }
}

// -----

#a = #rock.layout<registers = "8 k*1", lanes = "16 m*1, 4 k*8">
#b = #rock.layout<registers = "8 k*1", lanes = "16 n*1, 4 k*8">
#c = #rock.layout<registers = "16 m*1", lanes = "16 n*1, 4 copy">
!a = tensor<16x32xf16, #a>
!b = tensor<16x32xf16, #b>
!c = tensor<16x16xf32, #c>
gpu.module @kernels {
  gpu.func @too_few_sums(%in: memref<4096xf16>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %zero = arith.constant 0.0 : f16
    %start = arith.constant 0.0 : f32
    %a = rock.blockwise_map in #a { ^bb0(%i: index, %j: index): rock.yield %zero : f16 } -> !a
    %b = rock.blockwise_map in #b { ^bb0(%i: index, %j: index): rock.yield %zero : f16 } -> !b
    %c = rock.blockwise_map in #c { ^bb0(%i: index, %j: index): rock.yield %start : f32 } -> !c
    // expected-error @+1 {{has layouts that are not made of whole instructions}}
    %0 = rock.blockwise_gemm %a, %b into %c over "k" by 16, 32 : !a, !b, !c -> !c
    gpu.return
  }
}

// -----

#lds = #rock.lds<offsets = "32 k*1, 16 m*1">
!ring = memref<1x512xf16, #gpu.address_space<workgroup>>
!slot = memref<512xf16, #gpu.address_space<workgroup>>
#a = #rock.layout<registers = "8 k*1", lanes = "16 m*1, 4 k*8">
#b = #rock.layout<registers = "8 k*1", lanes = "16 n*1, 4 k*8">
#c = #rock.layout<registers = "4 m*1", lanes = "16 n*1, 4 m*4">
!a = tensor<16x32xf16, #a>
!b = tensor<16x32xf16, #b>
!c = tensor<16x16xf32, #c>
gpu.module @kernels {
  gpu.func @transposes_along_the_sum(%in: memref<4096xf16>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %first = arith.constant 0 : index
    %zero = arith.constant 0.0 : f16
    %start = arith.constant 0.0 : f32
    %b = rock.blockwise_map in #b { ^bb0(%i: index, %j: index): rock.yield %zero : f16 } -> !b
    %c = rock.blockwise_map in #c { ^bb0(%i: index, %j: index): rock.yield %start : f32 } -> !c
    %ring = rock.lds_ring #lds at 0 : !ring
    %slot = rock.acquire %ring[%first] : !ring -> !slot
    // expected-error @+1 {{cannot get its layout from that slot by transposed reads}}
    %0 = rock.blockwise_gemm %slot as #a a_transposed, %b into %c over "k" by 16, 32 : !slot, !b, !c -> !c
    gpu.return
  }
}

// -----

#a = #rock.layout<registers = "32 k*1", lanes = "16 m*1, 4 k*32">
#b = #rock.layout<registers = "32 k*1", lanes = "16 n*1, 4 k*32">
#c = #rock.layout<registers = "4 m*1", lanes = "16 n*1, 4 m*4">
!a = tensor<16x128xf8E4M3FN, #a>
!b = tensor<16x128xf8E4M3FN, #b>
!c = tensor<16x16xf32, #c>
#a_scales = #rock.layout<registers = "2 k*1", lanes = "16 m*1, 4 k*2">
#b_scales = #rock.layout<registers = "2 k*1", lanes = "16 n*1, 4 k*2">
!a_scales = tensor<16x8xi8, #a_scales>
!b_scales = tensor<16x8xi8, #b_scales>
gpu.module @kernels {
  gpu.func @two_scales_a_lane(%in: memref<4096xf16>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %zero = arith.constant 0.0 : f8E4M3FN
    %start = arith.constant 0.0 : f32
    %a = rock.blockwise_map in #a { ^bb0(%i: index, %j: index): rock.yield %zero : f8E4M3FN } -> !a
    %b = rock.blockwise_map in #b { ^bb0(%i: index, %j: index): rock.yield %zero : f8E4M3FN } -> !b
    %c = rock.blockwise_map in #c { ^bb0(%i: index, %j: index): rock.yield %start : f32 } -> !c
    %exponent = arith.constant 0 : i8
    %a_scales = rock.blockwise_map in #a_scales { ^bb0(%i: index, %j: index): rock.yield %exponent : i8 } -> !a_scales
    %b_scales = rock.blockwise_map in #b_scales { ^bb0(%i: index, %j: index): rock.yield %exponent : i8 } -> !b_scales
    // expected-error @+1 {{needs one scale in each lane for each instruction's operand}}
    %0 = rock.blockwise_gemm %a, %b into %c over "k" scaled %a_scales, %b_scales by 16, 128
        : !a, !b, !c scaled !a_scales, !b_scales -> !c
    gpu.return
  }
}

// -----

#a = #rock.layout<registers = "8 k*1", lanes = "16 m*1, 4 k*8">
#lanes = #rock.layout<lanes = "64 m*1">
gpu.module @kernels {
  gpu.func @transposes_words(%out: memref<64xi32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    rock.blockwise_map in #lanes {
    ^bb0(%m: index):
      %number = rock.index[%m] : i32
      rock.write %number to %out[%m] : i32 -> memref<64xi32>
      rock.yield
    }
    %zero = arith.constant 0.0 : f32
    // expected-error @+1 {{has a layout or a type that no transposed read gives}}
    %0 = rock.blockwise_widen #a transposed { ^bb0(%m: index, %k: index): rock.yield %zero : f32 } : tensor<16x32xf32, #a>
    gpu.return
  }
}

// -----

#a = #rock.layout<registers = "3 k*32, 32 k*1", lanes = "64 m*1">
#lanes = #rock.layout<lanes = "64 m*1">
gpu.module @kernels {
  gpu.func @transposes_runs_of_three(%out: memref<64xi32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    rock.blockwise_map in #lanes {
    ^bb0(%m: index):
      %number = rock.index[%m] : i32
      rock.write %number to %out[%m] : i32 -> memref<64xi32>
      rock.yield
    }
    %zero = arith.constant 0.0 : f4E2M1FN
    // expected-error @+1 {{has a layout or a type that no transposed read gives}}
    %0 = rock.blockwise_widen #a transposed { ^bb0(%m: index, %k: index): rock.yield %zero : f4E2M1FN } : tensor<64x96xf4E2M1FN, #a>
    gpu.return
  }
}

// -----

#a = #rock.layout<registers = "32 k*1", lanes = "16 m*1, 4 k*32">
#lanes = #rock.layout<lanes = "64 m*1">
gpu.module @kernels {
  gpu.func @transposes_a_constant(%out: memref<64xi32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    rock.blockwise_map in #lanes {
    ^bb0(%m: index):
      %number = rock.index[%m] : i32
      rock.write %number to %out[%m] : i32 -> memref<64xi32>
      rock.yield
    }
    %zero = arith.constant 0.0 : f4E2M1FN
    // expected-error @+1 {{can be transposed only if it gives the nibbles of a slot as they are}}
    %0 = rock.blockwise_widen #a transposed { ^bb0(%m: index, %k: index): rock.yield %zero : f4E2M1FN } : tensor<16x128xf4E2M1FN, #a>
    gpu.return
  }
}

// -----

#a = #rock.layout<registers = "16 k*1", lanes = "16 m*1, 4 k*16">
#lanes = #rock.layout<lanes = "64 m*1">
gpu.module @kernels {
  gpu.func @half_a_fragment(%out: memref<64xi32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    rock.blockwise_map in #lanes {
    ^bb0(%m: index):
      %number = rock.index[%m] : i32
      rock.write %number to %out[%m] : i32 -> memref<64xi32>
      rock.yield
    }
    %zero = arith.constant 0.0 : f4E2M1FN
    // expected-error @+1 {{must give each lane a multiple of 32 such elements}}
    %0 = rock.blockwise_widen #a { ^bb0(%m: index, %k: index): rock.yield %zero : f4E2M1FN } : tensor<16x64xf4E2M1FN, #a>
    gpu.return
  }
}

// -----

#lds = #rock.lds<offsets = "32 k*1, 16 m*1", flips = array<i32: 8, 5>>
!ring = memref<1x512xf16, #gpu.address_space<workgroup>>
!slot = memref<512xf16, #gpu.address_space<workgroup>>
#a = #rock.layout<registers = "8 k*1", lanes = "16 m*1, 4 k*8">
gpu.module @kernels {
  gpu.func @place_by_workgroup(%in: memref<4096xf16>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %first = arith.constant 0 : index
    %ring = rock.lds_ring #lds at 0 : !ring
    %slot = rock.acquire %ring[%first] : !ring -> !slot
    %block = gpu.block_id x
    // expected-error @+1 {{reads a swizzled slot at a place that depends on more than the lane}}
    %0 = rock.blockwise_widen #a {
    ^bb0(%m: index, %k: index):
      %x = rock.read %slot[((%m + %block) mod 16) * 32 + %k] : !slot -> f16
      rock.yield %x : f16
    } : tensor<16x32xf16, #a>
    gpu.return
  }
}
