#include "conversion/rock-to-amdgpu/amdgpu.h"

#include "transforms/passes.h"

static const Replacement math_rows[] = {
    {"math.exp", replace_exponential, "llvm.amdgcn.exp2"},
    {"math.exp2", replace_by_intrinsic, "llvm.amdgcn.exp2"},
    {"math.log", replace_by_intrinsic, "llvm.log"},
    {"math.rsqrt", replace_by_intrinsic, "llvm.amdgcn.rsq"},
    {"math.floor", replace_by_intrinsic, "llvm.floor"},
    {"math.ceil", replace_by_intrinsic, "llvm.ceil"},
    {"math.roundeven", replace_by_intrinsic, "llvm.roundeven"},
    {"math.sin", replace_in_periods, "llvm.amdgcn.sin"},
    {"math.cos", replace_in_periods, "llvm.amdgcn.cos"},
    {},
};

bool rock_to_amdgpu(ExprPool *pool, MlirOperation module, const Options *) {
  return convert_to_instructions(
      pool->arena, module,
      &(Conversion){.vendor = VENDOR_AMD,
                    .polynomials = (const char *[]){"math.erf", "math.tanh", nullptr},
                    .rows = (const Replacement *[]){amdgpu_memory_rows, amdgpu_wave_rows, amdgpu_lane_rows,
                                                    amdgpu_matrix_rows, amdgpu_byte_rows, math_rows, nullptr},
                    .state_bytes = sizeof(KnownDescriptors),
                    .finish = pad_branches});
}
