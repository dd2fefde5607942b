"""A list of trials, with the columns that tell them apart."""

from collections.abc import Sequence
from typing import Any

from analysis.figures.leading import by_interest
from db.trials import TrialRecord
from server.web.views.grid import Cell, Column, column_of
from server.web.views.wording import setting

PARAMETERS = 3
METRICS = 4


def trial_columns(trials: Sequence[TrialRecord], asked: Sequence[str] = ()) -> list[Column]:
    """Those that were asked for, some parameters that vary, and the chief metrics."""
    one_kind = len({trial.kind for trial in trials}) == 1
    varying = [
        name
        for name in dict.fromkeys(name for trial in trials for name in (*trial.swept, *trial.params))
        if all(name in trial.params for trial in trials) and len({repr(t.params[name]) for t in trials}) > 1
    ]
    metrics = by_interest(name for trial in trials for name in trial.metrics)
    names = [f"params.{name}" for name in varying[:PARAMETERS]]
    names += [f"metrics.{name}" for name in metrics[: METRICS if one_kind else METRICS - 1]]
    names += [name for name in asked if name.startswith(("params.", "metrics."))]
    columns = []
    for name in sorted(dict.fromkeys(names), key=lambda name: name.startswith("metrics.")):
        group, _, field = name.partition(".")
        cells: list[Any] = [getattr(trial, group).get(field) for trial in trials]
        column = column_of(name, cells)
        exact = [Cell(setting(cell)) for cell in cells]
        columns.append(column._replace(cells=exact) if group == "params" else column)
    return columns
