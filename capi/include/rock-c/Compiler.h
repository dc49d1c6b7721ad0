// rock's compiler: from MLIR text or bytecode to a bundle in memory. This header needs none of MLIR's, so the
// caller may use any LLVM, or none.
//
//   RockOption chip = {"arch", "gfx942"};
//   RockBundle bundle;
//   RockError error = rockCompile(rockSourceFromFile("graph.mlir"), (RockOptions){&chip, 1}, NULL, &bundle);
//
// Any number of threads may call these functions at once. None prints or exits, and none keeps a pointer that
// it was given. An error's message holds all the diagnostics, ready to print: each has its place, its
// severity and its line of the source.
#ifndef ROCK_C_COMPILER_H
#define ROCK_C_COMPILER_H

#include "rock-c/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

ROCK_EXPORT const char *rockCompilerGetVersion(void); // of the library that is loaded, as in ROCK_VERSION

// ---- Sources

// Text in UTF-8, which need not end in a zero, or bytecode. With null `data`, `name` is the file to read, and
// `-` is standard input. Otherwise it serves only for messages.
typedef struct RockSource {
  const char *name;
  const void *data;
  size_t bytes;
} RockSource;

static inline RockSource rockSourceFromFile(const char *path) {
  RockSource source = {.name = path, .data = NULL, .bytes = 0};
  return source;
}

static inline RockSource rockSourceFromMemory(const char *name, const void *data, size_t bytes) {
  RockSource source = {.name = name, .data = data ? data : "", .bytes = bytes};
  return source;
}

// ---- Options: those of rock-compile, without their dashes

typedef struct RockOption {
  const char *name;
  const char *value; // null for a switch
} RockOption;

typedef struct RockOptions {
  const RockOption *at;
  int count;
} RockOptions;

typedef struct RockOptionInfo {
  const char *name;
  const char *placeholder; // stands for the value in `help`; null for a switch
  const char *help;
  bool repeats;    // otherwise the last value holds
  bool shapesCode; // otherwise only rockCompile heeds it
} RockOptionInfo;

// Lists the options from index 0. Past the last, the name is null.
ROCK_EXPORT RockOptionInfo rockOptionGetInfo(int index);

// Finds the mistakes that are wrong whatever the source holds. Every call that takes options does so too.
ROCK_EXPORT RockError rockOptionsCheck(RockOptions options);

// ---- Compiling

// The text lives until the call returns.
typedef void (*RockTextCallback)(const char *text, void *userData);

// What a caller may hear of a compile besides its result. Any member may be null, and so may the observer.
typedef struct RockObserver {
  RockTextCallback diagnostics; // the warnings and remarks of a call that succeeds
  RockTextCallback explanation; // what each launch does, and why
  RockTextCallback picture;     // which lane reads which element of each LDS tile, as SVG
  // After each distinct kernel. It is called from any of the compile's threads, but from one at a time.
  void (*progress)(intptr_t kernelsDone, intptr_t kernels, void *userData);
  void *userData;
} RockObserver;

// The same source and options give the same bytes. The caller destroys the bundle, which is null on failure.
ROCK_EXPORT RockError rockCompile(RockSource source, RockOptions options, const RockObserver *observer,
                                  RockBundle *outBundle);

// Whether a perf_config, or KERNEL=perf_config, applies to the source. If not, the error says why. No code is
// generated, so this takes a small part of the time of a compile.
ROCK_EXPORT RockError rockCheckPerfConfig(RockSource source, RockOptions options, const char *perfConfig);

// Copies bytes into the bundle, to be saved with it as a file of that name.
ROCK_EXPORT void rockBundleAttachFile(RockBundle bundle, const char *name, const void *data, size_t bytes);

#ifdef __cplusplus
}
#endif

#endif
