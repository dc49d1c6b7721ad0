// The pass: goes through the trains in order, and tells each what the launch before it writes.
#include "transforms/blockwise/outline.h"

#include "dialect/arch.h"
#include "dialect/launch.h"
#include "dialect/rock.h"
#include "support/text.h"
#include "transforms/graph.h"
#include "transforms/gridwise/followers.h"
#include "transforms/passes.h"

static const char *gridwise_fault(const Chip *chip, const Kernel *kernel) {
  if (has_products(kernel)) {
    Tiling tiling = tiling_of(kernel->tiling);
    return tiling_fault(chip, kernel, &tiling);
  }
  Layout layout = layout_of(kernel->tiling);
  bool fits = digits_size(&layout.lanes) == chip->wave_size &&
              digits_size(&layout.waves) <= chip->max_waves &&
              !(layout_axes(&layout) & ~(USES(AXIS_M) | USES(AXIS_K)));
  if (fits && orders_rows(kernel) && layout_extent(&layout, AXIS_K) < kernel->extents.of[AXIS_K])
    return "a row that is scanned or sorted must be held whole";
  return fits ? nullptr : "it must lay whole waves, and no more than a workgroup has, along m and k";
}

static bool check_train(const Chip *chip, const Train *train) {
  const Kernel *kernels = train->kernels.at;
  if (kernels[0].origin.follows.ptr)
    return op_error(train->ops.at[0], "follows no kernel");
  for (int i = 0; i < train->kernels.count; i++) {
    const char *fault = gridwise_fault(chip, &kernels[i]);
    if (!fault && i > 0)
      fault = follower_fault(kernels, &kernels[1], &kernels[i]);
    if (fault)
      return op_error(train->ops.at[i], "has a tiling that cannot work: %s", fault);
  }
  return true;
}

// Kernels that run side by side each have their own.
static MlirValue build_counters(Arena *arena, MlirOperation module, MlirOperation user, int number) {
  Builder b = builder_before(arena, user),
          top = builder_before(arena, mlirBlockGetFirstOperation(op_block(module, 0)));
  MlirStringRef name = string_ref(arena_printf(arena, ROCK_COUNTERS ".%d", number));
  MlirType i32 = integer_type(b.context, 32);
  const int64_t count = MAX_CELLS;
  MlirType type = mlirMemRefTypeContiguousGet(i32, 1, &count, (MlirAttribute){});
  MlirAttribute zeros =
      mlirDenseElementsAttrInt32SplatGet(mlirRankedTensorTypeGet(1, &count, i32, (MlirAttribute){}), 0);
  if (!symbol_named(module, name).ptr)
    BUILD_OP(&top, "memref.global",
             .attributes = {{"sym_name", mlirStringAttrGet(b.context, name)},
                            {"sym_visibility", string_attribute(b.context, "private")},
                            {"type", mlirTypeAttrGet(type)},
                            {"initial_value", zeros},
                            {ROCK_COUNTERS, flag_attribute(b.context, true)}});
  return BUILD(&b, "memref.get_global", .type = type,
               .attributes = {{"name", mlirFlatSymbolRefAttrGet(b.context, name)}});
}

typedef struct {
  ExprPool *pool;
  MlirOperation module;
  Earlier earlier;

  // Of the unbroken run of kernels so far.
  MlirOperation next;
  Precedence before, current; // what the launch before writes, and what this one does
  int counters_in_launch;
} Outliner;

static Train train_from(ExprPool *pool, MlirOperation op) {
  Train train = {};
  do {
    PUSH(pool->arena, train.ops, op);
    PUSH(pool->arena, train.kernels, kernel_lift(pool, op));
    op = next_launching_op(op);
  } while (is_gridwise(op) && op_attribute(op, "follows").ptr);
  return train;
}

static void place_in_run(Outliner *o, const Chip *chip, Train *train) {
  const Kernel *kernels = train->kernels.at;
  bool starts_run = train->ops.at[0].ptr != o->next.ptr,
       starts_launch = starts_run || !kernels[0].origin.is_beside;
  if (starts_launch) {
    o->before = starts_run ? (Precedence){} : o->current;
    o->current = (Precedence){.is_known = true};
    o->counters_in_launch = 0;
  }
  o->next = next_launching_op(train->ops.at[train->ops.count - 1]);
  if (chip->overlaps_launches && has_products(kernels) && !is_chain(kernels))
    train->precedence = o->before;
  for (int i = 0; i < train->kernels.count; i++)
    for (int j = 0; j < kernels[i].writes.count; j++)
      PUSH(o->pool->arena, o->current.written, kernels[i].writes.at[j].buffer);
  if (train->kernels.count > 1 && cells_of(kernels, kernels[1].origin.follows).arrivals > 1)
    train->counters = build_counters(o->pool->arena, o->module, train->ops.at[0], o->counters_in_launch++);
}

static bool outline(Outliner *o, Train *train) {
  const Chip *chip = require_chip(train->ops.at[0]);
  if (!chip || !check_train(chip, train))
    return false;
  bool is_named_by_function_alone = chip != chip_of(o->module); // which the kernel is about to leave
  if (is_named_by_function_alone && !settle_chip(o->module, ""))
    return false;
  place_in_run(o, chip, train);
  for (int64_t first = 0, all = 1; first < all;) {
    const Outlined *piece = outline_piece(chip, o->module, train, first, &o->earlier);
    first += piece->grid;
    all = piece->all;
    if (all > INT32_MAX)
      return error_at(train->kernels.at[0].origin.location,
                      "this needs %ld workgroups, which exceeds the limit of a kernel", (long)all);
  }
  for (int i = 0; i < train->ops.count; i++)
    mlirOperationDestroy(train->ops.at[i]);
  return true;
}

bool gridwise_to_blockwise(ExprPool *pool, MlirOperation module, const Options *) {
  Operations ops = ops_within(pool->arena, module), kernels = {};
  for (int i = 0; i < ops.count; i++)
    if (is_gridwise(ops.at[i]))
      PUSH(pool->arena, kernels, ops.at[i]);
  Outliner o = {.pool = pool,
                .module = module,
                .earlier = {.digests = {.arena = pool->arena}, .outlined = {.arena = pool->arena}}};
  for (int i = 0; i < kernels.count;) {
    Train train = train_from(pool, kernels.at[i]);
    i += train.ops.count;
    if (!outline(&o, &train))
      return false;
  }
  return true;
}
