// Simulated reviews, as tallies or as whole matrices.
#pragma once

#include <algorithm>

#include "formulas/direct.hpp"
#include "formulas/trials.hpp"

namespace recapture::KERNELS {

class SimulatedSource {
 public:
  SimulatedSource(const Scenario& scenario, Needs needs)
      : s(scenario), trials(s), tallier(s.reviewers, needs) {}

  int groups() const { return int(s.types.size()); }

  void load(Block& block, Index first, int) {
    // Replaying the stream for a second pass takes no memory, unlike keeping the defects.
    const auto run = [&](Pass pass, bool grouped) {
      trials.start(first);
      block.total = false_alarms = 0;
      for (int g = 0; g < groups(); ++g) {
        block.total += add_type(g, grouped ? block.groups[g] : block.pooled, pass);
      }
    };
    block.pooled.clear(block.needs);
    for (Tallies& group : block.groups) group.clear(block.needs);
    run(Pass::count, block.needs.groups);
    for (Tallies& group : block.groups) {
      group.add_up();
      block.pooled.add(group);
    }
    block.pooled.add_up();
    block.missed = block.total - (block.pooled.found - false_alarms);
    if (block.needs.overlap) run(Pass::weigh, false);
    if (block.needs.overlap && block.needs.groups) run(Pass::weigh, true);
    if (!block.needs.distinct) return;
    const auto recount = [&](bool grouped) { run(Pass::distinct, grouped); };
    tallier.find_distinct(block, recount, std::ranges::none_of(s.types, &DefectType::direct));
  }

 private:
  // Returns the number of defects.
  Real add_type(int type, Tallies& out, Pass pass) {
    const Real size = trials.draw_size(type);
    if (s.types[type].direct) {
      const Real visible = size - binomial(trials.random, size, s.undetectable);
      draw_directly(trials.random, visible, s.types[type].probabilities, out, pass);
    } else {
      trials.draw(type, size,
                  [&](const Word* columns, const Word&) { tallier.add(columns, out, pass); });
    }
    trials.draw_false_alarms(type, [&](int j, const Real& number) {
      tallier.add_singles(j, number, out, pass);
      false_alarms += number;
    });
    if (groups() > 8) heartbeat(16 * s.reviewers * lanes);
    return size;
  }

  Scenario s;
  Trials trials;
  Tallier tallier;
  Real false_alarms;
};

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
    for (int type = 0; type < int(s.types.size()); ++type) {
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
