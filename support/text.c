#include "support/text.h"

#include <stdio.h>
#include <string.h>

// Lengthens the text and returns the new, still unwritten part.
static char *extend(Text *text, size_t length) {
  if (text->length + length >= text->capacity) {
    text->capacity = 2 * (text->length + length) + 64;
    text->chars = memcpy(arena_alloc(text->arena, text->capacity), text_string(text), text->length);
  }
  text->length += length;
  return text->chars + text->length - length;
}

void text_append(Text *text, const char *chars, size_t length) {
  if (length)
    memcpy(extend(text, length), chars, length);
}

void text_vprintf(Text *text, const char *format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  size_t length = (size_t)vsnprintf(nullptr, 0, format, again);
  va_end(again);
  vsnprintf(extend(text, length), length + 1, format, arguments);
}

void text_printf(Text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  text_vprintf(text, format, arguments);
  va_end(arguments);
}

const char *text_string(const Text *text) { return text->chars ? text->chars : ""; }
