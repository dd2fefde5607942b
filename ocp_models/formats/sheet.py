"""A table of text cells, whatever file it came from."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count, islice

import numpy as np

from ocp_models.arrays import Bools, Ints
from ocp_models.errors import InputError
from ocp_models.formats.grouping import group
from ocp_models.formats.limits import MAX_CELL_LETTERS, MAX_NAME_LETTERS, check_shape, check_size

CONVERTED = "\0"
"""Begins a cell that a spreadsheet holds as a date, a truth value or an error. No text holds this letter."""

_UNSEEN = re.compile("[\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
_PILE_OF_MARKS = re.compile(r"[^\w\s\x00-\x7f]{51}")
_LINE_BREAK = re.compile("[\t\n\r]+")


def tidy(text: str) -> str:
    """A cell or a name as it is compared: in NFC, on one line, without padding or direction marks."""
    if not text.isprintable():
        text = _LINE_BREAK.sub(" ", _UNSEEN.sub("", text))
    # Normalising takes time in the square of the number of marks on one letter.
    if len(text) > 100 and _PILE_OF_MARKS.search(text):
        raise InputError(f"{quoted(text)} has over 50 diacritics or signs in a row. Is the encoding right?")
    return unicodedata.normalize("NFC", text).strip()


def _all_tidy(texts: list[str]) -> bool:
    joined = "|".join(texts)
    plain = joined.isprintable() and unicodedata.is_normalized("NFC", joined)
    return plain and list(map(str.strip, texts)) == texts


def quoted(text: str) -> str:
    """A user's text, cut to fit in a message."""
    text = text.removeprefix(CONVERTED)
    return f"'{text}'" if len(text) <= 60 else f"'{text[:60]}…'"


def label(text: str) -> str:
    """A header word, without the differences of case and punctuation that don't matter."""
    return re.sub(r"[\W_]+", " ", text.casefold()).strip()


@dataclass(frozen=True, eq=False)
class Sheet:
    """`codes[row, column]` indexes `texts`, and is 0 for an empty cell.

    Tables repeat few distinct cells, so each is tidied and parsed once. A slice remembers where its cells
    stood in the file, for messages.
    """

    texts: Sequence[str]
    codes: Ints
    row_numbers: Ints
    column_numbers: Ints

    @classmethod
    def from_rows(cls, rows: Iterable[Sequence[str]]) -> Sheet:
        """The rows that aren't blank."""
        raw: dict[str, int] = defaultdict(count(1).__next__, {"": 0})
        lengths: list[int] = []
        cells = [np.zeros(0, np.int32)]
        remaining, width = iter(rows), 1
        # Small batches stay in the processor's cache, and a file past the limits is left early.
        while batch := list(islice(remaining, 200)):
            sizes = list(map(len, batch))
            lengths += sizes
            width = max(width, *sizes)
            check_shape(len(lengths), width)
            cells.append(np.fromiter(map(raw.__getitem__, chain(*batch)), np.int32, sum(sizes)))
        texts, flat = list(raw), np.concatenate(cells)
        check_size(max(map(len, texts)), MAX_CELL_LETTERS, "letters in one cell")
        if not _all_tidy(texts):
            distinct, renumbered = group(list(map(tidy, texts)))
            texts, flat = list(distinct), renumbered.astype(np.int32)[flat]
        codes = np.zeros((len(lengths), width), np.int32)
        codes[np.arange(width) < np.array(lengths, int)[:, None]] = flat
        sheet = cls(texts, codes, np.arange(len(codes)) + 1, np.arange(width) + 1)
        return sheet[np.flatnonzero(codes.any(axis=1))].trimmed()

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: slice | Bools | Ints) -> Sheet:
        return replace(self, codes=self.codes[rows], row_numbers=self.row_numbers[rows])

    def columns(self, which: slice | Bools | Ints | list[int]) -> Sheet:
        return replace(self, codes=self.codes[:, which], column_numbers=self.column_numbers[which])

    @property
    def width(self) -> int:
        return int(self.codes.shape[1])

    @property
    def filled(self) -> Bools:
        return np.asarray(self.codes != 0)

    def trimmed(self) -> Sheet:
        """Without the empty columns to the left and right."""
        used = np.flatnonzero(self.codes.any(axis=0))
        return self.columns(slice(used[0], used[-1] + 1)) if len(used) else self

    def without_empty_columns(self) -> Sheet:
        return self.columns(np.flatnonzero(self.codes.any(axis=0)))

    def row(self, row: int) -> list[str]:
        return [self.texts[code] for code in self.codes[row].tolist()]

    def text(self, row: int, column: int) -> str:
        return self.texts[int(self.codes[row, column])]

    def used(self) -> list[int]:
        """The distinct codes of these cells."""
        present = np.zeros(len(self.texts), bool)
        present[self.codes] = True
        codes: list[int] = np.flatnonzero(present).tolist()
        return codes

    def names(self, what: str) -> list[str]:
        """Every cell, row by row. Each must hold text that can be a name."""
        if not self.codes.all():
            raise self.refusal(~self.filled, f"{what} is missing. Fill it in, or remove it.")
        names = list(map(self.texts.__getitem__, self.codes.ravel().tolist()))
        if max(map(len, names), default=0) > MAX_NAME_LETTERS:
            raise self.refusal(max(names, key=len), f"{what} is longer than {MAX_NAME_LETTERS:,} letters.")
        if CONVERTED in "".join(names):
            raise self.converted(next(name for name in names if CONVERTED in name))
        return names

    def distinct_names(self, what: str) -> tuple[str, ...]:
        names = self.names(what)
        seen: set[str] = set()
        for index, name in enumerate(names):
            if name in seen:
                again = np.arange(len(names)).reshape(self.codes.shape) == index
                raise self.refusal(
                    again,
                    f"{what} {quoted(name)} already stands in {self.place(name)}. Rename or remove one.",
                )
            seen.add(name)
        return tuple(names)

    def place(self, where: Bools | str) -> str:
        """The first cell that is marked, or that holds this text."""
        marked = self.codes == self.texts.index(where) if isinstance(where, str) else where
        row, column = divmod(int(np.argmax(marked)), self.width)
        return f"row {self.row_numbers[row]}, column {self.column_numbers[column]}"

    def refusal(self, where: Bools | str, cause: str) -> InputError:
        return InputError(f"{self.place(where).capitalize()}: {cause}")

    def converted(self, text: str) -> InputError:
        return self.refusal(
            text,
            f"the spreadsheet has turned this cell into a date, a truth value or an error ({quoted(text)}). "
            "Format the column as text, and type the cell again.",
        )

    def named_columns(self) -> Sheet:
        """The columns that the first row names. The others must be empty."""
        named = self.filled[0]
        if (unnamed := self.columns(~named)).codes.any():
            raise unnamed.refusal(
                unnamed.filled,
                f"this column has no name in the header (row {self.row_numbers[0]}). Name it, or remove it.",
            )
        return self.columns(named)
