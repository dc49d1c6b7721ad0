// rock-c/Runtime.h, over the runtime's own structures.
#include "runtime/api.h"

#include "runtime/executor.h"
#include "runtime/sizes.h"

#include <stdlib.h>

typedef struct {
  Gpu gpu;
  GpuModule module;
} LoadedModule;

static const RockError no_memory = {ROCK_ERROR_NO_MEMORY};

const char *rockRuntimeGetVersion(void) { return ROCK_VERSION; }

const char *rockErrorGetMessage(RockError error) {
  if (error.ptr == ROCK_ERROR_NO_MEMORY)
    return "out of memory";
  return error.ptr ? error.ptr : "";
}

void rockErrorDestroy(RockError error) {
  if (error.ptr != ROCK_ERROR_NO_MEMORY)
    free(error.ptr);
}

RockError rockBundleLoad(const char *folder, RockBundle *outBundle) {
  Error error;
  if (!(outBundle->ptr = malloc(sizeof(Bundle))))
    return no_memory;
  if (bundle_load(folder, outBundle->ptr, &error))
    return (RockError){};
  rockBundleDestroy(*outBundle);
  *outBundle = (RockBundle){};
  return rock_error(error.message);
}

RockError rockBundleSave(RockBundle bundle, const char *folder) {
  Error error;
  return rock_result(bundle_save(bundle_of(bundle), folder, &error), &error);
}

void rockBundleDestroy(RockBundle bundle) {
  if (bundle.ptr)
    bundle_free(bundle_of(bundle));
  free(bundle.ptr);
}

RockBundleInfo rockBundleGetInfo(RockBundle bundle) {
  const Bundle *b = bundle_of(bundle);
  return (RockBundleInfo){.arch = b->arch,
                          .code = b->code.data,
                          .codeBytes = b->code.size,
                          .numBuffers = b->buffers.count,
                          .numEntries = 1 + b->entries.count};
}

RockBufferInfo rockBundleGetBuffer(RockBundle bundle, int buffer) {
  if (buffer < 0 || buffer >= bundle_of(bundle)->buffers.count)
    return (RockBufferInfo){};
  const BundleBuffer *b = &bundle_of(bundle)->buffers.at[buffer];
  return (RockBufferInfo){.elementType = element_info(b->type.element)->name,
                          .rank = b->type.rank,
                          .shape = b->type.shape,
                          .bytes = tensor_bytes(&b->type),
                          .data = b->data};
}

RockEntryInfo rockBundleGetEntry(RockBundle bundle, int entry) {
  const BundleEntry *e = bundle_entry(bundle_of(bundle), entry);
  if (!e)
    return (RockEntryInfo){};
  size_t bytes;
  workspace_bytes(bundle_of(bundle), e, nullptr, &bytes, &(Error){});
  return (RockEntryInfo){.name = e->name,
                         .numInputs = e->inputs.count,
                         .numOutputs = e->outputs.count,
                         .numLaunches = e->launches.count,
                         .inputs = e->inputs.at,
                         .outputs = e->outputs.at,
                         .workspaceBytes = bytes};
}

RockLaunchInfo rockBundleGetLaunch(RockBundle bundle, int entry, int launch) {
  const BundleEntry *e = bundle_entry(bundle_of(bundle), entry);
  if (!e || launch < 0 || launch >= e->launches.count)
    return (RockLaunchInfo){};
  const Launch *l = &e->launches.at[launch];
  RockLaunchInfo info = {.kernel = l->kernel, .dynamicLdsBytes = l->dynamic_lds, .combine = l->combine};
  memcpy(info.grid, l->grid, sizeof info.grid);
  memcpy(info.block, l->block, sizeof info.block);
  return info;
}

int rockBundleFindEntry(RockBundle bundle, const char *name) {
  return bundle_find_entry(bundle_of(bundle), name);
}

int rockBundleGetNumSizes(RockBundle bundle) { return bundle_of(bundle)->sizes.count; }

RockSizeInfo rockBundleGetSize(RockBundle bundle, int size) {
  if (size < 0 || size >= bundle_of(bundle)->sizes.count)
    return (RockSizeInfo){};
  const Size *s = &bundle_of(bundle)->sizes.at[size];
  return (RockSizeInfo){.name = s->name, .least = s->least, .most = s->most, .multiple = s->multiple};
}

static const BundleEntry *entry_numbered(const Bundle *bundle, int entry, Error *error) {
  const BundleEntry *found = bundle_entry(bundle, entry);
  if (!found)
    fail(error, "the bundle has no entry %d", entry);
  return found;
}

RockError rockBundleInferSizes(RockBundle bundle, int entry, const int64_t *const *inputShapes,
                               int64_t *sizes) {
  Error error;
  const BundleEntry *e = entry_numbered(bundle_of(bundle), entry, &error);
  return rock_result(e && sizes_from_shapes(bundle_of(bundle), e, inputShapes, sizes, &error), &error);
}

RockError rockBundleGetShape(RockBundle handle, int buffer, const int64_t *sizes, int64_t *outShape) {
  const Bundle *bundle = bundle_of(handle);
  Error error;
  TensorType type = {};
  bool ok =
      (buffer >= 0 && buffer < bundle->buffers.count) || fail(&error, "the bundle has no buffer %d", buffer);
  ok = ok && sizes_check(bundle, &(BundleEntry){}, sizes, &error) &&
       buffer_type_at(&bundle->buffers.at[buffer], sizes, &type, &error);
  for (int axis = 0; ok && axis < type.rank; axis++)
    outShape[axis] = type.shape[axis];
  return rock_result(ok, &error);
}

RockError rockBundleGetWorkspaceBytes(RockBundle bundle, int entry, const int64_t *sizes, size_t *outBytes) {
  Error error;
  const BundleEntry *e = entry_numbered(bundle_of(bundle), entry, &error);
  return rock_result(e && workspace_bytes(bundle_of(bundle), e, sizes, outBytes, &error), &error);
}

RockError rockModuleLoad(RockBundle bundle, int device, RockModule *outModule) {
  Error error;
  LoadedModule *loaded = outModule->ptr = calloc(1, sizeof(LoadedModule));
  if (!loaded)
    return no_memory;
  if (gpu_open(bundle_of(bundle)->arch, device, &loaded->gpu, &error) &&
      module_load(&loaded->gpu, bundle_of(bundle), &loaded->module, &error))
    return (RockError){};
  rockModuleDestroy(*outModule);
  *outModule = (RockModule){};
  return rock_error(error.message);
}

void rockModuleDestroy(RockModule module) {
  LoadedModule *loaded = module.ptr;
  if (!loaded)
    return;
  module_free(&loaded->module);
  gpu_close(&loaded->gpu);
  free(loaded);
}

RockError rockExecutorCreate(RockModule module, int entry, void *workspace, RockExecutor *outExecutor) {
  Error error;
  const GpuModule *m = &((LoadedModule *)module.ptr)->module;
  const BundleEntry *e = entry_numbered(m->bundle, entry, &error);
  if (!(outExecutor->ptr = calloc(1, sizeof(Executor))))
    return no_memory;
  if (e && executor_create(m, e, (DeviceAddress)workspace, outExecutor->ptr, &error))
    return (RockError){};
  rockExecutorDestroy(*outExecutor);
  *outExecutor = (RockExecutor){};
  return rock_error(error.message);
}

void rockExecutorDestroy(RockExecutor executor) {
  if (executor.ptr)
    executor_free(executor.ptr);
  free(executor.ptr);
}

RockError rockExecutorSetSizes(RockExecutor executor, const int64_t *sizes, void *workspace) {
  Error error;
  return rock_result(executor_resize(executor.ptr, sizes, (DeviceAddress)workspace, &error), &error);
}

RockError rockExecutorBind(RockExecutor executor, void *const *inputs, void *const *outputs) {
  Error error;
  return rock_result(
      executor_bind(executor.ptr, (const DeviceAddress *)inputs, (const DeviceAddress *)outputs, &error),
      &error);
}

RockError rockExecutorRecord(RockExecutor executor) {
  Error error;
  return rock_result(executor_record(executor.ptr, &error), &error);
}

RockError rockExecutorLaunch(RockExecutor executor, void *stream) {
  Error error;
  return rock_result(executor_launch(executor.ptr, stream, &error), &error);
}
