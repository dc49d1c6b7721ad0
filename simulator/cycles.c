// The cycle model, for a launch: deals its workgroups out over the compute units, and sums their profiles.
#include "simulator/crew.h"

#include "simulator/atomics.h"
#include "support/numbers.h"

#include <stdlib.h>

static const int64_t launch_nanoseconds = 5000;

void tally_cycles(const Crew *crew, Worker *worker, int64_t times) {
  if (!crew->durations)
    return;
  int residents = occupancy_of(crew->dispatch).residents;
  Elapsed in_company = time_workgroup(worker->group, residents, times, &worker->profile);
  Elapsed alone = residents > 1 ? time_workgroup(worker->group, 1, 0, &worker->profile) : in_company;
  crew->durations[worker->group->index] = (Duration){
      .alone = alone.cycles, .in_company = in_company.cycles, .after_arrival = alone.after_arrival};
}

// A workgroup's last atomic.
typedef struct {
  uintptr_t counter;
  int64_t time, cycles_after;
} Meeting;

typedef LIST(Meeting) Meetings;

static int by_counter(const void *left, const void *right) {
  const Meeting *a = left, *b = right;
  return (a->counter > b->counter) - (a->counter < b->counter);
}

// The simulator lets the workgroup of the highest number arrive last, and a GPU the slowest. So the longest
// work that follows any arrival at a counter starts at the latest of them.
static int64_t end_of_meetings(Meetings meetings) {
  if (meetings.count)
    qsort(meetings.at, (size_t)meetings.count, sizeof(Meeting), by_counter);
  int64_t end = 0;
  Meeting worst = {};
  for (int i = 0; i < meetings.count; i++) {
    Meeting meeting = meetings.at[i];
    if (meeting.counter != worst.counter)
      worst = meeting;
    worst.time = larger(worst.time, meeting.time);
    worst.cycles_after = larger(worst.cycles_after, meeting.cycles_after);
    end = larger(end, worst.time + worst.cycles_after);
  }
  return end;
}

static void note_meeting(Arena *arena, const Crew *crew, int64_t workgroup, int64_t end, Meetings *meetings) {
  const Atomics *atomics = crew->dispatch->atomics;
  Arrivals arrivals = atomics ? atomics->arrivals[workgroup] : (Arrivals){};
  if (!arrivals.count)
    return;
  int64_t after = crew->durations[workgroup].after_arrival;
  PUSH(arena, *meetings,
       (Meeting){.counter = (uintptr_t)arrivals.at[arrivals.count - 1].counter,
                 .time = end - after,
                 .cycles_after = after});
}

typedef struct {
  int64_t workgroups;
  int64_t work, round_start; // in cycles times residents
} Load;

// Workgroups go to the dies in turn, and there to the compute unit with the least work. A unit's last round
// may be short of workgroups, and then takes less time, but no less than one of them alone.
static int64_t makespan(const Crew *crew) {
  const Processor *processor = crew->dispatch->processor;
  int residents = occupancy_of(crew->dispatch).residents,
      per_die = processor->compute_units / processor->dies;
  Arena arena = {};
  Load *loads = NEW(&arena, Load, processor->compute_units);
  Meetings meetings = {};
  int64_t end = 0;
  for (int64_t i = 0; i < crew->dispatch->workgroups; i++) {
    Load *die = loads + i % processor->dies * per_die, *least = die;
    for (Load *load = die; load < die + per_die; load++)
      least = load->work < least->work ? load : least;
    if (least->workgroups++ % residents == 0)
      least->round_start = least->work;
    least->work += crew->durations[i].in_company;
    int64_t own_end =
        larger(least->work, least->round_start + crew->durations[i].alone * residents) / residents;
    note_meeting(&arena, crew, i, own_end, &meetings);
    end = larger(end, own_end);
  }
  end = larger(end, end_of_meetings(meetings));
  arena_free(&arena);
  return end;
}

static void rank_stall(Arena *arena, const Instruction *instruction, double share, Stall *ranks) {
  int rank = LONGEST_STALLS;
  for (; rank > 0 && share > ranks[rank - 1].share; rank--)
    if (rank < LONGEST_STALLS)
      ranks[rank] = ranks[rank - 1];
  if (rank < LONGEST_STALLS)
    ranks[rank] = (Stall){
        .offset = instruction->offset, .text = arena_printf(arena, "%s", instruction->text), .share = share};
}

CycleModel crew_cycles(Arena *arena, const Crew *crew) {
  const Dispatch *dispatch = crew->dispatch;
  const Processor *processor = dispatch->processor;
  const Worker *workers = crew->workers.at, *end = workers + crew->workers.count;
  Occupancy occupancy = occupancy_of(dispatch);
  CycleModel model = {.launch_cycles = launch_nanoseconds * processor->megahertz / 1000,
                      .megahertz = processor->megahertz,
                      .workgroups = dispatch->workgroups,
                      .compute_units = occupancy.compute_units,
                      .residents = occupancy.residents};
  model.cycles = model.launch_cycles + makespan(crew);
  double wave_cycles = 0;
  for (const Worker *worker = workers; worker < end; worker++) {
    for (Unit i = 0; i < UNIT_COUNT; i++)
      model.busy[i] += (double)worker->profile.busy[i];
    for (Spent i = 0; i < SPENT_COUNT; i++) {
      model.spent[i] += (double)worker->profile.spent[i];
      wave_cycles += (double)worker->profile.spent[i];
    }
  }
  for (Unit i = 0; i < UNIT_COUNT; i++)
    model.busy[i] /= (double)model.cycles * processor->compute_units;
  for (Spent i = 0; i < SPENT_COUNT; i++)
    model.spent[i] /= wave_cycles;
  for (int i = 0; i < dispatch->program.count; i++) {
    int64_t cycles = 0;
    for (const Worker *worker = workers; worker < end; worker++)
      cycles += worker->profile.stalls[i];
    rank_stall(arena, &dispatch->program.at[i], (double)cycles / wave_cycles, model.stalls);
  }
  return model;
}

const char *unit_name(Unit unit) {
  static const char *const names[UNIT_COUNT] = {[UNIT_MATRIX] = "matrix pipe",
                                                [UNIT_VECTOR] = "vector unit",
                                                [UNIT_LDS] = "LDS",
                                                [UNIT_L1] = "L1",
                                                [UNIT_L2] = "L2",
                                                [UNIT_HBM] = "HBM"};
  return names[unit];
}

const char *spent_name(Spent spent) {
  static const char *const names[SPENT_COUNT] = {
      [SPENT_ISSUING] = "issuing",
      [SPENT_ON_MATRIX_PIPE] = "matrix pipe",
      [SPENT_ON_VECTOR_UNIT] = "vector unit",
      [SPENT_ON_SCALAR_UNIT] = "scalar unit",
      [SPENT_ON_OPERANDS] = "operands",
      [SPENT_ON_LDS_QUEUE] = "LDS queue",
      [SPENT_ON_LDS_DATA] = "lgkmcnt",
      [SPENT_ON_MEMORY_QUEUE] = "memory queue",
      [SPENT_ON_MEMORY_DATA] = "vmcnt",
      [SPENT_AT_BARRIERS] = "barriers",
  };
  return names[spent];
}

const char *model_bound(const CycleModel *model) {
  Unit busiest = 0;
  for (Unit i = 0; i < UNIT_COUNT; i++)
    busiest = model->busy[i] > model->busy[busiest] ? i : busiest;
  if (model->busy[busiest] >= 0.5)
    return unit_name(busiest);
  return 2 * model->launch_cycles >= model->cycles ? "launch overhead" : "latency";
}
