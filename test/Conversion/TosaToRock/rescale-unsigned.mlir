// A tensor of an unsigned type is unsigned, whatever the op's flags say. Here 200 becomes 400, and not -112.
// RUN: rock-compile %s -o %t
// RUN: rock-run %t --input 200 --output %t.npy
// RUN: %python -c 'import numpy; print(numpy.load(r"%t.npy"))' | FileCheck %s
// CHECK: [400 400 400 400]

func.func @main(%x: tensor<4xui8>) -> tensor<4xi16> {
  %multiplier = arith.constant dense<16384> : tensor<1xi16>
  %shift = arith.constant dense<13> : tensor<1xi8>
  %zero = "tosa.const"() {values = dense<0> : tensor<1xui8>} : () -> tensor<1xui8>
  %half_zero = arith.constant dense<0> : tensor<1xi16>
  %y = tosa.rescale %x, %multiplier, %shift, %zero, %half_zero
      {rounding_mode = SINGLE_ROUND, scale32 = false, per_channel = false, input_unsigned = false, output_unsigned = false}
      : (tensor<4xui8>, tensor<1xi16>, tensor<1xi8>, tensor<1xui8>, tensor<1xi16>) -> tensor<4xi16>
  return %y : tensor<4xi16>
}
