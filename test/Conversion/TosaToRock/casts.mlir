// A cast to an integer rounds to even and saturates, and a cast between integers wraps.
// RUN: rock-opt %s --tosa-to-rock | FileCheck %s --implicit-check-not='= tosa.'
// RUN: rock-run %s --verify

!f32 = tensor<3x100xf32>
!i32 = tensor<3x100xi32>
!i8 = tensor<3x100xi8>
!i1 = tensor<3x100xi1>
!i16 = tensor<3x100xi16>

// CHECK-LABEL: func.func @main
func.func @main(%x: !f32, %i: !i32, %byte: !i8, %p: !i1)
    -> (!f32, !i32, !i8, !i32, !i8, !i16, !i1, !i32) {
  %shift = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %half = "tosa.const"() {values = dense<0.5> : tensor<1x1xf32>} : () -> tensor<1x1xf32>
  %hundred = "tosa.const"() {values = dense<100.0> : tensor<1x1xf32>} : () -> tensor<1x1xf32>
  %billions = "tosa.const"() {values = dense<2.0e9> : tensor<1x1xf32>} : () -> tensor<1x1xf32>
  %large = tosa.mul %x, %hundred, %shift : (!f32, tensor<1x1xf32>, tensor<1xi8>) -> !f32
  %huge = tosa.mul %x, %billions, %shift : (!f32, tensor<1x1xf32>, tensor<1xi8>) -> !f32
  // CHECK-DAG: arith.sitofp
  %whole = tosa.cast %i : (!i32) -> !f32
  %halves = tosa.mul %whole, %half, %shift : (!f32, tensor<1x1xf32>, tensor<1xi8>) -> !f32
  // CHECK-DAG: math.roundeven
  %even = tosa.cast %halves : (!f32) -> !i32
  // CHECK-DAG: arith.fptosi
  %saturated = tosa.cast %large : (!f32) -> !i8
  %saturated_word = tosa.cast %huge : (!f32) -> !i32
  %square = tosa.mul %i, %i, %shift : (!i32, !i32, tensor<1xi8>) -> !i32
  // CHECK-DAG: arith.trunci
  %wrapped = tosa.cast %square : (!i32) -> !i8
  // CHECK-DAG: arith.extsi
  %extended = tosa.cast %byte : (!i8) -> !i16
  %nonzero = tosa.cast %even : (!i32) -> !i1
  %flag = tosa.cast %p : (!i1) -> !i32
  return %whole, %even, %saturated, %saturated_word, %wrapped, %extended, %nonzero, %flag
      : !f32, !i32, !i8, !i32, !i8, !i16, !i1, !i32
}
