"""Kinds that fit a lexicon and score forms. They share their parameters and every evaluation."""

from __future__ import annotations

from collections.abc import Sequence
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from ocp_models.errors import InputError
from ocp_models.progress import Progress, equal_stage, stage
from ocp_models.settings.evaluation import EvaluationSettings
from workers.families.lexicon import LexiconParams, load_language
from workers.kind import Inputs, Kind, Plan, Question, StoredTrial, dataset
from workers.registry import find_kind

if TYPE_CHECKING:
    from analysis.lexicons.language import Language
    from ocp_models.data.lexicon import Corpus
    from ocp_models.data.ratings import Ratings
    from ocp_models.phonotactics.interface import PhonotacticModel
    from ocp_models.report import Report, Table

_FITTING_SHARE = 0.8
"""Roughly how much of a trial is the fit, for progress."""


class SegmentalParams(EvaluationSettings, LexiconParams):
    """The shared parameters, for a model that needs no features."""

    ratings: str | None = dataset("ratings", "Speakers' judgements, to correlate with the model's scores.")


class PhonotacticParams(SegmentalParams):
    """The shared parameters, for a model that needs features."""

    features: str = dataset("features", "The feature chart.", required=True)


P = TypeVar("P", bound=SegmentalParams)


class PhonotacticKind(Kind[P]):
    """A subclass gives `name`, `title`, `params` and `model`. The model gets the parameters as settings."""

    question: ClassVar[Question] = "train"
    scores_forms = True

    model: ClassVar[str]
    """Where the `PhonotacticModel` is, as in "ocp_models.phonotactics.ngram:Ngram"."""
    hidden_units: ClassVar[bool] = False
    """Whether the model's terms are hidden units, which only a tree can make readable."""
    seeded: ClassVar[bool] = True
    """Whether different seeds give different models."""

    def uses_seed(self, params: P, inputs: Inputs) -> bool:
        return self.seeded

    def model_class(self) -> type[PhonotacticModel[Any]]:
        found: type[PhonotacticModel[Any]] = resolve_name(self.model)
        return found

    def language(self, params: P, inputs: Inputs) -> Language:
        return load_language(params, inputs, _ratings(params, inputs))

    def training(self, params: P, inputs: Inputs) -> Corpus:
        """All that the model of such a trial learns from."""
        from analysis.phonotactics.split import split_lexicon

        return split_lexicon(self.language(params, inputs), params).training

    def check(self, params: P, inputs: Inputs) -> None:
        from analysis.phonotactics.ratings import rated_forms

        language, ratings = self.language(params, inputs), _ratings(params, inputs)
        model = self.model_class()
        model.check(params, self.training(params.each_fold()[0], inputs), language.classes)
        rated = None if ratings is None else rated_forms(ratings, language.inventory)
        if model.longest_form is not None:
            # Held-out and rated forms are scored only after the fit, which is too late to refuse them.
            room = min(model.longest_form, language.corpus.forms.codes.shape[1])
            for name, forms in (("lexicon", language.corpus.forms), ("ratings", rated)):
                if forms is not None and len(longer := forms[forms.lengths > room]):
                    raise InputError(
                        f"{name}: '{longer[:1].spellings[0]}' is too long. On this lexicon, the model "
                        f"scores forms of up to {room} segments. Leave out longer forms, or use another kind."
                    )

    def expand(self, params: P, seeds: Sequence[int], inputs: Inputs) -> list[Plan]:
        return [Plan(self.name, fold, seed) for fold in params.each_fold() for seed in seeds]

    def run(
        self, params: P, seeds: Sequence[int], inputs: Inputs, progress: Progress
    ) -> list[Report | Exception]:
        from analysis.phonotactics.evaluation import evaluate
        from ocp_models.report import Report

        language, ratings = self.language(params, inputs), _ratings(params, inputs)
        models = self.model_class().fit_many(
            params,
            self.training(params, inputs),
            classes=language.classes,
            seeds=seeds,
            progress=stage(progress, 0, _FITTING_SHARE),
        )
        evaluating = stage(progress, _FITTING_SHARE, 1)
        results: list[Report | Exception] = []
        for done, model in enumerate(models):
            part = equal_stage(evaluating, done, len(models))
            try:
                found = evaluate(model, language, params, ratings, trees=self.hidden_units, progress=part)
                own = model.report() | Report(arrays=model.to_arrays())
                # A grammar's constraints are its main result. A network's weights are not.
                first = own if "constraints" in own.tables else found
                results.append(Report(tables=first.tables) | own | found)
            except Exception as error:
                results.append(error)
        return results

    def score(self, trial: StoredTrial, forms: Sequence[str], *, explain: bool) -> Table:
        from analysis.phonotactics.scoring import explain_scores, score_table

        return (explain_scores if explain else score_table)(stored_model(trial), forms)


def stored_model(trial: StoredTrial) -> PhonotacticModel[Any]:
    """The fitted model of a trial of any phonotactic kind."""
    kind = find_kind(trial.kind)
    if not isinstance(kind, PhonotacticKind):
        raise InputError(f"Trial {trial.id} is of kind '{trial.kind}'. Choose one that models a lexicon.")
    return kind.model_class().from_arrays(trial.arrays())


def _ratings(params: SegmentalParams, inputs: Inputs) -> Ratings | None:
    from ocp_models.data.ratings import Ratings

    return None if params.ratings is None else inputs.dataset(params.ratings, Ratings)
