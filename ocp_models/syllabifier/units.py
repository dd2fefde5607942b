"""The output units: a pool for each position, with a unit for each segment and each feature value."""

from __future__ import annotations

import unicodedata
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ocp_models.arrays import Bools
from ocp_models.data.inventory import Inventory
from ocp_models.errors import InputError


@dataclass(frozen=True, eq=False)
class Units:
    """Unit `position × pool + i` is the pool's unit i. Segments come first in a pool, then feature values."""

    inventory: Inventory
    positions: int

    @cached_property
    def _feature_values(self) -> dict[str, Bools]:
        return {
            f"[{sign}{feature}]": bearers
            for feature, column in zip(self.inventory.features, self.inventory.values.T, strict=True)
            for sign, bearers in (("+", column > 0), ("-", column < 0))
            if bearers.any()
        }

    @cached_property
    def of_segment(self) -> Bools:
        """(segments, pool): the units that each segment turns on."""
        return np.column_stack([np.eye(len(self.inventory), dtype=bool), *self._feature_values.values()])

    @property
    def pool(self) -> int:
        return int(self.of_segment.shape[1])

    def __len__(self) -> int:
        return self.positions * self.pool

    @cached_property
    def names(self) -> list[str]:
        """Such as `f@1` and `[+voice]@3`. Positions count from 1."""
        labels = [*self.inventory.segments, *self._feature_values]
        return [f"{label}@{position + 1}" for position in range(self.positions) for label in labels]

    def find(self, name: str) -> int:
        try:
            return self.names.index(unicodedata.normalize("NFC", name.strip()))
        except ValueError:
            raise InputError(
                f"The network has no output unit '{name}'. Write a segment and a position from 1 to "
                f"{self.positions}, as in '{self.names[0]}', or 'not {self.names[0]}' for that unit's "
                "being off."
            ) from None
