// What every classical estimator returns.
#pragma once

#include "formulas/math.hpp"
#include "formulas/tallies.hpp"

namespace recapture::KERNELS {

// Estimators give the remainder rather than the total, which would lose it in rounding.
struct Point {
  Real remaining, variance;
  Real status = ok;

  INLINE Point& fail(const Mask& where, Status reason, const Real& value) {
    remaining = select(where, value, remaining);
    variance = select(where, value, variance);
    status = select(where, reason, status);
    return *this;
  }

  static Point undefined(Status reason) { return {not_a_number, not_a_number, reason}; }
};

}  // namespace recapture::KERNELS
