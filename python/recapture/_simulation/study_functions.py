"""The estimators that a study file names as "module:function"."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from hashlib import sha256
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from recapture._base.checks import suggestion
from recapture._model.counts import Counts


@dataclass(frozen=True)
class FileFunction:
    """A function that travels with its file's text, so that a cluster's workers need no copy."""

    path: str
    source: bytes = field(repr=False)
    name: str

    @property
    def function(self) -> Any:
        return getattr(_execute(self.path, self.source), self.name)

    def __call__(self, batch: Counts) -> Any:
        return self.function(batch)


def import_function(reference: str, folder: Path) -> Callable[[Counts], Any]:
    """Look for the module's file in `folder`, and then on Python's path."""
    module_name, _, name = reference.partition(":")
    if not all(part.isidentifier() for part in (*module_name.split("."), name)):
        raise ValueError(f"estimator is {reference!r}; give 'module:function'")
    file = folder.absolute() / f"{module_name}.py"
    beside = FileFunction(str(file), file.read_bytes(), name) if file.is_file() else None
    try:
        module = _execute(beside.path, beside.source) if beside else import_module(module_name)
    except Exception as error:
        remedy = "" if beside else f"; install it, or put {file.name} beside the study"
        fault = f"{type(error).__name__}: {error}"
        raise ValueError(f"cannot import {module_name} ({fault}){remedy}") from error
    functions = {key: value for key, value in vars(module).items() if callable(value)}
    if name not in functions:
        remedy = suggestion(name, functions) if functions else "define it"
        raise ValueError(f"{module_name} has no function {name!r}; {remedy}")
    return beside or functions[name]


@cache
def _execute(path: str, source: bytes) -> ModuleType:
    """Named by its content, so that two studies' files of one name are never confused."""
    module = ModuleType(f"_recapture_{sha256(source).hexdigest()[:16]}")
    module.__file__ = path
    sys.modules[module.__name__] = module  # Dataclasses look their module up there.
    exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    return module
