// mlir-opt, with rock.
#include "rock-c/MLIR.h"
#include "tools/version.h"

int main(int argc, char **argv) {
  if (answered_version("rock-opt", argc, argv))
    return 0;
  return rockOptMain(argc, argv);
}
