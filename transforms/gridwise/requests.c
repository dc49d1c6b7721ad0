#include "transforms/gridwise/requests.h"

#include <string.h>

Requests parse_requests(Arena *arena, const char *option) {
  Requests requests = {};
  char *rest = arena_printf(arena, "%s", option);
  for (char *entry; (entry = strsep(&rest, ";"));) {
    bool starts_with_name = entry[strcspn(entry, "=:")] == '=';
    char *kernel = starts_with_name ? strsep(&entry, "=") : nullptr;
    if (*entry || kernel)
      PUSH(arena, requests, (Request){kernel, .text = entry});
  }
  return requests;
}

// A kernel's digest changes with its configuration, so a name may have any, or none.
static bool names_kernel(const char *name, const char *stem) {
  enum { DIGEST_DIGITS = 10 };
  if (strncmp(name, stem, strlen(stem)) != 0)
    return false;
  const char *digest = name + strlen(stem);
  return !*digest || (*digest == '_' && strlen(digest + 1) == DIGEST_DIGITS &&
                      strspn(digest + 1, "0123456789abcdef") == DIGEST_DIGITS);
}

static const char *requested_config(Requests requests, const Kernel *kernel) {
  const Request *best = nullptr;
  for (Request *request = requests.at; request < requests.at + requests.count; request++)
    if (request->kernel ? names_kernel(request->kernel, kernel_stem(kernel))
                        : perf_config_is_for(request->text, kernel->kind)) {
      request->applied = true;
      best = best && best->kernel && !request->kernel ? best : request;
    }
  return best ? best->text : "";
}

// A tuning file serves many graphs, and a name says only a kernel's shape, so what does not fit is passed
// over.
static const char *tuned_config(const Chip *chip, Kernel *kernel, const char *tuned) {
  Arena *arena = kernel->pool->arena;
  const char *key = arena_printf(arena, ";%s:%s=", chip->name, kernel_stem(kernel));
  const char *found = strstr(arena_printf(arena, ";%s", tuned), key);
  if (!found)
    return "";
  const char *text = arena_printf(arena, "%.*s", (int)strcspn(found + strlen(key), ";"), found + strlen(key));
  const char *fault = perf_config_is_for(text, kernel->kind)
                          ? parse_perf_config(chip, kernel, text, &(Config){})
                          : "it is for another kind of kernel";
  kernel_note(kernel, "%s",
              fault ? arena_printf(arena, "the tuned %s cannot work: %s", text, fault) : "tuned");
  return fault ? "" : text;
}

bool configure(const Chip *chip, Kernel *kernel, Requests requests, const Options *options, Config *out) {
  const Origin *origin = &kernel->origin;
  const char *text = requested_config(requests, kernel);
  if (!*text && origin->perf_config.ptr) {
    if (!mlirAttributeIsAString(origin->perf_config))
      return error_at(origin->location, "perf_config must be a string");
    text = string_copy(kernel->pool->arena, mlirStringAttrGetValue(origin->perf_config));
    // An attention that is not recognised, such as one over a single key, must still compile.
    if (kernel->kind == KERNEL_GEMM && perf_config_is_for(text, KERNEL_ATTENTION)) {
      kernel_note(kernel, "ignores '%s', since this matmul is no part of an attention", text);
      text = "";
    }
  }
  if (!*text && *options->tuned && !origin->schedule_version.ptr)
    text = tuned_config(chip, kernel, options->tuned);
  if (*text) {
    const char *fault = perf_config_is_for(text, kernel->kind) ? parse_perf_config(chip, kernel, text, out)
                                                               : "it is for another kind of kernel";
    if (!fault && kernel->kind == KERNEL_ATTENTION && options->key_splits)
      out->split = options->key_splits;
    return !fault || error_at(origin->location, "perf_config '%s' cannot work: %s", text, fault);
  }
  MlirAttribute version = origin->schedule_version;
  int64_t schedule = SCHEDULE_FREE;
  if (version.ptr)
    schedule = mlirAttributeIsAInteger(version) ? mlirIntegerAttrGetValueInt(version) : -1;
  if (schedule < 0 || schedule > LAST_ROCMLIR_SCHEDULE)
    return error_at(origin->location, "schedule_version must be 1, 2, 3 or 4");
  *out = choose_config(chip, kernel, (int)schedule, options->key_splits);
  return true;
}

bool check_all_applied(MlirLocation location, Requests requests) {
  for (const Request *request = requests.at; request < requests.at + requests.count; request++) {
    if (request->applied)
      continue;
    if (request->kernel)
      return error_at(location, "perf_config '%s' cannot work: the graph has no GEMM or attention named %s",
                      request->text, request->kernel);
    return error_at(location, "perf_config '%s' cannot work: the graph has no %s", request->text,
                    perf_config_is_for(request->text, KERNEL_GEMM) ? "GEMM" : "attention");
  }
  return true;
}
