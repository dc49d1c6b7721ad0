// A causal attention of 2 heads of 64 over 512 tokens, spelled in plain ops as an exporter would.
!heads = tensor<2x512x64xf16>
!scores = tensor<2x512x512xf32>
!per_row = tensor<2x512x1xf32>
!zero = tensor<1xf16>
!shift = tensor<1xi8>
!one = tensor<1x1x1xf32>

func.func @attention(%q: !heads, %k: !heads, %v: !heads) -> !heads {
  %zero = "tosa.const"() <{values = dense<0.0> : !zero}> : () -> !zero
  %no_shift = "tosa.const"() <{values = dense<0> : !shift}> : () -> !shift
  %eighth = "tosa.const"() <{values = dense<0.125> : !one}> : () -> !one
  %minus_infinity = "tosa.const"() <{values = dense<0xFF800000> : !one}> : () -> !one

  %k_transposed = tosa.transpose %k {perms = array<i32: 0, 2, 1>} : (!heads) -> tensor<2x64x512xf16>
  %products = tosa.matmul %q, %k_transposed, %zero, %zero : (!heads, tensor<2x64x512xf16>, !zero, !zero) -> !scores
  %scaled = tosa.mul %products, %eighth, %no_shift : (!scores, !one, !shift) -> !scores

  // The positions 0 to 511, as the sums of three digits. A query sees no key that comes after it.
  %ones = "tosa.const"() <{values = dense<[[[0, 1, 2, 3, 4, 5, 6, 7]]]> : tensor<1x1x8xi32>}> : () -> tensor<1x1x8xi32>
  %eights = "tosa.const"() <{values = dense<[[[0], [8], [16], [24], [32], [40], [48], [56]]]> : tensor<1x8x1xi32>}>
      : () -> tensor<1x8x1xi32>
  %sixty_fours = "tosa.const"() <{values = dense<[[[0]], [[64]], [[128]], [[192]], [[256]], [[320]], [[384]], [[448]]]>
      : tensor<8x1x1xi32>}> : () -> tensor<8x1x1xi32>
  %low = tosa.add %eights, %ones : (tensor<1x8x1xi32>, tensor<1x1x8xi32>) -> tensor<1x8x8xi32>
  %positions = tosa.add %sixty_fours, %low : (tensor<8x1x1xi32>, tensor<1x8x8xi32>) -> tensor<8x8x8xi32>
  %column = tosa.const_shape {values = dense<[1, 512, 1]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %row = tosa.const_shape {values = dense<[1, 1, 512]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %query = tosa.reshape %positions, %column : (tensor<8x8x8xi32>, !tosa.shape<3>) -> tensor<1x512x1xi32>
  %key = tosa.reshape %positions, %row : (tensor<8x8x8xi32>, !tosa.shape<3>) -> tensor<1x1x512xi32>
  %is_later = tosa.greater %key, %query : (tensor<1x1x512xi32>, tensor<1x512x1xi32>) -> tensor<1x512x512xi1>
  %scores = tosa.select %is_later, %minus_infinity, %scaled : (tensor<1x512x512xi1>, !one, !scores) -> !scores

  %max = tosa.reduce_max %scores {axis = 2 : i32} : (!scores) -> !per_row
  %shifted = tosa.sub %scores, %max : (!scores, !per_row) -> !scores
  %exp = tosa.exp %shifted : (!scores) -> !scores
  %sum = tosa.reduce_sum %exp {axis = 2 : i32} : (!scores) -> !per_row
  %inverse = tosa.reciprocal %sum : (!per_row) -> !per_row
  %softmax = tosa.mul %exp, %inverse, %no_shift : (!scores, !per_row, !shift) -> !scores

  %weights = tosa.cast %softmax : (!scores) -> tensor<2x512x512xf16>
  %mixed = tosa.matmul %weights, %v, %zero, %zero : (tensor<2x512x512xf16>, !heads, !zero, !zero) -> tensor<2x512x64xf32>
  %result = tosa.cast %mixed : (tensor<2x512x64xf32>) -> !heads
  return %result : !heads
}
