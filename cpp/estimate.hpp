// From a block of tallies to estimates with bounds. Every caller comes through here.
#pragma once

#include <optional>

#include "estimators/chao.hpp"
#include "estimators/detection_profile.hpp"
#include "estimators/jackknife.hpp"
#include "estimators/joint_bound.hpp"
#include "estimators/two_reviewers.hpp"

namespace recapture::KERNELS {

struct Estimates {
  Real remaining, standard_error, lower, upper, status;
};

inline Needs operator|(Needs needs, const Method& method) {
  return {needs.alone || reads_alone(method.estimator),
          needs.overlap || reads_overlap(method.estimator),
          needs.distinct || reads_distinct(method.estimator), needs.groups || method.grouped};
}

inline std::span<const Tallies> groups_of(const Block& block, const Method& method) {
  return method.grouped ? std::span(block.groups) : std::span(&block.pooled, 1);
}

// A method with one review in each lane.
class InLanes {
 public:
  InLanes(const Method& chosen, int reviewers) : method(chosen) {
    if (method.estimator == Estimator::mh_jackknife) jackknife.emplace(reviewers, method.option);
    if (method.estimator == Estimator::dpm) profile.emplace(reviewers);
  }

  // Sweeps do without the lower bound, which costs as much as the upper one.
  Estimates operator()(const Block& block, bool with_lower) {
    const Point point = combine(block);
    const Mask finite = is_finite(point.remaining);
    Estimates result{point.remaining, sqrt(point.variance), 0, 0, point.status};
    if (method.bound == Bound::likelihood_ratio) {
      bound_by_likelihood(result, finite, with_lower, block.count == 1);
    } else {
      bound_by_variance(result, point.variance);
    }
    result.upper = select(finite, result.upper, result.remaining);
    result.lower = select(finite, result.lower, min(0, result.remaining));
    return result;
  }

 private:
  Point estimate(const Tallies& counts, int group) {
    switch (method.estimator) {
      case Estimator::m0_mle:
      case Estimator::mt_mle:
        if (group == int(likelihoods.size())) {
          likelihoods.emplace_back(counts.reviewers, method.estimator == Estimator::m0_mle);
        }
        return likelihoods[group].fit(counts);
      case Estimator::mh_jackknife:
        return (*jackknife)(counts);
      case Estimator::mt_chao:
        return chao_mt(counts);
      case Estimator::mh_chao:
        return chao_mh(counts);
      case Estimator::mh_chao2:
        return chao2(counts);
      case Estimator::mh_chao2_corrected:
        return chao2_corrected(counts);
      case Estimator::mth_chao:
        return chao_mth(counts, method.option);
      case Estimator::lincoln_petersen:
        return lincoln_petersen(counts);
      case Estimator::chapman:
        return chapman(counts);
      case Estimator::dpm:
        return (*profile)(counts);
      default:
        return Point::undefined(failed);
    }
  }

  // Adds up the groups that found anything.
  Point combine(const Block& block) {
    constexpr double rounding = 1e-9;  // Anything smaller is a zero that did not quite cancel.
    if (block.pooled.reviewers < 2) return Point::undefined(too_few_reviewers);
    Point sum{0, 0};
    const auto groups = groups_of(block, method);
    for (int g = 0; g < int(groups.size()); ++g) {
      const Point point = estimate(groups[g], g);
      const Mask empty = groups[g].found == 0;
      sum.remaining += select(empty | (point.remaining < rounding), 0, point.remaining);
      sum.variance += select(empty | (point.variance < rounding), 0, point.variance);
      const Real status = select(point.remaining < -rounding, below_found, point.status);
      sum.status = max(sum.status, select(empty, ok, status));
    }
    sum.status = select((sum.status == ok) & (sum.variance == 0), zero_variance, sum.status);
    sum.status = select(sum.variance != sum.variance, max(sum.status, needs_matrix), sum.status);
    return sum.fail(block.pooled.found == 0, nothing_found, not_a_number);
  }

  void bound_by_variance(Estimates& result, const Real& variance) const {
    const Real remaining = result.remaining, margin = method.z * result.standard_error;
    result.lower = max(0, remaining - margin);
    result.upper = remaining + margin;
    if (method.bound == Bound::wald) return;
    const Mask positive = (remaining > 0) & (variance > 0);
    const Real factor = exp(method.z * sqrt(log1p(variance / (remaining * remaining))));
    result.lower = select(positive, remaining / factor, result.lower);
    result.upper = select(positive, remaining * factor, result.upper);
  }

  void bound_by_likelihood(Estimates& result, const Mask& wanted, bool with_lower,
                           bool single) const {
    if (!any(wanted)) return;
    if (likelihoods.size() > 1) {
      result.upper = result.remaining + JointUpperBound(likelihoods, method.radius)(wanted);
      if (with_lower) result.lower = joint_lower_bound(likelihoods, method.radius, wanted);
    } else if (single) {  // The spare lane finds the lower bound at the same time.
      result.upper = likelihood_bound(likelihoods[0], method.radius,
                                      select(lane_numbers() == 1, -1, 1), wanted);
      result.lower = result.upper[1];
    } else {
      result.upper = likelihood_bound(likelihoods[0], method.radius, 1, wanted);
      if (with_lower) result.lower = likelihood_bound(likelihoods[0], method.radius, -1, wanted);
    }
  }

  Method method;
  std::vector<Likelihood> likelihoods;
  std::optional<Jackknife> jackknife;
  std::optional<DetectionProfile> profile;
};

// A method that fits the lanes' reviews in turn.
class OneAtATime {
 public:
  OneAtATime(const Method& chosen, int reviewers) : method(chosen), fitter(method.make_fitter()) {
    review.reviewers = reviewers;
  }

  Estimates operator()(const Block& block, bool) {
    const auto groups = groups_of(block, method);
    review.groups.resize(groups.size());
    Estimates result{0, 0, 0, 0, ok};
    for (int lane = 0; lane < block.count; ++lane) {
      const int t = review.reviewers;
      const bool every = block.pooled.found[lane] < method.every_column_below;
      int panel = 0;
      review.squares = 0;
      for (int j = 0; j < t; ++j) {
        if (!every && !block.pooled.distinct()[t + j][lane]) continue;
        const double finds = block.pooled.per_reviewer()[j][lane];
        review.squares += finds * finds;
        ++panel;
      }
      for (std::size_t g = 0; g < groups.size(); ++g) {
        const Real* const counts = every ? &groups[g].f(1) : groups[g].distinct();
        review.groups[g].panels.assign(1, panel);
        review.groups[g].frequencies.resize(panel);
        for (int k = 0; k < panel; ++k) review.groups[g].frequencies[k] = counts[k][lane];
      }
      const Fitted fitted = fitter->estimate(review);
      result.remaining[lane] = fitted.remaining;
      result.standard_error[lane] = fitted.standard_error;
      result.lower[lane] = fitted.lower;
      result.upper[lane] = fitted.upper;
      result.status[lane] = fitted.status;
    }
    return result;
  }

 private:
  Method method;
  std::unique_ptr<Fitter> fitter;
  Review review;
};

// Any method, with the tables and working memory that it keeps from block to block.
class Estimation {
 public:
  Estimation(const Method& method, int reviewers)
      : way(method.make_fitter ? Way(std::in_place_type<OneAtATime>, method, reviewers)
                               : Way(std::in_place_type<InLanes>, method, reviewers)) {}

  Estimates operator()(const Block& block, bool with_lower) {
    return std::visit([&](auto& estimate) { return estimate(block, with_lower); }, way);
  }

 private:
  using Way = std::variant<InLanes, OneAtATime>;
  Way way;
};

}  // namespace recapture::KERNELS
