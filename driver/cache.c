#include "driver/cache.h"

#include "runtime/folder.h"

#include "llvm-c/blake3.h"
#include "llvm/Config/llvm-config.h"

#include <dirent.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

enum { DIGEST_BYTES = 20 };

static const char seal_name[] = "digest";

// With its length, so that no two lists of pieces read alike.
static void add_piece(llvm_blake3_hasher *hasher, const void *data, size_t size) {
  llvm_blake3_hasher_update(hasher, &size, sizeof size);
  llvm_blake3_hasher_update(hasher, data, size);
}

static const char *in_hex(Arena *arena, const uint8_t bytes[DIGEST_BYTES]) {
  Text hex = {.arena = arena};
  for (int i = 0; i < DIGEST_BYTES; i++)
    text_printf(&hex, "%02x", bytes[i]);
  return text_string(&hex);
}

static const char *finish(Arena *arena, llvm_blake3_hasher *hasher) {
  uint8_t digest[DIGEST_BYTES];
  llvm_blake3_hasher_finalize(hasher, digest, sizeof digest);
  return in_hex(arena, digest);
}

static bool is_part_of_compiler(const struct dl_phdr_info *library) {
  for (const ElfW(Phdr) *segment = library->dlpi_phdr; segment < library->dlpi_phdr + library->dlpi_phnum;
       segment++)
    if (segment->p_type == PT_LOAD &&
        (uintptr_t)seal_name - library->dlpi_addr - segment->p_vaddr < segment->p_memsz)
      return true;
  return strstr(library->dlpi_name, "/libLLVM") || strstr(library->dlpi_name, "/libMLIR");
}

// A library's notes hold its build ID. One that has none is still told by the sizes of its segments.
static int add_build(struct dl_phdr_info *library, size_t, void *hasher) {
  if (!is_part_of_compiler(library))
    return 0;
  for (const ElfW(Phdr) *segment = library->dlpi_phdr; segment < library->dlpi_phdr + library->dlpi_phnum;
       segment++) {
    add_piece(hasher, segment, sizeof *segment);
    if (segment->p_type == PT_NOTE) // NOLINTNEXTLINE(performance-no-int-to-ptr): as the loader gives it
      add_piece(hasher, (const void *)(library->dlpi_addr + segment->p_vaddr), segment->p_filesz);
  }
  return 0;
}

const char *cache_entry_for(Source *source, const char *cache) {
  llvm_blake3_hasher hasher;
  llvm_blake3_hasher_init(&hasher);
  add_piece(&hasher, LLVM_VERSION_STRING, sizeof LLVM_VERSION_STRING);
  dl_iterate_phdr(add_build, &hasher);
  for (int option = 0; option < OPTION_COUNT; option++) {
    OptionValues values = option_info(option).shapesCode ? source->options.of[option] : (OptionValues){};
    add_piece(&hasher, &values.count, sizeof values.count);
    for (int i = 0; i < values.count; i++)
      add_piece(&hasher, values.at[i], strlen(values.at[i]));
  }
  add_piece(&hasher, source->bytes.data, source->bytes.length);
  return arena_printf(&source->arena, "%s/%s", cache, finish(&source->arena, &hasher));
}

// Covers the entry's own name too, so a folder under another's name is no hit. Null if it has no launch.json.
static const char *seal_of(Arena *arena, const char *entry, const char *folder, const Bundle *bundle) {
  Mapping manifest;
  if (!map_file(arena_printf(arena, "%s/launch.json", folder), &manifest, &(Error){}))
    return nullptr;
  llvm_blake3_hasher hasher;
  llvm_blake3_hasher_init(&hasher);
  add_piece(&hasher, strrchr(entry, '/'), strlen(strrchr(entry, '/')));
  add_piece(&hasher, manifest.bytes, manifest.size);
  unmap(&manifest);
  add_piece(&hasher, bundle->code.data, bundle->code.size);
  for (int i = 0; i < bundle->buffers.count; i++)
    if (bundle->buffers.at[i].data)
      add_piece(&hasher, bundle->buffers.at[i].data, tensor_bytes(&bundle->buffers.at[i].type));
  return finish(arena, &hasher);
}

bool cache_load(const char *entry, Bundle *out_bundle) {
  Error error;
  Mapping kept = {};
  Arena *arena = &out_bundle->arena;
  const char *seal =
      bundle_load(entry, out_bundle, &error) ? seal_of(arena, entry, entry, out_bundle) : nullptr;
  bool whole = seal && map_file(arena_printf(arena, "%s/%s", entry, seal_name), &kept, &error) &&
               string_is(mlirStringRefCreate((const char *)kept.bytes, kept.size), seal);
  unmap(&kept);
  if (!whole)
    bundle_free(out_bundle);
  return whole;
}

// An entry is flat. Whatever a link in its place leads to is not the cache's.
static void remove_entry(const char *path) {
  if (unlink(path) == 0)
    return;
  DIR *folder = opendir(path);
  if (!folder)
    return;
  for (struct dirent *file; (file = readdir(folder));)
    unlinkat(dirfd(folder), file->d_name, 0);
  closedir(folder);
  rmdir(path);
}

static bool write_entry(Arena *arena, const char *entry, const char *folder, const Bundle *bundle,
                        Error *error) {
  Bundle bare = *bundle;
  bare.extras.count = 0;
  if (!bundle_save(&bare, folder, error))
    return false;
  const char *seal = seal_of(arena, entry, folder, bundle);
  FileBatch batch = {};
  bool written =
      seal ? batch_write(&batch, arena_printf(arena, "%s/%s", folder, seal_name), seal, strlen(seal), error)
           : fail(error, "%s has vanished", folder);
  return batch_finish(&batch, written, error);
}

// Another process may have got there first, with the same bytes.
static bool move_into_place(const char *folder, const char *entry, Error *error) {
  Bundle present;
  if (cache_load(entry, &present)) {
    bundle_free(&present);
    return true;
  }
  remove_entry(entry);
  return rename(folder, entry) == 0 || errno == ENOTEMPTY || errno == EEXIST ||
         fail(error, "cannot create %s: %s", entry, strerror(errno));
}

// Every writer shares the lock, so one who has it alone knows that the writers of these are dead.
static void remove_partial_entries(Arena *arena, const char *cache) {
  FolderLock lock = folder_lock(cache, FOLDER_ALONE_IF_FREE);
  Paths partial = lock.held ? matching_entries(arena, cache, "+([0-9a-f]).partial-+([0-9a-f])") : (Paths){};
  for (int i = 0; i < partial.count; i++)
    remove_entry(partial.at[i]);
  folder_unlock(lock);
}

bool cache_store(const char *entry, const Bundle *bundle, Error *error) {
  uint8_t unique[DIGEST_BYTES];
  if (getentropy(unique, sizeof unique) != 0)
    return fail(error, "cannot name a temporary folder: %s", strerror(errno));
  Arena arena = {};
  const char *folder = arena_printf(&arena, "%s.partial-%.12s", entry, in_hex(&arena, unique));
  const char *cache = arena_printf(&arena, "%.*s", (int)(strrchr(entry, '/') - entry), entry);
  bool stored = make_folders(&arena, cache, &(Paths){}, error);
  FolderLock lock = folder_lock(cache, FOLDER_SHARED);
  stored =
      stored && write_entry(&arena, entry, folder, bundle, error) && move_into_place(folder, entry, error);
  remove_entry(folder);
  folder_unlock(lock);
  remove_partial_entries(&arena, cache);
  arena_free(&arena);
  return stored;
}
