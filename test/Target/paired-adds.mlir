// ptxas drops the constant of an add.s16x2 whose upper half is not used, so no such add is emitted. In a descending
// sort of five f16, the last element's number is decoded by one.
// RUN: rock-compile %s --arch sm_90a -o %t && FileCheck %s --implicit-check-not=add.s16x2 < %t/kernels.ptx
// CHECK: add.s16

func.func @sorted(%x: tensor<10x5x2xf16>) -> tensor<10x5x2xf16> {
  %y:2 = "rock.sort"(%x) {axis = 1, descending} : (tensor<10x5x2xf16>) -> (tensor<10x5x2xf16>, tensor<10x5x2xi32>)
  return %y#0 : tensor<10x5x2xf16>
}

func.func @arithmetic(%x: tensor<4096xi16>) -> tensor<4096xi16> {
  %five = arith.constant dense<5> : tensor<1xi16>
  %sum = tosa.add %x, %five : (tensor<4096xi16>, tensor<1xi16>) -> tensor<4096xi16>
  %size = tosa.abs %sum : (tensor<4096xi16>) -> tensor<4096xi16>
  %y = tosa.sub %five, %size : (tensor<1xi16>, tensor<4096xi16>) -> tensor<4096xi16>
  return %y : tensor<4096xi16>
}
