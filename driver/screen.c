#include "driver/screen.h"

#include "support/numbers.h"
#include "support/table.h"

#include <string.h>

enum { MAX_NESTING = 256, MAX_NESTING_BY_ALIASES = 8192 };

static const char op_prefix[] = "\"tosa.", blanks[] = " \t\r\n";
static const char word_characters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.$";

static const char *after_blanks(const char *at) { return at + strspn(at, blanks); }

// Steps over a string, a comment or one character.
static const char *after_token(const char *at) {
  if (at[0] == '/' && at[1] == '/')
    return at + strcspn(at, "\n");
  if (*at++ != '"')
    return at;
  while (*(at += strcspn(at, "\"\\")) == '\\')
    at += at[1] ? 2 : 1;
  return *at ? at + 1 : at;
}

// 1 for an opening bracket and -1 for a closing one. `->`, `<=` and `>=` are neither.
static int nesting_step(const char *text, const char *at) {
  if ((*at == '<' || *at == '>') && (at[1] == '=' || (at > text && at[-1] == '-')))
    return 0;
  return (strchr("([{<", *at) != nullptr) - (strchr(")]}>", *at) != nullptr);
}

// The comma or the closing bracket that ends an item of a list.
static const char *end_of_item(const char *text, const char *at) {
  for (int depth = 0; *at && (depth || *at != ',') && (depth += nesting_step(text, at)) >= 0;)
    at = after_token(at);
  return at;
}

static MlirLocation location_of(MlirContext context, const char *text, const char *at) {
  unsigned line = 1;
  for (const char *end; (end = memchr(text, '\n', (size_t)(at - text))); text = end + 1)
    line++;
  return mlirLocationFileLineColGet(context, string_ref("-"), line, (unsigned)(at - text) + 1);
}

// `"tosa.name"(operands) <{key = value, ...}>`
static bool check_op(MlirContext context, const char *text, const char *start) {
  const char *name_end = after_token(start), *at = after_blanks(name_end);
  MlirStringRef name = mlirStringRefCreate(start + 1, (size_t)(name_end - start) - 2);
  if (*at != '(')
    return true;
  if (!mlirContextIsRegisteredOperation(context, name))
    return error_at(location_of(context, text, start), "%.*s is not in the TOSA of MLIR 22, which rock reads",
                    (int)name.length, name.data);
  at += strcspn(at, ")");
  at = *at ? after_blanks(at + 1) : at;
  if (*at != '<' || *(at = after_blanks(at + 1)) != '{')
    return true;
  do {
    at = after_blanks(at + 1);
    MlirStringRef key = mlirStringRefCreate(at, strspn(at, word_characters));
    if (key.length && !bridge_op_has_property(context, name, key))
      return error_at(location_of(context, text, at),
                      "%.*s has no property '%.*s' in the TOSA of MLIR 22, which rock reads",
                      (int)name.length, name.data, (int)key.length, key.data);
  } while (*(at = end_of_item(text, at)) == ',');
  return true;
}

// An alias nests as deep as its definition does, wherever it is used.
typedef struct {
  Table names, depths;
  const void *open; // the name whose definition is being read
  int64_t deepest;  // in that definition
} Aliases;

// How deep the `#name` or `!name` at `at` reaches from `depth`. A definition ends where the next one begins.
static int64_t follow_alias(Aliases *aliases, const char *at, int depth) {
  Arena *arena = aliases->names.arena;
  size_t length = 1 + strspn(at + 1, word_characters);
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
      return error_at(location_of(context, text, at), "brackets nest deeper than the limit of %d",
                      MAX_NESTING);
    aliases.deepest =
        larger(aliases.deepest, *at == '#' || *at == '!' ? follow_alias(&aliases, at, depth) : depth);
    if (aliases.deepest > MAX_NESTING_BY_ALIASES)
      return error_at(location_of(context, text, at), "aliases nest deeper than the limit of %d",
                      MAX_NESTING_BY_ALIASES);
    if (!strncmp(at, op_prefix, strlen(op_prefix)) && !check_op(context, text, at))
      return false;
  }
  return true;
}
