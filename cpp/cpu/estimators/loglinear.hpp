// Log-linear models with heterogeneity or interactions. `Likelihood` fits those with neither.
//
// Given the number found, the Poisson model is a multinomial one, so the intercept takes no part in
// the search: it is the number found times the odds of being missed.
#pragma once

#include "cpu/estimators/patterns.hpp"
#include "formulas/estimators/point.hpp"
#include "formulas/roots.hpp"

namespace recapture::KERNELS {

class LogLinear {
 public:
  LogLinear(const Method& method, int reviewers)
      : equal(method.equal_reviewers),
        patterns(method, reviewers),
        ascent(patterns.size),
        spare(6 * patterns.size, Real(0)) {}

  Real log_likelihood;  // Of the patterns, given the number found.

  Point fit(const Tallies& counts) {
    n = counts.found;
    tolerance = 1e-12 * n;
    const Real f1 = counts.f(1);
    patterns.start(counts, n + 1 + f1 * f1 / (3 * counts.f(2) + 3), ascent.point());
    std::fill_n(ascent.step(), ascent.size, 0);
    Mask wanted = counts.finds > n;
    // With a reviewer who found everything, the intercept is sure to run off.
    for (int j = 0; !equal && j < counts.reviewers; ++j) wanted &= counts.per_reviewer()[j] < n;
    const Mask reached = ascent.climb(wanted, -infinity, tolerance, 2, [&] {
      log_odds = patterns(ascent);
      return complete(n, 1) - n * log_odds;
    });
    log_likelihood = ascent.value;
    remaining = n * exp(-log_odds);
    const Real spread = 1 / n + solve_for_means();
    // If the intercept runs off, only cells of about `tolerance` defects say where it is.
    usable = reached & (spread * spread * tolerance < 100);
    return Point{remaining, remaining + remaining * remaining * spread}
        .fail(~usable, no_estimate, not_a_number)
        .fail(counts.finds == n, no_overlap, infinity);
  }

  // Where Cormack's profile likelihood has fallen by radius^2 / 2. Call it once, after `fit`.
  std::array<Real, 2> bounds(double radius, bool with_lower, bool single) {
    if (!any(usable)) return {0, 0};
    here = log1p(remaining);
    odds_here = log_odds;
    std::fill_n(drift(), 2 * ascent.size, 0);
    Level top{0, 0, 0};
    find_root(here, infinity, usable, [&](const Real& u, const Mask& active) {
      const auto [height, slope, bend] = at(u, active);
      const Real move = min(max(slope / max(-bend, 1e-9), max(-u, -2)), 2);
      top = {select(active, height + move * (slope + 0.5 * move * bend), top.height),
             select(active, slope, top.slope), select(active, bend, top.bend)};
      return Step{slope > 0, u + move, slope * move < 1e-7};
    });
    const Real summit = here, summit_odds = odds_here;
    Real* const kept = lag() + ascent.size;
    std::copy_n(drift(), 2 * ascent.size, kept);
    std::copy_n(ascent.point(), ascent.size, kept + 2 * ascent.size);
    // The spare lane of a single review finds the lower bound at the same time.
    const Real upper = reach(top, radius, select(Mask(single) & (lane_numbers() == 1), -1, 1));
    Real lower = single ? upper[1] : 0;
    if (with_lower && !single) {
      here = summit;
      odds_here = summit_odds;
      std::copy_n(kept, 2 * ascent.size, drift());
      std::copy_n(kept + 2 * ascent.size, ascent.size, ascent.point());
      lower = reach(top, radius, -1);
    }
    return {lower, upper};
  }

 private:
  // The profile at u = ln(1 + remainder), with its first two derivatives by u.
  struct Level {
    Real height, slope, bend;
  };

  Real* drift() { return &spare[ascent.size]; }    // Of the best coefficients, by u.
  Real* lag() { return &spare[2 * ascent.size]; }  // From the point to the best coefficients.

  // From the moments, the derivatives where `share` of the defects, `size` in all, should be found.
  // Returns the part of the log-likelihood that is linear in the coefficients.
  Real complete(const Real& size, const Real& share) {
    // The ridge keeps the information regular in directions that the data say nothing of.
    constexpr double ridge = 1e-13;
    Real linear = 0;
    for (int i = 0; i < ascent.size; ++i) {
      linear += ascent.point()[i] * patterns.totals[i];
      ascent.gradient()[i] = patterns.totals[i] - size * patterns.means[i];
      ascent.information(i, i) *= 1 + ridge;
      const Real mean = share * patterns.means[i];
      for (int j = 0; j <= i; ++j) {
        ascent.information(i, j) = size * (ascent.information(i, j) - mean * patterns.means[j]);
      }
    }
    return linear;
  }

  Real solve_for_means() {
    std::copy_n(patterns.means, ascent.size, &spare[0]);
    return ascent.solve(&spare[0]);
  }

  Level at(const Real& u, const Mask& active) {
    for (int i = 0; i < ascent.size; ++i) ascent.step()[i] = lag()[i] + (u - here) * drift()[i];
    here = select(active, u, here);
    const Real z = exp(here), total = n + (z - 1);
    Real share, log_missed, start = -total * logistic(odds_here).softplus - 0.01;
    for (int i = 0; i < ascent.size; ++i) start += ascent.point()[i] * patterns.totals[i];
    ascent.climb(active, start, max(tolerance, 1e-8), 1, [&] {
      log_odds = patterns(ascent);
      const Logistic found = logistic(log_odds);
      share = found.yes;
      log_missed = -found.softplus;
      return complete(total * share, share) + total * log_missed;
    });
    const Real give = share * share * solve_for_means();
    odds_here = select(active, log_odds, odds_here);
    for (int i = 0; i < ascent.size; ++i) {
      log_missed -= share * patterns.means[i] * ascent.step()[i];
      lag()[i] = select(active, ascent.step()[i], lag()[i]);
      drift()[i] = select(active, -share * z * spare[i], drift()[i]);
    }
    const Arrangements ways = arrangements(n, z - 1);
    const Real slope = z * (ways.slope + log_missed);
    return {ways.value + ascent.value + 0.5 * ascent.gain, slope,
            slope + z * z * (ways.bend + give)};
  }

  // The remainder at the bound above the summit, or below it where `side` is -1.
  Real reach(const Level& top, double radius, const Real& side) {
    constexpr double farthest = 230;  // A remainder of 1e100 stands for no bound at all.
    const Real from = here, limit = select(side > 0, farthest - from, from);
    const Real steep = max(-side * top.slope, 0), fall = radius * radius;
    const Real guess = fall / (steep + sqrt(steep * steep + max(-top.bend, 0.1) * fall));
    const Mask moving = usable & (limit > 0);
    const Real start = select(moving, min(min(guess, 2), limit), 0);
    const Real distance = find_root(start, limit, moving, [&](const Real& d, const Mask& active) {
      const auto [height, slope, bend] = at(max(from + side * d, 0), active);
      // Halley's step, against r = sqrt(2 fall).
      const Real r = sqrt(max(2 * (top.height - height), 1e-20)), miss = radius - r;
      const Real run = r / max(-side * slope, 1e-20), a = 0.5 * (1 + bend * run * run) / r;
      const Real move = run * miss / min(max(1 - miss * a, 0.5), 2);
      const Mask at_limit = (d == limit) & (miss > 0), close = abs(move) + abs(miss) < 5e-4;
      return Step{miss > 0, min(d + min(move, d + 2), limit), at_limit | close};
    });
    return select((side > 0) & (distance >= limit), infinity,
                  max(exp(from + side * distance) - 1, 0));
  }

  bool equal;
  Patterns patterns;
  Ascent ascent;
  Reals spare;
  Mask usable{false};
  Real n, tolerance, log_odds = 0, remaining;
  Real here, odds_here;  // The u and the log odds of being found where the profile was last taken.
};

}  // namespace recapture::KERNELS
