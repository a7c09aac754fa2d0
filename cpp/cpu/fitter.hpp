// The interface of methods that fit one review at a time, and not one in each vector lane.
#pragma once

#include <functional>
#include <memory>
#include <numeric>
#include <vector>

namespace recapture {

// `Evidence` in python/recapture/_model/declarations.py defines the fields.
struct Group {
  auto operator<=>(const Group&) const = default;

  std::vector<int> panels;
  std::vector<double> frequencies;
};
struct Review {
  double found() const {
    double total = 0;
    for (const Group& group : groups) {
      total = std::accumulate(group.frequencies.begin(), group.frequencies.end(), total);
    }
    return total;
  }

  std::vector<Group> groups;
  double squares = 0, known = 0;
  int reviewers = 0;
};

struct Fitted {
  double remaining, standard_error, lower, upper;
  int status;
  double chance;  // That no more remain than are allowed.
};

// Serves one thread.
class Fitter {
 public:
  virtual ~Fitter() = default;
  virtual Fitted estimate(const Review&, double allowed) = 0;
};
using MakeFitter = std::function<std::unique_ptr<Fitter>()>;

}  // namespace recapture
