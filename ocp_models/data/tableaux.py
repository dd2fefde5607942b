"""Inputs, their candidates, and the candidates' violations and frequencies."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ocp_models.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Tableaux:
    """Each input has candidates, which can be observed, and each candidate has parses, which compete.

    Without hidden structure a candidate has one parse, named "". Candidates are grouped by input and parses
    by candidate, so `input_of_candidate` and `candidate_of_parse` never decrease.
    """

    constraints: tuple[str, ...]
    abbreviations: tuple[str, ...]
    """One for each constraint: its name, where the file gives no other."""
    inputs: tuple[str, ...]
    candidates: tuple[str, ...]
    input_of_candidate: Ints
    frequencies: Floats
    """(candidates,)"""
    parses: tuple[str, ...]
    candidate_of_parse: Ints
    violations: Floats
    """(parses, constraints)"""
    proportions: bool = False
    """The source says that the frequencies aren't counts, even if they are whole numbers."""

    @cached_property
    def input_of_parse(self) -> Ints:
        return self.input_of_candidate[self.candidate_of_parse]

    @property
    def counted(self) -> bool:
        """Whether the frequencies are counts of observations, and so give a sample size."""
        return not self.proportions and bool(np.all(self.frequencies == np.round(self.frequencies)))
