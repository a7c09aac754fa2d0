"""Data that strict JSON can hold, which excludes NaN and infinity."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any


def json_ready(value: Any, *, spell_infinity: bool = True) -> Any:
    """Lists, dicts and scalars. NaN becomes None, and infinity "inf" or else None too."""
    if isinstance(value, float):
        spelt = str(value) if spell_infinity and math.isinf(value) else None
        return float(value) if math.isfinite(value) else spelt
    if isinstance(value, int | str | None):
        return value
    if isinstance(value, Mapping):
        return {str(k): json_ready(v, spell_infinity=spell_infinity) for k, v in value.items()}
    if isinstance(value, list | tuple):
        return [json_ready(item, spell_infinity=spell_infinity) for item in value]
    convert = getattr(value, "to_dict", None) or getattr(value, "tolist", None)
    return json_ready(convert(), spell_infinity=spell_infinity) if convert else str(value)


def json_text(value: Any, indent: int | None = None) -> str:
    import json

    return json.dumps(json_ready(value), allow_nan=False, indent=indent)
