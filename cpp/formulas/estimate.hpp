// From a block of tallies to estimates with bounds, for every method with a review in each lane.
#pragma once

#include "formulas/estimators/coverage.hpp"
#include "formulas/estimators/detection_profile.hpp"
#include "formulas/estimators/jackknife.hpp"
#include "formulas/estimators/joint_bound.hpp"
#include "formulas/estimators/two_reviewers.hpp"

namespace recapture::KERNELS {

struct Estimates {
  Real remaining, standard_error, lower, upper, status;
};

// Each family of estimators is a `Fits`, which keeps its working memory from block to block. It has
// `fit(rule, tallies, group)` and, if it offers likelihood-ratio bounds, `bound`.
enum class Family { closed_form, maximum, conditional, iterative };
template <Family>
class Fits;

constexpr Family family_of(const Rule& rule) {
  switch (rule.estimator) {
    case Estimator::m0_mle:
    case Estimator::mt_mle:
      return Family::maximum;
    case Estimator::loglinear:
      return rule.option || rule.interacts ? Family::iterative : Family::conditional;
    case Estimator::mh_mixture:
    case Estimator::bayes:
      return Family::iterative;
    default:
      return Family::closed_form;
  }
}

struct Bounding {
  int groups;
  double radius;
  bool with_lower, single;  // As for `likelihood_bounds`.
};

template <>
class Fits<Family::closed_form> {
 public:
  Fits(const Rule& rule, int t, int)
      : jackknife(rule.estimator == Estimator::mh_jackknife ? t : 0, rule.option),
        profile(rule.estimator == Estimator::dpm ? t : 0) {}

  INLINE Point fit(const Rule& rule, const Tallies& counts, int) {
    switch (rule.estimator) {
      case Estimator::mh_ichao:
        return improved_chao(counts);
      case Estimator::mh_ice:
        return incidence_coverage(counts);
      case Estimator::mh_jackknife:
        return jackknife(counts);
      case Estimator::mt_chao:
        return chao_mt(counts);
      case Estimator::mh_chao:
        return chao_mh(counts);
      case Estimator::mh_chao2:
        return chao2(counts);
      case Estimator::mh_chao2_corrected:
        return chao2_corrected(counts);
      case Estimator::mth_chao:
        return chao_mth(counts, rule.option);
      case Estimator::lincoln_petersen:
        return lincoln_petersen(counts);
      case Estimator::chapman:
        return chapman(counts);
      case Estimator::dpm:
        return profile(counts);
      default:
        return Point::undefined(failed);
    }
  }

 private:
  Jackknife jackknife;
  DetectionProfile profile;
};

template <>
class Fits<Family::maximum> {
 public:
  Fits(const Rule& rule, int t, int groups)
      : likelihoods(groups, Likelihood(t, rule.estimator == Estimator::m0_mle)) {}

  INLINE Point fit(const Rule&, const Tallies& counts, int g) { return likelihoods[g].fit(counts); }

  INLINE void bound(Estimates& result, const Bounding& how) const {
    const Mask wanted = is_finite(result.remaining);
    if (!any(wanted)) return;
    if (how.groups > 1) {
      result.upper = result.remaining + JointUpperBound(likelihoods, how.radius)(wanted);
      if (how.with_lower) result.lower = joint_lower_bound(likelihoods, how.radius, wanted);
    } else {
      const auto ends =
          likelihood_bounds(likelihoods[0], how.radius, wanted, how.with_lower, how.single);
      result.lower = ends[0];
      result.upper = ends[1];
    }
  }

 private:
  PerGroup<Likelihood> likelihoods;
};

// The groups' distances to their bounds add as independent errors do. `bounds(g)` gives one's own.
template <class Bounds>
INLINE void add_bounds(Estimates& result, int groups, const Real* centres, Bounds bounds) {
  Real below = 0, above = 0;
  for (int g = 0; g < groups; ++g) {
    const Mask wanted = is_finite(centres[g]);
    const auto ends = bounds(g, wanted);
    const Real down = select(wanted, max(centres[g] - ends[0], 0), 0),
               up = select(wanted, max(ends[1] - centres[g], 0), 0);
    below += down * down;
    above += up * up;
  }
  result.lower = max(result.remaining - sqrt(below), 0);
  result.upper = result.remaining + sqrt(above);
}

// A log-linear model with neither interactions nor heterogeneity.
template <>
class Fits<Family::conditional> {
 public:
  Fits(const Rule& rule, int t, int groups)
      : conditional(t, rule.equal_reviewers), likelihoods(groups, conditional), centres(groups) {}

  INLINE Point fit(const Rule&, const Tallies& counts, int g) {
    likelihoods[g].fit(counts);
    const Point point = (conditional = likelihoods[g]).fit_conditionally();
    centres[g] = point.remaining;
    return point;
  }

  INLINE void bound(Estimates& result, const Bounding& how) const {
    add_bounds(result, how.groups, &centres[0], [&](int g, const Mask& wanted) {
      return likelihood_bounds(likelihoods[g], how.radius, wanted, how.with_lower, how.single);
    });
  }

  Real log_likelihood() const { return conditional.conditional_level(); }

 private:
  Likelihood conditional;
  PerGroup<Likelihood> likelihoods;
  PerGroup<Real> centres;
};

INLINE int groups_of(const Rule& rule, const Block& block) {
  return rule.grouped ? int(block.groups.size()) : 1;
}

// Adds up the groups that found anything.
template <class Chosen>
INLINE Point combine(Chosen& fits, const Rule& rule, const Block& block) {
  constexpr double rounding = 1e-9;  // Anything smaller is a zero that did not quite cancel.
  Point sum{0, 0};
  for (int g = 0; g < groups_of(rule, block); ++g) {
    const Tallies& counts = rule.grouped ? block.groups[g] : block.pooled;
    const Point point = fits.fit(rule, counts, g);
    const Mask empty = counts.found == 0;
    sum.remaining += select(empty | (point.remaining < rounding), 0, point.remaining);
    sum.variance += select(empty | (point.variance < rounding), 0, point.variance);
    const Real status = select(point.remaining < -rounding, below_found, point.status);
    sum.status = max(sum.status, select(empty, ok, status));
  }
  sum.status = select((sum.status == ok) & (sum.variance == 0), zero_variance, sum.status);
  sum.status = select(sum.variance != sum.variance, max(sum.status, needs_matrix), sum.status);
  return sum.fail(block.pooled.found == 0, nothing_found, not_a_number);
}

INLINE void bound_by_variance(Estimates& result, const Rule& rule, const Real& variance) {
  const Real remaining = result.remaining, margin = rule.z * result.standard_error;
  result.lower = max(0, remaining - margin);
  result.upper = remaining + margin;
  if (rule.bound == Bound::wald) return;
  const Mask positive = (remaining > 0) & (variance > 0);
  const Real factor = exp(rule.z * sqrt(log1p(variance / (remaining * remaining))));
  result.lower = select(positive, remaining / factor, result.lower);
  result.upper = select(positive, remaining * factor, result.upper);
}

// Sweeps do without the lower bound, which costs as much as the upper one.
template <class Chosen>
INLINE Estimates estimate_with(Chosen& fits, const Rule& rule, const Block& block,
                               bool with_lower) {
  if (block.pooled.reviewers < 2)
    return {not_a_number, not_a_number, not_a_number, not_a_number, too_few_reviewers};
  const Point point = combine(fits, rule, block);
  const Mask finite = is_finite(point.remaining);
  Estimates result{point.remaining, sqrt(point.variance), 0, 0, point.status};
  if (rule.bound != Bound::likelihood_ratio) {
    bound_by_variance(result, rule, point.variance);
  } else if constexpr (requires { &Chosen::bound; }) {
    fits.bound(result,
               {groups_of(rule, block), rule.radius, with_lower, lanes > 1 && block.count == 1});
  }
  result.upper = select(finite, result.upper, result.remaining);
  result.lower = select(finite, result.lower, min(0, result.remaining));
  return result;
}

}  // namespace recapture::KERNELS
