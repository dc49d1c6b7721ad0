// Why a call failed, for code that has no MLIR diagnostics to report through.
#pragma once

typedef struct {
  char message[2048]; // names the cause and the place; no "error:" prefix and no final newline
} Error;

// Sets the message and returns false, so that a check reads `return fail(error, ...)`.
// The old message may be one of the arguments, to add a place to a callee's cause.
[[gnu::format(printf, 2, 3)]] bool fail(Error *error, const char *format, ...);
