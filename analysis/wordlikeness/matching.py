"""Drawing pairs of stimuli that are alike in everything but the factor under test."""

import numpy as np

from ocp_models.arrays import Bools, Floats, Ints

_BAND = 0.25
"""The width, in standard deviations, within which values count as equal."""
_SHORTLIST = 400


class Matcher:
    """Coarsened exact matching of two groups, on `exact` and on bands of each of `covariates`."""

    def __init__(
        self, first: Bools, second: Bools, exact: Ints, covariates: Floats, rng: np.random.Generator
    ) -> None:
        spread = covariates[first].std(axis=0) if first.any() else np.ones(covariates.shape[1])
        bands = np.floor(covariates / (_BAND * np.where(spread > 1e-9, spread, 1))).astype(np.int64)
        self._strata = np.unique(np.column_stack([exact, bands]), axis=0, return_inverse=True)[1].ravel()
        self._rng = rng
        shuffled = rng.permutation(np.flatnonzero(second))
        self._partners = shuffled[np.argsort(self._strata[shuffled], kind="stable")]
        self._sizes = np.bincount(self._strata[second], minlength=len(first))
        self._starts = np.cumsum(self._sizes) - self._sizes
        self._eligible = np.flatnonzero(first & (self._sizes[self._strata] > 0))
        self.most_pairs = int(
            np.minimum(np.bincount(self._strata[first], minlength=len(first)), self._sizes).sum()
        )

    def draw(self, pairs: int) -> Ints:
        """Distinct members of the first group, then their partners: up to `pairs` of each."""
        size = min(len(self._eligible), _SHORTLIST)
        drawn = self._rng.choice(self._eligible, size, replace=False)
        strata = self._strata[drawn]
        # The nth member drawn from a stratum takes its nth partner, counting from a random one.
        order = np.argsort(strata, kind="stable")
        leader = np.searchsorted(strata[order], strata)
        turn = np.argsort(order) - leader
        offset = self._rng.integers(2**31, size=size)[leader]
        partners = self._partners[self._starts[strata] + (offset + turn) % self._sizes[strata]]
        kept = np.flatnonzero(turn < self._sizes[strata])[:pairs]
        return np.concatenate([drawn[kept], partners[kept]])


def imbalance(covariates: Floats, first: Bools) -> Floats:
    """Each covariate's standardised mean difference, (m₁ − m₂) / √((s₁² + s₂²) / 2)."""
    one, other = covariates[first], covariates[~first]
    spread = np.sqrt((one.var(axis=0, ddof=1) + other.var(axis=0, ddof=1)) / 2)
    return np.asarray((one.mean(axis=0) - other.mean(axis=0)) / np.maximum(spread, 1e-9))
