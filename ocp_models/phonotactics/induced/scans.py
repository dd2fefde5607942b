"""The inner loops of the search for a constraint.

For a first and a second class, the counts by third symbol bound what any third class can reach. Most pairs
end there. The bounds are exact, so a scan finds what trying every candidate would.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ocp_models.arrays import Bools, Floats, Ints
from ocp_models.compiled import kernel

TIE = 1e-4
"""A candidate must be better by this share, so that rounding doesn't choose between equivalent ones."""


@kernel()
def upper_limit(observed: float, expected: float, quantiles: Floats) -> float:
    """The upper confidence limit of O/E. `quantiles` holds Student's t over an even grid of 1/df in [0, 1]."""
    p = (observed + 0.5) / (expected + 1)
    if expected <= 2 or p >= 1:  # With t above 25, no limit is below 1.
        return 1.0
    place = (len(quantiles) - 1) / (expected - 1)
    below = int(place)
    t = quantiles[below] + (place - below) * (quantiles[below + 1] - quantiles[below])
    return float(p + t * np.sqrt(p * (1 - p) / expected))


@kernel()
def _take(best: Ints, first: int, second: int, third: int, chosen: Ints) -> bool:
    """Make this the best candidate, unless the grammar has it already."""
    for k in range(len(chosen)):
        if chosen[k, 0] == first and chosen[k, 1] == second and chosen[k, 2] == third:
            return False
    best[0], best[1], best[2] = first, second, third
    return True


@kernel(fastmath={"reassoc", "contract", "nnan", "nsz"})
def scan_accuracy(
    surplus: Floats,
    counts: Floats,
    frame: tuple[Ints, Ints, Ints],
    members: Bools,
    sizes: Ints,
    holders: NDArray[Any],
    threshold: float,
    quantiles: Floats,
    chosen: Ints,
    best: Ints,
    merit: Floats,
) -> None:
    """Improve `best` and its `merit` (size, upper limit) with the frame's most general accurate constraint.

    `surplus` is threshold · E − O by (first class, third symbol, second class), and `counts` is O and E by
    (first class, 2, third symbol, second symbol). `holders[c]` has a bit for each third class that holds c,
    and its last row sets the bits that stand for no class.
    """
    firsts, seconds, thirds = frame
    symbols = members.shape[1]
    # The limit is below the threshold only if the surplus exceeds this. 0.95 allows for float32.
    margin = 0.95 * (0.5 - threshold + quantiles[0] * np.sqrt(0.5 * (1 - threshold)))
    most = np.empty(len(seconds), np.float32)
    blocked = np.empty(holders.shape[1], np.uint32)
    pair, here = np.empty((2, symbols)), np.empty(symbols, np.float32)
    for i in range(len(firsts)):
        for j in range(len(seconds)):
            most[j] = 0
        for c in range(symbols):
            for j in range(len(seconds)):
                most[j] += max(surplus[i, c, j], np.float32(0))
        for j in range(len(seconds)):
            if most[j] <= margin:
                continue
            size, usable, least = sizes[firsts[i]] + sizes[seconds[j]], 0, margin - most[j]
            for c in range(symbols):
                here[c] = surplus[i, c, j]
                usable += here[c] > least
            if size + usable < merit[0]:
                continue
            for word in range(len(blocked)):
                bits = holders[symbols, word]
                for c in range(symbols):
                    bits |= holders[c, word] * (here[c] <= least)
                blocked[word] = bits
            summed = False
            for word in range(len(blocked)):
                free, k = int(blocked[word]) ^ 0xFFFFFFFF, 32 * word - 1
                while free and size + sizes[thirds[k + 1]] >= merit[0]:
                    k, fits, free = k + 1, free & 1, free >> 1
                    if not fits:
                        continue
                    third, total = thirds[k], np.float32(0)
                    for c in range(symbols):
                        total += here[c] * np.float32(members[third, c])
                    if total <= margin:
                        continue
                    if not summed:
                        summed = True
                        for c in range(symbols):
                            pair[0, c] = _sum_over(counts[i, 0, c], members[seconds[j]])
                            pair[1, c] = _sum_over(counts[i, 1, c], members[seconds[j]])
                    observed, expected = (
                        _sum_over(pair[0], members[third]),
                        _sum_over(pair[1], members[third]),
                    )
                    limit = upper_limit(observed, expected, quantiles)
                    bar = threshold if size + sizes[third] > merit[0] else merit[1] * (1 - TIE)
                    if limit < bar and _take(best, firsts[i], seconds[j], third, chosen):
                        merit[0], merit[1] = size + sizes[third], limit


@kernel(fastmath={"reassoc", "contract"})
def _sum_over(values: Floats, members: Bools) -> float:
    total = 0.0
    for symbol in range(len(values)):
        total += values[symbol] * members[symbol]
    return total


@kernel(fastmath={"reassoc", "contract", "nnan", "nsz"})
def scan_gain(
    counts: Floats,
    frame: tuple[Ints, Ints, Ints],
    third_members: Floats,
    chosen: Ints,
    best: Ints,
    merit: Floats,
) -> None:
    """Improve `best` and its `merit` (gain) with the frame's highest G = E − O + O ln(O/E), where O < E.

    `counts` is O and E by (first class, 2, third symbol, second class), and `third_members` is (symbols, third
    classes). G is subadditive, and at most (E − O)² / (E + O).
    """
    firsts, seconds, thirds = frame
    zero, tiny = np.float32(0), np.float32(1e-20)
    most = np.empty(len(seconds), np.float32)
    observed, expected = np.empty(len(thirds), np.float32), np.empty(len(thirds), np.float32)
    for i in range(len(firsts)):
        for j in range(len(seconds)):
            most[j] = 0
        for c in range(len(third_members)):
            for j in range(len(seconds)):
                o, e = counts[i, 0, c, j], counts[i, 1, c, j]
                lack = max(e - o, zero)
                most[j] += lack * lack / (e + o + tiny)
        for j in range(len(seconds)):
            if most[j] <= merit[0]:
                continue
            for k in range(len(thirds)):
                observed[k] = expected[k] = 0
            for c in range(len(third_members)):
                o, e = counts[i, 0, c, j], counts[i, 1, c, j]
                for k in range(len(thirds)):
                    observed[k] += o * third_members[c, k]
                    expected[k] += e * third_members[c, k]
            for k in range(len(thirds)):
                o, e = np.float64(observed[k]), np.float64(expected[k])
                if (e - o) * abs(e - o) > merit[0] * (e + o):
                    gain = e - o + (o * np.log(o / e) if o > 0 else 0.0)
                    if gain > merit[0] * (1 + TIE) and _take(best, firsts[i], seconds[j], thirds[k], chosen):
                        merit[0] = gain
