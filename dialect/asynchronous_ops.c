// The threadwise ops whose work goes on while the wave does: TMA copies, the mbarriers that they complete,
// and products that a group of waves issues together.
#include "dialect/arch.h"
#include "dialect/records.h"
#include "dialect/rock.h"
#include "dialect/rules.h"
#include "support/build.h"

static bool verify_flat(MlirOperation op, MlirValue lds) {
  return mlirShapedTypeGetRank(type_of(lds)) == 1 || op_error(op, "needs flat memrefs in LDS");
}

static bool verify_signal(MlirOperation op) {
  MlirValue signals = op_field(op, SIGNAL_MEMORY);
  if (type_bits(type_of(signals)) != 64)
    return op_error(op, "must keep its signals in words of 64 bits");
  return verify_flat(op, signals) && verify_chip_has_tma(op);
}

static bool verify_bulk_load(MlirOperation op) {
  MlirValue buffer = op_field(op, BULK_BUFFER), lds = op_field(op, BULK_LDS);
  if (bridge_operand_group(op, BULK_COORDINATES, &(int){}) != 3)
    return op_error(op, "needs a column, a row and a plane");
  if (defining_op(buffer).ptr ||
      !op_is(mlirBlockGetParentOperation(mlirBlockArgumentGetOwner(buffer)), "gpu.func"))
    return op_error(op, "must read an argument of its kernel, so that the host can describe it");
  return verify_signal(op) && verify_flat(op, lds) && verify_same_element_type(op, buffer, lds);
}

static bool verify_describe(MlirOperation op) {
  int64_t row_bytes = op_integer(op, "row_bytes");
  if (row_bytes <= GRANULE_BYTES || LINE_BYTES % row_bytes)
    return op_error(op, "needs rows of 32, 64 or 128 bytes");
  return verify_flat(op, op_operand(op, 0));
}

static bool all_have_type(Values values, MlirType type) {
  bool same = true;
  for (int i = 0; i < values.count; i++)
    same &= same_type(type_of(values.at[i]), type);
  return same;
}

static bool verify_group_operands(Arena *arena, MlirOperation op, const Chip *chip) {
  MlirType down_type = mlirTypeAttrGetValue(op_attribute(op, "down_type")),
           across_type = mlirTypeAttrGetValue(op_attribute(op, "across_type"));
  const Mma *mma = chip_mma(chip, type_text(arena, down_type), type_text(arena, across_type),
                            op_integer(op, "size"), op_integer(op, "depth"));
  if (!mma || !mma_reads_lds(mma))
    return op_error(op, "names no instruction of %s that reads LDS by itself", chip->name);
  Values down = op_fields(arena, op, GROUP_DOWN), across = op_fields(arena, op, GROUP_ACROSS),
         sums = results_of(arena, op), accumulator = op_fields(arena, op, GROUP_ACCUMULATOR);
  int side = mma->form->side, square = side * side / chip->wave_size;
  bool has_pairs = down.count && across.count == down.count;
  bool are_descriptors = has_pairs && all_have_type(across, type_of(down.at[0]));
  bool are_fragments =
      has_pairs && all_have_type(across, vector_type(across_type, side * mma->depth / chip->wave_size));
  if (!are_descriptors && !are_fragments)
    return op_error(op, "needs, for each descriptor, another or a fragment in registers");
  MlirContext context = mlirOperationGetContext(op);
  MlirType sum = type_is_float(down_type) ? mlirF32TypeGet(context) : integer_type(context, 32);
  bool has_whole_squares =
      sums.count && sums.count % square == 0 && sums.count / square * side <= mma->form->longest;
  bool takes_as_many = !accumulator.count || accumulator.count == sums.count;
  if (!has_whole_squares || !takes_as_many || !all_have_type(sums, sum) || !all_have_type(accumulator, sum))
    return op_error(op, "must give %d sums of %s for each %d rows, up to %d, and take as many or none",
                    square, type_text(arena, sum), side, mma->form->longest);
  return true;
}

static bool verify_group_mma(MlirOperation op) {
  const Chip *chip = require_chip(op);
  Arena arena = {};
  bool fine = chip && verify_group_operands(&arena, op, chip);
  arena_free(&arena);
  return fine;
}

#define SIGNAL                                                                                               \
  [SIGNAL_MEMORY] = {"signals", .type = &dense_lds_memref_type}, [SIGNAL_INDEX] = {"signal",                 \
                                                                                   .type = &index_type}

const OpDef rock_threadwise_signal_init_op = {
    .name = "rock.threadwise_signal_init",
    .syntax = "$signals [ $signal ] for $arrivals attr-dict : type($signals)",
    .operands = {SIGNAL},
    .attributes = {{"arrivals", .rule = &positive_rule}},
    .verify = verify_signal,
    .summary = "Sets up a signal in LDS. When all its arrivals and bytes have come, it flips its parity and "
               "starts again.",
};

const OpDef rock_threadwise_signal_op = {
    .name = "rock.threadwise_signal",
    .syntax = "$signals [ $signal ] expecting?$bytes attr-dict : type($signals)",
    .operands = {SIGNAL},
    .attributes = {{"bytes", &positive_rule, OPTIONAL}},
    .verify = verify_signal,
    .summary = "Arrives at a signal, and may announce bytes that are still to come.",
};

const OpDef rock_threadwise_wait_op = {
    .name = "rock.threadwise_wait",
    .syntax = "$signals [ $signal ] past $parity attr-dict : type($signals)",
    .operands = {SIGNAL, [WAIT_PARITY] = {"parity", .type = &i32_type}},
    .verify = verify_signal,
    .summary = "Waits until a signal is past that parity.",
};

const OpDef rock_threadwise_bulk_load_op = {
    .name = "rock.threadwise_bulk_load",
    .syntax = "$buffer as $view [ $coordinates ] to $lds [ $index ] then $signals [ $signal ] attr-dict : "
              "type($buffer) -> type($lds) , type($signals)",
    .operands = {SIGNAL, [BULK_BUFFER] = {"buffer", .type = &global_memref_type},
                 [BULK_COORDINATES] = {"coordinates", &i32_type, VARIADIC},
                 [BULK_LDS] = {"lds", .type = &dense_lds_memref_type},
                 [BULK_LDS_INDEX] = {"index", .type = &index_type}},
    .attributes = {{"view", .rule = &tensor_map_rule}},
    .verify = verify_bulk_load,
    .summary = "Starts a copy of one box of a buffer into LDS, whose bytes count towards a signal.",
};

const OpDef rock_threadwise_describe_op = {
    .name = "rock.threadwise_describe",
    .syntax = "$lds [ $index ] rows_of $row_bytes panels_of $panel_bytes attr-dict : type($lds)",
    .operands = {{"lds", .type = &dense_lds_memref_type}, {"index", .type = &index_type}},
    .result = {.name = "descriptor", .type = &i64_type},
    .attributes = {{"row_bytes", .rule = &positive_rule}, {"panel_bytes", .rule = &positive_rule}},
    .traits = OP_PURE,
    .verify = verify_describe,
    .summary = "The descriptor by which a matrix instruction finds a swizzled tile in LDS.",
};

const OpDef rock_threadwise_group_mma_op = {
    .name = "rock.threadwise_group_mma",
    .syntax = "[ $down ] of $down_type ?$down_transposed , [ $across ] of $across_type ?$across_transposed "
              "into?$accumulator by $size , $depth attr-dict : [ type($across) ] into?type($accumulator) -> "
              "type($sums)",
    .operands = {[GROUP_DOWN] = {"down", &i64_type, VARIADIC},
                 [GROUP_ACROSS] = {"across", &registers_type, VARIADIC},
                 [GROUP_ACCUMULATOR] = {"accumulator", &scalar_type, VARIADIC}},
    .result = {.name = "sums", .type = &scalar_type, .arity = VARIADIC},
    .attributes = {{"size", .rule = &positive_rule},
                   {"depth", .rule = &positive_rule},
                   {"down_type", .rule = &type_rule},
                   {"across_type", .rule = &type_rule},
                   {"down_transposed", &unit_rule, OPTIONAL},
                   {"across_transposed", &unit_rule, OPTIONAL}},
    .verify = verify_group_mma,
    .summary = "A product that a group of waves issues together, on operands that it reads from LDS by "
               "descriptors. One of them may be in registers.",
};

const OpDef rock_threadwise_registers_op = {
    .name = "rock.threadwise_registers",
    .syntax = "from $before to $after attr-dict",
    .attributes = {{"before", .rule = &positive_rule}, {"after", .rule = &positive_rule}},
    .verify = verify_chip_has_tma,
    .summary = "Changes how many registers each lane of this group of waves may use.",
};
