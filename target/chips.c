#include "target/chips.h"

#include "support/numbers.h"

#include <string.h>

enum { MAX_LANES = 64, MAX_BANKS = 64 };

static const MmaForm mfma_16 = {
    .side = 16,
    .result = {.registers = {{{4, AXIS_M, 1}}}, .lanes = {{{16, AXIS_N, 1}, {4, AXIS_M, 4}}}},
    .operand_lanes = {{{16, AXIS_M, 1}, {4, AXIS_K, 1}}},
    .runs = 1,
    .waves = 1};

static const MmaForm mfma_32 = {
    .side = 32,
    .result = {.registers = {{{4, AXIS_M, 1}, {4, AXIS_M, 8}}}, .lanes = {{{32, AXIS_N, 1}, {2, AXIS_M, 4}}}},
    .operand_lanes = {{{32, AXIS_M, 1}, {2, AXIS_K, 1}}},
    .runs = 1,
    .waves = 1};

#define WMMA_SQUARE .side = 16, .result.registers = {{{8, AXIS_M, 1}}}, .runs = 1, .waves = 1

static const MmaForm rdna4_wmma = {WMMA_SQUARE, .result.lanes = {{{16, AXIS_N, 1}, {2, AXIS_M, 8}}},
                                   .operand_lanes = {{{16, AXIS_M, 1}, {2, AXIS_K, 1}}}};

// Register r of half-wave h has the sums of the row in lane 2r + h. That lane is given row 8h + r, so that a
// lane's sums are neighbours. Both half-waves hold all of the operands.
#define RDNA3_LANES                                                                                          \
  .result.lanes = {{{2, AXIS_N, 8}, {8, AXIS_N, 1}, {2, AXIS_M, 8}}},                                        \
  .operand_lanes = {{{2, AXIS_M, 8}, {8, AXIS_M, 1}, {2, AXIS_COPY, 0}}}

static const MmaForm rdna3_wmma = {WMMA_SQUARE, RDNA3_LANES};

// One product may take another's result, so a chip's forms of one size all leave their results alike.
static const MmaForm rdna3_fma = {WMMA_SQUARE, RDNA3_LANES, .is_emulated = true};
static const MmaForm rdna4_fma = {WMMA_SQUARE, .result.lanes = {{{16, AXIS_N, 1}, {2, AXIS_M, 8}}},
                                  .operand_lanes = {{{16, AXIS_M, 1}, {2, AXIS_COPY, 0}}},
                                  .is_emulated = true};

// PTX calls n the rows, and the operand along it A. Two mma.sync of 16 rows by 8 columns make a square.
#define PTX_SQUARE                                                                                           \
  .side = 16,                                                                                                \
  .result = {.registers = {{{2, AXIS_M, 1}, {2, AXIS_N, 8}, {2, AXIS_M, 8}}},                                \
             .lanes = {{{4, AXIS_M, 2}, {8, AXIS_N, 1}}}},                                                   \
  .operand_lanes = {{{4, AXIS_K, 1}, {8, AXIS_M, 1}}}, .runs = 2, .wants_codes_along_n = true

static const MmaForm mma_sync = {PTX_SQUARE, .waves = 1};
static const MmaForm wgmma = {PTX_SQUARE, .waves = 4, .longest = 256};

static const Mma cdna2_mmas[] = {
    {{"f16"}, 16, 16, 32, .form = &mfma_16},
    {{"f16"}, 32, 8, 64, .form = &mfma_32},
    {{"bf16"}, 16, 16, 32, .form = &mfma_16},
    {{"bf16"}, 32, 8, 64, .form = &mfma_32},
    {{"i8"}, 16, 16, 32, .form = &mfma_16},
    {{"i8"}, 32, 8, 64, .form = &mfma_32},
    {{"f32"}, 16, 4, 32, .form = &mfma_16},
    {{"f32"}, 32, 2, 64, .form = &mfma_32},
    {},
};

static const Mma cdna3_mmas[] = {
    {{"f16"}, 16, 16, 16, .form = &mfma_16},
    {{"f16"}, 32, 8, 32, .form = &mfma_32},
    {{"bf16"}, 16, 16, 16, .form = &mfma_16},
    {{"bf16"}, 32, 8, 32, .form = &mfma_32},
    {{"i8"}, 16, 32, 16, .form = &mfma_16},
    {{"i8"}, 32, 16, 32, .form = &mfma_32},
    {{"f8E4M3FNUZ", "f8E5M2FNUZ"}, 16, 32, 16, .form = &mfma_16},
    {{"f8E4M3FNUZ", "f8E5M2FNUZ"}, 32, 16, 32, .form = &mfma_32},
    {{"f32"}, 16, 4, 32, .form = &mfma_16},
    {{"f32"}, 32, 2, 64, .form = &mfma_32},
    {},
};

// The 32x32x64 fp8 instruction is left out: LLVM 22 waits one state too few for its result.
static const Mma cdna4_mmas[] = {
    {{"f16"}, 16, 32, 16, .form = &mfma_16},
    {{"f16"}, 32, 16, 32, .form = &mfma_32},
    {{"f16"}, 16, 16, 16, .form = &mfma_16},
    {{"f16"}, 32, 8, 32, .form = &mfma_32},
    {{"bf16"}, 16, 32, 16, .form = &mfma_16},
    {{"bf16"}, 32, 16, 32, .form = &mfma_32},
    {{"bf16"}, 16, 16, 16, .form = &mfma_16},
    {{"bf16"}, 32, 8, 32, .form = &mfma_32},
    {{"i8"}, 16, 64, 16, .form = &mfma_16},
    {{"i8"}, 32, 32, 32, .form = &mfma_32},
    {{"i8"}, 16, 32, 16, .form = &mfma_16},
    {{"i8"}, 32, 16, 32, .form = &mfma_32},
    {{"f8E4M3FN", "f8E5M2"}, 16, 128, 32, .form = &mfma_16, .scale_block = 32},
    {{"f4E2M1FN", "f6E2M3FN", "f6E3M2FN"}, 16, 128, 16, .form = &mfma_16, .scale_block = 32},
    {{"f4E2M1FN", "f6E2M3FN", "f6E3M2FN", "f8E4M3FN", "f8E5M2"},
     16,
     128,
     32,
     .form = &mfma_16,
     .scale_block = 32},
    {{"f8E4M3FN", "f8E5M2"}, 16, 32, 16, .form = &mfma_16},
    {{"f8E4M3FN", "f8E5M2"}, 32, 16, 32, .form = &mfma_32},
    {{"f32"}, 16, 4, 32, .form = &mfma_16},
    {{"f32"}, 32, 2, 64, .form = &mfma_32},
    {},
};

static const Mma rdna3_mmas[] = {
    {{"f16"}, 16, 16, 32, .form = &rdna3_wmma},
    {{"bf16"}, 16, 16, 32, .form = &rdna3_wmma},
    {{"i8"}, 16, 16, 32, .form = &rdna3_wmma},
    {{"f32"}, 16, 2, 16, .form = &rdna3_fma},
    {},
};

static const Mma rdna4_mmas[] = {
    {{"f16"}, 16, 16, 16, .form = &rdna4_wmma}, {{"bf16"}, 16, 16, 16, .form = &rdna4_wmma},
    {{"i8"}, 16, 16, 8, .form = &rdna4_wmma},   {{"f8E4M3FN", "f8E5M2"}, 16, 16, 8, .form = &rdna4_wmma},
    {{"f32"}, 16, 2, 16, .form = &rdna4_fma},   {},
};

// Hopper's instruction for f32 rounds its inputs to 10 bits, so f32 goes through the one for f64.
static const Mma hopper_mmas[] = {
    {{"f16"}, 64, 16, 128, .form = &wgmma},    {{"bf16"}, 64, 16, 128, .form = &wgmma},
    {{"i8"}, 64, 32, 128, .form = &wgmma},     {{"f8E4M3FN", "f8E5M2"}, 64, 32, 128, .form = &wgmma},
    {{"f16"}, 16, 16, 13, .form = &mma_sync},  {{"bf16"}, 16, 16, 13, .form = &mma_sync},
    {{"i8"}, 16, 32, 13, .form = &mma_sync},   {{"f8E4M3FN", "f8E5M2"}, 16, 32, 32, .form = &mma_sync},
    {{"f32"}, 16, 16, 128, .form = &mma_sync}, {},
};

static const TransposedRead no_transposed_reads[] = {{}};

// With i = l % 16 and g = l - i, register e of lane l gets in[g + 4e + i / 4][i % 4] from
// ds_read_b64_tr_b16, in[g + 2e + i / 8][i % 8] from _b8, and in[g + e][i] from _b4.
static const TransposedRead cdna4_transposed_reads[] = {
    {16,
     {.registers = {{{4, AXIS_SOURCE_LANE, 4}}},
      .lanes = {{{4, AXIS_SOURCE_REGISTER, 1}, {4, AXIS_SOURCE_LANE, 1}, {4, AXIS_SOURCE_LANE, 16}}}}},
    {8,
     {.registers = {{{8, AXIS_SOURCE_LANE, 2}}},
      .lanes = {{{8, AXIS_SOURCE_REGISTER, 1}, {2, AXIS_SOURCE_LANE, 1}, {4, AXIS_SOURCE_LANE, 16}}}}},
    {4,
     {.registers = {{{16, AXIS_SOURCE_LANE, 1}}},
      .lanes = {{{16, AXIS_SOURCE_REGISTER, 1}, {4, AXIS_SOURCE_LANE, 16}}}}},
    {},
};

// Register 2i + e of lane l gets in[8i + 2 (l % 4) + e][l / 4] from ldmatrix.x4.trans.
static const TransposedRead hopper_transposed_reads[] = {
    {16,
     {.registers = {{{2, AXIS_SOURCE_LANE, 1}, {4, AXIS_SOURCE_LANE, 8}}},
      .lanes = {{{4, AXIS_SOURCE_LANE, 2}, {8, AXIS_SOURCE_REGISTER, 1}}}}},
    {},
};

static const BankRule cdna3_read_banks[] = {
    {4, 32, 0xffffffff, {32}},
    {8, 32, 0xffff, {16, 32, 48}},
    {16, 32, 0xf0000f, {4, 8, 12, 32, 36, 40, 44}},
};

static const BankRule cdna4_read_banks[] = {
    {4, 64, UINT64_MAX, {}},
    {8, 64, 0xffffffff, {32}},
    {16, 64, 0x0ff0f00f, {4, 32, 36}},
};

static const BankRule cdna_write_banks[] = {
    {4, 32, 0xffffffff, {32}},
    {8, 32, 0xffff, {16, 32, 48}},
    {16, 32, 0xff, {8, 16, 24, 32, 40, 48, 56}},
};

static const BankRule rdna3_banks[] = {
    {4, 32, 0xffffffff, {}},
    {8, 32, 0xffff, {16}},
    {16, 32, 0xf0000f, {4, 8, 12}},
};

static const BankRule banks_in_lane_order[] = {
    {4, 32, 0xffffffff, {}},
    {8, 32, 0xffff, {16}},
    {16, 32, 0xff, {8, 16, 24}},
};

static const AmdFamily cdna = {
    .matrix_op = "amdgpu.mfma", .descriptor_flags = 0x27000, .needs_wait_states = true};

// Bits 29 and 28 of the flags ask for the range check of a raw buffer.
#define RDNA_FAMILY                                                                                          \
  .matrix_op = "amdgpu.wmma", .descriptor_flags = 0x31027000, .fences_stores = true, .permutes_rows = true

static const AmdFamily rdna3 = {RDNA_FAMILY};
static const AmdFamily rdna4 = {RDNA_FAMILY, .rounds_by_mixing = true};

// The compute unit of these is a workgroup processor, which AMD counts as two.
#define RDNA_COMMON                                                                                          \
  .vendor = VENDOR_AMD, .wave_size = 32, .max_waves = 32, .dies = 1, .simds = 4, .simd_lanes = 32,           \
  .registers = 1536, .lane_registers = 256, .streamed_bytes_per_cycle = 40, .launch_cycles = 12000,          \
  .arrival_cycles = 2500, .raster = 8, .tile_step = 32, .access_alignment = 4, .lds_bytes = 64 * 1024,       \
  .lds_arrays = 2, .ring_alignment = 16, .max_slots = 2, .evening_rounds = 8,                                \
  .multiplies_on_vector_unit = true, .lane_swaps = 16, .transposed_reads = no_transposed_reads,              \
  .paired_types = {"f16"}

#define CDNA_COMMON                                                                                          \
  .vendor = VENDOR_AMD, .family = &cdna, .lds_arrays = 1, .wave_size = 64, .max_waves = 16, .simds = 4,      \
  .simd_lanes = 16, .streamed_bytes_per_cycle = 20, .registers = 512, .lane_registers = 512, .raster = 8,    \
  .access_alignment = 4, .ring_alignment = 16, .max_slots = 4, .write_banks = cdna_write_banks,              \
  .paired_types = {"f16"}

// The first is the default.
static const Chip chips[] = {
    {.name = "gfx950",
     CDNA_COMMON,
     .compute_units = 256,
     .dies = 8,
     .bytes_per_cycle = 64,
     .memory_bytes_per_cycle = 2650,
     .launch_cycles = 12000,
     .arrival_cycles = 4000,
     .tile_step = 32,
     .lds_bytes = 160 * 1024,
     .direct_copy_bytes = {16, 4},
     .lane_swaps = 16 | 32,
     .mmas = cdna4_mmas,
     .transposed_reads = cdna4_transposed_reads,
     .widening = {.from = {"f4E2M1FN", "f8E4M3FN", "f8E5M2"},
                  .to = {"f32", "f16", "bf16"},
                  .takes_scale = true},
     .read_banks = cdna4_read_banks},
    {.name = "gfx942",
     CDNA_COMMON,
     .compute_units = 304,
     .dies = 8,
     .bytes_per_cycle = 64,
     .memory_bytes_per_cycle = 2000,
     .launch_cycles = 10500,
     .arrival_cycles = 4000,
     .tile_step = 32,
     .lds_bytes = 64 * 1024,
     .direct_copy_bytes = {4},
     .mmas = cdna3_mmas,
     .widening = {.from = {"f8E4M3FNUZ", "f8E5M2FNUZ"}, .to = {"f32"}},
     .transposed_reads = no_transposed_reads,
     .read_banks = cdna3_read_banks},
    {.name = "gfx90a",
     CDNA_COMMON,
     .compute_units = 110,
     .dies = 1,
     .bytes_per_cycle = 32,
     .memory_bytes_per_cycle = 750,
     .launch_cycles = 8500,
     .arrival_cycles = 2500,
     .tile_step = 64,
     .lds_bytes = 64 * 1024,
     .direct_copy_bytes = {4},
     .flushes_denormals = true,
     .mmas = cdna2_mmas,
     .transposed_reads = no_transposed_reads,
     .read_banks = cdna3_read_banks},
    {.name = "gfx1201",
     RDNA_COMMON,
     .family = &rdna4,
     .compute_units = 32,
     .bytes_per_cycle = 128,
     .memory_bytes_per_cycle = 180,
     .mmas = rdna4_mmas,
     .widening = {.from = {"f8E4M3FN", "f8E5M2"}, .to = {"f32"}},
     .read_banks = banks_in_lane_order,
     .write_banks = banks_in_lane_order},
    {.name = "gfx1100",
     RDNA_COMMON,
     .family = &rdna3,
     .has_half_registers = true,
     .compute_units = 48,
     .bytes_per_cycle = 64,
     .memory_bytes_per_cycle = 325,
     .mmas = rdna3_mmas,
     .read_banks = rdna3_banks,
     .write_banks = rdna3_banks},
    {.name = "gfx1151",
     RDNA_COMMON,
     .family = &rdna3,
     .has_half_registers = true,
     .compute_units = 20,
     .bytes_per_cycle = 48,
     .memory_bytes_per_cycle = 75,
     .mmas = rdna3_mmas,
     .read_banks = rdna3_banks,
     .write_banks = rdna3_banks},
    {.name = "sm_90a",
     .vendor = VENDOR_NVIDIA,
     .wave_size = 32,
     .max_waves = 32,
     .compute_units = 132,
     .dies = 1,
     .simds = 4,
     .simd_lanes = 32,
     .registers = 512,
     .lane_registers = 256,
     .bytes_per_cycle = 64,
     .streamed_bytes_per_cycle = 28,
     .memory_bytes_per_cycle = 2400,
     .visit_bytes = 20,
     .launch_cycles = 2000,
     .arrival_cycles = 1000,
     .raster = 16,
     .tile_step = 64,
     .access_alignment = 16,
     .lds_bytes = 227 * 1024,
     .lds_arrays = 1,
     .ring_alignment = 1024,
     .max_slots = 6,
     .is_reassembled = true,
     .overlaps_launches = true,
     .producer_waves = 4,
     .direct_copy_bytes = {16, 8, 4},
     .lane_swaps = 31,
     .mmas = hopper_mmas,
     .transposed_reads = hopper_transposed_reads,
     .widening = {.from = {"f8E4M3FN", "f8E5M2"}, .to = {"f16"}},
     .paired_types = {"f16", "bf16"},
     .cache_shares_lds = true,
     .extracts_only_bytes = true,
     .read_banks = banks_in_lane_order,
     .write_banks = banks_in_lane_order},
};

const Chip *chip_at(int position) { return position < COUNT(chips) ? &chips[position] : nullptr; }
const Chip *chip_default(void) { return &chips[0]; }

const Chip *chip_find(const char *arch, size_t length) {
  for (size_t start = 0, end = 0; start < length; start = ++end) {
    while (end < length && arch[end] != ':')
      end++;
    for (int i = 0; i < COUNT(chips); i++)
      if (strlen(chips[i].name) == end - start && memcmp(chips[i].name, arch + start, end - start) == 0)
        return &chips[i];
  }
  return nullptr;
}

static int lanes_along(const MmaForm *form, Axis axis) {
  Digits along = digits_along(&form->operand_lanes, axis);
  return digits_size(&along);
}

int mma_copies(const Mma *mma) { return lanes_along(mma->form, AXIS_COPY); }

Layout mma_operand_layout(const Mma *mma) {
  const MmaForm *form = mma->form;
  int groups = lanes_along(form, AXIS_K), rows = lanes_along(form, AXIS_M);
  int run = mma->depth / (groups * form->runs);
  Layout layout = {};
  digits_push(&layout.registers, run, AXIS_K, 1);
  digits_push(&layout.registers, form->runs, AXIS_K, run * groups);
  digits_push(&layout.registers, form->side / rows, AXIS_M, rows);
  FOR_EACH_DIGIT(digit, &form->operand_lanes)
    digits_push(&layout.lanes, digit->extent, digit->axis, digit->axis == AXIS_K ? run : digit->stride);
  return layout;
}

bool mma_reads_lds(const Mma *mma) { return mma->form->longest; }

bool mma_is_for_group(const Mma *mma) { return mma->form->waves > 1; }

// wgmma keeps about 14 bits of a sum of 8-bit floats.
bool mma_sums_coarsely(const Mma *mma) { return mma->form == &wgmma && mma_takes(mma, "f8E5M2", "f8E5M2"); }

int chip_unit_lds_bytes(const Chip *chip) { return chip->lds_arrays * chip->lds_bytes; }

bool is_listed(const char *const types[MAX_TYPES], const char *type) {
  for (int i = 0; i < MAX_TYPES && types[i]; i++)
    if (strcmp(types[i], type) == 0)
      return true;
  return false;
}

bool chip_widens(const Chip *chip, const char *from, const char *to) {
  return is_listed(chip->widening.from, from) && is_listed(chip->widening.to, to);
}

const MmaForm *chip_mma_form(const Chip *chip, int64_t size) {
  const Mma *mma = chip->mmas;
  while (mma->size && mma->size != size)
    mma++;
  return mma->form;
}

bool mma_takes(const Mma *mma, const char *a_type, const char *b_type) {
  return is_listed(mma->inputs, a_type) && is_listed(mma->inputs, b_type);
}

const Mma *chip_mma(const Chip *chip, const char *a_type, const char *b_type, int64_t size, int64_t depth) {
  for (const Mma *mma = chip->mmas; mma->size; mma++)
    if (mma->size == size && mma->depth == depth && mma_takes(mma, a_type, b_type))
      return mma;
  return nullptr;
}

int chip_largest_mma(const Chip *chip) {
  int size = 0;
  for (const Mma *mma = chip->mmas; mma->size; mma++)
    size = (int)larger(size, mma->size);
  return size;
}

const TransposedRead *chip_transposed_read(const Chip *chip, int element_bits) {
  for (const TransposedRead *read = chip->transposed_reads; read->element_bits; read++)
    if (read->element_bits == element_bits)
      return read;
  return nullptr;
}

// Accesses are aligned and of one size, so their first words collide exactly when any of their words do.
static int phase_conflicts(const BankRule *rule, int offset, const int *lane_addresses) {
  int words[MAX_BANKS][MAX_LANES], counts[MAX_BANKS] = {}, busiest = 1;
  for (uint64_t lanes = rule->first_phase; lanes; lanes &= lanes - 1) {
    int word = lane_addresses[__builtin_ctzll(lanes) ^ offset] / BANK_BYTES, bank = word % rule->banks,
        seen = 0;
    while (seen < counts[bank] && words[bank][seen] != word)
      seen++;
    if (seen == counts[bank])
      words[bank][counts[bank]++] = word;
    busiest = (int)larger(busiest, counts[bank]);
  }
  return busiest - 1;
}

const BankRule *bank_rule(const BankRule *rules, int bytes) {
  while (rules->bytes < bytes)
    rules++;
  return rules;
}

int bank_phase(const BankRule *rule, int lane) {
  int phase = 0;
  for (int offset = 0; !(rule->first_phase >> (lane ^ offset) & 1);)
    offset = rule->phase_offsets[phase++];
  return phase;
}

int bank_conflicts(const BankRule *rules, int bytes, const int *lane_addresses) {
  const BankRule *rule = bank_rule(rules, bytes);
  int cycles = phase_conflicts(rule, 0, lane_addresses);
  for (const int *offset = rule->phase_offsets; *offset; offset++)
    cycles += phase_conflicts(rule, *offset, lane_addresses);
  return cycles;
}
