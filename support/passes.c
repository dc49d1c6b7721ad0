#include "support/passes.h"

#include "support/text.h"

#include "mlir-c/Diagnostics.h"
#include "mlir-c/Pass.h"

void append_to_text(MlirStringRef chunk, void *text) { text_append(text, chunk.data, chunk.length); }

static MlirLogicalResult notice_error(MlirDiagnostic diagnostic, void *seen) {
  if (mlirDiagnosticGetSeverity(diagnostic) == MlirDiagnosticError)
    *(bool *)seen = true;
  return mlirLogicalResultFailure(); // passes it on to the next handler
}

static bool run(MlirOperation root, const char *pipeline, bool verify) {
  Arena arena = {};
  Text fault = {.arena = &arena};
  MlirContext context = mlirOperationGetContext(root);
  MlirPassManager manager = mlirPassManagerCreateOnOperation(context, op_name(root));
  mlirPassManagerEnableVerifier(manager, verify);
  bool seen_error = false;
  MlirDiagnosticHandlerID handler =
      mlirContextAttachDiagnosticHandler(context, notice_error, &seen_error, nullptr);
  MlirLogicalResult parsed = mlirOpPassManagerAddPipeline(mlirPassManagerGetAsOpPassManager(manager),
                                                          string_ref(pipeline), append_to_text, &fault);
  bool ok = mlirLogicalResultIsSuccess(parsed)
                ? mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(manager, root))
                : error_at(mlirOperationGetLocation(root), "%s", text_string(&fault));
  mlirContextDetachDiagnosticHandler(context, handler);
  mlirPassManagerDestroy(manager);
  arena_free(&arena);
  return ok && !seen_error;
}

bool run_passes(MlirOperation root, const char *pipeline) { return run(root, pipeline, true); }
bool run_passes_unverified(MlirOperation root, const char *pipeline) { return run(root, pipeline, false); }
