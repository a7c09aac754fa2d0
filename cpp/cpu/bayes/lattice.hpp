// The evenly spaced levels on which the model is computed, and normal distributions on them.
#pragma once

#include <algorithm>
#include <cstring>
#include <numeric>
#include <span>

#include "cpu/bayes/api.hpp"
#include "cpu/immortal.hpp"
#include "formulas/data.hpp"
#include "formulas/math.hpp"

namespace recapture::KERNELS {

static_assert(lanes == most_kinds, "a pack holds one number for each kind");
using Reals = std::vector<Real>;
using Doubles = std::vector<double>;

inline double* doubles(Real* packs) { return reinterpret_cast<double*>(packs); }
inline const double* doubles(const Real* packs) { return reinterpret_cast<const double*>(packs); }
inline auto* doubles(auto& packs) { return doubles(packs.data()); }

INLINE Real load(const double* values) {
  Real pack;
  std::memcpy(pack.v, values, sizeof pack.v);
  return pack;
}

// In a fixed order, so that every instruction set gives the same bits.
INLINE double sum(const Real& v) {
  return ((v[0] + v[4]) + (v[2] + v[6])) + ((v[1] + v[5]) + (v[3] + v[7]));
}
// The sum of each of as many packs, one in each lane.
INLINE Real sums(const Real (&packs)[lanes]) {
  Real result;
#if VECTOR_BYTES == 64 && !defined(__clang__)
  using Order = native::Words;
  const auto fold = [](native::Reals a, native::Reals b, Order low, Order high) {
    return __builtin_shuffle(a, b, low) + __builtin_shuffle(a, b, high);
  };
  native::Reals fours[4], twos[2];
  for (int i = 0; i < 4; ++i) {
    fours[i] = fold(packs[2 * i].v[0], packs[2 * i + 1].v[0], Order{0, 1, 2, 3, 8, 9, 10, 11},
                    Order{4, 5, 6, 7, 12, 13, 14, 15});
  }
  for (int i = 0; i < 2; ++i) {
    twos[i] = fold(fours[2 * i], fours[2 * i + 1], Order{0, 1, 4, 5, 8, 9, 12, 13},
                   Order{2, 3, 6, 7, 10, 11, 14, 15});
  }
  result.v[0] =
      fold(twos[0], twos[1], Order{0, 2, 4, 6, 8, 10, 12, 14}, Order{1, 3, 5, 7, 9, 11, 13, 15});
#else
  for (int lane = 0; lane < lanes; ++lane) result[lane] = sum(packs[lane]);
#endif
  return result;
}
inline double sum(std::span<const Real> packs) {
  return sum(std::accumulate(packs.begin(), packs.end(), Real(0)));
}
inline double sum(const Doubles& values) {
  return std::accumulate(values.begin(), values.end(), 0.);
}

inline double largest(std::span<const Real> packs) {
  Real tops = -infinity;
  for (const Real& pack : packs) tops = max(tops, pack);
  return *std::max_element(&tops[0], &tops[0] + lanes);
}

inline Real lane_index() { return to_real(lane_numbers()); }

// The system's functions differ between processors in their last bits.
inline double exp_of(double x) { return exp(Real(x))[0]; }
inline double log_of(double x) { return log(Real(x))[0]; }
inline Real logit(const Real& p) { return log(max(p, 1e-30) / (1 - p)); }

// A place between two levels: `share` of the way from `level` to the next.
struct Place {
  int level;
  double share;

  template <class T>
  INLINE void add(const T& weight, T* levels) const {
    levels[level] += weight * (1 - share);
    levels[level + 1] += weight * share;
  }
  template <class T>
  INLINE T read(const T* levels) const {
    return levels[level] * (1 - share) + levels[level + 1] * share;
  }
};
inline Place place_at(double position) { return {int(position), position - int(position)}; }

struct Lattice {
  double low, step;
  int count;

  constexpr int packs() const { return count / lanes; }
  constexpr double at(double level) const { return low + step * level; }
  Real pack(int p) const { return low + step * (p * lanes + lane_index()); }
  Real position(const Real& x) const {
    return min(max((x - low) * (1 / step), 0), count - 1.000001);  // Even for NaN.
  }
};

// The mean log odds of a find; logit(difficulty's SD / 4); and the log odds of being missed, or of
// lying in the blind spot.
constexpr Lattice ease_levels{-12.2, 0.2, 96}, spread_levels{-3, 0.4, 14};
constexpr Lattice odds_levels{-20, 0.2, 176}, blind_levels{-20, 0.2, 136};

// A number for each level of the odds.
using ByOdds = std::array<Real, odds_levels.packs()>;

// A node is a pair of a spread and an ease, numbered with the ease running fastest.
constexpr int node_packs = spread_levels.count * ease_levels.packs();
inline int ease_of(int node) { return node % ease_levels.count; }
inline int spread_of(int node) { return node / ease_levels.count; }

inline double difficulty_sd_at(int level) {
  return most_difficulty_sd / (1 + exp_of(-spread_levels.at(level)));
}

// A normal distribution for each kind, rounded to the nearest level.
struct Rounded {
  Rounded(const Lattice& lattice, const Real& centre, const Real& sd) {
    Real z0 = -30, tail0 = 0, density0 = 0;
    for (int level = 0; level < lattice.count; ++level) {
      const Real edge = level + 1 < lattice.count ? lattice.at(level + 0.5) : infinity;
      const Real z = min(30, max(-30, (edge - centre) / sd)), tail = normal_cdf(-abs(z));
      const Real density = exp(-0.5 * z * z) * 0.3989422804014327;
      mass.push_back(select(z0 > 0, tail0 - tail, select(z > 0, 1 - tail, tail) - tail0));
      slope.push_back(((density0 - density) / sd)[0]);
      bend.push_back(((z0 * density0 - z * density) / (sd * sd))[0]);
      z0 = z, tail0 = tail, density0 = density;
    }
  }

  Reals mass;
  Doubles slope, bend;  // The first kind's derivatives of the mass by the centre.
};

// One field of every kind, a kind in each lane. Spare lanes have no weight.
inline Real of_kinds(const bayes::Belief& belief, double bayes::Kind::* field) {
  Real values = field == &bayes::Kind::weight ? 0 : 0.5;
  for (int k = 0; k < int(belief.kinds.size()); ++k) values[k] = belief.kinds[k].*field;
  return values;
}

// The weights of a normal distribution at whole steps from its centre, out to `reach` SDs.
inline Doubles bell(double sd_in_steps, double reach) {
  const int side = int(reach * sd_in_steps);
  Doubles weights;
  for (int first = -side; first <= side; first += lanes) {
    const Real z = (first + lane_index()) / std::max(sd_in_steps, 1e-9), height = exp(-0.5 * z * z);
    for (int lane = 0; lane < lanes && first + lane <= side; ++lane)
      weights.push_back(height[lane]);
  }
  const double total = sum(weights);
  for (double& weight : weights) weight /= total;
  return weights;
}

// The weighted means about each level of ease. `values` reaches far enough on both sides.
inline void blur(const double* values, const Doubles& weights, Real* out) {
  Real totals[ease_levels.packs()] = {};
  values -= weights.size() / 2;
  for (const double weight : weights) {
    for (int p = 0; p < ease_levels.packs(); ++p) totals[p] += weight * load(values + p * lanes);
    ++values;
  }
  std::ranges::copy(totals, out);
}

}  // namespace recapture::KERNELS
