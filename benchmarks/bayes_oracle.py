"""The model of the method "bayes" by other means: draws from its prior, and MCMC.

Neither shares any arithmetic with the package, and neither uses its lattices.
"""

import numpy as np
from scipy import special, stats

import recapture as rc

Z = np.linspace(-4.5, 4.5, 73)
DENSITY = stats.norm.pdf(Z) / stats.norm.pdf(Z).sum()


def kinds(prior):
    """Their weights, and the centres and SDs of the ease, spread and blind share, as logits."""
    table = np.array(prior._belief().kinds)
    return table[:, 0], special.logit(np.maximum(table[:, 1::2] / [1, 4, 1], 1e-12)), table[:, 2::2]


def draw_parameters(prior, rng, count=None):
    """The mean ease, the SD of difficulty and the blind share."""
    weights, centres, sds = kinds(prior)
    kind = rng.choice(len(weights), count, p=weights)
    ease, spread, blind = rng.normal(centres[kind], sds[kind]).T
    return ease, 4 * special.expit(spread), special.expit(blind)


def draw_matrix(prior, defects, reviewers, rng):
    """A review with a row for every defect, found or not."""
    ease, sd, blind = draw_parameters(prior, rng)
    odds = rng.normal(ease, sd, (defects, 1)) + rng.normal(0, prior.reviewer_sd, reviewers)
    return (rng.random(odds.shape) < special.expit(odds)) & (rng.random((defects, 1)) >= blind)


def negative_binomial(found, odds, prior):
    size = 1 / (1 / found + prior.misfit**2)
    return stats.nbinom(size, size / (size + found * odds))


def draw_review(found, reviewers, rng, prior):
    """A review from the prior with this many defects found, and its true remainder.

    Under the prior 1 / N, the number found is independent of everything else that is drawn.
    """
    ease, sd, blind = draw_parameters(prior, rng)
    p = special.expit(sd * Z[:, None] + rng.normal(ease, prior.reviewer_sd, reviewers))
    # Split the defects by level and by first finder, then by finders so far, a reviewer at a time.
    unseen = DENSITY[:, None] * np.cumprod(np.c_[np.ones(len(Z)), 1 - p], axis=1)
    first = unseen[:, :-1] * p
    firsts = rng.multinomial(found, first.ravel() / first.sum()).reshape(p.shape)
    by_finders = np.zeros((len(Z), reviewers), np.int64)
    per_reviewer = []
    for j in range(reviewers):
        again = rng.binomial(by_finders, p[:, j, None])
        by_finders += np.c_[firsts[:, j], again[:, :-1]] - again
        per_reviewer.append(firsts[:, j].sum() + again.sum())
    odds = (unseen[:, -1].sum() + blind / (1 - blind)) / first.sum()
    remainder = negative_binomial(found, odds, prior).rvs(random_state=rng)
    return rc.Counts(by_finders.sum(axis=0), per_reviewer), remainder


def ranks(found, reviewers, draws, rng, prior):
    """Where true remainders fall in their posteriors: uniform, if the method is calibrated."""
    values = []
    for _ in range(draws):
        counts, remainder = draw_review(found, reviewers, rng, prior)
        posterior = rc.estimate(counts, prior=prior).posterior
        values.append(rng.uniform(*posterior.cdf([remainder - 1, remainder])))
    return np.array(values)


def counted(counts):
    """The frequencies and finds without those who found nothing, or everything as another did."""
    finds = sorted(n for n in counts.per_reviewer if n)
    copies = max(finds.count(counts.found) - 1, 0)
    return counts.frequencies[copies : len(finds)], np.array(finds[: len(finds) - copies])


def panel_skills(f, finds, prior):
    t = len(f)
    if t == 1:
        return np.zeros(1)
    k = np.arange(1, t + 1)
    information = f @ (k * (t - k)) / (t * (t - 1))
    shown = np.sqrt(t) * np.arctanh(min(finds.std(ddof=1) / information / np.sqrt(t), 0.99))
    trust = 1 / (1 + 1 / (information * prior.reviewer_sd**2))
    sd = min(round(4 * np.sqrt((trust * shown) ** 2 + trust / information)) / 4, 2)
    return sd * (k - k.mean()) / k.std(ddof=1)


def finder_chances(skills, ease, sd):
    """For each draw, the chances of 0 to t finders. There must be at most 12, a class for each."""
    x, gamma = ease[:, None] + sd[:, None] * Z, np.poly(-np.exp(skills))
    terms = gamma * np.exp(
        x[..., None] * np.arange(len(gamma)) - np.maximum(x, 0)[..., None] * len(skills)
    )
    return np.einsum("z,dzk->dk", DENSITY, terms / terms.sum(axis=-1, keepdims=True))


def tempered(f):
    return f * min(30 / (30 + f.sum() - f.max()), 1e6 / max(f.sum(), 1))


def sample_odds(f, skills, prior, rng, steps, chains=256):
    """Differential-evolution Metropolis over ease and spread, with the kind summed out."""
    weights, centres, sds = kinds(prior)
    sds = np.c_[np.hypot(sds[:, 0], prior.reviewer_sd / np.sqrt(len(f))), sds[:, 1:]]

    def log_posterior(theta):
        chances = finder_chances(skills, theta[:, 0], 4 * special.expit(theta[:, 1]))
        found = chances[:, 1:].sum(axis=1)
        z = (theta[:, None] - centres[:, :2]) / sds[:, :2]
        by_kind = weights * np.exp(-(z**2).sum(axis=-1) / 2) / sds[:, :2].prod(axis=1)
        height = np.log(chances[:, 1:] / found[:, None]) @ tempered(f) + np.log(by_kind.sum(axis=1))
        return np.c_[
            height, chances[:, 0] / found, by_kind.cumsum(axis=1) / by_kind.sum(axis=1)[:, None]
        ]

    theta = rng.normal([-1, -0.5], [1.5, 1], (chains, 2))
    state, kept = log_posterior(theta), []
    for step in range(steps):
        for half in 0, 1:  # Each half moves by differences within the other.
            mine, others = slice(half, None, 2), theta[1 - half :: 2]
            scale = rng.choice([0.3, 1], (chains // 2, 1))
            proposal = theta[mine] + scale * (rng.permutation(others) - rng.permutation(others))
            with np.errstate(all="ignore"):  # A wild proposal gives nan, and is refused.
                new = log_posterior(proposal)
            accepted = (np.log(rng.random(chains // 2)) < new[:, 0] - state[mine, 0])[:, None]
            theta[mine] = np.where(accepted, proposal, theta[mine])
            state[mine] = np.where(accepted, new, state[mine])
        if step >= steps // 6:
            kept.append(state.copy())
    draws = np.vstack(kept * 2)
    kind = (draws[:, 2:-1] < rng.random((len(draws), 1))).sum(axis=1)
    blind = np.exp(rng.normal(centres[kind, 2], sds[kind, 2]))
    return draws[:, 1] + blind * (1 + draws[:, 1])


def chance_of_filter(f, skills, prior, rng, draws=100_000):
    """By averaging over draws from the prior."""
    n, several = f.sum(), np.r_[0, f[1:]]
    if len(f) == 1 or 10 * f[0] >= n:
        return 0
    ease, sd, _ = draw_parameters(prior, rng, draws)
    ease = rng.normal(ease, prior.reviewer_sd / np.sqrt(len(f)))
    chances = np.vstack(
        [finder_chances(skills, *p) for p in zip(np.split(ease, 50), np.split(sd, 50), strict=True)]
    )
    single, more = chances[:, 1], chances[:, 2:].sum(axis=1)
    others = np.log(chances[:, 2:] / more[:, None]) @ tempered(several)[1:]
    power = 300 / (300 + n)
    first = f[0] * np.log(single) + several.sum() * np.log(more) - n * np.log(single + more)
    filtered = special.logsumexp(others) + power * (
        f[0] * np.log(0.005) + several.sum() * np.log(0.995)
    )
    return special.expit(np.log(0.02) + filtered - special.logsumexp(others + power * first))


def mcmc_quantiles(counts, levels, rng, steps, prior):
    f, finds = counted(counts)
    skills = panel_skills(f, finds, prior)
    odds = sample_odds(f, skills, prior, rng, steps)
    if doubt := chance_of_filter(f, skills, prior, rng):
        alone = sample_odds(np.ones(1), np.zeros(1), prior, rng, steps)
        odds = np.where(rng.random(len(odds)) < doubt, alone, odds)
    remainders = negative_binomial(counts.found, np.minimum(odds, 1e6), prior).rvs(random_state=rng)
    return np.quantile(remainders, levels, method="inverted_cdf")


def gaps(counts, rng, steps=1200):
    """How far the bounds and the median are from MCMC's, in units of 5% or one defect."""
    result = rc.estimate(counts)
    sampled = mcmc_quantiles(counts, [0.05, 0.5, 0.95], rng, steps, rc.Prior())
    ours = result.lower, result.remaining, result.upper
    return np.abs(ours - sampled) / np.maximum(0.05 * sampled, 1)
