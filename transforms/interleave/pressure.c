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

// Backwards, a value comes alive at its last use and dies where it is made. One from outside lives
// throughout.
int64_t peak_registers(Arena *arena, MlirOperation loop) {
  MlirBlock body = op_block(loop, 0);
  Operations ops = ops_of(arena, body);
  Table seen = {.arena = arena};
  int64_t live = 0, peak = 0, pieces = 0, throughout = ADDRESS_REGISTERS;
  for (const MlirOperation *op = ops.at + ops.count; op-- > ops.at;) {
    for (int i = 0; i < mlirOperationGetNumResults(*op); i++)
      live -= table_get(&seen, op_result(*op, i).ptr) ? registers_of(op_result(*op, i)) : 0;
    Operations users = ops_within(arena, *op);
    PUSH(arena, users, *op);
    for (int j = 0; j < users.count; j++)
      for (int i = 0; i < mlirOperationGetNumOperands(users.at[j]); i++) {
        MlirValue value = op_operand(users.at[j], i);
        MlirOperation maker = defining_op(value);
        MlirBlock home = maker.ptr ? mlirOperationGetBlock(maker) : mlirBlockArgumentGetOwner(value);
        if (table_get(&seen, value.ptr) ||
            (home.ptr != body.ptr && home.ptr != mlirOperationGetBlock(loop).ptr))
          continue;
        table_put(&seen, value.ptr, value.ptr);
        if (home.ptr == body.ptr)
          live += registers_of(value);
        else
          throughout += registers_of(value);
      }
    throughout += work_of(*op) == WORK_LOAD || work_of(*op) == WORK_STORE;
    if (work_of(*op) == WORK_MATRIX && type_bits(type_of(op_operand(*op, 0))) == 6)
      pieces = FRAGMENT_PIECES;
    peak = larger(peak, live);
  }
  return peak + throughout + pieces;
}
