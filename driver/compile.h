// From a source to a bundle.
#pragma once

#include "driver/entries.h"
#include "driver/source.h"
#include "runtime/bundle.h"

// The options of `rock-pipeline`, as text. Null leaves the choice to the source and the compiler.
typedef struct {
  const char *arch, *lds_transpose, *split_kv;
  OptionValues perf_configs, entries, shapes, aliases;
  Arena arena; // for those lists
  bool no_fuse, explain, draw;
  bool save_temps; // adds each level's IR and the assembly to the bundle's extras
} CompileOptions;

typedef struct {
  Bundle bundle;
  const char *main_function; // the one behind the main entry: @main, or else the first
  const char *explanation;   // if asked for
  const char *picture;       // likewise: the reads of LDS, as SVG
} Compiled;

// Catches the mistakes that are wrong usage whatever the source holds.
bool compile_options_valid(const CompileOptions *options, Error *error);

// Settles the entries of the source's module, but lowers a copy of it, and reports through its diagnostics.
// The caller frees the bundle, even on failure, and before closing the source.
bool compile(Source *source, const CompileOptions *options, Compiled *out_compiled);
