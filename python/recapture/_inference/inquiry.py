"""Puts questions to the method "bayes", on either path."""

from __future__ import annotations

import math
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from recapture._base.arrays import unwrap
from recapture._base.checks import check_memory
from recapture._base.threads import split, worker_count
from recapture._inference.posterior import Posterior
from recapture._model.declarations import Question
from recapture._model.engine import Engine
from recapture._model.methods import Method, MethodOptions, resolve
from recapture._model.tallying import Data, as_counts, count_arrays


class Inquiry:
    """One review or a batch, tallied once for any number of questions."""

    def __init__(self, engine: Engine, data: Data, method: Method, workers: int = 1) -> None:
        self.engine, self.method, self.workers = engine, method, worker_count(workers)
        grouped = self.method.grouped
        counts = as_counts(engine, data, grouped)
        self.source = count_arrays(counts, self.method._traits.needs, grouped)
        self.shape = counts.shape[:-1] if grouped else counts.shape
        self.found = self.source.frequencies.sum(axis=(1, 2)).reshape(self.shape)
        self.reviewers = self.source.frequencies.shape[-1]

    def ask(self, question: Question, argument: ArrayLike = 0) -> list[Any]:
        """The answer's numbers: floats or arrays, with `nan` for a review that cannot be used."""
        count = math.prod(self.shape)
        check_memory(f"{count:,} answers", 64 * count, "give the batch in parts")
        answers = np.empty((count, 4))
        answers[:, 0] = np.ravel(argument)

        def run(start: int, stop: int) -> None:
            self.engine.ask(self.source, start, stop, self.method._spec, question, answers)

        split(count, self.workers, run, least=16)
        return [unwrap(column.reshape(self.shape)) for column in answers.T]

    @property
    def status(self) -> Any:
        """Why a review cannot be used, or "ok"."""
        usable = np.where(self.found > 0, "ok", "nothing-found")
        return unwrap(np.where(self.reviewers > 1, usable, "too-few-reviewers"))

    def posterior(self) -> Posterior:
        """Of one review that can be used."""
        return Posterior(*self.engine.posterior(self.source, self.method._spec))


def inquire(engine: Engine, data: Data, workers: int, **options: Unpack[MethodOptions]) -> Inquiry:
    return Inquiry(engine, data, resolve("bayes", options), workers)
