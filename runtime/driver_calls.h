// Every entry point of HIP and of the CUDA driver that rock calls, so that building needs the headers of
// neither. The includer defines the Driver... types: gpu.h as plain integers and pointers, and the tests as
// each vendor's own, to check these lines against the real headers.
#pragma once

#include <stddef.h>
#include <stdint.h>

// clang-format off
// X(rock's name, HIP's symbol, CUDA's symbol, parameters). All return a DriverResult, which is 0 on success.
#define SHARED_CALLS(X) \
  X(init,             hipInit,                      cuInit,                       (unsigned)) \
  X(count_devices,    hipGetDeviceCount,            cuDeviceGetCount,             (int *)) \
  X(get_device,       hipDeviceGet,                 cuDeviceGet,                  (int *, int)) \
  X(get_device_name,  hipDeviceGetName,             cuDeviceGetName,              (char *, int, int)) \
  X(retain_context,   hipDevicePrimaryCtxRetain,    cuDevicePrimaryCtxRetain,     (DriverContext *, int)) \
  X(release_context,  hipDevicePrimaryCtxRelease,   cuDevicePrimaryCtxRelease_v2, (int)) \
  X(get_context,      hipCtxGetCurrent,             cuCtxGetCurrent,              (DriverContext *)) \
  X(set_context,      hipCtxSetCurrent,             cuCtxSetCurrent,              (DriverContext)) \
  X(load_module,      hipModuleLoadDataEx,          cuModuleLoadDataEx, \
    (DriverModule *, const void *, unsigned, DriverJitOption *, void **)) \
  X(unload_module,    hipModuleUnload,              cuModuleUnload,               (DriverModule)) \
  X(get_function,     hipModuleGetFunction,         cuModuleGetFunction, \
    (DriverFunction *, DriverModule, const char *)) \
  X(allocate,         hipMalloc,                    cuMemAlloc_v2,                (DeviceAddress *, size_t)) \
  X(deallocate,       hipFree,                      cuMemFree_v2,                 (DeviceAddress)) \
  X(upload,           hipMemcpyHtoD,                cuMemcpyHtoD_v2, \
    (DeviceAddress, DriverSource, size_t)) \
  X(download,         hipMemcpyDtoH,                cuMemcpyDtoH_v2,              (void *, DeviceAddress, size_t)) \
  X(fill,             hipMemsetD8Async,             cuMemsetD8Async, \
    (DeviceAddress, unsigned char, size_t, DriverStream)) \
  X(launch,           hipModuleLaunchKernel,        cuLaunchKernel, \
    (DriverFunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, DriverStream, \
     void **, void **)) \
  X(create_stream,    hipStreamCreateWithFlags,     cuStreamCreate,               (DriverStream *, unsigned)) \
  X(destroy_stream,   hipStreamDestroy,             cuStreamDestroy_v2,           (DriverStream)) \
  X(synchronize,      hipStreamSynchronize,         cuStreamSynchronize,          (DriverStream)) \
  X(is_capturing,     hipStreamIsCapturing,         cuStreamIsCapturing, \
    (DriverStream, DriverCaptureStatus *)) \
  X(begin_capture,    hipStreamBeginCapture,        cuStreamBeginCapture_v2,      (DriverStream, DriverCaptureMode)) \
  X(end_capture,      hipStreamEndCapture,          cuStreamEndCapture,           (DriverStream, DriverGraph *)) \
  X(destroy_graph,    hipGraphDestroy,              cuGraphDestroy,               (DriverGraph)) \
  X(instantiate,      hipGraphInstantiateWithFlags, cuGraphInstantiateWithFlags, \
    (DriverReplay *, DriverGraph, unsigned long long)) \
  X(replay,           hipGraphLaunch,               cuGraphLaunch,                (DriverReplay, DriverStream)) \
  X(destroy_replay,   hipGraphExecDestroy,          cuGraphExecDestroy,           (DriverReplay)) \
  X(create_event,     hipEventCreateWithFlags,      cuEventCreate,                (DriverEvent *, unsigned)) \
  X(destroy_event,    hipEventDestroy,              cuEventDestroy_v2,            (DriverEvent)) \
  X(record_event,     hipEventRecord,               cuEventRecord,                (DriverEvent, DriverStream)) \
  X(get_milliseconds, hipEventElapsedTime,          cuEventElapsedTime,           (float *, DriverEvent, DriverEvent))

// X(rock's name, symbol, result, parameters)
#define HIP_CALLS(X) \
  X(hip_error_name,   hipGetErrorString,      const char *, (DriverResult)) \
  X(get_properties,   hipGetDeviceProperties, DriverResult, (HipProperties *, int))

#define CUDA_CALLS(X) \
  X(cuda_error_name,        cuGetErrorString,       DriverResult, (DriverResult, const char **)) \
  X(get_cuda_version,       cuDriverGetVersion,     DriverResult, (int *)) \
  X(get_device_attribute,   cuDeviceGetAttribute,   DriverResult, (int *, CudaDeviceAttribute, int)) \
  X(set_function_attribute, cuFuncSetAttribute,     DriverResult, (DriverFunction, CudaFunctionAttribute, int)) \
  X(launch_with_attributes, cuLaunchKernelEx,       DriverResult, \
    (const CudaLaunch *, DriverFunction, void **, void **)) \
  X(encode_tensor_map,      cuTensorMapEncodeTiled, DriverResult, \
    (CudaTensorMap *, CudaMapElement, uint32_t, void *, const uint64_t *, const uint64_t *, const uint32_t *, \
     const uint32_t *, CudaMapInterleave, CudaMapSwizzle, CudaMapPromotion, CudaMapFill))
// clang-format on

enum {
  DRIVER_STREAM_NON_BLOCKING = 1,
  DRIVER_CAPTURE_THREAD_LOCAL = 1,
  DRIVER_JIT_ERROR_LOG = 5,
  DRIVER_JIT_ERROR_LOG_BYTES = 6,
  CUDA_JIT_THREADS = 34, // 0 is one for each processor
  CUDA_VERSION_WITH_JIT_THREADS = 13000,
  CUDA_DEVICE_MAJOR = 75,
  CUDA_DEVICE_MINOR = 76,
  CUDA_FUNCTION_MAX_DYNAMIC_SHARED_BYTES = 8,
  CUDA_LAUNCH_EARLY = 6, // a dependent launch: "programmatic stream serialization"
  CUDA_MAP_PROMOTE_256_BYTES = 3,
};

// The layout of ROCm 5, which later versions keep under the plain symbol.
typedef struct {
  char before[396], chip[256], after[1024];
} HipPropertiesLayout;

typedef struct {
  int id;
  alignas(8) int value;
  char rest_of_value[60];
} CudaLaunchAttributeLayout;

typedef struct {
  unsigned grid[3], block[3], shared_bytes;
  void *stream;
  CudaLaunchAttributeLayout *attributes;
  unsigned attribute_count;
} CudaLaunchLayout;

typedef struct {
  alignas(128) char opaque[128];
} CudaTensorMapLayout;
