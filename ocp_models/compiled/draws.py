"""Random draws that cost a nanosecond or two inside a kernel."""

from typing import Any

import numpy as np

from ocp_models.arrays import Floats, Ints
from ocp_models.compiled import inlined, kernel

_HALF = np.uint64(32)


def new_stream(rng: np.random.Generator) -> Ints:
    """Where a kernel keeps its place in the random numbers between calls."""
    return rng.integers(2**64, size=1, dtype=np.uint64)


@inlined
def next_bits(place: Any) -> tuple[Any, Any]:
    """The next place in a stream, and 64 random bits: SplitMix64 (Steele, Lea & Flood 2014)."""
    place += np.uint64(0x9E3779B97F4A7C15)
    bits = (place ^ (place >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return place, bits ^ (bits >> np.uint64(31))


@inlined
def alias_mask(outcomes: int) -> Any:
    """The low bits of an alias table's cell, which hold the alias. The others hold the threshold."""
    mask = 0
    while mask < outcomes - 1:
        mask = 2 * mask + 1
    return np.uint64(mask)


def alias_tables(weights: Floats) -> Ints:
    """Walker's alias table for each row of weights, with every probability right to about 10⁻⁸."""
    tables = np.empty(weights.shape, np.uint32)
    outcomes = weights.shape[1]
    shares, queue = np.empty(outcomes), np.empty(outcomes, np.int64)
    _fill_tables(tables, np.ascontiguousarray(weights, np.float32), shares, queue)
    return tables


@kernel(_nrt=False)
def _fill_tables(tables: Ints, weights: Floats, shares: Floats, queue: Ints) -> None:
    outcomes, mask = len(shares), int(np.int64(alias_mask(len(shares))))
    for row in range(len(tables)):
        total = 0.0
        for i in range(outcomes):
            total += weights[row, i]
        # Outcomes with under a cell's worth queue from the front, and the others from the back.
        poor, rich = 0, outcomes
        for i in range(outcomes):
            shares[i] = weights[row, i] * (outcomes / total)
            tables[row, i] = i
            queue[poor] = queue[rich - 1] = i
            poor, rich = poor + (shares[i] < 1), rich - (shares[i] >= 1)
        for turn in range(outcomes):
            if turn == rich or rich == outcomes:
                break
            taker, giver = queue[turn], queue[rich]
            threshold = min(int(shares[taker] * 2.0**32) + mask // 2, 2**32 - 1) & ~mask
            tables[row, taker] = threshold | giver
            shares[giver] = max(shares[giver] - (1 - threshold * 2.0**-32), 0.0)
            if shares[giver] < 1:
                rich += 1


@inlined
def draw(tables: Ints, row: Any, mask: Any, bits: Any) -> Any:
    """An outcome from one row of `alias_tables`. It uses all 64 bits."""
    cell = ((bits >> _HALF) * np.uint64(tables.shape[1])) >> _HALF
    entry = np.uint64(tables[row, cell])
    # Arithmetic in place of a branch, which would be mispredicted half the time.
    keep = np.uint64(0) - np.uint64((bits & np.uint64(0xFFFFFFFF)) < (entry & ~mask))
    return (cell & keep) | (entry & mask & ~keep)
