// Summaries as they are stored and sent, and the figures that they give.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formulas/data.hpp"

namespace recapture {

using Summary = std::vector<Bin>;  // Sorted by key, with no empty bin.
using Packed = std::string;        // docs/reference/stored-data.md describes the bytes.

Packed pack(std::span<const Bin>);
// It throws `std::invalid_argument` if the bytes are no summary.
void unpack(std::string_view, Summary&);
Packed merge(std::span<const std::string_view>);

// Figures of one measure, each followed by its Monte Carlo error: the quantiles at 5%, 25%, 50%,
// 75% and 95%, interquartile range, mean, root mean square and share of extreme outliers.
using Statistics = std::array<double, 18>;

// It is a row of what `Engine.describe` returns.
struct Description {
  std::array<double, counter_keys> counters;
  double infinite_errors;
  std::array<Statistics, measure_count> measures;
};
// Infinite errors stay in the quantiles only if they are to be kept.
void describe(std::span<const std::string_view>, bool keep_infinite, Description* out);

}  // namespace recapture
