// In a tensor of 16 GiB, the base of a tile takes 64 bits. A lane's offset does only if the tile spans 2 GiB.
// RUN: rock-opt %s --rock-pipeline=until=threadwise | FileCheck %s
// RUN: rock-compile %s -o %t

!large = tensor<1x65536x65536xf32>

// CHECK-LABEL: gpu.func @map_m4294967296_
// CHECK: arith.{{muli|shli}} {{.+}} : i64
// CHECK: rock.threadwise_load {{.+}} : memref<4294967296xf32>, i32 ->
// CHECK: rock.threadwise_store {{.+}} -> memref<4294967296xf32>, i32
func.func @near(%x: !large) -> !large {
  %y = tosa.exp %x : (!large) -> !large
  return %y : !large
}

// CHECK-LABEL: gpu.func @map_m4096_
// CHECK: rock.threadwise_load {{.+}} : memref<4294967296xf32>, i64 ->
func.func @far(%x: !large) -> tensor<4096xf32> {
  %column = tensor.extract_slice %x[0, 0, 5] [1, 4096, 1] [1, 16, 1] : !large to tensor<1x4096x1xf32>
  %rows = tensor.expand_shape %column [[0], [1, 2], [3]] output_shape [1, 64, 64, 1]
      : tensor<1x4096x1xf32> into tensor<1x64x64x1xf32>
  %mixed = tosa.transpose %rows {perms = array<i32: 0, 2, 1, 3>} : (tensor<1x64x64x1xf32>) -> tensor<1x64x64x1xf32>
  %y = tensor.collapse_shape %mixed [[0, 1, 2, 3]] : tensor<1x64x64x1xf32> into tensor<4096xf32>
  return %y : tensor<4096xf32>
}
