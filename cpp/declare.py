"""Write the C++ header of what Python declares. Usage: declare.py DECLARATIONS.py HEADER.hpp"""

import runpy
import sys
from collections.abc import Iterable, Iterator
from enum import IntEnum
from pathlib import Path
from typing import Any


def identifier(name: str) -> str:
    return name.lower().replace("-", "_")


def members(names: Iterable[str], start: int = 0) -> str:
    return ", ".join(f"{identifier(name)} = {n}" for n, name in enumerate(names, start))


def lines(declared: dict[str, Any]) -> Iterator[str]:
    estimators, statuses = declared["ESTIMATORS"], declared["STATUSES"]
    counters = [name for name in declared["COUNTERS"] if name not in statuses]
    yield f"enum class Estimator {{ {members(estimators)} }};"
    yield f"enum class Bound {{ {members(declared['BOUNDS'])} }};"
    yield f"enum Status {{ {members([*statuses, 'status_count'])} }};"
    yield f"enum Counter {{ {members(counters, declared['COUNTERS'].index(counters[0]))} }};"
    for name, value in declared.items():
        if type(value) in (int, float):
            kind = "int" if type(value) is int else "double"
            yield f"constexpr {kind} {identifier(name)} = {value};"
        elif isinstance(value, type) and issubclass(value, IntEnum) and len(value):
            values = ", ".join(f"{identifier(member.name)} = {member.value}" for member in value)
            yield f"enum class {name} {{ {values} }};"
        elif isinstance(value, type) and issubclass(value, tuple):
            yield f"struct {name}Field {{ enum {{ {members(value._fields)} }}; }};"
    for field in sorted({field for traits in estimators.values() for field in traits.needs}):
        cases = [
            f"e == Estimator::{identifier(n)}" for n, t in estimators.items() if field in t.needs
        ]
        yield f"constexpr bool reads_{field}(Estimator e) {{ return {' || '.join(cases)}; }}"


if __name__ == "__main__":
    source, target = sys.argv[1:]
    body = "\n".join(lines(runpy.run_path(source)))
    header = f"// Written by declare.py.\n#pragma once\nnamespace recapture {{\n{body}\n}}\n"
    Path(target).write_text(header)
