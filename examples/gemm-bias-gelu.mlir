// A linear layer with GELU: y = gelu(x w + bias). No size is a multiple of a tile. It becomes one kernel,
// which reads w from LDS transposed, because K is not its contiguous axis.
!wide = tensor<1x300x520xf32>
!scalar = tensor<1x1x1xf32>

func.func @linear_gelu(%x: tensor<1x300x200xf16>, %w: tensor<1x200x520xf16>, %bias: tensor<1x1x520xf16>)
    -> tensor<1x300x520xf16> {
  %zero_point = "tosa.const"() <{values = dense<0.0> : tensor<1xf16>}> : () -> tensor<1xf16>
  %no_shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %half = "tosa.const"() <{values = dense<0.5> : !scalar}> : () -> !scalar
  %one = "tosa.const"() <{values = dense<1.0> : !scalar}> : () -> !scalar
  %root_half = "tosa.const"() <{values = dense<0.70710678> : !scalar}> : () -> !scalar

  %product = tosa.matmul %x, %w, %zero_point, %zero_point
      : (tensor<1x300x200xf16>, tensor<1x200x520xf16>, tensor<1xf16>, tensor<1xf16>) -> !wide
  %wide_bias = tosa.cast %bias : (tensor<1x1x520xf16>) -> tensor<1x1x520xf32>
  %z = tosa.add %product, %wide_bias : (!wide, tensor<1x1x520xf32>) -> !wide

  // gelu(z) = z (1 + erf(z / sqrt 2)) / 2
  %scaled = tosa.mul %z, %root_half, %no_shift : (!wide, !scalar, tensor<1xi8>) -> !wide
  %erf = tosa.erf %scaled : (!wide) -> !wide
  %twice_gate = tosa.add %erf, %one : (!wide, !scalar) -> !wide
  %gate = tosa.mul %twice_gate, %half, %no_shift : (!wide, !scalar, tensor<1xi8>) -> !wide
  %gelu = tosa.mul %z, %gate, %no_shift : (!wide, !wide, tensor<1xi8>) -> !wide

  %y = tosa.cast %gelu : (!wide) -> tensor<1x300x520xf16>
  return %y : tensor<1x300x520xf16>
}
