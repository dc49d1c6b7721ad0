// A faulty kernel may end its process, hang it, or leave the driver useless. So only children touch the GPU,
// one for each probe, and they answer in shared memory.
#include "tools/rock-run/self_test.h"

#include "rock-c/Compiler.h"
#include "target/chips.h"
#include "tools/rock-run/examine.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 300 };

typedef struct {
  const SelfTest *test;
  const Probe *probe;
  const char *arch; // null until a device is found; it points at what the parent has too
  char device[1024];
  Error why_none;
  Finding finding;
} Shared;

// False if the child did not end by itself.
static bool in_child(void (*work)(Shared *), Shared *shared, Error *error) {
  fflush(nullptr);
  pid_t child = fork();
  if (child == 0) {
    alarm(PATIENCE_SECONDS);
    work(shared);
    exit(EXIT_SUCCESS);
  }
  int status;
  if (child < 0 || waitpid(child, &status, 0) < 0)
    return fail(error, "cannot run a process: %s", strerror(errno));
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
    return fail(error, "it did not end within %d seconds", PATIENCE_SECONDS);
  if (WIFSIGNALED(status))
    return fail(error, "its process was ended by a signal: %s", strsignal(WTERMSIG(status)));
  return WEXITSTATUS(status) == 0 || fail(error, "its process ended with status %d", WEXITSTATUS(status));
}

// The name of a driver's file holds its version.
static void describe_gpu(const Gpu *gpu, Shared *shared) {
  Dl_info library;
  char *path = dladdr((void *)gpu->init, &library) ? realpath(library.dli_fname, nullptr) : nullptr;
  snprintf(shared->device, sizeof shared->device, "%s, through %s", gpu->name,
           path ? basename(path) : "its driver");
  free(path);
}

static bool try_chip(Shared *shared, const char *arch, Error *error) {
  Gpu gpu;
  if (gpu_open(arch, -1, &gpu, error)) {
    describe_gpu(&gpu, shared);
    shared->arch = arch;
  }
  gpu_close(&gpu);
  return shared->arch;
}

static void find_gpu(Shared *shared) {
  if (shared->test->arch) {
    try_chip(shared, shared->test->arch, &shared->why_none);
    return;
  }
  fail(&shared->why_none, "found no GPU that rock knows; --device simulator needs none");
  Error error;
  for (int i = 0; chip_at(i) && !try_chip(shared, chip_at(i)->name, &error); i++) {
    const char *reason = strchr(error.message, ':'); // which is the same for all of a vendor's chips
    if (reason && !strstr(shared->why_none.message, reason + 1))
      fail(&shared->why_none, "%s\n %s", shared->why_none.message, reason + 1);
  }
}

static bool find_device(Shared *shared) {
  if (shared->test->device != DEVICE_SIMULATOR)
    return in_child(find_gpu, shared, &shared->why_none) && shared->arch;
  shared->arch = shared->test->arch ? shared->test->arch : chip_default()->name;
  snprintf(shared->device, sizeof shared->device, "the simulator");
  return true;
}

static void examine_probe(Shared *shared) {
  examine(shared->probe, shared->arch, shared->test->device != DEVICE_SIMULATOR, &shared->finding);
}

static void print_heading(const Shared *shared) {
  struct utsname system = {};
  uname(&system);
  printf("rock %s on %s: %s; %s %s\n\n", rockCompilerGetVersion(), shared->arch, shared->device,
         system.sysname, system.release);
  printf("| %-21s | Result | Measured us | Modelled us | Over model | TFLOP/s |    GB/s |\n", "Kernel");
  printf("|-----------------------|--------|------------:|------------:|-----------:|--------:|--------:|\n");
}

static void print_cell(int width, int decimals, double dividend, double divisor) {
  if (dividend > 0 && divisor > 0)
    printf(" %*.*f |", width, decimals, dividend / divisor);
  else
    printf(" %*s |", width, "-");
}

static void print_row(const Probe *probe, const Finding *f) {
  static const char *const verdicts[] = {
      [VERDICT_RIGHT] = "right", [VERDICT_WRONG] = "WRONG", [VERDICT_FAILED] = "FAILED"};
  printf("| %-21s | %-6s |", probe->name, verdicts[f->verdict]);
  print_cell(11, 1, f->seconds, 1e-6);
  print_cell(11, 1, f->modelled_seconds, 1e-6);
  print_cell(10, 2, f->seconds, f->modelled_seconds);
  print_cell(7, 1, f->flops, f->seconds * 1e12);
  print_cell(7, 0, f->bytes, f->seconds * 1e9);
  printf("\n");
}

static void describe_failure(Text *text, const Probe *probe, const Finding *finding) {
  const char *details = finding->details.message;
  int length = (int)strlen(details);
  while (length && details[length - 1] == '\n')
    length--;
  text_printf(text, "\n%s:\n```\n", probe->name);
  if (*finding->perf_config)
    text_printf(text, "perf_config: %s\n", finding->perf_config);
  text_printf(text, "%.*s\n```\n", length, details);
}

static bool is_chosen(const SelfTest *test, const Probe *probe) {
  bool is_named = false;
  for (int i = 0; i < test->name_count; i++)
    is_named |= probe == probe_named(test->names[i]);
  return is_named || !test->name_count;
}

static bool run_probes(Shared *shared) {
  Arena arena = {};
  Text failures = {.arena = &arena};
  int passed = 0, failed = 0;
  Finding *finding = &shared->finding;
  print_heading(shared);
  for (shared->probe = probes; shared->probe->name; shared->probe++) {
    if (!is_chosen(shared->test, shared->probe))
      continue;
    if (!in_child(examine_probe, shared, &finding->details))
      finding->verdict = VERDICT_FAILED;
    print_row(shared->probe, finding);
    if (finding->verdict == VERDICT_RIGHT) {
      passed++;
    } else {
      failed++;
      describe_failure(&failures, shared->probe, finding);
    }
  }
  printf("%s\n%d passed, %d failed\n", text_string(&failures), passed, failed);
  arena_free(&arena);
  return !failed;
}

bool run_self_test(const SelfTest *test) {
  Shared *shared = mmap(nullptr, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) {
    fprintf(stderr, "rock-run: error: cannot map memory: %s\n", strerror(errno));
    return false;
  }
  shared->test = test;
  bool has_device = find_device(shared);
  if (!has_device)
    fprintf(stderr, "rock-run: error: %s\n", shared->why_none.message);
  bool ok = has_device && run_probes(shared);
  munmap(shared, sizeof *shared);
  return ok;
}
