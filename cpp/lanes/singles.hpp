// Packs of the same lanes in 32 bits, which take half the registers and half the time.
//
// Processors round them in ways of their own, so no result may rest on their last bits.
#pragma once

#include "lanes/packs.hpp"

namespace recapture::KERNELS {

using Single = Pack<float, native::Singles, native::single_registers>;
using Half = Pack<std::int32_t, native::Halves, native::single_registers>;

// clang-format off
ARITHMETIC(Single, +) ARITHMETIC(Single, -) ARITHMETIC(Single, *) ARITHMETIC(Single, /)
ARITHMETIC(Half, +) ARITHMETIC(Half, -) ARITHMETIC(Half, &) ARITHMETIC(Half, |) ARITHMETIC(Half, ^)

INLINE Single operator-(const Single& a) { EACH_REGISTER(Single, -a.v[i]); }
INLINE Half operator<<(const Half& a, int n) { EACH_REGISTER(Half, a.v[i] << n); }
// clang-format on
INLINE Half operator>>(const Half& a, int n) { EACH_REGISTER(Half, a.v[i] >> n); }

INLINE Half high_half(const Word& a) {
  EACH_REGISTER(Half, native::high_halves(a.v[2 * i], a.v[2 * i + (REGISTERS > 1)]));
}
// In units of `native::unsigned_unit`.
INLINE Single unsigned_to_single(const Half& a) {
  EACH_REGISTER(Single, native::unsigned_to_singles(a.v[i]));
}
INLINE Word widen(const Half& a) {
  Word words;
  for (int lane = 0; lane < lanes; ++lane) words[lane] = std::uint32_t(a[lane]);
  return words;
}
INLINE Single to_single(const Half& a) { EACH_REGISTER(Single, native::to_singles(a.v[i])); }
INLINE Half single_bits(const Single& a) {
  EACH_REGISTER(Half, native::with_bits<native::Halves>(a.v[i]));
}
INLINE Single single_from_bits(const Half& a) {
  EACH_REGISTER(Single, native::with_bits<native::Singles>(a.v[i]));
}

INLINE Single magnitude(const Single& a) { return single_from_bits(single_bits(a) & 0x7fffffff); }
INLINE Single root(const Single& a) { EACH_REGISTER(Single, native::sqrt(a.v[i])); }
INLINE Single multiply_add(const Single& a, const Single& b, const Single& c) {
  EACH_REGISTER(Single, native::multiply_add(a.v[i], b.v[i], c.v[i]));
}
// Both give `b` where either is NaN.
INLINE Single lesser(const Single& a, const Single& b) {
  EACH_REGISTER(Single, a.v[i] < b.v[i] ? a.v[i] : b.v[i]);
}
INLINE Single greater(const Single& a, const Single& b) {
  EACH_REGISTER(Single, a.v[i] > b.v[i] ? a.v[i] : b.v[i]);
}
// NaN wherever `size` is above the limit.
INLINE Single unless_above(const Single& a, const Single& size, float limit) {
  const Single unknown = float(not_a_number);
  EACH_REGISTER(Single, size.v[i] > limit ? unknown.v[i] : a.v[i]);
}

// False if any is NaN.
INLINE bool all_above(const Single& a, float limit) {
  bool all = true;
  FOR_EACH_REGISTER(Single::registers) all &= native::all_above(a.v[i], limit);
  return all;
}

}  // namespace recapture::KERNELS
