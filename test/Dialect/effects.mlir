// Upstream's passes see which ops are pure, which only read, and which must stay.
// RUN: rock-opt %s --cse --canonicalize | FileCheck %s

// CHECK-LABEL: func.func @pure_ops_merge
// CHECK-NEXT: %[[X:.+]] = rock.index[%arg0 * 2]
// CHECK-NEXT: %[[Y:.+]] = rock.index[%arg0 * 3]
// CHECK-NEXT: return %[[X]], %[[X]], %[[Y]]
func.func @pure_ops_merge(%i: index) -> (i32, i32, i32) {
  %0 = rock.index[%i * 2] : i32
  %1 = rock.index[%i * 2] : i32
  %2 = rock.index[%i * 3] : i32
  return %0, %1, %2 : i32, i32, i32
}

// CHECK-LABEL: func.func @reads_do_not_merge_across_a_barrier
// CHECK-NEXT: rock.lds_transpose_load
// CHECK-NEXT: rock.barrier
// CHECK-NEXT: rock.lds_transpose_load
// CHECK-NEXT: return
!lds = memref<512xf16, #gpu.address_space<workgroup>>
func.func @reads_do_not_merge_across_a_barrier(%lds: !lds, %i: index, %j: index) -> (vector<4xf16>, vector<4xf16>) {
  %before = rock.lds_transpose_load %lds[%i] : !lds -> vector<4xf16>
  rock.barrier
  %after = rock.lds_transpose_load %lds[%i] : !lds -> vector<4xf16>
  %unused = rock.lds_transpose_load %lds[%j] : !lds -> vector<4xf16>
  return %before, %after : vector<4xf16>, vector<4xf16>
}
