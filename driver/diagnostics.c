#include "driver/diagnostics.h"

#include "support/numbers.h"
#include "support/passes.h"

#include "mlir-c/Diagnostics.h"

#include <stdlib.h>
#include <string.h>

// Constants make lines, and messages that quote ops, megabytes long.
enum { MAX_SHOWN_COLUMNS = 160, MAX_MESSAGE_BYTES = 2000 };

typedef struct {
  MlirStringRef file;
  int line, column;
} Place;

typedef LIST(Place) Places;

static void collect_places(Arena *arena, MlirLocation location, Places *places) {
  if (mlirLocationIsAFileLineColRange(location)) {
    PUSH(arena, *places,
         (Place){mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(location)),
                 mlirLocationFileLineColRangeGetStartLine(location),
                 mlirLocationFileLineColRangeGetStartColumn(location)});
  } else if (mlirLocationIsAName(location)) {
    collect_places(arena, mlirLocationNameGetChildLoc(location), places);
  } else if (mlirLocationIsACallSite(location)) {
    collect_places(arena, mlirLocationCallSiteGetCallee(location), places);
  } else if (mlirLocationIsAFused(location)) {
    int count = (int)mlirLocationFusedGetNumLocations(location);
    MlirLocation *parts = NEW(arena, MlirLocation, count);
    mlirLocationFusedGetLocations(location, parts);
    for (int i = 0; i < count; i++)
      collect_places(arena, parts[i], places);
  }
}

// MLIR calls whatever it parses from memory "-". Other names come from the source's own loc(...).
static bool is_in_source(Place place) { return !place.line || string_is(place.file, "-"); }

static const char *file_name(Source *source, Place place) {
  return is_in_source(place) ? source->name : string_copy(&source->arena, place.file);
}

static void quote_line(Source *source, Place place) {
  const char *line = is_in_source(place) ? source->text : nullptr;
  for (int number = 1; line && number < place.line; number++)
    line = (line = strchr(line, '\n')) ? line + 1 : nullptr;
  if (!line)
    return;
  int length = (int)strcspn(line, "\r\n"), caret = (int)smaller(larger(place.column - 1, 0), length);
  int first = caret < MAX_SHOWN_COLUMNS ? 0 : caret - MAX_SHOWN_COLUMNS / 2;
  int end = (int)smaller(length, first + MAX_SHOWN_COLUMNS);
  text_printf(&source->diagnostics, "%.*s%s\n", end - first, line + first, end < length ? "..." : "");
  for (int i = first; i < caret; i++)
    text_printf(&source->diagnostics, line[i] == '\t' ? "\t" : " ");
  text_printf(&source->diagnostics, "^\n");
}

// Returns the place, so that a note on the same spot need not show the line again.
static Place write_diagnostic(Source *source, MlirDiagnostic diagnostic, Place shown) {
  static const char *const severities[] = {[MlirDiagnosticError] = "error",
                                           [MlirDiagnosticWarning] = "warning",
                                           [MlirDiagnosticNote] = "note",
                                           [MlirDiagnosticRemark] = "remark"};
  Text message = {.arena = &source->arena};
  mlirDiagnosticPrint(diagnostic, append_to_text, &message);
  if (strstr(text_string(&message), "see current operation") == text_string(&message))
    return shown; // the user's line says more than the op's generic form
  Places places = {};
  collect_places(&source->arena, mlirDiagnosticGetLocation(diagnostic), &places);
  Place place = places.count ? places.at[0] : (Place){};
  text_printf(&source->diagnostics, place.line ? "%s:%d:%d" : "%s", file_name(source, place), place.line,
              place.column);
  text_printf(&source->diagnostics, ": %s: %.*s\n", severities[mlirDiagnosticGetSeverity(diagnostic)],
              MAX_MESSAGE_BYTES, text_string(&message));
  if (place.line && (place.line != shown.line || place.column != shown.column))
    quote_line(source, place);
  return place;
}

static MlirLogicalResult gather(MlirDiagnostic diagnostic, void *source) {
  Place shown = write_diagnostic(source, diagnostic, (Place){});
  for (int i = 0; i < mlirDiagnosticGetNumNotes(diagnostic); i++)
    shown = write_diagnostic(source, mlirDiagnosticGetNote(diagnostic, i), shown);
  return mlirLogicalResultSuccess();
}

void gather_diagnostics(Source *source) {
  mlirContextAttachDiagnosticHandler(source->context, gather, source, nullptr);
}

bool source_error(Source *source, const Error *error) {
  text_printf(&source->diagnostics, "error: %s\n", error->message);
  return false;
}

static bool same_file(Place a, Place b) { return mlirStringRefEqual(a.file, b.file); }

static int by_file_and_line(const void *left, const void *right) {
  const Place *a = left, *b = right;
  int order = memcmp(a->file.data, b->file.data, (size_t)smaller(a->file.length, b->file.length));
  if (same_file(*a, *b))
    return a->line - b->line;
  return order ? order : (int)a->file.length - (int)b->file.length;
}

const char *source_lines(Source *source, MlirLocation location) {
  Places places = {};
  collect_places(&source->arena, location, &places);
  if (!places.count)
    return source->name;
  qsort(places.at, (size_t)places.count, sizeof(Place), by_file_and_line);
  Text text = {.arena = &source->arena};
  for (const Place *first = places.at, *end = first + places.count, *last; first < end; first = last + 1) {
    for (last = first; last + 1 < end && same_file(last[1], *first) && last[1].line <= last->line + 1;)
      last++;
    text_printf(&text, "%s", first > places.at ? ", " : "");
    if (first == places.at || !same_file(first[-1], *first))
      text_printf(&text, "%s:", file_name(source, *first));
    text_printf(&text, first->line < last->line ? "%d-%d" : "%d", first->line, last->line);
  }
  return text_string(&text);
}
