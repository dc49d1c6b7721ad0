// Moves of a word between the lanes of a wave. A row is 16 lanes.
#include "conversion/rock-to-amdgpu/amdgpu.h"

#include "dialect/rock.h"

enum {
  ROW_LANES = 16,
  DPP_ROW_SHARE = 0x150,
  DPP_ROW_XOR = 0x160,
  UPPER_ROW = 2,
  ALL_ROWS = 15,
  ALL_BANKS = 15
};

static MlirValue flag(Builder *b, bool value) { return build_integer(b, integer_type(b->context, 1), value); }

// Rows outside the set keep x. If there are no such rows, the instruction needs no copy of x to start from.
static MlirValue move_in_rows(Builder *b, MlirValue x, int control, int rows) {
  MlirValue kept = rows == ALL_ROWS ? BUILD(b, "llvm.mlir.poison", .type = type_of(x)) : x;
  return call_intrinsic(b, "llvm.amdgcn.update.dpp",
                        VALUES(kept, x, constant_i32(b, control), constant_i32(b, rows),
                               constant_i32(b, ALL_BANKS), flag(b, rows == ALL_ROWS)),
                        type_of(x));
}

MlirValue share_in_rows(Builder *b, MlirValue x, int lane) {
  return move_in_rows(b, x, DPP_ROW_SHARE + lane, ALL_ROWS);
}

MlirValue swap_in_upper_row(Builder *b, MlirValue x, int distance) {
  return move_in_rows(b, x, DPP_ROW_XOR + distance, UPPER_ROW);
}

static MlirValue thread_number(Builder *b) {
  return BUILD(b, "rocdl.workitem.id.x", .type = integer_type(b->context, 32));
}

static MlirValue permuted(Builder *b, MlirValue word, int distance) {
  static const uint32_t same_places[] = {0x76543210, 0xfedcba98};
  if (distance < ROW_LANES)
    return move_in_rows(b, word, DPP_ROW_XOR + distance, ALL_ROWS);
  return call_intrinsic(b, "llvm.amdgcn.permlanex16",
                        VALUES(BUILD(b, "llvm.mlir.poison", .type = type_of(word)), word,
                               constant_i32(b, (int32_t)same_places[0]),
                               constant_i32(b, (int32_t)same_places[1]), flag(b, false), flag(b, true)),
                        type_of(word));
}

static MlirValue over_crossbar(Builder *b, MlirValue word, int distance) {
  enum { SWIZZLE_LANES = 32, SWIZZLE_KEEP_ALL = 0x1f, SWIZZLE_XOR_SHIFT = 10 };
  if (distance < SWIZZLE_LANES)
    return build_binary(b, "rocdl.ds_swizzle", word,
                        constant_i32(b, distance << SWIZZLE_XOR_SHIFT | SWIZZLE_KEEP_ALL));
  MlirValue thread = thread_number(b),
            partner = build_binary(b, "arith.xori", thread, constant_i32(b, distance));
  return build_binary(b, "rocdl.ds_bpermute",
                      build_binary(b, "arith.muli", partner, constant_i32(b, sizeof(int32_t))), word);
}

typedef struct {
  MlirValue low, high;
} Words;

static Words swap_at_once(Builder *b, Words own, int distance) {
  MlirValue swapped = call_intrinsic(b, arena_printf(b->arena, "llvm.amdgcn.permlane%d.swap", distance),
                                     VALUES(own.low, own.high, flag(b, false), flag(b, false)),
                                     parse_type(b, "!llvm.struct<(i32, i32)>"));
  MlirValue low = struct_field(b, swapped, 0, type_of(own.low));
  return (Words){low, struct_field(b, swapped, 1, type_of(own.low))};
}

// Each lane sends the word that it gives up, and puts the other's in its place.
static Words swap_by_permuting(Builder *b, Words own, int distance) {
  MlirValue thread = thread_number(b);
  MlirValue is_higher =
      build_cast(b, "arith.trunci", build_binary(b, "arith.divui", thread, constant_i32(b, distance)),
                 integer_type(b->context, 1));
  MlirValue received = permuted(b, select_between(b, is_higher, own.low, own.high), distance);
  MlirValue low = select_between(b, is_higher, received, own.low);
  return (Words){low, select_between(b, is_higher, own.high, received)};
}

static MlirValue word_of(Builder *b, MlirOperation op, int operand) {
  return build_bitcast(b, op_operand(op, operand), integer_type(b->context, 32));
}

static Values as_results(Builder *b, MlirOperation op, Words words) {
  Values results = {};
  PUSH(b->arena, results, build_bitcast(b, words.low, type_of(op_result(op, 0))));
  PUSH(b->arena, results, build_bitcast(b, words.high, type_of(op_result(op, 1))));
  return results;
}

static Values trade(Target *target, MlirOperation op, const Replacement *) {
  Builder *b = &target->b;
  int distance = (int)op_integer(op, "distance");
  Words own = {.low = word_of(b, op, 0)};
  own.high = word_of(b, op, 1);
  if (target->chip->family->permutes_rows)
    return as_results(b, op, swap_by_permuting(b, own, distance));
  return as_results(b, op, swap_at_once(b, own, distance));
}

// A swap of a register with a copy of itself leaves each lane with its own value in one, and its partner's in
// the other. With no instruction to move it, the partner's value comes over the LDS crossbar.
static Values pair(Target *target, MlirOperation op, const Replacement *) {
  Builder *b = &target->b;
  int distance = (int)op_integer(op, "distance");
  MlirValue own = word_of(b, op, 0);
  if (target->chip->family->permutes_rows)
    return as_results(b, op, (Words){own, permuted(b, own, distance)});
  if (target->chip->lane_swaps & distance)
    return as_results(b, op, swap_at_once(b, (Words){own, own}, distance));
  return as_results(b, op, (Words){own, over_crossbar(b, own, distance)});
}

const Replacement amdgpu_lane_rows[] = {
    {"rock.threadwise_pair", .build = pair},
    {"rock.threadwise_trade", .build = trade},
    {},
};
