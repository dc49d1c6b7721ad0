// What the handles of rock-c/Runtime.h hold, for the libraries that make them.
#pragma once

#include "rock-c/Runtime.h"
#include "runtime/bundle.h"

#include <string.h>

// A copy of the message. With no memory for one, the pointer is this mark.
#define ROCK_ERROR_NO_MEMORY ((void *)1)
static inline RockError rock_error(const char *message) {
  char *copy = strdup(message);
  return (RockError){copy ? copy : ROCK_ERROR_NO_MEMORY};
}

static inline RockError rock_result(bool ok, const Error *error) {
  return ok ? (RockError){} : rock_error(error->message);
}

// The bundle comes from malloc.
static inline Bundle *bundle_of(RockBundle bundle) { return bundle.ptr; }
