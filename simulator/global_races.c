// A workgroup stakes a claim to each byte that it uses. Whichever of two racing workgroups comes second finds
// the other's claim, so the verdict does not depend on the order of the host's threads. A claim that stands
// in the way is a race, unless it is a store that was handed over through a counter (ordering.h).
#include "simulator/global_races.h"

#include "simulator/atomics.h"

#include <inttypes.h>
#include <stdatomic.h>

// A claim holds the number of a workgroup that used the byte, above these flags. Numbers rise from launch to
// launch, so a claim from an earlier launch lapses with no need to clear it.
enum {
  CLAIM_WRITES = 1,
  CLAIM_SHARED = 2,
  CLAIM_ATOMIC = CLAIM_WRITES | CLAIM_SHARED, // only atomics may share a byte that they write
  CLAIM_EVER_WRITTEN = 4,
  CLAIM_FLAG_BITS = 3,
};
typedef _Atomic uint32_t Claim;

// Three arrays, so that what a kernel does not need is never paged in.
typedef struct {
  Claim *claims;
  Stamp *stamps;  // of the holder's latest store, or of its read if there is none
  Claim *rereads; // in a kernel with atomics, by those who read a byte after its store
} Usage;
static_assert(2 * sizeof(Claim) + sizeof(Stamp) == USAGE_BYTES_PER_BYTE);

// One lane's access.
typedef struct {
  Wave *wave;
  int lane;
  const MemoryRegion *region;
  Usage usage;
  Access access;
  Stamp stamp;
  uint32_t me, launch_first; // numbers of workgroups
} Claimant;

static Usage usage_of(const MemoryRegion *region) {
  Claim *claims = (Claim *)region->usage.bytes;
  return (Usage){
      .claims = claims, .stamps = (Stamp *)(claims + region->size), .rereads = claims + 2 * region->size};
}

static uint32_t holder_of(uint32_t claim) { return claim >> CLAIM_FLAG_BITS; }

static Access access_of(uint32_t claim) {
  if ((claim & CLAIM_ATOMIC) == CLAIM_ATOMIC)
    return ACCESS_ATOMIC;
  return claim & CLAIM_WRITES ? ACCESS_WRITE : ACCESS_READ;
}

static uint32_t flags_of(Access access) {
  static const uint32_t flags[] = {[ACCESS_WRITE] = CLAIM_WRITES | CLAIM_EVER_WRITTEN,
                                   [ACCESS_ATOMIC] = CLAIM_ATOMIC | CLAIM_EVER_WRITTEN};
  return flags[access];
}

INLINED bool has_lapsed(const Claimant *who, uint32_t claim) { return holder_of(claim) < who->launch_first; }

INLINED bool is_sole_holder(const Claimant *who, uint32_t claim) {
  return holder_of(claim) == who->me && !(claim & CLAIM_SHARED);
}

// What the claim becomes, or 0 if it stands in the way.
INLINED uint32_t claim_after(const Claimant *who, uint32_t old) {
  if (has_lapsed(who, old))
    return who->me << CLAIM_FLAG_BITS | (old & CLAIM_EVER_WRITTEN) | flags_of(who->access);
  if (is_sole_holder(who, old) && who->access != ACCESS_ATOMIC)
    return old | flags_of(who->access);
  bool can_share = who->access != ACCESS_WRITE && who->access == access_of(old);
  return can_share ? old | CLAIM_SHARED : 0;
}

INLINED bool stake_claim(const Claimant *who, Claim *claim, uint32_t *out_old) {
  uint32_t wanted;
  *out_old = atomic_load_explicit(claim, memory_order_relaxed);
  do
    wanted = claim_after(who, *out_old);
  while (wanted && wanted != *out_old &&
         !atomic_compare_exchange_weak_explicit(claim, out_old, wanted, memory_order_relaxed,
                                                memory_order_relaxed));
  return wanted;
}

static bool report_race(const Claimant *who, uint64_t byte, uint32_t rival, const char *lack) {
  bool on_counter = who->access == ACCESS_ATOMIC || access_of(rival) == ACCESS_ATOMIC;
  ShortLabel label = workgroup_label(who->wave->group->dispatch, holder_of(rival) - who->launch_first);
  if (holder_of(rival) == who->me && !on_counter)
    label = (ShortLabel){"another workgroup"};
  return wave_fault(who->wave, who->lane, "race %s: it %s byte %" PRIu64 " of %s, which %s %s%s%s",
                    on_counter ? "on a counter" : "between workgroups", access_verb(who->access), byte,
                    who->region->name, label.chars, access_verb(access_of(rival)), lack ? "; " : "",
                    lack ? lack : "");
}

// The claim stays the writer's, so the read goes on a record of its own.
static void note_reread(const Claimant *who, uint64_t byte) {
  uint32_t old;
  if (who->wave->group->dispatch->atomics)
    stake_claim(who, &who->usage.rereads[byte], &old);
}

static bool meet_rival(const Claimant *who, uint64_t byte, uint32_t rival) {
  bool may_be_handed_over =
      who->wave->group->dispatch->atomics && access_of(rival) == ACCESS_WRITE && who->access != ACCESS_ATOMIC;
  if (!may_be_handed_over)
    return report_race(who, byte, rival, nullptr);
  const char *lack =
      handover_lacks(who->wave, holder_of(rival) - who->launch_first, &who->usage.stamps[byte]);
  if (lack)
    return report_race(who, byte, rival, lack);
  if (who->access == ACCESS_READ) {
    note_reread(who, byte);
    return true;
  }
  uint32_t reader = who->usage.rereads[byte];
  if (!has_lapsed(who, reader) && !is_sole_holder(who, reader))
    return report_race(who, byte, reader, nullptr);
  who->usage.claims[byte] = who->me << CLAIM_FLAG_BITS | flags_of(ACCESS_WRITE);
  who->usage.stamps[byte] = who->stamp;
  return true;
}

// A read and a store by different waves need an order, whichever of them the simulator runs first. So the
// stamp of a read stays until a barrier has closed it.
static bool meet_own_workgroup(const Claimant *who, uint64_t byte, Access earlier) {
  Stamp *stamp = &who->usage.stamps[byte];
  bool is_ordered = comes_before(*stamp, who->wave);
  if (!is_ordered && earlier != who->access)
    return wave_fault(who->wave, who->lane,
                      "race within a workgroup: it %s byte %" PRIu64
                      " of %s, which wave %d %s; the first of the two needs a wait and then a barrier",
                      access_verb(who->access), byte, who->region->name, stamp_wave(*stamp),
                      access_verb(earlier));
  bool rereads = who->access == ACCESS_READ && earlier == ACCESS_WRITE;
  if (rereads && !is_visible(*stamp, who->wave))
    return wave_fault(who->wave, who->lane,
                      "race within a workgroup: it reads byte %" PRIu64 " of %s, which wave %d writes; this "
                      "wave needs an invalidate of workgroup scope after the barrier",
                      byte, who->region->name, stamp_wave(*stamp));
  if (rereads)
    note_reread(who, byte);
  else if (who->access == ACCESS_WRITE || is_ordered)
    *stamp = who->stamp;
  return true;
}

bool claim_bytes(Wave *wave, int lane, const MemoryRegion *region, uint64_t offset, int size, Access access) {
  uint32_t first = wave->group->dispatch->first_workgroup_number;
  const Claimant who = {.wave = wave,
                        .lane = lane,
                        .region = region,
                        .usage = usage_of(region),
                        .access = access,
                        .stamp = current_stamp(wave),
                        .me = first + (uint32_t)wave->group->index,
                        .launch_first = first};
  bool ok = true;
  for (uint64_t byte = offset; ok && byte < offset + (uint64_t)size; byte++) {
    uint32_t old;
    if (!stake_claim(&who, &who.usage.claims[byte], &old))
      ok = meet_rival(&who, byte, old);
    else if (has_lapsed(&who, old))
      who.usage.stamps[byte] = who.stamp;
    else if (is_sole_holder(&who, old))
      ok = meet_own_workgroup(&who, byte, access_of(old));
  }
  return ok;
}

int64_t first_unwritten_byte(const MemoryRegion *checked_region) {
  Claim *claims = usage_of(checked_region).claims;
  for (uint64_t byte = 0; byte < checked_region->size; byte++)
    if (!(atomic_load_explicit(&claims[byte], memory_order_relaxed) & CLAIM_EVER_WRITTEN))
      return (int64_t)byte;
  return -1;
}
