// The profile likelihood of models M0 and Mt: its maximum, and its shape about that. The textbook
// formulas cancel badly in large or sparse reviews, so they are rearranged here into terms that are
// each accurate. docs/reference/methods.md derives them.
#pragma once

#include "formulas/estimators/point.hpp"
#include "formulas/roots.hpp"

namespace recapture::KERNELS {

class Likelihood {
 public:
  Likelihood(int reviewers = 0, bool equal_reviewers = false)
      : t(reviewers), repeat(equal_reviewers ? reviewers : 1), terms(reviewers) {}

  Mask usable;                     // The maximum is finite.
  Real peak;                       // The remainder at the maximum.
  Real peak_slope;                 // 0, unless that remainder is 0.
  std::array<Real, 3> peak_bends;  // The next three derivatives there.
  Mask lopsided{false};            // One reviewer found all but a tiny share of a large review.

  Point fit(const Tallies& counts) {
    n = counts.found;
    s = counts.finds;
    usable = s > n;
    if (repeat > 1) {
      const Term alike{s / int(t), (n * int(t) - s) / int(t)};
      for (Term& term : terms) term = alike;
    } else {
      for (int j = 0; j < t; ++j) terms[j].finds = counts.per_reviewer()[j];
      sort_terms();
      for (Term& term : terms) term.misses = n - term.finds;
      lopsided = (terms[t - 1].misses + 1) * 1e4 < n;
    }
    peak = solve_score(rough_peak(), 0, usable);
    anchor();
    return Point{peak, variance()}.fail(~usable, no_overlap, infinity);
  }

  // After `fit`, the estimate that is conditional on the number found, as a log-linear model's is.
  // It leaves this object of no use for bounds.
  Point fit_conditionally() {
    const Mask solvable = usable & (terms[t - 1].misses > 0);
    peak = solve_score<true>(peak + 0.5, 0, solvable);
    anchor();
    return Point{peak, variance()}
        .fail(~solvable, no_estimate, not_a_number)
        .fail(~usable, no_overlap, infinity);
  }

  // The log-likelihood of the patterns at that estimate.
  Real conditional_level() const {
    const Real total = n + peak;
    Real level = n * log1p(peak / n);
    each_reviewer([&](const Term& term) {
      const Real p = max(term.finds, 1e-9) / total, q = (peak + term.misses) / total;
      level += term.finds * log(p) + term.misses * divergence(q, 1, -term.finds / total).log;
    });
    return level;
  }

  // The remainder at which the score is ln(1 + tilt), or 0 if it is lower everywhere.
  //
  // With g(x) = exp(digamma(x + 1)), and Q the chance that everybody misses a defect, the score is
  // ln(Q g(N) / g(x)). So we solve Q g(N) = (1 + tilt) g(x), which needs no logarithm. The
  // `conditional` score has x for g(x).
  template <bool conditional = false>
  Real solve_score(const Real& start, const Real& tilt, const Mask& wanted) const {
    return find_root(start, infinity, wanted, [&](const Real& x, const Mask&) {
      const Real total = n + x, share = 1 / total;
      // The chances of 0, 1, 2 and at least 2 finders, and the mean number after the first.
      Real none = 1, one = 0, two = 0, more = 0, repeats = 0;
      each_reviewer([&](const Term& term) {
        const Real p = term.finds * share, q = (x + term.misses) * share, second = p * one;
        repeats += second + p * more;
        more += second;
        two = two * q + second;
        one = one * q + none * p;
        none *= q;
      });
      const Tangent all = conditional ? Tangent{-0.5, 0} : digamma_excess(total),
                    rest = conditional ? all : digamma_excess(x);
      const Real lift = 0.5 + all.value, g = conditional ? x : x + 0.5 + rest.value;
      const Real dense = none * (total + lift) - g;
      const Real sparse =
          repeats * (total + lift) - (s - n) + (all.value - rest.value) - lift * s * share;
      const Real value = select(s - n < x, sparse, dense) - tilt * g;
      const Real slope =
          one * lift * share + none * all.slope - more - rest.slope - tilt * (1 + rest.slope);
      // Halley's step. The second derivative is 2 `two` / N, but for small terms.
      const Real square = slope * slope;
      const Real halley = x - value * slope / max(square - value * two * share, 0.25 * square);
      const Real next = select(slope < 0, max(halley, 0), select(value > 0, infinity, 0));
      // Those terms leave a relative error of about step^2 / min(s - n, x^2).
      const Real move = next - x, z2 = (x + 1) * (x + 1);
      const Mask close = move * move <= 1e-10 * z2 * min(min(s - n, z2), 400);
      const Mask at_zero = (x == 0) & (value <= 0);
      return Step{value > 0, next, at_zero | (close & (next > 0))};
    });
  }

  struct Shape {
    Real fall, slope, curvature, third;  // The last two are approximate, for a remainder below 8.
  };

  // The log-likelihood at `offset` from the peak: how far it has fallen, and its derivatives.
  Shape at(const Real& offset) const {
    const Real x = max(origin + offset, floor_remainder), total = n + x;
    const Real growth = total * origin_share;
    Shape shape = expand(x, origin * growth, growth, offset * origin_share);
    const Divergence shrink = divergence(n + origin, total, -offset);
    shape.fall -= (s - n + 1) * shrink.excess * origin_share - shrink.log + offset * origin_log -
                  origin_error;
    shape.slope += origin_log;
    // Far out, the terms above grow with N and cancel. Those about N = infinity do not.
    const Mask far = usable & ((growth > 32) | ((abs(offset) > 1e4) & (s - n < 1e5)));
    if (any(far)) {
      const Shape here = expand(x, total, 0, -1), top = expand(origin, n + origin, 0, -1);
      shape.fall = select(far, here.fall - top.fall - (s - n) * shrink.log, shape.fall);
      shape.slope = select(far, here.slope, shape.slope);
    }
    return shape;
  }

  int reviewers() const { return t; }

 private:
  // Stands in for a remainder of 0, where a reviewer who found everything has an infinite score.
  static constexpr double floor_remainder = 1e-20;

  struct Term {
    Real finds, misses;
  };

  template <class Visit>
  INLINE void each_reviewer(Visit visit) const {
    UNROLL for (const Term& term : terms) visit(term);
  }

  // So that not even the rounding depends on the order of the reviewers. Batcher's merge exchange.
  void sort_terms() {
    const int top = digits_of(t - 1) - 1;
    UNROLL for (int low = top; low >= 0; --low) {
      UNROLL for (int high = top + 1; high > low; --high) {
        const int p = 1 << low, r = high > top ? 0 : p, d = high > top ? p : (1 << high) - p;
        UNROLL for (int i = 0; i + d < t; ++i) {
          if ((i & p) != r) continue;
          const Real a = terms[i].finds, b = terms[i + d].finds;
          terms[i].finds = min(a, b);
          terms[i + d].finds = max(a, b);
        }
      }
    }
  }

  // In powers of 1 / N the score's equation is (s - n) N = e2 - s / 2 - e3 / N + e4 / N^2 - ...,
  // where e_k sums the products of k reviewers' finds. Its tail is nearly e3 / (N + e4 / e3).
  Real rough_peak() const {
    Real e1 = 0, e2 = 0, e3 = 0, e4 = 0;
    each_reviewer([&](const Term& term) {
      e4 += e3 * term.finds;
      e3 += e2 * term.finds;
      e2 += e1 * term.finds;
      e1 += term.finds;
    });
    const Real per_repeat = 1 / (s - n), shift = e4 / max(e3, 1);
    const Real middle = 0.5 * ((e2 - 0.5 * s) * per_repeat + shift);
    return max(middle + sqrt(max(middle * middle - e3 * per_repeat, 0)) - shift - n, 0);
  }

  // Sums over the terms of finds / misses^k, for k = 1, 2, 3.
  struct Odds {
    Real sums[3] = {0, 0, 0};

    INLINE Real add(const Real& finds, const Real& missed) {
      const Real inverse = 1 / missed, odds = finds * inverse;
      sums[0] += odds;
      sums[1] += odds * inverse;
      sums[2] += odds * inverse * inverse;
      return odds;
    }
  };

  // The second, third and fourth derivatives, given u = 1 / N and v = 1 / (x + 1).
  INLINE std::array<Real, 3> bends(const Odds& odds, const Real& u, const Real& v) const {
    const Real unseen = (n - 1) * v, u2 = u * u, v2 = v * v;
    const Real second = (repeat * odds.sums[0] - unseen) * u;
    const Real third = (unseen * v - repeat * odds.sums[1] - second) * u;
    const Real fourth = 2 * (repeat * odds.sums[2] - unseen * v2 - third) * u;
    const auto stirling = [](const Real& w, const Real& w2) {
      return w * w2 * (1 / 6. - w2 * (0.032 - 0.01027 * w));
    };
    return {second - 0.5 * (u2 + v2) + stirling(u, u2) - stirling(v, v2),
            third + u2 * (u - 0.5 * u2) + v2 * (v + v2 * (0.5 - 0.096 * v2)),
            fourth - 3 * u2 * u2 - v2 * v2 * (3 + 1.8 * v)};
  }

  // The sums that compare each count of misses, x + m, with `base` + m `growth`: what it would be
  // if its share of N were as at some other point. It exceeds that by `drift` for each find.
  Shape expand(const Real& x, const Real& base, const Real& growth, const Real& drift) const {
    const Real total = n + x, z = x + 1, share = 1 / total, per_z = 1 / z;
    const Divergence unseen = divergence(z, base + growth, (n - 1) * drift);
    Real excess = 0, logs = 0;
    Odds odds;
    UNROLL for (int j = 0; j < t; ++j) {
      if (repeat > 1 && j < t - 1) continue;
      const Term& term = terms[j];
      const Real missed = x + term.misses, expected = base + term.misses * growth;
      Divergence d = divergence(missed, expected, term.finds * drift);
      if (j == t - 1) {  // The busiest reviewer, whose term is nearest to `unseen`.
        d = {d.log - unseen.log * (1.0 / repeat), d.excess - unseen.excess * (1.0 / repeat)};
        if (any(lopsided)) {  // Then the two would cancel, so they are taken as one.
          const Real gap = term.misses - 1;
          const Real pair =
              divergence(missed * (base + growth), z * expected, -gap * drift * total).log;
          d = {select(lopsided, pair, d.log),
               select(lopsided, missed * pair + gap * (unseen.log + drift), d.excess)};
        }
      }
      excess += d.excess;
      logs += d.log;
      odds.add(term.finds, missed);
    }
    const Tangent all = stirling_error(total), rest = stirling_error(z);
    const std::array<Real, 3> bent = bends(odds, share, per_z);
    return {-repeat * excess - 0.5 * unseen.log - (all.value - rest.value),
            repeat * logs + 0.5 * (share + per_z) + all.slope - rest.slope, bent[0], bent[1]};
  }

  // Keeps what `at` and the bounds need to know of the peak.
  void anchor() {
    origin = max(peak, floor_remainder);
    const Real total = n + origin, z = origin + 1, per_z = 1 / z;
    origin_share = 1 / total;
    Real none = 1, log_none = 0;
    Odds odds;
    surplus = 0;
    int factors = 0;
    const Mask boundary = usable & (peak == 0);
    const bool any_boundary = any(boundary);
    UNROLL for (int j = 0; j < t; ++j) {
      if (repeat > 1 && j < t - 1) continue;
      const Term& term = terms[j];
      Real earlier = odds.sums[0];
      const Real o = odds.add(term.finds, origin + term.misses);
      // surplus = prod(1 + o) - 1 - sum o, without the subtractions.
      for (int i = 0; i < repeat; ++i, earlier += o) {
        surplus = min(surplus + o * (surplus + earlier), 1e200);
      }
      if (!any_boundary) continue;
      none *= (origin + term.misses) * origin_share;
      if (++factors % 8 == 0 || j == t - 1) {  // Before it can underflow.
        log_none += log(none);
        none = 1;
      }
    }
    const Tangent all = stirling_error(total), rest = stirling_error(z);
    const Real correction = 0.5 * (origin_share + per_z) + all.slope - rest.slope;
    peak_slope =
        any_boundary ? select(boundary, repeat * log_none + log(total) + correction, 0) : 0;
    origin_log = peak_slope - correction;
    origin_error = all.value - rest.value;
    peak_bends = bends(odds, origin_share, per_z);
  }

  Real variance() const { return (n + peak) / surplus; }

  Reviewers t;
  int repeat;  // Under M0 the last term stands for every reviewer.
  PerReviewer<Term> terms;
  Real n, s, surplus;
  Real origin, origin_share, origin_log, origin_error;
};

}  // namespace recapture::KERNELS
