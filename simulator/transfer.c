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

bool transfer_named(const char *name, Transfer *out_transfer) {
  char width[16];
  int length = (int)strcspn(name, "_");
  snprintf(width, sizeof width, "%.*s", length, name);
  const char *suffix = name + length;
  if (*suffix && !name_listed("_d16 _d16_hi", suffix))
    return false;
  for (int i = 0; i < COUNT(widths); i++)
    if (name_listed(widths[i].names, width)) {
      *out_transfer = (Transfer){widths[i].bytes, widths[i].sign_extends, .half = *suffix,
                                 .shift = strcmp(suffix, "_d16_hi") == 0 ? 16 : 0};
      return true;
    }
  return false;
}
