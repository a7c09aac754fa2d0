// Scores estimates against the truth, in memory that does not grow with their number.
#pragma once

#include "cpu/histogram.hpp"
#include "formulas/estimate.hpp"

namespace recapture::KERNELS {

struct Truth {
  Real found, missed, total;

  Real relative_error(const Real& remaining) const { return (remaining - (total - found)) / total; }
  // The slack keeps exact ties from rounding down.
  Mask met(double effectiveness) const {
    return total - missed >= effectiveness * (1 - 1e-12) * total;
  }
  // A review passes only on a finite estimate.
  Mask passes(const Real& remaining, double effectiveness) const {
    return is_finite(remaining) & (found >= effectiveness * (1 - 1e-12) * (found + remaining));
  }
};

// The scores that are kept only on request. `Rate` and `Measure` in declarations.py name them.
class Details {
 public:
  Details(Scoring rules, bool bins) : scoring(rules), binned(bins) {}

  // `chance` is that of having met the target, for the method "bayes".
  void add(const Estimates& ours, const Real* chance, const Truth& truth, Index at, int count) {
    present = to_real(lane_numbers()) < count;
    const Marks own = mark(ours, truth);
    const Mask finite = is_finite(ours.remaining);
    note(Rate::lower_coverage, select(finite, own.lower, not_a_number));
    note(Rate::interval_coverage, select(finite, own.lower * own.upper, not_a_number));
    note(Measure::interval_widths, own.width);
    if (chance) judge(*chance, truth.met(scoring.effectiveness));
    if (!scoring.baseline[0]) return;
    const auto column = [&](int i) { return load(scoring.baseline[i] + at, count); };
    const Marks base = mark({column(0), 0, column(1), column(2), ok}, truth);
    note(Rate::failure_rate_difference, own.failed - base.failed);
    note(Rate::coverage_difference, own.upper - base.upper);
    note(Rate::lower_coverage_difference, own.lower - base.lower);
    note(Rate::interval_coverage_difference, own.lower * own.upper - base.lower * base.upper);
    note(Rate::decision_accuracy_difference, own.right - base.right);
    note(Measure::error_differences, own.error - base.error);
    note(Measure::absolute_differences, abs(own.error) - abs(base.error));
    note(Measure::squared_differences, own.error * own.error - base.error * base.error);
    note(Measure::width_differences,
         select(is_finite(own.width + base.width), own.width - base.width, not_a_number));
  }

  void write_rates(Summary& out) const {
    for (int key = 0; key < int(std::size(counts)); ++key) {
      Index sum = 0;
      for (int lane = 0; lane < lanes; ++lane) sum += Index(counts[key][lane]);
      if (sum) out.push_back({first_rate_key + key, sum, 0});
    }
  }

  void write_bins(Summary& out) {
    for (int i = 0; i < int(std::size(histograms)); ++i)
      histograms[i].write(Measure(first + i), out);
  }

 private:
  static constexpr int first = int(Measure::interval_widths);

  // Each is NaN where it does not apply. An infinite estimate covers.
  struct Marks {
    Real failed, lower, upper, right, error, width;
  };
  static Real one_if(const Mask& holds) { return select(holds, 1, 0); }

  Marks mark(const Estimates& e, const Truth& truth) const {
    const Mask finite = is_finite(e.remaining);
    const Real failure = select(e.remaining == infinity, 1, not_a_number);
    const auto covers = [&](const Real& bound, const Mask& holds) {
      return select(finite, select(bound == bound, one_if(holds), not_a_number), failure);
    };
    const double target = scoring.effectiveness;
    return {one_if(~finite),
            covers(e.lower, e.lower <= truth.missed),
            covers(e.upper, truth.missed <= e.upper),
            one_if(bits(truth.passes(e.remaining, target)) == bits(truth.met(target))),
            select(finite, e.remaining - truth.missed, not_a_number),
            select(finite, e.upper - e.lower, not_a_number)};
  }

  void judge(const Real& chance, const Mask& met) {
    const Mask pass = chance >= verdict_level, reinspect = chance <= 1 - verdict_level;
    note(Rate::pass_rate, one_if(pass));
    note(Rate::right_pass_rate, one_if(pass & met));
    note(Rate::wrong_pass_rate, one_if(pass & ~met));
    note(Rate::reinspect_rate, one_if(reinspect));
    note(Rate::right_reinspect_rate, one_if(reinspect & ~met));
    note(Rate::wrong_reinspect_rate, one_if(reinspect & met));
    note(Rate::undecided_rate, one_if(~(pass | reinspect)));
  }

  INLINE void note(Rate rate, const Real& score) {
    for (int i = 0; i < 3; ++i) counts[3 * int(rate) + i] -= bits(present & (score == i - 1));
  }
  void note(Measure measure, const Real& values) {
    if (binned) histograms[int(measure) - first].add(values, present);
  }

  Scoring scoring;
  bool binned;
  Mask present;
  Word counts[3 * (int(Rate::decision_accuracy_difference) + 1)] = {};
  Histogram histograms[int(Measure::width_differences) + 1 - first];
};

class Scorecard {
 public:
  // Without `bins` it only counts, for a caller that keeps the errors itself.
  explicit Scorecard(Scoring rules, bool bins = true) : scoring(rules), binned(bins) {
    if (scoring.detailed) details = std::make_unique<Details>(rules, bins);
  }

  std::unique_ptr<Details> details;

  // Of the first `count` lanes.
  void add(const Estimates& estimates, const Truth& truth, int count) {
    const Mask present = to_real(lane_numbers()) < count;
    const Mask finite = present & is_finite(estimates.remaining);
    if (binned) {
      error_bins.add(estimates.remaining - truth.missed, present);
      width_bins.add(estimates.upper - estimates.remaining, finite);
    }
    if (binned && scoring.relative) {
      relative_bins.add(truth.relative_error(estimates.remaining), present & (truth.total > 0));
    }
    const Mask passes = truth.passes(estimates.remaining, scoring.effectiveness);
    const Mask met = present & truth.met(scoring.effectiveness);
    covering -= bits(finite & (truth.missed <= estimates.upper));
    right -= bits(present) & ~(bits(passes) ^ bits(met));
    meeting -= bits(met);
    statuses[ok] += count;
    if (!any(estimates.status != ok)) return;
    for (int lane = 0; lane < count; ++lane) {
      if (estimates.status[lane] == double(ok)) continue;
      --statuses[ok];
      ++statuses[int(estimates.status[lane])];
    }
  }

  void write(Summary& out) {
    for (int status = 0; status < covered; ++status) out.push_back({status, statuses[status], 0});
    const auto write_sum = [&](Counter counter, const Word& counts) {
      out.push_back({counter, 0, 0});
      for (int lane = 0; lane < lanes; ++lane) out.back().count += Index(counts[lane]);
    };
    write_sum(covered, covering);
    write_sum(decided_rightly, right);
    write_sum(target_met, meeting);
    for (int status = covered; status < status_count; ++status) {
      if (statuses[status]) out.push_back({target_met + 1 + status - covered, statuses[status], 0});
    }
    if (details) details->write_rates(out);
    error_bins.write(Measure::errors, out);
    relative_bins.write(Measure::relative_errors, out);
    width_bins.write(Measure::widths, out);
    if (details) details->write_bins(out);
  }

 private:
  Scoring scoring;
  bool binned;
  Histogram error_bins, relative_bins, width_bins;
  Word covering = 0, right = 0, meeting = 0;
  Index statuses[status_count] = {};
};

}  // namespace recapture::KERNELS
