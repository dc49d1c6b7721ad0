// In one kernel, a product's epilogue reduces, and a workgroup walks along the tiles of its rows.
// RUN: rm -rf %t && split-file %s %t && cd %t
// DEFINE: %{case} =
// DEFINE: %{flags} =
// DEFINE: %{check} = rock-opt %{case}.mlir --rock-pipeline=until=kernel \
// DEFINE:   | FileCheck %{case}.mlir --implicit-check-not=rock.serial \
// DEFINE:   && rock-compile %{case}.mlir -o out %{flags} && %python %S/Inputs/is_one_kernel.py out \
// DEFINE:   && rock-run %{case}.mlir --verify %{flags}

// REDEFINE: %{case} = groups
// RUN: %{check}
// REDEFINE: %{case} = pixels
// RUN: %{check}
// REDEFINE: %{case} = attention
// RUN: %{check}
// REDEFINE: %{case} = softmax
// RUN: %{check}
// REDEFINE: %{flags} = --arch gfx942 --perf-config v3:32,32,4,16,16,4,1,1,2,1,1
// RUN: %{check}
// REDEFINE: %{flags} = --arch gfx1201
// REDEFINE: %{case} = pixels
// RUN: %{check}
// REDEFINE: %{flags} = --arch gfx1100
// REDEFINE: %{case} = groups
// RUN: %{check}

// Each level reads back. The three walks find the maximum, the sum and the results.
// RUN: rock-opt softmax.mlir --rock-pipeline=until=gridwise | rock-opt --rock-pipeline=until=blockwise > walks.mlir
// RUN: grep -c rock.walk walks.mlir | grep -x 3
// RUN: rock-compile walks.mlir -o again && rock-compile softmax.mlir -o out && cmp again/kernels.hsaco out/kernels.hsaco

// One kernel is the default for what MIGraphX marks as one, unless that is turned off or cannot be.
// RUN: rock-opt softmax.mlir --rock-pipeline='one-kernel=off until=kernel' | grep rock.reduce
// RUN: rock-opt softmax.mlir --rock-pipeline='arch=sm_90a until=kernel' | grep rock.reduce
// RUN: rock-run softmax.mlir --no-fuse --verify

// RUN: not rock-compile softmax.mlir --perf-config v3:32,32,4,16,16,4,2,1,2,1,1 -o out 2>&1 | FileCheck %s --check-prefix=SPLIT
// SPLIT: an epilogue that reduces needs whole sums

//--- groups.mlir
// The groups of 10 columns become batches, and both sums ride on the product that is stored.
// CHECK: rock.gemm #rock.axes<g = 6, m = 700, n = 10, k = 40> {{.*}} reduces = #rock.axes<m = 700, n = 10>
!a = !migraphx.shaped<2x700x40xf32, 28000x40x1>
!b = !migraphx.shaped<2x40x30xf32, 1200x30x1>
!y = !migraphx.shaped<2x700x30xf32, 21000x30x1>
!cut = !migraphx.shaped<2x700x3x10xf32, 21000x30x10x1>
!sums = !migraphx.shaped<2x1x3x1xf32, 3x3x1x1>
func.func @groups(%a: !a, %b: !b) -> (!sums, !sums, !y) attributes {rock.kernel} {
  %y = migraphx.dot %a, %b : !a, !b -> !y
  %cut = migraphx.reshape %y {dims = [2, 700, 3, 10]} : !y -> !cut
  %squares = migraphx.mul %cut, %cut : !cut, !cut -> !cut
  %mean = migraphx.reduce_mean %cut {axes = [1, 3]} : !cut -> !sums
  %power = migraphx.reduce_mean %squares {axes = [1, 3]} : !cut -> !sums
  return %mean, %power, %y : !sums, !sums, !y
}

//--- pixels.mlir
// CHECK: rock.gemm #rock.axes<g = 2, m = 529, n = 24, k = 72> {{.*}} reduces = #rock.axes<m = 529>
!x = !migraphx.shaped<2x8x23x23xf16, 4232x529x23x1>
!w = !migraphx.shaped<24x8x3x3xf16, 72x9x3x1>
!y = !migraphx.shaped<2x24x23x23xf16, 12696x529x23x1>
!mean = !migraphx.shaped<2x24x1x1xf16, 24x1x1x1>
func.func @pixels(%x: !x, %w: !w) -> !mean attributes {rock.kernel} {
  %y = migraphx.convolution %x, %w {padding = [1, 1, 1, 1], stride = [1, 1], dilation = [1, 1], group = 1} : !x, !w -> !y
  %lit = migraphx.relu %y : !y -> !y
  %mean = migraphx.reduce_mean %lit {axes = [2, 3]} : !y -> !mean
  return %mean : !mean
}

//--- softmax.mlir
// CHECK: rock.gemm #rock.axes<m = 37, n = 1000, k = 72> {{.*}} reduces = #rock.axes<n = 1000>
!a = !migraphx.shaped<37x72xf16, 72x1>
!b = !migraphx.shaped<72x1000xf16, 1000x1>
!y = !migraphx.shaped<37x1000xf16, 1000x1>
func.func @softmax(%a: !a, %b: !b) -> !y attributes {rock.kernel} {
  %y = migraphx.dot %a, %b : !a, !b -> !y
  %weights = migraphx.softmax %y {axis = 1} : !y -> !y
  return %weights : !y
}

//--- attention.mlir
// CHECK: rock.attention {{.*}} reduces = #rock.axes<m = 300>
!q = !migraphx.shaped<2x300x32xf16, 9600x32x1>
!k = !migraphx.shaped<2x32x150xf16, 4800x150x1>
!v = !migraphx.shaped<2x150x32xf16, 4800x32x1>
!s = !migraphx.shaped<2x300x150xf16, 45000x150x1>
!top = !migraphx.shaped<2x1x32xf16, 32x32x1>
func.func @attention(%q: !q, %k: !k, %v: !v) -> !top attributes {rock.kernel} {
  %scores = migraphx.dot %q, %k : !q, !k -> !s
  %weights = migraphx.softmax %scores {axis = 2} : !s -> !s
  %y = migraphx.dot %weights, %v : !s, !v -> !q
  %top = migraphx.reduce_max %y {axes = [1]} : !q -> !top
  return %top : !top
}
