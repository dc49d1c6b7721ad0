// A string that grows in an arena.
#pragma once

#include "support/arena.h"

#include <stdarg.h>

typedef struct {
  Arena *arena;
  char *chars; // null until the first append, then always terminated
  size_t length, capacity;
} Text; // starts as {.arena = arena}

void text_append(Text *text, const char *chars, size_t length);
[[gnu::format(printf, 2, 3)]] void text_printf(Text *text, const char *format, ...);
[[gnu::format(printf, 2, 0)]] void text_vprintf(Text *text, const char *format, va_list arguments);
const char *text_string(const Text *text);
