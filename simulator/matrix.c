// MFMA: D = A * B + C on one wave, for M x M x K with M = 16 or 32. It ignores EXEC.
//
// With E = K * M / 64, element e of lane l is A[l % M][E * (l / M) + e], and B likewise with its column. Both
// are unpacked to floats indexed [k][m], which hold every input and every sum of i8 products exactly.
#include "simulator/narrow_floats.h"
#include "simulator/syntax.h"
#include "simulator/workgroup.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OPERAND_ELEMENTS = 2048, SCALE_BLOCK = 32, TILE_ROWS = 4, TILE_COLUMNS = 16 };

typedef enum { INPUT_F32, INPUT_XF32, INPUT_F16, INPUT_BF16, INPUT_I8, INPUT_BY_TABLE } InputKind;

typedef struct {
  const char *name;
  InputKind kind;
  int bits;
  float least_normal; // where some chip flushes denormals
  int fraction_bits;  // of the formats below 8 bits, which have no infinity and no NaN
} InputFormat;

static const InputFormat formats[] = {
    {"f32", INPUT_F32, 32},
    {"xf32", INPUT_XF32, 32},
    {"f16", INPUT_F16, 16, 0x1p-14F},
    {"bf16", INPUT_BF16, 16, 0x1p-126F},
    {"i8", INPUT_I8, 8},
    {"fp8", INPUT_BY_TABLE, 8},
    {"bf8", INPUT_BY_TABLE, 8},
    {"fp6", INPUT_BY_TABLE, 6, .fraction_bits = 3},
    {"bf6", INPUT_BY_TABLE, 6, .fraction_bits = 2},
    {"fp4", INPUT_BY_TABLE, 4, .fraction_bits = 1},
};
enum { FIRST_F8F6F4_FORMAT = 5 }; // cbsz and blgp count from here

typedef struct {
  Operand registers;
  const InputFormat *format;
  const float *values; // of each bit pattern, for INPUT_BY_TABLE
  int run;             // how many consecutive k a lane holds; less than E only for the 8-bit inputs of f8f6f4
  float flush_below;
  Operand scale; // a byte s of it multiplies 32 k by 2^(s - 127)
  int scale_shift;
} MatrixInput;

typedef struct {
  int m, k;
  bool scaled;
  MatrixInput a, b;
  Operand c, d;
} MatrixForm;

// Element e of every lane.
INLINED void unpack_element(const Wave *wave, const MatrixInput *input, int e, float *restrict values) {
  int bit = e * input->format->bits, shift = bit % 32;
  const uint32_t *low = wave_vgpr(wave, input->registers.first + bit / 32);
  const uint32_t *high = shift + input->format->bits > 32 ? low + LANES : low;
  uint32_t mask = (uint32_t)((1ULL << input->format->bits) - 1);
  switch (input->format->kind) {
  case INPUT_F32: EACH(LANES, values[l] = f32_value(low[l])); break;
  case INPUT_XF32: EACH(LANES, values[l] = f32_value(low[l] >> 13 << 13)); break;
  case INPUT_F16: EACH(LANES, values[l] = f16_value(low[l] >> shift)); break;
  case INPUT_BF16: EACH(LANES, values[l] = bf16_value(low[l] >> shift)); break;
  case INPUT_I8: EACH(LANES, values[l] = (int8_t)(low[l] >> shift)); break;
  case INPUT_BY_TABLE:
    EACH(LANES, values[l] = input->values[(low[l] | (uint64_t)high[l] << 32) >> shift & mask]);
  }
  float limit = input->flush_below;
  if (limit > 0)
    EACH(LANES, values[l] = fabsf(values[l]) < limit ? 0 : values[l]);
}

INLINED void unpack(const Wave *wave, const MatrixInput *input, int m, int k, float *restrict matrix) {
  int groups = LANES / m, e = 0;
  for (int first_k = 0; first_k < k; first_k += groups * input->run)
    for (int step = 0; step < input->run; step++) {
      float values[LANES];
      unpack_element(wave, input, e++, values);
      for (int group = 0; group < groups; group++)
        memcpy(&matrix[(first_k + group * input->run + step) * m], &values[group * m],
               sizeof(float) * (size_t)m);
    }
}

static void apply_scales(const Wave *wave, const MatrixInput *input, int m, int k, float *matrix) {
  for (int at = 0; at < m * k; at++) {
    int scale =
        (int)(wave_lane(wave, input->scale, at / m / SCALE_BLOCK * m + at % m) >> input->scale_shift & 255);
    matrix[at] = scale == 255 ? NAN : ldexpf(matrix[at], scale - 127);
  }
}

// Four rows by sixteen columns of A * B, which fit in the host's registers.
INLINED void multiply_tile(const float *a, const float *b, int m, int k,
                           float sums[TILE_ROWS][TILE_COLUMNS]) {
  typedef float Row [[clang::ext_vector_type(TILE_COLUMNS)]];
  Row rows[TILE_ROWS] = {};
  for (; k > 0; k--, a += m, b += m) {
    Row column_values;
    memcpy(&column_values, b, sizeof column_values);
    for (int i = 0; i < TILE_ROWS; i++)
      rows[i] = __builtin_elementwise_fma((Row)a[i], column_values, rows[i]);
  }
  memcpy(sums, rows, sizeof rows);
}

// Four consecutive rows are four consecutive registers of the same lanes. The next four rows are in the next
// M lanes, and after lane 63 in the next four registers.
INLINED void accumulate_tile(Wave *wave, const MatrixForm *form, int m, int row, int column,
                             float sums[TILE_ROWS][TILE_COLUMNS]) {
  int position = row / TILE_ROWS * m + column, lane = position % LANES;
  for (int i = 0; i < TILE_ROWS; i++) {
    int r = position / LANES * TILE_ROWS + i;
    uint32_t values[TILE_COLUMNS];
    if (is_vgpr(form->c))
      memcpy(values, wave_vgpr(wave, form->c.first + r) + lane, sizeof values);
    else
      EACH(TILE_COLUMNS, values[l] = (uint32_t)form->c.constant);
    if (form->a.format->kind == INPUT_I8) {
      EACH(TILE_COLUMNS, values[l] += (uint32_t)(int32_t)sums[i][l]);
    } else {
      EACH(TILE_COLUMNS, values[l] = f32_bits(f32_value(values[l]) + sums[i][l]));
    }
    memcpy(wave_vgpr(wave, form->d.first + r) + lane, values, sizeof values);
  }
}

INLINED void multiply_with_size(Wave *wave, const MatrixForm *form, int m) {
  float a[MAX_OPERAND_ELEMENTS], b[MAX_OPERAND_ELEMENTS];
  unpack(wave, &form->a, m, form->k, a);
  unpack(wave, &form->b, m, form->k, b);
  if (form->scaled) {
    apply_scales(wave, &form->a, m, form->k, a);
    apply_scales(wave, &form->b, m, form->k, b);
  }
  // D may overlap C at an offset. Then C must be read before any of D is written.
  MatrixForm in_place = *form;
  if (is_vgpr(form->c) && form->c.first != form->d.first) {
    memmove(wave_vgpr(wave, form->d.first), wave_vgpr(wave, form->c.first), sizeof(float) * (size_t)(m * m));
    in_place.c = form->d;
  }
  for (int row = 0; row < m; row += TILE_ROWS)
    for (int column = 0; column < m; column += TILE_COLUMNS) {
      float sums[TILE_ROWS][TILE_COLUMNS];
      multiply_tile(a + row, b + column, m, form->k, sums);
      accumulate_tile(wave, &in_place, m, row, column, sums);
    }
}

VECTORISED void multiply(Wave *wave, const MatrixForm *form) {
  if (form->m == 16)
    multiply_with_size(wave, form, 16);
  else
    multiply_with_size(wave, form, 32);
}

static bool execute_matrix(Wave *wave, const Instruction *instruction) {
  multiply(wave, instruction->form);
  return true;
}

static float tiny_float_value(const InputFormat *format, int bits) {
  int sign = 1 << (format->bits - 1), one = 1 << format->fraction_bits, bias = sign / one / 2 - 1;
  int exponent = bits % sign / one, significand = bits % one + (exponent ? one : 0);
  float size = ldexpf((float)significand, (exponent ? exponent : 1) - bias - format->fraction_bits);
  return bits & sign ? -size : size;
}

static const float *value_table(const Syntax *syntax, const InputFormat *format) {
  float *values = NEW(syntax->arena, float, 1 << format->bits);
  ElementType element = *format->name == 'f' ? syntax->processor->fp8 : syntax->processor->bf8;
  for (int bits = 0; bits < 1 << format->bits; bits++)
    values[bits] = format->bits == 8 ? (float)element_to_double(element, (uint64_t)bits)
                                     : tiny_float_value(format, bits);
  return values;
}

// `types` is the end of the mnemonic: `f16`, `bf16_1k`, `fp8_bf8` or `f8f6f4`. Side 0 is A and side 1 is B.
static const InputFormat *input_format(Syntax *syntax, const char *types, int side) {
  if (strcmp(types, "f8f6f4") == 0) {
    int64_t index = FIRST_F8F6F4_FORMAT + take_number(syntax, side ? "blgp" : "cbsz", 0);
    return index < COUNT(formats) ? &formats[index] : nullptr;
  }
  const char *second = strchr(types, '_');
  types = side && second && strcmp(second, "_1k") != 0 ? second + 1 : types;
  for (int i = 0; i < COUNT(formats); i++)
    if (after_prefix(types, formats[i].name))
      return &formats[i];
  return nullptr;
}

static bool decode_input(Syntax *syntax, const char *types, int side, MatrixForm *form) {
  MatrixInput *input = side ? &form->b : &form->a;
  int per_lane = form->k * form->m / LANES;
  *input = (MatrixInput){.registers = syntax->operands[1 + side].operand,
                         .format = input_format(syntax, types, side)};
  if (!input->format || !is_vgpr(input->registers) ||
      32 * input->registers.count < per_lane * input->format->bits)
    return false;
  input->run = input->format->bits == 8 && per_lane > 16 ? 16 : per_lane;
  input->flush_below = syntax->processor->matrix_flushes_16_bit_denormals ? input->format->least_normal : 0;
  input->values = input->format->kind == INPUT_BY_TABLE ? value_table(syntax, input->format) : nullptr;
  if (form->scaled) {
    input->scale = syntax->operands[4 + side].operand;
    input->scale.constant = constant_bits(&syntax->operands[4 + side], ELEMENT_UI32);
    input->scale_shift = (int)(8 * (take_list(syntax, "op_sel", 1, 0) >> side & 1) +
                               16 * (take_list(syntax, "op_sel_hi", 1, 0) >> side & 1));
  }
  return true;
}

static int cycles_of(const Processor *processor, const char *shape) {
  const MatrixTiming *timing = processor->matrix_timings;
  while (timing->mnemonics && !name_listed(timing->mnemonics, shape))
    timing++;
  return timing->cycles;
}

bool decode_matrix(Syntax *syntax, Instruction *instruction) {
  const char *name = after_prefix(syntax->mnemonic, "v_mfma_"), *shape = name ? strstr(name, "32_") : nullptr;
  int cycles = shape ? cycles_of(syntax->processor, shape += strlen("32_")) : 0;
  if (!cycles)
    return false;
  char *types;
  MatrixForm *form = NEW(syntax->arena, MatrixForm, 1);
  form->m = (int)strtol(shape, nullptr, 10);
  form->k = (int)strtol(shape + strlen("16x16x"), &types, 10);
  form->scaled = after_prefix(name, "scale_");
  form->d = syntax->operands[0].operand;
  form->c = syntax->operands[3].operand;
  form->c.constant = constant_bits(&syntax->operands[3], ELEMENT_F32);
  types += *types == '_';
  if (!decode_input(syntax, types, 0, form) || !decode_input(syntax, types, 1, form) ||
      (form->c.count && !is_vgpr(form->c)))
    return false;
  bool double_rate = form->a.format->bits < 8 && form->b.format->bits < 8;
  instruction->execute = execute_matrix;
  instruction->form = form;
  instruction->traits = form->a.format->kind == INPUT_F32 ? TRAIT_F32_MATRIX : TRAIT_NARROW_MATRIX;
  instruction->passes = cycles / (double_rate ? 8 : 4);
  const Operand sources[] = {form->a.registers, form->b.registers, form->a.scale, form->b.scale};
  for (int i = 0; i < COUNT(sources); i++)
    note_use(instruction, sources[i], ROLE_SOURCE);
  note_use(instruction, form->c, ROLE_ACCUMULATOR);
  note_use(instruction, form->d, ROLE_RESULT);
  return true;
}
