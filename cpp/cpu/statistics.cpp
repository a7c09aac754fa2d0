// Quantiles, moments and their Monte Carlo errors, from the bins of a summary.
#include <algorithm>
#include <bit>
#include <cmath>

#include "cpu/summary.hpp"

namespace recapture {
namespace {

// The mean of the values in a bin.
double value_of(const Bin& bin) {
  const Index index = bin.key & infinite_bin;
  if (index == infinite_bin) return infinity;
  const double code =
      double((index << residual_bits) - zero_code) + double(bin.residual) / double(bin.count);
  if (code == 0) return 0;
  const auto steps = Index(std::abs(code) * double(1 << (52 - fraction_bits)));
  return std::copysign(std::bit_cast<double>(steps + (Index{1023 + lowest_octave} << 52)), code);
}

// The sample, with each value replaced by the mean of its bin.
class Sample {
 public:
  void take(std::span<const Bin> table) {
    bins = table;
    ends.resize(bins.size());
    Index total = 0;
    for (std::size_t i = 0; i < bins.size(); ++i) ends[i] = total += bins[i].count;
    size = double(total);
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

  // The means of the finite values and of their squares, each with its standard error.
  std::array<double, 4> moments() {
    using Pair = double __attribute__((vector_size(16)));
    const std::size_t finite = bins.size() - (value_of(bins.back()) == infinity);
    values.resize(finite);
    const auto powers = [&](std::size_t i) { return Pair{values[i], values[i] * values[i]}; };
    const double count = finite ? double(ends[finite - 1]) : 0;
    Pair sums{}, squares{};
    for (std::size_t i = 0; i < finite; ++i) {
      values[i] = value_of(bins[i]);
      sums += double(bins[i].count) * powers(i);
    }
    const Pair means = sums / count;
    for (std::size_t i = 0; i < finite; ++i) {
      const Pair gaps = powers(i) - means;
      squares += double(bins[i].count) * gaps * gaps;
    }
    const Pair errors = squares / (count > 1 ? count * (count - 1) : not_a_number);
    return {means[0], std::sqrt(errors[0]), means[1], std::sqrt(errors[1])};
  }

  double share_outside(double low, double high) const {
    const auto up_to = [&](auto end) {
      return end == bins.begin() ? 0 : ends[end - bins.begin() - 1];
    };
    const double inside = double(up_to(std::ranges::upper_bound(bins, high, {}, value_of)) -
                                 up_to(std::ranges::lower_bound(bins, low, {}, value_of)));
    return (size - inside) / size;
  }

 private:
  double order_statistic(double rank) const {
    return value_of(bins[std::ranges::upper_bound(ends, Index(rank)) - ends.begin()]);
  }

  std::span<const Bin> bins;
  std::vector<Index> ends;
  std::vector<double> values;
};

Statistics statistics_of(Sample& sample, bool only_quantiles) {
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
  if (only_quantiles) return result;
  // The two quartiles of a sample have a correlation of 1/3.
  const double low = result[2], low_error = result[3], high = result[6], high_error = result[7];
  const double range = high - low;
  put(range,
      std::sqrt(low_error * low_error + high_error * high_error - 2 * low_error * high_error / 3));
  const auto [mean, mean_error, square, square_error] = sample.moments();
  put(mean, mean_error);
  put(std::sqrt(square), square > 0 ? square_error / (2 * std::sqrt(square)) : square_error);
  if (std::isfinite(range)) {
    const double fence = 3 * range + 1e-8 * (std::abs(low) + std::abs(high));  // Ties stay inside.
    const double rate = sample.share_outside(low - fence, high + fence);
    put(rate, std::sqrt(rate * (1 - rate) / sample.size));
  }
  return result;
}

}  // namespace

void describe(std::span<const std::string_view> summaries, bool keep_infinite, Description* out) {
  Summary bins;
  Sample sample;
  for (const std::string_view bytes : summaries) {
    unpack(bytes, bins);
    const auto from = [&](Index key) { return std::ranges::lower_bound(bins, key, {}, &Bin::key); };
    *out = {};
    for (const Bin& bin : std::span(bins.begin(), from(counter_keys)))
      out->counters[bin.key] = double(bin.count);
    for (int measure = 1; measure <= measure_count; ++measure) {
      const Index base = Index{measure} << bin_bits;
      const bool kept = keep_infinite || measure > int(Measure::relative_errors);
      sample.take({from(base), from(base + infinite_bin + kept)});
      out->measures[measure - 1] = statistics_of(sample, Measure(measure) == Measure::widths);
    }
    const Index key = (Index(Measure::errors) << bin_bits) + infinite_bin;
    if (keep_infinite && from(key) != from(key + 1))
      out->infinite_errors = double(from(key)->count);
    ++out;
  }
}

}  // namespace recapture
