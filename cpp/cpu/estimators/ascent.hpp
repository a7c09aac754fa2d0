// Newton's method for a maximum in several parameters, with another function in each lane.
#pragma once

#include <algorithm>

#include "formulas/tallies.hpp"

namespace recapture::KERNELS {

using Reals = std::vector<Real>;

class Ascent {
 public:
  explicit Ascent(int parameters)
      : size(parameters), storage(size * (size + 1) / 2 + 6 * size, Real(0)) {}

  const int size;
  Real value = 0;
  Real gain = 0;  // Twice what the next step should add to the value.

  Real* point() { return &storage[0]; }
  Real* gradient() { return point() + size; }
  Real* step() { return point() + 2 * size; }
  // Minus the second derivative, for j <= i.
  Real& information(int i, int j) { return storage[6 * size + i * (i + 1) / 2 + j]; }

  // Takes `step` as far as it beats `best`, and climbs from there until `gain` has been within
  // `tolerance` so many times. `evaluate` returns the value at `point`, and fills the gradient and
  // the information. They and `step` are left as at the last point. Returns the lanes that got
  // there.
  template <class Evaluate>
  Mask climb(Mask active, Real best, const Real& tolerance, int times, Evaluate evaluate) {
    Real *const from = point() + 3 * size, *const direction = point() + 4 * size;
    std::copy_n(point(), size, from);
    std::copy_n(step(), size, direction);
    Real share = 1, reach = 2, length = 0, close = 0;
    for (int iteration = 0; iteration < most_steps && any(active); ++iteration) {
      for (int i = 0; i < size; ++i) {
        point()[i] = select(active, from[i] + share * direction[i], point()[i]);
      }
      value = evaluate();
      factor();
      std::copy_n(gradient(), size, step());
      gain = solve(step());
      const Mask uphill = active & (value >= best - tolerance) & is_finite(value + gain);
      best = select(uphill, value, best);
      close = select(uphill & (gain <= tolerance), close + 1, close);
      reach = select(uphill, max(2 * share * length, 2), reach);
      length = select(uphill, 0, length);
      for (int i = 0; i < size; ++i) {
        from[i] = select(uphill, point()[i], from[i]);
        direction[i] = select(uphill, step()[i], direction[i]);
        length = max(abs(direction[i]), length);
      }
      share = select(uphill, min(reach / length, min(8 * share, 1)), 0.25 * share);
      share = select(uphill & (gain <= tolerance), min(reach / length, 1), share);
      active &= close < double(times);
    }
    return close >= double(times);
  }

  // Divides a vector by the information. Returns its product with the result.
  Real solve(Real* v) {
    const Real* const inverse = point() + 5 * size;
    Real product = 0;
    for (int i = 0; i < size; ++i) {
      Real rest = v[i];
      for (int j = 0; j < i; ++j) rest -= information(i, j) * v[j];
      v[i] = rest;
      product += rest * inverse[i] * rest;
    }
    for (int i = size - 1; i >= 0; --i) {
      Real rest = v[i] * inverse[i];
      for (int j = i + 1; j < size; ++j) rest -= information(j, i) * v[j];
      v[i] = rest;
    }
    return product;
  }

 private:
  // Far more than the 40 or so that it takes a parameter to run off to infinity.
  static constexpr int most_steps = 500;

  // As L D L', in place. A negative pivot is mirrored, so that a step always leads uphill.
  void factor() {
    Real* const inverse = point() + 5 * size;
    for (int i = 0; i < size; ++i) {
      Real* const row = &information(i, 0);
      for (int j = 1; j < i; ++j) {
        Real rest = row[j];
        for (int k = 0; k < j; ++k) rest -= row[k] * information(j, k);
        row[j] = rest;
      }
      Real pivot = row[i];
      for (int j = 0; j < i; ++j) {
        const Real scaled = row[j] * inverse[j];
        pivot -= row[j] * scaled;
        row[j] = scaled;
      }
      inverse[i] = 1 / max(abs(pivot), 1e-100);
    }
  }

  Reals storage;
};

}  // namespace recapture::KERNELS
