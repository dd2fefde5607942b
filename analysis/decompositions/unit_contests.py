"""The contests of a syllabifier: an output unit on against off, or one unit against another."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from analysis.decompositions.contests import Contests, check_terms, foremost, texts
from ocp_models.arrays import Ints
from ocp_models.errors import InputError
from ocp_models.settings.decomposition import DecompositionSettings
from ocp_models.syllabifier.backprop import Backprop
from ocp_models.syllabifier.network import Syllabifier
from ocp_models.syllabifier.patterns import Patterns

NO_UNIT = -1


@dataclass(frozen=True, eq=False)
class UnitContests:
    """With pattern `row` on the input, the log-odds are the net input of `unit` less that of `rival`.

    One of the two may be `NO_UNIT`, whose net input is 0. A pattern's contests stand together.
    """

    row: Ints
    unit: Ints
    rival: Ints

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, which: Ints | slice) -> UnitContests:
        return UnitContests(self.row[which], self.unit[which], self.rival[which])

    @classmethod
    def trained(cls, patterns: Patterns, rows: Ints) -> UnitContests:
        """Each segment's unit in its own position, on against off."""
        units = patterns.units
        on = (patterns.forms.codes[rows] + np.arange(units.positions) * units.pool).ravel()
        return cls(np.repeat(rows, units.positions), on, np.full(len(on), NO_UNIT))

    def named(self, network: Syllabifier) -> Contests:
        names = network.patterns.units.names
        on, off = texts(names), texts([f"not {name}" for name in names])
        return Contests(
            texts(network.patterns.names)[self.row],
            np.where(self.unit == NO_UNIT, off[self.rival], on[self.unit]),
            np.where(self.rival == NO_UNIT, off[self.unit], on[self.rival]),
            network.frequencies[self.row],
        )


def choose(network: Syllabifier, settings: DecompositionSettings) -> UnitContests:
    """The contests that the settings ask for, or a quick `InputError`."""
    contests = _asked(network, settings)
    check_terms(len(contests) * (len(network.output_weights) if isinstance(network, Backprop) else 3))
    return contests


def _asked(network: Syllabifier, settings: DecompositionSettings) -> UnitContests:
    patterns = network.patterns
    rows = np.arange(len(patterns)) if settings.input is None else _rows_of(patterns, settings.input)
    if settings.target is None:
        if settings.competitor is not None:
            raise InputError(f"competitor: name its target too, as in '{patterns.units.names[0]}'.")
        return UnitContests.trained(
            patterns, rows[foremost(network.frequencies[rows], settings.most_frequent)]
        )
    unit, rival = _units(patterns, settings.target, settings.competitor)
    if settings.input is None:
        rows = np.flatnonzero(~patterns.targets[:, rival] if unit == NO_UNIT else patterns.targets[:, unit])
        if not len(rows):
            raise InputError(f"target: no form is trained to give '{settings.target}'. Name an input too.")
    rows = rows[foremost(network.frequencies[rows], settings.most_frequent)]
    return UnitContests(rows, np.full(len(rows), unit), np.full(len(rows), rival))


def _rows_of(patterns: Patterns, name: str) -> Ints:
    """The pattern of this name, or all of a form's patterns."""
    if name.endswith(")") and name in patterns.names:
        return np.array([patterns.names.index(name)])
    unknown = InputError(
        f"input: the network was not trained on '{name}'. Name a form such as '{patterns.names[0]}'."
    )
    try:
        codes = patterns.forms.inventory.encode(name)
    except InputError:
        raise unknown from None
    if (
        len(codes) != patterns.units.positions
        or not (same := (patterns.forms.codes == codes).all(axis=1)).any()
    ):
        raise unknown
    return np.flatnonzero(same)


def _units(patterns: Patterns, target: str, competitor: str | None) -> tuple[int, int]:
    def parse(name: str) -> tuple[int, bool]:
        return patterns.units.find(name.removeprefix("not ")), not name.startswith("not ")

    unit, on = parse(target)
    rival, rival_on = (unit, not on) if competitor is None else parse(competitor)
    if rival == unit and on != rival_on:
        return (unit, NO_UNIT) if on else (NO_UNIT, unit)
    if rival != unit and on and rival_on:
        return unit, rival
    raise InputError(
        f"competitor: '{competitor}' doesn't compete with '{target}'. Set a unit against its own opposite "
        "(f@1 and not f@1), or against another unit (f@1 and f@3)."
    )
