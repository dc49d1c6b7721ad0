// One GPU, behind whichever of HIP and the CUDA driver serves its chip. The two are alike enough for one
// table of calls. A call that only one of them has is null in the other.
#pragma once

#include "runtime/driver_calls.h"
#include "support/error.h"

typedef int DriverResult;
typedef uintptr_t DeviceAddress;
typedef const void *DriverSource;
typedef void *DriverContext, *DriverModule, *DriverFunction, *DriverStream, *DriverEvent, *DriverGraph,
    *DriverReplay;
typedef unsigned DriverJitOption, DriverCaptureStatus, DriverCaptureMode, CudaDeviceAttribute,
    CudaFunctionAttribute, CudaMapElement, CudaMapInterleave, CudaMapSwizzle, CudaMapPromotion, CudaMapFill;
typedef HipPropertiesLayout HipProperties;
typedef CudaLaunchLayout CudaLaunch;
typedef CudaTensorMapLayout CudaTensorMap;

typedef enum { DEVICE_ANY, DEVICE_GPU, DEVICE_SIMULATOR } DeviceChoice; // as a tool's user makes it

typedef struct Vendor Vendor;

typedef struct {
#define SHARED_FIELD(name, hip, cuda, parameters) DriverResult(*name) parameters;
#define OWN_FIELD(name, symbol, Result, parameters) Result(*name) parameters;
  SHARED_CALLS(SHARED_FIELD)
  HIP_CALLS(OWN_FIELD)
  CUDA_CALLS(OWN_FIELD)
#undef SHARED_FIELD
#undef OWN_FIELD
  const Vendor *vendor;
  int device;
  DriverContext context;
  char name[256]; // as it is sold
} Gpu;

// Opens the GPU with that ordinal, or for -1 the first whose chip is `arch`. It fails if there is no driver
// or no such GPU. The caller closes it, even on failure.
bool gpu_open(const char *arch, int ordinal, Gpu *out_gpu, Error *error);
void gpu_close(Gpu *gpu); // also of {}

// The driver's calls act on the thread's current GPU. These make it this one, then what it was before.
DriverContext gpu_enter(const Gpu *gpu);
void gpu_leave(const Gpu *gpu, DriverContext earlier);

// True for success. Otherwise the message is the given one, then the driver's reason.
[[gnu::format(printf, 4, 5)]] bool gpu_check(const Gpu *gpu, DriverResult result, Error *error,
                                             const char *format, ...);

// For an entered GPU. No bytes take no memory, and have the address 0.
bool gpu_allocate(const Gpu *gpu, size_t bytes, const char *purpose, DeviceAddress *out_address,
                  Error *error);
void gpu_deallocate(const Gpu *gpu, DeviceAddress address);
