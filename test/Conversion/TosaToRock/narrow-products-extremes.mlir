// Narrowing changes no result at the ends of a type's range: gfx90a would flush the denormals, and the sum would
// overflow without its factor.
// RUN: rock-run %s --verify --arch gfx90a --entry denormals --input 3e-5 --input 2
// RUN: rock-run %s --verify --entry tiny_factor --input 1e30 --input 1e10

!wide = tensor<1x32x32xf32>

func.func @denormals(%x: tensor<1x32x32xf16>, %y: tensor<1x32x32xf16>) -> !wide {
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %a = tosa.cast %x : (tensor<1x32x32xf16>) -> !wide
  %b = tosa.cast %y : (tensor<1x32x32xf16>) -> !wide
  %c = tosa.matmul %a, %b, %zero, %zero : (!wide, !wide, tensor<1xf32>, tensor<1xf32>) -> !wide
  return %c : !wide
}

func.func @tiny_factor(%x: tensor<1x32x32xbf16>, %y: tensor<1x32x32xbf16>) -> !wide {
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %shift = arith.constant dense<0> : tensor<1xi8>
  %factor = arith.constant dense<1.0e-30> : tensor<1x1x1xf32>
  %a = tosa.cast %x : (tensor<1x32x32xbf16>) -> !wide
  %b = tosa.cast %y : (tensor<1x32x32xbf16>) -> !wide
  %scaled = tosa.mul %a, %factor, %shift : (!wide, tensor<1x1x1xf32>, tensor<1xi8>) -> !wide
  %c = tosa.matmul %scaled, %b, %zero, %zero : (!wide, !wide, tensor<1xf32>, tensor<1xf32>) -> !wide
  return %c : !wide
}
