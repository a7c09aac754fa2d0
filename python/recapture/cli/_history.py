"""Reading several files, each of which holds one review or more."""

from __future__ import annotations

import argparse
from collections import Counter
from pathlib import Path

from recapture.cli._input import read_file
from recapture.readers import Reading


def read_reviews(arguments: argparse.Namespace) -> dict[str, Reading]:
    """The reviews in `arguments.files`, by name and in order."""
    stems = Counter(Path(file).stem for file in arguments.files)
    reviews: dict[str, Reading] = {}
    seen = set()
    for file in arguments.files:
        if (path := Path(file).resolve()) in seen:
            raise ValueError(
                f"{file} is given twice, and would count as two documents; give it once"
            )
        seen.add(path)
        readings = read_file(file, arguments)
        for reading in readings:
            name = Path(file).stem if stems[Path(file).stem] == 1 else file
            if len(readings) > 1:
                name = f"{name}: " * (len(arguments.files) > 1) + str(reading.name)
            while name in reviews:
                name += "'"
            reviews[name] = reading
    return reviews


def reading_notes(reviews: dict[str, Reading]) -> list[str]:
    """What was assumed in reading them. A note that several share is said once."""
    where: dict[str, list[str]] = {}
    for name, reading in reviews.items():
        for note in reading.notes:
            where.setdefault(note, []).append(name)
    return [
        f"In {repr(names[0]) if len(names) == 1 else f'{len(names):,} reviews'}: {note}"
        for note, names in where.items()
    ]
