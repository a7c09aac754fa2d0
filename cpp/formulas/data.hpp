// What the formulas are given: plain data, laid out alike for every instruction set and a GPU.
#pragma once

#include "declarations.hpp"  // Written by declare.py.
#include "lanes/standard.hpp"

namespace recapture {

using Index = std::int64_t;

// What is wanted beyond the pooled frequencies and per-reviewer counts.
struct Needs {
  bool alone = false, overlap = false, distinct = false, pairs = false, groups = false;
};

// The options of a method that are numbers.
struct Rule {
  Estimator estimator;
  Bound bound;
  int option;  // The jackknife's order, the variant of Chao's Mth, or a `Heterogeneity`.
  bool grouped;
  double z;       // The normal quantile at the confidence level.
  double radius;  // The square root of the chi-square(1) quantile at that level.
  bool equal_reviewers, interacts;
};

constexpr Needs operator|(Needs needs, const Rule& rule) {
  return {needs.alone || reads_alone(rule.estimator),
          needs.overlap || reads_overlap(rule.estimator),
          needs.distinct || reads_distinct(rule.estimator), needs.pairs || rule.interacts,
          needs.groups || rule.grouped};
}

// A probability, with its first eight binary digits as whole words, and then the next 64.
struct Chance {
  Chance(double probability = 0) : p(probability) {
    double rest = p < 1 ? p : 0;
    for (std::uint64_t& digit : digits) {
      rest *= 2;
      digit = rest >= 1 ? ~0ull : 0;
      rest -= rest >= 1;
    }
    tail = static_cast<std::uint64_t>(rest * 0x1p64);
  }

  double p;
  std::uint64_t digits[8], tail;
};

struct DefectType {
  Index size;
  const double* matrix;  // Null, or a row of probabilities for each defect.
  bool direct;           // Draw the tallies without the trials.
  double false_alarms;   // The mean number that each reviewer raises.
};
// Constants of one reviewer's rough chance under a difficulty. `prepare_rough` fills them.
struct Rough {
  float base, step;
};
struct Scenario {
  std::uint64_t key[3];
  int reviewers, type_count;
  const DefectType* types;
  const Chance* finds;  // (types, reviewers), as is `rough`.
  const Rough* rough;
  Difficulty difficulty;
  bool random_count;
  bool has_unequal;             // There is a difficulty or a matrix.
  std::array<double, 2> shape;  // Beta's a and b, or the logit-normal's standard deviation.
  Chance dependence, undetectable;
};

// For beta difficulty, the chance after k hits is base + k step. Otherwise `base` is the odds
// against a find, or NaN if single precision cannot be trusted with those.
inline Rough prepare_rough(const Scenario& s, int reviewer, double p) {
  if (s.difficulty != Difficulty::beta)
    return {float(p > 1e-21 ? (1 - p) / p : p ? not_a_number : infinity), 0};
  const double total = s.shape[0] + s.shape[1] + reviewer;
  return {float(s.shape[0] / total), reviewer ? float(1 / total) : 0};
}

struct Range {
  Index start, stop;
};

// A summary is a sparse table of integers, so that adding two of them is exact and no result
// depends on how the work was split. docs/reference/stored-data.md describes it.
struct Bin {
  Index key, count, residual;
};
constexpr int residual_bits = 23, fraction_bits = 33, lowest_octave = -40;
constexpr std::uint64_t residual_mask = (1ull << residual_bits) - 1;
constexpr Index zero_code = Index{1} << (bin_bits + residual_bits - 1);
constexpr Index infinite_bin = (Index{1} << bin_bits) - 1;

struct Scoring {
  double effectiveness;  // The share found at which a review should pass.
  bool relative;         // Keep relative errors too, because the true total varies.
};

// Long loops report their work here, in rough nanoseconds. It abandons a call that is cancelled.
void heartbeat(Index work);

}  // namespace recapture
