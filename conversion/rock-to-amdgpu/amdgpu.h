#pragma once

#include "conversion/instructions/replace.h"

// The state of a conversion. Many accesses of a block share each descriptor.
typedef struct {
  MlirBlock block;
  MlirValue buffer, base, valid, descriptor;
} KnownDescriptor;

typedef LIST(KnownDescriptor) KnownDescriptors;

extern const Replacement amdgpu_memory_rows[], amdgpu_wave_rows[], amdgpu_lane_rows[], amdgpu_matrix_rows[],
    amdgpu_byte_rows[];

enum { ORDERING_ACQUIRE = 4, ORDERING_RELEASE = 5 }; // as the LLVM dialect numbers them
void build_fence(Builder *b, int ordering, const char *scope);

// These need a family that permutes rows of 16 lanes. The upper row is lanes 16 to 31.
MlirValue share_in_rows(Builder *b, MlirValue x, int lane); // all of a row get that lane's x
MlirValue swap_in_upper_row(Builder *b, MlirValue x, int distance);

void pad_branches(Target *target, MlirOperation function);
