// In a kernel, math needs no device library. Host code keeps its own.
// RUN: rock-opt %s --rock-to-amdgpu | FileCheck %s --implicit-check-not='math.{{exp|erf|tanh|sin}}'

gpu.module @kernels {
  // CHECK-LABEL: gpu.func @device
  // CHECK-COUNT-2: "llvm.amdgcn.exp2"
  // CHECK: "llvm.amdgcn.sin"
  gpu.func @device(%x: vector<2xf32>) -> vector<2xf32> {
    %0 = math.exp %x : vector<2xf32>
    %1 = math.erf %0 : vector<2xf32>
    %2 = math.tanh %1 : vector<2xf32>
    %3 = math.sin %2 : vector<2xf32>
    gpu.return %3 : vector<2xf32>
  }
}

// CHECK-LABEL: func.func @host
// CHECK-NEXT: math.exp
func.func @host(%x: f32) -> f32 {
  %0 = math.exp %x : f32
  return %0 : f32
}
