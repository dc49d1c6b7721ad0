// Each threadwise op, and each math function that would call a device library, becomes instructions.
#pragma once

#include "support/build.h"
#include "target/chips.h"

// The descriptors of one block. Many accesses share each.
typedef struct {
  MlirBlock block;
  MlirValue buffer, base, valid, descriptor;
} KnownDescriptor;

typedef struct {
  Builder b; // before the op
  const Chip *chip;
  LIST(KnownDescriptor) descriptors;
} Target;

typedef struct Replacement Replacement;
struct Replacement {
  const char *name;
  Values (*build)(Target *target, MlirOperation op, const Replacement *row); // the op's results
  const char *intrinsic;
};

extern const Replacement memory_replacements[], wave_replacements[],
    math_replacements[]; // end with a null name

void pad_branches(Arena *arena, MlirOperation function);

Values one_result(Target *target, MlirValue value);
MlirValue call_intrinsic(Builder *b, const char *name, Values arguments, MlirType result);
MlirType parse_type(const Builder *b, const char *text);
