// Reads the host side of a compiled module, its buffers and launches, into a bundle.
#pragma once

#include "runtime/bundle.h"
#include "support/ir.h"
#include "target/chips.h"

// The bundle borrows its code and constants from the module's context.
// Several functions, or any if `by_name`, are also listed by name.
bool read_host_code(MlirOperation module, const Chip *chip, bool by_name, Bundle *bundle,
                    const char **out_main_function);

// @main, or else the first. Null, with an error, if there is no function.
MlirOperation main_function(Arena *arena, MlirOperation module);
