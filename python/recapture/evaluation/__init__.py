"""Scoring methods on reviews with known totals, by the protocol of Briand et al. (2000)."""

from recapture.evaluation._evaluate import BRIAND_METHODS, evaluate
from recapture.evaluation._evaluation import Evaluation
from recapture.evaluation._filters import ExtremeFilter, Filter, PercentageFilter
from recapture.evaluation._rows import DocumentTable
from recapture.evaluation._selection import Selection

__all__ = [
    "BRIAND_METHODS",
    "DocumentTable",
    "Evaluation",
    "ExtremeFilter",
    "Filter",
    "PercentageFilter",
    "Selection",
    "evaluate",
]
