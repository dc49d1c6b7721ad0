// What LLVM's archives ask for, and the wheel cannot count on.
#include <stdint.h>
#include <sys/random.h>

// NOLINTBEGIN(misc-use-internal-linkage): the archives name these

// Only link-time optimisation loads Polly, and rock links finished code.
void polly_plugin(void) __asm__("_Z18getPollyPluginInfov");
void polly_plugin(void) { __builtin_trap(); }

// glibc has it only from 2.36. LLVM names its temporary files with it.
uint32_t arc4random(void) {
  uint32_t number = 0;
  getentropy(&number, sizeof number);
  return number;
}

// NOLINTEND(misc-use-internal-linkage)
