"""A partial order on constraints."""

from dataclasses import dataclass

from ocp_models.arrays import Bools


@dataclass(frozen=True, eq=False)
class Ranking:
    """`dominates[i, j]` says that constraint i outranks j. It is transitive and has no cycle."""

    constraints: tuple[str, ...]
    dominates: Bools
