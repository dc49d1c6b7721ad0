// The configurations that a tuner may try. It passes one as the option {"perf-config", "KERNEL=CANDIDATE"}.
#ifndef ROCK_C_TUNING_H
#define ROCK_C_TUNING_H

#include "rock-c/Compiler.h"

#ifdef __cplusplus
extern "C" {
#endif

// The pointers live until the callback returns.
typedef struct RockTunableKernel {
  const char *arch;
  const char *name; // its kind and shape: its launches have this name, then `_` and a digest of their code
  int numCandidates;
  const char *const *candidates; // perf_config strings: rock's own choice, then the nearest to it first
} RockTunableKernel;

// Calls back for each GEMM and attention of the main entry, once for all that share a name, with at most
// `maxCandidates`. Each passes rockCheckPerfConfig. A smaller limit gives the start of the same list.
ROCK_EXPORT RockError rockListSearchSpace(RockSource source, RockOptions options, int maxCandidates,
                                          void (*callback)(const RockTunableKernel *kernel, void *userData),
                                          void *userData);

#ifdef __cplusplus
}
#endif

#endif
