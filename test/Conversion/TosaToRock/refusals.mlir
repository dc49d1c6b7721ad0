// A graph that rock cannot compile gets one error, at the op or argument that is the cause.
// RUN: rock-opt %s --tosa-to-rock --split-input-file --verify-diagnostics

// expected-error @+1 {{argument 0 has type tensor<6x?xf32>, which has a dynamic dimension}}
func.func @dynamic(%x: tensor<6x?xf32>) -> tensor<6x?xf32> {
  return %x : tensor<6x?xf32>
}

// -----

// expected-error @+1 {{which has no rank; rock needs static shapes}}
func.func @unranked(%x: tensor<*xf16>) -> tensor<*xf16> {
  return %x : tensor<*xf16>
}

// -----

// expected-error @+1 {{whose element type rock does not support}}
func.func @unsigned_longs(%x: tensor<6xui64>) -> tensor<6xui64> {
  return %x : tensor<6xui64>
}

// -----

// expected-error @+1 {{which has no elements}}
func.func @no_elements(%x: tensor<0xf32>) -> tensor<0xf32> {
  return %x : tensor<0xf32>
}

// -----

// expected-error @+1 {{which is larger than the limit of 1024 GiB}}
func.func @wraps_in_64_bits(%x: tensor<4294967296x4294967296xi8>) -> tensor<4294967296x4294967296xi8> {
  return %x : tensor<4294967296x4294967296xi8>
}

// -----

// expected-error @+1 {{argument 1 has type f32, which is not a tensor}}
func.func @scalar_argument(%x: tensor<6xf32>, %scale: f32) -> tensor<6xf32> {
  return %x : tensor<6xf32>
}

// -----

func.func @dynamic_inside(%x: tensor<6xf32>) -> tensor<6xf32> {
  // expected-error @+1 {{the result of tosa.abs has type tensor<?xf32>}}
  %0 = tosa.abs %x : (tensor<6xf32>) -> tensor<?xf32>
  %y = tosa.abs %0 : (tensor<?xf32>) -> tensor<6xf32>
  return %y : tensor<6xf32>
}

// -----

// expected-error @+1 {{has several blocks; rock does not compile control flow}}
func.func @branches(%x: tensor<6xf32>) -> tensor<6xf32> {
  cf.br ^next
^next:
  return %x : tensor<6xf32>
}

// -----

func.func @other_dialect(%x: tensor<6xf32>) -> tensor<6xf32> {
  // expected-error @+1 {{'math.sqrt' op is not supported by rock}}
  %y = math.sqrt %x : tensor<6xf32>
  return %y : tensor<6xf32>
}

// -----

// It may have an effect, so it is not dropped as other unused ops are.
func.func @unused_custom(%x: tensor<6xf32>) -> tensor<6xf32> {
  // expected-error @+1 {{names the operator 'log', which rock does not know}}
  %unused = tosa.custom %x {domain_name = "mine", implementation_attrs = "", operator_name = "log"}
      : (tensor<6xf32>) -> tensor<6xf32>
  %y = tosa.abs %x : (tensor<6xf32>) -> tensor<6xf32>
  return %y : tensor<6xf32>
}

// -----

func.func @custom(%x: tensor<6xf32>) -> tensor<6xf32> {
  // expected-error @+1 {{names the operator 'swirl', which rock does not know}}
  %y = tosa.custom %x {domain_name = "mine", implementation_attrs = "", operator_name = "swirl"}
      : (tensor<6xf32>) -> tensor<6xf32>
  return %y : tensor<6xf32>
}

// -----

func.func @two_depths(%a: tensor<1x4x9xf32>, %b: tensor<1x7x4xf32>, %zero: tensor<1xf32>) -> tensor<1x4x4xf32> {
  // expected-error @+1 {{operands must agree on K, but have 9 and 7}}
  %y = tosa.matmul %a, %b, %zero, %zero
      : (tensor<1x4x9xf32>, tensor<1x7x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4xf32>
  return %y : tensor<1x4x4xf32>
}

// -----

func.func @wrong_result(%a: tensor<1x4x9xf32>, %b: tensor<1x9x4xf32>, %zero: tensor<1xf32>) -> tensor<1x4x5xf32> {
  // expected-error @+1 {{result must have the batch of its operands, the rows of the first and the columns of the second}}
  %y = tosa.matmul %a, %b, %zero, %zero
      : (tensor<1x4x9xf32>, tensor<1x9x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x5xf32>
  return %y : tensor<1x4x5xf32>
}

// -----

func.func @slice_past_the_end(%x: tensor<8xf32>) -> tensor<6xf32> {
  %start = tosa.const_shape {values = dense<3> : tensor<1xindex>} : () -> !tosa.shape<1>
  %size = tosa.const_shape {values = dense<6> : tensor<1xindex>} : () -> !tosa.shape<1>
  // expected-error @+1 {{reaches outside its input}}
  %y = tosa.slice %x, %start, %size : (tensor<8xf32>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<6xf32>
  return %y : tensor<6xf32>
}

// -----

func.func @moving_slice(%x: tensor<8xf32>) -> tensor<6xf32> {
  %start = arith.constant 1 : index
  // expected-error @+1 {{needs static offsets, sizes and strides}}
  %y = tensor.extract_slice %x[%start] [6] [1] : tensor<8xf32> to tensor<6xf32>
  return %y : tensor<6xf32>
}

// -----

func.func @elided_weights() -> tensor<6xf32> {
  // expected-error @+1 {{the data of this constant is missing or of the wrong size}}
  %y = arith.constant dense_resource<__elided__> : tensor<6xf32>
  return %y : tensor<6xf32>
}

// -----

// expected-error @+1 {{rock.alias_arg of result 0 is 1, but the function has only 1 arguments}}
func.func @alias_of_nothing(%x: tensor<6xf32>) -> (tensor<6xf32> {rock.alias_arg = 1}) {
  return %x : tensor<6xf32>
}

// -----

// expected-error @+1 {{rock.alias_arg of result 0 must be the number of an argument}}
func.func @alias_by_name(%x: tensor<6xf32>) -> (tensor<6xf32> {rock.alias_arg = "x"}) {
  return %x : tensor<6xf32>
}

// -----

// expected-error @+1 {{joins result 0 of type tensor<6xf32> to argument 1 of type tensor<6xi32>}}
func.func @alias_of_another_type(%x: tensor<6xf32>, %i: tensor<6xi32>) -> (tensor<6xf32> {rock.alias_arg = 1}) {
  return %x : tensor<6xf32>
}

// -----

// expected-error @+1 {{rock.alias_arg names argument 0 for two results}}
func.func @alias_twice(%x: tensor<6xf32>) -> (tensor<6xf32> {rock.alias_arg = 0}, tensor<6xf32> {rock.alias_arg = 0}) {
  return %x, %x : tensor<6xf32>, tensor<6xf32>
}

// -----

func.func @fourier(%x: tensor<1x8x8xf32>) -> tensor<1x8x5xf32> {
  // expected-error @+1 {{'tosa.rfft2d' op is not supported by rock}}
  %real, %imaginary = tosa.rfft2d %x : (tensor<1x8x8xf32>) -> (tensor<1x8x5xf32>, tensor<1x8x5xf32>)
  return %real : tensor<1x8x5xf32>
}

// -----

func.func @complex_fourier(%x: tensor<1x8x8xf32>) -> tensor<1x8x8xf32> {
  // expected-error @+1 {{'tosa.fft2d' op is not supported by rock}}
  %real, %imaginary = tosa.fft2d %x, %x {inverse = false}
      : (tensor<1x8x8xf32>, tensor<1x8x8xf32>) -> (tensor<1x8x8xf32>, tensor<1x8x8xf32>)
  return %real : tensor<1x8x8xf32>
}

// -----

func.func @conditional(%condition: tensor<i1>, %x: tensor<6xf32>) -> tensor<6xf32> {
  // expected-error @+1 {{'tosa.cond_if' op is not supported by rock}}
  %y = tosa.cond_if %condition : tensor<i1> -> tensor<6xf32> {
    %0 = tosa.exp %x : (tensor<6xf32>) -> tensor<6xf32>
    tosa.yield %0 : tensor<6xf32>
  } else {
    tosa.yield %x : tensor<6xf32>
  }
  return %y : tensor<6xf32>
}

// -----

func.func @loop(%x: tensor<i32>, %end: tensor<i32>) -> tensor<i32> {
  // expected-error @+1 {{'tosa.while_loop' op is not supported by rock}}
  %y = tosa.while_loop (%i = %x) : (tensor<i32>) -> tensor<i32> {
    %0 = tosa.greater %end, %i : (tensor<i32>, tensor<i32>) -> tensor<i1>
    tosa.yield %0 : tensor<i1>
  } do {
  ^bb0(%i: tensor<i32>):
    %0 = tosa.add %i, %i : (tensor<i32>, tensor<i32>) -> tensor<i32>
    tosa.yield %0 : tensor<i32>
  }
  return %y : tensor<i32>
}

// -----

func.func @short_table(%x: tensor<6xi8>, %table: tensor<100xi8>) -> tensor<6xi8> {
  // expected-error @+1 {{needs 256 entries for an i8 input, or 513 for an i16}}
  %y = tosa.table %x, %table : (tensor<6xi8>, tensor<100xi8>) -> tensor<6xi8>
  return %y : tensor<6xi8>
}

// -----

func.func @arithmetic_on_exponents(%x: tensor<4xf8E8M0FNU>) -> tensor<4xf8E8M0FNU> {
  // expected-error @+1 {{cannot compute with f8E8M0FNU}}
  %0 = tosa.add %x, %x : (tensor<4xf8E8M0FNU>, tensor<4xf8E8M0FNU>) -> tensor<4xf8E8M0FNU>
  return %0 : tensor<4xf8E8M0FNU>
}
