// Sees only the headers of release 0.1.0, and passes each of their structs to today's libraries.
//
//   released-program graph.mlir BUNDLE
#include "rock-c/Tuning.h"
#include "rock-c/Verify.h"

#include <stdio.h>
#include <stdlib.h>

#ifdef ROCK_VERSION
#error "these are not the released headers"
#endif

enum { INPUTS = 5, SIDE = 32, F16_ONE = 0x3c00 };

static void check(RockError error) {
  if (rockErrorIsNull(error))
    return;
  fprintf(stderr, "%s\n", rockErrorGetMessage(error));
  exit(EXIT_FAILURE);
}

static void print_text(const char *text, void *label) { printf("%s: %s", (const char *)label, text); }
static void count_launch(int, void *const *, void *launches) { ++*(int *)launches; }

static void print_kernel(const RockTunableKernel *kernel, void *) {
  printf("tunable: %s %s, %d from %s\n", kernel->arch, kernel->name, kernel->numCandidates,
         kernel->candidates[0]);
}

static void describe(RockBundle bundle) {
  RockBundleInfo info = rockBundleGetInfo(bundle);
  RockEntryInfo entry = rockBundleGetEntry(bundle, rockBundleFindEntry(bundle, nullptr));
  RockBufferInfo first = rockBundleGetBuffer(bundle, entry.outputs[0]);
  RockLaunchInfo launch = rockBundleGetLaunch(bundle, 0, 1);
  printf("bundle: %s, %zu bytes, %d buffers, %d entry\n", info.arch, info.codeBytes, info.numBuffers,
         info.numEntries);
  printf("entry: %d inputs, %d outputs, %d launches\n", entry.numInputs, entry.numOutputs, entry.numLaunches);
  printf("result: %s, rank %d, last extent %ld, %zu bytes\n", first.elementType, first.rank,
         (long)first.shape[first.rank - 1], first.bytes);
  printf("launch: %s, grid %ld, block %ld\n", launch.kernel, (long)launch.grid[0], (long)launch.block[0]);
}

// With ones throughout, each result of the attention is 1, and each total grows by SIDE.
static void simulate(RockBundle bundle) {
  uint16_t ones[SIDE * SIDE], result[SIDE * SIDE] = {};
  float totals[SIDE] = {10};
  for (int i = 0; i < SIDE * SIDE; i++)
    ones[i] = F16_ONE;
  int launches = 0;
  RockSimulatorOptions options = {.threads = 1, .afterLaunch = {count_launch, &launches}};
  check(rockSimulate(bundle, 0, (void *[INPUTS]){ones, ones, ones, ones, totals}, (void *[]){result, nullptr},
                     &options));
  printf("simulated: %#x and %g, in %d launches\n", result[SIDE + 1], totals[0], launches);
}

int main(int argc, char **argv) {
  if (argc != 3)
    return EXIT_FAILURE;
  RockBundle bundle;
  check(rockBundleLoad(argv[2], &bundle));
  describe(bundle);
  simulate(bundle);
  rockBundleDestroy(bundle);

  RockSource source = rockSourceFromFile(argv[1]);
  RockOptions options = {(RockOption[]){{"arch", "gfx942"}}, 1};
  check(rockOptionsCheck(options));
  check(rockCompile(source, options, &(RockObserver){.explanation = print_text, .userData = "explained"},
                    &bundle));
  simulate(bundle);
  rockBundleDestroy(bundle);

  check(rockListSearchSpace(source, options, 2, print_kernel, nullptr));
  bool right;
  check(rockVerify(source, options, nullptr,
                   &(RockVerification){.seed = 3, .report = print_text, .userData = "verified"}, &right));
  return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
