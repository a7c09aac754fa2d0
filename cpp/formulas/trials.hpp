// Who finds which defect under a scenario, 64 defects at a time.
#pragma once

#include "formulas/binomial.hpp"
#include "formulas/unequal.hpp"

namespace recapture::KERNELS {

class Trials {
 public:
  explicit Trials(const Scenario& scenario)
      : s(scenario), t(s.reviewers), columns(t), unequal(t, s.has_unequal) {}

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
      Word defects = first_bits(s.types[type].size - row);
      for (int lane = 0; s.random_count && lane < lanes; ++lane)
        defects[lane] = first_bits(Index(size[lane]) - row);
      if (s.random_count) before_word = random;
      draw_word(type, row, defects);
      if (s.random_count) random.keep(defects != 0, before_word);
      use(columns.data(), defects);
      if (row > 0 && row % 256 == 0) heartbeat(32 * t * lanes);
    }
  }

  // Calls `use(reviewer, number)`.
  template <class Use>
  void draw_false_alarms(int type, Use use) {
    const double mean = s.types[type].false_alarms;
    if (mean == 0) return;
    UNROLL for (int j = 0; j < t; ++j) use(j, poisson(random, mean));
  }

 private:
  static std::uint64_t first_bits(Index n) { return n <= 0 ? 0 : n < 64 ? (1ull << n) - 1 : ~0ull; }

  void draw_word(int type, Index row, const Word& defects) {
    const Chance* const finds = s.finds + Index{type} * t;
    const bool one_by_one = s.types[type].matrix || s.difficulty != Difficulty::equal;
    if (one_by_one) unequal.draw(s, type, row, defects, random, columns.data());
    if (!s.types[type].matrix && s.difficulty != Difficulty::logit_normal) {
      Generator local = random;  // In registers.
      UNROLL for (int j = 0; j < t; ++j) columns[j] =
          bernoulli(local, finds[j], one_by_one ? columns[j] : defects);
      random = local;
    }
    if (s.dependence.p > 0) {
      UNROLL for (int j = 1; j < t; ++j) columns[j] ^=
          bernoulli(random, s.dependence, columns[j] ^ columns[j - 1]);
    }
    if (s.undetectable.p > 0) {
      const Word visible = ~bernoulli(random, s.undetectable, defects);
      UNROLL for (Word& column : columns) column &= visible;
    }
  }

  const Scenario& s;
  Reviewers t;
  Generator before_word{};
  PerReviewer<Word> columns;
  UnequalTrials unequal;
};

}  // namespace recapture::KERNELS
