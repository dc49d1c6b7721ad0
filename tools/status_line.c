#include "tools/status_line.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

static bool shown;

void status_clear(void) {
  if (shown)
    fputs("\r\033[K", stderr);
  shown = false;
}

void status_show(const char *format, ...) {
  if (!isatty(STDERR_FILENO))
    return;
  status_clear();
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  shown = true;
}
