// What overlap cannot show: the blind spot, and how many defects a review usually holds.
//
// Each takes the odds of being missed from one level to a spread of others. Weights go forward
// through them to make the remainder's distribution, and values come back to weigh the atoms.
#pragma once

#include <map>
#include <utility>

#include "cpu/bayes/lattice.hpp"

namespace recapture::KERNELS {

inline const ByOdds& odds_at_levels() {
  static const ByOdds odds = [] {
    ByOdds values;
    for (int p = 0; p < odds_levels.packs(); ++p) values[p] = exp(odds_levels.pack(p));
    return values;
  }();
  return odds;
}

// Each kind's weight on each level of the odds.
using ByKind = std::array<Real, odds_levels.count>;

class BlindSpot {
 public:
  explicit BlindSpot(const bayes::Belief& belief)
      : share(blind_levels, logit(of_kinds(belief, &bayes::Kind::blind_share)),
              of_kinds(belief, &bayes::Kind::blind_share_spread)),
        rows(odds_levels.count) {}

  struct Row {
    Reals positions;  // Of the odds with the blind spot, at each of its levels.
    Reals weights;    // Each kind's on the levels of the odds, in whole packs from this row's.
  };

  const Row& from(int level) {
    Row& row = rows[level];
    if (!row.weights.empty()) return row;
    const double odds = doubles(odds_at_levels())[level];
    row.positions.reserve(blind_levels.packs());
    for (int p = 0; p < blind_levels.packs(); ++p) {
      const Real rise = log1p(odds_at_levels()[p] * (1 + 1 / odds));
      row.positions.push_back(odds_levels.position(odds_levels.at(level) + rise));
    }
    const double* const positions = doubles(row.positions);
    ByKind weights{};
    for (int b = 0; b < blind_levels.count; ++b)
      place_at(positions[b]).add(share.mass[b], &weights[0]);
    const int last = int(positions[blind_levels.count - 1]) + 1;
    row.weights.assign(&weights[level & -lanes], &weights[last | (lanes - 1)] + 1);
    return row;
  }

  // From each kind's weights to those of all kinds together.
  ByOdds forward(const ByKind& weights) {
    // A pack of levels at a time, so that their sums stay in registers.
    const Real* parts[odds_levels.count];
    int used[odds_levels.count], ends[odds_levels.count], count = 0;
    for (int level = 0; level < odds_levels.count; ++level) {
      used[count] = level;
      count += any(weights[level] > 0);
    }
    for (int i = 0; i < count; ++i) {
      const Reals& row = from(used[i]).weights;
      parts[i] = row.data();
      ends[i] = used[i] / lanes + int(row.size()) / lanes;
    }
    ByOdds result;
    for (int p = 0; p < odds_levels.packs(); ++p) {
      Real totals[lanes] = {};
      for (int i = 0; i < count && used[i] / lanes <= p; ++i) {
        if (p >= ends[i]) continue;
        const Real weight = weights[used[i]], *const part =
                                                  parts[i] + (p - used[i] / lanes) * lanes;
        UNROLL_CONSTANT for (int j = 0; j < lanes; ++j) totals[j] += weight * part[j];
      }
      result[p] = sums(totals);
    }
    return result;
  }

  // Each kind's mean of the values, from each level.
  Reals back(const ByOdds& values) {
    Reals means(odds_levels.count, Real(0));
    for (int level = 0; level < odds_levels.count; ++level) {
      const double* value = doubles(values) + (level & -lanes);
      const Reals& parts = from(level).weights;
      Real even = 0, odd = 0;  // Two chains of additions overlap.
      for (std::size_t i = 0; i < parts.size(); i += 2) {
        even += value[i] * parts[i];
        odd += value[i + 1] * parts[i + 1];
      }
      means[level] = even + odd;
    }
    return means;
  }

  const Rounded share;

 private:
  std::vector<Row> rows;
};

// A review's defects are Poisson about a gamma-distributed mean. With n found, the remainder is
// then negative binomial of size n + `shape`, and its mean is that size times some other odds. The
// gamma's own mean may be far from the usual, so that an outsize review does not seem complete.
// With no usual size the prior on the total is 1 / N, the shape is 0, and the odds stay.
class UsualSize {
 public:
  explicit UsualSize(const bayes::Belief& belief)
      : shape(belief.defects ? 1 / (belief.defects_spread * belief.defects_spread) : 0) {
    for (int p = 0; shape && p < scales.packs(); ++p) {
      const Real scale = scales.pack(p);
      rates.push_back(shape / belief.defects * exp(-scale));
      chances.push_back(1 / (2.25 + scale * scale));
    }
    const double unusual = unusual_size_chance / sum(chances);
    for (int p = 0; p < int(chances.size()); ++p) {
      chances[p] = chances[p] * unusual + select(scales.pack(p) == 0, 1 - unusual_size_chance, 0);
    }
  }

  ByOdds forward(const ByOdds& weights, double found) {
    if (!shape) return weights;
    Matrix& matrix = matrix_for(found);
    ByOdds result{};
    for (int level = 0; level < odds_levels.count; ++level) {
      const double weight = doubles(weights)[level];
      if (weight == 0) continue;
      const ByOdds& row = from(matrix, level, found);
      for (int p = 0; p < odds_levels.packs(); ++p) result[p] += weight * row[p];
    }
    return result;
  }

  ByOdds back(const ByOdds& values, double found) {
    if (!shape) return values;
    Matrix& matrix = matrix_for(found);
    ByOdds result{};
    for (int level = 0; level < odds_levels.count; ++level) {
      const ByOdds& row = from(matrix, level, found);
      Real total = 0;
      for (int p = 0; p < odds_levels.packs(); ++p) total += values[p] * row[p];
      doubles(result)[level] = sum(total);
    }
    return result;
  }

  const double shape;

 private:
  static constexpr Lattice scales{-3.5, 0.5, 64};  // The log of the mean over the usual one.

  // What a pack of scales does to one level of the odds, whatever the number found.
  struct Effect {
    Real log_weight, fall, position;
  };
  // A row is filled when it is first wanted.
  struct Matrix {
    Matrix() {}  // It leaves the rows' memory untouched.
    std::array<ByOdds, odds_levels.count> rows;
    std::array<bool, odds_levels.count> filled{};
  };

  Matrix& matrix_for(double found) {
    // One is reused at random, since any order could be the order of the reviews.
    if (matrices.size() == 64 && !matrices.contains(found)) {
      auto spare = matrices.extract(std::next(matrices.begin(), (turn = 5 * turn + 1) % 64));
      spare.key() = found;
      spare.mapped().filled = {};
      matrices.insert(std::move(spare));
    }
    return matrices[found];
  }

  INLINE const ByOdds& from(Matrix& matrix, int level, double found) {
    if (!std::exchange(matrix.filled[level], true)) fill(matrix.rows[level], level, found);
    return matrix.rows[level];
  }

  void fill(ByOdds& row, int level, double found) {
    if (effects[level].empty()) {
      effects[level].resize(scales.packs());
      const double detected = 1 / (1 + doubles(odds_at_levels())[level]);
      for (int p = 0; p < scales.packs(); ++p) {
        const Real fall = log1p(rates[p] / detected);
        effects[level][p] = {-shape * log1p(detected / rates[p]), fall,
                             odds_levels.position(odds_levels.at(level) - fall)};
      }
    }
    Real weights[scales.packs()];
    for (int p = 0; const Effect& effect : effects[level]) {
      weights[p] = chances[p] * exp(effect.log_weight - found * effect.fall);
      ++p;
    }
    row = {};
    for (int p = 0; p < scales.packs(); ++p) {
      const Real &position = effects[level][p].position, below = floor(position);
      const Real upper = weights[p] * (position - below), lower = weights[p] - upper;
      const auto add = [&](double at, double low, double high) {
        doubles(row)[int(at)] += low;
        doubles(row)[int(at) + 1] += high;
      };
      // Large scales hardly move the odds, and additions to one place would have to queue.
      if (below[0] == below[lanes - 1]) {
        add(below[0], sum(lower), sum(upper));
      } else {
        for (int lane = 0; lane < lanes; ++lane) add(below[lane], lower[lane], upper[lane]);
      }
    }
  }

  Reals rates, chances;
  std::array<std::vector<Effect>, odds_levels.count> effects;
  std::map<double, Matrix> matrices;  // By the number found.
  unsigned turn = 0;
};

}  // namespace recapture::KERNELS
