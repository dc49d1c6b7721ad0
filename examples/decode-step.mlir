// One step of generation, for 4 heads of 64: rotate the new query and key, write the key and the value into
// their caches in place, and attend to the cache up to the new entry. The position is a run-time value.
!token = tensor<4x1x64xf16>
!half = tensor<4x1x32xf16>
!angles = tensor<1x1x64xf16>
!cache = tensor<4x256x64xf16>
!scores = tensor<4x1x256xf32>
!per_row = tensor<4x1x1xf32>
!shape = !tosa.shape<3>

func.func @decode_step(%q: !token, %k: !token, %v: !token, %cos: !angles, %sin: !angles,
                       %keys: !cache, %values: !cache,
                       %position: tensor<1x1xi32> {rock.values = array<i32: 200>})
    -> (!token, !cache {rock.alias_arg = 5}, !cache {rock.alias_arg = 6}) {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf16>}> : () -> tensor<1xf16>
  %no_shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>

  // The rotary embedding: x cos + concat(-x[32:], x[:32]) sin.
  %front = tosa.const_shape {values = dense<[0, 0, 0]> : tensor<3xindex>} : () -> !shape
  %back = tosa.const_shape {values = dense<[0, 0, 32]> : tensor<3xindex>} : () -> !shape
  %half = tosa.const_shape {values = dense<[4, 1, 32]> : tensor<3xindex>} : () -> !shape

  %q_front = tosa.slice %q, %front, %half : (!token, !shape, !shape) -> !half
  %q_back = tosa.slice %q, %back, %half : (!token, !shape, !shape) -> !half
  %q_negated = tosa.negate %q_back, %zero, %zero : (!half, tensor<1xf16>, tensor<1xf16>) -> !half
  %q_turned = tosa.concat %q_negated, %q_front {axis = 2 : i32} : (!half, !half) -> !token
  %q_cos = tosa.mul %q, %cos, %no_shift : (!token, !angles, tensor<1xi8>) -> !token
  %q_sin = tosa.mul %q_turned, %sin, %no_shift : (!token, !angles, tensor<1xi8>) -> !token
  %q_rotated = tosa.add %q_cos, %q_sin : (!token, !token) -> !token

  %k_front = tosa.slice %k, %front, %half : (!token, !shape, !shape) -> !half
  %k_back = tosa.slice %k, %back, %half : (!token, !shape, !shape) -> !half
  %k_negated = tosa.negate %k_back, %zero, %zero : (!half, tensor<1xf16>, tensor<1xf16>) -> !half
  %k_turned = tosa.concat %k_negated, %k_front {axis = 2 : i32} : (!half, !half) -> !token
  %k_cos = tosa.mul %k, %cos, %no_shift : (!token, !angles, tensor<1xi8>) -> !token
  %k_sin = tosa.mul %k_turned, %sin, %no_shift : (!token, !angles, tensor<1xi8>) -> !token
  %k_rotated = tosa.add %k_cos, %k_sin : (!token, !token) -> !token

  // The cache writes.
  %per_head = tosa.const_shape {values = dense<[4, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %slots = tosa.tile %position, %per_head : (tensor<1x1xi32>, !tosa.shape<2>) -> tensor<4x1xi32>
  %new_keys = tosa.scatter %keys, %slots, %k_rotated : (!cache, tensor<4x1xi32>, !token) -> !cache
  %new_values = tosa.scatter %values, %slots, %v : (!cache, tensor<4x1xi32>, !token) -> !cache

  // Slots past the position are masked. Slot 16 i + j is spelled as a sum of two short ramps.
  %i = "tosa.const"() <{values = dense<[[0], [16], [32], [48], [64], [80], [96], [112], [128], [144], [160],
      [176], [192], [208], [224], [240]]> : tensor<16x1xi32>}> : () -> tensor<16x1xi32>
  %j = "tosa.const"() <{values = dense<[[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]]>
      : tensor<1x16xi32>}> : () -> tensor<1x16xi32>
  %slot = tosa.add %i, %j : (tensor<16x1xi32>, tensor<1x16xi32>) -> tensor<16x16xi32>
  %past = tosa.greater %slot, %position : (tensor<16x16xi32>, tensor<1x1xi32>) -> tensor<16x16xi1>
  %row = tosa.const_shape {values = dense<[1, 1, 256]> : tensor<3xindex>} : () -> !shape
  %unused = tosa.reshape %past, %row : (tensor<16x16xi1>, !shape) -> tensor<1x1x256xi1>

  // The attention.
  %scale = "tosa.const"() <{values = dense<0.125> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
  %minus_infinity = "tosa.const"() <{values = dense<0xFF800000> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
  %keys_t = tosa.transpose %new_keys {perms = array<i32: 0, 2, 1>} : (!cache) -> tensor<4x64x256xf16>
  %dots = tosa.matmul %q_rotated, %keys_t, %zero, %zero
      : (!token, tensor<4x64x256xf16>, tensor<1xf16>, tensor<1xf16>) -> !scores
  %scaled = tosa.mul %dots, %scale, %no_shift : (!scores, tensor<1x1x1xf32>, tensor<1xi8>) -> !scores
  %scores = tosa.select %unused, %minus_infinity, %scaled
      : (tensor<1x1x256xi1>, tensor<1x1x1xf32>, !scores) -> !scores
  %max = tosa.reduce_max %scores {axis = 2 : i32} : (!scores) -> !per_row
  %shifted = tosa.sub %scores, %max : (!scores, !per_row) -> !scores
  %powers = tosa.exp %shifted : (!scores) -> !scores
  %sum = tosa.reduce_sum %powers {axis = 2 : i32} : (!scores) -> !per_row
  %inverse = tosa.reciprocal %sum : (!per_row) -> !per_row
  %softmax = tosa.mul %powers, %inverse, %no_shift : (!scores, !per_row, tensor<1xi8>) -> !scores
  %weights = tosa.cast %softmax : (!scores) -> tensor<4x1x256xf16>
  %sums = tosa.matmul %weights, %new_values, %zero, %zero
      : (tensor<4x1x256xf16>, !cache, tensor<1xf16>, tensor<1xf16>) -> tensor<4x1x64xf32>
  %output = tosa.cast %sums : (tensor<4x1x64xf32>) -> !token
  return %output, %new_keys, %new_values : !token, !cache, !cache
}
