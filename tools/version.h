// What every tool does with --version.
#pragma once

#include "rock-c/Runtime.h"

#include <stdio.h>
#include <string.h>

// Prints the version if that is the first argument.
static inline bool answered_version(const char *tool, int argc, char **argv) {
  bool asked = argc > 1 && (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-version"));
  if (asked)
    printf("%s %s\n", tool, ROCK_VERSION);
  return asked;
}
