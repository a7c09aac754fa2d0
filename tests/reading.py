"""One small review, and helpers that write it as people do."""

import io

import numpy as np

import recapture as rc

NAMES = ("Ash", "Birch", "Cedar")
ROWS = [[1, 0, 0], [1, 1, 0], [0, 1, 1], [1, 1, 1], [0, 0, 1], [1, 0, 0]]


def wide(header="defect,Ash,Birch,Cedar", row="D{i},{a},{b},{c}", marks="01", **extra):
    lines = [header] if header else []
    for i, (a, b, c) in enumerate(ROWS):
        fields = {name: values[i] for name, values in extra.items()}
        cells = {"a": marks[a], "b": marks[b], "c": marks[c]}
        lines.append(row.format(i=i + 1, index=i, n=a + b + c, **cells, **fields))
    return "\n".join(lines) + "\n"


def long(header="defect,reviewer", row="D{i},{name}", outcomes=None):
    lines = [header]
    for i, marks in enumerate(ROWS):
        for name, mark in zip(NAMES, marks, strict=True):
            if mark or outcomes:
                outcome = outcomes and outcomes[mark]
                lines.append(row.format(i=i + 1, name=name, outcome=outcome, line=len(lines)))
    return "\n".join(lines) + "\n"


def lists(joiner, header="defect,found by", row='D{i},"{names}"'):
    finders = (joiner.join(np.compress(marks, NAMES)) for marks in ROWS)
    return "\n".join([header, *(row.format(i=i, names=n) for i, n in enumerate(finders))]) + "\n"


def turned(corner="reviewer", defects="D1,D2,D3,D4,D5,D6", after=""):
    rows = zip(NAMES, np.transpose(ROWS), strict=True)
    return f"{corner},{defects}\n" + "".join(
        f"{n},{','.join(map(str, r))}{after}\n" for n, r in rows
    )


def reading(text, **options):
    [only] = rc.read_all(io.BytesIO(text.encode()), **options)
    return only


def finds(review):
    return review.reviewers, review.matrix[review.matrix.any(1)].astype(int).tolist()


X = ["", "x"]
FLAG = "100110"
PLUS = "defect,Ash,Birch,Cedar,", "D{i},{a},{b},{c},"


def plus(heading, cells, marks="01"):
    return wide(PLUS[0] + heading, PLUS[1] + "{v}", marks, v=cells)
