// Reads launch.json and the files that it names. Each caller adds its own place to a callee's error.
#include "runtime/bundle.h"

#include "runtime/folder.h"

#include <jansson.h>

typedef struct {
  Bundle *bundle;
  const char *folder;
  Error *error;
} Reader;

// Takes an object apart by one of jansson's formats, which ignore the keys they do not name.
static bool unpack(Reader *r, json_t *json, const char *format, ...) {
  json_error_t why;
  va_list fields;
  va_start(fields, format);
  int status = json_vunpack_ex(json, &why, 0, format, fields);
  va_end(fields);
  return status == 0 || fail(r->error, "%s", why.text);
}

static const char *keep(Reader *r, const char *text) { return arena_printf(&r->bundle->arena, "%s", text); }

static bool is_list(Reader *r, const json_t *json, const char *key) {
  return json_is_array(json) || fail(r->error, "\"%s\" must be a list", key);
}

static bool read_integer(Reader *r, const json_t *json, const char *key, int64_t least, int64_t most,
                         int64_t *out_value) {
  *out_value = json_integer_value(json);
  if (!json_is_integer(json))
    return fail(r->error, "\"%s\" holds something other than an integer", key);
  return (*out_value >= least && *out_value <= most) ||
         fail(r->error, "\"%s\" holds %lld, outside the range %lld to %lld", key, (long long)*out_value,
              (long long)least, (long long)most);
}

static bool read_formula(Reader *r, const char *text, const Formula **out_formula) {
  return (*out_formula = formula_parse(&r->bundle->arena, r->bundle->sizes, text, r->error));
}

// In a dynamic bundle it may be a formula, and the number is then its least.
static bool read_number(Reader *r, const json_t *json, const char *key, int64_t least, int64_t most,
                        int64_t *out_value, const Formula **out_formula) {
  if (!json_is_string(json) || !r->bundle->sizes.count || !out_formula)
    return read_integer(r, json, key, least, most, out_value);
  *out_value = least;
  return read_formula(r, json_string_value(json), out_formula);
}

static bool read_file(Reader *r, const char *name, BundleFile *out_file) {
  if (!stays_in_folder(name))
    return fail(r->error, "\"%s\" must name a file in the bundle's own folder", name);
  Mapping mapping;
  if (!map_file(arena_printf(&r->bundle->arena, "%s/%s", r->folder, name), &mapping, r->error))
    return false;
  PUSH(&r->bundle->arena, r->bundle->mappings, mapping);
  *out_file = (BundleFile){.name = keep(r, name), .data = mapping.bytes, .size = mapping.size};
  return true;
}

static bool read_type(Reader *r, const char *element, const json_t *shape, BundleBuffer *buffer) {
  TensorType *type = &buffer->type;
  if (!element_named(element, &type->element))
    return fail(r->error, "unknown element type \"%s\"", element);
  if (!is_list(r, shape, "shape"))
    return false;
  if (json_array_size(shape) > TENSOR_MAX_RANK)
    return fail(r->error, "\"shape\" has more than %d axes", TENSOR_MAX_RANK);
  type->rank = (int)json_array_size(shape);
  for (int axis = 0; axis < type->rank; axis++)
    if (!read_number(r, json_array_get(shape, axis), "shape", 0, INT64_MAX, &type->shape[axis],
                     &buffer->extents[axis]))
      return false;
  return tensor_type_valid(type) || fail(r->error, "%s is too large", tensor_label(type).chars);
}

static bool read_buffer(Reader *r, json_t *json) {
  const char *element, *data = nullptr;
  json_t *shape;
  int zeroed = false, counters = false, gaps = false, unaligned = false;
  BundleBuffer buffer = {};
  BundleFile file = {};
  if (!unpack(r, json, "{s:s, s:o, s?s, s?b, s?b, s?b, s?b}", "type", &element, "shape", &shape, "data",
              &data, "zeroed", &zeroed, "counters", &counters, "gaps", &gaps, "unaligned", &unaligned) ||
      !read_type(r, element, shape, &buffer) || (data && !read_file(r, data, &file)))
    return false;
  if ((data || counters) && is_sized_buffer(&buffer))
    return fail(r->error, "a constant, or a buffer of counters, must have a constant shape");
  if (data && file.size != tensor_bytes(&buffer.type))
    return fail(r->error, "%s has %zu bytes, but %s needs %zu", data, file.size,
                tensor_label(&buffer.type).chars, tensor_bytes(&buffer.type));
  buffer.data = file.data;
  if (counters && !zeroed)
    return fail(r->error, "\"counters\" needs \"zeroed\"");
  buffer.zeroed = zeroed;
  buffer.counters = counters;
  buffer.gaps = gaps;
  buffer.unaligned = unaligned;
  PUSH(&r->bundle->arena, r->bundle->buffers, buffer);
  return true;
}

static bool read_buffer_index(Reader *r, const json_t *json, const char *key, int64_t *out_index) {
  return read_integer(r, json, key, 0, r->bundle->buffers.count - 1, out_index);
}

static bool read_integers(Reader *r, const json_t *json, const char *key, int count, int64_t *out_values,
                          const Formula **out_formulas) {
  if (!json_is_array(json) || json_array_size(json) != (size_t)count)
    return fail(r->error, "\"%s\" must be a list of length %d", key, count);
  for (int i = 0; i < count; i++)
    if (!read_number(r, json_array_get(json, i), key, 0, INT64_MAX, &out_values[i],
                     out_formulas ? &out_formulas[i] : nullptr))
      return false;
  return true;
}

static bool read_tensor_map(Reader *r, json_t *json, LaunchArgument *argument) {
  json_t *buffer, *extents, *strides, *box;
  json_int_t offset = 0, element_bytes, swizzle = 0;
  if (!unpack(r, json, "{s:o, s?I, s:I, s:o, s:o, s:o, s?I}", "buffer", &buffer, "offset", &offset,
              "element_bytes", &element_bytes, "extents", &extents, "strides", &strides, "box", &box,
              "swizzle", &swizzle) ||
      !read_buffer_index(r, buffer, "buffer", &argument->integer))
    return false;
  size_t rank = json_array_size(extents);
  if (rank < 1 || rank > TENSOR_MAP_MAX_RANK)
    return fail(r->error, "\"extents\" must list 1 to %d extents", TENSOR_MAP_MAX_RANK);
  TensorMap *map = &argument->map;
  *map = (TensorMap){.offset = offset, .element_bytes = element_bytes, .rank = (int)rank, .swizzle = swizzle};
  if (!read_integers(r, extents, "extents", map->rank, map->extents, argument->map_extents) ||
      !read_integers(r, strides, "strides", map->rank - 1, map->strides, nullptr) ||
      !read_integers(r, box, "box", map->rank, map->box, nullptr))
    return false;
  for (int axis = 0; axis < map->rank; axis++)
    map->extents[axis] = argument->map_extents[axis] ? 1 : map->extents[axis];
  // The planes of a sized buffer are counted at its largest. Its kernel takes only those that are there.
  const BundleBuffer *mapped = &r->bundle->buffers.at[argument->integer];
  return tensor_map_check(map, is_sized_buffer(mapped) ? SIZE_MAX : tensor_bytes(&mapped->type), r->error);
}

static bool read_argument(Reader *r, const json_t *json, LaunchArgument *argument) {
  for (argument->kind = 0; argument->kind < ARGUMENT_KIND_COUNT; argument->kind++) {
    const char *key = argument_key(argument->kind);
    json_t *value = json_object_get(json, key);
    if (!value)
      continue;
    switch (argument->kind) {
    case ARGUMENT_BUFFER: return read_buffer_index(r, value, key, &argument->integer);
    case ARGUMENT_I32:
      return read_number(r, value, key, INT32_MIN, UINT32_MAX, &argument->integer, &argument->formula);
    case ARGUMENT_I64:
      return read_number(r, value, key, INT64_MIN, INT64_MAX, &argument->integer, &argument->formula);
    case ARGUMENT_TENSOR_MAP: return read_tensor_map(r, value, argument);
    default:
      argument->real = (float)json_number_value(value);
      return json_is_number(value) || fail(r->error, "\"%s\" must be a number", key);
    }
  }
  return fail(r->error, "expected one of the keys \"buffer\", \"i32\", \"i64\", \"f32\" and \"tensor_map\"");
}

static bool read_extents(Reader *r, const json_t *json, const char *key, int64_t extents[3],
                         const Formula **out_first) {
  if (json_array_size(json) != 3)
    return fail(r->error, "\"%s\" must list three extents", key);
  for (int axis = 0; axis < 3; axis++)
    if (!read_number(r, json_array_get(json, axis), key, 1, UINT32_MAX, &extents[axis],
                     axis ? nullptr : out_first))
      return false;
  return true;
}

static bool read_launch(Reader *r, json_t *json, Launch *launch) {
  json_t *grid, *block, *arguments, *lds = nullptr;
  int combine = false, early = false;
  json_int_t bytes = 0, flops = 0, ideal_cycles = 0;
  if (!unpack(r, json, "{s:s, s:o, s:o, s:o, s?o, s?b, s?b, s?I, s?I, s?I}", "kernel", &launch->kernel,
              "grid", &grid, "block", &block, "arguments", &arguments, "dynamic_lds", &lds, "combine",
              &combine, "early", &early, "bytes", &bytes, "flops", &flops, "ideal_cycles", &ideal_cycles) ||
      !read_extents(r, grid, "grid", launch->grid, &launch->workgroups) ||
      !read_extents(r, block, "block", launch->block, nullptr) ||
      (lds && !read_integer(r, lds, "dynamic_lds", 0, INT32_MAX, &launch->dynamic_lds)) ||
      !is_list(r, arguments, "arguments"))
    return false;
  launch->kernel = keep(r, launch->kernel);
  launch->combine = combine;
  launch->early = early;
  launch->bytes = bytes;
  launch->flops = flops;
  launch->ideal_cycles = ideal_cycles;
  for (size_t i = 0; i < json_array_size(arguments); i++) {
    LaunchArgument argument = {};
    if (!read_argument(r, json_array_get(arguments, i), &argument))
      return fail(r->error, "argument %zu: %s", i, r->error->message);
    PUSH(&r->bundle->arena, launch->arguments, argument);
  }
  return true;
}

static bool read_indices(Reader *r, const json_t *json, const char *key, BufferIndices *indices) {
  for (size_t i = 0; i < json_array_size(json); i++) {
    int64_t index;
    if (!read_buffer_index(r, json_array_get(json, i), key, &index))
      return false;
    PUSH(&r->bundle->arena, *indices, (int)index);
  }
  return is_list(r, json, key);
}

static bool check_inputs(Reader *r, BufferIndices inputs) {
  for (int i = 0; i < inputs.count; i++) {
    if (r->bundle->buffers.at[inputs.at[i]].data)
      return fail(r->error, "buffer %d is both an input and a constant", inputs.at[i]);
    for (int earlier = 0; earlier < i; earlier++)
      if (inputs.at[earlier] == inputs.at[i])
        return fail(r->error, "\"inputs\" lists buffer %d twice", inputs.at[i]);
  }
  return true;
}

static bool read_launches(Reader *r, const json_t *json, Launches *launches) {
  for (size_t i = 0; i < json_array_size(json); i++) {
    Launch launch = {};
    if (!read_launch(r, json_array_get(json, i), &launch))
      return fail(r->error, "launch %zu: %s", i, r->error->message);
    PUSH(&r->bundle->arena, *launches, launch);
  }
  return is_list(r, json, "launches");
}

static bool read_conditions(Reader *r, const json_t *json, const char *key, Conditions *conditions) {
  for (size_t i = 0; i < json_array_size(json); i++) {
    const char *less, *more, *why = "the sizes do not fit";
    Condition condition = {};
    if (!unpack(r, json_array_get(json, i), "{s:s, s:s, s?s}", "less", &less, "more", &more, "why", &why) ||
        !read_formula(r, less, &condition.less) || !read_formula(r, more, &condition.more))
      return fail(r->error, "\"%s\": %s", key, r->error->message);
    condition.why = keep(r, why);
    PUSH(&r->bundle->arena, *conditions, condition);
  }
  return is_list(r, json, key);
}

static bool read_usual(Reader *r, const json_t *json, const int64_t **out_usual) {
  int64_t *usual = NEW(&r->bundle->arena, int64_t, r->bundle->sizes.count);
  *out_usual = usual;
  return read_integers(r, json, "usual", r->bundle->sizes.count, usual, nullptr);
}

static bool read_plans(Reader *r, json_t *json, BundleEntry *entry) {
  json_t *requirements, *usual, *plans, *when, *launches;
  if (!unpack(r, json, "{s:o, s:o, s:o}", "requires", &requirements, "usual", &usual, "plans", &plans) ||
      !read_conditions(r, requirements, "requires", &entry->requirements) ||
      !read_usual(r, usual, &entry->usual))
    return false;
  for (size_t i = 0; i < json_array_size(plans); i++) {
    Plan plan = {};
    if (!unpack(r, json_array_get(plans, i), "{s:o, s:o, s:o}", "when", &when, "usual", &usual, "launches",
                &launches) ||
        !read_conditions(r, when, "when", &plan.when) || !read_usual(r, usual, &plan.usual) ||
        !read_launches(r, launches, &plan.launches))
      return fail(r->error, "plan %zu: %s", i, r->error->message);
    PUSH(&r->bundle->arena, entry->plans, plan);
  }
  return is_list(r, plans, "plans");
}

static bool read_entry(Reader *r, json_t *json, BundleEntry *entry) {
  json_t *inputs, *outputs, *launches;
  return unpack(r, json, "{s:o, s:o, s:o}", "inputs", &inputs, "outputs", &outputs, "launches", &launches) &&
         read_indices(r, inputs, "inputs", &entry->inputs) && check_inputs(r, entry->inputs) &&
         read_indices(r, outputs, "outputs", &entry->outputs) &&
         read_launches(r, launches, &entry->launches) &&
         (!r->bundle->sizes.count || read_plans(r, json, entry));
}

static bool read_sizes(Reader *r, json_t *manifest) {
  json_t *list;
  if (!unpack(r, manifest, "{s:o}", "sizes", &list) || !is_list(r, list, "sizes"))
    return false;
  if (json_array_size(list) > MAX_SIZES)
    return fail(r->error, "there are more than %d sizes", MAX_SIZES);
  for (size_t i = 0; i < json_array_size(list); i++) {
    const char *name;
    json_int_t least, most, multiple;
    if (!unpack(r, json_array_get(list, i), "{s:s, s:I, s:I, s:I}", "name", &name, "least", &least, "most",
                &most, "multiple", &multiple))
      return fail(r->error, "size %zu: %s", i, r->error->message);
    PUSH(&r->bundle->arena, r->bundle->sizes, (Size){keep(r, name), least, most, multiple});
    if (!size_is_valid(&r->bundle->sizes.at[i], r->error))
      return false;
  }
  return true;
}

static bool read_entries(Reader *r, json_t *entries) {
  if (!json_is_object(entries))
    return fail(r->error, "\"entries\" must be an object");
  const char *name;
  json_t *json;
  json_object_foreach(entries, name, json) {
    BundleEntry entry = {.name = keep(r, name)};
    if (!read_entry(r, json, &entry))
      return fail(r->error, "entry \"%s\": %s", name, r->error->message);
    PUSH(&r->bundle->arena, r->bundle->entries, entry);
  }
  return true;
}

static bool read_manifest(Reader *r, json_t *json) {
  json_t *version, *buffers, *entries = nullptr;
  const char *arch, *code;
  int64_t format;
  if (!unpack(r, json, "{s:o}", "format", &version) ||
      !read_integer(r, version, "format", 1, INT64_MAX, &format))
    return false;
  if (format > DYNAMIC_FORMAT)
    return fail(r->error, "format %lld is newer than this rock, which reads format %d", (long long)format,
                DYNAMIC_FORMAT);
  if (format == DYNAMIC_FORMAT && !read_sizes(r, json))
    return false;
  if (!unpack(r, json, "{s:s, s:s, s:o, s?o}", "arch", &arch, "code", &code, "buffers", &buffers, "entries",
              &entries) ||
      !is_list(r, buffers, "buffers") || !read_file(r, code, &r->bundle->code))
    return false;
  r->bundle->arch = keep(r, arch);
  for (size_t i = 0; i < json_array_size(buffers); i++)
    if (!read_buffer(r, json_array_get(buffers, i)))
      return fail(r->error, "buffer %zu: %s", i, r->error->message);
  return read_entry(r, json, &r->bundle->main) && (!entries || read_entries(r, entries));
}

static bool read_folder(const char *folder, Bundle *out_bundle, Error *error) {
  *out_bundle = (Bundle){};
  const char *path = arena_printf(&out_bundle->arena, "%s/launch.json", folder);
  Mapping text;
  if (!map_file(path, &text, error))
    return fail(error, "%s is not a bundle: %s", folder, error->message);
  json_error_t why;
  json_t *json = json_loadb((const char *)text.bytes, text.size, JSON_REJECT_DUPLICATES, &why);
  unmap(&text);
  if (!json)
    return fail(error, "%s:%d:%d: %s", path, why.line, why.column, why.text);
  bool ok = read_manifest(&(Reader){.bundle = out_bundle, .folder = folder, .error = error}, json);
  json_decref(json);
  return ok || fail(error, "%s: %s", path, error->message);
}

// A writer replaces files and never changes one, so what is mapped under the lock stays whole after it.
bool bundle_load(const char *folder, Bundle *out_bundle, Error *error) {
  FolderLock lock = folder_lock(folder, FOLDER_SHARED);
  bool ok = read_folder(folder, out_bundle, error);
  folder_unlock(lock);
  return ok;
}
