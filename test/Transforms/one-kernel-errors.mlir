// The launch of one kernel must take its function's buffers in order, and no numbers.
// RUN: rock-opt %s --rock-seal-one-kernel --split-input-file --verify-diagnostics

!x = memref<4xf32>
module attributes {gpu.container_module, rock.arch = "gfx950", rock.one_kernel} {
  gpu.module @kernels {
    gpu.func @kernel(%x: !x) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
      gpu.return
    }
  }
  func.func @leaves_one_out(%x: !x, %y: !x) {
    %one = arith.constant 1 : index
    %lanes = arith.constant 64 : index
    // expected-error @+1 {{one kernel cannot take the 2 buffers of this graph}}
    gpu.launch_func @kernels::@kernel blocks in (%one, %one, %one) threads in (%lanes, %one, %one) args(%x : !x)
    return
  }
}

// -----

!x = memref<4xf32>
module attributes {gpu.container_module, rock.arch = "gfx950", rock.one_kernel} {
  gpu.module @kernels {
    gpu.func @kernel(%x: !x, %y: !x) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
      gpu.return
    }
  }
  func.func @in_another_order(%x: !x, %y: !x) {
    %one = arith.constant 1 : index
    %lanes = arith.constant 64 : index
    // expected-error @+1 {{one kernel cannot take the 2 buffers of this graph}}
    gpu.launch_func @kernels::@kernel blocks in (%one, %one, %one) threads in (%lanes, %one, %one) args(%y : !x, %x : !x)
    return
  }
}

// -----

!x = memref<4xf32>
module attributes {gpu.container_module, rock.arch = "gfx950", rock.one_kernel} {
  gpu.module @kernels {
    gpu.func @kernel(%x: !x, %size: i32) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
      gpu.return
    }
  }
  func.func @takes_a_size(%x: !x) {
    %one = arith.constant 1 : index
    %lanes = arith.constant 64 : index
    %size = arith.constant 4 : i32
    // expected-error @+1 {{one kernel takes only pointers, and so no sizes}}
    gpu.launch_func @kernels::@kernel blocks in (%one, %one, %one) threads in (%lanes, %one, %one) args(%x : !x, %size : i32)
    return
  }
}
