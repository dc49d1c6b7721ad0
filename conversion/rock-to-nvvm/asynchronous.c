// The instructions that work while a wave goes on: mbarriers, TMA and wgmma.
#include "conversion/rock-to-nvvm/nvvm.h"

#include "dialect/rock.h"
#include "layout/lds.h"
#include "support/text.h"

static Displaced mbarrier_address(Builder *b, MlirOperation op) {
  return lds_address_of(b, op_field(op, SIGNAL_MEMORY), op_field(op, SIGNAL_INDEX));
}

// Whole waves run these, so that their operands can stay in the registers that lanes share.
static Values in_one_lane(Builder *b, const char *instruction, Values operands) {
  return build_ptx(b, (Ptx){.text = arena_printf(
                                b->arena, "{ .reg .pred one; elect.sync _|one, -1; @one %s; }", instruction),
                            .operands = operands});
}

static Values signal_init(Target *target, MlirOperation op, const Replacement *) {
  Builder *b = &target->b;
  Displaced at = mbarrier_address(b, op);
  return in_one_lane(b,
                     arena_printf(b->arena, "mbarrier.init.shared::cta.b64 [$0 + %ld], %ld",
                                  (long)at.constant, (long)op_integer(op, "arrivals")),
                     VALUES(at.value));
}

static Values arrive(Target *target, MlirOperation op, const Replacement *) {
  Builder *b = &target->b;
  Displaced at = mbarrier_address(b, op);
  const char *text =
      op_attribute(op, "bytes").ptr
          ? arena_printf(b->arena, "mbarrier.arrive.expect_tx.shared::cta.b64 _, [$0 + %ld], %ld",
                         (long)at.constant, (long)op_integer(op, "bytes"))
          : arena_printf(b->arena, "mbarrier.arrive.shared::cta.b64 _, [$0 + %ld]", (long)at.constant);
  return in_one_lane(b, text, VALUES(at.value));
}

static Values wait_for(Target *target, MlirOperation op, const Replacement *) {
  Builder *b = &target->b;
  Displaced at = mbarrier_address(b, op);
  const char *text = arena_printf(b->arena,
                                  "{ .reg .pred past; again: mbarrier.try_wait.parity.shared::cta.b64 past, "
                                  "[$0 + %ld], $1; @!past bra again; }",
                                  (long)at.constant);
  return build_ptx(b, (Ptx){.text = text, .operands = VALUES(at.value, op_field(op, WAIT_PARITY))});
}

static MlirValue tensor_map_for(Target *target, MlirOperation op) {
  NvvmState *state = target->state;
  KnownView wanted = {.buffer = op_field(op, BULK_BUFFER), .view = op_attribute(op, "view")};
  for (const KnownView *known = state->views.at; known < state->views.at + state->views.count; known++)
    if (mlirValueEqual(known->buffer, wanted.buffer) && mlirAttributeEqual(known->view, wanted.view))
      return known->parameter;
  MlirOperation kernel = enclosing_function(op);
  int declared =
      (int)mlirFunctionTypeGetNumInputs(mlirTypeAttrGetValue(op_attribute(kernel, "function_type")));
  wanted.parameter = mlirBlockInsertArgument(op_block(kernel, 0), declared + state->views.count,
                                             parse_type(&target->b, "!llvm.ptr"), target->b.location);
  PUSH(target->b.arena, state->views, wanted);
  return wanted.parameter;
}

static Values bulk_load(Target *target, MlirOperation op, const Replacement *) {
  Builder *b = &target->b;
  Displaced to = lds_address_of(b, op_field(op, BULK_LDS), op_field(op, BULK_LDS_INDEX)),
            signal = mbarrier_address(b, op);
  const MlirValue *origin = op_fields(b->arena, op, BULK_COORDINATES).at;
  const char *text = arena_printf(b->arena,
                                  "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::"
                                  "bytes [$0 + %ld], [$1, {$2, $3, $4}], [$5 + %ld]",
                                  (long)to.constant, (long)signal.constant);
  return in_one_lane(
      b, text, VALUES(to.value, tensor_map_for(target, op), origin[0], origin[1], origin[2], signal.value));
}

// As a descriptor numbers them.
static uint64_t swizzle_mode(uint64_t row_bytes) {
  switch (row_bytes) {
  case LINE_BYTES: return 1;
  case LINE_BYTES / 2: return 2;
  default: return 3;
  }
}

// Its fields count granules: the start, the distance between panels, and that between sets of 8 rows.
static Values describe(Target *target, MlirOperation op, const Replacement *) {
  enum { PANELS_SHIFT = 16, ROWS_SHIFT = 32, ROWS_PER_SET = 8, SWIZZLE_SHIFT = 62, ADDRESS_MASK = 0x3fff };
  Builder *b = &target->b;
  MlirType i64 = integer_type(b->context, 64);
  uint64_t row_bytes = (uint64_t)op_integer(op, "row_bytes"), swizzle = swizzle_mode(row_bytes);
  Displaced address = lds_address_of(b, op_operand(op, 0), op_operand(op, 1));
  MlirValue start = build_binary(b, "arith.andi",
                                 build_binary(b, "arith.shrui", address.value, constant_i32(b, GRANULE_BITS)),
                                 constant_i32(b, ADDRESS_MASK));
  int64_t rest =
      (address.constant / GRANULE_BYTES) + (op_integer(op, "panel_bytes") / GRANULE_BYTES << PANELS_SHIFT);
  MlirValue low =
      build_cast(b, "arith.extui", build_binary(b, "arith.addi", start, constant_i32(b, (int32_t)rest)), i64);
  uint64_t high = (ROWS_PER_SET * row_bytes / GRANULE_BYTES << ROWS_SHIFT) | (swizzle << SWIZZLE_SHIFT);
  return one_result(target, build_binary(b, "arith.ori", low, build_integer(b, i64, (int64_t)high)));
}

// What follows the operands: whether to add, their signs, and for 16 bits which of them lie transposed.
static const char *modifiers(Arena *arena, MlirOperation op, MlirType element, bool adds,
                             bool from_registers) {
  int across = op_attribute(op, "across_transposed").ptr != nullptr,
      down = op_attribute(op, "down_transposed").ptr != nullptr;
  const char *start = arena_printf(arena, "%d%s", adds, type_is_float(element) ? ", 1, 1" : "");
  if (type_bits(element) != 16)
    return start;
  if (from_registers)
    return arena_printf(arena, "%s, %d", start, down);
  return arena_printf(arena, "%s, %d, %d", start, across, down);
}

// One piece of PTX, so that nothing can come between the instructions and the wait for their sums.
static Values group_mma(Target *target, MlirOperation op, const Replacement *) {
  Builder *b = &target->b;
  Values down = op_fields(b->arena, op, GROUP_DOWN), across = op_fields(b->arena, op, GROUP_ACROSS);
  Ptx ptx = {.results = types_of(b->arena, results_of(b->arena, op)),
             .initial = op_fields(b->arena, op, GROUP_ACCUMULATOR)};
  MlirType down_type = mlirTypeAttrGetValue(op_attribute(op, "down_type")),
           across_type = mlirTypeAttrGetValue(op_attribute(op, "across_type"));
  bool from_registers = mlirTypeIsAVector(type_of(across.at[0]));
  int count = ptx.results.count;
  Text text = {.arena = b->arena};
  text_printf(&text, "wgmma.fence.sync.aligned;");
  for (int step = 0; step < down.count; step++) {
    Values rows =
        from_registers ? interleave_rows(b, words_of(b, across.at[step])) : (Values){&across.at[step], 1};
    int first = count + ptx.operands.count;
    bool adds = step > 0 || ptx.initial.count > 0;
    text_printf(&text, "\n\twgmma.mma_async.sync.aligned.m64n%dk%ld.%s.%s.%s %s, %s, $%d, %s;", 2 * count,
                (long)op_integer(op, "depth"), ptx_type(ptx.results.at[0]), ptx_type(across_type),
                ptx_type(down_type), ptx_list(b->arena, 0, count),
                from_registers ? ptx_list(b->arena, first, rows.count) : arena_printf(b->arena, "$%d", first),
                first + rows.count, modifiers(b->arena, op, down_type, adds, from_registers));
    for (int i = 0; i < rows.count; i++)
      PUSH(b->arena, ptx.operands, rows.at[i]);
    PUSH(b->arena, ptx.operands, down.at[step]);
  }
  text_printf(&text, "\n\twgmma.commit_group.sync.aligned;\n\twgmma.wait_group.sync.aligned 0;");
  ptx.text = text_string(&text);
  return build_ptx(b, ptx);
}

static Values registers(Target *target, MlirOperation op, const Replacement *) {
  Builder *b = &target->b;
  bool gains = op_integer(op, "after") > op_integer(op, "before");
  BUILD_OP(b, "nvvm.setmaxregister",
           .attributes = {{"regCount", integer_attribute(b->context, 32, op_integer(op, "after"))},
                          {"action", parse_attribute(b->context, gains ? "#nvvm<action increase>"
                                                                       : "#nvvm<action decrease>")}});
  return (Values){};
}

const Replacement nvvm_asynchronous_rows[] = {
    {"rock.threadwise_signal_init", .build = signal_init}, {"rock.threadwise_signal", .build = arrive},
    {"rock.threadwise_wait", .build = wait_for},           {"rock.threadwise_bulk_load", .build = bulk_load},
    {"rock.threadwise_describe", .build = describe},       {"rock.threadwise_group_mma", .build = group_mma},
    {"rock.threadwise_registers", .build = registers},     {},
};
