"""A program that embeds recapture. It passes `mypy --strict` against the installed package."""

from pathlib import Path
from typing import assert_type

import recapture as rc


def at_most(review: rc.Review) -> float:
    """The 95% upper bound on the defects that remain."""
    return rc.estimate(review).upper


def summary(review: rc.Review) -> tuple[int, float, str, str]:
    """What was found, the top of a 90% interval, the status and the verdict."""
    result = assert_type(rc.estimate(review), "rc.Estimate[float, int, str]")
    return result.found, result.interval(0.9).upper, result.status, rc.decide(review).verdict


def coverage(reviewers: int) -> float:
    """How often the classical bound holds when defects differ in difficulty."""
    scenario = rc.Scenario.mh(50, reviewers, rc.LogitNormal(sd=1.0))
    table = rc.sweep([scenario], [rc.Method("mt-mle", bound="wald")], 100_000, rng=1)
    return float(table["coverage"][0])


def main() -> None:
    review = rc.read(Path(__file__).with_name("review.csv"))
    if not isinstance(review, rc.Review):
        raise SystemExit("expected a matrix, not tallies")
    print(f"{review.found} found, at most {at_most(review):.0f} remain")
    print(*summary(review))
    print(rc.decide(review, effectiveness=0.7).reason)
    print(f"One more reviewer would find about {rc.forecast(review).expected:.1f}")
    print(
        f"The Wald bound would hold in {coverage(len(review.reviewers)):.0%} of simulated reviews"
    )


if __name__ == "__main__":
    main()
