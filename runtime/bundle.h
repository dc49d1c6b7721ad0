// A bundle is a compiled graph: device code, the buffers it works on, and the launches that run it.
// On disk it is a folder with a launch.json; docs/bundles.md describes the format.
#pragma once

#include "runtime/tensor.h"

enum { BUNDLE_FORMAT = 1 };

typedef struct {
  TensorType type;
  const void *data; // a constant's bytes, else null
  bool zeroed;      // a buffer that is neither an input, a constant nor zeroed starts as garbage
} BundleBuffer;

typedef enum { ARGUMENT_BUFFER, ARGUMENT_I32, ARGUMENT_I64, ARGUMENT_F32, ARGUMENT_KIND_COUNT } ArgumentKind;

typedef struct {
  ArgumentKind kind;
  int64_t integer; // an integer's value, or a buffer's index
  float real;
} LaunchArgument;

typedef struct {
  const char *kernel;
  int64_t grid[3];  // in workgroups
  int64_t block[3]; // in work-items
  int64_t dynamic_lds;
  bool combine; // it only merges a split that rock chose
  LIST(LaunchArgument) arguments;
} Launch;

typedef LIST(int) BufferIndices;

typedef struct {
  const char *name;              // null for the main entry
  BufferIndices inputs, outputs; // an in-place result is in both
  LIST(Launch) launches;
} BundleEntry;

typedef struct {
  const char *name; // within the folder
  const void *data;
  size_t size;
} BundleFile;

// Starts as {}. What it points to is in its arena, in its mappings, or borrowed from whoever filled it in.
typedef struct {
  const char *arch;
  BundleFile code; // named "kernels.hsaco" on AMD
  LIST(BundleBuffer) buffers;
  BundleEntry main;
  LIST(BundleEntry) entries; // further entry points, over the same buffers
  LIST(BundleFile) extras;   // saved beside the code and never loaded, such as assembly
  Arena arena;
  LIST(Mapping) mappings;
} Bundle;

// The caller frees the bundle, even on failure.
bool bundle_load(const char *folder, Bundle *out_bundle, Error *error);
// Creates the folder if need be. A failure leaves it as it was. Success also removes what rock wrote there
// for an earlier bundle, and nothing else.
bool bundle_save(const Bundle *bundle, const char *folder, Error *error);
void bundle_free(Bundle *bundle);

// For the reader and the writer of launch.json.
const char *argument_key(ArgumentKind kind);
bool stays_in_folder(const char *name);
