#pragma once

#include <utility>

namespace recapture {

// For statics, which a daemon thread may still be reading while the process exits.
template <class T>
[[gnu::always_inline]] inline const T& immortal(T value) {
  return *new T(std::move(value));
}

}  // namespace recapture
