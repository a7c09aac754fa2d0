// The interface of methods that fit one review at a time, and not one in each vector lane.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <vector>

namespace recapture {

// One group's tallies. `per_reviewer` is all zeros where it is not known.
struct Group {
  explicit Group(int reviewers) : frequencies(reviewers), per_reviewer(reviewers) {}
  auto operator<=>(const Group&) const = default;

  std::vector<double> frequencies, per_reviewer;
};
using Review = std::vector<Group>;

struct Fitted {
  double remaining, standard_error, lower, upper;
  int status;
};

// Serves reviews by one number of reviewers, in one thread.
class Fitter {
 public:
  virtual ~Fitter() = default;
  virtual Fitted estimate(const Review&) = 0;
};
using MakeFitter = std::function<std::unique_ptr<Fitter>(int reviewers)>;

}  // namespace recapture
