// What the verifiers ask of rings with signals or siblings, of slots that an instruction reads, and of roles.
// RUN: rock-opt %s --split-input-file --verify-diagnostics

#lds = #rock.lds<offsets = "64 k*1, 64 m*1">
!ring = memref<2x64x64xf16, #gpu.address_space<workgroup>>
func.func @signals_without_swizzle() attributes {rock.arch = "sm_90a"} {
  // expected-error @+1 {{needs a layout that bulk copies can write, and aligned signals}}
  %0 = rock.lds_ring #lds at 0 signals_at 16384 : !ring
  return
}

// -----

#lds = #rock.lds<offsets = "64 k*1, 64 m*1", flips = array<i32: 7, 4, 8, 5, 9, 6>>
!ring = memref<2x64x64xf16, #gpu.address_space<workgroup>>
func.func @odd_signals() attributes {rock.arch = "sm_90a"} {
  %0 = rock.lds_ring #lds at 0 signals_at 16392 : !ring
  // expected-error @+1 {{needs a layout that bulk copies can write, and aligned signals}}
  %1 = rock.lds_ring #lds at 0 signals_at 16388 : !ring
  return
}

// -----

#lds = #rock.lds<offsets = "64 k*1, 64 m*1">
!ring = memref<2x64x64xf16, #gpu.address_space<workgroup>>
func.func @two_elements(%trip: index, %x: f16) {
  %ring = rock.lds_ring #lds at 0 : !ring
  // expected-error @+1 {{must yield 1 values}}
  rock.blockwise_load_tile %ring[%trip] direct 16 { ^bb0(%m: index, %k: index): rock.yield %x, %x : f16, f16 } : !ring
  return
}

// -----

#lds = #rock.lds<offsets = "64 k*1, 64 m*1">
!ring = memref<2x128x64xf16, #gpu.address_space<workgroup>>
func.func @third_sibling(%trip: index, %x: f16) {
  %ring = rock.lds_ring #lds at 0 siblings 2 : !ring
  rock.blockwise_load_tile %ring[%trip] sibling 1 direct 16 { ^bb0(%m: index, %k: index): rock.yield %x : f16 } : !ring
  // expected-error @+1 {{names a sibling that its ring does not have}}
  rock.blockwise_load_tile %ring[%trip] sibling 2 direct 16 { ^bb0(%m: index, %k: index): rock.yield %x : f16 } : !ring
  return
}

// -----

#lds = #rock.lds<offsets = "64 k*1, 64 m*1">
!ring = memref<2x64x64xf16, #gpu.address_space<workgroup>>
func.func @loads_a_held_ring(%trip: index, %x: f16) {
  %ring = rock.lds_ring #lds at 0 held : !ring
  // expected-error @+1 {{cannot fill a held ring, which takes a store}}
  rock.blockwise_load_tile %ring[%trip] direct 16 { ^bb0(%m: index, %k: index): rock.yield %x : f16 } : !ring
  return
}

// -----

#lds = #rock.lds<offsets = "64 k*1, 64 m*1", flips = array<i32: 7, 4, 8, 5, 9, 6>>
!ring = memref<2x64x64xf16, #gpu.address_space<workgroup>>
func.func @direct_with_signals(%trip: index, %x: f16) attributes {rock.arch = "sm_90a"} {
  %ring = rock.lds_ring #lds at 0 signals_at 16384 : !ring
  // expected-error @+1 {{fills a ring with signals, which only a bulk copy can}}
  rock.blockwise_load_tile %ring[%trip] direct 16 { ^bb0(%m: index, %k: index): rock.yield %x : f16 } : !ring
  return
}

// -----

#lds = #rock.lds<offsets = "64 k*1, 64 m*1", flips = array<i32: 7, 4, 8, 5, 9, 6>>
!ring = memref<2x64x64xf16, #gpu.address_space<workgroup>>
#staged = #rock.layout<registers = "64 k*1, 2 m*32", lanes = "32 m*1">
func.func @staged_with_signals(%trip: index, %x: f16) attributes {rock.arch = "sm_90a"} {
  %ring = rock.lds_ring #lds at 0 signals_at 16384 : !ring
  // expected-error @+1 {{fills a ring with signals, which only a bulk copy can}}
  rock.blockwise_load_tile %ring[%trip] through #staged { ^bb0(%m: index, %k: index): rock.yield %x : f16 } : !ring
  return
}

// -----

#a = #rock.layout<registers = "8 k*1", lanes = "16 m*1, 4 k*8">
#b = #rock.layout<registers = "8 k*1", lanes = "16 n*1, 4 k*8">
#c = #rock.layout<registers = "4 m*1", lanes = "16 n*1, 4 m*4">
!a = tensor<16x32xf16, #a>
!b = tensor<16x32xf16, #b>
!c = tensor<16x16xf32, #c>
func.func @transposed_registers(%a: !a, %b: !b, %c: !c) {
  // expected-error @+1 {{cannot read b transposed: that needs a slot, and a chip with such reads for its type}}
  %0 = rock.blockwise_gemm %a, %b b_transposed into %c over "k" by 16, 32 : !a, !b, !c -> !c
  return
}

// -----

#lds = #rock.lds<offsets = "64 k*1, 64 m*1">
!ring = memref<2x64x64xf16, #gpu.address_space<workgroup>>
!slot = memref<64x64xf16, #gpu.address_space<workgroup>>
#a = #rock.layout<registers = "8 k*1", lanes = "16 m*1, 4 k*8">
#b = #rock.layout<registers = "8 k*1", lanes = "16 n*1, 4 k*8">
#c = #rock.layout<registers = "4 m*1", lanes = "16 n*1, 4 m*4">
!a = tensor<16x32xf16, #a>
!b = tensor<16x32xf16, #b>
!c = tensor<16x16xf32, #c>
func.func @no_transposed_reads(%trip: index, %b: !b, %c: !c) attributes {rock.arch = "gfx942"} {
  %ring = rock.lds_ring #lds at 0 : !ring
  %slot = rock.acquire %ring[%trip] : !ring -> !slot
  // expected-error @+1 {{cannot read a transposed: that needs a slot, and a chip with such reads for its type}}
  %0 = rock.blockwise_gemm %slot as #a a_transposed, %b into %c over "k" by 16, 32 : !slot, !b, !c -> !c
  return
}

// -----

#a_lds = #rock.lds<offsets = "64 k*1, 64 m*1", flips = array<i32: 7, 4, 8, 5, 9, 6>>
#b_lds = #rock.lds<offsets = "64 k*1, 64 n*1", flips = array<i32: 7, 4, 8, 5, 9, 6>>
#a = #rock.layout<registers = "2 k*1, 2 m*8, 2 k*8", lanes = "4 k*2, 8 m*1", waves = "4 m*16">
#b = #rock.layout<registers = "2 k*1, 2 k*8, 2 n*8", lanes = "4 k*2, 8 n*1", waves = "4 copy">
#c = #rock.layout<registers = "2 n*1, 2 m*8, 2 n*8", lanes = "4 n*2, 8 m*1", waves = "4 m*16">
!ring = memref<2x64x64xf16, #gpu.address_space<workgroup>>
!slot = memref<64x64xf16, #gpu.address_space<workgroup>>
!a = tensor<64x16xf16, #a>
!b = tensor<16x16xf16, #b>
!c = tensor<64x16xf32, #c>
func.func @computed_here(%trip: index, %c: !c, %x: f16) attributes {rock.arch = "sm_90a"} {
  %a = rock.blockwise_widen #a { ^bb0(%i: index, %k: index): rock.yield %x : f16 } : !a
  %b_ring = rock.lds_ring #b_lds at 16384 : !ring
  %b = rock.acquire %b_ring[%trip] : !ring -> !slot
  %0 = rock.blockwise_gemm %a, %b as #b into %c over "k" by 64, 16 : !a, !slot, !c -> !c
  return
}

// -----

#a_lds = #rock.lds<offsets = "64 k*1, 64 m*1", flips = array<i32: 7, 4, 8, 5, 9, 6>>
#b_lds = #rock.lds<offsets = "64 k*1, 64 n*1", flips = array<i32: 7, 4, 8, 5, 9, 6>>
#a = #rock.layout<registers = "2 k*1, 2 m*8, 2 k*8", lanes = "4 k*2, 8 m*1", waves = "4 m*16">
#b = #rock.layout<registers = "2 k*1, 2 k*8, 2 n*8", lanes = "4 k*2, 8 n*1", waves = "4 copy">
#c = #rock.layout<registers = "2 n*1, 2 m*8, 2 n*8", lanes = "4 n*2, 8 m*1", waves = "4 m*16">
!ring = memref<2x64x64xf16, #gpu.address_space<workgroup>>
!slot = memref<64x64xf16, #gpu.address_space<workgroup>>
!a = tensor<64x16xf16, #a>
!b = tensor<16x16xf16, #b>
!c = tensor<64x16xf32, #c>
func.func @from_an_argument(%trip: index, %c: !c, %a: !a) attributes {rock.arch = "sm_90a"} {
  %b_ring = rock.lds_ring #b_lds at 16384 : !ring
  %b = rock.acquire %b_ring[%trip] : !ring -> !slot
  // expected-error @+1 {{can take from registers only the operand across the lanes, if the same block computed it}}
  %0 = rock.blockwise_gemm %a, %b as #b into %c over "k" by 64, 16 : !a, !slot, !c -> !c
  return
}

// -----

#a_lds = #rock.lds<offsets = "64 k*1, 64 m*1", flips = array<i32: 7, 4, 8, 5, 9, 6>>
#b_lds = #rock.lds<offsets = "64 k*1, 64 n*1", flips = array<i32: 7, 4, 8, 5, 9, 6>>
#a = #rock.layout<registers = "2 k*1, 2 m*8, 2 k*8", lanes = "4 k*2, 8 m*1", waves = "4 m*16">
#b = #rock.layout<registers = "2 k*1, 2 k*8, 2 n*8", lanes = "4 k*2, 8 n*1", waves = "4 copy">
#c = #rock.layout<registers = "2 n*1, 2 m*8, 2 n*8", lanes = "4 n*2, 8 m*1", waves = "4 m*16">
!ring = memref<2x64x64xf16, #gpu.address_space<workgroup>>
!slot = memref<64x64xf16, #gpu.address_space<workgroup>>
!a = tensor<64x16xf16, #a>
!b = tensor<16x16xf16, #b>
!c = tensor<64x16xf32, #c>
func.func @from_before_the_loop(%trip: index, %c: !c, %x: f16) attributes {rock.arch = "sm_90a"} {
  %a = rock.blockwise_widen #a { ^bb0(%i: index, %k: index): rock.yield %x : f16 } : !a
  %b_ring = rock.lds_ring #b_lds at 16384 : !ring
  %b = rock.acquire %b_ring[%trip] : !ring -> !slot
  scf.for %i = %trip to %trip step %trip {
    // expected-error @+1 {{can take from registers only the operand across the lanes, if the same block computed it}}
    %0 = rock.blockwise_gemm %a, %b as #b into %c over "k" by 64, 16 : !a, !slot, !c -> !c
  }
  return
}

// -----

#a_lds = #rock.lds<offsets = "64 k*1, 64 m*1", flips = array<i32: 7, 4, 8, 5, 9, 6>>
#b_lds = #rock.lds<offsets = "64 k*1, 64 n*1", flips = array<i32: 7, 4, 8, 5, 9, 6>>
#a = #rock.layout<registers = "2 k*1, 2 m*8, 2 k*8", lanes = "4 k*2, 8 m*1", waves = "4 m*16">
#b = #rock.layout<registers = "2 k*1, 2 k*8, 2 n*8", lanes = "4 k*2, 8 n*1", waves = "4 copy">
#c = #rock.layout<registers = "2 n*1, 2 m*8, 2 n*8", lanes = "4 n*2, 8 m*1", waves = "4 m*16">
!ring = memref<2x64x64xf16, #gpu.address_space<workgroup>>
!slot = memref<64x64xf16, #gpu.address_space<workgroup>>
!a = tensor<64x16xf16, #a>
!b = tensor<16x16xf16, #b>
!c = tensor<64x16xf32, #c>
func.func @other_operand_in_registers(%trip: index, %c: !c, %x: f16) attributes {rock.arch = "sm_90a"} {
  %a_ring = rock.lds_ring #a_lds at 0 : !ring
  %a = rock.acquire %a_ring[%trip] : !ring -> !slot
  %b = rock.blockwise_widen #b { ^bb0(%i: index, %k: index): rock.yield %x : f16 } : !b
  // expected-error @+1 {{can take from registers only the operand across the lanes, if the same block computed it}}
  %0 = rock.blockwise_gemm %a as #a, %b into %c over "k" by 64, 16 : !slot, !b, !c -> !c
  return
}

// -----

#a_lds = #rock.lds<offsets = "64 k*1, 64 m*1">
#b_lds = #rock.lds<offsets = "64 k*1, 64 n*1", flips = array<i32: 7, 4, 8, 5, 9, 6>>
#a = #rock.layout<registers = "2 k*1, 2 m*8, 2 k*8", lanes = "4 k*2, 8 m*1", waves = "4 m*16">
#b = #rock.layout<registers = "2 k*1, 2 k*8, 2 n*8", lanes = "4 k*2, 8 n*1", waves = "4 copy">
#c = #rock.layout<registers = "2 n*1, 2 m*8, 2 n*8", lanes = "4 n*2, 8 m*1", waves = "4 m*16">
!ring = memref<2x64x64xf16, #gpu.address_space<workgroup>>
!slot = memref<64x64xf16, #gpu.address_space<workgroup>>
!a = tensor<64x16xf16, #a>
!b = tensor<16x16xf16, #b>
!c = tensor<64x16xf32, #c>
func.func @not_swizzled(%trip: index, %c: !c) attributes {rock.arch = "sm_90a"} {
  %a_ring = rock.lds_ring #a_lds at 0 : !ring
  %a = rock.acquire %a_ring[%trip] : !ring -> !slot
  %b_ring = rock.lds_ring #b_lds at 16384 : !ring
  %b = rock.acquire %b_ring[%trip] : !ring -> !slot
  // expected-error @+1 {{has an instruction that cannot read the layout of its slot}}
  %0 = rock.blockwise_gemm %a as #a, %b as #b into %c over "k" by 64, 16 : !slot, !slot, !c -> !c
  return
}

// -----

#a_lds = #rock.lds<offsets = "64 k*1, 64 m*1", flips = array<i32: 7, 4, 8, 5, 9, 6>>
#b_lds = #rock.lds<offsets = "64 k*1, 64 n*1", flips = array<i32: 7, 4, 8, 5, 9, 6>>
#a = #rock.layout<registers = "2 k*1, 2 m*8, 2 k*8", lanes = "4 k*2, 8 m*1", waves = "4 m*16">
#b = #rock.layout<registers = "2 k*1, 2 k*8, 2 n*8", lanes = "4 k*2, 8 n*1", waves = "4 copy">
#c = #rock.layout<registers = "2 n*1, 2 m*8, 2 n*8", lanes = "4 n*2, 8 m*1", waves = "4 m*16">
!ring = memref<2x64x64xf16, #gpu.address_space<workgroup>>
!slot = memref<64x64xf16, #gpu.address_space<workgroup>>
!a = tensor<64x16xf16, #a>
!b = tensor<16x16xf16, #b>
!c = tensor<64x16xf32, #c>
func.func @held(%trip: index, %c: !c) attributes {rock.arch = "sm_90a"} {
  %a_ring = rock.lds_ring #a_lds at 0 held : !ring
  %a = rock.acquire %a_ring[%trip] : !ring -> !slot
  %b_ring = rock.lds_ring #b_lds at 16384 : !ring
  %b = rock.acquire %b_ring[%trip] : !ring -> !slot
  // expected-error @+1 {{has an instruction that cannot read the layout of its slot}}
  %0 = rock.blockwise_gemm %a as #a, %b as #b into %c over "k" by 64, 16 : !slot, !slot, !c -> !c
  return
}

// -----

#a_lds = #rock.lds<offsets = "64 m*1, 64 k*1", flips = array<i32: 7, 4, 8, 5, 9, 6>>
#b_lds = #rock.lds<offsets = "64 k*1, 64 n*1", flips = array<i32: 7, 4, 8, 5, 9, 6>>
#a = #rock.layout<registers = "2 k*1, 2 m*8, 2 k*8", lanes = "4 k*2, 8 m*1", waves = "4 m*16">
#b = #rock.layout<registers = "2 k*1, 2 k*8, 2 n*8", lanes = "4 k*2, 8 n*1", waves = "4 copy">
#c = #rock.layout<registers = "2 n*1, 2 m*8, 2 n*8", lanes = "4 n*2, 8 m*1", waves = "4 m*16">
!ring = memref<2x64x64xf16, #gpu.address_space<workgroup>>
!slot = memref<64x64xf16, #gpu.address_space<workgroup>>
!a = tensor<64x16xf16, #a>
!b = tensor<16x16xf16, #b>
!c = tensor<64x16xf32, #c>
func.func @needs_transposing(%trip: index, %c: !c) attributes {rock.arch = "sm_90a"} {
  %a_ring = rock.lds_ring #a_lds at 0 : !ring
  %a = rock.acquire %a_ring[%trip] : !ring -> !slot
  %b_ring = rock.lds_ring #b_lds at 16384 : !ring
  %b = rock.acquire %b_ring[%trip] : !ring -> !slot
  // expected-error @+1 {{has an instruction that cannot read the layout of its slot}}
  %0 = rock.blockwise_gemm %a as #a, %b as #b into %c over "k" by 64, 16 : !slot, !slot, !c -> !c
  return
}

// -----

#a_lds = #rock.lds<offsets = "64 k*1, 64 m*1", flips = array<i32: 7, 4, 8, 5, 9, 6>>
#b_lds = #rock.lds<offsets = "64 k*1, 64 n*1", flips = array<i32: 7, 4, 8, 5, 9, 6>>
#a = #rock.layout<registers = "2 k*1, 2 m*8, 2 k*8", lanes = "4 k*2, 8 m*1", waves = "4 m*16">
#b = #rock.layout<registers = "2 k*1, 2 k*8, 2 n*8", lanes = "4 k*2, 8 n*1", waves = "4 copy">
#c = #rock.layout<registers = "2 n*1, 2 m*8, 2 n*8", lanes = "4 n*2, 8 m*1", waves = "4 m*16">
!ring = memref<2x64x64xf16, #gpu.address_space<workgroup>>
!slot = memref<64x64xf16, #gpu.address_space<workgroup>>
!a = tensor<64x16xf16, #a>
!b = tensor<16x16xf16, #b>
!c = tensor<64x16xf32, #c>
func.func @needs_no_transposing(%trip: index, %c: !c) attributes {rock.arch = "sm_90a"} {
  %a_ring = rock.lds_ring #a_lds at 0 : !ring
  %a = rock.acquire %a_ring[%trip] : !ring -> !slot
  %b_ring = rock.lds_ring #b_lds at 16384 : !ring
  %b = rock.acquire %b_ring[%trip] : !ring -> !slot
  // expected-error @+1 {{has an instruction that cannot read the layout of its slot}}
  %0 = rock.blockwise_gemm %a as #a a_transposed, %b as #b into %c over "k" by 64, 16 : !slot, !slot, !c -> !c
  return
}

// -----

#both = #rock.layout<registers = "2 s*1", lanes = "64 m*1">
#one = #rock.layout<lanes = "64 m*1">
!both = tensor<64x2xf32, #both>
func.func @picks_a_third(%x: !both) {
  %0 = rock.blockwise_pick 1 of %x : !both -> tensor<64xf32, #one>
  // expected-error @+1 {{names a sibling that its tile's registers do not hold}}
  %1 = rock.blockwise_pick 2 of %x : !both -> tensor<64xf32, #one>
  return
}

// -----

#both = #rock.layout<registers = "2 s*1", lanes = "64 m*1">
#one = #rock.layout<lanes = "64 m*1">
!both = tensor<64x2xf32, #both>
func.func @picks_both(%x: !both) {
  // expected-error @+1 {{must give the same layout without s}}
  %0 = rock.blockwise_pick 0 of %x : !both -> !both
  return
}

// -----

func.func @roles_on_the_host() attributes {rock.arch = "sm_90a"} {
  // expected-error @+1 {{must be outermost in a kernel, and have a tile for each workgroup}}
  rock.blockwise_roles 4 among 4 produce { ^bb0(%tile: index): rock.yield } consume { ^bb0(%tile: index): rock.yield }
  return
}

// -----

gpu.module @kernels attributes {rock.arch = "sm_90a"} {
  gpu.func @idle_workgroup() kernel {
    rock.blockwise_roles 4 among 4 produce { ^bb0(%tile: index): rock.yield } consume { ^bb0(%tile: index): rock.yield }
    // expected-error @+1 {{must be outermost in a kernel, and have a tile for each workgroup}}
    rock.blockwise_roles 4 among 5 produce { ^bb0(%tile: index): rock.yield } consume { ^bb0(%tile: index): rock.yield }
    gpu.return
  }
}

// -----

gpu.module @kernels attributes {rock.arch = "sm_90a"} {
  gpu.func @too_many_tiles() kernel {
    rock.blockwise_roles 2147483647 among 4 produce { ^bb0(%tile: index): rock.yield } consume { ^bb0(%tile: index): rock.yield }
    // expected-error @+1 {{must be outermost in a kernel, and have a tile for each workgroup}}
    rock.blockwise_roles 2147483648 among 4 produce { ^bb0(%tile: index): rock.yield } consume { ^bb0(%tile: index): rock.yield }
    gpu.return
  }
}

// -----

func.func @third_half() {
  rock.barrier only_half 1
  // expected-error @+1 {{must name half 0 or half 1 of the waves}}
  rock.barrier only_half 2
  return
}

// -----

#lds = #rock.lds<offsets = "64 k*1, 64 m*1">
!ring = memref<2x64x64xf16, #gpu.address_space<workgroup>>
!slot = memref<64x64xf16, #gpu.address_space<workgroup>>
func.func @reads_a_slot_outside(%trip: index) {
  %ring = rock.lds_ring #lds at 0 : !ring
  %slot = rock.acquire %ring[%trip] : !ring -> !slot
  // expected-error @+1 {{can read LDS only from a slot, in a rock.blockwise_widen}}
  %0 = rock.read %slot[0] : !slot -> f16
  return
}

// -----

#one = #rock.layout<lanes = "64 m*1">
!lds = memref<64xf16, #gpu.address_space<workgroup>>
func.func @widens_no_slot(%lds: !lds) {
  %0 = rock.blockwise_widen #one {
  ^bb0(%m: index):
    // expected-error @+1 {{can read LDS only from a slot, in a rock.blockwise_widen}}
    %x = rock.read %lds[%m] : !lds -> f16
    rock.yield %x : f16
  } : tensor<64xf16, #one>
  return
}
