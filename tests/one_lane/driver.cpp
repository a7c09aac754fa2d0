// Stands in for NVIDIA's driver, under NVIDIA's own Python bindings. A module is the path of a
// build of kernel.cpp. Any call without a context fails, as it would on a GPU.
#include <dlfcn.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <string>

namespace {

thread_local int contexts = 0;
int status() { return contexts > 0 ? 0 : 201; }

template <class T>
int give(T* out, T value) {
  *out = value;
  return status();
}

int copy(void* to, const void* from, size_t size) {
  std::memcpy(to, from, size);
  return status();
}

}  // namespace

extern "C" {

std::atomic<int> held = 0;  // Blocks of memory, streams and contexts.
size_t most_bytes = -1;
int busy = 0;       // While it is set, no kernel ends,
int flags_set = 0;  // unless it is told to stop.

int cuGetProcAddress_v2(const char* name, void** address, int, unsigned long long, int*) {
  *address = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
  return 0;
}

int cuInit(unsigned) { return 0; }
int cuDriverGetVersion(int* version) { return give(version, 13000), 0; }
int cuDeviceGet(int* device, int) { return give(device, 0), 0; }
int cuDeviceGetAttribute(int* value, int name, int) {
  return give(value, name == 75 ? 9 : name == 16 ? 3 : 0), 0;
}
int cuDevicePrimaryCtxRetain(void** context, int) { return give<void*>(context, &held), 0; }
int cuCtxPushCurrent(void* context) { return ++held, contexts += context == &held, status(); }
int cuCtxPopCurrent(void**) { return --held, --contexts, 0; }

int cuStreamCreate(void** stream, unsigned) { return ++held, give<void*>(stream, &busy); }
int cuStreamDestroy(void* stream) { return held -= stream == &busy, status(); }
int cuStreamSynchronize(void*) { return status(); }
int cuStreamQuery(void*) { return busy ? 600 : status(); }

int cuMemAlloc(void** address, size_t size) {
  if (!size || size > most_bytes) return size ? 2 : 1;
  return ++held, give(address, std::memset(std::malloc(size), 0xab, size));
}
int cuMemFree(void* address) { return --held, std::free(address), status(); }
int cuMemsetD8Async(void* to, unsigned char value, size_t size, void*) {
  return std::memset(to, value, size), status();
}
int cuMemcpyHtoDAsync(void* to, const void* from, size_t size, void*) {
  return copy(to, from, size);
}
int cuMemcpyDtoHAsync(void* to, const void* from, size_t size, void*) {
  return copy(to, from, size);
}
int cuMemcpyHtoD(int* to, const int* from, size_t size) {
  return flags_set += *from, busy = 0, copy(to, from, size);
}

int cuModuleLoadData(void** module, const char* path) {
  return give(module, dlopen(path, RTLD_NOW));
}
int cuModuleGetFunction(void** function, void* module, const char* name) {
  return give(function, dlsym(module, (std::string("launch_") + name).c_str()));
}
int cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, void*, int, size_t) {
  return give(blocks, 2);
}
int cuLaunchKernel(void (*launch)(unsigned, void**), unsigned blocks, unsigned, unsigned, unsigned,
                   unsigned, unsigned, unsigned, void*, void** arguments, void**) {
  return launch(blocks, arguments), status();
}
}
