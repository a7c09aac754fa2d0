"""What overlap cannot show. Each is a matrix from one level of the odds of a miss to others."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from recapture._base.arrays import Floats
from recapture._model.declarations import UNUSUAL_SIZE_CHANCE, Belief
from recapture.reference.bayes.lattice import (
    BLIND_LOG_ODDS,
    LOG_ODDS,
    ODDS,
    Rounded,
    logit,
    of_kinds,
    spread_out,
)

# From each level of the odds (row), with each level of the blind spot (column).
WITH_BLIND_SPOT = np.log(ODDS[:, None] + np.exp(BLIND_LOG_ODDS) * (1 + ODDS[:, None]))
SCALES = -3.5 + 0.5 * np.arange(64)  # The log of a review's expected size over the usual one.


@lru_cache(maxsize=16)
def blind_spot(belief: Belief) -> tuple[Rounded, Floats]:
    """The prior of the blind share, and a matrix for each kind."""
    centres, sds = logit(of_kinds(belief, "blind_share")), of_kinds(belief, "blind_share_spread")
    share = Rounded.of(BLIND_LOG_ODDS, centres, sds)
    return share, np.array(
        [[spread_out(row, mass) for row in WITH_BLIND_SPOT] for mass in share.mass]
    )


def usual_size(belief: Belief, found: int) -> tuple[float, Floats]:
    """The shape of the gamma prior on the expected total, and the matrix.

    With a rate r and a chance d of detection, finding n has a likelihood in proportion to
    (r / (r + d))^shape (d / (r + d))^n. The remainder's mean is then (n + shape) (1 - d) / (r + d).
    """
    if not belief.defects:
        return 0.0, np.eye(len(ODDS))
    shape, unusual = belief.defects_spread**-2, 1 / (2.25 + SCALES**2)
    chances = UNUSUAL_SIZE_CHANCE * unusual / unusual.sum() + (1 - UNUSUAL_SIZE_CHANCE) * (
        SCALES == 0
    )
    ratio = shape / (belief.defects * np.exp(SCALES)) * (1 + ODDS[:, None])
    weights = chances * np.exp(
        np.maximum(-shape * np.log1p(1 / ratio) - found * np.log1p(ratio), -700)
    )
    return shape, np.array(list(map(spread_out, LOG_ODDS[:, None] - np.log1p(ratio), weights)))
