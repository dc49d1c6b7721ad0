// A matmul with a K of one is a map. It keeps the denormals that gfx90a's matrix instructions would flush.
// RUN: rock-opt %s --tosa-to-rock | FileCheck %s --implicit-check-not=rock.gemm
// RUN: rock-run %s --verify --arch gfx90a --input 3e-5,1,-2e-5 --input random

// With a tiling of its own, it is the GEMM that was asked for.
// RUN: rock-gen -operation gemm -m 40 -n 33 -k 1 -t f32 --schedule_version 2 > %t.mlir
// RUN: rock-opt %t.mlir --tosa-to-rock | FileCheck %s --check-prefix=TILED
// RUN: rock-run %t.mlir --verify
// TILED: rock.gemm

// CHECK: rock.map
func.func @main(%a: tensor<2x5x1xf16>, %b: tensor<2x1x37xf16>) -> tensor<2x5x37xf32> {
  %zero = arith.constant dense<0.0> : tensor<1xf16>
  %c = tosa.matmul %a, %b, %zero, %zero
      : (tensor<2x5x1xf16>, tensor<2x1x37xf16>, tensor<1xf16>, tensor<1xf16>) -> tensor<2x5x37xf32>
  return %c : tensor<2x5x37xf32>
}
