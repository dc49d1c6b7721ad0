// An estimate of the vector registers that a loop needs, in the order that its ops have.
#include "transforms/interleave/interleave.h"

#include "support/numbers.h"

enum { ADDRESS_REGISTERS = 16 }; // and one more for each load and store

enum { FRAGMENT_PIECES = 12 }; // more addresses for 6-bit operands, which are read in three pieces

// Integers are left out, unless they were loaded: most are constants, shared by the lanes, or an
// instruction's offset.
static int64_t registers_of(MlirValue value) {
  MlirType type = type_of(value);

  MlirOperation maker = defining_op(value);
  bool is_loaded = op_is(maker, "vector.extract") || (mlirTypeIsAInteger(type) && type_bits(type) == 8);
  bool counts = mlirTypeIsAVector(type) || mlirTypeIsAFloat(type) || is_loaded;
  return counts && !op_is(maker, "arith.constant") ? ceil_div(element_count(type) * type_bits(type), 32) : 0;
}

// From the end of a loop's body backwards, a value is live from its last use to the op that makes it.
typedef struct {
  MlirOperation loop;
  Table seen;
  int64_t live;       // of the body's own values
  int64_t throughout; // of those from just outside
} Liveness;

static void count_operands(Liveness *liveness, MlirOperation user) {
  for (int i = 0; i < mlirOperationGetNumOperands(user); i++) {
    MlirValue value = op_operand(user, i);
    if (table_get(&liveness->seen, value.ptr))
      continue;
    table_put(&liveness->seen, value.ptr, value.ptr);
    MlirOperation maker = defining_op(value);
    MlirBlock home = maker.ptr ? mlirOperationGetBlock(maker) : mlirBlockArgumentGetOwner(value);
    if (home.ptr == op_block(liveness->loop, 0).ptr)
      liveness->live += registers_of(value);
    else if (home.ptr == mlirOperationGetBlock(liveness->loop).ptr)
      liveness->throughout += registers_of(value);
  }
}

int64_t peak_registers(Arena *arena, MlirOperation loop) {
  Operations ops = ops_of(arena, op_block(loop, 0));
  Liveness liveness = {.loop = loop, .seen = {.arena = arena}, .throughout = ADDRESS_REGISTERS};
  int64_t peak = 0, pieces = 0;
  for (const MlirOperation *op = ops.at + ops.count; op-- > ops.at;) {
    for (int i = 0; i < mlirOperationGetNumResults(*op); i++)
      if (table_get(&liveness.seen, op_result(*op, i).ptr))
        liveness.live -= registers_of(op_result(*op, i));
    Operations within = ops_within(arena, *op);
    for (int i = 0; i < within.count; i++)
      count_operands(&liveness, within.at[i]);
    count_operands(&liveness, *op);
    if (work_of(*op) == WORK_LOAD || work_of(*op) == WORK_STORE) // for its address
      liveness.throughout++;
    if (work_of(*op) == WORK_MATRIX && type_bits(type_of(op_operand(*op, 0))) == 6)
      pieces = FRAGMENT_PIECES;
    peak = larger(peak, liveness.live);
  }
  return peak + liveness.throughout + pieces;
}
