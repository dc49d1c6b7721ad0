#include "driver/libraries.h"

#include "support/arena.h"

#include "llvm/Config/llvm-config.h"

#include <dlfcn.h>
#include <stdio.h>

// Every copy has these destructors, and no program can give them an address of its own by taking it.
#define MLIR_PROBE "_ZN4mlir11MLIRContextD1Ev"
#define LLVM_PROBE "_ZN4llvm11LLVMContextD1Ev"
extern void mlir_probe(void) __asm__(MLIR_PROBE);
extern void llvm_probe(void) __asm__(LLVM_PROBE);

// As in the wheel. Any other copy in the process is then no concern of rock's.
static bool is_linked_in(void *address) {
  Dl_info there, here;
  return dladdr(address, &there) && dladdr((void *)is_linked_in, &here) && there.dli_fbase == here.dli_fbase;
}

bool libraries_are_ours(Error *error) {
  const struct {
    const char *name, *symbol;
    void *bound;
  } probes[] = {{"MLIR", MLIR_PROBE, (void *)mlir_probe}, {"LLVM", LLVM_PROBE, (void *)llvm_probe}};
  for (int i = 0; i < COUNT(probes); i++) {
    if (is_linked_in(probes[i].bound))
      continue;
    char file[64];
    snprintf(file, sizeof file, "lib%s.so.%d.%d", probes[i].name, LLVM_VERSION_MAJOR, LLVM_VERSION_MINOR);
    void *library = dlopen(file, RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
      continue;
    void *ours = dlsym(library, probes[i].symbol);
    dlclose(library);
    Dl_info other;
    if (ours != probes[i].bound && dladdr(probes[i].bound, &other))
      return fail(
          error,
          "%s holds another %s, whose global symbols hide those of %s; load libRock.so with RTLD_DEEPBIND",
          other.dli_fname, probes[i].name, file);
  }
  return true;
}
