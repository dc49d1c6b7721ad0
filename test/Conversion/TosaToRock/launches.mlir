// A norm is one launch, and so are maps that do not depend on each other.
// RUN: rock-opt %s --tosa-to-rock | FileCheck %s --implicit-check-not='rock.{{map|reduce}} '
// RUN: rock-run %s --verify
// RUN: rock-run %s --verify --entry independent_maps

!t = tensor<6x200xf32>
!column = tensor<6x1xf32>

// CHECK-LABEL: func.func @layer_norm
// CHECK: rock.reduce #rock.axes<m = 6, k = 200>
// CHECK-COUNT-2: rock.reduction "add"
func.func @layer_norm(%x: !t, %gain: tensor<1x200xf32>) -> !t {
  %shift = arith.constant dense<0> : tensor<1xi8>
  %share = arith.constant dense<0.005> : !column
  %sum = tosa.reduce_sum %x {axis = 1 : i32} : (!t) -> !column
  %mean = tosa.mul %sum, %share, %shift : (!column, !column, tensor<1xi8>) -> !column
  %centred = tosa.sub %x, %mean : (!t, !column) -> !t
  %squares = tosa.mul %centred, %centred, %shift : (!t, !t, tensor<1xi8>) -> !t
  %total = tosa.reduce_sum %squares {axis = 1 : i32} : (!t) -> !column
  %variance = tosa.mul %total, %share, %shift : (!column, !column, tensor<1xi8>) -> !column
  %scale = tosa.rsqrt %variance : (!column) -> !column
  %normal = tosa.mul %centred, %scale, %shift : (!t, !column, tensor<1xi8>) -> !t
  %y = tosa.mul %normal, %gain, %shift : (!t, tensor<1x200xf32>, tensor<1xi8>) -> !t
  return %y : !t
}

// CHECK-LABEL: func.func @independent_maps
// CHECK: rock.map #
// CHECK-COUNT-2: rock.write
func.func @independent_maps(%x: !t, %y: tensor<77xi32>) -> (!t, tensor<77xi32>) {
  %0 = tosa.exp %x : (!t) -> !t
  %1 = tosa.abs %y : (tensor<77xi32>) -> tensor<77xi32>
  return %0, %1 : !t, tensor<77xi32>
}
