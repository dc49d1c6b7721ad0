#include "runtime/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// A mapping is never empty, so that even a tensor with no elements has an address.
static size_t mapped_size(size_t size) { return size ? size : 1; }

static bool map_private(int flags, int descriptor, size_t size, Mapping *out_mapping) {
  void *bytes = mmap(out_mapping->bytes, mapped_size(size), PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_NORESERVE | flags, descriptor, 0);
  *out_mapping = bytes == MAP_FAILED ? (Mapping){} : (Mapping){bytes, size};
  return bytes != MAP_FAILED;
}

bool map_zeros(size_t size, Mapping *out_mapping, Error *error) {
  *out_mapping = (Mapping){};
  return map_private(MAP_ANONYMOUS, -1, size, out_mapping) ||
         fail(error, "cannot reserve %zu bytes of memory: %s", size, strerror(errno));
}

static bool map_regular(int descriptor, size_t size, Mapping *out_mapping) {
  return map_private(size ? 0 : MAP_ANONYMOUS, size ? descriptor : -1, size, out_mapping);
}

// A pipe cannot be mapped, but a temporary copy of it can.
static bool map_stream(int descriptor, Mapping *out_mapping) {
  FILE *copy = tmpfile();
  if (!copy)
    return false;
  char chunk[1 << 16];
  size_t size = 0;
  ssize_t got;
  while ((got = read(descriptor, chunk, sizeof chunk)) > 0 && fwrite(chunk, (size_t)got, 1, copy) == 1)
    size += (size_t)got;
  bool ok = got == 0 && fflush(copy) == 0 && map_regular(fileno(copy), size, out_mapping);
  fclose(copy);
  return ok;
}

bool map_file(const char *path, Mapping *out_mapping, Error *error) {
  *out_mapping = (Mapping){};
  int descriptor = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
  struct stat status;
  bool ok = descriptor >= 0 && fstat(descriptor, &status) == 0 &&
            (S_ISREG(status.st_mode) ? map_regular(descriptor, (size_t)status.st_size, out_mapping)
                                     : map_stream(descriptor, out_mapping));
  if (!ok)
    fail(error, "cannot read %s: %s", path, strerror(errno));
  if (descriptor >= 0)
    close(descriptor);
  return ok;
}

size_t byte_order_mark_bytes(const void *text, size_t size) {
  static const char mark[] = "\xef\xbb\xbf";
  return size >= strlen(mark) && !memcmp(text, mark, strlen(mark)) ? strlen(mark) : 0;
}

bool map_repeat(Mapping mapping, size_t period, Error *error) {
  if (mapping.size <= period)
    return true;
  FILE *pattern = tmpfile();
  bool ok = pattern && fwrite(mapping.bytes, period, 1, pattern) == 1 && fflush(pattern) == 0;
  for (size_t at = period; ok && at < mapping.size; at += period) {
    size_t left = mapping.size - at;
    ok = map_private(MAP_FIXED, fileno(pattern), left < period ? left : period,
                     &(Mapping){.bytes = mapping.bytes + at});
  }
  if (!ok)
    fail(error, "cannot fill %zu bytes of memory: %s", mapping.size, strerror(errno));
  if (pattern)
    fclose(pattern);
  return ok;
}

void unmap(Mapping *mapping) {
  if (mapping->bytes)
    munmap(mapping->bytes, mapped_size(mapping->size));
  *mapping = (Mapping){};
}

static bool cannot_write(const char *path, Error *error) {
  return fail(error, "cannot write %s: %s", path, strerror(errno));
}

// Closing as we go keeps a bundle of a thousand weights within the limit on open files.
static bool close_newest(FileBatch *batch, Error *error) {
  BatchFile *file = batch->files.count ? &batch->files.at[batch->files.count - 1] : nullptr;
  if (!file || !file->stream)
    return true;
  bool ok = !ferror(file->stream);
  ok &= (file->stream == stdout ? fflush(stdout) : fclose(file->stream)) == 0;
  file->stream = nullptr;
  return ok || cannot_write(file->path, error);
}

static FILE *open_temporary(FileBatch *batch, BatchFile *file) {
  char *resolved = realpath(file->path, nullptr);
  file->target = arena_printf(&batch->arena, "%s", resolved ? resolved : file->path);
  free(resolved);
  for (int attempt = 0;; attempt++) {
    file->temporary = arena_printf(&batch->arena, "%s.part%d", file->target, attempt);
    FILE *stream = fopen(file->temporary, "wbx");
    if (stream || errno != EEXIST)
      return stream;
  }
}

FILE *batch_open(FileBatch *batch, const char *path, Error *error) {
  if (!close_newest(batch, error))
    return nullptr;
  BatchFile file = {.path = arena_printf(&batch->arena, "%s", path)};
  struct stat status;
  if (strcmp(path, "-") == 0)
    file.stream = stdout;
  else if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
    file.stream = fopen(path, "wb");
  else
    file.stream = open_temporary(batch, &file);
  if (file.stream)
    PUSH(&batch->arena, batch->files, file);
  else
    cannot_write(path, error);
  return file.stream;
}

bool batch_write(FileBatch *batch, const char *path, const void *data, size_t size, Error *error) {
  FILE *stream = batch_open(batch, path, error);
  return stream && (size == 0 || fwrite(data, size, 1, stream) == 1 || cannot_write(path, error));
}

bool batch_finish(FileBatch *batch, bool ok, Error *error) {
  ok = close_newest(batch, ok ? error : &(Error){}) && ok;
  for (int i = 0; i < batch->files.count; i++) {
    const BatchFile *file = &batch->files.at[i];
    if (!file->temporary)
      continue;
    if (ok && rename(file->temporary, file->target) != 0)
      ok = cannot_write(file->path, error);
    if (!ok)
      unlink(file->temporary);
  }
  arena_free(&batch->arena);
  *batch = (FileBatch){};
  return ok;
}
