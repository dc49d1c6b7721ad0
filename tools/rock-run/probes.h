// The problems of rock-run --self-test. Between them they use each kind of instruction that rock relies on.
#pragma once

#include "support/error.h"
#include "support/text.h"

// The reference is slow, so it sees a small problem. Only a large one says anything about speed.
typedef enum { SCALE_SMALL, SCALE_LARGE, SCALE_COUNT } Scale;

typedef struct {
  const char *name;
  const char *flags, *graph;      // for rock-gen; or else TOSA, whose types are aliases
  const char *sizes[SCALE_COUNT]; // more flags; or those aliases
} Probe;

extern const Probe probes[]; // ends with {}

const Probe *probe_named(const char *name); // or null

// As MLIR, in the arena. Null on failure.
const char *probe_text(Arena *arena, const Probe *probe, Scale scale, const char *arch, Error *error);
