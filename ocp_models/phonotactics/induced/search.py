"""Choosing the next constraint. O and E are sums of trigram counts, so matrix products give them all."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
from scipy.special import stdtrit

from ocp_models.arrays import Floats, Ints
from ocp_models.phonotactics.induced.constraints import Vocabulary
from ocp_models.phonotactics.induced.scans import scan_accuracy, scan_gain
from ocp_models.settings.induced_maxent import InducedMaxentSettings

THRESHOLDS = (0.001, 0.01, 0.1, 0.2, 0.3)
"""Hayes & Wilson's accuracy schedule."""
_CHUNK = 80_000
"""Numbers in one matrix product, so that it is still in the processor's cache when it is scanned."""


@cache
def t_quantiles() -> Floats:
    """The 0.9875 quantile of Student's t, over an even grid of 1/df from 0 to 1."""
    return np.asarray(stdtrit(1 / np.linspace(1e-12, 1, 2049), 0.9875))


class _Frame:
    """Every constraint whose three sides come from three lists of sets."""

    def __init__(self, vocabulary: Vocabulary, sides: tuple[Ints, Ints, Ints]) -> None:
        self.sides = sides
        firsts, seconds, thirds = (vocabulary.members[side] for side in sides)
        self.firsts = firsts.astype(float)
        self.seconds = np.ascontiguousarray(seconds.T, np.float32)
        self.thirds = np.ascontiguousarray(thirds.T, np.float32)
        holders = np.pad(
            np.pad(thirds.T, ((0, 1), (0, 0))), ((0, 0), (0, -len(thirds) % 32)), constant_values=1
        )
        self.holders = np.packbits(np.ascontiguousarray(holders), axis=1, bitorder="little").view("<u4")

    def chunks(self, counts: Floats) -> Iterator[tuple[tuple[Ints, Ints, Ints], Floats]]:
        """Parts of the frame, each with `counts` summed over its first classes."""
        step = max(1, _CHUNK // self.seconds.size)
        firsts, seconds, thirds = self.sides
        for block in range(0, len(firsts), 8 * step):
            sums = np.tensordot(self.firsts[block : block + 8 * step], counts, 1)
            for start in range(0, len(sums), step):
                yield (firsts[block + start :][:step], seconds, thirds), sums[start : start + step]

    def over_seconds(self, counts: Floats) -> Floats:
        """Sums over the second classes, along the last axis."""
        rows = counts.astype(np.float32).reshape(-1, len(self.seconds))
        return np.asarray(rows @ self.seconds).reshape(*counts.shape[:-1], -1)


class Search:
    """One run's search, which remembers how far the accuracy schedule has got."""

    def __init__(
        self, vocabulary: Vocabulary, settings: InducedMaxentSettings, tick: Callable[[], None]
    ) -> None:
        self._vocabulary, self._settings, self._tick = vocabulary, settings, tick
        self._sizes = vocabulary.sizes
        self._thresholds = [*(t for t in THRESHOLDS if t < settings.max_oe), settings.max_oe]
        self._frames = [
            [_Frame(vocabulary, sides) for sides in vocabulary.frames(n, complements=settings.complements)]
            for n in range(1, settings.max_length + 1)
        ]

    def next(self, observed: Floats, expected: Floats, chosen: Ints) -> Ints | None:
        """The three sets of the best constraint that isn't among `chosen`, if any is good enough."""
        counts = np.ascontiguousarray(np.stack([observed, expected], axis=1).swapaxes(2, 3))
        if self._settings.selection == "gain":
            return self._by_gain(counts, chosen)
        while self._thresholds:
            for frames in self._frames:
                if (best := self._by_accuracy(frames, counts, chosen)) is not None:
                    return best
            del self._thresholds[0]
        return None

    def _by_accuracy(self, frames: list[_Frame], counts: Floats, chosen: Ints) -> Ints | None:
        threshold, members = self._thresholds[0], self._vocabulary.members
        best, merit = np.full(3, -1), np.array([0, threshold])
        for frame in frames:
            for part, sums in frame.chunks(counts):
                self._tick()
                if sum(self._sizes[side[0]] for side in part) < merit[0]:
                    break
                surplus = frame.over_seconds(threshold * sums[:, 1] - sums[:, 0])
                scan_accuracy(
                    surplus,
                    sums,
                    part,
                    members,
                    self._sizes,
                    frame.holders,
                    threshold,
                    t_quantiles(),
                    chosen,
                    best,
                    merit,
                )
        return best if best[0] >= 0 else None

    def _by_gain(self, counts: Floats, chosen: Ints) -> Ints | None:
        best, merit = np.full(3, -1), np.array([self._settings.min_gain])
        for frames in self._frames:
            for frame in frames:
                for part, sums in frame.chunks(counts):
                    self._tick()
                    scan_gain(frame.over_seconds(sums), part, frame.thirds, chosen, best, merit)
        return best if best[0] >= 0 else None
