// Runs an entry of a bundle: lays out its buffers, runs its launches in order, and hands back the results.
#include "simulator/crew.h"

#include "simulator/atomics.h"
#include "simulator/global_races.h"
#include "support/text.h"

#include <string.h>

enum { GARBAGE_PERIOD_BYTES = 16 << 20 };
static const int64_t default_max_steps = 1LL << 30;

typedef struct {
  const Bundle *bundle;
  const BundleEntry *entry;
  const SimulatorOptions *options;
  bool checks;
  Arena arena;
  const Processor *processor;
  CodeObject object;
  Program *programs; // one for each kernel, decoded when first launched
  Tensor *tensors;   // one for each buffer
  DeviceMemory memory;
  uint32_t workgroups_run;
  Error *error;
} Run;

// What follows a colon are features, which change nothing here.
static const Processor *processor_of(const char *arch) {
  char name[32];
  snprintf(name, sizeof name, "%.*s", (int)strcspn(arch, ":"), arch);
  return processor_named(name);
}

bool simulator_knows(const char *arch) { return processor_of(arch); }

static bool load_code(Run *run) {
  const char *arch = run->bundle->arch, *built_for = "another chip";
  Text known = {.arena = &run->arena};
  for (int i = 0; processor_at(i); i++)
    text_printf(&known, "%s%s", i ? ", " : "", processor_at(i)->name);
  run->processor = processor_of(arch);
  if (!run->processor)
    return fail(run->error, "the simulator cannot run %s; it knows %s", arch, known.chars);
  if (!code_object_load(&run->arena, run->bundle->code, &run->object, run->error))
    return false;
  for (int i = 0; processor_at(i); i++)
    built_for = processor_at(i)->elf_machine == run->object.elf_machine ? processor_at(i)->name : built_for;
  run->programs = NEW(&run->arena, Program, run->object.kernels.count);
  return run->object.elf_machine == run->processor->elf_machine ||
         fail(run->error, "%s holds code for %s, but the bundle is for %s", run->bundle->code.name, built_for,
              arch);
}

static bool starts_as_garbage(const Run *run, int index) {
  const BundleBuffer *buffer = &run->bundle->buffers.at[index];
  return !buffer->data && !buffer->zeroed && !buffer->gaps && position_in(run->entry->inputs, index) < 0;
}

static bool create_tensor(Run *run, int index, const Tensor *inputs) {
  const BundleBuffer *buffer = &run->bundle->buffers.at[index];
  Tensor *tensor = &run->tensors[index];
  int input = position_in(run->entry->inputs, index);
  if (input >= 0 || buffer->data) {
    *tensor = (Tensor){buffer->type, input >= 0 ? inputs[input].data : (uint8_t *)buffer->data};
    return true;
  }
  if (!tensor_create(&buffer->type, tensor, run->error))
    return false;
  // An estimate leaves most of a buffer unwritten, and zeros are safer than garbage for what reads it next.
  if (buffer->zeroed || buffer->gaps || run->options->estimate)
    return true;
  memset(tensor->data, GARBAGE_BYTE,
         tensor->owned.size < GARBAGE_PERIOD_BYTES ? tensor->owned.size : GARBAGE_PERIOD_BYTES);
  return map_repeat(tensor->owned, GARBAGE_PERIOD_BYTES, run->error);
}

static const char *role_of_buffer(const BundleBuffer *buffer, bool is_input, bool is_output) {
  if (is_output)
    return "an output, ";
  if (is_input)
    return "an input, ";
  return buffer->data ? "a constant, " : "";
}

static MemoryRegion buffer_region(Run *run, int index) {
  const BundleBuffer *buffer = &run->bundle->buffers.at[index];
  bool is_input = position_in(run->entry->inputs, index) >= 0,
       is_output = position_in(run->entry->outputs, index) >= 0;
  const char *role = role_of_buffer(buffer, is_input, is_output);
  return (MemoryRegion){
      .name = arena_printf(&run->arena, "buffer %d (%s%s)", index, role, tensor_label(&buffer->type).chars),
      .size = tensor_bytes(&buffer->type),
      .bytes = run->tensors[index].data,
      .writable = !buffer->data && (is_output || !is_input),
      .misalignment = buffer->unaligned ? (element_info(buffer->type.element)->bits + 7) / 8 : 0};
}

static bool lay_out_memory(Run *run, const Tensor *inputs) {
  const MemoryRegion fixed[REGION_FIRST_BUFFER] = {
      [REGION_IMAGE] = {.name = "the code object",
                        .size = run->object.image_bytes,
                        .bytes = run->object.image},
      [REGION_KERNARGS] = {.name = "the kernel's arguments"},
      [REGION_PACKET] = {.name = "the dispatch packet"},
  };
  for (int i = 0; i < COUNT(fixed); i++)
    if (!device_add_region(&run->arena, &run->memory, fixed[i], false, run->error))
      return false;
  for (int i = 0; i < run->bundle->buffers.count; i++) {
    if (!create_tensor(run, i, inputs))
      return false;
    MemoryRegion region = buffer_region(run, i);
    if (!device_add_region(&run->arena, &run->memory, region, run->checks && region.writable, run->error))
      return false;
  }
  return true;
}

static bool prepare(Run *run, Arena *arena, Dispatch *dispatch) {
  const DeviceKernel *kernel = dispatch->kernel = code_object_kernel(&run->object, dispatch->launch->kernel);
  if (!kernel)
    return fail(run->error, "%s has no such kernel", run->bundle->code.name);
  Program *program = &run->programs[kernel - run->object.kernels.at];
  if (!program->count &&
      !program_decode(&run->arena, run->processor, &run->object, kernel, program, run->error))
    return false;
  dispatch->program = *program;
  return dispatch_prepare(arena, dispatch, &run->memory, run->error) &&
         atomics_create(arena, dispatch, run->error);
}

static const int64_t most_routing_flops = 1LL << 32; // of a product whose results choose experts

// Whether the launch may compute lengths or indices that steer a later one. An estimate then runs all of it.
static bool feeds_integers_forward(const Run *run, const Dispatch *dispatch) {
  bool is_like_router = dispatch->launch->flops && dispatch->launch->flops <= most_routing_flops;
  for (int i = 0; !is_like_router && i < dispatch->program.count; i++)
    if (dispatch->program.at[i].traits & TRAIT_MATRIX)
      return false;
  const Launch *launches = run->entry->launches.at, *end = launches + run->entry->launches.count;
  for (int buffer = 0; buffer < run->bundle->buffers.count; buffer++) {
    const ElementInfo *element = element_info(run->tensors[buffer].type.element);
    if (element->kind == NUMBER_FLOAT || element->bytes < 4 || !launch_takes(dispatch->launch, buffer) ||
        !run->memory.regions.at[REGION_FIRST_BUFFER + buffer].writable ||
        run->bundle->buffers.at[buffer].counters)
      continue;
    for (const Launch *later = dispatch->launch + 1; later < end; later++)
      if (launch_takes(later, buffer))
        return true;
  }
  return false;
}

static int64_t workgroups_to_run(const Crew *crew) {
  int64_t all = crew->dispatch->workgroups, sample = crew->options->sample;
  return sample && sample < all / 2 ? 2 * sample : all;
}

static bool run_workgroup(Worker *worker, int64_t number, void *context) {
  const Crew *crew = context;
  int64_t skipped = crew->dispatch->workgroups - workgroups_to_run(crew);
  bool ok = run_in_full(crew, worker, number < crew->options->sample ? number : number + skipped, 1);
  tally_bytes(worker);
  return ok;
}

static bool check_counters(Run *run, int launch_index, const MemoryRegion *region) {
  for (uint64_t byte = 0; byte < region->size; byte++)
    if (region->bytes[byte])
      return fail(run->error, "counter not reset: launch %d of kernel %s leaves byte %llu of %s as %d, not 0",
                  launch_index, run->entry->launches.at[launch_index].kernel, (unsigned long long)byte,
                  region->name, region->bytes[byte]);
  return true;
}

// A sample leaves out workgroups, whose arrivals would have reset the counters.
static bool finish_counters(Run *run, int launch_index) {
  for (int i = 0; i < run->bundle->buffers.count; i++) {
    const MemoryRegion *region = &run->memory.regions.at[REGION_FIRST_BUFFER + i];
    bool is_counted_in = run->bundle->buffers.at[i].counters && region->writable &&
                         launch_takes(&run->entry->launches.at[launch_index], i);
    if (!is_counted_in)
      continue;
    if (run->options->sample)
      memset(region->bytes, 0, region->size);
    if (run->checks && !check_counters(run, launch_index, region))
      return false;
  }
  return true;
}

static bool run_launch(Run *run, int index, Simulation *simulation) {
  const Launch *launch = &run->entry->launches.at[index];
  Dispatch dispatch = {.processor = run->processor,
                       .launch = launch,
                       .checks = run->checks,
                       .first_workgroup_number = run->workgroups_run + 1,
                       .max_steps = run->options->max_steps ? run->options->max_steps : default_max_steps};
  Crew crew = {
      .dispatch = &dispatch,
      .options = run->options,
      .progress = {.kernel = launch->kernel, .launch = index, .launches = run->entry->launches.count}};
  Arena arena = {};
  bool ok = (prepare(run, &arena, &dispatch) ||
             fail(run->error, "launch %d of kernel %s: %s", index, launch->kernel, run->error->message)) &&
            crew_hire(&arena, &crew, run->error) &&
            (run->options->estimate && !feeds_integers_forward(run, &dispatch)
                 ? estimate_launch(&arena, &crew, run->error)
                 : crew_run(&crew, workgroups_to_run(&crew), run_workgroup, &crew, run->error));
  if (ok)
    PUSH(&simulation->arena, simulation->launches, crew_statistics(&simulation->arena, &crew));
  run->workgroups_run += (uint32_t)dispatch.workgroups;
  atomics_free(dispatch.atomics);
  arena_free(&arena);
  return ok && finish_counters(run, index);
}

static const char *last_kernel_to_take(const Run *run, int buffer) {
  for (int i = run->entry->launches.count - 1; i >= 0; i--)
    if (launch_takes(&run->entry->launches.at[i], buffer))
      return run->entry->launches.at[i].kernel;
  return nullptr;
}

static bool check_written(Run *run, int output) {
  int buffer = run->entry->outputs.at[output];
  const MemoryRegion *region = &run->memory.regions.at[REGION_FIRST_BUFFER + buffer];
  int64_t byte = run->checks && !run->options->sample && starts_as_garbage(run, buffer)
                     ? first_unwritten_byte(region)
                     : -1;
  if (byte < 0)
    return true;
  const TensorType *type = &run->tensors[buffer].type;
  const char *kernel = last_kernel_to_take(run, buffer);
  return fail(run->error, "unwritten result: nothing wrote byte %lld, in element %s, of %s; %s%s",
              (long long)byte, tensor_index_label(type, 8 * byte / element_info(type->element)->bits).chars,
              region->name, kernel ? "the last kernel to take it is " : "no kernel takes it",
              kernel ? kernel : "");
}

bool simulate(const Bundle *bundle, const BundleEntry *entry, const Tensor *inputs,
              const SimulatorOptions *options, Simulation *out_simulation, Error *error) {
  *out_simulation = (Simulation){};
  Run run = {.bundle = bundle,
             .entry = entry,
             .options = options,
             .checks = !options->no_checks && !options->estimate,
             .error = error};
  run.tensors = NEW(&run.arena, Tensor, bundle->buffers.count);
  bool ok =
      check_input_types(bundle, entry, inputs, error) && load_code(&run) && lay_out_memory(&run, inputs);
  for (int i = 0; ok && i < entry->launches.count; i++)
    if ((ok = run_launch(&run, i, out_simulation)) && options->after_launch.call)
      options->after_launch.call(i, run.tensors, options->after_launch.context);
  for (int i = 0; ok && i < entry->outputs.count; i++) {
    ok = check_written(&run, i);
    PUSH(&out_simulation->arena, out_simulation->outputs, run.tensors[entry->outputs.at[i]]);
    run.tensors[entry->outputs.at[i]].owned = (Mapping){};
  }
  for (int i = 0; i < bundle->buffers.count; i++)
    tensor_free(&run.tensors[i]);
  device_free(&run.memory);
  arena_free(&run.arena);
  return ok;
}

void simulation_free(Simulation *simulation) {
  for (int i = 0; i < simulation->outputs.count; i++)
    tensor_free(&simulation->outputs.at[i]);
  arena_free(&simulation->arena);
  *simulation = (Simulation){};
}
