// Where rows are too long for a crosswise tile, it takes more waves rather than under 16 rows, which fill half a line.
// RUN: rock-opt %s --rock-pipeline=until=gridwise | FileCheck %s
// RUN: rock-run %s --verify

// CHECK: registers = "4 k*1, 8 m*2", lanes = "64 k*4", waves = "4 k*256, 2 m*1"
func.func @main(%x: tensor<1024x2048xf32>) -> tensor<2048x1024xf32> {
  %rows = tosa.transpose %x {perms = array<i32: 1, 0>} : (tensor<1024x2048xf32>) -> tensor<2048x1024xf32>
  %most = tosa.reduce_max %rows {axis = 1 : i32} : (tensor<2048x1024xf32>) -> tensor<2048x1xf32>
  %y = tosa.sub %rows, %most : (tensor<2048x1024xf32>, tensor<2048x1xf32>) -> tensor<2048x1024xf32>
  return %y : tensor<2048x1024xf32>
}
