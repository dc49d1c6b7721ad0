// The scale is 2^(e - 127), but 0 where the byte e is 255. So it is no f8E8M0FNU, which would be NaN there.
// RUN: rock-run %s --verify --input random --input random --input 127,126,-1

func.func @main(%x: tensor<1x16x128xbf16>, %w: tensor<4x32x16xi8>, %e: tensor<4x1x16xi8>) -> tensor<1x16x16xf32> {
  %s = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %z = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %c255 = "tosa.const"() {values = dense<255> : tensor<1x1x1xi32>} : () -> tensor<1x1x1xi32>
  %c127 = "tosa.const"() {values = dense<127> : tensor<1x1x1xi32>} : () -> tensor<1x1x1xi32>
  %ln2 = "tosa.const"() {values = dense<0.69314718> : tensor<1x1x1xf32>} : () -> tensor<1x1x1xf32>
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1x1x1xf32>} : () -> tensor<1x1x1xf32>
  %0 = tosa.cast %e : (tensor<4x1x16xi8>) -> tensor<4x1x16xi32>
  %1 = tosa.bitwise_and %0, %c255 : (tensor<4x1x16xi32>, tensor<1x1x1xi32>) -> tensor<4x1x16xi32>
  %2 = tosa.sub %1, %c127 : (tensor<4x1x16xi32>, tensor<1x1x1xi32>) -> tensor<4x1x16xi32>
  %3 = tosa.cast %2 : (tensor<4x1x16xi32>) -> tensor<4x1x16xf32>
  %4 = tosa.mul %3, %ln2, %s : (tensor<4x1x16xf32>, tensor<1x1x1xf32>, tensor<1xi8>) -> tensor<4x1x16xf32>
  %5 = tosa.exp %4 : (tensor<4x1x16xf32>) -> tensor<4x1x16xf32>
  %6 = tosa.equal %1, %c255 : (tensor<4x1x16xi32>, tensor<1x1x1xi32>) -> tensor<4x1x16xi1>
  %7 = tosa.select %6, %zero, %5 : (tensor<4x1x16xi1>, tensor<1x1x1xf32>, tensor<4x1x16xf32>) -> tensor<4x1x16xf32>
  %8 = tosa.cast %w : (tensor<4x32x16xi8>) -> tensor<4x32x16xf32>
  %9 = tosa.mul %8, %7, %s : (tensor<4x32x16xf32>, tensor<4x1x16xf32>, tensor<1xi8>) -> tensor<4x32x16xf32>
  %shape = tosa.const_shape {values = dense<[1, 128, 16]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %10 = tosa.reshape %9, %shape : (tensor<4x32x16xf32>, !tosa.shape<3>) -> tensor<1x128x16xf32>
  %11 = tosa.cast %x : (tensor<1x16x128xbf16>) -> tensor<1x16x128xf32>
  %12 = tosa.matmul %11, %10, %z, %z : (tensor<1x16x128xf32>, tensor<1x128x16xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x16x16xf32>
  return %12 : tensor<1x16x16xf32>
}
