// Makes one launch of those that were marked as lying beside each other. Their workgroups are numbered one
// after the other, and each runs the kernel that its number falls in:
//
//   if (workgroup < 256) Q(workgroup)  else if (workgroup < 320) K(workgroup - 256)  else V(workgroup - 320)
//
// Launches whose workgroups differ in size stay apart.
#include "dialect/blockwise.h"
#include "dialect/kernel.h"
#include "dialect/launch.h"
#include "dialect/rock.h"
#include "dialect/sized.h"
#include "support/numbers.h"
#include "support/text.h"
#include "transforms/passes.h"

#include <string.h>

typedef struct {
  MlirOperation launch, kernel;
  LaunchShape shape;
  int *positions; // of its arguments, among those of the merged launch
} Member;

typedef struct {
  Arena *arena;
  ExprPool *pool;
  LIST(Member) members;
  Values arguments;
  int64_t workgroups, lds_bytes;
} Merger;

static MlirOperation kernel_of(MlirOperation module, MlirOperation launch) {
  MlirAttribute callee = op_attribute(launch, "kernel");
  MlirOperation kernels = symbol_named(module, mlirSymbolRefAttrGetRootReference(callee));
  return op_is(kernels, "gpu.module") ? symbol_named(kernels, mlirSymbolRefAttrGetLeafReference(callee))
                                      : (MlirOperation){};
}

// A kernel of the threadwise level, on a grid of one dimension.
static bool can_merge(Arena *arena, const Member *member) {
  const LaunchShape *shape = &member->shape;
  bool is_threadwise = op_is(member->kernel, "gpu.func") && !op_attribute(member->launch, "rock.early").ptr &&
                       !shape->dynamic_lds_bytes;
  bool has_one_dimension =
      shape->grid[0] && shape->grid[1] * shape->grid[2] * shape->block[1] * shape->block[2] == 1;
  if (!is_threadwise || !has_one_dimension)
    return false;
  MlirBlock body = op_block(member->kernel, 0);
  int extra = (int)mlirBlockGetNumArguments(body) - shape->arguments.count;
  Operations ops = ops_within(arena, member->kernel);
  for (int i = 0; i < ops.count; i++)
    if (op_is_row(ops.at[i], &rock_blockwise_map_op) || op_is_row(ops.at[i], &rock_lds_ring_op))
      return false;
  return op_is(mlirBlockGetTerminator(body), "gpu.return") && extra <= 1 &&
         extra == op_integer_or(member->kernel, "workgroup_attributions", 0);
}

static int position_for(Merger *m, MlirValue argument) {
  for (int i = 0; i < m->arguments.count; i++)
    if (mlirValueEqual(m->arguments.at[i], argument))
      return i;
  PUSH(m->arena, m->arguments, argument);
  return m->arguments.count - 1;
}

static bool add_member(Merger *m, MlirOperation module, MlirOperation launch) {
  Member member = {
      .launch = launch, .kernel = kernel_of(module, launch), .shape = launch_shape(m->arena, launch)};
  int64_t lanes = member.shape.block[0], workgroups = m->workgroups + member.shape.grid[0];
  bool fits =
      !m->members.count || (lanes == m->members.at[0].shape.block[0] && workgroups * lanes <= INT32_MAX);
  if (!fits || !can_merge(m->arena, &member))
    return false;
  int count = member.shape.arguments.count;
  member.positions = NEW(m->arena, int, count);
  for (int i = 0; i < count; i++)
    member.positions[i] = position_for(m, member.shape.arguments.at[i]);
  MlirBlock body = op_block(member.kernel, 0);
  if (mlirBlockGetNumArguments(body) > count)
    m->lds_bytes = larger(m->lds_bytes, element_count(type_of(mlirBlockGetArgument(body, count))));
  m->workgroups = workgroups;
  PUSH(m->arena, m->members, member);
  return true;
}

// The first member's stem, and a digest of all that the merged code depends on.
static const char *merged_name(const Merger *m) {
  Text all = {.arena = m->arena};
  for (const Member *member = m->members.at; member < m->members.at + m->members.count; member++) {
    text_printf(&all, "%s %ld", string_copy(m->arena, symbol_name(member->kernel)),
                (long)member->shape.grid[0]);
    for (int i = 0; i < member->shape.arguments.count; i++)
      text_printf(&all, " %d", member->positions[i]);
  }
  const char *first = string_copy(m->arena, symbol_name(m->members.at[0].kernel)),
             *digest = strrchr(first, '_');
  const char *stem = digest ? arena_printf(m->arena, "%.*s", (int)(digest - first), first) : first;
  return name_with_digest(m->arena, stem, mlirStringRefCreate(all.chars, all.length));
}

// Moves a copy of a member's body to `b`. `parameters` are those of the merged kernel, with its LDS last.
static void copy_body(Builder *b, const Member *member, Values parameters, MlirValue workgroup) {
  MlirOperation copy = mlirOperationClone(member->kernel);
  MlirBlock body = op_block(copy, 0);
  for (int i = 0; i < mlirBlockGetNumArguments(body); i++) {
    int position = i < member->shape.arguments.count ? member->positions[i] : parameters.count - 1;
    mlirValueReplaceAllUsesOfWith(mlirBlockGetArgument(body, i), parameters.at[position]);
  }
  Operations ops = ops_within(b->arena, copy);
  for (int i = 0; i < ops.count; i++)
    if (op_is(ops.at[i], "gpu.block_id")) {
      mlirValueReplaceAllUsesOfWith(op_result(ops.at[i], 0), workgroup);
      mlirOperationDestroy(ops.at[i]);
    }
  FOR_EACH_OP(op, body)
    if (!op_is(op, "gpu.return")) {
      mlirOperationRemoveFromParent(op);
      mlirBlockInsertOwnedOperationBefore(b->block, b->before, op);
    }
  mlirOperationDestroy(copy);
}

static const Index *workgroups_of(const Merger *m, const Member *member) {
  const LaunchShape *shape = &member->shape;
  return shape->workgroups.ptr ? size_of_attribute(m->pool, shape->workgroups)
                               : index_constant(&m->pool->indices, shape->grid[0]);
}

static void build_branches(const Merger *m, Builder b, Values parameters) {
  enum { UNSIGNED_LESS = 6 };
  MlirType index = mlirIndexTypeGet(b.context);
  MlirValue workgroup = build_grid_id(&b, "gpu.block_id", m->workgroups);
  for (int i = 0; i + 1 < m->members.count; i++) {
    MlirValue count = build_size(&b, workgroups_of(m, &m->members.at[i]), index);
    MlirValue is_within =
        BUILD(&b, "arith.cmpi", .operands = VALUES(workgroup, count), .type = integer_type(b.context, 1),
              .attributes = {{"predicate", integer_attribute(b.context, 64, UNSIGNED_LESS)}});
    Builder then, otherwise;
    build_if(&b, is_within, (Types){}, &then, &otherwise);
    copy_body(&then, &m->members.at[i], parameters, workgroup);
    build_yield(&then, (Values){});
    workgroup = build_binary(&otherwise, "arith.subi", workgroup, count);
    build_yield(&otherwise, (Values){});
    b = builder_before(m->arena, mlirBlockGetTerminator(otherwise.block));
  }
  copy_body(&b, &m->members.at[m->members.count - 1], parameters, workgroup);
}

static void build_kernel(const Merger *m, const char *name) {
  MlirOperation first = m->members.at[0].kernel;
  Builder b = builder_before(m->arena, first);
  Types types = types_of(m->arena, m->arguments);
  MlirOperation kernel = BUILD_OP(
      &b, "gpu.func", .regions = 1,
      .attributes = {{"sym_name", string_attribute(b.context, name)},
                     {"gpu.kernel", flag_attribute(b.context, true)},
                     {"known_block_size", op_attribute(first, "known_block_size")},
                     {"function_type",
                      mlirTypeAttrGet(mlirFunctionTypeGet(b.context, types.count, types.at, 0, nullptr))}});
  Builder body = build_block(&b, kernel, 0, types);
  Values parameters = {};
  for (int i = 0; i < types.count; i++)
    PUSH(m->arena, parameters, block_argument(&body, i));
  if (m->lds_bytes)
    PUSH(m->arena, parameters, declare_lds(&body, kernel, m->lds_bytes));
  build_branches(m, builder_before(m->arena, BUILD_OP(&body, "gpu.return")), parameters);
}

// The last member's launch comes after all their buffers, so the merged one takes its place.
static void replace_launches(const Merger *m, const char *name) {
  MlirOperation first = m->members.at[0].launch, last = m->members.at[m->members.count - 1].launch;
  Builder b = builder_before(m->arena, last);
  LIST(int32_t) written = {};
  LIST(MlirLocation) locations = {};
  const Index *workgroups = index_constant(&m->pool->indices, 0);
  for (const Member *member = m->members.at; member < m->members.at + m->members.count; member++) {
    workgroups = index_add(workgroups, workgroups_of(m, member));
    MlirAttribute own = op_attribute(member->launch, "rock.writes");
    for (int i = 0; own.ptr && mlirAttributeIsADenseI32Array(own) && i < mlirDenseArrayGetNumElements(own);
         i++)
      if ((uint32_t)mlirDenseI32ArrayGetElement(own, i) < (uint32_t)member->shape.arguments.count)
        PUSH(m->arena, written, member->positions[mlirDenseI32ArrayGetElement(own, i)]);
    PUSH(m->arena, locations, mlirOperationGetLocation(member->launch));
  }
  b.location = mlirLocationFusedGet(b.context, locations.count, locations.at, (MlirAttribute){});
  MlirAttribute inner = mlirFlatSymbolRefAttrGet(b.context, string_ref(name));
  MlirStringRef holder = mlirSymbolRefAttrGetRootReference(op_attribute(first, "kernel"));
  MlirOperation launch =
      BUILD_OP(&b, "gpu.launch_func",
               .attributes = {{"kernel", mlirSymbolRefAttrGet(b.context, holder, 1, &inner)},
                              {"rock.writes", mlirDenseI32ArrayGet(b.context, written.count, written.at)},
                              {"rock.combine", op_attribute(first, "rock.combine")}});
  set_launch_shape(m->arena, launch,
                   (LaunchShape){.grid = {m->workgroups},
                                 .block = {m->members.at[0].shape.block[0]},
                                 .arguments = m->arguments,
                                 .workgroups = size_attribute(workgroups)});
  for (const Member *member = m->members.at; member < m->members.at + m->members.count; member++) {
    if (member > m->members.at)
      launch_note(m->arena, launch,
                  arena_printf(m->arena, "beside that, in %ld workgroups:", (long)member->shape.grid[0]));
    Strings lines = strings_of(m->arena, op_attribute(member->launch, "rock.explain"));
    for (int i = 0; i < lines.count; i++)
      launch_note(m->arena, launch, lines.at[i]);
    add_launch_needs(launch, launch_needs(member->launch));
    erase_launch(m->arena, member->launch);
  }
}

static bool holds_op(Operations ops, MlirOperation op) {
  for (int i = 0; i < ops.count; i++)
    if (mlirOperationEqual(ops.at[i], op))
      return true;
  return false;
}

// Returns the first op after those that it has taken.
static MlirOperation merge_from(ExprPool *pool, MlirOperation module, MlirOperation op, Operations *parts) {
  Arena *arena = pool->arena;
  Merger m = {.arena = arena, .pool = pool};
  if (!op_attribute(next_launching_op(op), "rock.beside").ptr || !add_member(&m, module, op))
    return next_launching_op(op);
  do
    op = next_launching_op(op);
  while (op_is(op, "gpu.launch_func") && op_attribute(op, "rock.beside").ptr && add_member(&m, module, op));
  if (m.members.count == 1)
    return op;
  const char *name = merged_name(&m);
  if (!symbol_named(mlirOperationGetParentOperation(m.members.at[0].kernel), string_ref(name)).ptr)
    build_kernel(&m, name);
  for (int i = 0; i < m.members.count; i++)
    if (!holds_op(*parts, m.members.at[i].kernel))
      PUSH(arena, *parts, m.members.at[i].kernel);
  replace_launches(&m, name);
  return op;
}

bool merge_launches(ExprPool *pool, MlirOperation module, const Options *) {
  Operations parts = {};
  FOR_EACH_OP(function, op_block(module, 0)) {
    if (!op_is(function, "func.func") || !op_block(function, 0).ptr)
      continue;
    for (MlirOperation op = mlirBlockGetFirstOperation(op_block(function, 0)); op.ptr;)
      op = op_is(op, "gpu.launch_func") ? merge_from(pool, module, op, &parts) : next_launching_op(op);
  }
  for (int i = 0; i < parts.count; i++)
    if (!launches_of(pool->arena, parts.at[i]).count)
      mlirOperationDestroy(parts.at[i]);
  return true;
}
