// Products that share B become siblings by letting their operands change places. A norm belongs to A, so a product
// that has one stays as it is.
// RUN: rock-opt %s --rock-fuse | FileCheck %s

// CHECK: rock.gemm #rock.axes<m = 2, n = 100, k = 296>
// CHECK-NOT: } b {
// CHECK: rock.reduction "maximum"
// CHECK: rock.gemm #rock.axes<m = 2, n = 100, k = 296>

!x = tensor<1x2x296xf32>
!w = tensor<1x296x100xf32>
!y = tensor<1x2x100xf32>

func.func @main(%x: !x, %other: !x, %w: !w) -> !y {
  %first_buffer = tensor.empty() : !y
  %second_buffer = tensor.empty() : !y
  %first = rock.gemm #rock.axes<m = 2, n = 100, k = 296> a {
  ^bb0(%g: index, %m: index, %k: index):
    %element = rock.read %x[%m * 296 + %k] : !x -> f32
    %top = rock.reduction "maximum" of %element : f32 -> f32
    %centred = arith.subf %element, %top : f32
    rock.yield %centred : f32
  } b {
  ^bb0(%g: index, %n: index, %k: index):
    %weight = rock.read %w[%k * 100 + %n] : !w -> f32
    rock.yield %weight : f32
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: f32):
    rock.write %product to %first_buffer[%m * 100 + %n] : f32 -> !y
    rock.yield
  } : !y
  %second = rock.gemm #rock.axes<m = 2, n = 100, k = 296> a {
  ^bb0(%g: index, %m: index, %k: index):
    %element = rock.read %other[%m * 296 + %k] : !x -> f32
    rock.yield %element : f32
  } b {
  ^bb0(%g: index, %n: index, %k: index):
    %weight = rock.read %w[%k * 100 + %n] : !w -> f32
    rock.yield %weight : f32
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index, %product: f32):
    %earlier = rock.read %first[%m * 100 + %n] : !y -> f32
    %larger = arith.maximumf %earlier, %product : f32
    rock.write %larger to %second_buffer[%m * 100 + %n] : f32 -> !y
    rock.yield
  } : !y
  return %second : !y
}
