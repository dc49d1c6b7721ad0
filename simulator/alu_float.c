// Float operations and their instructions. A double has more than twice the bits of an f32, so computing in
// doubles and then rounding gives correctly rounded sums, products, quotients and roots.
#include "simulator/alu.h"

#include "simulator/narrow_floats.h"

#include <math.h>

// x * y + z for f32 and narrower. The product is exact. The sum is rounded to odd (see narrow_floats.h).
INLINED double narrow_fma(double x, double y, double z) {
  double product = x * y, sum = product + z, part = sum - product;
  double lost = (product - (sum - part)) + (z - part);
  uint64_t bits = (Double){.value = sum}.bits, inexact = (lost < 0) | (lost > 0);
  return (Double){(bits - (inexact & ((lost < 0) != (sum < 0)))) | inexact}.value;
}

INLINED double fused(unsigned bits, double x, double y, double z) {
  return bits == 64 ? fma(x, y, z) : narrow_fma(x, y, z);
}

// These ignore a NaN, and put -0 below +0.
INLINED double smaller(double x, double y) { return isnan(y) || x < y || (x == y && signbit(x)) ? x : y; }
INLINED double larger(double x, double y) { return isnan(y) || x > y || (x == y && !signbit(x)) ? x : y; }
INLINED bool any_nan(double x, double y, double z) { return isnan(x) || isnan(y) || isnan(z); }

INLINED double smaller_or_nan(double x, double y) { return isnan(x) || isnan(y) ? NAN : smaller(x, y); }
INLINED double larger_or_nan(double x, double y) { return isnan(x) || isnan(y) ? NAN : larger(x, y); }

INLINED double middle(double x, double y, double z) {
  return any_nan(x, y, z) ? smaller(smaller(x, y), z) : larger(smaller(x, y), smaller(larger(x, y), z));
}

// Far enough out to saturate any result.
INLINED int64_t whole(double x) { return isnan(x) ? 0 : (int64_t)fmin(fmax(x, -0x1p40), 0x1p40); }

INLINED double fraction_part(unsigned bits, double x) {
  double below_one = 1 - ldexp(1, -1 - fraction_bits_of(bits)), fraction = x - floor(x);
  return fraction > below_one ? below_one : fraction;
}

INLINED int binary_exponent(double x) { return isfinite(x) && x != 0 ? ilogb(x) + 1 : 0; }

INLINED double f16_toward_zero(double x) {
  uint16_t bits = f16_bits(x);
  return f16_value(bits - (fabs((double)f16_value(bits)) > fabs(x)));
}

// Only the exponent of a conversion's f32 scale counts. It is an E8M0 value, so it is never 0 or infinite.
INLINED double scale_value(uint64_t bits) {
  uint64_t exponent = bits >> 23 & 255;
  return exponent == 255 ? NAN : (Double){(exponent - 127 + 1023) << 52}.value;
}

INLINED double fp4_value(uint64_t bits) {
  static const double sizes[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
  return bits & 8 ? -sizes[bits & 7] : sizes[bits & 7];
}

// Division is a sequence: v_div_scale moves extreme operands to where a Newton iteration is safe, v_div_fmas
// takes the last step and moves the quotient back, and v_div_fixup supplies the special cases.
typedef struct {
  int step, huge_gap;
  double least_normal, tiny_numerator;
} DivisionLimits;

INLINED DivisionLimits division_limits(unsigned bits) {
  return bits == 64 ? (DivisionLimits){.step = 128,
                                       .huge_gap = 768,
                                       .least_normal = 0x1p-1022,
                                       .tiny_numerator = 0x1p-969}
                    : (DivisionLimits){
                          .step = 64, .huge_gap = 96, .least_normal = 0x1p-126, .tiny_numerator = 0x1p-103};
}

// Scales `x`, which is the numerator or the denominator. The flag says that their quotient has changed.
static void scale_for_division(AluWork *work, int lane, double x, double denominator, double numerator) {
  DivisionLimits limits = division_limits(work->bits);
  int top = 0, bottom = 0;
  if (isfinite(numerator) && isfinite(denominator) && numerator != 0 && denominator != 0) {
    bool tiny_quotient = fabs(numerator / denominator) < limits.least_normal;
    if (ilogb(numerator) - ilogb(denominator) >= limits.huge_gap) {
      bottom = 1;
    } else if (fabs(1 / denominator) < limits.least_normal) {
      bottom = -1;
      top = tiny_quotient ? 0 : -1;
    } else if (tiny_quotient) {
      top = 1;
    } else if (fabs(denominator) < limits.least_normal || fabs(numerator) < limits.tiny_numerator) {
      top = bottom = 1;
    }
  }
  work->result.f[lane] = ldexp(x, limits.step * (x == denominator ? bottom : top));
  work->flag.u[lane] = top != bottom;
}

// A quotient was scaled down if it is still large, and up if it is still small.
static double last_division_step(unsigned bits, double x, double y, double z, bool was_scaled) {
  int exponent = was_scaled ? division_limits(bits).step * (fabs(z) >= 1 ? 1 : -1) : 0;
  return ldexp(fused(bits, x, y, z), exponent);
}

static double fix_quotient(double quotient, double denominator, double numerator) {
  double exact = numerator / denominator;
  if (!isfinite(numerator) || !isfinite(denominator) || numerator == 0 || denominator == 0)
    return exact;
  return copysign(isnan(quotient) ? INFINITY : quotient, exact); // the iteration overflowed
}

GIVES_FLOAT(convert, x)
GIVES_FLOAT(convert_scaled, scale_value(b) * x)
GIVES_FLOAT(convert_scaled_fp4, scale_value(b) * fp4_value(a))
GIVES_FLOAT(convert_toward_zero, f16_toward_zero(x))
GIVES_FLOAT(convert_high_half, f16_value(a >> 16))
GIVES_INTEGER(pack_toward_zero, f16_bits(f16_toward_zero(x)) | (uint32_t)f16_bits(f16_toward_zero(y)) << 16)
GIVES_FLOAT(from_integer, (double)sa)
GIVES_FLOAT(from_byte, (double)(a >> parameter & 255))
GIVES_INTEGER(to_integer, whole(x))
GIVES_INTEGER(to_integer_below, whole(floor(x)))
GIVES_INTEGER(to_nearest_integer, whole(floor(x + 0.5)))
GIVES_FLOAT(add, x + y)
GIVES_FLOAT(subtract, x - y)
GIVES_FLOAT(multiply, (x * y))
GIVES_FLOAT(multiply_zero_wins, x == 0 || y == 0 ? 0 : x * y)
GIVES_FLOAT(fused_narrow, narrow_fma(x, y, z))
GIVES_FLOAT(fused_zero_wins, x == 0 || y == 0 ? z : narrow_fma(x, y, z))
GIVES_FLOAT(fused_f64, fma(x, y, z))
GIVES_FLOAT(unfused, (bits == 16 ? f16_value(f16_bits(x * y)) : (float)(x * y)) + z)
GIVES_FLOAT(dot_f16,
            (double)f16_value(a) * f16_value(b) + (double)f16_value(a >> 16) * f16_value(b >> 16) + z)
GIVES_FLOAT(dot_bf16,
            (double)bf16_value(a) * bf16_value(b) + (double)bf16_value(a >> 16) * bf16_value(b >> 16) + z)
GIVES_FLOAT(minimum, smaller(x, y))
GIVES_FLOAT(maximum, larger(x, y))
GIVES_FLOAT(minimum3, smaller(smaller(x, y), z))
GIVES_FLOAT(maximum3, larger(larger(x, y), z))
GIVES_FLOAT(minimum_then_maximum, larger(smaller(x, y), z))
GIVES_FLOAT(maximum_then_minimum, smaller(larger(x, y), z))
GIVES_FLOAT(minimum_or_nan, smaller_or_nan(x, y))
GIVES_FLOAT(maximum_or_nan, larger_or_nan(x, y))
GIVES_FLOAT(minimum3_or_nan, smaller_or_nan(smaller_or_nan(x, y), z))
GIVES_FLOAT(maximum3_or_nan, larger_or_nan(larger_or_nan(x, y), z))
GIVES_FLOAT(minimum_then_maximum_or_nan, larger_or_nan(smaller_or_nan(x, y), z))
GIVES_FLOAT(maximum_then_minimum_or_nan, smaller_or_nan(larger_or_nan(x, y), z))
GIVES_FLOAT(median3, middle(x, y, z))
GIVES_FLOAT(round_down, floor(x))
GIVES_FLOAT(round_up, ceil(x))
GIVES_FLOAT(round_toward_zero, trunc(x))
GIVES_FLOAT(round_to_even, rint(x))
GIVES_FLOAT(fraction, fraction_part(bits, x))
GIVES_FLOAT(times_power_of_two, ldexp(x, (int)sb))
GIVES_FLOAT(significand_of, ldexp(x, -binary_exponent(x)))
GIVES_INTEGER(exponent_of, binary_exponent(x))
GIVES_FLOAT(reciprocal, 1 / x)
GIVES_FLOAT(root, sqrt(x))
GIVES_FLOAT(reciprocal_root, 1 / sqrt(x))
GIVES_FLOAT(power_of_two, exp2f((float)x))
GIVES_FLOAT(logarithm, log2(x))
GIVES_FLOAT(sine_of_turns, sin(2 * M_PI * remainder(x, 1)))
GIVES_FLOAT(cosine_of_turns, cos(2 * M_PI * remainder(x, 1)))
ALU_OPERATION(division_scale, scale_for_division(work, l, x, y, z))
GIVES_FLOAT(division_step, last_division_step(bits, x, y, z, in[3].u[l]))
GIVES_FLOAT(division_fixup, fix_quotient(x, y, z))

const AluRow vector_float_rows[] = {
    {"v_cvt_f32_f16 v_cvt_f16_f32 v_cvt_f32_f64 v_cvt_f64_f32 v_cvt_f32_bf16 v_cvt_f32_fp8 v_cvt_f32_bf8",
     convert},
    {"v_cvt_pk_f16_f32 v_cvt_pk_bf16_f32", convert, ALU_PACKS},
    {"v_cvt_pk_fp8_f32 v_cvt_pk_bf8_f32", convert, ALU_PACKS | ALU_KEEPS_OTHER_HALF},
    {"v_cvt_pk_f32_fp8 v_cvt_pk_f32_bf8", convert, ALU_UNPACKS},
    {"v_cvt_scalef32_pk_f32_fp8", convert_scaled, ALU_UNPACKS, .types = "f32 fp8 f32_bits"},
    {"v_cvt_scalef32_pk_f32_bf8", convert_scaled, ALU_UNPACKS, .types = "f32 bf8 f32_bits"},
    {"v_cvt_scalef32_pk_f16_fp8", convert_scaled, ALU_UNPACKS, .types = "f16 fp8 f32_bits"},
    {"v_cvt_scalef32_pk_f16_bf8", convert_scaled, ALU_UNPACKS, .types = "f16 bf8 f32_bits"},
    {"v_cvt_scalef32_pk_bf16_fp8", convert_scaled, ALU_UNPACKS, .types = "bf16 fp8 f32_bits"},
    {"v_cvt_scalef32_pk_bf16_bf8", convert_scaled, ALU_UNPACKS, .types = "bf16 bf8 f32_bits"},
    {"v_cvt_scalef32_pk_f32_fp4", convert_scaled_fp4, ALU_UNPACKS, .types = "f32 fp4_bits f32_bits"},
    {"v_cvt_scalef32_pk_f16_fp4", convert_scaled_fp4, ALU_UNPACKS, .types = "f16 fp4_bits f32_bits"},
    {"v_cvt_scalef32_pk_bf16_fp4", convert_scaled_fp4, ALU_UNPACKS, .types = "bf16 fp4_bits f32_bits"},
    {"v_cvt_pkrtz_f16_f32 v_cvt_pk_rtz_f16_f32", convert_toward_zero, ALU_PACKS},
    {"v_cvt_f32_i32 v_cvt_f32_u32 v_cvt_f64_i32 v_cvt_f64_u32 v_cvt_f16_i16 v_cvt_f16_u16", from_integer},
    {"v_cvt_f32_ubyte0", from_byte, .types = "f32 u32", .parameter = 0},
    {"v_cvt_f32_ubyte1", from_byte, .types = "f32 u32", .parameter = 8},
    {"v_cvt_f32_ubyte2", from_byte, .types = "f32 u32", .parameter = 16},
    {"v_cvt_f32_ubyte3", from_byte, .types = "f32 u32", .parameter = 24},
    {"v_cvt_i32_f32 v_cvt_u32_f32 v_cvt_i32_f64 v_cvt_u32_f64 v_cvt_i16_f16 v_cvt_u16_f16", to_integer,
     ALU_SATURATES},
    {"v_cvt_pk_i16_f32 v_cvt_pk_u16_f32", to_integer, ALU_PACKS | ALU_SATURATES},
    {"v_cvt_flr_i32_f32 v_cvt_floor_i32_f32", to_integer_below, ALU_SATURATES},
    {"v_cvt_rpi_i32_f32 v_cvt_nearest_i32_f32", to_nearest_integer, ALU_SATURATES},

    {"v_add_f16 v_add_f32 v_add_f64", add},
    {"v_pk_add_f16 v_pk_add_f32", add, ALU_PACKED},
    {"v_sub_f16 v_sub_f32", subtract},
    {"v_subrev_f16 v_subrev_f32", subtract, ALU_REVERSED},
    {"v_mul_f16 v_mul_f32 v_mul_f64", multiply},
    {"v_pk_mul_f16 v_pk_mul_f32", multiply, ALU_PACKED},
    {"v_mul_legacy_f32 v_mul_dx9_zero_f32", multiply_zero_wins},
    {"v_fma_f32 v_fmamk_f32 v_fmaak_f32 v_fma_legacy_f16 v_fmamk_f16 v_fmaak_f16", fused_narrow},
    {"v_fma_f16", fused_narrow, ALU_KEEPS_OTHER_HALF},
    {"v_fmac_f32 v_fmac_f16", fused_narrow, ALU_RESULT_IS_LAST},
    {"v_pk_fma_f16 v_pk_fma_f32", fused_narrow, ALU_PACKED},
    {"v_pk_fmac_f16", fused_narrow, ALU_PACKED | ALU_RESULT_IS_LAST},
    {"v_fma_mix_f32", fused_narrow, ALU_MIXED},
    {"v_fma_mixlo_f16", fused_narrow, ALU_MIXED | ALU_KEEPS_OTHER_HALF, .types = "f16 f32"},
    {"v_fma_mixhi_f16", fused_narrow, ALU_MIXED | ALU_HIGH_RESULT, .types = "f16 f32"},
    {"v_fma_dx9_zero_f32", fused_zero_wins},
    {"v_fmac_dx9_zero_f32", fused_zero_wins, ALU_RESULT_IS_LAST},
    {"v_fma_f64", fused_f64},
    {"v_fmac_f64", fused_f64, ALU_RESULT_IS_LAST},
    {"v_mad_f32 v_madmk_f32 v_madak_f32 v_mad_legacy_f16 v_madmk_f16 v_madak_f16", unfused},
    {"v_mad_f16", unfused, ALU_KEEPS_OTHER_HALF},
    {"v_mac_f32 v_mac_f16", unfused, ALU_RESULT_IS_LAST},
    {"v_dot2_f32_f16", dot_f16, .types = "f32 f16_pair f16_pair f32"},
    {"v_dot2c_f32_f16 v_dot2acc_f32_f16", dot_f16, ALU_RESULT_IS_LAST, .types = "f32 f16_pair f16_pair f32"},
    {"v_dot2_f16_f16", dot_f16, .types = "f16 f16_pair f16_pair f16"},
    {"v_dot2_bf16_bf16", dot_bf16, .types = "bf16 bf16_pair bf16_pair bf16"},
    {"v_dot2_f32_bf16", dot_bf16, .types = "f32 bf16_pair bf16_pair f32"},
    {"v_dot2c_f32_bf16 v_dot2acc_f32_bf16", dot_bf16, ALU_RESULT_IS_LAST,
     .types = "f32 bf16_pair bf16_pair f32"},

    {"v_min_f16 v_min_f32 v_min_f64 v_min_num_f16 v_min_num_f32 v_min_num_f64", minimum},
    {"v_max_f16 v_max_f32 v_max_f64 v_max_num_f16 v_max_num_f32 v_max_num_f64", maximum},
    {"v_pk_min_f16 v_pk_min_num_f16", minimum, ALU_PACKED},
    {"v_pk_max_f16 v_pk_max_num_f16", maximum, ALU_PACKED},
    {"v_min3_f32 v_min3_num_f32", minimum3},
    {"v_max3_f32 v_max3_num_f32", maximum3},
    {"v_med3_f32 v_med3_num_f32", median3},
    {"v_min3_f16 v_min3_num_f16", minimum3, ALU_KEEPS_OTHER_HALF},
    {"v_max3_f16 v_max3_num_f16", maximum3, ALU_KEEPS_OTHER_HALF},
    {"v_med3_f16 v_med3_num_f16", median3, ALU_KEEPS_OTHER_HALF},
    {"v_minmax_f16 v_minmax_f32 v_minmax_num_f16 v_minmax_num_f32", minimum_then_maximum},
    {"v_maxmin_f16 v_maxmin_f32 v_maxmin_num_f16 v_maxmin_num_f32", maximum_then_minimum},
    {"v_minimum_f16 v_minimum_f32 v_minimum_f64", minimum_or_nan},
    {"v_maximum_f16 v_maximum_f32 v_maximum_f64", maximum_or_nan},
    {"v_pk_minimum_f16", minimum_or_nan, ALU_PACKED},
    {"v_pk_maximum_f16", maximum_or_nan, ALU_PACKED},
    {"v_minimummaximum_f16 v_minimummaximum_f32", minimum_then_maximum_or_nan},
    {"v_maximumminimum_f16 v_maximumminimum_f32", maximum_then_minimum_or_nan},
    {"v_minimum3_f32 v_minimum3_f16", minimum3_or_nan},
    {"v_maximum3_f32 v_maximum3_f16", maximum3_or_nan},
    {"v_pk_minimum3_f16", minimum3_or_nan, ALU_PACKED},
    {"v_pk_maximum3_f16", maximum3_or_nan, ALU_PACKED},

    {"v_floor_f16 v_floor_f32 v_floor_f64", round_down},
    {"v_ceil_f16 v_ceil_f32 v_ceil_f64", round_up},
    {"v_trunc_f16 v_trunc_f32 v_trunc_f64", round_toward_zero},
    {"v_rndne_f16 v_rndne_f32 v_rndne_f64", round_to_even},
    {"v_fract_f16 v_fract_f32 v_fract_f64", fraction},
    {"v_ldexp_f16", times_power_of_two, .types = "f16 f16 i16"},
    {"v_ldexp_f32", times_power_of_two, .types = "f32 f32 i32"},
    {"v_ldexp_f64", times_power_of_two, .types = "f64 f64 i32"},
    {"v_frexp_mant_f16 v_frexp_mant_f32 v_frexp_mant_f64", significand_of},
    {"v_frexp_exp_i16_f16 v_frexp_exp_i32_f32 v_frexp_exp_i32_f64", exponent_of},

    {"v_rcp_f16 v_rcp_f32 v_rcp_iflag_f32 v_rcp_f64", reciprocal, ALU_TRANSCENDENTAL},
    {"v_sqrt_f16 v_sqrt_f32 v_sqrt_f64", root, ALU_TRANSCENDENTAL},
    {"v_rsq_f16 v_rsq_f32 v_rsq_f64", reciprocal_root, ALU_TRANSCENDENTAL},
    {"v_exp_f16 v_exp_f32", power_of_two, ALU_TRANSCENDENTAL},
    {"v_log_f16 v_log_f32", logarithm, ALU_TRANSCENDENTAL},
    {"v_sin_f16 v_sin_f32", sine_of_turns, ALU_TRANSCENDENTAL},
    {"v_cos_f16 v_cos_f32", cosine_of_turns, ALU_TRANSCENDENTAL},
    {"v_s_rcp_f16 v_s_rcp_f32", reciprocal, ALU_TRANSCENDENTAL | ALU_ONE_VALUE},
    {"v_s_sqrt_f16 v_s_sqrt_f32", root, ALU_TRANSCENDENTAL | ALU_ONE_VALUE},
    {"v_s_rsq_f16 v_s_rsq_f32", reciprocal_root, ALU_TRANSCENDENTAL | ALU_ONE_VALUE},
    {"v_s_exp_f16 v_s_exp_f32", power_of_two, ALU_TRANSCENDENTAL | ALU_ONE_VALUE},
    {"v_s_log_f16 v_s_log_f32", logarithm, ALU_TRANSCENDENTAL | ALU_ONE_VALUE},
    {"v_div_scale_f32 v_div_scale_f64", division_scale, .flag = FLAG_COMPUTED},
    {"v_div_fmas_f32 v_div_fmas_f64", division_step, ALU_IMPLICIT_VCC},
    {"v_div_fixup_f32 v_div_fixup_f64 v_div_fixup_legacy_f16", division_fixup},
    {"v_div_fixup_f16", division_fixup, ALU_KEEPS_OTHER_HALF},
    {},
};

const AluRow scalar_float_rows[] = {
    {"s_cvt_f32_f16 s_cvt_f16_f32", convert},
    {"s_cvt_hi_f32_f16", convert_high_half, .types = "f32 f16_pair"},
    {"s_cvt_pk_rtz_f16_f32", pack_toward_zero, .types = "f16_pair f32"},
    {"s_cvt_f32_i32 s_cvt_f32_u32", from_integer},
    {"s_cvt_i32_f32 s_cvt_u32_f32", to_integer, ALU_SATURATES},
    {"s_fmamk_f32 s_fmaak_f32", fused_narrow},
    {"s_fmac_f16 s_fmac_f32", fused_narrow, ALU_RESULT_IS_LAST},
    {"s_add_f16 s_add_f32", add},
    {"s_sub_f16 s_sub_f32", subtract},
    {"s_mul_f16 s_mul_f32", multiply},
    {"s_min_f16 s_min_f32 s_min_num_f16 s_min_num_f32", minimum},
    {"s_max_f16 s_max_f32 s_max_num_f16 s_max_num_f32", maximum},
    {"s_minimum_f16 s_minimum_f32", minimum_or_nan},
    {"s_maximum_f16 s_maximum_f32", maximum_or_nan},
    {"s_floor_f16 s_floor_f32", round_down},
    {"s_ceil_f16 s_ceil_f32", round_up},
    {"s_trunc_f16 s_trunc_f32", round_toward_zero},
    {"s_rndne_f16 s_rndne_f32", round_to_even},
    {},
};
