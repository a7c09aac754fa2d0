// Where the formulas keep something for each reviewer or group.
//
// On a CPU the numbers of those are known at run time. For a GPU they are constants, which lets
// the compiler unroll the loops and keep the arrays in registers.
#pragma once

#include "formulas/data.hpp"
#include "lanes/packs.hpp"

// Beyond this size the arrays would not fit in registers, and compiling would take minutes.
#if defined(__CUDACC_RTC__) && REVIEWERS <= 10 && REVIEWERS * GROUPS <= 16
#define UNROLL _Pragma("unroll")
#elif defined(__CUDACC_RTC__)
#define UNROLL ROLLED
#else
#define UNROLL
#endif

#ifndef REVIEWERS
#include <vector>

namespace recapture::KERNELS {

using Reviewers = int;
using Wanted = Needs;
template <class T, int times = 1, int plus = 0>
using PerReviewer = std::vector<T>;
template <class T>
using PerGroup = std::vector<T>;

}  // namespace recapture::KERNELS
#else

namespace recapture::KERNELS {

constexpr Rule rules[] = {RULES};

struct Reviewers {
  constexpr Reviewers(int) {}
  constexpr operator int() const { return REVIEWERS; }
};

constexpr Needs needs_of_rules() {
  Needs needs;
  for (const Rule& rule : rules) needs = needs | rule;
  return needs;
}

struct Wanted {
  constexpr Wanted() = default;
  static constexpr bool alone = needs_of_rules().alone, overlap = needs_of_rules().overlap;
  static constexpr bool groups = needs_of_rules().groups, distinct = false, pairs = false;
};

// It is made as a vector is, but is always full.
template <class T, int count>
class Fixed {
 public:
  INLINE explicit Fixed(int) {}
  INLINE Fixed(int, const T& value) { UNROLL for (T& item : *this) item = value; }

  static constexpr int size() { return count; }
  static constexpr bool empty() { return count == 0; }
  INLINE T* data() { return items; }
  INLINE T* begin() { return items; }
  INLINE T* end() { return items + count; }
  INLINE T& operator[](int i) { return items[i]; }
  INLINE const T* begin() const { return items; }
  INLINE const T* end() const { return items + count; }
  INLINE const T& operator[](int i) const { return items[i]; }

 private:
  T items[count + !count];
};

template <class T, int times = 1, int plus = 0>
using PerReviewer = Fixed<T, times * REVIEWERS + plus>;
template <class T>
using PerGroup = Fixed<T, GROUPS>;

}  // namespace recapture::KERNELS
#endif
