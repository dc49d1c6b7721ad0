// mlir-c/Dialect/Rock.h
#include "rocmlir/request.h"

#include "dialect/arch.h"
#include "driver/compile.h"
#include "rock-c/Tuning.h"
#include "support/passes.h"
#include "support/stack.h"

#include "mlir-c/Dialect/Rock.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  Arena arena;
  LIST(const char *) candidates;
} Space;

static void add_candidates(const RockTunableKernel *kernel, void *user_data) {
  Space *space = user_data;
  for (int i = 0; i < kernel->numCandidates; i++)
    PUSH(&space->arena, space->candidates, arena_printf(&space->arena, "%s", kernel->candidates[i]));
}

// What is wrong with a module is reported by the back end, when the client tries the first candidate.
MlirRockTuningSpace mlirRockTuningSpaceCreate(MlirModule module, RocmlirTuningParamSetKind kind) {
  enum { FULL = 32, EXHAUSTIVE = 256 };
  Space *space = calloc(1, sizeof *space);
  if (!space)
    return (MlirRockTuningSpace){};
  PUSH(&space->arena, space->candidates, DEFAULT_CANDIDATE);
  if (kind != RocmlirTuningParamSetKindQuick) {
    Request request = request_for(&space->arena, mlirModuleGetOperation(module), "", "");
    int most = kind == RocmlirTuningParamSetKindFull ? FULL : EXHAUSTIVE;
    rockErrorDestroy(rockListSearchSpace(request.source, request.options, most, add_candidates, space));
  }
  return (MlirRockTuningSpace){space};
}

void mlirRockTuningSpaceDestroy(MlirRockTuningSpace space) {
  if (space.ptr)
    arena_free(&((Space *)space.ptr)->arena);
  free(space.ptr);
}

unsigned mlirRockTuningGetNumParams(MlirRockTuningSpace space) {
  return space.ptr ? (unsigned)((Space *)space.ptr)->candidates.count : 0;
}

MlirRockTuningParam mlirRockTuningParamCreate(void) {
  return (MlirRockTuningParam){calloc(1, ROCMLIR_TUNING_KEY_BUFSZ)};
}

void mlirRockTuningParamDestroy(MlirRockTuningParam candidate) { free(candidate.ptr); }

bool mlirRockTuningParamGet(MlirRockTuningSpace space, unsigned position, MlirRockTuningParam candidate) {
  if (!candidate.ptr || position >= mlirRockTuningGetNumParams(space))
    return false;
  snprintf(candidate.ptr, ROCMLIR_TUNING_KEY_BUFSZ, "%s", ((Space *)space.ptr)->candidates.at[position]);
  return true;
}

size_t mlirRockTuningParamToString(MlirRockTuningParam candidate, char *buffer, size_t size) {
  return (size_t)snprintf(buffer, size, "%s", (const char *)candidate.ptr);
}

// A winner is used untested for every module with its key, and all of a module decides what applies.
size_t mlirRockTuningGetKey(MlirModule module, char *buffer, size_t size) {
  MlirOperation function = mlirBlockGetFirstOperation(mlirModuleGetBody(module));
  if (!function.ptr)
    return (size_t)-1;
  Arena arena = {};
  Text text = {.arena = &arena};
  mlirOperationPrint(function, append_to_text, &text);
  uint64_t digest[2];
  digest_bytes(mlirStringRefCreate(text.chars, text.length), (uint8_t *)digest, sizeof digest);
  const Chip *chip = chip_of(function);
  const char *arch = string_copy(&arena, arch_text(function));
  int length = snprintf(buffer, size, "%s\t%d\trock %016" PRIx64 "%016" PRIx64, arch,
                        chip ? (int)chip->compute_units : 0, digest[0], digest[1]);
  arena_free(&arena);
  return (size_t)length;
}

typedef struct {
  const char *key, *candidate;
  float time;
} Winner;

typedef struct {
  pthread_mutex_t lock;
  Arena arena;
  LIST(Winner) winners;
} Winners;

static Winner *winner_for(Winners *table, MlirStringRef key) {
  for (int i = 0; i < table->winners.count; i++)
    if (string_is(key, table->winners.at[i].key))
      return &table->winners.at[i];
  return nullptr;
}

MlirRockTuningTable mlirRockTuningTableCreate(void) {
  Winners *table = calloc(1, sizeof *table);
  if (table)
    pthread_mutex_init(&table->lock, nullptr);
  return (MlirRockTuningTable){table};
}

void mlirRockTuningTableDestroy(MlirRockTuningTable handle) {
  Winners *table = handle.ptr;
  if (!table)
    return;
  pthread_mutex_destroy(&table->lock);
  arena_free(&table->arena);
  free(table);
}

bool mlirRockTuningUpdateTable(MlirRockTuningTable handle, MlirStringRef key, MlirStringRef candidate,
                               float time) {
  Winners *table = handle.ptr;
  pthread_mutex_lock(&table->lock);
  Winner *known = winner_for(table, key);
  bool wins = !known || time < known->time;
  if (!known)
    PUSH(&table->arena, table->winners,
         (Winner){string_copy(&table->arena, key), string_copy(&table->arena, candidate), time});
  else if (wins)
    *known = (Winner){.key = known->key, .candidate = string_copy(&table->arena, candidate), .time = time};
  pthread_mutex_unlock(&table->lock);
  return wins;
}

bool mlirRockTuningSetFromTable(MlirRockTuningTable handle, MlirModule module) {
  Winners *table = handle.ptr;
  char key[ROCMLIR_TUNING_KEY_BUFSZ];
  if (mlirRockTuningGetKey(module, key, sizeof key) >= sizeof key)
    return false;
  pthread_mutex_lock(&table->lock);
  const Winner *winner = winner_for(table, string_ref(key));
  const char *candidate = winner ? winner->candidate : nullptr;
  pthread_mutex_unlock(&table->lock);
  return candidate && mlirRockTuningSetFromStr(module, string_ref(candidate));
}

bool mlirRockTuningSetFromStr(MlirModule module, MlirStringRef candidate) {
  op_set_attribute(mlirModuleGetOperation(module), CHOSEN_CANDIDATE,
                   mlirStringAttrGet(mlirModuleGetContext(module), candidate));
  return true;
}

static bool becomes_one_kernel(void *source) {
  MlirOperation lowered = lowered_copy(source, "threadwise");
  if (lowered.ptr)
    mlirOperationDestroy(lowered);
  return lowered.ptr;
}

bool mlirIsModuleFusible(MlirModule module, MlirStringRef candidate) {
  Arena arena = {};
  Request request = request_for(&arena, mlirModuleGetOperation(module), "", string_copy(&arena, candidate));
  Source source;
  bool fits = source_open(request.source, request.options, &source) && source_parse(&source) &&
              on_large_stack(becomes_one_kernel, &source);
  rockErrorDestroy(source_finish(&source, fits, nullptr));
  arena_free(&arena);
  return fits;
}

size_t mlirGetNumPrefillArgs(MlirModule) { return 0; }

void mlirGetPrefillArgsInfo(MlirModule, size_t *, MlirAttribute *, size_t) {}
