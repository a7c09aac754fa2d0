// The distribution of a number of defects: a mixture of negative binomials, from some least count.
//
// It is tabulated at each of the first 128 counts, and then at 32 counts in each doubling.
#pragma once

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

// A table may stop as soon as it reaches this count or this chance.
struct Enough {
  double count = infinity, chance = infinity;

  bool operator()(const Table& table) const {
    return table.counts.back() >= count || table.chances.back() >= chance;
  }
};

// A component's pmf is C(r + size - 1, r) p^size q^r. Along evenly spaced counts r, that takes one
// multiplication a step, and the coefficient is the same for all.
class Tabulator {
 public:
  // `weights` are those before it is known that there are at least `from`.
  Tabulator(const NegativeBinomial& family, const Reals& weights, const Reals& means, double from)
      : nb(family), least(from), table{{least - 1}, {0}} {
    Reals given = weights;
    for (std::size_t i = 0; least && i < means.size(); ++i)
      given[i] *= nb.tail(least, means[i]).chance;
    const double negligible = 1e-9 * sum(given);
    Real total = 0;
    Reals highest{least};
    parts.reserve(means.size());
    for (std::size_t i = 0; i < means.size(); ++i) {
      const Mask keep = given[i] > negligible;
      if (!any(keep)) continue;
      const Real weight = select(keep, weights[i], 0), mean = means[i];
      parts.push_back({weight, mean, weight * nb.pmf(least, mean), mean / (nb.size + mean)});
      total += select(keep, given[i], 0);
      highest[0] = max(highest[0], select(keep, mean, 0));
    }
    scale = 1 / sum(total);
    end = (largest(highest) + 2) * (1 + 8 / std::sqrt(nb.size) + 30 / nb.size);
  }

  Table operator()(Enough enough) {
    table.counts.reserve(exact_counts + 1);
    table.chances.reserve(exact_counts + 1);
    enough.count = std::min(enough.count, end);
    double coefficient = scale, last = 0;
    for (double r = least; r < least + exact_counts && !enough(table); ++r) {
      append(1, last = coefficient * step());
      coefficient *= (r + nb.size) / (r + 1);
    }
    while (!enough(table)) last = append_octave(last, enough);
    return std::move(table);
  }

 private:
  static constexpr int exact_counts = 128, cells_per_octave = 32;

  struct Part {
    Real weight, mean, term, stride;
  };

  double step() {
    Real total = 0;
    for (Part& part : parts) {
      total += part.term;
      part.term = max(part.term * part.stride, 1e-280);  // Smaller numbers are slow.
    }
    return sum(total);
  }

  void append(double width, double mass) {
    const double count = table.counts.back() + width;
    table.counts.push_back(count);
    table.chances.push_back(count >= end ? 1 : std::min(1., table.chances.back() + mass));
  }

  // A wide cell's sum is that of the parabola through its ends and its middle. Takes the pmf at
  // the table's last count, and returns it at the new last count.
  double append_octave(double p0, Enough enough) {
    const double half = (table.counts.back() + 1 - least) / (2 * cells_per_octave);
    const double first = table.counts.back() + half, base = nb.log_coefficient(first)[0];
    for (Part& part : parts) {
      const Real log_q = -log1p(nb.size / part.mean);
      part.term = part.weight * exp(base - nb.size * log1p(part.mean / nb.size) + first * log_q);
      part.stride = max(exp(half * log_q), 1e-20);
    }
    heartbeat(Index(100 * parts.size()));
    for (int i = 0; i < 2 * cells_per_octave && !enough(table); i += lanes) {
      const Real growth = scale * exp(nb.log_coefficient(first + half * (i + lane_index())) - base);
      for (int lane = 0; lane < lanes && !enough(table); lane += 2) {
        const double p1 = growth[lane] * step(), p2 = growth[lane + 1] * step();
        append(2 * half,
               half * (p0 + 4 * p1 + p2) / 3 + (p2 - p0) / 2 + (p0 - 2 * p1 + p2) / (6 * half));
        p0 = p2;
      }
    }
    return p0;
  }

  const NegativeBinomial& nb;
  double least, scale, end;
  std::vector<Part> parts;
  Table table;
};

// As `Posterior.cdf`, for a table that stopped as soon as it reached the count.
inline double chance_at(const Table& table, double count) {
  const auto &counts = table.counts, &chances = table.chances;
  const std::size_t last = counts.size() - 1;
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
