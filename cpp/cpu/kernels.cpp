// The entry points of one instruction set. CMakeLists.txt builds this file once for each.
#include <cstring>
#include <stdexcept>
#include <string_view>

#include "cpu/estimation.hpp"
#include "cpu/sheet.hpp"
#include "cpu/sources/counts.hpp"
#include "cpu/sources/drawn.hpp"
#include "cpu/sources/matrices.hpp"
#include "cpu/sources/panels.hpp"
#include "formulas/scores.hpp"
#include "formulas/simulation.hpp"

namespace recapture::KERNELS {
namespace {

CountSource open(const CountArrays& source, Needs needs) { return {source, needs}; }
MatrixSource open(const Matrices& source, Needs needs) { return {source, needs}; }
MatrixSource open(const MatrixList& source, Needs needs) { return {source, needs}; }
SimulatedSource open(const Scenario& source, Needs needs) { return {source, needs}; }
PanelSource open(const Panels& source, Needs needs) { return {source, needs}; }

// Calls `use(block, offset in the range, lanes in use)` for each block of reviews.
template <class Use>
void each_block(const Source& source, Range range, Needs needs, Use use) {
  std::visit(
      [&](const auto& description) {
        auto reviews = open(description, needs);
        Block block(description.reviewers, reviews.groups(), needs);
        for (Index first = range.start; first < range.stop; first += lanes) {
          const int count = block.count = int(std::min<Index>(lanes, range.stop - first));
          reviews.load(block, first, count);
          if (count == 1) block.spread_first_lane();
          use(block, first - range.start, count);
          heartbeat(16 * description.reviewers * lanes);
        }
      },
      source);
}

Real load(const double* values, int count) {
  Real pack = 0;
  for (int lane = 0; lane < count; ++lane) pack[lane] = values[lane];
  return pack;
}

template <class T>
void store(const Real& values, T* out, int count) {
  for (int lane = 0; lane < count; ++lane) out[lane] = T(values[lane]);
}

template <class Function>
void transform(std::span<double> values, Function function) {
  for (std::size_t i = 0; i < values.size(); i += lanes) {
    const int count = int(std::min<std::size_t>(lanes, values.size() - i));
    store(function(load(&values[i], count)), &values[i], count);
  }
}

void tally(const Source& source, Range range, Needs needs, const TallyOutput& out) {
  each_block(source, range, needs, [&](const Block& block, Index at, int count) {
    store(block, out.counts, at, count);
    store(block.missed, out.missed + at, count);
    store(block.total, out.total + at, count);
  });
}

void estimate(const Source& source, Range range, const Method& method, const EstimateOutput& out) {
  std::optional<Estimation> estimation;
  each_block(source, range, Needs{} | method, [&](const Block& block, Index at, int count) {
    if (!estimation) estimation.emplace(method, block);
    const Estimates estimates = (*estimation)(block, true);
    store(block.pooled.found, out.found + at, count);
    store(estimates.remaining, out.remaining + at, count);
    store(estimates.standard_error, out.standard_error + at, count);
    store(estimates.lower, out.lower + at, count);
    store(estimates.upper, out.upper + at, count);
    store(estimates.status, out.status + at, count);
  });
}

Mask first_lanes(int count) { return to_real(lane_numbers()) < count; }

Estimates given_baseline(const Details& details, Index at, int count) {
  const auto column = [&](int i) { return load(details.baseline[i] + at, count); };
  return {column(0), 0, column(1), column(2), ok};
}

void summarise(const Source& source, Range range, std::span<const Method> methods, Scoring scoring,
               const Details& details, std::span<Packed> out, std::span<double* const> errors_out) {
  Needs needs;
  std::vector<Estimation> estimations;
  std::vector<Sheet> sheets;
  sheets.reserve(methods.size());
  for (const Method& method : methods) {
    needs = needs | method;
    sheets.emplace_back(errors_out.empty());
  }
  each_block(source, range, needs, [&](const Block& block, Index at, int count) {
    const Truth truth{block.pooled.found, block.missed, block.total};
    Estimates baseline;
    if (details.baseline[0]) baseline = given_baseline(details, at, count);
    for (std::size_t m = 0; m < methods.size(); ++m) {
      if (at == 0) estimations.emplace_back(methods[m], block);
      OneAtATime* const judge = details.wanted ? estimations[m].judge() : nullptr;
      if (judge) judge->effectiveness = scoring.effectiveness;
      const Estimates estimates = estimations[m](block, details.wanted);
      const Scorer<Sheet> scorer{sheets[m], scoring, truth, first_lanes(count)};
      scorer.score(estimates);
      if (!errors_out.empty())
        store(truth.relative_error(estimates.remaining), errors_out[m] + at, count);
      if (!details.wanted) continue;
      scorer.detail(estimates);
      if (judge) scorer.judge(judge->chance);
      if (details.paired && m == 0) baseline = estimates;
      if (details.paired || details.baseline[0]) scorer.compare(estimates, baseline);
    }
  });
  for (std::size_t m = 0; m < methods.size(); ++m) out[m] = pack(sheets[m].summary());
}

Packed score(const Outcomes& outcomes, Scoring scoring, const Details& details) {
  Sheet sheet(true);
  for (Index at = 0; at < outcomes.count; at += lanes) {
    const int count = int(std::min<Index>(lanes, outcomes.count - at));
    const auto column = [&](const double* values) { return load(values + at, count); };
    const Real remaining = column(outcomes.remaining);
    const Estimates estimates{
        remaining, 0, outcomes.lower ? column(outcomes.lower) : 0, column(outcomes.upper),
        outcomes.status ? column(outcomes.status) : select(is_finite(remaining), ok, failed)};
    const Truth truth{column(outcomes.found), column(outcomes.missed), column(outcomes.total)};
    const Scorer<Sheet> scorer{sheet, scoring, truth, first_lanes(count)};
    scorer.score(estimates);
    if (details.wanted) scorer.detail(estimates);
    if (details.baseline[0]) scorer.compare(estimates, given_baseline(details, at, count));
  }
  return pack(sheet.summary());
}

void draw_matrices(const Source& source, Range range, Index rows, bool* cells) {
  if (const auto* scenario = std::get_if<Scenario>(&source))
    return draw_trials(*scenario, range, rows, cells);
  PanelSource(std::get<Panels>(source), {}).draw(range, cells);
}

void profile(const CountArrays& counts, bool equal_reviewers, std::span<double> values) {
  Block block(counts.reviewers, 1, {});
  CountSource(counts, {}).load(block, 0, 1);
  block.spread_first_lane();
  Likelihood likelihood(counts.reviewers, equal_reviewers);
  likelihood.fit(block.pooled);
  transform(values, [&](const Real& x) {
    return select(likelihood.usable, min(0, -likelihood.at(x - likelihood.peak).fall),
                  not_a_number);
  });
}

void compare(const CountArrays& counts, std::span<const Method> methods, double* rows) {
  each_block(
      counts, {0, 1}, {.pairs = counts.pairs != nullptr}, [&](const Block& block, Index, int) {
        for (const Method& method : methods) {
          Estimation model(method, block);
          const Estimates fitted = model(block, false);
          for (const Real& figure : {fitted.remaining, fitted.standard_error, fitted.status,
                                     counts.reviewers > 1 ? model.log_likelihood() : not_a_number})
            *rows++ = figure[0];
        }
      });
}

void rarefy(const CountArrays& counts, Index reviews, std::span<const double> sizes, double* out) {
  each_block(counts, {0, reviews}, {}, [&](const Block& block, Index at, int count) {
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      const auto figures = rarefied(block.pooled, sizes[i]);
      for (int lane = 0; lane < count; ++lane) {
        for (const int j : {0, 1}) out[2 * ((at + lane) * sizes.size() + i) + j] = figures[j][lane];
      }
      heartbeat(counts.reviewers * lanes);
    }
  });
}

Single narrowed(const Real& x) {
  Single singles = 0;
  for (int lane = 0; lane < lanes; ++lane) singles[lane] = float(x[lane]);
  return singles;
}
Real widened(const Single& x) {
  Real reals;
  for (int lane = 0; lane < lanes; ++lane) reals[lane] = x[lane];
  return reals;
}

void special(const char* function, std::span<double> values) {
  const std::string_view name = function;
  transform(values, [&](const Real& x) {
    if (name == "log") return log(x);
    if (name == "log1p") return log1p(x);
    if (name == "exp") return exp(x);
    if (name == "sin") return sin(x);
    if (name == "normal_cdf") return normal_cdf(x);
    if (name == "stirling_error") return stirling_error(x).value;
    if (name == "digamma_excess") return digamma_excess(x).value;
    if (name == "rough_power") return widened(rough_power(narrowed(x)));
    if (name == "rough_normal_error") {  // The bits of `x` are both random words, by halves.
      const Word first = bits(x), second = rotate_left(first, 32);
      return widened(root(rough_square_radius(first)) * rough_sine(second)) - normal(first, second);
    }
    throw std::invalid_argument("no such function");
  });
}

}  // namespace

#define QUOTE(name) #name
#define NAME(name) QUOTE(name)
extern const Kernels kernels{NAME(KERNELS), tally,   estimate, summarise, score,
                             draw_matrices, profile, compare,  rarefy,    special};

}  // namespace recapture::KERNELS
