// A transposed read becomes amdgpu.transpose_load, for 16-bit and 8-bit elements, even outside a kernel.
// RUN: rock-opt %s --rock-to-amdgpu | FileCheck %s

module attributes {mhal.arch = "amdgcn-amd-amdhsa:gfx950"} {
  // CHECK-LABEL: func.func @f16(
  // CHECK-NEXT: amdgpu.transpose_load %arg0[%arg1, %arg2] : memref<32x96xf16, #gpu.address_space<workgroup>> -> vector<4xf16>
  func.func @f16(%lds: memref<32x96xf16, #gpu.address_space<workgroup>>, %k: index, %m: index) -> vector<4xf16> {
    %0 = rock.lds_transpose_load %lds[%k, %m] : memref<32x96xf16, #gpu.address_space<workgroup>> -> vector<4xf16>
    return %0 : vector<4xf16>
  }

  // CHECK-LABEL: func.func @bf16(
  // CHECK-NEXT: amdgpu.transpose_load %arg0[%arg1, %arg2] : memref<32x96xbf16, #gpu.address_space<workgroup>> -> vector<4xbf16>
  func.func @bf16(%lds: memref<32x96xbf16, #gpu.address_space<workgroup>>, %k: index, %m: index) -> vector<4xbf16> {
    %0 = rock.lds_transpose_load %lds[%k, %m] : memref<32x96xbf16, #gpu.address_space<workgroup>> -> vector<4xbf16>
    return %0 : vector<4xbf16>
  }

  // CHECK-LABEL: func.func @i8(
  // CHECK-NEXT: amdgpu.transpose_load %arg0[%arg1, %arg2] : memref<32x96xi8, #gpu.address_space<workgroup>> -> vector<8xi8>
  func.func @i8(%lds: memref<32x96xi8, #gpu.address_space<workgroup>>, %k: index, %m: index) -> vector<8xi8> {
    %0 = rock.lds_transpose_load %lds[%k, %m] : memref<32x96xi8, #gpu.address_space<workgroup>> -> vector<8xi8>
    return %0 : vector<8xi8>
  }

  // CHECK-LABEL: func.func @f8E4M3FN(
  // CHECK-NEXT: amdgpu.transpose_load %arg0[%arg1, %arg2] : memref<32x96xf8E4M3FN, #gpu.address_space<workgroup>> -> vector<8xf8E4M3FN>
  func.func @f8E4M3FN(%lds: memref<32x96xf8E4M3FN, #gpu.address_space<workgroup>>, %k: index, %m: index) -> vector<8xf8E4M3FN> {
    %0 = rock.lds_transpose_load %lds[%k, %m] : memref<32x96xf8E4M3FN, #gpu.address_space<workgroup>> -> vector<8xf8E4M3FN>
    return %0 : vector<8xf8E4M3FN>
  }

  // CHECK-LABEL: func.func @f8E5M2(
  // CHECK-NEXT: amdgpu.transpose_load %arg0[%arg1, %arg2] : memref<32x96xf8E5M2, #gpu.address_space<workgroup>> -> vector<8xf8E5M2>
  func.func @f8E5M2(%lds: memref<32x96xf8E5M2, #gpu.address_space<workgroup>>, %k: index, %m: index) -> vector<8xf8E5M2> {
    %0 = rock.lds_transpose_load %lds[%k, %m] : memref<32x96xf8E5M2, #gpu.address_space<workgroup>> -> vector<8xf8E5M2>
    return %0 : vector<8xf8E5M2>
  }
}
