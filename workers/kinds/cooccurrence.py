"""The kind `cooccurrence`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ocp_models.progress import Progress
from workers.families.lexicon import LexiconParams, load_language
from workers.kind import Inputs, Kind

if TYPE_CHECKING:
    from ocp_models.report import Report


class CooccurrenceKind(Kind[LexiconParams]):
    """Count which segments occur together in a lexicon, against chance.

    Gives O/E by class, by segment and by natural-class similarity, and the exceptions to OCP-Place.
    """

    name = "cooccurrence"
    title = "Co-occurrence (O/E)"
    question = "describe"
    params = LexiconParams

    def check(self, params: LexiconParams, inputs: Inputs) -> None:
        load_language(params, inputs)

    def run_one(self, params: LexiconParams, seed: int, inputs: Inputs, progress: Progress) -> Report:
        from analysis.lexicons.cooccurrence import cooccurrence

        return cooccurrence(load_language(params, inputs), progress)


KIND = CooccurrenceKind()
