// Trials in single precision.
//
// A trial compares a uniform number with a chance, and rough values of both nearly always settle
// it. The few close calls are made again exactly, so the random stream is as if all had been.
#pragma once

#include "formulas/math.hpp"
#include "lanes/singles.hpp"

namespace recapture::KERNELS {

template <int N>
INLINE Single horner(const Single& x, const float (&c)[N]) {
  Single sum = c[N - 1];
  UNROLL_CONSTANT for (int i = N - 2; i >= 0; --i) sum = multiply_add(sum, x, c[i]);
  return sum;
}

// `uniform(word)` plus an offset, to within 1e-7.
INLINE Single rough_uniform(const Word& word, const Single& offset) {
  return multiply_add(unsigned_to_single(high_half(word)), native::unsigned_unit * 0x1p-32f,
                      offset);
}

// The root of this, times `rough_sine(second)`, is within 1e-5 of `normal(first, second)`.
// It is NaN near either end, where the radius depends on digits that a single lacks.
INLINE Single rough_square_radius(const Word& first) {
  constexpr float minus_twice_log[] = {-2.00000195f,  1.00002226f,  -0.666290177f, 0.498194894f,
                                       -0.409926614f, 0.373356997f, -0.237921888f};
  const Single u = rough_uniform(first, 0x1p-32f);
  const Half octaves = (single_bits(u) - single_bits(0.70710678f)) & -0x800000;
  const Single f = single_from_bits(single_bits(u) - octaves) - 1;
  const Single square =
      multiply_add(to_single(octaves), float(-2 * ln2 * 0x1p-23), f * horner(f, minus_twice_log));
  return unless_above(square, magnitude(u - 0.5f), 0.5f - 0x1p-16f);
}

INLINE Single rough_sine(const Word& second) {
  constexpr float half_turn_sine[] = {3.14158202f, -5.1671428f, 2.54189903f, -0.554636196f};
  const Single turn = rough_uniform(second, -0.5f);
  return turn * horner(turn * turn, half_turn_sine);
}

// 2^x, within 3e-6 of itself. The argument is held within +-100, and NaN stays.
INLINE Single rough_power(const Single& argument) {
  constexpr float power[] = {0.999999261f, 0.693121815f, 0.240247448f, 0.0559178603f,
                             0.00957010143f};
  const Single x = lesser(100, greater(-100, argument));
  constexpr float rounder = 0x1.8p23f + 127;  // It leaves the result's exponent in the last bits.
  const Single shifted = x + rounder;
  const Single scale = single_from_bits(single_bits(shifted) << 23);
  return horner(x - (shifted - rounder), power) * scale;
}

}  // namespace recapture::KERNELS
