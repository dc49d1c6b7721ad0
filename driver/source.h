// A parsed input, with the context that it lives in and everything that has been said about it.
#pragma once

#include "runtime/files.h"
#include "support/ir.h"
#include "support/text.h"

typedef struct {
  Arena arena;
  const char *name; // for messages
  Mapping file;
  const char *text; // null for bytecode
  MlirContext context;
  MlirModule module;
  Text diagnostics; // ready to print: each has its place, and under it the line with a caret
} Source;

// Reads MLIR text or bytecode; `-` is standard input. The caller closes the source, even on failure, and
// must not move it in between.
bool source_open(const char *path, Source *out_source);
void source_close(Source *source);

// Adds an error that has no place in the source. Returns false.
bool source_error(Source *source, const Error *error);

// Lists the lines that a location covers, as "mlp.mlir:4-7, 12".
const char *source_lines(Source *source, MlirLocation location);
