// A chip is a row of data. Passes ask it what it can do; only --arch, messages and LLVM use its name.
#pragma once

#include "layout/layout.h"

#include <stddef.h>

// How a matrix instruction lies on the lanes of one wave, which computes a square of the result.
typedef struct {
  int side;
  Layout result;        // m runs down a lane's registers, and n across the lanes
  Digits operand_lanes; // rows along AXIS_M; lanes along AXIS_K share out the depth, and copies repeat it
  int runs;             // in which a lane holds its share of a row's depth
  int waves;            // that issue it together, side by side along n

  // If not 0, it reads LDS by itself, in rows of up to 128 bytes, and takes up to this much of m at once.
  // Only the operand along n may come from registers.
  int longest;
  // Its operand along n takes turns between two rows from register to register, which is free only for one
  // that lanes compute. And it is made of two instructions along m, so it skips rows that do not exist.
  bool wants_codes_along_n;
  bool is_emulated; // by multiply-adds, for which the lanes pass round the rows of A
} MmaForm;

// A matrix instruction: D[m][n] += sum over k of A[m][k] * B[n][k].
enum { MAX_TYPES = 5 };

typedef struct {
  const char *inputs[MAX_TYPES]; // A and B may each have any of these element types
  int size, depth;               // m and n both have `size` elements, and k has `depth`
  int cycles;                    // summed over the SIMDs that it occupies
  const MmaForm *form;
  int scale_block; // if not 0, it can multiply each so many terms of A and of B by a power of two
} Mma;

// An instruction that widens two neighbouring small floats of a word.
typedef struct {
  const char *from[MAX_TYPES], *to[MAX_TYPES];
  bool takes_scale; // a power of two
} Widening;

// How the lanes of a wave hold an instruction's A, by AXIS_M and AXIS_K. B is alike.
Layout mma_operand_layout(const Mma *mma);
int mma_copies(const Mma *mma); // how many lanes hold each element of an operand
bool mma_reads_lds(const Mma *mma);
bool mma_is_for_group(const Mma *mma);  // several waves issue it together
bool mma_sums_coarsely(const Mma *mma); // with fewer bits than an f32 has

// Lanes reach LDS in phases. A phase takes as many cycles as its busiest bank has distinct words.
typedef struct {
  int bytes; // the rule holds up to this access size
  int banks;
  uint64_t first_phase; // a set of lanes
  int phase_offsets[8]; // each other phase is the first with its lanes XORed by one of these; 0 ends the list
} BankRule;

// A read that trades elements between lanes: which lane fetched each element, and in which register.
typedef struct {
  int element_bits;
  Layout source; // along AXIS_SOURCE_LANE and AXIS_SOURCE_REGISTER
} TransposedRead;

typedef enum { VENDOR_AMD, VENDOR_NVIDIA } ChipVendor; // whose instructions it takes

// What differs between AMD's families in how the same thing is said.
typedef struct {
  const char *matrix_op;     // of the amdgpu dialect
  uint32_t descriptor_flags; // the last word of a raw buffer's descriptor
  bool needs_wait_states;    // before some results are used; otherwise the hardware stalls by itself
  bool fences_stores;        // they have a counter of their own, and a workgroup spans two caches
  bool permutes_rows;        // a lane can name any of its row of 16, or of the other row, with no LDS
  bool rounds_by_mixing;     // only a multiply-add can round into either half of a register
} AmdFamily;

typedef struct {
  const char *name;
  ChipVendor vendor;
  const AmdFamily *family;  // null for another vendor
  int wave_size, max_waves; // the second in a workgroup
  int compute_units, dies, simds;
  int simd_lanes;               // that one SIMD computes in a cycle
  int registers;                // of each lane of one SIMD, shared by its waves
  int lane_registers;           // the most that one wave can have
  int bytes_per_cycle;          // that one compute unit can load
  int streamed_bytes_per_cycle; // that it can draw from memory
  int memory_bytes_per_cycle;   // that all together can draw from memory
  int visit_bytes;              // that each visit to a row of a matrix costs beyond its own, if that is known
  int launch_cycles;            // that one more launch adds
  int arrival_cycles;           // for a workgroup to hand its results to another
  int raster;                   // rows of tiles to walk together, so that their operands stay in a cache
  int tile_step; // of the sides of a default tile: finer ones fill the chip more evenly, but load less well
  int access_alignment;           // in bytes: a wider access of global memory needs no more
  int lds_bytes, ring_alignment;  // the first for one workgroup
  int lds_arrays;                 // of a compute unit, each of that size and with banks of its own
  bool multiplies_on_vector_unit; // so no arithmetic hides behind a matrix instruction
  int evening_rounds;       // workgroups for each compute unit that a split may make only to load them evenly
  int max_slots;            // of a ring, beyond which more loads in flight gain nothing
  bool flushes_denormals;   // of 16-bit floats, in its matrix instructions
  bool has_half_registers;  // that LLVM names one by one
  bool is_reassembled;      // by its driver, which orders the instructions anew
  bool overlaps_launches;   // a kernel may start before the one before it ends, and waits for it itself
  int producer_waves;       // that it takes to copy whole tiles in bulk; 0 if it cannot
  int direct_copy_bytes[4]; // a lane's share of a load straight into LDS, widest first; 0 ends the list
  int lane_swaps;           // the XOR distances, as a bit set, at which lanes can swap without LDS
  const Mma *mmas;          // the best first; this list and the next end with a row of zeros
  const TransposedRead *transposed_reads;
  Widening widening;
  const char *paired_types[MAX_TYPES];      // of which one instruction adds or multiplies two
  bool cache_shares_lds;                    // its first cache has the memory that LDS leaves
  bool extracts_only_bytes;                 // any other field of a word takes a shift and a mask
  const BankRule *read_banks, *write_banks; // by rising size, up to 16 bytes
} Chip;

// Takes `gfx950` or `amdgcn-amd-amdhsa:gfx950:sramecc+:xnack-`. Null if the text names no known chip.
const Chip *chip_find(const char *arch, size_t length);
const Chip *chip_default(void);
const Chip *chip_at(int position); // null past the last

int chip_unit_lds_bytes(const Chip *chip); // that the workgroups of a compute unit share
bool is_listed(const char *const types[MAX_TYPES], const char *type);
bool chip_widens(const Chip *chip, const char *from, const char *to);
const MmaForm *chip_mma_form(const Chip *chip, int64_t size); // or null

bool mma_takes(const Mma *mma, const char *a_type, const char *b_type);
const Mma *chip_mma(const Chip *chip, const char *a_type, const char *b_type, int64_t size,
                    int64_t depth);                                             // or null
int chip_largest_mma(const Chip *chip);                                         // its size
const TransposedRead *chip_transposed_read(const Chip *chip, int element_bits); // or null

enum { BANK_BYTES = 4 };

const BankRule *bank_rule(const BankRule *rules, int bytes);
int bank_phase(const BankRule *rule, int lane); // in which the lane is served, from 0

// The cycles lost to bank conflicts when each lane of a wave accesses `bytes` at its address.
int bank_conflicts(const BankRule *rules, int bytes, const int *lane_addresses);
