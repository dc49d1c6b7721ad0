#include "conversion/rock-to-nvvm/nvvm.h"

#include "dialect/launch.h"
#include "transforms/passes.h"

static const Replacement math_rows[] = {
    {"math.exp", replace_exponential, "llvm.nvvm.ex2.approx.ftz"},
    {"math.exp2", replace_by_intrinsic, "llvm.nvvm.ex2.approx.ftz"},
    {"math.rsqrt", replace_by_intrinsic, "llvm.nvvm.rsqrt.approx.f"},
    {"math.absf", replace_by_intrinsic, "llvm.fabs"},
    {"math.floor", replace_by_intrinsic, "llvm.floor"},
    {"math.ceil", replace_by_intrinsic, "llvm.ceil"},
    {"math.roundeven", replace_by_intrinsic, "llvm.roundeven"},
    {"math.sin", replace_in_radians, "llvm.nvvm.sin.approx.f"},
    {"math.cos", replace_in_radians, "llvm.nvvm.cos.approx.f"},
    {},
};

// Were the next launch let in first, several could pile up on whichever compute units had room, and be left
// to run there alone.
static const char await_and_release[] = "griddepcontrol.wait; griddepcontrol.launch_dependents;";

static Values await_launches(Target *target, MlirOperation, const Replacement *) {
  NvvmState *state = target->state;
  state->awaits = true;
  return build_ptx(&target->b, (Ptx){.text = await_and_release});
}

static const Replacement launch_rows[] = {{"rock.await_launches", .build = await_launches}, {}};

// A kernel can declare only 48 KiB, so its launches ask for its LDS.
static int64_t make_lds_dynamic(Builder *b, MlirOperation kernel) {
  int last = (int)mlirBlockGetNumArguments(b->block) - 1;
  if (!op_attribute(kernel, "workgroup_attributions").ptr ||
      op_integer(kernel, "workgroup_attributions") != 1)
    return 0;
  MlirValue lds = block_argument(b, last);
  for (MlirOpOperand use = mlirValueGetFirstUse(lds); use.ptr; use = mlirOpOperandGetNextUse(use))
    if (!op_is(mlirOpOperandGetOwner(use), "memref.view"))
      return 0;
  int64_t bytes = element_count(type_of(lds));
  mlirValueReplaceAllUsesOfWith(lds,
                                BUILD(b, "gpu.dynamic_shared_memory",
                                      .type = parse_type(b, "memref<?xi8, #gpu.address_space<workgroup>>")));
  mlirBlockEraseArgument(b->block, (unsigned)last);
  mlirOperationRemoveAttributeByName(kernel, string_ref("workgroup_attributions"));
  mlirOperationRemoveAttributeByName(kernel, string_ref("workgroup_attrib_attrs"));
  return bytes;
}

// Their alignment tells them from buffers, until the LLVM dialect can say that they come by value.
static void declare_tensor_maps(Builder *b, MlirOperation kernel, int count) {
  Types types = {};
  LIST(MlirAttribute) facts = {};
  for (int i = 0, all = (int)mlirBlockGetNumArguments(b->block); i < all; i++) {
    PUSH(b->arena, types, type_of(block_argument(b, i)));
    PUSH(b->arena, facts, parse_attribute(b->context, i < all - count ? "{}" : "{llvm.align = 64 : i64}"));
  }
  op_set_attribute(kernel, "function_type",
                   mlirTypeAttrGet(mlirFunctionTypeGet(b->context, types.count, types.at, 0, nullptr)));
  op_set_attribute(kernel, "arg_attrs", mlirArrayAttrGet(b->context, facts.count, facts.at));
}

static void adapt_launch(Arena *arena, MlirOperation launch, const NvvmState *state, int64_t lds_bytes) {
  Builder b = builder_before(arena, launch);
  LaunchShape shape = launch_shape(arena, launch);
  shape.dynamic_lds_bytes = lds_bytes;
  for (const KnownView *known = state->views.at; known < state->views.at + state->views.count; known++)
    PUSH(arena, shape.arguments,
         build_view_placeholder(&b, type_of(known->parameter),
                                (int)mlirBlockArgumentGetArgNumber(known->buffer), known->view));
  set_launch_shape(arena, launch, shape);
  op_set_attribute(launch, "rock.early", flag_attribute(b.context, true));
}

// Every kernel may start early, which hides its launch.
static void finish_kernel(Target *target, MlirOperation kernel) {
  if (!op_is(kernel, "gpu.func"))
    return;
  const NvvmState *state = target->state;
  Builder b = builder_before(target->b.arena, mlirBlockGetFirstOperation(op_block(kernel, 0)));
  int64_t lds_bytes = make_lds_dynamic(&b, kernel);
  if (!state->awaits)
    build_ptx(&b, (Ptx){.text = await_and_release});
  if (state->views.count)
    declare_tensor_maps(&b, kernel, state->views.count);
  Operations launches = launches_of(b.arena, kernel);
  for (int i = 0; i < launches.count; i++)
    adapt_launch(b.arena, launches.at[i], state, lds_bytes);
}

bool rock_to_nvvm(ExprPool *pool, MlirOperation module, const Options *) {
  return convert_to_instructions(
      pool->arena, module,
      &(Conversion){.vendor = VENDOR_NVIDIA,
                    .polynomials = (const char *[]){"math.erf", "math.tanh", "math.log", nullptr},
                    .rows = (const Replacement *[]){nvvm_memory_rows, nvvm_wave_rows, nvvm_byte_rows,
                                                    nvvm_asynchronous_rows, launch_rows, math_rows, nullptr},
                    .state_bytes = sizeof(NvvmState),
                    .finish = finish_kernel});
}
