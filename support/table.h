// Hash tables in an arena. Neither can be walked, so no result depends on an address.
#pragma once

#include "support/arena.h"

#include <stdint.h>

typedef struct TableSlot TableSlot;
typedef struct {
  Arena *arena;
  TableSlot *slots;
  size_t capacity, count;
} Table; // starts as {.arena = arena}

// As a map from pointers to pointers. An absent key gives null.
void *table_get(const Table *table, const void *key);
void table_put(Table *table, const void *key, const void *value);

// As a set of byte strings: equal bytes give the same copy, so that equality is a comparison of pointers.
// Padding counts, so zero the whole struct first.
const void *table_intern(Table *table, const void *bytes, size_t size);
