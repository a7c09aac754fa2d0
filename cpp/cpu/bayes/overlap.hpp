// What the overlap says about the defects that such reviewers can see.
#pragma once

#include <map>
#include <utility>

#include "cpu/bayes/design.hpp"

namespace recapture::KERNELS {

// One account of the overlap. The weights of all add up to 1.
struct Atom {
  const Design* design;
  int node;
  double weight;    // Over the node's prior, so that `by_kind` is a product.
  double position;  // Of the odds of being missed.
  double gain;      // As `Design::gains`.

  INLINE Real by_kind() const { return weight * design->prior_by_kind(node); }
};

// Those at a pack of nodes. A lane of no weight holds none.
struct AtomPack {
  const Design* design;
  int pack;
  Real weight, position, gain;
};

struct Atoms {
  template <class Visit>
  INLINE void each(Visit visit) const {
    for (const AtomPack& some : packs) {
      for (int lane = 0; lane < lanes; ++lane) {
        if (some.weight[lane] == 0) continue;
        visit(Atom{some.design, some.pack * lanes + lane, some.weight[lane], some.position[lane],
                   some.gain[lane]});
      }
    }
  }

  // Adds each kind's weight to the levels of the odds. It is most of the work of a fit.
  void spread(Real* levels) const {
    for (const AtomPack& some : packs) {
      const int first = some.pack * lanes;
      const Real common = some.design->prior_but_ease(spread_of(first));
      const Real* const eases = &some.design->ease.mass[ease_of(first)];
      const Real below = floor(some.position), upper = some.weight * (some.position - below);
      const Real lower = some.weight - upper;
      const Word places = bits(below + 0x1p52);
      UNROLL_CONSTANT for (int lane = 0; lane < lanes; ++lane) {
        Real* const level = levels + std::uint32_t(places[lane]);
        const Real prior = common * eases[lane];
        level[0] += prior * lower[lane];
        level[1] += prior * upper[lane];
      }
    }
  }

  std::vector<AtomPack> packs;
};

// The power of the likelihood. However large the review, the defects outside its largest class
// count as no more than 30, because no model of reviewers is right in every detail.
inline double tempering(const Doubles& counts) {
  const double found = sum(counts), informative = found - std::ranges::max(counts);
  return std::min(30 / (30 + informative), 1e6 / std::max(found, 1.));
}

class OverlapModel {
 public:
  explicit OverlapModel(const bayes::Belief& chosen) : belief(chosen) {}

  // They last until the next call. Gains are left at 0 without `extra` reviewers.
  const Atoms& operator()(const std::vector<Group>& groups, double panel_sd, double extra,
                          bool doubt_overlap) {
    if (rows_held > 3000) designs.clear(), rows_held = 0;
    skill_sd = panel_sd;
    atoms.packs.clear();
    doubt = doubt_overlap ? chance_of_filter(groups) : 0;
    groups.size() == 1 ? add_one(groups[0], extra, 1 - doubt)
                       : add_groups(groups, extra, 1 - doubt);
    if (doubt > 0) add_one({{1}, {1}}, extra, doubt);
    return atoms;
  }

  double doubt = 0;  // The last call's chance of a filter.

 private:
  static constexpr double negligible = -16;  // A log weight, from the highest.

  const Design& design_of(const Group& group) {
    const auto [entry, is_new] =
        designs[skill_sd].try_emplace(group.panels, belief, group.panels, skill_sd);
    if (is_new) rows_held += entry->second.log_chances.size() + 8;
    return entry->second;
  }

  void add_one(const Group& group, double extra, double share) {
    const Design& design = design_of(group);
    const Doubles counts = design.classify(group.frequencies);
    const double top =
        design.add_log_likelihood(counts, tempering(counts), design.log_prior, heights);
    const Reals gains = extra ? design.gains(counts, extra) : Reals();
    const std::size_t first = atoms.packs.size();
    Real total = 0;
    for (const int p : packs_above(heights, top + negligible)) {
      const Real weight = select(heights[p] > top + negligible, exp(heights[p] - top), 0);
      total += weight;
      atoms.packs.push_back(
          {&design, p, weight / design.prior[p], design.position[p], extra ? gains[p] : 0});
    }
    scale_from(first, share / sum(total));
  }

  // Listed first, so that no branch comes between the long chains of their exponentials.
  std::span<const int> packs_above(const Reals& values, double least) {
    int count = 0;
    for (int p = 0; p < node_packs; ++p) {
      listed[count] = p;
      count += any(values[p] > least);
    }
    return {listed, std::size_t(count)};
  }

  void scale_from(std::size_t first, double factor) {
    for (AtomPack& some : std::span(atoms.packs).subspan(first)) some.weight *= factor;
  }

  // The groups' tallies, added up wherever their panels are the same.
  static std::vector<Group> pool(const std::vector<Group>& sorted) {
    std::vector<Group> pooled;
    for (const Group& group : sorted) {
      if (pooled.empty() || pooled.back().panels != group.panels) {
        pooled.push_back(group);
        continue;
      }
      Doubles& total = pooled.back().frequencies;
      std::ranges::transform(total, group.frequencies, total.begin(), std::plus{});
    }
    return pooled;
  }

  // The chance that single finds were removed, or never made because reviewers shared their work.
  // It weighs how many the other frequencies lead one to expect against there being hardly any.
  double chance_of_filter(const std::vector<Group>& groups) {
    constexpr double prior_odds = 0.02, strays = 0.005;
    double singles = 0, found = 0;
    for (const Group& group : groups) {
      if (group.panels[0] > 1) singles += group.frequencies[0], found += sum(group.frequencies);
    }
    if (10 * singles >= found) return 0;
    const double power = 300 / (300 + found);
    Reals others(node_packs, Real(0)), first = others;
    const Design* widest = nullptr;
    for (const Group& group : pool(groups)) {
      if (group.panels[0] < 2) continue;
      const Design& design = *(widest = &design_of(group));
      Doubles counts = design.classify(group.frequencies);
      const double once = std::exchange(counts[0], 0), more = sum(counts),
                   trust = tempering(counts);
      design.add_log_likelihood(counts, trust, others, others);
      for (int p = 0; p < node_packs; ++p) {
        others[p] -= trust * more * design.log_several[p];
        first[p] += power * (once * design.log_chances[0][p] + more * design.log_several[p]);
      }
    }
    for (int p = 0; p < node_packs; ++p) others[p] += widest->log_prior[p];
    const double top = largest(others);
    Real either = 0, independent = 0;
    for (int p = 0; p < node_packs; ++p) {
      either += exp(others[p] - top);
      independent += exp(others[p] - top + first[p]);
    }
    const double hardly_any = singles * log_of(strays) + (found - singles) * log_of(1 - strays);
    const double filtered = prior_odds * sum(either) * exp_of(power * hardly_any);
    return filtered / (filtered + sum(independent));
  }

  // Sums over the groups, at each node, for one SD of their eases about the node's.
  struct Totals {
    double log_prior;
    Doubles weights;
    Reals height = Reals(node_packs, Real(0)), mean = height, variance = height, gain = height;
  };

  // Groups share a node, and differ only in ease, so their common errors do not average out.
  void add_groups(const std::vector<Group>& sorted, double extra, double share) {
    std::vector<Totals> totals;
    for (const auto& [sd, chance] : {std::pair{0., 0.8}, {0.6, 0.1}, {1.2, 0.06}, {2., 0.04}}) {
      totals.push_back({log_of(chance), bell(sd / ease_levels.step, 3.45)});
    }
    double found = 0, counted = 0, deserved = 0;
    for (auto group = sorted.begin(); group != sorted.end();) {
      const auto next = std::upper_bound(group, sorted.end(), *group);
      const double copies = double(next - group), n = sum(group->frequencies);
      found += copies * n;
      counted += copies * n * add_group(*group, copies, extra, totals);
      group = next;
    }
    for (const Group& group : pool(sorted)) {
      deserved += sum(group.frequencies) * tempering(design_of(group).classify(group.frequencies));
    }
    const Design& widest = design_of(sorted.back());
    double top = -infinity;
    for (Totals& each : totals) {
      for (int p = 0; p < node_packs; ++p) {
        each.height[p] = each.log_prior + widest.log_prior[p] +
                         std::min(1., deserved / counted) * each.height[p];
      }
      top = std::max(top, largest(each.height));
    }
    double total = 0;
    for (const Totals& each : totals) total += add_sums(each, widest, found, top);
    scale_from(0, share / total);
  }

  // Returns the power of its likelihood.
  double add_group(const Group& group, double copies, double extra, std::vector<Totals>& totals) {
    const Design& design = design_of(group);
    const Doubles counts = design.classify(group.frequencies);
    const double n = sum(counts), power = tempering(counts);
    heights.assign(node_packs, 0);
    const double top = design.add_log_likelihood(counts, power, heights, heights);
    const Reals gains = extra ? design.gains(counts, extra) : Reals();
    constexpr int packs = ease_levels.packs(), margin = 5;
    for (int base = 0; base < node_packs; base += packs) {
      // The likelihood, and its products with the odds, their square and the gain.
      Real rows[4][packs + 2 * margin], means[4][packs] = {};
      for (int p = 0; p < packs; ++p) {
        const Real like = exp(heights[base + p] - top) + 1e-100, odds = design.odds[base + p];
        rows[0][margin + p] = like;
        rows[1][margin + p] = like * odds;
        rows[2][margin + p] = like * odds * odds;
        rows[3][margin + p] = extra ? like * gains[base + p] : 0;
      }
      for (Real* row : rows) {
        std::fill_n(row, margin, row[margin][0]);
        std::fill_n(row + margin + packs, margin, row[margin + packs - 1][lanes - 1]);
      }
      for (Totals& each : totals) {
        for (int r = 0; r < (extra ? 4 : 3); ++r) blur(&rows[r][margin][0], each.weights, means[r]);
        for (int p = 0; p < packs; ++p) {
          const Real scale = n / means[0][p], missed = means[1][p] * scale;
          each.height[base + p] += copies * log(means[0][p]);
          each.mean[base + p] += copies * missed;
          each.variance[base + p] += copies * max(0, n * means[2][p] * scale - missed * missed);
          each.gain[base + p] += copies * means[3][p] * scale;
        }
      }
    }
    heartbeat(30'000);
    return power;
  }

  // The sum of the groups' remainders is taken as log-normal. Returns the weight that was added.
  double add_sums(const Totals& each, const Design& design, double found, double top) {
    const Doubles weights = bell(1.25, 2.5);
    double total = 0;
    for (const int p : packs_above(each.height, top + negligible)) {
      const Real weight = select(each.height[p] > top + negligible, exp(each.height[p] - top), 0);
      const Real variance = log1p(each.variance[p] / (each.mean[p] * each.mean[p]));
      const Real centre = log(each.mean[p] / found) - 0.5 * variance;
      total += sum(weight);
      const Real over = weight / design.prior[p], sd = sqrt(variance), gain = each.gain[p] / found;
      for (int z = 0; z < int(weights.size()); ++z) {
        atoms.packs.push_back({&design, p, weights[z] * over,
                               odds_levels.position(centre + 0.8 * (z - 3) * sd), gain});
      }
    }
    return total;
  }

  const bayes::Belief& belief;
  std::map<double, std::map<std::vector<int>, Design>> designs;
  std::size_t rows_held = 0;  // Of all the designs, at 11 kB each.
  double skill_sd = 0;
  Reals heights = Reals(node_packs);
  int listed[node_packs + 1];
  Atoms atoms;
};

}  // namespace recapture::KERNELS
