// Each pair of these bases and exponents gives what C's pow does.
// RUN: rock-run %s --verify --input 0,-0,1,-1,2,-2,0.5,-0.5,inf,-inf,nan --input 0,1,-1,2,-2,3,0.5,-0.5,inf,-inf,nan

func.func @main(%x: tensor<1x11xf32>, %y: tensor<11x1xf32>) -> (tensor<11x11xf32>, tensor<11x11xf32>) {
  %power = tosa.pow %x, %y : (tensor<1x11xf32>, tensor<11x1xf32>) -> tensor<11x11xf32>
  // This tells the two zeros apart.
  %inverse = tosa.reciprocal %power : (tensor<11x11xf32>) -> tensor<11x11xf32>
  return %power, %inverse : tensor<11x11xf32>, tensor<11x11xf32>
}
