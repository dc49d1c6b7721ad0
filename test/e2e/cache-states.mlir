// Every state of a cache that is written several times in place stays as it was for its readers.
// RUN: rock-run %s --verify --entry read_between
// RUN: rock-run %s --verify --entry permuted
// RUN: rock-run %s --verify --entry far_slot

!cache = tensor<1x3x4xf32>
!new = tensor<1x1x4xf32>
!slot = tensor<1x1xi32>
!slots = tensor<1x3xi32>

func.func @read_between(%cache: !cache, %new: !new, %p: !slot {rock.values = array<i32: 1>},
                        %q: !slot {rock.values = array<i32: 2>}) -> (!cache, !cache {rock.alias_arg = 0}) {
  %once = tosa.scatter %cache, %p, %new : (!cache, !slot, !new) -> !cache
  %twice = tosa.scatter %once, %q, %new : (!cache, !slot, !new) -> !cache
  %change = tosa.sub %twice, %once : (!cache, !cache) -> !cache
  return %change, %twice : !cache, !cache
}

func.func @permuted(%cache: !cache, %new: !new, %p: !slot {rock.values = array<i32: 1>},
                    %order: !slots {rock.values = array<i32: 1, 2, 0>}) -> (!cache, !cache {rock.alias_arg = 0}) {
  %once = tosa.scatter %cache, %p, %new : (!cache, !slot, !new) -> !cache
  %turned = tosa.scatter %once, %order, %once : (!cache, !slots, !cache) -> !cache
  return %once, %turned : !cache, !cache
}

!position = tensor<1x1x1xi32>

func.func @far_slot(%cache: !cache, %new: !new, %p: !position {rock.values = array<i32: 200000002>},
                    %base: !position {rock.values = array<i32: 200000000>}) -> (!cache {rock.alias_arg = 0}) {
  %slots = "tosa.const"() {values = dense<[[[0], [1], [2]]]> : tensor<1x3x1xi32>} : () -> tensor<1x3x1xi32>
  %slot = tosa.sub %p, %base : (!position, !position) -> !position
  %here = tosa.equal %slots, %slot : (tensor<1x3x1xi32>, !position) -> tensor<1x3x1xi1>
  %written = tosa.select %here, %new, %cache : (tensor<1x3x1xi1>, !new, !cache) -> !cache
  return %written : !cache
}
