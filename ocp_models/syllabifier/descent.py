"""The compiled inner loop of backpropagation."""

import numpy as np

from ocp_models.arrays import Bools, Floats, Ints
from ocp_models.compiled import kernel

ZERO, ONE, TWO = np.float32(0), np.float32(1), np.float32(2)


@kernel(fastmath=True, inline="always")
def _logistic(x: np.float32) -> np.float32:
    # exp(−x) as the 32nd power of a Taylor series: unlike a library call, the compiler can vectorise it.
    y = min(max(x, np.float32(-20)), np.float32(20)) * np.float32(-1 / 32)
    e = np.float32(1 / 120) + y * (np.float32(1 / 720) + y * np.float32(1 / 5040))
    e = ONE + y * (ONE + y * (np.float32(1 / 2) + y * (np.float32(1 / 6) + y * (np.float32(1 / 24) + y * e))))
    for _ in range(5):
        e *= e
    return ONE / (ONE + e)


@kernel(fastmath=True)
def descend(
    order: Ints,
    starts: Ints,
    active: Ints,
    level: Floats,
    targets: Bools,
    rate: np.float32,
    input_weights: Floats,
    output_weights: Floats,
) -> None:
    """One step down the cross-entropy for each pattern of `order`, in place.

    Pattern p turns on the input units `active[starts[p]:starts[p + 1]]`, and only their weights are
    touched. The last row of each weight matrix holds the biases.
    """
    size, outputs = input_weights.shape[1], output_weights.shape[1]
    bias = input_weights.shape[0] - 1
    hidden, blame = np.empty(size, np.float32), np.empty(size, np.float32)
    error = np.empty(outputs, np.float32)
    for p in order:
        for h in range(size):
            hidden[h] = ZERO
        for k in range(starts[p], starts[p + 1]):
            unit = active[k]
            for h in range(size):
                hidden[h] += input_weights[unit, h]
        for h in range(size):
            hidden[h] = TWO * _logistic(TWO * (level[p] * hidden[h] + input_weights[bias, h])) - ONE
        for u in range(outputs):
            error[u] = output_weights[size, u]
        for h in range(size):
            activation = hidden[h]
            for u in range(outputs):
                error[u] += activation * output_weights[h, u]
        for u in range(outputs):
            error[u] = rate * (np.float32(targets[p, u]) - _logistic(error[u]))
            output_weights[size, u] += error[u]
        for h in range(size):
            activation, total = hidden[h], ZERO
            for u in range(outputs):
                total += output_weights[h, u] * error[u]
                output_weights[h, u] += activation * error[u]
            blame[h] = total * (ONE - activation * activation)
        for h in range(size):
            input_weights[bias, h] += blame[h]
            blame[h] *= level[p]
        for k in range(starts[p], starts[p + 1]):
            unit = active[k]
            for h in range(size):
                input_weights[unit, h] += blame[h]
