"""Every evaluation of a fitted phonotactic model."""

from typing import Any

from analysis.lexicons.language import Language
from ocp_models.data.ratings import Ratings
from ocp_models.phonotactics.interface import PhonotacticModel
from ocp_models.progress import Progress, silent
from ocp_models.report import Report
from ocp_models.settings.evaluation import EvaluationSettings


def evaluate(
    model: PhonotacticModel[Any],
    language: Language,
    settings: EvaluationSettings,
    ratings: Ratings | None = None,
    *,
    trees: bool = False,
    progress: Progress = silent,
) -> Report:
    return Report()
