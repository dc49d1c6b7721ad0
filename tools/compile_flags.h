// The compiler's options as flags, for the tools that compile a graph.
#pragma once

#include "rock-c/Compiler.h"
#include "support/arena.h"
#include "support/error.h"

#include <getopt.h>

typedef LIST(RockOption) CompileFlags;

// A tool that keeps no bundle has no use for the options that only concern one.
typedef enum { FOR_COMPILING, FOR_CHECKING } Purpose;

// A table for getopt_long: the tool's own rows, which end with {}, and the options that they do not name.
const struct option *with_compile_flags(Arena *arena, const struct option *own, Purpose purpose);
void print_compile_flags(const struct option *own, Purpose purpose);

// Takes what getopt_long returned. False if that is no option of the compiler's.
bool take_compile_flag(Arena *arena, int flag, const char *value, CompileFlags *flags);

static inline RockOptions options_from(CompileFlags flags) { return (RockOptions){flags.at, flags.count}; }

// Both destroy the failure, and return whether there was none. The second is for the compiler's errors, which
// are ready to print.
bool succeeded(RockError failure, Error *error);
bool succeeded_or_print(RockError failure);

// Prints warnings, and on a terminal shows how many kernels are compiled.
RockObserver terminal_observer(void);
