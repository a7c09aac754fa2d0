"""Stands in for a GPU: the same kernel, built for the CPU, with blocks of one thread in turn."""

import ctypes
import hashlib
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from recapture._simulation.cuda import driver, kernel

BUILD = "c++", "-std=c++20", "-Og", "-ffp-contract=off", "-fvisibility=hidden", "-shared", "-fPIC"
WARNINGS = "-Wall", "-Wextra", "-Wshadow", "-Werror"
BEFORE = """
#include <utility>
#define __shared__ static thread_local
#define __global__
#define __grid_constant__
#define __launch_bounds__(...)
#define __syncthreads()
thread_local struct { unsigned x; } threadIdx{0}, blockDim{1}, blockIdx{0}, gridDim{3};
template <class T, class U> T atomicAdd(T* sum, U more) { return std::exchange(*sum, *sum + more); }
"""
AFTER = """
#define EXPORT extern "C" __attribute__((visibility("default")))
template <class... T> void launch(void (*kernel)(T...), char** arguments) {
  for (blockIdx.x = 0; blockIdx.x < gridDim.x; ++blockIdx.x) {
    [&]<std::size_t... i>(std::index_sequence<i...>) {
      kernel(*reinterpret_cast<T*>(arguments[i])...);
    }(std::index_sequence_for<T...>{});
  }
}
EXPORT void launch_sweep(char** each) { launch(recapture::one_lane::sweep, each); }
EXPORT void launch_collect(char** each) { launch(recapture::one_lane::collect, each); }
"""


def binary_of(shape, folder):
    """The path of a library. Processes that share the folder share the libraries."""
    source = BEFORE + shape.source() + AFTER
    library = Path(folder, hashlib.sha256(source.encode()).hexdigest())
    if not library.exists():
        draft = library.with_suffix(f".{os.urandom(4).hex()}")
        command = *BUILD, *WARNINGS, f"-I{kernel.HEADERS}", "-xc++", "-", "-o", draft
        subprocess.run(command, input=source, text=True, check=True)
        draft.replace(library)
    return os.fsencode(library)


class Gpu:
    def __init__(self, folder):
        self.architecture = folder

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    @contextmanager
    def memory(self, size):
        cells = np.zeros(size + 1, np.uint8)
        yield cells.ctypes.data

    def write(self, address, values):
        ctypes.memmove(address, values.ctypes.data, values.nbytes)

    def read(self, address, out):
        ctypes.memmove(out.ctypes.data, address, out.nbytes)
        return out

    def launch(self, binary, name, threads, items, *arguments):
        pointers = (ctypes.c_char_p * len(arguments))(*arguments)
        ctypes.CDLL(os.fsdecode(binary))[f"launch_{name}"](pointers)

    def wait(self, flag):
        pass


def install(folder, patch=setattr):
    patch(driver, "Gpu", lambda: Gpu(folder))
    patch(kernel, "binary_of", binary_of)
