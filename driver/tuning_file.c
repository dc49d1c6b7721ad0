#include "driver/tuning_file.h"

#include "runtime/files.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

static const char *const unit_keys[COST_UNIT_COUNT] = {"modelled_cycles", "microseconds"};

static bool same_kernel(const Measurement *a, const Measurement *b) {
  return !strcmp(a->kernel, b->kernel) && !strcmp(a->arch, b->arch);
}

Measurement *find_measurement(Measurements all, const Measurement *like) {
  for (Measurement *m = all.at; m < all.at + all.count; m++)
    if (m->unit == like->unit && same_kernel(m, like) && !strcmp(m->perf_config, like->perf_config))
      return m;
  return nullptr;
}

void add_measurement(Arena *arena, Measurements *all, Measurement measurement) {
  Measurement *known = find_measurement(*all, &measurement);
  if (!known)
    PUSH(arena, *all, measurement);
  else if (isfinite(known->cost))
    known->cost = isfinite(measurement.cost) ? fmin(known->cost, measurement.cost) : INFINITY;
}

Measurements best_measurements(Arena *arena, Measurements all) {
  Measurements best = {};
  for (const Measurement *m = all.at; m < all.at + all.count; m++) {
    if (!isfinite(m->cost))
      continue;
    int i = 0;
    while (i < best.count && !same_kernel(&best.at[i], m))
      i++;
    if (i == best.count)
      PUSH(arena, best, *m);
    else if (m->unit == best.at[i].unit ? m->cost < best.at[i].cost : m->unit > best.at[i].unit)
      best.at[i] = *m;
  }
  return best;
}

// The compiler joins these words into one option of its pipeline.
static bool read_word(Arena *arena, const json_t *trial, const char *key, const char **out_word) {
  const char *text = json_string_value(json_object_get(trial, key));
  *out_word = text ? arena_printf(arena, "%s", text) : nullptr;
  return text && *text && !strpbrk(text, "\"'{}; ");
}

static bool read_trial(Arena *arena, const json_t *trial, Measurement *out) {
  out->unit = json_object_get(trial, unit_keys[COST_MICROSECONDS]) ? COST_MICROSECONDS : COST_CYCLES;
  const json_t *cost = json_object_get(trial, unit_keys[out->unit]);
  out->cost = json_is_null(cost) ? INFINITY : json_number_value(cost);
  return out->cost > 0 && read_word(arena, trial, "arch", &out->arch) &&
         read_word(arena, trial, "kernel", &out->kernel) &&
         read_word(arena, trial, "perf_config", &out->perf_config) && !strchr(out->arch, '=') &&
         !strchr(out->kernel, '=');
}

static bool read_trials(Arena *arena, const json_t *root, const char *path, Measurements *all, Error *error) {
  json_int_t format = json_integer_value(json_object_get(root, "format"));
  const json_t *trials = json_object_get(root, "trials");
  if (format > TUNING_FORMAT)
    return fail(error, "%s has format %lld, but this rock reads only up to %d", path, format, TUNING_FORMAT);
  if (format < 1 || !json_is_array(trials))
    return fail(error, "%s is no tuning file: it needs a \"format\" and a list of \"trials\"", path);
  for (size_t i = 0; i < json_array_size(trials); i++) {
    Measurement measurement;
    if (!read_trial(arena, json_array_get(trials, i), &measurement))
      return fail(error,
                  "%s: trial %zu needs an arch, a kernel and a perf_config of one word each, and positive or "
                  "null %s or %s",
                  path, i, unit_keys[0], unit_keys[1]);
    add_measurement(arena, all, measurement);
  }
  return true;
}

bool tuning_file_read(Arena *arena, const char *path, Measurements *all, Error *error) {
  Mapping file;
  if (!map_file(path, &file, error))
    return false;
  size_t mark = byte_order_mark_bytes(file.bytes, file.size);
  json_error_t fault;
  json_t *root = json_loadb((const char *)file.bytes + mark, file.size - mark, 0, &fault);
  unmap(&file);
  bool ok = root ? read_trials(arena, root, path, all, error)
                 : fail(error, "%s:%d:%d: %s", path, fault.line, fault.column, fault.text);
  json_decref(root);
  return ok;
}

// One trial a line, which is easy to search and to compare.
bool tuning_file_write(Measurements all, const char *path, Error *error) {
  FileBatch batch = {};
  FILE *file = batch_open(&batch, path, error);
  if (!file)
    return batch_finish(&batch, false, error);
  fprintf(file, "{\"format\": %d, \"trials\": [", TUNING_FORMAT);
  for (const Measurement *m = all.at; m < all.at + all.count; m++) {
    json_t *trial =
        json_pack("{s:s, s:s, s:s, s:o}", "arch", m->arch, "kernel", m->kernel, "perf_config", m->perf_config,
                  unit_keys[m->unit], isfinite(m->cost) ? json_real(m->cost) : json_null());
    fputs(m == all.at ? "\n " : ",\n ", file);
    json_dumpf(trial, file, JSON_REAL_PRECISION(10));
    json_decref(trial);
  }
  fputs("\n]}\n", file);
  return batch_finish(&batch, true, error);
}
