// Every elementwise op on integers and booleans becomes scalar code that computes what TOSA defines.
// RUN: rock-opt %s --tosa-to-rock | FileCheck %s --implicit-check-not='= tosa.'
// RUN: rock-run %s --verify

!i32 = tensor<3x100xi32>
!i8 = tensor<3x100xi8>
!i1 = tensor<3x100xi1>

// CHECK-LABEL: func.func @main
func.func @main(%x: !i32, %y: !i32, %byte: !i8, %p: !i1, %q: !i1)
    -> (!i32, !i32, !i32, !i32, !i32, !i32, !i32, !i32, !i32, !i32, !i32, !i32, !i32, !i32, !i32, !i32,
        !i32, !i32, !i8, !i32, !i8, !i1, !i1, !i1, !i1, !i1, !i1, !i1) {
  %shift = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %three = "tosa.const"() {values = dense<3> : tensor<1xi8>} : () -> tensor<1xi8>
  %hundred = "tosa.const"() {values = dense<100> : tensor<1xi8>} : () -> tensor<1xi8>
  %zero = "tosa.const"() {values = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %one = "tosa.const"() {values = dense<1> : tensor<1x1xi32>} : () -> tensor<1x1xi32>
  %mask = "tosa.const"() {values = dense<15> : tensor<1x1xi32>} : () -> tensor<1x1xi32>
  // CHECK-DAG: math.absi
  %abs = tosa.abs %x : (!i32) -> !i32
  // CHECK-DAG: math.ctlz
  %clz = tosa.clz %x : (!i32) -> !i32
  // CHECK-DAG: arith.addi
  %add = tosa.add %x, %y : (!i32, !i32) -> !i32
  // CHECK-DAG: arith.subi
  %sub = tosa.sub %x, %y : (!i32, !i32) -> !i32
  // CHECK-DAG: arith.muli
  %mul = tosa.mul %x, %y, %shift : (!i32, !i32, tensor<1xi8>) -> !i32
  %scaled = tosa.mul %x, %y, %three : (!i32, !i32, tensor<1xi8>) -> !i32
  %widened = tosa.mul %byte, %byte, %shift : (!i8, !i8, tensor<1xi8>) -> !i32
  // CHECK-DAG: arith.ori
  %odd = tosa.bitwise_or %y, %one : (!i32, tensor<1x1xi32>) -> !i32
  // CHECK-DAG: arith.divsi
  %quotient = tosa.intdiv %mul, %odd : (!i32, !i32) -> !i32
  // CHECK-DAG: arith.andi
  %places = tosa.bitwise_and %y, %mask : (!i32, tensor<1x1xi32>) -> !i32
  // CHECK-DAG: arith.xori
  %xor = tosa.bitwise_xor %x, %y : (!i32, !i32) -> !i32
  %not = tosa.bitwise_not %x : (!i32) -> !i32
  // CHECK-DAG: arith.shli
  %left = tosa.logical_left_shift %x, %places : (!i32, !i32) -> !i32
  // CHECK-DAG: arith.shrui
  %right = tosa.logical_right_shift %x, %places : (!i32, !i32) -> !i32
  // CHECK-DAG: arith.shrsi
  %down = tosa.arithmetic_right_shift %mul, %places {round = false} : (!i32, !i32) -> !i32
  %nearest = tosa.arithmetic_right_shift %mul, %places {round = true} : (!i32, !i32) -> !i32
  // CHECK-DAG: arith.maxsi
  %max = tosa.maximum %x, %y : (!i32, !i32) -> !i32
  // CHECK-DAG: arith.minsi
  %min = tosa.minimum %x, %y : (!i32, !i32) -> !i32
  %clamp = tosa.clamp %byte {min_val = -20 : i8, max_val = 90 : i8} : (!i8) -> !i8
  %negate = tosa.negate %x, %zero, %zero : (!i32, tensor<1xi32>, tensor<1xi32>) -> !i32
  %saturated = tosa.negate %byte, %three, %hundred : (!i8, tensor<1xi8>, tensor<1xi8>) -> !i8
  // CHECK-DAG: arith.cmpi eq
  %equal = tosa.equal %max, %x : (!i32, !i32) -> !i1
  // CHECK-DAG: arith.cmpi sgt
  %greater = tosa.greater %max, %y : (!i32, !i32) -> !i1
  // CHECK-DAG: arith.cmpi sge
  %at_least = tosa.greater_equal %min, %y : (!i32, !i32) -> !i1
  %both = tosa.logical_and %p, %q : (!i1, !i1) -> !i1
  %either = tosa.logical_or %p, %q : (!i1, !i1) -> !i1
  %one_of = tosa.logical_xor %p, %q : (!i1, !i1) -> !i1
  %inverse = tosa.logical_not %p : (!i1) -> !i1
  return %abs, %clz, %add, %sub, %mul, %scaled, %widened, %odd, %quotient, %places, %xor, %not, %left,
         %right, %down, %nearest, %max, %min, %clamp, %negate, %saturated, %equal, %greater, %at_least,
         %both, %either, %one_of, %inverse
      : !i32, !i32, !i32, !i32, !i32, !i32, !i32, !i32, !i32, !i32, !i32, !i32, !i32, !i32, !i32, !i32,
        !i32, !i32, !i8, !i32, !i8, !i1, !i1, !i1, !i1, !i1, !i1, !i1
}
