#include "transforms/gridwise/gemm_time.h"

#include "support/numbers.h"
#include "transforms/gridwise/accesses.h"
#include "transforms/gridwise/cycles.h"
#include "transforms/gridwise/tiling.h"

#include <math.h>

enum {
  SETTING_UP_CYCLES = 300, // for a workgroup, and the addresses of its copies
  MERGE_CYCLES = 150,      // of the waves along K
  STORED_BYTES_PER_CYCLE = 16,
  WAVE_BYTES_PER_CYCLE = 10, // that one wave can copy, read and multiply, if it uses each byte once
  MAX_CHEAP_COLUMNS = 64,
};

GemmTraits traits_of(const Kernel *gemm) {
  Nodes a = {};
  nodes_add(&a, gemm->regions[REGION_A]);
  RowWork row = row_work_of(&a, gemm->extents.of[AXIS_K]);
  GemmTraits traits = {.row_operations = row.operations + row.bytes,
                       .may_skip_tiles = !expr_is_true(loaded_row_bound(gemm))};
  int columns = 0;
  Accesses accesses = accesses_of(gemm);
  for (const Access *access = accesses.at; access < accesses.at + accesses.count; access++) {
    Uses uses = access->is_write ? 0 : access->read->index->uses;
    if (uses & USES(AXIS_N) && uses & USES(AXIS_M))
      traits.result_bytes += type_bytes(access->read->type);
    else if (uses & USES(AXIS_N) && ++columns > 1) // the first is a bias
      traits.column_bytes += type_bytes(access->read->type);
  }
  return traits;
}

static int64_t tiles_of(const Kernel *gemm, const Tiling *t) {
  const Extents *pieces = gemm->pieces.count ? gemm->pieces.at : &gemm->extents;
  int64_t tiles = 0;
  for (const Extents *piece = pieces; piece < pieces + larger(gemm->pieces.count, 1); piece++)
    tiles += piece->of[AXIS_G] * ceil_div(piece->of[AXIS_M], t->m) * ceil_div(piece->of[AXIS_N], t->n);
  return tiles;
}

// How the workgroups fall on the busiest compute unit.
typedef struct {
  int64_t workgroups; // of the whole launch
  int64_t each;       // of those, this unit's
  int64_t together;   // that would fit on it at once
  int64_t resident;   // that are on it at once
  double trips;       // of one
} Occupancy;

static Occupancy occupancy_of(const Candidate *c, const Trip *trip, int64_t split) {
  const Chip *chip = c->chip;
  const Tiling *t = c->tiling;
  int64_t by_lds = chip_unit_lds_bytes(chip) / tiling_lds_bytes(chip, c->gemm, t);
  int64_t by_registers = chip->registers / trip->registers * chip->simds / tiling_waves(t);
  int64_t walked = walked_tiles(c->gemm, t);
  Occupancy o = {.workgroups = ceil_div(tiles_of(c->gemm, t), walked) * split,
                 .together = trip->has_producer ? 1 : larger(1, smaller(by_lds, by_registers)),
                 .trips = (double)(walked * ceil_div(ceil_div(c->gemm->extents.of[AXIS_K], split), t->k))};
  o.each = ceil_div(o.workgroups, chip->compute_units);
  o.resident = smaller(o.each, o.together);
  return o;
}

static bool has_few_rows(const Candidate *c) { return c->gemm->extents.of[AXIS_M] <= MAX_FEW_ROWS; }

static bool misses_producer(const Candidate *c, const Trip *trip) {
  return c->chip->producer_waves && !trip->has_producer && !has_few_rows(c);
}

// Codes come in fast enough that their copies and their scales need some of the cache.
static bool streams_codes(const Candidate *c) {
  return widens_codes(c) && has_few_rows(c) && c->chip->cache_shares_lds;
}

// For a handful of rows, the best tile measures the same at every size: narrow, with all its waves along a
// long K, and small enough that several workgroups share a compute unit. Its rows then take whole sectors of
// scales.
static bool has_shape_for_handful(const Candidate *c) {
  enum { MAX_COLUMNS = 32, SLOT_BYTES = 16 << 10 };
  const Tiling *t = c->tiling;
  bool has_all_waves = tiling_waves(t) == 2 * (int64_t)c->chip->simds;
  bool has_long_rows = !c->sources[REGION_B].is_strided && 2 * t->k <= c->gemm->extents.of[AXIS_K];
  return t->n <= MAX_COLUMNS && has_all_waves && has_long_rows && t->slots == 2 &&
         source_bytes(c->sources[REGION_B], t->n * t->k) == SLOT_BYTES;
}

// What a tiling loses on a chip whose best instruction reads LDS by itself.
static double with_misfits(const Candidate *c, const Trip *trip, const Occupancy *o, double cycles) {
  const Tiling *t = c->tiling;
  Source b = c->sources[REGION_B];
  int side = c->mma->form->side;
  if (misses_producer(c, trip) && o->resident == 1) // nothing hides its waits
    cycles *= 1.25;
  bool reads_b_twice = mma_is_for_group(c->mma) && t->n_waves == 1 && t->m / t->m_waves > side;
  if (reads_b_twice)
    cycles *= trip->has_producer || t->n <= MAX_CHEAP_COLUMNS ? 1.03 : 1.3;
  bool cuts_lines = mma_reads_lds(c->mma) && !b.is_late && source_bytes(b, t->n) % LINE_BYTES;
  if (cuts_lines) // when it stores, and perhaps when it loads
    cycles *= b.is_strided ? 1.1 : 1.02;
  bool loads_fragments = c->chip->producer_waves && !mma_reads_lds(c->mma) && !has_few_rows(c);
  bool could_read_in_passing = t->n > side && type_bits(c->gemm->regions[REGION_B]->type) == 16;
  return loads_fragments && could_read_in_passing ? cycles * 1.2 : cycles;
}

static double trip_cycles(const Candidate *c, const Trip *trip, const Occupancy *o, int64_t split) {
  const Chip *chip = c->chip;
  const Tiling *t = c->tiling;
  const int64_t *size = c->gemm->extents.of;
  int64_t waves = tiling_waves(t) * o->resident, computing = trip->computing;
  bool overshoots = size[AXIS_K] % (split * t->k) != 0;
  if (widens_codes(c) && overshoots && chip->multiplies_on_vector_unit) // no gap hides the mask of each code
    computing += computing / 2;
  double cycles =
      with_misfits(c, trip, o, trip->cycles) + ((double)computing / (double)smaller(waves, chip->simds));
  if (widens_codes(c) && waves <= chip->simds) // one wave cannot keep a SIMD busy
    cycles *= 1.3;
  bool starves_cache = 4 * tiling_lds_bytes(chip, c->gemm, t) * o->resident > 3 * (int64_t)chip->lds_bytes;
  if (streams_codes(c) && starves_cache)
    cycles *= 1.5;
  if (streams_codes(c) && !trip->has_producer && o->resident == 1) // all its waves wait at each barrier
    cycles *= 1.2;
  double b_bytes = (double)source_bytes(c->sources[REGION_B], size[AXIS_S] * t->n * t->k);
  return has_few_rows(c) ? fmax(cycles, b_bytes / (double)(WAVE_BYTES_PER_CYCLE * waves)) : cycles;
}

// An assembler that schedules the code again starts all of an epilogue's loads at once, even if it must
// spill.
static bool epilogue_spills(const Chip *chip, const GemmTraits *traits, const Tiling *t) {
  enum { LANES_ALONG_ROW = 4 };
  int64_t waves = tiling_waves(t), sums = t->m * t->n / (waves * chip->wave_size);
  int64_t bytes =
      (sums * traits->result_bytes) + (t->n / t->n_waves / LANES_ALONG_ROW * traits->column_bytes);
  return chip->is_reassembled && OTHER_GROUP_REGISTERS + sums + (bytes / 4) > consumer_registers(chip, waves);
}

// What a workgroup spends outside its loop.
static double ending_cycles(const Candidate *c, const GemmTraits *traits, const Trip *trip) {
  const Tiling *t = c->tiling;
  double cycles = ((double)(t->m * t->n) * 2 / STORED_BYTES_PER_CYCLE) + (t->k_waves > 1 ? MERGE_CYCLES : 0);
  bool stores_down_columns = mma_is_for_group(c->mma) && t->n_waves > 1 && !widens_codes(c);
  if (stores_down_columns)
    cycles *= 2;
  if (epilogue_spills(c->chip, traits, t))
    cycles *= 3;
  if (misses_producer(c, trip))
    cycles += SETTING_UP_CYCLES;
  if (streams_codes(c)) // it has nothing to widen until its first codes and scales have come
    cycles += 2 * LOAD_LATENCY;
  if (c->gemm->reduced) // the waves meet, and the next tile starts with nothing in flight
    cycles += MERGE_CYCLES + LOAD_LATENCY;
  return (double)walked_tiles(c->gemm, t) * cycles;
}

// Two kinds of work that hide each other, though never wholly.
static double overlapped(double a, double b) { return fmax(a, b) + (0.2 * fmin(a, b)); }

// Each byte comes from memory once, and from a cache for the other tiles that use it. `active` compute
// units share that work.
static double streaming_cycles(const Candidate *c, int64_t active) {
  const Chip *chip = c->chip;
  const Tiling *t = c->tiling;
  const Source *sources = c->sources;
  const int64_t *size = c->gemm->extents.of, rows[] = {size[AXIS_M], size[AXIS_S] * size[AXIS_N]},
                readers[] = {ceil_div(size[AXIS_N], t->n), ceil_div(size[AXIS_M], t->m)};
  double from_memory = (double)smaller(active * chip->streamed_bytes_per_cycle, chip->memory_bytes_per_cycle),
         from_cache = (double)(active * chip->bytes_per_cycle), cycles = 0;
  for (int i = 0; i < 2; i++) {
    double bytes = (double)(size[AXIS_G] * size[AXIS_K]) * (double)(rows[i] * sources[i].bits) / 8;
    // Memory is slower to give a line in several visits, and a page in many.
    int64_t depth = smaller(8 * LINE_BYTES / sources[i].bits, size[AXIS_K]);
    double slowness = 1;
    if (!sources[i].is_strided && t->k < size[AXIS_K])
      slowness += (0.25 * (double)(ceil_div(depth, t->k) - 1)) +
                  (chip->visit_bytes / (double)source_bytes(sources[i], t->k));
    cycles += bytes * ((slowness / from_memory) + ((double)(readers[i] - 1) / from_cache));
  }
  return cycles;
}

static int64_t trips_in_flight(const Candidate *c, const Trip *trip) {
  if (!trip->is_direct) // registers hold one trip's loads
    return 1;
  int64_t spare_slots = larger(c->tiling->slots - 1, 1);
  bool loads_scales = c->sources[REGION_A].scales + c->sources[REGION_B].scales && !has_exponents(c->gemm);
  return loads_scales ? smaller(spare_slots, 2) : spare_slots; // those are only one trip ahead
}

static double waiting_cycles(const Candidate *c, const GemmTraits *traits, const Trip *trip,
                             const Occupancy *o) {
  const Chip *chip = c->chip;
  double rounds = (double)ceil_div(o->each, o->together), in_flight = (double)trips_in_flight(c, trip);
  double latency = rounds * LOAD_LATENCY * o->trips / in_flight;
  // The busiest compute unit ends last, so the others count only for as much as they take off it.
  double streaming = streaming_cycles(c, ceil_div(o->workgroups, o->each));
  double unevenness = (double)(o->each * smaller(o->workgroups, chip->compute_units)) / (double)o->workgroups;
  streaming *= 1 + (0.25 * (unevenness - 1));
  // Much of the first trips' weights arrives while the launch before ends.
  if (has_few_rows(c) && chip->overlaps_launches)
    streaming *= 1 - (0.5 * fmin(1, in_flight / (rounds * o->trips)));
  double cycles =
      overlapped(latency, streaming) + (rounds * 2 * trip->cycles); // to fill the ring and to drain it
  if (has_few_rows(c) && in_flight == 1) // memory idles from each arrival until the next load is answered
    cycles += 0.5 * latency;
  if (traits->may_skip_tiles) // how many, only the GPU knows, so the last round is half empty
    cycles *= 1 + fmin(0.5 * (double)(o->together * chip->compute_units) / (double)o->workgroups, 0.5);
  return cycles;
}

// By the last workgroup of each tile, or by a launch, whichever is faster.
static double combining_cycles(const Chip *chip, const Kernel *gemm, const Tiling *t, int64_t split) {
  if (split == 1)
    return 0;
  const int64_t *size = gemm->extents.of;
  double each = (double)(split * size[AXIS_S]) * sizeof(float);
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

static double sorting_cycles(const Chip *chip, const Kernel *gemm, const Tiling *t) {
  int64_t sorters = smaller(ceil_div(gemm->extents.of[AXIS_M], t->m), chip->compute_units);
  return gemm->sorting / (double)sorters / lanes_of_waves(chip, tiling_waves(t));
}

double estimated_cycles(const Candidate *c, const GemmTraits *traits, int64_t split) {
  Trip trip = trip_of(c);
  if (isinf(trip.cycles))
    return INFINITY;
  Occupancy o = occupancy_of(c, &trip, split);
  trip.cycles = trip_cycles(c, &trip, &o, split);
  double holding = holding_cycles(c->chip, c->gemm, c->tiling, traits->row_operations) / (double)split;
  double busy = (double)o.each * ((o.trips * trip.cycles) + ending_cycles(c, traits, &trip));
  double cycles = sorting_cycles(c->chip, c->gemm, c->tiling) + ((double)o.each * holding) +
                  overlapped(busy, waiting_cycles(c, traits, &trip, &o)) +
                  combining_cycles(c->chip, c->gemm, c->tiling, split);
  bool is_handful = streams_codes(c) && c->gemm->extents.of[AXIS_M] <= c->mma->form->side / 2;
  return is_handful && split == 1 && has_shape_for_handful(c) ? cycles * 0.6 : cycles;
}
