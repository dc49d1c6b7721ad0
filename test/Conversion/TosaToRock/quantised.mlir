// Rescale in each of its modes, and both kinds of table.
// RUN: rock-run %s --verify

func.func @main(%i: tensor<70x3xi32>, %q: tensor<70x3xi8>, %h: tensor<70x3xi16>, %bytes: tensor<256xi8>,
                %halves: tensor<513xi16>)
    -> (tensor<70x3xi8>, tensor<70x3xi32>, tensor<70x3xi8>, tensor<70x3xi16>, tensor<70x3xi8>,
        tensor<70x3xi8>, tensor<70x3xi32>) {
  %no_shift = arith.constant dense<0> : tensor<1xi8>
  %multiplier = arith.constant dense<1518500250> : tensor<1xi32>
  %shift = arith.constant dense<35> : tensor<1xi8>
  %multipliers = arith.constant dense<[1073741824, 1300000000, 2000000000]> : tensor<3xi32>
  %shifts = arith.constant dense<[31, 33, 38]> : tensor<3xi8>
  %short_multiplier = arith.constant dense<23170> : tensor<1xi16>
  %short_shift = arith.constant dense<14> : tensor<1xi8>
  %zero = arith.constant dense<0> : tensor<1xi32>
  %half_zero = arith.constant dense<0> : tensor<1xi16>
  %byte_zero = arith.constant dense<-100> : tensor<1xi8>
  %spread = arith.constant dense<255> : tensor<1x1xi32>
  %sums = tosa.mul %i, %spread, %no_shift
      : (tensor<70x3xi32>, tensor<1x1xi32>, tensor<1xi8>) -> tensor<70x3xi32>
  %wide = tosa.cast %sums : (tensor<70x3xi32>) -> tensor<70x3xi16>
  %once = tosa.rescale %sums, %multiplier, %shift, %zero, %byte_zero
      {rounding_mode = SINGLE_ROUND, scale32 = true, per_channel = false, input_unsigned = false, output_unsigned = false}
      : (tensor<70x3xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<70x3xi8>
  %twice = tosa.rescale %sums, %multiplier, %shift, %zero, %zero
      {rounding_mode = DOUBLE_ROUND, scale32 = true, per_channel = false, input_unsigned = false, output_unsigned = false}
      : (tensor<70x3xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi32>) -> tensor<70x3xi32>
  %by_channel = tosa.rescale %h, %multipliers, %shifts, %half_zero, %byte_zero
      {rounding_mode = SINGLE_ROUND, scale32 = true, per_channel = true, input_unsigned = false, output_unsigned = false}
      : (tensor<70x3xi16>, tensor<3xi32>, tensor<3xi8>, tensor<1xi16>, tensor<1xi8>) -> tensor<70x3xi8>
  %from_unsigned = tosa.rescale %q, %short_multiplier, %short_shift, %byte_zero, %half_zero
      {rounding_mode = SINGLE_ROUND, scale32 = false, per_channel = false, input_unsigned = true, output_unsigned = false}
      : (tensor<70x3xi8>, tensor<1xi16>, tensor<1xi8>, tensor<1xi8>, tensor<1xi16>) -> tensor<70x3xi16>
  %to_unsigned = tosa.rescale %h, %short_multiplier, %short_shift, %half_zero, %byte_zero
      {rounding_mode = SINGLE_ROUND, scale32 = false, per_channel = false, input_unsigned = false, output_unsigned = true}
      : (tensor<70x3xi16>, tensor<1xi16>, tensor<1xi8>, tensor<1xi16>, tensor<1xi8>) -> tensor<70x3xi8>
  %picked = tosa.table %q, %bytes : (tensor<70x3xi8>, tensor<256xi8>) -> tensor<70x3xi8>
  %between = tosa.table %wide, %halves : (tensor<70x3xi16>, tensor<513xi16>) -> tensor<70x3xi32>
  return %once, %twice, %by_channel, %from_unsigned, %to_unsigned, %picked, %between
      : tensor<70x3xi8>, tensor<70x3xi32>, tensor<70x3xi8>, tensor<70x3xi16>, tensor<70x3xi8>,
        tensor<70x3xi8>, tensor<70x3xi32>
}
