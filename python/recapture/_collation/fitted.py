"""The weights of the signs that findings match. benchmarks/fit_matching.py writes this file.

They are fitted to the public findings that docs/evidence/collation.md credits.
"""

WEIGHTS = {
    "terms": 8.8,
    "grams": 8.19,
    "length": -1.2,
    "nearness": 0.72,
    "own": -2.74,
    "joining": -9.07,
    "popularity": 1.93,
}
