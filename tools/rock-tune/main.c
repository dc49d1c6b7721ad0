// rock-tune: searches for the fastest configuration of each GEMM and attention in a graph.
#include "tools/rock-tune/tuner.h"
#include "tools/version.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DEFAULT_TRIALS = 200, MAX_NUMBER = 1000000 };

static const char usage[] =
    "usage: rock-tune IN.mlir -o FILE [options]\n"
    "       rock-tune IN.mlir --emit DIR [options]\n"
    "       rock-tune --merge FILE... -o FILE\n"
    "\n"
    "Tries configurations for each GEMM and attention, and adds their costs to FILE, for\n"
    "`rock-compile --tuning FILE`. What FILE already holds is not tried again.\n"
    "\n"
    "  -h, --help\n"
    "  --version\n"
    "  --trials N         try at most N candidates for each kernel (default: 200)\n"
    "  --shard I/N        make only every Nth trial, for one job of N\n"
    "  --device D         `gpu` to time, or `simulator` to model (default: $ROCK_DEVICE, else a GPU if any)\n"
    "  --no-verify        do not compare the winners with upstream MLIR\n"
    "  --emit DIR         write the trials as bundles, and time.sh, for a GPU elsewhere\n"
    "  --timings FILE     take the costs from what that time.sh printed\n"
    "  --merge            join tuning files\n";

static const struct option own_flags[] = {
    {"trials", required_argument, nullptr, 't'},
    {"shard", required_argument, nullptr, 's'},
    {"device", required_argument, nullptr, 'd'},
    {"no-verify", no_argument, nullptr, 'n'},
    {"emit", required_argument, nullptr, 'e'},
    {"timings", required_argument, nullptr, 'i'},
    {"merge", no_argument, nullptr, 'm'},
    {"help", no_argument, nullptr, 'h'},
    {},
};

typedef struct {
  Tuner tuner;
  const char *emit, *timings;
  bool no_verify, merge, help;
  char **files;
  int file_count;
} Command;

// Digits up to `end`, after which it leaves the text.
static bool take_number(const char **text, char end, int *out_number) {
  char *after;
  long number = strtol(*text, &after, 10);
  bool ok = after != *text && *after == end && number >= 0 && number <= MAX_NUMBER;
  *out_number = (int)number;
  *text = after + 1;
  return ok;
}

static bool take_device(const char *name, Tuner *tuner, Error *error) {
  tuner->device = !strcmp(name, "gpu") ? DEVICE_GPU : DEVICE_SIMULATOR;
  return !strcmp(name, "gpu") || !strcmp(name, "simulator") ||
         fail(error, "the device is '%s', but must be gpu or simulator", name);
}

static bool take_flag(int letter, const char *value, Command *command, Error *error) {
  Tuner *t = &command->tuner;
  switch (letter) {
  case 'o': t->output = value; return true;
  case 't':
    return (take_number(&value, '\0', &t->most_trials) && t->most_trials) ||
           fail(error, "--trials takes a positive number");
  case 's':
    return (take_number(&value, '/', &t->shard) && take_number(&value, '\0', &t->shards) && t->shards &&
            t->shard <= t->shards) ||
           fail(error, "--shard takes I/N, where I counts from 0 or from 1");
  case 'd': return take_device(value, t, error);
  case 'n': command->no_verify = true; return true;
  case 'e': command->emit = value; return true;
  case 'i': command->timings = value; return true;
  case 'm': command->merge = true; return true;
  case 'h': command->help = true; return true;
  default: return take_compile_flag(&t->arena, letter, value, &t->flags);
  }
}

static bool parse_arguments(int argc, char **argv, Command *command, Error *error) {
  Tuner *tuner = &command->tuner;
  const char *preferred = getenv("ROCK_DEVICE");
  if (preferred && *preferred && !take_device(preferred, tuner, error))
    return false;
  const struct option *flags = with_compile_flags(&tuner->arena, own_flags, FOR_CHECKING);
  for (int letter; !command->help && (letter = getopt_long(argc, argv, ":o:h", flags, nullptr)) != -1;) {
    if (letter == ':' || letter == '?')
      return fail(error, letter == ':' ? "%s needs a value" : "unknown option '%s'", argv[optind - 1]);
    if (!take_flag(letter, optarg, command, error))
      return false;
  }
  command->files = argv + optind;
  command->file_count = argc - optind;
  if (command->help)
    return true;
  if (command->merge ? !command->file_count : command->file_count != 1)
    return fail(error, command->merge ? "name the files to merge" : "name one input file");
  if (command->merge + !!command->emit + !!command->timings > 1)
    return fail(error, "--merge, --emit and --timings do not go together");
  if (command->emit ? !!tuner->output : !tuner->output || !*tuner->output || !strcmp(tuner->output, "-"))
    return fail(error, command->emit ? "--emit writes no tuning file, so it takes no -o"
                                     : "name the tuning file with -o");
  return succeeded(rockOptionsCheck(options_from(tuner->flags)), error);
}

// Prints each kernel's best beside rock's own choice.
static Measurements report_winners(Tuner *tuner) {
  Measurements best = best_measurements(&tuner->arena, tuner->measurements), winners = {};
  for (const TunedKernel *kernel = tuner->kernels.at; kernel < tuner->kernels.at + tuner->kernels.count;
       kernel++)
    for (const Measurement *m = best.at; kernel->candidates.count && m < best.at + best.count; m++) {
      if (strcmp(m->kernel, kernel->name) != 0 || strcmp(m->arch, tuner->arch) != 0)
        continue;
      PUSH(&tuner->arena, winners, *m);
      printf(m->unit == COST_CYCLES ? "%s: %s takes %.0f modelled cycles" : "%s: %s takes %.2f us", m->kernel,
             m->perf_config, m->cost);
      const Measurement *own =
          find_measurement(tuner->measurements, &(Measurement){.arch = m->arch,
                                                               .kernel = m->kernel,
                                                               .perf_config = kernel->candidates.at[0],
                                                               .unit = m->unit,
                                                               .cost = 0});
      printf(own ? "; the default takes %.3f times that\n" : "\n", own ? own->cost / m->cost : 0);
    }
  fflush(stdout);
  return winners;
}

static bool tune(Command *command, Error *error) {
  Tuner *tuner = &command->tuner;
  if (!list_kernels(tuner, error))
    return false;
  if (command->emit)
    return emit_trials(tuner, command->emit, error);
  bool measured = command->timings ? read_timings(tuner, command->timings, error)
                                   : choose_device(tuner, error) && search(tuner, error);
  if (!measured || !tuning_file_write(tuner->measurements, tuner->output, error))
    return false;
  Measurements winners = report_winners(tuner);
  if (command->no_verify || !winners.count)
    return true;
  if (command->timings && !choose_device(tuner, error)) {
    fprintf(stderr, "rock-tune: warning: the winners are not verified: %s\n", error->message);
    return true;
  }
  return verify_winners(tuner, winners, error);
}

static bool run(Command *command, Error *error) {
  Tuner *tuner = &command->tuner;
  if (tuner->output && access(tuner->output, F_OK) == 0 &&
      !tuning_file_read(&tuner->arena, tuner->output, &tuner->measurements, error))
    return false;
  if (command->merge) {
    for (int i = 0; i < command->file_count; i++)
      if (!tuning_file_read(&tuner->arena, command->files[i], &tuner->measurements, error))
        return false;
    return tuning_file_write(tuner->measurements, tuner->output, error);
  }
  Mapping graph; // read once, as standard input can be
  if (!map_file(command->files[0], &graph, error))
    return false;
  tuner->source = rockSourceFromMemory(command->files[0], graph.bytes, graph.size);
  bool ok = tune(command, error);
  for (Workload *workload = tuner->workloads.at; workload < tuner->workloads.at + tuner->workloads.count;
       workload++)
    for (int i = 0; i < workload->inputs.count; i++)
      tensor_free(&workload->inputs.at[i]);
  gpu_close(&tuner->gpu);
  unmap(&graph);
  return ok;
}

int main(int argc, char **argv) {
  if (answered_version("rock-tune", argc, argv))
    return 0;
  Command command = {.tuner = {.most_trials = DEFAULT_TRIALS, .shards = 1}};
  Error error;
  int status = 0;
  if (!parse_arguments(argc, argv, &command, &error)) {
    status = 2;
  } else if (command.help) {
    fputs(usage, stdout);
    print_compile_flags(own_flags, FOR_CHECKING);
  } else {
    status = !run(&command, &error);
  }
  if (status)
    fprintf(stderr, "rock-tune: error: %s\n%s", error.message,
            status == 2 ? "Try `rock-tune --help`.\n" : "");
  arena_free(&command.tuner.arena);
  return status;
}
