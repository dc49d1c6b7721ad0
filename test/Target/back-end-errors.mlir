// What LLVM or the linker rejects is a diagnostic and exit status 1, not the end of the process.
// RUN: rm -rf %t
// RUN: not rock-compile %s -o %t 2>&1 | FileCheck %s --check-prefix=LDS
// RUN: sed 's/50000xf32/64xf32/; s/arith.negf %first : f32/llvm.call @absent(%first) : (f32) -> f32/' %s \
// RUN:   | not rock-compile - -o %t 2>&1 | FileCheck %s --check-prefix=LINK
// RUN: not test -e %t

// LDS: error: no code for gfx950: local memory (200000) exceeds limit (163840) in function 'kernel'
// LINK: error: the kernels do not link: {{.*}}undefined symbol: absent
!lds = memref<50000xf32, #gpu.address_space<workgroup>>
module attributes {gpu.container_module, rock.arch = "gfx950"} {
  gpu.module @kernels {
    llvm.func @absent(f32) -> f32
    gpu.func @kernel(%x: memref<64xf32>) workgroup(%lds: !lds) kernel {
      %c0 = arith.constant 0 : index
      %thread = gpu.thread_id x
      %mine = memref.load %x[%thread] : memref<64xf32>
      memref.store %mine, %lds[%thread] : !lds
      gpu.barrier
      %first = memref.load %lds[%c0] : !lds
      %result = arith.negf %first : f32
      memref.store %result, %x[%thread] : memref<64xf32>
      gpu.return
    }
  }
  func.func @main(%x: memref<64xf32> {rock.type = tensor<64xf32>, rock.result = 0, rock.in_place}) {
    %c1 = arith.constant 1 : index
    %c64 = arith.constant 64 : index
    gpu.launch_func @kernels::@kernel blocks in (%c1, %c1, %c1) threads in (%c64, %c1, %c1)
        args(%x : memref<64xf32>)
    return
  }
}
