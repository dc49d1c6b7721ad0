#include "runtime/gpu.h"

#include "support/arena.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

typedef struct {
  const char *name;
  size_t offset; // in a Gpu
} Symbol;

typedef struct {
  char chars[256];
} ChipName;

struct Vendor {
  const char *driver, *chip_prefix;
  const char *libraries[6];
  const Symbol *symbols;
  DriverResult (*get_chip)(const Gpu *gpu, int device, ChipName *out_chip);
  const char *(*explain)(const Gpu *gpu, DriverResult result);
};

static DriverResult hip_chip(const Gpu *gpu, int device, ChipName *out_chip) {
  alignas(max_align_t) HipProperties properties = {};
  DriverResult result = gpu->get_properties(&properties, device);
  memcpy(out_chip->chars, properties.chip, sizeof out_chip->chars - 1);
  return result;
}

static DriverResult cuda_chip(const Gpu *gpu, int device, ChipName *out_chip) {
  int major = 0, minor = 0;
  DriverResult result = gpu->get_device_attribute(&major, CUDA_DEVICE_MAJOR, device);
  result = result ? result : gpu->get_device_attribute(&minor, CUDA_DEVICE_MINOR, device);
  // From Hopper on, code for all of a chip's instructions is marked with an "a".
  snprintf(out_chip->chars, sizeof out_chip->chars, "sm_%d%d%s", major, minor, major >= 9 ? "a" : "");
  return result;
}

static const char *hip_explain(const Gpu *gpu, DriverResult result) { return gpu->hip_error_name(result); }

static const char *cuda_explain(const Gpu *gpu, DriverResult result) {
  const char *text = nullptr;
  gpu->cuda_error_name(result, &text);
  return text;
}

#define HIP_SYMBOL(name, hip, cuda, parameters) {#hip, offsetof(Gpu, name)},
#define CUDA_SYMBOL(name, hip, cuda, parameters) {#cuda, offsetof(Gpu, name)},
#define OWN_SYMBOL(name, symbol, Result, parameters) {#symbol, offsetof(Gpu, name)},
static const Symbol hip_symbols[] = {SHARED_CALLS(HIP_SYMBOL) HIP_CALLS(OWN_SYMBOL){}};
static const Symbol cuda_symbols[] = {SHARED_CALLS(CUDA_SYMBOL) CUDA_CALLS(OWN_SYMBOL){}};

static const Vendor vendors[] = {
    {"HIP",
     "gfx",
     {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so", "/opt/rocm/lib/libamdhip64.so",
      "libamdhip64.so.5"},
     hip_symbols,
     hip_chip,
     hip_explain},
    {"the CUDA driver", "sm_", {"libcuda.so.1"}, cuda_symbols, cuda_chip, cuda_explain},
};

bool gpu_check(const Gpu *gpu, DriverResult result, Error *error, const char *format, ...) {
  if (!result)
    return true;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error->message, sizeof error->message, format, arguments);
  va_end(arguments);
  const char *reason = gpu->vendor->explain(gpu, result);
  return fail(error, "%s: %s (error %d)", error->message, reason ? reason : "unknown", result);
}

// A copy that the process already has comes first, since the caller's pointers and streams belong to it. The
// library is never closed: drivers do not survive that.
static void *open_library(const Vendor *vendor, Error *error) {
  void *library = nullptr;
  for (const char *const *name = vendor->libraries; *name && !library; name++)
    library = dlopen(*name, RTLD_LAZY | RTLD_NOLOAD);
  for (const char *const *name = vendor->libraries; *name && !library; name++)
    if (!(library = dlopen(*name, RTLD_LAZY)) && name == vendor->libraries)
      fail(error, "cannot load %s: %s", vendor->driver, dlerror());
  return library;
}

static bool load_driver(Gpu *gpu, Error *error) {
  void *library = open_library(gpu->vendor, error);
  if (!library)
    return false;
  for (const Symbol *symbol = gpu->vendor->symbols; symbol->name; symbol++) {
    void *function = dlsym(library, symbol->name);
    if (!function)
      return fail(error, "%s is too old: it lacks %s", gpu->vendor->driver, symbol->name);
    memcpy((char *)gpu + symbol->offset, &function, sizeof function);
  }
  return gpu_check(gpu, gpu->init(0), error, "%s does not start", gpu->vendor->driver);
}

// AMD's names go on after a colon, with features that rock's code does not depend on.
static bool same_chip(const char *a, const char *b) {
  size_t length = strcspn(a, ":");
  return length == strcspn(b, ":") && strncmp(a, b, length) == 0;
}

static bool choose_device(Gpu *gpu, const char *arch, int ordinal, Error *error) {
  int count;
  if (!gpu_check(gpu, gpu->count_devices(&count), error, "cannot count the GPUs"))
    return false;
  Error found = {};
  for (int i = 0; i < count; i++) {
    ChipName chip = {};
    if (ordinal >= 0 && i != ordinal)
      continue;
    if (!gpu_check(gpu, gpu->get_device(&gpu->device, i), error, "cannot open GPU %d", i) ||
        !gpu_check(gpu, gpu->get_device_name(gpu->name, sizeof gpu->name, gpu->device), error,
                   "cannot get the name of GPU %d", i) ||
        !gpu_check(gpu, gpu->vendor->get_chip(gpu, gpu->device, &chip), error,
                   "cannot get the chip of GPU %d", i))
      return false;
    if (same_chip(chip.chars, arch))
      return true;
    fail(&found, "%s%sGPU %d (%s) is %s", found.message, *found.message ? ", " : "", i, gpu->name,
         chip.chars);
  }
  if (*found.message)
    return fail(error, "%s", found.message);
  return fail(error, "there is no GPU %d; %s finds %d", ordinal < 0 ? 0 : ordinal, gpu->vendor->driver,
              count);
}

bool gpu_open(const char *arch, int ordinal, Gpu *out_gpu, Error *error) {
  *out_gpu = (Gpu){};
  for (int i = 0; i < COUNT(vendors); i++)
    if (strncmp(arch, vendors[i].chip_prefix, strlen(vendors[i].chip_prefix)) == 0)
      out_gpu->vendor = &vendors[i];
  DriverContext context = nullptr;
  if (!(out_gpu->vendor || fail(error, "no driver knows that chip")) || !load_driver(out_gpu, error) ||
      !choose_device(out_gpu, arch, ordinal, error) ||
      !gpu_check(out_gpu, out_gpu->retain_context(&context, out_gpu->device), error, "cannot use the %s",
                 out_gpu->name))
    return fail(error, "no GPU to run %s: %s", arch, error->message);
  out_gpu->context = context;
  return true;
}

void gpu_close(Gpu *gpu) {
  if (gpu->context)
    gpu->release_context(gpu->device);
  *gpu = (Gpu){};
}

// If either of these fails, so does the call that follows, and that one is reported.
DriverContext gpu_enter(const Gpu *gpu) {
  DriverContext earlier = nullptr;
  gpu->get_context(&earlier);
  if (earlier != gpu->context)
    gpu->set_context(gpu->context);
  return earlier;
}

void gpu_leave(const Gpu *gpu, DriverContext earlier) {
  if (earlier != gpu->context)
    gpu->set_context(earlier);
}

bool gpu_allocate(const Gpu *gpu, size_t bytes, const char *purpose, DeviceAddress *out_address,
                  Error *error) {
  DeviceAddress address = 0;
  bool ok = !bytes || gpu_check(gpu, gpu->allocate(&address, bytes), error,
                                "cannot allocate %zu bytes for %s on the %s", bytes, purpose, gpu->name);
  *out_address = ok ? address : 0;
  return ok;
}

void gpu_deallocate(const Gpu *gpu, DeviceAddress address) {
  if (address)
    gpu->deallocate(address);
}
