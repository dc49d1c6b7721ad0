#include "simulator/crew.h"

#include "simulator/atomics.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

enum { MAX_WORKERS = 256 };

typedef struct {
  Crew *crew;
  Task *task;
  void *context;
  int64_t tasks;
  _Atomic int64_t taken, done;
  atomic_bool stop;
} Job;

typedef struct {
  Job *job;
  Worker *worker;
  int64_t failed_task; // or the number of tasks
  pthread_t thread;
} Shift;

static int64_t usable_cores(void) {
#ifdef CPU_COUNT
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0)
    return CPU_COUNT(&cores);
#endif
  return sysconf(_SC_NPROCESSORS_ONLN);
}

bool crew_hire(Arena *arena, Crew *crew, Error *error) {
  int64_t wanted = crew->options->threads > 0 ? crew->options->threads : usable_cores();
  bool models = crew->options->model_cycles || crew->options->estimate;
  if (models && !(crew->durations = NEW(arena, Duration, crew->dispatch->workgroups)))
    return fail(error, "out of memory for a model of %lld workgroups", (long long)crew->dispatch->workgroups);
  do {
    Worker worker = {.group = workgroup_create(arena, crew->dispatch),
                     .totals = {NEW(arena, InstructionCount, crew->dispatch->program.count)},
                     .profile.stalls = NEW(arena, int64_t, crew->dispatch->program.count)};
    if (!worker.group || !worker.totals.instructions)
      return fail(error, "out of memory for the state of a workgroup of kernel %s",
                  crew->dispatch->kernel->name);
    PUSH(arena, crew->workers, worker);
  } while (crew->workers.count < wanted && crew->workers.count < crew->dispatch->workgroups &&
           crew->workers.count < MAX_WORKERS);
  return true;
}

bool run_in_full(const Crew *crew, Worker *worker, int64_t workgroup, int64_t times) {
  Arena traces = {};
  worker->group->traces = crew->durations ? &traces : nullptr;
  bool ok = workgroup_run(worker->group, crew->dispatch->program.at, workgroup);
  tally_instructions(worker, times);
  if (ok)
    tally_cycles(crew, worker, times);
  worker->group->traces = nullptr;
  arena_free(&traces);
  return ok;
}

// A task once taken is always run. So every task below a failed one has run too.
static void *work(void *argument) {
  Shift *shift = argument;
  Job *job = shift->job;
  Crew *crew = job->crew;
  for (int64_t number; !job->stop && (number = job->taken++) < job->tasks;) {
    shift->worker->group->turn = number;
    if (!job->task(shift->worker, number, job->context)) {
      shift->failed_task = number;
      job->stop = true;
    }
    if (crew->dispatch->atomics)
      atomics_pass_turn(shift->worker->group);
    int64_t done = ++job->done;
    if (shift->worker == crew->workers.at && crew->options->on_progress) {
      crew->progress.workgroups_done = done;
      crew->options->on_progress(&crew->progress, crew->options->context);
    }
  }
  return nullptr;
}

bool crew_run(Crew *crew, int64_t tasks, Task *task, void *context, Error *error) {
  Job job = {.crew = crew, .task = task, .context = context, .tasks = tasks};
  crew->progress.workgroups = tasks;
  if (crew->dispatch->atomics)
    crew->dispatch->atomics->turn = 0;
  Shift shifts[MAX_WORKERS], *first_failed = shifts;
  int started = 0;
  for (; started < crew->workers.count; started++) {
    shifts[started] = (Shift){.job = &job, .worker = &crew->workers.at[started], .failed_task = tasks};
    if (started > 0 && pthread_create(&shifts[started].thread, nullptr, work, &shifts[started]) != 0)
      break; // the others will do its share
  }
  work(&shifts[0]);
  for (int i = 1; i < started; i++) {
    pthread_join(shifts[i].thread, nullptr);
    if (shifts[i].failed_task < first_failed->failed_task)
      first_failed = &shifts[i];
  }
  return first_failed->failed_task == tasks || fail(error, "%s", first_failed->worker->group->error.message);
}
