// rock-run: runs a compiled bundle, or verifies a graph.
#include "tools/rock-run/run.h"
#include "tools/version.h"

#ifndef ROCK_RUNTIME_ONLY
#include "tools/rock-run/probes.h"
#include "tools/rock-run/self_test.h"
#include "tools/rock-run/verify.h"
#endif

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { EXIT_USAGE = 2 };

static const char usage[] =
    "usage: rock-run DIR --input A... [--output R.npy...] [options]\n"
    "       rock-run IN.mlir --verify [options]\n"
    "       rock-run --self-test [KERNEL...] [--arch CHIP] [--device simulator]\n"
    "\n"
    "Runs the bundle in DIR, as rock-compile wrote it. With --verify, compiles a graph, runs it and\n"
    "compares the results with those of upstream MLIR's CPU lowering, or judges a DIR that --export wrote.\n"
    "With --self-test, checks and times a spread of kernels on this machine's GPU, and prints a report.\n"
    "\n"
    "  --input A          once for each input: a .npy file, `random`, or numbers that fill it (`7,9`)\n"
    "  --output R.npy     once for each output, or not at all\n"
    "  --size B=7         a size of a dynamic bundle, if no .npy file says it; --verify takes ranges too\n"
    "  --entry NAME       run this entry point instead of the main one\n"
    "  --device D         `gpu` or `simulator` (default: $ROCK_DEVICE, else a GPU of that chip if any)\n"
    "  --time             time the launches on a GPU\n"
    "  --dump DIR         save the buffers that each launch changes, as .npy files\n"
    "  -h, --help\n"
    "  --version\n"
    "\n"
    "These choose the simulator:\n"
    "  --stats FILE       write each launch's counts as JSON; `-` is standard output\n"
    "  --estimate         get the counts from a few workgroups, and no results\n"
    "  --no-check         turn off the simulator's checks, for speed\n"
    "  --sample N         run only the first and the last N workgroups of each launch\n"
    "  --threads N        simulate on N threads (default: one per core)\n"
    "  --max-steps N      stop a workgroup after N instructions (default: 2^30)\n"
    "\n"
    "With --verify:\n"
    "  --export DIR       run nothing, but save the bundle, its inputs and the expected results\n"
    "  --seed N           for the inputs, if --input does not give them (default: 1)\n";

typedef struct {
  RunOptions run;
  bool verify, has_verify_option;
  bool self_test, excludes_self_test; // the second by an option that does not go with it
#ifndef ROCK_RUNTIME_ONLY
  CompileFlags compile;
#endif
  int64_t seed;
} Arguments;

static const struct option flags[] = {
    {"input", required_argument, nullptr, 'i'},
    {"output", required_argument, nullptr, 'o'},
    {"size", required_argument, nullptr, 'z'},
    {"entry", required_argument, nullptr, 'n'},
    {"device", required_argument, nullptr, 'd'},
    {"time", no_argument, nullptr, 't'},
    {"dump", required_argument, nullptr, 'u'},
    {"stats", required_argument, nullptr, 's'},
    {"estimate", no_argument, nullptr, 'e'},
    {"no-check", no_argument, nullptr, 'c'},
    {"sample", required_argument, nullptr, 'p'},
    {"threads", required_argument, nullptr, 'j'},
    {"max-steps", required_argument, nullptr, 'm'},
    {"verify", no_argument, nullptr, 'v'},
    {"self-test", no_argument, nullptr, 'T'},
    {"export", required_argument, nullptr, 'x'},
    {"seed", required_argument, nullptr, 'r'},
    {"help", no_argument, nullptr, 'h'},
    {},
};

[[noreturn]] static void wrong_usage(const char *why) {
  if (why)
    fprintf(stderr, "rock-run: error: %s\n", why);
  fprintf(stderr, "Try `rock-run --help`.\n");
  exit(EXIT_USAGE);
}

static int64_t positive_number(const char *text, int64_t most, const char *complaint) {
  char *end;
  long long number = strtoll(text, &end, 10);
  if (*end || number < 1 || number > most)
    wrong_usage(complaint);
  return number;
}

static DeviceChoice device_named(const char *name, const char *complaint) {
  if (strcmp(name, "gpu") != 0 && strcmp(name, "simulator") != 0)
    wrong_usage(complaint);
  return strcmp(name, "gpu") == 0 ? DEVICE_GPU : DEVICE_SIMULATOR;
}

static void choose_device(RunOptions *options) {
  const SimulatorOptions *s = &options->simulator;
  const char *preferred = getenv("ROCK_DEVICE");
  bool simulator = options->device == DEVICE_SIMULATOR || options->stats || s->estimate || s->no_checks ||
                   s->sample || s->threads || s->max_steps;
  bool gpu = options->device == DEVICE_GPU || options->time;
  if (simulator && gpu)
    wrong_usage("--time and --device gpu do not go with the simulator's options");
  if (s->sample && (options->stats || s->estimate))
    wrong_usage("--sample leaves out workgroups, so it gives no counts");
  if (options->dump && s->estimate)
    wrong_usage("--estimate computes no results for --dump to save");
  if (simulator || gpu)
    options->device = gpu ? DEVICE_GPU : DEVICE_SIMULATOR;
  else if (preferred && *preferred)
    options->device = device_named(preferred, "ROCK_DEVICE must be `gpu` or `simulator`");
}

static bool is_own(int flag) {
  const struct option *row = flags;
  while (row->name && row->val != flag)
    row++;
  return row->name;
}

static void parse_flag(int flag, Arguments *arguments) {
  RunOptions *options = &arguments->run;
  SimulatorOptions *simulator = &options->simulator;
  arguments->excludes_self_test |= is_own(flag) && flag != 'T' && flag != 'd';
  switch (flag) {
  case 'i': PUSH(&options->arena, options->inputs, optarg); break;
  case 'o': PUSH(&options->arena, options->outputs, optarg); break;
  case 'z': PUSH(&options->arena, options->sizes, optarg); break;
  case 'n': options->entry = optarg; break;
  case 's': options->stats = optarg; break;
  case 'e': simulator->estimate = true; break;
  case 'c': simulator->no_checks = true; break;
  case 'p': simulator->sample = positive_number(optarg, INT32_MAX, "--sample takes a positive number"); break;
  case 'j':
    simulator->threads = (int)positive_number(optarg, INT32_MAX, "--threads takes a positive number");
    break;
  case 'm':
    simulator->max_steps = positive_number(optarg, INT64_MAX, "--max-steps takes a positive number");
    break;
  case 'd': options->device = device_named(optarg, "--device takes `gpu` or `simulator`"); break;
  case 't': options->time = true; break;
  case 'u': options->dump = optarg; break;
  case 'h': fputs(usage, stdout);
#ifndef ROCK_RUNTIME_ONLY
    print_compile_flags(flags, FOR_CHECKING);
#endif
    exit(EXIT_SUCCESS);
  case 'v': arguments->verify = true; break;
  case 'T': arguments->self_test = true; break;
  case 'x':
    options->export = optarg;
    arguments->has_verify_option = true;
    break;
  case 'r':
    arguments->seed = positive_number(optarg, INT32_MAX, "--seed takes a positive number");
    arguments->has_verify_option = true;
    break;
  default: arguments->has_verify_option = true;
#ifndef ROCK_RUNTIME_ONLY
    if (take_compile_flag(&options->arena, flag, optarg, &arguments->compile))
      break;
#endif
    wrong_usage(nullptr); // getopt has said why
  }
}

static void parse_arguments(int argc, char **argv, Arguments *arguments) {
  const struct option *all = flags;
#ifndef ROCK_RUNTIME_ONLY
  all = with_compile_flags(&arguments->run.arena, flags, FOR_CHECKING);
#endif
  for (int flag; (flag = getopt_long(argc, argv, "h", all, nullptr)) != -1;)
    parse_flag(flag, arguments);
  if (arguments->self_test)
    return;
  if (argc - optind != 1)
    wrong_usage(arguments->verify ? "name exactly one graph to verify" : "name exactly one bundle to run");
  arguments->run.path = argv[optind];
  struct stat status;
  bool is_folder = stat(argv[optind], &status) == 0 && S_ISDIR(status.st_mode);
  arguments->run.judge = arguments->verify && is_folder;
  if (arguments->has_verify_option && (!arguments->verify || is_folder))
    wrong_usage("--seed, --export and the compiler's options go only with --verify and a graph");
  if (arguments->run.judge && (arguments->run.inputs.count || arguments->run.entry))
    wrong_usage("an exported test has its own inputs, for its main entry");
  if (arguments->verify && arguments->run.simulator.estimate)
    wrong_usage("--estimate computes no results for --verify to check");
  choose_device(&arguments->run);
}

static bool verify(Arguments *arguments) {
#ifdef ROCK_RUNTIME_ONLY
  fprintf(stderr,
          "rock-run: error: this rock-run was built with ROCK_RUNTIME_ONLY, so it cannot compile %s\n",
          arguments->run.path);
  return false;
#else
  Error error;
  for (int i = 0; i < arguments->run.sizes.count; i++)
    PUSH(&arguments->run.arena, arguments->compile, (RockOption){"size", arguments->run.sizes.at[i]});
  if (!succeeded(rockOptionsCheck(options_from(arguments->compile)), &error))
    wrong_usage(error.message);
  return verify_graph(&arguments->run, arguments->compile, (uint64_t)arguments->seed);
#endif
}

static bool self_test([[maybe_unused]] Arguments *arguments, [[maybe_unused]] int count,
                      [[maybe_unused]] char **names) {
#ifdef ROCK_RUNTIME_ONLY
  fprintf(stderr,
          "rock-run: error: this rock-run was built with ROCK_RUNTIME_ONLY, so it has no self-test\n");
  return false;
#else
  SelfTest test = {.names = names, .name_count = count};
  for (int i = 0; i < arguments->compile.count; i++)
    if (strcmp(arguments->compile.at[i].name, "arch") == 0)
      test.arch = arguments->compile.at[i].value;
    else
      arguments->excludes_self_test = true;
  if (arguments->excludes_self_test)
    wrong_usage("--self-test takes only --arch and --device");
  Error error;
  if (!succeeded(rockOptionsCheck(options_from(arguments->compile)), &error))
    wrong_usage(error.message);
  for (int i = 0; i < count; i++)
    if (!probe_named(names[i])) {
      fail(&error, "the self-test has no kernel '%s'; it has", names[i]);
      for (const Probe *probe = probes; probe->name; probe++)
        fail(&error, "%s %s", error.message, probe->name);
      wrong_usage(error.message);
    }
  choose_device(&arguments->run);
  test.device = arguments->run.device;
  return run_self_test(&test);
#endif
}

static bool run_bundle(RunOptions *options) {
  Error error;
  bool ok = run_folder(options, &error);
  if (!ok)
    fprintf(stderr, "rock-run: error: %s\n", error.message);
  return ok;
}

int main(int argc, char **argv) {
  if (answered_version("rock-run", argc, argv))
    return 0;
  Gpu gpu = {};
  Arguments arguments = {.run.gpu = &gpu, .seed = 1};
  parse_arguments(argc, argv, &arguments);
  bool ok;
  if (arguments.self_test)
    ok = self_test(&arguments, argc - optind, argv + optind);
  else if (arguments.verify && !arguments.run.judge)
    ok = verify(&arguments);
  else
    ok = run_bundle(&arguments.run);
  gpu_close(&gpu);
  arena_free(&arguments.run.arena);
  return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
