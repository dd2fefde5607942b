"""A language's segments and their features."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ocp_models.arrays import Arrays, Ints
from ocp_models.errors import InputError

_LOOKALIKES = str.maketrans("ˁɡ:'", "ˤgːʼ")


@dataclass(frozen=True, eq=False)
class Inventory:
    """A feature chart. `values` is (segments, features): +1, −1, or 0 where a feature is unspecified."""

    segments: tuple[str, ...]
    features: tuple[str, ...]
    values: Ints

    @classmethod
    def without_features(cls, segments: Iterable[str]) -> Inventory:
        distinct = tuple(sorted(set(segments)))
        return cls(distinct, (), np.zeros((len(distinct), 0), np.int8))

    def __len__(self) -> int:
        return len(self.segments)

    @cached_property
    def codes(self) -> dict[str, int]:
        """Each segment's row."""
        return {segment: code for code, segment in enumerate(self.segments)}

    def encode(self, form: str) -> list[int]:
        """The rows of a form's segments. A form without spaces is split by longest match."""
        segments = unicodedata.normalize("NFC", form).split()
        if not segments:
            raise InputError("A form is empty. Write its segments with spaces between them, as in 'k t b'.")
        if len(segments) == 1:
            segments = self._longest_match.findall(segments[0])
        try:
            return list(map(self.codes.__getitem__, segments))
        except KeyError as missing:
            raise self.unknown(missing.args[0], f"the form '{form}'") from None

    def unknown(self, segment: str, where: str) -> InputError:
        """The refusal of a segment that isn't in the chart, with its look-alike if the chart has one."""
        plain = segment.translate(_LOOKALIKES)
        twin = next((s for s in self.segments if plain in s.translate(_LOOKALIKES) and segment not in s), "")
        fix = (
            f"The chart has the look-alike {_spelled(twin)}." if twin else "Add it, or correct the spelling."
        )
        return InputError(f"The segment {_spelled(segment)} in {where} is not in the feature chart. {fix}")

    @cached_property
    def _longest_match(self) -> re.Pattern[str]:
        return re.compile("|".join([*map(re.escape, sorted(self.segments, key=len, reverse=True)), "."]))

    def to_arrays(self) -> Arrays:
        return {
            "segments": np.array(self.segments, str),
            "features": np.array(self.features, str),
            "feature_values": self.values,
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Inventory:
        segments, features = (tuple(arrays[name].tolist()) for name in ("segments", "features"))
        return cls(segments, features, arrays["feature_values"])


def _spelled(segment: str) -> str:
    return f"'{segment}' ({' '.join(f'U+{ord(letter):04X}' for letter in segment)})"
