// Whether rock's calls reach the MLIR and LLVM that it was built with.
#pragma once

#include "support/error.h"

// Another copy whose symbols the process has made global takes their place, and the first call would crash.
bool libraries_are_ours(Error *error);
