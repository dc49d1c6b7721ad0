// The operands of copies into LDS, of signals, and of a product that a group of waves issues.
// RUN: rock-opt %s --split-input-file --verify-diagnostics

!signals = memref<2x2xi64, #gpu.address_space<workgroup>>
func.func @square_signals(%signals: !signals, %i: index) attributes {rock.arch = "sm_90a"} {
  // expected-error @+1 {{needs flat memrefs in LDS}}
  rock.threadwise_signal %signals[%i] : !signals
  return
}

// -----

!slot = memref<64x64xf16, #gpu.address_space<workgroup>>
func.func @square_slot(%slot: !slot, %i: index) {
  // expected-error @+1 {{needs flat memrefs in LDS}}
  %0 = rock.threadwise_describe %slot[%i] rows_of 128 panels_of 4096 : !slot
  return
}

// -----

!signals = memref<4xi64, #gpu.address_space<workgroup>>
!slot = memref<64x64xf16, #gpu.address_space<workgroup>>
#view = #rock.tensor_map<columns = 64, rows = 64, planes = 1, row_stride = 64, plane_stride = 64, box_columns = 64, box_rows = 64>
gpu.module @kernels attributes {rock.arch = "sm_90a"} {
  gpu.func @square_destination(%t: memref<4096xf16>, %slot: !slot, %signals: !signals, %i: index, %x: i32) kernel {
    // expected-error @+1 {{needs flat memrefs in LDS}}
    rock.threadwise_bulk_load %t as #view[%x, %x, %x] to %slot[%i] then %signals[%i] : memref<4096xf16> -> !slot, !signals
    gpu.return
  }
}

// -----

!signals = memref<4xi64, #gpu.address_space<workgroup>>
!slot = memref<4096xf16, #gpu.address_space<workgroup>>
#view = #rock.tensor_map<columns = 64, rows = 64, planes = 1, row_stride = 64, plane_stride = 64, box_columns = 64, box_rows = 64>
gpu.module @kernels attributes {rock.arch = "sm_90a"} {
  gpu.func @no_plane(%t: memref<4096xf16>, %slot: !slot, %signals: !signals, %i: index, %x: i32) kernel {
    // expected-error @+1 {{needs a column, a row and a plane}}
    rock.threadwise_bulk_load %t as #view[%x, %x] to %slot[%i] then %signals[%i] : memref<4096xf16> -> !slot, !signals
    gpu.return
  }
}

// -----

!signals = memref<4xi64, #gpu.address_space<workgroup>>
!slot = memref<4096xf16, #gpu.address_space<workgroup>>
#view = #rock.tensor_map<columns = 64, rows = 64, planes = 1, row_stride = 64, plane_stride = 64, box_columns = 64, box_rows = 64>
gpu.module @kernels attributes {rock.arch = "sm_90a"} {
  gpu.func @four_coordinates(%t: memref<4096xf16>, %slot: !slot, %signals: !signals, %i: index, %x: i32) kernel {
    // expected-error @+1 {{needs a column, a row and a plane}}
    rock.threadwise_bulk_load %t as #view[%x, %x, %x, %x] to %slot[%i] then %signals[%i] : memref<4096xf16> -> !slot, !signals
    gpu.return
  }
}

// -----

func.func @sums_of_256_rows(%d: i64) attributes {rock.arch = "sm_90a"} {
  %0:128 = rock.threadwise_group_mma [%d] of f16, [%d] of f16 by 64, 16
      : [i64] ->
      f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32,
      f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32,
      f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32,
      f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32,
      f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32,
      f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32,
      f32, f32, f32, f32, f32, f32, f32, f32
  return
}

// -----

func.func @sums_of_272_rows(%d: i64) attributes {rock.arch = "sm_90a"} {
  // expected-error @+1 {{must give 8 sums of f32 for each 16 rows, up to 256, and take as many or none}}
  %0:136 = rock.threadwise_group_mma [%d] of f16, [%d] of f16 by 64, 16
      : [i64] ->
      f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32,
      f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32,
      f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32,
      f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32,
      f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32,
      f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32,
      f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32
  return
}

// -----

func.func @part_of_a_square(%d: i64) attributes {rock.arch = "sm_90a"} {
  // expected-error @+1 {{must give 8 sums of f32 for each 16 rows, up to 256, and take as many or none}}
  %0:12 = rock.threadwise_group_mma [%d] of f16, [%d] of f16 by 64, 16
      : [i64] ->
      f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32
  return
}

// -----

func.func @integer_sums(%d: i64) attributes {rock.arch = "sm_90a"} {
  // expected-error @+1 {{must give 8 sums of f32 for each 16 rows, up to 256, and take as many or none}}
  %0:8 = rock.threadwise_group_mma [%d] of f16, [%d] of f16 by 64, 16
      : [i64] ->
      i32, i32, i32, i32, i32, i32, i32, i32
  return
}

// -----

func.func @takes_as_many(%d: i64, %x: f32) attributes {rock.arch = "sm_90a"} {
  %0:8 = rock.threadwise_group_mma [%d] of f16, [%d] of f16 into %x, %x, %x, %x, %x, %x, %x, %x by 64, 16
      : [i64] into f32, f32, f32, f32, f32, f32, f32, f32 ->
      f32, f32, f32, f32, f32, f32, f32, f32
  return
}

// -----

func.func @takes_fewer(%d: i64, %x: f32) attributes {rock.arch = "sm_90a"} {
  // expected-error @+1 {{must give 8 sums of f32 for each 16 rows, up to 256, and take as many or none}}
  %0:16 = rock.threadwise_group_mma [%d] of f16, [%d] of f16 into %x, %x, %x, %x, %x, %x, %x, %x by 64, 16
      : [i64] into f32, f32, f32, f32, f32, f32, f32, f32 ->
      f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32, f32
  return
}

// -----

func.func @takes_halves(%d: i64, %x: f16) attributes {rock.arch = "sm_90a"} {
  // expected-error @+1 {{must give 8 sums of f32 for each 16 rows, up to 256, and take as many or none}}
  %0:8 = rock.threadwise_group_mma [%d] of f16, [%d] of f16 into %x, %x, %x, %x, %x, %x, %x, %x by 64, 16
      : [i64] into f16, f16, f16, f16, f16, f16, f16, f16 ->
      f32, f32, f32, f32, f32, f32, f32, f32
  return
}

// -----

!slot = memref<4096xf16, #gpu.address_space<workgroup>>
func.func @displaced(%t: memref<4096xf16>, %slot: !slot, %base: i64, %offset: i32, %i: index) {
  rock.threadwise_load_to_lds 16 from %t[%base, %offset] to %slot[%i] both_plus 4095 : memref<4096xf16>, i32 -> !slot
  // expected-error @+1 {{may not be displaced by more than 4095 bytes}}
  rock.threadwise_load_to_lds 16 from %t[%base, %offset] to %slot[%i] both_plus 4096 : memref<4096xf16>, i32 -> !slot
  return
}
