// Builds TOSA ops, for those who rewrite a graph.
#pragma once

#include "support/build.h"

typedef LIST(int64_t) Numbers;
#define NUMBERS(...) ((Numbers){(int64_t[]){__VA_ARGS__}, COUNT(((int64_t[]){__VA_ARGS__}))})

bool op_among(MlirOperation op, const char *const *names); // the list ends with null
MlirType stated_element(MlirValue value); // as the graph spells it, where element_type gives the compiler's
bool holds_floats(MlirValue value);
bool is_unsigned(MlirValue value);
int rank_of(MlirValue tensor);
int64_t extent_of(MlirValue tensor, int axis);

MlirType tensor_like(Numbers extents, MlirType element);
MlirType with_element(Builder *b, MlirType like, MlirType element);
MlirType with_extent(Builder *b, MlirType like, int64_t axis, int64_t extent);

MlirAttribute integer_like(MlirValue x, int64_t value);
MlirValue filled(Builder *b, MlirType type, int64_t value);
MlirValue filled_like(Builder *b, MlirValue x, int64_t value);
MlirValue shape_constant(Builder *b, int count, const int64_t *numbers);
MlirValue reshaped(Builder *b, MlirValue x, int rank, const int64_t *extents);
MlirValue reshaped_like(Builder *b, MlirValue x, MlirValue like);
MlirValue in_blocks(Builder *b, MlirValue x, MlirValue scales); // as f32, in one row for each scale
MlirValue permuted(Builder *b, MlirValue x, Numbers order);
MlirValue with_last_two_swapped(Builder *b, MlirValue x); // of three dimensions
MlirValue unary(Builder *b, const char *name, MlirValue x);
MlirValue cast_to(Builder *b, MlirValue x, MlirType element);
MlirValue clamp(Builder *b, MlirValue x, MlirAttribute low, MlirAttribute high);

// A copy of the op, with other operands and another type of result.
MlirValue repeated(Builder *b, MlirOperation op, Values operands, MlirType type);
void replace(MlirOperation op, MlirValue value); // and erases the op
