// rock-c/MLIR.h
#include "rock-c/MLIR.h"

#include "driver/register.h"
#include "runtime/api.h"
#include "support/passes.h"
#include "support/stack.h"
#include "support/text.h"

#include <signal.h>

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

typedef struct {
  int argc;
  char **argv;
  int status;
} Command;

// LLVM gives the thread a stack for signals, which ASan would unmap as its own when the thread ends.
static bool run_command(void *argument) {
  Command *command = argument;
  stack_t for_signals;
  sigaltstack(nullptr, &for_signals);
  rock_register_passes();
  MlirDialectRegistry registry = rock_registry_create();
  command->status = bridge_opt_main(command->argc, command->argv, "rock's optimizer driver\n", registry);
  mlirDialectRegistryDestroy(registry);
  sigaltstack(&for_signals, nullptr);
  return true;
}

// Upstream's driver starts its own workers, whose stacks only the process's default can enlarge.
int rockOptMain(int argc, char **argv) {
  pthread_attr_t defaults;
  if (pthread_getattr_default_np(&defaults) == 0) {
    pthread_attr_setstacksize(&defaults, WORKER_STACK_BYTES);
    pthread_setattr_default_np(&defaults);
    pthread_attr_destroy(&defaults);
  }
  Command command = {.argc = argc, .argv = argv};
  on_large_stack(run_command, &command);
  return command.status;
}
