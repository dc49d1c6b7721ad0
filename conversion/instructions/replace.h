// What the conversions to instructions share. Each is a list of rows: every threadwise op, and every math
// function that would call a device library, has one that builds its replacement.
#pragma once

#include "support/build.h"
#include "target/chips.h"

typedef struct {
  Builder b; // before the op
  const Chip *chip;
  void *state; // the vendor's, for one function
} Target;

typedef struct Replacement Replacement;
typedef Values Replace(Target *target, MlirOperation op, const Replacement *row); // returns the op's results
struct Replacement {
  const char *name; // null ends a list
  Replace *build;
  const char *intrinsic;
};

typedef struct {
  ChipVendor vendor;
  const char *const *polynomials; // math ops that upstream approximates; null ends this list and the next
  const Replacement *const *rows;
  size_t state_bytes;
  void (*finish)(Target *target, MlirOperation function);
} Conversion;

bool convert_to_instructions(Arena *arena, MlirOperation module, const Conversion *conversion);

Replace replace_by_intrinsic, replace_exponential, replace_in_periods, replace_in_radians;

Values one_result(Target *target, MlirValue value);
MlirValue call_intrinsic(Builder *b, const char *name, Values arguments, MlirType result);
MlirType parse_type(const Builder *b, const char *text);
MlirValue constant_i32(Builder *b, int32_t value);
MlirValue select_between(Builder *b, MlirValue condition, MlirValue x, MlirValue y);
MlirValue struct_field(Builder *b, MlirValue aggregate, int64_t position, MlirType type);
MlirValue memref_address(Builder *b, MlirValue memref, MlirType integer);
