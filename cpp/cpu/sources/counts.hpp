// Tallies to and from NumPy's arrays.
#pragma once

#include "cpu/api.hpp"
#include "formulas/tallies.hpp"

namespace recapture::KERNELS {

// Calls `copy(pack, column, stride)` for each count of one group that `arrays` holds.
template <class Counts, class Copy>
void each_count(Counts& tallies, const CountArrays& arrays, Index review, int group, Copy copy) {
  const int t = arrays.reviewers;
  const auto each = [&](auto* packs, auto* array, Index width) {
    if (!array) return;
    array += (review * arrays.groups + group) * width;
    for (int j = 0; j < width; ++j) copy(packs[j], array + j, arrays.groups * width);
  };
  each(&tallies.f(1), arrays.frequencies, t);
  each(tallies.per_reviewer(), arrays.per_reviewer, t);
  each(tallies.alone(), arrays.alone, t);
  each(tallies.overlap(), arrays.overlap, t + 1);
  each(tallies.distinct(), arrays.distinct, 2 * t);
  each(tallies.pairs.data(), arrays.pairs, Index(tallies.pairs.size()));
}

inline void store(const Block& block, const CountArrays& arrays, Index first, int count) {
  for (int g = 0; g < arrays.groups; ++g) {
    each_count(block.needs.groups ? block.groups[g] : block.pooled, arrays, first, g,
               [&]<class T>(const Real& pack, T* column, Index stride) {
                 for (int lane = 0; lane < count; ++lane) column[lane * stride] = T(pack[lane]);
               });
  }
}

class CountSource {
 public:
  CountSource(const CountArrays& source, Needs) : arrays(source) {}

  int groups() const { return arrays.groups; }

  void load(Block& block, Index first, int count) const {
    if (!block.needs.groups) return load(block.pooled, first, count, 0);
    block.pooled.clear(block.needs);
    for (int g = 0; g < arrays.groups; ++g) {
      load(block.groups[g], first, count, g);
      block.pooled.add(block.groups[g]);
    }
    block.pooled.add_up();
  }

 private:
  void load(Tallies& tallies, Index first, int count, int group) const {
    each_count(tallies, arrays, first, group, [&](Real& pack, const auto* column, Index stride) {
      for (int lane = 0; lane < count; ++lane) pack[lane] = double(column[lane * stride]);
    });
    if (!arrays.overlap) tallies.overlap()[arrays.reviewers] = not_a_number;
    tallies.add_up();
  }

  CountArrays arrays;
};

}  // namespace recapture::KERNELS
