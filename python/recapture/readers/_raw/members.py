"""A JSON object whose members are checked as they are read."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, TypeVar

from recapture.readers._reading import quote

T = TypeVar("T")
_NAMES = {dict: "an object", list: "an array", str: "a string", int: "a whole number"}


class Members:
    """`path` says where it is, for messages. An object that is absent has no members."""

    def __init__(self, value: object, path: str) -> None:
        self.path = path
        self.values: dict[str, Any] = _checked(value, dict, path)

    def __bool__(self) -> bool:
        return bool(self.values)

    def __getitem__(self, name: str) -> Members:
        return Members(self.get(name, dict) or {}, self.at(name))

    def at(self, name: str) -> str:
        return f"{self.path}.{name}".lstrip(".")

    def get(self, name: str, kind: type[T]) -> T | None:
        value = self.values.get(name)
        return None if value is None else _checked(value, kind, self.at(name))

    def need(self, name: str, kind: type[T]) -> T:
        if (value := self.get(name, kind)) is None:
            raise ValueError(f"{self.at(name)} is missing")
        return value

    def each(self, name: str) -> Iterator[Members]:
        for index, value in enumerate(self.get(name, list) or ()):
            yield Members(value, f"{self.at(name)}[{index}]")

    def item(self, name: str, index: int | None) -> Members:
        """An element of an array. An index that is absent or -1 names none."""
        items = self.get(name, list) or []
        if index is None or index == -1:
            return Members({}, self.at(name))
        if not 0 <= index < len(items):
            raise ValueError(f"{self.at(name)} has no element {index}")
        return Members(items[index], f"{self.at(name)}[{index}]")


def _checked(value: object, kind: type[T], path: str) -> T:
    if type(value) is not kind:
        name = _NAMES.get(kind, "true or false")
        raise ValueError(f"{path or 'the whole'} is {quote(str(value))} and should be {name}")
    return value
