// Virtual inspections: some of a document's reviewers, on some of its defects.
#pragma once

#include <algorithm>

#include "cpu/api.hpp"
#include "formulas/tallies.hpp"

namespace recapture::KERNELS {

class PanelSource {
 public:
  PanelSource(const Panels& source, Needs needs)
      : p(source),
        t(p.reviewers),
        short_document(p.words * t <= 256),
        tallier(t, needs),
        members(t),
        lineups(lanes * t),
        columns(short_document ? p.words * t : t, Word(0)),
        masked(t, Word(0)) {}

  int groups() const { return p.group_count * (p.cut ? 2 : 1); }

  // Blocks come in order.
  void load(Block& block, Index first, int count) {
    if (panel < 0) seek(first);
    for (int lane = 0; lane < count; ++lane, advance()) {
      std::copy(members.begin(), members.end(), &lineups[lane * t]);
      subsets[lane] = subset;
    }
    gathered = false;
    const auto add_pooled = [&](Pass pass) {
      each_word([&](const Word* finds, Index) { tallier.add(finds, block.pooled, pass); });
    };
    tally_pooled(block, add_pooled);
    if (block.needs.groups) tally_groups(block);
    if (block.needs.distinct) {
      tallier.find_distinct(block, [&](bool grouped) {
        grouped ? add_groups(block, Pass::distinct) : add_pooled(Pass::distinct);
      });
    }
    block.total = double(p.total);
    block.missed = block.total - block.pooled.found;
  }

  // Fills zeroed cells of shape (reviews, 64 words, reviewers).
  void draw(Range range, bool* cells) {
    seek(range.start);
    for (Index review = range.start; review < range.stop; ++review, advance()) {
      for (Index w = 0; w < p.words; ++w, cells += 64 * t) {
        for (int j = 0; j < t; ++j) {
          auto finds = p.columns[members[j] * p.words + w] & p.subsets[subset * p.words + w];
          for (; finds; finds &= finds - 1) cells[std::countr_zero(finds) * t + j] = true;
        }
      }
      heartbeat(32 * p.words * t);
    }
  }

 private:
  template <class Use>
  void each_word(Use use) {
    for (Index w = 0; w < p.words; ++w) {
      Word* const finds = &columns[short_document ? w * t : 0];
      for (int lane = 0; lane < lanes && !gathered; ++lane) {
        const std::uint64_t present = p.subsets[subsets[lane] * p.words + w];
        const Index* const lineup = &lineups[lane * t];
        for (int j = 0; j < t; ++j) finds[j][lane] = p.columns[lineup[j] * p.words + w] & present;
      }
      use(finds, w);
      heartbeat(t * lanes);
    }
    gathered = short_document;
  }

  void tally_groups(Block& block) {
    for (Tallies& group : block.groups) group.clear(block.needs);
    add_groups(block, Pass::count);
    for (Tallies& group : block.groups) group.add_up();
    if (block.needs.overlap) add_groups(block, Pass::weigh);
  }

  void add_groups(Block& block, Pass pass) {
    each_word([&](const Word* finds, Index w) {
      const auto add = [&](int group, const Word& defects) {
        for (int j = 0; j < t; ++j) masked[j] = finds[j] & defects;
        tallier.add(masked.data(), block.groups[group], pass);
      };
      const Word rare = p.cut ? tallier.at_most(finds, p.cut) : Word(~0ull);
      for (int g = 0; g < p.group_count; ++g) {
        const Word defects = p.groups[g * p.words + w];
        if (!defects[0]) continue;
        add(g, defects & rare);
        if (p.cut) add(p.group_count + g, defects & ~rare);
      }
    });
  }

  void seek(Index review) {
    panel = review % p.count;
    subset = review / p.count;
    if (p.members) return look_up();
    Index rank = panel, ways = p.count;  // Of filling the places left from the reviewers left.
    for (int j = 0, reviewer = 0; j < t; ++reviewer) {
      const Index including = ways * (t - j) / (p.pool - reviewer);
      if (rank < including) {
        members[j++] = reviewer;
        ways = including;
      } else {
        rank -= including;
        ways -= including;
      }
    }
  }

  void advance() {
    if (++panel == p.count) return seek((subset + 1) * p.count);
    if (p.members) return look_up();
    int moved = t - 1;
    while (members[moved] == p.pool - t + moved) --moved;
    for (Index next = members[moved] + 1; moved < t;) members[moved++] = next++;
  }

  void look_up() { std::copy_n(p.members + panel * t, t, members.begin()); }

  Panels p;
  int t;
  bool short_document,
      gathered = false;  // A short document's finds are gathered once for all passes.
  Index panel = -1, subset = 0;
  Tallier tallier;
  std::vector<Index> members, lineups;  // The next panel, and each lane's.
  Index subsets[lanes] = {};
  std::vector<Word> columns, masked;
};

}  // namespace recapture::KERNELS
