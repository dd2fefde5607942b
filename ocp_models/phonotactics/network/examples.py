"""The Assessor's training examples: an Autoassociator's outputs, each marked faithful (+1) or not (−1)."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np

from ocp_models.arrays import Floats, Ints
from ocp_models.compiled import kernel
from ocp_models.compiled.draws import alias_mask, alias_tables, draw, next_bits
from ocp_models.compiled.matrices import add_product
from ocp_models.phonotactics.network.autoassociator import Autoassociator
from ocp_models.phonotactics.network.production import slot_probabilities
from ocp_models.phonotactics.network.roots import EMPTY, Roots, as_bytes
from ocp_models.progress import Progress, silent

_MOST_FORMS = 2**17
_MOST_PAIRS = 2**30
"""Up to this many possible forms, and pairs of a root and a form, one joint table pays for itself."""


class Sampler(Protocol):
    faithful_rate: float

    def fill(self, forms: Ints, targets: Ints, stream: Ints) -> None:
        """Draw an example into each row of `forms` (examples, MAX_SLOTS) and of `targets`."""


def tabulate(network: Autoassociator, roots: Roots, progress: Progress = silent) -> Sampler:
    """The faster sampler for these roots. Both give the same distribution."""
    forms = sum(roots.segments**length for length in np.unique(roots.lengths).tolist())
    joint = forms <= _MOST_FORMS and forms * len(roots) <= _MOST_PAIRS
    return (JointSampler if joint else SlotSampler)(network, roots, progress)


def _blocks(
    network: Autoassociator, roots: Roots, progress: Progress
) -> Iterator[tuple[slice, Floats, Floats]]:
    """Some roots at a time: their rows, P(segment | root, slot), and P(root is drawn and comes out intact)."""
    for start in range(0, len(roots), 256):
        progress(start / len(roots))
        rows = slice(start, start + 256)
        probabilities, codes = slot_probabilities(network, roots, rows), roots.codes[rows, : roots.slots]
        own = np.take_along_axis(probabilities, np.where(codes == EMPTY, 0, codes)[..., None], axis=2)[..., 0]
        yield rows, probabilities, roots.shares[rows] * own.prod(axis=1, where=codes != EMPTY, dtype=float)


class SlotSampler:
    """Draws a root, then each of its slots. The tables grow with the lexicon, not with the possible forms."""

    def __init__(self, network: Autoassociator, roots: Roots, progress: Progress = silent) -> None:
        self._roots, self.faithful_rate = roots, 0.0
        self._starts = np.cumsum(roots.lengths) - roots.lengths
        self._tables = np.empty((roots.lengths.sum(), roots.segments), np.uint32)
        for rows, probabilities, faithful in _blocks(network, roots, progress):
            filled = probabilities[roots.codes[rows, : roots.slots] != EMPTY, : roots.segments]
            self._tables[self._starts[rows.start] :][: len(filled)] = alias_tables(filled)
            self.faithful_rate += float(faithful.sum())

    def fill(self, forms: Ints, targets: Ints, stream: Ints) -> None:
        roots, chosen = self._roots, np.empty(len(forms), np.uint64)
        _draw_outcomes(chosen, roots.table, alias_mask(len(roots)), stream)
        forms[:] = intended = roots.codes.take(chosen.view(np.int64), axis=0)
        starts = self._starts.take(chosen.view(np.int64))
        _draw_slots(forms, starts, self._tables, alias_mask(roots.segments), stream)
        targets[:] = np.where(forms.view(np.uint64) == intended.view(np.uint64), 1, -1)[:, 0]


class JointSampler:
    """Draws once, from a table of each root said faithfully and then each possible form said in error."""

    def __init__(self, network: Autoassociator, roots: Roots, progress: Progress = silent) -> None:
        segments, units = roots.segments, network.biases.shape[1]
        lengths = np.unique(roots.lengths).tolist()
        said = {length: np.zeros((segments ** (length - 1), units), np.float32) for length in lengths}
        faithful = np.empty(len(roots))
        for rows, probabilities, faithful[rows] in _blocks(network, roots, progress):
            for length, table in said.items():
                these = roots.lengths[rows] == length
                _add_outputs(table, roots.shares[rows][these], probabilities[these, :length], segments)

        weights, forms = [faithful], [roots.codes]
        for length, table in said.items():
            shape, these = (segments,) * length, roots.lengths == length
            errors = table[:, :segments].astype(float).reshape(shape)
            errors[tuple(roots.codes[these, :length].T)] -= faithful[these]
            weights.append(errors.ravel().clip(min=0))
            forms.append(as_bytes(np.indices(shape, np.uint8).reshape(length, -1).T))
        self.faithful_rate, self._roots = float(faithful.sum()), len(roots)
        self._table = alias_tables(np.concatenate(weights)[None])
        self._words = np.concatenate(forms).view(np.uint64)[:, 0]

    def fill(self, forms: Ints, targets: Ints, stream: Ints) -> None:
        words = forms.view(np.uint64)[:, 0]
        _draw_outcomes(words, self._table, alias_mask(len(self._words)), stream)
        _look_up(words, targets, self._words, self._roots)


def _add_outputs(table: Floats, shares: Floats, probabilities: Floats, segments: int) -> None:
    """Add these roots' part to P(form), which `table` holds by the form's beginning and its last segment."""
    beginnings = shares[None].astype(np.float32)
    for slot in range(probabilities.shape[1] - 1):
        following = np.ascontiguousarray(probabilities[:, slot, :segments].T)
        beginnings = (beginnings[:, None] * following).reshape(len(beginnings) * segments, len(shares))
    add_product(table, beginnings, np.ascontiguousarray(probabilities[:, -1]))


@kernel(_nrt=False)
def _draw_outcomes(outcomes: Ints, table: Ints, mask: Any, stream: Ints) -> None:
    place = stream[0]
    for example in range(len(outcomes)):
        place, bits = next_bits(place)
        outcomes[example] = draw(table, 0, mask, bits)
    stream[0] = place


@kernel(_nrt=False)
def _look_up(outcomes: Ints, targets: Ints, words: Ints, roots: int) -> None:
    for example in range(len(outcomes)):
        targets[example] = 2 * (outcomes[example] < np.uint64(roots)) - 1
        outcomes[example] = words[outcomes[example]]


@kernel(_nrt=False)
def _draw_slots(forms: Ints, starts: Ints, tables: Ints, mask: Any, stream: Ints) -> None:
    place = stream[0]
    for example in range(len(forms)):
        for slot in range(forms.shape[1]):
            if forms[example, slot] == EMPTY:
                break
            place, bits = next_bits(place)
            forms[example, slot] = draw(tables, starts[example] + slot, mask, bits)
    stream[0] = place
