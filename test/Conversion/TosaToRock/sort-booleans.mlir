// True is -1 in its one bit, but 1 once it is cast, and a sort's keys must have room for that.
// RUN: rock-run %s --verify
func.func @main(%x: tensor<3x40xi1>) -> (tensor<3x40xi32>, tensor<3x40xi32>) {
  %n = tosa.cast %x : (tensor<3x40xi1>) -> tensor<3x40xi32>
  %values, %order = rock.sort %n along 1 : tensor<3x40xi32> -> tensor<3x40xi32>, tensor<3x40xi32>
  return %values, %order : tensor<3x40xi32>, tensor<3x40xi32>
}
