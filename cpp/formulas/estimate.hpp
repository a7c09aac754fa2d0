// From a block of tallies to estimates with bounds. Every caller comes through here.
#pragma once

#include <optional>

#include "cpu/estimators/loglinear.hpp"
#include "cpu/estimators/mixture.hpp"
#include "formulas/estimators/coverage.hpp"
#include "formulas/estimators/detection_profile.hpp"
#include "formulas/estimators/jackknife.hpp"
#include "formulas/estimators/joint_bound.hpp"
#include "formulas/estimators/two_reviewers.hpp"

namespace recapture::KERNELS {

struct Estimates {
  Real remaining, standard_error, lower, upper, status;
};

inline Needs operator|(Needs needs, const Method& method) {
  return {needs.alone || reads_alone(method.estimator),
          needs.overlap || reads_overlap(method.estimator),
          needs.distinct || reads_distinct(method.estimator),
          needs.pairs || !method.interactions.empty(), needs.groups || method.grouped};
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
    if (method.estimator == Estimator::mh_mixture) mixture.emplace(reviewers);
  }

  // Of the log-linear model that was last fitted to ungrouped reviews.
  Real log_likelihood() const {
    if (!models.empty()) return models[0].log_likelihood;
    return conditional ? conditional->conditional_level() : not_a_number;
  }

  // Sweeps do without the lower bound, which costs as much as the upper one.
  Estimates operator()(const Block& block, bool with_lower) {
    const Point point = combine(block);
    const Mask finite = is_finite(point.remaining);
    Estimates result{point.remaining, sqrt(point.variance), 0, 0, point.status};
    if (method.bound == Bound::likelihood_ratio && method.estimator == Estimator::loglinear) {
      bound_each_model(result, block, with_lower);
    } else if (method.bound == Bound::likelihood_ratio) {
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
        return maximise(counts, group, method.estimator == Estimator::m0_mle);
      case Estimator::loglinear:
        if (group == 0) parts.clear();
        return parts.emplace_back(fit_model(counts, group));
      case Estimator::mh_mixture:
        return (*mixture)(counts);
      case Estimator::mh_ichao:
        return improved_chao(counts);
      case Estimator::mh_ice:
        return incidence_coverage(counts);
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

  Point maximise(const Tallies& counts, int group, bool equal_reviewers) {
    if (group == int(likelihoods.size()))
      likelihoods.emplace_back(counts.reviewers, equal_reviewers);
    return likelihoods[group].fit(counts);
  }

  Point fit_model(const Tallies& counts, int group) {
    const int t = counts.reviewers;
    if (!method.option && method.interactions.empty()) {
      maximise(counts, group, method.equal_reviewers);
      return (conditional = likelihoods[group])->fit_conditionally();
    }
    if (t >
        (Heterogeneity(method.option) == Heterogeneity::poisson ? most_for_poisson : most_modelled))
      return Point::undefined(too_many_reviewers);
    for (const auto& pair : method.interactions) {
      if (pair[1] >= t) return Point::undefined(too_few_reviewers);
    }
    if (group == int(models.size())) models.emplace_back(method, t);
    return models[group].fit(counts);
  }

  // The groups' distances to their bounds add as independent errors do.
  void bound_each_model(Estimates& result, const Block& block, bool with_lower) {
    const bool single = block.count == 1;
    Real below = 0, above = 0;
    for (std::size_t g = 0; g < models.size() + likelihoods.size(); ++g) {
      const Real centre = parts[g].remaining;
      const Mask wanted = is_finite(centre);
      const auto [lower, upper] =
          models.empty()
              ? likelihood_bounds(likelihoods[g], method.radius, wanted, with_lower, single)
              : models[g].bounds(method.radius, with_lower, single);
      const Real down = select(wanted, max(centre - lower, 0), 0),
                 up = select(wanted, max(upper - centre, 0), 0);
      below += down * down;
      above += up * up;
    }
    result.lower = max(result.remaining - sqrt(below), 0);
    result.upper = result.remaining + sqrt(above);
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
    } else {
      const auto [lower, upper] =
          likelihood_bounds(likelihoods[0], method.radius, wanted, with_lower, single);
      result.lower = lower;
      result.upper = upper;
    }
  }

  Method method;
  std::vector<Likelihood> likelihoods;
  std::optional<Jackknife> jackknife;
  std::optional<DetectionProfile> profile;
  std::optional<Mixture> mixture;
  std::optional<Likelihood> conditional;
  std::vector<LogLinear> models;
  std::vector<Point> parts;  // Each group's log-linear estimate.
};

// A method that fits the lanes' reviews in turn.
class OneAtATime {
 public:
  OneAtATime(const Method& chosen, int reviewers) : method(chosen), fitter(method.make_fitter()) {
    review.reviewers = reviewers;
  }

  Estimates operator()(const Block& block, bool) {
    Estimates result{0, 0, 0, 0, ok};
    for (int lane = 0; lane < block.count; ++lane) {
      const Fitted fitted = fitter->estimate(read(block, lane));
      result.remaining[lane] = fitted.remaining;
      result.standard_error[lane] = fitted.standard_error;
      result.lower[lane] = fitted.lower;
      result.upper[lane] = fitted.upper;
      result.status[lane] = fitted.status;
    }
    return result;
  }

  // That of having found the share `effectiveness`, as `decide` has it.
  std::optional<Real> chance(const Block& block, double effectiveness) {
    auto* const model = dynamic_cast<bayes::Model*>(fitter.get());
    if (!model) return {};
    Real chances = 0;
    for (int lane = 0; lane < block.count; ++lane) {
      const double found = block.pooled.found[lane];
      const double allowed =
          std::floor(found / std::max(effectiveness, 1e-200) * (1 + 1e-14)) - found;
      chances[lane] = model->answer(read(block, lane), Question::chance, allowed)[0];
    }
    return chances;
  }

 private:
  const Review& read(const Block& block, int lane) {
    const auto groups = groups_of(block, method);
    review.groups.resize(groups.size());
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
    return review;
  }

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

  std::optional<Real> chance(const Block& block, double effectiveness) {
    auto* const fits = std::get_if<OneAtATime>(&way);
    return fits ? fits->chance(block, effectiveness) : std::nullopt;
  }

 private:
  using Way = std::variant<InLanes, OneAtATime>;
  Way way;
};

}  // namespace recapture::KERNELS
