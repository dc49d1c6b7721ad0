// MIGraphX's calls in its order, on eight threads with one pool. Each thread builds relu(x x' + bias) op by
// op, with sizes of its own, and launches the code in the simulator by the name, grid and block that it was
// told.
#include "mlir-c/Dialect/MIGraphX.h"
#include "mlir-c/BuiltinAttributes.h"
#include "mlir-c/BuiltinTypes.h"
#include "mlir-c/Diagnostics.h"
#include "mlir-c/Dialect/Rock.h"
#include "mlir-c/RegisterRocMLIR.h"
#include "rock-c/Simulator.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// Unlike cmocka's assertions, this works on any thread.
#define REQUIRE(condition) ((condition) ? (void)0 : give_up(__LINE__, #condition))

enum { THREADS = 8, GAP = 3, SENTINEL = -77, MOST_ROWS = 128, MOST_DEPTH = 512 };

static const char function_name[] = "mlir_dot_add_relu";
static MlirDialectRegistry registry;
static MlirLlvmThreadPool pool;
static MlirRockTuningTable table;

static void give_up(int line, const char *condition) {
  fprintf(stderr, "line %d: %s is false\n", line, condition);
  _Exit(1);
}

typedef struct {
  int number;
  const char *arch;
  int64_t rows, depth;
  bool is_quantized; // si8 to si32, and else f32
  const char *last_op;
  MlirContext context;
  MlirModule module;
  char complaints[1024];
} Job;

static MlirStringRef ref(const char *text) { return mlirStringRefCreateFromCString(text); }

static int x_at(int64_t i) { return (int)((i * i / 7) % 11) - 5; }
static int bias_at(int64_t column) { return (int)((column * column) % 23) - 9; }

static MlirNamedAttribute named(const Job *job, const char *name, MlirAttribute value) {
  return mlirNamedAttributeGet(mlirIdentifierGet(job->context, ref(name)), value);
}

static MlirValue add_op(const Job *job, MlirBlock block, const char *name, int count,
                        const MlirValue *operands, MlirType type, MlirNamedAttribute attribute) {
  MlirOperationState state = mlirOperationStateGet(ref(name), mlirLocationUnknownGet(job->context));
  mlirOperationStateAddOperands(&state, count, operands);
  mlirOperationStateAddResults(&state, type.ptr ? 1 : 0, &type);
  mlirOperationStateAddAttributes(&state, attribute.attribute.ptr ? 1 : 0, &attribute);
  MlirOperation op = mlirOperationCreate(&state);
  mlirBlockAppendOwnedOperation(block, op);
  return type.ptr ? mlirOperationGetResult(op, 0) : (MlirValue){};
}

static MlirValue add_bias(const Job *job, MlirBlock block, MlirType element) {
  MlirType type = rocmlirMIXRShapedTypeGet(2, (int64_t[]){1, job->rows}, (int64_t[]){job->rows, 1}, element);
  int32_t whole[MOST_ROWS];
  float real[MOST_ROWS];
  for (int i = 0; i < job->rows; i++)
    real[i] = (float)(whole[i] = bias_at(i));
  MlirAttribute value = mlirDenseElementsAttrRawBufferGet(
      rocmlirMIXRShapedTypeAsTensor(type), 4 * (size_t)job->rows, job->is_quantized ? (void *)whole : real);
  return add_op(job, block, "migraphx.literal", 0, nullptr, type, named(job, "value", value));
}

static void append_text(MlirStringRef text, void *user_data) {
  Job *job = user_data;
  size_t used = strlen(job->complaints);
  snprintf(job->complaints + used, sizeof job->complaints - used, "%.*s", (int)text.length, text.data);
}

static MlirLogicalResult collect(MlirDiagnostic diagnostic, void *job) {
  mlirDiagnosticPrint(diagnostic, append_text, job);
  return mlirLogicalResultSuccess();
}

static bool run_pipeline(const Job *job, const char *candidate) {
  MlirPassManager manager = mlirPassManagerCreate(job->context);
  if (!candidate)
    mlirMIGraphXAddHighLevelPipeline(manager);
  else
#if MLIR_MIGRAPHX_DIALECT_API_VERSION == 4
    REQUIRE(mlirMIGraphXAddBackendPipeline(manager, job->arch));
#else
    REQUIRE(mlirMIGraphXAddBackendPipeline(manager, &(MlirMIGraphXBackendOptions){job->arch, candidate, 3}));
#endif
  bool succeeded =
      mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(manager, mlirModuleGetOperation(job->module)));
  mlirPassManagerDestroy(manager);
  return succeeded;
}

// Each step has a context and a module of its own.
static void begin_step(Job *job) {
  MlirContext context = job->context = mlirContextCreateWithRegistry(registry, false);
  mlirContextSetThreadPool(context, pool);
  mlirContextLoadAllAvailableDialects(context);
  mlirContextAttachDiagnosticHandler(context, collect, job, nullptr);
  MlirLocation nowhere = mlirLocationUnknownGet(context);
  MlirType narrow = job->is_quantized ? mlirIntegerTypeSignedGet(context, 8) : mlirF32TypeGet(context);
  MlirType wide = job->is_quantized ? mlirIntegerTypeSignedGet(context, 32) : narrow;
  int64_t m = job->rows, k = job->depth;
  MlirType inputs[] = {rocmlirMIXRShapedTypeGet(2, (int64_t[]){m, k}, (int64_t[]){k, 1}, narrow),
                       rocmlirMIXRShapedTypeGet(2, (int64_t[]){k, m}, (int64_t[]){1, k}, narrow)};
  MlirType result = rocmlirMIXRShapedTypeGet(2, (int64_t[]){m, m}, (int64_t[]){m + GAP, 1}, wide);

  MlirBlock body = mlirBlockCreate(2, inputs, (MlirLocation[]){nowhere, nowhere});
  MlirNamedAttribute none = {}, groups = named(job, "operandSegmentSizes",
                                               mlirDenseI32ArrayGet(context, 4, (int32_t[]){1, 1, 0, 0}));
  MlirValue x = add_op(job, body, job->is_quantized ? "migraphx.quant_dot" : "migraphx.dot", 2,
                       (MlirValue[]){mlirBlockGetArgument(body, 0), mlirBlockGetArgument(body, 1)}, result,
                       job->is_quantized ? groups : none);
  x = add_op(job, body, "migraphx.add", 2, (MlirValue[]){x, add_bias(job, body, wide)}, result, none);
  x = add_op(job, body, job->last_op, 1, &x, result, none);
  add_op(job, body, "func.return", 1, &x, (MlirType){}, none);

  MlirRegion region = mlirRegionCreate();
  mlirRegionAppendOwnedBlock(region, body);
  MlirOperationState state = mlirOperationStateGet(ref("func.func"), nowhere);
  MlirNamedAttribute attributes[] = {
      named(job, "sym_name", mlirStringAttrGet(context, ref(function_name))),
      named(job, "function_type", mlirTypeAttrGet(mlirFunctionTypeGet(context, 2, inputs, 1, &result))),
      named(job, "rock.kernel", mlirStringAttrGet(context, ref("mixr"))),
      named(job, "rock.arch", mlirStringAttrGet(context, ref(job->arch)))};
  mlirOperationStateAddAttributes(&state, 4, attributes);
  mlirOperationStateAddOwnedRegions(&state, 1, &region);
  job->module = mlirModuleCreateEmpty(nowhere);
  mlirBlockAppendOwnedOperation(mlirModuleGetBody(job->module), mlirOperationCreate(&state));
}

static void end_step(const Job *job) {
  mlirModuleDestroy(job->module);
  mlirContextDestroy(job->context);
}

static void require_success(RockError error) {
  if (!rockErrorIsNull(error))
    give_up(__LINE__, rockErrorGetMessage(error));
}

static FILE *create_file(const char *folder, const char *name) {
  char path[64];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  FILE *file = fopen(path, "wb");
  REQUIRE(file);
  return file;
}

// One buffer is both arguments, and the result starts as its caller left it. Neither is aligned beyond its
// elements.
static RockBundle describe_launch(const Job *job) {
  size_t size;
  REQUIRE(mlirGetBinary(job->module, &size, nullptr));
  char *code = malloc(size), folder[16];
  REQUIRE(code && mlirGetBinary(job->module, nullptr, code) && mlirGetNumPrefillArgs(job->module) == 0);
  uint32_t attributes[3];
  mlirGetKernelAttrs(job->module, attributes);
  snprintf(folder, sizeof folder, "%d", job->number);
  mkdir(folder, S_IRWXU);
  FILE *file = create_file(folder, "code");
  REQUIRE(fwrite(code, 1, size, file) == size && !fclose(file));
  free(code);
  file = create_file(folder, "launch.json");
  fprintf(file,
          "{\"format\": 1, \"arch\": \"%.*s\", \"code\": \"code\", \"inputs\": [0, 1], \"outputs\": [1], "
          "\"buffers\": ["
          "{\"type\": \"%s\", \"shape\": [%ld], \"unaligned\": true}, {\"type\": \"%s\", \"shape\": [%ld], "
          "\"unaligned\": true}],"
          "\"launches\": [{\"kernel\": \"%s\", \"grid\": [%u, 1, 1], \"block\": [%u, 1, 1], \"arguments\": "
          "[{\"buffer\": 0}, {\"buffer\": 0}, {\"buffer\": 1}]}]}",
          (int)strcspn(job->arch, ":"), job->arch, job->is_quantized ? "i8" : "f32",
          (long)(job->rows * job->depth), job->is_quantized ? "i32" : "f32",
          (long)((job->rows * (job->rows + GAP)) - GAP), function_name, attributes[1], attributes[0]);
  REQUIRE(!fclose(file));
  RockBundle bundle;
  require_success(rockBundleLoad(folder, &bundle));
  return bundle;
}

static int expected_at(const Job *job, int64_t place) {
  int64_t row = place / (job->rows + GAP), column = place % (job->rows + GAP);
  if (column >= job->rows)
    return SENTINEL;
  int sum = bias_at(column);
  for (int64_t k = 0; k < job->depth; k++)
    sum += x_at((row * job->depth) + k) * x_at((column * job->depth) + k);
  return sum > 0 ? sum : 0;
}

typedef union {
  int8_t bytes[MOST_ROWS * MOST_DEPTH];
  int32_t whole[MOST_ROWS * MOST_DEPTH];
  float real[MOST_ROWS * MOST_DEPTH];
} Buffer;

static void launch(const Job *job) {
  RockBundle bundle = describe_launch(job);
  Buffer *x = malloc(sizeof *x), *y = malloc(sizeof *y);
  REQUIRE(x && y);
  for (int i = 0; i < MOST_ROWS * MOST_DEPTH; i++) {
    if (job->is_quantized) {
      x->bytes[i] = (int8_t)x_at(i);
      y->whole[i] = SENTINEL;
    } else {
      x->real[i] = (float)x_at(i);
      y->real[i] = SENTINEL;
    }
  }
  require_success(rockSimulate(bundle, 0, (void *[]){x, y}, (void *[]){y}, nullptr));
  for (int64_t i = 0; i < (job->rows * (job->rows + GAP)) - GAP; i++)
    REQUIRE((job->is_quantized ? (float)y->whole[i] : y->real[i]) == (float)expected_at(job, i));
  free(x);
  free(y);
  rockBundleDestroy(bundle);
}

// Half of the threads tune, and take a candidate that rock would not choose.
static void choose_candidate(Job *job, char *key, char *candidate) {
  bool is_quick = job->number < THREADS / 2;
  begin_step(job);
  REQUIRE(run_pipeline(job, nullptr));
  MlirRockTuningSpace space = mlirRockTuningSpaceCreate(
      job->module, is_quick ? RocmlirTuningParamSetKindQuick : RocmlirTuningParamSetKindFull);
  unsigned count = mlirRockTuningGetNumParams(space);
  REQUIRE(is_quick ? count == 1 : count > 2);
  MlirRockTuningParam parameter = mlirRockTuningParamCreate();
  REQUIRE(!mlirRockTuningParamGet(space, count, parameter));
  do {
    count--;
    REQUIRE(mlirRockTuningParamGet(space, count, parameter));
    REQUIRE(mlirRockTuningParamToString(parameter, candidate, ROCMLIR_TUNING_KEY_BUFSZ) == strlen(candidate));
  } while (!mlirIsModuleFusible(job->module, ref(candidate)));
  REQUIRE(is_quick == (count == 0) && !mlirIsModuleFusible(job->module, ref("v4:1,2,3")));
  REQUIRE(mlirRockTuningGetKey(job->module, key, ROCMLIR_TUNING_KEY_BUFSZ) == strlen(key));
  REQUIRE(!strncmp(key, job->arch, strlen(job->arch)) && strchr(key, '\t') != strrchr(key, '\t'));
  mlirRockTuningParamDestroy(parameter);
  mlirRockTuningSpaceDestroy(space);
  end_step(job);
}

static void *run_job(void *argument) {
  Job *job = argument;
  char key[ROCMLIR_TUNING_KEY_BUFSZ], candidate[ROCMLIR_TUNING_KEY_BUFSZ];
  choose_candidate(job, key, candidate);

  begin_step(job);
  REQUIRE(run_pipeline(job, nullptr) && !mlirRockTuningSetFromTable(table, job->module));
  REQUIRE(mlirRockTuningUpdateTable(table, ref(key), ref("slow"), 3) &&
          mlirRockTuningUpdateTable(table, ref(key), ref(candidate), 1));
  REQUIRE(!mlirRockTuningUpdateTable(table, ref(key), ref("slower"), 2) &&
          mlirRockTuningSetFromTable(table, job->module));
  if (!run_pipeline(job, ""))
    give_up(__LINE__, job->complaints);
  launch(job);
  end_step(job);
  return nullptr;
}

static void require_refusal(Job job, const char *candidate, const char *words) {
  begin_step(&job);
  REQUIRE(mlirRockTuningSetFromStr(job.module, ref(candidate)) && !run_pipeline(&job, ""));
  if (!strstr(job.complaints, words))
    give_up(__LINE__, job.complaints);
  REQUIRE(!mlirGetBinary(job.module, &(size_t){}, nullptr));
  end_step(&job);
}

int main(void) {
  static const char *const chips[] = {"gfx950:sramecc+:xnack-", "gfx942:sramecc+:xnack-", "gfx1201",
                                      "gfx1100"};
  registry = mlirDialectRegistryCreate();
  mlirRegisterRocMLIRDialects(registry);
  mlirRegisterRocMLIRPasses();
  pool = mlirLlvmThreadPoolCreate();
  table = mlirRockTuningTableCreate();
  Job jobs[THREADS];
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) {
    jobs[i] = (Job){.number = i,
                    .arch = chips[i % 4],
                    .rows = 32 + (11 * i),
                    .depth = i % 3 ? 64 * (i + 1) : 77 + i,
                    .is_quantized = (i + (i / 4)) % 2 == 0,
                    .last_op = "migraphx.relu"};
    REQUIRE(!pthread_create(&threads[i], nullptr, run_job, &jobs[i]));
  }
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], nullptr);

  require_refusal(jobs[0], "v4:1,2,3", "perf_config 'v4:1,2,3' cannot work");
  jobs[0].last_op = "migraphx.cosh";
  require_refusal(jobs[0], "default", "migraphx.cosh");
  mlirRockTuningTableDestroy(table);
  mlirLlvmThreadPoolDestroy(pool);
  mlirDialectRegistryDestroy(registry);
  printf("%d launches agree\n", THREADS);
  return 0;
}
