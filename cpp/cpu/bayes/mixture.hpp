// The distribution of a number of defects: a mixture of negative binomials, from some least count.
//
// It is tabulated at each of the first 128 counts, and then at 32 counts in each doubling.
#pragma once

#include <utility>

#include "cpu/bayes/lattice.hpp"

namespace recapture::KERNELS {

using bayes::Table;

// Negative binomials of one size, so that each has variance mean + mean^2 / size.
struct NegativeBinomial {
  explicit NegativeBinomial(double shared_size)
      : size(shared_size),
        log_gamma((size + 0.5) * log_of(size + 1) - (size + 1) + 0.9189385332046728 +
                  stirling_error(Real(size + 1)).value[0] - log_of(size)) {}

  // ln C(r + size - 1, r), for r from 1, without the cancellation.
  Real log_coefficient(const Real& r) const {
    return (r + (size - 0.5)) * log1p((size - 1) / (r + 1)) + (size - 1) * (log(r + 1) - 1) +
           stirling_error(r + size).value - stirling_error(r + 1).value - log_gamma;
  }

  Real pmf(double r, const Real& mean) const {
    const Real log_zero = -size * log1p(mean * (1 / size));
    return exp(r ? log_zero + log_coefficient(r) - r * log1p(size / mean) : log_zero);
  }

  struct Tail {
    Real chance, mean;  // Of at least so many, and given that.
  };

  // The incomplete beta function, by whichever of its continued fractions converges quickly.
  Tail tail(double least, const Real& mean) const {
    if (!least) return {1, mean};
    const Real at = pmf(least, mean), p = size / (size + mean), q = mean / (size + mean);
    const Mask far = q < (least + 1) / (least + size + 2);
    const Real a = select(far, least, size), b = select(far, size, least), x = select(far, q, p);
    Real c = 1, d = 1 / (1 - (a + b) * x / (a + 1)), fraction = d;
    for (int k = 1; k < 1000; ++k) {
      for (const Real& term : {k * (b - k) * x / ((a + (2 * k - 1)) * (a + 2 * k)),
                               -(a + k) * (a + b + k) * x / ((a + 2 * k) * (a + (2 * k + 1)))}) {
        d = 1 / (1 + term * d);
        c = 1 + term / c;
        fraction *= c * d;
      }
      if (!any(abs(c * d - 1) > 1e-14)) break;
    }
    const Real chance = select(far, at * fraction, 1 - at * (least / size) * fraction);
    const Mask vanishes = chance < 1e-200;
    return {max(chance, 1e-200), select(vanishes, least, mean + least * at / (p * chance))};
  }

  double size, log_gamma;
};

// A table may stop as soon as it has reached both this count and this chance.
struct Enough {
  double count, chance;
};

// A component's pmf is C(r + size - 1, r) p^size q^r. Along evenly spaced counts r, that takes one
// multiplication a step, and the coefficient is the same for all.
class Tabulator {
 public:
  // `weights` are those before it is known that there are at least `from`.
  Tabulator(const NegativeBinomial& family, const ByOdds& weights, const ByOdds& means, double from,
            Table& out)
      : nb(family), least(from), table(out) {
    ByOdds given = weights;
    for (int i = 0; least && i < odds_levels.packs(); ++i)
      given[i] *= nb.tail(least, means[i]).chance;
    const double negligible = 1e-9 * sum(given);
    Real total = 0, highest = least, lowest = infinity;
    for (int i = 0; i < odds_levels.packs(); ++i) {
      const Mask keep = given[i] > negligible;
      if (!any(keep)) continue;
      storage[part_count++] = {select(keep, weights[i], 0), means[i], 0, 0, 0, 0};
      total += select(keep, given[i], 0);
      highest = max(highest, select(keep, means[i], 0));
      lowest = min(lowest, select(keep, means[i], infinity));
    }
    const double scale = 1 / sum(total);
    for (Part& part : parts()) {
      part.weight *= scale;
      part.log_zero = -nb.size * log1p(part.mean * (1 / nb.size));
    }
    end = (largest({&highest, 1}) + 2) * (1 + 8 / std::sqrt(nb.size) + 30 / nb.size);
    // At most r has a chance below (e (r + size) / (mean + size))^size.
    lowest = -lowest;
    if (const double mean = -largest({&lowest, 1}); mean > exact_counts)
      quiet = (nb.size + mean) * exp_of(-1 - 42 / nb.size) - nb.size;
  }

  const Table& operator()(Enough wanted) {
    enough = wanted;
    table.counts.assign(1, count = least - 1);
    table.chances.assign(1, chance = 0);
    double last = append_exact();
    for (int i = 0; !done() && i < part_count; ++i)
      storage[i].log_q = -log1p(nb.size / storage[i].mean);
    while (!done()) last = append_octave(last);
    return table;
  }

 private:
  static constexpr int exact_counts = 128, cells_per_octave = 32;

  struct Part {
    Real weight, mean, log_zero, log_q, term, stride;
  };
  std::span<Part> parts() { return {storage, std::size_t(part_count)}; }

  bool done() const { return count >= end || (count >= enough.count && chance >= enough.chance); }

  // The sums of the terms at each of the next steps.
  Real steps() {
    Real totals[lanes] = {};
    for (Part& part : parts()) {
      Real term = max(part.term, 1e-140);  // So that none gets small enough to be slow.
      UNROLL_CONSTANT for (Real& total : totals) {
        total += term;
        term *= part.stride;
      }
      part.term = term;
    }
    return sums(totals);
  }

  // A cell for each lane, up to the first that reaches the end.
  INLINE void append(double width, const Real& masses) {
    int cells = lanes;
    Real counts = count + width * (lane_index() + 1), chances = 0;
    double total = chance;
    for (int i = 0; i < lanes; ++i) chances[i] = total += masses[i];
    chances = select(counts >= end, 1, min(chances, 1));
    while (cells > 1 && counts[cells - 2] >= end) --cells;
    table.counts.insert(table.counts.end(), &counts[0], &counts[0] + cells);
    table.chances.insert(table.chances.end(), &chances[0], &chances[0] + cells);
    count = counts[cells - 1];
    chance = chances[cells - 1];
  }

  // It and the next return the pmf at the table's last count.
  double append_exact() {
    if (least + exact_counts < quiet) return append_nothing(exact_counts, 1);
    for (Part& part : parts()) {
      part.term = part.weight * (least ? nb.pmf(least, part.mean) : exp(part.log_zero));
      part.stride = part.mean / (nb.size + part.mean);
    }
    double coefficient = 1, last = 0;
    for (int i = 0; i < exact_counts && !done(); i += lanes) {
      const Real r = least + i + lane_index(), growth = (r + nb.size) / (r + 1);
      Real masses;
      for (int lane = 0; lane < lanes; ++lane)
        masses[lane] = std::exchange(coefficient, coefficient * growth[lane]);
      append(1, masses *= steps());
      last = masses[lanes - 1];
    }
    return last;
  }

  // A wide cell's sum is that of the parabola through its ends and its middle.
  double append_octave(double p0) {
    const double half = (count + 1 - least) / (2 * cells_per_octave);
    if (count + 2 * half * cells_per_octave < quiet)
      return append_nothing(cells_per_octave, 2 * half);
    const double first = count + half, base = nb.log_coefficient(first)[0];
    for (Part& part : parts()) {
      part.term = part.weight * exp(base + part.log_zero + first * part.log_q);
      part.stride = max(exp(half * part.log_q), 1e-20);
    }
    heartbeat(100 * part_count);
    Real growth[2 * cells_per_octave / lanes];
    for (int i = 0; Real& each : growth)
      each = exp(nb.log_coefficient(first + half * (lanes * i++ + lane_index())) - base);
    for (const Real* next = growth; next < std::end(growth) && !done(); next += 2) {
      const Real early = next[0] * steps(), late = next[1] * steps();
      Real starts, middles, stops;
      for (int i = 0; i < lanes; ++i) {
        const Real& p = i < lanes / 2 ? early : late;
        starts[i] = p0;
        middles[i] = p[2 * i % lanes];
        stops[i] = p0 = p[2 * i % lanes + 1];
      }
      append(2 * half, half / 3 * (starts + 4 * middles + stops) + (stops - starts) * 0.5 +
                           (starts - 2 * middles + stops) * (1 / (6 * half)));
    }
    return p0;
  }

  double append_nothing(int cells, double width) {
    for (int i = 0; i < cells; ++i) table.counts.push_back(count += width);
    table.chances.resize(table.counts.size(), 0);
    return 0;
  }

  const NegativeBinomial& nb;
  double least, end, count, chance;
  double quiet = 0;  // Up to this count, the chance is below 1e-18.
  Enough enough;
  Part storage[odds_levels.packs()];
  int part_count = 0;
  Table& table;
};

// As `Posterior.cdf`.
inline double chance_at(const Table& table, double count) {
  const auto &counts = table.counts, &chances = table.chances;
  const auto last = std::lower_bound(counts.begin(), counts.end() - 1, count) - counts.begin();
  if (last == 0 || count >= counts[last]) return chances[last];
  const double part = (counts[last] - count) / (counts[last] - counts[last - 1]);
  return chances[last] - part * (chances[last] - chances[last - 1]);
}

// Where the straight lines between the table's points reach a level.
inline double crossing(const Table& table, double level) {
  const auto &counts = table.counts, &chances = table.chances;
  const auto cell =
      std::lower_bound(chances.begin(), chances.end() - 1, level) - chances.begin() - 1;
  const double part = (level - chances[cell]) / (chances[cell + 1] - chances[cell]);
  return counts[cell] + part * (counts[cell + 1] - counts[cell]);
}

// As `Posterior.quantile`.
inline double quantile(const Table& table, double level) {
  return std::max(table.counts[0] + 1, std::ceil(crossing(table, level) - 1e-6)) + 0.;
}

}  // namespace recapture::KERNELS
