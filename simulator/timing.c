#include "simulator/timing.h"

#include "simulator/coalescer.h"
#include "simulator/line_cache.h"
#include "simulator/syntax.h"
#include "support/numbers.h"

#include <math.h>
#include <string.h>

// What all families share, in cycles unless named otherwise. docs/simulator.md says which are guesses.
enum {
  TAKEN_BRANCH = 16,
  BARRIER = 20,
  SCALAR_LOAD = 40,
  LDS_QUEUE_ENTRIES = 8, // for each pair of SIMDs
  L1_QUEUE_ENTRIES = 12,
  L1_BYTES_IN_FLIGHT = 32 << 10,
  WRITE_BACK_LATENCY = 800,
  HBM_BYTES_PER_L1_CYCLE = 20, // what one L1 gets with the chip to itself
  MAX_HALVES = 2,
  HISTORY = 256, // requests that a queue remembers
};

// What a SIMD issues to. Its waves issue together if they need different ports.
typedef enum { PORT_NONE, PORT_SCALAR, PORT_VECTOR, PORT_LDS, PORT_MEMORY, PORT_COUNT } Port;

// What an instruction may hold for longer than its port.
typedef enum { PIPE_NONE, PIPE_MATRIX, PIPE_TRANSCENDENTAL, PIPE_COUNT } Pipe;

typedef struct {
  Port port;
  int cycles; // for which it holds its port
  Pipe pipe;
  int pipe_cycles;
  int result_cycles; // until its VGPRs can be read
} Cost;

// The times of the latest requests, which never fall.
typedef struct {
  int64_t at[HISTORY], count;
} Times;

static void remember(Times *times, int64_t time) { times->at[times->count++ % HISTORY] = time; }

// When all but the latest `left` requests are through.
static int64_t all_but(const Times *times, int64_t left) {
  return left < times->count ? times->at[(times->count - left - 1) % HISTORY] : 0;
}

typedef struct {
  int64_t time;
  Spent cause;
} Moment;

static Moment later(Moment moment, int64_t time, Spent cause) {
  return time > moment.time ? (Moment){time, cause} : moment;
}

typedef struct {
  const TraceStep *next, *end;
  const uint64_t *requests; // from those of its next step on
  int copy, simd, half, priority;
  bool has_signalled, at_barrier;
  int64_t barrier_opens;         // the one that it last signalled, once all have
  int64_t free;                  // when its last instruction has issued
  Moment ready;                  // when its next one could, if no unit were busy
  Times counters[COUNTER_COUNT]; // when each request completes
  int64_t written[REGISTER_COUNT], all_written;
} Runner;

// The LDS and the L1 of a compute unit, or of one of its halves.
typedef struct {
  int64_t lds, l1; // when each is free
  LineCache l1_lines;
  Times l1_queue, l1_returns;
  int l1_bytes[HISTORY], l1_bytes_in_flight;
  int64_t l1_returned;
} UnitHalf;

typedef struct {
  const Dispatch *dispatch;
  const Family *family;
  const Cost *costs;
  Runner *runners; // copy after copy
  int count;
  int64_t ports[SIMDS][PORT_COUNT], pipes[SIMDS][PIPE_COUNT]; // when each is free
  UnitHalf halves[MAX_HALVES];
  double l2, hbm;
  int64_t last_atomic;
  Times lds_queues[SIMDS / 2];
  double l2_requests, l2_cycles_per_request;
  double hbm_bytes, hbm_bytes_per_cycle, hbm_bytes_per_byte_read;
  Profile profile;
} ComputeUnit;

// A workgroup that does not spread over the halves of a compute unit must fit in one of them.
Occupancy occupancy_of(const Dispatch *dispatch) {
  const Processor *processor = dispatch->processor;
  const Family *family = processor->family;
  int homes = family->halves / dispatch->halves;
  int64_t registers = round_up(dispatch->kernel->vector_registers, family->register_granule);
  int64_t waves =
      SIMDS / homes * smaller(family->waves_per_simd, family->registers_per_simd_lane / registers);
  int64_t fit = waves / dispatch->waves, lds_bytes = (int64_t)processor->lds_bytes * dispatch->halves;
  if (dispatch->lds_bytes)
    fit = smaller(fit, lds_bytes / round_up(dispatch->lds_bytes, processor->lds_granule_bytes));
  fit *= homes;
  return (Occupancy){(int)smaller(dispatch->workgroups, processor->compute_units),
                     (int)smaller(larger(fit, 1), ceil_div(dispatch->workgroups, processor->compute_units))};
}

static Cost matrix_cost(const Processor *processor, const Instruction *instruction) {
  int cycles = PASS_CYCLES * instruction->passes;
  int blocked = instruction->traits & TRAIT_F32_MATRIX ? cycles : processor->matrix_blocks_vector_cycles;
  return (Cost){.port = PORT_VECTOR,
                .cycles = (int)smaller(blocked, cycles),
                .pipe = PIPE_MATRIX,
                .pipe_cycles = cycles,
                .result_cycles = cycles + processor->family->pace.matrix_latency};
}

static Cost transcendental_cost(const Processor *processor, int least_cycles) {
  const Pace *pace = &processor->family->pace;
  int cycles = (int)larger(processor->transcendental_cycles, least_cycles);
  return (Cost){.port = PORT_VECTOR,
                .cycles = pace->has_transcendental_pipe ? least_cycles : cycles,
                .pipe = PIPE_TRANSCENDENTAL,
                .pipe_cycles = cycles,
                .result_cycles = cycles + pace->transcendental_latency};
}

static Cost vector_cost(const Processor *processor, const Instruction *instruction) {
  const Pace *pace = &processor->family->pace;
  const char *mnemonic = instruction->mnemonic;
  int cycles = strstr(mnemonic, "_f64") ? pace->f64 : pace->issue;
  if (instruction->traits & TRAIT_TRANSCENDENTAL)
    return transcendental_cost(processor, cycles);
  if (name_listed("v_mul_lo_u32 v_mul_hi_u32 v_mul_hi_i32 v_mad_u64_u32 v_mad_i64_i32 v_mad_co_u64_u32 "
                  "v_mad_co_i64_i32",
                  mnemonic))
    cycles = pace->slow_multiply;
  bool excludes_matrix = name_listed("v_pk_add_f32 v_pk_mul_f32 v_pk_fma_f32", mnemonic);
  return (Cost){.port = PORT_VECTOR,
                .cycles = cycles,
                .pipe = excludes_matrix ? PIPE_MATRIX : PIPE_NONE,
                .pipe_cycles = cycles,
                .result_cycles = cycles + pace->vector_latency};
}

static Cost cost_of(const Processor *processor, const Instruction *instruction) {
  uint64_t traits = instruction->traits;
  int issue = processor->family->pace.issue;
  if (traits & TRAIT_MATRIX)
    return matrix_cost(processor, instruction);
  if (traits & TRAIT_VALU)
    return vector_cost(processor, instruction);
  if (traits & TRAIT_LDS_UNIT)
    return (Cost){PORT_LDS, issue};
  if (traits & (TRAIT_VECTOR_MEMORY | TRAIT_WRITES_BACK | TRAIT_INVALIDATES))
    return (Cost){PORT_MEMORY, issue};
  return (Cost){traits & TRAIT_SALU || instruction->queue == QUEUE_SCALAR ? PORT_SCALAR : PORT_NONE, issue};
}

static const Instruction *next_instruction(const ComputeUnit *unit, const Runner *runner) {
  return &unit->dispatch->program.at[runner->next->instruction];
}

static Moment wait_for_data(const Runner *runner, WaitCounts counts, Moment ready) {
  static const struct {
    Counter counter;
    Spent cause;
  } causes[] = {{COUNTER_LDS, SPENT_ON_LDS_DATA},
                {COUNTER_SCALAR, SPENT_ON_LDS_DATA},
                {COUNTER_VECTOR, SPENT_ON_MEMORY_DATA},
                {COUNTER_STORE, SPENT_ON_MEMORY_DATA}};
  for (int i = 0; i < COUNT(causes); i++) {
    Counter counter = causes[i].counter;
    ready = later(ready, all_but(&runner->counters[counter], counts.left[counter]), causes[i].cause);
  }
  return ready;
}

// What the next instruction waits for within its own wave.
static void look_ahead(const ComputeUnit *unit, Runner *runner) {
  if (runner->next == runner->end)
    return;
  const Instruction *instruction = next_instruction(unit, runner);
  Moment ready = {runner->free, SPENT_ISSUING};
  for (const RegisterUse *use = instruction->uses; use < instruction->uses + instruction->use_count; use++)
    for (int i = use->first; use->role & ROLE_READ && i < use->first + use->count; i++)
      ready = later(ready, runner->written[i], SPENT_ON_OPERANDS);
  if (instruction->traits & TRAIT_WAITS_FOR_ALU && alu_waits(instruction) & ALU_WAIT_VGPRS)
    ready = later(ready, runner->all_written, SPENT_ON_OPERANDS);
  if (instruction->traits & TRAIT_WAITS)
    ready = wait_for_data(runner, wait_counts(instruction), ready);
  runner->ready = ready;
}

static Moment earliest_start(const ComputeUnit *unit, const Runner *runner) {
  static const Spent causes[PORT_COUNT] = {[PORT_SCALAR] = SPENT_ON_SCALAR_UNIT,
                                           [PORT_VECTOR] = SPENT_ON_VECTOR_UNIT,
                                           [PORT_LDS] = SPENT_ON_LDS_QUEUE,
                                           [PORT_MEMORY] = SPENT_ON_MEMORY_QUEUE};
  Cost cost = unit->costs[runner->next->instruction];
  Moment start = runner->ready;
  if (cost.pipe)
    start = later(start, unit->pipes[runner->simd][cost.pipe],
                  cost.pipe == PIPE_MATRIX ? SPENT_ON_MATRIX_PIPE : SPENT_ON_VECTOR_UNIT);
  if (cost.port == PORT_LDS)
    start =
        later(start, all_but(&unit->lds_queues[runner->simd / 2], LDS_QUEUE_ENTRIES - 1), causes[cost.port]);
  if (cost.port == PORT_MEMORY)
    start =
        later(start, all_but(&unit->halves[runner->half].l1_queue, L1_QUEUE_ENTRIES - 1), causes[cost.port]);
  return cost.port ? later(start, unit->ports[runner->simd][cost.port], causes[cost.port]) : start;
}

// A counter falls in the order of issue.
static void expect(Times *counter, int64_t time) { remember(counter, larger(time, all_but(counter, 0))); }

// This, and the two that use L1, return when the access completes.
static int64_t use_lds(ComputeUnit *unit, const Runner *runner, int cycles, int64_t now) {
  UnitHalf *half = &unit->halves[runner->half];
  half->lds = larger(now, half->lds) + cycles;
  unit->profile.busy[UNIT_LDS] += cycles;
  remember(&unit->lds_queues[runner->simd / 2], half->lds);
  return half->lds + unit->family->pace.lds_latency;
}

static double latency_of(const ComputeUnit *unit, const Instruction *instruction, double hbm_share) {
  if (instruction->traits & TRAIT_ATOMIC)
    return unit->dispatch->processor->atomic_cycles;
  if (instruction->traits & TRAIT_WRITES_BACK)
    return WRITE_BACK_LATENCY;
  const Pace *pace = &unit->family->pace;
  return pace->cache_latency + hbm_share * (pace->hbm_latency - pace->cache_latency);
}

static int64_t invalidate_l1(ComputeUnit *unit, const Runner *runner, int64_t now) {
  UnitHalf *half = &unit->halves[runner->half];
  half->l1 = larger(now, half->l1) + unit->family->pace.invalidate;
  unit->profile.busy[UNIT_L1] += unit->family->pace.invalidate;
  line_cache_clear(&half->l1_lines);
  return half->l1;
}

// Copies stand for other workgroups, so they share L1's room and none of its lines.
static int count_misses(UnitHalf *half, const Runner *runner, int lines) {
  enum { ADDRESS_BITS = 48 };
  int misses = 0;
  for (int i = 0; i < lines; i++)
    misses +=
        line_cache_misses(&half->l1_lines, runner->requests[i] | (uint64_t)runner->copy << ADDRESS_BITS);
  return misses;
}

static double hbm_bytes_per_byte(const ComputeUnit *unit, TraceStep step, bool stores) {
  if (!step.amount)
    return 0;
  return stores ? 1 : unit->hbm_bytes_per_byte_read;
}

// An access passes L1, a request in each cycle, once there is room for what it moves to or from L2: its
// misses, or all that it stores. Those then wait for L2's bandwidth, and its share from HBM for that of HBM.
static int64_t use_memory(ComputeUnit *unit, Runner *runner, const Instruction *instruction, TraceStep step,
                          int64_t now) {
  UnitHalf *half = &unit->halves[runner->half];
  bool stores = instruction->traits & TRAIT_STORES;
  int l2_requests = stores ? step.requests : count_misses(half, runner, step.requests);
  int bytes = l2_requests * request_bytes(unit->dispatch->processor, stores);
  runner->requests += step.requests;

  int64_t start = larger(now, half->l1);
  while (half->l1_bytes_in_flight + bytes > L1_BYTES_IN_FLIGHT ||
         half->l1_returns.count - half->l1_returned == HISTORY) {
    start = larger(start, half->l1_returns.at[half->l1_returned % HISTORY]);
    half->l1_bytes_in_flight -= half->l1_bytes[half->l1_returned++ % HISTORY];
  }
  int64_t l1_cycles = larger(instruction->unit_cycles, step.requests);
  half->l1 = start + l1_cycles;
  unit->profile.busy[UNIT_L1] += l1_cycles;
  remember(&half->l1_queue, half->l1);

  unit->l2 = fmax(unit->l2, (double)start) + l2_requests * unit->l2_cycles_per_request;
  unit->l2_requests += l2_requests;

  double share = hbm_bytes_per_byte(unit, step, stores);
  unit->hbm = fmax(unit->hbm, (double)start) + share * step.amount / unit->hbm_bytes_per_cycle;
  unit->hbm_bytes += share * step.amount;

  double served = fmax((double)half->l1, fmax(unit->l2, unit->hbm));
  int64_t done = (int64_t)(served + latency_of(unit, instruction, fmin(1, share)));
  half->l1_bytes[half->l1_returns.count % HISTORY] = bytes;
  half->l1_bytes_in_flight += bytes;
  expect(&half->l1_returns, done);
  return done;
}

static void stall(ComputeUnit *unit, uint32_t instruction, Spent cause, int64_t cycles) {
  unit->profile.spent[cause] += cycles;
  unit->profile.stalls[instruction] += cycles;
}

static void leave_barrier(ComputeUnit *unit, Runner *runner) {
  int64_t time = larger(runner->free, runner->barrier_opens);
  stall(unit, runner->next[-1].instruction, SPENT_AT_BARRIERS, time - runner->free);
  runner->at_barrier = false;
  runner->free = time;
  look_ahead(unit, runner);
}

// The last wave of a workgroup to signal, or to end, lets the others go on.
static void open_barrier(ComputeUnit *unit, const Runner *latest) {
  int waves = unit->dispatch->waves;
  Runner *first = unit->runners + (latest - unit->runners) / waves * waves;
  for (const Runner *runner = first; runner < first + waves; runner++)
    if (!runner->has_signalled && runner->next != runner->end)
      return;
  int64_t time = latest->free + BARRIER;
  for (Runner *runner = first; runner < first + waves; runner++) {
    if (!runner->has_signalled)
      continue;
    runner->has_signalled = false;
    runner->barrier_opens = time;
    if (runner->at_barrier)
      leave_barrier(unit, runner);
  }
}

static void start_access(ComputeUnit *unit, Runner *runner, const Instruction *instruction, TraceStep step,
                         int64_t now) {
  int64_t done;
  if (instruction->queue == QUEUE_SCALAR)
    done = now + SCALAR_LOAD;
  else if (instruction->traits & TRAIT_LDS_UNIT)
    done = use_lds(unit, runner, instruction->unit_cycles + (int)step.amount, now);
  else if (instruction->traits & TRAIT_INVALIDATES)
    done = invalidate_l1(unit, runner, now);
  else
    done = use_memory(unit, runner, instruction, step, now);
  if (instruction->queue != QUEUE_NONE)
    expect(&runner->counters[unit->family->queues[instruction->queue].counter], done);
}

static void start_arithmetic(ComputeUnit *unit, Runner *runner, const Instruction *instruction, Cost cost,
                             int64_t now) {
  if (cost.port == PORT_VECTOR) {
    unit->profile.busy[UNIT_MATRIX] += instruction->traits & TRAIT_MATRIX ? cost.pipe_cycles : 0;
    unit->profile.busy[UNIT_VECTOR] += cost.cycles;
    runner->all_written = larger(runner->all_written, now + cost.result_cycles);
  }
  for (const RegisterUse *use = instruction->uses; use < instruction->uses + instruction->use_count; use++) {
    int64_t done = now + (use->first >= FIRST_VGPR ? cost.result_cycles : unit->family->pace.scalar_result);
    for (int i = use->first; use->role & ROLE_WRITTEN && i < use->first + use->count; i++)
      runner->written[i] = done;
  }
}

static void occupy_units(ComputeUnit *unit, Runner *runner, const Instruction *instruction, TraceStep step,
                         int64_t now) {
  Cost cost = unit->costs[step.instruction];
  unit->ports[runner->simd][cost.port] = now + cost.cycles;
  unit->pipes[runner->simd][cost.pipe] = now + cost.pipe_cycles;
  if (instruction->queue != QUEUE_NONE || cost.port == PORT_MEMORY)
    start_access(unit, runner, instruction, step, now);
  else
    start_arithmetic(unit, runner, instruction, cost, now);
}

static void issue(ComputeUnit *unit, Runner *runner, Moment start) {
  const Instruction *instruction = next_instruction(unit, runner);
  TraceStep step = *runner->next++;
  stall(unit, step.instruction, runner->ready.cause, runner->ready.time - runner->free);
  stall(unit, step.instruction, start.cause, start.time - runner->ready.time);
  occupy_units(unit, runner, instruction, step, start.time);
  bool jumps = runner->next != runner->end && runner->next->instruction != step.instruction + 1;
  int cycles = jumps ? TAKEN_BRANCH : unit->family->pace.issue * instruction->wait_states;
  unit->profile.spent[SPENT_ISSUING] += cycles;
  runner->free = start.time + cycles;
  if (instruction->traits & TRAIT_SETS_PRIORITY)
    runner->priority = priority_set_by(instruction);
  if (instruction->traits & TRAIT_ATOMIC && step.amount)
    unit->last_atomic = start.time;
  runner->at_barrier = instruction->traits & TRAIT_BARRIER;
  if (instruction->traits & TRAIT_SIGNALS)
    runner->has_signalled = true;
  if (instruction->traits & TRAIT_SIGNALS || runner->next == runner->end)
    open_barrier(unit, runner);
  if (runner->at_barrier && !runner->has_signalled)
    leave_barrier(unit, runner);
  look_ahead(unit, runner);
}

// Of the waves that can start first, the one of the highest priority does, and of those the oldest.
static int64_t run_to_end(ComputeUnit *unit) {
  for (int64_t end = 0;;) {
    Runner *chosen = nullptr;
    Moment first = {INT64_MAX};
    for (Runner *runner = unit->runners; runner < unit->runners + unit->count; runner++) {
      if (runner->at_barrier || runner->next == runner->end || runner->ready.time > first.time)
        continue;
      Moment start = earliest_start(unit, runner);
      if (start.time < first.time ||
          (start.time == first.time && chosen && runner->priority > chosen->priority)) {
        chosen = runner;
        first = start;
      }
    }
    if (!chosen) // stores drain behind the next workgroup, but keep their bandwidth
      return larger(end, (int64_t)fmax(unit->l2, unit->hbm));
    issue(unit, chosen, first);
    end = larger(end, chosen->free);
  }
}

static int64_t distinct_lines_read(Arena *arena, const Workgroup *group) {
  const Wave *end = group->waves + group->dispatch->waves;
  int64_t room = 1;
  for (const Wave *wave = group->waves; wave < end; wave++)
    room += wave->requests.count;
  LineCache seen = line_cache_create(arena, room);
  int64_t lines = 0;
  for (const Wave *wave = group->waves; wave < end; wave++) {
    int first = 0;
    for (const TraceStep *step = wave->trace.at; step < wave->trace.at + wave->trace.count; step++) {
      bool stores = group->code[step->instruction].traits & TRAIT_STORES;
      for (int i = 0; !stores && i < step->requests; i++)
        lines += line_cache_misses(&seen, wave->requests.at[first + i]);
      first += step->requests;
    }
  }
  return lines;
}

// L2 is taken to be large enough that each byte of the launch's buffers comes from HBM once. Each workgroup
// fetches an equal share of them, but no more than the lines that it reads. Its stores count towards that
// share, so bytes that the launch stores and then loads are charged once.
static double hbm_bytes_read(Arena *arena, const Workgroup *group) {
  const Dispatch *dispatch = group->dispatch;
  const MemoryRegion *regions = dispatch->memory->regions.at + REGION_FIRST_BUFFER;
  double bytes = 0;
  for (int i = 0; i < dispatch->memory->regions.count - REGION_FIRST_BUFFER; i++)
    bytes += launch_takes(dispatch->launch, i) ? (double)regions[i].size : 0;
  double each = bytes / (double)dispatch->workgroups - (double)group->counts.global_bytes_written;
  return fmin(fmax(0, each), (double)(distinct_lines_read(arena, group) * dispatch->processor->line_bytes));
}

static void add_profile(const ComputeUnit *unit, int copies, int64_t weight, Profile *profile) {
  int halves = unit->family->halves;
  const int instances[UNIT_COUNT] = {[UNIT_MATRIX] = SIMDS, [UNIT_VECTOR] = SIMDS, [UNIT_LDS] = halves,
                                     [UNIT_L1] = halves,    [UNIT_L2] = 1,         [UNIT_HBM] = 1};
  for (Unit i = 0; i < UNIT_COUNT; i++)
    profile->busy[i] += weight * (unit->profile.busy[i] / copies / instances[i]);
  for (Spent i = 0; i < SPENT_COUNT; i++)
    profile->spent[i] += weight * (unit->profile.spent[i] / copies);
  for (int i = 0; i < unit->dispatch->program.count; i++)
    profile->stalls[i] += weight * (unit->profile.stalls[i] / copies);
}

// The copies go to their homes in turn, and there the waves go to the SIMDs in turn.
static void seat(ComputeUnit *unit, int index) {
  Runner *runner = &unit->runners[index];
  int waves = unit->dispatch->waves, homes = unit->family->halves / unit->dispatch->halves,
      simds = SIMDS / homes;
  runner->copy = index / waves;
  runner->simd = runner->copy % homes * simds + (runner->copy / homes * waves + index % waves) % simds;
  runner->half = runner->simd * unit->family->halves / SIMDS;
}

Elapsed time_workgroup(const Workgroup *group, int copies, int64_t weight, Profile *profile) {
  const Dispatch *dispatch = group->dispatch;
  const Processor *processor = dispatch->processor;
  Arena arena = {};
  Cost *costs = NEW(&arena, Cost, dispatch->program.count);
  for (int i = 0; i < dispatch->program.count; i++)
    costs[i] = cost_of(processor, &dispatch->program.at[i]);
  ComputeUnit unit = {.dispatch = dispatch,
                      .family = processor->family,
                      .costs = costs,
                      .runners = NEW(&arena, Runner, copies * dispatch->waves),
                      .count = copies * dispatch->waves};
  unit.profile.stalls = NEW(&arena, int64_t, dispatch->program.count);
  for (int i = 0; i < unit.family->halves; i++)
    unit.halves[i].l1_lines = line_cache_create(&arena, processor->l1_bytes / processor->line_bytes);
  int64_t units_per_die = ceil_div(occupancy_of(dispatch).compute_units, processor->dies);
  unit.l2_cycles_per_request = (double)units_per_die / processor->l2_channels;
  unit.hbm_bytes_per_byte_read =
      hbm_bytes_read(&arena, group) / fmax(1, (double)group->counts.global_bytes_read);
  unit.hbm_bytes_per_cycle =
      fmin(HBM_BYTES_PER_L1_CYCLE * unit.family->halves,
           (double)processor->hbm_bytes_per_cycle / occupancy_of(dispatch).compute_units);
  for (int i = 0; i < unit.count; i++) {
    const Wave *wave = &group->waves[i % dispatch->waves];
    unit.runners[i].next = wave->trace.at;
    unit.runners[i].end = wave->trace.at + wave->trace.count;
    unit.runners[i].requests = wave->requests.at;
    seat(&unit, i);
  }
  int64_t cycles = run_to_end(&unit);
  unit.profile.busy[UNIT_L2] =
      (int64_t)(unit.l2_requests * processor->compute_units / (processor->dies * processor->l2_channels));
  unit.profile.busy[UNIT_HBM] =
      (int64_t)(unit.hbm_bytes * processor->compute_units / processor->hbm_bytes_per_cycle);
  add_profile(&unit, copies, weight, profile);
  arena_free(&arena);
  return (Elapsed){.cycles = cycles, .after_arrival = cycles - unit.last_atomic};
}
