// Each verifier message of the kernel level and of the ops inside scalar regions.
// RUN: rock-opt %s --split-input-file --verify-diagnostics

func.func @product_of_indices(%i: index) {
  // expected-error @+1 {{'map' must be one expression that multiplies and divides only by constants and sizes}}
  %0 = rock.index[symbol(%i) * symbol(%i)] : i32
  return
}

// -----

func.func @two_expressions(%i: index) {
  // expected-error @+1 {{'map' must be one expression}}
  %0 = rock.nonnegative[%i, %i]
  return
}

// -----

func.func @too_few_indices() {
  // expected-error @+1 {{needs 1 indices for its map}}
  %0 = "rock.index"() {map = affine_map<(i) -> (i)>} : () -> i32
  return
}

// -----

func.func @float_index(%i: index) {
  // expected-error @+1 {{must give an integer}}
  %0 = rock.index[%i] : f32
  return
}

// -----

func.func @float_as_index(%x: f32) {
  // expected-error @+1 {{must take an integer}}
  %0 = rock.as_index %x from 0 to 3 : f32
  return
}

// -----

func.func @empty_range(%x: i32) {
  // expected-error @+1 {{has an empty range}}
  %0 = rock.as_index %x from 4 to 3 : i32
  return
}

// -----

func.func @read_converts(%t: tensor<4xf16>) {
  // expected-error @+1 {{mixes the element types f16 and f32}}
  %0 = rock.read %t[0] : tensor<4xf16> -> f32
  return
}

// -----

func.func @write_converts(%t: memref<4xf16>, %x: f32) {
  // expected-error @+1 {{mixes the element types f16 and f32}}
  rock.write %x to %t[0] : f32 -> memref<4xf16>
  return
}

// -----

func.func @dynamic_buffer(%t: tensor<?xf16>) {
  // expected-error @+1 {{'buffer' must be a tensor of static shape or a flat memref}}
  %0 = rock.read %t[0] : tensor<?xf16> -> f16
  return
}

// -----

func.func @strided_buffer(%t: memref<4xf16, strided<[2]>>) {
  // expected-error @+1 {{'buffer' must be a tensor of static shape or a flat memref}}
  %0 = rock.read %t[0] : memref<4xf16, strided<[2]>> -> f16
  return
}

// -----

func.func @reduction_in_a_map(%x: f32) {
  rock.map #rock.axes<m = 4> {
  ^bb0(%m: index):
    // expected-error @+1 {{must be inside rock.reduce or rock.gridwise_rows, in a GEMM}}
    %0 = rock.reduction "add" of %x : f32 -> f32
    rock.yield
  }
  return
}

// -----

func.func @combiner_does_not_commute(%x: f32) {
  rock.reduce #rock.axes<k = 4> {
  ^bb0(%m: index, %k: index):
    // expected-error @+1 {{'combiner' must be the name of a commutative operation}}
    %0 = rock.reduction "subtract" of %x : f32 -> f32
    rock.yield
  }
  return
}

// -----

func.func @combiner_of_another_type(%x: f32) {
  rock.reduce #rock.axes<k = 4> {
  ^bb0(%m: index, %k: index):
    // expected-error @+1 {{cannot combine floats by "xor"}}
    %0 = rock.reduction "xor" of %x : f32 -> f32
    rock.yield
  }
  return
}

// -----

func.func @missing_index() {
  // expected-error @+1 {{must start the arguments of region 0 with 2 indices}}
  rock.reduce #rock.axes<k = 4> {
  ^bb0(%m: index):
    rock.yield
  }
  return
}

// -----

func.func @extra_argument() {
  // expected-error @+1 {{gives its 'body' region too many arguments}}
  rock.map #rock.axes<m = 4> {
  ^bb0(%m: index, %x: f32):
    rock.yield
  }
  return
}

// -----

func.func @foreign_op(%x: f32) {
  rock.map #rock.axes<m = 4> {
  ^bb0(%m: index):
    // expected-error @+1 {{cannot be part of a scalar region}}
    %0 = arith.remf %x, %x : f32
    rock.yield
  }
  return
}

// -----

func.func @wide_integer() {
  rock.map #rock.axes<m = 4> {
  ^bb0(%m: index):
    // expected-error @+1 {{cannot be part of a scalar region}}
    %0 = arith.constant 1 : i128
    rock.yield
  }
  return
}

// -----

func.func @axis_of_another_kernel() {
  // expected-error @+1 {{has no axis 'n'}}
  rock.map #rock.axes<n = 4> {
  ^bb0(%m: index):
    rock.yield
  }
  return
}

// -----

func.func @write_without_a_result(%t: tensor<4xf32>, %x: f32) {
  rock.map #rock.axes<m = 4> {
  ^bb0(%m: index):
    // expected-error @+1 {{has no result of its type in the kernel}}
    rock.write %x to %t[%m] : f32 -> tensor<4xf32>
    rock.yield
  }
  return
}

// -----

func.func @result_without_a_write() {
  // expected-error @+1 {{must have one result for each write, or write only to memrefs}}
  %0 = rock.map #rock.axes<m = 4> {
  ^bb0(%m: index):
    rock.yield
  } : tensor<4xf32>
  return
}

// -----

func.func @operand_yields_nothing(%x: f16) {
  // expected-error @+1 {{must yield one value from its 'a' region}}
  rock.gemm #rock.axes<m = 4>
    a { ^bb0(%g: index, %m: index, %k: index): rock.yield }
    b { ^bb0(%g: index, %n: index, %k: index): rock.yield %x : f16 }
    epilogue { ^bb0(%g: index, %m: index, %n: index): rock.yield }
  return
}

// -----

func.func @float_by_integer(%x: f16, %y: i8) {
  // expected-error @+1 {{cannot multiply a float by an integer}}
  rock.gemm #rock.axes<m = 4>
    a { ^bb0(%g: index, %m: index, %k: index): rock.yield %x : f16 }
    b { ^bb0(%g: index, %n: index, %k: index): rock.yield %y : i8 }
    epilogue { ^bb0(%g: index, %m: index, %n: index): rock.yield }
  return
}

// -----

func.func @narrow_product(%x: f16) {
  // expected-error @+1 {{must take 'product' as an f32}}
  rock.gemm #rock.axes<m = 4>
    a { ^bb0(%g: index, %m: index, %k: index): rock.yield %x : f16 }
    b { ^bb0(%g: index, %n: index, %k: index): rock.yield %x : f16 }
    epilogue { ^bb0(%g: index, %m: index, %n: index, %product: f16): rock.yield }
  return
}

// -----

func.func @vector_product(%x: f16) {
  // expected-error @+1 {{must give its regions only scalars}}
  rock.gemm #rock.axes<m = 4>
    a { ^bb0(%g: index, %m: index, %k: index): rock.yield %x : f16 }
    b { ^bb0(%g: index, %n: index, %k: index): rock.yield %x : f16 }
    epilogue { ^bb0(%g: index, %m: index, %n: index, %product: vector<4xf32>): rock.yield }
  return
}

// -----

func.func @write_in_a_prologue(%x: f16, %t: memref<4xf16>) {
  rock.gemm #rock.axes<m = 4>
    a {
    ^bb0(%g: index, %m: index, %k: index):
      // expected-error @+1 {{must be in the kernel's last region}}
      rock.write %x to %t[%m] : f16 -> memref<4xf16>
      rock.yield %x : f16
    }
    b { ^bb0(%g: index, %n: index, %k: index): rock.yield %x : f16 }
    epilogue { ^bb0(%g: index, %m: index, %n: index): rock.yield }
  return
}

// -----

func.func @narrow_scores(%x: f16) {
  // expected-error @+1 {{needs float values, f32 scores, and i32s for its first and last key}}
  rock.attention #rock.axes<m = 16, j = 16>
    queries { ^bb0(%g: index, %m: index, %k: index): rock.yield %x : f16 }
    keys { ^bb0(%g: index, %k: index, %j: index): rock.yield %x : f16 }
    values { ^bb0(%g: index, %n: index, %j: index): rock.yield %x : f16 }
    scores { ^bb0(%g: index, %m: index, %j: index): rock.yield %x : f16 }
    first_key { ^bb0(%g: index, %m: index): rock.yield %g : index }
    last_key { ^bb0(%g: index, %m: index): rock.yield %m : index }
    epilogue { ^bb0(%g: index, %m: index, %n: index, %part: index): rock.yield }
  return
}

// -----

func.func @reshape_drops_elements(%t: tensor<4xf32>) {
  // expected-error @+1 {{must keep the number of elements}}
  %0 = rock.reshape %t : tensor<4xf32> -> tensor<3xf32>
  return
}

// -----

func.func @reshape_converts(%t: tensor<4xf32>) {
  // expected-error @+1 {{mixes the element types f32 and i32}}
  %0 = rock.reshape %t : tensor<4xf32> -> tensor<4xi32>
  return
}

// -----

func.func @serial(%x: f32, %n: i32, %out: memref<4xf32>) {
  // expected-error @+1 {{must give its region one index}}
  %0 = rock.serial "add" over 4 {
  ^bb0(%i: index, %j: index):
    rock.yield %x : f32
  } : f32
  return
}

// -----

func.func @serial(%x: f32, %n: i32, %out: memref<4xf32>) {
  // expected-error @+1 {{must yield one term, of the type of its result}}
  %0 = rock.serial "add" over 4 {
  ^bb0(%i: index):
    rock.yield %n : i32
  } : f32
  return
}

// -----

func.func @serial(%x: f32, %n: i32, %out: memref<4xf32>) {
  // expected-error @+1 {{cannot combine floats by "xor"}}
  %0 = rock.serial "xor" over 4 {
  ^bb0(%i: index):
    rock.yield %x : f32
  } : f32
  return
}

// -----

func.func @serial(%x: f32, %n: i32, %out: memref<4xf32>) {
  %0 = rock.serial "add" over 4 {
  ^bb0(%i: index):
    // expected-error @+1 {{cannot be part of a serial reduction}}
    rock.write %x to %out[%i] : f32 -> memref<4xf32>
    rock.yield %x : f32
  } : f32
  return
}

// -----

func.func @part_of_an_axis(%x: f32) {
  // expected-error @+1 {{can reduce only all of m, all of n, or both}}
  rock.gemm #rock.axes<m = 4, n = 4, k = 4> attributes {reduces = #rock.axes<m = 2>} a {
  ^bb0(%g: index, %m: index, %k: index):
    rock.yield %x : f32
  } b {
  ^bb0(%g: index, %n: index, %k: index):
    rock.yield %x : f32
  } epilogue {
  ^bb0(%g: index, %m: index, %n: index):
    rock.yield
  }
  return
}

// -----

func.func @count_that_would_wrap_to_4(%x: tensor<4611686018427387905x4xf32>) {
  // expected-error @+1 {{must keep the number of elements}}
  %0 = rock.reshape %x : tensor<4611686018427387905x4xf32> -> tensor<4xf32>
  return
}
