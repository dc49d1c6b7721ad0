#include "simulator/syntax.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const struct {
  const char *name;
  int first, count;
} named_registers[] = {
    {"off", 0, 0},
    {"null", 0, 0},
    {"flat_scratch", 102, 2},
    {"flat_scratch_lo", 102, 1},
    {"flat_scratch_hi", 103, 1},
    {"vcc", REGISTER_VCC, 2},
    {"vcc_lo", REGISTER_VCC, 1},
    {"vcc_hi", REGISTER_VCC + 1, 1},
    {"m0", REGISTER_M0, 1},
    {"src_scc", REGISTER_SCC, 1},
    {"exec", REGISTER_EXEC, 2},
    {"exec_lo", REGISTER_EXEC, 1},
    {"exec_hi", REGISTER_EXEC + 1, 1},
};

bool name_listed(const char *names, const char *name) {
  size_t length = strlen(name);
  for (const char *at = names; length && (at = strstr(at, name)); at++)
    if ((at == names || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
      return true;
  return false;
}

const char *after_prefix(const char *name, const char *prefix) {
  return strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : nullptr;
}

static bool skip(const char **text, const char *prefix) {
  const char *rest = after_prefix(*text, prefix);
  *text = rest ? rest : *text;
  return rest;
}

static RegisterHalf half_named(const char *suffix) {
  if (after_prefix(suffix, ".l"))
    return HALF_LOW;
  return after_prefix(suffix, ".h") ? HALF_HIGH : HALF_NONE;
}

// `s4`, `v[0:3]`, `v1.h`, `a7` or a name.
static bool parse_register(const char *text, int first_agpr, SyntaxOperand *out) {
  const struct {
    const char *prefix;
    int first;
  } files[] = {{"s", 0}, {"ttmp", FIRST_TTMP}, {"v", FIRST_VGPR}, {"a", first_agpr}};
  for (int i = 0; i < COUNT(files); i++) {
    const char *numbers = after_prefix(text, files[i].prefix);
    if (!numbers || (*numbers != '[' && !isdigit((unsigned char)*numbers)))
      continue;
    char *end;
    int first = (int)strtol(numbers + (*numbers == '['), &end, 10);
    int last = *end == ':' ? (int)strtol(end + 1, nullptr, 10) : first;
    out->operand = register_run(files[i].first + first, last - first + 1);
    out->half = half_named(end);
    return true;
  }
  for (int i = 0; i < COUNT(named_registers); i++) {
    const char *rest = after_prefix(text, named_registers[i].name);
    if (rest && strchr("|)", *rest)) {
      out->operand = register_run(named_registers[i].first, named_registers[i].count);
      return true;
    }
  }
  return false;
}

static bool parse_constant(const char *text, SyntaxOperand *operand) {
  if (!isdigit((unsigned char)text[*text == '-']))
    return false;
  char *end;
  operand->operand.constant = strtoull(text, &end, 0);
  operand->is_literal = after_prefix(text, "0x");
  operand->is_real = *end == '.';
  if (operand->is_real) { // by hand, since strtod follows the host program's locale
    double digits = (double)llabs((long long)operand->operand.constant), scale = *text == '-' ? -1 : 1;
    for (end++; isdigit((unsigned char)*end); end++, scale *= 10)
      digits = digits * 10 + (*end - '0');
    operand->real = digits / scale;
  }
  return true;
}

static bool parse_operand(const char *text, int first_agpr, SyntaxOperand *operand) {
  *operand = (SyntaxOperand){};
  operand->sign_extended = skip(&text, "sext(");
  operand->negated =
      skip(&text, "neg(") || (*text == '-' && !isdigit((unsigned char)text[1]) && skip(&text, "-"));
  operand->absolute = skip(&text, "|");
  skip(&text, "lit("); // a literal whose value an inline constant could have had
  return parse_register(text, first_agpr, operand) || parse_constant(text, operand);
}

// Cuts off the next word, which ends at a space or comma outside any brackets.
static char *next_word(char **rest) {
  char *word = *rest + strspn(*rest, " \t,"), *end = word;
  for (int depth = 0; *end && (depth > 0 || !strchr(" \t,", *end)); end++)
    depth += (*end == '(' || *end == '[') - (*end == ')' || *end == ']');
  *rest = end + (*end != '\0');
  *end = '\0';
  return word;
}

static void drop_encoding(char *mnemonic) {
  char *suffix;
  while ((suffix = strrchr(mnemonic, '_')) && name_listed("_e32 _e64 _sdwa _dpp", suffix))
    *suffix = '\0';
}

void syntax_parse(Syntax *syntax, const char *text, int first_agpr) {
  char *rest = arena_copy(syntax->arena, text, strlen(text) + 1), *divider = strstr(rest, "::");
  if (divider) {
    *divider = '\0';
    syntax->partner = arena_copy(syntax->arena, syntax, sizeof *syntax);
    syntax_parse(syntax->partner, divider + strlen("::"), first_agpr);
  }
  char *mnemonic = next_word(&rest);
  drop_encoding(mnemonic);
  syntax->mnemonic = mnemonic;
  for (int item = 0; item < MAX_SYNTAX_ITEMS && *rest; item++) {
    char *word = next_word(&rest);
    if (parse_operand(word, first_agpr, &syntax->operands[syntax->operand_count])) {
      syntax->operand_count++;
    } else if (*word) {
      char *end = word + strcspn(word, ":(");
      syntax->modifiers[syntax->modifier_count++] = (Modifier){.name = word, .value = end + (*end != '\0')};
      *end = '\0';
    }
  }
}

bool syntax_all_taken(const Syntax *syntax) {
  for (int i = 0; i < syntax->modifier_count; i++)
    if (!syntax->modifiers[i].taken)
      return false;
  return !syntax->partner || syntax_all_taken(syntax->partner);
}

const char *take_modifier(Syntax *syntax, const char *name) {
  for (int i = 0; i < syntax->modifier_count; i++)
    if (strcmp(syntax->modifiers[i].name, name) == 0) {
      syntax->modifiers[i].taken = true;
      return syntax->modifiers[i].value;
    }
  return nullptr;
}

int64_t take_number(Syntax *syntax, const char *name, int64_t absent) {
  const char *value = take_modifier(syntax, name);
  return value ? strtoll(value, nullptr, 0) : absent;
}

unsigned take_list(Syntax *syntax, const char *name, int entry_bits, unsigned absent) {
  const char *value = take_modifier(syntax, name);
  if (!value)
    return absent;
  unsigned packed = 0;
  for (int shift = 0; *value; value++)
    if (isdigit((unsigned char)*value)) {
      packed |= (unsigned)(*value - '0') << shift;
      shift += entry_bits;
    }
  return packed;
}

void take_all(Syntax *syntax, const char *names) {
  for (int i = 0; i < syntax->modifier_count; i++)
    syntax->modifiers[i].taken |= name_listed(names, syntax->modifiers[i].name);
}

bool has_scope(const Syntax *syntax, const char *scopes) {
  for (int i = 0; scopes && i < syntax->modifier_count; i++)
    if (name_listed(scopes, syntax->modifiers[i].name) || name_listed(scopes, syntax->modifiers[i].value))
      return true;
  return !scopes;
}

Operand mask_register(const Syntax *syntax, int first) {
  return register_run(first, syntax->processor->family->lanes / 32);
}

uint64_t constant_bits(const SyntaxOperand *constant, ElementType read_as) {
  const ElementInfo *type = element_info(read_as);
  uint64_t bits = constant->operand.constant;
  if (constant->is_real) { // an integer instruction sees the bits of a float
    ElementType as_integer = type->bytes == 8 ? ELEMENT_F64 : ELEMENT_F32;
    return element_from_double(type->kind == NUMBER_FLOAT && type->bytes > 1 ? read_as : as_integer,
                               constant->real);
  }
  // A literal has 32 bits. They are the top of a double, and the bottom of anything else.
  if (constant->is_literal && read_as == ELEMENT_F64 && bits <= UINT32_MAX)
    return bits << 32;
  return constant->is_literal && read_as == ELEMENT_I64 ? (uint64_t)(int32_t)bits : bits;
}

void note_use_of_half(Instruction *instruction, Operand operand, RegisterHalf half, Role role) {
  for (RegisterUse *use = instruction->uses; use < instruction->uses + instruction->use_count; use++)
    if (use->first == operand.first && use->count == operand.count && use->role == role) {
      use->half = use->half == half ? half : HALF_NONE;
      return;
    }
  if (operand.count)
    instruction->uses[instruction->use_count++] = (RegisterUse){.first = (int16_t)operand.first,
                                                                .count = (uint8_t)operand.count,
                                                                .role = (uint8_t)role,
                                                                .half = half};
}

void note_use(Instruction *instruction, Operand operand, Role role) {
  note_use_of_half(instruction, operand, HALF_NONE, role);
}
