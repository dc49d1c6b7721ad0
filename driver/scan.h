// Steps through MLIR's text, before its parser does.
#pragma once

#include "support/ir.h"

size_t word_length(const char *at);
const char *after_blanks(const char *at);
const char *after_token(const char *at); // a string, a comment or one character

// 1 for an opening bracket and -1 for a closing one. `->`, `<=` and `>=` are neither.
int nesting_step(const char *text, const char *at);

MlirLocation location_in_text(MlirContext context, const char *text, const char *at);
