// LLVM adds no wait of its own between a load into LDS and later LDS accesses, so rock's counts stand.
// RUN: rock-compile %s -o %t --save-temps
// RUN: FileCheck %s --implicit-check-not=v_pk_ --implicit-check-not=accvgpr --implicit-check-not=hidden_ < %t/kernels.s

// CHECK-LABEL: pipelined:
// CHECK-COUNT-2: buffer_load_dwordx4 {{.*}} lds
// CHECK-NOT: vmcnt(0)
// CHECK: s_waitcnt vmcnt(1)
// CHECK-NOT: vmcnt(0)
// CHECK-DAG: ds_read_b64_tr_b16
// CHECK-DAG: ds_read_b64 v
// CHECK-NOT: vmcnt(0)
// CHECK: v_mfma_f32_16x16x16_f16 v[
// CHECK: .kernarg_segment_size: 16
// CHECK: .max_flat_workgroup_size: 512
!lds = memref<16384xf16, #gpu.address_space<workgroup>>
module attributes {gpu.container_module, rock.arch = "gfx950"} {
  gpu.module @kernels {
    gpu.func @pipelined(%in: memref<8192xf16>, %out: memref<2048xf32>) workgroup(%lds: !lds) kernel
        attributes {known_block_size = array<i32: 512, 1, 1>} {
      %c0 = arith.constant 0 : index
      %c4 = arith.constant 4 : index
      %c4096 = arith.constant 4096 : index
      %zero = arith.constant dense<0.0> : vector<4xf32>
      %thread = gpu.thread_id x
      %first = arith.muli %thread, %c4 : index
      %second = arith.addi %first, %c4096 : index
      %buffer = amdgpu.fat_raw_buffer_cast %in : memref<8192xf16> to memref<8192xf16, #amdgpu.address_space<fat_raw_buffer>>
      amdgpu.gather_to_lds %buffer[%first], %lds[%c0] : vector<8xf16>, memref<8192xf16, #amdgpu.address_space<fat_raw_buffer>>, !lds
      amdgpu.gather_to_lds %buffer[%second], %lds[%c4096] : vector<8xf16>, memref<8192xf16, #amdgpu.address_space<fat_raw_buffer>>, !lds
      amdgpu.memory_counter_wait load(1)
      rocdl.s.barrier
      %a = amdgpu.transpose_load %lds[%first] : !lds -> vector<4xf16>
      %b = vector.load %lds[%first] {alignment = 8} : !lds, vector<4xf16>
      %d = amdgpu.mfma 16x16x16 %a * %b + %zero blgp = none : vector<4xf16>, vector<4xf16>, vector<4xf32>
      %squares = arith.mulf %d, %d : vector<4xf32>
      vector.store %squares, %out[%first] : memref<2048xf32>, vector<4xf32>
      gpu.return
    }
  }
  func.func @main(%in: memref<8192xf16> {rock.type = tensor<8192xf16>},
                  %out: memref<2048xf32> {rock.type = tensor<2048xf32>, rock.result = 0}) {
    %c1 = arith.constant 1 : index
    %c512 = arith.constant 512 : index
    gpu.launch_func @kernels::@pipelined blocks in (%c1, %c1, %c1) threads in (%c512, %c1, %c1)
        args(%in : memref<8192xf16>, %out : memref<2048xf32>)
    return
  }
}
