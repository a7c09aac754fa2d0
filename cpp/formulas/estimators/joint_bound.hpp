// Likelihood-ratio bounds on the sum of several groups' remainders.
#pragma once

#include "formulas/estimators/likelihood_bound.hpp"

namespace recapture::KERNELS {

// Below their peaks the log-likelihoods are concave, so the best split gives them equal scores.
inline Real joint_lower_bound(const PerGroup<Likelihood>& groups, double radius, Mask wanted) {
  Real fall_to_zero = 0, spread = 0, sum = 0;
  for (const Likelihood& group : groups) {
    const Mask inside = group.usable & (group.peak > 0);
    fall_to_zero += select(inside, group.at(-group.peak).fall, 0);
    spread -= select(inside, 1 / group.peak_bends[0], 0);
  }
  wanted &= fall_to_zero > 0.5 * radius * radius;
  const Real start = select(wanted, radius / sqrt(spread), 0);
  find_root(start, infinity, wanted, [&](const Real& tilt, const Mask& active) {
    Real remaining = 0, fall = 0, give = 0;
    for (const Likelihood& group : groups) {
      const Mask inside = active & group.usable & (group.peak > 0);
      const Real x = group.solve_score(group.peak, tilt, inside);
      const Likelihood::Shape shape = group.at(x - group.peak);
      remaining += select(inside, x, 0);
      fall += select(inside, shape.fall, 0);
      give -= select(inside & (x > 0), 1 / shape.curvature, 0);
    }
    // The sum moves by 1 / score for each unit of fall, which leaves an error of second order.
    const Real score = log1p(tilt), r = sqrt(2 * fall), spare = 0.5 * radius * radius - fall;
    sum = select(active, remaining - spare / score, sum);
    const Real step = (radius - r) * r / (score * give) * (1 + tilt);
    return Step{spare > 0, tilt + step, abs(step) <= 1e-6 * tilt};
  });
  return select(wanted, max(sum, 0), 0);
}

// Let group g reach X_g(r) above its peak when its likelihood falls by r^2 / 2. The upper bound is
// the maximum of sum X_g(r_g) on the sphere |r| = radius. It can have several local maxima,
// because a likelihood turns convex in its tail, but at most one group is there at any of them.
class JointUpperBound {
 public:
  JointUpperBound(const PerGroup<Likelihood>& likelihoods, double sphere)
      : groups(likelihoods), radius(sphere), shares(groups.size()) {}

  // The distance above the sum of the peaks.
  Real operator()(const Mask& wanted) {
    for (int g = 0; g < int(groups.size()); ++g) shares[g].r = guess_reach(groups[g], radius, 1);
    Real best = climb(wanted);
    // By Lagrangian duality that maximum is global if each X_g, against its fall, stays below its
    // tangent there. Otherwise we climb again from each group that might lead a better one.
    Mask convex(false);
    for (const Share& share : shares) convex |= (share.reach.curvature >= price) & (share.r > 1e-3);
    for (int g = 0; g < int(groups.size()); ++g) {
      Share& share = shares[g];
      const Real unused = 0.5 * (radius * radius - share.r * share.r);
      const Real fall = groups[g].at(share.reach.distance + price * unused).fall;
      share.suspect =
          wanted & groups[g].usable & (unused > 1e-9) & (convex | (fall < 0.5 * radius * radius));
    }
    for (const Share& leader : shares) {
      if (!any(leader.suspect)) continue;
      for (Share& share : shares) share.r = &share == &leader ? 1 : 0.01;
      best = select(leader.suspect, max(climb(leader.suspect), best), best);
    }
    return best;
  }

 private:
  struct Share {
    Real r, evaluated, from, step;
    Reach reach;
    Mask suspect;
  };

  // Newton's method on the sphere, with a shorter step wherever one has led downhill.
  Real climb(Mask active) {
    Real best = 0;
    for (int iteration = 0; iteration < 200 && any(active); ++iteration) {
      const Real height = evaluate(active, iteration == 0);
      const Mask uphill = height >= best * (1 - 1e-10);
      // Where the surface is not concave, Newton's step would seek a saddle, so we mirror it.
      const Mask concave = is_concave();
      const auto stiffness = [&](const Share& share) {
        const Real value = price - share.reach.curvature;
        return select(concave, value, max(abs(value), 1e-9 * price));
      };
      const auto pull = [&](const Share& share) { return share.reach.slope - price * share.r; };
      Real along = 0, norm = 0, gain = 0;
      for (const Share& share : shares) {
        const Real give = share.r / stiffness(share);
        along += give * pull(share);
        norm += give * share.r;
      }
      Mask moving(false);
      Real longest = 0;
      for (Share& share : shares) {
        const Real step = (pull(share) - share.r * (along / norm)) / stiffness(share);
        gain += 0.5 * pull(share) * step;
        moving |= abs(step) > 1e-6 * share.r;
        share.from = select(uphill, share.r, share.from);
        share.step = select(uphill, step, 0.25 * share.step);
        longest = max(abs(share.step), longest);
      }
      const Mask summit = uphill & concave & (gain <= 1e-9 * height);
      best = select(active & uphill, height + select(summit, gain, 0), best);
      active &= ~(summit | (uphill & ~moving));
      const Real trust = min(0.12 * radius / longest, 1);  // A long step could leap over a maximum.
      for (Share& share : shares) {
        share.step *= trust;
        share.r = select(active, max(share.from + share.step, 1e-3 * share.from), share.r);
      }
    }
    return best;
  }

  // Along the sphere, which can outweigh one convex group.
  Mask is_concave() const {
    Real bent = 0, norm = 0;
    for (const Share& share : shares) {
      const Real stiffness = price - share.reach.curvature;
      bent += select(stiffness <= 0, 1, 0);
      norm += share.r * share.r / stiffness;
    }
    return (bent == 0) | ((bent == 1) & (norm < 0));
  }

  // Moves to the sphere, and returns the sum there.
  Real evaluate(const Mask& active, bool first) {
    Real squares = 0, height = 0, outward = 0;
    for (int g = 0; g < int(groups.size()); ++g) {
      squares += select(groups[g].usable, shares[g].r * shares[g].r, 0);
    }
    const Real scale = radius / sqrt(squares);
    for (int g = 0; g < int(groups.size()); ++g) {
      Share& share = shares[g];
      const Mask used = active & groups[g].usable;
      // A smaller fall would be lost in rounding.
      share.r = select(active, select(used, max(share.r * scale, 1e-5), 0), share.r);
      const Real moved = share.r - share.evaluated;
      const Mask near = first ? Mask(false) : abs(moved) < 0.3 * share.r;
      Real guess =
          share.reach.distance + moved * (share.reach.slope + 0.5 * moved * share.reach.curvature);
      if (any(used & ~near)) guess = select(near, guess, guess_reach(groups[g], share.r, 1));
      const Reach now = reach(groups[g], share.r, 1, used, guess);
      share.evaluated = share.r;
      share.reach = {select(active, now.distance, share.reach.distance), now.slope,
                     select(active, now.curvature, share.reach.curvature)};
      height += now.distance;
      outward += now.slope * share.r;
    }
    price = select(active, outward / (radius * radius), price);
    heartbeat(Index(groups.size()) * groups[0].reviewers() * lanes * 4);
    return height;
  }

  const PerGroup<Likelihood>& groups;
  double radius;
  PerGroup<Share> shares;
  Real price = 0;  // The Lagrange multiplier: remainder gained for each unit of fall.
};

}  // namespace recapture::KERNELS
