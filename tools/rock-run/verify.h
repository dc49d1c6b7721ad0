// rock-run --verify: the C API compiles and judges, and rock-run supplies the inputs and the device.
#pragma once

#include "tools/compile_flags.h"
#include "tools/rock-run/run.h"

// Prints the verdict, or what prevented one.
bool verify_graph(RunOptions *options, CompileFlags flags, uint64_t seed);
