// HIP counts the lanes of a launch in 32 bits, so a kernel with more is cut into launches, whose rows follow each other.
// RUN: rock-opt %s --rock-pipeline=until=blockwise | FileCheck %s
// RUN: rock-compile %s -o %t

!t = tensor<65537x65537xf16>

// CHECK: gpu.func @map_m4295098369_
// CHECK: gpu.func @map_m4295098369_
// CHECK: + 4294967040
// CHECK-LABEL: func.func @main
// CHECK-DAG: arith.constant 16777215 : index
// CHECK-DAG: arith.constant 514 : index
func.func @main(%x: !t) -> !t {
  %y = tosa.abs %x : (!t) -> !t
  return %y : !t
}
