// In stock mlir-opt, rock compiles the marked functions, updates their callers and leaves the rest alone.
// RUN: mlir-opt --load-dialect-plugin=%libRock --load-pass-plugin=%libRock %s -o %t.mlir \
// RUN:   --pass-pipeline='builtin.module(rock-pipeline{arch=gfx942})'
// RUN: FileCheck %s < %t.mlir

// What remains is upstream's alone, and the host's tensors bufferize around the calls.
// RUN: mlir-opt %t.mlir --convert-elementwise-to-linalg -o /dev/null \
// RUN:   --one-shot-bufferize='bufferize-function-boundaries allow-unknown-ops'

// The code object is rock-compile's.
// RUN: rock-compile %s --arch gfx942 -o %t.bundle
// RUN: %python %S/Inputs/binary_of.py < %t.mlir | cmp - %t.bundle/kernels.hsaco

module attributes {gpu.container_module} {
  // CHECK:      gpu.binary @[[OURS:kernels_[0-9]+]] [#gpu.object<#rocdl.target<chip = "gfx942">
  // CHECK:      gpu.module @kernels {
  // CHECK-NEXT:   gpu.func @theirs
  // CHECK-NEXT:     math.tanh
  gpu.module @kernels {
    gpu.func @theirs(%x: f32, %out: memref<f32>) kernel {
      %y = math.tanh %x : f32
      memref.store %y, %out[] : memref<f32>
      gpu.return
    }
  }

  // CHECK: func.func private @log(tensor<1x64x32xf32>)
  func.func private @log(tensor<1x64x32xf32>)

  // CHECK-LABEL: func.func @product(%arg0: memref<2048xf32> {{.*}}, %arg2: memref<2048xf32> {rock.result = 0
  // CHECK:         gpu.launch_func @[[OURS]]::@gemm_
  func.func @product(%a: tensor<1x64x32xf32>, %b: tensor<1x32x32xf32>) -> tensor<1x64x32xf32> attributes {rock.kernel} {
    %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
    %c = tosa.matmul %a, %b, %zero, %zero
        : (tensor<1x64x32xf32>, tensor<1x32x32xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x64x32xf32>
    return %c : tensor<1x64x32xf32>
  }

  // CHECK-LABEL: func.func private @step(
  // CHECK:         gpu.launch_func @[[OURS]]::@map_
  func.func private @step(%state: tensor<2x4xui8>, %flag: tensor<i1>)
      -> (tensor<i1>, tensor<2x4xui8> {rock.alias_arg = 0}) attributes {kernel} {
    %next = tosa.bitwise_not %state : (tensor<2x4xui8>) -> tensor<2x4xui8>
    %flipped = tosa.logical_not %flag : (tensor<i1>) -> tensor<i1>
    return %flipped, %next : tensor<i1>, tensor<2x4xui8>
  }

  // CHECK-LABEL: func.func @main(%arg0: tensor<1x64x32xf32>
  // CHECK:         scf.for {{.*}} iter_args(%[[X:.+]] = %arg0)
  // CHECK-NEXT:      %[[IN:.+]] = bufferization.to_buffer %[[X]] read_only
  // CHECK-NEXT:      %[[A:.+]] = memref.reinterpret_cast %[[IN]]
  // CHECK:           %[[OUT:.+]] = memref.alloc() {{.*}} : memref<1x64x32xf32>
  // CHECK-NEXT:      %[[C:.+]] = memref.reinterpret_cast %[[OUT]]
  // CHECK-NEXT:      call @product(%[[A]], %{{.+}}, %[[C]])
  // CHECK-NEXT:      %[[Y:.+]] = bufferization.to_tensor %[[OUT]]
  // CHECK-NEXT:      linalg.abs ins(%[[Y]]
  // CHECK:         call @log
  func.func @main(%a: tensor<1x64x32xf32>, %b: tensor<1x32x32xf32>, %times: index) -> tensor<1x64x32xf32> {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %last = scf.for %i = %c0 to %times step %c1 iter_args(%x = %a) -> tensor<1x64x32xf32> {
      %y = func.call @product(%x, %b) : (tensor<1x64x32xf32>, tensor<1x32x32xf32>) -> tensor<1x64x32xf32>
      %z = linalg.abs ins(%y : tensor<1x64x32xf32>) outs(%x : tensor<1x64x32xf32>) -> tensor<1x64x32xf32>
      scf.yield %z : tensor<1x64x32xf32>
    }
    call @log(%last) : (tensor<1x64x32xf32>) -> ()
    return %last : tensor<1x64x32xf32>
  }

  // The caller's tensor survives an update in place.
  // CHECK-LABEL: func.func @twice(
  // CHECK:         %[[OLD:.+]] = bufferization.to_buffer
  // CHECK-NEXT:    %[[NEW:.+]] = memref.alloc
  // CHECK-NEXT:    memref.copy %[[OLD]], %[[NEW]]
  // CHECK:         call @step
  // CHECK:         %[[BITS:.+]] = bufferization.to_tensor %[[NEW]] restrict
  // CHECK-NEXT:    %[[NEXT:.+]] = tensor.bitcast %[[BITS]]
  // CHECK-NEXT:    return %arg0, %[[NEXT]]
  func.func @twice(%state: tensor<2x4xui8>, %flag: tensor<i1>) -> (tensor<2x4xui8>, tensor<2x4xui8>) {
    %flipped, %next = call @step(%state, %flag) : (tensor<2x4xui8>, tensor<i1>) -> (tensor<i1>, tensor<2x4xui8>)
    return %state, %next : tensor<2x4xui8>, tensor<2x4xui8>
  }
}
