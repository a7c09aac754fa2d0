// Builds the GPU's kernel for the CPU, where blocks of one thread run in turn.
#include <utility>

#define __shared__ static thread_local
#define __global__
#define __grid_constant__
#define __launch_bounds__(...)
#define __syncthreads()
#define EXPORT extern "C" __attribute__((visibility("default")))

thread_local struct {
  unsigned x;
} threadIdx{0}, blockDim{1}, blockIdx{0}, gridDim{0};

template <class T, class U>
T atomicAdd(T* sum, U more) {
  return std::exchange(*sum, *sum + more);
}

#include "/dev/stdin"  // What NVRTC would be given.

template <class... T>
void launch(void (*kernel)(T...), unsigned blocks, void** arguments) {
  for (gridDim.x = blocks, blockIdx.x = 0; blockIdx.x < blocks; ++blockIdx.x) {
    [&]<std::size_t... i>(std::index_sequence<i...>) {
      kernel(*static_cast<T*>(arguments[i])...);
    }(std::index_sequence_for<T...>{});
  }
}

EXPORT void launch_sweep(unsigned blocks, void** arguments) {
  launch(recapture::one_lane::sweep, blocks, arguments);
}
EXPORT void launch_collect(unsigned blocks, void** arguments) {
  launch(recapture::one_lane::collect, blocks, arguments);
}
