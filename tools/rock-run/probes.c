#include "tools/rock-run/probes.h"

#include "tools/rock-gen/flags.h"

#include <string.h>

static const char softmax[] =
    "func.func @softmax(%x: !all) -> !all {\n"
    "  %shift = \"tosa.const\"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>\n"
    "  %max = tosa.reduce_max %x {axis = 1 : i32} : (!all) -> !rows\n"
    "  %lead = tosa.sub %x, %max : (!all, !rows) -> !all\n"
    "  %weights = tosa.exp %lead : (!all) -> !all\n"
    "  %sum = tosa.reduce_sum %weights {axis = 1 : i32} : (!all) -> !rows\n"
    "  %inverse = tosa.reciprocal %sum : (!rows) -> !rows\n"
    "  %y = tosa.mul %weights, %inverse, %shift : (!all, !rows, tensor<1xi8>) -> !all\n"
    "  return %y : !all\n"
    "}\n";

static const char column_sum[] = "func.func @column_sum(%x: !all) -> !columns {\n"
                                 "  %y = tosa.reduce_sum %x {axis = 0 : i32} : (!all) -> !columns\n"
                                 "  return %y : !columns\n"
                                 "}\n";

static const char transpose[] = "func.func @transpose(%x: !from) -> !to {\n"
                                "  %y = tosa.transpose %x {perms = array<i32: 1, 0>} : (!from) -> !to\n"
                                "  return %y : !to\n"
                                "}\n";

static const char int4_weights[] =
    "func.func @int4_weights(%x: !row, %codes: !codes, %scales: !scales) -> !result {\n"
    "  %shift = \"tosa.const\"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>\n"
    "  %zero = \"tosa.const\"() <{values = dense<0.0> : tensor<1xf16>}> : () -> tensor<1xf16>\n"
    "  %wide = tosa.cast %codes : (!codes) -> !weights\n"
    "  %weights = tosa.mul %wide, %scales, %shift : (!weights, !scales, tensor<1xi8>) -> !weights\n"
    "  %y = tosa.matmul %x, %weights, %zero, %zero\n"
    "      : (!row, !weights, tensor<1xf16>, tensor<1xf16>) -> !result\n"
    "  return %y : !result\n"
    "}\n";

#define INT4_SIZES(n, k)                                                                                     \
  "!row = tensor<1x1x" k "xf16>\n!codes = tensor<1x" k "x" n "xi4>\n!weights = tensor<1x" k "x" n "xf16>\n"  \
  "!scales = tensor<1x1x" n "xf16>\n!result = tensor<1x1x" n "xf32>\n"

// No small size is a multiple of a tile.
#define GEMM_SIZES {"-m 296 -n 304 -k 1008", "-m 4096 -n 4096 -k 4096"}
#define HEADS "-operation attention -transK -softmax_scale 0.088 -head_dim_qk 128 -head_dim_v 128 "
#define PREFILL_SIZES {"-seq_len_q 300 -seq_len_k 328", "-g 32 -seq_len_q 4096 -seq_len_k 4096"}

const Probe probes[] = {
    {"gemm-f16-nt", .flags = "-operation gemm -t f16 -transB", .sizes = GEMM_SIZES},
    {"gemm-f16-nn", .flags = "-operation gemm -t f16", .sizes = GEMM_SIZES},
    {"gemm-bf16-tn", .flags = "-operation gemm -t bf16 -transA", .sizes = GEMM_SIZES},
    {"gemm-i8", .flags = "-operation gemm -t i8 -transB", .sizes = GEMM_SIZES},
    {"gemm-fp8", .flags = "-operation gemm -t fp8 -out_dtype f16 -transB", .sizes = GEMM_SIZES},
    {"gemm-mxfp4", .flags = "-operation gemm -t fp4 -scaledGemm -transB",
     .sizes = {"-m 296 -n 304 -k 1024", "-m 4096 -n 4096 -k 4096"}},
    {"gemm-f32", .flags = "-operation gemm -t f32",
     .sizes = {"-m 296 -n 304 -k 200", "-m 2048 -n 2048 -k 2048"}},
    {"gemm-split-k", .flags = "-operation gemm -t f16 -transB -m 64 -n 64",
     .sizes = {"-k 16384", "-k 262144"}},
    {"gemv-f16", .flags = "-operation gemm -t f16 -transB -m 1 -k 4096", .sizes = {"-n 1000", "-n 14336"}},
    {"gemv-int4", .graph = int4_weights, .sizes = {INT4_SIZES("1280", "4096"), INT4_SIZES("14336", "4096")}},
    {"conv-3x3",
     .flags = "-operation conv -t f16 -in_layout nhwgc -fil_layout gkyxc -out_layout nhwgk -in_channels 128 "
              "-out_channels 128 -fil_h 3 -fil_w 3 -padding_h 1 -padding_w 1",
     .sizes = {"-batchsize 2 -in_h 15 -in_w 13", "-batchsize 32 -in_h 56 -in_w 56"}},
    {"attention-f16", .flags = HEADS "-t f16", .sizes = PREFILL_SIZES},
    {"attention-bf16-causal", .flags = HEADS "-t bf16 -causal", .sizes = PREFILL_SIZES},
    {"decode", .flags = HEADS "-t f16 -seq_len_q 1 -rotary halves -cache_write scatter",
     .sizes = {"-num_heads_q 8 -num_heads_kv 2 -seq_len_k 2048 -current_seq_len 2000",
               "-num_heads_q 32 -num_heads_kv 8 -seq_len_k 32768 -current_seq_len 32000"}},
    {"softmax", .graph = softmax,
     .sizes = {"!all = tensor<37x4096xf32>\n!rows = tensor<37x1xf32>\n",
               "!all = tensor<4096x4096xf32>\n!rows = tensor<4096x1xf32>\n"}},
    {"column-sum", .graph = column_sum,
     .sizes = {"!all = tensor<8000x200xf32>\n!columns = tensor<1x200xf32>\n",
               "!all = tensor<16384x1024xf32>\n!columns = tensor<1x1024xf32>\n"}},
    {"transpose", .graph = transpose,
     .sizes = {"!from = tensor<1000x1048xf16>\n!to = tensor<1048x1000xf16>\n",
               "!from = tensor<4096x4096xf16>\n!to = tensor<4096x4096xf16>\n"}},
    {},
};

const Probe *probe_named(const char *name) {
  for (const Probe *probe = probes; probe->name; probe++)
    if (strcmp(probe->name, name) == 0)
      return probe;
  return nullptr;
}

const char *probe_text(Arena *arena, const Probe *probe, Scale scale, const char *arch, Error *error) {
  if (probe->graph)
    return arena_printf(arena, "%s%s", probe->sizes[scale], probe->graph);
  char *line = arena_printf(arena, "rock-gen -arch %s %s %s", arch, probe->flags, probe->sizes[scale]);
  LIST(char *) words = {};
  while (line)
    PUSH(arena, words, strsep(&line, " "));
  Problem problem;
  return parse_flags(arena, words.count, words.at, &problem, error) ? problem_text(arena, &problem, error)
                                                                    : nullptr;
}
