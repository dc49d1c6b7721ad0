// Shapes that cannot be inferred from named sizes, and ops that need an extent to be constant.
// RUN: rock-opt %s --tosa-to-rock --split-input-file --verify-diagnostics

!x = tensor<?xf32>
// expected-error @+1 {{the size S has two ranges}}
module attributes {rock.sizes = ["S=1..8", "S=2..4"]} {
  func.func @two_ranges(%x: !x {rock.shape = "S"}) -> !x {
    %0 = tosa.abs %x : (!x) -> !x
    return %0 : !x
  }
}

// -----

!x = tensor<?xf32>
module attributes {rock.sizes = ["S=1..8"]} {
  // expected-error @+1 {{needs a tensor as argument 1, and a string as its rock.shape}}
  func.func @shape_of_a_scalar(%x: !x {rock.shape = "S"}, %y: f32 {rock.shape = "S"}) -> !x {
    %0 = tosa.abs %x : (!x) -> !x
    return %0 : !x
  }
}

// -----

!x = tensor<?xf32>
module attributes {rock.sizes = ["S=1..8"]} {
  // expected-error @+1 {{needs a tensor as argument 1, and a string as its rock.shape}}
  func.func @shape_is_a_number(%x: !x {rock.shape = "S"}, %y: !x {rock.shape = 4}) -> !x {
    %0 = tosa.abs %x : (!x) -> !x
    return %0 : !x
  }
}

// -----

!x = tensor<?xf32>
module attributes {rock.sizes = ["S=1..8"]} {
  // expected-error @+1 {{cannot give argument 0 the shape T: }}
  func.func @unknown_size(%x: !x {rock.shape = "T"}) -> !x {
    %0 = tosa.abs %x : (!x) -> !x
    return %0 : !x
  }
}

// -----

!x = tensor<?xf32>
module attributes {rock.sizes = ["S=1..8"]} {
  // expected-error @+1 {{cannot give argument 0 the shape Sx4: it has the type tensor<?xf32> for a shape of 2 dimensions}}
  func.func @other_rank(%x: !x {rock.shape = "Sx4"}) -> !x {
    %0 = tosa.abs %x : (!x) -> !x
    return %0 : !x
  }
}

// -----

!x = tensor<?xf32>
module attributes {rock.sizes = ["S=1..8"]} {
  // expected-error @+1 {{cannot give argument 0 the shape 8/(S-1): it may divide by 0}}
  func.func @divides_by_zero(%x: !x {rock.shape = "8/(S-1)"}) -> !x {
    %0 = tosa.abs %x : (!x) -> !x
    return %0 : !x
  }
}

// -----

!x = tensor<?xf32>
module attributes {rock.sizes = ["S=1..8"]} {
  func.func @never_fits(%x: !x {rock.shape = "S"}) -> tensor<9xf32> {
    // expected-error @+1 {{must fit the type that it states, but 9 is more than S}}
    %0 = tosa.abs %x : (!x) -> tensor<9xf32>
    return %0 : tensor<9xf32>
  }
}

// -----

!x = tensor<*xf32>
module attributes {rock.sizes = ["S=1..8"]} {
  func.func @rank_of_operand(%x: !x {rock.shape = "S"}) -> !x {
    // expected-error @+1 {{needs 2 dimensions in operand 0}}
    %0 = tosa.transpose %x {perms = array<i32: 1, 0>} : (!x) -> !x
    return %0 : !x
  }
}

// -----

!x = tensor<*xf32>
module attributes {rock.sizes = ["S=1..8"]} {
  func.func @length_of_shape(%x: !x {rock.shape = "S"}) -> !x {
    %times = tosa.const_shape {values = dense<[2, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
    // expected-error @+1 {{needs 1 numbers in operand 1}}
    %0 = tosa.tile %x, %times : (!x, !tosa.shape<2>) -> !x
    return %0 : !x
  }
}

// -----

!x = tensor<4x?xf8E4M3FN>
!scales = tensor<4x?xf8E8M0FNU>
!r = tensor<4x?xf32>
module attributes {rock.sizes = ["S=1..8"]} {
  func.func @blocks(%x: !x {rock.shape = "4x(S*32)"}, %scales: !scales {rock.shape = "4xS"}) -> !r {
    // expected-error @+1 {{needs a constant number of blocks along its last axis}}
    %0 = tosa.cast_from_block_scaled %x, %scales {block_size = #tosa.block_size<BLOCK_SIZE_32>} : (!x, !scales) -> !r
    return %0 : !r
  }
}

// -----

!x = tensor<1x?xi32>
module attributes {rock.sizes = ["S=1..8"]} {
  func.func @bins(%x: !x {rock.shape = "1xS"}) -> !x {
    // expected-error @+1 {{needs a constant number of bins}}
    %0 = rock.histogram %x : !x -> !x
    return %0 : !x
  }
}

// -----

!a = tensor<?x?xf16>
!b = tensor<?x?x?xf16>
!ends = tensor<?xi32>
module attributes {rock.sizes = ["S=1..8"]} {
  func.func @sized_weights(%a: !a {rock.shape = "4x8"}, %b: !b {rock.shape = "2x8xS"}, %ends: !ends {rock.shape = "2"}) -> !a {
    // expected-error @+1 {{can have a size only as its number of rows}}
    %0 = rock.grouped_matmul %a, %b, %ends : !a, !b, !ends -> !a
    return %0 : !a
  }
}

// -----

!a = tensor<?x?xf16>
!b = tensor<?x?x?xf16>
!ends = tensor<?xi32>
module attributes {rock.sizes = ["S=1..8"]} {
  func.func @sized_ends(%a: !a {rock.shape = "4x8"}, %b: !b {rock.shape = "2x8x8"}, %ends: !ends {rock.shape = "S"}) -> !a {
    // expected-error @+1 {{can have a size only as its number of rows}}
    %0 = rock.grouped_matmul %a, %b, %ends : !a, !b, !ends -> !a
    return %0 : !a
  }
}

// -----

!a = tensor<?x?xf16>
!b = tensor<?x?x?xf16>
!ends = tensor<?xi32>
module attributes {rock.sizes = ["S=1..8"]} {
  func.func @sized_depth(%a: !a {rock.shape = "4xS"}, %b: !b {rock.shape = "2x8x8"}, %ends: !ends {rock.shape = "2"}) -> !a {
    // expected-error @+1 {{can have a size only as its number of rows}}
    %0 = rock.grouped_matmul %a, %b, %ends : !a, !b, !ends -> !a
    return %0 : !a
  }
}

// -----

!x = tensor<?x?x?x?xf32>
!bias = tensor<?xf32>
!zero = tensor<1xf32>
module attributes {rock.sizes = ["S=1..8"]} {
  func.func @sized_taps(%x: !x {rock.shape = "1xSx4x2"}, %w: !x {rock.shape = "2xSx1x2"}, %bias: !bias {rock.shape = "2"}) -> !x {
    %zero = arith.constant dense<0.0> : !zero
    // expected-error @+1 {{needs a constant number of channels, filters and taps}}
    %0 = tosa.conv2d %x, %w, %bias, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>,
        stride = array<i64: 1, 1>} : (!x, !x, !bias, !zero, !zero) -> !x
    return %0 : !x
  }
}

// -----

!x = tensor<?x?x?x?xf32>
!bias = tensor<?xf32>
!zero = tensor<1xf32>
module attributes {rock.sizes = ["S=1..8"]} {
  func.func @sized_bias(%x: !x {rock.shape = "1xSx4x2"}, %w: !x {rock.shape = "2x1x1x2"}, %bias: !bias {rock.shape = "S"}) -> !x {
    %zero = arith.constant dense<0.0> : !zero
    // expected-error @+1 {{needs a constant number of channels, filters and taps}}
    %0 = tosa.conv2d %x, %w, %bias, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>,
        stride = array<i64: 1, 1>} : (!x, !x, !bias, !zero, !zero) -> !x
    return %0 : !x
  }
}

// -----

!x = tensor<?x?x?x?xf32>
!bias = tensor<?xf32>
!zero = tensor<1xf32>
module attributes {rock.sizes = ["S=1..8"]} {
  func.func @sized_channels(%x: !x {rock.shape = "1x4x4xS"}, %w: !x {rock.shape = "2x1x1x2"}, %bias: !bias {rock.shape = "2"}) -> !x {
    %zero = arith.constant dense<0.0> : !zero
    // expected-error @+1 {{needs a constant number of channels, filters and taps}}
    %0 = tosa.conv2d %x, %w, %bias, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>,
        stride = array<i64: 1, 1>} : (!x, !x, !bias, !zero, !zero) -> !x
    return %0 : !x
  }
}

// -----

!x = tensor<1x?x?x1xf32>
module attributes {rock.sizes = ["S=1..8"]} {
  func.func @sized_numerator(%x: !x {rock.shape = "1xSx4x1"}) -> !x {
    %s = tosa.dim %x {axis = 1 : i32} : (!x) -> !tosa.shape<1>
    %one = tosa.const_shape {values = dense<[1]> : tensor<1xindex>} : () -> !tosa.shape<1>
    %scale = tosa.concat_shape %s, %one, %one, %one : (!tosa.shape<1>, !tosa.shape<1>, !tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<4>
    %offset = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %border = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
    // expected-error @+1 {{needs a constant, positive scale and a constant offset}}
    %0 = tosa.resize %x, %scale, %offset, %border {mode = NEAREST_NEIGHBOR} : (!x, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> !x
    return %0 : !x
  }
}

// -----

!x = tensor<1x?x?x1xf32>
module attributes {rock.sizes = ["S=1..8"]} {
  func.func @sized_denominator(%x: !x {rock.shape = "1xSx4x1"}) -> !x {
    %s = tosa.dim %x {axis = 1 : i32} : (!x) -> !tosa.shape<1>
    %one = tosa.const_shape {values = dense<[1]> : tensor<1xindex>} : () -> !tosa.shape<1>
    %scale = tosa.concat_shape %one, %s, %one, %one : (!tosa.shape<1>, !tosa.shape<1>, !tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<4>
    %offset = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %border = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
    // expected-error @+1 {{needs a constant, positive scale and a constant offset}}
    %0 = tosa.resize %x, %scale, %offset, %border {mode = NEAREST_NEIGHBOR} : (!x, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> !x
    return %0 : !x
  }
}

// -----

!x = tensor<1x?x?x1xf32>
module attributes {rock.sizes = ["S=1..8"]} {
  func.func @sized_offset(%x: !x {rock.shape = "1xSx4x1"}) -> !x {
    %s = tosa.dim %x {axis = 1 : i32} : (!x) -> !tosa.shape<1>
    %one = tosa.const_shape {values = dense<[1]> : tensor<1xindex>} : () -> !tosa.shape<1>
    %scale = tosa.const_shape {values = dense<[1, 1, 1, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
    %offset = tosa.concat_shape %s, %one : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<2>
    %border = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
    // expected-error @+1 {{needs a constant, positive scale and a constant offset}}
    %0 = tosa.resize %x, %scale, %offset, %border {mode = NEAREST_NEIGHBOR} : (!x, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> !x
    return %0 : !x
  }
}

// -----

!x = tensor<1x?x?x1xf32>
module attributes {rock.sizes = ["S=1..8"]} {
  func.func @zero_numerator(%x: !x {rock.shape = "1xSx4x1"}) -> !x {
    %one = tosa.const_shape {values = dense<[1]> : tensor<1xindex>} : () -> !tosa.shape<1>
    %zero = tosa.const_shape {values = dense<[0]> : tensor<1xindex>} : () -> !tosa.shape<1>
    %scale = tosa.concat_shape %zero, %one, %one, %one : (!tosa.shape<1>, !tosa.shape<1>, !tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<4>
    %offset = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %border = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
    // expected-error @+1 {{needs a constant, positive scale and a constant offset}}
    %0 = tosa.resize %x, %scale, %offset, %border {mode = NEAREST_NEIGHBOR} : (!x, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> !x
    return %0 : !x
  }
}

// -----

!x = tensor<1x?x?x1xf32>
module attributes {rock.sizes = ["S=1..8"]} {
  func.func @zero_denominator(%x: !x {rock.shape = "1xSx4x1"}) -> !x {
    %one = tosa.const_shape {values = dense<[1]> : tensor<1xindex>} : () -> !tosa.shape<1>
    %zero = tosa.const_shape {values = dense<[0]> : tensor<1xindex>} : () -> !tosa.shape<1>
    %scale = tosa.concat_shape %one, %zero, %one, %one : (!tosa.shape<1>, !tosa.shape<1>, !tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<4>
    %offset = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %border = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
    // expected-error @+1 {{needs a constant, positive scale and a constant offset}}
    %0 = tosa.resize %x, %scale, %offset, %border {mode = NEAREST_NEIGHBOR} : (!x, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> !x
    return %0 : !x
  }
}

// -----

!x = tensor<?xf32>
!number = tensor<1xi32>
module attributes {rock.sizes = ["S=1..8"]} {
  func.func @unknown_start(%x: !x {rock.shape = "S"}, %start: !number) -> !x {
    %both = tosa.const_shape {values = dense<[2, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %size = "tosa.const"() {values = dense<1> : !number} : () -> !number
    // expected-error @+1 {{needs a constant start and size, within its shape}}
    %times = tosa.slice_shape %both, %start, %size : (!tosa.shape<2>, !number, !number) -> !tosa.shape<1>
    %0 = tosa.tile %x, %times : (!x, !tosa.shape<1>) -> !x
    return %0 : !x
  }
}

// -----

!x = tensor<?xf32>
!number = tensor<1xi32>
module attributes {rock.sizes = ["S=1..8"]} {
  func.func @unknown_size_of_slice(%x: !x {rock.shape = "S"}, %size: !number) -> !x {
    %both = tosa.const_shape {values = dense<[2, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
    %start = "tosa.const"() {values = dense<0> : !number} : () -> !number
    // expected-error @+1 {{needs a constant start and size, within its shape}}
    %times = tosa.slice_shape %both, %start, %size : (!tosa.shape<2>, !number, !number) -> !tosa.shape<1>
    %0 = tosa.tile %x, %times : (!x, !tosa.shape<1>) -> !x
    return %0 : !x
  }
}

// -----

!x = tensor<?xf32>
module attributes {rock.sizes = ["S=1..8"]} {
  func.func @too_many_pieces(%x: !x {rock.shape = "S"}) -> !x {
    // expected-error @+1 {{joins too many tensors along a dynamic axis; join them in steps}}
    %0 = tosa.concat %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x,
        %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x,
        %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x,
        %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x,
        %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x,
        %x, %x, %x, %x {axis = 0 : i32}
        : (!x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x,
        !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x,
        !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x,
        !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x,
        !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x, !x,
        !x, !x, !x, !x) -> !x
    return %0 : !x
  }
}
