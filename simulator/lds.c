// The ds_read and ds_write instructions, which RDNA calls ds_load and ds_store.
#include "simulator/lds.h"

#include "simulator/transfer.h"

#include <string.h>

typedef struct {
  Transfer transfer;
  bool writes;
  Operand address;
  int parts; // 2 for read2 and write2
  int first_registers[2];
  uint32_t offsets[2];
  int transposed_bits; // of an element, or 0
} LdsForm;

// For a slice that keeps only recent writes (slice.h).
static bool track_age(Workgroup *group, const LdsAccess *access) {
  FOR_EACH_LANE(lane, access->lanes) {
    int64_t *written = group->lds_written + access->addresses[lane];
    for (int i = 0; i < access->bytes; i++)
      if (access->writes)
        written[i] = group->phase;
      else
        group->read_old_lds |= written[i] < group->phase - 1;
  }
  return !group->read_old_lds;
}

bool lds_admit(Wave *wave, const LdsAccess *access) {
  const Dispatch *dispatch = wave->group->dispatch;
  FOR_EACH_LANE(lane, access->lanes) {
    if ((uint64_t)access->addresses[lane] + (uint64_t)access->bytes > dispatch->lds_bytes)
      return wave_fault(
          wave, lane, "out of bounds: it %s %d bytes at offset %u of LDS, of which the launch has %u bytes",
          access->writes ? "writes" : "reads", access->bytes, access->addresses[lane], dispatch->lds_bytes);
  }
  if (wave->group->lds_written)
    return track_age(wave->group, access);
  return !dispatch->checks || lds_races_record(wave, access);
}

static int busiest_bank(const LdsAccess *access, uint64_t lanes, int banks, int dwords) {
  enum { MAX_BANKS = 64 };
  uint32_t seen[MAX_BANKS][MAX_LANES];
  uint8_t counts[MAX_BANKS] = {};
  int busiest = 1;
  FOR_EACH_LANE(lane, lanes) {
    for (uint32_t dword = access->addresses[lane] / 4, end = dword + (uint32_t)dwords; dword < end; dword++) {
      uint32_t bank = dword & (uint32_t)(banks - 1);
      int at = 0;
      while (at < counts[bank] && seen[bank][at] != dword)
        at++;
      if (at == counts[bank])
        seen[bank][counts[bank]++] = dword;
      busiest = counts[bank] > busiest ? counts[bank] : busiest;
    }
  }
  return busiest;
}

static BankRule bank_rule(const Processor *processor, int bytes, bool writes) {
  return (writes ? processor->lds_writes : processor->lds_reads)[(bytes - 1) / 4];
}

int lds_phases(const Processor *processor, int bytes, bool writes) {
  int phases = 0;
  for (const uint64_t *phase = bank_rule(processor, bytes, writes).phases; *phase; phase++)
    phases += first_lane(*phase) < processor->family->lanes;
  return phases;
}

int lds_conflict_cycles(const Processor *processor, const LdsAccess *access) {
  int dwords = (access->bytes + 3) / 4, cycles = 0;
  BankRule rule = bank_rule(processor, access->bytes, access->writes);
  // If every lane is aligned to 16 bytes, say, its other dwords conflict just as its first one does.
  uint32_t address_bits = 0;
  EACH(MAX_LANES, address_bits |= access->addresses[l]);
  bool aligned = address_bits % (dwords == 2 ? 8 : 16) == 0;
  for (const uint64_t *phase = rule.phases; *phase; phase++)
    if (access->lanes & *phase)
      cycles += busiest_bank(access, access->lanes & *phase, rule.banks, aligned ? 1 : dwords) - 1;
  return cycles;
}

static bool check_transposed(const Wave *wave, const LdsAccess *access) {
  if (!check_all_lanes(wave, "a transposed read"))
    return false;
  uint32_t alignment = access->bytes == 8 ? 8 : 16;
  for (int lane = 0; lane < MAX_LANES; lane++)
    if (access->addresses[lane] % alignment)
      return wave_fault(wave, lane,
                        "misaligned: a transposed read needs a multiple of %u, not LDS address %u", alignment,
                        access->addresses[lane]);
  return true;
}

// Each lane has loaded n elements. Read in lane order, those of 16 lanes form a matrix of n rows and 16
// columns, and lane i of the 16 receives column i.
INLINED void transpose(Wave *wave, const LdsForm *form, const LdsAccess *access, int bits, int bytes) {
  const int n = 8 * bytes / bits;
  for (int first = 0; first < MAX_LANES; first += 16) {
    uint16_t matrix[16 * 16];
    for (int i = 0; i < 16; i++) {
      unsigned __int128 loaded = 0;
      memcpy(&loaded, wave->group->lds + access->addresses[first + i], (size_t)bytes);
      EACH(n, matrix[i * n + l] = (uint16_t)(loaded >> l * bits & ((1U << bits) - 1)));
    }
    for (int i = 0; i < 16; i++) {
      unsigned __int128 column = 0;
      EACH(n, column |= (unsigned __int128)matrix[l * 16 + i] << l * bits);
      EACH(bytes / 4,
           wave_vgpr(wave, form->first_registers[0] + l)[first + i] = (uint32_t)(column >> 32 * l));
    }
  }
}

static void read_transposed(Wave *wave, const LdsForm *form, const LdsAccess *access) {
  switch (form->transposed_bits) { // constants, so that the compiler unrolls the common cases
  case 16: transpose(wave, form, access, 16, 8); break;
  case 8: transpose(wave, form, access, 8, 8); break;
  default: transpose(wave, form, access, form->transposed_bits, access->bytes);
  }
}

static void move_bytes(Wave *wave, const LdsForm *form, const LdsAccess *access, int first_register) {
  Transfer transfer = form->transfer;
  uint8_t *lds = wave->group->lds;
  FOR_EACH_LANE(lane, access->lanes) {
    if (form->writes)
      transfer_store(wave, transfer, first_register, lane, lds + access->addresses[lane], transfer.bytes);
    else
      transfer_load(wave, transfer, first_register, lane, lds + access->addresses[lane]);
  }
}

static bool execute_lds(Wave *wave, const Instruction *instruction) {
  const LdsForm *form = instruction->form;
  Workgroup *group = wave->group;
  uint32_t bases[MAX_LANES]; // a copy, since a read may overwrite its own address
  memcpy(bases, wave_vgpr(wave, form->address.first), sizeof bases);
  LdsAccess access = {.lanes = wave_exec(wave), .bytes = form->transfer.bytes, .writes = form->writes};
  for (int part = 0; part < form->parts; part++) {
    EACH(wave->lanes, access.addresses[l] = bases[l] + form->offsets[part]);
    if ((form->transposed_bits && !check_transposed(wave, &access)) || !lds_admit(wave, &access))
      return false;
    group->counts.instructions[instruction - group->code].lds_conflict_cycles +=
        lds_conflict_cycles(group->dispatch->processor, &access);
    if (form->transposed_bits)
      read_transposed(wave, form, &access);
    else
      move_bytes(wave, form, &access, form->first_registers[part]);
  }
  return true;
}

static const struct {
  const char *prefix;
  bool writes;
  int offset_unit; // in elements, for the forms with two offsets
} families[] = {
    {"ds_read_", false}, {"ds_read2_", false, 1},      {"ds_read2st64_", false, 64},
    {"ds_write_", true}, {"ds_write2_", true, 1},      {"ds_write2st64_", true, 64},
    {"ds_load_", false}, {"ds_load_2addr_", false, 1}, {"ds_load_2addr_stride64_", false, 64},
    {"ds_store_", true}, {"ds_store_2addr_", true, 1}, {"ds_store_2addr_stride64_", true, 64},
};

static const struct {
  const char *name;
  int bytes, element_bits;
} transposed_reads[] = {
    {"b64_tr_b16", 8, 16}, {"b64_tr_b8", 8, 8}, {"b64_tr_b4", 8, 4}, {"b96_tr_b6", 12, 6}};

static bool decode_width(const char *name, LdsForm *form) {
  for (int i = 0; i < COUNT(transposed_reads); i++)
    if (strcmp(transposed_reads[i].name, name) == 0) {
      form->transfer.bytes = transposed_reads[i].bytes;
      form->transposed_bits = transposed_reads[i].element_bits;
      return true;
    }
  return transfer_named(name, &form->transfer);
}

// An instruction with two addresses counts each in units. Any other counts bytes.
static uint32_t offset_of_part(Syntax *syntax, int part, int unit_bytes) {
  if (!unit_bytes)
    return (uint32_t)take_number(syntax, "offset", 0);
  return (uint32_t)(take_number(syntax, part ? "offset1" : "offset0", 0) * unit_bytes);
}

static void decode_operands(Syntax *syntax, int offset_unit, LdsForm *form, Instruction *instruction) {
  form->parts = offset_unit ? 2 : 1;
  form->address = syntax->operands[form->writes ? 0 : 1].operand;
  note_use(instruction, form->address, ROLE_SOURCE);
  for (int part = 0; part < form->parts; part++) {
    Operand data = syntax->operands[form->writes ? 1 + part : 0].operand;
    form->first_registers[part] = data.first + (form->writes ? 0 : part * form->transfer.bytes / 4);
    form->offsets[part] = offset_of_part(syntax, part, offset_unit * form->transfer.bytes);
    note_use(instruction, data, form->writes ? ROLE_SOURCE : transfer_result_role(form->transfer));
  }
}

bool decode_lds(Syntax *syntax, Instruction *instruction) {
  for (int i = 0; i < COUNT(families); i++) {
    const char *width = after_prefix(syntax->mnemonic, families[i].prefix);
    LdsForm form = {.writes = families[i].writes};
    if (!width || !decode_width(width, &form))
      continue;
    decode_operands(syntax, families[i].offset_unit, &form, instruction);
    instruction->execute = execute_lds;
    instruction->form = arena_copy(syntax->arena, &form, sizeof form);
    instruction->queue = QUEUE_LDS;
    instruction->unit_cycles = form.parts * lds_phases(syntax->processor, form.transfer.bytes, form.writes);
    instruction->traits = TRAIT_LDS_UNIT | (form.writes ? TRAIT_WRITES_LDS : TRAIT_READS_LDS) |
                          (form.transposed_bits ? TRAIT_CROSSES_LANES : 0);
    return true;
  }
  return false;
}
