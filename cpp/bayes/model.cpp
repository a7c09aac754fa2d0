// The questions that the method "bayes" answers. Built once for each instruction set.
#include "memo.hpp"
#include "mixture.hpp"
#include "nodes.hpp"

namespace recapture::KERNELS {
namespace {

using bayes::Answer;

// The posterior of one group's parameters.
struct Fit {
  double found, size;  // `size` is that of the negative binomials.
  Panel panel;
  std::vector<Row> rows;
  int copies = 1;  // How many groups have these very tallies.
};
using Fits = std::vector<Fit>;

Mixture remaining(const Fit& fit) {
  Mixture mixture{fit.size};
  mixture.weights.reserve(fit.rows.size());
  mixture.means.reserve(fit.rows.size());
  for (const Row& row : fit.rows) {
    mixture.weights.push_back(row.weight);
    mixture.means.push_back(fit.found * row.odds);
  }
  return mixture;
}

template <class Function>
std::vector<Term> of_each(const Fits& fits, Function function) {
  std::vector<Term> terms;
  for (const Fit& fit : fits) {
    terms.insert(terms.end(), fit.copies, std::make_shared<Mixture>(function(fit)));
  }
  return terms;
}

// A huge review counts as a smaller one with the same proportions. Otherwise trifles that no model
// gets right would choose between shapes whose remainders differ severalfold. It takes three
// frequencies to show a spread, so the third largest is the measure.
Doubles tempered(Doubles frequencies) {
  constexpr double most_trusted = 1000;
  std::array<double, 3> top{};
  std::ranges::partial_sort_copy(frequencies, top, std::greater{});
  for (double& f : frequencies) f *= most_trusted / std::max(top[2], most_trusted);
  return frequencies;
}

// Leaves only what the answer depends on, in an order that does not depend on the caller's.
void tidy(Review& review) {
  std::erase_if(review, [](const Group& group) {
    return group.frequencies.size() < 2 || sum(group.frequencies) == 0;
  });
  for (Group& group : review) std::ranges::sort(group.per_reviewer);
  std::sort(review.begin(), review.end());
}

class Model final : public bayes::Model {
 public:
  Model(const bayes::Prior& chosen, double confidence_level, int reviewers)
      : prior(chosen),
        level(confidence_level),
        t(reviewers),
        fit_panel(reviewers, prior.reviewer_sd),
        integrate(prior, reviewers) {}

  Fitted estimate(const Review& review) override {
    const auto [median, error, lower, upper] = answer(review, Question::remaining, 0);
    return {median, error, lower, upper,
            t < 2         ? too_few_reviewers
            : median >= 0 ? ok
                          : nothing_found};
  }

  Answer answer(Review review, Question question, double argument) override {
    key.assign(2 + 2 * t * review.size(), 0);
    tidy(review);
    if (review.empty()) return {not_a_number, not_a_number, not_a_number, not_a_number};
    auto next = std::ranges::copy(std::array{double(question), argument}, key.begin()).out;
    for (const Group& group : review) {
      next = std::ranges::copy(group.frequencies, next).out;
      next = std::ranges::copy(group.per_reviewer, next).out;
    }
    return memo(key, [&] { return compute(fit(review), question, argument); });
  }

  Table posterior(Review review) override {
    tidy(review);
    return tabulate_sum(of_each(fit(review), remaining), {});
  }

 private:
  Fits fit(const Review& review) {
    Fits fits;
    for (std::size_t g = 0; g < review.size(); ++g) {
      const Group& group = review[g];
      if (g > 0 && group == review[g - 1]) {
        ++fits.back().copies;
        continue;
      }
      // The prior 1 / N makes the remainder negative binomial with size n. Misfit widens that.
      const double found = sum(group.frequencies);
      Fit& fit = fits.emplace_back(
          Fit{found, 1 / (1 / found + prior.misfit * prior.misfit), fit_panel(group), {}});
      fit.rows = integrate(tempered(group.frequencies), fit.panel);
    }
    return fits;
  }

  Answer compute(const Fits& fits, Question question, double argument) const {
    const std::vector<Term> parts = of_each(fits, remaining);
    switch (question) {
      case Question::remaining: {
        const Table table = tabulate_to_level(parts, level);
        return {quantile(table, 0.5), std::sqrt(variance(parts)), quantile(table, 1 - level),
                quantile(table, level)};
      }
      case Question::gain: {
        const std::vector<Term> found = gains(fits, argument);
        const Table table = tabulate_to_level(found, level);
        return {mean(found), quantile(table, 1 - level), quantile(table, level)};
      }
      case Question::chance: {
        std::size_t cell = 0;
        return {chance_at(tabulate_sum(parts, {.count = argument}), argument, cell)};
      }
      case Question::reviewers:
        return {reviewers_needed(fits, mean(parts), argument)};
      case Question::prior_weight:
        break;
    }
    double weighted = 0;
    for (const Fit& fit : fits) weighted += fit.copies * remaining(fit).mean() * prior_weight(fit);
    return {weighted / mean(parts)};
  }

  std::vector<Term> gains(const Fits& fits, double extra) const {
    return of_each(fits, [&](const Fit& fit) { return gain(fit, extra); });
  }

  // The new defects that `extra` more reviewers find. Their mean skill is one more dimension of the
  // quadrature, and their differences from it are averaged by a three-point Gauss-Hermite rule.
  Mixture gain(const Fit& fit, double extra) const {
    constexpr int skills = 11;
    // The prior's spread of skill counts as two reviewers, beside this panel's own.
    const double between =
        (2 * prior.reviewer_sd * prior.reviewer_sd + fit.panel.squares) / (t + 1);
    const double unsure = prior.detection_sd * prior.detection_sd;
    const double trust = unsure / (unsure + between / t);
    const double shared = std::sqrt(trust * between / t + between / extra);
    const double within = std::exp(std::sqrt(3 * between * (1 - 1 / extra)));
    Doubles factors, weights;
    for (int s = 0; s < skills; ++s) {
      const double z = 0.7 * (s - skills / 2);
      factors.push_back(std::exp(shared * z));
      weights.push_back(std::exp(-z * z / 2));
    }
    const auto caught = [&](const Real& odds) {
      if (extra == 1) return odds / (1 + odds);
      const Real hazard =
          extra / 6 * (log1p(odds / within) + 4 * log1p(odds) + log1p(odds * within));
      return select(hazard < 1e-5, hazard * (1 - 0.5 * hazard), 1 - exp(-hazard));
    };
    Mixture mixture{fit.size};
    Reals terms(t + 1);
    for (const Row& row : fit.rows) {
      const Real regression = exp((1 - trust) * (integrate.prior_mean - row.mean));
      Real found = least_chance, gained[skills] = {};
      row.spread.each_level(row.mean, [&](const Ease& ease, double weight) {
        const Real any = finder_terms(fit.panel.gammas[row.gamma], ease, t, terms.data());
        const Real scale = weight / (terms[0] + any), missed = scale * terms[0];
        found += scale * any;
        for (int s = 0; s < skills; ++s) {
          gained[s] += missed * caught(ease.odds * regression * factors[s]);
        }
      });
      for (int s = 0; s < skills; ++s) {
        mixture.weights.push_back(row.weight * (weights[s] / sum(weights)));
        mixture.means.push_back(fit.found * gained[s] / found);
      }
      heartbeat(Index(row.spread.shape->weights.size()) * (300 + 3 * t));
    }
    return mixture;
  }

  double reviewers_needed(const Fits& fits, double remainder, double share) const {
    double found = 0;
    for (const Fit& fit : fits) found += fit.copies * fit.found;
    const double wanted = share * (found + remainder) - found;
    if (wanted <= 0) return 0;
    const auto enough = [&](double extra) { return mean(gains(fits, extra)) >= wanted; };
    double high = 1;
    while (!enough(high)) high *= 2;
    for (double step = high / 4; step >= 1 && high - step < high; step /= 2) {
      if (enough(high - step)) high -= step;
    }
    return high;
  }

  // How far the posterior of the mean ease follows a small shift of its prior.
  double prior_weight(const Fit& fit) const {
    Real means = 0, squares = 0;
    for (const Row& row : fit.rows) means += row.weight * row.mean;
    const double centre = sum(means);
    for (const Row& row : fit.rows)
      squares += row.weight * (row.mean - centre) * (row.mean - centre);
    return sum(squares) / integrate.prior_variance;
  }

  bayes::Prior prior;
  double level;
  int t;
  PanelFitter fit_panel;
  Integrator integrate;
  Memo memo;
  Doubles key;
};

}  // namespace

std::unique_ptr<bayes::Model> make_model(const bayes::Prior& prior, double level, int reviewers) {
  return std::make_unique<Model>(prior, level, reviewers);
}

}  // namespace recapture::KERNELS
