#include "dialect/blockwise.h"

#include "dialect/arch.h"
#include "dialect/rock.h"
#include "dialect/rules.h"

Ring ring_of(MlirValue ring_or_slot) {
  MlirOperation op = defining_op(ring_or_slot);
  if (op_is_row(op, &rock_acquire_op))
    return ring_of(op_operand(op, SLOT_RING));
  MlirType type = type_of(ring_or_slot);

  return (Ring){.value = ring_or_slot,
                .lds = lds_of(op_attribute(op, "lds"), type),
                .element = element_type(type),
                .slots = (int)mlirShapedTypeGetDimSize(type, 0),
                .siblings = (int)op_integer_or(op, "siblings", 1),
                .offset_bytes = (int)op_integer(op, "offset"),
                .streamed = op_attribute(op, "streamed").ptr,
                .is_early = op_attribute(op, "early").ptr,
                .is_held = op_attribute(op, "held").ptr,
                .has_mbarriers = op_attribute(op, "signals").ptr,
                .mbarriers_offset_bytes = (int)op_integer_or(op, "signals", 0)};
}

int64_t ring_end_bytes(const Ring *ring) {
  return ring->offset_bytes + ((int64_t)ring->slots * ring->siblings * lds_bytes(&ring->lds));
}

LdsLayout filled_layout(const Ring *ring) {
  LdsLayout lds = ring->lds;
  Axis inner = lds.offsets.at[0].axis;
  if (ring->is_held)
    digits_push(&lds.offsets, ring->slots, inner, layout_extent(&(Layout){.registers = lds.offsets}, inner));
  return lds;
}

static Layout tile_op_shape(MlirOperation op) {
  if (!op_is_row(op, &rock_blockwise_load_tile_op))
    return layout_of(op_attribute(op, "layout"));
  return (Layout){.registers = ring_of(op_operand(op, SLOT_RING)).lds.offsets};
}

Uses tile_op_axes(MlirOperation op) {
  Layout shape = tile_op_shape(op);
  return layout_axes(&shape);
}

Region lift_tile_region(Lifter *lifter, MlirOperation op) {
  Layout shape = tile_op_shape(op);
  Extents extents;
  for (Axis axis = 0; axis < AXIS_COUNT; axis++)
    extents.of[axis] = layout_extent(&shape, axis);
  return lift_region(lifter, op_block(op, 0), layout_axes(&shape), &extents);
}

Layout gemm_operand_layout(MlirOperation gemm, int operand) {
  MlirAttribute layout = op_attribute(gemm, operand == GEMM_A ? "a_layout" : "b_layout");
  return layout.ptr ? layout_of(layout) : tile_layout(op_operand(gemm, operand));
}

bool gemm_reads_transposed(MlirOperation gemm, int operand) {
  return op_attribute(gemm, operand == GEMM_A ? "a_transposed" : "b_transposed").ptr;
}

int gemm_across_operand(MlirOperation gemm) {
  Layout a = gemm_operand_layout(gemm, GEMM_A), result = tile_layout(op_result(gemm, 0));
  Digits rows = digits_without(&a.lanes, axis_of(op_attribute(gemm, "axis")));
  return rows.at[0].axis == result.registers.at[0].axis ? GEMM_B : GEMM_A;
}

const Mma *gemm_instruction(Arena *arena, MlirOperation gemm) {
  return chip_mma(chip_of(gemm), type_text(arena, element_type(type_of(op_operand(gemm, GEMM_A)))),
                  type_text(arena, element_type(type_of(op_operand(gemm, GEMM_B)))), op_integer(gemm, "size"),
                  op_integer(gemm, "depth"));
}

Digit reduce_share(MlirOperation reduce) {
  Layout from = tile_layout(op_operand(reduce, 0)), shared;
  MlirType result = type_of(op_result(reduce, 0));
  for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
    Digit share = layout_shared_out(&from, axis, &shared);
    if (share.extent > 1 && same_type(result, tile_type_get(&shared, element_type(result))))
      return share;
  }
  return (Digit){.extent = 1, .axis = AXIS_COPY};
}

MlirOperation build_tile_map(Emitter *emitter, const Layout *layout, Values tiles, Region region) {
  Builder *b = here(emitter);
  Types arguments = {}, results = {};
  for (int i = 0; i < tiles.count; i++)
    PUSH(b->arena, arguments, element_type(type_of(tiles.at[i])));
  for (int i = 0; i < region.yields.count; i++)
    PUSH(b->arena, results, tile_type_get(layout, region.yields.at[i]->type));
  MlirOperation op = BUILD_OP(b, &rock_blockwise_map_op, .groups = {tiles}, .types = results,
                              .attributes = {{"layout", layout_attribute(b->context, layout)}});
  emit_region(emitter, op, 0, layout_axes(layout), arguments, region);
  return op;
}

MlirValue build_widened_tile(Emitter *emitter, const Layout *layout, const Expr *element, bool transposed) {
  Builder *b = here(emitter);
  MlirOperation op = BUILD_OP(b, &rock_blockwise_widen_op, .type = tile_type_get(layout, element->type),
                              .attributes = {{"layout", layout_attribute(b->context, layout)},
                                             {"transposed", flag_attribute(b->context, transposed)}});
  emit_region(emitter, op, 0, layout_axes(layout), (Types){}, (Region){.yields = {&element, 1}});
  return op_result(op, 0);
}

static MlirAttribute unless_zero(MlirContext context, int64_t value) {
  return value ? integer_attribute(context, 64, value) : (MlirAttribute){};
}

TileLoad lift_load_tile(Lifter *lifter, MlirOperation op) {
  MlirAttribute staged = op_attribute(op, "layout");
  TileLoad load = {.ring = ring_of(op_operand(op, SLOT_RING)),
                   .sibling = (int)op_integer_or(op, "sibling", 0),
                   .element = lift_tile_region(lifter, op).yields.at[0],
                   .direct_bytes = (int)op_integer_or(op, "bytes", 0),
                   .staged = staged.ptr ? layout_of(staged) : (Layout){}};
  load.trip = lift_index(lifter, op_operand(op, SLOT_TRIP));
  return load;
}

void build_load_tile(Emitter *emitter, const TileLoad *load) {
  MlirValue number = emit_index(emitter, load->trip, emitter->pool->index);
  Builder *b = here(emitter);
  bool is_staged = !load->direct_bytes && !load->ring.has_mbarriers;
  MlirOperation op =
      BUILD_OP(b, &rock_blockwise_load_tile_op, .groups = {VALUES(load->ring.value), VALUES(number)},
               .attributes = {
                   {"sibling", unless_zero(b->context, load->sibling)},
                   {"bytes", unless_zero(b->context, load->direct_bytes)},
                   {"layout", is_staged ? layout_attribute(b->context, &load->staged) : (MlirAttribute){}}});
  const Expr *element = load->element;
  emit_region(emitter, op, 0, tile_op_axes(op), (Types){}, (Region){.yields = {&element, 1}});
}

void build_store_tile(Emitter *emitter, MlirValue tile, MlirValue ring, const Index *trip, int sibling) {
  MlirValue number = emit_index(emitter, trip, emitter->pool->index);
  BUILD_OP(here(emitter), &rock_blockwise_store_tile_op,
           .groups = {VALUES(ring), VALUES(number), VALUES(tile)},
           .attributes = {{"sibling", unless_zero(emitter->pool->context, sibling)}});
}

MlirOperation build_barrier(Builder *b, int64_t copies_in_flight) {
  MlirAttribute copies =
      copies_in_flight < 0 ? (MlirAttribute){} : integer_attribute(b->context, 64, copies_in_flight);
  return BUILD_OP(b, &rock_barrier_op, .attributes = {{"copies", copies}});
}

void make_global(MlirOperation barrier) {
  op_set_attribute(barrier, "global", mlirUnitAttrGet(mlirOperationGetContext(barrier)));
}

MlirValue build_grid_id(Builder *b, const char *name, int64_t count) {
  MlirType index = mlirIndexTypeGet(b->context);
  return BUILD(b, name, .type = index,
               .attributes = {{"dimension", parse_attribute(b->context, "#gpu<dim x>")},
                              {"upper_bound", mlirIntegerAttrGet(index, count)}});
}

Operations functions_with(Arena *arena, MlirOperation module, const OpDef *const *defs) {
  Operations ops = ops_within(arena, module), functions = {};
  for (int i = 0; i < ops.count; i++) {
    const OpDef *const *def = defs;
    while (*def && !op_is_row(ops.at[i], *def))
      def++;
    MlirOperation function = *def ? ops.at[i] : (MlirOperation){};
    while (function.ptr && !op_is(function, "gpu.func"))
      function = mlirOperationGetParentOperation(function);
    bool listed = functions.count && mlirOperationEqual(functions.at[functions.count - 1], function);
    if (function.ptr && !listed && op_attribute(function, "known_block_size").ptr)
      PUSH(arena, functions, function);
  }
  return functions;
}

int workgroup_threads(MlirOperation function) {
  int threads = mlirDenseI32ArrayGetElement(op_attribute(function, "known_block_size"), 0);
  const Chip *chip = chip_of(function);
  FOR_EACH_OP(op, op_block(function, 0))
    if (chip && op_is_row(op, &rock_blockwise_roles_op))
      return threads - (chip->producer_waves * chip->wave_size);
  return threads;
}

MlirValue declare_lds(Builder *b, MlirOperation function, int64_t bytes) {
  op_set_attribute(function, "workgroup_attributions", integer_attribute(b->context, 64, 1));
  op_set_attribute(function, "workgroup_attrib_attrs",
                   parse_attribute(b->context, "[{llvm.align = 16 : i64}]"));
  MlirType type =
      mlirMemRefTypeContiguousGet(integer_type(b->context, 8), 1, &bytes, lds_memory_space(b->context));
  return mlirBlockAddArgument(op_block(function, 0), type, b->location);
}

void erase_unused_scalars(MlirOperation function) {
  Arena arena = {};
  Operations ops = ops_within(&arena, function);
  for (int i = ops.count - 1; i >= 0; i--)
    if (can_lift(ops.at[i]) && op_is_unused(ops.at[i]))
      mlirOperationDestroy(ops.at[i]);
  arena_free(&arena);
}

const Expr *element_overhanging(const Expr *element, const Layout *tile, const Layout *larger_tile) {
  Rewrite grow = {.guard = expr_bool(element->pool, true)};
  for (Axis axis = 0; axis < AXIS_COUNT; axis++) {
    grow.variables[axis] = axis_variable(element->pool, axis, layout_extent(larger_tile, axis));
    grow.guard = expr_and(grow.guard, expr_below(grow.variables[axis], layout_extent(tile, axis)));
  }
  element = rewrite_expr(&grow, element);
  return element->opcode == EXPR_READ ? expr_select(grow.guard, element, expr_like(element, 0)) : element;
}
