// rock's own form of a configuration, which can say all that a Config holds:
//
//   gemm:m=128,n=256,slots=3        attn:j=32,queries_in_lds=1
//
// A field that is left out keeps what rock would choose.
#include "transforms/gridwise/tiling.h"

#include "support/text.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

enum {
  GEMM = 1 << KERNEL_GEMM,
  ATTENTION = 1 << KERNEL_ATTENTION | 1 << KERNEL_GEMM_GEMM,
  BOTH = GEMM | ATTENTION
};

typedef struct {
  const char *name;
  size_t offset;
  int kinds;
  int64_t least, most;
} Field;

#define OF_TILING(name) #name, offsetof(Config, tiling.name)

static const Field fields[] = {
    {OF_TILING(m), BOTH, 1, MAX_CONFIG_VALUE},
    {OF_TILING(n), BOTH, 1, MAX_CONFIG_VALUE},
    {OF_TILING(k), BOTH, 1, MAX_CONFIG_VALUE},
    {OF_TILING(j), ATTENTION, 1, MAX_CONFIG_VALUE},
    {OF_TILING(m_waves), BOTH, 1, MAX_CONFIG_VALUE},
    {OF_TILING(n_waves), GEMM, 1, MAX_CONFIG_VALUE},
    {OF_TILING(j_waves), ATTENTION, 1, MAX_CONFIG_VALUE},
    {OF_TILING(k_waves), GEMM, 1, MAX_CONFIG_VALUE},
    {OF_TILING(mma_size), BOTH, 1, MAX_CONFIG_VALUE},
    {OF_TILING(mma_depth), BOTH, 1, MAX_CONFIG_VALUE},
    {OF_TILING(slots), BOTH, 1, MAX_SLOTS},
    {OF_TILING(direct), BOTH, 0, GRANULE_BYTES},
    {OF_TILING(queries_in_lds), ATTENTION, 0, 1},
    {OF_TILING(holds_a), GEMM, 0, 1},
    {"band", offsetof(Config, tiling.raster), GEMM, 1, MAX_CONFIG_VALUE},
    {"split", offsetof(Config, split), BOTH, 1, MAX_CONFIG_VALUE},
};

static const char blanks[] = " \t\r\n";

static const char *prefix_of(KernelKind kind) { return kind == KERNEL_GEMM ? "gemm:" : "attn:"; }
static bool is_field_of(const Field *field, KernelKind kind) { return field->kinds & (1 << kind); }
static int64_t *value_in(Config *config, const Field *field) {
  return (int64_t *)((char *)config + field->offset);
}

static const Field *field_named(KernelKind kind, const char *name, size_t length) {
  for (const Field *field = fields; field < fields + COUNT(fields); field++)
    if (is_field_of(field, kind) && strlen(field->name) == length && !strncmp(field->name, name, length))
      return field;
  return nullptr;
}

static const char *unknown_field(Arena *arena, KernelKind kind, const char *name, size_t length) {
  Text text = {.arena = arena};
  text_printf(&text, "'%.*s' is none of its fields:", (int)length, name);
  for (const Field *field = fields; field < fields + COUNT(fields); field++)
    if (is_field_of(field, kind))
      text_printf(&text, " %s", field->name);
  return text_string(&text);
}

// Reads `name=number`. Returns why it cannot, or null.
static const char *read_field(const Kernel *kernel, const char *text, Config *config) {
  Arena *arena = kernel->pool->arena;
  text += strspn(text, blanks);
  size_t length = strcspn(text, "= \t");
  const Field *field = field_named(kernel->kind, text, length);
  if (!field)
    return unknown_field(arena, kernel->kind, text, length);
  const char *equals = text + length + strspn(text + length, blanks);
  char *end = nullptr;
  long number = *equals == '=' ? strtol(equals + 1, &end, 10) : 0;
  bool is_number = end && end != equals + 1 && !end[strspn(end, blanks)];
  if (!is_number || number < field->least || number > field->most)
    return arena_printf(arena, "its %s is not a number from %ld to %ld", field->name, (long)field->least,
                        (long)field->most);
  *value_in(config, field) = number;
  return nullptr;
}

static bool copies_directly(const Chip *chip, int64_t bytes) {
  const int *width = chip->direct_copy_bytes;
  while (*width && *width != bytes)
    width++;
  return *width;
}

// rock's own waves along K, and whether it holds A, suit only its own tile.
static bool names_the_tile(const char *text) {
  static const char *const names[] = {"m", "n", "k", "m_waves", "n_waves", "mma_size", "mma_depth"};
  for (const char *field = strchr(text, ':'); field; field = strchr(field, ',')) {
    field += 1 + strspn(field + 1, blanks);
    size_t length = strcspn(field, "= \t");
    for (int i = 0; i < COUNT(names); i++)
      if (strlen(names[i]) == length && !strncmp(names[i], field, length))
        return true;
  }
  return false;
}

bool is_named_config(const char *text) { return strchr(text, '='); }

const char *parse_named_config(const Chip *chip, const Kernel *kernel, const char *text, Config *out) {
  Arena *arena = kernel->pool->arena;
  const char *prefix = prefix_of(kernel->kind);
  text += strspn(text, blanks);
  if (strncmp(text, prefix, strlen(prefix)) != 0)
    return arena_printf(arena, "with named fields, it must start with '%s'", prefix);
  *out = choose_config(chip, kernel, SCHEDULE_FREE, 0);
  if (names_the_tile(text)) {
    out->tiling.k_waves = 1;
    out->tiling.holds_a = has_norm(kernel);
  }
  for (char *rest = arena_printf(arena, "%s", text + strlen(prefix)); rest;) {
    const char *fault = read_field(kernel, strsep(&rest, ","), out);
    if (fault)
      return fault;
  }
  if (out->tiling.direct && !copies_directly(chip, out->tiling.direct))
    return arena_printf(arena, "%s cannot load %ld bytes a lane straight into LDS", chip->name,
                        (long)out->tiling.direct);
  return config_fault(chip, kernel, out);
}

const char *named_config_text(const Kernel *kernel, Config config) {
  Text text = {.arena = kernel->pool->arena};
  const char *separator = prefix_of(kernel->kind);
  for (const Field *field = fields; field < fields + COUNT(fields); field++)
    if (is_field_of(field, kernel->kind)) {
      text_printf(&text, "%s%s=%ld", separator, field->name, (long)*value_in(&config, field));
      separator = ",";
    }
  return text_string(&text);
}
