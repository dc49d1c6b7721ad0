// A buffer's size is read from a lane just before a branch, and used where its two ways join. LLVM measures
// only the longer way, and the simulator would report the hazard on the shorter.
// RUN: rock-run %s --verify --arch=gfx90a --perf-config=attn:v3:32,32,256,8,32,32,32,8,1,1,2,0,1
func.func @main(
    %0: tensor<2x1x1xi32> {rock.values = array<i32: 28, 32>},
    %3: tensor<2x6x2xi8>,
    %5: tensor<2x2x32xf16>,
    %14: tensor<2x6x1xf32>,
    %17: tensor<2x6x1xf32>,
    %20: tensor<5x32x2xf16>
) -> (tensor<2x6x5xf32>) {
  %1 = "tosa.const"() {values = dense<[[[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31]]]> : tensor<1x1x32xi32>} : () -> tensor<1x1x32xi32>
  %2 = "tosa.greater_equal"(%0, %1) : (tensor<2x1x1xi32>, tensor<1x1x32xi32>) -> tensor<2x1x32xi1>
  %4 = "tosa.cast"(%3) : (tensor<2x6x2xi8>) -> tensor<2x6x2xf16>
  %6 = "tosa.const"() {values = dense<0.000000000e+00> : tensor<1xf16>} : () -> tensor<1xf16>
  %7 = "tosa.const"() {values = dense<0.000000000e+00> : tensor<1xf16>} : () -> tensor<1xf16>
  %8 = "tosa.matmul"(%4, %5, %6, %7) : (tensor<2x6x2xf16>, tensor<2x2x32xf16>, tensor<1xf16>, tensor<1xf16>) -> tensor<2x6x32xf32>
  %9 = "tosa.const"() {values = dense<1.250000000e-01> : tensor<1x1x1xf32>} : () -> tensor<1x1x1xf32>
  %10 = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %11 = "tosa.mul"(%8, %9, %10) : (tensor<2x6x32xf32>, tensor<1x1x1xf32>, tensor<1xi8>) -> tensor<2x6x32xf32>
  %12 = "tosa.const"() {values = dense<0xFF800000> : tensor<1x1x1xf32>} : () -> tensor<1x1x1xf32>
  %13 = "tosa.select"(%2, %11, %12) : (tensor<2x1x32xi1>, tensor<2x6x32xf32>, tensor<1x1x1xf32>) -> tensor<2x6x32xf32>
  %15 = "tosa.sub"(%13, %14) : (tensor<2x6x32xf32>, tensor<2x6x1xf32>) -> tensor<2x6x32xf32>
  %16 = "tosa.exp"(%15) : (tensor<2x6x32xf32>) -> tensor<2x6x32xf32>
  %18 = "tosa.mul"(%16, %17, %10) : (tensor<2x6x32xf32>, tensor<2x6x1xf32>, tensor<1xi8>) -> tensor<2x6x32xf32>
  %19 = "tosa.cast"(%18) : (tensor<2x6x32xf32>) -> tensor<2x6x32xf16>
  %21 = "tosa.transpose"(%20) {perms = array<i32: 2, 1, 0>} : (tensor<5x32x2xf16>) -> tensor<2x32x5xf16>
  %22 = "tosa.const"() {values = dense<4.000000000e+00> : tensor<1x1x1xf16>} : () -> tensor<1x1x1xf16>
  %23 = "tosa.add"(%21, %22) : (tensor<2x32x5xf16>, tensor<1x1x1xf16>) -> tensor<2x32x5xf16>
  %24 = "tosa.const"() {values = dense<0.000000000e+00> : tensor<1xf16>} : () -> tensor<1xf16>
  %25 = "tosa.const"() {values = dense<0.000000000e+00> : tensor<1xf16>} : () -> tensor<1xf16>
  %26 = "tosa.matmul"(%19, %23, %24, %25) : (tensor<2x6x32xf16>, tensor<2x32x5xf16>, tensor<1xf16>, tensor<1xf16>) -> tensor<2x6x5xf32>
  return %26 : tensor<2x6x5xf32>
}
