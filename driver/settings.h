// The values of --shape and --alias.
#pragma once

#include "runtime/tensor.h"
#include "support/ir.h"

typedef struct {
  const char *text;
  MlirStringRef function; // empty for every entry
  int64_t position;
  int64_t numbers[TENSOR_MAX_RANK];
  int count;
} Setting;

// A setting is `[FUNCTION:]N=VALUE`. Without the function it holds for every entry.
bool parse_setting(const char *text, Setting *out);
bool shape_setting_valid(const char *text); // 0=1x128
bool alias_setting_valid(const char *text); // 1=3
