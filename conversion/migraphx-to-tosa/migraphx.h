// Each op of the migraphx dialect becomes a few of TOSA's, on tensors of its logical lengths. Strides count
// only where values enter and leave the function.
#pragma once

#include "dialect/migraphx.h"
#include "support/tosa.h"

// The op being translated.
typedef struct {
  Builder *b;
  MlirOperation op;
  Values operands;  // as tensors
  Strided result;   // with TOSA's element type
  const char *tosa; // from its row
} Spelling;

// Gives the op's result, in any element type, which is then cast. Null once it has reported an error.
typedef MlirValue Spell(Spelling *s);

typedef struct {
  const char *name; // without the dialect's
  Spell *spell;
  const char *tosa;
} SpellingRow;

// Each ends with a null name.
extern const SpellingRow view_spellings[], arithmetic_spellings[], product_spellings[];

[[gnu::format(printf, 2, 3)]] MlirValue refuse_op(const Spelling *s, const char *format, ...);
Numbers listed_numbers(const Spelling *s, const char *attribute);
int axis_among(int64_t axis, int rank); // counts a negative one from the end; -1 if there is none

Numbers extents_of(Arena *arena, MlirValue tensor);
MlirValue reshaped_to(Builder *b, MlirValue x, Numbers extents);
MlirValue axis_moved(Builder *b, MlirValue x, int from, int to);
MlirValue cut_along(Builder *b, MlirValue x, int axis, int64_t start, int64_t length);
MlirValue converted(Builder *b, MlirValue x, MlirType element); // by tosa.cast, unless it has that type
MlirValue widened(Builder *b, MlirValue x);                     // a narrower float to f32
MlirValue number_like(Builder *b, MlirValue x, double value);   // of x's rank, with one element
MlirValue combined(Builder *b, const char *name, MlirValue x, MlirValue y); // axes of 1 are broadcast

// A transposed convolution's filters, from [inputs, taps..., outputs of a group] to [outputs, taps..., inputs
// of one].
MlirValue filters_by_result(Builder *b, MlirValue filters, int64_t groups);

bool translate_custom_ops(Arena *arena, MlirOperation module); // those of rocMLIR's domain

// Between a value and its flat storage. The second may leave gaps.
int64_t storage_length(Strided type);
MlirValue from_storage(Builder *b, MlirValue storage, Strided type);
MlirValue to_storage(Builder *b, MlirValue x, Strided type);
