// Finds the builds of the kernels that this processor can run.
#include "cpu/api.hpp"
#include "cpu/immortal.hpp"

namespace recapture {

// clang-format off
namespace narrow { extern const Kernels kernels; }
namespace baseline { extern const Kernels kernels; }
namespace avx2 { extern const Kernels kernels; }
namespace avx512 { extern const Kernels kernels; }
using Make = std::remove_pointer_t<bayes::MakeModel>;
namespace bayes_baseline { Make make_model; }
namespace bayes_avx2 { Make make_model; }
namespace bayes_avx512 { Make make_model; }
// clang-format on

std::span<const Kernels* const> supported_kernels() {
  static const auto& supported = immortal([] {
    std::vector<const Kernels*> builds{&baseline::kernels};
#ifdef RECAPTURE_X86
    if (__builtin_cpu_supports("avx2"))
      builds = {&narrow::kernels, &baseline::kernels, &avx2::kernels};
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")) {
      builds.push_back(&avx512::kernels);
    }
#else
    builds.insert(builds.begin(), &narrow::kernels);
#endif
    return builds;
  }());
  return supported;
}

bayes::MakeModel bayes_for([[maybe_unused]] const Kernels& build) {
#ifdef RECAPTURE_X86
  if (&build == &avx2::kernels) return bayes_avx2::make_model;
  if (&build == &avx512::kernels) return bayes_avx512::make_model;
#endif
  return bayes_baseline::make_model;
}

}  // namespace recapture
