// Global accesses as buffer instructions. A descriptor starts at the access's base and covers 2 GiB, or
// nothing if the access is not valid. A dead lane takes an offset past that: it loads zeros and stores
// nothing.
#include "conversion/rock-to-amdgpu/amdgpu.h"

#include "dialect/rock.h"

enum { NON_TEMPORAL = 2 };
static const int64_t window_bytes = (int64_t)1 << 31;

// A null condition always holds.
static MlirValue value_if(Builder *b, MlirValue condition, MlirValue value, int64_t otherwise) {
  if (!condition.ptr)
    return value;
  return select_between(b, condition, value, build_integer(b, type_of(value), otherwise));
}

static MlirValue pointer_into(Builder *b, MlirValue memref, const char *pointer_type, MlirValue offset,
                              int offset_bits) {
  MlirType i64 = integer_type(b->context, 64), pointer = parse_type(b, pointer_type);
  MlirValue start = build_cast(b, "llvm.inttoptr", memref_address(b, memref, i64), pointer);
  return BUILD(b, "llvm.getelementptr",
               .operands = VALUES(start, build_cast(b, "arith.index_cast", offset, i64)), .type = pointer,
               .attributes = {{"elem_type", mlirTypeAttrGet(integer_type(b->context, offset_bits))},
                              {"rawConstantIndices",
                               mlirDenseI32ArrayGet(b->context, 1, (int32_t[]){INT32_MIN})}}); // "dynamic"
}

static MlirValue descriptor_for(Target *target, MlirOperation op) {
  Builder *b = &target->b;
  KnownDescriptor wanted = {.block = b->block,
                            .buffer = op_field(op, GLOBAL_BUFFER),
                            .base = op_field(op, GLOBAL_BASE),
                            .valid = op_field(op, GLOBAL_VALID)};
  KnownDescriptors *earlier = target->state;
  for (const KnownDescriptor *known = earlier->at; known < earlier->at + earlier->count; known++)
    if (known->block.ptr == wanted.block.ptr && known->buffer.ptr == wanted.buffer.ptr &&
        known->base.ptr == wanted.base.ptr && known->valid.ptr == wanted.valid.ptr)
      return known->descriptor;
  MlirValue start = pointer_into(b, wanted.buffer, "!llvm.ptr", wanted.base, 8);
  MlirValue size =
      build_cast(b, "arith.extui", value_if(b, wanted.valid, constant_i32(b, (int32_t)window_bytes), 0),
                 integer_type(b->context, 64));
  MlirValue stride = build_integer(b, integer_type(b->context, 16), 0);
  wanted.descriptor =
      BUILD(b, "rocdl.make.buffer.rsrc",
            .operands =
                VALUES(start, stride, size, constant_i32(b, (int32_t)target->chip->family->descriptor_flags)),
            .type = parse_type(b, "!llvm.ptr<8>"));
  PUSH(b->arena, *earlier, wanted);
  return wanted.descriptor;
}

typedef struct {
  MlirValue descriptor, offset, step, zero;
} BufferAccess;

// LLVM moves an added constant into the instruction even if that leaves a negative offset, which is out of
// range.
static MlirValue hidden_from_llvm(Builder *b, MlirValue x) {
  return BUILD(b, "llvm.inline_asm", .operands = VALUES(x), .type = type_of(x),
               .attributes = {{"asm_string", string_attribute(b->context, "")},
                              {"constraints", string_attribute(b->context, "=v,0")}});
}

static BufferAccess buffer_access(Target *target, MlirOperation op) {
  Builder *b = &target->b;
  BufferAccess access = {.descriptor = descriptor_for(target, op), .step = op_field(op, GLOBAL_STEP)};
  MlirValue offset = op_field(op, GLOBAL_OFFSET);
  offset = op_attribute(op, "whole_offset").ptr ? hidden_from_llvm(b, offset) : offset;
  access.offset = value_if(b, op_field(op, GLOBAL_LIVE), offset, (int32_t)window_bytes);
  access.zero = constant_i32(b, 0);
  access.step = access.step.ptr ? access.step : access.zero;
  return access;
}

// Lanes too far apart for one descriptor each take a pointer, under a branch.
typedef struct {
  MlirValue guard, address;
} FarAccess;

static FarAccess far_access(Builder *b, MlirOperation op) {
  FarAccess access = {.guard = build_integer(b, integer_type(b->context, 1), 1)};
  access.address = build_binary(b, "arith.addi", op_field(op, GLOBAL_BASE), op_field(op, GLOBAL_OFFSET));
  if (op_field(op, GLOBAL_STEP).ptr)
    access.address =
        build_binary(b, "arith.addi", access.address,
                     build_cast(b, "arith.extsi", op_field(op, GLOBAL_STEP), type_of(access.address)));
  for (int group = GLOBAL_VALID; group <= GLOBAL_LIVE; group++)
    if (op_field(op, group).ptr)
      access.guard = build_binary(b, "arith.andi", access.guard, op_field(op, group));
  return access;
}

static MlirAttribute alignment_of(Builder *b, MlirType words) {
  return integer_attribute(b->context, 64, type_bits(words) / 8);
}

static MlirValue load_far(Builder *b, MlirOperation op, MlirType words) {
  FarAccess access = far_access(b, op);
  Builder then, otherwise;
  MlirOperation branch = build_if(b, access.guard, TYPES(words), &then, &otherwise);
  MlirValue pointer = pointer_into(&then, op_field(op, GLOBAL_BUFFER), "!llvm.ptr<1>", access.address, 8);
  MlirValue loaded = BUILD(&then, "llvm.load", .operands = VALUES(pointer), .type = words,
                           .attributes = {{"alignment", alignment_of(b, words)}});
  build_yield(&then, VALUES(loaded));
  build_yield(&otherwise, VALUES(build_integer(&otherwise, words, 0)));
  return op_result(branch, 0);
}

static void store_far(Builder *b, MlirOperation op, MlirValue words) {
  FarAccess access = far_access(b, op);
  Builder then, otherwise;
  build_if(b, access.guard, (Types){}, &then, &otherwise);
  MlirValue pointer = pointer_into(&then, op_field(op, GLOBAL_BUFFER), "!llvm.ptr<1>", access.address, 8);
  BUILD_OP(&then, "llvm.store", .operands = VALUES(words, pointer),
           .attributes = {{"alignment", alignment_of(b, type_of(words))}});
  build_yield(&then, (Values){});
  build_yield(&otherwise, (Values){});
}

static bool is_far(MlirOperation op) { return type_bits(type_of(op_field(op, GLOBAL_OFFSET))) == 64; }

static Values load(Target *target, MlirOperation op, const Replacement *) {
  MlirType type = type_of(op_result(op, 0));
  MlirValue words;
  if (is_far(op)) {
    words = load_far(&target->b, op, as_words(type));
  } else {
    BufferAccess a = buffer_access(target, op);
    words = BUILD(&target->b, "rocdl.raw.ptr.buffer.load",
                  .operands = VALUES(a.descriptor, a.offset, a.step, a.zero), .type = as_words(type));
  }
  return one_result(target, build_bitcast(&target->b, words, type));
}

static Values store(Target *target, MlirOperation op, const Replacement *) {
  MlirValue data = op_field(op, GLOBAL_DATA),
            words = build_bitcast(&target->b, data, as_words(type_of(data)));
  if (is_far(op)) {
    store_far(&target->b, op, words);
    return (Values){};
  }
  BufferAccess a = buffer_access(target, op);
  BUILD_OP(&target->b, "rocdl.raw.ptr.buffer.store",
           .operands = VALUES(words, a.descriptor, a.offset, a.step, a.zero));
  return (Values){};
}

// amdgpu.gather_to_lds has no scalar offset, which is what keeps address arithmetic out of the loop.
static Values load_to_lds(Target *target, MlirOperation op, const Replacement *) {
  Builder *b = &target->b;
  BufferAccess a = buffer_access(target, op);
  MlirValue lds = op_field(op, GLOBAL_DATA);
  MlirValue destination =
      pointer_into(b, lds, "!llvm.ptr<3>", op_field(op, GLOBAL_LDS_INDEX), type_bits(type_of(lds)));
  BUILD_OP(b, "rocdl.raw.ptr.buffer.load.lds",
           .operands =
               VALUES(a.descriptor, destination, constant_i32(b, (int32_t)op_integer(op, "bytes")), a.offset,
                      a.step, constant_i32(b, (int32_t)op_integer_or(op, "displacement", 0)),
                      op_attribute(op, "streamed").ptr ? constant_i32(b, NON_TEMPORAL) : a.zero));
  return (Values){};
}

void build_fence(Builder *b, int ordering, const char *scope) {
  BUILD_OP(b, "llvm.fence",
           .attributes = {{"ordering", integer_attribute(b->context, 64, ordering)},
                          {"syncscope", string_attribute(b->context, scope)}});
}

static void await_stores(Target *target) {
  Builder *b = &target->b;
  if (target->chip->family->fences_stores)
    build_fence(b, ORDERING_RELEASE, "workgroup");
  else
    BUILD_OP(b, "rocdl.s.waitcnt", .attributes = {{"bitfield", integer_attribute(b->context, 32, 0)}});
}

// The agent's scope takes in all dies, so LLVM writes back and invalidates their caches. It omits the wait
// for the write-back if nothing else is pending, and makes the atomic a loop unless it knows that the memory
// is the GPU's own.
static Values arrive(Target *target, MlirOperation op, const Replacement *) {
  enum { INCREMENT_AND_WRAP = 15 }; // as the LLVM dialect numbers it
  Builder *b = &target->b;
  MlirAttribute agent = string_attribute(b->context, "agent");
  MlirValue counter =
      pointer_into(b, op_field(op, ARRIVAL_COUNTERS), "!llvm.ptr<1>", op_field(op, ARRIVAL_CELL), 32);
  MlirValue last = constant_i32(b, (int32_t)op_integer(op, "arrivals") - 1);
  build_fence(b, ORDERING_RELEASE, "agent");
  await_stores(target);
  return one_result(
      target, BUILD(b, "llvm.atomicrmw", .operands = VALUES(counter, last), .type = type_of(last),
                    .attributes = {{"bin_op", integer_attribute(b->context, 64, INCREMENT_AND_WRAP)},
                                   {"ordering", integer_attribute(b->context, 64, ORDERING_ACQUIRE)},
                                   {"syncscope", agent},
                                   {"rocdl.no_fine_grained_memory", flag_attribute(b->context, true)}}));
}

static Values transpose_load(Target *target, MlirOperation op, const Replacement *) {
  Builder *b = &target->b;
  return one_result(target, BUILD(b, "amdgpu.transpose_load", .operands = operands_of(b->arena, op),
                                  .type = type_of(op_result(op, 0))));
}

const Replacement amdgpu_memory_rows[] = {
    {"rock.threadwise_load", .build = load},
    {"rock.threadwise_store", .build = store},
    {"rock.threadwise_load_to_lds", .build = load_to_lds},
    {"rock.threadwise_arrive", .build = arrive},
    {"rock.lds_transpose_load", .build = transpose_load},
    {},
};
