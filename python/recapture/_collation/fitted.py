"""The weights of the signs that findings match. benchmarks/fit_matching.py writes this file.

They are fitted to the public findings that docs/evidence/collation.md credits.
Each has a value for titles, and one for prose.
"""

WEIGHTS = {
    "terms": (4.73, 12.84),
    "grams": (11.81, 9.73),
    "length": (-1.32, -1.68),
    "nearness": (3.42, 0.8),
    "own": (-3.01, -3.62),
    "joining": (-7.23, -11.62),
    "popularity": (2.49, 2.51),
}
