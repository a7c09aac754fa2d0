// What the bindings and the kernels share: plain data, the same for every instruction set.
//
// The kernels are three verbs (tally, estimate, summarise) over five sources of reviews.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <span>
#include <variant>
#include <vector>

#include "cpu/bayes/api.hpp"
#include "cpu/fitter.hpp"
#include "declarations.hpp"  // Written by declare.py.

namespace recapture {

using Index = std::int64_t;

struct Method {
  Estimator estimator;
  Bound bound;
  int option;  // The jackknife's order, the variant of Chao's Mth, or a `Heterogeneity`.
  bool grouped;
  double z;       // The normal quantile at the confidence level.
  double radius;  // The square root of the chi-square(1) quantile at that level.
  int every_column_below;
  MakeFitter make_fitter;  // Only if it fits one review at a time.
  bool equal_reviewers;
  std::vector<std::array<int, 2>> interactions;  // In each pair, the lower number comes first.

  bool links(int j) const {
    return std::ranges::any_of(interactions,
                               [&](auto pair) { return pair[0] == j || pair[1] == j; });
  }
};

// What is wanted beyond the pooled frequencies and per-reviewer counts.
struct Needs {
  bool alone = false, overlap = false, distinct = false, pairs = false, groups = false;
};

// Tallies as arrays of shape (reviews, groups, reviewers); `overlap` has one more column,
// `distinct` twice as many, and `pairs` one for each pair. Any but the frequencies may be null.
struct CountArrays {
  int reviewers, groups;
  Index *frequencies, *per_reviewer, *alone;
  double* overlap;
  Index *distinct, *pairs;
};

// 0/1 cells of any numeric type, told apart by their bits. Strides are in bytes.
struct Matrices {
  const char* cells;
  int cell_size;
  bool floating, boolean;
  Index reviews, defects;
  int reviewers;
  Index review_stride, defect_stride, reviewer_stride;
};
// Single matrices with the same reviewers. Review i is `items[i - first]`.
struct MatrixList {
  std::span<const Matrices> items;
  Index first, most_defects;
  int reviewers;
};
// Thrown by a kernel that meets any other value.
struct NotZeroOrOne : std::exception {};

struct DefectType {
  Index size;
  const double* probabilities;  // One for each reviewer, or a row of them for each defect.
  bool per_defect;
  bool direct;          // Draw the tallies without the trials.
  double false_alarms;  // The mean number that each reviewer raises.
};
struct Scenario {
  std::array<std::uint64_t, 3> key;
  int reviewers;
  std::span<const DefectType> types;
  Difficulty difficulty;
  std::array<double, 2> shape;  // Beta's a and b, or the logit-normal's standard deviation.
  bool random_count;
  double dependence, undetectable;
};

// Virtual inspections of one document. Review i is panel i % count on defect subset i / count.
struct Panels {
  const std::uint64_t* columns;  // (pool, words): bit i says that a reviewer found defect i.
  const std::uint64_t* subsets;  // (subsets, words)
  const Index* members;          // (count, reviewers), or null for all, in lexicographic order.
  const std::uint64_t* groups;   // (group_count, words)
  Index words, count;
  Index total;  // The defects in each subset, with those that nobody found.
  int pool, reviewers, group_count;
  int cut;  // Unless 0, each group splits into the defects with at most so many finders and the
            // rest.
};

using Source = std::variant<CountArrays, Matrices, MatrixList, Scenario, Panels>;
struct Range {
  Index start, stop;
};

// Element 0 of each output belongs to the first review of the range.
struct TallyOutput {
  CountArrays counts;
  Index* missed;
  Index* total;
};
struct EstimateOutput {
  Index* found;
  double *remaining, *standard_error, *lower, *upper;
  std::uint8_t* status;
};

// A summary is a sparse table of integers, sorted by key, so that adding two of them is exact and
// no result depends on how the work was split. docs/reference/stored-data.md describes the format.
struct Bin {
  Index key, count, residual;
};
using Summary = std::vector<Bin>;
constexpr int residual_bits = 23, fraction_bits = 33, lowest_octave = -40;
constexpr Index zero_code = Index{1} << (bin_bits + residual_bits - 1);
constexpr Index infinite_bin = (Index{1} << bin_bits) - 1;

struct Scoring {
  double effectiveness;  // The share found at which a review should pass.
  bool relative;         // Keep relative errors too, because the true total varies.
  bool detailed;
  std::array<const double*, 3> baseline;  // Its remainders, lower and upper bounds, or null.
};
// Estimates made elsewhere, beside the truth.
struct Outcomes {
  Index count;
  const double *remaining, *upper, *found, *missed, *total;
  const double *status, *lower;  // They may be null.
};

struct Kernels {
  const char* name;
  void (*tally)(const Source&, Range, Needs, const TallyOutput&);
  void (*estimate)(const Source&, Range, const Method&, const EstimateOutput&);
  // `errors_out` is empty, or has an array for each method to take each review's relative error.
  // The summaries then hold only their counters.
  void (*summarise)(const Source&, Range, std::span<const Method>, Scoring, std::span<Summary>,
                    std::span<double* const> errors_out);
  void (*score)(const Outcomes&, Scoring, Summary&);
  // Fills zeroed cells of shape (reviews, rows, reviewers), for a scenario or for panels.
  void (*draw_matrices)(const Source&, Range, Index rows, bool* cells);
  // Replaces each remainder by how far one review's log-likelihood is below its maximum there.
  void (*profile)(const CountArrays&, bool equal_reviewers, std::span<double> values);
  // Fills a row for each log-linear model of one review: the remainder, its standard error, the
  // status, and the log-likelihood of the patterns given the number found.
  void (*compare)(const CountArrays&, std::span<const Method>, double* rows);
  // Fills the defects found and the sample coverage, of shape (reviews, sizes, 2).
  void (*rarefy)(const CountArrays&, Index reviews, std::span<const double> sizes, double* out);
  // Applies a special function in place, by name, so that tests can reach it.
  void (*special)(const char* name, std::span<double> values);
};

// The builds that this processor can run, fastest last.
std::span<const Kernels* const> supported_kernels();
// The build of "bayes" for the same instruction set.
bayes::MakeModel bayes_for(const Kernels&);

// Long loops report their work here, in rough nanoseconds. It throws to abandon the call.
void heartbeat(Index work);

// Figures of one measure of a summary, each followed by its Monte Carlo error: the quantiles at 5%,
// 25%, 50%, 75% and 95%, interquartile range, mean, root mean square and share of extreme outliers.
using Statistics = std::array<double, 18>;
Statistics describe(std::span<const Bin> summary, Measure measure, bool keep_infinite);

}  // namespace recapture
