#include "driver/newer_tosa.h"

#include "driver/scan.h"

#include <string.h>

MlirStringRef without_newer_defaults(Arena *arena, MlirStringRef text) {
  static const char of_cast[] = "<{input_unsigned = false}>";
  if (!strstr(text.data, of_cast))
    return text;
  char *copy = arena_alloc(arena, text.length + 1);
  if (!copy)
    return (MlirStringRef){};
  memcpy(copy, text.data, text.length);
  for (const char *at = copy; *(at += strcspn(at, "\"/<")); at = after_token(at))
    if (!strncmp(at, of_cast, strlen(of_cast)))
      memset(copy + (at - copy), ' ', strlen(of_cast));
  return mlirStringRefCreate(copy, text.length);
}

// The comma or the closing bracket that ends an item of a list.
static const char *end_of_item(const char *text, const char *at) {
  for (int depth = 0; *at && (depth || *at != ',') && (depth += nesting_step(text, at)) >= 0;)
    at = after_token(at);
  return at;
}

// `"tosa.name"(operands) <{key = value, ...}>`
bool check_tosa_version(MlirContext context, const char *text, const char *start) {
  static const char prefix[] = "\"tosa.";
  if (strncmp(start, prefix, strlen(prefix)) != 0)
    return true;
  const char *name_end = after_token(start), *at = after_blanks(name_end);
  MlirStringRef name = mlirStringRefCreate(start + 1, (size_t)(name_end - start) - 2);
  if (*at != '(')
    return true;
  if (!mlirContextIsRegisteredOperation(context, name))
    return error_at(location_in_text(context, text, start),
                    "%.*s is not in the TOSA of MLIR 22, which rock reads", (int)name.length, name.data);
  at += strcspn(at, ")");
  at = *at ? after_blanks(at + 1) : at;
  if (*at != '<' || *(at = after_blanks(at + 1)) != '{')
    return true;
  do {
    at = after_blanks(at + 1);
    MlirStringRef key = mlirStringRefCreate(at, word_length(at));
    if (key.length && !bridge_op_has_property(context, name, key))
      return error_at(location_in_text(context, text, at),
                      "%.*s has no property '%.*s' in the TOSA of MLIR 22, which rock reads",
                      (int)name.length, name.data, (int)key.length, key.data);
  } while (*(at = end_of_item(text, at)) == ',');
  return true;
}
