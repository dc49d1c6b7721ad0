// rock-c/Compiler.h
#include "rock-c/Compiler.h"

#include "driver/cache.h"
#include "driver/compile.h"
#include "driver/diagnostics.h"
#include "runtime/api.h"
#include "support/stack.h"

#include <stdlib.h>

const char *rockCompilerGetVersion(void) { return ROCK_VERSION; }

RockOptionInfo rockOptionGetInfo(int index) {
  return index >= 0 && index < OPTION_COUNT ? option_info(index) : (RockOptionInfo){};
}

RockError rockOptionsCheck(RockOptions options) {
  Arena arena = {};
  Error error;
  bool valid = read_options(&arena, options, &(CompileOptions){}, &error);
  arena_free(&arena);
  return rock_result(valid, &error);
}

static bool compile_afresh(Source *source, const RockObserver *observer, Bundle *out_bundle) {
  Compiled compiled = {};
  bool ok = source_parse(source) && compile(source, observer, &compiled);
  if (ok)
    *out_bundle = compiled_detach(source, &compiled);
  compiled_free(&compiled);
  return ok;
}

static bool compile_or_recall(Source *source, const RockObserver *observer, Bundle *out_bundle) {
  const char *cache = option_value(&source->options, OPTION_CACHE);
  if (!cache)
    return compile_afresh(source, observer, out_bundle);
  const char *entry = cache_entry_for(source, cache);
  bool wants_more = option_value(&source->options, OPTION_SAVE_TEMPS) ||
                    (observer && (observer->explanation || observer->picture));
  if (!wants_more && cache_load(entry, out_bundle)) {
    text_printf(&source->diagnostics, "remark: taken from the cache, %s\n", entry);
    return true;
  }
  if (!compile_afresh(source, observer, out_bundle))
    return false;
  Error error;
  if (!cache_store(entry, out_bundle, &error))
    text_printf(&source->diagnostics, "warning: not cached: %s\n", error.message);
  return true;
}

RockError rockCompile(RockSource given, RockOptions options, const RockObserver *observer,
                      RockBundle *outBundle) {
  *outBundle = (RockBundle){};
  Bundle *bundle = calloc(1, sizeof *bundle);
  if (!bundle)
    return rock_error("error: out of memory");
  Source source;
  bool ok = source_open(given, options, &source) && compile_or_recall(&source, observer, bundle);
  if (ok)
    outBundle->ptr = bundle;
  else
    free(bundle);
  return source_finish(&source, ok, observer);
}

static bool can_be_tiled(void *source) {
  MlirOperation tiled = lowered_copy(source, "gridwise");
  if (tiled.ptr)
    mlirOperationDestroy(tiled);
  return tiled.ptr;
}

RockError rockCheckPerfConfig(RockSource given, RockOptions options, const char *perfConfig) {
  Arena arena = {};
  LIST(RockOption) all = {};
  for (int i = 0; i <= options.count; i++)
    PUSH(&arena, all, i < options.count ? options.at[i] : (RockOption){"perf-config", perfConfig});
  Source source;
  bool ok = source_open(given, (RockOptions){all.at, all.count}, &source) && source_parse(&source) &&
            on_large_stack(can_be_tiled, &source);
  arena_free(&arena);
  return source_finish(&source, ok, nullptr);
}

void rockBundleAttachFile(RockBundle handle, const char *name, const void *data, size_t bytes) {
  Bundle *bundle = bundle_of(handle);
  Arena *arena = &bundle->arena;
  PUSH(arena, bundle->extras,
       (BundleFile){arena_printf(arena, "%s", name), arena_copy(arena, data, bytes), bytes});
}
