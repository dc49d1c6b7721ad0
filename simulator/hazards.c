// Finds two instructions that use one register with too few wait states between them. CDNA has no
// interlock for these, and would silently use a stale or half-written value.
#include "simulator/workgroup.h"

#include <inttypes.h>
#include <string.h>

enum { LONGEST_HAZARD = 20, SLOW_READS = ROLE_ACCUMULATOR | ROLE_STORED };

typedef enum { SGPR, VGPR } RegisterFile;

// How the accumulator of an MFMA relates to the result of the one before. The same registers and the same
// opcode need no wait, and so have no rule.
typedef enum { ANY_CHAIN, PARTIAL_OVERLAP, SAME_REGISTERS, SAME_REGISTERS_OTHER_OPCODE } Chain;

typedef struct {
  Hazard hazard;
  RegisterFile file;
  unsigned first_traits, first_roles, second_traits, second_roles;
  Chain chain;
} HazardRule;

enum { MEMORY = TRAIT_VECTOR_MEMORY | TRAIT_LDS_UNIT, COMPUTE = TRAIT_VALU | TRAIT_MATRIX };

// clang-format off
static const HazardRule rules[] = {
  {HAZARD_MATRIX_RESULT,               VGPR, TRAIT_NARROW_MATRIX,  ROLE_WRITTEN,     COMPUTE | MEMORY,    ROLE_OPERAND,     ANY_CHAIN},
  {HAZARD_MATRIX_RESULT,               VGPR, TRAIT_NARROW_MATRIX,  ROLE_WRITTEN,     TRAIT_VALU,          ROLE_WRITTEN,     ANY_CHAIN},
  {HAZARD_F32_MATRIX_RESULT,           VGPR, TRAIT_F32_MATRIX,     ROLE_WRITTEN,     COMPUTE | MEMORY,    ROLE_OPERAND,     ANY_CHAIN},
  {HAZARD_F32_MATRIX_RESULT,           VGPR, TRAIT_F32_MATRIX,     ROLE_WRITTEN,     TRAIT_VALU,          ROLE_WRITTEN,     ANY_CHAIN},
  {HAZARD_OVERLAPPED_ACCUMULATOR,      VGPR, TRAIT_NARROW_MATRIX,  ROLE_WRITTEN,     TRAIT_MATRIX,        ROLE_ACCUMULATOR, PARTIAL_OVERLAP},
  {HAZARD_F32_OVERLAPPED_ACCUMULATOR,  VGPR, TRAIT_F32_MATRIX,     ROLE_WRITTEN,     TRAIT_F32_MATRIX,    ROLE_ACCUMULATOR, PARTIAL_OVERLAP},
  {HAZARD_CHANGED_OPCODE,              VGPR, TRAIT_MATRIX,         ROLE_WRITTEN,     TRAIT_MATRIX,        ROLE_ACCUMULATOR, SAME_REGISTERS_OTHER_OPCODE},
  {HAZARD_OVERWRITTEN_ACCUMULATOR,     VGPR, TRAIT_NARROW_MATRIX,  ROLE_ACCUMULATOR, TRAIT_VALU,          ROLE_WRITTEN,     ANY_CHAIN},
  {HAZARD_F32_OVERWRITTEN_ACCUMULATOR, VGPR, TRAIT_F32_MATRIX,     ROLE_ACCUMULATOR, TRAIT_VALU,          ROLE_WRITTEN,     ANY_CHAIN},
  {HAZARD_VGPR_TO_MATRIX_OR_DPP,       VGPR, TRAIT_VALU,           ROLE_WRITTEN,     TRAIT_MATRIX,        ROLE_READ,        ANY_CHAIN},
  {HAZARD_VGPR_TO_MATRIX_OR_DPP,       VGPR, TRAIT_VALU,           ROLE_WRITTEN,     TRAIT_DPP,           ROLE_READ,        ANY_CHAIN},
  {HAZARD_VGPR_TO_READLANE,            VGPR, TRAIT_VALU,           ROLE_WRITTEN,     TRAIT_READLANE,      ROLE_READ,        ANY_CHAIN},
  {HAZARD_TRANSCENDENTAL,              VGPR, TRAIT_TRANSCENDENTAL, ROLE_WRITTEN,     TRAIT_PLAIN_VALU,    ROLE_READ,        ANY_CHAIN},
  {HAZARD_VCC_TO_DIV_FMAS,             SGPR, TRAIT_VALU,           ROLE_WRITTEN,     TRAIT_DIV_FMAS,      ROLE_CONDITION,   ANY_CHAIN},
  {HAZARD_SGPR_TO_VALU,                SGPR, TRAIT_VALU,           ROLE_WRITTEN,     TRAIT_VALU,          ROLE_READ,        ANY_CHAIN},
  {HAZARD_SGPR_TO_MEMORY,              SGPR, TRAIT_VALU,           ROLE_WRITTEN,     TRAIT_VECTOR_MEMORY, ROLE_READ,        ANY_CHAIN},
  {HAZARD_M0_TO_LDS_LOAD,              SGPR, TRAIT_SALU,           ROLE_WRITTEN,     TRAIT_VECTOR_MEMORY, ROLE_LDS_BASE,    ANY_CHAIN},
  {HAZARD_WIDE_STORE,                  VGPR, TRAIT_WIDE_STORE,     ROLE_STORED,      TRAIT_VALU,          ROLE_WRITTEN,     ANY_CHAIN},
  {HAZARD_WIDE_STORE_WITH_SOFFSET,     VGPR, TRAIT_WIDE_STORE_WITH_SOFFSET, ROLE_STORED, TRAIT_VALU,      ROLE_WRITTEN,     ANY_CHAIN},
};
// clang-format on

static Chain chain_between(const Instruction *first, const Instruction *second, RegisterUse use) {
  for (int i = 0; i < first->use_count; i++)
    if (first->uses[i].role == ROLE_RESULT && first->uses[i].first == use.first &&
        first->uses[i].count == use.count)
      return strcmp(first->mnemonic, second->mnemonic) == 0 ? SAME_REGISTERS : SAME_REGISTERS_OTHER_OPCODE;
  return PARTIAL_OVERLAP;
}

static bool check_pair(Wave *wave, RegisterEvent first, unsigned first_roles, const Instruction *second,
                       RegisterUse use, int number) {
  int64_t between = wave->clock - first.when;
  for (const HazardRule *rule = rules; rule < rules + COUNT(rules); rule++) {
    bool fits_first = rule->first_traits & first.by->traits && rule->first_roles & first_roles;
    bool fits_second = rule->second_traits & second->traits && rule->second_roles & use.role;
    bool fits_register = rule->file == (number >= FIRST_VGPR ? VGPR : SGPR);
    if (!fits_first || !fits_second || !fits_register)
      continue;
    HazardDistance distance = wave->group->dispatch->processor->hazards[rule->hazard];
    int needed = distance.wait_states + (distance.plus_passes ? first.by->passes : 0);
    if (between < needed && (rule->chain == ANY_CHAIN || rule->chain == chain_between(first.by, second, use)))
      return wave_fault(wave, lane_to_blame(wave, number),
                        "hazard: it %s %s too soon after +0x%" PRIx64
                        " `%s` %s it; the hardware needs %d wait state%s between them, not %" PRId64,
                        use.role & ROLE_WRITTEN ? "overwrites" : "reads", register_label(wave, number).chars,
                        first.by->offset, first.by->text, first_roles & ROLE_WRITTEN ? "writes" : "reads",
                        needed, needed == 1 ? "" : "s", between);
  }
  return true;
}

static bool is_recent(const Wave *wave, RegisterEvent event) {
  return wave->clock - event.when < LONGEST_HAZARD;
}

static bool check_use(Wave *wave, const Instruction *instruction, RegisterUse use) {
  for (int number = use.first; number < use.first + use.count; number++) {
    const RegisterHistory *history = &wave->history[number];
    // Registers side by side mostly share their history, and one verdict serves for all of them.
    bool first = number == use.first;
    if (is_recent(wave, history->write) && (first || history->write.when != history[-1].write.when) &&
        !check_pair(wave, history->write, ROLE_WRITTEN, instruction, use, number))
      return false;
    if (use.role & ROLE_WRITTEN && is_recent(wave, history->slow_read) &&
        (first || history->slow_read.when != history[-1].slow_read.when) &&
        !check_pair(wave, history->slow_read, SLOW_READS, instruction, use, number))
      return false;
  }
  return true;
}

bool check_hazards(Wave *wave, const Instruction *instruction) {
  const RegisterUse *uses = instruction->uses, *end = uses + instruction->use_count;
  for (const RegisterUse *use = uses; use < end; use++)
    if (!check_use(wave, instruction, *use))
      return false;
  wave->clock += instruction->wait_states;
  for (const RegisterUse *use = uses; use < end; use++) {
    if (!(use->role & (ROLE_WRITTEN | SLOW_READS)))
      continue;
    for (RegisterHistory *history = &wave->history[use->first];
         history < &wave->history[use->first + use->count]; history++) {
      RegisterEvent *last = use->role & ROLE_WRITTEN ? &history->write : &history->slow_read;
      *last = (RegisterEvent){instruction, wave->clock};
    }
  }
  return true;
}
