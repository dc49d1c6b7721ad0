// mlir-opt, with rock.
#include "rock-c/MLIR.h"

int main(int argc, char **argv) { return rockOptMain(argc, argv); }
