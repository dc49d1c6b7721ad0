// Where NaN is ignored, a row that holds nothing else still gives NaN, and any number beats one.
// RUN: rock-run %s --verify --input=nan,nan,nan,nan,-inf,nan,nan,inf,nan,2,nan,5 \
// RUN:   --output %t.max.npy --output %t.min.npy --output %t.at.npy --output %t.pooled.npy
// RUN: %python -c "import numpy, sys; [print(numpy.load(f).ravel().tolist()) for f in sys.argv[1:]]" \
// RUN:   %t.max.npy %t.min.npy %t.at.npy %t.pooled.npy | FileCheck %s

!rows = tensor<1x4x3x1xf32>
!each = tensor<1x4x1x1xf32>

func.func @main(%x: !rows) -> (!each, !each, tensor<1x4x1xi32>, !rows) {
  // CHECK: [nan, -inf, inf, 5.0]
  %max = tosa.reduce_max %x {axis = 2 : i32, nan_mode = IGNORE} : (!rows) -> !each
  // CHECK-NEXT: [nan, -inf, inf, 2.0]
  %min = tosa.reduce_min %x {axis = 2 : i32, nan_mode = IGNORE} : (!rows) -> !each
  // CHECK-NEXT: [0, 1, 1, 2]
  %at = tosa.argmax %x {axis = 2 : i32, nan_mode = IGNORE} : (!rows) -> tensor<1x4x1xi32>
  // CHECK-NEXT: [nan, nan, nan, nan, -inf, -inf, nan, inf, inf, 2.0, 2.0, 5.0]
  %pooled = tosa.max_pool2d %x {kernel = array<i64: 1, 2>, stride = array<i64: 1, 1>,
                                pad = array<i64: 0, 0, 1, 0>, nan_mode = IGNORE} : (!rows) -> !rows
  return %max, %min, %at, %pooled : !each, !each, tensor<1x4x1xi32>, !rows
}
