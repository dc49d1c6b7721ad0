// Compiles as many times as its argument says, and fails if the process has grown.
#include "test/CAPI/graphs.h"

#include <dirent.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Less than malloc's smallest block for each compile. A warm-up fills LLVM's tables first.
enum { WARM_UP_ROUNDS = 2, ALLOWED_BYTES_PER_COMPILE = 16, MAX_WAITS = 100, WAIT_MICROSECONDS = 20000 };

typedef struct {
  const char *op;
  int rows;
  RockOption option;
  bool succeeds;
} Case;

// The failures come from the options, the parser, the entries and the passes.
static const Case cases[] = {
    {"add", 8, {"arch", "gfx942"}, true},
    {"sub", 8, {"cache", "cache"}, true},
    {"add", 40, {"save-temps", nullptr}, true},
    {"add", 8, {"split-kv", "maybe"}, false},
    {"quotient", 8, {"arch", "gfx950"}, false},
    {"add", 8, {"shape", "0=7x7"}, false},
    {"add", 8, {"alias", "0=1"}, false},
    {"add", 8, {"perf-config", "v4:512,512,64,64,64,16,8,1,4,2,0,0,1,1"}, false},
};
enum { CASES = sizeof cases / sizeof *cases };

static void ignore(const char *, void *) {}

static void compile(int number) {
  const Case *c = &cases[number % CASES];
  Graph graph = graph_of(c->rows, c->op);
  RockObserver curious = {.explanation = ignore, .picture = ignore};
  RockBundle bundle;
  RockError error = rockCompile(source_of(&graph), (RockOptions){&c->option, 1},
                                number % CASES ? nullptr : &curious, &bundle);
  if (rockErrorIsNull(error) != c->succeeds) {
    fprintf(stderr, "case %d: %s\n", number % CASES, c->succeeds ? rockErrorGetMessage(error) : "no error");
    exit(1);
  }
  rockErrorDestroy(error);
  rockBundleDestroy(bundle);
}

static long files_in(const char *path) {
  DIR *folder = opendir(path);
  long count = 0;
  while (readdir(folder))
    count++;
  closedir(folder);
  return count;
}

static long mapped_files(void) {
  FILE *maps = fopen("/proc/self/maps", "r");
  long count = 0;
  for (char line[4096]; fgets(line, sizeof line, maps);)
    count += strchr(line, '/') != nullptr;
  fclose(maps);
  return count;
}

typedef struct {
  long bytes, handles;
} Footprint;

static Footprint footprint(void) {
  struct mallinfo2 heap = mallinfo2();
  return (Footprint){(long)(heap.uordblks + heap.hblkhd),
                     files_in("/proc/self/fd") + files_in("/proc/self/task") + mapped_files()};
}

int main(int, char **argv) {
  long compiles = strtol(argv[1], nullptr, 10);
  for (int i = 0; i < WARM_UP_ROUNDS * CASES; i++)
    compile(i);
  Footprint before = footprint();
  for (int i = 0; i < compiles; i++)
    compile(i);
  Footprint after = footprint();
  // A thread that has been joined is listed for a moment longer.
  for (int waits = 0; after.handles > before.handles && waits < MAX_WAITS; waits++) {
    usleep(WAIT_MICROSECONDS);
    after = footprint();
  }
  printf("%ld compiles left %ld bytes, and %ld files, mappings or threads\n", compiles,
         after.bytes - before.bytes, after.handles - before.handles);
  return after.bytes - before.bytes > ALLOWED_BYTES_PER_COMPILE * compiles || after.handles > before.handles;
}
