// Calls, constants and extents that a static graph may not have, and their nearest neighbours that it may.
// RUN: rock-opt %s --tosa-to-rock --split-input-file --verify-diagnostics

!x = tensor<4xf32>
func.func @scalar_constant(%x: !x) -> !x {
  %two = arith.constant 2.0 : f32
  %twos = tensor.splat %two : !x
  %0 = tosa.add %x, %twos : (!x, !x) -> !x
  return %0 : !x
}

// -----

// A kernel keeps its scalar alive, which has no data to be checked as a tensor has.
!x = tensor<4xf32>
func.func @scalar_constant_in_a_kernel(%x: !x) -> !x {
  %two = arith.constant 2.0 : f32
  %empty = tensor.empty() : !x
  %twos = rock.map #rock.axes<m = 4> {
  ^bb0(%m: index):
    rock.write %two to %empty[%m] : f32 -> !x
    rock.yield
  } : !x
  %0 = tosa.add %x, %twos : (!x, !x) -> !x
  return %0 : !x
}

// -----

!x = tensor<4xf32>
func.func @scalar_result(%x: !x) -> (!x, f32) {
  %0 = tosa.abs %x : (!x) -> !x
  %two = arith.constant 2.0 : f32
  // expected-error @+1 {{result 1 has type f32, which is not a tensor}}
  return %0, %two : !x, f32
}

// -----

!x = tensor<4xf32>
func.func @splat_of_an_element(%x: !x) -> !x {
  %i = arith.constant 0 : index
  %e = tensor.extract %x[%i] : !x
  // expected-error @+1 {{needs a constant element}}
  %s = tensor.splat %e : !x
  %0 = tosa.add %x, %s : (!x, !x) -> !x
  return %0 : !x
}

// -----

!x = tensor<4xf32>
func.func private @callee(!x) -> !x
func.func @calls_a_declaration(%x: !x) -> !x {
  %y = tosa.abs %x : (!x) -> !x
  // expected-error @+1 {{calls @callee, which has no body of one block}}
  %0 = call @callee(%y) : (!x) -> !x
  return %0 : !x
}

// -----

!x = tensor<4xf32>
func.func private @callee(%x: !x) -> !x {
  return %x : !x
^unreached:
  return %x : !x
}
func.func @calls_two_blocks(%x: !x) -> !x {
  %y = tosa.abs %x : (!x) -> !x
  // expected-error @+1 {{calls @callee, which has no body of one block}}
  %0 = call @callee(%y) : (!x) -> !x
  return %0 : !x
}

// -----

!x = tensor<4xf32>
func.func private @callee(%x: !x) -> !x {
  %y = tosa.abs %x : (!x) -> !x
  // expected-error @+1 {{is recursive, or nested more than 64 deep}}
  %0 = call @callee(%y) : (!x) -> !x
  return %0 : !x
}
func.func @recursive(%x: !x) -> !x {
  %y = tosa.abs %x : (!x) -> !x
  %0 = call @callee(%y) : (!x) -> !x
  return %0 : !x
}

// -----

!x = tensor<1x4x4x2xf32>
!w = tensor<2x1x1x2xf32>
!r = tensor<1x4x4x2xf32>
!one = tensor<1xf32>
func.func @input_layout(%x: !x, %w: !w, %bias: !one) -> !r {
  %zero = arith.constant dense<0.0> : !one
  // expected-error @+1 {{needs input_layout = "nhwc"; transpose that tensor instead}}
  %0 = tosa.conv2d %x, %w, %bias, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>,
      stride = array<i64: 1, 1>, input_layout = "nchw"} : (!x, !w, !one, !one, !one) -> !r
  return %0 : !r
}

// -----

!x = tensor<1x4x4x2xf32>
!w = tensor<2x1x1x2xf32>
!r = tensor<1x4x4x2xf32>
!one = tensor<1xf32>
func.func @filter_layout(%x: !x, %w: !w, %bias: !one) -> !r {
  %zero = arith.constant dense<0.0> : !one
  // expected-error @+1 {{needs filter_layout = "kyxc"; transpose that tensor instead}}
  %0 = tosa.conv2d %x, %w, %bias, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>,
      stride = array<i64: 1, 1>, filter_layout = "kcyx"} : (!x, !w, !one, !one, !one) -> !r
  return %0 : !r
}

// -----

!x = tensor<1x4x4x2xf32>
!w = tensor<2x1x1x2xf32>
!r = tensor<1x4x4x2xf32>
!one = tensor<1xf32>
func.func @output_layout(%x: !x, %w: !w, %bias: !one) -> !r {
  %zero = arith.constant dense<0.0> : !one
  // expected-error @+1 {{needs output_layout = "nhwk"; transpose that tensor instead}}
  %0 = tosa.conv2d %x, %w, %bias, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>,
      stride = array<i64: 1, 1>, output_layout = 1} : (!x, !w, !one, !one, !one) -> !r
  return %0 : !r
}

// -----

!x = tensor<1x4x4x2xf32>
!w = tensor<2x1x1x2xf32>
!r = tensor<1x4x4x2xf32>
!one = tensor<1xf32>
func.func @numbered_layouts(%x: !x, %w: !w, %bias: !one) -> !r {
  %zero = arith.constant dense<0.0> : !one
  %0 = tosa.conv2d %x, %w, %bias, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>,
      stride = array<i64: 1, 1>, input_layout = "n01c", filter_layout = "k01c", output_layout = "n01k"} : (!x, !w, !one, !one, !one) -> !r
  return %0 : !r
}

// -----

!x = tensor<1x4x4x2xf32>
!w = tensor<2x1x1x2xf32>
!r = tensor<2x4x4x2xf32>
!one = tensor<1xf32>
func.func @images(%x: !x, %w: !w, %bias: !one) -> !r {
  %zero = arith.constant dense<0.0> : !one
  // expected-error @+1 {{has 2 images in its result, but 1}}
  %0 = tosa.conv2d %x, %w, %bias, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>,
      stride = array<i64: 1, 1>} : (!x, !w, !one, !one, !one) -> !r
  return %0 : !r
}

// -----

!x = tensor<1x4x4x2xf32>
!w = tensor<2x1x1x3xf32>
!r = tensor<1x4x4x2xf32>
!one = tensor<1xf32>
func.func @channels(%x: !x, %w: !w, %bias: !one) -> !r {
  %zero = arith.constant dense<0.0> : !one
  // expected-error @+1 {{has 3 channels in each filter, but 2}}
  %0 = tosa.conv2d %x, %w, %bias, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>,
      stride = array<i64: 1, 1>} : (!x, !w, !one, !one, !one) -> !r
  return %0 : !r
}

// -----

!x = tensor<1073741825xi8>
func.func @long_scan(%x: !x) -> !x {
  // expected-error @+1 {{has an axis of more than 1073741824 elements}}
  %0 = rock.scan "add" of %x along 0 : !x -> !x
  return %0 : !x
}

// -----

!x = tensor<1x1073741825xi32>
!r = tensor<1x4xi32>
func.func @long_histogram(%x: !x) -> !r {
  // expected-error @+1 {{has an axis of more than 1073741824 elements}}
  %0 = rock.histogram %x : !x -> !r
  return %0 : !r
}

// -----

!x = tensor<1x4xi32>
!r = tensor<1x1073741825xi32>
func.func @many_bins(%x: !x) -> !r {
  // expected-error @+1 {{has an axis of more than 1073741824 elements}}
  %0 = rock.histogram %x : !x -> !r
  return %0 : !r
}

// -----

!x = tensor<1x1073741825x1xi32>
!rows = tensor<1x4xi32>
!terms = tensor<1x4x1xi32>
func.func @scatter_to_many_rows(%x: !x, %rows: !rows, %terms: !terms) -> !x {
  // expected-error @+1 {{has an axis of more than 1073741824 elements}}
  %0 = rock.scatter_add %x, %rows, %terms : !x, !rows, !terms -> !x
  return %0 : !x
}

// -----

!x = tensor<1x4x1xi32>
!rows = tensor<1x1073741825xi32>
!terms = tensor<1x1073741825x1xi32>
func.func @scatter_of_many_rows(%x: !x, %rows: !rows, %terms: !terms) -> !x {
  // expected-error @+1 {{has an axis of more than 1073741824 elements}}
  %0 = rock.scatter_add %x, %rows, %terms : !x, !rows, !terms -> !x
  return %0 : !x
}

// -----

!r = tensor<4xf32>
func.func @top_4_of_4(%x: tensor<4xf32>) -> !r {
  %0:2 = rock.top_k 4 of %x along 0 : tensor<4xf32> -> !r, tensor<4xi32>
  return %0#0 : !r
}

// -----

!r = tensor<5xf32>
func.func @top_5_of_4(%x: tensor<4xf32>) -> !r {
  // expected-error @+1 {{wants 5 of only 4 elements}}
  %0:2 = rock.top_k 5 of %x along 0 : tensor<4xf32> -> !r, tensor<5xi32>
  return %0#0 : !r
}

// -----

!a = tensor<1073741825x8xf16>
!b = tensor<2x8x8xf16>
!ends = tensor<2xi32>
func.func @many_grouped_rows(%a: !a, %b: !b, %ends: !ends) -> !a {
  // expected-error @+1 {{has an axis of more than 1073741824 elements}}
  %0 = rock.grouped_matmul %a, %b, %ends : !a, !b, !ends -> !a
  return %0 : !a
}

// -----

!a = tensor<4x8xf16>
!b = tensor<16383x8x8xf16>
!ends = tensor<16383xi32>
func.func @most_groups(%a: !a, %b: !b, %ends: !ends) -> !a {
  %0 = rock.grouped_matmul %a, %b, %ends : !a, !b, !ends -> !a
  return %0 : !a
}

// -----

!a = tensor<4x8xf16>
!b = tensor<16384x8x8xf16>
!ends = tensor<16384xi32>
func.func @too_many_groups(%a: !a, %b: !b, %ends: !ends) -> !a {
  // expected-error @+1 {{has more than 16383 groups}}
  %0 = rock.grouped_matmul %a, %b, %ends : !a, !b, !ends -> !a
  return %0 : !a
}

// -----

func.func @gaps_in_an_argument(%x: tensor<3xf32>, %y: tensor<5xf32>) -> (tensor<5xf32> {rock.alias_arg = 1}) {
  // expected-error @+1 {{cannot leave gaps in an argument, or among elements that share bytes}}
  %0 = rock.strided_store %x by array<i64: 2> : tensor<3xf32> -> tensor<5xf32>
  return %0 : tensor<5xf32>
}

// -----

func.func @gaps_among_nibbles(%x: tensor<4xf4E2M1FN>) -> tensor<8xf4E2M1FN> {
  // expected-error @+1 {{cannot leave gaps in an argument, or among elements that share bytes}}
  %0 = rock.strided_store %x by array<i64: 2> : tensor<4xf4E2M1FN> -> tensor<8xf4E2M1FN>
  return %0 : tensor<8xf4E2M1FN>
}

// -----

!x = tensor<1x1x1x1xf32>
func.func @scale_of_no_rows(%x: !x) -> !x {
  %one = tosa.const_shape {values = dense<[1]> : tensor<1xindex>} : () -> !tosa.shape<1>
  %zero = tosa.const_shape {values = dense<[0]> : tensor<1xindex>} : () -> !tosa.shape<1>
  %scale = tosa.concat_shape %zero, %one, %one, %one : (!tosa.shape<1>, !tosa.shape<1>, !tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @+1 {{needs a constant, positive scale and a constant offset}}
  %0 = tosa.resize %x, %scale, %offset, %border {mode = NEAREST_NEIGHBOR} : (!x, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> !x
  return %0 : !x
}

// -----

!x = tensor<1x1x1x1xf32>
func.func @scale_of_no_columns(%x: !x) -> !x {
  %one = tosa.const_shape {values = dense<[1]> : tensor<1xindex>} : () -> !tosa.shape<1>
  %zero = tosa.const_shape {values = dense<[0]> : tensor<1xindex>} : () -> !tosa.shape<1>
  %scale = tosa.concat_shape %one, %one, %zero, %one : (!tosa.shape<1>, !tosa.shape<1>, !tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @+1 {{needs a constant, positive scale and a constant offset}}
  %0 = tosa.resize %x, %scale, %offset, %border {mode = NEAREST_NEIGHBOR} : (!x, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> !x
  return %0 : !x
}
