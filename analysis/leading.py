"""Which of a result's many metrics to show first."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import takewhile
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # The command line uses this module, and loads no NumPy.
    from ocp_models.report import Table

_LEADING = {
    "pearson": "the correlation with ratings",
    "auc_matched": "the held-out AUC at equal expected counts",
    "ocp_r2": "the share of variance that the OCP explains",
    "auc": "the held-out AUC",
    "heldout_loglik": "the held-out log-likelihood",
    "loglik": "the log-likelihood",
    "aic": "AIC",
    "second_order_effect": "the effect of the second-order restriction",
    "contextual_effect": "the effect of the contextual restriction",
    "first_order_effect": "the effect of the first-order restriction",
    "kept": "the share of errors that keep their position",
    "oe_adjacent": "the O/E of adjacent pairs",
    "matched_ocp_r2": "the share of variance that the OCP explains among matched forms",
    "similarity_r2": "the share of variance that similarity explains",
}


def in_words(metric: str) -> str:
    return _LEADING.get(metric, metric)


def by_interest(metrics: Iterable[str]) -> list[str]:
    """Each name once: those that say how good a model is, then the rest in their own order."""
    names = dict.fromkeys(metrics)
    return list(dict.fromkeys([*(name for name in _LEADING if name in names), *names]))


def swept_parameters(summary: Table) -> list[str]:
    """A summary begins with them, whether its rows are metrics or models."""
    return list(takewhile(lambda name: name not in ("metric", "model"), summary.columns))


def point_names(summary: Table, without: str | None = None) -> list[str]:
    """Each row's point of the sweep, such as "hidden = 5, noise = 0.3"."""
    swept = [name for name in swept_parameters(summary) if name != without]
    return [", ".join(f"{name} = {row[name]}" for name in swept) for row in summary.rows()]


def measured(summary: Table) -> list[str]:
    return by_interest(row["metric"] for row in summary.rows() if row["mean"] is not None)


def sweep_headline(summary: Table) -> str:
    """A sentence on the leading metric of a sweep's summary."""
    if not (metrics := measured(summary)):
        return ""
    points = zip(summary.rows(), point_names(summary), strict=True)
    rows: list[dict[str, Any]] = [
        dict(row, point=point) for row, point in points if row["metric"] == metrics[0] and row["n"]
    ]
    rows.sort(key=lambda row: row["mean"])
    least, most, subject = rows[0], rows[-1], in_words(metrics[0])
    if swept_parameters(summary):
        if least["mean"] == most["mean"]:
            return f"Throughout the sweep, {subject} is {_rounded(most['mean'])}."
        ends = (f"{_rounded(row['mean'])} ({row['point']})" for row in (least, most))
        return f"Over the sweep, {subject} ranges from {' to '.join(ends)}."
    if most["low"] is None:
        return f"In one trial, {subject} is {_rounded(most['mean'])}."
    return (
        f"Over {most['n']:,} trials, {subject} averages {_rounded(most['mean'])} "
        f"(95% interval {_rounded(most['low'])} to {_rounded(most['high'])})."
    )


def _rounded(value: float) -> str:
    return (f"{value:,.2f}" if abs(value) >= 10 else f"{value:#.3g}").replace("-", "−")
