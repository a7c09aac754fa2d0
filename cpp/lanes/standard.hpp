// All that the formulas use of the standard library. NVRTC comes without one.
#pragma once

#ifndef __CUDACC_RTC__
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#else
namespace std {

using int32_t = int;
using uint32_t = unsigned;
using int64_t = long long;
using uint64_t = unsigned long long;
using ::sqrt;

template <class T, unsigned long long size>
struct array {
  constexpr T& operator[](int i) { return items[i]; }
  constexpr const T& operator[](int i) const { return items[i]; }
  T items[size];
};

template <class T>
constexpr T min(T a, T b) {
  return b < a ? b : a;
}
template <class T>
constexpr T max(T a, T b) {
  return a < b ? b : a;
}

}  // namespace std
#endif

#if defined(__CUDACC_RTC__)
#define INLINE __forceinline__
#elif defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define INLINE inline  // Instrumenting every inlined copy would take minutes.
#else
#define INLINE __attribute__((always_inline)) inline
#endif

#ifdef __CUDACC_RTC__
#define NOINLINE inline __noinline__
#else
#define NOINLINE __attribute__((noinline)) inline
#endif

// For a short loop of constant length, and for one that is not worth a GPU's time to compile so.
#ifdef __CUDACC_RTC__
#define UNROLL_CONSTANT _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#else
#define UNROLL_CONSTANT _Pragma("GCC unroll 16")
#define ROLLED
#endif

namespace recapture {

constexpr double infinity = __builtin_bit_cast(double, 0x7ffull << 52);
constexpr double not_a_number = __builtin_bit_cast(double, 0xfffull << 51);

}  // namespace recapture
