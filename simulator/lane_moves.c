// Instructions and modifiers that move values between the lanes of a wave.
#include "simulator/lds.h"
#include "simulator/syntax.h"
#include "simulator/workgroup.h"

enum { ROW = 16, NO_SOURCE = -1 };

static int in_row(int lane, int position) {
  return position >= 0 && position < ROW ? lane / ROW * ROW + position : NO_SOURCE;
}

static int within_quad(int lane, int picks) { return lane / 4 * 4 + (picks >> 2 * (lane % 4) & 3); }
static int row_shift_left(int lane, int n) { return in_row(lane, lane % ROW + n); }
static int row_shift_right(int lane, int n) { return in_row(lane, lane % ROW - n); }
static int row_rotate_right(int lane, int n) { return in_row(lane, (lane + ROW - n) % ROW); }
static int row_xor(int lane, int mask) { return lane ^ mask; }
static int within_eight(int lane, int picks) { return lane / 8 * 8 + (picks >> 3 * (lane % 8) & 7); }
static int row_mirror(int lane, int) { return lane ^ (ROW - 1); }
static int half_row_mirror(int lane, int) { return lane ^ (ROW / 2 - 1); }
static int wave_shift_left(int lane, int) { return lane + 1 < MAX_LANES ? lane + 1 : NO_SOURCE; }
static int wave_shift_right(int lane, int) { return lane - 1; }
static int wave_rotate_left(int lane, int) { return (lane + 1) % MAX_LANES; }
static int wave_rotate_right(int lane, int) { return (lane + MAX_LANES - 1) % MAX_LANES; }
// The last lane of each 16 or 32 goes to all of the next.
static int broadcast_forward(int lane, int last) { return lane / (last + 1) * (last + 1) - 1; }

static const struct {
  const char *modifier;
  int (*source_of)(int lane, int amount);
  int pick_bits;        // of each entry, if its value is a list
  bool missing_is_zero; // with no bound_ctrl to say so
} dpp_patterns[] = {
    {"quad_perm", within_quad, 2},
    {"dpp8", within_eight, 3, true},
    {"row_shl", row_shift_left},
    {"row_shr", row_shift_right},
    {"row_ror", row_rotate_right},
    {"row_mirror", row_mirror},
    {"row_half_mirror", half_row_mirror},
    {"wave_shl", wave_shift_left},
    {"wave_shr", wave_shift_right},
    {"wave_rol", wave_rotate_left},
    {"wave_ror", wave_rotate_right},
    {"row_bcast", broadcast_forward},
    {"row_newbcast", in_row},
    {"row_share", in_row},
    {"row_xmask", row_xor},
};

const Dpp *take_dpp(Syntax *syntax) {
  for (int i = 0; i < COUNT(dpp_patterns); i++) {
    const char *name = dpp_patterns[i].modifier;
    if (!take_modifier(syntax, name))
      continue;
    int pick_bits = dpp_patterns[i].pick_bits;
    int amount = pick_bits ? (int)take_list(syntax, name, pick_bits, 0) : (int)take_number(syntax, name, 0);
    int64_t rows = take_number(syntax, "row_mask", 15), banks = take_number(syntax, "bank_mask", 15);
    Dpp *dpp = NEW(syntax->arena, Dpp, 1);
    dpp->missing_is_zero = dpp_patterns[i].missing_is_zero || take_modifier(syntax, "bound_ctrl");
    dpp->reads_inactive = take_modifier(syntax, "fi");
    for (int lane = 0; lane < MAX_LANES; lane++) {
      dpp->source[lane] = (int8_t)dpp_patterns[i].source_of(lane, amount);
      dpp->enabled |= (uint64_t)(rows >> lane / ROW & banks >> lane % ROW / 4 & 1) << lane;
    }
    return dpp;
  }
  return nullptr;
}

typedef struct {
  Operand result, first, second, third;
  int parameter;
  bool reads_inactive, missing_is_zero; // as for DPP
} MoveForm;

static bool read_first_lane(Wave *wave, const Instruction *instruction) {
  const MoveForm *form = instruction->form;
  wave_set_scalar(wave, form->result, wave_lane(wave, form->first, first_lane(wave_exec(wave))));
  return true;
}

static int selected_lane(const Wave *wave, const MoveForm *form) {
  return (int)(wave_scalar(wave, form->second) % (uint64_t)wave->lanes);
}

static bool read_lane(Wave *wave, const Instruction *instruction) {
  const MoveForm *form = instruction->form;
  wave_set_scalar(wave, form->result, wave_lane(wave, form->first, selected_lane(wave, form)));
  return true;
}

static bool write_lane(Wave *wave, const Instruction *instruction) {
  const MoveForm *form = instruction->form;
  wave_vgpr(wave, form->result.first)[selected_lane(wave, form)] = (uint32_t)wave_scalar(wave, form->first);
  return true;
}

// Trades the odd runs of 16 or 32 lanes in one register for the even runs in the other.
static bool swap_runs(Wave *wave, const Instruction *instruction) {
  const MoveForm *form = instruction->form;
  uint32_t *x = wave_vgpr(wave, form->result.first), *y = wave_vgpr(wave, form->first.first);
  uint64_t exec = wave_exec(wave);
  for (int even = 0; even < MAX_LANES; even++) {
    int odd = even | form->parameter;
    uint32_t from_x = x[odd];
    if (odd != even && exec >> odd & 1)
      x[odd] = y[even];
    if (odd != even && exec >> even & 1)
      y[even] = from_x;
  }
  return true;
}

static bool write_active(Wave *wave, Operand result, const uint32_t values[MAX_LANES]) {
  FOR_EACH_LANE(lane, wave_exec(wave)) { wave_vgpr(wave, result.first)[lane] = values[lane]; }
  return true;
}

// Each lane picks one of its own row, or of the other: by its nibble of two scalars, or by its value of a
// VGPR.
static bool permute_rows(Wave *wave, const Instruction *instruction) {
  const MoveForm *form = instruction->form;
  uint64_t exec = wave_exec(wave);
  uint32_t values[MAX_LANES];
  FOR_EACH_LANE(lane, exec) {
    uint64_t picks = (uint32_t)wave_lane(wave, form->second, lane) | wave_lane(wave, form->third, lane) << 32;
    int pick = (int)((is_vgpr(form->second) ? picks : picks >> 4 * (lane % ROW)) % ROW);
    int source = in_row(lane ^ form->parameter, pick);
    if (form->reads_inactive || exec >> source & 1)
      values[lane] = (uint32_t)wave_lane(wave, form->first, source);
    else
      values[lane] = form->missing_is_zero ? 0 : wave_vgpr(wave, form->result.first)[lane];
  }
  return write_active(wave, form->result, values);
}

// A lane that is switched off offers 0.
static uint32_t offered(const Wave *wave, Operand data, int lane) {
  return wave_exec(wave) >> lane & 1 ? (uint32_t)wave_lane(wave, data, lane) : 0;
}

static int addressed_lane(const Wave *wave, const MoveForm *form, int lane) {
  return (int)((wave_lane(wave, form->first, lane) + (uint64_t)form->parameter) / 4 % (uint64_t)wave->lanes);
}

static bool permute_backward(Wave *wave, const Instruction *instruction) {
  const MoveForm *form = instruction->form;
  uint32_t values[MAX_LANES];
  for (int lane = 0; lane < wave->lanes; lane++)
    values[lane] = offered(wave, form->second, addressed_lane(wave, form, lane));
  return write_active(wave, form->result, values);
}

static bool permute_forward(Wave *wave, const Instruction *instruction) {
  const MoveForm *form = instruction->form;
  uint32_t values[MAX_LANES] = {};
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
  uint32_t values[MAX_LANES];
  for (int lane = 0; lane < wave->lanes; lane++)
    values[lane] =
        offered(wave, form->first,
                pattern & QUAD_MODE ? within_quad(lane, pattern) : ((lane & (32 | keep)) | set) ^ flip);
  return write_active(wave, form->result, values);
}

static const struct {
  const char *mnemonics;
  Execute *execute;
  uint64_t traits;
  Role result_role;
  int distance; // between the lanes that trade values
} moves[] = {
    {"v_readfirstlane_b32", read_first_lane, TRAIT_PLAIN_VALU | TRAIT_READLANE, ROLE_RESULT},
    {"v_readlane_b32", read_lane, TRAIT_PLAIN_VALU | TRAIT_READLANE, ROLE_RESULT},
    {"v_writelane_b32", write_lane, TRAIT_PLAIN_VALU, ROLE_MERGED},
    {"v_permlane16_swap_b32", swap_runs, TRAIT_PLAIN_VALU | TRAIT_DPP, ROLE_MERGED, 16},
    {"v_permlane32_swap_b32", swap_runs, TRAIT_PLAIN_VALU | TRAIT_DPP, ROLE_MERGED, 32},
    {"v_permlane16_b32 v_permlane16_var_b32", permute_rows, TRAIT_PLAIN_VALU | TRAIT_PERMLANE, ROLE_MERGED,
     0},
    {"v_permlanex16_b32 v_permlanex16_var_b32", permute_rows, TRAIT_PLAIN_VALU | TRAIT_PERMLANE, ROLE_MERGED,
     16},
    {"ds_bpermute_b32", permute_backward, TRAIT_LDS_UNIT, ROLE_RESULT},
    {"ds_permute_b32", permute_forward, TRAIT_LDS_UNIT, ROLE_RESULT},
    {"ds_swizzle_b32", swizzle, TRAIT_LDS_UNIT, ROLE_RESULT},
};

static Operand word_operand(const Syntax *syntax, int position) {
  Operand operand = syntax->operands[position].operand;
  operand.constant = constant_bits(&syntax->operands[position], ELEMENT_UI32);
  return operand;
}

bool decode_lane_move(Syntax *syntax, Instruction *instruction) {
  for (int i = 0; i < COUNT(moves); i++) {
    if (!name_listed(moves[i].mnemonics, syntax->mnemonic))
      continue;
    MoveForm form = {.result = syntax->operands[0].operand,
                     .first = word_operand(syntax, 1),
                     .second = word_operand(syntax, 2),
                     .third = word_operand(syntax, 3),
                     .parameter = moves[i].distance};
    instruction->execute = moves[i].execute;
    instruction->traits = moves[i].traits | TRAIT_CROSSES_LANES;
    note_use(instruction, form.first, ROLE_SOURCE);
    note_use(instruction, form.second, ROLE_SOURCE);
    note_use(instruction, form.third, ROLE_SOURCE);
    note_use(instruction, form.result, moves[i].result_role);
    if (moves[i].traits & TRAIT_PERMLANE) {
      unsigned op_sel = take_list(syntax, "op_sel", 1, 0);
      form.reads_inactive = op_sel & 1;
      form.missing_is_zero = op_sel & 2;
    }
    if (moves[i].execute == swap_runs) {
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
