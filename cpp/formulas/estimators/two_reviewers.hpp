// The estimators for exactly two reviewers.
#pragma once

#include "formulas/estimators/point.hpp"

namespace recapture::KERNELS {

inline Point lincoln_petersen(const Tallies& counts) {
  if (counts.reviewers > 2) return Point::undefined(too_many_reviewers);
  const Real n1 = counts.per_reviewer()[0], n2 = counts.per_reviewer()[1], both = counts.f(2);
  const Real remaining = (n1 - both) * (n2 - both) / both;
  return Point{remaining, n1 * n2 * remaining / (both * both)}.fail(both == 0, no_overlap,
                                                                    infinity);
}

inline Point chapman(const Tallies& counts) {
  if (counts.reviewers > 2) return Point::undefined(too_many_reviewers);
  const Real n1 = counts.per_reviewer()[0], n2 = counts.per_reviewer()[1], both = counts.f(2);
  const Real remaining = (n1 - both) * (n2 - both) / (both + 1);
  return {remaining, (n1 + 1) * (n2 + 1) * remaining / ((both + 1) * (both + 2))};
}

}  // namespace recapture::KERNELS
