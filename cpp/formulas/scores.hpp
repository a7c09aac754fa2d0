// Scores estimates against the truth. docs/reference/stored-data.md describes the keys and codes.
//
// A `Sheet` takes the scores: `count(key, mask)` adds the lanes of a mask to a counter, and
// `bin(measure, codes)` adds each code but 0 to its bin.
#pragma once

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

// A value's code is its floating-point form, cut to 33 bits of fraction and made to rise with the
// value. The top bits of the code choose a bin and the bin sums the rest, so that it knows the
// mean of its values as well as their number. NaN and the lanes that are not wanted get 0.
INLINE Word code_of(const Real& values, const Mask& wanted) {
  constexpr int cut = 52 - fraction_bits;
  constexpr std::uint64_t lowest = std::uint64_t(1023 + lowest_octave) << 52;
  const Real size = min(max(abs(values), 0x1p-40), 0x1p87);
  const Word steps = (bits(size) - (lowest - (1ull << (cut - 1)))) >> cut;
  Word code = select_word(values < 0, zero_code - steps, zero_code + steps);
  code = select_word(values == infinity, infinite_bin << residual_bits, code);
  return select_word(wanted & (values == values), code, 0);
}

// Scores the reviews in the lanes that are `present`.
template <class Sheet>
struct Scorer {
  Sheet& sheet;
  const Scoring& scoring;
  const Truth& truth;
  Mask present;

  INLINE void score(const Estimates& e) const {
    const Mask finite = present & is_finite(e.remaining), met = truth.met(scoring.effectiveness);
    sheet.bin(Measure::errors, code_of(e.remaining - truth.missed, present));
    sheet.bin(Measure::widths, code_of(e.upper - e.remaining, finite));
    if (scoring.relative) {
      sheet.bin(Measure::relative_errors,
                code_of(truth.relative_error(e.remaining), present & (truth.total > 0)));
    }
    sheet.count(covered, finite & (truth.missed <= e.upper));
    sheet.count(decided_rightly,
                present & ~(truth.passes(e.remaining, scoring.effectiveness) ^ met));
    sheet.count(target_met, present & met);
    Mask left = present;
    for (int status = ok; any(left); ++status) {
      const Mask these = left & (e.status <= status);
      sheet.count(status < covered ? status : target_met + 1 + status - covered, these);
      left ^= these;
    }
  }

  // The further scores, which `Rate` and `Measure` in declarations.py name.
  void detail(const Estimates& e) const {
    const Marks own = mark(e);
    const Mask finite = is_finite(e.remaining);
    note(Rate::lower_coverage, select(finite, own.lower, not_a_number));
    note(Rate::interval_coverage, select(finite, own.lower * own.upper, not_a_number));
    note(Measure::interval_widths, own.width);
  }

  void compare(const Estimates& e, const Estimates& baseline) const {
    const Marks own = mark(e), base = mark(baseline);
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

  // `chance` is that of having met the target.
  void judge(const Real& chance) const {
    const Mask met = truth.met(scoring.effectiveness);
    const Mask pass = chance >= verdict_level, reinspect = chance <= 1 - verdict_level;
    note(Rate::pass_rate, one_if(pass));
    note(Rate::right_pass_rate, one_if(pass & met));
    note(Rate::wrong_pass_rate, one_if(pass & ~met));
    note(Rate::reinspect_rate, one_if(reinspect));
    note(Rate::right_reinspect_rate, one_if(reinspect & ~met));
    note(Rate::wrong_reinspect_rate, one_if(reinspect & met));
    note(Rate::undecided_rate, one_if(~(pass | reinspect)));
  }

  // Each is NaN where it does not apply. An infinite estimate covers.
  struct Marks {
    Real failed, lower, upper, right, error, width;
  };
  static Real one_if(const Mask& holds) { return select(holds, 1, 0); }

  INLINE Marks mark(const Estimates& e) const {
    const Mask finite = is_finite(e.remaining);
    const Real failure = select(e.remaining == infinity, 1, not_a_number);
    const auto covers = [&](const Real& bound, const Mask& holds) {
      return select(finite, select(bound == bound, one_if(holds), not_a_number), failure);
    };
    const double target = scoring.effectiveness;
    return {one_if(~finite),
            covers(e.lower, e.lower <= truth.missed),
            covers(e.upper, truth.missed <= e.upper),
            one_if(~(truth.passes(e.remaining, target) ^ truth.met(target))),
            select(finite, e.remaining - truth.missed, not_a_number),
            select(finite, e.upper - e.lower, not_a_number)};
  }

  INLINE void note(Rate rate, const Real& score) const {
    for (int i = 0; i < 3; ++i)
      sheet.count(first_rate_key + 3 * int(rate) + i, present & (score == i - 1));
  }
  INLINE void note(Measure measure, const Real& values) const {
    sheet.bin(measure, code_of(values, present));
  }
};

}  // namespace recapture::KERNELS
