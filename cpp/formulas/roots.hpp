// A safeguard around Newton-like steps.
#pragma once

#include "lanes/packs.hpp"

namespace recapture::KERNELS {

struct Step {
  Mask beyond;  // The root is above the point just tried.
  Real next;
  Mask last;  // `next` is accurate enough to be the answer.
};

// Finds a root in [0, high] in the active lanes, where `high` may be infinite. `step(x, active)`
// proposes each move; one that leaves the bracket is replaced by bisection, or by growth.
template <class Propose>
INLINE Real find_root(Real x, Real high, Mask active, Propose step) {
  Real low = 0;
  // Bisection alone would reach the rounding error long before this limit.
  for (int iteration = 0; iteration < 200 && any(active); ++iteration) {
    const Step proposal = step(x, active);
    low = select(proposal.beyond, x, low);
    high = select(proposal.beyond, high, x);
    const Mask inside = (proposal.next >= low) & (proposal.next <= high) & is_finite(proposal.next);
    const Real fallback = select(high < infinity, 0.5 * (low + high), 4 * x + 1);
    x = select(active, select(inside | proposal.last, proposal.next, fallback), x);
    active &= ~proposal.last & (high - low > 1e-14 * low);
  }
  return x;
}

}  // namespace recapture::KERNELS
