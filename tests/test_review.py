"""What a `Review` keeps of its arguments: who saw what, a frame's names, and odd booleans."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import recapture as rc

MATRIX = [[1, 0], [1, 1], [0, 1]]
SEEN = [[1, 0], [1, 1], [1, 1]]


def test_seen_is_a_read_only_copy():
    mask = np.array(SEEN, bool)
    review = rc.Review(MATRIX, seen=mask)
    mask[:] = True
    assert (review.seen.dtype, review.seen.tolist()) == (bool, SEEN)
    assert not review.seen.flags.writeable


def test_seen_is_none_when_everyone_saw_everything():
    assert rc.Review(MATRIX).seen is None
    assert rc.Review(MATRIX, seen=np.ones((3, 2))).seen is None


def test_groups_keep_who_saw_what():
    parts = rc.Review(MATRIX, defects=list("xyz"), groups=list("aba"), seen=SEEN).by_group()
    assert (parts["a"].defects, parts["a"].seen.tolist()) == (("x", "z"), [[1, 0], [1, 1]])
    assert parts["b"].seen is None


@pytest.mark.parametrize(
    ("seen", "message"),
    [
        ([1, 1], r"seen has shape \(2,\) and matrix has \(3, 2\)"),
        ([[1, 1], [1, 0], [1, 1]], r"seen\[1, 1\] is False; the matrix has a find there"),
        ([[1, 0.5], [1, 1], [1, 1]], r"seen\[0, 1\] is 0.5; use 1 for seen"),
    ],
)
def test_a_bad_mask(seen, message):
    with pytest.raises(ValueError, match=message):
        rc.Review(MATRIX, seen=seen)


@pytest.mark.parametrize(
    "make", [pd.DataFrame, lambda data: pytest.importorskip("polars").DataFrame(data), pa.table]
)
def test_a_frame_keeps_its_reviewers(make):
    frame = make({"Ash": [1, 1, 0], "Birch": [0, 1, 1]})
    review = rc.Review(frame)
    assert (review.reviewers, review.defects) == (("Ash", "Birch"), ("D1", "D2", "D3"))
    assert review.matrix.tolist() == MATRIX
    assert rc.Review(frame, ["A", "B"]).reviewers == ("A", "B")


def test_a_pandas_index_names_the_defects():
    review = rc.Review(pd.DataFrame(MATRIX, index=["leak", "race", "typo"]))
    assert (review.reviewers, review.defects) == (("R1", "R2"), ("leak", "race", "typo"))
    assert rc.Review(pd.DataFrame(MATRIX, index=[0, 1, 0])).defects == ("D1", "D2", "D3")


@pytest.mark.parametrize("call", [rc.Review, rc.estimate])
def test_masks_inside_a_list_are_not_dropped(call):
    masked = np.ma.array([1, 1], mask=[0, 1])
    for data in [masked, [1, 0]], [[masked, masked]], [[1, np.ma.masked]]:
        with pytest.raises(ValueError, match="masked cells"):
            call(data)
    assert call([np.ma.array([1, 1]), np.ma.array([1, 0])]).found == 2


def test_booleans_stored_as_255():
    matrix, seen = ((255 * np.array(cells, np.uint8)).view(bool) for cells in (MATRIX, SEEN))
    review = rc.Review(matrix, seen=seen)
    assert review.matrix.view(np.uint8).tolist() == MATRIX
    assert review.seen.view(np.uint8).tolist() == SEEN
    assert rc.estimate(review).remaining == rc.estimate(rc.Review(MATRIX, seen=SEEN)).remaining
