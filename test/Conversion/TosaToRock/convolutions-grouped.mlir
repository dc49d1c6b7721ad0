// A convolution in groups is one kernel, whatever its numbers.
// RUN: rock-opt %s --tosa-to-rock | FileCheck %s --implicit-check-not='= rock.{{map|gemm|reduce }}'
// DEFINE: %{verify} = rock-run %s --verify --entry
// RUN: %{verify} line
// RUN: %{verify} volume
// RUN: %{verify} transposed
// RUN: %{verify} thin_groups
// RUN: %{verify} unsigned_bytes
// RUN: %{verify} shorts

// CHECK-LABEL: func.func @line
// CHECK: = rock.gemm #
func.func @line(%x: tensor<2x1x11x12xf16>, %w: tensor<15x3x3x4xf16>, %b: tensor<15xf16>) -> tensor<2x1x11x15xf16> {
  %xz = "tosa.const"() {values = dense<0.0> : tensor<1xf16>} : () -> tensor<1xf16>
  %wz = "tosa.const"() {values = dense<0.0> : tensor<1xf16>} : () -> tensor<1xf16>
  %y = tosa.conv2d %x, %w, %b, %xz, %wz
      {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, group = 3}
      : (tensor<2x1x11x12xf16>, tensor<15x3x3x4xf16>, tensor<15xf16>, tensor<1xf16>, tensor<1xf16>) -> tensor<2x1x11x15xf16>
  return %y : tensor<2x1x11x15xf16>
}

// CHECK-LABEL: func.func @volume
// CHECK: = rock.gemm #
func.func @volume(%x: tensor<1x3x4x5x8xf32>, %w: tensor<6x2x2x2x4xf32>, %b: tensor<6xf32>) -> tensor<1x2x3x4x6xf32> {
  %xz = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %wz = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %y = tosa.conv3d %x, %w, %b, %xz, %wz
      {acc_type = f32, dilation = array<i64: 1, 1, 1>, pad = array<i64: 0, 0, 0, 0, 0, 0>,
       stride = array<i64: 1, 1, 1>, group = 2}
      : (tensor<1x3x4x5x8xf32>, tensor<6x2x2x2x4xf32>, tensor<6xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x3x4x6xf32>
  return %y : tensor<1x2x3x4x6xf32>
}

// CHECK-LABEL: func.func @transposed
// CHECK: = rock.gemm #
func.func @transposed(%x: tensor<1x4x5x8xf32>, %w: tensor<6x3x3x4xf32>, %b: tensor<6xf32>) -> tensor<1x9x11x6xf32> {
  %xz = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %wz = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %y = tosa.transpose_conv2d %x, %w, %b, %xz, %wz
      {acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>, group = 2}
      : (tensor<1x4x5x8xf32>, tensor<6x3x3x4xf32>, tensor<6xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x9x11x6xf32>
  return %y : tensor<1x9x11x6xf32>
}

// CHECK-LABEL: func.func @thin_groups
// CHECK: = rock.reduce #
func.func @thin_groups(%x: tensor<1x5x6x8xf32>, %w: tensor<8x3x3x1xf32>, %b: tensor<8xf32>) -> tensor<1x5x6x8xf32> {
  %xz = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %wz = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %y = tosa.conv2d %x, %w, %b, %xz, %wz
      {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, group = 8}
      : (tensor<1x5x6x8xf32>, tensor<8x3x3x1xf32>, tensor<8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x5x6x8xf32>
  return %y : tensor<1x5x6x8xf32>
}

// CHECK-LABEL: func.func @unsigned_bytes
// CHECK: = rock.gemm #
func.func @unsigned_bytes(%x: tensor<1x5x6x8xui8>, %w: tensor<6x3x3x4xi8>, %b: tensor<6xi32>) -> tensor<1x5x6x6xi32> {
  %xz = "tosa.const"() {values = dense<0> : tensor<1xui8>} : () -> tensor<1xui8>
  %wz = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %y = tosa.conv2d %x, %w, %b, %xz, %wz
      {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, group = 2}
      : (tensor<1x5x6x8xui8>, tensor<6x3x3x4xi8>, tensor<6xi32>, tensor<1xui8>, tensor<1xi8>) -> tensor<1x5x6x6xi32>
  return %y : tensor<1x5x6x6xi32>
}

// CHECK-LABEL: func.func @shorts
// CHECK: = rock.reduce #
func.func @shorts(%x: tensor<1x5x6x8xi16>, %w: tensor<6x3x3x8xi8>, %b: tensor<6xi48>) -> tensor<1x5x6x6xi48> {
  %xz = "tosa.const"() {values = dense<0> : tensor<1xi16>} : () -> tensor<1xi16>
  %wz = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %y = tosa.conv2d %x, %w, %b, %xz, %wz
      {acc_type = i48, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}
      : (tensor<1x5x6x8xi16>, tensor<6x3x3x8xi8>, tensor<6xi48>, tensor<1xi16>, tensor<1xi8>) -> tensor<1x5x6x6xi48>
  return %y : tensor<1x5x6x6xi48>
}
