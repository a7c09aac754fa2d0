// The questions that the method "bayes" answers. Built once for each instruction set.
#include <atomic>

#include "cpu/bayes/memo.hpp"
#include "cpu/bayes/mixture.hpp"
#include "cpu/bayes/overlap.hpp"
#include "cpu/bayes/unseen.hpp"

namespace recapture::KERNELS {
namespace {

using bayes::Answer, bayes::Belief;

// All that depends on the prior alone.
struct Tables {
  explicit Tables(const Belief& chosen) : belief(chosen) {}

  const Belief belief;
  OverlapModel overlap{belief};
  BlindSpot blind{belief};
  UsualSize usual{belief};
  Table table;  // Its memory serves one fit after another.
};

// Building them takes longer than a fit, so each model leaves its own for the next. They are not
// thread_local, since MinGW frees such storage before it runs the destructor.
std::array<std::atomic<Tables*>, 64> spares;

std::unique_ptr<Tables> take_tables(const Belief& belief) {
  for (auto& slot : spares) {
    std::unique_ptr<Tables> spare(slot ? slot.exchange(nullptr) : nullptr);
    if (spare && spare->belief == belief) return spare;
  }
  return std::make_unique<Tables>(belief);
}

void leave_tables(Tables* tables) {
  for (auto& slot : spares) {
    if (!(tables = slot.exchange(tables))) return;
  }
  delete tables;
}

// The posterior of one review.
class Fit {
 public:
  // `sorted` are the groups that found anything, or else one that did not.
  Fit(Tables& prepared, const Review& review, const std::vector<Group>& sorted)
      : tables(prepared),
        groups(sorted),
        skill_sd(skill_sd_of(review, tables.belief.reviewer_sd)),
        known(review.known),
        found(review.found()),
        base(found + tables.usual.shape),
        nb(1 / (1 / base + tables.belief.misfit * tables.belief.misfit)),
        means(odds_at_levels()) {
    for (Real& mean : means) mean *= base;
  }

  // It lasts until the next fit.
  const Table& remaining(Enough enough) {
    ByKind by_kind{};
    atoms().spread(by_kind.data());
    ByOdds weights = tables.usual.forward(tables.blind.forward(by_kind), found);
    // However many misses are known, some level must be able to account for them.
    const double floor = 1e-12 * sum(weights);
    for (int p = 0; known && p < odds_levels.packs(); ++p) {
      weights[p] += floor / ((1 + odds_at_levels()[p]) * (1 + odds_at_levels()[p]));
    }
    return Tabulator(nb, weights, means, known, tables.table)(enough);
  }

  // The new reviewers' mean skill is unsure, which matters less as they catch more of the rest.
  Answer gain(double extra, double level) {
    const Reals weight = back([](const Real&) { return Real(1); }, false);
    const Reals scale = back([](const Real& left) { return left; }, true);
    ByOdds weights{};
    double expected = 0;
    atoms(extra).each([&](const Atom& atom) {
      const double share = read(atom, weight);
      if (share <= 0) return;
      const double unit = std::max(0., 1 - atom.gain / odds_of(atom)) * tables.belief.reviewer_sd;
      const double panel = 1. / atom.design->reviewers;
      const double sd = unit * std::sqrt(panel + 1 / std::max(extra, 1.));
      // The pool is more varied than a small panel shows, which raises the mean.
      const double mean = atom.gain * read(atom, scale) * (1 + unit * unit * panel);
      const Real positions =
          odds_levels.position(log(Real(mean / share / base + 1e-30)) - sd * sd / 2 +
                               sd * std::sqrt(3.) * (lane_index() - 1));
      for (int z = 0; z < 3; ++z)
        place_at(positions[z]).add(share * (z == 1 ? 4 : 1) / 6, doubles(weights));
      expected += mean;
    });
    const Table& table = Tabulator(nb, weights, means, 0, tables.table)({0, level});
    return {expected / sum(weights), quantile(table, 1 - level), quantile(table, level)};
  }

  double reviewers_needed(double target) {
    const Reals weight = back([](const Real&) { return Real(1); }, false);
    const Reals now = back([&](const Real& left) { return found / (found + left); }, false);
    const Reals more = back([&](const Real& left) { return left / (found + left); }, true);
    const auto enough = [&](double extra) {
      double surplus = 0;
      atoms(extra).each([&](const Atom& atom) {
        surplus += read(atom, now) + atom.gain * read(atom, more) - target * read(atom, weight);
      });
      return surplus >= 0;
    };
    if (enough(0)) return 0;
    if (!enough(most_extra_reviewers)) return infinity;
    double high = 1;
    while (!enough(high)) high *= 2;
    for (double step = high / 4; step >= 1; step /= 2) {
      if (enough(high - step)) high -= step;
    }
    return high;
  }

  // The variance of the mean ease, as a share of what it was before the review.
  double prior_weight() {
    const Atoms& all = atoms();
    const Design& design = *all.packs[0].design;
    Doubles before(ease_levels.count), after = before;
    for (int node = 0; node < node_packs * lanes; ++node)
      before[ease_of(node)] += doubles(design.prior)[node];
    all.each([&](const Atom& atom) { after[ease_of(atom.node)] += sum(atom.by_kind()); });
    const auto variance = [](const Doubles& weights) {
      double first = 0, second = 0;
      for (int i = 0; i < ease_levels.count; ++i)
        first += weights[i] * i, second += weights[i] * i * i;
      return second - first * first;
    };
    return variance(after) / (variance(before) + 1e-6);
  }

  // Here the known misses are all that surfaced, of a share that would have. The prior has one
  // kind.
  Answer lesson(double surfaced) {
    ByOdds chances = means;
    for (Real& chance : chances) chance = nb.pmf(known, surfaced * chance) + 1e-200;
    chances = tables.usual.back(chances, found);
    const Reals given = tables.blind.back(chances);
    Answer moments{};
    double total = 0;
    const auto add = [&](int quantity, const Rounded& prior, int level, double likelihood) {
      moments[2 * quantity] += likelihood * prior.slope[level];
      moments[2 * quantity + 1] += likelihood * prior.bend[level];
    };
    Doubles visible(odds_levels.count);
    tables.overlap(groups, skill_sd, 0, false).each([&](const Atom& atom) {
      const Design& design = *atom.design;
      const double weight = atom.weight * place_at(atom.position).read(&given[0])[0];
      const int ease = ease_of(atom.node), spread = spread_of(atom.node);
      add(0, design.ease, ease, weight * design.spread.mass[spread][0]);
      add(1, design.spread, spread, weight * design.ease.mass[ease][0]);
      place_at(atom.position).add(atom.by_kind()[0], visible.data());
      total += read(atom, given);
    });
    for (int level = 0; level < odds_levels.count; ++level) {
      if (visible[level] == 0) continue;
      const double* const positions = doubles(tables.blind.from(level).positions);
      for (int b = 0; b < blind_levels.count; ++b) {
        add(2, tables.blind.share, b,
            visible[level] * place_at(positions[b]).read(doubles(chances)));
      }
    }
    for (int i = 0; i < answer_size; i += 2) {
      moments[i] /= total;
      moments[i + 1] = moments[i] * moments[i] - moments[i + 1] / total;
    }
    return moments;
  }

  std::vector<bayes::Explanation> explanations() {
    const Reals weight = back([](const Real&) { return Real(1); }, false);
    const auto left = [](const Real& remainder) { return remainder; };
    const Reals scale = back(left, true), all = back(left, false);
    std::vector<bayes::Explanation> rows;
    atoms().each([&](const Atom& atom) {
      const double share = read(atom, weight);
      if (share <= 0) return;
      rows.push_back({share, ease_levels.at(ease_of(atom.node)),
                      difficulty_sd_at(spread_of(atom.node)),
                      odds_of(atom) * read(atom, scale) / share, read(atom, all) / share});
    });
    return rows;
  }

 private:
  const Atoms& atoms(double extra = 0) { return tables.overlap(groups, skill_sd, extra, true); }

  static double odds_of(const Atom& atom) {
    return place_at(atom.position).read(doubles(odds_at_levels()));
  }

  // Carries a function of the expected remainder back to the atoms' levels, with the chance of the
  // known misses. It may be taken over the odds of being missed, blind spot included.
  template <class Function>
  Reals back(Function function, bool over_odds) {
    ByOdds values = means;
    for (Real& value : values) {
      const auto [chance, mean] = nb.tail(known, value);
      value = chance * function(mean);
    }
    values = tables.usual.back(values, found);
    for (int p = 0; over_odds && p < odds_levels.packs(); ++p) values[p] /= odds_at_levels()[p];
    return tables.blind.back(values);
  }

  static double read(const Atom& atom, const Reals& values) {
    return sum(atom.by_kind() * place_at(atom.position).read(&values[0]));
  }

  Tables& tables;
  const std::vector<Group>& groups;
  const double skill_sd, known, found, base;
  const NegativeBinomial nb;
  ByOdds means;  // Of the remainder, at each level of the odds.
};

class Model final : public bayes::Model {
 public:
  Model(const Belief& belief, double confidence_level)
      : tables(take_tables(belief)), level(confidence_level) {}
  ~Model() override { leave_tables(tables.release()); }

  Fitted estimate(const Review& review, double allowed) override {
    const Answer figures = answer(review, Question::remaining, allowed);
    return {figures[0], figures[1], figures[2], figures[3], status(review), figures[4]};
  }

  Answer answer(const Review& review, Question question, double argument) override {
    Answer none;
    none.fill(not_a_number);
    if (status(review) != ok) return none;
    const auto compute = [&] { return ask(fit(review), question, argument); };
    if (review.groups.size() > 1) return compute();
    const Group& group = review.groups[0];
    key = {double(question), argument, review.known,
           skill_sd_of(review, tables->belief.reviewer_sd)};
    key.insert(key.end(), group.panels.begin(), group.panels.end());
    key.push_back(-1);
    key.insert(key.end(), group.frequencies.begin(), group.frequencies.end());
    return memo(key, compute);
  }

  Table posterior(const Review& review) override { return fit(review).remaining({infinity, 0}); }

  std::vector<bayes::Explanation> explanations(const Review& review) override {
    return fit(review).explanations();
  }

 private:
  static bool found_any(const Group& group) { return sum(group.frequencies) > 0; }

  Status status(const Review& review) const {
    if (tables->belief.defects) return ok;
    if (review.reviewers < 2) return too_few_reviewers;
    return review.found() ? ok : nothing_found;
  }

  // Sorted, so that the order of the groups cannot matter.
  Fit fit(const Review& review) {
    if (review.groups.size() == 1) return {*tables, review, review.groups};
    sorted.clear();
    std::ranges::copy_if(review.groups, std::back_inserter(sorted), found_any);
    if (sorted.empty()) sorted.push_back(std::ranges::max(review.groups));
    std::ranges::sort(sorted);
    return {*tables, review, sorted};
  }

  Answer ask(Fit&& fit, Question question, double argument) const {
    switch (question) {
      case Question::remaining: {
        constexpr double one_sd = 0.8413447460685429;
        const Table& table = fit.remaining({argument, std::max(level, one_sd)});
        return {quantile(table, 0.5), (crossing(table, one_sd) - crossing(table, 1 - one_sd)) / 2,
                quantile(table, 1 - level), quantile(table, level), chance_at(table, argument)};
      }
      case Question::gain:
        return fit.gain(argument, level);
      case Question::chance:
        return {chance_at(fit.remaining({argument, 0}), argument)};
      case Question::reviewers:
        return {fit.reviewers_needed(argument)};
      case Question::prior_weight:
        return {fit.prior_weight(), tables->overlap.doubt};
      case Question::lesson:
        break;
    }
    return fit.lesson(argument);
  }

  std::unique_ptr<Tables> tables;
  double level;
  Memo memo;
  Doubles key;
  std::vector<Group> sorted;
};

}  // namespace

std::unique_ptr<bayes::Model> make_model(const Belief& belief, double level) {
  return std::make_unique<Model>(belief, level);
}

}  // namespace recapture::KERNELS
