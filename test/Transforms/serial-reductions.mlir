// In one kernel, what would be stored for another kernel is computed where it is read.
// RUN: rm -rf %t && split-file %s %t && cd %t
// DEFINE: %{case} =
// DEFINE: %{arch} = gfx950
// DEFINE: %{check} = rock-opt %{case}.mlir --rock-pipeline='one-kernel=on until=kernel' | FileCheck %{case}.mlir \
// DEFINE:   && rock-compile %{case}.mlir --one-kernel --arch %{arch} -o out && %python %S/Inputs/is_one_kernel.py out \
// DEFINE:   && rock-run %{case}.mlir --one-kernel --arch %{arch} --verify

// REDEFINE: %{case} = layers
// RUN: %{check}
// REDEFINE: %{case} = attended
// RUN: %{check}
// REDEFINE: %{case} = strangers
// RUN: %{check}
// REDEFINE: %{case} = slice
// RUN: %{check}
// REDEFINE: %{case} = scales
// RUN: %{check}
// REDEFINE: %{arch} = gfx1201
// REDEFINE: %{case} = phases
// RUN: %{check}
// REDEFINE: %{case} = orders
// RUN: %{check}
// REDEFINE: %{arch} = gfx942
// REDEFINE: %{case} = nibbles
// RUN: %{check}

// Each level reads back.
// RUN: rock-opt layers.mlir --rock-pipeline='one-kernel=on until=kernel' | rock-opt --rock-pipeline=until=blockwise \
// RUN:   | rock-compile - -o again
// RUN: rock-compile layers.mlir --one-kernel -o out && cmp again/kernels.hsaco out/kernels.hsaco

// RUN: not rock-compile deep.mlir --one-kernel -o out 2>&1 | FileCheck deep.mlir

//--- layers.mlir
// The last product keeps its matrix instructions.
// CHECK: rock.gemm #rock.axes<m = 20, n = 24, k = 19>
// CHECK: rock.serial "add" over 13
// CHECK: rock.serial "add" over 9
!x = !migraphx.shaped<20x9xf16, 9x1>
!u = !migraphx.shaped<9x13xf16, 13x1>
!xu = !migraphx.shaped<20x13xf16, 13x1>
!v = !migraphx.shaped<13x19xf16, 19x1>
!h = !migraphx.shaped<20x19xf16, 19x1>
!w = !migraphx.shaped<19x24xf16, 24x1>
!y = !migraphx.shaped<20x24xf16, 24x1>
func.func @layers(%x: !x, %u: !u, %v: !v, %w: !w) -> !y {
  %0 = migraphx.dot %x, %u : !x, !u -> !xu
  %1 = migraphx.relu %0 : !xu -> !xu
  %2 = migraphx.dot %1, %v : !xu, !v -> !h
  %3 = migraphx.tanh %2 : !h -> !h
  %4 = migraphx.dot %3, %w : !h, !w -> !y
  return %4 : !y
}

//--- attended.mlir
// CHECK: rock.gemm
// CHECK: rock.serial "maximum" over 21
!q = !migraphx.shaped<18x8xf32, 8x1>
!k = !migraphx.shaped<8x21xf32, 21x1>
!v = !migraphx.shaped<21x16xf32, 16x1>
!s = !migraphx.shaped<18x21xf32, 21x1>
!o = !migraphx.shaped<18x16xf32, 16x1>
!w = !migraphx.shaped<16x20xf32, 20x1>
!y = !migraphx.shaped<18x20xf32, 20x1>
func.func @attended(%q: !q, %k: !k, %v: !v, %w: !w) -> !y {
  %scores = migraphx.dot %q, %k : !q, !k -> !s
  %weights = migraphx.softmax %scores {axis = 1} : !s -> !s
  %o = migraphx.dot %weights, %v : !s, !v -> !o
  %y = migraphx.dot %o, %w : !o, !w -> !y
  return %y : !y
}

//--- strangers.mlir
// Kernels that would choose different numbers of waves share a launch, and a result may come twice.
// CHECK-NOT: rock.serial
!a = !migraphx.shaped<3x500xf16, 500x1>
!b = !migraphx.shaped<500x16xf16, 16x1>
!ab = !migraphx.shaped<3x16xf16, 16x1>
!c = !migraphx.shaped<90x40xf32, 40x1>
!d = !migraphx.shaped<40x70xf32, 70x1>
!cd = !migraphx.shaped<90x70xf32, 70x1>
!long = !migraphx.shaped<2x5000xf32, 5000x1>
!sums = !migraphx.shaped<2x1xf32, 1x1>
func.func @strangers(%a: !a, %b: !b, %c: !c, %d: !d, %long: !long) -> (!sums, !ab, !cd, !ab, !c) {
  %sums = migraphx.reduce_sum %long {axes = [1]} : !long -> !sums
  %ab = migraphx.dot %a, %b : !a, !b -> !ab
  %cd = migraphx.dot %c, %d : !c, !d -> !cd
  return %sums, %ab, %cd, %ab, %c : !sums, !ab, !cd, !ab, !c
}

//--- slice.mlir
// A slice across merged axes joins its product step by step.
// CHECK-NOT: rock.serial
!x = !migraphx.shaped<2x8x17xf32, 136x17x1>
!w = !migraphx.shaped<15x8x1xf32, 8x1x1>
!y = !migraphx.shaped<2x15x17xf32, 255x17x1>
!flat = !migraphx.shaped<2x255xf32, 255x1>
!cut = !migraphx.shaped<2x140xf32, 140x1>
func.func @slice(%x: !x, %w: !w) -> !cut {
  %y = migraphx.convolution %x, %w {padding = [0, 0], stride = [1], dilation = [1], group = 1} : !x, !w -> !y
  %flat = migraphx.reshape %y {dims = [2, 255]} : !y -> !flat
  %cut = migraphx.slice %flat {axes = [1], starts = [92], ends = [232]} : !flat -> !cut
  return %cut : !cut
}

//--- phases.mlir
// Phases that overhang the image are found by division, and not by a search.
// CHECK-NOT: rock.serial "maximum"
// CHECK: rock.serial "add"
// CHECK-NOT: rock.serial "maximum"
!x = !migraphx.shaped<1x16x4x5xf32, 320x20x5x1>
!w = !migraphx.shaped<16x16x3x2xf32, 96x6x2x1>
!y = !migraphx.shaped<1x16x9x14xf32, 2016x126x14x1>
!sums = !migraphx.shaped<1x16x1x14xf32, 224x14x14x1>
func.func @phases(%x: !x, %w: !w) -> !sums {
  %y = migraphx.backwards_data_convolution %x, %w {padding = [0, 0, 0, 0], stride = [2, 3], dilation = [1, 1], group = 1} : !x, !w -> !y
  %sums = migraphx.reduce_sum %y {axes = [2]} : !y -> !sums
  return %sums : !sums
}

//--- orders.mlir
// A sort, a scan, a scatter and a product with zero points, each read by the next.
// CHECK: rock.serial
!x = tensor<1x3x5xi32>
!bytes = tensor<1x16x16xi8>
!sums = tensor<1x16x16xi32>
func.func @orders(%x: !x, %old: tensor<1x4x5xi32>, %a: !bytes) -> (tensor<1x4x1xi32>, !x, tensor<1x1x16xi32>) {
  %sorted:2 = rock.sort %x along 2 : !x -> !x, !x
  %scanned = rock.scan "add" of %sorted#1 along 1 : !x -> !x
  %across = rock.scan "add" of %scanned along 2 : !x -> !x
  %rows = "tosa.const"() {values = dense<[[3, 0, 2]]> : tensor<1x3xi32>} : () -> tensor<1x3xi32>
  %new = tosa.scatter %old, %rows, %x : (tensor<1x4x5xi32>, tensor<1x3xi32>, !x) -> tensor<1x4x5xi32>
  %top = tosa.reduce_max %new {axis = 2 : i32} : (tensor<1x4x5xi32>) -> tensor<1x4x1xi32>
  %three = "tosa.const"() {values = dense<3> : tensor<1xi8>} : () -> tensor<1xi8>
  %five = "tosa.const"() {values = dense<-5> : tensor<1xi8>} : () -> tensor<1xi8>
  %sums = tosa.matmul %a, %a, %three, %five : (!bytes, !bytes, tensor<1xi8>, tensor<1xi8>) -> !sums
  %along = rock.scan "add" of %sums along 2 : !sums -> !sums
  %last = tosa.reduce_max %along {axis = 1 : i32} : (!sums) -> tensor<1x1x16xi32>
  return %top, %across, %last : tensor<1x4x1xi32>, !x, tensor<1x1x16xi32>
}

//--- nibbles.mlir
// Two neighbours of a result share a byte, so one lane computes both.
// CHECK: rock.map
// CHECK: rock.serial "add" over 16
!a = !migraphx.shaped<20x16xsi8, 16x1>
!b = !migraphx.shaped<16x18xsi8, 18x1>
!sums = !migraphx.shaped<20x18xsi32, 18x1>
!scale = !migraphx.shaped<20x18xf32, 18x1>
!y = !migraphx.shaped<20x18xf4E2M1FN, 18x1>
func.func @nibbles(%a: !a, %b: !b, %scale: !scale) -> !y {
  %sums = migraphx.quant_dot %a, %b : !a, !b -> !sums
  %y = migraphx.quantizelinear %sums, %scale : !sums, !scale -> !y
  return %y : !y
}

//--- scales.mlir
// Bytes are multiplied as they are, and each block's scale is itself a reduction.
// CHECK: rock.serial "maximum" over 5
!bytes = !migraphx.shaped<40x2x128xsi8, 256x128x1>
!seen = !migraphx.shaped<40x2x5xf32, 10x5x1>
!scales = !migraphx.shaped<40x2x1xf32, 2x1x1>
!blocks = !migraphx.shaped<40x2x128xf32, 256x128x1>
!a = !migraphx.shaped<40x256xf32, 256x1>
!w = !migraphx.shaped<256x48xsi8, 1x256>
!b = !migraphx.shaped<256x48xf32, 48x1>
!y = !migraphx.shaped<40x48xf32, 48x1>
func.func @scales(%bytes: !bytes, %seen: !seen, %w: !w) -> !y {
  %scales = migraphx.reduce_max %seen {axes = [2]} : !seen -> !scales
  %blocks = migraphx.dequantizelinear %bytes, %scales : !bytes, !scales -> !blocks
  %a = migraphx.reshape %blocks {dims = [40, 256]} : !blocks -> !a
  %b = migraphx.convert %w : !w to !b
  %y = migraphx.dot %a, %b : !a, !b -> !y
  return %y : !y
}

//--- deep.mlir
// CHECK: error: 'func.func' op is too deep for one kernel
!x = tensor<1x16x16xf32>
!zero = tensor<1xf32>
func.func @deep(%x: !x) -> !x {
  %zero = "tosa.const"() {values = dense<0.0> : !zero} : () -> !zero
  %0 = tosa.matmul %x, %x, %zero, %zero : (!x, !x, !zero, !zero) -> !x
  %1 = tosa.matmul %0, %x, %zero, %zero : (!x, !x, !zero, !zero) -> !x
  %2 = tosa.matmul %1, %x, %zero, %zero : (!x, !x, !zero, !zero) -> !x
  %3 = tosa.matmul %2, %x, %zero, %zero : (!x, !x, !zero, !zero) -> !x
  %4 = tosa.matmul %3, %x, %zero, %zero : (!x, !x, !zero, !zero) -> !x
  %5 = tosa.matmul %4, %x, %zero, %zero : (!x, !x, !zero, !zero) -> !x
  %6 = tosa.matmul %5, %x, %zero, %zero : (!x, !x, !zero, !zero) -> !x
  %7 = tosa.matmul %6, %x, %zero, %zero : (!x, !x, !zero, !zero) -> !x
  %8 = tosa.matmul %7, %x, %zero, %zero : (!x, !x, !zero, !zero) -> !x
  %9 = tosa.matmul %8, %x, %zero, %zero : (!x, !x, !zero, !zero) -> !x
  %10 = tosa.matmul %9, %x, %zero, %zero : (!x, !x, !zero, !zero) -> !x
  %11 = tosa.matmul %10, %x, %zero, %zero : (!x, !x, !zero, !zero) -> !x
  %12 = tosa.matmul %11, %x, %zero, %zero : (!x, !x, !zero, !zero) -> !x
  %13 = tosa.matmul %12, %x, %zero, %zero : (!x, !x, !zero, !zero) -> !x
  %14 = tosa.matmul %13, %x, %zero, %zero : (!x, !x, !zero, !zero) -> !x
  %15 = tosa.matmul %14, %x, %zero, %zero : (!x, !x, !zero, !zero) -> !x
  return %15 : !x
}
