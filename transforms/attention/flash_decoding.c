// Frameworks spell a split of the keys as one more batch dimension. It is a digit of g on which Q stays the
// same while K or V go on to further keys. Here it becomes the kernel's AXIS_PART, and j runs over all the
// keys. For 8 heads whose 1,024 keys are in 4 parts:
//
//            g    part   j       reads the key
//   before   32   1      256     256 (g mod 4) + j, of head g div 4
//   after    8    4      1,024   j, of head g
#include "transforms/attention/attention.h"

#include "transforms/passes.h"

// A bound on one part's keys, as a bound on all of them. Null if it then still depends on the part.
static const Expr *rejoined_bound(const Expr *bound, const Index *start, int64_t loosest,
                                  int64_t new_loosest) {
  if (expr_is(bound, (double)loosest))
    return expr_like(bound, (double)new_loosest);
  if (expr_is(bound, -1)) // no key at all
    return bound;
  const Expr *operands[3] = {bound->operands[0]},
             *joined = expr_binary(EXPR_ADD, bound, expr_index(start, bound->type));
  if (bound->opcode == EXPR_MINIMUM || bound->opcode == EXPR_MAXIMUM || bound->opcode == EXPR_SELECT) {
    int arity = opcodes[bound->opcode].arity;
    for (int i = arity - 2; i < arity; i++) { // the two that it chooses from
      operands[i] = rejoined_bound(bound->operands[i], start, loosest, new_loosest);
      if (!operands[i])
        return nullptr;
    }
    joined = expr_rebuild(bound, operands, nullptr);
  }
  return joined->uses & USES(AXIS_PART) ? nullptr : joined;
}

// Whether the part is only a further digit of the key, for every read in x that sees either.
static bool continues_keys(const Expr *x, const Index *part, int64_t keys_each) {
  const Index *key = axis_variable(x->pool, AXIS_J, keys_each);
  Rewrite rejoin = {.variables = {[AXIS_J] = index_add_scaled(key, part, keys_each),
                                  [AXIS_PART] = index_constant(part->pool, 0)}};
  return x->uses & USES(AXIS_PART) && rewrite_expr(&rejoin, x) == x;
}

static bool fold_split(Kernel *attention, int64_t weight, int64_t splits) {
  Kernel split = *attention;
  int64_t each = attention->extents.of[AXIS_J];
  split.extents.of[AXIS_G] /= splits;
  split.extents.of[AXIS_PART] = splits;
  const Index *part = kernel_axis(&split, AXIS_PART);
  split = kernel_rewritten(&split, &(Rewrite){.variables = {[AXIS_G] = with_digit(kernel_axis(&split, AXIS_G),
                                                                                  weight, part, splits)}});
  const Expr **regions = split.regions;
  if (regions[REGION_A]->uses & USES(AXIS_PART) ||
      !(continues_keys(regions[REGION_B], part, each) || continues_keys(regions[REGION_V], part, each)))
    return false;
  regions[REGION_FIRST_KEY] = rejoined_bound(regions[REGION_FIRST_KEY], index_scale(part, each), 0, 0);
  regions[REGION_LAST_KEY] =
      rejoined_bound(regions[REGION_LAST_KEY], index_scale(part, each), each - 1, (each * splits) - 1);
  if (!regions[REGION_FIRST_KEY] || !regions[REGION_LAST_KEY])
    return false;
  split.extents.of[AXIS_J] *= splits;
  const Index *key = kernel_axis(&split, AXIS_J);
  Rewrite rejoin = {.variables = {[AXIS_J] = index_mod(key, each), [AXIS_PART] = index_div(key, each)}};
  for (RegionName i = REGION_B; i <= REGION_SCORE; i++)
    regions[i] = rewrite_expr(&rejoin, regions[i]);
  kernel_note(&split, "the graph splits the keys into %ld parts", (long)splits);
  *attention = split;
  return true;
}

bool detect_flash_decoding(ExprPool *pool, MlirOperation module, const Options *) {
  Operations ops = ops_within(pool->arena, module), found = {};
  for (int i = 0; i < ops.count; i++)
    if (op_is(ops.at[i], "rock.attention"))
      PUSH(pool->arena, found, ops.at[i]);
  for (int i = 0; i < found.count; i++) {
    Kernel attention = kernel_lift(pool, found.at[i]);
    if (attention.extents.of[AXIS_PART] > 1 || !try_batch_digits(&attention, fold_split))
      continue;
    Builder b = builder_before(pool->arena, found.at[i]);
    MlirOperation folded = kernel_build(&b, &attention);
    for (int j = 0; j < mlirOperationGetNumResults(folded); j++)
      mlirValueReplaceAllUsesOfWith(op_result(found.at[i], j), op_result(folded, j));
    mlirOperationDestroy(found.at[i]);
  }
  return true;
}

void spread_parts(Kernel *attention) {
  Kernel spread = *attention;
  int64_t splits = attention->extents.of[AXIS_PART], each = attention->extents.of[AXIS_J] / splits;
  if (splits == 1)
    return;
  spread.extents.of[AXIS_G] *= splits;
  spread.extents.of[AXIS_J] = each;
  spread.extents.of[AXIS_PART] = 1;
  const Index *g = kernel_axis(&spread, AXIS_G), *part = index_mod(g, splits),
              *start = index_scale(part, each);
  *attention = kernel_rewritten(
      &spread, &(Rewrite){.variables = {[AXIS_G] = index_div(g, splits),
                                        [AXIS_J] = index_add(kernel_axis(&spread, AXIS_J), start),
                                        [AXIS_PART] = part}});
  for (RegionName i = REGION_FIRST_KEY; i <= REGION_LAST_KEY; i++) {
    const Index *bound = index_clamped(attention->regions[i], (Range){-1, each * splits});
    const Expr *within = expr_index(index_subtract(bound, start), attention->pool->i32);
    attention->regions[i] = i == REGION_FIRST_KEY ? expr_with(EXPR_MAXIMUM, within, 0)
                                                  : expr_with(EXPR_MINIMUM, within, (double)each - 1);
  }
}
