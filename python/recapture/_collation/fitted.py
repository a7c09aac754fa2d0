"""The weights of the signs that findings match. benchmarks/fit_matching.py writes this file.

They are fitted to the public findings that docs/evidence/collation.md credits.
"""

WEIGHTS = {
    "terms": 9.91,
    "grams": 7.45,
    "length": -1.31,
    "nearness": 0.61,
    "own": -2.78,
    "joining": -8.93,
    "popularity": 1.93,
}
