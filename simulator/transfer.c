#include "simulator/transfer.h"

#include <string.h>

static const struct {
  const char *names; // as vector memory and LDS instructions spell it
  int bytes;
  bool sign_extends;
} widths[] = {
    {"ubyte byte u8 b8", 1}, {"sbyte i8", 1, true}, {"ushort short u16 b16", 2}, {"sshort i16", 2, true},
    {"dword b32", 4},        {"dwordx2 b64", 8},    {"dwordx3 b96", 12},         {"dwordx4 b128", 16},
};

// Where a name says which half it means, before its width or after it.
static const struct {
  const char *prefix, *suffix;
  RegisterHalf half;
} spellings[] = {
    {"", ""},
    {"", "_d16", HALF_LOW},
    {"", "_d16_hi", HALF_HIGH},
    {"d16_", "", HALF_LOW},
    {"d16_hi_", "", HALF_HIGH},
};

static bool width_named(const char *name, int length, RegisterHalf half, Transfer *out_transfer) {
  char width[16];
  snprintf(width, sizeof width, "%.*s", length, name);
  for (int i = 0; i < COUNT(widths); i++)
    if (name_listed(widths[i].names, width)) {
      *out_transfer = (Transfer){.bytes = widths[i].bytes,
                                 .sign_extends = widths[i].sign_extends,
                                 .half = half != HALF_NONE,
                                 .shift = half == HALF_HIGH ? 16 : 0};
      return true;
    }
  return false;
}

bool transfer_named(const char *name, Transfer *out_transfer) {
  for (int i = 0; i < COUNT(spellings); i++) {
    const char *width = after_prefix(name, spellings[i].prefix);
    int length = width ? (int)strcspn(width, "_") : 0;
    if (width && strcmp(width + length, spellings[i].suffix) == 0 &&
        width_named(width, length, spellings[i].half, out_transfer))
      return true;
  }
  return false;
}
