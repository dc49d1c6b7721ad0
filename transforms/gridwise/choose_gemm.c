// Picks a GEMM's configuration by a small model of its time. No size is known by name.
#include "transforms/gridwise/tiling.h"

#include "scalar/runs.h"
#include "support/numbers.h"
#include "transforms/gridwise/accesses.h"
#include "transforms/gridwise/cycles.h"
#include "transforms/gridwise/late.h"

#include <math.h>

enum {
  MMA_SIZE = 16, // for one wave; it reaches a higher clock than 32 does
  MAX_SUMS_OF_FOUR_WAVES = 128 * 128,
  MAX_SIDE = 288,
  NARROW = 128,
  MAX_ROWS = 512, // of a narrow GEMM's tile
  MAX_ROW_BYTES = 2048,
  MAX_SPLIT = 64,
  MAX_FEW_ROWS = 32,
  MAX_CHEAP_COLUMNS = 64,

  MAX_GROUPS = 3,       // of waves that issue an instruction together, beside a producer
  OTHER_REGISTERS = 72, // fragments and addresses
  OTHER_GROUP_REGISTERS = 40,
  TRANSPOSING_REGISTERS = 16, // which the others have room for, unless fragments are held twice
  PASSING_REGISTERS = 48,     // sums that wait for their scales, and deeper fragments
};

// In cycles. These are estimates, and need only rank the candidates.
enum {
  BARRIER = 60,
  SETTING_UP = 300, // a workgroup, and the addresses of its copies
  STORED_BYTES_PER_CYCLE = 16,
  WAVE_BYTES_PER_CYCLE = 10,       // that one wave can copy, read and multiply, if it uses each byte once
  MERGE = 150,                     // of the waves along K
  PROLOGUE_ELEMENTS_PER_CYCLE = 4, // on one SIMD
  SLOT_ADDRESSES = 40,             // that a wave moves on to the next slot, with their stalls
  OPERATIONS_PER_CODE = 3,
  MAX_LANE_CODES = 256, // in a trip; more would only make its code longer
  MIN_LOAD_BYTES = 4
};

typedef struct {
  int bits, run_bytes;    // of an element in LDS, and of the longest load
  bool plain;             // it has no prologue
  bool strided;           // along K
  int64_t even_rows;      // so many are equally far apart: 0 for all, or 1 if it has padding
  bool is_late;           // its lanes widen it
  int scales, scale_rows; // that it loads in each trip; and of those, the ones that take a line for each row
  int rows_per_scale;     // of its sums
} Source;

static int64_t bytes_of(Source source, int64_t elements) { return elements * source.bits / 8; }

static int64_t even_rows_of(const Expr *read, Axis side) {
  if (read->operands[0]->uses & USES(side))
    return 1;
  const Index *moving = index_part(read->index, USES(side));
  for (int i = 0; i < moving->count; i++)
    if (moving->summands[i].term->kind == TERM_REMAINDER && moving->summands[i].term->operand->size == 1)
      return moving->summands[i].term->number;
  return 0;
}

static Source with_scales(Source source, const Kernel *gemm, Part part) {
  Nodes all = {};
  if (source.is_late)
    nodes_add(&all, of_sibling(gemm->parts[part], 0));
  if (gemm->scales[part])
    nodes_add(&all, of_sibling(gemm->scales[part], 0));
  if (scales_sums(gemm))
    source.rows_per_scale = longest_repeat(gemm->scales[part], side_of(part), MAX_ROWS);
  Exprs reads = nodes_with(&all, EXPR_READ);
  for (const Expr *const *read = reads.at; read < reads.at + reads.count; read++) {
    source.scales +=
        (*read)->uses & USES(AXIS_K) && longest_repeat(*read, AXIS_K, EXPONENT_BLOCK) == EXPONENT_BLOCK;
    source.scale_rows += scales_per_row(gemm, part, *read) * type_bytes((*read)->type) > GRANULE_BYTES;
  }
  return source;
}

static Source source_of(const Kernel *gemm, Part part, Axis side) {
  const Expr *x = part == PART_B ? sibling_operand(gemm, 0) : gemm->parts[part],
             *read = main_read(expr_find_all(x, EXPR_READ), USES(side) | USES(AXIS_K));
  int bytes = type_bytes(x->type);
  if (!read)
    return (Source){8 * bytes, GRANULE_BYTES, .even_rows = 1};
  Axis axis = runs_along(read->index, side, AXIS_K) ? side : AXIS_K;
  return (Source){8 * bytes, bytes * longest_run(read, axis, gemm->extents.of[axis], GRANULE_BYTES / bytes),
                  x == read, axis != AXIS_K, .even_rows = even_rows_of(read, side)};
}

// The same operand, if its words are what is loaded.
static Source source_of_words(const Kernel *gemm, Part part, Axis side) {
  const Codes *codes = codes_of(gemm, part);
  if (!codes->word_count)
    return (Source){};
  Extents words = gemm->extents;
  words.of[codes->along] = ceil_div(words.of[codes->along], codes->elements) * codes->word_count;
  const Expr *word = expr_read(codes->words[0]->value, codes->words[0]->index, expr_bool(gemm->pool, true));
  const Expr *read = word_at(codes, word, axis_variable(gemm->pool, codes->along, words.of[codes->along]));
  int bytes = type_bytes(read->type);
  Axis axis = runs_along(read->index, side, AXIS_K) ? side : AXIS_K;
  return (Source){code_bits(codes),
                  bytes * longest_run(read, axis, words.of[axis], GRANULE_BYTES / bytes),
                  true,
                  axis != AXIS_K,
                  even_rows_of(codes->words[0], side),
                  .is_late = true};
}

// Whether a bulk copy can take its tiles.
static bool is_box(Source source, int64_t rows, int64_t depth) {
  bool has_wide_rows = !source.is_late || bytes_of(source, source.strided ? rows : depth) > GRANULE_BYTES;
  return source.run_bytes == GRANULE_BYTES && source.even_rows % rows == 0 && has_wide_rows;
}

// As many waves as keep the matrix units fed. A wave that reads its own operands takes a tile as square as
// can be. An instruction that reads them for several waves is best at its longest.
static bool share_among_waves(const Chip *chip, const Mma *mma, int64_t siblings, Tiling *t) {
  int64_t side = mma->form->side, sums = t->m * t->n * siblings,
          waves = sums > MAX_SUMS_OF_FOUR_WAVES ? 2 * chip->simds : chip->simds;
  bool has_registers_for_more = wave_register_budget(chip, 2 * waves) >= MAX_VECTOR_REGISTERS;
  if (sums > 2 * MAX_SUMS_OF_FOUR_WAVES && has_registers_for_more)
    waves *= 2;
  t->m_waves = t->n_waves = t->j_waves = 1;
  if (mma_reads_lds(mma)) {
    int64_t groups = t->m / mma->size, each = groups > MAX_GROUPS ? 2 : 1; // tiles of the instruction
    t->m_waves = groups / each * mma->form->waves;
    return t->m % mma->size == 0 && groups <= MAX_GROUPS + 1 && each * t->n * siblings <= mma->form->longest;
  }
  while (tiling_waves(t) < waves && larger(t->m / t->m_waves, t->n / t->n_waves) > side) {
    int64_t m = t->m / t->m_waves, n = t->n / t->n_waves;
    bool halves_m = m % (2 * side) == 0 && (m > n * siblings || n % (2 * side));
    if (halves_m)
      t->m_waves *= 2;
    else
      t->n_waves *= 2;
  }
  return t->m % (t->m_waves * side) == 0 && t->n % (t->n_waves * side) == 0;
}

// Waves that share an operand would each widen it. So they lie along its side, as far as they can.
static bool share_widening(const Chip *chip, const Mma *mma, int64_t siblings, Part widened, Tiling *t) {
  if (mma_reads_lds(mma)) {
    t->m_waves = t->j_waves = 1;
    t->n_waves = t->n / mma->size * mma->form->waves;
    return widened == PART_B && t->n % mma->size == 0 && t->n / mma->size <= MAX_GROUPS + 1 &&
           t->m * siblings <= mma->form->longest;
  }
  if (!share_among_waves(chip, mma, siblings, t))
    return false;
  int64_t *own = widened == PART_B ? &t->n_waves : &t->m_waves,
          *other = widened == PART_B ? &t->m_waves : &t->n_waves;
  int64_t tile = widened == PART_B ? t->n : t->m, before = *own;
  for (; *other > 1 && tile % (2 * *own * mma->form->side) == 0; *other /= 2)
    *own *= 2;
  return *own > before;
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
  int64_t row_bytes = bytes_of(source, t->k), padded = padded_rows(rows),
          padding = (padded - rows) * row_bytes * t->slots;
  if (source.is_late)
    return rows;
  bool gathers = source.strided || source.run_bytes < GRANULE_BYTES;
  if (!gathers && load_count(source, false, rows * row_bytes, threads) <=
                      load_count(source, false, padded * row_bytes, threads))
    return rows;
  if (padding > *spare)
    return gathers ? 0 : rows;
  *spare -= padding;
  return padded;
}

// A lane has this trip's, the next one's, and an address for each. Down its registers it has several rows.
static int64_t registers_for_scales(Source source, Part part, const Mma *mma, int64_t tile,
                                    int64_t wave_rows) {
  enum { EACH = 3, ROWS_DOWN = 4 };
  if (!source.rows_per_scale)
    return 0;
  if (source.rows_per_scale % wave_rows == 0 && tile == power_of_two_factor(tile))
    return EACH;
  bool has_one_for_square = part == PART_A || source.rows_per_scale >= mma->form->side;
  return EACH * wave_rows / mma->form->side * (has_one_for_square ? 1 : ROWS_DOWN);
}

// The bytes of a tile's row in memory.
static int64_t line_share(const Kernel *gemm, const Source sources[2], Part part, const Tiling *t) {
  int64_t length = t->k;
  if (sources[part].strided)
    length = part == PART_A ? t->m : t->n;
  const Codes *codes = codes_of(gemm, part);
  bool has_word_for_each = sources[part].is_late && sources[part].strided == (codes->along == AXIS_K);
  return larger(bytes_of(sources[part], has_word_for_each ? length * codes->elements : length), 1);
}

typedef struct {
  double cycles; // infinite if the tiling does not fit
  int64_t registers;
  int64_t computing; // the prologues' cycles besides, if one SIMD had them all
  bool direct;       // both operands go straight into LDS
  bool in_bulk;      // by a producer
} Trip;

static Trip trip_of(const Chip *chip, const Kernel *gemm, const Source sources[2], const Mma *mma,
                    const Tiling *t) {
  int64_t siblings = gemm->extents.of[AXIS_S], columns = siblings * t->n;
  int together[] = {1, mma->form->waves}; // waves that share one read
  if (sources[PART_B].is_late && mma_reads_lds(mma)) {
    together[PART_A] = mma->form->waves;
    together[PART_B] = 1;
  }
  const int64_t rows[] = {t->m, t->n}, tiles[] = {1, siblings},
                wave_rows[] = {t->m / t->m_waves / together[PART_A], columns / t->n_waves / together[PART_B]};
  bool scales_in_passing =
      !chip->is_reassembled && t->k / t->k_waves == mma->depth; // each sum, once it is made
  bool sums_afresh = mma_sums_coarsely(mma) || (scales_sums(gemm) && !scales_in_passing);
  int64_t waves = tiling_waves(t), threads = waves * chip->wave_size,
          registers = (mma_reads_lds(mma) ? OTHER_GROUP_REGISTERS : OTHER_REGISTERS) +
                      ((sums_afresh ? 2 : 1) * t->m * columns * t->k_waves / threads);
  registers += scales_sums(gemm) && scales_in_passing ? PASSING_REGISTERS : 0;
  int64_t loading = 0, reading = 0, computing = 0,
          spare = tiling_spare_lds_bytes(chip, gemm, t, mma) / siblings;
  bool both_direct = true;
  for (int i = 0; i < 2; i++) {
    int64_t taken = waves / t->k_waves * wave_rows[i] * t->k * mma_copies(mma);
    reading += bytes_of(sources[i], taken) / (chip->read_banks->banks * BANK_BYTES * chip->lds_arrays);
    if (sources[i].is_late && !has_exponents(gemm)) {
      computing += taken * OPERATIONS_PER_CODE / chip->simd_lanes;
      if (taken / threads > MAX_LANE_CODES)
        return (Trip){.cycles = INFINITY};
      registers += mma_reads_lds(mma) ? taken / threads / 2 : bytes_of(sources[i], taken / threads) / 4;
    }
    registers += registers_for_scales(sources[i], i, mma, rows[i], wave_rows[i]);
    if (i == PART_A && t->holds_a)
      continue;
    bool transposes =
        sources[i].strided && !sources[i].is_late && !chip_transposed_read(chip, sources[i].bits);
    bool direct = t->direct && sources[i].plain && sources[i].run_bytes >= t->direct &&
                  !(transposes && mma_reads_lds(mma));
    both_direct &= direct;
    int64_t padded = direct ? rows[i] : staged_rows(sources[i], rows[i], t, threads, &spare);
    if (!padded)
      return (Trip){.cycles = INFINITY};
    int64_t bytes = bytes_of(sources[i], padded * t->k),
            loads = load_count(sources[i], direct, bytes, threads);
    bytes *= tiles[i];
    loads *= tiles[i];
    int64_t row_bytes = line_share(gemm, sources, i, t); // the rest of a line is lost
    loading += larger(loads * larger(sources[i].run_bytes, MIN_LOAD_BYTES), bytes * LINE_BYTES / row_bytes) /
               chip->bytes_per_cycle;
    if (!chip->producer_waves)
      loading += sources[i].scale_rows * tiles[i] * rows[i] * LINE_BYTES / chip->bytes_per_cycle;
    if (direct)
      continue;
    // Through registers, with an address for each narrow load. Stores that transpose are narrower.
    reading += bytes * (transposes ? 2 : 1) / (chip->write_banks->banks * BANK_BYTES * chip->lds_arrays);
    if (transposes && chip->multiplies_on_vector_unit) // an instruction for each word
      computing += bytes / 4 / chip->simd_lanes;
    registers += transposes && mma_copies(mma) > 1 ? TRANSPOSING_REGISTERS : 0;
    computing += sources[i].plain ? 0 : tiles[i] * padded * t->k / PROLOGUE_ELEMENTS_PER_CYCLE;
    registers += ((sources[i].plain ? 1 : 2) * larger(bytes / 4, loads) +
                  (loads * GRANULE_BYTES > bytes ? loads : 0)) /
                 threads;
  }
  bool in_bulk = both_direct && mma_reads_lds(mma) && is_box(sources[0], t->m, t->k) &&
                 is_box(sources[1], t->n, t->k) &&
                 fits_beside_producer(chip, mma, waves, t->m * columns / threads);
  int64_t budget = in_bulk ? consumer_registers(chip, waves) : wave_register_budget(chip, waves);
  if (registers > smaller(budget, MAX_VECTOR_REGISTERS))
    return (Trip){.cycles = INFINITY};

  if (chip->multiplies_on_vector_unit && t->slots > 1)
    computing += waves * SLOT_ADDRESSES;
  if (scales_sums(gemm))
    computing += t->m * columns * t->k_waves / chip->simd_lanes;
  int64_t multiplying = t->m * columns * t->k / ((int64_t)mma->size * mma->size * mma->depth) * mma->cycles /
                        smaller(waves, chip->simds);
  double cycles = (double)larger(multiplying, larger(loading, reading)) +
                  (0.25 * (double)(loading + reading)) + (t->slots > 1 ? BARRIER : 3 * BARRIER);
  if (loading > multiplying && !chip->is_reassembled) // such a loop is not interleaved
    cycles += 0.5 * (double)multiplying;
  bool computes_in_gaps = sources[PART_A].is_late || sources[PART_B].is_late || scales_sums(gemm);
  if (computes_in_gaps && !chip->multiplies_on_vector_unit) // which take up to half of the products' time,
                                                            // and most of the time of the loads
    computing -= smaller(computing * 3 / 4,
                         larger(multiplying / 2, loading - multiplying) * smaller(waves, chip->simds));
  if (chip->producer_waves && !in_bulk) // the waves that multiply stop to copy
    cycles += 0.5 * (double)loading;
  return (Trip){cycles, registers, computing, both_direct, in_bulk};
}

// Two kinds of work that hide each other, though never wholly.
static double overlapped(double a, double b) { return fmax(a, b) + (0.2 * fmin(a, b)); }

// Each byte comes from memory once, and from a cache for the other tiles that use it. `active` compute
// units share that work.
static double streaming_cycles(const Chip *chip, const Kernel *gemm, const Source sources[2], const Tiling *t,
                               int64_t active) {
  const int64_t *size = gemm->extents.of, rows[] = {size[AXIS_M], size[AXIS_S] * size[AXIS_N]},
                readers[] = {ceil_div(size[AXIS_N], t->n), ceil_div(size[AXIS_M], t->m)};
  double from_memory = (double)smaller(active * chip->streamed_bytes_per_cycle, chip->memory_bytes_per_cycle),
         from_cache = (double)(active * chip->bytes_per_cycle), cycles = 0;
  for (int i = 0; i < 2; i++) {
    double bytes = (double)(size[AXIS_G] * size[AXIS_K]) * (double)(rows[i] * sources[i].bits) / 8;
    // Memory is slower to give a line in several visits, and a page in many.
    int64_t depth = smaller(8 * LINE_BYTES / sources[i].bits, size[AXIS_K]);
    double slowness = 1;
    if (!sources[i].strided && t->k < size[AXIS_K])
      slowness += (0.25 * (double)(ceil_div(depth, t->k) - 1)) +
                  (chip->visit_bytes / (double)bytes_of(sources[i], t->k));
    cycles += bytes * ((slowness / from_memory) + ((double)(readers[i] - 1) / from_cache));
  }
  return cycles;
}

// By the last workgroup of each tile, or by a launch, whichever is faster.
static double combining_cycles(const Chip *chip, const Kernel *gemm, const Config *config) {
  if (config->split == 1)
    return 0;
  const int64_t *size = gemm->extents.of;
  const Tiling *t = &config->tiling;
  double each = (double)(config->split * size[AXIS_S]) * sizeof(float);
  double all = (double)(size[AXIS_G] * size[AXIS_M] * size[AXIS_N]) * each;
  double of_tile = (double)(smaller(t->m, size[AXIS_M]) * smaller(t->n, size[AXIS_N])) * each;
  double by_launch = chip->launch_cycles + (all / chip->memory_bytes_per_cycle);
  double by_last =
      chip->arrival_cycles + (fmax(of_tile, all / chip->compute_units) / FOLLOWER_BYTES_PER_CYCLE);
  return LOAD_LATENCY + (all / chip->memory_bytes_per_cycle) + fmin(by_launch, by_last);
}

// Each workgroup computes all of its A before the loop.
static double holding_cycles(const Chip *chip, const Kernel *gemm, const Tiling *t, double row_operations) {
  double lanes = lanes_of_waves(chip, tiling_waves(t));
  double wait = chip->overlaps_launches ? 0 : CACHE_LATENCY; // otherwise the first weights come meanwhile
  return t->holds_a ? wait + ((double)held_rows(gemm, t) * row_operations / lanes) : 0;
}

// In bytes: for each result, and for each column beyond a bias.
typedef struct {
  int of_result, of_column;
} EpilogueLoads;

static EpilogueLoads epilogue_loads(const Kernel *gemm) {
  EpilogueLoads loads = {};
  int columns = 0;
  Accesses accesses = accesses_of(gemm);
  for (const Access *access = accesses.at; access < accesses.at + accesses.count; access++) {
    Uses uses = access->is_write ? 0 : access->read->index->uses;
    if (uses & USES(AXIS_N) && uses & USES(AXIS_M))
      loads.of_result += type_bytes(access->read->type);
    else if (uses & USES(AXIS_N) && columns++)
      loads.of_column += type_bytes(access->read->type);
  }
  return loads;
}

// An assembler that schedules the code again starts all of an epilogue's loads at once, even if it must
// spill.
static bool epilogue_spills(const Chip *chip, EpilogueLoads loads, const Tiling *t) {
  enum { LANES_ALONG_ROW = 4 };
  int64_t waves = tiling_waves(t), sums = t->m * t->n / (waves * chip->wave_size);
  int64_t bytes = (sums * loads.of_result) + (t->n / t->n_waves / LANES_ALONG_ROW * loads.of_column);
  return chip->is_reassembled && OTHER_GROUP_REGISTERS + sums + (bytes / 4) > consumer_registers(chip, waves);
}

typedef struct {
  const Chip *chip;
  const Kernel *gemm;
  Source loaded[2], as_words[2];
  Source sources[2]; // of those, what the tiling at hand takes
  int schedule;
  int block; // of the scales of its sums, or 0
  bool has_norm, sums_an_operand;
  double row_operations; // of A
  EpilogueLoads loads;
  bool may_skip_tiles, may_split;
  Config best;
  double least;
} Search;

static int64_t tiles_of(const Kernel *gemm, const Tiling *t) {
  const Extents *pieces = gemm->pieces.count ? gemm->pieces.at : &gemm->extents;
  int64_t tiles = 0;
  for (const Extents *piece = pieces; piece < pieces + larger(gemm->pieces.count, 1); piece++)
    tiles += piece->of[AXIS_G] * ceil_div(piece->of[AXIS_M], t->m) * ceil_div(piece->of[AXIS_N], t->n);
  return tiles;
}

static double modelled_cycles(const Search *s, const Mma *mma, const Config *config) {
  const Chip *chip = s->chip;
  const Kernel *gemm = s->gemm;
  const Tiling *t = &config->tiling;
  const int64_t *size = gemm->extents.of;
  Trip trip = trip_of(chip, gemm, s->sources, mma, t);
  if (isinf(trip.cycles))
    return INFINITY;
  double trips = (double)ceil_div(ceil_div(size[AXIS_K], config->split), t->k);
  int64_t workgroups = tiles_of(gemm, t) * config->split;
  int64_t each = ceil_div(workgroups, chip->compute_units), lds_bytes = tiling_lds_bytes(chip, gemm, t);
  int64_t together =
      trip.in_bulk ? 1
                   : larger(1, smaller(chip_unit_lds_bytes(chip) / lds_bytes,
                                       chip->registers / trip.registers * chip->simds / tiling_waves(t)));
  int64_t waves = tiling_waves(t) * smaller(each, together);
  bool has_few_rows = size[AXIS_M] <= MAX_FEW_ROWS;
  if (chip->producer_waves && !trip.in_bulk && !has_few_rows &&
      smaller(each, together) == 1) // nothing hides its waits
    trip.cycles *= 1.25;
  if (mma_reads_lds(mma) && t->n_waves == 1 && t->m / t->m_waves > mma->form->side) // it reads B twice
    trip.cycles *= trip.in_bulk || t->n <= MAX_CHEAP_COLUMNS ? 1.03 : 1.3;
  if (mma_reads_lds(mma) && !s->sources[PART_B].is_late &&
      bytes_of(s->sources[PART_B], t->n) % LINE_BYTES) // it stores, and may load, parts of lines
    trip.cycles *= s->sources[PART_B].strided ? 1.1 : 1.02;
  bool loads_fragments = chip->producer_waves && !mma_reads_lds(mma) && !has_few_rows;
  if (loads_fragments && t->n > MMA_SIZE &&
      type_bits(gemm->parts[PART_B]->type) == 16) // where another instruction would read them in passing
    trip.cycles *= 1.2;
  bool widens = s->sources[PART_A].is_late || s->sources[PART_B].is_late;
  bool overshoots = size[AXIS_K] % (config->split * t->k) != 0;
  if (widens && overshoots && chip->multiplies_on_vector_unit) // no gap hides the mask of each widened code
    trip.computing += trip.computing / 2;
  trip.cycles += (double)trip.computing / (double)smaller(waves, chip->simds);
  if (widens && waves <= chip->simds) // one wave cannot keep a SIMD busy
    trip.cycles *= 1.3;
  // Codes come in fast enough that their copies and their scales need some of the cache.
  bool streams_codes = widens && has_few_rows && chip->cache_shares_lds;
  if (streams_codes && 4 * lds_bytes * smaller(each, together) > 3 * (int64_t)chip->lds_bytes)
    trip.cycles *= 1.5;
  if (streams_codes && !trip.in_bulk && smaller(each, together) == 1) // all its waves wait at each barrier
    trip.cycles *= 1.2;
  double b_bytes = (double)bytes_of(s->sources[PART_B], size[AXIS_S] * t->n * t->k);
  if (has_few_rows)
    trip.cycles = fmax(trip.cycles, b_bytes / (double)(WAVE_BYTES_PER_CYCLE * waves));
  double ending = ((double)(t->m * t->n) * 2 / STORED_BYTES_PER_CYCLE) + (t->k_waves > 1 ? MERGE : 0);
  if (epilogue_spills(chip, s->loads, t))
    ending *= 3;
  if (chip->producer_waves && !trip.in_bulk && !has_few_rows)
    ending += SETTING_UP;
  if (streams_codes) // it has nothing to widen until its first codes and scales have come
    ending += 2 * LOAD_LATENCY;
  double holding = holding_cycles(chip, gemm, t, s->row_operations) / (double)config->split;
  double busy = (double)each * ((trips * trip.cycles) + ending);
  double rounds = (double)ceil_div(each, together);
  int64_t in_flight = trip.direct ? larger(t->slots - 1, 1) : 1; // registers hold one trip's loads
  if (s->sources[PART_A].scales + s->sources[PART_B].scales &&
      !has_exponents(gemm)) // they are only one trip ahead
    in_flight = smaller(in_flight, 2);
  double latency = rounds * LOAD_LATENCY * trips / (double)in_flight;
  // The busiest compute unit ends last, so the others count only for as much as they take off it.
  double streaming = streaming_cycles(chip, gemm, s->sources, t, ceil_div(workgroups, each));
  double unevenness = (double)(each * smaller(workgroups, chip->compute_units)) / (double)workgroups;
  streaming *= 1 + (0.25 * (unevenness - 1));
  // Much of the first trips' weights arrives while the launch before ends.
  if (has_few_rows && chip->overlaps_launches)
    streaming *= 1 - (0.5 * fmin(1, (double)in_flight / (rounds * trips)));
  double waiting =
      overlapped(latency, streaming) + (rounds * 2 * trip.cycles); // to fill the ring and to drain it
  if (has_few_rows && in_flight == 1) // memory idles from each arrival until the next load is answered
    waiting += 0.5 * latency;
  if (s->may_skip_tiles) // how many, only the GPU knows, so the last round is half empty
    waiting *= 1 + fmin(0.5 * (double)(together * chip->compute_units) / (double)workgroups, 0.5);
  double sorting = gemm->sorting / (double)smaller(ceil_div(size[AXIS_M], t->m), chip->compute_units) /
                   lanes_of_waves(chip, tiling_waves(t));
  return sorting + ((double)each * holding) + overlapped(busy, waiting) +
         combining_cycles(chip, gemm, config);
}

// 1, 2, 3, 4, 6, 8, 12 and so on.
static int64_t next_split(int64_t split) {
  return split + larger(1, round_up_to_power_of_two(split + 1) / 4);
}

static void try_steps(Search *s, const Mma *mma, Config config) {
  const Chip *chip = s->chip;
  Tiling *t = &config.tiling;
  // For an instruction that reads LDS, a row of more than a line would only cost slots, unless its waves have
  // other work between their products.
  int64_t longest_row = mma_reads_lds(mma) ? LINE_BYTES : MAX_ROW_BYTES;
  int64_t deepest = longest_row * 8 / type_bits(s->gemm->parts[PART_A]->type);
  if (s->as_words[PART_B].is_late)
    deepest *= mma_reads_lds(mma) ? 4 : 2;
  else if (mma_sums_coarsely(mma) && s->gemm->extents.of[AXIS_S] == 1)
    deepest *= 2;
  if (s->block)
    deepest = smaller(deepest, s->block * t->k_waves);
  for (t->k = mma->depth * t->k_waves; t->k <= deepest; t->k *= 2)
    for (int slots = chip->max_slots; slots >= 1; slots--) {
      for (Part part = PART_A; part <= PART_B; part++)
        s->sources[part] = late_codes(chip, s->gemm, part, t) ? s->as_words[part] : s->loaded[part];
      t->slots = slots;
      apply_schedule(t, chip, s->schedule);
      // A direct load into the only slot cannot overlap the products, and one through registers has no use
      // for a third.
      if (tiling_lds_bytes(chip, s->gemm, t) > chip->lds_bytes ||
          (!s->schedule && (t->direct ? slots == 1 : slots > 2)))
        continue;
      if (t->holds_a && held_fault(chip, s->gemm, t))
        continue;
      int64_t most =
          s->has_norm || !s->may_split ? 1 : smaller(MAX_SPLIT, ceil_div(s->gemm->extents.of[AXIS_K], t->k));
      for (config.split = 1; config.split <= most; config.split = next_split(config.split)) {
        double cycles = modelled_cycles(s, mma, &config);
        if (cycles < s->least || !s->best.split) {
          s->least = cycles;
          s->best = config;
        }
      }
    }
}

// With few rows, a tile may have too few squares for its waves, and A may be short enough to hold.
static void try_waves(Search *s, const Mma *mma, Config config) {
  Tiling *t = &config.tiling;
  bool has_few_rows = s->gemm->extents.of[AXIS_M] <= smaller(t->m, MAX_FEW_ROWS) && t->m <= MAX_FEW_ROWS &&
                      !mma_reads_lds(mma);
  bool may_hold =
      s->has_norm || (has_few_rows && t->m == MMA_SIZE && !s->schedule && !has_exponents(s->gemm));
  int64_t most_waves =
      has_few_rows && !s->sums_an_operand && !s->schedule ? 2 * s->chip->simds : tiling_waves(t);
  for (; tiling_waves(t) <= most_waves; t->k_waves *= 2)
    for (t->holds_a = s->has_norm; t->holds_a <= may_hold; t->holds_a++)
      try_steps(s, mma, config);
}

static void try_tile(Search *s, const Mma *mma, int64_t m, int64_t n) {
  const Chip *chip = s->chip;
  Config config = {{.m = m,
                    .n = n,
                    .j = 1,
                    .mma_size = mma->size,
                    .mma_depth = mma->depth,
                    .band = chip->band,
                    .k_waves = 1},
                   1};
  int64_t siblings = s->gemm->extents.of[AXIS_S];
  bool fills_most_rows = !mma_reads_lds(mma) || 2 * s->gemm->extents.of[AXIS_M] > mma->size;
  if (fills_most_rows && share_among_waves(chip, mma, siblings, &config.tiling))
    try_waves(s, mma, config);
  for (Part part = PART_A; part <= PART_B && !has_exponents(s->gemm); part++)
    if (s->as_words[part].is_late && share_widening(chip, mma, siblings, part, &config.tiling))
      try_waves(s, mma, config);
}

static int next_side(int side, int step) { return side + (int)smaller(side, step); }

Config choose_gemm_config(const Chip *chip, const Kernel *gemm, int schedule, bool may_split) {
  Nodes a = {};
  nodes_add(&a, gemm->parts[PART_A]);
  RowWork row = row_work_of(&a, gemm->extents.of[AXIS_K]);
  Search search = {chip,
                   gemm,

                   .schedule = schedule,
                   scales_sums(gemm) ? scale_block(gemm) : 0,
                   has_norm(gemm),
                   sums_an_operand(gemm),
                   row.operations + row.bytes,
                   epilogue_loads(gemm),
                   !expr_is_true(loaded_row_bound(gemm)),
                   may_split,
                   .least = INFINITY};
  for (Part part = PART_A; part <= PART_B; part++) {
    search.loaded[part] = with_scales(source_of(gemm, part, side_of(part)), gemm, part);
    search.as_words[part] = with_scales(source_of_words(gemm, part, side_of(part)), gemm, part);
  }
  int most_rows = gemm->extents.of[AXIS_N] <= NARROW ? MAX_ROWS : MAX_SIDE;
  for (int size = MMA_SIZE; size <= chip_largest_mma(chip); size *= 2) {
    const Mma *mma = best_mma(chip, gemm->parts[PART_A], gemm->parts[PART_B], size, search.block);
    int finest = chip->tile_step / (gemm->extents.of[AXIS_S] > 1 || size > MMA_SIZE ? 2 : 1);
    bool has_rows_enough =
        gemm->extents.of[AXIS_M] > (search.as_words[PART_B].is_late ? MMA_SIZE / 2 : MMA_SIZE);
    if (mma_suits(chip, gemm, mma) && (size == MMA_SIZE || (mma_reads_lds(mma) && has_rows_enough)))
      for (int m = MMA_SIZE; m <= most_rows; m = next_side(m, chip->tile_step))
        for (int n = MMA_SIZE; n * gemm->extents.of[AXIS_S] <= (m > MAX_SIDE ? NARROW : MAX_SIDE);
             n = next_side(n, finest))
          try_tile(&search, mma, m, n);
  }
  return search.best;
}
