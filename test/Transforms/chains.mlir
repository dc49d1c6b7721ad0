// Two products in a row are one kernel, unless a wide result would have it repeat the first too often.
// RUN: rock-compile %s -o %t --explain | FileCheck %s
// RUN: rock-compile %s -o %t --explain --arch sm_90a | FileCheck %s
// RUN: rock-run %s --verify --entry two_products
// RUN: rock-run %s --verify --entry convolution_and_product
// RUN: rock-run %s --verify --entry kept
// RUN: rock-run %s --verify --entry bytes
// RUN: rock-run %s --verify --entry two_products --arch gfx942
// RUN: rock-run %s --verify --entry convolution_and_product --arch gfx942

!x = tensor<1x300x40xf16>
!h = tensor<1x300x150xf16>
!y = tensor<1x300x24xf16>
!z = tensor<1xf16>

// CHECK-LABEL: @two_products
// CHECK: launch 1 of 1: gemm_gemm_f16_m300_n24_k40_j150
func.func @two_products(%x: !x, %v: tensor<1x40x150xf16>, %w: tensor<1x150x24xf16>) -> !y {
  %z = arith.constant dense<0.0> : !z
  %h = tosa.matmul %x, %v, %z, %z : (!x, tensor<1x40x150xf16>, !z, !z) -> !h
  %a = tosa.sigmoid %h : (!h) -> !h
  %y = tosa.matmul %a, %w, %z, %z : (!h, tensor<1x150x24xf16>, !z, !z) -> !y
  return %y : !y
}

// CHECK-LABEL: @convolution_and_product
// CHECK: launch 1 of 1: gemm_gemm_f16_m300
func.func @convolution_and_product(%x: tensor<1x20x15x8xf16>, %filter: tensor<150x3x3x8xf16>, %bias: tensor<150xf16>,
                                   %w: tensor<1x150x24xf16>) -> !y {
  %z = arith.constant dense<0.0> : !z
  %c = tosa.conv2d %x, %filter, %bias, %z, %z
      {pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>, acc_type = f32}
      : (tensor<1x20x15x8xf16>, tensor<150x3x3x8xf16>, tensor<150xf16>, !z, !z) -> tensor<1x20x15x150xf16>
  %shape = tosa.const_shape {values = dense<[1, 300, 150]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %h = tosa.reshape %c, %shape : (tensor<1x20x15x150xf16>, !tosa.shape<3>) -> !h
  %y = tosa.matmul %h, %w, %z, %z : (!h, tensor<1x150x24xf16>, !z, !z) -> !y
  return %y : !y
}

// CHECK-LABEL: @kept
// CHECK-NOT: gemm_gemm
// CHECK: launch 2 of 2
func.func @kept(%x: !x, %v: tensor<1x40x150xf16>, %w: tensor<1x150x24xf16>) -> (!y, !h) {
  %z = arith.constant dense<0.0> : !z
  %h = tosa.matmul %x, %v, %z, %z : (!x, tensor<1x40x150xf16>, !z, !z) -> !h
  %y = tosa.matmul %h, %w, %z, %z : (!h, tensor<1x150x24xf16>, !z, !z) -> !y
  return %y, %h : !y, !h
}

// A chain's second product takes floats of 16 bits or more.
// CHECK-LABEL: @bytes
// CHECK-NOT: gemm_gemm
// CHECK: launch 2 of 2
func.func @bytes(%x: !x, %v: tensor<1x40x150xf16>, %w: tensor<1x150x24xf8E4M3FN>) -> !y {
  %z = arith.constant dense<0.0> : !z
  %byte_zero = arith.constant dense<0.0> : tensor<1xf8E4M3FN>
  %h = tosa.matmul %x, %v, %z, %z : (!x, tensor<1x40x150xf16>, !z, !z) -> !h
  %a = tosa.cast %h : (!h) -> tensor<1x300x150xf8E4M3FN>
  %y = tosa.matmul %a, %w, %byte_zero, %byte_zero
      : (tensor<1x300x150xf8E4M3FN>, tensor<1x150x24xf8E4M3FN>, tensor<1xf8E4M3FN>, tensor<1xf8E4M3FN>) -> !y
  return %y : !y
}

// CHECK-LABEL: @wide
// CHECK-NOT: gemm_gemm
// CHECK: launch 2 of 2
func.func @wide(%x: tensor<1x4096x256xf16>, %v: tensor<1x256x4096xf16>, %w: tensor<1x4096x4096xf16>) -> tensor<1x4096x4096xf16> {
  %z = arith.constant dense<0.0> : !z
  %h = tosa.matmul %x, %v, %z, %z : (tensor<1x4096x256xf16>, tensor<1x256x4096xf16>, !z, !z) -> tensor<1x4096x4096xf16>
  %y = tosa.matmul %h, %w, %z, %z : (tensor<1x4096x4096xf16>, tensor<1x4096x4096xf16>, !z, !z) -> tensor<1x4096x4096xf16>
  return %y : tensor<1x4096x4096xf16>
}
