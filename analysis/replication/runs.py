"""Fitting and evaluating the models that the replication needs."""

import sys
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from analysis.correlation import correlations
from analysis.lexicons.language import Language
from analysis.lexicons.possible import possible_forms
from analysis.phonotactics.evaluation import evaluate
from analysis.wordlikeness.stimuli import draw_stimuli
from ocp_models.bundled import load
from ocp_models.data.lexicon import Lexicon
from ocp_models.errors import InputError
from ocp_models.phonotactics.interface import PhonotacticModel
from ocp_models.report import Report
from ocp_models.settings import Settings
from ocp_models.settings.evaluation import EvaluationSettings, LanguageSettings


def arabic(roots: Lexicon, geminates: Literal["keep", "drop"], classes: str = "arabic-places") -> Language:
    """Raises `InputError` unless these are triliteral roots, enough of them for all three experiments."""
    settings = LanguageSettings(final_geminates=geminates)
    language = Language.of(roots, load("arabic-features"), load(classes), settings)
    forms, usual = language.corpus.forms, EvaluationSettings()
    if len(others := forms[forms.lengths != 3]):
        raise InputError(f"The paper concerns triliteral roots. Leave out such as '{others.spellings[0]}'.")
    if refusals := draw_stimuli(language, usual.stimulus_sets, usual.stimulus_seed).refusals:
        raise InputError(refusals[min(refusals)])
    return language


@dataclass(frozen=True, eq=False)
class Condition:
    """One kind of model on one lexicon. With `trees` it is a network, and its hidden units are examined."""

    label: str
    model: type[PhonotacticModel[Any]]
    settings: Settings
    language: Language
    trees: bool = False

    def run(self, seeds: int) -> list[Report]:
        print(f"Running: {self.label}", file=sys.stderr)
        models = self.model.fit_many(self.settings, self.language.corpus, seeds=range(1, seeds + 1))
        return [
            model.report()
            | evaluate(model, self.language, trees=self.trees)
            | (_pharyngeal_unit(model, self.language) if self.trees else Report())
            for model in models
        ]


def _pharyngeal_unit(model: PhonotacticModel[Any], language: Language) -> Report:
    """Does the unit closest to OCP-pharyngeal let /q/ off, as the one in the paper's Figure 4 does?"""
    assert language.classes is not None
    possible, index = possible_forms(language, 0), list(language.classes.members).index("pharyngeal")
    terms = model.terms(possible.forms)
    assert terms is not None
    violates = possible.violations.adjacent[:, index] > 0
    unit = np.nanargmax(correlations(terms.sizes, 1.0 - violates[:, None]))
    favours = terms.sizes[:, unit] > 0
    codes = possible.forms.codes
    q, guttural = (
        codes == model.inventory.codes["q"],
        language.classes.membership(model.inventory)[index][codes],
    )
    beside_q = ((q[:, 1:] & guttural[:, :-1]) | (q[:, :-1] & guttural[:, 1:])).any(axis=1) & ~violates
    return Report(
        metrics={"favours_pharyngeals": favours[violates].mean(), "favours_q": favours[beside_q].mean()}
    )
