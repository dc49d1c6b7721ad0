// The error also ends the compile.
// RUN: rm -rf %t && not rock-compile %s -o %t 2>&1 | FileCheck %s
// RUN: test ! -e %t
// CHECK: error: 'rock.scatter_add' op mixes the element types f32 and f16
// CHECK-NOT: error
func.func @main(%x: tensor<1x4x2xf32>, %rows: tensor<1x3xi32>, %terms: tensor<1x3x2xf16>) -> tensor<1x4x2xf32> {
  %0 = rock.scatter_add %x, %rows, %terms : tensor<1x4x2xf32>, tensor<1x3xi32>, tensor<1x3x2xf16> -> tensor<1x4x2xf32>
  return %0 : tensor<1x4x2xf32>
}
