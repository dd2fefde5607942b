"""Each constraint's part in the harmony difference: Goldrick's equations 5 to 8."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.special import entr

from analysis.decompositions.pairs import Pairs
from ocp_models.arrays import Floats
from ocp_models.data.tableaux import Tableaux

PARSES = "(hidden parses)"


def parses_alone(pairs: Pairs) -> Tableaux:
    """A tableau for each candidate, in which its parses compete with each other."""
    tableaux = pairs.tableaux
    return replace(
        tableaux,
        inputs=tuple(map(str, range(len(tableaux.candidates)))),
        candidates=tableaux.parses,
        input_of_candidate=tableaux.candidate_of_parse,
        frequencies=np.zeros(len(tableaux.parses)),
        candidate_of_parse=np.arange(len(tableaux.parses)),
    )


def harmony_differences(pairs: Pairs, weights: Floats, shares: Floats) -> Floats:
    """(contests, constraints): weight × (the competitor's violations − the target's).

    A candidate's violations are the mean of its parses', weighted by their `shares` in it.
    """
    means = np.add.reduceat(pairs.tableaux.violations * shares[:, None], pairs.starts[:-1])
    # Where all parses agree, the shares' rounding mustn't leave a term behind.
    return np.where(np.logical_or(*pairs.preferences), weights * (means[1::2] - means[::2]), 0)


def entropy_differences(pairs: Pairs, shares: Floats) -> Floats:
    """In MaxEnt, ln Σ exp(harmony) over a candidate's parses is their mean harmony plus their entropy."""
    entropy = np.add.reduceat(entr(shares), pairs.starts[:-1])
    return np.asarray(entropy[::2] - entropy[1::2])
