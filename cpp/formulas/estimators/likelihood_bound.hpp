// Where a log-likelihood has fallen by a given amount.
//
// Against r = sqrt(2 fall), the distance from the peak is nearly linear on each side. So a series
// at the peak gives a close guess, and one evaluation there usually settles it.
#pragma once

#include "formulas/estimators/likelihood.hpp"

namespace recapture::KERNELS {

// A distance from the peak, with its first two derivatives by r.
struct Reach {
  Real distance, slope, curvature;
};

// `side` is 1 above the peak and -1 below it.
inline Real guess_reach(const Likelihood& l, const Real& radius, const Real& side) {
  const Real &second = l.peak_bends[0], &third = l.peak_bends[1], &fourth = l.peak_bends[2];
  const Real spread = 1 / max(-second, 1e-40), wald = sqrt(spread) * radius;
  const Real skew = min(max(third * spread * wald * (1 / 6.), 0), 2) * side;
  const Real flare = 2.5 * skew * skew + fourth * spread * wald * wald * (1 / 24.);
  const Real inside = wald * max(1 + skew + min(max(flare, -0.1), skew * skew), 0.1);
  const Mask falling = l.peak == 0;
  if (!any(falling)) return inside;
  const Real steep = max(-1.2 * l.peak_slope, 1e-20) / (radius * radius);
  return select(falling, 1 / (steep + select(second < -0.01, 1 / inside, 0.1)), inside);
}

inline Reach reach(const Likelihood& l, const Real& radius, const Real& side, const Mask& wanted,
                   const Real& guess) {
  Reach result{0, 0, 0};
  const Real limit = select(side > 0, infinity, l.peak);
  const auto step = [&](const Real& d, const Mask& active) {
    const Likelihood::Shape shape = l.at(side * d);
    const Real r = sqrt(max(2 * shape.fall, 0)), miss = radius - r, run = -side / shape.slope;
    // The distance is d + slope (m + a m^2 + b m^3 + ...) at r + m.
    const Real slope = r * run, a = 0.5 * (1 + shape.curvature * slope * slope) / r;
    const Real b = (shape.curvature * a + side * shape.third * slope * (1 / 6.)) * slope * run;
    result.slope = select(active, slope * (1 + miss * (2 * a + 3 * b * miss)), result.slope);
    result.curvature = select(active, slope * (2 * a + 6 * b * miss), result.curvature);
    const Real move = slope * miss / min(max(1 - miss * (a - (a * a - b) * miss), 0.25), 4);
    // That leaves an error of fourth order, where the derivatives are accurate.
    const Real x = l.peak + side * d, size = abs(miss);
    const Mask smooth = (x >= 8) & ~l.lopsided & (miss * miss * (a * a + abs(b)) <= 4e-6);
    const Mask close = (smooth & (size <= 0.01 * radius)) |
                       ((size <= 2e-4 * min(radius, 2)) & (abs(move) <= 2e-4 * (limit - d + 0.25)));
    const Mask at_zero = (d == limit) & (miss > 0);
    return Step{miss > 0, select(at_zero, d, min(d + move, limit)), close | at_zero};
  };
  const Mask moving = wanted & (limit > 0);
  result.distance = find_root(select(moving, min(guess, limit), 0), limit, moving, step);
  return result;
}

// The remainder at which the fall is radius^2 / 2, or 0 if it never is.
inline Real likelihood_bound(const Likelihood& l, double radius, const Real& side,
                             const Mask& wanted) {
  return l.peak + side * reach(l, radius, side, wanted, guess_reach(l, radius, side)).distance;
}

// The lower and the upper one. A `single` review finds the lower one in a spare lane.
INLINE std::array<Real, 2> likelihood_bounds(const Likelihood& l, double radius, const Mask& wanted,
                                             bool with_lower, bool single) {
  const Real upper =
      likelihood_bound(l, radius, single ? select(lane_numbers() == 1, -1, 1) : 1, wanted);
  return {single ? upper[1] : with_lower ? likelihood_bound(l, radius, -1, wanted) : 0, upper};
}

}  // namespace recapture::KERNELS
