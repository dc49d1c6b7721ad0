// From a parsed source to a bundle.
#pragma once

#include "driver/source.h"
#include "runtime/bundle.h"

typedef struct {
  Bundle bundle;             // borrows its code and constants from the source's context
  MlirOperation module;      // host code and a gpu.binary
  const char *main_function; // the one behind the main entry
} Compiled;

// A copy of the source's module at one of the levels, for the caller to destroy. Null on failure.
// Unlike the rest, it needs a large stack.
MlirOperation lowered_copy(Source *source, const char *level);

// Leaves the source's module as it is, and reports through its diagnostics. The observer may be null. The
// caller frees the result, even on failure, and before finishing the source.
bool compile(Source *source, const RockObserver *observer, Compiled *out_compiled);
void compiled_free(Compiled *compiled);

// Gives the bundle away, no longer tied to the source, which is then good only for its diagnostics.
Bundle compiled_detach(Source *source, Compiled *compiled);
