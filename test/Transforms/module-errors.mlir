// What the pipeline refuses of chips, of schedules, and of a module that must be one kernel.
// RUN: rock-opt %s --rock-pipeline=until=threadwise --split-input-file --verify-diagnostics

!x = tensor<4xf32>
// expected-error @+1 {{is for another chip than gfx950, but a module has one}}
func.func @first(%x: !x) -> !x attributes {rock.arch = "gfx942"} {
  %0 = tosa.abs %x : (!x) -> !x
  return %0 : !x
}
func.func @second(%x: !x) -> !x attributes {rock.arch = "gfx950"} {
  %0 = tosa.abs %x : (!x) -> !x
  return %0 : !x
}

// -----

!x = tensor<1x16x16xf32>
!zero = tensor<1xf32>
func.func @last_schedule(%x: !x) -> !x {
  %zero = arith.constant dense<0.0> : !zero
  %0 = tosa.matmul %x, %x, %zero, %zero {schedule_version = 4} : (!x, !x, !zero, !zero) -> !x
  return %0 : !x
}

// -----

!x = tensor<1x16x16xf32>
!zero = tensor<1xf32>
func.func @fifth_schedule(%x: !x) -> !x {
  %zero = arith.constant dense<0.0> : !zero
  // expected-error @+1 {{schedule_version must be 1, 2, 3 or 4}}
  %0 = tosa.matmul %x, %x, %zero, %zero {schedule_version = 5} : (!x, !x, !zero, !zero) -> !x
  return %0 : !x
}

// -----

!x = tensor<1x16x16xf32>
!zero = tensor<1xf32>
func.func @negative_schedule(%x: !x) -> !x {
  %zero = arith.constant dense<0.0> : !zero
  // expected-error @+1 {{schedule_version must be 1, 2, 3 or 4}}
  %0 = tosa.matmul %x, %x, %zero, %zero {schedule_version = -1} : (!x, !x, !zero, !zero) -> !x
  return %0 : !x
}

// -----

!x = tensor<1x16x16xf32>
!zero = tensor<1xf32>
func.func @named_schedule(%x: !x) -> !x {
  %zero = arith.constant dense<0.0> : !zero
  // expected-error @+1 {{schedule_version must be 1, 2, 3 or 4}}
  %0 = tosa.matmul %x, %x, %zero, %zero {schedule_version = "fast"} : (!x, !x, !zero, !zero) -> !x
  return %0 : !x
}

// -----

!in = memref<1048576xf32>
!out = memref<256xf32>
func.func @norm_too_large_to_hold(%in: !in, %out: !out) {
  // expected-error @+1 {{no tiling of this kernel fits gfx950}}
  rock.gemm #rock.axes<m = 16, n = 16, k = 65536> a {
  ^bb0(%g: index, %m: index, %k: index):
    %x = rock.read %in[%m * 65536 + %k] : !in -> f32
    %most = rock.reduction "maximum" of %x : f32 -> f32
    %y = arith.subf %x, %most : f32
    rock.yield %y : f32
  } b {
  ^bb0(%g: index, %n: index, %k: index):
    %x = rock.read %in[%n * 65536 + %k] : !in -> f32
    rock.yield %x : f32
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: f32):
    rock.write %product to %out[%m * 16 + %n] : f32 -> !out
    rock.yield
  }
  return
}

// -----

// expected-error @+1 {{there is nothing for one kernel to compute}}
module attributes {rock.one_kernel} {
}
