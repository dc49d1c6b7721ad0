// RUN: rock-opt %s --tosa-to-rock --split-input-file --verify-diagnostics

func.func @axis(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{has no axis 1}}
  %0 = rock.scan "add" of %x along 1 : tensor<4xf32> -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

func.func @combiner(%x: tensor<4xi32>) -> tensor<4xi32> {
  // expected-error @+1 {{must combine by "add", "multiply", "maximum" or "minimum"}}
  %0 = rock.scan "xor" of %x along 0 : tensor<4xi32> -> tensor<4xi32>
  return %0 : tensor<4xi32>
}

// -----

func.func @unsigned(%x: tensor<4xui8>) -> tensor<4xi32> {
  // expected-error @+1 {{must be a ranked tensor of i8, i16, i32, i64, or floats of 16 bits or more}}
  %0:2 = rock.sort %x along 0 : tensor<4xui8> -> tensor<4xui8>, tensor<4xi32>
  return %0#1 : tensor<4xi32>
}

// -----

func.func @no_positions(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{must give the values, and their positions}}
  %0 = rock.sort %x along 0 : tensor<4xf32> -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

func.func @too_many(%x: tensor<4xf32>) -> tensor<5xf32> {
  // expected-error @+1 {{wants 5 of only 4 elements}}
  %0:2 = rock.top_k 5 of %x along 0 : tensor<4xf32> -> tensor<5xf32>, tensor<5xi32>
  return %0#0 : tensor<5xf32>
}

// -----

func.func @fewer_positions(%x: tensor<4xf32>) -> tensor<3xi32> {
  // expected-error @+1 {{must agree on its results' extents, but has 4 and 3}}
  %0:2 = rock.sort %x along 0 : tensor<4xf32> -> tensor<4xf32>, tensor<3xi32>
  return %0#1 : tensor<3xi32>
}

// -----

func.func @writes(%x: tensor<1x4x2xf32>, %rows: tensor<1x3xi32>, %terms: tensor<1x5x2xf32>) -> tensor<1x4x2xf32> {
  // expected-error @+1 {{must agree on its writes, but has 3 and 5}}
  %0 = rock.scatter_add %x, %rows, %terms : tensor<1x4x2xf32>, tensor<1x3xi32>, tensor<1x5x2xf32> -> tensor<1x4x2xf32>
  return %0 : tensor<1x4x2xf32>
}

// -----

func.func @ends(%x: tensor<8x4xf16>, %w: tensor<3x4x2xf16>, %ends: tensor<2xi32>) -> tensor<8x2xf32> {
  // expected-error @+1 {{must agree on its groups, but has 3 and 2}}
  %0 = rock.grouped_matmul %x, %w, %ends : tensor<8x4xf16>, tensor<3x4x2xf16>, tensor<2xi32> -> tensor<8x2xf32>
  return %0 : tensor<8x2xf32>
}
