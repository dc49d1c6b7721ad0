#include "driver/scan.h"

#include <string.h>

size_t word_length(const char *at) {
  return strspn(at, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.$");
}

const char *after_blanks(const char *at) { return at + strspn(at, " \t\r\n"); }

const char *after_token(const char *at) {
  if (at[0] == '/' && at[1] == '/')
    return at + strcspn(at, "\n");
  if (*at++ != '"')
    return at;
  while (*(at += strcspn(at, "\"\\")) == '\\')
    at += at[1] ? 2 : 1;
  return *at ? at + 1 : at;
}

int nesting_step(const char *text, const char *at) {
  if ((*at == '<' || *at == '>') && (at[1] == '=' || (at > text && at[-1] == '-')))
    return 0;
  return (strchr("([{<", *at) != nullptr) - (strchr(")]}>", *at) != nullptr);
}

MlirLocation location_in_text(MlirContext context, const char *text, const char *at) {
  unsigned line = 1;
  for (const char *end; (end = memchr(text, '\n', (size_t)(at - text))); text = end + 1)
    line++;
  return mlirLocationFileLineColGet(context, string_ref("-"), line, (unsigned)(at - text) + 1);
}
