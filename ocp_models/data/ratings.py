"""Speakers' judgements of forms."""

from dataclasses import dataclass

from ocp_models.arrays import Floats


@dataclass(frozen=True, eq=False)
class Ratings:
    """Distinct forms as they were written, and the mean rating of each."""

    forms: tuple[str, ...]
    values: Floats
