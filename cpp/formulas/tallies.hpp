// The counts that estimators work from, and how they are taken from words of 64 defects.
#pragma once

#include "formulas/storage.hpp"

namespace recapture::KERNELS {

// The binary digits of a number.
constexpr int digits_of(int n) {
  int digits = 0;
  while (n >> digits) ++digits;
  return digits;
}

// Overlaps are weighted by the per-reviewer counts, so they take another pass over the defects. So
// does leaving out the reviewers who turn out to be copies.
enum class Pass { count, weigh, distinct };

// One review in each lane. `Counts` in python/recapture/_model/counts.py defines the fields.
class Tallies {
 public:
  Tallies(int t = 0, Wanted needs = {})
      : reviewers(t),
        pairs(needs.pairs ? t * (t - 1) / 2 : 0, Real(0)),
        storage((needs.distinct ? 6 : 4) * t + padding + 1, Real(0)) {}

  Reviewers reviewers;
  Real found = 0, finds = 0;
  PerReviewer<Real, 0> pairs;

  // Defects with k finders. Orders up to 5 may be read whatever the number of reviewers.
  Real& f(int k) { return storage[k - 1]; }
  const Real& f(int k) const { return storage[k - 1]; }
  Real* per_reviewer() { return &storage[reviewers + padding]; }
  const Real* per_reviewer() const { return &storage[reviewers + padding]; }
  Real* alone() { return per_reviewer() + reviewers; }
  const Real* alone() const { return per_reviewer() + reviewers; }
  Real* overlap() { return alone() + reviewers; }
  const Real* overlap() const { return alone() + reviewers; }
  Real* distinct() { return overlap() + reviewers + 1; }
  const Real* distinct() const { return overlap() + reviewers + 1; }

  // Where a pass adds the defects with one finder, two finders and so on.
  Real* frequencies(Pass pass) { return pass == Pass::distinct ? distinct() : &f(1); }

  void clear(Wanted needs) {
    const int used = needs.overlap ? 3 * reviewers + 1 : (needs.alone ? 2 : 1) * reviewers;
    for (int k = 1; k <= reviewers; ++k) f(k) = 0;
    for (int i = 0; i < used; ++i) per_reviewer()[i] = 0;
    for (Real& shared : pairs) shared = 0;
  }

  // Overlaps do not add up, since the weights change.
  void add(const Tallies& other) {
    for (int i = 0; i < 3 * reviewers + padding; ++i) storage[i] += other.storage[i];
    for (int i = 0; i < int(pairs.size()); ++i) pairs[i] += other.pairs[i];
  }

  void spread_first_lane() {
    for (Real& count : storage) count = count[0];
    for (Real& count : pairs) count = count[0];
    add_up();
  }

  void add_up() {
    found = finds = 0;
    for (int k = 1; k <= reviewers; ++k) {
      found += f(k);
      finds += k * f(k);
    }
  }

 private:
  static constexpr int padding = 4;
  PerReviewer<Real, 4, padding + 1> storage;
};

// A source fills a block with `load(block, first, count)`. Lanes past `count` hold leftovers.
struct Block {
  Block(int reviewers, int group_count, Wanted wanted)
      : needs(wanted),
        pooled(reviewers, wanted),
        groups(wanted.groups ? group_count : 0, pooled),
        missed(0),
        total(0) {}

  // Copies a lone review to every lane, so that the lanes can share out its work.
  void spread_first_lane() {
    pooled.spread_first_lane();
    for (Tallies& group : groups) group.spread_first_lane();
  }

  Wanted needs;
  int count = lanes;  // The lanes in use.
  Tallies pooled;
  PerGroup<Tallies> groups;  // Only if `needs.groups`.
  Real missed, total;        // The truth, where the source knows it.
};

// Adds defects to tallies. Bit i of `columns[j]` says that reviewer j found defect i.
class Tallier {
 public:
  Tallier(int reviewers, Wanted needs)
      : t(reviewers),
        alone(needs.alone),
        exactly(1 << digits_of(t)),
        signatures(needs.distinct ? reviewers : 0, Word(0)),
        counted(signatures),
        masked(signatures) {}

  void add(const Word* columns, Tallies& out, Pass pass) {
    if (!signatures.empty() && pass == Pass::distinct) return count_distinct(columns, out);
    classify(columns);
    if (pass == Pass::count) {
      count(columns, out);
      if (!out.pairs.empty()) count_pairs(columns, out.pairs.data());
      for (int j = 0; j < int(signatures.size()); ++j) sign(j, columns[j]);
    } else if (t <= 24) {
      weigh_by_pair(columns, out);
    } else {
      weigh_by_defect(columns, out);
    }
  }

  // The defects with no more than so many finders.
  Word at_most(const Word* columns, int finders) {
    classify(columns);
    Word defects = 0;
    for (int k = 0; k <= finders; ++k) defects = defects | exactly[k];
    return defects;
  }

  // Defects that only reviewer j found.
  void add_singles(int j, const Real& number, Tallies& out, Pass pass) {
    if (pass == Pass::distinct) {
      out.distinct()[0] += number;
    } else if (pass == Pass::count) {
      if (!signatures.empty()) sign(j, select_word(number > 0, j + 1, 0));
      out.f(1) += number;
      out.per_reviewer()[j] += number;
      out.alone()[j] += number;
    } else {
      const Real weight = out.per_reviewer()[j];
      out.overlap()[0] += number * weight;
      out.overlap()[out.reviewers] += number * weight * weight;
    }
  }

  // After counting, fills `distinct`. `add_all(grouped)` makes the pass of that name. A source
  // whose defects did not all come as columns is not `comparable`.
  template <class AddAll>
  void find_distinct(Block& block, AddAll add_all, bool comparable = true) {
    Mask copied(false);
    for (int j = 0; j < t; ++j) {
      const Mask some = block.pooled.per_reviewer()[j] > 0;
      Mask same(false);
      for (int i = 0; comparable && i < j; ++i) same |= signatures[i] == signatures[j];
      copied |= some & same;
      counted[j] = bits(some & ~same);
    }
    const bool again = any(copied);
    const auto start = [&](Tallies& out) {
      for (int j = 0; j < t; ++j) {
        out.distinct()[j] = again ? 0 : out.f(j + 1);
        out.distinct()[t + j] = to_real(counted[j] & 1);
      }
    };
    start(block.pooled);
    for (Tallies& group : block.groups) start(group);
    if (again) add_all(false);
    if (again && block.needs.groups) add_all(true);
    for (Word& signature : signatures) signature = 0;
  }

 private:
  // Equal columns end with equal signatures, and others do with a chance of 2^-64.
  void sign(int j, const Word& column) {
    Word mixed = (signatures[j] ^ column) * 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93;
    signatures[j] = mixed ^ mixed >> 32;
  }

  void count_distinct(const Word* columns, Tallies& out) {
    for (int j = 0; j < t; ++j) masked[j] = columns[j] & counted[j];
    classify(masked.data());
    for (int k = 1; k <= t; ++k) out.distinct()[k - 1] += ones(exactly[k]);
  }

  INLINE static Real ones(const Word& word) { return to_real(popcount(word)); }

  // Counts each defect's finders in binary, a word for each digit, then splits by the digits.
  void classify(const Word* columns) {
    Word digits[10];
    int used = 0;
    UNROLL for (int j = 0; j < t; ++j) {
      Word carry = columns[j];
      UNROLL for (int d = 0; d < used; ++d) {
        const Word digit = digits[d];
        digits[d] = digit ^ carry;
        carry &= digit;
      }
      if (j + 1 == 1 << used) digits[used++] = carry;
    }
    exactly[0] = ~0ull;
    UNROLL for (int d = 0; d < used; ++d) {
      UNROLL for (int k = 0; k < 1 << d; ++k) {
        const Word members = exactly[k];
        exactly[k] = members & ~digits[d];
        exactly[k + (1 << d)] = members & digits[d];
      }
    }
  }

  void count(const Word* columns, Tallies& out) const {
    for (int j = 0; j < t; ++j) {
      out.f(j + 1) += ones(exactly[j + 1]);
      out.per_reviewer()[j] += ones(columns[j]);
      if (alone) out.alone()[j] += ones(columns[j] & exactly[1]);
    }
  }

  void count_pairs(const Word* columns, Real* pairs) const {
    for (int b = 1; b < t; ++b) {
      for (int a = 0; a < b; ++a) *pairs++ += ones(columns[a] & columns[b]);
    }
    heartbeat(t * t * lanes / 4);
  }

  // About t^2 population counts.
  void weigh_by_pair(const Word* columns, Tallies& out) const {
    const Real* weights = out.per_reviewer();
    const auto weight_of = [&](const Word& defects, int reviewers) {
      Real sum = 0;
      UNROLL for (int j = 0; j < reviewers; ++j) sum += weights[j] * ones(columns[j] & defects);
      return sum;
    };
    UNROLL for (int j = 0; j < t; ++j) {
      if (any(exactly[j + 1])) out.overlap()[j] += weight_of(exactly[j + 1], t);
      out.overlap()[t] +=
          weights[j] * (weights[j] * ones(columns[j]) + 2 * weight_of(columns[j], j));
    }
  }

  // About 64 t additions.
  void weigh_by_defect(const Word* columns, Tallies& out) const {
    const auto has = [](const Word& defects, int i) { return (defects & 1ull << i) != 0; };
    Real weights[64];
    ROLLED for (int i = 0; i < 64; ++i) {
      Real sum = 0;
      for (int j = 0; j < t; ++j) sum += select(has(columns[j], i), out.per_reviewer()[j], 0);
      weights[i] = sum;
      out.overlap()[t] += sum * sum;
    }
    ROLLED for (int k = 1; k <= t; ++k) {
      if (!any(exactly[k])) continue;
      for (int i = 0; i < 64; ++i)
        out.overlap()[k - 1] += select(has(exactly[k], i), weights[i], 0);
    }
    heartbeat(8 * t * lanes);
  }

  Reviewers t;
  bool alone;
  PerReviewer<Word, 2> exactly;  // [k]: the defects with k finders.
  PerReviewer<Word, 0> signatures, counted, masked;
};

// Fills a block from a source without groups. `add_all(pass)` adds every defect to `block.pooled`.
template <class AddAll>
void tally_pooled(Block& block, AddAll add_all) {
  block.pooled.clear(block.needs);
  add_all(Pass::count);
  block.pooled.add_up();
  if (block.needs.overlap) add_all(Pass::weigh);
}

}  // namespace recapture::KERNELS
