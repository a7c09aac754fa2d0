"""Plots. Each returns a matplotlib `Figure`, and needs the `plot` extra."""

from recapture.plots._figure import save
from recapture.plots._models import models
from recapture.plots._one_review import (
    discovery,
    estimates,
    likelihood,
    overlap,
    overview,
    posterior,
)
from recapture.plots._page import page
from recapture.plots.evaluations import bias, calibration, panel_boxes
from recapture.plots.sweeps import coverage, error_boxes, estimated_against_true

__all__ = [
    "bias",
    "calibration",
    "coverage",
    "discovery",
    "error_boxes",
    "estimated_against_true",
    "estimates",
    "likelihood",
    "models",
    "overlap",
    "overview",
    "page",
    "panel_boxes",
    "posterior",
    "save",
]
