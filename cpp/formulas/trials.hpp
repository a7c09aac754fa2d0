// Who finds which defect under a scenario, 64 defects at a time.
#pragma once

#include <vector>

#include "formulas/binomial.hpp"

namespace recapture::KERNELS {

class Trials {
 public:
  explicit Trials(const Scenario& scenario)
      : s(scenario), t(s.reviewers), copies(s.dependence), hidden(s.undetectable), columns(t) {
    for (const DefectType& type : s.types) {
      for (int j = 0; j < t; ++j) finds.emplace_back(type.per_defect ? 0 : type.probabilities[j]);
    }
  }

  Generator random;

  // Starts the replicates from `first` on, one in each lane.
  void start(Index first) { random = Generator(s.key, lane_numbers() + std::uint64_t(first)); }

  Real draw_size(int type) {
    const double size = double(s.types[type].size);
    return s.random_count ? poisson(random, size) : Real(size);
  }

  // Calls `use(columns, defects)` for each word, where `defects` marks the bits that exist.
  template <class Use>
  void draw(int type, const Real& size, Use use) {
    for (Index row = 0; any(size > double(row)); row += 64) {
      Word defects;
      if (s.random_count) {
        for (int lane = 0; lane < lanes; ++lane)
          defects[lane] = first_bits(Index(size[lane]) - row);
        const Generator earlier = random;
        draw_word(type, row, defects);
        random.keep(defects != 0, earlier);
      } else {
        defects = first_bits(s.types[type].size - row);
        draw_word(type, row, defects);
      }
      use(columns.data(), defects);
      if (row > 0 && row % 256 == 0) heartbeat(32 * t * lanes);
    }
  }

  // Calls `use(reviewer, number)`.
  template <class Use>
  void draw_false_alarms(int type, Use use) {
    const double mean = s.types[type].false_alarms;
    for (int j = 0; mean > 0 && j < t; ++j) use(j, poisson(random, mean));
  }

 private:
  static std::uint64_t first_bits(Index n) { return n <= 0 ? 0 : n < 64 ? (1ull << n) - 1 : ~0ull; }

  void draw_word(int type, Index row, const Word& defects) {
    const bool one_by_one = s.types[type].per_defect || s.difficulty != Difficulty::equal;
    if (one_by_one) draw_each_defect(s.types[type], row, defects);
    if (!s.types[type].per_defect && s.difficulty != Difficulty::logit_normal) {
      Generator local = random;  // In registers.
      for (int j = 0; j < t; ++j) {
        columns[j] = finds[type * t + j].draw(local, one_by_one ? columns[j] : defects);
      }
      random = local;
    }
    for (int j = 1; s.dependence > 0 && j < t; ++j) {
      columns[j] ^= copies.draw(random, columns[j] ^ columns[j - 1]);
    }
    if (s.undetectable > 0) {
      const Word visible = ~hidden.draw(random, defects);
      for (Word& column : columns) column &= visible;
    }
  }

  void draw_each_defect(const DefectType& type, Index row, const Word& defects) {
    for (Word& column : columns) column = 0;
    Generator local = random;
    for (int i = 0; i < 64 && any(defects >> i); ++i) {
      const Word bit = defects & (1ull << i);
      const Generator earlier = local;
      const auto uniform = [&] { return Generator::uniform(local.next()); };
      if (type.per_defect) {
        const double* p = type.probabilities + (row + i) * t;
        for (int j = 0; j < t; ++j) columns[j] |= bit & bits(uniform() < p[j]);
      } else if (s.difficulty == Difficulty::beta) {
        // Polya's urn gives the trials of a beta-distributed probability without drawing it.
        Real successes = s.shape[0];
        for (int j = 0; j < t; ++j) {
          const Mask hit = uniform() * (s.shape[0] + s.shape[1] + j) < successes;
          successes = select(hit, successes + 1, successes);
          columns[j] |= bit & bits(hit);
        }
      } else {
        const Real odds = exp(s.shape[0] * local.normal());
        for (int j = 0; j < t; ++j) {
          const Real u = uniform();
          const double p = type.probabilities[j];
          columns[j] |= bit & bits(u * (1 - p) < (1 - u) * p * odds);
        }
      }
      if (s.random_count) local.keep(bit != 0, earlier);
    }
    random = local;
  }

  Scenario s;
  int t;
  std::vector<Bernoulli> finds;  // (types, reviewers)
  Bernoulli copies, hidden;
  std::vector<Word> columns;
};

}  // namespace recapture::KERNELS
