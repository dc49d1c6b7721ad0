// A transposed read needs a chip that has one, LDS, and the vector that the instruction gives.
// RUN: rock-opt %s --split-input-file --verify-diagnostics

!lds = memref<64x128xf16, #gpu.address_space<workgroup>>
func.func @gfx942(%lds: !lds, %i: index) attributes {mhal.arch = "amdgcn-amd-amdhsa:gfx942"} {
  // expected-error @+1 {{LDS transpose load is not supported on this architecture: amdgcn-amd-amdhsa:gfx942}}
  %0 = rock.lds_transpose_load %lds[%i, %i] : !lds -> vector<4xf16>
  return
}

// -----

!lds = memref<64x128xf16, #gpu.address_space<workgroup>>
func.func @gfx90a(%lds: !lds, %i: index) attributes {rock.arch = "gfx90a"} {
  // expected-error @+1 {{LDS transpose load is not supported on this architecture: gfx90a}}
  %0 = rock.lds_transpose_load %lds[%i, %i] : !lds -> vector<4xf16>
  return
}

// -----

!lds = memref<64x128xf16, #gpu.address_space<workgroup>>
func.func @unknown_chip(%lds: !lds, %i: index) attributes {arch = "gfx1100"} {
  // expected-error @+1 {{LDS transpose load is not supported on this architecture: gfx1100}}
  %0 = rock.lds_transpose_load %lds[%i, %i] : !lds -> vector<4xf16>
  return
}

// -----

func.func @global_memory(%t: memref<64xf16>, %i: index) {
  // expected-error @+1 {{'source' must be a memref in the workgroup address space}}
  %0 = rock.lds_transpose_load %t[%i] : memref<64xf16> -> vector<4xf16>
  return
}

// -----

!lds = memref<64x128xf16, #gpu.address_space<workgroup>>
func.func @missing_index(%lds: !lds, %i: index) {
  // expected-error @+1 {{needs one index for each dimension of its source}}
  %0 = rock.lds_transpose_load %lds[%i] : !lds -> vector<4xf16>
  return
}

// -----

!lds = memref<64x128xf16, #gpu.address_space<workgroup>>
func.func @converts(%lds: !lds, %i: index) {
  // expected-error @+1 {{mixes the element types f16 and bf16}}
  %0 = rock.lds_transpose_load %lds[%i, %i] : !lds -> vector<4xbf16>
  return
}

// -----

!lds = memref<64x128xf16, #gpu.address_space<workgroup>>
func.func @long_vector(%lds: !lds, %i: index) {
  // expected-error @+1 {{must give a vector of 4 elements}}
  %0 = rock.lds_transpose_load %lds[%i, %i] : !lds -> vector<8xf16>
  return
}

// -----

!lds = memref<64x128xi8, #gpu.address_space<workgroup>>
func.func @short_vector(%lds: !lds, %i: index) {
  // expected-error @+1 {{must give a vector of 8 elements}}
  %0 = rock.lds_transpose_load %lds[%i, %i] : !lds -> vector<4xi8>
  return
}

// -----

!lds = memref<64x128xf32, #gpu.address_space<workgroup>>
func.func @words(%lds: !lds, %i: index) {
  // expected-error @+1 {{cannot transpose elements of 32 bits}}
  %0 = rock.lds_transpose_load %lds[%i, %i] : !lds -> vector<2xf32>
  return
}
