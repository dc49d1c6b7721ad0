// The ops that order a workgroup after others: those of its own launch, and those of earlier ones.
#include "dialect/arch.h"
#include "dialect/rock.h"
#include "dialect/rules.h"

static bool verify_counters(MlirOperation op) {
  MlirType counters = type_of(op_field(op, ARRIVAL_COUNTERS));
  return (type_bits(counters) == 32 && !type_is_float(counters)) || op_error(op, "must count in i32s");
}

static bool verify_follow(MlirOperation op) {
  bool counts = op_field(op, ARRIVAL_COUNTERS).ptr;
  if (counts != (op_field(op, ARRIVAL_CELL).ptr != nullptr) || counts != (op_integer(op, "arrivals") > 1))
    return op_error(op, "must name a counter exactly if several workgroups arrive");
  if (mlirBlockGetNumArguments(op_block(op, 0)))
    return op_error(op, "must give its region no arguments");
  return !counts || verify_counters(op);
}

static bool verify_await(MlirOperation op) {
  const Chip *chip = require_chip(op);
  return chip && (chip->overlaps_launches ||
                  op_error(op, "needs a chip whose launches overlap, and those of %s do not", chip->name));
}

const OpDef rock_blockwise_follow_op = {
    .name = "rock.blockwise_follow",
    .syntax = "$arrivals counted_in?$counters at?$cell attr-dict $body :?type($counters)",
    .operands = {[ARRIVAL_COUNTERS] = {"counters", &global_memref_type, OPTIONAL},
                 [ARRIVAL_CELL] = {"cell", &index_type, OPTIONAL}},
    .attributes = {{"arrivals", .rule = &positive_rule}},
    .regions = {"body"},
    .verify = verify_follow,
    .summary = "Of so many workgroups, the last to get here runs the region, and sees what they all have "
               "written. The counter is 0 before and after.",
};

const OpDef rock_threadwise_arrive_op = {
    .name = "rock.threadwise_arrive",
    .syntax = "$counters [ $cell ] of $arrivals attr-dict : type($counters)",
    .operands = {[ARRIVAL_COUNTERS] = {"counters", .type = &global_memref_type},
                 [ARRIVAL_CELL] = {"cell", .type = &index_type}},
    .result = {.name = "earlier", .type = &i32_type},
    .attributes = {{"arrivals", .rule = &positive_rule}},
    .verify = verify_counters,
    .summary =
        "Counts one more arrival, atomically, and gives how many came before. The last sets the counter "
        "to 0 again. It releases and acquires for the whole chip.",
};

const OpDef rock_await_launches_op = {
    .name = "rock.await_launches",
    .syntax = "attr-dict",
    .verify = verify_await,
    .summary = "Waits until the launch before has ended, and then lets the next one start. A kernel without "
               "it does so at its start.",
};
