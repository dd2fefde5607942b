"""How often each pair of segments occurs, and how often it would by chance."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import gammaincinv

from ocp_models.arrays import Floats, Ints
from ocp_models.data.forms import Forms
from ocp_models.data.lexicon import Corpus
from ocp_models.phonotactics.homorganic import DISTANCES
from ocp_models.progress import Progress, silent


@dataclass(frozen=True, eq=False)
class PairCounts:
    """Counts by type. Each array is (distances, first segment, second segment)."""

    observed: Floats
    expected: Floats


def count_pairs(corpus: Corpus, progress: Progress = silent) -> PairCounts:
    """E assumes independent segments, separately for each length of form and each two positions in it."""
    segments = len(corpus.inventory)
    observed, expected = np.zeros((2, len(DISTANCES), segments, segments))
    for codes in by_length(corpus.forms):
        length = codes.shape[1]
        for left, right in combinations(range(length), 2):
            progress(length / corpus.forms.codes.shape[1])
            table, distance = pair_table(codes, left, right, segments), int(right - left > 1)
            observed[distance] += table
            if corpus.excludes_final_geminates and left == length - 2:
                expected[distance] += _expected_without_identical_pairs(table)
            else:
                expected[distance] += np.outer(table.sum(axis=1), table.sum(axis=0)) / len(codes)
    return PairCounts(observed, expected)


def by_length(forms: Forms) -> Iterator[Ints]:
    """The codes of the forms of each length, without padding."""
    for length in np.unique(forms.lengths):
        yield forms.codes[forms.lengths == length, :length]


def pair_table(codes: Ints, left: int, right: int, segments: int) -> Ints:
    """(segments, segments): how many of these forms have each pair in two positions that all of them fill."""
    pairs = codes[:, left].astype(np.int64) * segments + codes[:, right]
    return np.bincount(pairs, minlength=segments**2).reshape(segments, segments)


def _expected_without_identical_pairs(table: Ints) -> Floats:
    """Quasi-independence, by iterative proportional fitting: E = u·v off the diagonal, with O's margins.

    Plain independence would expect the very pairs that were left out, and so overstate their avoidance.
    """
    rows, columns = table.sum(axis=1), table.sum(axis=0)
    tiny, v = np.finfo(float).tiny, columns.astype(float)
    for _ in range(1000):
        u = rows / np.maximum(v.sum() - v, tiny)
        before, v = v, columns / np.maximum(u.sum() - u, tiny)
        if np.abs(v - before).max() < 1e-12 * v.max():
            break
    return np.asarray(np.outer(u, v) * ~np.eye(len(table), dtype=bool))


def oe_columns(observed: Floats, expected: Floats) -> dict[str, Floats | Ints]:
    """O, E and O/E with its exact 95% Poisson interval. The ratios are NaN where nothing is expected."""
    divisor = np.where(expected > 0, expected, np.nan)
    return {
        "observed": np.rint(observed).astype(np.int64),
        "expected": expected,
        "oe": observed / divisor,
        "low": np.where(observed > 0, gammaincinv(np.maximum(observed, 1), 0.025), 0) / divisor,
        "high": gammaincinv(observed + 1, 0.975) / divisor,
    }
