// Compiled bundles on disk, each in a folder named by a digest of all that shapes it: the source's bytes, the
// options, and the builds of rock, MLIR and LLVM.
//
// An entry is written under a temporary name and then renamed, so processes may share a cache, or die. It
// holds a digest of its own contents, so damage is a miss.
#pragma once

#include "driver/source.h"
#include "runtime/bundle.h"

// Call it before the source is parsed.
const char *cache_entry_for(Source *source, const char *cache);

bool cache_load(const char *entry, Bundle *out_bundle); // on a miss there is nothing to free
bool cache_store(const char *entry, const Bundle *bundle, Error *error);
