"""What a frozen Autoassociator says, as exact probabilities instead of noisy draws.

With m = activation / noise, unit i wins its slot with probability ∫ φ(x − mᵢ) Πⱼ≠ᵢ Φ(x − mⱼ) dx.
"""

from functools import cache

import numpy as np
from scipy.special import ndtr

from ocp_models.arrays import Floats, Ints
from ocp_models.compiled import inlined, kernel
from ocp_models.compiled.vectors import LANES, Vector, aligned_zeros, fma, load, splat, store, totals
from ocp_models.phonotactics.network.autoassociator import Autoassociator
from ocp_models.phonotactics.network.roots import Roots

_NODES = 4 * LANES
_WIDEST_GAP = 12
"""A unit that lags the leader by this many standard deviations wins less than once in 10¹⁶."""
_ROWS_PER_UNIT = 64


def slot_probabilities(network: Autoassociator, roots: Roots, rows: slice) -> Floats:
    """(roots, slots, units): P(segment | root, slot) for some of the roots. Empty slots have zeros."""
    codes, lengths = roots.codes[rows], roots.lengths[rows]
    slots, units = network.biases.shape
    probabilities, work = aligned_zeros(len(codes), slots, units), aligned_zeros(units, _NODES)
    _integrate(
        probabilities, network.weights, network.biases, network.noise, codes, lengths, _integrands(), work
    )
    return probabilities


@cache
def _integrands() -> Floats:
    """(gaps, 2, nodes): Φ and φ / Φ at the trapezoid rule's nodes, by a unit's gap to the leader."""
    gaps = np.arange(_WIDEST_GAP * _ROWS_PER_UNIT + 2) / _ROWS_PER_UNIT
    x = gaps[:, None] + np.linspace(-4.8, 5.6, _NODES)
    table = aligned_zeros(len(gaps), 2, _NODES)
    table[:, 0], table[:, 1] = ndtr(x), np.exp(-x * x / 2) / ndtr(x)
    return table


@kernel(_nrt=False)
def _integrate(
    probabilities: Floats,
    weights: Floats,
    biases: Floats,
    noise: float,
    codes: Ints,
    lengths: Ints,
    integrands: Floats,
    work: Floats,
) -> None:
    slots, segments, _, units = weights.shape
    for root in range(len(codes)):
        for slot in range(lengths[root]):
            pool = (root * slots + slot) * units
            for at in range(0, units, LANES):
                activation = load(biases, slot * units + at)
                for source in range(lengths[root]):
                    row = (source * segments + codes[root, source]) * slots + slot
                    activation = activation + load(weights, row * units + at)
                store(probabilities, pool + at, activation)
            highest = probabilities[root, slot, 0]
            for unit in range(segments):
                highest = max(highest, probabilities[root, slot, unit])

            # The product of every unit's Φ, at the 32 nodes. Each unit's φ / Φ waits in `work`.
            p0 = p1 = p2 = p3 = splat(1.0)
            for unit in range(segments):
                gap = (
                    min((highest - probabilities[root, slot, unit]) * (1 / noise), _WIDEST_GAP)
                    * _ROWS_PER_UNIT
                )
                part, at = splat(gap - int(gap)), int(gap) * 2 * _NODES
                p0 = p0 * _between(integrands, at, part)
                p1 = p1 * _between(integrands, at + LANES, part)
                p2 = p2 * _between(integrands, at + 2 * LANES, part)
                p3 = p3 * _between(integrands, at + 3 * LANES, part)
                for node in range(0, _NODES, LANES):
                    store(work, unit * _NODES + node, _between(integrands, at + _NODES + node, part))
            for unit in range(units):
                at = unit * _NODES
                low = fma(p0, load(work, at), p1 * load(work, at + LANES))
                high = fma(p2, load(work, at + 2 * LANES), p3 * load(work, at + 3 * LANES))
                store(work, unit * LANES, low + high if unit < segments else splat(0.0))
            for at in range(0, units, LANES):
                store(probabilities, pool + at, totals(work, at * LANES))
            total = 0.0
            for unit in range(segments):
                total += probabilities[root, slot, unit]
            for at in range(0, units, LANES):
                store(probabilities, pool + at, load(probabilities, pool + at) * splat(1 / total))


@inlined
def _between(integrands: Floats, at: int, part: Vector) -> Vector:
    """Linear interpolation from one gap's row towards the next."""
    first = load(integrands, at)
    return fma(part, load(integrands, at + 2 * _NODES) - first, first)
