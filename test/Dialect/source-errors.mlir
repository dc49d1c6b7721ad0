// The ranks and types that rock's ops among TOSA's must have.
// RUN: rock-opt %s --split-input-file --verify-diagnostics

func.func @rank_of_operand(%x: tensor<8xi32>) {
  // expected-error @+1 {{needs 2 dimensions in operand 0}}
  %0 = rock.histogram %x : tensor<8xi32> -> tensor<1x4xi32>
  return
}

// -----

!x = tensor<1x4x4xi32>
func.func @rank_of_later_operand(%x: !x) {
  // expected-error @+1 {{needs 2 dimensions in operand 1}}
  %0 = rock.scatter_add %x, %x, %x : !x, !x, !x -> !x
  return
}

// -----

func.func @rank_of_result(%x: tensor<1x8xi32>) {
  // expected-error @+1 {{needs 2 dimensions in result 0}}
  %0 = rock.histogram %x : tensor<1x8xi32> -> tensor<4xi32>
  return
}

// -----

!x = tensor<8xf32>
func.func @rank_of_positions(%x: !x) {
  // expected-error @+1 {{needs 1 dimensions in result 1}}
  %0:2 = rock.sort %x along 0 : !x -> !x, tensor<1x8xi32>
  return
}

// -----

!x = tensor<8xi32>
func.func @combiner(%x: !x) {
  // expected-error @+1 {{must combine by "add", "multiply", "maximum" or "minimum"}}
  %0 = rock.scan "and" of %x along 0 : !x -> !x
  return
}

// -----

!a = tensor<4x8xf64>
!b = tensor<2x8x8xf64>
func.func @f64_into_f32(%a: !a, %b: !b, %ends: tensor<2xi32>) {
  // expected-error @+1 {{must multiply floats of up to 32 bits, or i8 into i32}}
  %0 = rock.grouped_matmul %a, %b, %ends : !a, !b, tensor<2xi32> -> tensor<4x8xf32>
  return
}

// -----

!a = tensor<4x8xf16>
!b = tensor<2x8x8xf16>
func.func @f16_into_i32(%a: !a, %b: !b, %ends: tensor<2xi32>) {
  // expected-error @+1 {{must multiply floats of up to 32 bits, or i8 into i32}}
  %0 = rock.grouped_matmul %a, %b, %ends : !a, !b, tensor<2xi32> -> tensor<4x8xi32>
  return
}

// -----

!a = tensor<4x8xf32>
!b = tensor<2x8x8xf32>
func.func @f32_into_f64(%a: !a, %b: !b, %ends: tensor<2xi32>) {
  // expected-error @+1 {{must multiply floats of up to 32 bits, or i8 into i32}}
  %0 = rock.grouped_matmul %a, %b, %ends : !a, !b, tensor<2xi32> -> tensor<4x8xf64>
  return
}

// -----

!a = tensor<4x8xi16>
!b = tensor<2x8x8xi16>
func.func @i16_into_i32(%a: !a, %b: !b, %ends: tensor<2xi32>) {
  // expected-error @+1 {{must multiply floats of up to 32 bits, or i8 into i32}}
  %0 = rock.grouped_matmul %a, %b, %ends : !a, !b, tensor<2xi32> -> tensor<4x8xi32>
  return
}

// -----

!a = tensor<4x8xi8>
!b = tensor<2x8x8xi8>
func.func @i8_into_f32(%a: !a, %b: !b, %ends: tensor<2xi32>) {
  // expected-error @+1 {{must multiply floats of up to 32 bits, or i8 into i32}}
  %0 = rock.grouped_matmul %a, %b, %ends : !a, !b, tensor<2xi32> -> tensor<4x8xf32>
  return
}

// -----

!a = tensor<4x8xi8>
!b = tensor<2x8x8xi8>
func.func @i8_into_i16(%a: !a, %b: !b, %ends: tensor<2xi32>) {
  // expected-error @+1 {{must multiply floats of up to 32 bits, or i8 into i32}}
  %0 = rock.grouped_matmul %a, %b, %ends : !a, !b, tensor<2xi32> -> tensor<4x8xi16>
  return
}

// -----

func.func @square_storage(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{needs a storage of one dimension, and a stride for each axis}}
  %0 = rock.strided_view %x by array<i64: 1> : tensor<4x4xf32> -> tensor<4xf32>
  return
}

// -----

func.func @too_few_strides(%x: tensor<16xf32>) {
  // expected-error @+1 {{needs a storage of one dimension, and a stride for each axis}}
  %0 = rock.strided_view %x by array<i64: 1> : tensor<16xf32> -> tensor<4x4xf32>
  return
}

// -----

func.func @one_side(%image: tensor<1x2x1xf32>, %filters: tensor<2x1x1xf32>, %bias: tensor<2xf32>, %image_zero: tensor<1xf32>, %filter_zero: tensor<1xf32>) {
  // expected-error @+1 {{needs an image, filters and a result that all have 2 sides, or all 3}}
  %0 = rock.transposed_convolution %image, %filters, %bias, %image_zero, %filter_zero
      {acc_type = f32, dilation = array<i64: 1, 1>, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x2x1xf32>, tensor<2x1x1xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2xf32>
  return
}

// -----

func.func @four_sides(%image: tensor<1x2x2x2x2x1xf32>, %filters: tensor<2x1x1x1x1x1xf32>, %bias: tensor<2xf32>, %image_zero: tensor<1xf32>, %filter_zero: tensor<1xf32>) {
  // expected-error @+1 {{needs an image, filters and a result that all have 2 sides, or all 3}}
  %0 = rock.transposed_convolution %image, %filters, %bias, %image_zero, %filter_zero
      {acc_type = f32, dilation = array<i64: 1, 1>, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x2x2x2x2x1xf32>, tensor<2x1x1x1x1x1xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x2x2x2xf32>
  return
}

// -----

func.func @sides_of_filters(%image: tensor<1x2x2x1xf32>, %filters: tensor<2x1x1x1x1xf32>, %bias: tensor<2xf32>, %image_zero: tensor<1xf32>, %filter_zero: tensor<1xf32>) {
  // expected-error @+1 {{needs an image, filters and a result that all have 2 sides, or all 3}}
  %0 = rock.transposed_convolution %image, %filters, %bias, %image_zero, %filter_zero
      {acc_type = f32, dilation = array<i64: 1, 1>, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x2x2x1xf32>, tensor<2x1x1x1x1xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @sides_of_result(%image: tensor<1x2x2x1xf32>, %filters: tensor<2x1x1x1xf32>, %bias: tensor<2xf32>, %image_zero: tensor<1xf32>, %filter_zero: tensor<1xf32>) {
  // expected-error @+1 {{needs an image, filters and a result that all have 2 sides, or all 3}}
  %0 = rock.transposed_convolution %image, %filters, %bias, %image_zero, %filter_zero
      {acc_type = f32, dilation = array<i64: 1, 1>, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x2x2x1xf32>, tensor<2x1x1x1xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x2x2xf32>
  return
}

// -----

func.func @three_biases(%image: tensor<1x2x2x1xf32>, %filters: tensor<2x1x1x1xf32>, %bias: tensor<3xf32>, %image_zero: tensor<1xf32>, %filter_zero: tensor<1xf32>) {
  // expected-error @+1 {{needs one bias, or one for each filter}}
  %0 = rock.transposed_convolution %image, %filters, %bias, %image_zero, %filter_zero
      {acc_type = f32, dilation = array<i64: 1, 1>, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x2x2x1xf32>, tensor<2x1x1x1xf32>, tensor<3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @square_bias(%image: tensor<1x2x2x1xf32>, %filters: tensor<2x1x1x1xf32>, %bias: tensor<1x2xf32>, %image_zero: tensor<1xf32>, %filter_zero: tensor<1xf32>) {
  // expected-error @+1 {{needs one bias, or one for each filter}}
  %0 = rock.transposed_convolution %image, %filters, %bias, %image_zero, %filter_zero
      {acc_type = f32, dilation = array<i64: 1, 1>, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x2x2x1xf32>, tensor<2x1x1x1xf32>, tensor<1x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @two_image_zeros(%image: tensor<1x2x2x1xf32>, %filters: tensor<2x1x1x1xf32>, %bias: tensor<2xf32>, %image_zero: tensor<2xf32>, %filter_zero: tensor<1xf32>) {
  // expected-error @+1 {{needs zero points of one element}}
  %0 = rock.transposed_convolution %image, %filters, %bias, %image_zero, %filter_zero
      {acc_type = f32, dilation = array<i64: 1, 1>, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x2x2x1xf32>, tensor<2x1x1x1xf32>, tensor<2xf32>, tensor<2xf32>, tensor<1xf32>) -> tensor<1x2x2x2xf32>
  return
}

// -----

func.func @two_filter_zeros(%image: tensor<1x2x2x1xf32>, %filters: tensor<2x1x1x1xf32>, %bias: tensor<2xf32>, %image_zero: tensor<1xf32>, %filter_zero: tensor<2xf32>) {
  // expected-error @+1 {{needs zero points of one element}}
  %0 = rock.transposed_convolution %image, %filters, %bias, %image_zero, %filter_zero
      {acc_type = f32, dilation = array<i64: 1, 1>, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x2x2x1xf32>, tensor<2x1x1x1xf32>, tensor<2xf32>, tensor<1xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  return
}
