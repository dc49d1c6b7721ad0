// A product with a bias, an attention over it, a reduction, and a total that is updated in place.
!X = tensor<1x32x32xf16>
!S = tensor<1x32x32xf32>
!Row = tensor<1x32x1xf32>
!Z = tensor<1xf16>
func.func @main(%x: !X, %w: !X, %k: !X, %v: !X, %total: !Row) -> (!X, !Row {rock.alias_arg = 4 : i64}) {
  %z = "tosa.const"() <{values = dense<0.0> : !Z}> : () -> !Z
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %bias = "tosa.const"() <{values = dense<[[[0.5, -1.0, 0.25, 2.0, 0.0, 1.5, -0.75, 1.0]]]> : tensor<1x1x8xf16>}> : () -> tensor<1x1x8xf16>
  %four = tosa.const_shape {values = dense<[1, 1, 4]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %biases = tosa.tile %bias, %four : (tensor<1x1x8xf16>, !tosa.shape<3>) -> tensor<1x1x32xf16>
  %product = tosa.matmul %x, %w, %z, %z : (!X, !X, !Z, !Z) -> !X
  %q = tosa.add %product, %biases : (!X, tensor<1x1x32xf16>) -> !X
  %s = tosa.matmul %q, %k, %z, %z : (!X, !X, !Z, !Z) -> !S
  %max = tosa.reduce_max %s {axis = 2 : i32} : (!S) -> !Row
  %shifted = tosa.sub %s, %max : (!S, !Row) -> !S
  %e = tosa.exp %shifted : (!S) -> !S
  %sum = tosa.reduce_sum %e {axis = 2 : i32} : (!S) -> !Row
  %scale = tosa.reciprocal %sum : (!Row) -> !Row
  %wide = tosa.mul %e, %scale, %shift : (!S, !Row, tensor<1xi8>) -> !S
  %p = tosa.cast %wide : (!S) -> !X
  %o = tosa.matmul %p, %v, %z, %z : (!X, !X, !Z, !Z) -> !X
  %all = tosa.cast %x : (!X) -> !S
  %rows = tosa.reduce_sum %all {axis = 2 : i32} : (!S) -> !Row
  %next = tosa.add %total, %rows : (!Row, !Row) -> !Row
  return %o, %next : !X, !Row
}
