// Operands and attributes of MIGraphX's ops that do not fit each other.
// RUN: rock-opt %s --migraphx-to-tosa --split-input-file --verify-diagnostics

!x = !migraphx.shaped<4xf32, 1>
!y = !migraphx.shaped<3xf32, 1>
!r = !migraphx.shaped<4xf32, 1>
func.func @other_length(%x: !x, %y: !y) -> !r {
  // expected-error @+1 {{needs the lengths of its result, or 1, in operand 1}}
  %0 = migraphx.add %x, %y : !x, !y -> !r
  return %0 : !r
}

// -----

!x = !migraphx.shaped<1x4xf32, 4x1>
!y = !migraphx.shaped<4xf32, 1>
!r = !migraphx.shaped<4xf32, 1>
func.func @higher_rank(%x: !x, %y: !y) -> !r {
  // expected-error @+1 {{needs the lengths of its result, or 1, in operand 0}}
  %0 = migraphx.add %x, %y : !x, !y -> !r
  return %0 : !r
}

// -----

!x = !migraphx.shaped<4xf32, 1>
!y = !migraphx.shaped<4xf16, 1>
!r = !migraphx.shaped<4xf32, 1>
func.func @other_type(%x: !x, %y: !y) -> !r {
  // expected-error @+1 {{needs the same type of elements in operands 0 and 1}}
  %0 = migraphx.add %x, %y : !x, !y -> !r
  return %0 : !r
}

// -----

!x = !migraphx.shaped<4xf32, ?>
// expected-error @+1 {{needs constant strides, and under 16 constant lengths of 1 or more}}
func.func @dynamic_stride(%x: !x) -> !x {
  return %x : !x
}

// -----

!x = !migraphx.shaped<0xf32, 1>
// expected-error @+1 {{needs constant strides, and under 16 constant lengths of 1 or more}}
func.func @empty(%x: !x) -> !x {
  return %x : !x
}

// -----

!x = !migraphx.shaped<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xf32, 1x1x1x1x1x1x1x1x1x1x1x1x1x1x1>
func.func @most_axes(%x: !x) -> !x {
  return %x : !x
}

// -----

!x = !migraphx.shaped<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xf32, 1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1>
// expected-error @+1 {{needs constant strides, and under 16 constant lengths of 1 or more}}
func.func @too_many_axes(%x: !x) -> !x {
  return %x : !x
}

// -----

!x = !migraphx.shaped<1099511627776xi8, 1>
func.func @most_elements(%x: !x) -> !x {
  return %x : !x
}

// -----

!x = !migraphx.shaped<1099511627777xi8, 0>
// expected-error @+1 {{has more than 2^40 elements}}
func.func @too_many_elements(%x: !x) -> !x {
  return %x : !x
}

// -----

!x = !migraphx.shaped<2xi8, 1099511627776>
// expected-error @+1 {{has more than 2^40 elements}}
func.func @reaches_too_far(%x: !x) -> !x {
  return %x : !x
}

// -----

!x = !migraphx.shaped<4x4xf32, 4x1>
!r = !migraphx.shaped<4x4xf32, 4x1>
func.func @axis_twice(%x: !x) -> !r {
  // expected-error @+1 {{needs a permutation of its 2 axes}}
  %0 = migraphx.transpose %x {permutation = [0, 0]} : !x -> !r
  return %0 : !r
}

// -----

!x = !migraphx.shaped<4x4xf32, 4x1>
!r = !migraphx.shaped<4x4xf32, 4x1>
func.func @axis_too_high(%x: !x) -> !r {
  // expected-error @+1 {{needs a permutation of its 2 axes}}
  %0 = migraphx.transpose %x {permutation = [0, 2]} : !x -> !r
  return %0 : !r
}

// -----

!x = !migraphx.shaped<4x4xf32, 4x1>
!r = !migraphx.shaped<4x4xf32, 4x1>
func.func @negative_axis(%x: !x) -> !r {
  // expected-error @+1 {{needs a permutation of its 2 axes}}
  %0 = migraphx.transpose %x {permutation = [0, -1]} : !x -> !r
  return %0 : !r
}

// -----

!x = !migraphx.shaped<4x4xf32, 4x1>
!r = !migraphx.shaped<4x4xf32, 4x1>
func.func @three_axes(%x: !x) -> !r {
  // expected-error @+1 {{needs a permutation of its 2 axes}}
  %0 = migraphx.transpose %x {permutation = [0, 1, 1]} : !x -> !r
  return %0 : !r
}

// -----

!x = !migraphx.shaped<4xf32, 1>
!r = !migraphx.shaped<2xf32, 1>
func.func @two_starts(%x: !x) -> !r {
  // expected-error @+1 {{needs a start and an end for each of its axes}}
  %0 = migraphx.slice %x {axes = [0], starts = [0, 0], ends = [2]} : !x -> !r
  return %0 : !r
}

// -----

!x = !migraphx.shaped<4xf32, 1>
!r = !migraphx.shaped<2xf32, 1>
func.func @two_ends(%x: !x) -> !r {
  // expected-error @+1 {{needs a start and an end for each of its axes}}
  %0 = migraphx.slice %x {axes = [0], starts = [0], ends = [2, 2]} : !x -> !r
  return %0 : !r
}

// -----

!x = !migraphx.shaped<3xf32, 1>
!r = !migraphx.shaped<2x4xf32, 4x1>
func.func @repeats_other_length(%x: !x) -> !r {
  // expected-error @+1 {{cannot repeat its input to fill its result}}
  %0 = migraphx.broadcast %x {axis = 1, out_lens = [2, 4]} : !x -> !r
  return %0 : !r
}

// -----

!x = !migraphx.shaped<4xf32, 1>
!r = !migraphx.shaped<2x4xf32, 4x1>
func.func @past_the_last_axis(%x: !x) -> !r {
  // expected-error @+1 {{cannot repeat its input to fill its result}}
  %0 = migraphx.broadcast %x {axis = 2, out_lens = [2, 4]} : !x -> !r
  return %0 : !r
}

// -----

!x = !migraphx.shaped<2x4xf32, 4x1>
!r = !migraphx.shaped<4xf32, 1>
func.func @loses_an_axis(%x: !x) -> !r {
  // expected-error @+1 {{cannot repeat its input to fill its result}}
  %0 = migraphx.multibroadcast %x {out_lens = [4]} : !x -> !r
  return %0 : !r
}

// -----

!x = !migraphx.shaped<4xi8, 1>
!r = !migraphx.shaped<8xi8, 1>
func.func @unpacks_no_axis(%x: !x) -> !r {
  // expected-error @+1 {{needs bytes, and one of their axes}}
  %0 = migraphx.unpack %x {axis = 1} : !x -> !r
  return %0 : !r
}

// -----

!x = !migraphx.shaped<4xf8E4M3FN, 1>
!r = !migraphx.shaped<8xi8, 1>
func.func @unpacks_floats(%x: !x) -> !r {
  // expected-error @+1 {{needs bytes, and one of their axes}}
  %0 = migraphx.unpack %x {axis = 0} : !x -> !r
  return %0 : !r
}

// -----

!x = !migraphx.shaped<4xi32, 1>
!r = !migraphx.shaped<8xi8, 1>
func.func @unpacks_words(%x: !x) -> !r {
  // expected-error @+1 {{needs bytes, and one of their axes}}
  %0 = migraphx.unpack %x {axis = 0} : !x -> !r
  return %0 : !r
}

// -----

!r = !migraphx.shaped<4xf32, 1>
func.func @short_literal() -> !r {
  // expected-error @+1 {{needs a value with the elements of its result}}
  %0 = migraphx.literal(dense<[1.0, 2.0]> : tensor<2xf32>) : !r
  return %0 : !r
}

// -----

!r = !migraphx.shaped<4xf32, 1>
func.func @integer_literal() -> !r {
  // expected-error @+1 {{needs a value with the elements of its result}}
  %0 = migraphx.literal(dense<1> : tensor<4xi32>) : !r
  return %0 : !r
}

// -----

!x = !migraphx.shaped<32x32xf4E2M1FN, 32x1>
!s = !migraphx.shaped<32x1xf8E8M0FNU, 1x1>
!r = !migraphx.shaped<32x32xf32, 32x1>
func.func @scales_of_a(%x: !x, %s: !s) -> !r {
  // expected-error @+1 {{needs one scale for each element}}
  %0 = migraphx.quant_dot %x scaled by %s, %x : !x scaled by !s, !x -> !r
  return %0 : !r
}

// -----

!x = !migraphx.shaped<32x32xf4E2M1FN, 32x1>
!s = !migraphx.shaped<32x1xf8E8M0FNU, 1x1>
!r = !migraphx.shaped<32x32xf32, 32x1>
func.func @scales_of_b(%x: !x, %s: !s) -> !r {
  // expected-error @+1 {{needs one scale for each element}}
  %0 = migraphx.quant_dot %x, %x scaled by %s : !x, !x scaled by !s -> !r
  return %0 : !r
}

// -----

!x = !migraphx.shaped<1x2xf32, 2x1>
!y = !migraphx.shaped<2x2xf32, 2x1>
!r = !migraphx.shaped<1x2xf32, 2x1>
func.func @no_sides(%x: !x, %y: !y) -> !r {
  // expected-error @+1 {{needs images of 1 to 3 sides, with a padding, a positive stride and a positive dilation for each}}
  %0 = migraphx.convolution %x, %y {padding = [], stride = [], dilation = [], group = 1} : !x, !y -> !r
  return %0 : !r
}

// -----

!x = !migraphx.shaped<1x1x1x1x1x1xf32, 1x1x1x1x1x1>
!y = !migraphx.shaped<1x1x1x1x1x1xf32, 1x1x1x1x1x1>
!r = !migraphx.shaped<1x1x1x1x1x1xf32, 1x1x1x1x1x1>
func.func @four_sides(%x: !x, %y: !y) -> !r {
  // expected-error @+1 {{needs images of 1 to 3 sides, with a padding, a positive stride and a positive dilation for each}}
  %0 = migraphx.convolution %x, %y {padding = [0, 0, 0, 0], stride = [1, 1, 1, 1], dilation = [1, 1, 1, 1], group = 1} : !x, !y -> !r
  return %0 : !r
}

// -----

!x = !migraphx.shaped<1x2x4x1xf32, 8x4x1x1>
!y = !migraphx.shaped<2x2x1xf32, 2x1x1>
!r = !migraphx.shaped<1x2x4xf32, 8x4x1>
func.func @sides_of_image(%x: !x, %y: !y) -> !r {
  // expected-error @+1 {{needs images of 1 to 3 sides, with a padding, a positive stride and a positive dilation for each}}
  %0 = migraphx.convolution %x, %y {padding = [0, 0], stride = [1], dilation = [1], group = 1} : !x, !y -> !r
  return %0 : !r
}

// -----

!x = !migraphx.shaped<1x2x4xf32, 8x4x1>
!y = !migraphx.shaped<2x2x1x1xf32, 2x1x1x1>
!r = !migraphx.shaped<1x2x4xf32, 8x4x1>
func.func @sides_of_filters(%x: !x, %y: !y) -> !r {
  // expected-error @+1 {{needs images of 1 to 3 sides, with a padding, a positive stride and a positive dilation for each}}
  %0 = migraphx.convolution %x, %y {padding = [0, 0], stride = [1], dilation = [1], group = 1} : !x, !y -> !r
  return %0 : !r
}

// -----

!x = !migraphx.shaped<1x2x4xf32, 8x4x1>
!y = !migraphx.shaped<2x2x1xf32, 2x1x1>
!r = !migraphx.shaped<1x2x4xf32, 8x4x1>
func.func @two_strides(%x: !x, %y: !y) -> !r {
  // expected-error @+1 {{needs images of 1 to 3 sides, with a padding, a positive stride and a positive dilation for each}}
  %0 = migraphx.convolution %x, %y {padding = [0, 0], stride = [1, 1], dilation = [1], group = 1} : !x, !y -> !r
  return %0 : !r
}

// -----

!x = !migraphx.shaped<1x2x4xf32, 8x4x1>
!y = !migraphx.shaped<2x2x1xf32, 2x1x1>
!r = !migraphx.shaped<1x2x4xf32, 8x4x1>
func.func @two_dilations(%x: !x, %y: !y) -> !r {
  // expected-error @+1 {{needs images of 1 to 3 sides, with a padding, a positive stride and a positive dilation for each}}
  %0 = migraphx.convolution %x, %y {padding = [0, 0], stride = [1], dilation = [1, 1], group = 1} : !x, !y -> !r
  return %0 : !r
}

// -----

!x = !migraphx.shaped<1x2x4xf32, 8x4x1>
!y = !migraphx.shaped<2x2x1xf32, 2x1x1>
!r = !migraphx.shaped<1x2x4xf32, 8x4x1>
func.func @three_paddings(%x: !x, %y: !y) -> !r {
  // expected-error @+1 {{needs images of 1 to 3 sides, with a padding, a positive stride and a positive dilation for each}}
  %0 = migraphx.convolution %x, %y {padding = [0, 0, 0], stride = [1], dilation = [1], group = 1} : !x, !y -> !r
  return %0 : !r
}

// -----

!x = !migraphx.shaped<1x2x4xf32, 8x4x1>
!y = !migraphx.shaped<2x2x1xf32, 2x1x1>
!r = !migraphx.shaped<1x2x4xf32, 8x4x1>
func.func @negative_padding(%x: !x, %y: !y) -> !r {
  // expected-error @+1 {{needs images of 1 to 3 sides, with a padding, a positive stride and a positive dilation for each}}
  %0 = migraphx.convolution %x, %y {padding = [0, -1], stride = [1], dilation = [1], group = 1} : !x, !y -> !r
  return %0 : !r
}

// -----

!x = !migraphx.shaped<1x2x4xf32, 8x4x1>
!y = !migraphx.shaped<2x2x1xf32, 2x1x1>
!r = !migraphx.shaped<1x2x4xf32, 8x4x1>
func.func @no_stride(%x: !x, %y: !y) -> !r {
  // expected-error @+1 {{needs images of 1 to 3 sides, with a padding, a positive stride and a positive dilation for each}}
  %0 = migraphx.convolution %x, %y {padding = [0, 0], stride = [0], dilation = [1], group = 1} : !x, !y -> !r
  return %0 : !r
}

// -----

!x = !migraphx.shaped<1x2x4xf32, 8x4x1>
!y = !migraphx.shaped<2x2x1xf32, 2x1x1>
!r = !migraphx.shaped<1x2x4xf32, 8x4x1>
func.func @no_dilation(%x: !x, %y: !y) -> !r {
  // expected-error @+1 {{needs images of 1 to 3 sides, with a padding, a positive stride and a positive dilation for each}}
  %0 = migraphx.convolution %x, %y {padding = [0, 0], stride = [1], dilation = [0], group = 1} : !x, !y -> !r
  return %0 : !r
}

// -----

!x = !migraphx.shaped<1x2x4xf32, 8x4x1>
!y = !migraphx.shaped<2x2x1xf32, 2x1x1>
!r = !migraphx.shaped<1x2x1xf32, 2x1x1>
func.func @longest_stride(%x: !x, %y: !y) -> !r {
  %0 = migraphx.convolution %x, %y {padding = [0, 0], stride = [1048576], dilation = [1], group = 1} : !x, !y -> !r
  return %0 : !r
}

// -----

!x = !migraphx.shaped<1x2x4xf32, 8x4x1>
!y = !migraphx.shaped<2x2x1xf32, 2x1x1>
!r = !migraphx.shaped<1x2x1xf32, 2x1x1>
func.func @too_long_a_stride(%x: !x, %y: !y) -> !r {
  // expected-error @+1 {{needs images of 1 to 3 sides, with a padding, a positive stride and a positive dilation for each}}
  %0 = migraphx.convolution %x, %y {padding = [0, 0], stride = [1048577], dilation = [1], group = 1} : !x, !y -> !r
  return %0 : !r
}

// -----

!x = !migraphx.shaped<1x2x4xf32, 8x4x1>
!y = !migraphx.shaped<2x2x1xf32, 2x1x1>
!r = !migraphx.shaped<1x2x4xf32, 8x4x1>
func.func @channels_of_filters(%x: !x, %y: !y) -> !r {
  // expected-error @+1 {{needs channels and filters that its 2 groups share evenly}}
  %0 = migraphx.convolution %x, %y {padding = [0, 0], stride = [1], dilation = [1], group = 2} : !x, !y -> !r
  return %0 : !r
}

// -----

!x = !migraphx.shaped<1x3x4xf32, 12x4x1>
!y = !migraphx.shaped<2x1x1xf32, 1x1x1>
!r = !migraphx.shaped<1x2x4xf32, 8x4x1>
func.func @odd_channels(%x: !x, %y: !y) -> !r {
  // expected-error @+1 {{needs channels and filters that its 2 groups share evenly}}
  %0 = migraphx.convolution %x, %y {padding = [0, 0], stride = [1], dilation = [1], group = 2} : !x, !y -> !r
  return %0 : !r
}

// -----

!x = !migraphx.shaped<1x2x4xf32, 8x4x1>
!y = !migraphx.shaped<3x1x1xf32, 1x1x1>
!r = !migraphx.shaped<1x3x4xf32, 12x4x1>
func.func @odd_filters(%x: !x, %y: !y) -> !r {
  // expected-error @+1 {{needs channels and filters that its 2 groups share evenly}}
  %0 = migraphx.convolution %x, %y {padding = [0, 0], stride = [1], dilation = [1], group = 2} : !x, !y -> !r
  return %0 : !r
}

// -----

!x = !migraphx.shaped<1x2x4xf32, 8x4x1>
!y = !migraphx.shaped<2x2x4xf32, 8x4x1>
!r = !migraphx.shaped<1x2x1xf32, 2x1x1>
func.func @longest_filters(%x: !x, %y: !y) -> !r {
  %0 = migraphx.convolution %x, %y {padding = [0, 0], stride = [1], dilation = [1], group = 1} : !x, !y -> !r
  return %0 : !r
}

// -----

!x = !migraphx.shaped<1x2x4xf32, 8x4x1>
!y = !migraphx.shaped<2x2x5xf32, 10x5x1>
!r = !migraphx.shaped<1x2x1xf32, 2x1x1>
func.func @too_long_filters(%x: !x, %y: !y) -> !r {
  // expected-error @+1 {{has no window that meets its image}}
  %0 = migraphx.convolution %x, %y {padding = [0, 0], stride = [1], dilation = [1], group = 1} : !x, !y -> !r
  return %0 : !r
}

// -----

!x = !migraphx.shaped<1x2x4xf32, 8x4x1>
!y = !migraphx.shaped<2x2x1xf32, 2x1x1>
!r = !migraphx.shaped<1x2x1xf32, 2x1x1>
func.func @only_padding(%x: !x, %y: !y) -> !r {
  // expected-error @+1 {{has no window that meets its image}}
  %0 = migraphx.convolution %x, %y {padding = [1, 0], stride = [8], dilation = [1], group = 1} : !x, !y -> !r
  return %0 : !r
}

// -----

!x = !migraphx.shaped<1x3x4xf32, 12x4x1>
!y = !migraphx.shaped<3x1x1xf32, 1x1x1>
!r = !migraphx.shaped<1x2x4xf32, 8x4x1>
func.func @odd_channels_backwards(%x: !x, %y: !y) -> !r {
  // expected-error @+1 {{needs channels that its 2 groups share evenly}}
  %0 = migraphx.backwards_data_convolution %x, %y {padding = [0, 0], stride = [1], dilation = [1], group = 2} : !x, !y -> !r
  return %0 : !r
}

// -----

!x = !migraphx.shaped<1x2x4xf32, 8x4x1>
!y = !migraphx.shaped<4x1x1xf32, 1x1x1>
!r = !migraphx.shaped<1x2x4xf32, 8x4x1>
func.func @other_channels_backwards(%x: !x, %y: !y) -> !r {
  // expected-error @+1 {{needs channels that its 2 groups share evenly}}
  %0 = migraphx.backwards_data_convolution %x, %y {padding = [0, 0], stride = [1], dilation = [1], group = 2} : !x, !y -> !r
  return %0 : !r
}

// -----

!x = tensor<1x2x2x2xf32>
!w = tensor<?x1x1x1xf32>
!z = tensor<1xf32>
func.func @dynamic_filters(%x: !x, %w: !w, %z: !z) -> !x {
  // expected-error @+1 {{needs filters of constant extents, whose first its groups share evenly}}
  %0 = tosa.custom %x, %w, %z, %z, %z {domain_name = "rocmlir", implementation_attrs = "", operator_name = "conv_bwd_data",
      acc_type = f32, dilation = array<i64: 1, 1>, out_pad = array<i64: 0, 0, 0, 0>, pad = array<i64: 0, 0, 0, 0>,
      stride = array<i64: 1, 1>, group = 1} : (!x, !w, !z, !z, !z) -> !x
  return %0 : !x
}

// -----

!x = tensor<1x2x2x2xf32>
!w = tensor<2x1x1x1xf32>
!z = tensor<1xf32>
func.func @no_groups(%x: !x, %w: !w, %z: !z) -> !x {
  // expected-error @+1 {{needs filters of constant extents, whose first its groups share evenly}}
  %0 = tosa.custom %x, %w, %z, %z, %z {domain_name = "rocmlir", implementation_attrs = "", operator_name = "conv_bwd_data",
      acc_type = f32, dilation = array<i64: 1, 1>, out_pad = array<i64: 0, 0, 0, 0>, pad = array<i64: 0, 0, 0, 0>,
      stride = array<i64: 1, 1>, group = 0} : (!x, !w, !z, !z, !z) -> !x
  return %0 : !x
}

// -----

!x = tensor<1x2x2x2xf32>
!w = tensor<2x1x1x1xf32>
!z = tensor<1xf32>
func.func @uneven_groups(%x: !x, %w: !w, %z: !z) -> !x {
  // expected-error @+1 {{needs filters of constant extents, whose first its groups share evenly}}
  %0 = tosa.custom %x, %w, %z, %z, %z {domain_name = "rocmlir", implementation_attrs = "", operator_name = "conv_bwd_data",
      acc_type = f32, dilation = array<i64: 1, 1>, out_pad = array<i64: 0, 0, 0, 0>, pad = array<i64: 0, 0, 0, 0>,
      stride = array<i64: 1, 1>, group = 3} : (!x, !w, !z, !z, !z) -> !x
  return %0 : !x
}

// -----

!x = tensor<1x2x2x2xf32>
!w = tensor<2x1x1x1xf32>
!z = tensor<1xf32>
func.func @named_groups(%x: !x, %w: !w, %z: !z) -> !x {
  // expected-error @+1 {{needs filters of constant extents, whose first its groups share evenly}}
  %0 = tosa.custom %x, %w, %z, %z, %z {domain_name = "rocmlir", implementation_attrs = "", operator_name = "conv_bwd_data",
      acc_type = f32, dilation = array<i64: 1, 1>, out_pad = array<i64: 0, 0, 0, 0>, pad = array<i64: 0, 0, 0, 0>,
      stride = array<i64: 1, 1>, group = "two"} : (!x, !w, !z, !z, !z) -> !x
  return %0 : !x
}
