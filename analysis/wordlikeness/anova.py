"""A sequential analysis of variance, of many sets of items at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from analysis.correlation import standardised
from ocp_models.arrays import Floats


class Effects(NamedTuple):
    """(sets, factors) each. NaN where the scores don't vary, or a factor adds nothing to earlier ones."""

    r: Floats
    """The semi-partial correlation. Its square is the share of variance that the factor explains."""
    p: Floats


class Anova:
    """Type I sums of squares: each factor explains what those before it left. Factors are (sets, items)."""

    def __init__(self, factors: Sequence[Floats]) -> None:
        basis: list[Floats] = []
        for factor in factors:
            rest = np.nan_to_num(standardised(factor, axis=1))
            for earlier in basis:
                rest = rest - earlier * (earlier * rest).sum(axis=1, keepdims=True)
            length = np.linalg.norm(rest, axis=1, keepdims=True)
            basis.append(rest / np.where(length > 1e-7, length, np.inf))
        self._basis = np.stack(basis, axis=1)
        self._varies = self._basis.any(axis=2)

    def effects(self, scores: Floats) -> Effects:
        """Each factor's F test is against the residual of the model with all factors."""
        r = np.clip(np.einsum("sfi,si->sf", self._basis, standardised(scores, axis=1)), -1, 1)
        freedom = scores.shape[1] - 1 - self._varies.sum(axis=1, keepdims=True)
        # The floor keeps rounding error from looking significant beside a perfect fit.
        residual = np.maximum(1 - (r**2).sum(axis=1, keepdims=True), 1e-15)
        r = np.where(self._varies, r, np.nan)
        return Effects(r, fdtrc(1, freedom, r**2 / residual * freedom))
