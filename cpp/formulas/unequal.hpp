// Who finds which defect, where each defect has chances of its own.
#pragma once

#include "formulas/random.hpp"
#include "formulas/rough.hpp"
#include "formulas/storage.hpp"

namespace recapture::KERNELS {

// Each step is taken for a batch of defects before the next, since one defect's chain of steps is
// too long for a CPU to overlap with its neighbour's. A GPU has other threads for that.
class UnequalTrials {
 public:
  UnequalTrials(int reviewers, bool wanted)
      : t(reviewers), halves(wanted * t), words(wanted * batch * (t + 2), Word(0)) {}

  // Fills the columns of the defects from `row` on. For beta difficulty they get the urn's hits.
  INLINE void draw(const Scenario& s, int type, Index row, const Word& defects, Generator& random,
                   Word* columns) {
    const bool shifted = s.difficulty == Difficulty::logit_normal;
    UNROLL for (int j = 0; j < t; ++j) columns[j] = 0;
    for (int first = 0; first < 64 && any(defects >> first); first += 32) {
      UNROLL for (Half& half : halves) half = 0;
      for (int at = 0; at < 32 && any(defects >> (first + at)); at += batch) {
        const int count = draw_words(random, defects >> (first + at), shifted, s.random_count);
        if (const double* const matrix = s.types[type].matrix) {
          from_matrix(matrix + (row + first + at) * t, at, count);
        } else if (shifted) {
          logit_normal(s, Index{type} * t, at, count);
        } else {
          from_urn(s, at, count);
        }
      }
      UNROLL for (int j = 0; j < t; ++j) columns[j] |= (widen(halves[j]) << first) & defects;
    }
  }

 private:
  static constexpr int batch = lanes > 1 ? 8 : 1;

  // Two for each defect's normal if it is `shifted`, and one for each reviewer. Returns the
  // defects.
  INLINE int draw_words(Generator& random, const Word& defects, bool shifted, bool ragged) {
    Generator local = random;  // In registers.
    int count = 0;
    for (; count < batch && (ragged ? any(defects >> count) : defects[0] >> count); ++count) {
      if (ragged) random = local;
      if (shifted) word(count, -2) = local.next(), word(count, -1) = local.next();
      Word* const own = &word(count, 0);
      UNROLL for (int j = 0; j < t; ++j) own[j * batch] = local.next();
      if (ragged) local.keep((defects >> count) != 0, random);
    }
    random = local;
    return count;
  }

  INLINE Word& word(int i, int j) { return words[(j + 2) * batch + i]; }

  // Settles reviewer j's trials on the batch, and returns -1 for each hit. `chance(i)` is within
  // `margin` of the true one or is NaN, and `exact(i)` is the `Mask` of the true outcomes.
  template <class RoughChance, class Exact>
  INLINE std::array<Half, batch> settle(int j, int at, int count, float margin, RoughChance chance,
                                        Exact exact) {
    Single gaps[batch];
    bool sure = true;
    for (int i = 0; i < batch; ++i) {
      gaps[i] = rough_uniform(word(i, j), -chance(i));
      sure &= all_above(magnitude(gaps[i]), margin);
    }
    if (!sure) [[unlikely]] {
      for (int i = 0; i < batch && i < count; ++i) {
        if (!all_above(magnitude(gaps[i]), margin))
          gaps[i] = single_from_bits(high_half(bits(exact(i))));
      }
    }
    std::array<Half, batch> hits;
    Half marks = 0;
    for (int i = 0; i < batch; ++i) marks |= (hits[i] = single_bits(gaps[i]) >> 31) & (1 << i);
    halves[j] |= marks << at;
    return hits;
  }

  void from_matrix(const double* rows, int at, int count) {
    UNROLL for (int j = 0; j < t; ++j) {
      const auto p = [&](int i) { return rows[std::min(i, count - 1) * t + j]; };
      settle(
          j, at, count, 1e-6f, [&](int i) { return Single(float(p(i))); },
          [&](int i) { return uniform(word(i, j)) < p(i); });
    }
  }

  // Polya's urn gives the trials of a beta-distributed probability without drawing it.
  void from_urn(const Scenario& s, int at, int count) {
    Half so_far[batch];
    for (Half& each : so_far) each = 0;
    UNROLL for (int j = 0; j < t; ++j) {
      const Rough rough = s.rough[j];
      const auto hits = settle(
          j, at, count, 2e-6f,
          [&](int i) { return multiply_add(to_single(so_far[i]), rough.step, rough.base); },
          [&](int i) {
            return urn_succeeds(word(i, j), to_real(widen(so_far[i])), s.shape[0], s.shape[1], j);
          });
      for (int i = 0; i < batch; ++i) so_far[i] -= hits[i];
    }
  }

  NOINLINE static Mask urn_succeeds(Word word, Real hits, double a, double b, int trials) {
    Real successes = a;  // One at a time, since that rounds in its own way.
    for (int k = 0; any(hits > k); ++k) successes = select(hits > k, successes + 1, successes);
    return uniform(word) * (a + b + trials) < successes;
  }

  // `first` is the place of the type's first reviewer in the scenario's tables.
  void logit_normal(const Scenario& s, Index first, int at, int count) {
    const double sd = s.shape[0];
    // A chance moves by at most a quarter as much as its logit.
    const float octaves = float(sd * (1 / ln2)), margin = float(6e-6 * (1 + sd));
    Single odds[batch];
    UNROLL_CONSTANT for (int i = 0; i < batch; ++i) odds[i] = rough_square_radius(word(i, -2));
    for (int i = 0; i < batch; ++i) odds[i] = root(odds[i]) * (octaves * rough_sine(word(i, -1)));
    for (int i = 0; i < batch; ++i) odds[i] = rough_power(odds[i]);
    UNROLL for (int j = 0; j < t; ++j) {
      const float against = s.rough[first + j].base;
      settle(
          j, at, count, margin, [&](int i) { return odds[i] / (odds[i] + against); },
          [&](int i) {
            return shifted_succeeds(word(i, j), word(i, -2), word(i, -1), sd, s.finds[first + j].p);
          });
    }
  }

  NOINLINE static Mask shifted_succeeds(Word word, Word first, Word second, double sd, double p) {
    const Real u = uniform(word);
    return u * (1 - p) < (1 - u) * p * exp(sd * normal(first, second));
  }

  Reviewers t;
  PerReviewer<Half> halves;
  PerReviewer<Word, batch, 2 * batch> words;
};

}  // namespace recapture::KERNELS
