// rock inside the caller's own MLIR, which must be the shared libMLIR 22 that rock was built with. A caller
// with another MLIR prints its module and passes the text to rock-c/Compiler.h.
#ifndef ROCK_C_MLIR_H
#define ROCK_C_MLIR_H

#include "rock-c/Compiler.h"

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

// Makes the rock dialect, and the upstream dialects that its passes create, available in a context.
ROCK_EXPORT void rockContextRegisterDialects(MlirContext context);

// Registers `rock-pipeline`, rock's other passes and upstream's, for the whole process, so that
// mlirParsePassPipeline finds them. It may be called again, from any thread.
ROCK_EXPORT void rockRegisterPasses(void);

// As rockCompile. Neither the module nor its context changes, and the bundle depends on neither.
ROCK_EXPORT RockError rockCompileModule(MlirModule module, RockOptions options, const RockObserver *observer,
                                        RockBundle *outBundle);

// The whole of rock-opt, for a program's `main`. Unlike the rest of this API, it prints, and it may exit.
ROCK_EXPORT int rockOptMain(int argc, char **argv);

#ifdef __cplusplus
}
#endif

#endif
