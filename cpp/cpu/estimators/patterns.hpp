// The chances that a log-linear model gives to the patterns of finders, as moments of its terms.
//
// Only the m reviewers who interact need their 2^m patterns listed. The others are *free*: all that
// matters of them is how many found a defect, and a polynomial in z holds the weight of each
// number.
#pragma once

#include <utility>

#include "cpu/api.hpp"
#include "cpu/estimators/ascent.hpp"
#include "formulas/math.hpp"

namespace recapture::KERNELS {

class Patterns {
 public:
  // The terms come in this order: the linked reviewers and their pairs, the functions of the number
  // of finders, and the free reviewers. Equal reviewers share one term, which is that number.
  Patterns(const Method& method, int reviewers) : t(reviewers), equal(method.equal_reviewers) {
    for (int j = 0; j < t; ++j) (method.links(j) ? linked : free).push_back(j);
    const auto bit = [&](int j) { return 1 << (std::ranges::find(linked, j) - linked.begin()); };
    for (int i = 0; !equal && i < int(linked.size()); ++i) products.push_back(1 << i);
    for (const auto& [a, b] : pairs = method.interactions) products.push_back(bit(a) | bit(b));
    const auto kind = Heterogeneity(method.option);
    curve_count = equal + (kind != Heterogeneity::none);
    for (int k = 0; equal && k <= t; ++k) curves.push_back(k);
    for (int k = 0; kind != Heterogeneity::none && k <= t; ++k) curves.push_back(psi(kind, k));
    ways.assign(t + 1, 1);
    for (int k = 1; k <= t; ++k) ways[k] = ways[k - 1] * (t - k + 1) / k;
    for (double& count : ways) count = log(Real(count))[0];
    first_curve = int(products.size());
    first_free = first_curve + curve_count;
    size = first_free + (equal ? 0 : int(free.size()));
    const std::size_t cells = std::size_t{1} << linked.size(), width = free.size() + 1;
    const std::pair<Real**, std::size_t> parts[] = {
        {&totals, size},          {&means, size},  {&weights, cells},
        {&sums, cells},           {&odds, width},  {&by_linked, linked.size() + 1},
        {&by_finders, 3 * t + 3}, {&whole, width}, {&forced, width},
        {&ahead, width * width},  {&twice, t + 1}, {&given, linked.size() + 1}};
    std::size_t used = 0;
    for (const auto& part : parts) used += part.second;
    storage.assign(used, 0);
    for (Real* next = storage.data(); const auto& [start, length] : parts) {
      *start = std::exchange(next, next + length);
    }
  }
  Patterns(Patterns&&) = default;

  int size;
  Real* totals;  // Of each term over the defects found.
  Real* means;   // Of each term, for a defect that is found.

  // Reads a review, and guesses the coefficients from a rough total.
  void start(const Tallies& counts, const Real& total, Real* point) {
    const auto logit = [&](const Real& finds) { return log(max(finds, 0.5) / (total - finds)); };
    std::fill_n(point, size, 0);
    const auto own_terms = [&](const std::vector<int>& reviewers, int i) {
      for (const int j : reviewers) {
        point[i] = logit(totals[i] = counts.per_reviewer()[j]);
        ++i;
      }
    };
    if (equal) {
      point[first_curve] = logit(counts.finds / t);
    } else {
      own_terms(linked, 0);
      own_terms(free, first_free);
    }
    for (int i = first_curve - int(pairs.size()); const auto& [a, b] : pairs) {
      totals[i++] = counts.pairs[b * (b - 1) / 2 + a];
    }
    for (int c = 0; c < curve_count; ++c) {
      Real sum = 0;
      for (int k = 1; k <= t; ++k) sum += curve(c)[k] * counts.f(k);
      totals[first_curve + c] = sum;
    }
  }

  // Fills `means`, and puts the means of the terms' products in the information. Returns the log
  // odds of being found.
  Real operator()(Ascent& out) {
    const Real top = weigh(out.point());
    const int r = int(free.size());
    whole[0] = 1;
    if (equal) {
      for (int u = 1; u <= r; ++u) whole[u] = whole[u - 1] * ((r - u + 1.0) / u);
    } else {
      free_terms(out);
    }
    for (int c = 0; c < curve_count; ++c) {
      against_linked(whole, tilted(c), first_curve + c, out);
      for (int d = 0; d <= c; ++d) {
        for (int k = 0; k <= t; ++k) twice[k] = tilted(c)[k] * curve(d)[k];
        over_linked(twice, forced);
        out.information(first_curve + c, first_curve + d) = dot(whole, forced, r + 1);
      }
    }
    add_up(whole, by_finders);
    for (int i = 0; i < first_curve; ++i) {
      means[i] = sums[products[i]];
      for (int j = 0; j <= i; ++j) out.information(i, j) = sums[products[i] | products[j]];
    }
    const Real scale = 1 / sums[0];
    for (int i = 0; i < size; ++i) {
      means[i] *= scale;
      for (int j = 0; j <= i; ++j) out.information(i, j) *= scale;
    }
    heartbeat(Index(size + 1) * ((Index{8} << linked.size()) + t * t) * lanes / 4);
    return select(is_finite(scale + sums[0]), top + log(sums[0]), not_a_number);
  }

 private:
  static double psi(Heterogeneity kind, int k) {
    if (kind == Heterogeneity::darroch) return k * k / 2.0;
    return kind == Heterogeneity::poisson ? std::ldexp(1, k) - 1 : -log1p(Real(k / 3.5))[0];
  }

  const double* curve(int c) const { return &curves[c * (t + 1)]; }
  Real* tilted(int c) const { return by_finders + (c + 1) * (t + 1); }

  // Makes the three factors of a pattern's weight. The free reviewers' mean coefficient goes with
  // the number of finders, so that none overflows. Returns the log of the weights' unit.
  Real weigh(const Real* point) {
    Real centre = 0, count = 0;
    for (int i = first_free; i < size; ++i) {
      centre += select(totals[i] > 0, point[i], 0);
      count += select(totals[i] > 0, 1, 0);
    }
    centre /= max(count, 1);
    // A term that never occurs has a coefficient of minus infinity.
    for (int i = first_free; i < size; ++i) {
      odds[i - first_free] = select(totals[i] > 0, exp(point[i] - centre), 0);
    }
    const int cells = 1 << linked.size();
    std::fill_n(weights, cells, 1);
    for (int i = 0; i < first_curve; ++i) {
      const bool single = std::has_single_bit(unsigned(products[i]));
      weights[products[i]] = select(totals[i] > 0, exp(single ? point[i] - centre : point[i]), 0);
    }
    for (int bit = 1; bit < cells; bit *= 2) {
      for (int cell = bit; cell < cells; cell = (cell + 1) | bit)
        weights[cell] *= weights[cell ^ bit];
    }
    std::fill_n(by_linked, linked.size() + 1, 0);
    for (int cell = 0; cell < cells; ++cell)
      by_linked[std::popcount(unsigned(cell))] += weights[cell];

    Real most = 0;  // Finders that a pattern can have.
    for (int s = 1; s <= int(linked.size()); ++s) most = select(by_linked[s] > 0, s, most);
    most += equal ? Real(double(free.size())) : count;
    Real top = -infinity;
    for (int k = 1; k <= t; ++k) {
      Real sum = centre * k;
      for (int c = 0; c < curve_count; ++c) sum += point[first_curve + c] * curve(c)[k];
      by_finders[k] = select(most >= k, sum, -infinity);
      top = max(by_finders[k] + ways[k], top);
    }
    by_finders[0] = 0;
    for (int k = 1; k <= t; ++k) {
      by_finders[k] = select(by_finders[k] > top - 600, exp(by_finders[k] - top), 0);
    }
    for (int c = 0; c < curve_count; ++c) {
      for (int k = 0; k <= t; ++k) tilted(c)[k] = by_finders[k] * curve(c)[k];
    }
    return top;
  }

  // Multiplies a polynomial of that degree by 1 + factor z.
  static void join(Real* polynomial, int degree, const Real& factor) {
    polynomial[degree + 1] = factor * polynomial[degree];
    for (int u = degree; u > 0; --u) polynomial[u] += factor * polynomial[u - 1];
  }

  // For each number of free finders, the weight of all that the linked reviewers can add.
  void over_linked(const Real* by_number, Real* out) const {
    for (int u = 0; u <= int(free.size()); ++u) {
      Real sum = 0;
      for (int s = 0; s <= int(linked.size()); ++s) sum += by_linked[s] * by_number[s + u];
      out[u] = sum;
    }
  }

  static Real dot(const Real* a, const Real* b, int count) {
    Real sum = 0;
    for (int i = 0; i < count; ++i) sum += a[i] * b[i];
    return sum;
  }

  // Leaves the polynomial of all the free reviewers in `whole`.
  void free_terms(Ascent& out) {
    const int r = int(free.size());
    // Row j, column u: the weight still to come, once u of the first j have found the defect.
    const auto rest = [&](int j) { return ahead + j * (r + 1); };
    over_linked(by_finders, rest(r));
    for (int j = r - 1; j > 0; --j) {
      for (int u = 0; u <= j; ++u) rest(j)[u] = rest(j + 1)[u] + odds[j] * rest(j + 1)[u + 1];
    }
    if (curve_count) over_linked(tilted(0), rest(0));  // The row that is spare.
    for (int i = 0; i < r; ++i) {
      forced[0] = 0;  // Of the patterns in which reviewer i is a finder.
      for (int u = 0; u <= i; ++u) forced[u + 1] = odds[i] * whole[u];
      join(whole, i, odds[i]);
      for (int j = i + 1; j < r; ++j) {
        out.information(first_free + j, first_free + i) =
            odds[j] * dot(forced, rest(j + 1) + 1, j + 1);
        join(forced, j, odds[j]);
      }
      against_linked(forced, by_finders, first_free + i, out);
      out.information(first_free + i, first_free + i) = means[first_free + i];
      if (curve_count) out.information(first_free + i, first_curve) = dot(forced, rest(0), r + 1);
    }
  }

  // `sums[cell]` becomes the weight of the patterns that have at least those linked finders.
  void add_up(const Real* polynomial, const Real* by_number) {
    const int m = int(linked.size());
    for (int s = 0; s <= m; ++s) given[s] = dot(polynomial, by_number + s, int(free.size()) + 1);
    for (int cell = 0; cell < 1 << m; ++cell) {
      sums[cell] = weights[cell] * given[std::popcount(unsigned(cell))];
    }
    for (int bit = 1; bit < 1 << m; bit *= 2) {
      for (int cell = bit; cell < 1 << m; cell = (cell + 1) | bit) sums[cell ^ bit] += sums[cell];
    }
  }

  void against_linked(const Real* polynomial, const Real* by_number, int term, Ascent& out) {
    add_up(polynomial, by_number);
    means[term] = sums[0];
    for (int i = 0; i < first_curve; ++i) out.information(term, i) = sums[products[i]];
  }

  int t, curve_count, first_curve, first_free;
  bool equal;
  std::vector<int> linked, free, products;  // A product has a bit for each linked reviewer in it.
  std::vector<std::array<int, 2>> pairs;
  std::vector<double> curves, ways;  // For each number of finders; `ways` is ln C(t, k).
  Real *weights, *sums, *odds, *by_linked, *by_finders, *whole, *forced, *ahead, *twice, *given;
  Reals storage;
};

}  // namespace recapture::KERNELS
