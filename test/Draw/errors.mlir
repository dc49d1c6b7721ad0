// If the picture or the bundle cannot be made, neither appears.
// RUN: rm -rf %t && mkdir %t
// RUN: not rock-compile %s -o %t/bundle --draw %t/reads.svg 2>&1 | FileCheck %s --check-prefix=NOTHING
// RUN: not rock-compile %examples/gemm-bias-gelu.mlir -o %t/bundle --draw %t/absent/reads.svg 2>&1 \
// RUN:   | FileCheck %s --check-prefix=PLACE
// RUN: not rock-compile %examples/gemm-bias-gelu.mlir -o %s/bundle --draw %t/reads.svg
// RUN: ls -A %t | count 0

// NOTHING: error: there is nothing to draw
// PLACE: error: {{.*}}absent/reads.svg
func.func @main(%x: tensor<8xf32>) -> tensor<8xf32> {
  %y = tosa.exp %x : (tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}
