"""The reviewers' side of the model: their skills c_j, relative to the panel's mean.

Given how many reviewers found a defect, who they were does not depend on its difficulty (Rasch).
So the skills are fitted first. All that the rest of the model needs of them is gamma_k, the sum of
exp(sum of c_j) over every set of k reviewers.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from recapture._base.arrays import Floats


class Panel(NamedTuple):
    """One or two equally likely values of ln gamma_0..t, and the expected sum of c_j^2."""

    log_gammas: list[Floats]
    squares: float


def fit_panel(frequencies: Floats, per_reviewer: Floats, reviewer_sd: float) -> Panel:
    """Expand ln gamma_k about the most probable skills, or about 0 without `per_reviewer`."""
    t = len(frequencies)
    if per_reviewer.any():
        skills = _most_probable_skills(frequencies, np.sort(per_reviewer), reviewer_sd)
    else:
        skills, frequencies = np.zeros(t), np.zeros(t)
    ratios = _gamma_ratios(np.exp(skills))
    shares = _shares(np.exp(skills), ratios)  # The slopes of ln gamma_k in c_j.
    bends = shares * (1 - shares)
    variances = 1 / (frequencies @ bends * t / (t - 1) + reviewer_sd**-2)
    mean_less_mode = _centred(-(variances**2) * (frequencies @ (bends * (1 - 2 * shares))) / 2)
    mean = np.cumsum(np.log(ratios)) + shares @ mean_less_mode + bends @ variances / 2
    # One standard deviation in the direction that makes the panel more uneven.
    slopes = _centred(shares.mean(axis=0))
    direction = _centred(variances * slopes)
    doubt = shares @ direction / math.sqrt(max(float(slopes @ direction), 1e-20))
    signs = (-1, 1) if np.abs(doubt).max() > 0.1 else (0,)
    squares = skills @ skills + variances.sum() * (t - 1) / t
    return Panel([np.r_[0, mean + sign * doubt] for sign in signs], float(squares))


def _most_probable_skills(frequencies: Floats, finds: Floats, reviewer_sd: float) -> Floats:
    """Newton's method, with the Hessian's diagonal damped enough to stand for the whole."""
    damping = 2 if len(finds) == 2 else 1.5
    skills = _centred(np.log((finds + 1) / (frequencies.sum() - finds + 1)))
    for _ in range(50):
        shares = _shares(np.exp(skills), _gamma_ratios(np.exp(skills)))
        slope = finds - frequencies @ shares - skills / reviewer_sd**2
        curvature = damping * frequencies @ (shares * (1 - shares)) + reviewer_sd**-2
        step = np.clip(slope / curvature, -1, 1)
        skills = _centred(skills + step)
        if np.abs(step).max() < 1e-4:
            break
    return skills


def _gamma_ratios(odds: Floats) -> Floats:
    """gamma_k / gamma_(k-1) for k = 1..t, adding a reviewer at a time. gamma_k would overflow."""
    ratios = np.zeros(0)
    for one in odds:
        ratios = (np.append(ratios, 0) + one) / np.append(1, 1 + one / ratios)
    return ratios


def _shares(odds: Floats, ratios: Floats) -> Floats:
    """Element [k - 1, j] is the chance that reviewer j is among a defect's k finders.

    The recurrence in k runs from whichever end makes its rounding errors shrink.
    """
    t = len(odds)
    growth = odds / ratios[:, None]
    upward, downward = np.zeros((t + 1, t)), np.ones((t + 1, t))
    for k in range(1, t + 1):
        upward[k] = (1 - upward[k - 1]) * np.minimum(growth[k - 1], 1)
    for k in range(t, 0, -1):
        downward[k - 1] = 1 - downward[k] / np.maximum(growth[k - 1], 1)
    return np.where(growth < 1, upward[1:], downward[1:])


def _centred(values: Floats) -> Floats:
    return np.asarray(values - values.mean())
