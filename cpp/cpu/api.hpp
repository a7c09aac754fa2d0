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
#include "cpu/summary.hpp"

namespace recapture {

struct Method : Rule {
  int every_column_below;
  MakeFitter make_fitter;                        // Only if it fits one review at a time.
  std::vector<std::array<int, 2>> interactions;  // In each pair, the lower number comes first.

  bool links(int j) const {
    return std::ranges::any_of(interactions,
                               [&](auto pair) { return pair[0] == j || pair[1] == j; });
  }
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

// How methods are scored beyond `Scoring`.
struct Details {
  bool wanted;
  bool paired;                            // The first method is the baseline.
  std::array<const double*, 3> baseline;  // Or else its remainders and bounds, or null.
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
  void (*summarise)(const Source&, Range, std::span<const Method>, Scoring, const Details&,
                    std::span<Packed>, std::span<double* const> errors_out);
  Packed (*score)(const Outcomes&, Scoring, const Details&);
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

}  // namespace recapture
