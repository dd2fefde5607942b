"""A list of forms with counts: as written in a file, and as arrays for a model."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ocp_models.arrays import Bools, Floats, Ints
from ocp_models.data.forms import PAD, Forms
from ocp_models.data.inventory import Inventory


@dataclass(frozen=True, eq=False)
class Lexicon:
    """Forms as they were written. `contexts` (a speaker, a speech rate) is empty or has one for each form."""

    forms: tuple[str, ...]
    counts: Floats
    contexts: tuple[str, ...] = ()

    def encode(self, inventory: Inventory) -> Corpus:
        """The distinct forms, with their counts added up, in an order that doesn't depend on the file's."""
        codes = Forms.parse(inventory, self.forms).codes
        # As big-endian bytes, forms sort in the same order as rows of numbers do, and many times faster.
        keys = (
            (codes - PAD).astype(">u2").view(f"S{2 * codes.shape[1]}").ravel() if codes.size else np.zeros(0)
        )
        _, first, rows = np.unique(keys, return_index=True, return_inverse=True)
        return Corpus(Forms(inventory, codes[first]), np.bincount(rows, self.counts).astype(float))


@dataclass(frozen=True, eq=False)
class Corpus:
    """Distinct forms over an inventory, and the count of each."""

    forms: Forms
    counts: Floats
    excludes_final_geminates: bool = False
    """Whether such forms are left out by rule, so that their absence is nothing for a model to explain."""

    @property
    def inventory(self) -> Inventory:
        return self.forms.inventory

    def __len__(self) -> int:
        return len(self.forms)

    def __getitem__(self, rows: Ints | Bools | slice) -> Corpus:
        return Corpus(self.forms[rows], self.counts[rows], self.excludes_final_geminates)

    def without_final_geminates(self) -> Corpus:
        kept = ~self.forms.final_geminates
        return Corpus(self.forms[kept], self.counts[kept], excludes_final_geminates=True)
