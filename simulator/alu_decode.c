// Builds an arithmetic instruction's form from its row and its modifiers.
#include "simulator/alu.h"

#include <string.h>

static const struct {
  const char *names;
  ValueType type;
} value_types[] = {
    {"u8 b8", {VALUE_UNSIGNED, 8, ELEMENT_UI8}},
    {"u16 b16", {VALUE_UNSIGNED, 16, ELEMENT_UI16}},
    {"u24", {VALUE_UNSIGNED, 24, ELEMENT_UI32}},
    {"u32 b32", {VALUE_UNSIGNED, 32, ELEMENT_UI32}},
    {"u64 b64", {VALUE_UNSIGNED, 64, ELEMENT_UI64}},
    {"i8", {VALUE_SIGNED, 8, ELEMENT_I8}},
    {"i16", {VALUE_SIGNED, 16, ELEMENT_I16}},
    {"i24", {VALUE_SIGNED, 24, ELEMENT_I32}},
    {"i32", {VALUE_SIGNED, 32, ELEMENT_I32}},
    {"i64", {VALUE_SIGNED, 64, ELEMENT_I64}},
    {"f16", {VALUE_FLOAT, 16, ELEMENT_F16}},
    {"bf16", {VALUE_FLOAT, 16, ELEMENT_BF16}},
    {"f32", {VALUE_FLOAT, 32, ELEMENT_F32}},
    {"f64", {VALUE_FLOAT, 64, ELEMENT_F64}},
    // The bits of floats, for an operation that takes them apart itself.
    {"fp4_bits", {VALUE_UNSIGNED, 4, ELEMENT_UI32}},
    {"f16_bits", {VALUE_UNSIGNED, 16, ELEMENT_F16}},
    {"f32_bits", {VALUE_UNSIGNED, 32, ELEMENT_F32}},
    {"f64_bits", {VALUE_UNSIGNED, 64, ELEMENT_F64}},
    {"f16_pair", {VALUE_UNSIGNED, 32, ELEMENT_F16}},
    {"bf16_pair", {VALUE_UNSIGNED, 32, ELEMENT_BF16}},
    {"mask", {VALUE_LANE_MASK, 64, ELEMENT_UI64}},
};

static const struct {
  const char *name;
  int shift, width;
} sdwa_selections[] = {{"BYTE_0", 0, 8},  {"BYTE_1", 8, 8},   {"BYTE_2", 16, 8}, {"BYTE_3", 24, 8},
                       {"WORD_0", 0, 16}, {"WORD_1", 16, 16}, {"DWORD", 0, 32}};

// An instruction while it is being decoded.
typedef struct {
  Syntax *syntax;
  AluRow row;
  bool scalar;                                     // it runs on the scalar unit
  SyntaxOperand result, sources[MAX_SYNTAX_ITEMS]; // in the order of the text, with the implicit ones added
  int source_count, written_sources;               // the second is how many of them the text has
  ValueType types[5];                              // of the result, then of the sources
  AluForm *form;
} Draft;

static bool find_row(Syntax *syntax, AluRow *out_row) {
  const AluRow *const tables[] = {vector_integer_rows, vector_float_rows, scalar_integer_rows,
                                  scalar_float_rows};
  for (int i = 0; i < COUNT(tables); i++)
    for (const AluRow *row = tables[i]; row->mnemonics; row++)
      if (name_listed(row->mnemonics, syntax->mnemonic)) {
        *out_row = *row;
        return true;
      }
  return find_comparison(syntax, out_row);
}

static bool find_type(const Processor *processor, const char *name, ValueType *out_type) {
  if (name_listed("fp8 bf8", name)) {
    *out_type = (ValueType){
        .kind = VALUE_FLOAT, .bits = 8, .element = *name == 'f' ? processor->fp8 : processor->bf8};
    return true;
  }
  for (int i = 0; i < COUNT(value_types); i++)
    if (name_listed(value_types[i].names, name)) {
      *out_type = value_types[i].type;
      return true;
    }
  return false;
}

static void choose_types(Draft *d) {
  const char *text = d->row.types ? d->row.types : d->syntax->mnemonic, *separator = d->row.types ? " " : "_";
  int count = 0;
  for (char *rest = arena_copy(d->syntax->arena, text, strlen(text) + 1); rest;)
    count += find_type(d->syntax->processor, strsep(&rest, separator), &d->types[count]);
  for (int i = count; i < COUNT(d->types); i++)
    d->types[i] = d->types[!d->row.types && i == 3 ? 0 : count - 1];
}

static void add_source(Draft *d, SyntaxOperand source) { d->sources[d->source_count++] = source; }
static SyntaxOperand implicit(Operand operand) { return (SyntaxOperand){.operand = operand}; }
static SyntaxOperand scc(void) { return implicit(register_run(REGISTER_SCC, 1)); }

// A scalar instruction takes as much of EXEC as its type has.
static Operand exec_of(const Draft *d) {
  return d->scalar ? register_run(REGISTER_EXEC, d->types[0].bits / 32)
                   : mask_register(d->syntax, REGISTER_EXEC);
}

static void gather_operands(Draft *d) {
  const SyntaxOperand *next = d->syntax->operands, *end = next + d->syntax->operand_count;
  unsigned shape = d->row.shape;
  if (shape & ALU_TO_SCC)
    d->result = scc();
  else
    d->result = shape & ALU_TO_EXEC ? implicit(exec_of(d)) : *next++;
  if (d->row.flag != FLAG_NONE)
    d->form->flag = d->scalar ? register_run(REGISTER_SCC, 1) : next++->operand;
  if (shape & ALU_RESULT_IS_FIRST)
    add_source(d, d->result);
  for (; next < end; d->written_sources++)
    add_source(d, *next++);
  if (shape & ALU_RESULT_IS_LAST)
    add_source(d, d->result);
  if (shape & ALU_SAVES_EXEC)
    add_source(d, implicit(exec_of(d)));
  if (shape & ALU_IMPLICIT_VCC)
    add_source(d, implicit(mask_register(d->syntax, REGISTER_VCC)));
  if (shape & ALU_CONDITION && d->scalar)
    add_source(d, scc());
  else if (shape & (ALU_CONDITION | ALU_IMPLICIT_VCC) && d->source_count < COUNT(d->types))
    find_type(d->syntax->processor, "mask", &d->types[d->source_count]);
}

static AluField whole_field(const SyntaxOperand *from, ValueType type) {
  AluField field = {.operand = from->operand,
                    .type = type,
                    .shift = from->half == HALF_HIGH ? 16 : 0,
                    .width = type.bits,
                    .keeps_rest = from->half != HALF_NONE,
                    .absolute = from->absolute,
                    .negated = from->negated};
  if (field.operand.count == 0)
    field.operand.constant = constant_bits(from, type.element);
  return field;
}

static void build_first_part(Draft *d) {
  AluPart *part = &d->form->parts[0];
  unsigned mixed_f16 = d->row.shape & ALU_MIXED ? take_list(d->syntax, "op_sel_hi", 1, 0) : 0;
  part->operation = d->row.operation;
  part->result = whole_field(&d->result, d->types[0]);
  part->result.keeps_rest |= (d->row.shape & ALU_KEEPS_OTHER_HALF) != 0;
  part->source_count = d->source_count;
  for (int s = 0; s < d->source_count; s++) {
    if (mixed_f16 >> s & 1)
      find_type(d->syntax->processor, "f16", &d->types[1 + s]);
    AluField *source = &part->sources[s];
    *source = whole_field(&d->sources[s], d->types[1 + s]);
    if (d->row.shape & ALU_SHORT_CONSTANT && source->operand.count == 0) {
      source->width = 16;
      source->extends_sign = source->type.kind == VALUE_SIGNED;
    }
  }
}

static bool take_sdwa_selection(Syntax *syntax, const char *modifier, AluField *field) {
  const char *name = take_modifier(syntax, modifier);
  for (int i = 0; name && i < COUNT(sdwa_selections); i++)
    if (strcmp(sdwa_selections[i].name, name) == 0) {
      field->shift = sdwa_selections[i].shift;
      field->width = sdwa_selections[i].width;
    }
  return name;
}

static void apply_sdwa(Draft *d) {
  AluPart *part = &d->form->parts[0];
  for (int s = 0; s < 2; s++)
    if (take_sdwa_selection(d->syntax, s ? "src1_sel" : "src0_sel", &part->sources[s]))
      part->sources[s].extends_sign = d->sources[s].sign_extended;
  take_sdwa_selection(d->syntax, "dst_sel", &part->result);
  const char *unused = take_modifier(d->syntax, "dst_unused");
  if (unused) {
    part->result.extends_sign = strcmp(unused, "UNUSED_SEXT") == 0;
    part->result.keeps_rest = strcmp(unused, "UNUSED_PRESERVE") == 0;
  }
}

// A set bit chooses the high half of a register, or the second register of a pair.
static void select_halves(AluPart *part, int sources, unsigned high, unsigned negated) {
  for (int s = 0; s < sources; s++) {
    AluField *source = &part->sources[s];
    int of_register = source->operand.count == 1 ? 0 : 32;
    if (high >> s & 1)
      source->shift = source->type.bits <= 16 ? 16 : of_register;
    source->negated ^= negated >> s & 1;
  }
}

static void build_second_part(Draft *d, unsigned op_sel) {
  AluForm *form = d->form;
  AluPart *first = &form->parts[0], *second = &form->parts[1];
  unsigned shape = d->row.shape;
  *second = *first;
  select_halves(first, d->written_sources, op_sel, 0);
  if (shape & ALU_PACKED) {
    select_halves(first, d->source_count, 0, take_list(d->syntax, "neg_lo", 1, 0));
    select_halves(second, d->source_count, take_list(d->syntax, "op_sel_hi", 1, 7),
                  take_list(d->syntax, "neg_hi", 1, 0));
  } else if (shape & ALU_PACKS) {
    second->sources[0] = first->sources[1];
  } else if (shape & ALU_UNPACKS) {
    second->sources[0].shift += second->sources[0].type.bits;
  } else if (shape & ALU_SWAPS) {
    second->sources[0] = first->result;
    second->result = first->sources[0];
  } else if (shape & (ALU_SAVES_EXEC | ALU_SETS_EXEC)) {
    second->result.operand = exec_of(d);
  } else {
    return;
  }
  form->part_count = 2;
  if (shape & ALU_SAVES_EXEC) {
    first->operation = alu_copy;
    first->sources[0] = first->sources[1];
  }
  if (shape & (ALU_PACKED | ALU_PACKS | ALU_UNPACKS)) {
    second->result.shift += second->result.type.bits;
    second->result.keeps_rest = true;
  }
}

static void build_parts(Draft *d) {
  build_first_part(d);
  apply_sdwa(d);
  unsigned op_sel = take_list(d->syntax, "op_sel", 1, 0);
  AluField *values = &d->form->parts[0].sources[0];
  values->shift += 8 * (int)take_number(d->syntax, "byte_sel", 0);
  if (d->row.shape & ALU_UNPACKS && op_sel) { // it is the number of a pair of values in the first source
    values->shift = 2 * values->type.bits * (int)op_sel % 32;
    op_sel = 0;
  }
  bool selects_high = d->result.half == HALF_NONE && op_sel >> d->written_sources & 1; // its bit comes last
  if (d->row.shape & ALU_HIGH_RESULT || selects_high) {
    d->form->parts[0].result.shift = 16;
    d->form->parts[0].result.keeps_rest = true;
  }
  build_second_part(d, op_sel);
  for (AluPart *part = d->form->parts; d->row.shape & ALU_REVERSED && part < d->form->parts + 2; part++) {
    AluField first = part->sources[0];
    part->sources[0] = part->sources[1];
    part->sources[1] = first;
  }
}

static void take_output_modifiers(Draft *d) {
  AluForm *form = d->form;
  form->scale = (double)take_number(d->syntax, "mul", 1) / (double)take_number(d->syntax, "div", 1);
  if (d->types[0].kind == VALUE_FLOAT || d->types[0].bits < 64)
    form->clamps = take_modifier(d->syntax, "clamp") || d->row.shape & ALU_SATURATES;
}

static RegisterHalf half_of(const AluField *field) {
  if (field->operand.count != 1 || field->shift % 16 + field->width > 16)
    return HALF_NONE;
  return field->shift < 16 ? HALF_LOW : HALF_HIGH;
}

static void note_uses(const AluForm *form, Instruction *instruction) {
  for (const AluPart *part = form->parts; part < form->parts + form->part_count; part++) {
    for (const AluField *source = part->sources; source < part->sources + part->source_count; source++)
      note_use_of_half(instruction, source->operand, half_of(source),
                       source->type.kind == VALUE_LANE_MASK ? ROLE_CONDITION : ROLE_SOURCE);
    note_use_of_half(instruction, part->result.operand, half_of(&part->result),
                     form->parts[0].result.keeps_rest || form->dpp ? ROLE_MERGED : ROLE_RESULT);
  }
  note_use(instruction, form->flag, ROLE_RESULT);
}

static unsigned take_parameter(const Draft *d) {
  unsigned signs = d->row.shape & ALU_SIGNS ? take_list(d->syntax, "neg_lo", 1, 0) % 4 : 0;
  return (unsigned)take_number(d->syntax, "bitop3", d->row.parameter) | signs * FIRST_IS_SIGNED;
}

// An encoding can name a VGPR there, and LLVM prints it.
static bool has_mask_in_vgpr(const Draft *d) {
  for (int s = 0; s < d->source_count; s++)
    if (d->types[1 + s].kind == VALUE_LANE_MASK && is_vgpr(d->sources[s].operand))
      return true;
  return false;
}

static bool build_form(Syntax *syntax, Draft *d) {
  *d = (Draft){.syntax = syntax, .scalar = *syntax->mnemonic == 's'};
  if (!find_row(syntax, &d->row))
    return false;
  d->form = NEW(syntax->arena, AluForm, 1);
  *d->form = (AluForm){.part_count = 1,
                       .flag_rule = d->row.flag,
                       .flushes_f32 = d->row.shape & ALU_TRANSCENDENTAL,
                       .dpp = take_dpp(syntax),
                       .dpp_source = d->row.shape & ALU_REVERSED ? 1 : 0,
                       .parameter = take_parameter(d)};
  choose_types(d);
  gather_operands(d);
  if (d->source_count > COUNT(d->form->parts[0].sources) || has_mask_in_vgpr(d))
    return false;
  build_parts(d);
  take_output_modifiers(d);
  return true;
}

// Each half of a dual instruction is the plain one of its name, but for an implicit VCC.
static bool build_dual_half(Syntax *syntax, Draft *d) {
  const char *name = after_prefix(syntax->mnemonic, "v_dual_");
  if (!name)
    return false;
  Syntax *plain = arena_copy(syntax->arena, syntax, sizeof *syntax);
  plain->mnemonic = arena_printf(syntax->arena, "v_%s", name);
  if (strcmp(name, "cndmask_b32") == 0 && plain->operand_count == 3)
    plain->operands[plain->operand_count++] = implicit(mask_register(syntax, REGISTER_VCC));
  return build_form(plain, d);
}

static bool build_dual_form(Syntax *syntax, Draft *d) {
  Draft partner;
  if (!build_dual_half(syntax, d) || !build_dual_half(syntax->partner, &partner))
    return false;
  d->form->parts[d->form->part_count++] = partner.form->parts[0];
  return true;
}

static uint64_t traits_of(const Draft *d) {
  if (d->scalar)
    return TRAIT_SALU;
  return (d->row.shape & ALU_TRANSCENDENTAL ? TRAIT_TRANSCENDENTAL : TRAIT_PLAIN_VALU) |
         (d->form->dpp ? TRAIT_DPP | TRAIT_CROSSES_LANES : 0) |
         (d->row.shape & ALU_IMPLICIT_VCC ? TRAIT_DIV_FMAS : 0);
}

bool decode_alu(Syntax *syntax, Instruction *instruction) {
  Draft d;
  if (!(syntax->partner ? build_dual_form(syntax, &d) : build_form(syntax, &d)))
    return false;
  note_uses(d.form, instruction);
  instruction->form = d.form;
  instruction->execute = d.scalar || d.row.shape & ALU_ONE_VALUE ? execute_scalar_alu : execute_vector_alu;
  instruction->traits = traits_of(&d);
  return true;
}
