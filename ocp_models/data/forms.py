"""Forms as arrays over an inventory."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from ocp_models.arrays import Bools, Ints
from ocp_models.data.inventory import Inventory

PAD = -1
"""The code after a form's end. As an index it picks the last row, so a table can append one for padding."""


@dataclass(frozen=True, eq=False)
class Forms:
    """`codes` is (forms, width): each form's rows in the inventory, then `PAD`."""

    inventory: Inventory
    codes: Ints

    @classmethod
    def parse(cls, inventory: Inventory, spellings: Iterable[str]) -> Forms:
        encoded = [inventory.encode(spelling) for spelling in spellings]
        lengths = np.fromiter(map(len, encoded), np.int64)
        codes = np.full((len(encoded), lengths.max(initial=0)), PAD, np.int16)
        codes[np.arange(codes.shape[1]) < lengths[:, None]] = np.fromiter(chain(*encoded), np.int16)
        return cls(inventory, codes)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Ints | Bools | slice) -> Forms:
        return Forms(self.inventory, self.codes[rows])

    @cached_property
    def lengths(self) -> Ints:
        return np.asarray((self.codes != PAD).sum(axis=1))

    @cached_property
    def spellings(self) -> list[str]:
        """Each form's segments, with spaces between them."""
        segments = self.inventory.segments
        return [" ".join([segments[code] for code in form if code != PAD]) for form in self.codes.tolist()]

    @property
    def final_geminates(self) -> Bools:
        """Which forms end in two identical segments."""
        rows, last = np.arange(len(self)), self.lengths - 1
        return np.asarray((last > 0) & (self.codes[rows, last] == self.codes[rows, last - 1]))
