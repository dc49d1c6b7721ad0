// Memory for small structures that all die together, such as those of one pass run.
#pragma once

#include <stddef.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

typedef struct ArenaBlock ArenaBlock;
typedef struct {
  ArenaBlock *newest;
} Arena; // starts as {}; one thread at a time

// Zeroed memory, aligned for any type, that lives until arena_free.
void *arena_alloc(Arena *arena, size_t bytes);
void *arena_copy(Arena *arena, const void *data, size_t bytes);
[[gnu::format(printf, 2, 3)]] char *arena_printf(Arena *arena, const char *format, ...);
void arena_free(Arena *arena);

#define NEW(arena, Type, count) ((Type *)arena_alloc(arena, sizeof(Type) * (size_t)(count)))

// A growing array in an arena: `LIST(int) primes = {}; PUSH(arena, primes, 2);`
#define LIST(Type)                                                                                           \
  struct {                                                                                                   \
    Type *at;                                                                                                \
    int count;                                                                                               \
  }
#define PUSH(arena, list, ...)                                                                               \
  ((list).at = arena_grow(arena, (list).at, (list).count, sizeof(typeof(*(list).at))),                       \
   (list).at[(list).count] = (__VA_ARGS__), (void)(list).count++)

// Room for one more item. The capacity is not stored: it is the next power of two.
void *arena_grow(Arena *arena, void *items, int count, size_t item_bytes);
