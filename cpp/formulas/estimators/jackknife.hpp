// Burnham and Overton's jackknife.
#pragma once

#include "formulas/estimators/point.hpp"

namespace recapture::KERNELS {

class Jackknife {
 public:
  // The terms of a coefficient cancel, so they are summed as integers. They stay below 2^56.
  Jackknife(int t, int option) : order(option), last(std::min(t, highest)) {
    Index factorial = 1;
    for (int k = 1; k <= last; ++k) {
      factorial *= k;
      for (int i = 1; i <= k; ++i) {
        Index sum = 0;
        for (int j = i; j <= k; ++j) {
          Index term = (j % 2 ? 1 : -1) * choose(k, j) * choose(j, i);
          for (int power = 0; power < k; ++power) term *= t - j;
          sum += term;
        }
        excess[k][i] = double(sum) / double(factorial * choose(t, i));
      }
    }
  }

  Point operator()(const Tallies& counts) const {
    if (order > last) return Point::undefined(too_few_reviewers);
    if (order > 0) return fixed(counts, order);
    Point points[highest + 1];
    Real tests[highest + 1];
    for (int k = 1; k <= last; ++k) {
      points[k] = fixed(counts, k);
      tests[k] = k < last ? test(counts, k) : 0;
    }
    Point chosen =
        order == selected_order ? selected(points, tests) : interpolated(counts, points, tests);
    // With two reviewers there is only one order, and so nothing to test.
    if (last > 2) chosen.fail(counts.finds == counts.found, no_overlap, not_a_number);
    return chosen;
  }

 private:
  static constexpr int highest = 5;
  static constexpr double critical = 3.84;

  static Index choose(Index n, int k) {
    Index ways = 1;
    for (int i = 1; i <= k; ++i) ways = ways * (n - i + 1) / i;
    return ways;
  }

  Point fixed(const Tallies& counts, int k) const {
    Point point{0, 0};
    for (int i = 1; i <= k; ++i) {
      point.remaining += excess[k][i] * counts.f(i);
      point.variance += excess[k][i] * (excess[k][i] + 1) * counts.f(i);
    }
    return point;
  }

  // Of order k against k + 1.
  Real test(const Tallies& counts, int k) const {
    const Real n = counts.found;
    const auto b = [&](int i) { return excess[k + 1][i] - excess[k][i]; };
    Real difference = 0, others = n;
    for (int i = 1; i <= k + 1; ++i) {
      difference += b(i) * counts.f(i);
      others -= counts.f(i);
    }
    const Real mean = difference / n;
    Real spread = others * mean * mean;
    for (int i = 1; i <= k + 1; ++i) spread += counts.f(i) * (b(i) - mean) * (b(i) - mean);
    const Real statistic = select(spread > 0, difference * mean * (n - 1) / spread, infinity);
    return select(difference == 0, 0, statistic);
  }

  Point selected(const Point* points, const Real* tests) const {
    Point chosen = points[last];
    for (int k = last - 1; k >= 1; --k) {
      chosen.remaining = select(tests[k] < critical, points[k].remaining, chosen.remaining);
      chosen.variance = select(tests[k] < critical, points[k].variance, chosen.variance);
    }
    return chosen;
  }

  Point interpolated(const Tallies& counts, Point* points, Real* tests) const {
    const Real first = points[1].remaining, total = counts.found + first;
    points[0].remaining = 0;
    tests[0] = counts.f(1) * total / (total - counts.f(1));
    Real remaining = 0;
    for (int m = last; m >= 1; --m) {
      const Real short_by = (critical - tests[m]) / (tests[m - 1] - tests[m]);
      const Real blend =
          points[m].remaining - short_by * (points[m].remaining - points[m - 1].remaining);
      const Mask usable = m > 1 ? blend >= -1e-9 : tests[0] > critical;
      remaining = select(tests[m] < critical, select(usable, blend, first), remaining);
    }

    // The variance mixes the orders by their chances of being selected.
    const double limit = std::sqrt(3.8415);
    Real chances[highest + 1], left = 1, mean = 0, variance = 0;
    for (int k = 1; k <= last; ++k) {
      const Real shift = sqrt(max(tests[k] - 1, 0));
      chances[k] =
          k < last ? left * (normal_cdf(limit - shift) - normal_cdf(-limit - shift)) : left;
      left -= chances[k];
      mean += chances[k] * points[k].remaining;
    }
    for (int k = 1; k <= last; ++k) {
      const Real gap = points[k].remaining - mean;
      variance += chances[k] * (points[k].variance + gap * gap);
    }
    return {remaining, variance};
  }

  int order, last;
  double excess[highest + 1][highest + 1] = {};  // [k][i]: a_ki - 1
};

}  // namespace recapture::KERNELS
