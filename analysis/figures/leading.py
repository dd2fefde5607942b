"""Which of a result's many metrics to show first."""

from collections.abc import Iterable

from ocp_models.report import Table

_LEADING = (
    "pearson",
    "auc_matched",
    "ocp_r2",
    "auc",
    "heldout_loglik",
    "loglik",
    "aic",
    "second_order_effect",
    "contextual_effect",
    "first_order_effect",
    "kept",
    "oe_adjacent",
    "matched_ocp_r2",
    "similarity_r2",
)


def by_interest(metrics: Iterable[str]) -> list[str]:
    """Each name once: those that say how good a model is, then the rest in their own order."""
    names = dict.fromkeys(metrics)
    return list(dict.fromkeys([*(name for name in _LEADING if name in names), *names]))


def swept_parameters(summary: Table) -> list[str]:
    names = list(summary.columns)
    return names[: names.index("metric")]


def measured(summary: Table) -> list[str]:
    return by_interest(row["metric"] for row in summary.rows() if row["mean"] is not None)


def sweep_headline(summary: Table) -> str:
    """A sentence on the leading metric of a sweep's summary."""
    if "metric" not in summary.columns or not (metrics := measured(summary)):
        return ""
    rows = [row for row in summary.rows() if row["metric"] == metrics[0] and row["mean"] is not None]
    rows.sort(key=lambda row: row["mean"])
    least, most = rows[0], rows[-1]
    if swept := swept_parameters(summary):
        if least["mean"] == most["mean"]:
            return f"Throughout the sweep, the mean of {metrics[0]} is {_rounded(most['mean'])}."
        ends = (
            f"{_rounded(row['mean'])} at {', '.join(f'{name} = {row[name]}' for name in swept)}"
            for row in (least, most)
        )
        return f"The mean of {metrics[0]} ranges from {' to '.join(ends)}."
    if most["low"] is None:
        return f"In the one trial that has it, {metrics[0]} is {_rounded(most['mean'])}."
    return (
        f"Over {most['n']:,} trials, {metrics[0]} averages {_rounded(most['mean'])} "
        f"(95% interval {_rounded(most['low'])} to {_rounded(most['high'])})."
    )


def _rounded(value: float) -> str:
    return (f"{value:,.2f}" if abs(value) >= 10 else f"{value:#.3g}").replace("-", "−")
