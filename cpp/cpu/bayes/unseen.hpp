// What overlap cannot show: the blind spot, and how many defects a review usually holds.
//
// Each takes the odds of being missed from one level to a spread of others. Weights go forward
// through them to make the remainder's distribution, and values come back to weigh the atoms.
#pragma once

#include <map>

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
    for (int p = 0; p < blind_levels.packs(); ++p) {
      const Real rise = log1p(odds_at_levels()[p] * (1 + 1 / odds));
      row.positions.push_back(odds_levels.position(odds_levels.at(level) + rise));
    }
    const double* const positions = doubles(row.positions);
    Reals weights(odds_levels.count, Real(0));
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
      for (const Real& part : from(level).weights) means[level] += *value++ * part;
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
    ByOdds result{};
    for (int level = 0; level < odds_levels.count; ++level) {
      const double weight = doubles(weights)[level];
      if (weight == 0) continue;
      const Reals& row = from(level, found);
      for (int p = 0; p < odds_levels.packs(); ++p) result[p] += weight * row[p];
    }
    return result;
  }

  ByOdds back(const ByOdds& values, double found) {
    if (!shape) return values;
    ByOdds result{};
    for (int level = 0; level < odds_levels.count; ++level) {
      const Reals& row = from(level, found);
      Real total = 0;
      for (int p = 0; p < odds_levels.packs(); ++p) total += values[p] * row[p];
      doubles(result)[level] = sum(total);
    }
    return result;
  }

  const double shape;

 private:
  static constexpr Lattice scales{-3.5, 0.5, 64};  // The log of the mean over the usual one.

  const Reals& from(int level, double found) {
    if (rows.size() > 64 && !rows.contains(found)) rows.clear();
    Reals& row = rows.try_emplace(found, odds_levels.count).first->second[level];
    if (!row.empty()) return row;
    row.assign(odds_levels.packs(), 0);
    const double odds = doubles(odds_at_levels())[level], detected = 1 / (1 + odds);
    for (int p = 0; p < scales.packs(); ++p) {
      const Real fall = log1p(rates[p] / detected);
      const Real weight = chances[p] * exp(-shape * log1p(detected / rates[p]) - found * fall);
      const Real position = odds_levels.position(odds_levels.at(level) - fall);
      for (int lane = 0; lane < lanes; ++lane)
        place_at(position[lane]).add(weight[lane], doubles(row));
    }
    return row;
  }

  Reals rates, chances;
  std::map<double, std::vector<Reals>> rows;  // By the number found.
};

}  // namespace recapture::KERNELS
