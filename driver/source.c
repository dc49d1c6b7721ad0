#include "driver/source.h"

#include "driver/diagnostics.h"
#include "driver/libraries.h"
#include "driver/newer_tosa.h"
#include "driver/register.h"
#include "driver/screen.h"
#include "runtime/api.h"
#include "support/stack.h"
#include "transforms/passes.h"

#include <string.h>
#include <unistd.h>

bool source_open(RockSource given, RockOptions options, Source *out_source) {
  Source *source = out_source;
  const char *name = given.name ? given.name : "";
  *source = (Source){.name = strcmp(name, "-") != 0 ? name : "<stdin>", .diagnostics.arena = &source->arena};
  Error error;
  if (!read_options(&source->arena, options, &source->options, &error) ||
      !load_option_files(&source->arena, &source->options, &error) ||
      (!given.data && !map_file(name, &source->file, &error)))
    return source_error(source, &error);
  source->bytes = given.data ? mlirStringRefCreate(given.data, given.bytes)
                             : mlirStringRefCreate((const char *)source->file.bytes, source->file.size);
  return true;
}

static bool starts_with(MlirStringRef bytes, const char *prefix) {
  return bytes.length >= strlen(prefix) && !memcmp(bytes.data, prefix, strlen(prefix));
}

// MLIR's lexer needs a final zero. A mapped file has one, unless it fills its last page.
static void prepare_text(Source *source) {
  size_t mark = byte_order_mark_bytes(source->bytes.data, source->bytes.length);
  size_t length = source->bytes.length - mark;
  if (source->file.size % (size_t)getpagesize()) {
    source->text = source->bytes.data + mark;
  } else {
    char *copy = arena_alloc(&source->arena, length + 1);
    source->text = copy && length ? memcpy(copy, source->bytes.data + mark, length) : copy;
    unmap(&source->file);
  }
  source->bytes = mlirStringRefCreate(source->text, length);
  if (source->text)
    source->bytes = without_newer_defaults(&source->arena, source->bytes);
}

// A verifier's message starts with the op's name in quotes. Any other is the parser's.
static void suggest_generic_form(Source *source) {
  const char *said = text_string(&source->diagnostics);
  if (!source->text || (strstr(said, "tosa.") && !strstr(said, "error: '")))
    text_printf(&source->diagnostics,
                "note: TOSA's syntax and bytecode changed after MLIR 22; if a newer MLIR "
                "wrote this, export it as text in the generic form\n");
}

static bool parse(void *argument) {
  Source *source = argument;
  Error error;
  if (!libraries_are_ours(&error))
    return source_error(source, &error);
  if (starts_with(source->bytes, "\xff\xfe") || starts_with(source->bytes, "\xfe\xff"))
    return fail(&error, "%s is in UTF-16; save it as UTF-8", source->name) || source_error(source, &error);
  if (!starts_with(source->bytes, "ML\xefR"))
    prepare_text(source);
  if (!source->bytes.data)
    return fail(&error, "there is no memory to read %s", source->name) || source_error(source, &error);
  source->context = rock_context_create();
  gather_diagnostics(source);
  if (source->text && !screen_text(&source->arena, source->context, source->bytes.data))
    return false;
  MlirModule module = mlirModuleCreateParse(source->context, source->bytes);
  if (!source->text)
    unmap(&source->file); // MLIR has copied the weights, and there are no lines to quote
  source->bytes = (MlirStringRef){};
  if (!module.ptr) {
    suggest_generic_form(source);
    return false;
  }
  source->module = mlirModuleGetOperation(module);
  const OptionValues *of = source->options.of;
  return translate_migraphx(&source->arena, source->module) &&
         settle_entries(source->module, of[OPTION_ENTRY], of[OPTION_SHAPE], of[OPTION_SIZE],
                        of[OPTION_ALIAS]);
}

bool source_parse(Source *source) {
  bool parsed = on_large_stack(parse, source);
  if (!parsed && !source->diagnostics.length)
    text_printf(&source->diagnostics, "error: MLIR refused the graph and gave no reason, as it does for a "
                                      "tosa.pad whose padding is not a constant\n");
  return parsed;
}

static void source_close(Source *source) {
  if (source->module.ptr)
    mlirOperationDestroy(source->module);
  if (source->context.ptr)
    mlirContextDestroy(source->context);
  unmap(&source->file);
  arena_free(&source->arena);
}

RockError source_finish(Source *source, bool succeeded, const RockObserver *observer) {
  Text *said = &source->diagnostics;
  if (said->length)
    said->chars[said->length - 1] = '\0'; // the last newline
  if (succeeded && said->length && observer && observer->diagnostics)
    observer->diagnostics(said->chars, observer->userData);
  RockError error = succeeded ? (RockError){} : rock_error(text_string(said));
  source_close(source);
  return error;
}
