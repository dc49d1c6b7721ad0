#include "driver/compile.h"

#include "dialect/arch.h"
#include "draw/draw.h"
#include "driver/explain.h"
#include "driver/host.h"
#include "support/passes.h"
#include "target/binary.h"

#include <string.h>

static const char *const levels[] = {"kernel", "gridwise", "blockwise", "threadwise", "target"};

static bool made_of(const char *text, const char *characters) { return !text[strspn(text, characters)]; }

static bool is_one_of(const char *text, const char *first, const char *second) {
  return !strcmp(text, first) || !strcmp(text, second);
}

bool compile_options_valid(const CompileOptions *options, Error *error) {
  const char *split = options->split_kv;
  if (options->lds_transpose && !is_one_of(options->lds_transpose, "on", "off"))
    return fail(error, "--lds-transpose is '%s', but takes on or off", options->lds_transpose);
  if (split && !is_one_of(split, "off", "auto") && !(made_of(split, "0123456789") && *split > '0'))
    return fail(error, "--split-kv is '%s', but takes off, auto or a number of splits", split);
  for (int i = 0; i < options->shapes.count; i++)
    if (!shape_setting_valid(options->shapes.at[i], error))
      return false;
  for (int i = 0; i < options->aliases.count; i++)
    if (!alias_setting_valid(options->aliases.at[i], error))
      return false;
  return true;
}

// MLIR's pipeline syntax has quotes but no escapes, so a value must not hold what would end it.
static bool append_option(Text *pass, const char *name, const char *value, Error *error) {
  if (value && strpbrk(value, "\"'{}"))
    return fail(error, "--%s is '%s', which holds a quote or a brace", name, value);
  if (value)
    text_printf(pass, " %s=\"%s\"", name, value);
  return true;
}

// A null level runs to the end.
static bool lower_until(Source *source, MlirOperation module, const CompileOptions *options,
                        const char *level) {
  Text pass = {.arena = &source->arena}, configs = pass;
  for (int i = 0; i < options->perf_configs.count; i++)
    text_printf(&configs, "%s%s", i ? ";" : "", options->perf_configs.at[i]);
  Error error;
  bool spelled = append_option(&pass, "arch", options->arch, &error) &&
                 append_option(&pass, "perf-config", configs.chars, &error) &&
                 append_option(&pass, "lds-transpose", options->lds_transpose, &error) &&
                 append_option(&pass, "split-kv", options->split_kv, &error) &&
                 append_option(&pass, "fuse", options->no_fuse ? "off" : nullptr, &error) &&
                 append_option(&pass, "until", level, &error);
  if (!spelled)
    return source_error(source, &error);
  return run_passes(module, arena_printf(&source->arena, "rock-pipeline{%s}", text_string(&pass)));
}

static void keep(Bundle *bundle, const char *name, Text text) {
  PUSH(&bundle->arena, bundle->extras, (BundleFile){name, text_string(&text), text.length});
}

static bool lower_keeping_levels(Source *source, MlirOperation module, const CompileOptions *options,
                                 Bundle *bundle) {
  for (int i = 0; i < COUNT(levels); i++) {
    if (!lower_until(source, module, options, levels[i]))
      return false;
    Text ir = {.arena = &bundle->arena};
    mlirOperationPrint(module, append_to_text, &ir);
    keep(bundle, arena_printf(&bundle->arena, "%d-%s.mlir", i + 1, levels[i]), ir);
  }
  Text assembly = {.arena = &bundle->arena};
  if (!compile_to_assembly(module, chip_of(module), &assembly))
    return false;
  keep(bundle, "kernels.s", assembly);
  return true;
}

static const char *draw(Source *source, const CompileOptions *options) {
  MlirOperation module = mlirOperationClone(mlirModuleGetOperation(source->module));
  const char *picture =
      lower_until(source, module, options, "blockwise") ? draw_lds_reads(&source->arena, module) : nullptr;
  mlirOperationDestroy(module);
  return picture;
}

bool compile(Source *source, const CompileOptions *options, Compiled *out_compiled) {
  *out_compiled = (Compiled){};
  if (!settle_entries(mlirModuleGetOperation(source->module), options->entries, options->shapes,
                      options->aliases))
    return false;
  if (options->draw && !(out_compiled->picture = draw(source, options)))
    return false;
  Bundle *bundle = &out_compiled->bundle;
  MlirOperation module = mlirOperationClone(mlirModuleGetOperation(source->module));
  bool ok =
      (!options->save_temps || lower_keeping_levels(source, module, options, bundle)) &&
      lower_until(source, module, options, nullptr) &&
      read_host_code(module, chip_of(module), options->entries.count, bundle, &out_compiled->main_function);
  if (ok && options->explain)
    ok = (out_compiled->explanation = explain(source, module, chip_of(module), out_compiled));
  mlirOperationDestroy(module);
  return ok;
}
