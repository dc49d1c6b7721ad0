// Launches that lie side by side become one, whose LDS its members share.
// RUN: rock-opt %s --rock-merge-launches | FileCheck %s

!x = memref<64xf32>
!lds = memref<256xi8, #gpu.address_space<workgroup>>

module attributes {gpu.container_module, rock.arch = "gfx950"} {
  gpu.module @kernels attributes {rock.generated} {
    gpu.func @plain(%x: !x) kernel {
      gpu.return
    }
    gpu.func @one_array(%x: !x) workgroup(%lds: !lds) kernel {
      gpu.return
    }
    gpu.func @two_arrays(%x: !x) workgroup(%first: !lds, %second: !lds) kernel {
      gpu.return
    }
  }

  // CHECK-LABEL: func.func @merged
  // CHECK: gpu.launch_func @kernels::@plain_{{.*}} blocks in (%c2,
  // CHECK-NOT: gpu.launch_func
  func.func @merged(%x: !x, %y: !x) {
    %one = arith.constant 1 : index
    %wave = arith.constant 64 : index
    gpu.launch_func @kernels::@plain blocks in (%one, %one, %one) threads in (%wave, %one, %one) args(%x : !x)
    gpu.launch_func @kernels::@one_array blocks in (%one, %one, %one) threads in (%wave, %one, %one) args(%y : !x)
        {rock.beside}
    return
  }

  // A merged kernel has one array, which could not hold two apart.
  // CHECK-LABEL: func.func @apart
  // CHECK: gpu.launch_func @kernels::@plain blocks
  // CHECK: gpu.launch_func @kernels::@two_arrays blocks
  func.func @apart(%x: !x, %y: !x) {
    %one = arith.constant 1 : index
    %wave = arith.constant 64 : index
    gpu.launch_func @kernels::@plain blocks in (%one, %one, %one) threads in (%wave, %one, %one) args(%x : !x)
    gpu.launch_func @kernels::@two_arrays blocks in (%one, %one, %one) threads in (%wave, %one, %one) args(%y : !x)
        {rock.beside}
    return
  }
}
