// Pledger's mixture of two classes of defect.
//
// The search is over each class's log odds of a find, and the log odds that a defect which was
// found is of the first class. The remainder follows from those. The likelihood's ridge towards an
// infinite total is then just the second class's log odds running off.
#pragma once

#include "cpu/estimators/ascent.hpp"
#include "formulas/estimators/likelihood.hpp"

namespace recapture::KERNELS {

class Mixture {
 public:
  explicit Mixture(int reviewers) : t(reviewers), one_class(t, true), ascent(3) {}

  Point operator()(const Tallies& counts) {
    if (t < 4) return Point::undefined(too_few_reviewers);
    n = counts.found;
    const Mask wanted = counts.finds > n;
    Real fewest = 0, most = 0;
    used.clear();
    for (int k = 1; k <= t; ++k) {
      const Mask some = counts.f(k) > 0;
      if (any(some)) used.push_back(k);
      fewest = select(some & (fewest == 0), k, fewest);
      most = select(some, k, most);
    }
    // Two classes must do better than one.
    Point chosen = one_class.fit(counts);
    const Real finders = counts.finds / (n + chosen.remaining);
    place(finders, finders, 0.5);
    const Real tolerance = 1e-12 * n;
    const Real level = evaluate(counts);
    Real best = level;
    Mask ridge(false);
    const auto climb = [&](const Mask& active) {
      if (!any(active)) return;
      std::fill_n(ascent.step(), 3, 0);
      const Mask reached =
          ascent.climb(active, -infinity, tolerance, 3, [&] { return evaluate(counts); });
      const Mask better = reached & (ascent.value > best + 100 * tolerance);
      Real rise = 0;
      for (int i = 0; i < 3; ++i) rise += odds_slope[i] * ascent.step()[i];
      const Real mean = n * odds, variance = mean * (1 + odds + mean * ascent.solve(odds_slope));
      best = select(better, ascent.value, best);
      ridge = (better & (rise > 0.1) & (remaining > n)) | (~better & ridge);
      chosen.remaining = select(better, remaining, chosen.remaining);
      chosen.variance = select(better, variance, chosen.variance);
    };
    // Each start parts the defects by their number of finders.
    Real earlier = 0;
    for (const double part : {0., 0.1, 0.2, 0.35, 0.5, 0.7, 0.9, 1.}) {
      const Real cut = fewest + floor(part * (most - fewest - 1) + 0.55);
      const Mask active = wanted & (most > fewest) & (cut > earlier);
      earlier = cut;
      Real hard = 0, hard_finds = 0;
      for (const int k : used) {
        hard += select(cut >= k, counts.f(k), 0);
        hard_finds += select(cut >= k, k * counts.f(k), 0);
      }
      const Real easy = n - hard, high = (counts.finds - hard_finds) / easy - 0.25;
      place(high, hard_finds / hard - 0.5, easy / n);
      climb(active);
      if (part > 0) continue;
      place(high, 0.01, 1 - 0.25 * hard / n);
      climb(active);
    }
    // A slight second class can hide from those. So add a trace of one where it helps most, on each
    // side. A climb that starts above one class cannot fall back to it.
    const Real unit = 1 / sqrt(max(finders * (1 - finders / t), 1));
    const Mask slight = wanted & (best < level + 10);
    for (const int side : {1, -1}) {
      if (!any(slight)) break;
      const auto add_trace = [&](const Real& distance) {
        place(finders, finders, 1e-3 / sqrt(n));
        ascent.point()[0] += side * unit * distance;
      };
      Real highest = level, chosen_distance = 0;
      for (const double distance : {0.5, 1., 1.5, 2., 2.7, 3.5, 5., 9.}) {
        add_trace(distance);
        const Real value = evaluate(counts);
        chosen_distance = select(value > highest, distance, chosen_distance);
        highest = max(value, highest);
      }
      add_trace(chosen_distance);
      climb(slight & (highest > level + tolerance));
    }
    return chosen.fail(ridge, no_estimate, infinity).fail(~wanted, no_overlap, infinity);
  }

 private:
  // From each class's mean number of finders, and the first one's share.
  void place(const Real& first, const Real& second, const Real& share) {
    const auto logit = [](const Real& p) { return log(p / max(1 - p, 1e-20)); };
    ascent.point()[0] = logit(first / t);
    ascent.point()[1] = logit(second / t);
    ascent.point()[2] = logit(share);
  }

  // The finders of one class's defects, given that there is one.
  struct Class {
    Real offset, mean, variance;  // The log chance of a pattern of k is offset + k log odds.
  };
  Class describe(const Real& log_odds, const Real& log_share) const {
    const Logistic find = logistic(log_odds);
    const Real hazard = t * find.softplus, missed = 1 / expm1(hazard);
    const Real mean = t * find.yes * (1 + missed);
    return {log_share - hazard + log1p(missed), mean, mean * (find.no - t * find.yes * missed)};
  }

  Real evaluate(const Tallies& counts) {
    const Real* const point = ascent.point();
    const Logistic share = logistic(point[2]);
    const Class a = describe(point[0], point[2] - share.softplus),
                b = describe(point[1], -share.softplus);
    Real value = 0, gradient[3] = {0, 0, 0}, curvature[6] = {0, 0, 0, 0, 0, 0};
    struct Cell {
      Real log;
      Logistic first;  // Which class its defects are of.
    };
    const auto cell = [&](int k) {
      const Real first = a.offset + k * point[0], second = b.offset + k * point[1];
      const Logistic which = logistic(first - second);
      return Cell{max(first, second) + which.excess, which};
    };
    const auto add = [&](int k, const Logistic& first, const Real& weight) {
      const Real apart[] = {k - a.mean, b.mean - k, 1}, doubt = weight * first.yes * first.no;
      gradient[0] += weight * first.yes * apart[0];
      gradient[1] -= weight * first.no * apart[1];
      gradient[2] += weight * (first.yes * share.no - first.no * share.yes);
      for (int i = 0, at = 0; i < 3; ++i) {
        for (int j = 0; j <= i; ++j) curvature[at++] -= doubt * apart[i] * apart[j];
      }
      curvature[0] += weight * first.yes * a.variance;
      curvature[2] += weight * first.no * b.variance;
      curvature[5] += weight * share.yes * share.no;
    };
    for (const int k : used) {
      const auto [log_chance, first] = cell(k);
      value += counts.f(k) * log_chance;
      add(k, first, counts.f(k));
    }
    const auto [log_odds, first] = cell(0);
    const Unseen unseen = best_remainder(log_odds);
    add(0, first, unseen.slope);
    odds_slope[0] = -first.yes * a.mean;
    odds_slope[1] = -first.no * b.mean;
    odds_slope[2] = first.yes * share.no - first.no * share.yes;
    for (int i = 0, at = 0; i < 3; ++i) {
      ascent.gradient()[i] = gradient[i];
      for (int j = 0; j <= i; ++j) {
        ascent.information(i, j) = curvature[at++] - unseen.bend * odds_slope[i] * odds_slope[j];
      }
      ascent.information(i, i) += 1e-15 * n;
    }
    heartbeat(Index(used.size() + 8) * 8 * lanes);
    return value + unseen.value;
  }

  // The binomial log-likelihood of the number found, at the best remainder for some log odds of a
  // miss, with two derivatives by those. With g(x) = exp(digamma(x + 1)), it has g(x) / g(N) = P_0.
  using Unseen = Arrangements;
  Unseen best_remainder(const Real& log_odds) {
    odds = exp(log_odds);
    const Real mean = n * odds, per_total = 1 / (1 + odds);
    Real excess = -0.5, give = 1, pull = 0;  // `excess` is the remainder less `mean`.
    for (int round = 0; round < 4; ++round) {
      remaining = max(mean + excess, 0);
      const Tangent all = digamma_excess(n + remaining), rest = digamma_excess(remaining);
      pull = odds * (all.value - rest.value);
      give = odds * all.slope - (1 + odds) * rest.slope;
      const Real now = max(excess, -mean);
      excess = now + (pull - rest.value - 0.5 - now) / (1 - give);
    }
    const Mask inside = mean + excess > 0;
    excess = max(excess, -mean);
    remaining = mean + excess;
    const Real change = select(inside, (pull + give * mean) / (1 - give), -mean);
    const Real value =
        arrangements(n, remaining).value - remaining * log1p(1 / odds) - n * log1p(odds);
    return {value, excess * per_total, (change - excess * odds * per_total) * per_total};
  }

  int t;
  Likelihood one_class;
  Ascent ascent;
  std::vector<int> used;  // The numbers of finders that any lane has.
  Real n, odds, remaining, odds_slope[3];
};

}  // namespace recapture::KERNELS
