// What each node expects of a review by so many reviewers. None of it depends on what they found,
// so it is built once, and a log-likelihood is then a sum of its rows.
#pragma once

#include "cpu/bayes/lattice.hpp"

namespace recapture::KERNELS {

// A single defect's ease, which reaches 4.5 of the widest SDs past the nodes' means.
constexpr int ease_margin = 81;
constexpr Lattice defect_levels{ease_levels.at(-ease_margin), ease_levels.step, 264};

// Averages a function of a defect's ease over each node's defects.
inline Reals at_nodes(const Reals& by_ease) {
  static const auto& bells = immortal([] {
    std::array<Doubles, spread_levels.count> each;
    for (int s = 0; s < spread_levels.count; ++s) {
      each[s] = bell(difficulty_sd_at(s) / ease_levels.step, difficulty_reach);
    }
    return each;
  }());
  Reals means(node_packs);
  for (int s = 0; s < spread_levels.count; ++s) {
    blur(doubles(by_ease) + ease_margin, bells[s], &means[s * ease_levels.packs()]);
  }
  return means;
}

// The SD of this panel's skills, to the nearest quarter: the prior's, moved towards what the
// reviewers' counts show by as much as they are sure.
inline double skill_sd_of(const Review& review, double reviewer_sd) {
  const double usual = reviewer_sd * reviewer_sd;
  double finds = 0, disagreement = 0, variance = usual, t = 0;
  for (const Group& group : review.groups) {
    if (group.panels.empty()) continue;
    t = group.panels[0];
    for (int k = 1; k <= t; ++k) {
      finds += k * group.frequencies[k - 1];
      disagreement += k * (t - k) * group.frequencies[k - 1];
    }
  }
  if (review.squares && disagreement) {
    const double information = disagreement / (t * (t - 1));
    // From 0 for equal counts, to 1 if one reviewer made every find.
    const double imbalance =
        std::sqrt(std::max(0., review.squares - finds * finds / t) / (t * (t - 1))) / information;
    const double shown = std::sqrt(t) / 2 * log_of(2 / (1 - std::min(imbalance, 0.99)) - 1);
    const double trust = usual / (usual + 1 / information);
    variance = trust * trust * shown * shown + trust / information;
  }
  return std::min(std::floor(4 * std::sqrt(variance) + 0.5) / 4, 2.);
}

class Design {
 public:
  // `panels` has the number of reviewers in each round, and `skill_sd` is their own SD.
  Design(const bayes::Belief& belief, const std::vector<int>& panels, double skill_sd)
      : reviewers(std::accumulate(panels.begin(), panels.end(), 0)),
        ease(ease_levels, logit(of_kinds(belief, &bayes::Kind::detection)), panel_sd(belief)),
        spread(spread_levels,
               logit(of_kinds(belief, &bayes::Kind::difficulty_sd) / most_difficulty_sd),
               of_kinds(belief, &bayes::Kind::difficulty_sd_spread)),
        kind_weights(of_kinds(belief, &bayes::Kind::weight)),
        unfound(defect_levels.packs(), Real(1)),
        one_misses(defect_levels.packs(), Real(0)) {
    for (const int size : panels) add_round(size, skill_sd);
    condition_on_being_found();
    for (int node = 0; node < node_packs * lanes; ++node) {
      doubles(prior)[node] = sum(prior_by_kind(node)) + 1e-200;
    }
    for (int p = 0; p < node_packs; ++p) log_prior[p] = log(prior[p]);
  }

  INLINE Real prior_but_ease(int level) const { return kind_weights * spread.mass[level]; }
  INLINE Real prior_by_kind(int node) const {
    return prior_but_ease(spread_of(node)) * ease.mass[ease_of(node)];
  }

  // The number of defects in each class.
  Doubles classify(const Doubles& frequencies) const {
    Doubles counts(log_chances.size());
    for (std::size_t k = 0; k < classes.size(); ++k) counts[classes[k]] += frequencies[k];
    return counts;
  }

  // `total` becomes `start` plus the log-likelihood times `power`. Returns its highest value.
  double add_log_likelihood(const Doubles& counts, double power, const Reals& start,
                            Reals& total) const {
    constexpr int tile = ease_levels.packs();
    Real tops = -infinity;
    for (int base = 0; base < node_packs; base += tile) {
      Real heights[tile];
      UNROLL_CONSTANT for (int p = 0; p < tile; ++p) heights[p] = start[base + p];
      for (std::size_t c = 0; c < counts.size(); ++c) {
        if (counts[c] == 0) continue;
        const Real weight = power * counts[c], *const row = &log_chances[c][base];
        UNROLL_CONSTANT for (int p = 0; p < tile; ++p) heights[p] += weight * row[p];
      }
      UNROLL_CONSTANT for (int p = 0; p < tile; ++p) tops = max(tops, total[base + p] = heights[p]);
    }
    return largest({&tops, 1});
  }

  // The new defects that more reviewers would find, for each defect found so far. The next finds
  // are most like the single ones, so their rate follows any surplus or lack of those.
  Reals gains(const Doubles& counts, double extra) const {
    constexpr double steadiness = 2;
    Reals caught(defect_levels.packs());
    for (int p = 0; p < defect_levels.packs(); ++p) {
      caught[p] = unfound[p] * (1 - exp(extra * log(one_misses[p])));
    }
    Reals result = at_nodes(caught);
    for (int p = 0; p < node_packs; ++p) {
      const Real rate =
          (counts[0] + steadiness) / (sum(counts) * exp(log_chances[0][p]) + steadiness);
      const Real share = min(result[p] / (found[p] * odds[p]), 1 - 1e-6);
      result[p] = odds[p] * (1 - exp(rate * log1p(-share)));
    }
    return result;
  }

  const int reviewers;
  const Rounded ease, spread;
  std::vector<Reals> log_chances;  // Of each class, for a defect that was found.
  // At each node: the log chance of any class but the first, the odds of being missed, and their
  // position among the odds' levels.
  Reals log_several = Reals(node_packs), odds = Reals(node_packs), position = Reals(node_packs);
  Reals prior = Reals(node_packs), log_prior = Reals(node_packs);

 private:
  Real panel_sd(const bayes::Belief& belief) const {
    const Real sd = of_kinds(belief, &bayes::Kind::detection_sd);
    return sqrt(sd * sd + belief.reviewer_sd * belief.reviewer_sd / reviewers);
  }

  // Each number of finders up to 8 is a class. Beyond that, a class spans half as much again in
  // the odds of a reviewer being among the finders.
  void add_classes(int t) {
    for (int k = 1, start = 0; k <= t; ++k) {
      if (k <= 8 || 2 * k * (t + 1 - start) >= 3 * start * (t + 1 - k)) {
        log_chances.emplace_back(defect_levels.packs(), Real(0));
        start = k;
      }
      classes.push_back(int(log_chances.size()) - 1);
    }
  }

  // Skills are evenly spaced. Until all rounds are in, `log_chances` holds chances, by ease.
  void add_round(int t, double skill_sd) {
    add_classes(t);
    const double gap = skill_sd * std::sqrt(12. / (t * (t + 1)));
    Reals finders(t + 1);
    for (int p = 0; p < defect_levels.packs(); ++p) {
      finders[0] = unfound[p];
      for (int j = 0; j < t; ++j) {
        const Real chance = exp(defect_levels.pack(p) + gap * (j - (t - 1) / 2.));
        const Real miss = 1 / (1 + chance), hit = chance * miss;
        finders[j + 1] = 0;
        // The small term keeps one defect that fits nowhere from ruling out every node.
        for (int k = j + 1; k > 0; --k)
          finders[k] = finders[k] * miss + finders[k - 1] * hit + 1e-100;
        finders[0] = finders[0] * miss + 1e-100;
        one_misses[p] += miss / reviewers;
      }
      unfound[p] = finders[0];
      for (int k = 1; k <= t; ++k)
        log_chances[classes[classes.size() - t + k - 1]][p] += finders[k];
      heartbeat(Index{t} * t);
    }
  }

  void condition_on_being_found() {
    Reals several(node_packs, Real(1e-100));
    for (std::size_t c = 0; c < log_chances.size(); ++c) {
      log_chances[c] = at_nodes(log_chances[c]);
      for (int p = 0; c && p < node_packs; ++p) several[p] += log_chances[c][p];
    }
    const Reals missed = at_nodes(unfound);
    for (int p = 0; p < node_packs; ++p) {
      found[p] = several[p] + log_chances[0][p];
      for (Reals& row : log_chances) row[p] = log(row[p] / found[p]);
      log_several[p] = log(several[p] / found[p]);
      odds[p] = missed[p] / found[p];
      position[p] = odds_levels.position(log(odds[p]));
    }
  }

  Real kind_weights;
  std::vector<int> classes;   // Of each entry of the frequencies.
  Reals unfound, one_misses;  // By a defect's ease.
  Reals found = Reals(node_packs);
};

}  // namespace recapture::KERNELS
