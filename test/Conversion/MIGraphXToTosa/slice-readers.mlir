// A slice of a product with two readers is still its epilogue.
// RUN: rock-opt %s --rock-pipeline=until=kernel | FileCheck %s --implicit-check-not=rock.map
// RUN: rock-run %s --verify
// CHECK: rock.gemm
!a = !migraphx.shaped<22x54xf32, 54x1>
!b = !migraphx.shaped<54x66xf32, 66x1>
!y = !migraphx.shaped<22x66xf32, 66x1>
!cut = !migraphx.shaped<22x30xf32, 30x1>
!mask = !migraphx.shaped<22x30xsi8, 30x1>
func.func @main(%a: !a, %b: !b, %other: !cut) -> !cut {
  %y = migraphx.dot %a, %b : !a, !b -> !y
  %cut = migraphx.slice %y {axes = [1], starts = [35], ends = [65]} : !y -> !cut
  %greater = migraphx.greater %cut, %other : !cut, !cut -> !cut
  %mask = migraphx.convert %greater {target_type = 0} : !cut to !mask
  %least = migraphx.where %mask, %other, %cut : !mask, !cut, !cut -> !cut
  return %least : !cut
}
