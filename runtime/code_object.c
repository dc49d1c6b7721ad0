#include "runtime/code_object.h"

#include <gelf.h>
#include <msgpack.h>
#include <string.h>

enum { NOTE_AMDGPU_METADATA = 32, MAX_IMAGE_BYTES = 1 << 30 };

DeviceKernel *code_object_kernel(const CodeObject *object, const char *name) {
  for (int i = 0; i < object->kernels.count; i++)
    if (strcmp(object->kernels.at[i].name, name) == 0)
      return &object->kernels.at[i];
  return nullptr;
}

// A missing key, or a value of another type, reads as nil, 0, "" or an empty list.
static msgpack_object member(msgpack_object map, const char *key) {
  for (uint32_t i = 0; map.type == MSGPACK_OBJECT_MAP && i < map.via.map.size; i++) {
    msgpack_object name = map.via.map.ptr[i].key;
    if (name.type == MSGPACK_OBJECT_STR && name.via.str.size == strlen(key) &&
        memcmp(name.via.str.ptr, key, strlen(key)) == 0)
      return map.via.map.ptr[i].val;
  }
  return (msgpack_object){};
}

static uint64_t as_number(msgpack_object value) {
  return value.type == MSGPACK_OBJECT_POSITIVE_INTEGER ? value.via.u64 : 0;
}

static const char *as_string(Arena *arena, msgpack_object value) {
  return value.type == MSGPACK_OBJECT_STR
             ? arena_printf(arena, "%.*s", (int)value.via.str.size, value.via.str.ptr)
             : "";
}

static msgpack_object_array as_list(msgpack_object value) {
  return value.type == MSGPACK_OBJECT_ARRAY ? value.via.array : (msgpack_object_array){};
}

static void describe_kernel(Arena *arena, msgpack_object note, DeviceKernel *kernel) {
  kernel->described = true;
  kernel->usage = (KernelUsage){
      .vgprs = (int)as_number(member(note, ".vgpr_count")),
      .agprs = (int)as_number(member(note, ".agpr_count")),
      .sgprs = (int)as_number(member(note, ".sgpr_count")),
      .vgpr_spills = (int)as_number(member(note, ".vgpr_spill_count")),
      .sgpr_spills = (int)as_number(member(note, ".sgpr_spill_count")),
  };
  kernel->max_work_items = as_number(member(note, ".max_flat_workgroup_size"));
  msgpack_object_array block = as_list(member(note, ".reqd_workgroup_size"));
  for (uint32_t axis = 0; axis < block.size && axis < 3; axis++)
    kernel->required_block[axis] = as_number(block.ptr[axis]);
  msgpack_object_array parameters = as_list(member(note, ".args"));
  for (uint32_t i = 0; i < parameters.size; i++)
    PUSH(arena, kernel->parameters,
         (KernelParameter){as_string(arena, member(parameters.ptr[i], ".value_kind")),
                           as_number(member(parameters.ptr[i], ".offset")),
                           as_number(member(parameters.ptr[i], ".size"))});
}

// msgpack-c allocates whatever a list or a map claims to hold. So this skims the tags, and refuses a count
// beyond the note's own size, and the floats and blobs that no note has.
static bool is_plausible(const uint8_t *bytes, size_t size) {
  enum {
    SHORT_STRING = 0xa0,
    NIL = 0xc0,
    BLOB = 0xc4,
    INTEGER = 0xcc,
    EXTENSION = 0xd4,
    STRING = 0xd9,
    CONTAINER = 0xdc,
    NEGATIVE = 0xe0
  };
  for (size_t at = 0; at < size;) {
    uint8_t tag = bytes[at++];
    if ((tag >= BLOB && tag < INTEGER) || (tag >= EXTENSION && tag < STRING))
      return false;
    if (tag >= SHORT_STRING && tag < NIL)
      at += tag - SHORT_STRING;
    else if (tag >= INTEGER && tag < EXTENSION)
      at += 1u << tag % 4;
    else if (tag >= STRING && tag < NEGATIVE) {
      size_t count = 0;
      for (int digits = tag < CONTAINER ? 1 << (tag - STRING) : 2 << tag % 2; digits && at < size; digits--)
        count = count << 8 | bytes[at++];
      if (count > size)
        return false;
      at += tag < CONTAINER ? count : 0;
    }
  }
  return true;
}

static bool read_metadata(Arena *arena, const char *bytes, size_t size, CodeObject *object) {
  if (!is_plausible((const uint8_t *)bytes, size))
    return false;
  msgpack_unpacked note;
  msgpack_unpacked_init(&note);
  bool ok = msgpack_unpack_next(&note, bytes, size, nullptr) == MSGPACK_UNPACK_SUCCESS;
  msgpack_object_array kernels = as_list(member(note.data, "amdhsa.kernels"));
  for (uint32_t i = 0; i < kernels.size; i++) {
    DeviceKernel *kernel = code_object_kernel(object, as_string(arena, member(kernels.ptr[i], ".name")));
    if (kernel && !kernel->described)
      describe_kernel(arena, kernels.ptr[i], kernel);
  }
  msgpack_unpacked_destroy(&note);
  return ok;
}

static bool read_notes(Arena *arena, Elf *, const GElf_Shdr *, Elf_Data *data, CodeObject *object) {
  GElf_Nhdr note;
  size_t name, contents;
  for (size_t at = 0; (at = gelf_getnote(data, at, &note, &name, &contents));)
    if (note.n_type == NOTE_AMDGPU_METADATA &&
        !read_metadata(arena, (const char *)data->d_buf + contents, note.n_descsz, object))
      return false;
  return true;
}

static bool read_symbols(Arena *arena, Elf *elf, const GElf_Shdr *section, Elf_Data *data,
                         CodeObject *object) {
  GElf_Sym symbol;
  for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
    const char *name = elf_strptr(elf, section->sh_link, symbol.st_name);
    const char *suffix = name ? strrchr(name, '.') : nullptr;
    if (!suffix || strcmp(suffix, ".kd") != 0)
      continue;
    DeviceKernel kernel = {.name = arena_printf(arena, "%.*s", (int)(suffix - name), name)};
    if (symbol.st_value > object->image_bytes ||
        object->image_bytes - symbol.st_value < sizeof kernel.descriptor)
      return false;
    memcpy(&kernel.descriptor, object->image + symbol.st_value, sizeof kernel.descriptor);
    kernel.entry = symbol.st_value + (uint64_t)kernel.descriptor.entry;
    kernel.vector_registers = 8 * (int)(kernel.descriptor.rsrc1 % 64 + 1);
    if (kernel.entry < object->code_start || kernel.entry >= object->code_end)
      return false;
    PUSH(arena, object->kernels, kernel);
  }
  return true;
}

static bool read_sections(Arena *arena, Elf *elf, unsigned type, typeof(read_symbols) *read,
                          CodeObject *object) {
  for (Elf_Scn *section = nullptr; (section = elf_nextscn(elf, section));) {
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header))
      return false;
    if (header.sh_type != type)
      continue;
    Elf_Data *data = elf_getdata(section, nullptr);
    if (!data || !read(arena, elf, &header, data, object))
      return false;
  }
  return true;
}

static bool load_segments(Arena *arena, Elf *elf, BundleFile file, CodeObject *object) {
  LIST(GElf_Phdr) segments = {};
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
    if (segment.p_type != PT_LOAD)
      continue;
    if (segment.p_offset > file.size || segment.p_filesz > file.size - segment.p_offset ||
        segment.p_filesz > segment.p_memsz || (segment.p_vaddr | segment.p_memsz) >= MAX_IMAGE_BYTES)
      return false;
    if (segment.p_vaddr + segment.p_memsz > object->image_bytes)
      object->image_bytes = segment.p_vaddr + segment.p_memsz;
    if (segment.p_flags & PF_X) {
      object->code_start = segment.p_vaddr;
      object->code_end = segment.p_vaddr + segment.p_filesz;
    }
    PUSH(arena, segments, segment);
  }
  object->image = arena_alloc(arena, object->image_bytes);
  for (int i = 0; object->image && i < segments.count; i++)
    memcpy(object->image + segments.at[i].p_vaddr, (const uint8_t *)file.data + segments.at[i].p_offset,
           segments.at[i].p_filesz);
  return object->image;
}

static bool read_elf(Arena *arena, Elf *elf, BundleFile file, CodeObject *object, Error *error) {
  GElf_Ehdr header;
  if (!gelf_getehdr(elf, &header) || header.e_machine != EM_AMDGPU || header.e_type != ET_DYN)
    return fail(error, "%s is not a linked AMD code object", file.name);
  object->elf_machine = header.e_flags % 256;
  return (load_segments(arena, elf, file, object) &&
          read_sections(arena, elf, SHT_DYNSYM, read_symbols, object) &&
          read_sections(arena, elf, SHT_NOTE, read_notes, object) && elf_nextscn(elf, nullptr)) ||
         fail(error, "%s is damaged or cut short", file.name);
}

bool code_object_load(Arena *arena, BundleFile file, CodeObject *out_object, Error *error) {
  *out_object = (CodeObject){};
  elf_version(EV_CURRENT);
  Elf *elf = elf_memory(arena_copy(arena, file.data, file.size), file.size); // libelf may write to it
  bool ok = read_elf(arena, elf, file, out_object, error);
  elf_end(elf);
  return ok;
}
