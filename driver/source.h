// An input, with the context that it lives in and everything that has been said about it.
#pragma once

#include "driver/options.h"
#include "runtime/files.h"
#include "support/text.h"

typedef struct {
  Arena arena;
  const char *name; // for messages
  CompileOptions options;
  Mapping file;
  MlirStringRef bytes; // until they are parsed
  const char *text;    // once it is parsed; null for bytecode
  MlirContext context;
  MlirOperation module; // with its entries settled
  Text diagnostics;     // ready to print: each has its place, and under it the line with a caret
} Source;

// The caller finishes the source, even on failure, and must not move it in between.
bool source_open(RockSource given, RockOptions options, Source *out_source);
bool source_parse(Source *source);

// Frees the source, and gives its diagnostics to the observer or, on failure, to the error.
RockError source_finish(Source *source, bool succeeded, const RockObserver *observer);
