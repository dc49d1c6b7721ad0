// A select of one slot of a cache becomes a write of that slot alone, whichever branch holds the cache.
// RUN: rock-opt %s --tosa-to-rock | FileCheck %s
// RUN: rock-run %s --verify --entry cache_last --input random --input random --input 5
// RUN: rock-run %s --verify --entry cache_first --input random --input random --input 5

!cache = tensor<2x8x16xf32>
!new = tensor<2x1x16xf32>
!position = tensor<1x1x1xi32>
!mask = tensor<1x8x1xi1>

func.func private @is_at(%position: !position) -> !mask {
  %slots = arith.constant dense<[[[0], [1], [2], [3], [4], [5], [6], [7]]]> : tensor<1x8x1xi32>
  %here = tosa.equal %slots, %position : (tensor<1x8x1xi32>, !position) -> !mask
  return %here : !mask
}

// CHECK-LABEL: func.func @cache_last
// CHECK: rock.map #rock.axes<m = 32>
func.func @cache_last(%cache: !cache, %new: !new, %position: !position) -> (!cache {rock.alias_arg = 0 : i64}) {
  %here = call @is_at(%position) : (!position) -> !mask
  %written = tosa.select %here, %new, %cache : (!mask, !new, !cache) -> !cache
  return %written : !cache
}

// CHECK-LABEL: func.func @cache_first
// CHECK: rock.map #rock.axes<m = 32>
func.func @cache_first(%cache: !cache, %new: !new, %position: !position) -> (!cache {rock.alias_arg = 0 : i64}) {
  %here = call @is_at(%position) : (!position) -> !mask
  %elsewhere = tosa.logical_not %here : (!mask) -> !mask
  %written = tosa.select %elsewhere, %cache, %new : (!mask, !cache, !new) -> !cache
  return %written : !cache
}
