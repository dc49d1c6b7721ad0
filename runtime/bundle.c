#include "runtime/bundle.h"

#include <string.h>

void bundle_free(Bundle *bundle) {
  for (int i = 0; i < bundle->mappings.count; i++)
    unmap(&bundle->mappings.at[i]);
  arena_free(&bundle->arena);
  *bundle = (Bundle){};
}

const char *argument_key(ArgumentKind kind) {
  static const char *const keys[] = {[ARGUMENT_BUFFER] = "buffer",
                                     [ARGUMENT_I32] = "i32",
                                     [ARGUMENT_I64] = "i64",
                                     [ARGUMENT_F32] = "f32",
                                     [ARGUMENT_TENSOR_MAP] = "tensor_map"};
  return keys[kind];
}

bool stays_in_folder(const char *name) {
  return *name && !strchr(name, '/') && strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}
