// Files as memory on the way in, and as all-or-nothing batches on the way out.
#pragma once

#include "support/arena.h"
#include "support/error.h"

#include <stdint.h>
#include <stdio.h>

// Private, writable memory whose pages cost nothing until they are touched. {} is an empty mapping.
typedef struct {
  uint8_t *bytes;
  size_t size;
} Mapping;

bool map_zeros(size_t size, Mapping *out_mapping, Error *error);
// Writes never reach the file. A pipe, or `-` for standard input, is read to its end.
bool map_file(const char *path, Mapping *out_mapping, Error *error);
// Fills a mapping with copies of its first `period` bytes, a multiple of 64 KiB, which share their pages.
bool map_repeat(Mapping mapping, size_t period, Error *error);
void unmap(Mapping *mapping);

size_t byte_order_mark_bytes(const void *text, size_t size); // 3 if Windows put one first, else 0

// Files that appear together or not at all. Each is written under a temporary name beside its target:
//
//   FileBatch batch = {};
//   bool ok = batch_write(&batch, "a.bin", a, a_size, error) && batch_write(&batch, "b.bin", ...);
//   return batch_finish(&batch, ok, error);
typedef struct {
  const char *path;      // as the caller spelled it
  const char *target;    // with links followed
  const char *temporary; // null for a device or a pipe, which is written directly
  FILE *stream;          // null once closed
} BatchFile;

typedef struct {
  Arena arena;
  LIST(BatchFile) files;
} FileBatch;

// The stream belongs to the batch, which also checks it for errors. `-` is standard output.
FILE *batch_open(FileBatch *batch, const char *path, Error *error);
bool batch_write(FileBatch *batch, const char *path, const void *data, size_t size, Error *error);
// If `ok`, moves the files into place in the order they were opened. Otherwise discards them and keeps the
// error. Frees the batch either way.
bool batch_finish(FileBatch *batch, bool ok, Error *error);
