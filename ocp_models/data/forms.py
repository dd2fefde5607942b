"""Forms as arrays over an inventory."""

from __future__ import annotations

from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ocp_models.arrays import Bools, Ints
from ocp_models.data.inventory import Inventory
from ocp_models.errors import InputError

PAD = -1
"""The code after a form's end. As an index it picks the last row, so a table can append one for padding."""

MAX_FORM_SEGMENTS = 200
MAX_PADDED_SEGMENTS = 100_000_000
"""The number of forms times the length of the longest."""


@dataclass(frozen=True, eq=False)
class Forms:
    """`codes` is (forms, width): each form's rows in the inventory, then `PAD`."""

    inventory: Inventory
    codes: Ints

    @classmethod
    def parse(cls, inventory: Inventory, spellings: Iterable[str]) -> Forms:
        flat, sizes = array("h"), []
        for spelling in spellings:
            encoded = inventory.encode(spelling)
            if len(encoded) > MAX_FORM_SEGMENTS:
                raise InputError(
                    f"The form '{spelling[:40]}…' has over {MAX_FORM_SEGMENTS} segments. Put one form on a line."
                )
            flat.fromlist(encoded)
            sizes.append(len(encoded))
        width = max(sizes, default=0)
        if len(sizes) * width > MAX_PADDED_SEGMENTS:
            raise InputError(
                f"{len(sizes):,} forms of up to {width} segments are past the limit of {MAX_PADDED_SEGMENTS:,} "
                "for the two multiplied. Remove the longest forms."
            )
        codes = np.full((len(sizes), width), PAD, np.int16)
        codes[np.arange(width) < np.array(sizes, int)[:, None]] = flat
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
