// The method "bayes", as the other kernels and the bindings see it. docs/bayes.md has the model.
//
// The classical estimators put a review in each lane. This one puts a quadrature node in each, so
// it is compiled apart from them, with packs of 16 lanes on every instruction set.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "../fitter.hpp"
#include "declarations.hpp"

namespace recapture::bayes {

// The fields of `Prior` in python/recapture/_model/prior.py.
struct Prior {
  double detection, detection_sd, reviewer_sd, difficulty_sd, difficulty_sd_spread, misfit;
};

// `Question` in python/recapture/_model/declarations.py lists the argument and answer of each.
using Answer = std::array<double, 4>;

// `chances[i]` is the probability of at most `counts[i]` defects.
struct Table {
  std::vector<double> counts{-1}, chances{0};
};

class Model : public Fitter {
 public:
  // All NaN with one reviewer, or with nothing found.
  virtual Answer answer(Review, Question, double argument) = 0;
  // The review must have an answer.
  virtual Table posterior(Review) = 0;
};
using MakeModel = std::unique_ptr<Model> (*)(const Prior&, double level, int reviewers);

struct Settings {
  Prior prior;
  double level;
  MakeModel make;

  std::unique_ptr<Model> model(int reviewers) const { return make(prior, level, reviewers); }
};

}  // namespace recapture::bayes
