// The method "bayes", as the bindings see it. docs/reference/default-method.md has the model.
//
// The classical estimators put a review in each lane. This one puts a point of a lattice in each,
// so it is compiled apart from them, with packs of 8 lanes on every instruction set.
#pragma once

#include <array>

#include "cpu/fitter.hpp"
#include "declarations.hpp"

namespace recapture::bayes {

// These are `Kind` and `Belief` in python/recapture/_model/declarations.py.
struct Kind {
  bool operator==(const Kind&) const = default;

  double weight, detection, detection_sd, difficulty_sd, difficulty_sd_spread, blind_share,
      blind_share_spread;
};
struct Belief {
  bool operator==(const Belief&) const = default;

  std::vector<Kind> kinds;
  double reviewer_sd, misfit, defects, defects_spread;
};

// `Question` there lists the argument and the answer of each.
using Answer = std::array<double, answer_size>;

// `chances[i]` is the probability of at most `counts[i]` defects.
struct Table {
  std::vector<double> counts, chances;
};

// One account of a review. It is a row of what `Engine.explanations` returns.
struct Explanation {
  double weight, ease, difficulty_sd, findable, remaining;
};

class Model : public Fitter {
 public:
  // All NaN for a review that cannot be used.
  virtual Answer answer(const Review&, Question, double argument) = 0;
  // These two need a review that can be used.
  virtual Table posterior(const Review&) = 0;
  virtual std::vector<Explanation> explanations(const Review&) = 0;
};
using MakeModel = std::unique_ptr<Model> (*)(const Belief&, double level);

}  // namespace recapture::bayes
