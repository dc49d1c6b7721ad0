// A scatter into a tensor that holds nothing yet clears nothing first. Two such scatters do not share their memory.
// RUN: rock-run %s --verify
// RUN: rock-compile %s -o %t --explain | FileCheck %s
// CHECK-NOT: copies a tensor
!rows = tensor<1x4x64xf32>
!order = tensor<1x4xi32>
func.func @main(%x: !rows, %y: !rows, %p: !order {rock.values = array<i32: 2, 0, 3, 1>},
                %q: !order {rock.values = array<i32: 1, 3, 2, 0>}) -> (!rows, !rows) {
  %blank = tensor.empty() : !rows
  %a = tosa.scatter %blank, %p, %x : (!rows, !order, !rows) -> !rows
  %b = tosa.scatter %blank, %q, %y : (!rows, !order, !rows) -> !rows
  %difference = tosa.sub %a, %b : (!rows, !rows) -> !rows
  return %difference, %b : !rows, !rows
}
