#include "target/codegen.h"

#include "target/workarounds.h"

#include "mlir-c/Target/LLVMIR.h"
#include "llvm-c/Target.h"
#include "llvm-c/TargetMachine.h"
#include "llvm-c/Transforms/PassBuilder.h"

#include <string.h>
#include <threads.h>

static const char triple[] = "amdgcn-amd-amdhsa";

// Packed f32 instructions do not hide under a matrix instruction, as scalar ones do.
static const char features[] = "-packed-fp32-ops";

static void register_back_end(void) {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUAsmPrinter();
  LLVMInitializeAMDGPUAsmParser(); // for inline assembly
}

// Takes over a message that LLVM allocated.
static bool fail_with(Error *error, char *message) {
  static const char no_place[] = "<unknown>:0:0: ";
  const char *cause = strncmp(message, no_place, strlen(no_place)) ? message : message + strlen(no_place);
  fail(error, "%.*s", (int)strcspn(cause, "\n"), cause);
  LLVMDisposeMessage(message);
  return false;
}

// With no handler, a back-end error exits the process. With one, emission goes on to report success, so
// the first error is kept here.
static void keep_first_error(LLVMDiagnosticInfoRef diagnostic, void *first) {
  if (LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError && !((Error *)first)->message[0])
    fail_with(first, LLVMGetDiagInfoDescription(diagnostic));
}

static LLVMTargetMachineRef create_machine(const char *chip_name) {
  static once_flag registered = ONCE_FLAG_INIT;
  call_once(&registered, register_back_end);
  return LLVMCreateTargetMachine(LLVMGetTargetFromName("amdgcn"), triple, chip_name, features,
                                 LLVMCodeGenLevelAggressive, LLVMRelocPIC, LLVMCodeModelDefault);
}

// rock has already unrolled and vectorised what it wants.
static bool optimise(LLVMModuleRef module, LLVMTargetMachineRef machine, Error *error) {
  LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
  LLVMPassBuilderOptionsSetSLPVectorization(options, false);
  LLVMPassBuilderOptionsSetLoopVectorization(options, false);
  LLVMPassBuilderOptionsSetLoopInterleaving(options, false);
  LLVMPassBuilderOptionsSetLoopUnrolling(options, false);
  LLVMErrorRef failure = LLVMRunPasses(module, "default<O3>", machine, options);
  LLVMDisposePassBuilderOptions(options);
  if (!failure)
    return true;
  char *message = LLVMGetErrorMessage(failure);
  fail(error, "%s", message);
  LLVMDisposeErrorMessage(message);
  return false;
}

static bool emit(LLVMModuleRef module, LLVMTargetMachineRef machine, CodeForm form, Text *out_code,
                 Error *error) {
  LLVMSetTargetMachineAsmVerbosity(machine, form == CODE_ASSEMBLY);
  LLVMCodeGenFileType file_type = form == CODE_ASSEMBLY ? LLVMAssemblyFile : LLVMObjectFile;
  LLVMMemoryBufferRef code;
  char *message;
  if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, file_type, &message, &code))
    return fail_with(error, message);
  text_append(out_code, LLVMGetBufferStart(code), LLVMGetBufferSize(code));
  LLVMDisposeMemoryBuffer(code);
  return true;
}

static bool compile_module(LLVMModuleRef module, const char *chip_name, CodeForm form, Text *out_code,
                           Error *error) {
  LLVMTargetMachineRef machine = create_machine(chip_name);
  LLVMTargetDataRef data_layout = LLVMCreateTargetDataLayout(machine);
  LLVMSetTarget(module, triple);
  LLVMSetModuleDataLayout(module, data_layout);
  bool ok = optimise(module, machine, error);
  if (ok) {
    work_around_back_end(module);
    ok = emit(module, machine, form, out_code, error);
  }
  LLVMDisposeTargetData(data_layout);
  LLVMDisposeTargetMachine(machine);
  return ok;
}

bool generate_code(MlirOperation gpu_module, const char *chip_name, CodeForm form, Text *out_code,
                   Error *error) {
  Error reported = {};
  LLVMContextRef context = LLVMContextCreate();
  LLVMContextSetDiscardValueNames(context, true);
  LLVMContextSetDiagnosticHandler(context, keep_first_error, &reported);
  LLVMModuleRef module = mlirTranslateModuleToLLVMIR(gpu_module, context);
  bool ok = module ? compile_module(module, chip_name, form, out_code, error)
                   : fail(error, "the kernels do not translate to LLVM IR");
  LLVMContextDispose(context); // and the module with it
  return reported.message[0] ? fail(error, "%s", reported.message) : ok;
}
