// The text of --explain: what the passes decided for each launch, and what its code then needs.
#pragma once

#include "driver/compile.h"

// The text lives as long as the source. Null on failure.
const char *explain(Source *source, const Compiled *compiled);
