#include "transforms/gridwise/requests.h"

#include <string.h>

Requests parse_requests(Arena *arena, const char *option) {
  Requests requests = {};
  char *rest = arena_printf(arena, "%s", option);
  for (char *entry; (entry = strsep(&rest, ";"));) {
    bool starts_with_name = entry[strcspn(entry, "=:")] == '=';
    char *kernel = starts_with_name ? strsep(&entry, "=") : nullptr;
    if (*entry || kernel)
      PUSH(arena, requests, (Request){.kernel = kernel, .text = entry});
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

static bool is_for_kind(const char *text, const Kernel *kernel) {
  return is_for_chains(text) == is_chain(kernel);
}

static const char *fault_of(const Chip *chip, const Kernel *kernel, const char *text, Config *out) {
  return is_for_kind(text, kernel) ? parse_perf_config(chip, kernel, text, out)
                                   : "it is for another kind of kernel";
}

// A kernel answers to its own name, and after that to those of the products that were merged into it.
static Strings names_of(const Kernel *kernel) {
  Strings names = {};
  PUSH(kernel->pool->arena, names, kernel_stem(kernel));
  for (int i = 0; i < kernel->origin.replaces.count; i++)
    PUSH(kernel->pool->arena, names, kernel->origin.replaces.at[i]);
  return names;
}

// From the most particular.
typedef enum { BY_OWN_NAME, BY_FORMER_NAME, BY_KIND, NO_MATCH } Match;

static Match match_of(const Request *request, const Kernel *kernel, Strings names) {
  for (int i = 0; request->kernel && i < names.count; i++)
    if (names_kernel(request->kernel, names.at[i]))
      return i ? BY_FORMER_NAME : BY_OWN_NAME;
  bool holds_gemms = kernel->kind == KERNEL_GEMM_GEMM;
  return !request->kernel && (is_for_kind(request->text, kernel) || holds_gemms) ? BY_KIND : NO_MATCH;
}

static const char *requested_config(Requests requests, const Kernel *kernel, Match *out_match) {
  Strings names = names_of(kernel);
  const char *best = "";
  *out_match = NO_MATCH;
  for (Request *request = requests.at; request < requests.at + requests.count; request++) {
    Match match = match_of(request, kernel, names);
    if (match == NO_MATCH)
      continue;
    request->applied = true;
    if (match <= *out_match) {
      *out_match = match;
      best = request->text;
    }
  }
  return best;
}

// A tuning file serves many graphs, and a name says only a kernel's shape, so what does not fit is passed
// over.
static const char *tuned_config(const Chip *chip, Kernel *kernel, const char *tuned) {
  Arena *arena = kernel->pool->arena;
  Strings names = names_of(kernel);
  for (int i = 0; i < names.count; i++) {
    const char *key = arena_printf(arena, ";%s:%s=", chip->name, names.at[i]);
    const char *found = strstr(arena_printf(arena, ";%s", tuned), key);
    if (!found)
      continue;
    const char *text =
        arena_printf(arena, "%.*s", (int)strcspn(found + strlen(key), ";"), found + strlen(key));
    const char *fault = fault_of(chip, kernel, text, &(Config){});
    kernel_note(kernel, "%s",
                fault ? arena_printf(arena, "the tuned %s cannot work: %s", text, fault) : "tuned");
    return fault ? "" : text;
  }
  return "";
}

// Whether a GEMM's string fails only for what fusion has added to it, which whoever wrote it could not know.
static bool suits_unmerged(const Chip *chip, const Kernel *kernel, const char *text) {
  if (!kernel->origin.replaces.count || is_for_chains(text))
    return false;
  Kernel plain = *kernel;
  plain.kind = KERNEL_GEMM;
  plain.extents.of[AXIS_S] = 1;
  plain.regions[REGION_A] = expr_like(kernel->regions[REGION_A], 0);
  plain.regions[REGION_V] = nullptr;
  return !parse_perf_config(chip, &plain, text, &(Config){});
}

// Likewise for the narrower types that its operands were found to have.
static bool suits_stated_types(const Chip *chip, const Kernel *kernel, const char *text) {
  if (!kernel->origin.stated_type.ptr)
    return false;
  Kernel stated = *kernel;
  stated.regions[REGION_A] = stated.regions[REGION_B] =
      expr_real(kernel->pool, kernel->origin.stated_type, 0);
  stated.scales[REGION_A] = stated.scales[REGION_B] = nullptr;
  return !fault_of(chip, &stated, text, &(Config){});
}

static bool choose_freely(const Chip *chip, Kernel *kernel, const Kernel *whole, const Options *options,
                          bool may_split, Config *out) {
  MlirAttribute version = kernel->origin.schedule_version;
  int64_t schedule = SCHEDULE_FREE;
  if (version.ptr)
    schedule = mlirAttributeIsAInteger(version) ? mlirIntegerAttrGetValueInt(version) : -1;
  if (schedule < 0 || schedule > LAST_ROCMLIR_SCHEDULE)
    return error_at(kernel->origin.location, "schedule_version must be 1, 2, 3 or 4");
  int split = kernel->kind == KERNEL_ATTENTION ? options->key_splits : 0;
  *out = choose_config(chip, whole, (int)schedule, may_split && !kernel->reduced ? split : 1);
  if (!out->split)
    return error_at(kernel->origin.location, "no tiling of this kernel fits %s", chip->name);
  return true;
}

bool configure(const Chip *chip, Kernel *kernel, const Kernel *whole, Requests requests,
               const Options *options, bool may_split, Config *out) {
  const Origin *origin = &kernel->origin;
  Match match;
  const char *text = requested_config(requests, kernel, &match);
  bool is_attribute = !*text && origin->perf_config.ptr;
  if (is_attribute) {
    if (!mlirAttributeIsAString(origin->perf_config))
      return error_at(origin->location, "perf_config must be a string");
    text = string_copy(kernel->pool->arena, mlirStringAttrGetValue(origin->perf_config));
    // An attention that is not recognised, such as one over a single key, must still compile.
    if (kernel->kind == KERNEL_GEMM && is_for_chains(text)) {
      kernel_note(kernel, "ignores '%s', since this matmul is no part of an attention", text);
      text = "";
    }
  }
  if (!*text && *options->tuned && !origin->schedule_version.ptr)
    text = tuned_config(chip, kernel, options->tuned);
  if (!*text)
    return choose_freely(chip, kernel, whole, options, may_split, out);
  const char *fault = fault_of(chip, kernel, text, out);
  bool is_for_attentions =
      (match == BY_KIND || is_attribute) && kernel->kind == KERNEL_GEMM_GEMM && is_for_chains(text);
  bool is_excused = match != BY_OWN_NAME && (is_for_attentions || suits_unmerged(chip, kernel, text));
  if (fault && (is_excused || suits_stated_types(chip, kernel, text))) {
    kernel_note(kernel, "ignores '%s', which cannot work with all that is fused here: %s", text, fault);
    return choose_freely(chip, kernel, whole, options, may_split, out);
  }
  if (!fault && kernel->kind == KERNEL_ATTENTION && options->key_splits && !kernel->reduced)
    out->split = options->key_splits;
  if (fault)
    return error_at(origin->location, "perf_config '%s' cannot work: %s", text, fault);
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
                    is_for_chains(request->text) ? "attention" : "GEMM");
  }
  return true;
}
