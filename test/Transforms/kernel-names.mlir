// Launches share a kernel exactly if their code is the same.
// RUN: rock-opt %s --rock-pipeline=until=blockwise | FileCheck %s --implicit-check-not=gpu.func

// CHECK: gpu.func @[[EXP:map_m64_[0-9a-f]+]](
// CHECK: gpu.func @[[TANH:map_m64_[0-9a-f]+]](
// CHECK: gpu.launch_func @kernels::@[[EXP]]
// CHECK: gpu.launch_func @kernels::@[[TANH]]
// CHECK: gpu.launch_func @kernels::@[[EXP]]
func.func @first(%x: tensor<64xf32>) -> tensor<64xf32> {
  %y = tosa.exp %x : (tensor<64xf32>) -> tensor<64xf32>
  return %y : tensor<64xf32>
}

func.func @second(%x: tensor<64xf32>) -> tensor<64xf32> {
  %y = tosa.tanh %x : (tensor<64xf32>) -> tensor<64xf32>
  return %y : tensor<64xf32>
}

func.func @like_the_first(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %y = tosa.exp %x : (tensor<8x8xf32>) -> tensor<8x8xf32>
  return %y : tensor<8x8xf32>
}
