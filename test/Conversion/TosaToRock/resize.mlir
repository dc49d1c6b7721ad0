// Both modes of resize, up with centred pixels and down by a fraction.
// RUN: rock-run %s --verify

func.func @main(%x: tensor<2x7x5x3xf32>, %q: tensor<2x7x5x3xi8>)
    -> (tensor<2x14x15x3xf32>, tensor<2x14x15x3xf32>, tensor<2x5x4x3xf32>, tensor<2x5x4x3xi8>,
        tensor<2x5x4x3xi32>) {
  %up = tosa.const_shape {values = dense<[4, 2, 6, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %centred = tosa.const_shape {values = dense<[-1, -2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<[1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %down = tosa.const_shape {values = dense<[2, 3, 3, 4]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %none = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %smooth = tosa.resize %x, %up, %centred, %border {mode = BILINEAR}
      : (tensor<2x7x5x3xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<2x14x15x3xf32>
  %blocks = tosa.resize %x, %up, %centred, %border {mode = NEAREST_NEIGHBOR}
      : (tensor<2x7x5x3xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<2x14x15x3xf32>
  %smaller = tosa.resize %x, %down, %none, %none {mode = BILINEAR}
      : (tensor<2x7x5x3xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<2x5x4x3xf32>
  %picked = tosa.resize %q, %down, %none, %none {mode = NEAREST_NEIGHBOR}
      : (tensor<2x7x5x3xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<2x5x4x3xi8>
  %scaled_up = tosa.resize %q, %down, %none, %none {mode = BILINEAR}
      : (tensor<2x7x5x3xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<2x5x4x3xi32>
  return %smooth, %blocks, %smaller, %picked, %scaled_up
      : tensor<2x14x15x3xf32>, tensor<2x14x15x3xf32>, tensor<2x5x4x3xf32>, tensor<2x5x4x3xi8>,
        tensor<2x5x4x3xi32>
}
