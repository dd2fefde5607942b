"""The kind `decomposition`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pydantic import Field

from ocp_models.errors import InputError
from ocp_models.progress import Progress
from ocp_models.settings import Settings
from ocp_models.settings.decomposition import DecompositionSettings
from workers.families.phonotactic import PhonotacticKind, stored_model
from workers.families.tableau import TableauKind
from workers.kind import Inputs, Kind, StoredTrial
from workers.kinds.syllabifier import SyllabifierKind
from workers.registry import find_kind

if TYPE_CHECKING:
    from ocp_models.report import Report

    Work = Callable[[Progress], Report]


class Source(Settings):
    trial: int = Field(..., ge=1, lt=2**53, description="The id of the stored trial to explain.")


class Params(DecompositionSettings, Source):
    pass


class DecompositionKind(Kind[Params]):
    """Explain a stored network or grammar by Goldrick's three forces.

    In a contest between a target and a competitor, each term is specific to the input, or a general force
    for one of the two. The result is complete in itself, so it outlives the trial that it explains.
    """

    name = "decomposition"
    title = "Constraint decomposition"
    question = "decompose"
    params = Params

    def check(self, params: Params, inputs: Inputs) -> None:
        _plan(params, inputs)

    def run_one(self, params: Params, seed: int, inputs: Inputs, progress: Progress) -> Report:
        from ocp_models.report import Report

        source = inputs.trial(params.trial)
        origin = f"It explains trial {source.id}, of kind {source.kind}, with seed {source.seed}."
        return _plan(params, inputs)(progress) | Report(notes={"trial": origin})


def _plan(params: Params, inputs: Inputs) -> Work:
    """Find the contests, which is quick and raises every refusal, and leave the work for later."""
    source = inputs.trial(params.trial)
    kind = find_kind(source.kind)
    if isinstance(kind, TableauKind):
        return _of_grammar(kind, source, params, inputs)
    if isinstance(kind, PhonotacticKind):
        return _of_phonotactics(kind, source, params, inputs)
    if isinstance(kind, SyllabifierKind):
        return _of_syllabifier(source, params)
    raise InputError(
        f"trial: {source.id} is of kind '{source.kind}', which has no model to decompose. "
        "Choose a trial of a network or a grammar."
    )


def _of_grammar(kind: TableauKind[Any], source: StoredTrial, params: Params, inputs: Inputs) -> Work:
    from analysis.decompositions.grammar import GrammarContests
    from ocp_models.data.tableaux import Tableaux

    tableaux = inputs.dataset(source.params["tableaux"], Tableaux)
    return GrammarContests.choose(kind.grammar(source), tableaux, params).decompose


def _of_phonotactics(kind: PhonotacticKind[Any], source: StoredTrial, params: Params, inputs: Inputs) -> Work:
    from analysis.decompositions.phonotactic import FormContests, one_form, pooled_contests
    from ocp_models.phonotactics.ocp_grammar import OcpGrammar

    model = stored_model(source)
    if isinstance(model, OcpGrammar):
        return pooled_contests(model, params).decompose
    _refuse_faithfulness(params)
    if params.input is None:
        corpus = kind.training(kind.params(**source.params), inputs)
    else:
        corpus = one_form(model.inventory, params.input, "input")
    return FormContests.choose(model, corpus, params).decompose


def _of_syllabifier(source: StoredTrial, params: Params) -> Work:
    from analysis.decompositions.unit_contests import choose
    from ocp_models.syllabifier.training import from_arrays

    _refuse_faithfulness(params)
    network = from_arrays(source.arrays())
    contests = choose(network, params)

    def work(progress: Progress) -> Report:
        from analysis.decompositions.syllabifier import decompose  # It loads numba, which a check can spare.

        return decompose(network, contests, params.neighbours, progress)

    return work


def _refuse_faithfulness(params: Params) -> None:
    if params.faithfulness:
        raise InputError("faithfulness: only a grammar of tableaux has such constraints. Leave it out.")


KIND = DecompositionKind()
