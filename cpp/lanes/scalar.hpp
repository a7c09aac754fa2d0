// Registers of one lane, for a thread of a GPU. They do what those of vector.hpp do.
#pragma once

#include "lanes/standard.hpp"

namespace recapture::KERNELS::native {

using Reals = double;
using Words = std::uint64_t;
using Truth = std::int32_t;
using Truths = Truth;
using Singles = float;
using Halves = std::int32_t;
constexpr int single_registers = 1;

template <class To, class From>
INLINE To with_bits(From from) {
  return __builtin_bit_cast(To, from);
}

INLINE Truths truths(bool holds) { return -Truths{holds}; }
INLINE Words widen(Truths mask) { return Words(std::int64_t{mask}); }
template <class T>
INLINE T blend(Truths mask, T a, T b) {
  return mask ? a : b;
}

INLINE bool any(Words a) { return a != 0; }
INLINE bool any(Truths a) { return a != 0; }
INLINE Reals sqrt(Reals a) { return std::sqrt(a); }
INLINE Singles sqrt(Singles a) { return std::sqrt(a); }
#ifdef __CUDACC_RTC__
INLINE Words popcount(Words a) { return __popcll(a); }
INLINE Singles multiply_add(Singles a, Singles b, Singles c) { return __fmaf_rn(a, b, c); }
#else
INLINE Words popcount(Words a) { return __builtin_popcountll(a); }
INLINE Singles multiply_add(Singles a, Singles b, Singles c) { return a * b + c; }
#endif

INLINE Halves high_halves(Words a, Words) { return Halves(a >> 32); }
constexpr float unsigned_unit = 1;
INLINE Singles unsigned_to_singles(Halves a) { return Singles(std::uint32_t(a)); }
INLINE Singles to_singles(Halves a) { return Singles(a); }
INLINE bool all_above(Singles a, float limit) { return a > limit; }

}  // namespace recapture::KERNELS::native
