// The ops of the threadwise level: what one lane does with vectors and addresses.
#include "dialect/arch.h"
#include "dialect/rock.h"
#include "dialect/rules.h"
#include "layout/lds.h"

enum { MAX_DISPLACEMENT = 4095 };

static bool verify_access(MlirOperation op, MlirValue data) {
  int64_t bytes = element_count(type_of(data)) * type_bytes(type_of(data));
  if (bytes > GRANULE_BYTES || bytes & (bytes - 1))
    return op_error(op, "must move 1, 2, 4, 8 or 16 bytes");
  return verify_same_element_type(op, op_field(op, GLOBAL_BUFFER), data);
}

static bool verify_load(MlirOperation op) { return verify_access(op, op_result(op, 0)); }
static bool verify_store(MlirOperation op) { return verify_access(op, op_field(op, GLOBAL_DATA)); }

static bool verify_load_to_lds(MlirOperation op) {
  if (type_bits(type_of(op_field(op, GLOBAL_OFFSET))) != 32 ||
      mlirShapedTypeGetRank(type_of(op_field(op, GLOBAL_DATA))) != 1)
    return op_error(op, "needs an i32 lane offset and a flat destination");
  if (op_integer_or(op, "displacement", 0) > MAX_DISPLACEMENT)
    return op_error(op, "may not be displaced by more than %d bytes", MAX_DISPLACEMENT);
  return verify_direct_copy(op) &&
         verify_same_element_type(op, op_field(op, GLOBAL_BUFFER), op_field(op, GLOBAL_DATA));
}

static bool verify_transpose_load(MlirOperation op) {
  const Chip *chip = chip_of(op);
  MlirStringRef arch = arch_text(op);
  if (!chip || !chip->transposed_reads->element_bits)
    return op_error(op, "LDS transpose load is not supported on this architecture: %.*s", (int)arch.length,
                    arch.data);
  MlirValue source = op_operand(op, TRANSPOSE_LOAD_SOURCE);
  MlirType fragment = type_of(op_result(op, 0));
  if (mlirOperationGetNumOperands(op) - 1 != mlirShapedTypeGetRank(type_of(source)))
    return op_error(op, "needs one index for each dimension of its source");
  bool unpacks_bytes = type_bits(fragment) == 4 && type_bits(type_of(source)) == 8;
  if (!unpacks_bytes && !verify_same_element_type(op, source, op_result(op, 0)))
    return false;
  const TransposedRead *read = chip_transposed_read(chip, type_bits(fragment));
  if (!read)
    return op_error(op, "cannot transpose elements of %d bits", type_bits(fragment));
  int width = digits_size(&read->source.registers);
  return element_count(fragment) == width || op_error(op, "must give a vector of %d elements", width);
}

static bool verify_mma(MlirOperation op) {
  const Mma *mma = verify_matrix_instruction(op);
  if (!mma)
    return false;
  if (mma_reads_lds(mma))
    return op_error(op, "names an instruction that reads LDS by itself");
  int lanes = chip_of(op)->wave_size, inputs = mma->size * mma->depth * mma_copies(mma) / lanes,
      outputs = mma->size * mma->size / lanes;
  if (element_count(type_of(op_operand(op, GEMM_A))) != inputs ||
      element_count(type_of(op_operand(op, GEMM_B))) != inputs ||
      element_count(type_of(op_result(op, 0))) != outputs)
    return op_error(op, "needs %d elements of each input, and an accumulator of %d", inputs, outputs);
  return true;
}

static bool verify_pick_bytes(MlirOperation op) {
  enum { UNUSED_BITS = ~0x7777 };
  return !(op_integer(op, "selector") & UNUSED_BITS) ||
         op_error(op, "needs four hexadecimal digits from 0 to 7");
}

static bool verify_widen(MlirOperation op) {
  const Chip *chip = require_chip(op);
  if (!chip)
    return false;
  Arena arena = {};
  MlirType from = mlirTypeAttrGetValue(op_attribute(op, "from")), pair = type_of(op_result(op, 0));
  MlirValue scale = op_field(op, WIDEN_SCALE);
  bool exists = chip_widens(chip, type_text(&arena, from), type_text(&arena, element_type(pair))) &&
                (!scale.ptr || (chip->widening.takes_scale && mlirTypeIsAF32(type_of(scale))));
  arena_free(&arena);
  if (!exists)
    return op_error(op, "names no instruction of %s", chip->name);
  return (element_count(pair) == 2 && op_integer(op, "pair") < 16 / type_bits(from)) ||
         op_error(op, "must give one of the pairs of its word");
}

static bool verify_word(MlirOperation op) {
  MlirType type = type_of(op_operand(op, 0));
  bool same = type_bits(type) == 32;
  for (int i = 0; i < mlirOperationGetNumResults(op); i++)
    same &= same_type(type, type_of(op_result(op, i)));
  return same || op_error(op, "must take and give one type of 32 bits");
}

static bool verify_pair(MlirOperation op) {
  int64_t distance = op_integer(op, "distance");
  if (mlirOperationGetNumResults(op) != 2 || distance & (distance - 1) || !chip_of(op) ||
      distance >= chip_of(op)->wave_size)
    return op_error(op, "needs two results, and a distance that is a power of two within the wave");
  return verify_word(op);
}

static bool verify_trade(MlirOperation op) {
  if (!verify_pair(op))
    return false;
  return (same_type(type_of(op_operand(op, 0)), type_of(op_operand(op, 1))) &&
          chip_of(op)->lane_swaps & op_integer(op, "distance")) ||
         op_error(op, "needs two words of one type, and lanes that the chip can swap");
}

// The address, in bytes, is base + step + offset. All lanes share the first two, and `valid`.
#define ADDRESS                                                                                              \
  [GLOBAL_BUFFER] = {"buffer", .type = &global_memref_type}, [GLOBAL_BASE] = {"base", .type = &i64_type},    \
  [GLOBAL_STEP] = {"step", &i32_type, OPTIONAL}, [GLOBAL_OFFSET] = {"offset", .type = &lane_offset_type},    \
  [GLOBAL_VALID] = {"valid", &i1_type, OPTIONAL}, [GLOBAL_LIVE] = {"live", &i1_type, OPTIONAL}
#define ADDRESS_SYNTAX "$buffer [ $base , $offset ] step?$step if?$valid where?$live"

const OpDef rock_threadwise_load_op = {
    .name = "rock.threadwise_load",
    .syntax = ADDRESS_SYNTAX " ?$ahead attr-dict : type($buffer) , type($offset) -> type($data)",
    .operands = {ADDRESS},
    .result = {.name = "data", .type = &registers_type},
    .attributes = {{"ahead", &unit_rule, OPTIONAL}},
    .traits = OP_READS,
    .verify = verify_load,
    .summary = "Loads a lane's few elements from byte base + step + offset of a buffer. A lane that is not "
               "valid and live gets zeros. In a loop, a load that is marked so is moved a trip ahead.",
};

const OpDef rock_threadwise_store_op = {
    .name = "rock.threadwise_store",
    .syntax = "$data to " ADDRESS_SYNTAX " attr-dict : type($data) -> type($buffer) , type($offset)",
    .operands = {ADDRESS, [GLOBAL_DATA] = {"data", .type = &registers_type}},
    .verify = verify_store,
    .summary = "Stores a lane's few elements, if it is valid and live.",
};

const OpDef rock_threadwise_load_to_lds_op = {
    .name = "rock.threadwise_load_to_lds",
    .syntax =
        "$bytes ?$streamed from " ADDRESS_SYNTAX
        " to $lds [ $index ] both_plus?$displacement attr-dict : type($buffer) , type($offset) -> type($lds)",
    .operands = {ADDRESS, [GLOBAL_DATA] = {"lds", .type = &dense_lds_memref_type},
                 [GLOBAL_LDS_INDEX] = {"index", .type = &index_type}},
    .attributes = {{"bytes", .rule = &positive_rule},
                   {"streamed", &unit_rule, OPTIONAL},
                   {"displacement", &positive_rule, OPTIONAL}},
    .verify = verify_load_to_lds,
    .summary = "Starts a copy of some bytes for each lane into LDS, where the lanes land side by side.",
};

const OpDef rock_lds_transpose_load_op = {
    .name = "rock.lds_transpose_load",
    .syntax = "$source [ $indices ] attr-dict : type($source) -> type($fragment)",
    .operands = {[TRANSPOSE_LOAD_SOURCE] = {"source", .type = &lds_memref_type},
                 [TRANSPOSE_LOAD_INDICES] = {"indices", &index_type, VARIADIC}},
    .result = {.name = "fragment", .type = &registers_type},
    .traits = OP_READS,
    .verify = verify_transpose_load,
    .summary = "Reads a few elements for each lane from LDS, and transposes them among the lanes. Nibbles "
               "come from a memref of bytes.",
};

const OpDef rock_threadwise_mma_op = {
    .name = "rock.threadwise_mma",
    .syntax = "$a , $b into $accumulator scaled?$scales by $size , $depth attr-dict : type($a) , type($b) , "
              "type($accumulator) scaled?type($scales) -> type($sum)",
    .operands = {[GEMM_A] = {"a", .type = &registers_type},
                 [GEMM_B] = {"b", .type = &registers_type},
                 [GEMM_ACCUMULATOR] = {"accumulator", .type = &registers_type},
                 [GEMM_SCALES] = {"scales", &scalar_type, VARIADIC}},
    .result = {.name = "sum", .type = &registers_type},
    .attributes = {{"size", .rule = &positive_rule}, {"depth", .rule = &positive_rule}},
    .verify = verify_mma,
    .summary = "One matrix instruction of a wave, on operands in registers, perhaps with the exponent of a "
               "block for each.",
};

const OpDef rock_threadwise_pick_bytes_op = {
    .name = "rock.threadwise_pick_bytes",
    .syntax = "$selector of $low , $high attr-dict",
    .operands = {{"low", .type = &i32_type}, {"high", .type = &i32_type}},
    .result = {.name = "picked", .type = &i32_type},
    .attributes = {{"selector", .rule = &count_rule}},
    .traits = OP_PURE,
    .verify = verify_pick_bytes,
    .summary = "Four of the eight bytes of two words. Each hexadecimal digit of the selector numbers one.",
};

const OpDef rock_threadwise_mask_and_set_op = {
    .name = "rock.threadwise_mask_and_set",
    .syntax = "$word , $mask , $bits attr-dict",
    .operands = {{"word", .type = &i32_type}, {"mask", .type = &i32_type}, {"bits", .type = &i32_type}},
    .result = {.name = "merged", .type = &i32_type},
    .traits = OP_PURE,
    .summary = "Computes word & mask | bits, in one instruction.",
};

const OpDef rock_threadwise_widen_op = {
    .name = "rock.threadwise_widen",
    .syntax = "$pair of $word as $from times?$scale attr-dict times?type($scale) -> type($widened)",
    .operands = {[WIDEN_WORD] = {"word", .type = &i32_type},
                 [WIDEN_SCALE] = {"scale", &scalar_type, OPTIONAL}},
    .result = {.name = "widened", .type = &registers_type},
    .attributes = {{"pair", .rule = &count_rule}, {"from", .rule = &type_rule}},
    .traits = OP_PURE,
    .verify = verify_widen,
    .summary = "Widens one pair of the small floats in a word, and perhaps multiplies it by a power of two.",
};

const OpDef rock_threadwise_pair_op = {
    .name = "rock.threadwise_pair",
    .syntax = "$value across $distance attr-dict : type($value) -> type($both)",
    .operands = {{"value", .type = &scalar_type}},
    .result = {.name = "both", .type = &scalar_type, .arity = VARIADIC},
    .attributes = {{"distance", .rule = &positive_rule}},
    .verify = verify_pair,
    .summary = "The values of this lane and of the one a distance away, in either order.",
};

const OpDef rock_threadwise_trade_op = {
    .name = "rock.threadwise_trade",
    .syntax = "$low , $high across $distance attr-dict : type($low) , type($high) -> type($both)",
    .operands = {{"low", .type = &scalar_type}, {"high", .type = &scalar_type}},
    .result = {.name = "both", .type = &scalar_type, .arity = VARIADIC},
    .attributes = {{"distance", .rule = &positive_rule}},
    .verify = verify_trade,
    .summary = "Of two lanes, the lower ends up with both values of low, and the higher with both of high.",
};

const OpDef rock_threadwise_any_op = {
    .name = "rock.threadwise_any",
    .syntax = "$condition attr-dict",
    .operands = {{"condition", .type = &i1_type}},
    .result = {.name = "in_any_lane", .type = &i1_type},
    .summary = "Whether the condition holds in any lane of the wave.",
};

const OpDef rock_threadwise_uniform_op = {
    .name = "rock.threadwise_uniform",
    .syntax = "$value attr-dict : type($value) -> type($shared)",
    .operands = {{"value", .type = &scalar_type}},
    .result = {.name = "shared", .type = &scalar_type},
    .verify = verify_word,
    .summary = "Marks a value that all lanes share, so that it can live in a scalar register.",
};

const OpDef rock_threadwise_order_op = {
    .name = "rock.threadwise_order",
    .summary = "Lets no instruction move past this point, and perhaps waits for all reads of LDS or all "
               "loads, or sets the wave's priority.",
    .syntax = "?$after_reads ?$after_loads then_priority?$priority attr-dict",
    .attributes = {{"after_reads", &unit_rule, OPTIONAL},
                   {"after_loads", &unit_rule, OPTIONAL},
                   {"priority", &count_rule, OPTIONAL}},
};

static bool verify_hold(MlirOperation op) {
  MlirType type = type_of(op_operand(op, 0));
  int64_t bits = element_count(type) * type_bits(type);
  return (same_type(type, type_of(op_result(op, 0))) && bits <= 128 && (bits < 32 || bits % 32 == 0)) ||
         op_error(op, "must take and give one type, of a part of a word or of up to four whole ones");
}

const OpDef rock_threadwise_hold_op = {
    .name = "rock.threadwise_hold",
    .summary = "Has a value in its registers by this point, and starts no work on the result before it.",
    .syntax = "$value attr-dict : type($value) -> type($held)",
    .operands = {{"value", .type = &registers_type}},
    .result = {.name = "held", .type = &registers_type},
    .verify = verify_hold,
};
