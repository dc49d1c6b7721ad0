// Which chip an op is meant for.
#pragma once

#include "support/ir.h"
#include "target/chips.h"

// The nearest rock.arch, arch or mhal.arch at or around the op. Its data is null if there is none.
MlirStringRef arch_text(MlirOperation op);

// The default chip if no attribute names one, and null if it names an unknown one.
const Chip *chip_of(MlirOperation op);
const Chip *require_chip(MlirOperation op); // reports an unknown chip

// Records the chip on the module alone: the one that `arch` names, or if it is empty, the attributes'.
bool settle_chip(MlirOperation module, const char *arch);

// The gpu.modules that are rock's to compile: those that it generated, which carry this attribute. If it has
// generated none, they are written by hand, and all count.
#define ROCK_GENERATED "rock.generated"
Operations kernel_modules(Arena *arena, MlirOperation module);

// Whether the module around the op is to be one kernel, with no other memory than its function's buffers.
// Those need only their elements' alignment.
#define ROCK_ONE_KERNEL "rock.one_kernel"
bool wants_one_kernel(MlirOperation op);

// On a function that MIGraphX would launch as it is. It makes one kernel the default, where that can be.
#define ROCK_MIGRAPHX_KERNEL "rock.migraphx_kernel"
bool is_migraphx_kernel(MlirOperation module); // its only function is one, for one of AMD's chips
