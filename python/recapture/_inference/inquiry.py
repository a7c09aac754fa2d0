"""Puts questions to the method "bayes", on either path."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike

from recapture._base.arrays import Floats, unwrap
from recapture._base.checks import check_memory
from recapture._base.threads import split, worker_count
from recapture._inference.posterior import Posterior
from recapture._inference.shaped import Result
from recapture._model.collection import unread
from recapture._model.declarations import ANSWER_SIZE, Evidence, Question, Spec
from recapture._model.engine import Engine
from recapture._model.evidence import gather
from recapture._model.listed import is_many, split_list
from recapture._model.methods import Method, MethodOptions, resolve
from recapture._model.tallying import Data

T = TypeVar("T")


class Inquiry:
    """One review or a batch, tallied once for any number of questions.

    `credit` is the share of its reviewers who count. More reviewers would count in that share too.
    `alternatives` has an inquiry for each of a review's own.
    """

    def __init__(self, engine: Engine, data: Data, method: Method, workers: int = 1) -> None:
        self.engine, self.method, self.workers = engine, method, worker_count(workers)
        self.data = data
        self.evidence, self.shape, credit = gather(engine, data, method._spec)
        self.credit = np.maximum(credit, 1e-3).reshape(self.shape)
        self.found = self.evidence.frequencies.sum(axis=(1, 2)).reshape(self.shape)
        self.known = self.evidence.known.reshape(self.shape)
        self.reviewers = int(self.evidence.reviewers.max(initial=1))
        self.alternatives = [Inquiry(engine, r, method) for r in getattr(data, "alternatives", ())]

    def ask(self, question: Question, argument: ArrayLike = 0) -> list[Any]:
        """The answer's numbers: floats or arrays, with `nan` for a review that cannot be used."""
        answers = ask(
            self.engine, self.evidence, self.method._spec, question, argument, self.workers
        )
        return [unwrap(column.reshape(self.shape)) for column in answers.T]

    def gain(self, extra: int) -> list[Any]:
        """The mean and bounds of the new defects that so many more reviewers find."""
        return self.ask(Question.GAIN, extra * self.credit)[:3]

    @property
    def status(self) -> Any:
        """Why a review cannot be used, or "ok"."""
        prior = self.method.prior
        sized = bool(prior and prior.defects)
        usable = np.where((self.found > 0) | sized, "ok", "nothing-found")
        return unwrap(np.where(self.reviewers > 1 or sized, usable, "too-few-reviewers"))

    def posterior(self) -> Posterior:
        """Of one review that can be used."""
        return Posterior(*self.engine.posterior(self.evidence, self.method._spec))


def answer(
    question: Callable[[Inquiry], T],
    engine: Engine,
    data: Any,
    workers: int,
    typed: bool = False,
    **options: Unpack[MethodOptions],
) -> T:
    """Of any data, a list of reviews included. `typed` says that the question is about groups."""
    method = resolve("bayes", options)
    if not is_many(data := unread(data)):
        return question(Inquiry(engine, data, method, workers))
    parts = split_list(engine, data, typed or method.grouped)
    each = parts.map(lambda batch: question(Inquiry(engine, batch, method, workers)))
    answers: list[Any] = [result for _, result in each]
    first: Any = answers[0]
    if not isinstance(first, Result):
        return cast("T", parts.gather(answers))
    for name, value in vars(first).items():
        values = [getattr(result, name) for result in answers]
        if value is not None and (name in first._FOR_EACH or values.count(value) < len(values)):
            vars(first)[name] = parts.gather(values)
    if parts.names:
        vars(first)["_names"] = parts.names
    return cast("T", first)


def ask(
    engine: Engine,
    evidence: Evidence,
    spec: Spec,
    question: Question,
    argument: ArrayLike,
    workers: int = 1,
) -> Floats:
    """A row of answers for each review."""
    count = len(evidence.known)
    check_memory(f"{count:,} answers", 16 * ANSWER_SIZE * count, "give the batch in parts")
    answers = np.empty((count, ANSWER_SIZE))
    answers[:, 0] = np.ravel(argument)

    def run(start: int, stop: int) -> None:
        engine.ask(evidence, start, stop, spec, question, answers)

    split(count, workers, run, least=64)
    return answers
