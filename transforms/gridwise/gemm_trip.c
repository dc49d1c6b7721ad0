#include "transforms/gridwise/gemm_trip.h"

#include "dialect/codes.h"
#include "support/numbers.h"
#include "transforms/gridwise/tiling.h"

#include <math.h>

// In registers.
enum {
  OTHER_REGISTERS = 72,       // fragments and addresses
  TRANSPOSING_REGISTERS = 16, // which the others have room for, unless fragments are held twice
  PASSING_REGISTERS = 48,     // sums that wait for their scales, and deeper fragments
};

enum {
  BARRIER_CYCLES = 60,
  SLOT_ADDRESS_CYCLES = 40,        // in which a wave moves on to the next slot, with its stalls
  PROLOGUE_ELEMENTS_PER_CYCLE = 4, // on one SIMD
  OPERATIONS_PER_CODE = 3,
  MAX_LANE_CODES = 256, // in a trip; more would only make its code longer
  MIN_LOAD_BYTES = 4,
};

// What a trip asks of each unit, in cycles, as it is being added up.
typedef struct {
  int64_t loading, reading, computing;
  int64_t registers;
  int64_t spare_lds_bytes;
  bool is_direct;
  bool transposes; // some operand, on its way through registers
} Demand;

bool widens_codes(const Candidate *c) { return c->sources[REGION_A].is_late || c->sources[REGION_B].is_late; }

static int64_t threads_of(const Candidate *c) { return tiling_waves(c->tiling) * c->chip->wave_size; }
static int64_t columns_of(const Candidate *c) { return c->gemm->extents.of[AXIS_S] * c->tiling->n; }
static int64_t side_of_tile(const Candidate *c, RegionName region) {
  return region == REGION_A ? c->tiling->m : c->tiling->n;
}

static int64_t lds_cycles(const Chip *chip, const BankRule *rule, int64_t bytes) {
  return bytes / (rule->banks * BANK_BYTES * chip->lds_arrays);
}

// The loads of all lanes for one tile of an operand. Where it is no whole number of rounds, the last direct
// loads are narrower, and through registers all are.
static int64_t load_count(Source source, bool direct, int64_t bytes, int64_t threads) {
  int64_t round = threads * source.run_bytes;
  if (direct)
    return bytes < round ? bytes / source.run_bytes
                         : (bytes / round * threads) + (bytes % round / MIN_LOAD_BYTES);
  return bytes % threads ? bytes : bytes / gcd(source.run_bytes, bytes / threads);
}

// Lanes share a round side evenly, so a slot is padded to one if that saves loads and LDS has `spare` bytes.
// An operand that they gather in pieces needs that, or else this gives 0.
static int64_t staged_rows(Source source, int64_t rows, const Tiling *t, int64_t threads, int64_t *spare) {
  int64_t row_bytes = source_bytes(source, t->k), padded = padded_rows(rows),
          padding = (padded - rows) * row_bytes * t->slots;
  if (source.is_late)
    return rows;
  bool gathers = source.is_strided || source.run_bytes < GRANULE_BYTES;
  if (!gathers && load_count(source, false, rows * row_bytes, threads) <=
                      load_count(source, false, padded * row_bytes, threads))
    return rows;
  if (padding > *spare)
    return gathers ? 0 : rows;
  *spare -= padding;
  return padded;
}

// A lane has this trip's, the next one's, and an address for each. Down its registers it has several rows.
static int64_t registers_for_scales(Source source, RegionName region, const Mma *mma, int64_t tile,
                                    int64_t wave_rows) {
  enum { EACH = 3, ROWS_DOWN = 4 };
  if (!source.rows_per_scale)
    return 0;
  if (source.rows_per_scale % wave_rows == 0 && tile == power_of_two_factor(tile))
    return EACH;
  bool has_one_for_square = region == REGION_A || source.rows_per_scale >= mma->form->side;
  return EACH * wave_rows / mma->form->side * (has_one_for_square ? 1 : ROWS_DOWN);
}

// The bytes of a tile's row in memory.
static int64_t line_share(const Candidate *c, RegionName region) {
  Source source = c->sources[region];
  int64_t length = source.is_strided ? side_of_tile(c, region) : c->tiling->k;
  const Codes *codes = codes_of(c->gemm, region);
  bool has_word_for_each = source.is_late && source.is_strided == (codes->along == AXIS_K);
  return larger(source_bytes(source, has_word_for_each ? length * codes->elements : length), 1);
}

// The rows of an operand that one wave reads. Waves that issue an instruction together share the reads of the
// operand along which they do not lie.
static int64_t rows_of_wave(const Candidate *c, RegionName region) {
  const Tiling *t = c->tiling;
  RegionName shared = t->m_waves % c->mma->form->waves ? REGION_A : REGION_B;
  int64_t rows = region == REGION_A ? t->m / t->m_waves : columns_of(c) / t->n_waves;
  return region == shared ? rows / c->mma->form->waves : rows;
}

// From LDS to the matrix instruction. False if that would be too much code.
static bool add_reading(const Candidate *c, RegionName region, Demand *demand) {
  const Tiling *t = c->tiling;
  Source source = c->sources[region];
  int64_t elements = tiling_waves(t) / t->k_waves * rows_of_wave(c, region) * t->k * mma_copies(c->mma);
  demand->reading += lds_cycles(c->chip, c->chip->read_banks, source_bytes(source, elements));
  demand->registers +=
      registers_for_scales(source, region, c->mma, side_of_tile(c, region), rows_of_wave(c, region));
  if (!source.is_late || has_exponents(c->gemm))
    return true;
  int64_t lane_codes = elements / threads_of(c);
  demand->computing += elements * OPERATIONS_PER_CODE / c->chip->simd_lanes;
  demand->registers += mma_reads_lds(c->mma) ? lane_codes / 2 : source_bytes(source, lane_codes) / 4;
  return lane_codes <= MAX_LANE_CODES;
}

// A tile that goes through registers.
typedef struct {
  int64_t elements, bytes, loads;
  bool is_transposed; // on the way, by narrower stores
} Passage;

static void add_passage(const Candidate *c, Source source, Passage passage, Demand *demand) {
  const Chip *chip = c->chip;
  demand->reading += lds_cycles(chip, chip->write_banks, passage.bytes * (passage.is_transposed ? 2 : 1));
  if (passage.is_transposed && chip->multiplies_on_vector_unit) // an instruction for each word
    demand->computing += passage.bytes / 4 / chip->simd_lanes;
  if (passage.is_transposed && mma_copies(c->mma) > 1 && !demand->transposes) // both operands use the same
    demand->registers += TRANSPOSING_REGISTERS;
  demand->transposes |= passage.is_transposed;
  if (!source.is_plain)
    demand->computing += passage.elements / PROLOGUE_ELEMENTS_PER_CYCLE;
  int64_t words = (source.is_plain ? 1 : 2) * larger(passage.bytes / 4, passage.loads);
  bool has_narrow_loads = passage.loads * GRANULE_BYTES > passage.bytes; // each has its own address
  demand->registers += (words + (has_narrow_loads ? passage.loads : 0)) / threads_of(c);
}

// From memory to LDS. False if the lanes cannot share out the tile.
static bool add_loading(const Candidate *c, RegionName region, Demand *demand) {
  const Chip *chip = c->chip;
  const Tiling *t = c->tiling;
  Source source = c->sources[region];
  bool transposes = source.is_strided && !source.is_late && !chip_transposed_read(chip, source.bits);
  bool is_direct =
      t->direct && source.is_plain && source.run_bytes >= t->direct && !(transposes && mma_reads_lds(c->mma));
  demand->is_direct &= is_direct;
  int64_t rows = side_of_tile(c, region), tiles = region == REGION_B ? c->gemm->extents.of[AXIS_S] : 1;
  int64_t padded = is_direct ? rows : staged_rows(source, rows, t, threads_of(c), &demand->spare_lds_bytes);
  if (!padded)
    return false;
  int64_t tile_bytes = source_bytes(source, padded * t->k);
  Passage passage = {.elements = tiles * padded * t->k,
                     .bytes = tiles * tile_bytes,
                     .loads = tiles * load_count(source, is_direct, tile_bytes, threads_of(c)),
                     .is_transposed = transposes};
  int64_t by_loads = passage.loads * larger(source.run_bytes, MIN_LOAD_BYTES);
  int64_t by_lines = passage.bytes * LINE_BYTES / line_share(c, region); // the rest of a line is lost
  demand->loading += larger(by_loads, by_lines) / chip->bytes_per_cycle;
  if (!chip->producer_waves)
    demand->loading += source.scale_rows * tiles * rows * LINE_BYTES / chip->bytes_per_cycle;
  if (!is_direct)
    add_passage(c, source, passage, demand);
  return true;
}

static int64_t registers_for_sums(const Candidate *c) {
  const Tiling *t = c->tiling;
  bool scales_each_at_once = !c->chip->is_reassembled && t->k / t->k_waves == c->mma->depth;
  bool scales_in_passing = scales_sums(c->gemm) && scales_each_at_once;
  bool sums_afresh = mma_sums_coarsely(c->mma) || (scales_sums(c->gemm) && !scales_in_passing);
  int64_t sums = (sums_afresh ? 2 : 1) * t->m * columns_of(c) * t->k_waves / threads_of(c);
  int64_t others = mma_is_for_group(c->mma) ? OTHER_GROUP_REGISTERS : OTHER_REGISTERS;
  return sums + others + (scales_in_passing ? PASSING_REGISTERS : 0);
}

static bool has_producer(const Candidate *c, const Demand *demand) {
  const Tiling *t = c->tiling;
  bool are_boxes = is_box(c->sources[REGION_A], t->m, t->k) && is_box(c->sources[REGION_B], t->n, t->k);
  return demand->is_direct && mma_reads_lds(c->mma) && are_boxes &&
         fits_beside_producer(c->chip, c->mma, tiling_waves(t), t->m * columns_of(c) / threads_of(c));
}

static Trip with_units_overlapped(const Candidate *c, const Demand *demand, Trip trip) {
  const Chip *chip = c->chip;
  const Tiling *t = c->tiling;
  int64_t loading = demand->loading, reading = demand->reading, simds = smaller(tiling_waves(t), chip->simds);
  int64_t instructions = t->m * columns_of(c) * t->k / ((int64_t)c->mma->size * c->mma->size * c->mma->depth);
  int64_t multiplying = instructions * c->mma->cycles / simds;
  trip.cycles = (double)larger(multiplying, larger(loading, reading)) + (0.25 * (double)(loading + reading)) +
                (t->slots > 1 ? BARRIER_CYCLES : 3 * BARRIER_CYCLES);
  if (loading > multiplying && !chip->is_reassembled) // such a loop is not interleaved
    trip.cycles += 0.5 * (double)multiplying;
  if (chip->producer_waves && !trip.has_producer) // the waves that multiply stop to copy
    trip.cycles += 0.5 * (double)loading;

  // The gaps between matrix instructions take up to half of their time, and most of the time of the loads.
  bool computes_in_gaps = (widens_codes(c) || scales_sums(c->gemm)) && !chip->multiplies_on_vector_unit;
  int64_t gaps = larger(multiplying / 2, loading - multiplying) * simds;
  trip.computing = demand->computing - (computes_in_gaps ? smaller(demand->computing * 3 / 4, gaps) : 0);
  return trip;
}

Trip trip_of(const Candidate *c) {
  const Chip *chip = c->chip;
  const Tiling *t = c->tiling;
  const Trip impossible = {.cycles = INFINITY};
  Demand demand = {.registers = registers_for_sums(c),
                   .spare_lds_bytes =
                       tiling_spare_lds_bytes(chip, c->gemm, t, c->mma) / c->gemm->extents.of[AXIS_S],
                   .is_direct = true};
  for (RegionName region = REGION_A; region <= REGION_B; region++) {
    bool is_held = region == REGION_A && t->holds_a;
    if (!add_reading(c, region, &demand))
      return impossible;
    if (!is_held && !add_loading(c, region, &demand))
      return impossible;
  }
  Trip trip = {
      .registers = demand.registers, .is_direct = demand.is_direct, .has_producer = has_producer(c, &demand)};
  int64_t waves = tiling_waves(t);
  int64_t budget = trip.has_producer ? consumer_registers(chip, waves) : wave_register_budget(chip, waves);
  if (trip.registers > smaller(budget, MAX_VECTOR_REGISTERS))
    return impossible;

  if (chip->multiplies_on_vector_unit && t->slots > 1)
    demand.computing += waves * SLOT_ADDRESS_CYCLES;
  if (scales_sums(c->gemm))
    demand.computing += t->m * columns_of(c) * t->k_waves / chip->simd_lanes;
  return with_units_overlapped(c, &demand, trip);
}
