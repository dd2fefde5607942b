"""The inner loops of the search for a constraint.

For a first and a second class, the counts by third symbol bound what any third class can reach. Most pairs
end there. The bounds are exact, so a scan finds what trying every candidate would.
"""

from __future__ import annotations

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ocp_models.arrays import Bools, Floats, Ints
from ocp_models.compiled import kernel
from ocp_models.compiled.vectors import LANES, larger, load, splat, store

BLOCK = 6
TIE = 1e-4
"""A candidate must be better by this share, so that rounding doesn't choose between equivalent ones."""


@kernel()
def upper_limit(observed: float, expected: float, quantiles: Floats) -> float:
    """The upper confidence limit of O/E. `quantiles` is Student's t on an even grid of 1/df in [0, 1]."""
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
    observed: Floats,
    frame: tuple[Ints, Ints, Ints],
    members: Bools,
    sizes: Ints,
    holders: Ints,
    criterion: tuple[float, float, Floats],
    chosen: Ints,
    best: Ints,
    merit: Floats,
) -> None:
    """Improve `best` and its `merit` (size, upper limit) with the frame's most general accurate constraint.

    `surplus` is threshold · E − O by (first class, third symbol, second class), and `observed` is O by
    (first symbol, second and third symbol). `holders[c]` has a bit for each third class that holds c,
    and its last row sets the bits that stand for no class.
    """
    (firsts, seconds, thirds), (threshold, margin, quantiles) = frame, criterion
    symbols = members.shape[1]
    least, usable = np.empty(len(seconds), np.float32), np.empty(len(seconds), np.int32)
    here, by_pair = np.empty(symbols, np.float32), np.empty(symbols, np.float32)
    by_first = np.empty(symbols * symbols, np.float32)
    barred = np.empty(symbols + 1, np.int64)
    for i in range(len(firsts)):
        has_first = False
        for j in range(len(seconds)):
            least[j], usable[j] = margin, 0
        # A third class can't hold a symbol whose deficit all the others' surpluses fail to make up for.
        for c in range(symbols):
            for j in range(len(seconds)):
                least[j] -= max(surplus[i, c, j], np.float32(0))
        for c in range(symbols):
            for j in range(len(seconds)):
                usable[j] += np.int32(surplus[i, c, j] > least[j])
        for j in range(len(seconds)):
            size = sizes[firsts[i]] + sizes[seconds[j]]
            if least[j] >= 0 or size + usable[j] < merit[0]:
                continue
            count = 0
            for c in range(symbols):
                here[c], barred[count] = surplus[i, c, j], c
                count += here[c] <= least[j]
            has_pair = False
            for word in range(holders.shape[1]):
                if size + sizes[thirds[64 * word]] < merit[0]:
                    break
                blocked = holders[symbols, word]
                for c in range(count):
                    blocked |= holders[barred[c], word]
                free = ~blocked
                while free:
                    k = 64 * word + trailing_zeros(free)
                    free &= free - 1
                    if size + sizes[thirds[k]] < merit[0]:
                        break
                    third, total = thirds[k], _sum_over(here, members[thirds[k]])
                    if total <= margin:
                        continue
                    if not has_first:
                        has_first = True
                        _sum_rows(observed, members[firsts[i]], by_first)
                    if not has_pair:
                        has_pair = True
                        _sum_rows(by_first.reshape(symbols, symbols), members[seconds[j]], by_pair)
                    seen = _sum_over(by_pair, members[third])
                    limit = upper_limit(seen, (total + seen) / threshold, quantiles)
                    bar = threshold if size + sizes[third] > merit[0] else merit[1] * (1 - TIE)
                    if limit < bar and _take(best, firsts[i], seconds[j], third, chosen):
                        merit[0], merit[1] = size + sizes[third], limit


@kernel(fastmath={"reassoc", "contract"})
def _sum_over(values: Floats, members: Bools) -> float:
    total = np.float32(0)
    for symbol in range(len(values)):
        total += values[symbol] * np.float32(members[symbol])
    return float(total)


@kernel()
def _sum_rows(rows: Floats, members: Bools, total: Floats) -> None:
    for column in range(len(total)):
        total[column] = 0
    for symbol in range(len(rows)):
        if members[symbol]:
            for column in range(len(total)):
                total[column] += rows[symbol, column]


@kernel(fastmath={"reassoc", "contract", "nnan", "nsz"})
def scan_gain(
    counts: Floats, frame: tuple[Ints, Ints, Ints], subsets: Ints, chosen: Ints, best: Ints, merit: Floats
) -> None:
    """Improve `best` and its `merit` (gain) with the frame's highest G = E − O + O ln(O/E), where O < E.

    `counts` is O and E by (first class, 2, third symbol, second class). `subsets` is (third classes, blocks):
    the bits of a class's members in each `BLOCK` symbols. G is subadditive, and at most (E − O)² / (E + O).
    """
    firsts, seconds, thirds = frame
    symbols, zero, tiny = counts.shape[2], np.float32(0), np.float32(1e-20)
    most, hopeful = np.empty(len(seconds), np.float32), np.empty(len(seconds), np.int64)
    table = np.zeros((subsets.shape[1] << BLOCK, 2, LANES), np.float32)
    sums, excess = np.empty((len(thirds), 2, LANES), np.float32), np.empty(LANES, np.float32)
    for i in range(len(firsts)):
        for j in range(len(seconds)):
            most[j] = 0
        for c in range(symbols):
            for j in range(len(seconds)):
                o, e = counts[i, 0, c, j], counts[i, 1, c, j]
                lack = max(e - o, zero)
                most[j] += lack * lack / (e + o + tiny)
        count = 0
        for j in range(len(seconds)):
            hopeful[count] = j
            count += most[j] > merit[0]
        for start in range(0, count, LANES):
            lanes = min(LANES, count - start)
            for c in range(symbols):
                alone = (c // BLOCK << BLOCK) + (1 << c % BLOCK)
                for lane in range(lanes):
                    j = hopeful[start + lane]
                    table[alone, 0, lane], table[alone, 1, lane] = counts[i, 0, c, j], counts[i, 1, c, j]
            _sum_classes(table, subsets, np.float32(merit[0]), sums, excess)
            for lane in range(lanes):
                for k in range(len(thirds) if excess[lane] > 0 else 0):
                    o, e = np.float64(sums[k, 0, lane]), np.float64(sums[k, 1, lane])
                    if (e - o) * abs(e - o) > merit[0] * (e + o):
                        gain, j = e - o + (o * np.log(o / e) if o > 0 else 0.0), hopeful[start + lane]
                        if gain > merit[0] * (1 + TIE) and _take(
                            best, firsts[i], seconds[j], thirds[k], chosen
                        ):
                            merit[0] = gain


@kernel()
def _sum_classes(table: Floats, subsets: Ints, bar: np.float32, sums: Floats, excess: Floats) -> None:
    """O and E of every third class, for one pair in each lane, and whether any class may beat the gain `bar`.

    `table` has a row for each subset of each block, and comes with those of single symbols filled in. Filling
    in the rest first makes a class cost one addition for each block, and not for each symbol.
    """
    width, zero = 2 * LANES, splat(np.float32(0))
    for row in range(len(table)):
        bits = row % (1 << BLOCK)
        if bits & (bits - 1):
            rest, alone = row - (bits & -bits), row - bits + (bits & -bits)
            for half in (0, LANES):
                store(
                    table,
                    row * width + half,
                    load(table, rest * width + half) + load(table, alone * width + half),
                )
    highest = zero
    for k in range(len(subsets)):
        o = e = zero
        for block in range(subsets.shape[1]):
            offset = ((block << BLOCK) + subsets[k, block]) * width
            o, e = o + load(table, offset), e + load(table, offset + LANES)
        store(sums, k * width, o)
        store(sums, k * width + LANES, e)
        lack = larger(e - o, zero)
        highest = larger(highest, lack * lack - splat(bar) * (e + o))
    store(excess, 0, highest)
