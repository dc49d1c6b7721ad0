// The C API, as a framework would call it.
#include "rock-c/MLIR.h"
#include "rock-c/Tuning.h"
#include "rock-c/Verify.h"
#include "test/CAPI/graphs.h"

#include "mlir-c/Pass.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>

#include <cmocka.h>

enum { THREADS = 8, ROUNDS = 2 };

static void succeeds(RockError error) {
  if (!rockErrorIsNull(error))
    fail_msg("%s", rockErrorGetMessage(error));
}

static void fails_with(RockError error, const char *part) {
  assert_false(rockErrorIsNull(error));
  if (!strstr(rockErrorGetMessage(error), part))
    fail_msg("'%s' is not in: %s", part, rockErrorGetMessage(error));
  rockErrorDestroy(error);
}

static RockBundle compiled(Graph graph, RockOptions options) {
  RockBundle bundle;
  succeeds(rockCompile(source_of(&graph), options, nullptr, &bundle));
  return bundle;
}

static bool same_code(RockBundle a, RockBundle b) {
  RockBundleInfo x = rockBundleGetInfo(a), y = rockBundleGetInfo(b);
  return x.codeBytes && x.codeBytes == y.codeBytes && !memcmp(x.code, y.code, x.codeBytes);
}

static void a_bundle_outlives_its_source_and_runs(void **) {
  RockBundle made = compiled(graph_of(2, "add"), OPTIONS({"arch", "gfx942"}, {"alias", "1=2"})), bundle;
  succeeds(rockBundleSave(made, "bundle"));
  succeeds(rockBundleLoad("bundle", &bundle));
  assert_true(same_code(made, bundle));
  assert_string_equal(rockBundleGetInfo(made).arch, "gfx942");
  assert_int_equal(rockBundleGetEntry(made, 0).numLaunches, 1);
  assert_int_equal(rockBundleGetLaunch(made, 0, 0).block[0] % 64, 0);

  float a[2 * 32] = {[32 + 5] = 2}, b[32 * 32] = {[(5 * 32) + 7] = 3}, y[2 * 32], state[4] = {10, 20, 30, 40};
  succeeds(rockSimulate(made, 0, (void *[]){a, b, state}, (void *[]){y, nullptr}, nullptr));
  succeeds(rockSimulate(bundle, 0, (void *[]){a, b, state}, (void *[]){y, state}, nullptr));
  assert_memory_equal(y, ((float[2 * 32]){[32 + 7] = 6}), sizeof y);
  assert_memory_equal(state, ((float[]){16, 22, 38, 43}), sizeof state);
  fails_with(rockSimulate(made, 0, (void *[]){a, b, state}, (void *[]){nullptr, state}, nullptr),
             "output 0 is null");
  fails_with(rockSimulate(made, 1, nullptr, nullptr, nullptr), "no such entry");
  rockBundleDestroy(made);
  rockBundleDestroy(bundle);
}

static void the_hosts_signals_stay_its_own(void **) {
  rockBundleDestroy(compiled(graph_of(2, "add"), (RockOptions){}));
  struct sigaction action;
  sigaction(SIGTERM, nullptr, &action);
  assert_true(action.sa_handler == SIG_DFL);
}

static void errors_are_values(void **) {
  Graph graph = graph_of(2, "quotient");
  RockBundle bundle;
  fails_with(rockCompile(source_of(&graph), (RockOptions){}, nullptr, &bundle),
             "graph.mlir:6:11: error: custom op 'tosa.quotient'");
  assert_null(bundle.ptr);
  graph = graph_of(2, "add");
  fails_with(rockCompile(source_of(&graph), OPTIONS({"arch", "gfx1"}), nullptr, &bundle),
             "unknown chip 'gfx1'");
  fails_with(rockCompile(source_of(&graph), OPTIONS({"fast", nullptr}), nullptr, &bundle),
             "unknown option 'fast'");
  fails_with(rockOptionsCheck(OPTIONS({"arch", nullptr})), "--arch needs a value");
  fails_with(rockCompile(rockSourceFromMemory("empty", nullptr, 0), (RockOptions){}, nullptr, &bundle),
             "no function");
  fails_with(rockCompile(rockSourceFromFile("absent.mlir"), (RockOptions){}, nullptr, &bundle),
             "absent.mlir");
}

static void a_perf_config_is_checked(void **) {
  Graph graph = graph_of(64, "add");
  const char *large = "v4:256,256,16,64,64,16,4,1,1,2,0,0,1,1"; // 128 KiB of LDS
  succeeds(rockCheckPerfConfig(source_of(&graph), OPTIONS({"arch", "gfx950"}), large));
  fails_with(rockCheckPerfConfig(source_of(&graph), OPTIONS({"arch", "gfx942"}), large), "LDS");
  fails_with(rockCheckPerfConfig(source_of(&graph), (RockOptions){}, "attn:v1:32,32,32,32,32,32,1,1"),
             "has no attention");
}

enum { CANDIDATES = 40 };

static void check_candidates(const RockTunableKernel *kernel, void *graph) {
  assert_string_equal(kernel->name, "gemm_f32_m512_n32_k32");
  assert_int_equal(kernel->numCandidates, CANDIDATES);
  for (int i = 0; i < kernel->numCandidates; i++) {
    for (int j = 0; j < i; j++)
      assert_string_not_equal(kernel->candidates[i], kernel->candidates[j]);
    succeeds(rockCheckPerfConfig(source_of(graph), OPTIONS({"arch", kernel->arch}), kernel->candidates[i]));
  }
  function_called();
}

static void every_candidate_applies(void **) {
  Graph graph = graph_of(512, "add");
  expect_function_call(check_candidates);
  succeeds(rockListSearchSpace(source_of(&graph), OPTIONS({"arch", "gfx942"}), CANDIDATES, check_candidates,
                               &graph));
}

static RockError run_and_spoil(RockBundle bundle, void *const *inputs, void *const *outputs,
                               RockLaunchHook hook, void *) {
  RockError error = rockSimulate(bundle, 0, inputs, outputs, &(RockSimulatorOptions){.afterLaunch = hook});
  ((float *)outputs[1])[2] += 1;
  return error;
}

static void a_wrong_result_is_no_error(void **) {
  Graph graph = graph_of(2, "add");
  bool right;
  succeeds(rockVerify(source_of(&graph), (RockOptions){}, nullptr, nullptr, &right));
  assert_true(right);
  succeeds(rockVerify(source_of(&graph), (RockOptions){}, nullptr, &(RockVerification){.run = run_and_spoil},
                      &right));
  assert_false(right);
}

static void ignore(MlirStringRef, void *) {}

static void the_callers_context_gets_the_dialect_and_the_passes(void **) {
  Graph graph = graph_of(2, "add");
  MlirContext context = mlirContextCreate();
  rockContextRegisterDialects(context);
  rockRegisterPasses();
  MlirModule module = mlirModuleCreateParse(context, mlirStringRefCreateFromCString(graph.text));
  RockBundle from_module, from_kernels, from_text = compiled(graph, (RockOptions){});
  succeeds(rockCompileModule(module, (RockOptions){}, nullptr, &from_module));

  MlirPassManager passes = mlirPassManagerCreate(context);
  assert_true(mlirLogicalResultIsSuccess(mlirParsePassPipeline(
      mlirPassManagerGetAsOpPassManager(passes),
      mlirStringRefCreateFromCString("builtin.module(tosa-to-rock)"), ignore, nullptr)));
  assert_true(mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(passes, mlirModuleGetOperation(module))));
  assert_true(mlirContextIsRegisteredOperation(context, mlirStringRefCreateFromCString("rock.gemm")));
  succeeds(rockCompileModule(module, (RockOptions){}, nullptr, &from_kernels));
  mlirPassManagerDestroy(passes);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);

  assert_true(same_code(from_text, from_module) && same_code(from_text, from_kernels));
  rockBundleDestroy(from_text);
  rockBundleDestroy(from_module);
  rockBundleDestroy(from_kernels);
}

typedef struct {
  Graph graph;
  const char *arch;
  RockBundle bundles[ROUNDS];
} Work;

static void *compile_rounds(void *context) {
  Work *work = context;
  for (int i = 0; i < ROUNDS; i++)
    rockErrorDestroy(
        rockCompile(source_of(&work->graph), OPTIONS({"arch", work->arch}), nullptr, &work->bundles[i]));
  return nullptr;
}

// It runs first, so that the threads also race to set LLVM up.
static void eight_threads_give_the_bytes_of_one(void **) {
  const char *chips[] = {"gfx950", "gfx942", "gfx90a"};
  Work work[THREADS];
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) {
    work[i] = (Work){.graph = graph_of(17 << i, i % 2 ? "add" : "sub"), .arch = chips[i % 3]};
    assert_int_equal(pthread_create(&threads[i], nullptr, compile_rounds, &work[i]), 0);
  }
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], nullptr);
  for (int i = 0; i < THREADS; i++) {
    RockBundle alone = compiled(work[i].graph, OPTIONS({"arch", work[i].arch}));
    for (int round = 0; round < ROUNDS; round++) {
      assert_non_null(work[i].bundles[round].ptr);
      assert_true(same_code(alone, work[i].bundles[round]));
      rockBundleDestroy(work[i].bundles[round]);
    }
    rockBundleDestroy(alone);
  }
}

static void *simulate_state(void *bundle) {
  float a[2 * 32] = {}, b[32 * 32] = {}, y[2 * 32], state[4] = {}, next[4] = {};
  rockErrorDestroy(
      rockSimulate((RockBundle){bundle}, 0, (void *[]){a, b, state}, (void *[]){y, next}, nullptr));
  return next[2] == 4 ? bundle : nullptr;
}

static void threads_simulate_one_bundle(void **) {
  RockBundle bundle = compiled(graph_of(2, "add"), (RockOptions){});
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++)
    assert_int_equal(pthread_create(&threads[i], nullptr, simulate_state, bundle.ptr), 0);
  for (int i = 0; i < THREADS; i++) {
    void *right;
    pthread_join(threads[i], &right);
    assert_non_null(right);
  }
  rockBundleDestroy(bundle);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(eight_threads_give_the_bytes_of_one),
      cmocka_unit_test(threads_simulate_one_bundle),
      cmocka_unit_test(a_bundle_outlives_its_source_and_runs),
      cmocka_unit_test(the_hosts_signals_stay_its_own),
      cmocka_unit_test(errors_are_values),
      cmocka_unit_test(a_perf_config_is_checked),
      cmocka_unit_test(every_candidate_applies),
      cmocka_unit_test(a_wrong_result_is_no_error),
      cmocka_unit_test(the_callers_context_gets_the_dialect_and_the_passes),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
