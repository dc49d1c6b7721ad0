#include "support/table.h"

#include <string.h>

struct TableSlot {
  const void *key; // null in a free slot
  const void *value;
  uint64_t hash;
  size_t size; // of the bytes at `key`; zero if the pointer itself is the key
};

static uint64_t mix(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
  return hash ^ (hash >> 32);
}

static TableSlot *find_slot(const Table *table, TableSlot wanted) {
  for (size_t i = wanted.hash;; i++) {
    TableSlot *slot = &table->slots[i & (table->capacity - 1)];
    if (!slot->key || slot->key == wanted.key)
      return slot;
    if (wanted.size && slot->hash == wanted.hash && slot->size == wanted.size &&
        memcmp(slot->key, wanted.key, wanted.size) == 0)
      return slot;
  }
}

static TableSlot *claim_slot(Table *table, TableSlot wanted) {
  if (table->count * 2 >= table->capacity) {
    Table old = *table;
    table->capacity = old.capacity ? old.capacity * 4 : 16;
    table->slots = NEW(table->arena, TableSlot, table->capacity);
    for (size_t i = 0; i < old.capacity; i++)
      if (old.slots[i].key)
        *find_slot(table, old.slots[i]) = old.slots[i];
  }
  TableSlot *slot = find_slot(table, wanted);
  table->count += !slot->key;
  return slot;
}

void *table_get(const Table *table, const void *key) {
  if (!table->count)
    return nullptr;
  return (void *)find_slot(table, (TableSlot){.key = key, .hash = mix(0, (uintptr_t)key)})->value;
}

void table_put(Table *table, const void *key, const void *value) {
  TableSlot entry = {.key = key, .value = value, .hash = mix(0, (uintptr_t)key)};
  *claim_slot(table, entry) = entry;
}

const void *table_intern(Table *table, const void *bytes, size_t size) {
  TableSlot entry = {.key = bytes, .size = size};
  for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
    uint64_t word = 0;
    memcpy(&word, (const char *)bytes + at, size - at < sizeof word ? size - at : sizeof word);
    entry.hash = mix(entry.hash, word);
  }
  TableSlot *slot = claim_slot(table, entry);
  if (!slot->key) {
    entry.key = arena_copy(table->arena, bytes, size);
    *slot = entry;
  }
  return slot->key;
}
