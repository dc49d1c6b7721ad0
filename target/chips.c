#include "target/chips.h"

#include "support/numbers.h"

#include <string.h>

enum { MFMA_LANES = 64, MFMA_RESULT_RUN = 4, MAX_BANKS = 64 };

static const Mma cdna2_mmas[] = {
    {{"f16"}, 16, 16, 32}, {{"f16"}, 32, 8, 64}, {{"bf16"}, 16, 16, 32},
    {{"bf16"}, 32, 8, 64}, {{"i8"}, 16, 16, 32}, {{"i8"}, 32, 8, 64},
    {{"f32"}, 16, 4, 32},  {{"f32"}, 32, 2, 64}, {},
};

static const Mma cdna3_mmas[] = {
    {{"f16"}, 16, 16, 16},
    {{"f16"}, 32, 8, 32},
    {{"bf16"}, 16, 16, 16},
    {{"bf16"}, 32, 8, 32},
    {{"i8"}, 16, 32, 16},
    {{"i8"}, 32, 16, 32},
    {{"f8E4M3FNUZ", "f8E5M2FNUZ"}, 16, 32, 16},
    {{"f8E4M3FNUZ", "f8E5M2FNUZ"}, 32, 16, 32},
    {{"f32"}, 16, 4, 32},
    {{"f32"}, 32, 2, 64},
    {},
};

// The 32x32x64 fp8 instruction is left out: LLVM 22 waits one state too few for its result.
static const Mma cdna4_mmas[] = {
    {{"f16"}, 16, 32, 16},
    {{"f16"}, 32, 16, 32},
    {{"f16"}, 16, 16, 16},
    {{"f16"}, 32, 8, 32},
    {{"bf16"}, 16, 32, 16},
    {{"bf16"}, 32, 16, 32},
    {{"bf16"}, 16, 16, 16},
    {{"bf16"}, 32, 8, 32},
    {{"i8"}, 16, 64, 16},
    {{"i8"}, 32, 32, 32},
    {{"i8"}, 16, 32, 16},
    {{"i8"}, 32, 16, 32},
    {{"f8E4M3FN", "f8E5M2"}, 16, 128, 32},
    {{"f8E4M3FN", "f8E5M2"}, 16, 32, 16},
    {{"f8E4M3FN", "f8E5M2"}, 32, 16, 32},
    {{"f32"}, 16, 4, 32},
    {{"f32"}, 32, 2, 64},
    {},
};

static const TransposedRead no_transposed_reads[] = {{}};

// With i = l % 16 and g = l - i, register e of lane l gets in[g + 4e + i / 4][i % 4] from
// ds_read_b64_tr_b16, and in[g + 2e + i / 8][i % 8] from ds_read_b64_tr_b8.
static const TransposedRead cdna4_transposed_reads[] = {
    {16,
     {.registers = {{{4, AXIS_SOURCE_LANE, 4}}},
      .lanes = {{{4, AXIS_SOURCE_REGISTER, 1}, {4, AXIS_SOURCE_LANE, 1}, {4, AXIS_SOURCE_LANE, 16}}}}},
    {8,
     {.registers = {{{8, AXIS_SOURCE_LANE, 2}}},
      .lanes = {{{8, AXIS_SOURCE_REGISTER, 1}, {2, AXIS_SOURCE_LANE, 1}, {4, AXIS_SOURCE_LANE, 16}}}}},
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

#define CDNA_COMMON                                                                                          \
  .wave_size = 64, .max_waves = 16, .simds = 4, .registers = 512, .write_banks = cdna_write_banks

// The first is the default.
static const Chip chips[] = {
    {.name = "gfx950",
     CDNA_COMMON,
     .compute_units = 256,
     .dies = 8,
     .bytes_per_cycle = 64,
     .lds_bytes = 160 * 1024,
     .direct_copy_bytes = {16, 4},
     .lane_swaps = 16 | 32,
     .mmas = cdna4_mmas,
     .transposed_reads = cdna4_transposed_reads,
     .read_banks = cdna4_read_banks},
    {.name = "gfx942",
     CDNA_COMMON,
     .compute_units = 304,
     .dies = 8,
     .bytes_per_cycle = 64,
     .lds_bytes = 64 * 1024,
     .direct_copy_bytes = {4},
     .mmas = cdna3_mmas,
     .transposed_reads = no_transposed_reads,
     .read_banks = cdna3_read_banks},
    {.name = "gfx90a",
     CDNA_COMMON,
     .compute_units = 110,
     .dies = 1,
     .bytes_per_cycle = 32,
     .lds_bytes = 64 * 1024,
     .direct_copy_bytes = {4},
     .mmas = cdna2_mmas,
     .transposed_reads = no_transposed_reads,
     .read_banks = cdna3_read_banks},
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

Layout mma_operand_layout(const Mma *mma) {
  int groups = MFMA_LANES / mma->size, run = mma->depth / groups;
  Layout layout = {};
  digits_push(&layout.registers, run, AXIS_K, 1);
  digits_push(&layout.lanes, mma->size, AXIS_M, 1);
  digits_push(&layout.lanes, groups, AXIS_K, run);
  return layout;
}

Layout mma_result_layout(const Mma *mma) {
  int groups = MFMA_LANES / mma->size, rows = groups * MFMA_RESULT_RUN;
  Layout layout = {};
  digits_push(&layout.registers, MFMA_RESULT_RUN, AXIS_M, 1);
  digits_push(&layout.registers, mma->size / rows, AXIS_M, rows);
  digits_push(&layout.lanes, mma->size, AXIS_N, 1);
  digits_push(&layout.lanes, groups, AXIS_M, MFMA_RESULT_RUN);
  return layout;
}

static bool takes_input(const Mma *mma, const char *type) {
  return strcmp(mma->inputs[0], type) == 0 || (mma->inputs[1] && strcmp(mma->inputs[1], type) == 0);
}

bool mma_takes(const Mma *mma, const char *a_type, const char *b_type) {
  return takes_input(mma, a_type) && takes_input(mma, b_type);
}

const Mma *chip_mma(const Chip *chip, const char *a_type, const char *b_type, int64_t size, int64_t depth) {
  for (const Mma *mma = chip->mmas; mma->size; mma++)
    if (mma->size == size && mma->depth == depth && mma_takes(mma, a_type, b_type))
      return mma;
  return nullptr;
}

const TransposedRead *chip_transposed_read(const Chip *chip, int element_bits) {
  for (const TransposedRead *read = chip->transposed_reads; read->element_bits; read++)
    if (read->element_bits == element_bits)
      return read;
  return nullptr;
}

// Accesses are aligned and of one size, so their first words collide exactly when any of their words do.
static int phase_conflicts(const BankRule *rule, int offset, const int *lane_addresses) {
  int words[MAX_BANKS][MFMA_LANES], counts[MAX_BANKS] = {}, busiest = 1;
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
