// Simulated reviews as whole matrices.
#pragma once

#include <bit>

#include "formulas/trials.hpp"

namespace recapture::KERNELS {

// Each type's defects, then its false alarms, take the next rows.
inline void draw_trials(const Scenario& s, Range range, Index rows, bool* cells) {
  const int t = s.reviewers;
  Trials trials(s);
  for (Index first = range.start; first < range.stop; first += lanes) {
    const int count = int(std::min<Index>(lanes, range.stop - first));
    bool* row[lanes];
    for (int lane = 0; lane < count; ++lane)
      row[lane] = cells + (first - range.start + lane) * rows * t;
    trials.start(first);
    for (int type = 0; type < s.type_count; ++type) {
      trials.draw(type, trials.draw_size(type), [&](const Word* columns, const Word& defects) {
        for (int lane = 0; lane < count; ++lane) {
          const int height = std::bit_width(defects[lane]);
          for (int j = 0; j < t; ++j) {
            const std::uint64_t column = columns[j][lane];
            for (int i = 0; i < height; ++i) row[lane][i * t + j] = column >> i & 1;
          }
          row[lane] += height * t;
        }
        heartbeat(64 * t * count);
      });
      trials.draw_false_alarms(type, [&](int j, const Real& number) {
        for (int lane = 0; lane < count; ++lane) {
          for (Index i = 0; i < Index(number[lane]); ++i, row[lane] += t) row[lane][j] = true;
        }
      });
    }
  }
}

}  // namespace recapture::KERNELS
