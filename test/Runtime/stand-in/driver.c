// Stands in for both libamdhip64 and libcuda, with two GPUs. It runs AMD code in the simulator, and only
// describes the launches of PTX. It ends the process if a handle is left open. These variables steer it:
//
//   STAND_IN_CHIP    the chip of GPU 1 under HIP (gfx950), or its compute capability under CUDA (90)
//   STAND_IN_MEMORY  the largest allocation, in bytes
//   STAND_IN_FAIL    N, to fail the Nth call that makes or starts something
//   STAND_IN_TRACE   set, to print the name of each of those calls
//   STAND_IN_SKIP    N, to let launches of more than N workgroups take their time, but compute nothing
//   STAND_IN_ABORT   set, to end the process at a launch, as HIP does when a kernel faults
#include "runtime/code_object.h"
#include "runtime/gpu.h"
#include "simulator/simulator.h"
#include "support/text.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
  INVALID = 1,
  NO_MEMORY = 2,
  BAD_CONFIGURATION = 9,
  NO_CONTEXT = 201,
  BAD_CODE = 218,
  NOT_FOUND = 500,
  FAULT = 700,
  UNKNOWN = 999
};
enum { DEFAULT_SHARED_BYTES = 48 << 10, MAX_SHARED_BYTES = 227 << 10 };

// The host faults on an address with this bit, as it would on a GPU's.
static const DeviceAddress device_bit = 1ULL << 62;

typedef struct {
  const char *ptx; // or null
  BundleFile file;
  CodeObject object;
} Module;

typedef struct {
  const Module *module;
  const char *name;
  LIST(int) sizes; // of the parameters
  int shared_bytes;
} Function;

typedef struct {
  const Function *function; // null for a fill
  Launch launch;
  char (*values)[sizeof(CudaTensorMap)];
  DeviceAddress address;
  size_t bytes;
  unsigned char byte;
} Command;

typedef struct {
  bool capturing;
  LIST(Command *) commands;
} Stream, Graph;

static Arena arena;
static LIST(Mapping) allocations;
static Stream default_stream;
static DriverContext current_context;
static char contexts[2];
static int calls, open_handles, fault;
static float clock_milliseconds;

static long setting(const char *name, long otherwise) {
  return getenv(name) ? strtol(getenv(name), nullptr, 10) : otherwise;
}

static const char *amd_chip(void) { return getenv("STAND_IN_CHIP") ? getenv("STAND_IN_CHIP") : "gfx950"; }

static DriverResult admit(const char *call, bool needs_context) {
  if (getenv("STAND_IN_TRACE"))
    fprintf(stderr, "call %s\n", call);
  if (++calls == setting("STAND_IN_FAIL", 0))
    return UNKNOWN;
  return needs_context && current_context != &contexts[1] ? NO_CONTEXT : 0;
}

#define ADMIT(needs_context)                                                                                 \
  DriverResult refusal = admit(__func__, needs_context);                                                     \
  if (refusal)                                                                                               \
  return refusal

static DriverResult open_handle(void **out_handle, void *handle) {
  *out_handle = handle;
  open_handles++;
  return 0;
}

static DriverResult close_handle(void *handle) {
  open_handles -= handle != nullptr;
  return 0;
}

[[gnu::destructor]] static void check_for_leaks(void) {
  if (open_handles) {
    fprintf(stderr, "stand-in: %d handles are left open\n", open_handles);
    _exit(3);
  }
}

// From the address to the end of its allocation, or {}.
static Mapping memory_at(DeviceAddress address) {
  for (int i = 0; i < allocations.count; i++) {
    size_t offset = (address ^ device_bit) - (uintptr_t)allocations.at[i].bytes;
    if (offset < allocations.at[i].size)
      return (Mapping){allocations.at[i].bytes + offset, allocations.at[i].size - offset};
  }
  return (Mapping){};
}

// ---- Devices

static DriverResult init(unsigned) { return admit(__func__, false); }

static DriverResult count_devices(int *count) {
  *count = 2;
  return admit(__func__, false);
}

static DriverResult get_device(int *device, int ordinal) {
  *device = ordinal;
  return admit(__func__, false);
}

static DriverResult get_device_name(char *name, int size, int device) {
  snprintf(name, (size_t)size, device ? "stand-in" : "old stand-in");
  return admit(__func__, false);
}

static DriverResult get_properties(HipProperties *properties, int device) {
  snprintf(properties->chip, sizeof properties->chip, "%s:sramecc+:xnack-", device ? amd_chip() : "gfx803");
  return admit(__func__, false);
}

static DriverResult get_device_attribute(int *value, CudaDeviceAttribute attribute, int device) {
  int capability = device ? (int)setting("STAND_IN_CHIP", 90) : 75;
  *value = attribute == CUDA_DEVICE_MAJOR ? capability / 10 : capability % 10;
  return admit(__func__, false);
}

static DriverResult get_cuda_version(int *version) {
  *version = 12040;
  return admit(__func__, false);
}

static DriverResult retain_context(DriverContext *context, int device) {
  ADMIT(false);
  return open_handle(context, &contexts[device]);
}

static DriverResult release_context(int device) { return close_handle(&contexts[device]); }

static DriverResult get_context(DriverContext *context) {
  *context = current_context;
  return 0;
}

static DriverResult set_context(DriverContext context) {
  current_context = context;
  return 0;
}

static const char *hip_error_name(DriverResult result) {
  if (result == NO_MEMORY)
    return "out of memory";
  return result == FAULT ? "an illegal memory access" : "refused";
}

static DriverResult cuda_error_name(DriverResult result, const char **name) {
  *name = hip_error_name(result);
  return 0;
}

// ---- Code

static size_t elf_size(const uint8_t *image) {
  Elf64_Ehdr header;
  memcpy(&header, image, sizeof header);
  return header.e_shoff + (size_t)header.e_shnum * header.e_shentsize;
}

static DriverResult load_module(DriverModule *out_module, const void *image, unsigned count,
                                DriverJitOption *options, void **values) {
  ADMIT(true);
  Module *module = NEW(&arena, Module, 1);
  if (strncmp(image, ELFMAG, SELFMAG) == 0) {
    module->file = (BundleFile){
        .name = "the module", .data = arena_copy(&arena, image, elf_size(image)), .size = elf_size(image)};
    return code_object_load(&arena, module->file, &module->object, &(Error){})
               ? open_handle(out_module, module)
               : BAD_CODE;
  }
  module->ptx = arena_printf(&arena, "%s", (const char *)image);
  if (strstr(module->ptx, ".version"))
    return open_handle(out_module, module);
  if (count == 2 && options[0] == DRIVER_JIT_ERROR_LOG && options[1] == DRIVER_JIT_ERROR_LOG_BYTES)
    snprintf(values[0], (size_t)values[1], "ptxas, line 1: missing .version");
  return BAD_CODE;
}

static DriverResult unload_module(DriverModule module) { return close_handle(module); }

static bool read_ptx_parameters(Function *function) {
  const char *at = strstr(function->module->ptx, arena_printf(&arena, ".entry %s(", function->name));
  for (const char *end = at ? strchr(at, ')') : nullptr; at && (at = strstr(at, ".param ")) && at < end;) {
    at += strlen(".param ");
    PUSH(&arena, function->sizes,
         strncmp(at, ".align", 6) == 0 ? (int)sizeof(CudaTensorMap) : (int)strtol(at + 2, nullptr, 10) / 8);
  }
  return function->sizes.count;
}

static bool read_amd_parameters(Function *function) {
  const DeviceKernel *kernel = code_object_kernel(&function->module->object, function->name);
  for (int i = 0; kernel && i < kernel->parameters.count; i++)
    if (strncmp(kernel->parameters.at[i].kind, "hidden_", 7) != 0)
      PUSH(&arena, function->sizes, (int)kernel->parameters.at[i].size);
  return kernel;
}

static DriverResult get_function(DriverFunction *out_function, DriverModule module, const char *name) {
  ADMIT(true);
  Function *function = *out_function = NEW(&arena, Function, 1);
  *function = (Function){
      .module = module, .name = arena_printf(&arena, "%s", name), .shared_bytes = DEFAULT_SHARED_BYTES};
  bool is_found = function->module->ptx ? read_ptx_parameters(function) : read_amd_parameters(function);
  return is_found ? 0 : NOT_FOUND;
}

static DriverResult set_function_attribute(DriverFunction function, CudaFunctionAttribute attribute,
                                           int value) {
  ADMIT(true);
  ((Function *)function)->shared_bytes = value;
  return attribute == CUDA_FUNCTION_MAX_DYNAMIC_SHARED_BYTES && value <= MAX_SHARED_BYTES ? 0 : INVALID;
}

// The map points to the text that describes it.
static DriverResult encode_tensor_map(CudaTensorMap *map, CudaMapElement element, uint32_t rank, void *start,
                                      const uint64_t *extents, const uint64_t *strides, const uint32_t *box,
                                      const uint32_t *steps, CudaMapInterleave interleave,
                                      CudaMapSwizzle swizzle, CudaMapPromotion, CudaMapFill fill) {
  ADMIT(true);
  if ((uintptr_t)map % 64 || interleave || fill || steps[rank - 1] != 1)
    return INVALID;
  Text text = {.arena = &arena};
  text_printf(&text, "map(%zu bytes, element %u, swizzle %u", memory_at((DeviceAddress)start).size, element,
              swizzle);
  for (uint32_t axis = 0; axis < rank; axis++)
    text_printf(&text, ", %u of %lu by %lu", box[axis], extents[axis], axis ? strides[axis - 1] : 0);
  text_printf(&text, ")");
  memcpy(map->opaque, &text.chars, sizeof text.chars);
  return 0;
}

// ---- Memory

static DriverResult allocate(DeviceAddress *address, size_t bytes) {
  ADMIT(true);
  Mapping memory;
  if (!bytes || bytes > (size_t)setting("STAND_IN_MEMORY", 1L << 40) ||
      !map_zeros(bytes, &memory, &(Error){}))
    return bytes ? NO_MEMORY : INVALID;
  PUSH(&arena, allocations, memory);
  *address = (uintptr_t)memory.bytes ^ device_bit;
  open_handles++;
  return 0;
}

static DriverResult deallocate(DeviceAddress address) {
  for (int i = 0; i < allocations.count; i++)
    if ((uintptr_t)allocations.at[i].bytes == (address ^ device_bit)) {
      unmap(&allocations.at[i]);
      open_handles--;
    }
  return 0;
}

static DriverResult upload(DeviceAddress to, DriverSource from, size_t bytes) {
  ADMIT(true);
  return bytes <= memory_at(to).size && memcpy(memory_at(to).bytes, from, bytes) ? 0 : INVALID;
}

static DriverResult download(void *to, DeviceAddress from, size_t bytes) {
  ADMIT(true);
  return bytes <= memory_at(from).size && memcpy(to, memory_at(from).bytes, bytes) ? 0 : INVALID;
}

// ---- Work

static uint64_t value_of(const Command *command, int parameter) {
  uint64_t value;
  memcpy(&value, command->values[parameter], sizeof value);
  return value;
}

static void describe_launch(const Command *command, const char *how) {
  const Launch *l = &command->launch;
  fprintf(stderr, "%s %s%s <<<(%ld, %ld, %ld), (%ld, %ld, %ld), %ld>>>", how, l->kernel,
          l->early ? " early" : "", l->grid[0], l->grid[1], l->grid[2], l->block[0], l->block[1], l->block[2],
          l->dynamic_lds);
  for (int i = 0; i < command->function->sizes.count; i++)
    if (command->function->sizes.at[i] == sizeof(CudaTensorMap))
      fprintf(stderr, " %s", *(const char *const *)command->values[i]);
    else if (memory_at(value_of(command, i)).size)
      fprintf(stderr, " pointer(%zu bytes)", memory_at(value_of(command, i)).size);
    else
      fprintf(stderr, " %#lx", value_of(command, i));
  fprintf(stderr, "\n");
}

// As a bundle of one launch, which updates in place whatever memory its arguments point into.
static bool simulate_launch(const Command *command) {
  Bundle bundle = {.arch = amd_chip(), .code = command->function->module->file};
  Launch launch = command->launch;
  Tensor *tensors = NEW(&bundle.arena, Tensor, command->function->sizes.count);
  for (int i = 0; i < command->function->sizes.count; i++) {
    Mapping memory = memory_at(value_of(command, i));
    LaunchArgument argument = {command->function->sizes.at[i] == 4 ? ARGUMENT_I32 : ARGUMENT_I64,
                               (int64_t)value_of(command, i)};
    if (memory.size) {
      int index = bundle.buffers.count;
      argument = (LaunchArgument){ARGUMENT_BUFFER, index};
      tensors[index] =
          (Tensor){{.element = ELEMENT_UI8, .rank = 1, .shape = {(int64_t)memory.size}}, memory.bytes};
      PUSH(&bundle.arena, bundle.buffers, (BundleBuffer){tensors[index].type});
      PUSH(&bundle.arena, bundle.main.inputs, index);
    }
    PUSH(&bundle.arena, launch.arguments, argument);
  }
  bundle.main.outputs = bundle.main.inputs;
  PUSH(&bundle.arena, bundle.main.launches, launch);
  Simulation simulation;
  bool ok = simulate(&bundle, &bundle.main, tensors, &(SimulatorOptions){}, &simulation, &(Error){});
  simulation_free(&simulation);
  bundle_free(&bundle);
  return ok;
}

static bool is_skipped(const Launch *launch) {
  const char *most = getenv("STAND_IN_SKIP");
  return most && launch->grid[0] * launch->grid[1] * launch->grid[2] > strtoll(most, nullptr, 10);
}

// Each launch takes 10 ms.
static void execute(const Command *command, const char *how) {
  clock_milliseconds += command->function ? 10 : 0;
  if (!command->function)
    memset(memory_at(command->address).bytes, command->byte, command->bytes);
  else if (command->function->module->ptx)
    describe_launch(command, how);
  else if (getenv("STAND_IN_ABORT"))
    abort();
  else if (!is_skipped(&command->launch) && !simulate_launch(command))
    fault = FAULT;
}

static Stream *stream_of(DriverStream stream) { return stream ? stream : &default_stream; }

static DriverResult submit(const Command *command, DriverStream stream) {
  if (stream_of(stream)->capturing)
    PUSH(&arena, stream_of(stream)->commands, arena_copy(&arena, command, sizeof *command));
  else
    execute(command, "launched");
  return 0;
}

static DriverResult fill(DeviceAddress address, unsigned char byte, size_t bytes, DriverStream stream) {
  ADMIT(true);
  return bytes <= memory_at(address).size
             ? submit(&(Command){.address = address, .bytes = bytes, .byte = byte}, stream)
             : INVALID;
}

static DriverResult submit_launch(const CudaLaunch *c, const Function *function, void **values) {
  if (function->module->ptx && c->shared_bytes > (unsigned)function->shared_bytes)
    return INVALID;
  for (int axis = 0; !function->module->ptx && axis < 3; axis++)
    if ((uint64_t)c->grid[axis] * c->block[axis] > UINT32_MAX)
      return BAD_CONFIGURATION;
  Command command = {
      function,
      {.kernel = function->name,
       .grid = {c->grid[0], c->grid[1], c->grid[2]},
       .block = {c->block[0], c->block[1], c->block[2]},
       .dynamic_lds = c->shared_bytes,
       .early = c->attribute_count && c->attributes->id == CUDA_LAUNCH_EARLY && c->attributes->value}};
  command.values = arena_alloc(&arena, sizeof *command.values * (size_t)function->sizes.count);
  for (int i = 0; i < function->sizes.count; i++)
    memcpy(command.values[i], values[i], (size_t)function->sizes.at[i]);
  return submit(&command, c->stream);
}

static DriverResult launch(DriverFunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                           unsigned by, unsigned bz, unsigned shared_bytes, DriverStream stream,
                           void **values, void **) {
  ADMIT(true);
  return submit_launch(
      &(CudaLaunch){
          .grid = {gx, gy, gz}, .block = {bx, by, bz}, .shared_bytes = shared_bytes, .stream = stream},
      function, values);
}

static DriverResult launch_with_attributes(const CudaLaunch *c, DriverFunction function, void **values,
                                           void **) {
  ADMIT(true);
  return submit_launch(c, function, values);
}

// ---- Streams, graphs and events

static DriverResult create_stream(DriverStream *stream, unsigned) {
  ADMIT(true);
  return open_handle(stream, NEW(&arena, Stream, 1));
}

static DriverResult destroy_stream(DriverStream stream) { return close_handle(stream); }

static DriverResult synchronize(DriverStream stream) {
  ADMIT(true);
  return stream_of(stream)->capturing ? INVALID : fault;
}

static DriverResult is_capturing(DriverStream stream, DriverCaptureStatus *status) {
  *status = stream_of(stream)->capturing;
  return admit(__func__, true);
}

static DriverResult begin_capture(DriverStream stream, DriverCaptureMode) {
  ADMIT(true);
  *stream_of(stream) = (Stream){.capturing = stream};
  return stream ? 0 : INVALID;
}

static DriverResult end_capture(DriverStream stream, DriverGraph *graph) {
  stream_of(stream)->capturing = false;
  ADMIT(true);
  return open_handle(graph, arena_copy(&arena, stream_of(stream), sizeof(Graph)));
}

static DriverResult destroy_graph(DriverGraph graph) { return close_handle(graph); }

static DriverResult instantiate(DriverReplay *out_replay, DriverGraph graph, unsigned long long) {
  ADMIT(true);
  return open_handle(out_replay, graph);
}

static DriverResult replay(DriverReplay graph, DriverStream stream) {
  ADMIT(true);
  if (stream_of(stream)->capturing)
    return INVALID;
  for (int i = 0; i < ((Graph *)graph)->commands.count; i++)
    execute(((Graph *)graph)->commands.at[i], "replayed");
  return 0;
}

static DriverResult destroy_replay(DriverReplay graph) { return close_handle(graph); }

static DriverResult create_event(DriverEvent *event, unsigned) {
  ADMIT(true);
  return open_handle(event, NEW(&arena, float, 1));
}

static DriverResult destroy_event(DriverEvent event) { return close_handle(event); }

static DriverResult record_event(DriverEvent event, DriverStream) {
  *(float *)event = clock_milliseconds;
  return admit(__func__, true);
}

static DriverResult get_milliseconds(float *milliseconds, DriverEvent start, DriverEvent end) {
  *milliseconds = *(float *)end - *(float *)start;
  return admit(__func__, true);
}

#define EXPORT(name, symbol, Result, parameters)                                                             \
  [[gnu::alias(#name), gnu::visibility("default")]] Result symbol parameters;
#define EXPORT_BOTH(name, hip, cuda, parameters)                                                             \
  EXPORT(name, hip, DriverResult, parameters) EXPORT(name, cuda, DriverResult, parameters)
// NOLINTBEGIN(misc-use-internal-linkage): found by dlsym
SHARED_CALLS(EXPORT_BOTH)
HIP_CALLS(EXPORT)
CUDA_CALLS(EXPORT)
// NOLINTEND(misc-use-internal-linkage)
