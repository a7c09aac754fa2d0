// Packs of numbers, with one review in each lane.
//
// A pack spans several vector registers, so that independent chains of arithmetic hide each
// other's latency. No lane's result may depend on its neighbours: `any` may only skip work that no
// lane needs. That is why every instruction set and every split of a batch gives the same bits.
//
// This header and those that include it are compiled once for each instruction set, each time
// into a namespace of its own.
#pragma once

#if VECTOR_BYTES == 8
#include "lanes/scalar.hpp"
#else
#include "lanes/vector.hpp"
#endif

namespace recapture::KERNELS {

constexpr int register_lanes = VECTOR_BYTES / 8, lanes = register_lanes * REGISTERS;

#define FOR_EACH_REGISTER(count) UNROLL_CONSTANT for (int i = 0; i < count; ++i)
#define EACH_REGISTER(Result, expression)                        \
  Result result;                                                 \
  FOR_EACH_REGISTER(Result::registers) result.v[i] = expression; \
  return result

#if REGISTERS == 1 && VECTOR_BYTES > 16 && VECTOR_BYTES < 64
#pragma pack(push, 16)  // For a single review, aligned allocation costs more than it saves.
#endif
template <class Scalar, class Vector, int count = REGISTERS>
struct Pack {
  static constexpr int registers = count;
  Vector v[count];

  Pack() = default;
  INLINE Pack(Scalar value) { FOR_EACH_REGISTER(count) v[i] = value - Vector{}; }
  // Left to itself, GCC copies in pieces of 16 bytes, which stalls the next whole load.
  INLINE Pack(const Pack& other) { *this = other; }
  INLINE Pack& operator=(const Pack& other) {
    FOR_EACH_REGISTER(count) v[i] = other.v[i];
    return *this;
  }
  INLINE Scalar& operator[](int lane) { return reinterpret_cast<Scalar*>(v)[lane]; }
  INLINE Scalar operator[](int lane) const { return reinterpret_cast<const Scalar*>(v)[lane]; }
};
#if REGISTERS == 1 && VECTOR_BYTES > 16 && VECTOR_BYTES < 64
#pragma pack(pop)
#endif
using Real = Pack<double, native::Reals>;
using Word = Pack<std::uint64_t, native::Words>;

struct Mask : Pack<native::Truth, native::Truths> {
  Mask() = default;
  INLINE explicit Mask(bool value) : Pack(-native::Truth{value}) {}
};

#define ARITHMETIC(Type, op)                                                                       \
  INLINE Type operator op(const Type& a, const Type& b) { EACH_REGISTER(Type, a.v[i] op b.v[i]); } \
  INLINE Type& operator op## = (Type & a, const Type& b) { return a = a op b; }
#define COMPARISON(Type, op)                               \
  INLINE Mask operator op(const Type& a, const Type& b) {  \
    EACH_REGISTER(Mask, native::truths(a.v[i] op b.v[i])); \
  }
// clang-format off
ARITHMETIC(Real, +) ARITHMETIC(Real, -) ARITHMETIC(Real, *) ARITHMETIC(Real, /)
ARITHMETIC(Word, +) ARITHMETIC(Word, -) ARITHMETIC(Word, *)
ARITHMETIC(Word, &) ARITHMETIC(Word, |) ARITHMETIC(Word, ^)
ARITHMETIC(Mask, &) ARITHMETIC(Mask, |) ARITHMETIC(Mask, ^)
COMPARISON(Real, <) COMPARISON(Real, <=) COMPARISON(Real, >) COMPARISON(Real, >=)
COMPARISON(Real, ==) COMPARISON(Real, !=)
COMPARISON(Word, <) COMPARISON(Word, ==) COMPARISON(Word, !=)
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

INLINE Real select(const Mask& m, const Real& a, const Real& b) {
  EACH_REGISTER(Real, native::blend(m.v[i], a.v[i], b.v[i]));
}
INLINE Word select_word(const Mask& m, const Word& a, const Word& b) {
  EACH_REGISTER(Word, native::blend(m.v[i], a.v[i], b.v[i]));
}
// Both give `b` where either is NaN.
INLINE Real min(const Real& a, const Real& b) {
  EACH_REGISTER(Real, a.v[i] < b.v[i] ? a.v[i] : b.v[i]);
}
INLINE Real max(const Real& a, const Real& b) {
  EACH_REGISTER(Real, a.v[i] > b.v[i] ? a.v[i] : b.v[i]);
}

INLINE Word bits(const Real& a) { EACH_REGISTER(Word, native::with_bits<native::Words>(a.v[i])); }
INLINE Word bits(const Mask& m) { EACH_REGISTER(Word, native::widen(m.v[i])); }
INLINE Real from_bits(const Word& a) {
  EACH_REGISTER(Real, native::with_bits<native::Reals>(a.v[i]));
}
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

template <class Scalar, class Vector>
INLINE bool any(const Pack<Scalar, Vector>& a) {
  Vector merged = a.v[0];
  for (int i = 1; i < REGISTERS; ++i) merged |= a.v[i];
  return native::any(merged);
}
INLINE Real sqrt(const Real& a) { EACH_REGISTER(Real, native::sqrt(a.v[i])); }
INLINE Word popcount(const Word& a) { EACH_REGISTER(Word, native::popcount(a.v[i])); }

}  // namespace recapture::KERNELS
