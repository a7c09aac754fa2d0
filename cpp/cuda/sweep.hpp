// A sweep on a GPU: each thread simulates, estimates and scores one review at a time.
//
// _simulation/cuda/kernel.py defines the shape of the study as macros, and has NVRTC compile this
// file. The tests build it for a CPU too.
#pragma once

#define KERNELS one_lane
#define VECTOR_BYTES 8
#define REGISTERS 1

#include "formulas/scores.hpp"
#include "formulas/simulation.hpp"

namespace recapture {

__shared__ const volatile unsigned* cancelled;

void heartbeat(Index) {
#ifdef __CUDACC_RTC__
  if (*cancelled) asm volatile("exit;");
#endif
}

namespace one_lane {

// The table has a cell for each key of each method. Blocks share it out in copies, because
// additions to one cell have to queue.
struct Cell {
  unsigned long long count, residual;
};
constexpr Index keys = Index{1 + LAST_MEASURE} << bin_bits, cell_count = METHODS * keys;

__shared__ unsigned counters[METHODS][counter_keys];

struct Sheet {
  int method;
  Cell* table;

  INLINE void count(int key, const Mask& these) const {
    if (any(these)) atomicAdd(&counters[method][key], 1u);
  }

  INLINE void bin(Measure measure, const Word& codes) const {
    const std::uint64_t code = codes[0];
    if (!code) return;
    Cell& cell = table[method * keys + (Index(measure) << bin_bits) + (code >> residual_bits)];
    atomicAdd(&cell.count, 1ull);
    if (code & residual_mask) atomicAdd(&cell.residual, code & residual_mask);
  }
};

struct Work {
  const Scenario& scenario;
  Range range;
  Scoring scoring;
  Cell* table;
};

// With many methods, calls cost little and save most of the time to compile.
#if METHODS > 2 || DETAILED
#define PER_METHOD NOINLINE
#else
#define PER_METHOD INLINE
#endif

template <int m, class Chosen>
PER_METHOD Estimates estimate(Chosen& fits, const Block& block) {
  constexpr Rule rule = rules[m];
  return estimate_with(fits, rule, block, DETAILED);
}

PER_METHOD void score(Sheet sheet, Scoring scoring, Truth truth, Estimates ours,
                      Estimates baseline) {
  const Scorer<Sheet> scorer{sheet, scoring, truth, Mask(true)};
  scorer.score(ours);
  if constexpr (DETAILED) scorer.detail(ours);
  if constexpr (PAIRED) scorer.compare(ours, baseline);
}

template <int m, class First, class... Rest>
INLINE void score_each(const Work& work, const Block& block, Estimates& baseline, First& fits,
                       Rest&... rest) {
  const Estimates ours = estimate<m>(fits, block);
  if constexpr (m == 0) baseline = ours;
  score({m, work.table}, work.scoring, {block.pooled.found, block.missed, block.total}, ours,
        baseline);
  if constexpr (sizeof...(rest) > 0) score_each<m + 1>(work, block, baseline, rest...);
}

// Makes each method's `Fits` in turn, and then runs this thread's replicates.
template <class... Made>
INLINE void run(const Work& work, Made&... made) {
  if constexpr (sizeof...(made) < METHODS) {
    constexpr Rule rule = rules[sizeof...(made)];
    Fits<family_of(rule)> fits(rule, REVIEWERS, GROUPS);
    run(work, made..., fits);
  } else {
    SimulatedSource source(work.scenario, {});
    const Index first = work.range.start + Index{blockIdx.x} * blockDim.x + threadIdx.x;
    unsigned rounds = 0;
    for (Index i = first; i < work.range.stop; i += Index{gridDim.x} * blockDim.x) {
      Block block(REVIEWERS, GROUPS, {});
      source.load(block, i, 1);
      Estimates baseline;
      score_each<0>(work, block, baseline, made...);
      if (++rounds % 16 == 0) heartbeat(0);  // Rarely, since it waits for memory.
    }
  }
}

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS)
    sweep(const __grid_constant__ Scenario scenario, Index start, Index stop, double effectiveness,
          Index relative, Cell* table, Index copies, const unsigned* flag) {
  unsigned* const each = counters[0];
  for (int i = threadIdx.x; i < METHODS * counter_keys; i += blockDim.x) each[i] = 0;
  if (threadIdx.x == 0) cancelled = flag;
  __syncthreads();
  table += blockIdx.x % copies * cell_count;
  run({scenario, {start, stop}, {effectiveness, relative != 0}, table});
  __syncthreads();
  for (int i = threadIdx.x; i < METHODS * counter_keys; i += blockDim.x) {
    if (each[i])
      atomicAdd(&table[i / counter_keys * keys + i % counter_keys].count, 1ull * each[i]);
  }
}

// Moves the cells that are in use to a list, in any order, and leaves the table empty.
extern "C" __global__ void collect(Cell* table, Index copies, Bin* list, unsigned* length) {
  for (Index i = Index{blockIdx.x} * blockDim.x + threadIdx.x; i < cell_count;
       i += Index{gridDim.x} * blockDim.x) {
    Bin bin{i, 0, 0};
    for (Cell* cell = table + i; cell < table + copies * cell_count; cell += cell_count) {
      if (!cell->count) continue;
      bin.count += cell->count;
      bin.residual += cell->residual;
      *cell = {};
    }
    if (bin.count) list[atomicAdd(length, 1u)] = bin;
  }
}

}  // namespace one_lane
}  // namespace recapture
