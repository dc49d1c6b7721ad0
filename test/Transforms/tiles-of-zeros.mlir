// A tile that lies wholly in a convolution's padding is known to be zeros, and takes no copy. Its slot must still
// be written, and the copies before it still waited for.
// RUN: rock-run %s --verify --perf-config v4:16,16,64,16,16,16,1,1,6,2,0,0,1,1
// RUN: rock-run %s --verify --perf-config v4:16,16,16,16,16,16,1,1,4,2,0,0,1,1
// RUN: rock-run %s --verify --perf-config v4:16,16,16,16,16,16,1,1,10,2,0,0,1,1
// RUN: rock-run %s --verify --perf-config v4:16,16,16,16,16,16,1,1,3,2,0,0,1,1 --arch gfx942

// So must they when a split of the keys is known to have fewer tiles than the ring has slots.
// RUN: rock-gen -operation attention -t f16 -num_heads_q 8 -num_heads_kv 2 -seq_len_q 1 -seq_len_k 640 \
// RUN:   -head_dim_qk 96 -head_dim_v 32 -bshd | rock-run - --verify

func.func @main(%x: tensor<1x1x1x16xf32>, %w: tensor<16x3x3x16xf32>) -> tensor<1x1x1x16xf32> {
  %bias = arith.constant dense<0.0> : tensor<16xf32>
  %zero = arith.constant dense<0.0> : tensor<1xf32>
  %y = tosa.conv2d %x, %w, %bias, %zero, %zero
      {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}
      : (tensor<1x1x1x16xf32>, tensor<16x3x3x16xf32>, tensor<16xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x1x16xf32>
  return %y : tensor<1x1x1x16xf32>
}
