// Binomial and Poisson variates, with another number of trials in each lane.
#pragma once

#include "formulas/random.hpp"

namespace recapture::KERNELS {

// Inversion, for a mean below 10.
inline Real binomial_by_search(Generator& random, const Real& n, double p, const Mask& wanted) {
  Real u = uniform(random.next(wanted));
  Real mass = exp(n * log1p(-p)), k = 0;
  Mask active = wanted & (u > mass);
  // The chance of passing 100 is below 1e-60; only rounding could carry a search that far.
  for (int i = 1; i <= 100 && any(active); ++i) {
    u -= mass;
    mass *= (n - (i - 1)) * (p / (1 - p) / i);
    k = select(active, i, k);
    active &= (u > mass) & (k < n);
  }
  return k;
}

// Hormann's transformed rejection (BTRS, 1993), for a mean of 10 or more.
inline Real binomial_by_rejection(Generator& random, const Real& n, double p, Mask active) {
  const Real spread = sqrt(n * p * (1 - p)), mode = floor((n + 1) * p);
  const Real b = 1.15 + 2.53 * spread, a = -0.0873 + 0.0248 * b + 0.01 * p;
  const Real squeeze = 0.92 - 4.2 / b, alpha = (2.83 + 5.1 / b) * spread;
  const Real hits = mode + 1, misses = n - mode + 1;
  const Real log_odds = log(misses * p / (hits * (1 - p)));
  const Real mode_error = stirling_error(hits).value + stirling_error(misses).value;
  Real result = 0;
  while (any(active)) {
    const Real u = uniform(random.next(active)) - 0.5;
    const Real v = uniform(random.next(active));
    const Real edge = 0.5 - abs(u), k = floor((2 * a / edge + b) * u + (n * p + 0.5));
    const Mask possible = active & (k >= 0) & (k <= n);
    Mask accepted = possible & (edge >= 0.07) & (v <= squeeze);
    if (const Mask unsure = possible & ~accepted; any(unsure)) {
      const Real offset = select(unsure, k - mode, 0), up = hits + offset, down = misses - offset;
      const Real log_mass = offset * log_odds - (up - 0.5) * divergence(up, hits, offset).log -
                            (down - 0.5) * divergence(down, misses, -offset).log + mode_error -
                            stirling_error(up).value - stirling_error(down).value;
      accepted |= unsure & (log(v * alpha / (a / (edge * edge) + b)) <= log_mass);
    }
    result = select(accepted, k, result);
    active &= ~accepted;
  }
  return result;
}

struct Drawn {
  Real number;
  Generator random;
};

// By value, so that a GPU can call it and still keep the caller's generator in registers.
NOINLINE Drawn draw_binomial(Generator random, Real n, double chance) {
  const double p = chance > 0.5 ? 1 - chance : chance;
  Real k = 0;
  const Mask large = n * p >= 10, small = (n * p > 0) & ~large;
  if (any(large)) k = binomial_by_rejection(random, select(large, n, 1e9), p, large);
  if (any(small)) k += binomial_by_search(random, select(small, n, 0), p, small);
  return {chance > 0.5 ? n - k : k, random};
}

INLINE Real binomial(Generator& random, const Real& n, double p) {
  const Drawn drawn = draw_binomial(random, n, p);
  random = drawn.random;
  return drawn.number;
}

// With this many trials the binomial is within 1e-21 of the Poisson.
inline Real poisson(Generator& random, double mean) {
  return binomial(random, 0x1p100, mean * 0x1p-100);
}

}  // namespace recapture::KERNELS
