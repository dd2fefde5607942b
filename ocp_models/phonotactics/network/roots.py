"""A corpus as the kernels read it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ocp_models.arrays import Floats, Ints
from ocp_models.compiled.draws import alias_tables
from ocp_models.data.forms import PAD
from ocp_models.data.lexicon import Corpus
from ocp_models.phonotactics.network.assessor import MAX_SLOTS

EMPTY = 255
"""The code of a slot after a form's end, which is `PAD` as a byte."""


def as_bytes(codes: Ints) -> Ints:
    """(forms, MAX_SLOTS) bytes, so that a kernel can move a whole form as one 64-bit word."""
    padded = np.full((len(codes), MAX_SLOTS), PAD, np.int16)
    padded[:, : codes.shape[1]] = codes[:, :MAX_SLOTS]
    return padded.astype(np.uint8)


@dataclass(frozen=True, eq=False)
class Roots:
    """The attested forms, and how often each is drawn."""

    codes: Ints
    lengths: Ints
    segments: int
    slots: int
    shares: Floats
    table: Ints
    """The alias table of `shares`."""

    @classmethod
    def of(cls, corpus: Corpus, *, by_token: bool = False) -> Roots:
        weights = corpus.counts if by_token else np.ones(len(corpus))
        shares, lengths = weights / weights.sum(), corpus.forms.lengths.astype(np.int64)
        codes, segments = as_bytes(corpus.forms.codes), len(corpus.inventory)
        return cls(codes, lengths, segments, int(lengths.max()), shares, alias_tables(shares[None]))

    def __len__(self) -> int:
        return len(self.codes)
