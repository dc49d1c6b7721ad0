// Writes a bundle's folder, so that at every moment it holds a whole bundle, the earlier or the new one:
//   1. the files are written under staged names, and one rename puts in a launch.json that uses those;
//   2. what the earlier bundle alone had goes;
//   3. each file gets its own name too, and a second rename puts in the final launch.json;
//   4. the staged names go.
// A launch.json lists under "files" what rock may later remove. Writers take turns, so any staged file that
// one finds was left by a process that died.
#include "runtime/bundle.h"

#include "runtime/folder.h"
#include "support/text.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

static const char manifest_name[] = "launch.json";
static const char staged_names[] = "@(.new-+([0-9a-f])-*|launch.json.part+([0-9]))";

typedef struct {
  Arena arena;
  const char *folder;
  const char *prefix; // of the names in the manifest that is being made
  LIST(BundleFile) files;
  FolderLock lock;
  Error *error;
} Writer;

static const char *path_of(Writer *w, const char *name) {
  return arena_printf(&w->arena, "%s/%s", w->folder, name);
}

static const char *prefixed(Writer *w, const char *name) {
  return arena_printf(&w->arena, "%s%s", w->prefix, name);
}

static json_t *number_json(int64_t number, const Formula *formula) {
  return formula ? json_string(formula->text) : json_integer(number);
}

static json_t *extents_json(const int64_t *extents, int count, const Formula *const *formulas) {
  json_t *list = json_array();
  for (int i = 0; i < count; i++)
    json_array_append_new(list, number_json(extents[i], formulas ? formulas[i] : nullptr));
  return list;
}

static json_t *indices_json(BufferIndices indices) {
  json_t *list = json_array();
  for (int i = 0; i < indices.count; i++)
    json_array_append_new(list, json_integer(indices.at[i]));
  return list;
}

static json_t *argument_json(const LaunchArgument *argument) {
  const TensorMap *map = &argument->map;
  switch (argument->kind) {
  case ARGUMENT_F32: return json_real(argument->real);
  case ARGUMENT_TENSOR_MAP:
    return json_pack("{s:I, s:I, s:I, s:o, s:o, s:o, s:I}", "buffer", (json_int_t)argument->integer, "offset",
                     (json_int_t)map->offset, "element_bytes", (json_int_t)map->element_bytes, "extents",
                     extents_json(map->extents, map->rank, argument->map_extents), "strides",
                     extents_json(map->strides, map->rank - 1, nullptr), "box",
                     extents_json(map->box, map->rank, nullptr), "swizzle", (json_int_t)map->swizzle);
  default: return number_json(argument->integer, argument->formula);
  }
}

static json_t *unless_zero(int64_t number) { return number ? json_integer(number) : nullptr; }

// Null if JSON cannot say it: a name that is not UTF-8, or a float that is not finite.
static json_t *launch_json(const Launch *launch) {
  json_t *arguments = json_array();
  bool ok = true;
  for (int i = 0; i < launch->arguments.count; i++) {
    const LaunchArgument *argument = &launch->arguments.at[i];
    json_t *json = json_pack("{s:o}", argument_key(argument->kind), argument_json(argument));
    ok &= json_array_append_new(arguments, json) == 0;
  }
  json_t *json =
      json_pack("{s:s, s:o, s:o, s:I, s:O, s:o*, s:o*, s:o*, s:o*, s:o*}", "kernel", launch->kernel, "grid",
                extents_json(launch->grid, 3, (const Formula *[3]){launch->workgroups}), "block",
                extents_json(launch->block, 3, nullptr), "dynamic_lds", (json_int_t)launch->dynamic_lds,
                "arguments", ok ? arguments : nullptr, "combine", launch->combine ? json_true() : nullptr,
                "early", launch->early ? json_true() : nullptr, "bytes", unless_zero(launch->bytes), "flops",
                unless_zero(launch->flops), "ideal_cycles", unless_zero(launch->ideal_cycles));
  json_decref(arguments);
  return json;
}

static bool add_launches(Writer *w, Launches launches, json_t *json) {
  json_t *list = json_array();
  json_object_set_new(json, "launches", list);
  for (int i = 0; i < launches.count; i++)
    if (json_array_append_new(list, launch_json(&launches.at[i])) != 0)
      return fail(w->error, "launch %d has a name or an argument that JSON cannot hold", i);
  return true;
}

static json_t *conditions_json(Conditions conditions, bool with_reasons) {
  json_t *list = json_array();
  for (const Condition *c = conditions.at; c < conditions.at + conditions.count; c++)
    json_array_append_new(list, json_pack("{s:s, s:s, s:s*}", "less", c->less->text, "more", c->more->text,
                                          "why", with_reasons ? c->why : nullptr));
  return list;
}

static bool add_plans(Writer *w, const BundleEntry *entry, int sizes, json_t *json) {
  json_t *plans = json_array();
  json_object_set_new(json, "requires", conditions_json(entry->requirements, true));
  json_object_set_new(json, "usual", extents_json(entry->usual, sizes, nullptr));
  json_object_set_new(json, "plans", plans);
  for (const Plan *plan = entry->plans.at; plan < entry->plans.at + entry->plans.count; plan++) {
    json_t *own = json_pack("{s:o, s:o}", "when", conditions_json(plan->when, false), "usual",
                            extents_json(plan->usual, sizes, nullptr));
    json_array_append_new(plans, own);
    if (!add_launches(w, plan->launches, own))
      return false;
  }
  return true;
}

static bool add_entry(Writer *w, const Bundle *bundle, const BundleEntry *entry, json_t *json) {
  json_object_set_new(json, "inputs", indices_json(entry->inputs));
  json_object_set_new(json, "outputs", indices_json(entry->outputs));
  return add_launches(w, entry->launches, json) &&
         (!bundle->sizes.count || add_plans(w, entry, bundle->sizes.count, json));
}

static json_t *sizes_json(Sizes sizes) {
  json_t *list = json_array();
  for (const Size *size = sizes.at; size < sizes.at + sizes.count; size++)
    json_array_append_new(list, json_pack("{s:s, s:I, s:I, s:I}", "name", size->name, "least",
                                          (json_int_t)size->least, "most", (json_int_t)size->most, "multiple",
                                          (json_int_t)size->multiple));
  return list;
}

static json_t *buffer_json(Writer *w, const BundleBuffer *buffer, int index) {
  const char *name = buffer->data ? arena_printf(&w->arena, "weights-%d.bin", index) : nullptr;
  if (name)
    PUSH(&w->arena, w->files, (BundleFile){name, buffer->data, tensor_bytes(&buffer->type)});
  return json_pack(
      "{s:s, s:o, s:s*, s:o*, s:o*, s:o*, s:o*}", "type", element_info(buffer->type.element)->name, "shape",
      extents_json(buffer->type.shape, buffer->type.rank, buffer->extents), "data",
      name ? prefixed(w, name) : nullptr, "zeroed", buffer->zeroed ? json_true() : nullptr, "counters",
      buffer->counters ? json_true() : nullptr, "gaps", buffer->gaps ? json_true() : nullptr, "unaligned",
      buffer->unaligned ? json_true() : nullptr);
}

static bool fill_manifest(Writer *w, const Bundle *bundle, json_t *json) {
  json_t *buffers = json_array(), *files = json_array();
  json_object_set_new(json, "format", json_integer(bundle->sizes.count ? DYNAMIC_FORMAT : STATIC_FORMAT));
  json_object_set_new(json, "arch", json_string(bundle->arch));
  json_object_set_new(json, "code", json_string(prefixed(w, bundle->code.name)));
  json_object_set_new(json, "files", files);
  if (bundle->sizes.count)
    json_object_set_new(json, "sizes", sizes_json(bundle->sizes));
  json_object_set_new(json, "buffers", buffers);
  w->files.count = 0;
  PUSH(&w->arena, w->files, bundle->code);
  for (int i = 0; i < bundle->buffers.count; i++)
    json_array_append_new(buffers, buffer_json(w, &bundle->buffers.at[i], i));
  for (int i = 0; i < bundle->extras.count; i++)
    PUSH(&w->arena, w->files, bundle->extras.at[i]);
  for (int i = 0; i < w->files.count; i++) {
    const char *name = w->files.at[i].name;
    if (!stays_in_folder(name) || json_array_append_new(files, json_string(name)) != 0)
      return fail(w->error, "\"%s\" cannot name a file in a bundle", name);
  }
  if (!add_entry(w, bundle, &bundle->main, json))
    return false;
  if (bundle->entries.count)
    json_object_set_new(json, "entries", json_object());
  for (int i = 0; i < bundle->entries.count; i++) {
    json_t *entry = json_object();
    if (json_object_set_new(json_object_get(json, "entries"), bundle->entries.at[i].name, entry) != 0)
      return fail(w->error, "entry %d has a name that JSON cannot hold", i);
    if (!add_entry(w, bundle, &bundle->entries.at[i], entry))
      return false;
  }
  return true;
}

static void append_json(Text *text, const json_t *json) {
  char *chars = json_dumps(json, JSON_ENCODE_ANY);
  text_printf(text, "%s", chars);
  free(chars);
}

// One key, buffer or launch a line, which is easier to read and to compare than one number a line.
static BundleFile manifest_file(Writer *w, json_t *manifest) {
  Text text = {.arena = &w->arena};
  const char *key;
  json_t *value;
  json_object_foreach(manifest, key, value) {
    text_printf(&text, "%s\n \"%s\": ", text.length ? "," : "{", key);
    if (!json_is_object(json_array_get(value, 0))) {
      append_json(&text, value);
      continue;
    }
    for (size_t i = 0; i < json_array_size(value); i++) {
      text_printf(&text, "%s\n  ", i ? "," : "[");
      append_json(&text, json_array_get(value, i));
    }
    text_printf(&text, "\n ]");
  }
  text_printf(&text, "\n}\n");
  return (BundleFile){.name = manifest_name, .data = text.chars, .size = text.length};
}

static const char *staged_path(Writer *w, const char *name) { return path_of(w, prefixed(w, name)); }

static bool cannot_write(Writer *w, const char *path, int reason) {
  return fail(w->error, "cannot write %s: %s", path, strerror(reason));
}

// Everything that needs room on the disk happens here, before the earlier bundle is touched.
static bool stage(Writer *w, BundleFile staged_manifest) {
  FileBatch batch = {};
  bool ok = true;
  for (const BundleFile *file = w->files.at; ok && file < w->files.at + w->files.count; file++) {
    struct stat status;
    const char *path = path_of(w, file->name);
    ok = (lstat(path, &status) != 0 || !S_ISDIR(status.st_mode) || cannot_write(w, path, EISDIR)) &&
         batch_write(&batch, staged_path(w, file->name), file->data, file->size, w->error);
  }
  ok = ok &&
       batch_write(&batch, path_of(w, manifest_name), staged_manifest.data, staged_manifest.size, w->error);
  return batch_finish(&batch, ok, w->error);
}

// On a file system with no links, a file can only move.
static bool publish(Writer *w) {
  for (const BundleFile *file = w->files.at; file < w->files.at + w->files.count; file++) {
    const char *staged = staged_path(w, file->name), *path = path_of(w, file->name);
    bool still_in_use = file->name != manifest_name;
    if (still_in_use)
      unlink(path);
    if (!(still_in_use && link(staged, path) == 0) && rename(staged, path) != 0)
      return cannot_write(w, path, errno);
  }
  return true;
}

static void remove_stale_files(Writer *w, const json_t *listed) {
  for (size_t i = 0; i < json_array_size(listed); i++) {
    const char *name = json_string_value(json_array_get(listed, i));
    bool stale = name && stays_in_folder(name);
    for (int j = 0; stale && j < w->files.count; j++)
      stale = strcmp(w->files.at[j].name, name) != 0;
    if (stale)
      unlink(path_of(w, name));
  }
}

static void remove_staged_files(Writer *w) {
  for (int i = 0; i < w->files.count; i++)
    unlink(staged_path(w, w->files.at[i].name));
  Paths abandoned = w->lock.held ? matching_entries(&w->arena, w->folder, staged_names) : (Paths){};
  for (int i = 0; i < abandoned.count; i++)
    unlink(abandoned.at[i]);
}

static bool save(Writer *w, const Bundle *bundle, const json_t *earlier, json_t *final, json_t *staged) {
  if (json_is_object(earlier) && !json_object_get(earlier, "format"))
    return fail(w->error, "%s is not a bundle's, so rock does not replace it", path_of(w, manifest_name));
  uint32_t unique;
  if (getentropy(&unique, sizeof unique) != 0)
    return cannot_write(w, w->folder, errno);
  if (!fill_manifest(w, bundle, final))
    return false;
  w->prefix = arena_printf(&w->arena, ".new-%08x-", unique);
  if (!fill_manifest(w, bundle, staged))
    return false;
  PUSH(&w->arena, w->files, manifest_file(w, final));
  json_t *listed = json_object_get(staged, "files");
  json_array_extend(listed, json_object_get(earlier, "files"));
  for (int i = 0; i < w->files.count; i++)
    json_array_append_new(listed, json_string(prefixed(w, w->files.at[i].name)));
  if (!stage(w, manifest_file(w, staged)))
    return false;
  remove_stale_files(w, json_object_get(earlier, "files"));
  if (!publish(w))
    return false;
  remove_staged_files(w);
  return true;
}

static bool replace_bundle(Writer *w, const Bundle *bundle) {
  json_t *earlier = json_load_file(path_of(w, manifest_name), 0, nullptr), *final = json_object(),
         *staged = json_object();
  bool ok = save(w, bundle, earlier, final, staged);
  json_decref(earlier);
  json_decref(final);
  json_decref(staged);
  return ok;
}

bool bundle_save(const Bundle *bundle, const char *folder, Error *error) {
  if (!*folder)
    return fail(error, "the bundle's folder has an empty name");
  Writer w = {.folder = folder, .prefix = "", .error = error};
  Paths created = {};
  bool ok = make_folders(&w.arena, folder, &created, error);
  w.lock = folder_lock(folder, FOLDER_ALONE);
  ok = ok && replace_bundle(&w, bundle);
  for (int i = created.count - 1; !ok && i >= 0; i--)
    rmdir(created.at[i]);
  folder_unlock(w.lock);
  arena_free(&w.arena);
  return ok;
}
