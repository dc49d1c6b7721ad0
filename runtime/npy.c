#include "runtime/npy.h"

#include "support/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char magic[] = "\x93NUMPY";
enum { MAGIC_BYTES = sizeof magic - 1, DATA_ALIGNMENT = 64 };

// NumPy's code for each type that it has.
static const char *const codes[ELEMENT_TYPE_COUNT] = {
    [ELEMENT_I1] = "b1",   [ELEMENT_I8] = "i1",  [ELEMENT_I16] = "i2",  [ELEMENT_I32] = "i4",
    [ELEMENT_I64] = "i8",  [ELEMENT_UI8] = "u1", [ELEMENT_UI16] = "u2", [ELEMENT_UI32] = "u4",
    [ELEMENT_UI64] = "u8", [ELEMENT_F16] = "f2", [ELEMENT_F32] = "f4",  [ELEMENT_F64] = "f8",
};

typedef struct {
  Tensor tensor; // as the file holds it
  bool big_endian, fortran_order;
} Stored;

// The header is a Python dict: {'descr': '<f2', 'fortran_order': False, 'shape': (64, 128), }
static const char *value_of(const char *header, const char *key) {
  const char *at = strstr(header, key);
  at = at ? strchr(at, ':') : nullptr;
  return at ? at + 1 + strspn(at + 1, " ") : "";
}

static bool parse_element(const char *text, Stored *stored, Error *error) {
  char order = 0, code[16] = "";
  if (sscanf(text, "%*1['\"]%c%15[^'\"]", &order, code) == 2 && strchr("<>|=", order))
    for (ElementType type = 0; type < ELEMENT_TYPE_COUNT; type++)
      if (codes[type] && strcmp(codes[type], code) == 0) {
        stored->tensor.type.element = type;
        stored->big_endian = order == '>';
        return true;
      }
  return fail(error, "its elements (%.*s) are not bools, integers or floats; save bf16 and fp8 as float32",
              (int)strcspn(text, ",\n"), text);
}

static bool parse_shape(const char *text, TensorType *type) {
  if (*text++ != '(')
    return false;
  for (char *end; *(text += strspn(text, "L, ")) != ')'; text = end) {
    if (type->rank == TENSOR_MAX_RANK)
      return false;
    type->shape[type->rank++] = strtoll(text, &end, 10);
    if (end == text)
      return false;
  }
  return tensor_type_valid(type);
}

static bool parse_header(const char *header, Stored *stored, Error *error) {
  const char *element = value_of(header, "descr"), *order = value_of(header, "fortran_order");
  stored->fortran_order = *order == 'T';
  if (*element && !parse_element(element, stored, error))
    return false;
  return (*element && *order && parse_shape(value_of(header, "shape"), &stored->tensor.type)) ||
         fail(error, "its header is damaged");
}

static bool parse_file(Mapping file, Stored *stored, Error *error) {
  if (file.size < MAGIC_BYTES + 6 || memcmp(file.bytes, magic, MAGIC_BYTES) != 0)
    return fail(error, "it is not a .npy file");
  int version = file.bytes[MAGIC_BYTES];
  if (version < 1 || version > 3)
    return fail(error, "it has .npy version %d, and only 1 to 3 are known", version);
  size_t length_bytes = version == 1 ? 2 : 4, start = MAGIC_BYTES + 2 + length_bytes, length = 0;
  memcpy(&length, file.bytes + MAGIC_BYTES + 2, length_bytes);
  if (length > file.size - start)
    return fail(error, "its header is cut short");
  Arena arena = {};
  Text header = {.arena = &arena};
  text_append(&header, (const char *)file.bytes + start, length);
  bool ok = parse_header(text_string(&header), stored, error);
  arena_free(&arena);
  if (!ok)
    return false;
  size_t have = file.size - start - length, need = tensor_bytes(&stored->tensor.type);
  stored->tensor.data = file.bytes + start + length;
  return have >= need || fail(error, "it is cut short: %s needs %zu bytes of data, but %zu are there",
                              tensor_label(&stored->tensor.type).chars, need, have);
}

// The element at a row-major index.
static uint64_t stored_bits(const Stored *stored, int64_t index) {
  const TensorType *type = &stored->tensor.type;
  if (stored->fortran_order) {
    int64_t reversed = 0;
    for (int axis = type->rank - 1; axis >= 0; index /= type->shape[axis--])
      reversed = reversed * type->shape[axis] + index % type->shape[axis];
    index = reversed;
  }
  uint64_t bits = tensor_bits(&stored->tensor, index);
  return stored->big_endian ? __builtin_bswap64(bits) >> (64 - 8 * element_info(type->element)->bytes) : bits;
}

static bool convert(const Stored *stored, Tensor *tensor, Error *error) {
  ElementType from = stored->tensor.type.element, to = tensor->type.element;
  for (int64_t i = 0, count = tensor_elements(&tensor->type); i < count; i++) {
    uint64_t bits = stored_bits(stored, i), converted;
    if (!element_convert(from, bits, to, &converted))
      return fail(error, "element %s is %.17g, which does not fit in %s",
                  tensor_index_label(&tensor->type, i).chars, element_to_double(from, bits),
                  element_info(to)->name);
    tensor_set_bits(tensor, i, converted);
  }
  return true;
}

// Takes over the file's mapping if its bytes are already the tensor's.
static bool adopt(Mapping *file, const TensorType *expected, Tensor *out_tensor, Error *error) {
  Stored stored = {};
  if (!parse_file(*file, &stored, error))
    return false;
  const TensorType *type = &stored.tensor.type;
  if (!tensor_same_shape(type, expected))
    return fail(error, "expected %s, but it holds %s, a different shape", tensor_label(expected).chars,
                tensor_label(type).chars);
  if (type->element != expected->element || stored.big_endian || stored.fortran_order ||
      (uintptr_t)stored.tensor.data % 16)
    return tensor_create(expected, out_tensor, error) && convert(&stored, out_tensor, error);
  *out_tensor = (Tensor){.type = *expected, .data = stored.tensor.data, .owned = *file};
  *file = (Mapping){};
  return true;
}

bool npy_read(const char *path, const TensorType *expected, Tensor *out_tensor, Error *error) {
  *out_tensor = (Tensor){};
  Mapping file;
  if (!map_file(path, &file, error))
    return false;
  bool ok = adopt(&file, expected, out_tensor, error) || fail(error, "%s: %s", path, error->message);
  unmap(&file);
  return ok;
}

bool npy_read_type(const char *path, TensorType *out_type, Error *error) {
  Mapping file;
  if (!map_file(path, &file, error))
    return false;
  Stored stored = {};
  bool ok = parse_file(file, &stored, error) || fail(error, "%s: %s", path, error->message);
  *out_type = stored.tensor.type;
  unmap(&file);
  return ok;
}

static void write_header(FILE *stream, ElementType element, const TensorType *type) {
  Arena arena = {};
  Text header = {.arena = &arena};
  text_printf(&header, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
              element_info(element)->bytes == 1 ? '|' : '<', codes[element]);
  for (int axis = 0; axis < type->rank; axis++)
    text_printf(&header, "%s%" PRId64, axis ? ", " : "", type->shape[axis]);
  text_printf(&header, "%s), }", type->rank == 1 ? "," : "");
  while ((MAGIC_BYTES + 4 + header.length + 1) % DATA_ALIGNMENT)
    text_printf(&header, " ");
  int length = (int)header.length + 1;
  fprintf(stream, "%s%c%c%c%c%s\n", magic, 1, 0, length % 256, length / 256, header.chars);
  arena_free(&arena);
}

// The narrowest of NumPy's types that holds every value. Floats that it lacks all go as f32.
static ElementType stored_element(ElementType element) {
  const ElementInfo *info = element_info(element);
  if (codes[element])
    return element;
  if (info->kind == NUMBER_FLOAT)
    return ELEMENT_F32;
  if (info->kind == NUMBER_UNSIGNED)
    return ELEMENT_UI8;
  return info->bytes == 1 ? ELEMENT_I8 : ELEMENT_I64;
}

bool npy_write(FileBatch *batch, const char *path, const Tensor *tensor, Error *error) {
  FILE *stream = batch_open(batch, path, error);
  if (!stream)
    return false;
  ElementType element = stored_element(tensor->type.element);
  write_header(stream, element, &tensor->type);
  if (element == tensor->type.element) {
    fwrite(tensor->data, 1, tensor_bytes(&tensor->type), stream);
    return true;
  }
  for (int64_t i = 0, count = tensor_elements(&tensor->type); i < count; i++) {
    uint64_t bits = element_from_double(element, tensor_get(tensor, i));
    fwrite(&bits, (size_t)element_info(element)->bytes, 1, stream);
  }
  return true;
}
