#include "simulator/workgroup.h"

#include <inttypes.h>
#include <stdatomic.h>

// A region starts just below a multiple of 4 GiB and is only as aligned as a bundle promises. So a lost carry
// and an assumed alignment both show.
static const uint64_t region_spacing = 1ULL << 33, region_skew = 240, address_limit = 1ULL << 47;

// A byte's claim holds the number of the last workgroup to use it, above these flags. Numbers rise from
// launch to launch, so a claim from an earlier launch lapses with no need to clear it.
enum { CLAIM_WRITES = 1, CLAIM_SHARED = 2, CLAIM_EVER_WRITTEN = 4, CLAIM_FLAG_BITS = 3 };
typedef _Atomic uint32_t Claim;

bool device_add_region(Arena *arena, DeviceMemory *memory, MemoryRegion region, bool checked, Error *error) {
  const MemoryRegion *last = memory->regions.count ? &memory->regions.at[memory->regions.count - 1] : nullptr;
  uint64_t end = last ? last->address + last->size : 0;
  region.address = ((end >> 32) << 32) + region_spacing - region_skew;
  if (region.address + region.size > address_limit)
    return fail(error, "%s does not fit in the simulator's address space", region.name);
  if (checked && !map_zeros(region.size * sizeof(Claim), &region.claims, error))
    return false;
  PUSH(arena, memory->regions, region);
  return true;
}

void device_free(DeviceMemory *memory) {
  for (int i = 0; i < memory->regions.count; i++)
    unmap(&memory->regions.at[i].claims);
}

const MemoryRegion *device_region_near(const DeviceMemory *memory, uint64_t address) {
  int low = 0, high = memory->regions.count - 1;
  while (low < high) {
    int middle = (low + high) / 2;
    const MemoryRegion *left = &memory->regions.at[middle];
    if (address < (left->address + left->size + left[1].address) / 2)
      high = middle;
    else
      low = middle + 1;
  }
  return &memory->regions.at[low];
}

int64_t device_first_unwritten(const MemoryRegion *checked_region) {
  Claim *claims = (Claim *)checked_region->claims.bytes;
  for (uint64_t byte = 0; byte < checked_region->size; byte++)
    if (!(atomic_load_explicit(&claims[byte], memory_order_relaxed) & CLAIM_EVER_WRITTEN))
      return (int64_t)byte;
  return -1;
}

// Returns the claim that stands in the way, or 0. Whichever of two racing workgroups comes second finds the
// other's claim, so the verdict does not depend on the order of the host's threads.
static uint32_t stake_claim(Claim *claim, uint32_t me, uint32_t launch_first, bool writes) {
  uint32_t old = atomic_load_explicit(claim, memory_order_relaxed), wanted;
  do {
    uint32_t holder = old >> CLAIM_FLAG_BITS;
    wanted = holder < launch_first ? me << CLAIM_FLAG_BITS | (old & CLAIM_EVER_WRITTEN) : old;
    if (holder >= launch_first && (holder != me || old & CLAIM_SHARED)) {
      if (writes || old & CLAIM_WRITES)
        return old;
      wanted |= CLAIM_SHARED;
    }
    wanted |= writes ? CLAIM_WRITES | CLAIM_EVER_WRITTEN : 0;
  } while (wanted != old && !atomic_compare_exchange_weak_explicit(claim, &old, wanted, memory_order_relaxed,
                                                                   memory_order_relaxed));
  return 0;
}

static bool claim_bytes(Wave *wave, int lane, const MemoryRegion *region, uint64_t offset, int size,
                        bool writes) {
  const Dispatch *dispatch = wave->group->dispatch;
  uint32_t first = dispatch->first_workgroup_number, me = first + (uint32_t)wave->group->index;
  for (uint64_t byte = offset; byte < offset + (uint64_t)size; byte++) {
    uint32_t rival = stake_claim((Claim *)region->claims.bytes + byte, me, first, writes);
    if (!rival)
      continue;
    uint32_t holder = rival >> CLAIM_FLAG_BITS;
    return wave_fault(wave, lane, "race between workgroups: it %s byte %" PRIu64 " of %s, which %s %s",
                      writes ? "writes" : "reads", byte, region->name,
                      holder == me ? "another workgroup" : workgroup_label(dispatch, holder - first).chars,
                      rival & CLAIM_WRITES ? "writes" : "reads");
  }
  return true;
}

static bool holds(const MemoryRegion *region, uint64_t address, int size) {
  uint64_t offset = address - region->address;
  return offset <= region->size && (uint64_t)size <= region->size - offset;
}

uint8_t *device_access(Wave *wave, int lane, uint64_t address, int size, bool writes) {
  Workgroup *group = wave->group;
  if (!group->recent_region || !holds(group->recent_region, address, size))
    group->recent_region = device_region_near(group->dispatch->memory, address);
  const MemoryRegion *region = group->recent_region;
  uint64_t offset = address - region->address;
  if (!holds(region, address, size))
    wave_fault(wave, lane,
               "out of bounds: it %s %d bytes at offset %" PRId64 " of %s, which has %" PRIu64 " bytes",
               writes ? "writes" : "reads", size, (int64_t)offset, region->name, region->size);
  else if (writes && !region->writable)
    wave_fault(wave, lane, "it writes byte %" PRIu64 " of %s, which is read-only", offset, region->name);
  else if (!region->claims.bytes || claim_bytes(wave, lane, region, offset, size, writes))
    return region->bytes + offset;
  return nullptr;
}
