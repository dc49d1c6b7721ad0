#include "tools/rock-run/run.h"

#include "runtime/expected.h"
#include "runtime/inputs.h"
#include "runtime/npy.h"
#include "runtime/sizes.h"
#include "tools/rock-run/dump.h"

#include <string.h>

static const char *plural(int count) { return count == 1 ? "" : "s"; }

#ifdef ROCK_RUNTIME_ONLY
bool run_on_simulator(Job *, Error *error) {
  return fail(error, "this rock-run was built with ROCK_RUNTIME_ONLY, so it has no simulator");
}

bool simulator_knows(const char *) { return false; }
#endif

static bool run_on_device(Job *job, Error *error) {
  if (job->options->device == DEVICE_SIMULATOR)
    return run_on_simulator(job, error);
  Gpu *gpu = job->options->gpu;
  Error no_gpu;
  if (gpu->context || gpu_open(job->bundle->arch, -1, gpu, &no_gpu))
    return run_on_gpu(job, gpu, error);
  if (job->options->device == DEVICE_ANY && simulator_knows(job->bundle->arch))
    return run_on_simulator(job, error);
  return fail(error, "%s", no_gpu.message);
}

static bool write_outputs(Job *job, Error *error) {
  for (int i = 0; !job->options->simulator.estimate && i < job->options->outputs.count; i++)
    if (!npy_write(&job->files, job->options->outputs.at[i], &job->outputs[i], error))
      return false;
  return true;
}

bool run_entry(const RunOptions *options, const Bundle *bundle, const BundleEntry *entry,
               const Tensor *inputs, Tensor *out_outputs, Error *error) {
  if (options->outputs.count && options->outputs.count != entry->outputs.count)
    return fail(error, "%s has %d output%s, but --output was given %d time%s", options->path,
                entry->outputs.count, plural(entry->outputs.count), options->outputs.count,
                plural(options->outputs.count));
  Arena arena = {};
  Job job = {.options = options,
             .bundle = bundle,
             .entry = entry,
             .inputs = inputs,
             .outputs = out_outputs,
             .after_launch = options->after_launch,
             .summary.arena = &arena,
             .figures.arena = &arena};
  Dump dump;
  bool ok = dump_begin(&job, &dump, error) && run_on_device(&job, error) &&
            (!dump.failed || fail(error, "%s", dump.error.message)) && write_outputs(&job, error);
  ok = batch_finish(&job.files, ok, error);
  if (ok) {
    fputs(text_string(&job.summary), stderr);
    fputs(text_string(&job.figures), stdout);
  } else {
    dump_abandon(&dump);
  }
  arena_free(&arena);
  return ok;
}

static const BundleEntry *find_entry(const RunOptions *options, const Bundle *bundle, Error *error) {
  const BundleEntry *entry = bundle_entry(bundle, bundle_find_entry(bundle, options->entry));
  if (!entry)
    fail(error, "%s has no entry \"%s\"", options->path, options->entry);
  return entry;
}

bool make_inputs(const RunOptions *options, const Bundle *bundle, BufferIndices indices, Tensor *inputs,
                 Error *error) {
  bool all_random = (options->simulator.estimate || options->time) && options->inputs.count == 0;
  for (int i = 0; i < indices.count; i++) {
    const ElementInfo *element = element_info(bundle->buffers.at[indices.at[i]].type.element);
    all_random &= element->kind == NUMBER_FLOAT || element->bytes == 1;
  }
  if (!all_random && options->inputs.count != indices.count) {
    fail(error, "%s has %d input%s, but --input was given %d time%s", options->path, indices.count,
         plural(indices.count), options->inputs.count, plural(options->inputs.count));
    for (int i = 0; i < indices.count; i++)
      fail(error, "%s%s %s", error->message, i ? "," : "; it takes",
           tensor_label(&bundle->buffers.at[indices.at[i]].type).chars);
    return false;
  }
  for (int i = 0; i < indices.count; i++)
    if (!tensor_from_source(all_random ? "random" : options->inputs.at[i],
                            &bundle->buffers.at[indices.at[i]].type, (uint64_t)i, &inputs[i], error))
      return fail(error, "input %d: %s", i, error->message);
  return true;
}

static bool judge(RunOptions *options, const Tensor *results, int count, Error *error) {
  Text report = {.arena = &options->arena};
  bool right;
  if (!expected_judge(options->path, results, count, &report, &right, error))
    return false;
  if (right)
    fputs(text_string(&report), stdout);
  return right || fail(error, "wrong results\n%.*s", (int)report.length - 1, report.chars);
}

static bool take_size(Arena *arena, const Bundle *bundle, const char *text, int64_t *sizes, Error *error) {
  SizeValues given;
  if (!size_values_parse(arena, text, &given, error))
    return fail(error, "--size: %s", error->message);
  int number = size_number(bundle->sizes, given.name, strlen(given.name));
  if (number < 0)
    return fail(error, "--size %s: this bundle has no size %s", text, given.name);
  sizes[number] = given.values.at[0];
  return given.values.count == 1 || fail(error, "--size %s: a bundle runs at one number for each size", text);
}

bool find_sizes(RunOptions *options, const Bundle *bundle, const BundleEntry *entry, int64_t *out_sizes,
                Error *error) {
  for (int i = 0; i < options->sizes.count; i++)
    if (!take_size(&options->arena, bundle, options->sizes.at[i], out_sizes, error))
      return false;
  if (!bundle->sizes.count)
    return true;
  const int64_t **shapes = NEW(&options->arena, const int64_t *, entry->inputs.count);
  for (int i = 0; i < entry->inputs.count && i < options->inputs.count; i++) {
    if (!source_is_file(options->inputs.at[i]))
      continue;
    TensorType *type = NEW(&options->arena, TensorType, 1);
    if (!npy_read_type(options->inputs.at[i], type, error))
      return fail(error, "input %d: %s", i, error->message);
    int rank = bundle->buffers.at[entry->inputs.at[i]].type.rank;
    if (type->rank != rank)
      return fail(error, "input %d: %s has %d dimensions, not %d", i, options->inputs.at[i], type->rank,
                  rank);
    shapes[i] = type->shape;
  }
  return sizes_from_shapes(bundle, entry, shapes, out_sizes, error);
}

static bool run_main(RunOptions *options, const Bundle *bundle, Error *error) {
  const BundleEntry *entry = &bundle->main;
  int input_count = entry->inputs.count, count = input_count + entry->outputs.count;
  Tensor *tensors = NEW(&options->arena, Tensor, count);
  bool ok = make_inputs(options, bundle, entry->inputs, tensors, error) &&
            run_entry(options, bundle, entry, tensors, tensors + input_count, error) &&
            (!options->judge || judge(options, tensors + input_count, count - input_count, error));
  for (int i = 0; i < count; i++)
    tensor_free(&tensors[i]);
  return ok;
}

bool run_folder(RunOptions *options, Error *error) {
  Bundle bundle, fixed = {};
  const BundleEntry *entry =
      bundle_load(options->path, &bundle, error) ? find_entry(options, &bundle, error) : nullptr;
  for (int i = 0; entry && options->judge && i < entry->inputs.count; i++)
    PUSH(&options->arena, options->inputs, expected_input_path(&options->arena, options->path, i));
  int64_t sizes[MAX_SIZES] = {};
  bool ok = entry && find_sizes(options, &bundle, entry, sizes, error) &&
            bundle_at_sizes(&bundle, entry, sizes, &fixed, error) && run_main(options, &fixed, error);
  bundle_free(&fixed);
  bundle_free(&bundle);
  return ok;
}
