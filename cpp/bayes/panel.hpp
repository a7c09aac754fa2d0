// The reviewers' side of the model: their skills c_j, relative to the panel's mean.
//
// Given how many reviewers found a defect, who they were does not depend on its difficulty
// (Rasch). So the skills are fitted first. All that the rest of the model needs of them is gamma_k,
// the sum of exp(sum of c_j) over every set of k reviewers.
#pragma once

#include <algorithm>
#include <numeric>

#include "../math.hpp"
#include "api.hpp"

namespace recapture::KERNELS {

using Doubles = std::vector<double>;

inline double sum(const Doubles& values) {
  return std::accumulate(values.begin(), values.end(), 0.);
}
inline double dot(const Doubles& a, const Doubles& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.);
}
inline void centre(Doubles& values) {
  const double mean = sum(values) / double(values.size());
  for (double& value : values) value -= mean;
}

// ln gamma_k and gamma_k / gamma_(k-1), for k = 0..t.
struct Gamma {
  Doubles logs, ratios;
};

struct Panel {
  std::vector<Gamma> gammas;  // One or two, equally likely.
  double squares;             // The expected sum of c_j^2.
};

class PanelFitter {
 public:
  PanelFitter(int reviewers, double reviewer_sd)
      : t(reviewers), precision(1 / (reviewer_sd * reviewer_sd)) {
    for (Doubles* values : {&skills, &odds, &ratios, &inverses, &shares}) values->resize(t);
  }

  Panel operator()(const Group& group) {
    if (sum(group.per_reviewer) == 0) {
      skills.assign(t, 0);
      return expand(Doubles(t, 0));
    }
    find_skills(group.frequencies, group.per_reviewer);
    return expand(group.frequencies);
  }

 private:
  // Newton's method, with the Hessian's diagonal damped enough to stand for the whole.
  void find_skills(const Doubles& f, const Doubles& finds) {
    const double found = sum(f), damping = t == 2 ? 2 : 1.5;
    for (int j = 0; j < t; ++j) skills[j] = std::log((finds[j] + 1) / (found - finds[j] + 1));
    centre(skills);
    for (int round = 0; round < 50; ++round) {
      set_ratios();
      double largest = 0, step = 0;
      for (int j = 0; j < t; ++j) {
        if (j == 0 || finds[j] != finds[j - 1]) {
          set_shares(j);
          const double slope = finds[j] - dot(f, shares) - precision * skills[j];
          step = std::clamp(slope / (damping * information(f) + precision), -1., 1.);
        }
        skills[j] += step;
        largest = std::max(largest, std::abs(step));
      }
      centre(skills);
      if (largest < 1e-4) break;
    }
  }

  // The mean of ln gamma_k to second order. Where it matters, two values instead: one standard
  // deviation either way in the direction that makes the panel more uneven.
  Panel expand(const Doubles& f) {
    set_ratios();
    Doubles variances(t), mean_less_mode(t), slopes(t), direction(t), mean(t), doubt(t);
    for (int j = 0; j < t; ++j) {
      set_shares(j);
      double skew = 0;
      for (int k = 0; k < t; ++k) skew += f[k] * bend(k) * (1 - 2 * shares[k]);
      variances[j] = 1 / (information(f) * t / (t - 1) + precision);
      mean_less_mode[j] = -variances[j] * variances[j] * skew / 2;
      slopes[j] = sum(shares) / t;
    }
    centre(mean_less_mode);
    centre(slopes);
    for (int j = 0; j < t; ++j) direction[j] = variances[j] * slopes[j];
    centre(direction);
    const double length = std::sqrt(std::max(dot(slopes, direction), 1e-20));
    for (int j = 0; j < t; ++j) {
      set_shares(j);
      for (int k = 0; k < t; ++k) {
        mean[k] += shares[k] * mean_less_mode[j] + bend(k) * variances[j] / 2;
        doubt[k] += shares[k] * direction[j] / length;
      }
    }
    const double squares = dot(skills, skills) + sum(variances) * (t - 1) / t;
    if (std::ranges::none_of(doubt, [](double d) { return std::abs(d) > 0.1; })) {
      return {{gamma(mean, doubt, 0)}, squares};
    }
    return {{gamma(mean, doubt, -1), gamma(mean, doubt, 1)}, squares};
  }

  Gamma gamma(const Doubles& mean, const Doubles& doubt, double sign) const {
    Gamma result{Doubles(t + 1), Doubles(t + 1)};
    double at_mode = 0;
    for (int k = 1; k <= t; ++k) {
      at_mode += std::log(ratios[k - 1]);
      result.logs[k] = at_mode + mean[k - 1] + sign * doubt[k - 1];
      result.ratios[k] = std::exp(result.logs[k] - result.logs[k - 1]);
    }
    return result;
  }

  // Adds a reviewer at a time. gamma_k itself would overflow.
  void set_ratios() {
    for (int j = 0; j < t; ++j) {
      const double one = odds[j] = std::exp(skills[j]);
      ratios[j] = 0;
      for (int k = j; k > 0; --k) {
        ratios[k] = (ratios[k] + one) * ratios[k - 1] / (ratios[k - 1] + one);
      }
      ratios[0] += one;
    }
    for (int k = 0; k < t; ++k) inverses[k] = 1 / ratios[k];
    heartbeat(Index{t} * t * 4);
  }

  // shares[k] is the chance that reviewer j is among a defect's k + 1 finders. The recurrence runs
  // from whichever end makes its rounding errors shrink.
  void set_shares(int j) {
    int turn = 0;
    for (double share = 0; turn < t && odds[j] < ratios[turn]; ++turn) {
      share = shares[turn] = (1 - share) * (odds[j] * inverses[turn]);
    }
    const double against = 1 / odds[j];
    double share = 1;
    for (int k = t - 1; k >= turn; --k) {
      shares[k] = share;
      share = 1 - share * (ratios[k] * against);
    }
  }

  double bend(int k) const { return shares[k] * (1 - shares[k]); }

  double information(const Doubles& f) const {
    double total = 0;
    for (int k = 0; k < t; ++k) total += f[k] * bend(k);
    return total;
  }

  int t;
  double precision;
  Doubles skills, odds, ratios, inverses, shares;
};

}  // namespace recapture::KERNELS
