"""Online backpropagation through several Assessors at once (equation A.1, with squared error).

One step is a chain of dependent operations, so a lone network leaves the processor waiting. Here independent
networks take each step together. The input weights are handled network by network, in vectors along the
inputs. All that follows the hidden units' net inputs is handled with one network in each lane. Neither mixes
two networks or depends on their number, so a network's weights are the same, bit for bit, in any company.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ocp_models.arrays import Floats, Ints
from ocp_models.compiled import inlined, kernel
from ocp_models.compiled.activation import sigmoid
from ocp_models.compiled.vectors import (
    BYTES,
    LANES,
    Vector,
    aligned_zeros,
    copy_bytes,
    fma,
    load,
    splat,
    store,
    totals,
    whole_vectors,
    zero_below,
)
from ocp_models.phonotactics.network.assessor import MAX_SLOTS, Assessor
from ocp_models.phonotactics.network.roots import EMPTY

TILE = 5
"""Hidden units are handled five at a time. The spare ones have zero weights, which never change."""
_RING = 4
_BLOCK = 256
"""Decay builds up in one float64 factor for this many steps: 1 − 10⁻⁶ is 3% out in its effect as a float32."""
_NEGLIGIBLE = 1e-15
"""Smaller weights become zero, before they decay into denormal numbers, which are very slow."""


class Learners:
    """Assessors of one shape, in training."""

    def __init__(self, assessors: Sequence[Assessor], feature_values: Ints) -> None:
        self._hidden, self._slots, self._features = assessors[0].input_weights.shape
        self._inputs = 1 + self._slots * self._features  # The first is always 1, for the bias.
        count, lanes = len(assessors), whole_vectors(len(assessors))
        tiles, width = -(-self._hidden // TILE), whole_vectors(self._inputs)

        self._weights = aligned_zeros(count, tiles, width // LANES, TILE, LANES)
        self._output_weights = aligned_zeros(1 + tiles * TILE, lanes)
        for lane, assessor in enumerate(assessors):
            rows = np.zeros((tiles * TILE, width), np.float32)
            rows[: self._hidden, 0] = assessor.hidden_biases
            rows[: self._hidden, 1 : self._inputs] = assessor.input_weights.reshape(self._hidden, -1)
            self._weights[lane] = rows.reshape(tiles, TILE, -1, LANES).swapaxes(1, 2)
            self._output_weights[: 1 + self._hidden, lane] = [assessor.output_bias, *assessor.output_weights]

        self._chart = aligned_zeros(EMPTY + 1, -(-self._features // BYTES) * BYTES, dtype=np.int8)
        self._chart[: len(feature_values), : self._features] = feature_values
        self._patterns = aligned_zeros(_RING, count, (width // BYTES + 2) * BYTES, dtype=np.int8)
        self._patterns[..., 0] = 1
        self._sums = aligned_zeros(tiles * TILE, lanes, LANES)
        self._signals = aligned_zeros(2, tiles * TILE, lanes)
        self._lane_values = aligned_zeros(_RING + 2, lanes)

    def learn(self, forms: Ints, targets: Ints, rate: float, slope: float, decay: float) -> Floats:
        """Take a step on each example, and return each network's sum of squared errors.

        `forms` is (networks, steps, MAX_SLOTS) and `targets` (networks, steps). The rate starts at `rate`,
        and changes by `slope` at each step.
        """
        count, steps = targets.shape
        if forms.shape != (len(self._weights), steps, MAX_SLOTS) or count != len(forms):
            raise ValueError(f"Forms of shape {forms.shape} don't go with targets of shape {targets.shape}.")
        errors = np.zeros(count)
        _learn(
            self._weights,
            self._output_weights,
            self._chart,
            self._patterns,
            self._sums,
            self._signals[0],
            self._signals[1],
            self._lane_values[:_RING],
            self._lane_values[_RING],
            self._lane_values[_RING + 1],
            forms,
            targets,
            errors,
            self._slots,
            self._features,
            rate,
            slope,
            decay,
        )
        return errors

    def assessor(self, lane: int) -> Assessor:
        weights = self._weights[lane].swapaxes(1, 2)
        rows = weights.reshape(len(weights) * TILE, -1)[: self._hidden].astype(float)
        inputs = rows[:, 1 : self._inputs].reshape(self._hidden, self._slots, self._features)
        outputs = self._output_weights[: 1 + self._hidden, lane].astype(float)
        return Assessor(inputs, rows[:, 0], outputs[1:], float(outputs[0]))


@kernel(_nrt=False)
def _learn(
    weights: Floats,
    output_weights: Floats,
    chart: Ints,
    patterns: Ints,
    sums: Floats,
    hidden: Floats,
    deltas: Floats,
    wanted: Floats,
    nets: Floats,
    squares: Floats,
    forms: Ints,
    targets: Ints,
    errors: Floats,
    slots: int,
    features: int,
    rate: float,
    slope: float,
    decay: float,
) -> None:
    count, steps = targets.shape
    for first in range(0, steps, _BLOCK):
        end, scale = min(first + _BLOCK, steps), 1.0
        # A step's inputs are laid out two turns ahead, and its weight changes are made one turn later.
        for step in range(first - 2, end + 1):
            if step >= first:
                _update_and_sum(weights, patterns, deltas, sums, step)
            if first <= step < end:
                now = rate + slope * step
                _forward(sums, output_weights, hidden, nets, scale)
                _backward(output_weights, hidden, deltas, nets, squares, wanted, step, now, scale)
                scale *= 1 - decay * now
            if step + 2 < end:
                _present(patterns, wanted, forms, targets, chart, slots, features, step + 2)
        _rescale(weights, scale)
        _rescale(output_weights, scale)
        for network in range(count):
            errors[network] += squares[network]
            squares[network] = 0
        for at in range(0, deltas.size, LANES):
            store(deltas, at, splat(0.0))


@inlined
def _present(
    patterns: Ints,
    wanted: Floats,
    forms: Ints,
    targets: Ints,
    chart: Ints,
    slots: int,
    features: int,
    step: int,
) -> None:
    """Write each network's input pattern and target. A slot's copy runs over, and the next one covers that."""
    _, count, room = patterns.shape
    turn, row = step & (_RING - 1), chart.shape[1]
    for network in range(count):
        wanted[turn, network] = targets[network, np.uint64(step)]
    for slot in range(slots):
        for part in range(0, row, BYTES):
            for network in range(count):
                source = forms[network, np.uint64(step), slot] * row + part
                copy_bytes(
                    chart, source, patterns, (turn * count + network) * room + 1 + slot * features + part
                )


@inlined
def _update_and_sum(weights: Floats, patterns: Ints, deltas: Floats, sums: Floats, step: int) -> None:
    """In one pass over the input weights, make the last step's changes and start this step's net inputs."""
    count, tiles, vectors = weights.shape[:3]
    room, lanes = patterns.shape[2], deltas.shape[1]
    last, this = ((step - 1) & (_RING - 1)) * count * room, (step & (_RING - 1)) * count * room
    for tile in range(tiles):
        unit = tile * TILE
        for network in range(count):
            d0, d1 = splat(deltas[unit, network]), splat(deltas[unit + 1, network])
            d2, d3 = splat(deltas[unit + 2, network]), splat(deltas[unit + 3, network])
            d4 = splat(deltas[unit + 4, network])
            s0 = s1 = s2 = s3 = s4 = splat(0.0)
            for vector in range(vectors):
                at = ((network * tiles + tile) * vectors + vector) * TILE * LANES
                before = load(patterns, last + network * room + vector * LANES)
                now = load(patterns, this + network * room + vector * LANES)
                s0 = fma(_changed(weights, at, d0, before), now, s0)
                s1 = fma(_changed(weights, at + LANES, d1, before), now, s1)
                s2 = fma(_changed(weights, at + 2 * LANES, d2, before), now, s2)
                s3 = fma(_changed(weights, at + 3 * LANES, d3, before), now, s3)
                s4 = fma(_changed(weights, at + 4 * LANES, d4, before), now, s4)
            store(sums, (unit * lanes + network) * LANES, s0)
            store(sums, ((unit + 1) * lanes + network) * LANES, s1)
            store(sums, ((unit + 2) * lanes + network) * LANES, s2)
            store(sums, ((unit + 3) * lanes + network) * LANES, s3)
            store(sums, ((unit + 4) * lanes + network) * LANES, s4)


@inlined
def _changed(weights: Floats, at: int, delta: Vector, activation: Vector) -> Vector:
    new = fma(delta, activation, load(weights, at))
    store(weights, at, new)
    return new


@inlined
def _forward(sums: Floats, output_weights: Floats, hidden: Floats, nets: Floats, scale: float) -> None:
    units, lanes = hidden.shape
    for lane in range(0, lanes, LANES):
        net = load(output_weights, lane)
        for unit in range(units):
            at = unit * lanes + lane
            activation = sigmoid(splat(scale) * totals(sums, at * LANES))
            store(hidden, at, activation)
            net = fma(load(output_weights, lanes + at), activation, net)
        store(nets, lane, net)
    for lane in range(0, lanes, LANES):
        store(nets, lane, sigmoid(splat(scale) * load(nets, lane)))


@inlined
def _backward(
    output_weights: Floats,
    hidden: Floats,
    deltas: Floats,
    outputs: Floats,
    squares: Floats,
    wanted: Floats,
    step: int,
    rate: float,
    scale: float,
) -> None:
    """The true weights are `scale` times those stored, which cancels out of the hidden units' deltas."""
    units, lanes = hidden.shape
    half = splat(0.5)
    for lane in range(0, lanes, LANES):
        output = load(outputs, lane)
        miss = load(wanted, (step & (_RING - 1)) * lanes + lane) - output
        store(squares, lane, fma(miss, miss, load(squares, lane)))
        delta = splat(rate) * miss * fma(splat(-0.5) * output, output, half)
        change = delta * splat(1 / scale)
        _changed(output_weights, lane, change, splat(1.0))
        for unit in range(units):
            at = unit * lanes + lane
            activation = load(hidden, at)
            slope = fma(splat(-0.5) * activation, activation, half)
            store(deltas, at, delta * (load(output_weights, lanes + at) * slope))
            _changed(output_weights, lanes + at, change, activation)


@inlined
def _rescale(weights: Floats, scale: float) -> None:

    for at in range(0, weights.size, LANES):
        store(weights, at, zero_below(splat(scale) * load(weights, at), splat(_NEGLIGIBLE)))
