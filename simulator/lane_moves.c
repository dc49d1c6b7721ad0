// Instructions and modifiers that move values between the lanes of a wave.
#include "simulator/lds.h"
#include "simulator/syntax.h"
#include "simulator/workgroup.h"

#include <string.h>

enum { ROW = 16, NO_SOURCE = -1 };

static int in_row(int lane, int position) {
  return position >= 0 && position < ROW ? lane / ROW * ROW + position : NO_SOURCE;
}

static int within_quad(int lane, int picks) { return lane / 4 * 4 + (picks >> 2 * (lane % 4) & 3); }
static int row_shift_left(int lane, int n) { return in_row(lane, lane % ROW + n); }
static int row_shift_right(int lane, int n) { return in_row(lane, lane % ROW - n); }
static int row_rotate_right(int lane, int n) { return in_row(lane, (lane + ROW - n) % ROW); }
static int row_mirror(int lane, int) { return lane ^ (ROW - 1); }
static int half_row_mirror(int lane, int) { return lane ^ (ROW / 2 - 1); }
static int wave_shift_left(int lane, int) { return lane + 1 < LANES ? lane + 1 : NO_SOURCE; }
static int wave_shift_right(int lane, int) { return lane - 1; }
static int wave_rotate_left(int lane, int) { return (lane + 1) % LANES; }
static int wave_rotate_right(int lane, int) { return (lane + LANES - 1) % LANES; }
// The last lane of each 16 or 32 goes to all of the next.
static int broadcast_forward(int lane, int last) { return lane / (last + 1) * (last + 1) - 1; }

static const struct {
  const char *modifier;
  int (*source_of)(int lane, int amount);
} dpp_patterns[] = {
    {"quad_perm", within_quad},      {"row_shl", row_shift_left},      {"row_shr", row_shift_right},
    {"row_ror", row_rotate_right},   {"row_mirror", row_mirror},       {"row_half_mirror", half_row_mirror},
    {"wave_shl", wave_shift_left},   {"wave_shr", wave_shift_right},   {"wave_rol", wave_rotate_left},
    {"wave_ror", wave_rotate_right}, {"row_bcast", broadcast_forward}, {"row_newbcast", in_row},
};

const Dpp *take_dpp(Syntax *syntax) {
  for (int i = 0; i < COUNT(dpp_patterns); i++) {
    const char *name = dpp_patterns[i].modifier, *value = take_modifier(syntax, name);
    if (!value)
      continue;
    int amount = *value == '[' ? (int)take_list(syntax, name, 2, 0) : (int)take_number(syntax, name, 0);
    int64_t rows = take_number(syntax, "row_mask", 15), banks = take_number(syntax, "bank_mask", 15);
    Dpp *dpp = NEW(syntax->arena, Dpp, 1);
    dpp->missing_is_zero = take_modifier(syntax, "bound_ctrl");
    for (int lane = 0; lane < LANES; lane++) {
      dpp->source[lane] = (int8_t)dpp_patterns[i].source_of(lane, amount);
      dpp->enabled |= (uint64_t)(rows >> lane / ROW & banks >> lane % ROW / 4 & 1) << lane;
    }
    return dpp;
  }
  return nullptr;
}

typedef struct {
  Operand result, first, second;
  int parameter;
} MoveForm;

static bool read_first_lane(Wave *wave, const Instruction *instruction) {
  const MoveForm *form = instruction->form;
  wave_set_scalar(wave, form->result, wave_lane(wave, form->first, first_lane(wave_exec(wave))));
  return true;
}

static bool read_lane(Wave *wave, const Instruction *instruction) {
  const MoveForm *form = instruction->form;
  wave_set_scalar(wave, form->result,
                  wave_lane(wave, form->first, (int)(wave_scalar(wave, form->second) % LANES)));
  return true;
}

static bool write_lane(Wave *wave, const Instruction *instruction) {
  const MoveForm *form = instruction->form;
  wave_vgpr(wave, form->result.first)[wave_scalar(wave, form->second) % LANES] =
      (uint32_t)wave_scalar(wave, form->first);
  return true;
}

// Trades the odd runs of 16 or 32 lanes in one register for the even runs in the other.
static bool swap_runs(Wave *wave, const Instruction *instruction) {
  const MoveForm *form = instruction->form;
  uint32_t *x = wave_vgpr(wave, form->result.first), *y = wave_vgpr(wave, form->first.first);
  uint64_t exec = wave_exec(wave);
  for (int even = 0; even < LANES; even++) {
    int odd = even | form->parameter;
    uint32_t from_x = x[odd];
    if (odd != even && exec >> odd & 1)
      x[odd] = y[even];
    if (odd != even && exec >> even & 1)
      y[even] = from_x;
  }
  return true;
}

static bool write_active(Wave *wave, Operand result, const uint32_t values[LANES]) {
  FOR_EACH_LANE(lane, wave_exec(wave)) { wave_vgpr(wave, result.first)[lane] = values[lane]; }
  return true;
}

// A lane that is switched off offers 0.
static uint32_t offered(const Wave *wave, Operand data, int lane) {
  return wave_exec(wave) >> lane & 1 ? (uint32_t)wave_lane(wave, data, lane) : 0;
}

static int addressed_lane(const Wave *wave, const MoveForm *form, int lane) {
  return (int)((wave_lane(wave, form->first, lane) + (uint64_t)form->parameter) / 4 % LANES);
}

static bool permute_backward(Wave *wave, const Instruction *instruction) {
  const MoveForm *form = instruction->form;
  uint32_t values[LANES];
  for (int lane = 0; lane < LANES; lane++)
    values[lane] = offered(wave, form->second, addressed_lane(wave, form, lane));
  return write_active(wave, form->result, values);
}

static bool permute_forward(Wave *wave, const Instruction *instruction) {
  const MoveForm *form = instruction->form;
  uint32_t values[LANES] = {};
  FOR_EACH_LANE(lane, wave_exec(wave)) {
    values[addressed_lane(wave, form, lane)] = offered(wave, form->second, lane);
  }
  return write_active(wave, form->result, values);
}

static bool swizzle(Wave *wave, const Instruction *instruction) {
  enum { QUAD_MODE = 0x8000, OTHER_MODES = 0xc000 };
  const MoveForm *form = instruction->form;
  int pattern = form->parameter, keep = pattern & 31, set = pattern >> 5 & 31, flip = pattern >> 10 & 31;
  if (pattern >= OTHER_MODES)
    return wave_fault(wave, NO_LANE, "unknown form of the instruction ds_swizzle_b32");
  uint32_t values[LANES];
  for (int lane = 0; lane < LANES; lane++)
    values[lane] =
        offered(wave, form->first,
                pattern & QUAD_MODE ? within_quad(lane, pattern) : ((lane & (32 | keep)) | set) ^ flip);
  return write_active(wave, form->result, values);
}

static const struct {
  const char *mnemonic;
  Execute *execute;
  unsigned traits;
  Role result_role;
  int swapped_run;
} moves[] = {
    {"v_readfirstlane_b32", read_first_lane, TRAIT_PLAIN_VALU | TRAIT_READLANE, ROLE_RESULT},
    {"v_readlane_b32", read_lane, TRAIT_PLAIN_VALU | TRAIT_READLANE, ROLE_RESULT},
    {"v_writelane_b32", write_lane, TRAIT_PLAIN_VALU, ROLE_MERGED},
    {"v_permlane16_swap_b32", swap_runs, TRAIT_PLAIN_VALU | TRAIT_DPP, ROLE_MERGED, 16},
    {"v_permlane32_swap_b32", swap_runs, TRAIT_PLAIN_VALU | TRAIT_DPP, ROLE_MERGED, 32},
    {"ds_bpermute_b32", permute_backward, TRAIT_LDS_UNIT, ROLE_RESULT},
    {"ds_permute_b32", permute_forward, TRAIT_LDS_UNIT, ROLE_RESULT},
    {"ds_swizzle_b32", swizzle, TRAIT_LDS_UNIT, ROLE_RESULT},
};

bool decode_lane_move(Syntax *syntax, Instruction *instruction) {
  for (int i = 0; i < COUNT(moves); i++) {
    if (strcmp(moves[i].mnemonic, syntax->mnemonic) != 0)
      continue;
    MoveForm form = {syntax->operands[0].operand, syntax->operands[1].operand, syntax->operands[2].operand,
                     moves[i].swapped_run};
    form.first.constant = constant_bits(&syntax->operands[1], ELEMENT_UI32);
    instruction->execute = moves[i].execute;
    instruction->traits = moves[i].traits | TRAIT_CROSSES_LANES;
    note_use(instruction, form.first, ROLE_SOURCE);
    note_use(instruction, form.second, ROLE_SOURCE);
    note_use(instruction, form.result, moves[i].result_role);
    if (moves[i].swapped_run) {
      note_use(instruction, form.result, ROLE_SOURCE);
      note_use(instruction, form.first, ROLE_MERGED);
    }
    if (moves[i].traits & TRAIT_LDS_UNIT) {
      instruction->queue = QUEUE_LDS;
      instruction->unit_cycles = lds_phases(syntax->processor, 4, true);
      form.parameter = take_modifier(syntax, "offset") ? syntax->immediate : 0;
    }
    instruction->form = arena_copy(syntax->arena, &form, sizeof form);
    return true;
  }
  return false;
}
