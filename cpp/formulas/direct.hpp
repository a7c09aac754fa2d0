// The tallies of many equal defects, drawn without the trials.
//
// The reviewers take turns. Before a turn the defects stand in classes: not yet found, found by
// one given reviewer, or found by k >= 2. One binomial draw for each class says how many of it the
// next reviewer finds, so the cost is about t^2 draws whatever the number of defects.
#pragma once

#include "formulas/binomial.hpp"
#include "formulas/tallies.hpp"

namespace recapture::KERNELS {

// The classes do not fix the pairwise overlaps, so the second pass gives their means given the
// classes' sizes.
inline void draw_directly(Generator& random, Real unfound, const Chance* chances, Tallies& out,
                          Pass pass) {
  struct Class {
    Real size = 0, weight = 0;  // `weight` sums over the members.
  };
  const int t = out.reviewers;
  struct Reviewer : Class {  // With the defects that nobody else found.
    Real finds;
  };
  PerReviewer<Reviewer> singles(t);
  PerReviewer<Class, 1, 1> shared(t + 1);
  Real squares = 0;
  UNROLL for (int j = 0; j < t; ++j) singles[j].finds = out.per_reviewer()[j];
  ROLLED for (int j = 0; j < t; ++j) {
    const Real weight = singles[j].finds;
    Real finds = 0;
    const auto promote = [&](Class& from, Class& to) {
      const Real number = binomial(random, from.size, chances[j].p);
      if (pass == Pass::weigh) {
        const Real carried = from.weight * (number / max(from.size, 1));
        squares += weight * (2 * carried + number * weight);
        from.weight -= carried;
        to.weight += carried + number * weight;
      }
      from.size -= number;
      to.size += number;
      finds += number;
    };
    ROLLED for (int k = j; k >= 2; --k) promote(shared[k], shared[k + 1]);
    ROLLED for (int first = 0; first < j; ++first) promote(singles[first], shared[2]);
    Class fresh{unfound};
    promote(fresh, singles[j]);
    unfound = fresh.size;
    singles[j].finds = finds;
    heartbeat(16 * j * lanes);
  }
  UNROLL for (int j = 0; j < t; ++j) {
    shared[1].size += singles[j].size;
    shared[1].weight += singles[j].weight;
    if (pass != Pass::count) continue;
    out.per_reviewer()[j] += singles[j].finds;
    out.alone()[j] += singles[j].size;
  }
  UNROLL for (int k = 1; k <= t; ++k) {
    if (pass != Pass::weigh) out.frequencies(pass)[k - 1] += shared[k].size;
    if (pass == Pass::weigh) out.overlap()[k - 1] += shared[k].weight;
  }
  if (pass == Pass::weigh) out.overlap()[t] += squares;
}

}  // namespace recapture::KERNELS
