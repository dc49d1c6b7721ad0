#include "driver/screen.h"

#include "driver/newer_tosa.h"
#include "driver/scan.h"
#include "support/numbers.h"
#include "support/table.h"

#include <string.h>

enum { MAX_NESTING = 256, MAX_NESTING_BY_ALIASES = 8192 };

// An alias nests as deep as its definition does, wherever it is used.
typedef struct {
  Table names, depths;
  const void *open; // the name whose definition is being read
  int64_t deepest;  // in that definition
} Aliases;

// How deep the `#name` or `!name` at `at` reaches from `depth`. A definition ends where the next one begins.
static int64_t follow_alias(Aliases *aliases, const char *at, int depth) {
  Arena *arena = aliases->names.arena;
  size_t length = 1 + word_length(at + 1);
  const void *name = table_intern(&aliases->names, at, length);
  if (depth || *after_blanks(at + length) != '=') {
    const int64_t *own = table_get(&aliases->depths, name);
    return depth + (own ? *own : 0);
  }
  if (aliases->open)
    table_put(&aliases->depths, aliases->open, arena_copy(arena, &aliases->deepest, sizeof aliases->deepest));
  aliases->open = name;
  aliases->deepest = 0;
  return 0;
}

bool screen_text(Arena *arena, MlirContext context, const char *text) {
  Aliases aliases = {.names.arena = arena, .depths.arena = arena};
  mlirContextGetOrLoadDialect(context, string_ref("tosa"));
  int depth = 0;
  for (const char *at = text; *(at += strcspn(at, "\"/#!([{<>}])")); at = after_token(at)) {
    depth += nesting_step(text, at);
    if (depth > MAX_NESTING)
      return error_at(location_in_text(context, text, at), "brackets nest deeper than the limit of %d",
                      MAX_NESTING);
    aliases.deepest =
        larger(aliases.deepest, *at == '#' || *at == '!' ? follow_alias(&aliases, at, depth) : depth);
    if (aliases.deepest > MAX_NESTING_BY_ALIASES)
      return error_at(location_in_text(context, text, at), "aliases nest deeper than the limit of %d",
                      MAX_NESTING_BY_ALIASES);
    if (!check_tosa_version(context, text, at))
      return false;
  }
  return true;
}
