// The datapath that alu.h describes. Each step is a plain loop over the lanes, which the compiler vectorises.
#include "simulator/alu.h"

#include "simulator/narrow_floats.h"
#include "simulator/workgroup.h"
#include "support/numbers.h"

#include <math.h>

INLINED uint64_t low_bits(int count) { return UINT64_MAX >> (64 - count); }
INLINED uint64_t top_bit(int count) { return 1ULL << (count - 1); }
// `sign` is the bit to copy upwards, or 0 to leave the value as it is.
INLINED uint64_t extend(uint64_t value, uint64_t sign) { return (value ^ sign) - sign; }
INLINED uint64_t type_sign(ValueType type) { return type.kind == VALUE_SIGNED ? top_bit(type.bits) : 0; }
INLINED uint64_t field_sign(const AluField *field) { return field->extends_sign ? top_bit(field->width) : 0; }

// The magnitude below which a float is flushed to zero, or 0 if the wave's mode keeps denormals.
INLINED double flush_below(const Wave *wave, const AluForm *form, ValueType type, bool is_result) {
  bool is_f32 = type.element == ELEMENT_F32;
  bool keeps = wave->mode >> ((is_f32 ? 4 : 6) + is_result) & 1;
  if (keeps && !(is_f32 && form->flushes_f32))
    return 0;
  switch (type.element) {
  case ELEMENT_F16: return 0x1p-14;
  case ELEMENT_F32: return 0x1p-126;
  case ELEMENT_F64: return 0x1p-1022;
  default: return 0;
  }
}

INLINED void flush(WideLanes *values, int lanes, double limit) {
  if (limit > 0)
    EACH(lanes, values->f[l] = fabs(values->f[l]) < limit ? copysign(0, values->f[l]) : values->f[l]);
}

INLINED void widen(const Wave *wave, const AluForm *form, const AluField *field, int lanes, WideLanes *v) {
  ValueType type = field->type;
  int shift = field->shift;
  uint64_t mask = low_bits(field->width), sign = field_sign(field), signed_bit = type_sign(type);
  uint64_t kept = low_bits(type.bits) >> field->absolute, flipped = field->negated ? top_bit(type.bits) : 0;
  if (field->width >= type.bits && !flipped && !signed_bit) { // the common case, in fewer steps
    EACH(lanes, v->u[l] = v->u[l] >> shift & kept);
  } else {
    EACH(lanes, v->u[l] = extend((extend(v->u[l] >> shift & mask, sign) & kept) ^ flipped, signed_bit));
  }
  if (type.kind != VALUE_FLOAT)
    return;
  switch (type.element) {
  case ELEMENT_F64: break;
  case ELEMENT_F32: EACH(lanes, v->f[l] = f32_value(v->u[l])); break;
  case ELEMENT_F16: EACH(lanes, v->f[l] = f16_value(v->u[l])); break;
  case ELEMENT_BF16: EACH(lanes, v->f[l] = bf16_value(v->u[l])); break;
  default: EACH(lanes, v->f[l] = element_to_double(type.element, v->u[l]));
  }
  flush(v, lanes, flush_below(wave, form, type, false));
}

INLINED void read_scalar(const Wave *wave, const AluForm *form, const AluField *field,
                         WideLanes *restrict v) {
  v->u[0] = wave_scalar(wave, field->operand);
  widen(wave, form, field, 1, v);
}

INLINED void read_source(const Wave *wave, const AluForm *form, const AluField *field, int lanes,
                         WideLanes *restrict v) {
  Operand operand = field->operand;
  if (field->type.kind == VALUE_LANE_MASK) {
    uint64_t mask = wave_scalar(wave, operand);
    EACH(lanes, v->u[l] = mask >> l & 1);
    return;
  }
  if (is_vgpr(operand)) {
    const uint32_t *low = wave_vgpr(wave, operand.first), *high = low + MAX_LANES;
    if (operand.count > 1) {
      EACH(lanes, v->u[l] = low[l] | (uint64_t)high[l] << 32);
    } else {
      EACH(lanes, v->u[l] = low[l]);
    }
    widen(wave, form, field, lanes, v);
  } else {
    read_scalar(wave, form, field, v);
    uint64_t same = v->u[0];
    EACH(lanes, v->u[l] = same);
  }
}

// Returns the lanes that write a result.
static uint64_t shuffle(const Dpp *dpp, uint64_t exec, int lanes, WideLanes *values) {
  WideLanes old = *values;
  uint64_t found = 0;
  for (int l = 0; l < lanes; l++) {
    bool exists = dpp->source[l] >= 0 && (dpp->reads_inactive || exec >> dpp->source[l] & 1);
    values->u[l] = exists ? old.u[dpp->source[l]] : 0;
    found |= (uint64_t)(exists || dpp->missing_is_zero) << l;
  }
  return exec & dpp->enabled & found;
}

INLINED uint64_t ballot(const WideLanes *bits, int lanes) {
  uint64_t mask = 0;
  EACH(lanes, mask |= bits->u[l] << l);
  return mask;
}

INLINED uint64_t compute_flag(FlagRule rule, ValueType type, int lanes, AluWork *work) {
  const uint64_t *result = work->result.u;
  uint64_t *flag = work->flag.u, mask = low_bits(type.bits), sign = type_sign(type);
  switch (rule) {
  case FLAG_NONZERO: EACH(lanes, flag[l] = (result[l] & mask) != 0); break;
  case FLAG_OVERFLOW: EACH(lanes, flag[l] = extend(result[l] & mask, sign) != result[l]); break;
  case FLAG_NOT_SECOND_SOURCE: EACH(lanes, flag[l] = result[l] != work->sources[1].u[l]); break;
  case FLAG_NONE:
  case FLAG_COMPUTED: break;
  }
  return ballot(&work->flag, lanes);
}

INLINED double in_unit_range(double x) {
  if (x > 1)
    return 1;
  return x > 0 ? x : 0;
}

INLINED void narrow_float(const Wave *wave, const AluForm *form, ValueType type, int lanes, WideLanes *v) {
  double scale = form->scale;
  if (scale != 1)
    EACH(lanes, v->f[l] *= scale);
  if (form->clamps) // NaN becomes 0
    EACH(lanes, v->f[l] = in_unit_range(v->f[l]));
  flush(v, lanes, flush_below(wave, form, type, true));
  switch (type.element) {
  case ELEMENT_F64: break;
  case ELEMENT_F32: EACH(lanes, v->u[l] = f32_bits(v->f[l])); break;
  case ELEMENT_F16: EACH(lanes, v->u[l] = f16_bits(v->f[l])); break;
  case ELEMENT_BF16: EACH(lanes, v->u[l] = bf16_bits(v->f[l])); break;
  default: EACH(lanes, v->u[l] = element_from_double(type.element, v->f[l]));
  }
}

INLINED void clamp_to_type(ValueType type, int lanes, WideLanes *v) {
  int64_t least = -(int64_t)type_sign(type), most = least + (int64_t)low_bits(type.bits);
  EACH(lanes, v->i[l] = smaller(larger(v->i[l], least), most));
}

INLINED void narrow(const Wave *wave, const AluForm *form, ValueType type, int lanes, WideLanes *v) {
  if (type.kind == VALUE_FLOAT)
    narrow_float(wave, form, type, lanes, v);
  else if (form->clamps)
    clamp_to_type(type, lanes, v);
}

INLINED void write_vgprs(Wave *wave, const AluField *field, int lanes, uint64_t active,
                         WideLanes *restrict v) {
  int shift = field->shift;
  uint64_t mask = low_bits(field->width < field->type.bits ? field->width : field->type.bits);
  uint64_t sign = field_sign(field), rest = field->keeps_rest ? ~(low_bits(field->width) << shift) : 0;
  if (field->width < 32 * field->operand.count || field->type.bits < field->width)
    EACH(lanes, v->u[l] = extend(v->u[l] & mask, sign) << shift);
  for (int r = 0; r < field->operand.count; r++) {
    uint32_t *restrict vgpr = wave_vgpr(wave, field->operand.first + r), kept = (uint32_t)(rest >> 32 * r);
    if (active == low_bits(lanes)) {
      EACH(lanes, vgpr[l] = (vgpr[l] & kept) | (uint32_t)(v->u[l] >> 32 * r));
    } else {
      EACH(lanes, vgpr[l] = active >> l & 1 ? (vgpr[l] & kept) | (uint32_t)(v->u[l] >> 32 * r) : vgpr[l]);
    }
  }
}

INLINED void write_result(Wave *wave, const AluForm *form, const AluField *field, int lanes, uint64_t active,
                          WideLanes *v) {
  if (field->type.kind == VALUE_LANE_MASK) {
    wave_set_scalar(wave, field->operand, ballot(v, lanes) & active);
    return;
  }
  narrow(wave, form, field->type, lanes, v);
  write_vgprs(wave, field, lanes, active, v);
}

// Not zeroed, which would cost as much as the instruction. An operation ignores the sources that it lacks.
INLINED void start_work(AluWork *work, const AluForm *form, const AluPart *part, int lanes) {
  work->lanes = lanes;
  work->bits = (unsigned)part->sources[0].type.bits;
  work->parameter = form->parameter;
}

INLINED void run_on_lanes(Wave *wave, const AluForm *form, int lanes) {
  AluWork works[2];
  uint64_t exec = wave_exec(wave), active = exec;
  for (int p = 0; p < form->part_count; p++) {
    const AluPart *part = &form->parts[p];
    start_work(&works[p], form, part, lanes);
    for (int s = 0; s < part->source_count; s++)
      read_source(wave, form, &part->sources[s], lanes, &works[p].sources[s]);
    if (form->dpp)
      active = shuffle(form->dpp, exec, lanes, &works[p].sources[form->dpp_source]);
    part->operation(&works[p]);
    if (form->flag_rule != FLAG_NONE && p == form->part_count - 1)
      wave_set_scalar(wave, form->flag,
                      compute_flag(form->flag_rule, part->result.type, lanes, &works[p]) & active);
  }
  for (int p = 0; p < form->part_count; p++)
    write_result(wave, form, &form->parts[p].result, lanes, active, &works[p].result);
}

VECTORISED void run_vector_form(Wave *wave, const AluForm *form) {
  if (wave->lanes == 32) // constants, so that the compiler unrolls the loops
    run_on_lanes(wave, form, 32);
  else
    run_on_lanes(wave, form, 64);
}

bool execute_vector_alu(Wave *wave, const Instruction *instruction) {
  run_vector_form(wave, instruction->form);
  return true;
}

bool execute_scalar_alu(Wave *wave, const Instruction *instruction) {
  const AluForm *form = instruction->form;
  AluWork works[2];
  for (int p = 0; p < form->part_count; p++) {
    const AluPart *part = &form->parts[p];
    start_work(&works[p], form, part, 1);
    for (int s = 0; s < part->source_count; s++)
      read_scalar(wave, form, &part->sources[s], &works[p].sources[s]);
    part->operation(&works[p]);
  }
  for (int p = 0; p < form->part_count; p++) {
    const AluField *result = &form->parts[p].result;
    narrow(wave, form, result->type, 1, &works[p].result);
    wave_set_scalar(wave, result->operand, works[p].result.u[0]);
    if (form->flag_rule != FLAG_NONE)
      wave->sgprs[REGISTER_SCC] = (uint32_t)compute_flag(form->flag_rule, result->type, 1, &works[p]);
  }
  return true;
}
