// libFuzzer targets for all that rock parses. `--parser=NAME` picks one. It runs in a folder that holds the
// valid files which parsers.test makes, and writes each input there.
#include "driver/tuning_file.h"
#include "rock-c/Compiler.h"
#include "runtime/executor.h"
#include "runtime/npy.h"
#include "runtime/sizes.h"
#include "simulator/simulator.h"
#include "support/numbers.h"

#include <stdlib.h>
#include <string.h>

typedef void Parser(const char *bytes, size_t size);

static const char *written(const char *path, const char *bytes, size_t size) {
  FILE *file = fopen(path, "wb");
  if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
    abort();
  return path;
}

static void perf_config(const char *bytes, size_t size) {
  char *text = strndup(bytes, size);
  RockSource source = rockSourceFromFile(strncmp(text, "attn", 4) == 0 ? "attention.mlir" : "gemm.mlir");
  RockOption option = {"perf-config", text};
  RockBundle bundle;
  rockErrorDestroy(rockCompile(source, (RockOptions){&option, 1}, nullptr, &bundle));
  rockBundleDestroy(bundle);
  free(text);
}

// Whatever passes the verifiers, at any level, goes through the remaining passes.
static void ir(const char *bytes, size_t size) {
  RockBundle bundle;
  rockErrorDestroy(
      rockCompile(rockSourceFromMemory("input", bytes, size), (RockOptions){}, nullptr, &bundle));
  rockBundleDestroy(bundle);
}

// Only a bundle that is small enough to run at once.
static void simulate_briefly(const Bundle *bundle) {
  double work = 0;
  for (int i = 0; i < bundle->buffers.count; i++)
    work += (double)tensor_bytes(&bundle->buffers.at[i].type) / 4096;
  for (const Launch *l = bundle->main.launches.at;
       l && l < bundle->main.launches.at + bundle->main.launches.count; l++)
    work += (double)l->grid[0] * (double)l->grid[1] * (double)l->grid[2];
  if (work > 64)
    return;
  Arena arena = {};
  Tensor *inputs = NEW(&arena, Tensor, bundle->main.inputs.count);
  for (int i = 0; i < bundle->main.inputs.count; i++) {
    inputs[i].type = bundle->buffers.at[bundle->main.inputs.at[i]].type;
    inputs[i].data = arena_alloc(&arena, tensor_bytes(&inputs[i].type));
  }
  Simulation simulation;
  SimulatorOptions options = {.model_cycles = true, .threads = 1, .max_steps = 2000};
  simulate(bundle, &bundle->main, inputs, &options, &simulation, &(Error){});
  simulation_free(&simulation);
  arena_free(&arena);
}

static void run_bundle(const char *folder) {
  Bundle bundle;
  if (bundle_load(folder, &bundle, &(Error){})) {
    Bundle fixed;
    workspace_bytes(&bundle, &bundle.main, bundle.main.usual, &(size_t){}, &(Error){});
    if (bundle_at_sizes(&bundle, &bundle.main, bundle.main.usual, &fixed, &(Error){}))
      simulate_briefly(&fixed);
    bundle_free(&fixed);
  }
  bundle_free(&bundle);
}

static void manifest(const char *bytes, size_t size) {
  written("bundle/launch.json", bytes, size);
  run_bundle("bundle");
}

// As a caller would: from the sizes to the inputs' shapes, and from those back to the sizes.
static void resize_entry(const Bundle *bundle, const BundleEntry *entry, const int64_t *sizes) {
  Bundle fixed;
  workspace_bytes(bundle, entry, sizes, &(size_t){}, &(Error){});
  if (bundle_at_sizes(bundle, entry, sizes, &fixed, &(Error){})) {
    const int64_t **shapes = NEW(&fixed.arena, const int64_t *, entry->inputs.count);
    for (int i = 0; i < entry->inputs.count; i++)
      shapes[i] = fixed.buffers.at[entry->inputs.at[i]].type.shape;
    sizes_from_shapes(bundle, entry, shapes, (int64_t[MAX_SIZES]){}, &(Error){});
  }
  bundle_free(&fixed);
}

static void resize_entries(const Bundle *bundle) {
  int64_t least[MAX_SIZES] = {}, most[MAX_SIZES] = {};
  for (int i = 0; i < bundle->sizes.count; i++) {
    const Size *size = &bundle->sizes.at[i];
    least[i] = round_up(size->least, size->multiple);
    most[i] = size->most / size->multiple * size->multiple;
  }
  for (int i = 0; bundle_entry(bundle, i); i++) {
    const BundleEntry *entry = bundle_entry(bundle, i);
    resize_entry(bundle, entry, least);
    resize_entry(bundle, entry, most);
    for (int plan = 0; plan <= entry->plans.count; plan++)
      resize_entry(bundle, entry, entry_plan(entry, plan).usual);
  }
}

// A manifest of format 2. No kernel runs, so the time goes to its sizes, formulas and plans.
static void dynamic_manifest(const char *bytes, size_t size) {
  written("dynamic/launch.json", bytes, size);
  Bundle bundle;
  if (bundle_load("dynamic", &bundle, &(Error){}))
    resize_entries(&bundle);
  bundle_free(&bundle);
}

// What format 2 and the options --shape and --size spell as text.
static void formula(const char *bytes, size_t size) {
  static const int64_t values[][2] = {{1, 1}, {7, 4096}, {INT32_MAX, INT32_MAX}};
  Size known[] = {{"B", 1, INT32_MAX, 1}, {"S", 1, INT32_MAX, 1}};
  Arena arena = {};
  const char *text = arena_printf(&arena, "%.*s", (int)size, bytes);
  size_parse(&arena, text, &(Size){}, &(Error){});
  size_values_parse(&arena, text, &(SizeValues){}, &(Error){});
  Formulas extents;
  if (shape_parse(&arena, (Sizes){known, COUNT(known)}, text, &extents, &(Error){}))
    for (int i = 0; i < extents.count; i++)
      for (int j = 0; j < COUNT(values); j++)
        formula_value(extents.at[i], values[j]);
  arena_free(&arena);
}

static void code_object(const char *bytes, size_t size) {
  written("bundle/kernels.hsaco", bytes, size);
  run_bundle("bundle");
}

static void npy(const char *bytes, size_t size) {
  Tensor tensor = {};
  TensorType type = {.element = size % 2 ? ELEMENT_BF16 : ELEMENT_I32, .rank = 2, .shape = {2, 3}};
  npy_read(written("input.npy", bytes, size), &type, &tensor, &(Error){});
  tensor_free(&tensor);
}

static void tuning(const char *bytes, size_t size) {
  Arena arena = {};
  Measurements all = {};
  if (tuning_file_read(&arena, written("input.tuning", bytes, size), &all, &(Error){}))
    best_measurements(&arena, all);
  arena_free(&arena);
}

static const struct {
  const char *flag;
  Parser *parser;
} parsers[] = {
    {"--parser=perf-config", perf_config},   {"--parser=ir", ir},           {"--parser=manifest", manifest},
    {"--parser=code-object", code_object},   {"--parser=npy", npy},         {"--parser=tuning", tuning},
    {"--parser=format-2", dynamic_manifest}, {"--parser=formula", formula},
};

static Parser *chosen;

// NOLINTBEGIN(misc-use-internal-linkage, bugprone-reserved-identifier): the sanitizers call these
// libFuzzer puts libstdc++ ahead of ASan, which still sees its memory through malloc.
const char *__asan_default_options(void) { return "verify_asan_link_order=0"; }

int LLVMFuzzerInitialize(const int *argc, char ***argv) {
  for (int i = 0; i < COUNT(parsers); i++)
    if (*argc > 1 && strcmp((*argv)[1], parsers[i].flag) == 0)
      chosen = parsers[i].parser;
  if (!chosen) {
    fputs("usage: fuzz-parsers --parser=NAME [libFuzzer's arguments]\n", stderr);
    exit(2);
  }
  return 0;
}

int LLVMFuzzerTestOneInput(const char *bytes, size_t size) {
  chosen(bytes, size);
  return 0;
}
// NOLINTEND(misc-use-internal-linkage, bugprone-reserved-identifier)
