"""From a comparison's models to ordinary trials, on data and folds that none of them can change."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ocp_models.errors import InputError
from ocp_models.settings import Settings
from ocp_models.settings.comparison import ModelEntry
from workers.comparison.design import DEFAULT_MODELS, SHARED, shared_design
from workers.comparison.params import Family, Params
from workers.families.phonotactic import PhonotacticKind
from workers.families.tableau import TableauKind
from workers.kind import Inputs, Plan, named_datasets
from workers.registry import all_kinds
from workers.request import validated

ModelKind = TableauKind[Any] | PhonotacticKind[Any]
_DATA = {"tableaux": "tableaux", "lexicon": "a lexicon"}


@dataclass(frozen=True)
class _Model:
    label: str
    kind: ModelKind
    params: Settings
    """With the shared data, and nothing held out."""
    refusal: str | None


def plan_comparison(params: Params, seeds: Sequence[int], inputs: Inputs) -> list[Plan]:
    data, split = shared_design(params, inputs)
    entries = params.models or DEFAULT_MODELS[params.family]
    models = [
        _model(entry, label, f"params.models.{index}.", params.family, data, inputs)
        for index, (entry, label) in enumerate(zip(entries, _labels(entries), strict=True))
    ]
    plans = [plan for model in models for plan in _plans(model, split, seeds, inputs)]
    if all(plan.refusal for plan in plans):
        reasons = {plan.refusal: plan.model for plan in reversed(plans)}
        listed = " ".join(f"{label}: {reason}" for reason, label in reversed(reasons.items()))
        raise InputError(f"No model suits the data. {listed}")
    return plans


def _labels(entries: Sequence[ModelEntry]) -> list[str]:
    """Unlabelled models of one kind go by their parameters."""
    kinds = Counter(entry.kind for entry in entries if entry.label is None)
    labels: list[str] = []
    for index, entry in enumerate(entries):
        label = entry.label or entry.kind
        if entry.label is None and kinds[entry.kind] > 1 and entry.params:
            label += f" ({', '.join(f'{name}={_shown(value)}' for name, value in entry.params.items())})"
            label = label if len(label) <= 100 else f"{entry.kind} #{index + 1}"
        if label in labels:
            raise InputError(f"params.models: two models go by '{label}'. Give each a label of its own.")
        labels.append(label)
    return labels


def _shown(value: Any) -> str:
    if isinstance(value, list | tuple):
        return " ".join(map(_shown, value))
    return value if isinstance(value, str) else json.dumps(value)


def _model(
    entry: ModelEntry, label: str, place: str, family: Family, data: Mapping[str, Any], inputs: Inputs
) -> _Model:
    """A mistake in the request is raised. A model that only doesn't suit the data gets a refusal."""
    kinds = {kind.name: kind for kind in all_kinds() if isinstance(kind, TableauKind | PhonotacticKind)}
    if (kind := kinds.get(entry.kind)) is None:
        raise InputError(f"{place}kind: '{entry.kind}' is no kind of model. Choose from {', '.join(kinds)}.")
    if name := min(SHARED & entry.params.keys(), default=None):
        raise InputError(
            f"{place}params.{name}: all models share the data, the folds and the tests, so none can set this."
            + (" Give it to the comparison itself." if name in Params.model_fields else "")
        )
    fields, own = kind.params.model_fields, "tableaux" if isinstance(kind, TableauKind) else "lexicon"
    given = {name: value for name, value in data.items() if name in fields and value is not None}
    if "frequency" in fields and own == "lexicon":
        given["frequency"] = "type"  # The test counts each form once, and so does the network's training.
    missing = [name for name in sorted(SHARED & fields.keys() - given.keys()) if fields[name].is_required()]
    params = validated(kind.params, given | entry.params | dict.fromkeys(missing, ""), f"{place}params.")
    for parameter, (_, name) in named_datasets(params).items():
        if parameter in entry.params:
            try:
                inputs.dataset(name, object)
            except InputError as unknown:
                raise InputError(f"{place}params.{parameter}: {unknown}") from None
    refusal = f"It needs {' and '.join(missing)}, which the comparison wasn't given." if missing else None
    if own != family:
        refusal = f"It is fitted to {_DATA[own]}, not to {_DATA[family]}."
    return _Model(label, kind, params, refusal)


def _plans(model: _Model, split: Mapping[str, Any], seeds: Sequence[int], inputs: Inputs) -> list[Plan]:
    kind, refusal = model.kind, model.refusal
    designs = [model.params, *([model.params.model_copy(update=split)] if split else [])]
    try:
        for design in designs if refusal is None else ():
            kind.check(design, inputs)
    except InputError as unsuited:
        refusal = str(unsuited)
    if refusal is not None:
        return [Plan(kind.name, model.params, seeds[0], model.label, refusal)]
    used = seeds if kind.uses_seed(model.params, inputs) else seeds[:1]
    return [
        replace(plan, model=model.label) for design in designs for plan in kind.expand(design, used, inputs)
    ]
