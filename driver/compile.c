#include "driver/compile.h"

#include "dialect/arch.h"
#include "draw/draw.h"
#include "driver/explain.h"
#include "driver/host.h"
#include "support/passes.h"
#include "support/stack.h"
#include "target/binary.h"

enum { MAX_COPIED_CONSTANT_BYTES = 16 << 20 };

static const char *const levels[] = {"kernel", "gridwise", "blockwise", "threadwise", "target"};

static bool lower_until(Source *source, MlirOperation module, const char *level) {
  return run_passes(module, pipeline_until(&source->arena, &source->options, level));
}

MlirOperation lowered_copy(Source *source, const char *level) {
  MlirOperation module = mlirOperationClone(source->module);
  if (lower_until(source, module, level))
    return module;
  mlirOperationDestroy(module);
  return (MlirOperation){};
}

static void keep(Bundle *bundle, const char *name, Text text) {
  PUSH(&bundle->arena, bundle->extras, (BundleFile){name, text_string(&text), text.length});
}

static bool lower_keeping_levels(Source *source, MlirOperation module, Bundle *bundle) {
  for (int i = 0; i < COUNT(levels); i++) {
    if (!lower_until(source, module, levels[i]))
      return false;
    Text ir = {.arena = &bundle->arena};
    mlirOperationPrint(module, append_to_text, &ir);
    keep(bundle, arena_printf(&bundle->arena, "%d-%s.mlir", i + 1, levels[i]), ir);
  }
  Text assembly = {.arena = &bundle->arena};
  if (!compile_to_assembly(kernel_modules(&source->arena, module), chip_of(module), &assembly))
    return false;
  keep(bundle, "kernels.s", assembly);
  return true;
}

static const char *draw(Source *source) {
  MlirOperation module = lowered_copy(source, "blockwise");
  if (!module.ptr)
    return nullptr;
  const char *picture = draw_lds_reads(&source->arena, module);
  mlirOperationDestroy(module);
  return picture;
}

typedef struct {
  Source *source;
  RockObserver observer;
  Compiled *compiled;
  const char *picture, *explanation;
} Job;

static bool run_job(void *argument) {
  Job *job = argument;
  Source *source = job->source;
  const CompileOptions *options = &source->options;
  MlirOperation module = job->compiled->module = mlirOperationClone(source->module);
  Bundle *bundle = &job->compiled->bundle;
  if (job->observer.picture && !(job->picture = draw(source)))
    return false;
  bool lowered = option_value(options, OPTION_SAVE_TEMPS) ? lower_keeping_levels(source, module, bundle)
                                                          : lower_until(source, module, "target");
  Progress progress = {job->observer.progress, job->observer.userData};
  if (!lowered || !compile_to_binary(kernel_modules(&source->arena, module), chip_of(module), progress) ||
      !read_host_code(module, chip_of(module), options->of[OPTION_ENTRY].count, bundle,
                      &job->compiled->main_function))
    return false;
  return !job->observer.explanation || (job->explanation = explain(source, job->compiled));
}

// The observer hears the texts on its own thread.
bool compile(Source *source, const RockObserver *observer, Compiled *out_compiled) {
  *out_compiled = (Compiled){};
  Job job = {.source = source, .observer = observer ? *observer : (RockObserver){}, .compiled = out_compiled};
  bool ok = on_large_stack(run_job, &job);
  if (job.picture)
    job.observer.picture(job.picture, job.observer.userData);
  if (job.explanation)
    job.observer.explanation(job.explanation, job.observer.userData);
  return ok;
}

void compiled_free(Compiled *compiled) {
  bundle_free(&compiled->bundle);
  if (compiled->module.ptr)
    mlirOperationDestroy(compiled->module);
  *compiled = (Compiled){};
}

static void destroy_context(void *context) { mlirContextDestroy((MlirContext){context}); }

// A context costs some megabytes, and a second copy of a model's weights costs more.
Bundle compiled_detach(Source *source, Compiled *compiled) {
  Bundle bundle = compiled->bundle;
  compiled->bundle = (Bundle){};
  compiled_free(compiled);
  mlirOperationDestroy(source->module);
  source->module = (MlirOperation){};
  size_t bytes = 0;
  for (int i = 0; i < bundle.buffers.count; i++)
    bytes += bundle.buffers.at[i].data ? tensor_bytes(&bundle.buffers.at[i].type) : 0;
  if (bytes > MAX_COPIED_CONSTANT_BYTES) {
    bundle.lender = (BundleLender){destroy_context, source->context.ptr};
    source->context = (MlirContext){};
    return bundle;
  }
  bundle.code.data = arena_copy(&bundle.arena, bundle.code.data, bundle.code.size);
  for (BundleBuffer *buffer = bundle.buffers.at; buffer < bundle.buffers.at + bundle.buffers.count; buffer++)
    if (buffer->data)
      buffer->data = arena_copy(&bundle.arena, buffer->data, tensor_bytes(&buffer->type));
  return bundle;
}
