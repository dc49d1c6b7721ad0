#include "support/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef ROCK_SANITIZE
enum { FIRST_BLOCK_BYTES = 0, BLOCK_BYTES = 0 }; // a block for each allocation, so that an overrun shows
#else
enum { FIRST_BLOCK_BYTES = 4 * 1024, BLOCK_BYTES = 64 * 1024 }; // many arenas serve one short call
#endif

struct ArenaBlock {
  ArenaBlock *older;
  size_t used, capacity;
  alignas(max_align_t) char bytes[];
};

void *arena_alloc(Arena *arena, size_t bytes) {
  bytes = (bytes + alignof(max_align_t) - 1) / alignof(max_align_t) * alignof(max_align_t);
  ArenaBlock *block = arena->newest;
  if (!block || block->capacity - block->used < bytes) {
    size_t usual = block ? BLOCK_BYTES : FIRST_BLOCK_BYTES, capacity = bytes > usual ? bytes : usual;
    block = calloc(1, sizeof(ArenaBlock) + capacity);
    if (!block)
      return nullptr;
    block->older = arena->newest;
    block->capacity = capacity;
    arena->newest = block;
  }
  block->used += bytes;
  return block->bytes + block->used - bytes;
}

void *arena_copy(Arena *arena, const void *data, size_t bytes) {
  void *copy = arena_alloc(arena, bytes);
  return bytes ? memcpy(copy, data, bytes) : copy;
}

char *arena_printf(Arena *arena, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  size_t bytes = (size_t)vsnprintf(nullptr, 0, format, arguments) + 1;
  va_end(arguments);
  char *text = arena_alloc(arena, bytes);
  va_start(arguments, format);
  vsnprintf(text, bytes, format, arguments);
  va_end(arguments);
  return text;
}

void *arena_grow(Arena *arena, void *items, int count, size_t item_bytes) {
  if (count & (count - 1))
    return items;
  void *larger = arena_alloc(arena, (count ? 2 * (size_t)count : 1) * item_bytes);
  return count ? memcpy(larger, items, (size_t)count * item_bytes) : larger;
}

void arena_free(Arena *arena) {
  while (arena->newest) {
    ArenaBlock *block = arena->newest;
    arena->newest = block->older;
    free(block);
  }
}
