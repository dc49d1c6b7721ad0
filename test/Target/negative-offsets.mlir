// The first piece's index has a lane's number less a constant. LLVM would make the slice's offset from that, and move
// the rest into the instruction. The first lanes would then read zeros.
// RUN: rock-run %s --verify

!three = tensor<128x13x3xf32>
!one = tensor<128x13x1xf32>
!two = tensor<128x13x2xf32>
!all = tensor<128x13x8xf32>

func.func @main(%a: !three, %b: !one, %c: !two, %d: !two, %bias: tensor<1x13x8xf32>, %long: tensor<3328xf32>) -> (!all, !all) {
  %shift = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %start = tosa.const_shape {values = dense<941> : tensor<1xindex>} : () -> !tosa.shape<1>
  %size = tosa.const_shape {values = dense<1024> : tensor<1xindex>} : () -> !tosa.shape<1>
  %shape = tosa.const_shape {values = dense<[128, 1, 8]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %joined = tosa.concat %a, %b, %c, %d {axis = 2 : i32} : (!three, !one, !two, !two) -> !all
  %sum = tosa.add %joined, %bias : (!all, tensor<1x13x8xf32>) -> !all
  %part = tosa.slice %long, %start, %size : (tensor<3328xf32>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<1024xf32>
  %factors = tosa.reshape %part, %shape : (tensor<1024xf32>, !tosa.shape<3>) -> tensor<128x1x8xf32>
  %product = tosa.mul %factors, %joined, %shift : (tensor<128x1x8xf32>, !all, tensor<1xi8>) -> !all
  return %sum, %product : !all, !all
}
