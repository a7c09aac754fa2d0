// Where a CPU keeps its scores, in memory that does not grow with their number.
#pragma once

#include <cstdlib>
#include <memory>
#include <new>

#include "cpu/api.hpp"
#include "lanes/packs.hpp"

namespace recapture::KERNELS {

// The bins of one measure.
class Histogram {
 public:
  INLINE void add(const Word& more) {
    if (!pending.capacity()) pending.reserve(1024 / lanes);
    pending.push_back(more);
    if (pending.size() * lanes >= (bins ? 1024 : 32768)) flush();
  }

  void write(Measure measure, Summary& out) {
    const Index base = Index(measure) << bin_bits;
    if (!bins) return write_few(base, out);
    flush();
    for (Index bin = 1; bin <= infinite_bin; ++bin) {
      if (!used[bin / page])
        bin |= page - 1;
      else if (bins[bin][0])
        out.push_back({base + bin, bins[bin][0], bins[bin][1]});
    }
  }

 private:
  static constexpr int page = 256;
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
    if (!used) used = std::make_unique<bool[]>((infinite_bin + 1) / page);
    Sums* const sums = bins.get();
    bool* const pages = used.get();
    for (const std::uint64_t code : codes()) {
      sums[code >> residual_bits] += Sums{1, Index(code & residual_mask)};
      pages[(code >> residual_bits) / page] = true;
    }
    pending.clear();
  }

  // For a short run, sorting the codes is much quicker than making and scanning all the bins.
  void write_few(Index base, Summary& out) {
    if (pending.empty()) return;
    const std::span<std::uint64_t> first = codes();
    sort_by_bin(first);
    // Without a branch, which could not be predicted.
    const auto start = std::ranges::find_if(first, std::identity{});
    std::size_t size = out.size();
    out.resize(size + (first.end() - start));
    for (Bin bin{-1, 0, 0}; const std::uint64_t code : std::span(start, first.end())) {
      const Index key = base + Index(code >> residual_bits), same = key == bin.key;
      bin = {key, (bin.count & -same) + 1, (bin.residual & -same) + Index(code & residual_mask)};
      out[(size += !same) - 1] = bin;
    }
    out.resize(size);
  }

  // By each half of the bin's bits in turn.
  static void sort_by_bin(std::span<std::uint64_t> codes) {
    constexpr int half = bin_bits / 2, radix = 1 << half;
    const auto low = [](std::uint64_t code) { return (code >> residual_bits) % radix; };
    const auto high = [](std::uint64_t code) { return code >> (residual_bits + half); };
    std::uint16_t lows[radix] = {}, highs[radix] = {};
    for (const std::uint64_t code : codes) ++lows[low(code)], ++highs[high(code)];
    for (int digit = 0, below = 0, above = 0; digit < radix; ++digit) {
      below += std::exchange(lows[digit], below);
      above += std::exchange(highs[digit], above);
    }
    const std::unique_ptr<std::uint64_t[]> spare(new std::uint64_t[codes.size()]);
    for (const std::uint64_t code : codes) spare[lows[low(code)]++] = code;
    for (const std::uint64_t code : std::span(spare.get(), codes.size()))
      codes[highs[high(code)]++] = code;
  }

  std::vector<Word> pending;
  std::unique_ptr<Sums[], Free> bins;
  std::unique_ptr<bool[]> used;  // Each page of them. Even reading an empty one takes a fault.
};

// What a `Scorer` writes on.
class Sheet {
 public:
  // Without `bins` it only counts, for a caller that keeps the errors itself.
  explicit Sheet(bool bins) : binned(bins) {}

  INLINE void count(int key, const Mask& these) {
    native::Truths total = these.v[0];
    for (int i = 1; i < REGISTERS; ++i) total += these.v[i];
    counters[key] -= total;
  }

  INLINE void bin(Measure measure, const Word& codes) {
    if (binned) histograms[int(measure) - 1].add(codes);
  }

  Summary summary() {
    Summary out;
    for (int key = 0; key < counter_keys; ++key) {
      if (!native::any(counters[key])) continue;
      out.push_back({key, 0, 0});
      for (int lane = 0; lane < register_lanes; ++lane) out.back().count += counters[key][lane];
    }
    for (int i = 0; i < measure_count; ++i) histograms[i].write(Measure(i + 1), out);
    return out;
  }

 private:
  bool binned;
  native::Truths counters[counter_keys] = {};
  Histogram histograms[measure_count];
};

}  // namespace recapture::KERNELS
