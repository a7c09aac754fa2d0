"""The GPU, through NVIDIA's driver: its memory, and launching kernels on it."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recapture._base.threads import check_cancelled


def library(name: str) -> Any:
    try:
        return import_module(f"cuda.bindings.{name}")
    except ModuleNotFoundError:
        raise ModuleNotFoundError(
            "device 'cuda' needs NVIDIA's packages; run 'pip install \".[cuda]\"' in the "
            "project's folder"
        ) from None


def _call(name: str, *arguments: object) -> Any:
    status, *results = getattr(library("driver"), name)(*arguments)
    if status.name == "CUDA_ERROR_OUT_OF_MEMORY":
        raise OSError("the GPU is out of memory; free some, or sweep with device 'cpu'")
    if status:
        raise OSError(f"the GPU failed in {name}, with {status.name}")
    return results[0] if results else None


@cache
def _context() -> tuple[Any, str, int]:
    """That of the first visible GPU, with its architecture and number of multiprocessors."""
    driver = library("driver")
    try:
        [status] = driver.cuInit(0)
        cause = status and status.name
    except RuntimeError:
        cause = "NVIDIA's driver is not installed"
    if cause:
        raise OSError(f"device 'cuda' found no GPU ({cause}); use device 'cpu'")
    device, names = _call("cuDeviceGet", 0), driver.CUdevice_attribute
    major, minor, processors = (
        _call("cuDeviceGetAttribute", getattr(names, f"CU_DEVICE_ATTRIBUTE_{name}"), device)
        for name in ("COMPUTE_CAPABILITY_MAJOR", "COMPUTE_CAPABILITY_MINOR", "MULTIPROCESSOR_COUNT")
    )
    return _call("cuDevicePrimaryCtxRetain", device), f"sm_{major}{minor}", processors


@cache
def _module(binary: bytes) -> Any:
    return _call("cuModuleLoadData", binary)


@lru_cache(maxsize=64)
def _function(binary: bytes, name: str, threads: int) -> tuple[Any, int]:
    """With the most blocks of it that run at once."""
    function = _call("cuModuleGetFunction", _module(binary), name.encode())
    each = _call("cuOccupancyMaxActiveBlocksPerMultiprocessor", function, threads, 0)
    return function, each * _context()[2]


class Gpu:
    """One thread's use of the GPU. Its calls take effect in order."""

    def __enter__(self) -> Gpu:
        context, self.architecture, _ = _context()
        _call("cuCtxPushCurrent", context)
        self._stream = _call("cuStreamCreate", 1)  # It waits for no other.
        return self

    def __exit__(self, *_: object) -> None:
        library("driver").cuStreamDestroy(self._stream)
        library("driver").cuCtxPopCurrent()

    @contextmanager
    def memory(self, size: int) -> Iterator[int]:
        """The address of so many zeroed bytes."""
        address = int(_call("cuMemAlloc", max(size, 1)))
        try:
            _call("cuMemsetD8Async", address, 0, size, self._stream)
            yield address
        finally:
            library("driver").cuStreamSynchronize(self._stream)
            library("driver").cuMemFree(address)

    def write(self, address: int, values: NDArray[Any]) -> None:
        _call("cuMemcpyHtoDAsync", address, values.ctypes.data, values.nbytes, self._stream)

    def read(self, address: int, out: NDArray[Any]) -> NDArray[Any]:
        _call("cuMemcpyDtoHAsync", out.ctypes.data, address, out.nbytes, self._stream)
        _call("cuStreamSynchronize", self._stream)
        return out

    def launch(self, binary: bytes, name: str, threads: int, items: int, *arguments: bytes) -> None:
        """With a thread for each item, or else with as many as run at once."""
        function, most = _function(binary, name, threads)
        pointers = np.array([np.frombuffer(a, np.uint8).ctypes.data for a in arguments], np.uintp)
        grid = min(-(-items // threads), most), 1, 1, threads, 1, 1
        _call("cuLaunchKernel", function, *grid, 0, self._stream, pointers.ctypes.data, 0)

    def wait(self, flag: int) -> None:
        """If Ctrl-C or a cancellation ends the wait, it sets the flag, which stops the kernel."""
        began = time.perf_counter()
        try:
            while library("driver").cuStreamQuery(self._stream)[0].name == "CUDA_ERROR_NOT_READY":
                check_cancelled()
                if (waited := time.perf_counter() - began) > 0.002:
                    time.sleep(min(waited / 200, 0.05))
        except BaseException:
            library("driver").cuMemcpyHtoD(flag, b"\1\0\0\0", 4)
            raise
