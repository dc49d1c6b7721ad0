// The flags that choose how a graph is compiled, for the tools that compile one.
#pragma once

#include "driver/compile.h"

#include <getopt.h>

enum {
  FLAG_ARCH = 256,
  FLAG_PERF_CONFIG,
  FLAG_LDS_TRANSPOSE,
  FLAG_SPLIT_KV,
  FLAG_NO_FUSE,
  FLAG_SHAPE,
  FLAG_ALIAS
};

// Rows of getopt_long's table.
// clang-format off
#define COMPILE_FLAGS                                                \
  {"arch", required_argument, nullptr, FLAG_ARCH},                   \
  {"perf-config", required_argument, nullptr, FLAG_PERF_CONFIG},     \
  {"lds-transpose", required_argument, nullptr, FLAG_LDS_TRANSPOSE}, \
  {"split-kv", required_argument, nullptr, FLAG_SPLIT_KV},           \
  {"shape", required_argument, nullptr, FLAG_SHAPE},                 \
  {"alias", required_argument, nullptr, FLAG_ALIAS},                 \
  {"no-fuse", no_argument, nullptr, FLAG_NO_FUSE}
// clang-format on

#define COMPILE_FLAGS_HELP                                                                                   \
  "  --arch CHIP        gfx950, gfx942 or gfx90a (default: the source's, or else gfx950)\n"                  \
  "  --perf-config S    tiles and schedule, in rocMLIR's grammar; KERNEL=S sets one kernel\n"                \
  "  --shape ARG=1x128  fix the `?` dimensions of argument number ARG\n"                                     \
  "  --alias RESULT=ARG update an argument in place, both by number\n"                                       \
  "  --lds-transpose T  `on` or `off`: whether to use transposed LDS reads where the chip has them\n"        \
  "  --split-kv N       `off`, `auto` or a number: how attention shares out its keys among workgroups\n"     \
  "  --no-fuse          give each op a kernel of its own, for comparison\n"

// False if the flag is none of these.
static inline bool take_compile_flag(int flag, const char *value, CompileOptions *options) {
  switch (flag) {
  case FLAG_ARCH: options->arch = value; return true;
  case FLAG_PERF_CONFIG: PUSH(&options->arena, options->perf_configs, value); return true;
  case FLAG_SHAPE: PUSH(&options->arena, options->shapes, value); return true;
  case FLAG_ALIAS: PUSH(&options->arena, options->aliases, value); return true;
  case FLAG_LDS_TRANSPOSE: options->lds_transpose = value; return true;
  case FLAG_SPLIT_KV: options->split_kv = value; return true;
  case FLAG_NO_FUSE: options->no_fuse = true; return true;
  default: return false;
  }
}
