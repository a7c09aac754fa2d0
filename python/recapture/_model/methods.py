"""`Method`: an estimator with its options."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import lru_cache
from typing import Any, TypeAlias, TypedDict, TypeVar

from recapture._base.checks import flag, number, one_or_many, suggestion, whole_number
from recapture._base.seeds import Seed, settle_seed
from recapture._model.counts import Counts
from recapture._model.declarations import (
    BOUNDS,
    ESTIMATORS,
    INTERPOLATED_ORDER,
    SELECTED_ORDER,
    SMALL_REVIEW,
    Heterogeneity,
    Spec,
    Traits,
)
from recapture._model.prior import Prior
from recapture._model.terms import HETEROGENEITIES, check_interactions, traits_with

T = TypeVar("T")
METHODS = tuple(ESTIMATORS)
DEFAULT = "bayes"
BOOTSTRAP = "bootstrap"
_ORDERS = {"selected": SELECTED_ORDER, "interpolated": INTERPOLATED_ORDER}

UserEstimator: TypeAlias = "Callable[[Counts], Any]"
MethodLike: TypeAlias = "str | Method | UserEstimator"


class MethodOptions(TypedDict, total=False):
    """The options of `Method`, which `estimate` takes directly."""

    bound: str | None
    grouped: bool
    confidence_level: float
    order: str | int | None
    variant: int | None
    prior: Prior | str | None
    interactions: Iterable[Sequence[int]] | None
    heterogeneity: str | None
    equal_reviewers: bool | None
    resamples: int | None
    rng: Seed


@dataclass(frozen=True)
class Method:
    """An estimator with its options. An option left at None takes the estimator's default.

    `estimator` is one of `METHODS`, or your own function. That takes a batch of `Counts` and
    returns an array of remainders, `(remaining, upper)` or `(remaining, lower, upper)`.
    `name` labels the method in results.

    "loglinear" takes `interactions`, as pairs of columns; `heterogeneity`, which is "darroch",
    "poisson" or "gamma"; and `equal_reviewers`. With `bound="bootstrap"`, any classical method
    takes `resamples` (1,000) and `rng` (0).

    >>> Method("mh-jackknife", order=1, grouped=True).name
    'mh-jackknife(order=1, grouped)'
    """

    estimator: str | UserEstimator
    _: KW_ONLY
    bound: str | None = None
    grouped: bool = False
    confidence_level: float = 0.95
    order: str | int | None = None
    variant: int | None = None
    prior: Any = None  # Given as a `Prior` or a kind's name, and kept as a `Prior`.
    interactions: Any = None  # Kept as a sorted tuple of pairs.
    heterogeneity: str | None = None
    equal_reviewers: bool | None = None
    resamples: int | None = None
    rng: Any = None  # Kept as a seed.
    name: str = ""
    _spec: Spec = field(init=False, repr=False, compare=False)
    _traits: Traits = field(init=False, repr=False, compare=False)
    _outside: bool = field(init=False, repr=False, compare=False)  # No engine can run it whole.

    def __post_init__(self) -> None:
        base, traits = _look_up(self.estimator)
        level = number("confidence_level", self.confidence_level, 0, 1, strict=True)
        if level < 0.5:
            raise ValueError(f"confidence_level is {level}; give at least 0.5, such as 0.95")
        settled: dict[str, Any] = {"confidence_level": level, "_traits": traits}
        unusual = [] if level == 0.95 else [f"confidence_level={level}"]
        offered: dict[str, Sequence[object]]
        bounds = traits.bounds + (BOOTSTRAP,) * (bool(traits.bounds) and not traits.has_prior)
        offered = {"bound": bounds, "order": traits.orders, "variant": traits.variants}
        for option, choices in offered.items():
            settled[option] = _choose(base, option, getattr(self, option), choices)
            if choices and settled[option] != choices[0]:
                unusual.append(f"{option}={settled[option]}")
        settled["prior"] = prior = _check_prior(base, self.prior, traits.has_prior)
        unusual += _unusual(prior) if prior else []
        unusual += self._settle_terms(base, settled) + self._settle_resampling(settled)
        settled["grouped"] = flag("grouped", self.grouped)
        if self.grouped:
            unusual.append("grouped")
        settled["name"] = str(self.name) or (f"{base}({', '.join(unusual)})" if unusual else base)
        vars(self).update(settled, _outside=callable(self.estimator) or self.bound == BOOTSTRAP)
        if isinstance(self.estimator, str):
            vars(self).update(_spec=self._as_numbers(self.estimator))
        elif self.grouped:
            raise ValueError(f"{base} is your own function, so it cannot take grouped")

    def _settle_terms(self, base: str, settled: dict[str, Any]) -> list[str]:
        if not settled["_traits"].has_terms:
            for option in "interactions", "heterogeneity", "equal_reviewers":
                _choose(base, option, getattr(self, option), ())
            return []
        pairs = check_interactions(() if self.interactions is None else self.interactions)
        kind = _choose(base, "heterogeneity", self.heterogeneity, (None, *HETEROGENEITIES))
        equal = self.equal_reviewers is not None and flag("equal_reviewers", self.equal_reviewers)
        traits = traits_with(settled["_traits"], pairs, bool(kind), equal)
        settled.update(interactions=pairs, equal_reviewers=equal, _traits=traits)
        unusual = [f"interactions={' '.join(f'{a}:{b}' for a, b in pairs)}"] * bool(pairs)
        return unusual + [f"heterogeneity={kind}"] * bool(kind) + ["equal_reviewers"] * equal

    def _settle_resampling(self, settled: dict[str, Any]) -> list[str]:
        if settled["bound"] != BOOTSTRAP:
            for option in "resamples", "rng":
                if getattr(self, option) is not None:
                    raise ValueError(f"{option} is given; leave it out, or add bound='bootstrap'")
            return []
        count = whole_number(
            "resamples", 1000 if self.resamples is None else self.resamples, 20, 10**7
        )
        traits = settled["_traits"]._replace(cost=count * (50 + settled["_traits"].cost))
        seed = 0 if self.rng is None else settle_seed(self.rng)
        settled.update(resamples=count, rng=seed, _traits=traits)
        return [f"resamples={count}"] * (count != 1000)

    def _for_interval(self, level: float) -> Method:
        """The same, with the bounds that leave (1 - level) / 2 on each side."""
        tail = (1 - level) / 2
        method, z = replace(self, confidence_level=1 - tail), _normal_quantile(tail)
        vars(method).update(_spec=method._spec._replace(radius=z))
        return method

    def _as_numbers(self, estimator: str) -> Spec:
        order = _ORDERS.get(str(self.order), self.order)
        tail = 1 - self.confidence_level
        return Spec(
            METHODS.index(estimator),
            BOUNDS.index("wald" if self.bound == BOOTSTRAP else str(self.bound)),  # The quickest.
            int(order or self.variant or Heterogeneity[(self.heterogeneity or "none").upper()]),
            self.grouped,
            _normal_quantile(tail),
            _normal_quantile(tail / 2),
            self.confidence_level,
            self.prior and self.prior._belief(),
            SMALL_REVIEW if self.prior and self.prior.defects else 0,
            bool(self.equal_reviewers),
            self.interactions or (),
        )


def _normal_quantile(tail: float) -> float:
    from statistics import NormalDist

    return -NormalDist().inv_cdf(tail)


def _look_up(estimator: object) -> tuple[str, Traits]:
    if callable(estimator):
        return getattr(estimator, "__name__", type(estimator).__name__), Traits(())
    if not isinstance(estimator, str):
        raise TypeError(f"method is {estimator!r}; give a name such as 'mt-mle', or a Method")
    if estimator not in ESTIMATORS:
        raise ValueError(f"method is {estimator!r}; {suggestion(estimator, METHODS)}")
    return estimator, ESTIMATORS[estimator]


def _check_prior(estimator: str, prior: object, wanted: bool) -> Prior | None:
    if prior is None:
        return Prior() if wanted else None
    if not wanted:
        raise ValueError(f"prior is given, but {estimator} has none; leave it out, or use 'bayes'")
    if not isinstance(prior, Prior | str):
        raise TypeError(f"prior is {prior!r}; give a Prior, or a kind's name such as 'llm'")
    return Prior.named(prior) if isinstance(prior, str) else prior


def _unusual(prior: Prior) -> list[str]:
    if prior.name != "custom":
        return [f"prior={prior.name}"] * (prior.name != "default")
    usual = Prior().to_dict() | {"doubt": replace(prior, doubt=None).doubt}
    return [f"{name}={value}" for name, value in prior.to_dict().items() if value != usual[name]]


def _choose(estimator: str, option: str, value: object, choices: Sequence[T]) -> T | None:
    if value is None:
        return choices[0] if choices else None
    if not choices:
        raise ValueError(f"{option} is {value!r}; leave it out, since {estimator} has no {option}")
    if isinstance(value, bool) or value not in choices:
        listed = ", ".join(map(repr, choices))
        raise ValueError(f"{option} is {value!r}; for {estimator}, choose from {listed}")
    return choices[choices.index(value)]


named = lru_cache(maxsize=256, typed=True)(Method)


def resolve(method: MethodLike, options: MethodOptions) -> Method:
    """Checking a method takes far longer than running it, so names are checked only once."""
    if isinstance(method, Method):
        if options:
            raise TypeError(
                f"{next(iter(options))} is given beside a Method; give it to the Method"
            )
        return method
    try:
        if type(pairs := options.get("interactions")) is list:
            options["interactions"] = tuple(map(tuple, pairs))
        reusable = type(method) is str and type(options.get("rng", 0)) is int
        return named(method, **options) if reusable else Method(method, **options)  # type: ignore[arg-type]
    except TypeError:  # It may only say that an option is unhashable.
        pass
    return Method(method, **options)


def resolve_all(
    methods: MethodLike | Iterable[MethodLike], prior: Prior | str | None = None
) -> tuple[Method, ...]:
    """`prior` goes to each method that would otherwise have the default one."""
    resolved = tuple(resolve(method, {}) for method in one_or_many(methods))
    if not resolved:
        raise ValueError("methods is empty; give at least one, such as 'mt-mle'")
    if prior is None:
        return resolved
    if all(method.prior != Prior() for method in resolved):
        raise ValueError("prior is given, but no method would use it; add 'bayes' to the methods")
    return tuple(
        replace(m, prior=prior, name="" if m.name == replace(m, name="").name else m.name)
        if m.prior == Prior()
        else m
        for m in resolved
    )
