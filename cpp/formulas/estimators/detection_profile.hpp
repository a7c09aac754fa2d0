// Wohlin and Runeson's detection profile method.
#pragma once

#include "formulas/estimators/point.hpp"

namespace recapture::KERNELS {

// The defects with k finders stand side by side in the sorted profile, so the least-squares line
// through (rank, ln finders) follows from the frequencies.
class DetectionProfile {
 public:
  explicit DetectionProfile(int t) : logs(t ? t + 1 : 0), distances(logs.size()) {
    for (int k = 1; k <= t; ++k) logs[k] = log(Real(k));
  }

  Point operator()(const Tallies& counts) {
    const int t = counts.reviewers;
    const Real n = counts.found;
    // distances[k] = sum over l of f_l |ln k - ln l|, accumulated from each end.
    Real passed = 0, distance = 0, fall = 0, height = 0;
    for (int k = 1; k <= t; ++k) {
      if (k > 1) distance += passed * (logs[k] - logs[k - 1]);
      distances[k] = distance;
      fall += 0.5 * counts.f(k) * distance;
      height += counts.f(k) * logs[k];
      passed += counts.f(k);
    }
    passed = distance = 0;
    for (int k = t; k > 1; --k) {
      passed += counts.f(k);
      distance += passed * (logs[k] - logs[k - 1]);
      distances[k - 1] += distance;
    }
    // `run` is the number of ranks over which the line falls by 1.
    const Real per_fall = 1 / fall, per_defect = 1 / n, mean = height * per_defect;
    const Real run = n * (n * n - 1) * (1 / 12.) * per_fall,
               remaining = (mean + ln2) * run - 0.5 * (n - 1);

    // The delta method, with d the derivative of the total by f_k.
    Real sum = 0, squares = 0;
    for (int k = 1; k <= t; ++k) {
      const Real d = 0.5 + (logs[k] - mean) * per_defect * run +
                     (mean + ln2) * (0.25 * n * n - 1 / 12. - 0.5 * run * distances[k]) * per_fall;
      sum += counts.f(k) * d;
      squares += counts.f(k) * d * d;
    }
    return Point{remaining, squares - sum * sum / (n + remaining)}
        .fail(fall == 0, flat_profile, infinity)
        .fail(counts.finds == n, no_overlap, infinity);
  }

 private:
  PerReviewer<Real, 1, 1> logs, distances;
};

}  // namespace recapture::KERNELS
