"""The kind `comparison`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from workers.comparison.params import Params
from workers.kind import Inputs, Kind, Plan, StoredTrial

if TYPE_CHECKING:
    from ocp_models.report import Report


class ComparisonKind(Kind[Params]):
    """Find which theory predicts tableaux or a lexicon best, or that the data can't tell.

    Every model is cross-validated on the same folds, and also fitted to all the data. Each fit is an
    ordinary trial. The job's summary ranks the models, with intervals, and shows where they differ.
    """

    name = "comparison"
    title = "Compare theories"
    question = "compare"
    params = Params
    survives_failures = True

    def expand(self, params: Params, seeds: Sequence[int], inputs: Inputs) -> list[Plan]:
        from workers.comparison.plans import plan_comparison

        return plan_comparison(params, seeds, inputs)

    def summarise(self, params: Mapping[str, Any], trials: Sequence[StoredTrial]) -> Report:
        from workers.comparison.summary import summarise

        return summarise(params, trials)


KIND = ComparisonKind()
