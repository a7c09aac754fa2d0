// Special functions on packs. Fitted coefficients are Chebyshev approximations; the tests hold
// each function to mpmath.
#pragma once

#include "lanes/packs.hpp"

namespace recapture::KERNELS {

constexpr double ln2 = 0.6931471805599453, pi = 3.141592653589793;

// c[0] + c[1] x + ..., as two interleaved halves for a shorter chain.
template <int N>
INLINE Real polynomial(const Real& x, const double (&c)[N]) {
  const Real square = x * x;
  Real high = c[N - 1], low = c[N - 2];
  UNROLL_CONSTANT for (int i = N - 3; i >= 0; i -= 2) {
    high = high * square + c[i];
    if (i > 0) low = low * square + c[i - 1];
  }
  return N % 2 ? high + low * x : low + high * x;
}

struct Tangent {
  Real value, slope;
};

// x times the polynomial, with its derivative.
template <int N>
INLINE Tangent power_series(const Real& x, const double (&c)[N]) {
  double derivative[N];
  for (int i = 0; i < N; ++i) derivative[i] = (i + 1) * c[i];
  return {x * polynomial(x, c), polynomial(x, derivative)};
}

struct Divergence {
  Real log;     // ln(a / b)
  Real excess;  // a ln(a / b) - (a - b), which is of second order in a - b
};

// For positive a and b. Given an accurate `difference` a - b, both parts keep their relative
// accuracy however close a is to b.
INLINE Divergence divergence(const Real& a, const Real& b, const Real& difference) {
  // Scale b by the power of two that brings it within a factor of 1.5 of a.
  const Word shift = (bits(a) - bits(b) + (1ull << 51)) & 0xfff0000000000000;
  const Real scaled = from_bits(bits(b) + shift);
  const Real octaves = from_bits((shift >> 52) ^ 0x4330000000000800) - (0x1p52 + 2048);
  const Real gap = select(octaves == 0, difference, a - scaled);
  // ln(a / scaled) = 2 atanh(r) = 2 r + r^3 (2/3 + ...)
  const Real r = gap / (a + scaled), square = r * r;
  constexpr double atanh_tail[] = {0.6666666666666696, 0.3999999999929388,  0.2857142884986201,
                                   0.2222218112856853, 0.18184697986234474, 0.15281572848259442,
                                   0.1513773082531698};
  const Real rest = octaves * ln2 + r * square * polynomial(square, atanh_tail);
  return {rest + (r + r), a * rest + gap * r + (b - scaled)};
}

INLINE Real log(const Real& x) { return divergence(x, 1, x - 1).log; }
INLINE Real log1p(const Real& x) { return divergence(x + 1, 1, x).log; }

// The argument is held within +-700, so the result is never zero or infinite.
INLINE Real exp(const Real& argument) {
  const Real x = min(700, max(-700, argument));
  const Real shifted = x * (1 / ln2) + 0x1.8p52, octaves = shifted - 0x1.8p52;
  const Real r = (x - octaves * 0x1.62e42fee00000p-1) - octaves * 0x1.a39ef35793c76p-33;
  constexpr double taylor[] = {
      1,         1,          1 / 2.,      1 / 6.,       1 / 24.,       1 / 120.,      1 / 720.,
      1 / 5040., 1 / 40320., 1 / 362880., 1 / 3628800., 1 / 39916800., 1 / 479001600.};
  return from_bits(bits(polynomial(r, taylor)) + (bits(shifted) << 52));
}

// Kahan's way, in which the rounding of the power cancels.
inline Real expm1(const Real& x) {
  const Real power = exp(x);
  return select(power == 1, x, (power - 1) * select(abs(x) < 1, x / log(power), 1));
}

// The chances that some log odds stand for.
struct Logistic {
  Real yes, no;
  Real softplus, excess;  // ln(1 + odds), and that less the greater of 0 and the log odds.
};
inline Logistic logistic(const Real& x) {
  const Real small = exp(-abs(x)), large = 1 / (1 + small), excess = log1p(small);
  return {select(x > 0, large, small * large), select(x > 0, small * large, large),
          max(0, x) + excess, excess};
}

// For |x| <= pi / 2.
INLINE Real sin(const Real& x) {
  constexpr double taylor[] = {1,
                               -1 / 6.,
                               1 / 120.,
                               -1 / 5040.,
                               1 / 362880.,
                               -1 / 39916800.,
                               1 / 6227020800.,
                               -1 / 1307674368000.,
                               1 / 355687428096000.,
                               -1 / 121645100408832000.};
  return x * polynomial(x * x, taylor);
}

INLINE Real normal_cdf(const Real& x) {
  constexpr double mills[] = {0.07978845699221043,  0.07978840776102093,    0.07659808177703871,
                              0.07019690197751677,  0.06118918128583813,    0.04860369502786266,
                              0.043850839999814865, 0.00032600285698156236, 0.09415663597160405,
                              -0.18528925808878247, 0.3653325826338629,     -0.5340516946817869,
                              0.5920670452714373,   -0.4916442717207532,    0.2850153136364755,
                              -0.1070265724022828,  0.023354980029637862,   -0.002256328327694957};
  const Real size = min(abs(x), 30), t = 5 / (5 + size);
  const Real tail = select(size < 30, exp(-0.5 * size * size) * t * polynomial(t, mills), 0);
  return select(x < 0, tail, 1 - tail);
}

// The error of Stirling's formula, ln Gamma(z) - (z - 1/2) ln z + z - ln(2 pi) / 2, for z >= 1.
INLINE Tangent stirling_error(const Real& z) {
  constexpr double asymptotic[] = {1 / 12., -1 / 360., 1 / 1260., -1 / 1680.};
  constexpr double asymptotic_slope[] = {-1 / 12., 1 / 120., -1 / 252., 1 / 240.};
  constexpr double fitted[] = {
      0.08333333333546736,   0.041666666206776365,    0.018055577218875418,
      0.006249556165352966,  0.001840219886306558,    0.0010841706976266255,
      0.0012021217914326395, -2.7462655515557443e-05, -0.0007626351012087464,
      0.0013936037149972237, -0.0008632013395696645,  0.0002545511466866003};
  const Mask small = z < 16;
  const Real v = 1 / select(small, z + 0.5, z), square = v * v;
  const Tangent far{v * polynomial(square, asymptotic),
                    square * polynomial(square, asymptotic_slope)};
  if (!any(small)) return far;
  const Tangent near = power_series(v, fitted);
  return {select(small, near.value, far.value), select(small, -square * near.slope, far.slope)};
}

// ln((n + x)! / x!), and its first two derivatives by x. The second is good to four digits.
struct Arrangements {
  Real value, slope, bend;
};
inline Arrangements arrangements(const Real& n, const Real& x) {
  const Real z = x + 1, v = 1 / z, u = 1 / (z + n), growth = log1p(n * v);
  const Tangent all = stirling_error(z + n), rest = stirling_error(z);
  const auto tail = [](const Real& w) {
    return w * w * w * (1 / 6. - w * w * (0.032 - 0.01027 * w));
  };
  return {(z - 0.5) * growth + n * log(z + n) - n + all.value - rest.value,
          growth + 0.5 * n * u * v + all.slope - rest.slope,
          tail(u) - tail(v) - n * u * v * (1 + 0.5 * (u + v))};
}

// exp(digamma(x + 1)) - (x + 1/2), for x >= 0. It is about 1 / (24 x).
INLINE Tangent digamma_excess(const Real& x) {
  constexpr double asymptotic[] = {1 / 24., -37 / 5760., 10313 / 2903040.};
  constexpr double asymptotic_slope[] = {-1 / 24., 37 / 1920., -10313 / 580608.};
  constexpr double fitted[] = {0.04166666666214242,   0.04166666862143132,   0.03524291569833434,
                               0.022399749316285116,  0.006621059494360152,  -0.004332584923527812,
                               -0.007816577574766951, 0.011316003659322055,  -0.006816247507764681,
                               -0.002017276561581052, 0.0036815190075464355, -0.001254104343340935};
  const Mask small = x < 16;
  const Real v = 1 / (x + select(small, 1.5, 0.5)), square = v * v;
  const Tangent far{v * polynomial(square, asymptotic),
                    square * polynomial(square, asymptotic_slope)};
  if (!any(small)) return far;
  const Tangent near = power_series(v, fitted);
  return {select(small, near.value, far.value), select(small, -square * near.slope, far.slope)};
}

}  // namespace recapture::KERNELS
