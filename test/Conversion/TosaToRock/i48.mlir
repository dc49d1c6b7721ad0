// Products of i16 are summed in i48, which constants and arguments may have too.
// RUN: rock-run %s --verify
// RUN: rock-compile %s --arch sm_90a -o %t

!a = tensor<1x3x40xi16>
!b = tensor<1x40x2xi16>
!sum = tensor<1x3x2xi48>
!short = tensor<1xi16>
!out = tensor<1x3x2xi32>

func.func private @rescale(%x: !sum) -> !out {
  %multiplier = "tosa.const"() {values = dense<16384> : !short} : () -> !short
  %shift = "tosa.const"() {values = dense<34> : tensor<1xi8>} : () -> tensor<1xi8>
  %from = "tosa.const"() {values = dense<0> : tensor<1xi48>} : () -> tensor<1xi48>
  %to = "tosa.const"() {values = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %y = tosa.rescale %x, %multiplier, %shift, %from, %to
      {scale32 = false, rounding_mode = SINGLE_ROUND, per_channel = false, input_unsigned = false, output_unsigned = false}
      : (!sum, !short, tensor<1xi8>, tensor<1xi48>, tensor<1xi32>) -> !out
  return %y : !out
}

func.func @main(%a: !a {rock.values = array<i32: 32767, 31000, -32768, 29999>},
                %b: !b {rock.values = array<i32: 32767, -30001, 32000, -32768, -32111, 30303, 29000, -31000>},
                %wide: !sum) -> (!sum, !out, !out, !out, !sum) {
  %zero = "tosa.const"() {values = dense<0> : !short} : () -> !short
  %known = "tosa.const"() {values = dense<[[[-70000000000000, 5], [90000000000, -3000000], [1, 123456789012]]]> : !sum} : () -> !sum
  %sum = tosa.matmul %a, %b, %zero, %zero : (!a, !b, !short, !short) -> !sum
  %x = call @rescale(%sum) : (!sum) -> !out
  %y = call @rescale(%known) : (!sum) -> !out
  %z = call @rescale(%wide) : (!sum) -> !out
  return %sum, %x, %y, %z, %known : !sum, !out, !out, !out, !sum
}
