// Random bits. docs/reference/random-stream.md specifies every draw, and the reference follows it
// too.
#pragma once

#include "formulas/data.hpp"
#include "formulas/math.hpp"

namespace recapture::KERNELS {

// Chris Doty-Humphrey's SFC64, with a generator of its own for each replicate.
class Generator {
 public:
  Generator() = default;
  INLINE Generator(const std::uint64_t (&key)[3], const Word& replicate) : counter(1) {
    const Word offset = (replicate + 1) * 0x9e3779b97f4a7c15;
    a = split_mix(offset + key[0]);
    b = split_mix(offset + key[1]);
    c = split_mix(offset + key[2]);
  }

  INLINE Word next() {
    const Word result = a + b + counter;
    counter += 1;
    a = b ^ (b >> 11);
    b = c + (c << 3);
    c = rotate_left(c, 24) + result;
    return result;
  }

  // Takes back what was drawn since `earlier` in the lanes that had no use for it.
  INLINE void keep(const Mask& used, const Generator& earlier) {
    a = select_word(used, a, earlier.a);
    b = select_word(used, b, earlier.b);
    c = select_word(used, c, earlier.c);
    counter = select_word(used, counter, earlier.counter);
  }

  INLINE Word next(const Mask& used) {
    const Generator earlier = *this;
    const Word result = next();
    keep(used, earlier);
    return result;
  }

 private:
  INLINE static Word split_mix(Word x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
  }

  Word a, b, c, counter;
};

// Strictly between 0 and 1.
INLINE Real uniform(const Word& word) {
  return from_bits((word >> 12) | 0x3ff0000000000000) - (1 - 0x1p-53);
}

// Box and Muller's transform.
INLINE Real normal(const Word& first, const Word& second) {
  return sqrt(-2 * log(uniform(first))) * sin(pi * (uniform(second) - 0.5));
}

// The successes among the trials whose bits are set.
//
// Sixty-four trials at once. In round i a fair bit ends each trial that is still open, and the
// outcome is the i-th binary digit of p, so a trial succeeds with probability sum d_i 2^-i = p.
// The few that outlast the rounds take a whole word each, against p's next 64 digits.
INLINE Word bernoulli(Generator& random, const Chance& chance, const Word& trials) {
  if (chance.p == 0 || chance.p == 1) return chance.p == 0 ? Word(0) : trials;
  Word open = trials, hits = 0;
  UNROLL_CONSTANT for (const std::uint64_t digit : chance.digits) {
    hits ^= open & (hits ^ digit);
    open &= random.next();
  }
  hits &= ~open;
  while (any(open)) {
    const Word rest = open & (open - 1);
    hits = select_word(random.next(open != 0) < chance.tail, hits | (open ^ rest), hits);
    open = rest;
  }
  return hits;
}

}  // namespace recapture::KERNELS
