// The indices of a gather or a scatter may come from arithmetic on positions, or from a reduction.
// RUN: rock-run %s --verify --entry rolled
// RUN: rock-run %s --verify --entry scattered

!rows = tensor<1x9xi32>
!one = tensor<1x1xi32>
!shift = tensor<1xi8>

// LLVM takes the 5 out of the clamped index, and what is left of a lane's offset is negative.
func.func @rolled(%x: tensor<1x9x10xf32>) -> tensor<1x9x10xf32> {
  %shift = "tosa.const"() {values = dense<0> : !shift} : () -> !shift
  %ahead = "tosa.const"() {values = dense<[[5, 6, 7, 8, 9, 10, 11, 12, 13]]> : !rows} : () -> !rows
  %nine = "tosa.const"() {values = dense<9> : !one} : () -> !one
  %turns = tosa.intdiv %ahead, %nine : (!rows, !one) -> !rows
  %whole = tosa.mul %turns, %nine, %shift : (!rows, !one, !shift) -> !rows
  %rows = tosa.sub %ahead, %whole : (!rows, !rows) -> !rows
  %y = tosa.gather %x, %rows : (tensor<1x9x10xf32>, !rows) -> tensor<1x9x10xf32>
  return %y : tensor<1x9x10xf32>
}

!votes = tensor<1x3x4xf32>
!chosen = tensor<1x3xi32>
!new = tensor<1x3x1xf32>

func.func @scattered(%old: tensor<1x4x1xf32>, %new: !new,
                     %votes: !votes {rock.values = array<f32: 0.0, 0.0, 1.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0>}) -> tensor<1x4x1xf32> {
  %rows = tosa.argmax %votes {axis = 2 : i32} : (!votes) -> !chosen
  %y = tosa.scatter %old, %rows, %new : (tensor<1x4x1xf32>, !chosen, !new) -> tensor<1x4x1xf32>
  return %y : tensor<1x4x1xf32>
}
