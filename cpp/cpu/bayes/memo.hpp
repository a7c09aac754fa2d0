// Recent answers. Small reviews have few possible tallies, so a batch of them repeats itself.
#pragma once

#include <bit>

#include "cpu/bayes/lattice.hpp"

namespace recapture::KERNELS {

// Each key has one slot, and takes it over. The slots are one block of memory: lasting entries
// scattered among the fits' aligned buffers would keep the allocator from reusing those.
class Memo {
 public:
  // A key is never all zeros, and trailing zeros mean nothing.
  template <class Compute>
  bayes::Answer operator()(Doubles& key, Compute compute) {
    key.resize(longest = std::max(longest, key.size()));
    bayes::Answer answer;
    const std::size_t width = key.size() + answer.size();
    if (misses > slots / 4 && 4 * slots * width <= most_doubles) slots *= 4;
    if (cells.size() != slots * width) cells.assign(slots * width, 0);
    double *const slot = &cells[hash(key) % slots * width], *const kept = slot + key.size();
    if (!std::equal(key.begin(), key.end(), slot)) {
      std::ranges::copy(compute(), kept);
      std::ranges::copy(key, slot);
      ++misses;
    }
    std::copy_n(kept, answer.size(), answer.begin());
    return answer;
  }

 private:
  static constexpr std::size_t most_doubles = 1 << 21;

  static std::uint64_t hash(const Doubles& key) {
    std::uint64_t mixed = 0;
    for (const double value : key) {
      mixed = (mixed ^ std::bit_cast<std::uint64_t>(value)) * 0x9e3779b97f4a7c15;
      mixed ^= mixed >> 32;
    }
    return mixed * 0x9e3779b97f4a7c15 >> 32;
  }

  std::size_t slots = 1, misses = 0, longest = 0;
  Doubles cells;
};

}  // namespace recapture::KERNELS
