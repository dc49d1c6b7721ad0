// rock-c/MLIR.h
#include "rock-c/MLIR.h"

#include "driver/register.h"
#include "runtime/api.h"
#include "support/passes.h"
#include "support/text.h"

void rockContextRegisterDialects(MlirContext context) {
  MlirDialectRegistry registry = rock_registry_create();
  mlirContextAppendDialectRegistry(context, registry);
  mlirDialectRegistryDestroy(registry);
}

void rockRegisterPasses(void) { rock_register_passes(); }

// A context never frees an attribute, so compiling in the caller's would make it grow with every call.
RockError rockCompileModule(MlirModule module, RockOptions options, const RockObserver *observer,
                            RockBundle *outBundle) {
  *outBundle = (RockBundle){};
  if (!module.ptr)
    return rock_error("error: the module is null");
  Arena arena = {};
  Text bytecode = {.arena = &arena};
  mlirOperationWriteBytecode(mlirModuleGetOperation(module), append_to_text, &bytecode);
  RockError error = rockCompile(rockSourceFromMemory("<module>", bytecode.chars, bytecode.length), options,
                                observer, outBundle);
  arena_free(&arena);
  return error;
}

int rockOptMain(int argc, char **argv) {
  rock_register_passes();
  MlirDialectRegistry registry = rock_registry_create();
  int status = bridge_opt_main(argc, argv, "rock's optimizer driver\n", registry);
  mlirDialectRegistryDestroy(registry);
  return status;
}
