#include "driver/settings.h"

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
  *out = (Setting){text, .function = mlirStringRefCreate(text, colon ? (size_t)(colon - text) : 0)};
  if (!take_position(&rest, &out->position) || *rest != '=')
    return false;
  do {
    rest++;
    if (out->count == TENSOR_MAX_RANK || !take_position(&rest, &out->numbers[out->count]))
      return false;
    out->count++;
  } while (*rest == 'x');
  return !*rest;
}

bool shape_setting_valid(const char *text) { return parse_setting(text, &(Setting){}); }

bool alias_setting_valid(const char *text) {
  Setting setting;
  return parse_setting(text, &setting) && setting.count == 1;
}
