// A lane's accesses. A guard becomes a predicate, so that no branch keeps loads apart.
#include "conversion/rock-to-nvvm/nvvm.h"

#include "dialect/rock.h"
#include "layout/lds.h"

typedef struct {
  Displaced address;
  MlirValue guard;
} Access;

static MlirValue global_address(Builder *b, MlirValue buffer) {
  MlirType i64 = integer_type(b->context, 64);
  MlirValue start =
      build_cast(b, "llvm.inttoptr", memref_address(b, buffer, i64), parse_type(b, "!llvm.ptr"));
  return build_cast(b, "llvm.ptrtoint",
                    build_cast(b, "llvm.addrspacecast", start, parse_type(b, "!llvm.ptr<1>")), i64);
}

static Access global_access(Builder *b, MlirOperation op) {
  MlirType i64 = integer_type(b->context, 64);
  MlirValue start = global_address(b, op_field(op, GLOBAL_BUFFER));
  Displaced offset = peel_constant(op_field(op, GLOBAL_OFFSET));
  Access access = {.address = {start, offset.constant},
                   .guard = build_integer(b, integer_type(b->context, 1), 1)};
  const MlirValue addends[] = {op_field(op, GLOBAL_BASE), offset.value, op_field(op, GLOBAL_STEP)};
  for (int i = 0; i < COUNT(addends); i++)
    if (addends[i].ptr)
      access.address.value = build_binary(
          b, "arith.addi", access.address.value,
          build_cast(b, mlirTypeIsAIndex(type_of(addends[i])) ? "arith.index_cast" : "arith.extsi",
                     addends[i], i64));
  for (int group = GLOBAL_VALID; group <= GLOBAL_LIVE; group++)
    if (op_field(op, group).ptr)
      access.guard = build_binary(b, "arith.andi", access.guard, op_field(op, group));
  return access;
}

static const char *access_width(Arena *arena, MlirType data) {
  int64_t bits = element_count(data) * type_bits(data);
  return bits > 32 ? arena_printf(arena, "v%ld.b32", (long)bits / 32)
                   : arena_printf(arena, "b%ld", (long)bits);
}

static Values load(Target *target, MlirOperation op, const Replacement *) {
  Builder *b = &target->b;
  MlirType type = type_of(op_result(op, 0));
  Access access = global_access(b, op);
  Values zeros = words_of(b, build_integer(b, as_words(type), 0));
  const char *text =
      arena_printf(b->arena, "@$%d ld.global.%s %s, [$%d + %ld];", zeros.count, access_width(b->arena, type),
                   ptx_list(b->arena, 0, zeros.count), zeros.count + 1, (long)access.address.constant);
  Values words = build_ptx(b, (Ptx){.text = text,
                                    .results = types_of(b->arena, zeros),
                                    .operands = VALUES(access.guard, access.address.value),
                                    .initial = zeros});
  return one_result(target, from_words(b, words, type));
}

static Values store(Target *target, MlirOperation op, const Replacement *) {
  Builder *b = &target->b;
  MlirValue data = op_field(op, GLOBAL_DATA);
  Access access = global_access(b, op);
  Values operands = words_of(b, data);
  const char *text = arena_printf(b->arena, "@$%d st.global.%s [$%d + %ld], %s;", operands.count,
                                  access_width(b->arena, type_of(data)), operands.count + 1,
                                  (long)access.address.constant, ptx_list(b->arena, 0, operands.count));
  PUSH(b->arena, operands, access.guard);
  PUSH(b->arena, operands, access.address.value);
  return build_ptx(b, (Ptx){.text = text, .operands = operands});
}

// A dead lane copies no bytes, and the rest is filled with zeros. Each copy is a group of its own, so that a
// barrier can count copies.
static Values load_to_lds(Target *target, MlirOperation op, const Replacement *) {
  Builder *b = &target->b;
  MlirType i32 = integer_type(b->context, 32);
  int32_t bytes = (int32_t)op_integer(op, "bytes");
  Access source = global_access(b, op);
  Displaced destination = lds_address_of(b, op_field(op, GLOBAL_DATA), op_field(op, GLOBAL_LDS_INDEX));
  source.address.constant += op_integer_or(op, "displacement", 0);
  destination.constant += op_integer_or(op, "displacement", 0);
  MlirValue lane = build_binary(b, "arith.remui", BUILD(b, "nvvm.read.ptx.sreg.tid.x", .type = i32),
                                constant_i32(b, target->chip->wave_size));
  MlirValue own = build_binary(b, "arith.addi", destination.value,
                               build_binary(b, "arith.muli", lane, constant_i32(b, bytes)));
  // Given a cache hint and a destination with a part that lanes share, ptxas 13.0 emits an invalid
  // instruction. A mask that changes no address keeps the destination whole.
  own = build_binary(b, "arith.andi", own, constant_i32(b, INT32_MAX));
  MlirValue live_bytes = select_between(b, source.guard, constant_i32(b, bytes), constant_i32(b, 0));
  bool guarded = op_field(op, GLOBAL_VALID).ptr || op_field(op, GLOBAL_LIVE).ptr;
  bool streamed = op_attribute(op, "streamed").ptr;
  const char *text =
      arena_printf(b->arena, "cp.async.%s.shared.global%s.L2::128B [$0 + %ld], [$1 + %ld], %d%s",
                   bytes == GRANULE_BYTES ? "cg" : "ca", streamed ? ".L2::cache_hint" : "",
                   (long)destination.constant, (long)source.address.constant, bytes, guarded ? ", $2" : "");
  text = streamed
             ? arena_printf(b->arena,
                            "{ .reg .b64 once; createpolicy.fractional.L2::evict_first.b64 once; %s, once; }",
                            text)
             : arena_printf(b->arena, "%s;", text);
  build_ptx(b, (Ptx){.text = text, .operands = VALUES(own, source.address.value, live_bytes)});
  BUILD_OP(b, "nvvm.cp.async.commit.group");
  return (Values){};
}

static Values arrive(Target *target, MlirOperation op, const Replacement *) {
  Builder *b = &target->b;
  MlirType i64 = integer_type(b->context, 64);
  MlirValue offset =
      build_binary(b, "arith.muli", build_cast(b, "arith.index_cast", op_field(op, ARRIVAL_CELL), i64),
                   build_integer(b, i64, sizeof(int32_t)));
  MlirValue address =
      build_binary(b, "arith.addi", global_address(b, op_field(op, ARRIVAL_COUNTERS)), offset);
  const char *text = arena_printf(b->arena, "atom.acq_rel.gpu.global.inc.u32 $0, [$1], %ld;",
                                  (long)op_integer(op, "arrivals") - 1);
  return build_ptx(
      b, (Ptx){.text = text, .results = TYPES(integer_type(b->context, 32)), .operands = VALUES(address)});
}

static Values transpose_load(Target *target, MlirOperation op, const Replacement *) {
  Builder *b = &target->b;
  MlirValue source = op_operand(op, TRANSPOSE_LOAD_SOURCE), index = op_operand(op, TRANSPOSE_LOAD_INDICES);
  MlirType i32 = integer_type(b->context, 32);
  for (int axis = 1; axis < mlirShapedTypeGetRank(type_of(source)); axis++) {
    MlirValue extent = build_integer(b, type_of(index), mlirShapedTypeGetDimSize(type_of(source), axis));
    index = build_binary(b, "arith.addi", build_binary(b, "arith.muli", index, extent),
                         op_operand(op, TRANSPOSE_LOAD_INDICES + axis));
  }
  Displaced address = lds_address_of(b, source, index);
  const char *text =
      arena_printf(b->arena, "ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {$0, $1, $2, $3}, [$4 + %ld];",
                   (long)address.constant);
  Values words = build_ptx(
      b, (Ptx){.text = text, .results = TYPES(i32, i32, i32, i32), .operands = VALUES(address.value)});
  return one_result(target, from_words(b, words, type_of(op_result(op, 0))));
}

const Replacement nvvm_memory_rows[] = {
    {"rock.threadwise_load", .build = load},
    {"rock.threadwise_store", .build = store},
    {"rock.threadwise_load_to_lds", .build = load_to_lds},
    {"rock.threadwise_arrive", .build = arrive},
    {"rock.lds_transpose_load", .build = transpose_load},
    {},
};
