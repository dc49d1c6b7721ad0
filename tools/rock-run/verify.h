// rock-run --verify: compiles a graph, runs it, and asks the oracle about the results.
#pragma once

#include "driver/compile.h"
#include "tools/rock-run/run.h"

// Prints the verdict, or what prevented one.
bool verify_graph(const RunOptions *options, const CompileOptions *compile_options, uint64_t seed);
