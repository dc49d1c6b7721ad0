// Finds LDS accesses that nothing puts in order.
//
// An access is open from its issue until its wave has waited for it and then passed a barrier. Each byte
// knows which waves have an open read of it, and which an open write. Two open accesses by different waves
// race if either writes. Whichever the simulator runs second finds the other, so its own order is no matter.
//
// Within a wave, each queue keeps its order. A load into LDS and a ds instruction are in different queues,
// so there the earlier one needs a wait.
#include "simulator/lds.h"

#include <inttypes.h>

// More than the hardware lets a wave have in flight, so an access that leaves the log has completed.
enum { LOG_LENGTH = 128 };

// A wave has one bit in each byte, as its column and its row in a table of 8 by 8. So a set says exactly
// whether it holds any wave but a given one, though not which.
typedef uint16_t WaveSet;
static WaveSet wave_set_of(const Wave *wave) {
  return (WaveSet)(1U << wave->index % 8 | 0x100U << wave->index / 8);
}

typedef struct {
  LdsAccess access;
  uint32_t low, high; // it lies within these
  const Instruction *by;
  int64_t ticket;
} LoggedAccess;

typedef struct {
  LoggedAccess entries[LOG_LENGTH]; // a ring
  int64_t count;
  int64_t first_open, first_open_after_barrier;
} AccessLog;

typedef struct {
  WaveSet *readers, *writers;
  uint32_t low, high; // all sets outside these are empty
} OpenBytes;

struct LdsRaces {
  OpenBytes now, after_barrier;
  AccessLog (*logs)[2]; // for each wave: its ds instructions, then its loads into LDS
};

static bool create_sets(Arena *arena, uint32_t bytes, OpenBytes *out) {
  *out = (OpenBytes){.readers = NEW(arena, WaveSet, bytes), .writers = NEW(arena, WaveSet, bytes)};
  return out->readers && out->writers;
}

LdsRaces *lds_races_create(Arena *arena, const Dispatch *dispatch) {
  LdsRaces races = {.logs = arena_alloc(arena, sizeof *races.logs * (size_t)dispatch->waves)};
  bool ok = races.logs && create_sets(arena, dispatch->lds_bytes, &races.now) &&
            create_sets(arena, dispatch->lds_bytes, &races.after_barrier);
  return ok ? arena_copy(arena, &races, sizeof races) : nullptr;
}

// Counts back from the newest entry, 0. Null once the entries are closed or forgotten.
static const LoggedAccess *open_entry(const AccessLog *log, int age) {
  return age < LOG_LENGTH && age < log->count - log->first_open
             ? &log->entries[(log->count - 1 - age) % LOG_LENGTH]
             : nullptr;
}

static bool in_flight(const Wave *wave, const LoggedAccess *entry) {
  return entry && entry->ticket > wave->retired[entry->by->queue];
}

// The first byte that the entry shares with [address, address + bytes), or -1.
static int64_t shared_byte(const LoggedAccess *entry, uint32_t address, int bytes) {
  if (address >= entry->high || address + (uint32_t)bytes <= entry->low)
    return -1;
  FOR_EACH_LANE(lane, entry->access.lanes) {
    uint32_t other = entry->access.addresses[lane];
    if (address < other + (uint32_t)entry->access.bytes && other < address + (uint32_t)bytes)
      return address > other ? address : other;
  }
  return -1;
}

static const char *verb(bool writes) { return writes ? "writes" : "reads"; }

static bool check_own_wave(const Wave *wave, const LoggedAccess *now, const AccessLog *other_queue) {
  const LoggedAccess *entry;
  for (int age = 0; in_flight(wave, entry = open_entry(other_queue, age)); age++) {
    if (entry->low >= now->high || entry->high <= now->low)
      continue;
    FOR_EACH_LANE(lane, now->access.lanes) {
      int64_t byte = shared_byte(entry, now->access.addresses[lane], now->access.bytes);
      if (byte >= 0)
        return wave_fault(
            wave, lane,
            "missing wait: it %s LDS byte %" PRId64 " before the wait for +0x%" PRIx64 " `%s`, which %s it",
            verb(now->access.writes), byte, entry->by->offset, entry->by->text, verb(entry->access.writes));
    }
  }
  return true;
}

static const LoggedAccess *find_rival(const AccessLog logs[2], uint32_t byte, bool writes) {
  const LoggedAccess *entry;
  for (int queue = 0; queue < 2; queue++)
    for (int age = 0; (entry = open_entry(&logs[queue], age)); age++)
      if (entry->access.writes == writes && shared_byte(entry, byte, 1) >= 0)
        return entry;
  return nullptr;
}

static bool report_race(const Wave *wave, const LdsAccess *access, int lane) {
  const LdsRaces *races = wave->group->races;
  unsigned others = ~(unsigned)wave_set_of(wave), read_matters = access->writes ? others : 0;
  uint32_t byte = access->addresses[lane];
  while (!((races->now.writers[byte] & others) | (races->now.readers[byte] & read_matters)))
    byte++;
  bool rival_writes = races->now.writers[byte] & others;
  char rival[400];
  snprintf(rival, sizeof rival, "another wave %s", verb(rival_writes));
  for (int other = wave->group->dispatch->waves - 1; other >= 0; other--) {
    const LoggedAccess *entry = find_rival(races->logs[other], byte, rival_writes);
    if (entry && other != wave->index)
      snprintf(rival, sizeof rival, "wave %d %s at +0x%" PRIx64 " `%s`", other, verb(rival_writes),
               entry->by->offset, entry->by->text);
  }
  return wave_fault(wave, lane,
                    "LDS race: it %s byte %u, which %s; the first of the two needs a wait and then a barrier",
                    verb(access->writes), byte, rival);
}

// Returns a lane that meets another wave's access, or NO_LANE.
INLINED int open_bytes(OpenBytes *open, const LdsAccess *access, WaveSet me, int bytes) {
  WaveSet *mine = access->writes ? open->writers : open->readers,
          read_matters = access->writes ? UINT16_MAX : 0;
  const WaveSet *readers = open->readers, *writers = open->writers;
  int racing_lane = NO_LANE;
  FOR_EACH_LANE(lane, access->lanes) {
    size_t first = access->addresses[lane];
    WaveSet met = 0;
    EACH(bytes, met |= writers[first + l] | (readers[first + l] & read_matters));
    EACH(bytes, mine[first + l] |= me);
    if (met & ~me && racing_lane == NO_LANE)
      racing_lane = lane;
  }
  return racing_lane;
}

VECTORISED int open_access(OpenBytes *open, const LoggedAccess *entry, const Wave *wave) {
  open->low = entry->low < open->low ? entry->low : open->low;
  open->high = entry->high > open->high ? entry->high : open->high;
  WaveSet me = wave_set_of(wave);
  switch (entry->access.bytes) { // constants, so that the compiler vectorises the common cases
  case 16: return open_bytes(open, &entry->access, me, 16);
  case 8: return open_bytes(open, &entry->access, me, 8);
  default: return open_bytes(open, &entry->access, me, entry->access.bytes);
  }
}

bool lds_races_record(Wave *wave, const LdsAccess *access) {
  LdsRaces *races = wave->group->races;
  bool is_load = wave->current->queue != QUEUE_LDS;
  AccessLog *log = &races->logs[wave->index][is_load];
  uint32_t low = UINT32_MAX, high = 0;
  FOR_EACH_LANE(lane, access->lanes) {
    low = access->addresses[lane] < low ? access->addresses[lane] : low;
    high = access->addresses[lane] > high ? access->addresses[lane] : high;
  }
  if (!access->lanes)
    return true;
  LoggedAccess *entry = &log->entries[log->count++ % LOG_LENGTH];
  *entry = (LoggedAccess){.access = *access,
                          .low = low,
                          .high = high + (uint32_t)access->bytes,
                          .by = wave->current,
                          .ticket = wave->issued[wave->current->queue]};
  if (!check_own_wave(wave, entry, &races->logs[wave->index][!is_load]))
    return false;
  if (wave->has_signalled) // too late for this barrier
    open_access(&races->after_barrier, entry, wave);
  int lane = open_access(&races->now, entry, wave);
  return lane == NO_LANE || report_race(wave, access, lane);
}

void lds_races_signal(Wave *wave) {
  LdsRaces *races = wave->group->races;
  for (AccessLog *log = races->logs[wave->index]; log < races->logs[wave->index] + 2; log++) {
    int age = 0;
    while (in_flight(wave, open_entry(log, age)))
      open_access(&races->after_barrier, open_entry(log, age++), wave);
    log->first_open_after_barrier = log->count - age;
  }
}

static OpenBytes emptied(OpenBytes open) {
  for (size_t byte = open.low; byte < open.high; byte++)
    open.readers[byte] = open.writers[byte] = 0;
  return (OpenBytes){.readers = open.readers, .writers = open.writers, .low = UINT32_MAX};
}

void lds_races_publish(Workgroup *group) {
  LdsRaces *races = group->races;
  OpenBytes spare = emptied(races->now);
  races->now = races->after_barrier;
  races->after_barrier = spare;
  for (int wave = 0; wave < group->dispatch->waves; wave++)
    for (AccessLog *log = races->logs[wave]; log < races->logs[wave] + 2; log++)
      log->first_open = log->first_open_after_barrier;
}

void lds_races_start(Workgroup *group) {
  LdsRaces *races = group->races;
  races->now = emptied(races->now);
  races->after_barrier = emptied(races->after_barrier);
  for (int wave = 0; wave < group->dispatch->waves; wave++)
    for (AccessLog *log = races->logs[wave]; log < races->logs[wave] + 2; log++)
      log->first_open = log->count;
}
