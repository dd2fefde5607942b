"""The feed-forward network that judges forms: equation A.1."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ocp_models.arrays import Floats, Ints
from ocp_models.data.forms import Forms

MAX_SLOTS = 8


@dataclass(frozen=True, eq=False)
class LearningCurve:
    steps: Ints
    errors: Floats
    """The mean squared error on the examples since the last point, each taken before learning from it."""


@dataclass(frozen=True, eq=False)
class Assessor:
    input_weights: Floats
    """(hidden units, slots, features)"""
    hidden_biases: Floats
    output_weights: Floats
    output_bias: float

    @classmethod
    def random(cls, shape: tuple[int, int, int], spread: float, rng: np.random.Generator) -> Assessor:
        inputs = rng.uniform(-spread, spread, shape)
        biases, outputs = rng.uniform(-spread, spread, (2, shape[0]))
        return cls(inputs, biases, outputs, rng.uniform(-spread, spread))

    @property
    def slots(self) -> int:
        return int(self.input_weights.shape[1])

    def widened(self, slots: int) -> Assessor:
        """With further slots, whose weights are 0: where decay takes those of an unused input."""
        padding = (0, 0), (0, slots - self.slots), (0, 0)
        return replace(self, input_weights=np.pad(self.input_weights, padding))

    def hidden_activations(self, forms: Forms) -> Floats:
        """(forms, hidden units). An empty slot has all its features at 0."""
        chart = np.pad(forms.inventory.values, ((0, 1), (0, 0))).astype(float)
        by_segment = np.einsum("hsf,cf->sch", self.input_weights, chart)
        nets = np.tile(self.hidden_biases, (len(forms), 1))
        for table, codes in zip(by_segment, forms.codes.T, strict=False):
            nets += table.take(codes, axis=0)
        return np.asarray(np.tanh(nets / 2))

    def net_input(self, forms: Forms) -> Floats:
        """The output unit's net input: the log-odds that a form was said faithfully."""
        weighted = np.einsum("nh,h->n", self.hidden_activations(forms), self.output_weights)
        return np.asarray(weighted + self.output_bias)
