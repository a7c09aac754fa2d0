"""A digest of all that a user's estimator is made of, so that a checkpoint can notice an edit.

It follows the function into the globals, closures, classes and modules that it names. Comments and
line numbers leave it unchanged, and installed libraries count by their names alone.
"""

from __future__ import annotations

import pickle
import sys
import sysconfig
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from hashlib import sha256
from io import BytesIO
from random import Random
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from recapture._simulation.study_functions import FileFunction

_LIBRARIES = tuple(map(sysconfig.get_path, ("stdlib", "purelib", "platlib")))
_SITES = "site-packages", "dist-packages"
_WRAPPERS = {
    partial: ("func", "args", "keywords"),
    MethodType: ("__func__", "__self__"),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    property: ("fget",),
    FileFunction: ("function",),
}


def code_digest(function: object, call: Callable[[], object]) -> str:
    """What `call` itself changes, such as a counter or a random generator, is no edit."""
    before = dict(_Walk(function).parts(function, ""))
    call()
    after = dict(_Walk(function).parts(function, ""))
    return sha256(repr(sorted(before.items() & after.items())).encode()).hexdigest()


class _Walk:
    def __init__(self, function: object) -> None:
        self.package = str(getattr(function, "__module__", "")).partition(".")[0]
        self.met: dict[int, object] = {}

    def parts(self, value: object, place: str) -> Iterator[tuple[str, bytes]]:
        """A digest for each value inside this one, under the way that leads to it."""
        if isinstance(value, list | tuple) and not _is_plain(value):
            items = [*self._inside(value, dict(enumerate(value)), "")]
            yield place, sha256(repr(items).encode()).digest()
        elif (members := self._members(value)) is not None:
            yield from self._inside(value, members, place)
        else:
            yield place, sha256(_spelling(value)).digest()

    def _inside(self, owner: object, members: Mapping[Any, Any], place: str) -> Iterator[Any]:
        if id(owner) not in self.met:
            self.met[id(owner)] = owner
            for name, member in list(members.items()):
                yield from self.parts(member, f"{place}/{name}")

    def _members(self, value: Any) -> Mapping[Any, Any] | None:
        if isinstance(value, dict):
            return value if all(isinstance(key, str | int) for key in value) else None
        if isinstance(value, CodeType):
            return {"code": value.co_code, "constants": value.co_consts, "names": value.co_names}
        if names := _WRAPPERS.get(type(value)):
            return {name: getattr(value, name) for name in names}
        if isinstance(value, ModuleType):
            return _attributes(value) if self._is_own(value.__name__) else None
        if isinstance(value, FunctionType):
            if self._is_own(value.__globals__.get("__name__")):
                return _ingredients(value, self._is_own)
        elif self._is_own((value if isinstance(value, type) else type(value)).__module__):
            kinds = value.__bases__ if isinstance(value, type) else type(value)
            return _attributes(value) | {"__class__": kinds}
        # A library's decorator may hide a function of the user's.
        inner = vars(value).get("__wrapped__") if hasattr(value, "__dict__") else None
        return None if inner is None else {"__wrapped__": inner}

    def _is_own(self, module: str | None) -> bool:
        package = str(module).partition(".")[0]
        if package in sys.stdlib_module_names or package == "recapture":
            return False
        file = getattr(sys.modules.get(str(module)), "__file__", None)
        # Libraries may also come from the user's own site, or from another environment's.
        installed = str(file).startswith(_LIBRARIES) or any(s in str(file) for s in _SITES)
        return package == self.package or not installed


def _attributes(owner: object) -> dict[str, Any]:
    """Special names hold paths and other bookkeeping, unless they are methods."""
    members = dict(getattr(owner, "__dict__", {}))
    for name in getattr(type(owner), "__slots__", ()):
        members[name] = getattr(owner, name, None)
    return {k: v for k, v in members.items() if k[:2] != "__" or isinstance(v, FunctionType)}


def _ingredients(function: FunctionType, is_own: Callable[[str], bool]) -> dict[str, Any]:
    code, scope = function.__code__, function.__globals__
    # A name that is not global may be that of a module which the function imports.
    members = {
        name: scope.get(name, sys.modules.get(name) if is_own(name) else None)
        for name in _names(code)
    }
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # It has no value yet.
            members[name] = cell.cell_contents
    defaults = dict(enumerate(function.__defaults__ or ())) | (function.__kwdefaults__ or {})
    return members | {"__code__": code, "__defaults__": defaults}


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _is_plain(items: Any) -> bool:
    return all(isinstance(item, int | float | str) for item in items)


class _Pickler(pickle.Pickler):
    def persistent_id(self, value: object) -> str | None:
        """For what differs between runs: the order of a set, and a generator's state."""
        if isinstance(value, set | frozenset):
            return repr(sorted(map(repr, value)))
        generators = Random, np.random.Generator, np.random.RandomState
        return "random" if isinstance(value, generators) else None


def _spelling(value: Any) -> bytes:
    if isinstance(value, list | tuple):  # A pickle would show which items are one object.
        return repr(value).encode()
    try:
        _Pickler(file := BytesIO(), protocol=5).dump(value)
    except Exception:  # Modules, locks and open files.
        return str(getattr(value, "__name__", type(value))).encode()
    return file.getvalue()
