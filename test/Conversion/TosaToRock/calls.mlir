// A call is inlined, however deep, and its ops fuse with the caller's. Weights may lie in a resource.
// RUN: rock-opt %s --tosa-to-rock | FileCheck %s
// RUN: rock-run %s --verify

!t = tensor<2x2xf32>

// CHECK-LABEL: func.func @main
// CHECK: rock.map
// CHECK-NOT: {{call|rock.map}}
// CHECK: return
func.func @main(%x: !t) -> !t {
  %0 = call @layer(%x) : (!t) -> !t
  %1 = call @layer(%0) : (!t) -> !t
  return %1 : !t
}

func.func private @layer(%x: !t) -> !t {
  %weights = "tosa.const"() {values = dense_resource<weights> : !t} : () -> !t
  %0 = tosa.add %x, %weights : (!t, !t) -> !t
  %1 = call @activation(%0) : (!t) -> !t
  return %1 : !t
}

func.func private @activation(%x: !t) -> !t {
  %0 = tosa.tanh %x : (!t) -> !t
  return %0 : !t
}

{-# dialect_resources: {builtin: {weights: "0x040000000000003F000000C00000803E00004040"}} #-}
