// RUN: rock-opt %s --rock-pipeline='arch=gfx950 until=kernel' --split-input-file --verify-diagnostics

// expected-error @+1 {{it must have one stride for each length}}
func.func private @strides(!migraphx.shaped<2x3xf32, 1>)

// -----

!x = !migraphx.shaped<4xf32, 1>
func.func @unknown(%x: !x) -> !x {
  // expected-error @+1 {{custom op 'migraphx.cosh' is unknown}}
  %0 = migraphx.cosh %x : !x -> !x
  return %0 : !x
}

// -----

!x = !migraphx.shaped<?xf32, 1>
// expected-error @+1 {{needs constant strides}}
func.func @dynamic(%x: !x) -> !x {
  return %x : !x
}

// -----

!x = !migraphx.shaped<4x5xf32, 5x1>
func.func @depth(%x: !x) -> !x {
  // expected-error @+1 {{needs operands that agree on K, but they have 5 and 4}}
  %0 = migraphx.dot %x, %x : !x, !x -> !x
  return %0 : !x
}

// -----

!x = !migraphx.shaped<4x5xf32, 5x1>
func.func @lengths(%x: !x) -> !x {
  // expected-error @+1 {{and not the lengths that its type says}}
  %0 = migraphx.transpose %x {permutation = [1, 0]} : !x -> !x
  return %0 : !x
}

// -----

!x = !migraphx.shaped<4x5xf32, 0x1>
func.func @broadcast_result(%x: !x) -> !x {
  %0 = migraphx.relu %x : !x -> !x
  // expected-error @+1 {{has strides under which its elements overlap}}
  return %0 : !x
}

// -----

func.func @outside(%x: tensor<10xf32>) -> tensor<3x4xf32> {
  // expected-error @+1 {{reaches outside its storage}}
  %0 = rock.strided_view %x by array<i64: 4, 1> : tensor<10xf32> -> tensor<3x4xf32>
  return %0 : tensor<3x4xf32>
}

// -----

func.func @reads_gaps(%x: tensor<3xf32>) -> tensor<5xf32> {
  // expected-error @+1 {{leaves gaps, so it must be one result of its function and nothing else}}
  %0 = rock.strided_store %x by array<i64: 2> : tensor<3xf32> -> tensor<5xf32>
  %1 = tosa.abs %0 : (tensor<5xf32>) -> tensor<5xf32>
  return %1 : tensor<5xf32>
}

// -----

func.func @unsigned_cast(%x0: tensor<4xf32>) -> tensor<4xf16> {
  // expected-error @+1 {{needs an unsigned side of at most 32 bits}}
  %0 = tosa.custom %x0 {domain_name = "rocmlir", implementation_attrs = "", operator_name = "unsigned_cast"}
      : (tensor<4xf32>) -> tensor<4xf16>
  return %0 : tensor<4xf16>
}

// -----

func.func @unsigned_cast(%x0: tensor<4xi8>) -> tensor<5xf16> {
  // expected-error @+1 {{must keep the shape of its operands}}
  %0 = tosa.custom %x0 {domain_name = "rocmlir", implementation_attrs = "", operator_name = "unsigned_cast"}
      : (tensor<4xi8>) -> tensor<5xf16>
  return %0 : tensor<5xf16>
}

// -----

func.func @unsigned_div(%x0: tensor<4xi8>) -> tensor<4xi8> {
  // expected-error @+1 {{needs 2 operands and one result for 'unsigned_div'}}
  %0 = tosa.custom %x0 {domain_name = "rocmlir", implementation_attrs = "", operator_name = "unsigned_div"}
      : (tensor<4xi8>) -> tensor<4xi8>
  return %0 : tensor<4xi8>
}

// -----

func.func @unsigned_div(%x0: tensor<4xi64>, %x1: tensor<4xi64>) -> tensor<4xi64> {
  // expected-error @+1 {{with integers of at most 32 bits}}
  %0 = tosa.custom %x0, %x1 {domain_name = "rocmlir", implementation_attrs = "", operator_name = "unsigned_div"}
      : (tensor<4xi64>, tensor<4xi64>) -> tensor<4xi64>
  return %0 : tensor<4xi64>
}

// -----

func.func @conv_bwd_weight(%x0: tensor<1x2x2x1xf32>) -> tensor<1x2x2x1xf32> {
  // expected-error @+1 {{names the operator 'conv_bwd_weight', which rock does not know}}
  %0 = tosa.custom %x0 {domain_name = "rocmlir", implementation_attrs = "", operator_name = "conv_bwd_weight"}
      : (tensor<1x2x2x1xf32>) -> tensor<1x2x2x1xf32>
  return %0 : tensor<1x2x2x1xf32>
}

// -----

func.func @conv_bwd_data(%x0: tensor<1x2x2x1xf32>, %x1: tensor<1x2x2x1xf32>, %x2: tensor<1xf32>, %x3: tensor<1xf32>, %x4: tensor<1xf32>) -> tensor<1x2x2x1xf32> {
  // expected-error @+1 {{needs a pad and an out_pad for both ends of each side}}
  %0 = tosa.custom %x0, %x1, %x2, %x3, %x4 {domain_name = "rocmlir", implementation_attrs = "", operator_name = "conv_bwd_data"}
      : (tensor<1x2x2x1xf32>, tensor<1x2x2x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x1xf32>
  return %0 : tensor<1x2x2x1xf32>
}

// -----

func.func @conv_bwd_data(%x0: tensor<1x2x2x1xf32>, %x1: tensor<1x2x2x1xf32>, %x2: tensor<1xf32>, %x3: tensor<1xf32>, %x4: tensor<1xf32>) -> tensor<1x2x2x1xf32> {
  // expected-error @+1 {{needs 2 numbers from 1 to 1048576 as its stride}}
  %0 = tosa.custom %x0, %x1, %x2, %x3, %x4 {domain_name = "rocmlir", implementation_attrs = "", operator_name = "conv_bwd_data", acc_type = f32, dilation = array<i64: 1, 1>, out_pad = array<i64: 0, 0, 0, 0>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 0, 1>}
      : (tensor<1x2x2x1xf32>, tensor<1x2x2x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x1xf32>
  return %0 : tensor<1x2x2x1xf32>
}

// -----

func.func @conv_bwd_data(%x0: tensor<1x2x2x1xf32>, %x1: tensor<1x2x2x1xf32>, %x2: tensor<1xf32>, %x3: tensor<1xf32>, %x4: tensor<1xf32>) -> tensor<1x2x2x1xf32> {
  // expected-error @+1 {{gives 3 elements along axis 1, but its type says 2}}
  %0 = tosa.custom %x0, %x1, %x2, %x3, %x4 {domain_name = "rocmlir", implementation_attrs = "", operator_name = "conv_bwd_data", acc_type = f32, dilation = array<i64: 1, 1>, out_pad = array<i64: 0, 0, 0, 0>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x2x2x1xf32>, tensor<1x2x2x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x1xf32>
  return %0 : tensor<1x2x2x1xf32>
}
