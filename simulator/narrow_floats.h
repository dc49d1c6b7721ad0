// f16, bf16 and f32 conversions that a compiler can vectorise, for loops over the lanes.
#pragma once

#include "simulator/instruction.h"

typedef union {
  uint16_t bits;
  _Float16 value;
} Half;
typedef union {
  uint32_t bits;
  float value;
} Single;
typedef union {
  uint64_t bits;
  double value;
} Double;

INLINED int fraction_bits_of(unsigned bits) {
  if (bits == 64)
    return 52;
  return bits == 32 ? 23 : 10;
}

INLINED float f32_value(uint64_t bits) { return (Single){(uint32_t)bits}.value; }
INLINED float f16_value(uint64_t bits) { return (float)(Half){(uint16_t)bits}.value; }
INLINED float bf16_value(uint64_t bits) { return f32_value(bits << 16); }
INLINED uint32_t f32_bits(double value) { return (Single){.value = (float)value}.bits; }

// Rounds an inexact value to whichever neighbour is odd. Rounding that again, to a type with at least two
// bits fewer, gives what one rounding would have.
INLINED uint32_t f32_bits_rounded_to_odd(double value) {
  uint32_t bits = f32_bits(value);
  double kept = __builtin_fabs(f32_value(bits)), size = __builtin_fabs(value);
  return (bits - (kept > size)) | (kept != size);
}

INLINED uint16_t f16_bits(double value) {
  return (Half){.value = (_Float16)f32_value(f32_bits_rounded_to_odd(value))}.bits;
}

INLINED uint16_t bf16_bits(double value) {
  uint32_t bits = f32_bits_rounded_to_odd(value);
  return (uint16_t)((__builtin_isnan(value) ? bits : bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}
