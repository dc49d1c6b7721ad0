// Each verifier message of the ops that work while a wave goes on.
// RUN: rock-opt %s --split-input-file --verify-diagnostics

func.func @no_bulk_copies(%signals: memref<4xi64, #gpu.address_space<workgroup>>, %i: index) {
  // expected-error @+1 {{needs a chip with bulk copies, which gfx950 lacks}}
  rock.threadwise_signal %signals[%i] : memref<4xi64, #gpu.address_space<workgroup>>
  return
}

// -----

func.func @narrow_signals(%signals: memref<4xi32, #gpu.address_space<workgroup>>, %i: index) attributes {rock.arch = "sm_90a"} {
  // expected-error @+1 {{must keep its signals in words of 64 bits}}
  rock.threadwise_signal_init %signals[%i] for 1 : memref<4xi32, #gpu.address_space<workgroup>>
  return
}

// -----

!signals = memref<4xi64, #gpu.address_space<workgroup>>
!slot = memref<4096xf16, #gpu.address_space<workgroup>>
#view = #rock.tensor_map<columns = 64, rows = 64, planes = 1, row_stride = 64, plane_stride = 64, box_columns = 64, box_rows = 64>
func.func @outside_a_kernel(%t: memref<4096xf16>, %slot: !slot, %signals: !signals, %i: index, %x: i32) attributes {rock.arch = "sm_90a"} {
  // expected-error @+1 {{must read an argument of its kernel}}
  rock.threadwise_bulk_load %t as #view[%x, %x, %x] to %slot[%i] then %signals[%i] : memref<4096xf16> -> !slot, !signals
  return
}

// -----

func.func @long_rows(%slot: memref<4096xf16, #gpu.address_space<workgroup>>, %i: index) {
  // expected-error @+1 {{needs rows of 32, 64 or 128 bytes}}
  %0 = rock.threadwise_describe %slot[%i] rows_of 256 panels_of 4096 : memref<4096xf16, #gpu.address_space<workgroup>>
  return
}

// -----

func.func @instruction_of_one_wave(%d: i64) attributes {rock.arch = "sm_90a"} {
  // expected-error @+1 {{names no instruction of sm_90a that reads LDS by itself}}
  %0 = rock.threadwise_group_mma [%d] of f16, [%d] of f16 by 16, 16 : [i64] -> f32
  return
}

// -----

func.func @unequal_steps(%d: i64) attributes {rock.arch = "sm_90a"} {
  // expected-error @+1 {{needs, for each descriptor, another or a fragment in registers}}
  %0 = rock.threadwise_group_mma [%d, %d] of f16, [%d] of f16 by 64, 16 : [i64] -> f32
  return
}

// -----

func.func @too_few_sums(%d: i64) attributes {rock.arch = "sm_90a"} {
  // expected-error @+1 {{must give 8 sums of f32 for each 16 rows, up to 256}}
  %0 = rock.threadwise_group_mma [%d] of f16, [%d] of f16 by 64, 16 : [i64] -> f32
  return
}

// -----

func.func @lanes_too_near(%x: i32) {
  // expected-error @+1 {{needs two words of one type, and lanes that the chip can swap}}
  %0:2 = rock.threadwise_trade %x, %x across 1 : i32, i32 -> i32, i32
  return
}
