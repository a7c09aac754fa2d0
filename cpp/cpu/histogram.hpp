// The bins of one measure of a summary.
#pragma once

#include <cstdlib>
#include <memory>
#include <new>

#include "lanes/packs.hpp"

namespace recapture::KERNELS {

// A value's code is its floating-point form, cut to 33 bits of fraction and made to rise with the
// value. The top bits of the code choose a bin and the bin sums the rest, so that it knows the
// mean of its values as well as their number.
class Histogram {
 public:
  // Leaves out NaN and the lanes that are not wanted.
  INLINE void add(const Real& values, const Mask& wanted) {
    constexpr int cut = 52 - fraction_bits;
    constexpr std::uint64_t lowest = std::uint64_t(1023 + lowest_octave) << 52;
    const Real size = min(max(abs(values), 0x1p-40), 0x1p87);
    const Word steps = (bits(size) - (lowest - (1ull << (cut - 1)))) >> cut;
    Word code = select_word(values < 0, zero_code - steps, zero_code + steps);
    code = select_word(values == infinity, infinite_bin << residual_bits, code);
    pending.push_back({select_word(wanted & (values == values), code, 0)});
    if (pending.size() * lanes >= (bins ? 1024 : 32768)) flush();
  }

  void write(Measure measure, Summary& out) {
    const Index base = Index(measure) << bin_bits;
    if (!bins) return write_few(base, out);
    flush();
    for (Index bin = 1; bin <= infinite_bin; ++bin) {
      if (bins[bin][0]) out.push_back({base + bin, bins[bin][0], bins[bin][1]});
    }
  }

 private:
  static constexpr std::uint64_t residual_mask = (1ull << residual_bits) - 1;
  using Sums = Index __attribute__((vector_size(16)));
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };

  std::span<std::uint64_t> codes() {
    return {reinterpret_cast<std::uint64_t*>(pending.data()), pending.size() * lanes};
  }

  void flush() {
    // calloc, so that the pages of bins that stay empty take no memory.
    if (!bins) bins.reset(static_cast<Sums*>(std::calloc(infinite_bin + 1, sizeof(Sums))));
    if (!bins) throw std::bad_alloc();
    Sums* const sums = bins.get();
    for (const std::uint64_t code : codes()) {
      sums[code >> residual_bits] += Sums{1, Index(code & residual_mask)};
    }
    pending.clear();
  }

  // For a short run, sorting the codes is much quicker than making and scanning all the bins.
  void write_few(Index base, Summary& out) {
    if (pending.empty()) return;
    const std::span<std::uint64_t> first = codes();
    const std::unique_ptr<std::uint64_t[]> second(new std::uint64_t[first.size()]);
    sort_by_digit(first, second.get(), residual_bits);
    sort_by_digit({second.get(), first.size()}, first.data(), residual_bits + bin_bits / 2);
    for (const std::uint64_t code : first) {
      const Index key = base + Index(code >> residual_bits);
      if (key == base) continue;
      if (out.empty() || out.back().key != key) out.push_back({key, 0, 0});
      out.back().count += 1;
      out.back().residual += Index(code & residual_mask);
    }
  }

  static void sort_by_digit(std::span<const std::uint64_t> from, std::uint64_t* to, int shift) {
    constexpr int radix = 1 << bin_bits / 2;
    unsigned starts[radix + 1] = {};
    for (const std::uint64_t code : from) ++starts[(code >> shift) % radix + 1];
    for (int digit = 0; digit < radix; ++digit) starts[digit + 1] += starts[digit];
    for (const std::uint64_t code : from) to[starts[(code >> shift) % radix]++] = code;
  }

  std::vector<Word> pending;
  std::unique_ptr<Sums[], Free> bins;
};

}  // namespace recapture::KERNELS
