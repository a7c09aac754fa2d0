// Packs of numbers, with one review in each lane.
//
// A pack spans several vector registers, so that independent chains of arithmetic hide each
// other's latency. No lane's result may depend on its neighbours: `any` may only skip work that no
// lane needs. That is why every instruction set and every split of a batch gives the same bits.
//
// This header and those that include it are compiled once for each instruction set, each time
// into a namespace of its own.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "cpu/api.hpp"

#if defined(__SSE2__)
#include <immintrin.h>
#endif

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define INLINE inline  // Instrumenting every inlined copy would take minutes.
#else
#define INLINE __attribute__((always_inline)) inline
#endif

namespace recapture::KERNELS {

constexpr int register_lanes = VECTOR_BYTES / 8, lanes = register_lanes * REGISTERS;
constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

using RealVector = double __attribute__((vector_size(VECTOR_BYTES)));
using WordVector = std::uint64_t __attribute__((vector_size(VECTOR_BYTES)));
using SignedVector = std::int64_t __attribute__((vector_size(VECTOR_BYTES)));

#define FOR_EACH_REGISTER _Pragma("GCC unroll 8") for (int i = 0; i < REGISTERS; ++i)
#define EACH_REGISTER(Result, expression)     \
  Result result;                              \
  FOR_EACH_REGISTER result.v[i] = expression; \
  return result

#if REGISTERS == 1 && VECTOR_BYTES < 64
#pragma pack(push, 16)  // For a single review, aligned allocation costs more than it saves.
#endif
template <class Scalar, class Vector>
struct Pack {
  Vector v[REGISTERS];

  Pack() = default;
  INLINE Pack(Scalar value) { FOR_EACH_REGISTER v[i] = value - Vector{}; }
  // Left to itself, GCC copies in pieces of 16 bytes, which stalls the next whole load.
  INLINE Pack(const Pack& other) { *this = other; }
  INLINE Pack& operator=(const Pack& other) {
    FOR_EACH_REGISTER v[i] = other.v[i];
    return *this;
  }
  INLINE Scalar& operator[](int lane) { return reinterpret_cast<Scalar*>(v)[lane]; }
  INLINE Scalar operator[](int lane) const { return reinterpret_cast<const Scalar*>(v)[lane]; }
};
#if REGISTERS == 1 && VECTOR_BYTES < 64
#pragma pack(pop)
#endif
using Real = Pack<double, RealVector>;
using Word = Pack<std::uint64_t, WordVector>;

struct Mask : Pack<std::int64_t, SignedVector> {
  Mask() = default;
  INLINE explicit Mask(bool value) : Pack(-std::int64_t{value}) {}
};

#define ARITHMETIC(Type, op)                                                                       \
  INLINE Type operator op(const Type& a, const Type& b) { EACH_REGISTER(Type, a.v[i] op b.v[i]); } \
  INLINE Type& operator op## = (Type & a, const Type& b) { return a = a op b; }
#define COMPARISON(Type, op)                              \
  INLINE Mask operator op(const Type& a, const Type& b) { \
    EACH_REGISTER(Mask, SignedVector(a.v[i] op b.v[i]));  \
  }
// clang-format off
ARITHMETIC(Real, +) ARITHMETIC(Real, -) ARITHMETIC(Real, *) ARITHMETIC(Real, /)
ARITHMETIC(Word, +) ARITHMETIC(Word, -) ARITHMETIC(Word, *)
ARITHMETIC(Word, &) ARITHMETIC(Word, |) ARITHMETIC(Word, ^)
ARITHMETIC(Mask, &) ARITHMETIC(Mask, |)
COMPARISON(Real, <) COMPARISON(Real, <=) COMPARISON(Real, >) COMPARISON(Real, >=)
COMPARISON(Real, ==) COMPARISON(Real, !=)
COMPARISON(Word, <) COMPARISON(Word, ==) COMPARISON(Word, !=)
#undef ARITHMETIC
#undef COMPARISON

INLINE Real operator-(const Real& a) { EACH_REGISTER(Real, -a.v[i]); }
// clang-format on
INLINE Word operator~(const Word& a) { EACH_REGISTER(Word, ~a.v[i]); }
INLINE Mask operator~(const Mask& a) { EACH_REGISTER(Mask, ~a.v[i]); }
INLINE Word operator<<(const Word& a, int n) { EACH_REGISTER(Word, a.v[i] << n); }
INLINE Word operator>>(const Word& a, int n) { EACH_REGISTER(Word, a.v[i] >> n); }
INLINE Word rotate_left(const Word& a, int n) {
  EACH_REGISTER(Word, (a.v[i] << n) | (a.v[i] >> (64 - n)));
}

template <class Vector>
INLINE Vector blend(SignedVector mask, Vector a, Vector b) {
  if constexpr (VECTOR_BYTES > 16) return mask < 0 ? a : b;
  return Vector((mask & SignedVector(a)) | (~mask & SignedVector(b)));  // SSE2 has no blend.
}
INLINE Real select(const Mask& m, const Real& a, const Real& b) {
  EACH_REGISTER(Real, blend(m.v[i], a.v[i], b.v[i]));
}
INLINE Word select_word(const Mask& m, const Word& a, const Word& b) {
  EACH_REGISTER(Word, blend(m.v[i], a.v[i], b.v[i]));
}
// Both give `b` where either is NaN.
INLINE Real min(const Real& a, const Real& b) {
  EACH_REGISTER(Real, a.v[i] < b.v[i] ? a.v[i] : b.v[i]);
}
INLINE Real max(const Real& a, const Real& b) {
  EACH_REGISTER(Real, a.v[i] > b.v[i] ? a.v[i] : b.v[i]);
}

INLINE Word bits(const Real& a) { EACH_REGISTER(Word, WordVector(a.v[i])); }
INLINE Word bits(const Mask& m) { EACH_REGISTER(Word, WordVector(m.v[i])); }
INLINE Real from_bits(const Word& a) { EACH_REGISTER(Real, RealVector(a.v[i])); }
INLINE Real abs(const Real& a) { return from_bits(bits(a) & ~0ull >> 1); }
INLINE Mask is_finite(const Real& a) { return abs(a) < infinity; }

// Exact below 2^52.
INLINE Real to_real(const Word& a) { return from_bits(a | 0x4330000000000000) - 0x1p52; }
// Below 2^51 in magnitude.
INLINE Real round(const Real& a) { return (a + 0x1.8p52) - 0x1.8p52; }
INLINE Real floor(const Real& a) {
  const Real nearest = round(a);
  return select(nearest > a, nearest - 1, nearest);
}

INLINE Word lane_numbers() {
  Word numbers;
  for (int lane = 0; lane < lanes; ++lane) numbers[lane] = lane;
  return numbers;
}

// The three operations that vector extensions do not express well.
namespace native {

INLINE bool any(WordVector a) {
#if VECTOR_BYTES == 64
  return _mm512_test_epi64_mask(__m512i(a), __m512i(a)) != 0;
#elif VECTOR_BYTES == 32
  return !_mm256_testz_si256(__m256i(a), __m256i(a));
#else
  return (a[0] | a[1]) != 0;
#endif
}

INLINE RealVector sqrt(RealVector a) {
#if VECTOR_BYTES == 64
  return _mm512_maskz_sqrt_pd(0xff, a);
#elif VECTOR_BYTES == 32
  return _mm256_sqrt_pd(a);
#else
  return RealVector{std::sqrt(a[0]), std::sqrt(a[1])};
#endif
}

INLINE WordVector popcount(WordVector a) {
  constexpr std::uint64_t nibbles = 0x0f0f0f0f0f0f0f0f;
#if VECTOR_BYTES > 16
  constexpr std::uint64_t low = 0x0302020102010100, high = 0x0403030203020201;
#endif
#if VECTOR_BYTES == 64
  const auto count = [](WordVector nibble) {
    const WordVector table{low, high, low, high, low, high, low, high};
    return WordVector(_mm512_shuffle_epi8(__m512i(table), __m512i(nibble & nibbles)));
  };
  return WordVector(_mm512_sad_epu8(__m512i(count(a) + count(a >> 4)), __m512i{}));
#elif VECTOR_BYTES == 32
  const auto count = [](WordVector nibble) {
    const WordVector table{low, high, low, high};
    return WordVector(_mm256_shuffle_epi8(__m256i(table), __m256i(nibble & nibbles)));
  };
  return WordVector(_mm256_sad_epu8(__m256i(count(a) + count(a >> 4)), __m256i{}));
#else
  a -= (a >> 1) & 0x5555555555555555;
  a = (a & 0x3333333333333333) + ((a >> 2) & 0x3333333333333333);
  a = (a + (a >> 4)) & nibbles;
#if defined(__SSE2__)
  return WordVector(_mm_sad_epu8(__m128i(a), __m128i{}));
#else
  return (a * 0x0101010101010101) >> 56;
#endif
#endif
}

}  // namespace native

INLINE bool any(const Word& a) {
  WordVector merged = a.v[0];
  for (int i = 1; i < REGISTERS; ++i) merged |= a.v[i];
  return native::any(merged);
}
INLINE bool any(const Mask& m) { return any(bits(m)); }
INLINE Real sqrt(const Real& a) { EACH_REGISTER(Real, native::sqrt(a.v[i])); }
INLINE Word popcount(const Word& a) { EACH_REGISTER(Word, native::popcount(a.v[i])); }

#undef EACH_REGISTER
#undef FOR_EACH_REGISTER

}  // namespace recapture::KERNELS
