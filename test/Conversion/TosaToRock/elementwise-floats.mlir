// Every elementwise op on floats becomes scalar code that computes what TOSA defines.
// RUN: rock-opt %s --tosa-to-rock | FileCheck %s --implicit-check-not='= tosa.'
// RUN: rock-run %s --verify

!f32 = tensor<3x100xf32>
!i1 = tensor<3x100xi1>

// CHECK-LABEL: func.func @main
func.func @main(%x: !f32, %y: !f32)
    -> (!f32, !f32, !f32, !f32, !f32, !f32, !f32, !f32, !f32, !f32, !f32, !f32, !f32, !f32, !f32, !f32,
        !f32, !f32, !f32, !f32, !f32, !f32, !f32, !i1, !i1, !i1, !f32) {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %half = "tosa.const"() {values = dense<0.5> : tensor<1x1xf32>} : () -> tensor<1x1xf32>
  %three = "tosa.const"() {values = dense<3.0> : tensor<1x1xf32>} : () -> tensor<1x1xf32>
  %shift = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  // CHECK-DAG: math.absf
  %abs = tosa.abs %x : (!f32) -> !f32
  // CHECK-DAG: arith.addf
  %positive = tosa.add %abs, %half : (!f32, tensor<1x1xf32>) -> !f32
  // CHECK-DAG: math.ceil
  %ceil = tosa.ceil %x : (!f32) -> !f32
  // CHECK-DAG: math.floor
  %floor = tosa.floor %x : (!f32) -> !f32
  // CHECK-DAG: math.cos
  %cos = tosa.cos %x : (!f32) -> !f32
  // CHECK-DAG: math.sin
  %sin = tosa.sin %x : (!f32) -> !f32
  // CHECK-DAG: math.erf
  %erf = tosa.erf %x : (!f32) -> !f32
  // CHECK-DAG: math.tanh
  %tanh = tosa.tanh %x : (!f32) -> !f32
  // CHECK-DAG: math.exp
  %exp = tosa.exp %x : (!f32) -> !f32
  // CHECK-DAG: math.log
  %log = tosa.log %positive : (!f32) -> !f32
  // CHECK-DAG: math.rsqrt
  %rsqrt = tosa.rsqrt %positive : (!f32) -> !f32
  // CHECK-DAG: arith.divf
  %reciprocal = tosa.reciprocal %positive : (!f32) -> !f32
  %sigmoid = tosa.sigmoid %x : (!f32) -> !f32
  // CHECK-DAG: arith.negf
  %negate = tosa.negate %x, %zero, %zero : (!f32, tensor<1xf32>, tensor<1xf32>) -> !f32
  // CHECK-DAG: arith.subf
  %sub = tosa.sub %x, %y : (!f32, !f32) -> !f32
  // CHECK-DAG: arith.mulf
  %mul = tosa.mul %x, %y, %shift : (!f32, !f32, tensor<1xi8>) -> !f32
  // CHECK-DAG: arith.maximumf
  %max = tosa.maximum %x, %y : (!f32, !f32) -> !f32
  // CHECK-DAG: arith.minimumf
  %min = tosa.minimum %x, %y : (!f32, !f32) -> !f32
  %clamp = tosa.clamp %x {min_val = -0.25 : f32, max_val = 0.75 : f32} : (!f32) -> !f32
  %power = tosa.pow %positive, %y : (!f32, !f32) -> !f32
  %root = tosa.pow %positive, %half : (!f32, tensor<1x1xf32>) -> !f32
  %cube = tosa.pow %x, %three : (!f32, tensor<1x1xf32>) -> !f32
  %whole = tosa.abs %floor : (!f32) -> !f32
  %signed_power = tosa.pow %y, %whole : (!f32, !f32) -> !f32
  // CHECK-DAG: arith.cmpf oeq
  %equal = tosa.equal %floor, %whole : (!f32, !f32) -> !i1
  // CHECK-DAG: arith.cmpf ogt
  %greater = tosa.greater %whole, %ceil : (!f32, !f32) -> !i1
  // CHECK-DAG: arith.cmpf oge
  %at_least = tosa.greater_equal %floor, %whole : (!f32, !f32) -> !i1
  // CHECK-DAG: arith.select
  %select = tosa.select %greater, %x, %y : (!i1, !f32, !f32) -> !f32
  return %abs, %positive, %ceil, %floor, %cos, %sin, %erf, %tanh, %exp, %log, %rsqrt, %reciprocal,
         %sigmoid, %negate, %sub, %mul, %max, %min, %clamp, %power, %root, %cube, %signed_power, %equal,
         %greater, %at_least, %select
      : !f32, !f32, !f32, !f32, !f32, !f32, !f32, !f32, !f32, !f32, !f32, !f32, !f32, !f32, !f32, !f32,
        !f32, !f32, !f32, !f32, !f32, !f32, !f32, !i1, !i1, !i1, !f32
}
