// Users' 0/1 matrices, checked and packed into words of 64 defects in one pass.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>

#include "cpu/api.hpp"
#include "formulas/tallies.hpp"

namespace recapture::KERNELS {

static_assert(std::endian::native == std::endian::little);

// Reads cells by their bits, so that one loop serves every type of a size.
template <class Cell>
struct Marks {
  explicit Marks(bool floating) {
    if (!floating) return;
    magnitude = Cell(~Cell{}) >> 1;  // -0.0 is a zero.
    one = Cell(sizeof(Cell) == 2 ? 0x3c00 : sizeof(Cell) == 4 ? 0x3f800000 : 0x3ff0000000000000);
  }

  // Writes a byte for each cell.
  void read(const char* cells, Index count, Index stride, std::uint8_t* __restrict marks) const {
    Cell wrong = 0;
    const auto loop = [&, one = one, magnitude = magnitude](auto step) {
      const int shift = std::countr_zero(one);
      for (Index i = 0; i < count; ++i) {
        Cell cell;
        std::memcpy(&cell, cells + i * step, sizeof cell);
        const Cell mark = (cell >> shift) & 1, spread = Cell(0 - mark);
        wrong |= (cell ^ (one & spread)) & (magnitude | spread);
        marks[i] = std::uint8_t(mark);
      }
    };
    if (stride == sizeof(Cell)) {
      loop(std::integral_constant<Index, sizeof(Cell)>{});
    } else {
      loop(stride);
    }
    if (wrong) throw NotZeroOrOne{};
  }

  Cell one = 1, magnitude = Cell(~Cell{});
};

// NumPy takes any byte but 0 for true.
inline void read_booleans(const char* cells, Index count, Index stride,
                          std::uint8_t* __restrict marks) {
  if (stride == 1) {
    for (Index i = 0; i < count; ++i) marks[i] = cells[i] != 0;
  } else {
    for (Index i = 0; i < count; ++i) marks[i] = cells[i * stride] != 0;
  }
}

class MatrixSource {
 public:
  MatrixSource(const Matrices& source, Needs needs)
      : m(source),
        t(m.reviewers),
        down(std::abs(m.defect_stride)),
        across(std::abs(m.reviewer_stride)),
        by_review(m.reviews > 1 && std::abs(m.review_stride) < std::min(down, across)),
        chunk(std::min((m.defects + 63) / 64, std::clamp<Index>(32768 / lanes / t, 1, 64))),
        ahead(by_review && 64 * chunk >= m.defects
                  ? std::clamp<Index>(2048 / (chunk * t + 1), 1, 128)
                  : 1),
        tallier(t, needs),
        columns(ahead * chunk * t, Word(0)),
        marks(new std::uint8_t[std::max(64 * chunk * t, ahead * lanes) + 8]()) {}

  MatrixSource(const MatrixList& source, Needs needs)
      : MatrixSource(
            Matrices{nullptr, 1, false, true, 1, source.most_defects, source.reviewers, 0, 0, 0},
            needs) {
    list = source;
  }

  int groups() const { return 1; }

  // Blocks come in order.
  void load(Block& block, Index first, int count) {
    const Index place = loaded++ % ahead;
    const auto listed = [&] { return list.items.subspan(first - list.first, count); };
    const Index defects =
        list.items.empty() ? m.defects : std::ranges::max(listed(), {}, &Matrices::defects).defects;
    const auto add_all = [&](Pass pass) {
      for (Index row = 0; row < defects; row += 64 * chunk) {
        const Index rows = std::min(defects - row, 64 * chunk);
        if (place == 0 && (pass == Pass::count || rows < defects)) pack(first, count, row, rows);
        for (Index w = 0; 64 * w < rows; ++w) {
          tallier.add(&columns[(place * chunk + w) * t], block.pooled, pass);
        }
        heartbeat(rows * t * count / 4);
      }
    };
    tally_pooled(block, add_all);
    if (block.needs.distinct) tallier.find_distinct(block, [&](bool) { add_all(Pass::distinct); });
  }

 private:
  void read(const char* cells, Index count, Index stride, std::uint8_t* out) const {
    if (m.boolean) return read_booleans(cells, count, stride, out);
    switch (m.cell_size) {
      case 1:
        return Marks<std::uint8_t>(m.floating).read(cells, count, stride, out);
      case 2:
        return Marks<std::uint16_t>(m.floating).read(cells, count, stride, out);
      case 4:
        return Marks<std::uint32_t>(m.floating).read(cells, count, stride, out);
      default:
        return Marks<std::uint64_t>(m.floating).read(cells, count, stride, out);
    }
  }

  std::uint64_t eight_marks(Index at) const {
    std::uint64_t bytes;
    std::memcpy(&bytes, &marks[at], 8);
    return bytes;
  }

  // Runs along whichever axis is closest in memory.
  void pack(Index first, int count, Index row, Index rows) {
    if (!list.items.empty()) return pack_listed(&list.items[first - list.first], count, row, rows);
    const char* cells = m.cells + first * m.review_stride + row * m.defect_stride;
    if (by_review) return pack_by_review(cells, rows, std::min(ahead * lanes, m.reviews - first));
    for (int lane = 0; lane < count; ++lane, cells += m.review_stride) {
      if (across < down) {
        pack_by_row(cells, rows, lane);
      } else {
        pack_by_column(cells, rows, lane);
      }
    }
  }

  // The matrices of a list lie anywhere, so the processor cannot guess which is next.
  static void prefetch(const Matrices& item) {
    const Index bytes = std::min<Index>(item.defects * item.reviewers * item.cell_size, 2048);
    for (Index at = 0; at < bytes; at += 64) __builtin_prefetch(item.cells + at);
  }

  void pack_listed(const Matrices* items, int count, Index row, Index rows) {
    std::fill_n(columns.begin(), (rows + 63) / 64 * t, 0);
    for (int lane = 0; lane < count; ++lane) {
      if (&list.items.back() - &items[lane] >= 4) prefetch(items[lane + 4]);
      m = items[lane];
      if (m.defects <= row) continue;
      const char* const cells = m.cells + row * m.defect_stride;
      if (std::abs(m.reviewer_stride) < std::abs(m.defect_stride)) {
        pack_by_row(cells, std::min(rows, m.defects - row), lane);
      } else {
        pack_by_column(cells, std::min(rows, m.defects - row), lane);
      }
    }
  }

  void pack_by_row(const char* cells, Index rows, int lane) {
    if (m.defect_stride == t * m.reviewer_stride) {
      read(cells, rows * t, m.reviewer_stride, &marks[0]);
    } else {
      for (Index i = 0; i < rows; ++i) {
        read(cells + i * m.defect_stride, t, m.reviewer_stride, &marks[i * t]);
      }
    }
    for (Index w = 0; 64 * w < rows; ++w) {
      const int height = int(std::min<Index>(64, rows - 64 * w));
      for (int j = 0; j < t; j += 8) {
        // Byte b of tile[i] takes reviewer j + b's marks on the i-th eight defects.
        std::uint64_t tile[8] = {};
        for (int i = 0; 8 * i < height; ++i) {
          const Index at = (64 * w + 8 * i) * t + j;
          for (int bit = 0; bit < 8; ++bit) tile[i] |= eight_marks(at + bit * t) << bit;
        }
        transpose_bytes(tile);
        for (int b = 0; b < std::min(8, t - j); ++b) {
          columns[w * t + j + b][lane] = tile[b] & ~0ull >> (64 - height);
        }
      }
    }
  }

  INLINE static void transpose_bytes(std::uint64_t (&tile)[8]) {
    const auto exchange = [&](int distance, std::uint64_t low) {
#pragma GCC unroll 8
      for (int i = 0; i < 8; ++i) {
        if (i & distance) continue;
        const std::uint64_t moved = ((tile[i] >> 8 * distance) ^ tile[i + distance]) & low;
        tile[i] ^= moved << 8 * distance;
        tile[i + distance] ^= moved;
      }
    };
    exchange(4, 0x00000000ffffffff);
    exchange(2, 0x0000ffff0000ffff);
    exchange(1, 0x00ff00ff00ff00ff);
  }

  void pack_by_column(const char* cells, Index rows, int lane) {
    for (int j = 0; j < t; ++j) {
      read(cells + j * m.reviewer_stride, rows, m.defect_stride, &marks[0]);
      for (Index w = 0; 64 * w < rows; ++w) {
        std::uint64_t word = 0;
        // The product gathers the low bit of each byte in its top byte.
        for (int i = 0; i < 64; i += 8)
          word |= eight_marks(64 * w + i) * 0x0102040810204080 >> 56 << i;
        columns[w * t + j][lane] = word & ~0ull >> std::max<Index>(0, 64 * (w + 1) - rows);
      }
    }
  }

  void pack_by_review(const char* cells, Index rows, Index count) {
    std::vector<std::uint8_t> bytes(ahead * lanes);
    std::uint8_t* __restrict const eight = bytes.data();  // Each review's marks on eight defects.
    std::uint8_t* const row = &marks[0];
    for (int j = 0; j < t; ++j, cells += m.reviewer_stride) {
      for (Index top = 0; top < rows; top += 8) {
        std::fill_n(eight, count, 0);
        for (Index i = std::min(top + 8, rows) - 1; i >= top; --i) {
          read(cells + i * m.defect_stride, count, m.review_stride, row);
          for (Index review = 0; review < count; ++review)
            eight[review] += eight[review] + row[review];
        }
        for (Index block = 0; block * lanes < count; ++block) {
          Word word;
          for (int lane = 0; lane < lanes; ++lane) word[lane] = eight[block * lanes + lane];
          Word& column = columns[(block * chunk + top / 64) * t + j];
          column = top % 64 ? column | word << int(top % 64) : word;
        }
      }
    }
  }

  Matrices m;  // Of a list, the one that is being packed.
  MatrixList list{};
  int t;
  Index down, across;
  bool by_review;  // Neighbouring reviews are neighbours in memory.
  Index chunk;     // Words packed at a time.
  Index ahead;     // Blocks packed at a time, so that memory is read in long runs.
  Index loaded = 0;
  Tallier tallier;
  std::vector<Word> columns;  // (ahead, chunk, reviewers)
  std::unique_ptr<std::uint8_t[]> marks;
};

}  // namespace recapture::KERNELS
