"""Stands in for a GPU, with its kernel built for the CPU and a driver that runs that."""

import ctypes
import hashlib
import os
import subprocess
from pathlib import Path

from recapture._simulation.cuda import kernel

HERE = Path(__file__).parent
BUILD = "c++", "-std=c++20", "-Og", "-ffp-contract=off", "-shared", "-fPIC", f"-I{kernel.HEADERS}"
WARNINGS = "-Wall", "-Wextra", "-Wshadow", "-Werror"


def build(folder, file, flag, source=""):
    """Processes that share the folder share the libraries."""
    library = Path(folder, hashlib.sha256(source.encode()).hexdigest())
    if not library.exists():
        draft = library.with_suffix(f".{os.urandom(4).hex()}")
        command = *BUILD, *WARNINGS, flag, HERE / file, "-o", draft
        subprocess.run(command, input=source, text=True, check=True)
        draft.replace(library)
    return library


def load_driver(folder):
    """For the rest of the process."""
    return ctypes.CDLL(build(folder, "driver.cpp", "-Wl,-soname,libcuda.so.1"))


def install(folder, patch=setattr):
    def binary_of(shape, architecture):
        assert architecture == "sm_90"
        return os.fsencode(build(folder, "kernel.cpp", "-fvisibility=hidden", shape.source()))

    load_driver(folder)
    patch(kernel, "binary_of", binary_of)
