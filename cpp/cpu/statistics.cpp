// Quantiles, moments and their Monte Carlo errors, from the bins of a summary.
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "cpu/api.hpp"

namespace recapture {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

// The mean of the values in a bin.
double value_of(const Bin& bin) {
  const Index index = bin.key & infinite_bin;
  if (index == infinite_bin) return infinity;
  const double code =
      double((index << residual_bits) - zero_code) + double(bin.residual) / double(bin.count);
  if (code == 0) return 0;
  const auto steps = std::uint64_t(std::abs(code) * double(1 << (52 - fraction_bits)));
  return std::copysign(std::bit_cast<double>(steps + (std::uint64_t(1023 + lowest_octave) << 52)),
                       code);
}

// The sample, with each value replaced by the mean of its bin.
class Sample {
 public:
  explicit Sample(std::span<const Bin> table) : bins(table) {
    values.reserve(bins.size());
    ends.reserve(bins.size());
    for (const Bin& bin : bins) {
      values.push_back(value_of(bin));
      ends.push_back(size += double(bin.count));
    }
  }

  double size = 0;

  // Interpolates between order statistics, as NumPy does by default.
  double quantile(double level) const {
    const double rank = std::clamp(level, 0.0, 1.0) * (size - 1), whole = std::floor(rank);
    const double low = order_statistic(whole), high = order_statistic(std::ceil(rank));
    return low == high ? low : low + (rank - whole) * (high - low);
  }

  // From the order statistics that lie two binomial standard deviations to each side.
  double quantile_error(double level) const {
    const double margin = 2 * std::sqrt(level * (1 - level) / size);
    return (quantile(level + margin) - quantile(level - margin)) / 4;
  }

  // The mean of a function of the finite values, and its standard error.
  template <class Function>
  std::array<double, 2> mean(Function function) const {
    const std::size_t finite = values.size() - (values.back() == infinity);
    double count = 0, sum = 0, squares = 0;
    for (std::size_t i = 0; i < finite; ++i) {
      count += double(bins[i].count);
      sum += double(bins[i].count) * function(values[i]);
    }
    const double average = sum / count;
    for (std::size_t i = 0; i < finite; ++i) {
      const double gap = function(values[i]) - average;
      squares += double(bins[i].count) * gap * gap;
    }
    return {average, count > 1 ? std::sqrt(squares / (count * (count - 1))) : not_a_number};
  }

  double share_outside(double low, double high) const {
    const auto up_to = [&](auto end) {
      return end == values.begin() ? 0 : ends[end - values.begin() - 1];
    };
    const double inside = up_to(std::upper_bound(values.begin(), values.end(), high)) -
                          up_to(std::lower_bound(values.begin(), values.end(), low));
    return (size - inside) / size;
  }

 private:
  double order_statistic(double rank) const {
    return values[std::ranges::upper_bound(ends, rank) - ends.begin()];
  }

  std::span<const Bin> bins;
  std::vector<double> values, ends;
};

}  // namespace

Statistics describe(std::span<const Bin> summary, Measure measure, bool keep_infinite) {
  const auto from = [&](Index key) {
    return std::ranges::lower_bound(summary, key, {}, &Bin::key);
  };
  const Index base = Index{int(measure)} << bin_bits;
  const Sample sample({from(base), from(base + infinite_bin + keep_infinite)});
  Statistics result;
  result.fill(not_a_number);
  if (sample.size == 0) return result;

  auto next = result.begin();
  const auto put = [&](double value, double error) {
    *next++ = value;
    *next++ = error;
  };
  for (const double level : {0.05, 0.25, 0.5, 0.75, 0.95}) {
    put(sample.quantile(level), sample.quantile_error(level));
  }
  // The two quartiles of a sample have a correlation of 1/3.
  const double low = result[2], low_error = result[3], high = result[6], high_error = result[7];
  const double range = high - low;
  put(range,
      std::sqrt(low_error * low_error + high_error * high_error - 2 * low_error * high_error / 3));
  const auto [mean, mean_error] = sample.mean([](double x) { return x; });
  put(mean, mean_error);
  const auto [square, square_error] = sample.mean([](double x) { return x * x; });
  put(std::sqrt(square), square > 0 ? square_error / (2 * std::sqrt(square)) : square_error);
  if (std::isfinite(range)) {
    const double fence = 3 * range + 1e-8 * (std::abs(low) + std::abs(high));  // Ties stay inside.
    const double rate = sample.share_outside(low - fence, high + fence);
    put(rate, std::sqrt(rate * (1 - rate) / sample.size));
  }
  return result;
}

}  // namespace recapture
