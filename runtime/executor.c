#include "runtime/executor.h"

#include "runtime/sizes.h"

#include <stdckdint.h>
#include <string.h>

enum { POINTER_ALIGNMENT = 16 };

static size_t bytes_of(const Executor *executor, int buffer) { return executor->bytes[buffer]; }

typedef bool BufferVisitor(void *context, int buffer);

// The buffers that the launches take and that nobody else provides, in their order. They are marked a batch
// at a time, so as to need no allocation.
static bool visit_temporaries(const Bundle *bundle, const BundleEntry *entry, Launches launches,
                              BufferVisitor *visit, void *context) {
  enum { BATCH = 8192 };
  for (int first = 0; first < bundle->buffers.count; first += BATCH) {
    bool is_temporary[BATCH] = {};
    for (const Launch *launch = launches.at; launch < launches.at + launches.count; launch++)
      for (int i = 0; i < launch->arguments.count; i++) {
        int buffer = argument_buffer(&launch->arguments.at[i]);
        if (buffer >= first && buffer - first < BATCH)
          is_temporary[buffer - first] = !bundle->buffers.at[buffer].data;
      }
    for (int i = 0; i < entry->inputs.count + entry->outputs.count; i++) {
      int buffer = i < entry->inputs.count ? entry->inputs.at[i] : entry->outputs.at[i - entry->inputs.count];
      if (buffer >= first && buffer - first < BATCH)
        is_temporary[buffer - first] = false;
    }
    for (int i = 0; i < BATCH && first + i < bundle->buffers.count; i++)
      if (is_temporary[i] && !visit(context, first + i))
        return false;
  }
  return true;
}

typedef struct {
  const Bundle *bundle;
  const int64_t *sizes;
  size_t bytes;
  Error *error;
} Tally;

static bool count_bytes(void *context, int buffer) {
  Tally *tally = context;
  TensorType type;
  return buffer_type_at(&tally->bundle->buffers.at[buffer], tally->sizes, &type, tally->error) &&
         (!ckd_add(&tally->bytes, tally->bytes, padded_bytes(&type)) ||
          fail(tally->error, "the workspace is too large"));
}

bool workspace_bytes(const Bundle *bundle, const BundleEntry *entry, const int64_t *sizes, size_t *out_bytes,
                     Error *error) {
  Tally tally = {.bundle = bundle, .sizes = sizes, .error = error};
  bool ok = sizes_check(bundle, entry, sizes, error) &&
            visit_temporaries(bundle, entry, entry_plan(entry, plan_at(entry, sizes)).launches, count_bytes,
                              &tally);
  *out_bytes = ok ? tally.bytes : 0;
  return ok;
}

static void clear_in_each_run(Executor *executor, int buffer) {
  if (executor->module->bundle->buffers.at[buffer].zeroed && bytes_of(executor, buffer))
    executor->zeroed.at[executor->zeroed.count++] = buffer;
}

static bool measure(Executor *executor, int buffer, const int64_t *sizes, TensorType *out_type,
                    Error *error) {
  if (!buffer_type_at(&executor->module->bundle->buffers.at[buffer], sizes, out_type, error))
    return false;
  executor->bytes[buffer] = tensor_bytes(out_type);
  return true;
}

// Counters have room in the workspace too, for when the module has no set left.
static bool place_temporaries(Executor *executor, BufferIndices temporaries, const int64_t *sizes,
                              DeviceAddress workspace, Error *error) {
  const Bundle *bundle = executor->module->bundle;
  DeviceAddress next = workspace;
  for (int i = 0; i < temporaries.count; i++) {
    int index = temporaries.at[i];
    TensorType type;
    if (!measure(executor, index, sizes, &type, error))
      return false;
    if (!workspace && bytes_of(executor, index))
      return fail(error, "the workspace is a null pointer");
    DeviceAddress pooled =
        bundle->buffers.at[index].counters ? module_counters(executor->module, workspace, index) : 0;
    executor->addresses[index] = pooled ? pooled : next;
    next += padded_bytes(&type);
    if (!pooled)
      clear_in_each_run(executor, index);
  }
  return true;
}

static bool measure_arguments(Executor *executor, const int64_t *sizes, Error *error) {
  const BundleEntry *entry = executor->entry;
  const BundleBuffer *buffers = executor->module->bundle->buffers.at;
  TensorType type;
  for (int i = 0; i < entry->inputs.count; i++)
    if (is_sized_buffer(&buffers[entry->inputs.at[i]]) &&
        !measure(executor, entry->inputs.at[i], sizes, &type, error))
      return false;
  for (int i = 0; i < entry->outputs.count; i++) {
    if (!measure(executor, entry->outputs.at[i], sizes, &type, error))
      return false;
    if (buffers[entry->outputs.at[i]].zeroed && !output_has_home(executor->module->bundle, entry, i))
      clear_in_each_run(executor, entry->outputs.at[i]);
  }
  return true;
}

bool executor_resize(Executor *executor, const int64_t *sizes, DeviceAddress workspace, Error *error) {
  executor->bound = executor->recorded = false;
  executor->plan = nullptr;
  executor->zeroed.count = 0;
  if (workspace % POINTER_ALIGNMENT)
    return fail(error, "the workspace is not aligned to %d bytes", POINTER_ALIGNMENT);
  if (!sizes_check(executor->module->bundle, executor->entry, sizes, error))
    return false;
  const PreparedPlan *plan = &executor->plans[plan_at(executor->entry, sizes)];
  if (!launches_resize(plan->launches, sizes, error) ||
      !place_temporaries(executor, plan->temporaries, sizes, workspace, error) ||
      !measure_arguments(executor, sizes, error))
    return false;
  executor->plan = plan;
  return true;
}

// An encoded map, and what it was encoded from. Most are of weights, which neither move nor change their
// size.
typedef struct {
  CudaTensorMap encoded;
  DeviceAddress buffer;
  int64_t extents[TENSOR_MAP_MAX_RANK];
} KnownMap;

// Where the driver finds an argument's bytes. An i32 is the low half of its integer.
static void *argument_value(Executor *executor, LaunchArgument *argument) {
  switch (argument->kind) {
  case ARGUMENT_BUFFER: return &executor->addresses[argument->integer];
  case ARGUMENT_F32: return &argument->real;
  case ARGUMENT_TENSOR_MAP: {
    char *room = arena_alloc(&executor->arena, sizeof(KnownMap) + alignof(KnownMap));
    return room + -(uintptr_t)room % alignof(KnownMap);
  }
  default: return &argument->integer;
  }
}

static PreparedLaunch prepare_launch(Executor *executor, const Launch *launch) {
  PreparedLaunch prepared = {module_kernel(executor->module, launch->kernel)->function,
                             NEW(&executor->arena, void *, launch->arguments.count)};
  for (int i = 0; i < launch->arguments.count; i++)
    prepared.values[i] = argument_value(executor, &launch->arguments.at[i]);
  return prepared;
}

typedef struct {
  Arena *arena;
  BufferIndices *list;
} Listing;

static bool add_to_list(void *context, int buffer) {
  Listing *listing = context;
  PUSH(listing->arena, *listing->list, buffer);
  return true;
}

static PreparedPlan prepare_plan(Executor *executor, Launches launches) {
  Arena *arena = &executor->arena;
  PreparedPlan plan = {.launches = launches_copy(arena, launches),
                       .prepared = NEW(arena, PreparedLaunch, launches.count)};
  for (int i = 0; i < launches.count; i++)
    plan.prepared[i] = prepare_launch(executor, &plan.launches.at[i]);
  visit_temporaries(executor->module->bundle, executor->entry, launches, add_to_list,
                    &(Listing){arena, &plan.temporaries});
  return plan;
}

static bool allocate_workspace(Executor *executor, Error *error) {
  const GpuModule *module = executor->module;
  size_t bytes;
  DriverContext earlier = gpu_enter(module->gpu);
  bool ok = workspace_bytes(module->bundle, executor->entry, nullptr, &bytes, error) &&
            gpu_allocate(module->gpu, bytes, "the workspace", &executor->own_workspace, error);
  gpu_leave(module->gpu, earlier);
  return ok;
}

bool executor_create(const GpuModule *module, const BundleEntry *entry, DeviceAddress workspace,
                     Executor *out_executor, Error *error) {
  Executor *executor = out_executor;
  *executor = (Executor){.module = module, .entry = entry};
  const Bundle *bundle = module->bundle;
  Arena *arena = &executor->arena;
  executor->addresses =
      arena_copy(arena, module->addresses, sizeof(DeviceAddress) * (size_t)bundle->buffers.count);
  executor->bytes = NEW(arena, size_t, bundle->buffers.count);
  for (int i = 0; i < bundle->buffers.count; i++)
    executor->bytes[i] = tensor_bytes(&bundle->buffers.at[i].type);
  executor->zeroed.at = NEW(arena, int, bundle->buffers.count);
  executor->plans = NEW(arena, PreparedPlan, entry->plans.count + 1);
  for (int i = 0; i <= entry->plans.count; i++)
    executor->plans[i] = prepare_plan(executor, entry_plan(entry, i).launches);
  if (bundle->sizes.count)
    return !workspace || fail(error, "a dynamic bundle takes its workspace with its sizes");
  return (workspace || allocate_workspace(executor, error)) &&
         executor_resize(executor, nullptr, workspace ? workspace : executor->own_workspace, error);
}

static void forget_replay(Executor *executor) {
  if (executor->replay)
    executor->module->gpu->destroy_replay(executor->replay);
  executor->replay = nullptr;
  executor->recorded = false;
}

void executor_free(Executor *executor) {
  if (executor->module) {
    const Gpu *gpu = executor->module->gpu;
    DriverContext earlier = gpu_enter(gpu);
    forget_replay(executor);
    gpu_deallocate(gpu, executor->own_workspace);
    gpu_leave(gpu, earlier);
  }
  arena_free(&executor->arena);
  *executor = (Executor){};
}

static bool set_address(Executor *executor, const char *role, int position, int buffer, DeviceAddress address,
                        Error *error) {
  executor->addresses[buffer] = address;
  if (!address && bytes_of(executor, buffer))
    return fail(error, "%s %d is a null pointer", role, position);
  return address % POINTER_ALIGNMENT == 0 ||
         fail(error, "%s %d is not aligned to %d bytes", role, position, POINTER_ALIGNMENT);
}

static bool set_output(Executor *executor, int position, DeviceAddress address, Error *error) {
  const BundleEntry *entry = executor->entry;
  int buffer = entry->outputs.at[position];
  if (!output_has_home(executor->module->bundle, entry, position))
    return set_address(executor, "output", position, buffer, address, error);
  return !address || address == executor->addresses[buffer] ||
         fail(error, "output %d is computed in place, so its pointer must be that of its input, or null",
              position);
}

static bool check_apart(const Executor *executor, int output, const char *role, BufferIndices others,
                        Error *error) {
  int buffer = executor->entry->outputs.at[output];
  DeviceAddress start = executor->addresses[buffer], end = start + bytes_of(executor, buffer);
  for (int i = 0; i < others.count; i++) {
    DeviceAddress other = executor->addresses[others.at[i]];
    if (others.at[i] != buffer && other < end && start < other + bytes_of(executor, others.at[i]))
      return fail(error, "output %d overlaps %s %d", output, role, i);
  }
  return true;
}

// The driver numbers the unsigned elements of 1, 2 and 4 bytes from 0, and the swizzles of 32, 64 and 128
// bytes from 1.
static bool encode_tensor_map(const Gpu *gpu, const TensorMap *map, DeviceAddress buffer,
                              CudaTensorMap *out_map, Error *error) {
  if (!gpu->encode_tensor_map)
    return fail(error, "the %s has no tensor maps", gpu->name);
  uint64_t extents[TENSOR_MAP_MAX_RANK] = {}, strides[TENSOR_MAP_MAX_RANK] = {};
  uint32_t box[TENSOR_MAP_MAX_RANK] = {}, steps[TENSOR_MAP_MAX_RANK] = {1, 1, 1, 1, 1};
  for (int axis = 0; axis < map->rank; axis++) {
    extents[axis] = (uint64_t)map->extents[axis];
    strides[axis] = axis + 1 < map->rank ? (uint64_t)map->strides[axis] : 0;
    box[axis] = (uint32_t)map->box[axis];
  }
  void *start = (void *)(buffer + (size_t)map->offset); // NOLINT(performance-no-int-to-ptr)
  CudaMapSwizzle swizzle = map->swizzle ? __builtin_ctzll(map->swizzle / 16) : 0;
  DriverResult result =
      gpu->encode_tensor_map(out_map, __builtin_ctzll(map->element_bytes), (uint32_t)map->rank, start,
                             extents, strides, box, steps, 0, swizzle, CUDA_MAP_PROMOTE_256_BYTES, 0);
  return gpu_check(gpu, result, error, "cannot encode the tensor map");
}

static bool update_tensor_map(const Gpu *gpu, const TensorMap *map, DeviceAddress buffer, KnownMap *known,
                              Error *error) {
  if (buffer && known->buffer == buffer && memcmp(known->extents, map->extents, sizeof known->extents) == 0)
    return true;
  bool ok = encode_tensor_map(gpu, map, buffer, &known->encoded, error);
  known->buffer = ok ? buffer : 0;
  memcpy(known->extents, map->extents, sizeof known->extents);
  return ok;
}

static bool encode_tensor_maps(Executor *executor, Error *error) {
  for (int i = 0; i < executor->plan->launches.count; i++) {
    const Launch *launch = &executor->plan->launches.at[i];
    for (int j = 0; j < launch->arguments.count; j++) {
      const LaunchArgument *argument = &launch->arguments.at[j];
      if (argument->kind == ARGUMENT_TENSOR_MAP &&
          !update_tensor_map(executor->module->gpu, &argument->map, executor->addresses[argument->integer],
                             executor->plan->prepared[i].values[j], error))
        return fail(error, "launch %d of kernel %s, argument %d: %s", i, launch->kernel, j, error->message);
    }
  }
  return true;
}

bool executor_bind(Executor *executor, const DeviceAddress *inputs, const DeviceAddress *outputs,
                   Error *error) {
  const BundleEntry *entry = executor->entry;
  executor->bound = executor->recorded = false;
  if (!executor->plan)
    return fail(error, "no sizes are set");
  for (int i = 0; i < entry->inputs.count; i++)
    if (!set_address(executor, "input", i, entry->inputs.at[i], inputs[i], error))
      return false;
  for (int i = 0; i < entry->outputs.count; i++)
    if (!set_output(executor, i, outputs[i], error))
      return false;
  for (int i = 0; i < entry->outputs.count; i++)
    if (!check_apart(executor, i, "input", entry->inputs, error) ||
        !check_apart(executor, i, "output", entry->outputs, error))
      return false;
  DriverContext earlier = gpu_enter(executor->module->gpu);
  executor->bound = encode_tensor_maps(executor, error);
  gpu_leave(executor->module->gpu, earlier);
  return executor->bound;
}

static bool clear_buffers(const Executor *executor, DriverStream stream, Error *error) {
  const Gpu *gpu = executor->module->gpu;
  for (int i = 0; i < executor->zeroed.count; i++) {
    int buffer = executor->zeroed.at[i];
    if (!gpu_check(gpu, gpu->fill(executor->addresses[buffer], 0, bytes_of(executor, buffer), stream), error,
                   "cannot clear buffer %d", buffer))
      return false;
  }
  return true;
}

static bool enqueue_launch(const Executor *executor, int index, DriverStream stream, Error *error) {
  const Gpu *gpu = executor->module->gpu;
  const Launch *launch = &executor->plan->launches.at[index];
  PreparedLaunch prepared = executor->plan->prepared[index];
  CudaLaunchAttributeLayout early = {.id = CUDA_LAUNCH_EARLY, .value = 1};
  CudaLaunch c = {
      .shared_bytes = launch->dynamic_lds, .stream = stream, .attributes = &early, .attribute_count = 1};
  for (int axis = 0; axis < 3; axis++) {
    c.grid[axis] = (unsigned)launch->grid[axis];
    c.block[axis] = (unsigned)launch->block[axis];
  }
  DriverResult result =
      launch->early && gpu->launch_with_attributes
          ? gpu->launch_with_attributes(&c, prepared.function, prepared.values, nullptr)
          : gpu->launch(prepared.function, c.grid[0], c.grid[1], c.grid[2], c.block[0], c.block[1],
                        c.block[2], c.shared_bytes, stream, prepared.values, nullptr);
  return gpu_check(gpu, result, error, "launch %d of kernel %s does not start", index, launch->kernel);
}

bool executor_step(const Executor *executor, int launch, DriverStream stream, Error *error) {
  return (launch > 0 || clear_buffers(executor, stream, error)) &&
         enqueue_launch(executor, launch, stream, error);
}

static bool enqueue_all(const Executor *executor, DriverStream stream, Error *error) {
  bool ok = clear_buffers(executor, stream, error);
  for (int i = 0; ok && i < executor->plan->launches.count; i++)
    ok = enqueue_launch(executor, i, stream, error);
  return ok;
}

static bool check_bound(const Executor *executor, Error *error) {
  return executor->bound || fail(error, "no pointers are bound");
}

static bool capture(Executor *executor, DriverStream stream, Error *error) {
  static const char failure[] = "cannot record the launches as a graph";
  const Gpu *gpu = executor->module->gpu;
  if (!gpu_check(gpu, gpu->begin_capture(stream, DRIVER_CAPTURE_THREAD_LOCAL), error, failure))
    return false;
  DriverGraph graph = nullptr;
  DriverReplay replay = nullptr;
  bool ok = enqueue_all(executor, stream, error);
  DriverResult ended = gpu->end_capture(stream, &graph);
  ok = ok && gpu_check(gpu, ended, error, failure) &&
       gpu_check(gpu, gpu->instantiate(&replay, graph, 0), error, failure);
  executor->replay = ok ? replay : nullptr;
  if (graph)
    gpu->destroy_graph(graph);
  return ok;
}

bool executor_record(Executor *executor, Error *error) {
  if (!check_bound(executor, error))
    return false;
  const Gpu *gpu = executor->module->gpu;
  DriverContext earlier = gpu_enter(gpu);
  DriverStream stream;
  forget_replay(executor);
  if (gpu_check(gpu, gpu->create_stream(&stream, DRIVER_STREAM_NON_BLOCKING), error,
                "cannot create a stream")) {
    executor->recorded = capture(executor, stream, error);
    gpu->destroy_stream(stream);
  }
  gpu_leave(gpu, earlier);
  return executor->recorded;
}

bool executor_launch(const Executor *executor, DriverStream stream, Error *error) {
  if (!check_bound(executor, error))
    return false;
  const Gpu *gpu = executor->module->gpu;
  DriverContext earlier = gpu_enter(gpu);
  DriverCaptureStatus capturing = 0; // a capture takes kernels, but no replay of another graph
  bool ok = !executor->recorded ||
            gpu_check(gpu, gpu->is_capturing(stream, &capturing), error, "cannot use the stream");
  ok = ok && (executor->recorded && !capturing
                  ? gpu_check(gpu, gpu->replay(executor->replay, stream), error, "cannot replay the launches")
                  : enqueue_all(executor, stream, error));
  gpu_leave(gpu, earlier);
  return ok;
}
