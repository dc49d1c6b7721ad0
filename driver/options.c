#include "driver/options.h"

#include "driver/tuning_file.h"
#include "support/text.h"

#include <string.h>

static bool on_or_off(const char *text) { return !strcmp(text, "on") || !strcmp(text, "off"); }
static bool not_empty(const char *text) { return *text; }

static bool split_valid(const char *text) {
  return !strcmp(text, "off") || !strcmp(text, "auto") || (!text[strspn(text, "0123456789")] && *text > '0');
}

static const struct {
  RockOptionInfo info;
  const char *in_pipeline; // the pass option that it sets; a switch's comes with its value
  bool (*valid)(const char *value);
  const char *takes;
} rows[OPTION_COUNT] = {
    [OPTION_ARCH] = {{"arch", "CHIP", "the chip (default: the source's, or else gfx950)", false, true},
                     .in_pipeline = "arch"},
    [OPTION_ENTRY] =
        {.info = {"entry", "NAME",
                  "compile this function (default: those marked rock.kernel, or else the public ones)", true,
                  true}},
    [OPTION_SHAPE] = {{"shape", "ARG=1x128",
                       "give the `?` dimensions of argument number ARG numbers, or names: 0=BxSx64", true,
                       true},
                      .valid = shape_setting_valid,
                      .takes = "an argument's number and its shape, as in 0=1x128"},
    [OPTION_ALIAS] = {{"alias", "RESULT=ARG", "make a result update an argument in place, by their numbers",
                       true, true},
                      .valid = alias_setting_valid,
                      .takes = "the numbers of a result and an argument, as in 1=3"},
    [OPTION_PERF_CONFIG] = {{"perf-config", "S",
                             "tiles and schedule, in rock's form or rocMLIR's; KERNEL=S sets one kernel",
                             true, true},
                            .in_pipeline = "perf-config"},
    [OPTION_TUNING] = {{"tuning", "FILE", "take configurations from a file of rock-tune's", true, true},
                       "tuned",
                       not_empty,
                       "a file"},
    [OPTION_LDS_TRANSPOSE] = {{"lds-transpose", "T", "`on` or `off`: whether to use transposed LDS reads",
                               false, true},
                              "lds-transpose",
                              on_or_off,
                              "on or off"},
    [OPTION_SPLIT_KV] = {{"split-kv", "N", "`off`, `auto` or a number: how attention shares out its keys",
                          false, true},
                         "split-kv",
                         split_valid,
                         "off, auto or a number of splits"},
    [OPTION_NO_FUSE] = {{"no-fuse", nullptr, "give each op a kernel of its own, for comparison", false, true},
                        .in_pipeline = "fuse=off"},
    [OPTION_SAVE_TEMPS] = {.info = {"save-temps", nullptr,
                                    "add each level's IR and the assembly to the bundle", false, false}},
    [OPTION_CACHE] = {{"cache", "DIR", "keep compiled bundles in this folder, and take them from there",
                       false, false},
                      .valid = not_empty,
                      .takes = "a folder"},
    [OPTION_SIZE] =
        {{"size", "S=16..4096/16", "the range of a name in a shape, and what it is a multiple of", true,
          true},
         .valid = size_setting_valid,
         .takes =
             "a name with no x and a rising range from 1 on, as in B=1..64 or S=16..4096/16, or a number"},
    [OPTION_ONE_KERNEL] = {{"one-kernel", nullptr,
                            "make one kernel with no workspace, as MIGraphX needs, or fail", false, true},
                           .in_pipeline = "one-kernel=on"},
};

RockOptionInfo option_info(Option option) { return rows[option].info; }

static bool read_option(Arena *arena, RockOption given, CompileOptions *options, Error *error) {
  int option = 0;
  while (option < OPTION_COUNT && !(given.name && !strcmp(rows[option].info.name, given.name)))
    option++;
  if (option == OPTION_COUNT)
    return fail(error, "unknown option '%s'", given.name ? given.name : "");
  if (!given.value != !rows[option].info.placeholder)
    return fail(error, "--%s %s", given.name, given.value ? "takes no value" : "needs a value");
  const char *value = given.value ? given.value : "";
  if (rows[option].valid && !rows[option].valid(value))
    return fail(error, "--%s is '%s', but takes %s", given.name, value, rows[option].takes);
  // MLIR's pipeline syntax has quotes but no escapes, so a value must not hold what would end it.
  if (rows[option].in_pipeline && option != OPTION_TUNING && strpbrk(value, "\"'{}"))
    return fail(error, "--%s is '%s', which holds a quote or a brace", given.name, value);
  if (!rows[option].info.repeats)
    options->of[option] = (OptionValues){};
  PUSH(arena, options->of[option], value);
  return true;
}

bool read_options(Arena *arena, RockOptions given, CompileOptions *out_options, Error *error) {
  *out_options = (CompileOptions){};
  for (int i = 0; i < given.count; i++)
    if (!read_option(arena, given.at[i], out_options, error))
      return false;
  return true;
}

bool load_option_files(Arena *arena, CompileOptions *options, Error *error) {
  OptionValues *values = &options->of[OPTION_TUNING];
  Measurements all = {};
  for (int i = 0; i < values->count; i++)
    if (!tuning_file_read(arena, values->at[i], &all, error))
      return false;
  Measurements best = best_measurements(arena, all);
  *values = (OptionValues){};
  for (const Measurement *m = best.at; m < best.at + best.count; m++)
    PUSH(arena, *values, arena_printf(arena, "%s:%s=%s", m->arch, m->kernel, m->perf_config));
  return true;
}

const char *option_value(const CompileOptions *options, Option option) {
  return options->of[option].count ? options->of[option].at[0] : nullptr;
}

const char *pipeline_until(Arena *arena, const CompileOptions *options, const char *level) {
  Text text = {.arena = arena};
  text_printf(&text, "rock-pipeline{until=%s", level);
  for (int option = 0; option < OPTION_COUNT; option++) {
    OptionValues values = options->of[option];
    if (!values.count || !rows[option].in_pipeline)
      continue;
    text_printf(&text, " %s", rows[option].in_pipeline);
    for (int i = 0; rows[option].info.placeholder && i < values.count; i++)
      text_printf(&text, "%s%s%s", i ? ";" : "=\"", values.at[i], i == values.count - 1 ? "\"" : "");
  }
  text_printf(&text, "}");
  return text_string(&text);
}
