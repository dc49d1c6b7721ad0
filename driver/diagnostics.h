// Writes what MLIR and rock have to say about a source into its text of diagnostics.
#pragma once

#include "driver/source.h"

void gather_diagnostics(Source *source); // from now on, of its context

// Adds an error that has no place in the source. Returns false.
bool source_error(Source *source, const Error *error);

// Lists the lines that a location covers, as "mlp.mlir:4-7, 12".
const char *source_lines(Source *source, MlirLocation location);
