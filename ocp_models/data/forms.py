"""Forms as arrays over an inventory."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, repeat

import numpy as np

from ocp_models.arrays import Bools, Ints
from ocp_models.data.inventory import Inventory
from ocp_models.errors import InputError

PAD = -1
"""The code after a form's end. As an index it picks the last row, so a table can append one for padding."""

MAX_FORM_SEGMENTS = 200
MAX_PADDED_SEGMENTS = 100_000_000
"""The number of forms times the length of the longest."""

_BOUNDARY, _UNKNOWN = "\0", -2


@dataclass(frozen=True, eq=False)
class Forms:
    """`codes` is (forms, width): each form's rows in the inventory, then `PAD`."""

    inventory: Inventory
    codes: Ints

    @classmethod
    def parse(cls, inventory: Inventory, spellings: Iterable[str]) -> Forms:
        remaining = iter(spellings)
        batches: list[Ints] = []
        forms = width = 0
        while batch := list(islice(remaining, 2_000)):
            batches.append(_encode(inventory, batch))
            forms, width = forms + len(batch), max(width, batches[-1].shape[1])
            if forms * width > MAX_PADDED_SEGMENTS:
                raise InputError(
                    f"The number of forms times the longest form's {width} segments is past the limit of "
                    f"{MAX_PADDED_SEGMENTS:,}. Remove the longest forms."
                )
        codes, row = np.full((forms, width), PAD, np.int16), 0
        for encoded in batches:
            codes[row : row + len(encoded), : encoded.shape[1]] = encoded
            row += len(encoded)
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


def all_strings(segments: Ints, length: int) -> Ints:
    """(segments ** length, length), in dictionary order."""
    places = len(segments) ** np.arange(length)[::-1]
    return segments.astype(np.int16)[np.arange(len(segments) ** length)[:, None] // places % len(segments)]


def _encode(inventory: Inventory, spellings: list[str]) -> Ints:
    """Padded codes. Forms of spaced, known segments are looked up all at once, and any others one by one."""
    _check_length(spellings, np.fromiter(map(len, spellings), int), 10 * MAX_FORM_SEGMENTS, "letters")
    segments = unicodedata.normalize("NFC", f" {_BOUNDARY} ".join([*spellings, ""])).split()
    codes = inventory.codes | {_BOUNDARY: PAD}
    flat = np.fromiter(map(codes.get, segments, repeat(_UNKNOWN)), np.int16, len(segments))
    lengths = np.diff(np.flatnonzero(flat == PAD), prepend=-1) - 1
    if len(lengths) == len(spellings) and lengths.all() and _UNKNOWN not in flat:
        flat = flat[flat != PAD]
    else:
        encoded = list(map(inventory.encode, spellings))
        flat, lengths = np.fromiter(chain(*encoded), np.int16), np.array(list(map(len, encoded)))
    _check_length(spellings, lengths, MAX_FORM_SEGMENTS, "segments")
    padded = np.full((len(spellings), lengths.max()), PAD, np.int16)
    padded[np.arange(padded.shape[1]) < lengths[:, None]] = flat
    return padded


def _check_length(spellings: list[str], lengths: Ints, limit: int, unit: str) -> None:
    if lengths.max() > limit:
        start = spellings[lengths.argmax()][:40]
        raise InputError(f"The form '{start}…' has over {limit:,} {unit}. Put one form on a line.")
