// The tallies of simulated reviews.
#pragma once

#include "formulas/direct.hpp"
#include "formulas/trials.hpp"

namespace recapture::KERNELS {

class SimulatedSource {
 public:
  SimulatedSource(const Scenario& scenario, Wanted needs)
      : s(scenario), trials(s), tallier(s.reviewers, needs) {}

  int groups() const { return s.type_count; }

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
    for (int g = 0; block.needs.groups && g < groups(); ++g) {
      block.groups[g].add_up();
      block.pooled.add(block.groups[g]);
    }
    block.pooled.add_up();
    block.missed = block.total - (block.pooled.found - false_alarms);
    if (block.needs.overlap) run(Pass::weigh, false);
    if (block.needs.overlap && block.needs.groups) run(Pass::weigh, true);
    if (!block.needs.distinct) return;
    const auto recount = [&](bool grouped) { run(Pass::distinct, grouped); };
    bool comparable = true;
    for (int g = 0; g < groups(); ++g) comparable &= !s.types[g].direct;
    tallier.find_distinct(block, recount, comparable);
  }

 private:
  // Returns the number of defects.
  Real add_type(int type, Tallies& out, Pass pass) {
    const Real size = trials.draw_size(type);
    if (s.types[type].direct) {
      const Real visible = size - binomial(trials.random, size, s.undetectable.p);
      draw_directly(trials.random, visible, s.finds + Index{type} * s.reviewers, out, pass);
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

  const Scenario& s;
  Trials trials;
  Tallier tallier;
  Real false_alarms;
};

}  // namespace recapture::KERNELS
