// Packs, unpacks and adds summaries.
#include "cpu/summary.hpp"

#include <bit>
#include <cstring>
#include <memory>
#include <stdexcept>

namespace recapture {
namespace {

static_assert(std::endian::native == std::endian::little);

// Enough for the sum of so many residuals.
int residual_bytes(std::uint64_t count) {
  return std::min<int>((residual_bits + 6 + unsigned(std::bit_width(2 * count - 1))) / 8, 8);
}

char* write_number(char* out, std::uint64_t number) {
  for (; number > 127; number >>= 7) *out++ = char(number | 128);
  *out = char(number);
  return out + 1;
}

}  // namespace

// The residuals come last, so that finding a bin's key does not wait for the count before it.
Packed pack(std::span<const Bin> bins) {
  const std::unique_ptr<char[]> bytes(new char[28 * bins.size() + 8]);
  char* out = write_number(bytes.get(), bins.size());
  for (Index key = 0; const Bin& bin : bins) {
    out = write_number(write_number(out, bin.key - key), bin.count);
    key = bin.key;
  }
  for (const Bin& bin : bins) {
    std::memcpy(out, &bin.residual, 8);
    out += residual_bytes(bin.count);
  }
  return {bytes.get(), out};
}

void unpack(std::string_view bytes, Summary& out) {
  const char *next = bytes.data(), *const end = next + bytes.size();
  const auto check = [](bool sound) {
    if (!sound) [[unlikely]]
      throw std::invalid_argument("a summary is damaged");
  };
  const auto read_number = [&] {
    check(next < end);
    Index number = *next & 127;
    for (int shift = 7; *next++ & 128; shift += 7) {
      check(next < end && shift < 49);
      number |= Index(*next & 127) << shift;
    }
    return number;
  };
  const Index count = read_number();
  check(count < end - bytes.data());
  out.resize(count);
  for (Index key = 0; Bin& bin : out) {
    bin.key = key += read_number();
    bin.count = read_number();
    check(bin.count > 0 && key >> bin_bits <= measure_count);
  }
  for (Bin& bin : out) {
    const int size = residual_bytes(bin.count);
    if (end - next >= 8) [[likely]] {
      std::memcpy(&bin.residual, next, 8);
    } else {
      check(end - next >= size);
      std::memcpy(&bin.residual, next, size);
    }
    bin.residual &= ~0ull >> (64 - 8 * size);
    next += size;
  }
}

Packed merge(std::span<const std::string_view> summaries) {
  Summary total, more, both;
  for (const std::string_view bytes : summaries) {
    unpack(bytes, more);
    both.resize(total.size() + more.size());
    std::ranges::merge(total, more, both.begin(), {}, &Bin::key, &Bin::key);
    total.clear();
    for (const Bin& bin : both) {
      if (total.empty() || total.back().key != bin.key) total.push_back({bin.key, 0, 0});
      total.back().count += bin.count;
      total.back().residual += bin.residual;
    }
  }
  return pack(total);
}

}  // namespace recapture
