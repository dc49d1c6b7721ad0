#include "transforms/schedule/schedule.h"

#include "dialect/rock.h"
#include "transforms/passes.h"

// A kernel is scheduled once its releases are gone, or arrive at mbarriers.
bool schedule_loops(ExprPool *pool, MlirOperation module, const Options *) {
  Operations functions = functions_with(pool->arena, module, (const OpDef *[]){&rock_release_op, nullptr});
  for (int i = 0; i < functions.count; i++) {
    bool has_roles = false;
    FOR_EACH_OP(op, op_block(functions.at[i], 0))
      has_roles |= op_is_row(op, &rock_blockwise_roles_op);
    if (!has_roles && !schedule_with_roles(pool, functions.at[i]))
      schedule_with_barriers(pool, functions.at[i], op_block(functions.at[i], 0));
  }
  return true;
}
