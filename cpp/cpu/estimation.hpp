// Any method on a CPU: those of the formulas, and those that search or fit one review at a time.
#pragma once

#include <optional>

#include "cpu/api.hpp"
#include "cpu/estimators/loglinear.hpp"
#include "cpu/estimators/mixture.hpp"
#include "formulas/estimate.hpp"

namespace recapture::KERNELS {

class MixtureFits {
 public:
  MixtureFits(const Method&, int t, int) : mixture(t) {}

  Point fit(const Rule&, const Tallies& counts, int) { return mixture(counts); }

 private:
  Mixture mixture;
};

class ModelFits {
 public:
  ModelFits(const Method& method, int t, int groups) : centres(groups) {
    const bool poisson = Heterogeneity(method.option) == Heterogeneity::poisson;
    for (const auto& pair : method.interactions) {
      if (pair[1] >= t) refusal = too_few_reviewers;
    }
    if (t > (poisson ? most_for_poisson : most_modelled)) refusal = too_many_reviewers;
    for (int g = 0; t > 1 && !refusal && g < groups; ++g) models.emplace_back(method, t);
  }

  Point fit(const Rule&, const Tallies& counts, int g) {
    const Point point = refusal ? Point::undefined(refusal) : models[g].fit(counts);
    centres[g] = point.remaining;
    return point;
  }

  void bound(Estimates& result, const Bounding& how) {
    add_bounds(result, int(models.size()), centres.data(), [&](int g, const Mask&) {
      return models[g].bounds(how.radius, how.with_lower, how.single);
    });
  }

  Real log_likelihood() const { return models.empty() ? not_a_number : models[0].log_likelihood; }

 private:
  Status refusal = ok;
  std::vector<LogLinear> models;
  Reals centres;
};

// A method that fits the lanes' reviews in turn.
class OneAtATime {
 public:
  OneAtATime(const Method& chosen, int reviewers, int)
      : method(chosen), fitter(method.make_fitter()) {
    review.reviewers = reviewers;
  }

  double effectiveness = 1;
  Real chance = 0;  // Of having found that share, in the last block, as `decide` has it.

  Estimates operator()(const Block& block) {
    Estimates result{0, 0, 0, 0, ok};
    for (int lane = 0; lane < block.count; ++lane) {
      const double found = block.pooled.found[lane];
      const double allowed =
          std::floor(found / std::max(effectiveness, 1e-200) * (1 + 1e-14)) - found;
      const Fitted fitted = fitter->estimate(read(block, lane), allowed);
      result.remaining[lane] = fitted.remaining;
      result.standard_error[lane] = fitted.standard_error;
      result.lower[lane] = fitted.lower;
      result.upper[lane] = fitted.upper;
      result.status[lane] = fitted.status;
      chance[lane] = fitted.chance;
    }
    return result;
  }

 private:
  const Review& read(const Block& block, int lane) {
    const auto groups = method.grouped ? std::span(block.groups) : std::span(&block.pooled, 1);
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

  const Method& method;
  std::unique_ptr<Fitter> fitter;
  Review review;
};

// It keeps its tables and working memory from block to block.
class Estimation {
 public:
  // For blocks like this one. The method must outlive it.
  Estimation(const Method& chosen, const Block& block) : method(chosen), way(choose(block)) {}

  Estimates operator()(const Block& block, bool with_lower) {
    return std::visit(
        [&]<class Chosen>(Chosen& fits) {
          if constexpr (std::is_same_v<Chosen, OneAtATime>)
            return fits(block);
          else
            return estimate_with(fits, method, block, with_lower);
        },
        way);
  }

  // Null for a method that gives no verdicts.
  OneAtATime* judge() { return std::get_if<OneAtATime>(&way); }

  // Of the log-linear model that was last fitted to ungrouped reviews.
  Real log_likelihood() const {
    if (const auto* const fits = std::get_if<ModelFits>(&way)) return fits->log_likelihood();
    return std::get<Fits<Family::conditional>>(way).log_likelihood();
  }

 private:
  using Way = std::variant<Fits<Family::closed_form>, Fits<Family::maximum>,
                           Fits<Family::conditional>, MixtureFits, ModelFits, OneAtATime>;

  Way choose(const Block& block) const {
    const auto make = [&](auto type) {
      return Way(type, method, block.pooled.reviewers, groups_of(method, block));
    };
    switch (family_of(method)) {
      case Family::closed_form:
        return make(std::in_place_type<Fits<Family::closed_form>>);
      case Family::maximum:
        return make(std::in_place_type<Fits<Family::maximum>>);
      case Family::conditional:
        return make(std::in_place_type<Fits<Family::conditional>>);
      default:
        if (method.make_fitter) return make(std::in_place_type<OneAtATime>);
        if (method.estimator == Estimator::mh_mixture) return make(std::in_place_type<MixtureFits>);
        return make(std::in_place_type<ModelFits>);
    }
  }

  const Method& method;
  Way way;
};

}  // namespace recapture::KERNELS
