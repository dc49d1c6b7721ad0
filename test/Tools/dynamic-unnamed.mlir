// Of two dynamic arguments, the error names the one that has no --shape.
// RUN: not rock-compile %s --shape 0=Mx64 --size M=1..9 -o %t 2>&1 | FileCheck %s -DUNNAMED=1
// RUN: not rock-compile %s --shape 1=Mx64 --size M=1..9 -o %t 2>&1 | FileCheck %s -DUNNAMED=0
// CHECK: error: argument [[UNNAMED]] has type tensor<?x64xf32>, which has a dynamic dimension
func.func @main(%x: tensor<?x64xf32>, %y: tensor<?x64xf32>) -> tensor<?x64xf32> {
  %z = tosa.add %x, %y : (tensor<?x64xf32>, tensor<?x64xf32>) -> tensor<?x64xf32>
  return %z : tensor<?x64xf32>
}
