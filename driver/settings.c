#include "driver/settings.h"

#include "runtime/formula.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool take_number(const char **text, int64_t *out_number) {
  if (!isdigit((unsigned char)**text))
    return false;
  *out_number = strtoll(*text, (char **)text, 10);
  return *out_number <= INT32_MAX;
}

// As MLIR prints it, an argument may be written `%arg2` or `arg2`.
static bool take_position(const char **text, int64_t *out_position) {
  *text += **text == '%';
  *text += strncmp(*text, "arg", strlen("arg")) ? 0 : strlen("arg");
  return take_number(text, out_position);
}

bool parse_setting(const char *text, Setting *out) {
  const char *colon = strrchr(text, ':'), *rest = colon ? colon + 1 : text;
  *out = (Setting){.text = text, .function = mlirStringRefCreate(text, colon ? (size_t)(colon - text) : 0)};
  if (!take_position(&rest, &out->position) || *rest != '=')
    return false;
  bool names_an_argument = !strncmp(rest + 1 + (rest[1] == '%'), "arg", strlen("arg"));
  if (!names_an_argument && rest[1 + strspn(rest + 1, "%x0123456789")]) {
    out->formulas = rest + 1;
    return true;
  }
  do {
    rest++;
    if (out->count == TENSOR_MAX_RANK || !take_position(&rest, &out->numbers[out->count]))
      return false;
    out->count++;
  } while (*rest == 'x');
  return !*rest;
}

static bool has_a_name(const char *formulas) {
  for (const char *c = formulas; *c; c++)
    if ((isalpha((unsigned char)*c) && *c != 'x') || *c == '_')
      return true;
  return false;
}

// The names are looked up once the sizes are known.
bool shape_setting_valid(const char *text) {
  Setting setting;
  return parse_setting(text, &setting) && (!setting.formulas || has_a_name(setting.formulas));
}

bool is_size_range(const char *text) { return strpbrk(text, "./"); }

bool size_setting_valid(const char *text) {
  Arena arena = {};
  bool valid = is_size_range(text) ? size_parse(&arena, text, &(Size){}, &(Error){})
                                   : size_values_parse(&arena, text, &(SizeValues){}, &(Error){});
  arena_free(&arena);
  return valid;
}

bool alias_setting_valid(const char *text) {
  Setting setting;
  return parse_setting(text, &setting) && setting.count == 1;
}
