"""Training patterns, held sparsely, so that their size is linear in the lexicon."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from ocp_models.arrays import Arrays, Bools, Floats, Ints
from ocp_models.data.forms import Forms
from ocp_models.data.inventory import Inventory
from ocp_models.syllabifier.units import Units

NO_CONTEXT = -1


@dataclass(frozen=True, eq=False)
class Patterns:
    """Distinct pairs of a form and a context that the network can see.

    A pattern's input has unit length. It turns on its form's own identity unit, and some of the *shared*
    units: one for each of its segments and their feature values, in no order, and one for its context.
    """

    forms: Forms
    identity: Ints
    """Each pattern's identity unit. A form has the same one in every context."""
    context: Ints
    """Each pattern's place in `contexts`, or `NO_CONTEXT`."""
    contexts: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.forms)

    @cached_property
    def units(self) -> Units:
        return Units(self.forms.inventory, self.forms.codes.shape[1])

    @cached_property
    def shared(self) -> Bools:
        """(patterns, shared units): which are on."""
        on = np.zeros((len(self), self.units.pool + len(self.contexts)), bool)
        for segments in self.forms.codes.T:
            on[:, : self.units.pool] |= self.units.of_segment[segments]
        placed = np.flatnonzero(self.context != NO_CONTEXT)
        on[placed, self.units.pool + self.context[placed]] = True
        return on

    @cached_property
    def level(self) -> Floats:
        """The activation of each input unit that a pattern turns on, its identity unit included."""
        return np.asarray(1 / np.sqrt(self.shared.sum(axis=1) + 1))

    @cached_property
    def inputs(self) -> csr_array:
        """(patterns, shared units): their activations."""
        inputs = csr_array(self.shared, dtype=np.float64)
        inputs.data = np.repeat(self.level, np.diff(inputs.indptr))
        return inputs

    @cached_property
    def targets(self) -> Bools:
        """(patterns, output units): which are trained to be on."""
        return self.units.of_segment[self.forms.codes].reshape(len(self), -1)

    @cached_property
    def names(self) -> list[str]:
        """Such as `f a m`, or `f a m (fast)` in a context."""
        segments = np.array(self.forms.inventory.segments, object)[self.forms.codes.T]
        names = list(map(" ".join, zip(*segments.tolist(), strict=True)))
        for row in np.flatnonzero(self.context != NO_CONTEXT).tolist():
            names[row] += f" ({self.contexts[self.context[row]]})"
        return names

    def to_arrays(self) -> Arrays:
        return {
            **self.forms.inventory.to_arrays(),
            "forms": self.forms.codes,
            "identity": self.identity,
            "context": self.context,
            "contexts": np.array(self.contexts, str),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Patterns:
        forms = Forms(Inventory.from_arrays(arrays), arrays["forms"])
        return cls(forms, arrays["identity"], arrays["context"], tuple(arrays["contexts"].tolist()))
