// Instructions in which the lanes of a wave, or the waves of a workgroup, act together.
#include "conversion/rock-to-nvvm/nvvm.h"

#include "dialect/rock.h"

static Values elements_as(Builder *b, MlirValue x, MlirType element) {
  Values elements = {};
  for (int i = 0; i < element_count(type_of(x)); i++)
    PUSH(b->arena, elements, build_cast(b, "arith.extf", build_extract(b, x, i, 1), element));
  return elements;
}

// A square is two instructions, for its first 8 columns and its last. f32 goes through f64 and back.
static Values mma(Target *target, MlirOperation op, const Replacement *) {
  Builder *b = &target->b;
  MlirValue down = op_operand(op, GEMM_A), across = op_operand(op, GEMM_B);
  MlirType sum = element_type(type_of(op_result(op, 0))), f64 = mlirF64TypeGet(b->context);
  bool widens = type_bits(type_of(down)) == 32;
  Values columns = widens ? elements_as(b, down, f64) : words_of(b, down);
  Values rows = interleave_rows(b, widens ? elements_as(b, across, f64) : words_of(b, across));
  Values earlier = elements_as(b, op_operand(op, GEMM_ACCUMULATOR), sum), sums = {};
  int count = earlier.count / 2, share = columns.count / 2;
  const char *total = ptx_type(widens ? f64 : sum), *registers = ptx_list(b->arena, 0, count);
  const char *text = arena_printf(
      b->arena, "mma.sync.aligned.m16n8k%ld.row.col.%s.%s.%s.%s %s, %s, %s, %s;",
      (long)op_integer(op, "depth"), total, widens ? total : ptx_type(element_type(type_of(across))),
      widens ? total : ptx_type(element_type(type_of(down))), total, registers,
      ptx_list(b->arena, count, rows.count), ptx_list(b->arena, count + rows.count, share), registers);
  for (int half = 0; half < 2; half++) {
    Values operands = {}, initial = {};
    for (int i = 0; i < rows.count; i++)
      PUSH(b->arena, operands, rows.at[i]);
    for (int i = 0; i < share; i++)
      PUSH(b->arena, operands, columns.at[(half * share) + i]);
    for (int i = 0; i < count; i++)
      PUSH(b->arena, initial, widens ? build_real(b, f64, 0) : earlier.at[(half * count) + i]);
    Values results = build_ptx(b, (Ptx){.text = text,
                                        .results = types_of(b->arena, initial),
                                        .operands = operands,
                                        .initial = initial});
    for (int i = 0; i < count; i++)
      PUSH(b->arena, sums,
           widens ? build_binary(b, "arith.addf", earlier.at[sums.count],
                                 build_cast(b, "arith.truncf", results.at[i], sum))
                  : results.at[i]);
  }
  return one_result(target, build_concat(b, sums));
}

// Whether the kernel has a wgmma. Each comes after a barrier, so the first to ask still finds it unreplaced.
static bool holds_group_mma(Target *target, MlirOperation op) {
  NvvmState *state = target->state;
  Operations ops = state->reads_lds ? (Operations){} : ops_within(target->b.arena, enclosing_function(op));
  for (int i = 0; i < ops.count; i++)
    state->reads_lds |= op_is_row(ops.at[i], &rock_threadwise_group_mma_op);
  return state->reads_lds;
}

// An instruction that reads LDS by itself, or completes an mbarrier there, sees ordinary writes only after a
// fence.
static Values barrier(Target *target, MlirOperation op, const Replacement *) {
  Builder *b = &target->b;
  if (op_attribute(op, "copies").ptr)
    BUILD_OP(b, "nvvm.cp.async.wait.group",
             .attributes = {{"n", integer_attribute(b->context, 32, op_integer(op, "copies"))}});
  if (holds_group_mma(target, op))
    BUILD_OP(b, "nvvm.fence.proxy",
             .attributes = {{"kind", parse_attribute(b->context, "#nvvm.proxy_kind<async.shared>")},
                            {"space", parse_attribute(b->context, "#nvvm.shared_space<cta>")}});
  if (op_attribute(op, "waves").ptr)
    return build_ptx(b, (Ptx){.text = arena_printf(b->arena, "bar.sync 1, %ld;",
                                                   (long)op_integer(op, "waves") * target->chip->wave_size)});
  BUILD_OP(b, "nvvm.barrier0");
  return (Values){};
}

static MlirValue shuffle(Target *target, const char *kind, MlirValue value, int32_t lane) {
  Builder *b = &target->b;
  return BUILD(
      b, "nvvm.shfl.sync",
      .operands = VALUES(constant_i32(b, -1), value, constant_i32(b, lane),
                         constant_i32(b, target->chip->wave_size - 1)),
      .type = type_of(value),
      .attributes = {
          {"kind", parse_attribute(b->context, arena_printf(b->arena, "#nvvm<shfl_kind %s>", kind))}});
}

static Values pair(Target *target, MlirOperation op, const Replacement *) {
  Values both = one_result(target, op_operand(op, 0));
  PUSH(target->b.arena, both,
       shuffle(target, "bfly", op_operand(op, 0), (int32_t)op_integer(op, "distance")));
  return both;
}

static Values trade(Target *target, MlirOperation op, const Replacement *) {
  Builder *b = &target->b;
  int32_t distance = (int32_t)op_integer(op, "distance");
  MlirValue low = op_operand(op, 0), high = op_operand(op, 1),
            thread = BUILD(b, "nvvm.read.ptx.sreg.tid.x", .type = integer_type(b->context, 32));
  MlirValue is_higher =
      build_cast(b, "arith.trunci", build_binary(b, "arith.divui", thread, constant_i32(b, distance)),
                 integer_type(b->context, 1));
  MlirValue received = shuffle(target, "bfly", select_between(b, is_higher, low, high), distance);
  Values both = one_result(target, select_between(b, is_higher, received, low));
  PUSH(b->arena, both, select_between(b, is_higher, high, received));
  return both;
}

static Values any(Target *target, MlirOperation op, const Replacement *) {
  Builder *b = &target->b;
  return one_result(
      target, BUILD(b, "nvvm.vote.sync", .operands = VALUES(constant_i32(b, -1), op_operand(op, 0)),
                    .type = type_of(op_operand(op, 0)),
                    .attributes = {{"kind", parse_attribute(b->context, "#nvvm<vote_sync_kind any>")}}));
}

static Values uniform(Target *target, MlirOperation op, const Replacement *) {
  return one_result(target, shuffle(target, "idx", op_operand(op, 0), 0));
}

const Replacement nvvm_wave_rows[] = {
    {"rock.threadwise_mma", .build = mma},
    {"rock.barrier", .build = barrier},
    {"rock.threadwise_pair", .build = pair},
    {"rock.threadwise_trade", .build = trade},
    {"rock.threadwise_any", .build = any},
    {"rock.threadwise_uniform", .build = uniform},
    {},
};
