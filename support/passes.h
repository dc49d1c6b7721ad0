// Runs a textual pass pipeline.
#pragma once

#include "support/ir.h"

// `pipeline` lists the passes to run on `root`, such as "func.func(cse), canonicalize". Any error diagnostic
// fails the run, since some upstream passes report an error and then claim success.
bool run_passes(MlirOperation root, const char *pipeline);
// The same without verifying after each pass, for upstream passes whose result is checked by its next user.
bool run_passes_unverified(MlirOperation root, const char *pipeline);

// An MlirStringCallback that appends to a Text.
void append_to_text(MlirStringRef chunk, void *text);
