// iChao2, ICE, and the curves of defects found and sample coverage against the number of reviewers.
#pragma once

#include "formulas/estimators/chao.hpp"

namespace recapture::KERNELS {

// Arithmetic that carries a derivative.
struct Dual {
  Dual(double constant) : value(constant), slope(0) {}
  Dual(const Real& at, const Real& change) : value(at), slope(change) {}
  Real value, slope;
};
inline Dual operator+(const Dual& a, const Dual& b) {
  return {a.value + b.value, a.slope + b.slope};
}
inline Dual operator-(const Dual& a, const Dual& b) {
  return {a.value - b.value, a.slope - b.slope};
}
inline Dual operator*(const Dual& a, const Dual& b) {
  return {a.value * b.value, a.slope * b.value + a.value * b.slope};
}
inline Dual operator/(const Dual& a, const Dual& b) {
  const Real inverse = 1 / b.value, ratio = a.value * inverse;
  return {ratio, (a.slope - ratio * b.slope) * inverse};
}
inline Dual where(const Mask& m, const Dual& a, const Dual& b) {
  return {select(m, a.value, b.value), select(m, a.slope, b.slope)};
}

// `remainder(f)` reads the frequencies up to `last`, as `f(k)`. The variance is by the delta
// method.
template <class Remainder>
Point by_delta_method(const Tallies& counts, int last, Remainder remainder) {
  Real remaining = 0, sum = 0, squares = 0;
  for (int varied = 1; varied <= last; ++varied) {
    const Dual result = remainder([&](int k) { return Dual(counts.f(k), k == varied); });
    remaining = result.value;
    sum += counts.f(varied) * result.slope;
    squares += counts.f(varied) * result.slope * result.slope;
  }
  const Real n = counts.found;
  return {remaining, squares + (n * remaining + sum * (2 * remaining - sum)) / (n + remaining)};
}

// That of `chao2`, to be differentiated.
inline Dual chao2_remainder(int t, const Dual& f1, const Dual& f2) {
  return 0.5 * (t - 1) / t * f1 * where(f2.value > 0, f1 / f2, where(f1.value > 0, f1 - 1, 0));
}

// The factor by which each further reviewer shrinks the remainder.
inline Dual shrinkage(int t, const Dual& f1, const Dual& f2) {
  const Dual unseen = t * chao2_remainder(t, f1, f2);
  return where(f1.value > 0, unseen / (unseen + f1), 0);
}

inline Point improved_chao(const Tallies& counts) {
  const int t = counts.reviewers;
  return by_delta_method(counts, std::min(t, 4), [&](auto f) {
    const Dual ratio = (t - 3.0) * f(3) / where(f(4).value > 0, f(4), 1);
    const Dual beyond = f(1) - ratio * f(2) * (0.5 / (t - 1));
    const Mask positive = beyond.value > 1e-12 * f(1).value;
    return chao2_remainder(t, f(1), f(2)) + where(positive, ratio * beyond * (0.25 / t), 0);
  });
}

inline Point incidence_coverage(const Tallies& counts) {
  const int t = counts.reviewers, last = std::min(t, 10);
  return by_delta_method(counts, last, [&](auto f) {
    Dual rare = 0, finds = 0, shared = 0;
    for (int k = 1; k <= last; ++k) {
      rare = rare + f(k);
      finds = finds + k * f(k);
      shared = shared + k * (k - 1) * f(k);
    }
    const Dual unseen = t * chao2_remainder(t, f(1), f(2)),
               missing = shrinkage(t, f(1), f(2)) * f(1);
    // `finds` less `missing`, without the subtraction.
    const Dual inflate = finds / (finds - f(1) + f(1) * f(1) / (unseen + f(1)));
    const Dual g = rare * inflate * (t / (t - 1.0)) * shared / (finds * (finds - 1)) - 1;
    const Dual remaining = (rare * missing / finds + where(g.value > 1e-12, f(1) * g, 0)) * inflate;
    return where(f(1).value > 0, remaining, 0);
  });
}

// The defects that m reviewers would find, and the sample coverage that they would reach.
inline std::array<Real, 2> rarefied(const Tallies& counts, double m) {
  const int t = counts.reviewers;
  if (m >= t) {
    const Dual f1(counts.f(1), 0), f2(counts.f(2), 0);
    const Real factor = shrinkage(t, f1, f2).value, unseen = chao2_remainder(t, f1, f2).value;
    const Real decay = (m - t) * log1p(f1.value / (t * unseen));
    const Real gained = select(unseen > 0, -expm1(-decay), 0);
    return {counts.found + unseen * gained, 1 - f1.value / counts.finds * factor * (1 - gained)};
  }
  Real found = 0, covered = 0;
  double missed = 1;  // The chance that none of k finders is among the m.
  for (int k = 1; k <= t; ++k) {
    missed *= std::max(t - k + 1 - m, 0.0) / (t - k + 1);
    found += counts.f(k) * (1 - missed);
    covered += k * counts.f(k) * (k == 1 ? 0 : 1 - missed * t / (t - m));
  }
  return {found, covered / counts.finds};
}

}  // namespace recapture::KERNELS
