#include "draw/draw.h"

#include "dialect/arch.h"
#include "dialect/blockwise.h"
#include "dialect/rock.h"
#include "dialect/rules.h"
#include "draw/figure.h"
#include "transforms/blockwise/operand.h"

// The axis beside the summed one tells the operands apart, whichever place they take in the product.
static const char *operand_name(Axis summed, const LdsLayout *lds, bool attends) {
  if (lds_axes(lds) & USES(AXIS_M))
    return attends ? "Q" : "A";
  if (!attends)
    return "B";
  return summed == AXIS_J ? "V" : "K";
}

static bool has_keys(Operations ops) {
  for (int i = 0; i < ops.count; i++)
    if (op_is_row(ops.at[i], &rock_blockwise_gemm_op) && axis_of(op_attribute(ops.at[i], "axis")) == AXIS_J)
      return true;
  return false;
}

static bool draw_operand(Svg *svg, MlirOperation gemm, int operand, const char *kernel, bool attends) {
  Arena *arena = svg->body.arena;
  Ring ring = ring_of(op_operand(gemm, operand));
  const char *name = operand_name(axis_of(op_attribute(gemm, "axis")), &ring.lds, attends);
  OperandRead read = {.title = arena_printf(arena, "%s of %s", name, kernel),
                      .element_type = type_text(arena, ring.element),
                      .chip = chip_of(gemm),
                      .lds = ring.lds,
                      .wanted = gemm_operand_layout(gemm, operand),
                      .transposed = gemm_reads_transposed(gemm, operand)};
  read.run = plan_fetch(read.chip, &read.lds, &read.wanted, read.transposed, &read.fetch);
  if (!read.run)
    return op_error(gemm, "has a transposed read that cannot work, so there is none to draw");
  draw_figure(svg, &read);
  return true;
}

// Several products may read one ring, such as those of a peeled loop. The first stands for them all.
static bool draw_kernel(Svg *svg, MlirOperation kernel) {
  Arena *arena = svg->body.arena;
  Operations ops = ops_within(arena, kernel);
  const char *name = string_copy(arena, mlirStringAttrGetValue(op_attribute(kernel, "sym_name")));
  Table drawn = {.arena = arena};
  for (const MlirOperation *op = ops.at; op < ops.at + ops.count; op++)
    for (int operand = GEMM_A; op_is_row(*op, &rock_blockwise_gemm_op) && operand <= GEMM_B; operand++) {
      MlirValue slot = op_operand(*op, operand);
      if (!is_lds_memref(type_of(slot)) || mma_reads_lds(gemm_instruction(arena, *op)) ||
          table_get(&drawn, ring_of(slot).value.ptr))
        continue;
      table_put(&drawn, ring_of(slot).value.ptr, op);
      if (!draw_operand(svg, *op, operand, name, has_keys(ops)))
        return false;
    }
  return true;
}

const char *draw_lds_reads(Arena *arena, MlirOperation module) {
  Svg svg = {.body = {.arena = arena}};
  Operations kernels = functions_with(arena, module, (const OpDef *[]){&rock_blockwise_gemm_op, nullptr});
  for (int i = 0; i < kernels.count; i++)
    if (!draw_kernel(&svg, kernels.at[i]))
      return nullptr;
  if (svg.height)
    return svg_document(&svg);
  error_at(mlirOperationGetLocation(module),
           "there is nothing to draw: no product at the blockwise level reads an operand from LDS");
  return nullptr;
}
