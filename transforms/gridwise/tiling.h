// Deciding how a kernel is cut among workgroups and waves.
#pragma once

#include "dialect/kernel.h"
#include "target/chips.h"
#include "transforms/gridwise/live.h"

typedef struct {
  Tiling tiling;
  int64_t split; // of K, or of the keys, among workgroups
} Config;

// rocMLIR's scheduleVersion: 1 and 2 load through registers and 3 and 4 directly; 2 and 4 use two slots.
// rock goes on from there: 5 to 10 load directly into 3 to 8 slots.
// SCHEDULE_FREE takes the better way for the chip, and leaves the slots as they are.
enum {
  SCHEDULE_FREE,
  LAST_STAGED_SCHEDULE = 2,
  LAST_ROCMLIR_SCHEDULE = 4,
  MAX_SLOTS = 8,
  LAST_SCHEDULE = LAST_STAGED_SCHEDULE + MAX_SLOTS
};
void apply_schedule(Tiling *tiling, const Chip *chip, int schedule);

// The best instruction of `size` for two operands. Its depth divides `depth`, so 0 allows any. May be null.
const Mma *best_mma(const Chip *chip, const Expr *a, const Expr *b, int64_t size, int64_t depth);

// Whether an instruction can serve a kernel, and is not too coarse for its results.
bool mma_suits(const Chip *chip, const Kernel *kernel, const Mma *mma);

// Why a tiling cannot work, or null.
const char *tiling_fault(const Chip *chip, const Kernel *kernel, const Tiling *tiling);
const char *held_fault(const Chip *chip, const Kernel *gemm, const Tiling *tiling); // of holding A alone
const char *config_fault(const Chip *chip, const Kernel *kernel, const Config *config);

enum { MAX_VECTOR_REGISTERS = 256 }; // that ordinary instructions can name
enum { MAX_TILE_ROWS = 512 };        // which only a narrow GEMM reaches

int64_t tiling_waves(const Tiling *tiling);
int64_t kernel_waves(const Kernel *gridwise);
int64_t held_rows(const Kernel *gemm, const Tiling *tiling); // of A, if the tiling holds it
int64_t held_elements(const Kernel *gemm, const Tiling *tiling);
int64_t wave_register_budget(const Chip *chip, int64_t waves);
int64_t consumer_registers(const Chip *chip, int64_t waves); // the same, beside a producer
bool fits_beside_producer(const Chip *chip, const Mma *mma, int64_t waves, int64_t sums); // of a lane
int64_t tiling_lds_bytes(const Chip *chip, const Kernel *kernel, const Tiling *tiling);

// The rows of a slot of exponents: a multiple of those that a product reads.
int64_t exponent_rows(const Chip *chip, const Tiling *tiling, int64_t rows);

// The nearest side of a tile that any number of waves can share out in wide runs.
int64_t padded_rows(int64_t rows);

// What it may add to pad its tiles, with as many workgroups still fitting on a compute unit.
int64_t tiling_spare_lds_bytes(const Chip *chip, const Kernel *kernel, const Tiling *tiling, const Mma *mma);

// Sets the K and N of an attention's tiling: whole heads, or as much of a value as registers and LDS hold.
void fit_heads(const Chip *chip, const Kernel *attention, Tiling *tiling);

// Changes a tiling to one of so many waves, with at most as much for each. False if none works.
bool fit_to_waves(const Chip *chip, const Kernel *kernel, int64_t waves, Tiling *tiling);

int64_t walked_tiles(const Kernel *kernel, const Tiling *tiling); // that each workgroup takes in turn

// Takes the scales off low-bit operands, if an instruction for narrower types then serves.
void factor_operands(const Chip *chip, Kernel *kernel);

// The rewrites of a GEMM or an attention that come before any choice. Reports a failure.
bool prepare_for_tiling(const Chip *chip, Kernel *kernel);

// By one of the two below. A split of 0 is left to them, and a GEMM takes no other but 1.
Config choose_config(const Chip *chip, const Kernel *kernel, int schedule, int split);
Config choose_gemm_config(const Chip *chip, const Kernel *gemm, int schedule, bool may_split);
Config choose_attention_config(const Chip *chip, const Kernel *attention, int schedule, int split);
Layout choose_rows_layout(const Chip *chip, const Kernel *kernel);

// For `count` rows in one workgroup of so many waves. No row is shared by waves, and one that fits is held
// whole.
Layout choose_workgroup_rows(const Chip *chip, const Kernel *rows, int64_t count, int64_t waves);

// A perf_config is a string in rocMLIR's form or in rock's own. Parsing returns why it is refused, or null.
enum { MAX_CONFIG_VALUE = 1 << 14 };
bool is_for_chains(const char *text); // rather than for GEMMs
const char *parse_perf_config(const Chip *chip, const Kernel *kernel, const char *text, Config *out);
const char *perf_config_text(const Chip *chip, const Kernel *kernel,
                             const Config *config); // in rocMLIR's form, if that can say it

bool is_named_config(const char *text);
const char *parse_named_config(const Chip *chip, const Kernel *kernel, const char *text, Config *out);
const char *named_config_text(const Kernel *kernel, Config config);

void group_batches(Kernel *kernel);

// A kernel that stores partial results for each part of the split, and the reduction that finishes it, whose
// row m is for position m of the whole.
typedef struct {
  Kernel parts, combine;
} SplitKernel;

SplitKernel split_kernel(Builder *b, const Kernel *whole, const Config *config);
