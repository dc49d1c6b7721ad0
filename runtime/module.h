// A bundle's code and constants on one GPU. Nothing changes after loading, so threads may share it.
#pragma once

#include "runtime/bundle.h"
#include "runtime/gpu.h"

// Buffers that share one allocation each start on a line of the GPU's caches.
static inline size_t padded_bytes(const BundleBuffer *buffer) {
  return (tensor_bytes(&buffer->type) + 255) / 256 * 256;
}

typedef struct {
  const char *name;
  DriverFunction function;
  int64_t dynamic_lds; // the most that a launch asks for
} GpuKernel;

typedef struct {
  const Gpu *gpu;
  const Bundle *bundle;
  DriverModule code;
  LIST(GpuKernel) kernels;
  DeviceAddress constants;
  DeviceAddress *addresses; // for each buffer; 0 unless it is a constant
  Arena arena;
} GpuModule;

// Borrows the GPU and the bundle. The caller frees the module, even on failure.
bool module_load(const Gpu *gpu, const Bundle *bundle, GpuModule *out_module, Error *error);
void module_free(GpuModule *module); // also of {}

GpuKernel *module_kernel(const GpuModule *module, const char *name); // null if no launch has that name
