// Chao's estimators. docs/reference/methods.md has the formulas.
#pragma once

#include "formulas/estimators/point.hpp"

namespace recapture::KERNELS {

inline Point chao_mt(const Tallies& counts) {
  const Real f1 = counts.f(1), scale = 1 / (counts.f(2) + 1);
  Real pairs = 0, spread = 0;
  for (int j = 0; j < counts.reviewers; ++j) {
    const Real own = counts.alone()[j], others = f1 - own;
    pairs += own * others;
    spread += own * others * others;
  }
  const Real remaining = 0.5 * pairs * scale;
  return {remaining, remaining + (spread * scale + remaining * remaining) * scale};
}

// `a` allows for a small number of reviewers.
INLINE Point chao_ratio(const Tallies& counts, double a) {
  const Real f2 = counts.f(2), r = counts.f(1) / f2;
  return {0.5 * a * counts.f(1) * r, f2 * a * r * r * (0.5 + a * r * (1 + 0.25 * r))};
}

inline Point chao_mh(const Tallies& counts) {
  return chao_ratio(counts, 1).fail(counts.f(2) == 0, none_found_twice,
                                    select(counts.f(1) > 0, infinity, not_a_number));
}

inline Point chao2_corrected(const Tallies& counts) {
  const Real f1 = counts.f(1), f2 = counts.f(2), scale = 1 / (f2 + 1);
  const Real half = 0.5 * (counts.reviewers - 1) / counts.reviewers * scale;
  const Real remaining = half * f1 * max(f1 - 1, 0), slope = half * (2 * f1 - 1);
  return {remaining,
          remaining + f1 * slope * slope + f2 * (remaining * scale) * (remaining * scale)};
}

inline Point chao2(const Tallies& counts) {
  const double a = double(counts.reviewers - 1) / counts.reviewers;
  const Point usual = chao_ratio(counts, a), corrected = chao2_corrected(counts);
  const Real excess = 0.5 * a * counts.f(1) * counts.f(1);
  const Real variance = corrected.variance - excess * excess / (counts.found + corrected.remaining);
  const Mask twice = counts.f(2) > 0;
  return {select(twice, usual.remaining, corrected.remaining),
          select(twice, usual.variance, variance)};
}

inline Point chao_mth(const Tallies& counts, int variant) {
  const int t = counts.reviewers;
  if (variant == 3 && t < 3) return Point::undefined(too_few_reviewers);
  const Real n = counts.found, s = counts.finds, f1 = counts.f(1);
  // The coverage is 1 - sum unseen[k] f_k / s.
  const double unseen[] = {0, 1, variant >= 2 ? -2.0 / (t - 1) : 0,
                           variant == 3 ? 6.0 / ((t - 1) * (t - 2)) : 0};
  const Real correction = unseen[2] * counts.f(2) + unseen[3] * counts.f(3);
  const Real per_find = 1 / s, missing = (f1 + correction) * per_find;
  const Real coverage = (s - f1 - correction) * per_find, inflate = 1 / coverage;
  Real shared = 0, crossed = 0;
  for (int j = 0; j < t; ++j) {
    shared += double(j * (j + 1)) * counts.f(j + 1);
    crossed += counts.per_reviewer()[j] * (s - counts.per_reviewer()[j]);
  }
  const Real per_pair = 1 / crossed, ratio = n * inflate * shared * per_pair;
  const Mask unequal = ratio > 1 + 1e-12;
  const Real g = select(unequal, ratio - 1, 0), lever = select(unequal, f1 * ratio, 0);
  const Real remaining = (n * missing + f1 * g) * inflate;

  // One more defect, with k finders and weight w, adds a_k + c w to the remainder. The estimate
  // is homogeneous in the counts, so the delta method's variance is remaining + sum (a_k + c w)^2.
  const Real c = 2 * lever * per_pair * inflate, base = missing + lever / n;
  const Real per_coverage = (lever * inflate + n + remaining) * per_find,
             per_shared = lever / shared;
  Real squares = 0, weighted = 0;
  for (int k = 1; k <= t; ++k) {
    const Real a = (base + (k == 1 ? g : 0) + double(k * (k - 1)) * per_shared -
                    (missing * k - (k <= 3 ? unseen[k] : 0)) * per_coverage) *
                       inflate -
                   c * s * k;
    squares += counts.f(k) * a * a;
    weighted += counts.overlap()[k - 1] * a;
  }
  squares += select(c > 0, c * (2 * weighted + c * counts.overlap()[t]), 0);
  return Point{remaining, remaining + squares}
      .fail(coverage <= 0, none_found_twice, infinity)
      .fail(s == n, no_overlap, infinity);
}

}  // namespace recapture::KERNELS
