module attributes {rock.arch = "gfx950"} {
  func.func @main(%arg0: tensor<1x32x32xf16>, %arg1: tensor<1x32x32xf16>, %arg2: tensor<1x32x32xf16>, %arg3: tensor<1x32x32xf16>, %arg4: tensor<1x32x1xf32>) -> (tensor<1x32x32xf16>, tensor<1x32x1xf32> {rock.alias_arg = 4 : i64}) attributes {rock.kernel} {
    %cst = arith.constant dense<[[[5.000000e-01, -1.000000e+00, 2.500000e-01, 2.000000e+00, 0.000000e+00, 1.500000e+00, -7.500000e-01, 1.000000e+00]]]> : tensor<1x1x8xf16>
    %0 = tensor.empty() : tensor<1x32x32xf16>
    %1 = tensor.empty() : tensor<1x32x32xf16>
    %2 = tensor.empty() : tensor<1x32x1xf32>
    %3 = rock.gemm #rock.axes<m = 32, n = 32, k = 32> attributes {fused = ["tosa.matmul", "tosa.add"]} a {
    ^bb0(%g: index, %m: index, %k: index):
      %6 = rock.read %arg0[%m * 32 + %k] : tensor<1x32x32xf16> -> f16
      rock.yield %6 : f16
    } b {
    ^bb0(%g: index, %n: index, %k: index):
      %6 = rock.read %arg1[%k * 32 + %n] : tensor<1x32x32xf16> -> f16
      rock.yield %6 : f16
    } epilogue {
    ^bb0(%g: index, %m: index, %n: index, %product: f32):
      %6 = rock.read %cst[%n mod 8] : tensor<1x1x8xf16> -> f16
      %7 = arith.extf %6 : f16 to f32
      %8 = arith.addf %product, %7 : f32
      %9 = arith.truncf %8 : f32 to f16
      rock.write %9 to %0[%m * 32 + %n] : f16 -> tensor<1x32x32xf16>
      rock.yield
    } : tensor<1x32x32xf16>
    %4 = rock.attention #rock.axes<m = 32, n = 32, k = 32, j = 32> attributes {fused = ["tosa.matmul", "tosa.cast", "tosa.mul", "tosa.exp", "tosa.sub", "tosa.reciprocal", "tosa.reduce_max", "tosa.reduce_sum"]} queries {
    ^bb0(%g: index, %m: index, %k: index):
      %6 = rock.read %3[%m * 32 + %k] : tensor<1x32x32xf16> -> f16
      rock.yield %6 : f16
    } keys {
    ^bb0(%g: index, %k: index, %j: index):
      %6 = rock.read %arg2[%k * 32 + %j] : tensor<1x32x32xf16> -> f16
      rock.yield %6 : f16
    } values {
    ^bb0(%g: index, %n: index, %j: index):
      %6 = rock.read %arg3[%j * 32 + %n] : tensor<1x32x32xf16> -> f16
      rock.yield %6 : f16
    } scores {
    ^bb0(%g: index, %m: index, %j: index, %product: f32):
      rock.yield %product : f32
    } first_key {
    ^bb0(%g: index, %m: index):
      %c0_i32 = arith.constant 0 : i32
      rock.yield %c0_i32 : i32
    } last_key {
    ^bb0(%g: index, %m: index):
      %c31_i32 = arith.constant 31 : i32
      rock.yield %c31_i32 : i32
    } epilogue {
    ^bb0(%g: index, %m: index, %n: index, %part: index, %weighted: f32, %max: f32, %sum: f32):
      %cst_0 = arith.constant 1.000000e+00 : f32
      %6 = arith.divf %cst_0, %sum : f32
      %7 = arith.mulf %weighted, %6 : f32
      %8 = arith.truncf %7 : f32 to f16
      rock.write %8 to %1[%m * 32 + %n] : f16 -> tensor<1x32x32xf16>
      rock.yield
    } : tensor<1x32x32xf16>
    %5 = rock.reduce #rock.axes<m = 32, k = 32> attributes {fused = ["tosa.reduce_sum", "tosa.cast", "tosa.add"]} {
    ^bb0(%m: index, %k: index):
      %6 = rock.read %arg4[%m] : tensor<1x32x1xf32> -> f32
      %7 = rock.read %arg0[%m * 32 + %k] : tensor<1x32x32xf16> -> f16
      %8 = arith.extf %7 : f16 to f32
      %9 = rock.reduction "add" of %8 : f32 -> f32
      %10 = arith.addf %6, %9 : f32
      rock.write %10 to %2[%m] : f32 -> tensor<1x32x1xf32>
      rock.yield
    } : tensor<1x32x1xf32>
    return %4, %5 : tensor<1x32x32xf16>, tensor<1x32x1xf32>
  }
}
