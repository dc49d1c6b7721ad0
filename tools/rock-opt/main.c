// mlir-opt, with rock.
#include "capi/register.h"
#include "support/bridge.h"

int main(int argc, char **argv) {
  rock_register_passes();
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  rock_register_dialects(registry);
  int status = bridge_opt_main(argc, argv, "rock's optimizer driver\n", registry);
  mlirDialectRegistryDestroy(registry);
  return status;
}
