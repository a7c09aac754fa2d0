// Vector registers, with the few operations that GCC's vector extensions do not express well.
#pragma once

#include <utility>

#include "lanes/standard.hpp"

#if defined(__SSE2__)
#include <immintrin.h>
#endif

namespace recapture::KERNELS::native {

using Reals = double __attribute__((vector_size(VECTOR_BYTES)));
using Words = std::uint64_t __attribute__((vector_size(VECTOR_BYTES)));
using Truth = std::int64_t;
using Truths = Truth __attribute__((vector_size(VECTOR_BYTES)));
// One of these holds the lanes of two of those.
using Singles = float __attribute__((vector_size(VECTOR_BYTES)));
using Halves = std::int32_t __attribute__((vector_size(VECTOR_BYTES)));
constexpr int single_registers = (REGISTERS + 1) / 2;

template <class To, class From>
INLINE To with_bits(From from) {
  return To(from);
}

template <class Comparison>
INLINE Truths truths(Comparison holds) {
  return Truths(holds);
}
INLINE Words widen(Truths mask) { return Words(mask); }
template <class Vector>
INLINE Vector blend(Truths mask, Vector a, Vector b) {
  if constexpr (VECTOR_BYTES > 16) return mask < 0 ? a : b;
  return Vector((mask & Truths(a)) | (~mask & Truths(b)));  // SSE2 has no blend.
}

INLINE bool any(Words a) {
#if VECTOR_BYTES == 64
  return _mm512_test_epi64_mask(__m512i(a), __m512i(a)) != 0;
#elif VECTOR_BYTES == 32
  return !_mm256_testz_si256(__m256i(a), __m256i(a));
#else
  return (a[0] | a[1]) != 0;
#endif
}
INLINE bool any(Truths a) { return any(Words(a)); }

INLINE Singles sqrt(Singles a) {
#if VECTOR_BYTES == 64
  return _mm512_maskz_sqrt_ps(0xffff, a);
#elif VECTOR_BYTES == 32
  return _mm256_sqrt_ps(a);
#else
  return Singles{std::sqrt(a[0]), std::sqrt(a[1]), std::sqrt(a[2]), std::sqrt(a[3])};
#endif
}

INLINE Reals sqrt(Reals a) {
#if VECTOR_BYTES == 64
  return _mm512_maskz_sqrt_pd(0xff, a);
#elif VECTOR_BYTES == 32
  return _mm256_sqrt_pd(a);
#else
  return Reals{std::sqrt(a[0]), std::sqrt(a[1])};
#endif
}

INLINE Words popcount(Words a) {
  constexpr std::uint64_t nibbles = 0x0f0f0f0f0f0f0f0f;
#if VECTOR_BYTES > 16
  constexpr std::uint64_t low = 0x0302020102010100, high = 0x0403030203020201;
#endif
#if VECTOR_BYTES == 64
  const auto count = [](Words nibble) {
    const Words table{low, high, low, high, low, high, low, high};
    return Words(_mm512_shuffle_epi8(__m512i(table), __m512i(nibble & nibbles)));
  };
  return Words(_mm512_sad_epu8(__m512i(count(a) + count(a >> 4)), __m512i{}));
#elif VECTOR_BYTES == 32
  const auto count = [](Words nibble) {
    const Words table{low, high, low, high};
    return Words(_mm256_shuffle_epi8(__m256i(table), __m256i(nibble & nibbles)));
  };
  return Words(_mm256_sad_epu8(__m256i(count(a) + count(a >> 4)), __m256i{}));
#else
  a -= (a >> 1) & 0x5555555555555555;
  a = (a & 0x3333333333333333) + ((a >> 2) & 0x3333333333333333);
  a = (a + (a >> 4)) & nibbles;
#if defined(__SSE2__)
  return Words(_mm_sad_epu8(__m128i(a), __m128i{}));
#else
  return (a * 0x0101010101010101) >> 56;
#endif
#endif
}

INLINE Halves high_halves(Words a, Words b) {
  return [&]<int... i>(std::integer_sequence<int, i...>) {
#ifdef __clang__
    return __builtin_shufflevector(Halves(a), Halves(b), (2 * i + 1)...);
#else
    return __builtin_shuffle(Halves(a), Halves(b), Halves{(2 * i + 1)...});
#endif
  }(std::make_integer_sequence<int, VECTOR_BYTES / 4>{});
}

// Only AVX-512 converts unsigned numbers quickly, so the others give half of them.
constexpr float unsigned_unit = VECTOR_BYTES == 64 ? 1 : 2;
INLINE Singles unsigned_to_singles(Halves a) {
  using Unsigned = std::uint32_t __attribute__((vector_size(VECTOR_BYTES)));
  if constexpr (unsigned_unit == 1) return __builtin_convertvector(Unsigned(a), Singles);
  return __builtin_convertvector(Halves(Unsigned(a) >> 1), Singles);
}

INLINE Singles to_singles(Halves a) { return __builtin_convertvector(a, Singles); }

INLINE Singles multiply_add(Singles a, Singles b, Singles c) {
#if VECTOR_BYTES == 64
  return _mm512_fmadd_ps(a, b, c);
#else
  return a * b + c;
#endif
}

INLINE bool all_above(Singles a, float limit) {
#if VECTOR_BYTES == 64
  return _mm512_cmp_ps_mask(a, _mm512_set1_ps(limit), _CMP_NGT_UQ) == 0;
#else
  return !any(Words(~(a > limit)));
#endif
}

}  // namespace recapture::KERNELS::native
