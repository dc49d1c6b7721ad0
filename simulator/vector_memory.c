#include "simulator/vector_memory.h"

#include "simulator/atomics.h"
#include "simulator/coalescer.h"
#include "simulator/lds.h"
#include "simulator/transfer.h"

#include <inttypes.h>
#include <string.h>

typedef enum { SPACE_BUFFER, SPACE_GLOBAL, SPACE_SCRATCH } Space;

// A lane's address is base + lane_offset + immediate, and for a buffer also the descriptor's base.
typedef struct {
  Space space;
  Transfer transfer;
  bool stores, to_lds, transposes;
  AtomicOperation *atomic; // or null; an atomic also stores
  Operand returned;        // by an atomic, if it asks for the old value
  Operand data, lane_offset, base, descriptor;
  int64_t immediate;
} MemoryForm;

typedef struct {
  uint64_t base, size;
  bool is_scratch; // gfx90a reaches scratch through a swizzled buffer
} Descriptor;

INLINED Descriptor read_descriptor(const Wave *wave, const MemoryForm *form) {
  if (form->space != SPACE_BUFFER)
    return (Descriptor){.is_scratch = form->space == SPACE_SCRATCH};
  uint64_t low = wave_scalar(wave, form->descriptor);
  return (Descriptor){
      .base = low % (1ULL << 48), .size = wave->sgprs[form->descriptor.first + 2], .is_scratch = low >> 63};
}

// The range check takes each dword on its own. Returns how many bytes pass, from an access at `offset`.
INLINED int bytes_in_range(int bytes, int64_t offset, int64_t size) {
  int64_t room = size - offset;
  if (room >= bytes)
    return bytes;
  return room > 0 ? (int)room / 4 * 4 : 0;
}

INLINED int64_t checked_offset(const Wave *wave, const MemoryForm *form, int lane) {
  return (form->lane_offset.count ? wave_vgpr(wave, form->lane_offset.first)[lane] : 0) + form->immediate;
}

VECTORISED int global_bytes(const Wave *wave, const MemoryForm *form) {
  Descriptor descriptor = read_descriptor(wave, form);
  uint64_t exec = wave_exec(wave);
  int bytes = form->transfer.bytes, total = 0;
  if (descriptor.is_scratch || form->space != SPACE_BUFFER)
    return descriptor.is_scratch ? 0 : bytes * __builtin_popcountll(exec);
  uint32_t furthest = 0;
  if (form->lane_offset.count) {
    const uint32_t *offsets = wave_vgpr(wave, form->lane_offset.first);
    EACH(wave->lanes, furthest = offsets[l] > furthest ? offsets[l] : furthest);
  }
  if (furthest + form->immediate + bytes <= (int64_t)descriptor.size)
    return bytes * __builtin_popcountll(exec);
  FOR_EACH_LANE(lane, exec) {
    total += bytes_in_range(bytes, checked_offset(wave, form, lane), (int64_t)descriptor.size);
  }
  return total;
}

bool count_global_bytes(Wave *wave, const Instruction *instruction) {
  const MemoryForm *form = instruction->form;
  Counts *counts = &wave->group->counts;
  if (form->stores)
    counts->global_bytes_written += global_bytes(wave, form);
  else
    counts->global_bytes_read += global_bytes(wave, form);
  return true;
}

// Faults where what the hardware does is in doubt.
static bool check_range_is_certain(const Wave *wave, const MemoryForm *form, int lane, int64_t size,
                                   int passed) {
  int64_t offset = checked_offset(wave, form, lane), soffset = (uint32_t)wave_scalar(wave, form->base);
  if (passed < form->transfer.bytes && offset + passed < size)
    return wave_fault(wave, lane,
                      "the dword at offset %" PRId64 " straddles the end of a buffer descriptor of %" PRId64
                      " bytes",
                      offset + passed, size);
  if (bytes_in_range(form->transfer.bytes, offset + soffset, size) != passed)
    return wave_fault(
        wave, lane,
        "out of bounds only if soffset (%" PRId64 ") counts in the range check, on which sources disagree: "
        "the offset is %" PRId64 " and the descriptor has %" PRId64 " bytes; put all of it in the VGPR",
        soffset, offset, size);
  return true;
}

static uint8_t *scratch_access(const Wave *wave, const MemoryForm *form, int lane, Descriptor descriptor) {
  uint32_t size = wave->group->dispatch->kernel->descriptor.scratch_bytes_per_lane;
  uint64_t base = descriptor.base + (uint32_t)wave_scalar(wave, form->base);
  // A swizzled buffer interleaves the lanes, so its base counts the bytes of a whole wave.
  uint32_t offset = (uint32_t)((form->space == SPACE_BUFFER ? base / (uint64_t)wave->lanes : base) +
                               (uint64_t)checked_offset(wave, form, lane));
  if ((uint64_t)offset + (uint64_t)form->transfer.bytes <= size)
    return wave->scratch + (size_t)lane * size + offset;
  wave_fault(wave, lane,
             "out of bounds: it %s %d bytes at offset %u of scratch, of which a lane has %u bytes",
             form->stores ? "writes" : "reads", form->transfer.bytes, offset, size);
  return nullptr;
}

typedef struct {
  uint8_t *bytes;
  int count; // that passed the range check
  uint64_t address;
} Reach;

static Access access_of(const MemoryForm *form) {
  if (form->atomic)
    return ACCESS_ATOMIC;
  return form->stores ? ACCESS_WRITE : ACCESS_READ;
}

static bool reach(Wave *wave, const MemoryForm *form, Descriptor descriptor, int lane, Reach *out) {
  *out = (Reach){.count = form->transfer.bytes};
  if (descriptor.is_scratch)
    return (out->bytes = scratch_access(wave, form, lane, descriptor));
  uint64_t base = wave_scalar(wave, form->base);
  if (form->space == SPACE_BUFFER) {
    base = descriptor.base + (uint32_t)base;
    out->count = bytes_in_range(out->count, checked_offset(wave, form, lane), (int64_t)descriptor.size);
    if (wave->group->dispatch->checks &&
        !check_range_is_certain(wave, form, lane, (int64_t)descriptor.size, out->count))
      return false;
  }
  uint64_t address = base + wave_lane(wave, form->lane_offset, lane) + (uint64_t)form->immediate;
  if (out->count == 0)
    return true;
  if (form->atomic && address % 4)
    return wave_fault(wave, lane, "misaligned: an atomic needs a multiple of 4, not the address 0x%" PRIx64,
                      address);
  out->address = address;
  return (out->bytes = device_access(wave, lane, address, out->count, access_of(form)));
}

// Lanes land side by side. Less than a dword is widened to one, and 12 bytes take the room of 16.
static bool admit_to_lds(Wave *wave, const MemoryForm *form, LdsAccess *access) {
  uint32_t m0 = wave->sgprs[REGISTER_M0] % (1U << wave->group->dispatch->processor->m0_address_bits);
  uint32_t stride = form->transfer.bytes > 4 ? 16 : 4;
  *access = (LdsAccess){
      .lanes = wave_exec(wave), .bytes = form->transfer.bytes > 4 ? form->transfer.bytes : 4, .writes = true};
  EACH(MAX_LANES, access->addresses[l] = m0 + (uint32_t)form->immediate + (uint32_t)l * stride);
  return lds_admit(wave, access);
}

static void deliver(Wave *wave, const MemoryForm *form, int lane, Reach from, const LdsAccess *lds) {
  uint8_t padded[16] = {}; // what fails the range check reads as zero
  if (from.count < form->transfer.bytes)
    from.bytes = from.count ? memcpy(padded, from.bytes, (size_t)from.count) : padded;
  if (!form->to_lds)
    transfer_load(wave, form->transfer, form->data.first, lane, from.bytes);
  else if (form->transfer.bytes < 4)
    memcpy(wave->group->lds + lds->addresses[lane], &(uint32_t){transfer_extend(form->transfer, from.bytes)},
           4);
  else
    memcpy(wave->group->lds + lds->addresses[lane], from.bytes, (size_t)form->transfer.bytes);
}

// What fails the range check changes nothing, and returns zero.
static bool update(Wave *wave, const MemoryForm *form, int lane, Reach memory) {
  uint64_t data = wave_lane(wave, form->data, lane);
  AtomicOperands operands = {.data = (uint32_t)data, .compared = (uint32_t)(data >> 32)};
  uint32_t old = 0;
  if (memory.count && !atomic_apply(wave, lane, form->atomic, memory.bytes, operands, &old))
    return false;
  if (form->returned.count)
    wave_vgpr(wave, form->returned.first)[lane] = old;
  return true;
}

// RDNA's descriptors choose one of four range checks. A buffer with a stride of 0 needs the raw one.
static bool check_descriptor(const Wave *wave, const MemoryForm *form) {
  uint32_t flags = wave->sgprs[form->descriptor.first + 3];
  uint32_t needed = wave->group->dispatch->processor->family->range_check_bits;
  return (flags & needed) == needed || !wave_exec(wave) ||
         wave_fault(wave, NO_LANE,
                    "bad descriptor: its last word is 0x%x, but the raw range check needs the bits 0x%x",
                    flags, needed);
}

// Each lane has loaded eight 16-bit values. Those of eight lanes are a matrix, and lane i receives column i.
static void transpose_eights(Wave *wave, Operand data) {
  for (int first = 0; first < wave->lanes; first += 8) {
    uint16_t matrix[8][8];
    for (int i = 0; i < 8; i++)
      EACH(8, matrix[i][l] = (uint16_t)(wave_vgpr(wave, data.first + l / 2)[first + i] >> l % 2 * 16));
    for (int i = 0; i < 8; i++)
      EACH(4, wave_vgpr(wave, data.first + l)[first + i] = matrix[2 * l][i] | (uint32_t)matrix[2 * l + 1][i]
                                                                                  << 16);
  }
}

static bool execute_memory(Wave *wave, const Instruction *instruction) {
  const MemoryForm *form = instruction->form;
  Descriptor descriptor = read_descriptor(wave, form);
  if (form->space == SPACE_BUFFER && !check_descriptor(wave, form))
    return false;
  if (form->transposes && !check_all_lanes(wave, "a transposed load"))
    return false;
  LdsAccess lds;
  if (form->to_lds && !admit_to_lds(wave, form, &lds))
    return false;
  count_global_bytes(wave, instruction);
  bool traces_requests = wave->group->traces && !descriptor.is_scratch;
  int first_request = wave->requests.count;
  FOR_EACH_LANE(lane, wave_exec(wave)) {
    Reach memory;
    if (!reach(wave, form, descriptor, lane, &memory))
      return false;
    if (traces_requests && memory.count)
      coalesce(wave, first_request, memory.address, memory.count, form->stores);
    if (!form->stores)
      deliver(wave, form, lane, memory, &lds);
    else if (!form->atomic)
      transfer_store(wave, form->transfer, form->data.first, lane, memory.bytes, memory.count);
    else if (!update(wave, form, lane, memory))
      return false;
  }
  if (form->transposes)
    transpose_eights(wave, form->data);
  return true;
}

static const struct {
  const char *prefix;
  Space space;
  Queue queue;
} families[] = {
    {"buffer_", SPACE_BUFFER, QUEUE_VECTOR},
    {"global_", SPACE_GLOBAL, QUEUE_VECTOR},
    {"scratch_", SPACE_SCRATCH, QUEUE_VECTOR},
    {"flat_", SPACE_GLOBAL, QUEUE_FLAT}, // there are no apertures, so a flat address is a global one
};

static bool decode_action(const char *name, MemoryForm *form) {
  const char *operation = after_prefix(name, "atomic_");
  if (operation) {
    form->atomic = atomic_named(operation);
    form->stores = true;
    form->transfer.bytes = 4;
    return form->atomic;
  }
  if (strcmp(name, "load_tr_b128") == 0) {
    form->transposes = true;
    form->transfer.bytes = 16;
    return true;
  }
  const char *to_lds = after_prefix(name, "load_lds_"), *load = after_prefix(name, "load_");
  const char *store = after_prefix(name, "store_"), *width = load ? load : store;
  if (to_lds)
    width = to_lds;
  form->to_lds = to_lds;
  form->stores = store;
  return width && transfer_named(width, &form->transfer);
}

// LLVM prints a hint that has no name as a number, which hides whether an atomic returns.
static bool has_nameless_hint(Syntax *syntax) {
  const char *hint = take_modifier(syntax, "th");
  return hint && strstr(hint, "0x");
}

static bool take_return(Syntax *syntax) {
  const char *hint = take_modifier(syntax, "th");
  return take_modifier(syntax, "sc0") || take_modifier(syntax, "glc") || (hint && strstr(hint, "RETURN"));
}

static void decode_operands(Syntax *syntax, MemoryForm *form) {
  const SyntaxOperand *next = syntax->operands;
  form->to_lds |= !form->stores && take_modifier(syntax, "lds");
  bool data_first = !form->to_lds && (form->space == SPACE_BUFFER || !form->stores);
  bool returns = form->atomic && take_return(syntax);
  if (returns) // a buffer's atomic returns into its data
    form->returned = data_first ? register_run(next->operand.first, 1) : next++->operand;
  if (data_first)
    form->data = next++->operand;
  form->lane_offset = next++->operand;
  if (form->stores && !data_first)
    form->data = next++->operand;
  if (form->space == SPACE_BUFFER)
    form->descriptor = next++->operand;
  form->base = next->operand;
  form->base.constant = constant_bits(next, ELEMENT_UI32);
  form->immediate = take_number(syntax, "offset", 0);
  take_all(syntax, "offen glc slc dlc scc sc0 sc1 nt scope");
}

static void describe(const Syntax *syntax, const MemoryForm *form, Instruction *instruction) {
  Role role = form->space == SPACE_BUFFER ? ROLE_RANGE_CHECKED : ROLE_SOURCE;
  note_use(instruction, form->lane_offset, role);
  note_use(instruction, form->descriptor, role);
  note_use(instruction, form->base, ROLE_SOURCE);
  note_use(instruction, form->data, form->stores ? ROLE_STORED : transfer_result_role(form->transfer));
  note_use(instruction, form->returned, ROLE_RESULT);
  instruction->traits =
      TRAIT_VECTOR_MEMORY | (form->stores ? TRAIT_STORES : 0) | (form->atomic ? TRAIT_ATOMIC : 0);
  const Family *family = syntax->processor->family;
  instruction->unit_cycles = family->pace.l1_access[(form->transfer.bytes - 1) / 4];
  if (form->space == SPACE_BUFFER)
    instruction->traits |= TRAIT_BUFFER;
  if (form->transposes)
    instruction->traits |= TRAIT_CROSSES_LANES;
  if (form->atomic && !has_scope(syntax, family->atomic_scopes))
    instruction->traits |= TRAIT_NARROW_SCOPE;
  if (form->to_lds) {
    note_use(instruction, register_run(REGISTER_M0, 1), ROLE_LDS_BASE);
    instruction->traits |= TRAIT_WRITES_LDS;
  }
  if (form->space == SPACE_SCRATCH || (form->space == SPACE_BUFFER && syntax->buffers_reach_scratch))
    instruction->traits |= form->stores ? TRAIT_WRITES_SCRATCH : TRAIT_READS_SCRATCH;
  if (form->stores && form->transfer.bytes > 8)
    instruction->traits |=
        form->space == SPACE_BUFFER && form->base.count ? TRAIT_WIDE_STORE_WITH_SOFFSET : TRAIT_WIDE_STORE;
}

bool decode_vector_memory(Syntax *syntax, Instruction *instruction) {
  for (int i = 0; i < COUNT(families); i++) {
    const char *action = after_prefix(syntax->mnemonic, families[i].prefix);
    MemoryForm form = {.space = families[i].space};
    if (!action || !decode_action(action, &form))
      continue;
    decode_operands(syntax, &form);
    if ((form.to_lds && !syntax->processor->m0_address_bits) || has_nameless_hint(syntax))
      return false;
    describe(syntax, &form, instruction);
    instruction->execute = execute_memory;
    instruction->form = arena_copy(syntax->arena, &form, sizeof form);
    Queue store_queue =
        form.stores && !form.returned.count ? syntax->processor->family->store_queue : QUEUE_NONE;
    instruction->queue = store_queue ? store_queue : families[i].queue;
    return true;
  }
  return false;
}
