// The ops of the blockwise level: what one workgroup does with register tiles and LDS.
#include "dialect/arch.h"
#include "dialect/blockwise.h"
#include "dialect/rock.h"
#include "dialect/rules.h"
#include "support/numbers.h"

static bool verify_swizzle(MlirOperation op, const LdsLayout *lds) {
  for (int i = 0; i < lds->swizzle.count; i++)
    if (lds_bytes(lds) % (2 << lds->swizzle.flips[i].to))
      return op_error(op, "flips bit %d, which leads out of a slot of %d bytes", lds->swizzle.flips[i].to,
                      lds_bytes(lds));
  return true;
}

static bool verify_ring(MlirOperation op) {
  MlirType type = type_of(op_result(op, 0));
  LdsLayout lds = lds_of(op_attribute(op, "lds"), type);
  int64_t siblings = op_integer_or(op, "siblings", 1);
  if (mlirShapedTypeGetRank(type) == 0 || element_count(type) <= 0 || element_count(type) % siblings ||
      element_count(type) / siblings != mlirShapedTypeGetDimSize(type, 0) * digits_size(&lds.offsets))
    return op_error(op, "must be a number of slots, each of the size of its layout");
  if (!verify_swizzle(op, &lds))
    return false;
  const Chip *chip = require_chip(op);
  if (!chip)
    return false;
  if (element_count(type) > (chip->lds_bytes - op_integer(op, "offset")) / lds.element_bytes)
    return op_error(op, "ends past the %d bytes of LDS that %s has", chip->lds_bytes, chip->name);
  if (op_attribute(op, "signals").ptr &&
      (!lds_is_line_swizzled(&lds) || op_integer(op, "signals") % MBARRIER_BYTES))
    return op_error(op, "needs a layout that bulk copies can write, and aligned signals");
  if (op_attribute(op, "held").ptr && (siblings > 1 || op_attribute(op, "signals").ptr))
    return op_error(op, "cannot be held and have siblings or signals");
  return op_integer(op, "offset") % chip->ring_alignment == 0 ||
         op_error(op, "must start at a multiple of %d bytes", chip->ring_alignment);
}

// Which ring an op means must be plain from the text, or no pass could derive barriers. MLIR checks dominance
// last, so the maker may not have been verified yet.
static bool verify_origin(MlirOperation op, MlirValue value, const OpDef *maker) {
  if (!op_is_row(defining_op(value), maker))
    return op_error(op, "must take the result of a %s", maker->name);
  return mlirOperationVerify(defining_op(value));
}

// A tile lives in the registers of the enclosing kernel's threads, all of them.
static bool verify_threads(MlirOperation op, Layout layout) {
  MlirOperation kernel = op;
  while (kernel.ptr && !op_is(kernel, "gpu.func"))
    kernel = mlirOperationGetParentOperation(kernel);
  const Chip *chip = require_chip(op);
  if (!chip)
    return false;
  int lanes = digits_size(&layout.lanes), waves = digits_size(&layout.waves);
  if (lanes != chip->wave_size || waves > chip->max_waves)
    return op_error(op, "needs layouts of %d lanes and at most %d waves", chip->wave_size, chip->max_waves);
  if (!kernel.ptr || !op_attribute(kernel, "known_block_size").ptr)
    return true;
  for (int i = 0; i < mlirBlockGetNumArguments(op_block(kernel, 0)); i++)
    if (is_tile(type_of(mlirBlockGetArgument(op_block(kernel, 0), i))))
      return op_error(kernel, "cannot take a register tile as an argument");
  return lanes * waves == workgroup_threads(kernel) ||
         op_error(op, "has a layout of %d threads in a workgroup of %d", lanes * waves,
                  workgroup_threads(kernel));
}

static bool verify_ring_operand(MlirOperation op) {
  return verify_origin(op, op_operand(op, SLOT_RING), &rock_lds_ring_op);
}
static bool verify_release(MlirOperation op) {
  return verify_origin(op, op_operand(op, 0), &rock_acquire_op);
}

static bool verify_acquire(MlirOperation op) {
  return verify_ring_operand(op) && verify_same_element_type(op, op_operand(op, SLOT_RING), op_result(op, 0));
}

static const char *tile_argument_name(MlirValue argument) {
  MlirOperation op = mlirBlockGetParentOperation(mlirBlockArgumentGetOwner(argument));
  return region_argument_name(argument, tile_op_axes(op), nullptr, 0);
}

static bool verify_tile_region(MlirOperation op, int arguments, int yields) {
  if (!verify_scalar_region(op, 0, tile_op_axes(op)))
    return false;
  if (mlirBlockGetNumArguments(op_block(op, 0)) != __builtin_popcount(tile_op_axes(op)) + arguments)
    return op_error(op, "must give its region %d values after the indices", arguments);
  return mlirOperationGetNumOperands(mlirBlockGetTerminator(op_block(op, 0))) == yields ||
         op_error(op, "must yield %d values", yields);
}

static MlirValue yielded(MlirOperation op, int position) {
  return op_operand(mlirBlockGetTerminator(op_block(op, 0)), position);
}

// What a product may read of a slot. `wanted` tells how often the rows of a held one must repeat.
static Layout slot_shape(MlirValue slot, const Layout *wanted, Axis summed) {
  Ring ring = ring_of(slot);
  Layout shape = {.registers = ring.lds.offsets};
  digits_push(&shape.registers, ring.siblings, AXIS_S, 1);
  for (Axis axis = 0; ring.is_held && axis < AXIS_COUNT; axis++) {
    int rows = layout_extent(&shape, axis);
    if (axis != summed)
      digits_push(&shape.waves, (int)ceil_div(layout_extent(wanted, axis), rows), axis, rows);
  }
  return shape;
}

static bool fits_within(Layout inner, Layout outer) {
  bool fits = true;
  for (Axis axis = 0; axis < AXIS_COUNT; axis++)
    fits &= layout_extent(&inner, axis) <= layout_extent(&outer, axis);
  return fits;
}

// Registers that fill a slot may overhang it.
static bool verify_covers_slot(MlirOperation op, Layout layout) {
  Ring ring = ring_of(op_operand(op, SLOT_RING));
  Layout filled = {.registers = filled_layout(&ring).offsets};
  if (!fits_within(filled, layout))
    return op_error(op, "would leave part of the slot unfilled");
  return verify_threads(op, layout);
}

static bool verify_filled_tile(MlirOperation op) {
  return verify_ring_operand(op) &&
         (op_integer_or(op, "sibling", 0) < ring_of(op_operand(op, SLOT_RING)).siblings ||
          op_error(op, "names a sibling that its ring does not have"));
}

static bool verify_only_loads(MlirOperation op) {
  FOR_EACH_OP(inner, op_block(op, 0))
    if (op_is_row(inner, &rock_write_op))
      return op_error(inner, "cannot be part of loading a tile");
  return true;
}

static bool verify_load_tile(MlirOperation op) {
  if (!verify_filled_tile(op) || !verify_tile_region(op, 0, 1) ||
      !verify_same_element_type(op, op_operand(op, SLOT_RING), yielded(op, 0)) || !verify_only_loads(op))
    return false;
  MlirAttribute staged = op_attribute(op, "layout");
  bool is_staged = staged.ptr, is_direct = op_attribute(op, "bytes").ptr;
  Ring ring = ring_of(op_operand(op, SLOT_RING));
  if (ring.is_held)
    return op_error(op, "cannot fill a held ring, which takes a store");
  if (ring.has_mbarriers)
    return (!is_staged && !is_direct) ||
           op_error(op, "fills a ring with signals, which only a bulk copy can");
  if (is_direct == is_staged)
    return op_error(op, "must be either direct or through a layout of registers");
  return is_staged ? verify_covers_slot(op, layout_of(staged)) : verify_direct_copy(op);
}

static bool verify_store_tile(MlirOperation op) {
  return verify_filled_tile(op) &&
         verify_same_element_type(op, op_operand(op, SLOT_RING), op_operand(op, STORE_TILE_SOURCE)) &&
         verify_covers_slot(op, tile_layout(op_operand(op, STORE_TILE_SOURCE)));
}

static Uses shared_axes(const Layout *a, const Layout *b) {
  return layout_axes(a) & layout_axes(b) & ~USES(AXIS_PART);
}

static bool adds_an_axis(const Layout *layout, const Layout *base) {
  return layout_axes(layout) & ~layout_axes(base) & ~USES(AXIS_PART);
}

static bool points_agree(Point p, Point q, Uses axes) {
  for (Axis axis = 0; axis < AXIS_COUNT; axis++)
    if (axes & USES(axis) && p.at[axis] != q.at[axis])
      return false;
  return true;
}

// On the axes that both have, each lane and wave must hold the same coordinates in both.
static bool threads_agree(const Layout *a, const Layout *b) {
  int lanes = digits_size(&a->lanes), waves = digits_size(&a->waves);
  bool agree = lanes == digits_size(&b->lanes) && waves == digits_size(&b->waves);
  Uses shared = shared_axes(a, b);
  for (int lane = 0; agree && lane < lanes; lane++)
    agree = points_agree(layout_point(a, 0, lane, 0), layout_point(b, 0, lane, 0), shared);
  for (int wave = 0; agree && wave < waves; wave++)
    agree = points_agree(layout_point(a, 0, 0, wave), layout_point(b, 0, 0, wave), shared);
  return agree;
}

static bool extents_agree(const Layout *a, const Layout *b) {
  Uses shared = shared_axes(a, b);
  bool agree = true;
  for (Axis axis = 0; axis < AXIS_COUNT; axis++)
    agree &= !(shared & USES(axis)) || layout_extent(a, axis) == layout_extent(b, axis);
  return agree;
}

static bool verify_map(MlirOperation op) {
  int operands = (int)mlirOperationGetNumOperands(op), indices = __builtin_popcount(tile_op_axes(op));
  if (!verify_tile_region(op, operands, (int)mlirOperationGetNumResults(op)))
    return false;
  Layout anchor = layout_of(op_attribute(op, "layout"));
  for (int i = 0; i < operands; i++) {
    Layout layout = tile_layout(op_operand(op, i));
    if (adds_an_axis(&layout, &anchor) || !threads_agree(&anchor, &layout))
      return op_error(op, "would have to move operand %d between lanes", i);
    if (!extents_agree(&anchor, &layout))
      return op_error(op, "has other extents than operand %d", i);
    if (!verify_same_element_type(op, op_operand(op, i), mlirBlockGetArgument(op_block(op, 0), indices + i)))
      return false;
  }
  for (int i = 0; i < mlirOperationGetNumResults(op); i++)
    if (!same_type(type_of(op_result(op, i)), tile_type_get(&anchor, type_of(yielded(op, i)))))
      return op_error(op, "must give result %d its own layout and the yielded type", i);
  return verify_threads(op, anchor);
}

static bool verify_widen(MlirOperation op) { return verify_map(op) && verify_only_loads(op); }

static bool verify_gemm_operand(MlirOperation op, int operand, const char *name) {
  bool in_lds = is_lds_memref(type_of(op_operand(op, operand)));
  bool has_layout = op_attribute(op, operand == GEMM_A ? "a_layout" : "b_layout").ptr;
  if (in_lds != has_layout)
    return op_error(op, "must give %s a layout exactly if it is an LDS slot", name);
  const Chip *chip = chip_of(op);
  bool can_transpose =
      in_lds && chip && chip_transposed_read(chip, type_bits(type_of(op_operand(op, operand))));
  if (gemm_reads_transposed(op, operand) && !can_transpose)
    return op_error(
        op, "cannot read %s transposed: that needs a slot, and a chip with such reads for its type", name);
  if (in_lds && !verify_origin(op, op_operand(op, operand), &rock_acquire_op))
    return false;
  Layout layout = gemm_operand_layout(op, operand);
  if (in_lds &&
      !fits_within(layout, slot_shape(op_operand(op, operand), &layout, axis_of(op_attribute(op, "axis")))))
    return op_error(op, "gives %s a layout that reaches outside its slot", name);
  return verify_threads(op, layout);
}

// Of an instruction that reads its slots by itself.
static bool verify_described(MlirOperation op) {
  for (int operand = GEMM_A; operand <= GEMM_B; operand++) {
    MlirValue value = op_operand(op, operand);
    if (is_tile(type_of(value))) {
      // ptxas 13.0 gives the registers of an operand that outlives the trip to that of the next product.
      if (operand != gemm_across_operand(op) || !defining_op(value).ptr ||
          mlirOperationGetBlock(defining_op(value)).ptr != mlirOperationGetBlock(op).ptr)
        return op_error(
            op, "can take from registers only the operand across the lanes, if the same block computed it");
      continue;
    }
    Ring ring = ring_of(value);
    const Digit *digits = ring.lds.offsets.at;
    bool runs_along_sum = digits[0].axis == axis_of(op_attribute(op, "axis"));
    bool siblings_continue_rows = ring.siblings == 1 || !runs_along_sum || !digits[2].extent;
    if (!lds_is_line_swizzled(&ring.lds) || gemm_reads_transposed(op, operand) == runs_along_sum ||
        ring.is_held || !siblings_continue_rows)
      return op_error(op, "has an instruction that cannot read the layout of its slot");
  }
  return true;
}

static bool verify_gemm(MlirOperation op) {
  if (!verify_gemm_operand(op, GEMM_A, "a") || !verify_gemm_operand(op, GEMM_B, "b"))
    return false;
  Axis axis = axis_of(op_attribute(op, "axis"));
  Layout a = gemm_operand_layout(op, GEMM_A), b = gemm_operand_layout(op, GEMM_B);
  Digits a_order = digits_along(&a.registers, axis), b_order = digits_along(&b.registers, axis);
  bool is_scaled = mlirOperationGetNumOperands(op) > GEMM_SCALES; // then each type has an order of its own
  bool agree = is_scaled ? extents_agree(&a, &b) : digits_equal(&a_order, &b_order) && threads_agree(&a, &b);
  if (!agree)
    return op_error(op, "must walk '%s' in the same order in both operands", axis_name(axis));
  Layout sums = tile_layout(op_result(op, 0));
  if (!extents_agree(&a, &sums) || !extents_agree(&b, &sums))
    return op_error(op, "must have an accumulator with the extents of its operands");
  const Mma *mma = verify_matrix_instruction(op);
  return mma && (!mma_reads_lds(mma) || verify_described(op)) && verify_threads(op, sums);
}

static bool verify_reduce(MlirOperation op) {
  Layout from = tile_layout(op_operand(op, 0)), to = tile_layout(op_result(op, 0));
  bool moves_elements = !threads_agree(&from, &to) && reduce_share(op).extent == 1;
  if (moves_elements || adds_an_axis(&to, &from) || !extents_agree(&from, &to))
    return op_error(op, "must keep each remaining element in the lanes that held it");
  return verify_combiner(op);
}

static bool verify_ordered(MlirOperation op) {
  Layout layout = tile_layout(op_operand(op, 0));
  const Digits *all[] = {&layout.registers, &layout.lanes, &layout.waves};
  bool is_binary = layout_is_exact(&layout);
  for (int i = 0; i < COUNT(all); i++)
    FOR_EACH_DIGIT(digit, all[i])
      is_binary &= digit->axis != AXIS_K || digit->extent == power_of_two_factor(digit->extent);
  return is_binary ? verify_ordering(op)
                   : op_error(op, "must hold each element once, with powers of two along k");
}

// Of an op whose lanes swap runs of registers. `doubled` gives the layout that it must leave.
static bool verify_swapped_runs(MlirOperation op, int (*doubled)(const Layout *, Layout *)) {
  MlirValue tile = op_operand(op, 0);
  Layout from = tile_layout(tile), to;
  const Chip *chip = require_chip(op);
  if (!chip)
    return false;
  bool can_swap = doubled(&from, &to) & chip->lane_swaps;
  bool has_whole_words = from.registers.at[0].extent * type_bits(type_of(tile)) % 32 == 0;
  if (!can_swap || !has_whole_words)
    return op_error(op, "needs runs of whole words, in lanes that %s can swap", chip->name);
  return same_type(type_of(op_result(op, 0)), tile_type_get(&to, element_type(type_of(tile)))) ||
         op_error(op, "must give the layout whose runs are twice as long");
}

static bool verify_trade(MlirOperation op) { return verify_swapped_runs(op, layout_with_longer_runs); }
static bool verify_pool(MlirOperation op) { return verify_swapped_runs(op, layout_pooled); }

static bool verify_convert(MlirOperation op) {
  MlirValue tile = op_operand(op, 0), result = op_result(op, 0);
  Layout from = tile_layout(tile), to = tile_layout(result);
  LdsLayout lds = lds_of(op_attribute(op, "lds"), element_type(type_of(tile)));
  Layout stored = {.registers = lds.offsets};
  bool agree = layout_is_exact(&from) && !(layout_axes(&from) & USES(AXIS_PART)) &&
               digits_size(&from.lanes) == digits_size(&to.lanes) &&
               digits_size(&from.waves) == digits_size(&to.waves);
  for (Axis axis = 0; axis < AXIS_COUNT; axis++)
    agree &= layout_extent(&from, axis) == layout_extent(&to, axis) &&
             layout_extent(&from, axis) == layout_extent(&stored, axis);
  if (!agree)
    return op_error(op, "needs three layouts of one tile, on the same threads");
  return verify_swizzle(op, &lds) && verify_same_element_type(op, tile, result);
}

static bool verify_pick(MlirOperation op) {
  MlirValue tile = op_operand(op, 0);
  Layout from = tile_layout(tile), to = from;
  to.registers = digits_without(&from.registers, AXIS_S);
  if (op_integer(op, "sibling") >= digits_size(&from.registers) / digits_size(&to.registers))
    return op_error(op, "names a sibling that its tile's registers do not hold");
  return same_type(type_of(op_result(op, 0)), tile_type_get(&to, element_type(type_of(tile)))) ||
         op_error(op, "must give the same layout without s");
}

static bool verify_any(MlirOperation op) {
  return type_bits(type_of(op_operand(op, 0))) == 1 || op_error(op, "must take a tile of i1");
}

static bool verify_scalar(MlirOperation op) {
  if (element_count(type_of(op_operand(op, 0))) != 1)
    return op_error(op, "must take a tile of one element");
  return verify_same_element_type(op, op_operand(op, 0), op_result(op, 0));
}

static bool verify_roles(MlirOperation op) {
  if (!verify_chip_has_tma(op))
    return false;
  if (!op_is(mlirOperationGetParentOperation(op), "gpu.func") ||
      op_integer(op, "workgroups") > op_integer(op, "tiles") || op_integer(op, "tiles") > INT32_MAX)
    return op_error(op, "must be outermost in a kernel, and have a tile for each workgroup");
  for (int role = ROLE_PRODUCER; role <= ROLE_CONSUMER; role++) {
    MlirBlock block = op_block(op, role);
    if (mlirBlockGetNumArguments(block) != 1 || !mlirTypeIsAIndex(type_of(mlirBlockGetArgument(block, 0))))
      return op_error(op, "must give each role the number of a tile");
  }
  return true;
}

static bool verify_barrier(MlirOperation op) {
  if (op_integer_or(op, "half", 0) > 1)
    return op_error(op, "must name half 0 or half 1 of the waves");
  return !op_attribute(op, "waves").ptr || verify_chip_has_tma(op);
}

static const char *role_argument_name(MlirValue) { return "tile"; }

#define SLOT                                                                                                 \
  [SLOT_RING] = {"ring", .type = &dense_lds_memref_type}, [SLOT_TRIP] = {"trip", .type = &index_type}

const OpDef rock_lds_ring_op = {
    .name = "rock.lds_ring",
    .syntax = "$lds at $offset siblings?$siblings ?$streamed ?$early ?$held signals_at?$signals attr-dict : "
              "type($ring)",
    .result = {.name = "ring", .type = &dense_lds_memref_type},
    .attributes = {{"lds", .rule = &lds_rule},
                   {"offset", .rule = &count_rule},
                   {"signals", &count_rule, OPTIONAL},
                   {"siblings", &positive_rule, OPTIONAL},
                   {"streamed", &unit_rule, OPTIONAL},
                   {"early", &unit_rule, OPTIONAL},
                   {"held", &unit_rule, OPTIONAL}},
    .verify = verify_ring,
    .summary =
        "A few slots in LDS, which the trips of a loop use in turn. A slot has a tile for each sibling. The "
        "first fills of an early ring start here. A held ring has a slot for every trip, which one store "
        "fills, and a product that wants more rows than it has reads them again.",
};

const OpDef rock_blockwise_load_tile_op = {
    .name = "rock.blockwise_load_tile",
    .syntax =
        "$ring [ $trip ] sibling?$sibling direct?$bytes through?$layout attr-dict $element : type($ring)",
    .operands = {SLOT},
    .attributes = {{"bytes", &positive_rule, OPTIONAL},
                   {"layout", &layout_rule, OPTIONAL},
                   {"sibling", &count_rule, OPTIONAL}},
    .regions = {"element"},
    .verify = verify_load_tile,
    .argument_name = tile_argument_name,
    .summary = "Fills a trip's slot with the elements that the region gives: straight from memory, through "
               "registers of a layout, or with neither named, by a bulk copy.",
};

const OpDef rock_blockwise_store_tile_op = {
    .name = "rock.blockwise_store_tile",
    .syntax = "$tile to $ring [ $trip ] sibling?$sibling attr-dict : type($tile) -> type($ring)",
    .operands = {SLOT, [STORE_TILE_SOURCE] = {"tile", .type = &tile_type}},
    .attributes = {{"sibling", &count_rule, OPTIONAL}},
    .verify = verify_store_tile,
    .summary = "Fills a trip's slot from a register tile.",
};

const OpDef rock_acquire_op = {
    .name = "rock.acquire",
    .syntax = "$ring [ $trip ] attr-dict : type($ring) -> type($slot)",
    .operands = {SLOT},
    .result = {.name = "slot", .type = &dense_lds_memref_type},
    .verify = verify_acquire,
    .summary = "The slot of a trip, once it is full.",
};

const OpDef rock_release_op = {
    .name = "rock.release",
    .syntax = "$slot attr-dict : type($slot)",
    .operands = {{"slot", .type = &dense_lds_memref_type}},
    .verify = verify_release,
    .summary = "Lets a slot be filled again.",
};

const OpDef rock_blockwise_gemm_op = {
    .name = "rock.blockwise_gemm",
    .syntax = "$a as?$a_layout ?$a_transposed , $b as?$b_layout ?$b_transposed into $accumulator over $axis "
              "scaled?$scales by $size , $depth attr-dict : type($a) , type($b) , type($accumulator) "
              "scaled?type($scales) -> type($sum)",
    .operands = {[GEMM_A] = {"a", .type = &matrix_operand_type},
                 [GEMM_B] = {"b", .type = &matrix_operand_type},
                 [GEMM_ACCUMULATOR] = {"accumulator", .type = &tile_type},
                 [GEMM_SCALES] = {"scales", &tile_type, VARIADIC}},
    .result = {.name = "sum", .type = &tile_type},
    .attributes = {{"axis", .rule = &axis_rule},
                   {"size", .rule = &positive_rule},
                   {"depth", .rule = &positive_rule},
                   {"a_layout", &layout_rule, OPTIONAL},
                   {"b_layout", &layout_rule, OPTIONAL},
                   {"a_transposed", &unit_rule, OPTIONAL},
                   {"b_transposed", &unit_rule, OPTIONAL}},
    .traits = OP_READS,
    .verify = verify_gemm,
    .summary = "Adds a product to a register tile. Each operand is a register tile, or a slot that is read "
               "in the given layout, perhaps transposed. Scales are a tile of exponents for each operand, "
               "whose axis counts blocks.",
};

const OpDef rock_blockwise_map_op = {
    .name = "rock.blockwise_map",
    .syntax = "$tiles in $layout attr-dict $body :?type($tiles) ->?type($results)",
    .operands = {{"tiles", &tile_type, VARIADIC}},
    .result = {.name = "results", .type = &tile_type, .arity = VARIADIC},
    .attributes = {{"layout", .rule = &layout_rule}},
    .regions = {"body"},
    .verify = verify_map,
    .argument_name = tile_argument_name,
    .summary = "Runs a scalar region on each element of register tiles, in one layout.",
};

const OpDef rock_blockwise_widen_op = {
    .name = "rock.blockwise_widen",
    .syntax = "$layout ?$transposed attr-dict $element : type($tile)",
    .result = {.name = "tile", .type = &tile_type},
    .attributes = {{"layout", .rule = &layout_rule}, {"transposed", &unit_rule, OPTIONAL}},
    .regions = {"element"},
    .verify = verify_widen,
    .argument_name = tile_argument_name,
    .summary = "Computes a factor of a product in registers. Its region may read slots, whose rows count as "
               "if they were flat. What it reads from memory is loaded a trip ahead. Nibbles that are used "
               "as they are may be read transposed.",
};

const OpDef rock_blockwise_reduce_op = {
    .name = "rock.blockwise_reduce",
    .syntax = "$combiner of $tile attr-dict : type($tile) -> type($result)",
    .operands = {{"tile", .type = &tile_type}},
    .result = {.name = "result", .type = &tile_type},
    .attributes = {{"combiner", .rule = &combiner_rule}},
    .verify = verify_reduce,
    .summary = "Combines a tile's elements along the axes that the result lacks. Waves that held parts of "
               "the same sums may share out the results.",
};

const OpDef rock_blockwise_scan_op = {
    .name = "rock.blockwise_scan",
    .syntax = "$combiner of $tile attr-dict : type($tile) -> type($result)",
    .operands = {{"tile", .type = &tile_type}},
    .result = {.name = "result", .type = &tile_type},
    .attributes = {{"combiner", .rule = &combiner_rule}},
    .verify = verify_ordered,
    .summary = "Combines each element of a tile with those before it along k.",
};

const OpDef rock_blockwise_sort_op = {
    .name = "rock.blockwise_sort",
    .syntax = "$tile attr-dict : type($tile) -> type($result)",
    .operands = {{"tile", .type = &tile_type}},
    .result = {.name = "result", .type = &tile_type},
    .verify = verify_ordered,
    .summary = "Puts the integers of a tile in rising order along k.",
};

const OpDef rock_blockwise_trade_op = {
    .name = "rock.blockwise_trade",
    .syntax = "$tile attr-dict : type($tile) -> type($result)",
    .operands = {{"tile", .type = &tile_type}},
    .result = {.name = "result", .type = &tile_type},
    .verify = verify_trade,
    .summary = "The same tile, with a digit of its registers and a digit of its lanes exchanged.",
};

const OpDef rock_blockwise_pool_op = {
    .name = "rock.blockwise_pool",
    .syntax = "$tile attr-dict : type($tile) -> type($result)",
    .operands = {{"tile", .type = &tile_type}},
    .result = {.name = "result", .type = &tile_type},
    .verify = verify_pool,
    .summary = "The same tile, where two lanes that held neighbouring runs each hold both.",
};

const OpDef rock_blockwise_convert_op = {
    .name = "rock.blockwise_convert",
    .syntax = "$tile through $lds attr-dict : type($tile) -> type($result)",
    .operands = {{"tile", .type = &tile_type}},
    .result = {.name = "result", .type = &tile_type},
    .attributes = {{"lds", .rule = &lds_rule}},
    .verify = verify_convert,
    .summary = "The same tile in any other layout. It passes through LDS, where it lies as `lds` says.",
};

const OpDef rock_blockwise_pick_op = {
    .name = "rock.blockwise_pick",
    .syntax = "$sibling of $tile attr-dict : type($tile) -> type($result)",
    .operands = {{"tile", .type = &tile_type}},
    .result = {.name = "result", .type = &tile_type},
    .attributes = {{"sibling", .rule = &count_rule}},
    .verify = verify_pick,
    .summary = "The registers of a tile that belong to one sibling product.",
};

const OpDef rock_blockwise_any_op = {
    .name = "rock.blockwise_any",
    .syntax = "$tile attr-dict : type($tile)",
    .operands = {{"tile", .type = &tile_type}},
    .result = {.name = "in_this_wave", .type = &i1_type},
    .verify = verify_any,
    .summary = "Whether any element that this wave holds is true.",
};

const OpDef rock_blockwise_scalar_op = {
    .name = "rock.blockwise_scalar",
    .syntax = "$tile attr-dict : type($tile) -> type($element)",
    .operands = {{"tile", .type = &tile_type}},
    .result = {.name = "element", .type = &scalar_type},
    .verify = verify_scalar,
    .summary = "The value of a tile that holds only one.",
};

const OpDef rock_barrier_op = {
    .name = "rock.barrier",
    .syntax =
        "copies_in_flight?$copies among?$waves only_half?$half then_priority?$priority ?$global attr-dict",
    .attributes = {{"copies", &count_rule, OPTIONAL},
                   {"waves", &positive_rule, OPTIONAL},
                   {"half", &count_rule, OPTIONAL},
                   {"priority", &count_rule, OPTIONAL},
                   {"global", &unit_rule, OPTIONAL}},
    .verify = verify_barrier,
    .summary = "The waves of the workgroup, or that many of them, meet, each first waiting until at most "
               "`copies` of its copies into LDS are in flight. After a global one, each may read what the "
               "others have stored to memory, or acquired. The scheduling pass makes these.",
};

const OpDef rock_blockwise_roles_op = {
    .name = "rock.blockwise_roles",
    .syntax = "$tiles among $workgroups attr-dict produce $producer consume $consumer",
    .attributes = {{"tiles", .rule = &positive_rule},
                   {"workgroups", .rule = &positive_rule},
                   {"live_tiles", &size_rule, OPTIONAL}},
    .regions = {"producer", "consumer"},
    .verify = verify_roles,
    .argument_name = role_argument_name,
    .summary = "Splits a workgroup into waves that fill the rings and waves that compute. Both walk the "
               "workgroup's share of the tiles.",
};
